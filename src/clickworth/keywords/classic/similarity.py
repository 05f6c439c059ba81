"""The two methods that join TextRank with word vectors."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from clickworth.keywords.candidates import KEPT, Reading, best_first
from clickworth.keywords.classic.space import LANDMARKS, Space
from clickworth.keywords.classic.textrank import pagerank, textrank
from clickworth.keywords.keyword import Keyword
from clickworth.text.phrases import stemmer
from clickworth.text.tagging import lemma, word_tag
from clickworth.text.vectors import Vectors, unit
from clickworth.text.wordvectors import WordVectors

LINKS = 5
TOP_WORDS = 10
NEIGHBOURS = 3
VOCABULARY = 100_000
"""Neighbours come from this many of the commonest words; the rest of a large file is mostly misspellings."""
_SHORTLIST = 50
_BLOCK = 4096
_WORDS = re.compile(r"\w[\w -]*\w")


def central_words(space: Space) -> dict[str, float]:
    """TextRank on links from each word to its most similar ones, weighted by that similarity."""
    size, landmarks = len(space.lemmas), space.points[:LANDMARKS]
    count = min(LINKS + 1, len(landmarks))  # a word is the most similar to itself
    blocks = (space.points[first : first + _BLOCK] @ landmarks.T for first in range(0, size, _BLOCK))
    nearest = np.concatenate([np.argpartition(-block, count - 1)[:, :count].copy() for block in blocks])
    pairs = np.column_stack([np.repeat(np.arange(size), count), nearest.ravel()])
    links = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
    weights = np.einsum("ij,ij->i", space.points[links[:, 0]], space.points[links[:, 1]])
    return space.scores(pagerank(size, links[weights > 0], weights[weights > 0]))


def with_neighbours(reading: Reading, space: Space, vectors: WordVectors) -> list[Keyword]:
    """TextRank's keywords, and each top word's nearest neighbours at its score × their similarity."""
    scores = textrank(reading)
    top = sorted(range(len(space.lemmas)), key=lambda row: -scores[space.lemmas[row]])[:TOP_WORDS]
    general_names, general_points = _vocabulary(vectors)
    names = [*space.lemmas, *general_names]
    similarities = np.hstack([space.points[top] @ points.T for points in (space.points, general_points)])
    on_page = {base for clause in reading.clauses for base in clause.lemmas}
    added = []
    for row, towards in zip(top, similarities, strict=True):
        source = space.lemmas[row]
        for name, similarity in islice(_nearest(source, names, towards, reading.language), NEIGHBOURS):
            base = lemma(name, reading.language)
            text = reading.spellings.get(base, name)
            added.append(Keyword(text, scores[source] * similarity, expanded=base not in on_page))
    return best_first([*reading.keywords(scores), *added])


def _nearest(
    source: str, names: list[str], similarities: Vectors, language: str
) -> Iterator[tuple[str, float]]:
    """Nouns and adjectives, the most similar first, without other forms of the source or of each other."""
    stem = stemmer(language)
    seen = {stem(source)}
    shortlist = np.sort(np.argpartition(-similarities, min(_SHORTLIST, len(names) - 1))[: _SHORTLIST + 1])
    for place in shortlist[np.argsort(-similarities[shortlist], kind="stable")]:
        name = names[place].lower().replace("_", " ")
        root = stem(lemma(name, language))
        is_word = _WORDS.fullmatch(name) and word_tag(name, language) in KEPT
        if is_word and root not in seen and similarities[place] > 0:
            seen.add(root)
            yield name, float(similarities[place])


@lru_cache(maxsize=1)
def _vocabulary(vectors: WordVectors) -> tuple[list[str], Vectors]:
    names = vectors.vocabulary(VOCABULARY)
    return names, unit(vectors.lookup(names))
