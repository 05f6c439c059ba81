"""The decoder's vocabulary, and its first lessons: from some real searches, write related ones."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
import torch
from tokenizers import Tokenizer
from writer_batches import Lesson
from writer_networks import Encoder

from clickworth.writer.windows import Line, Zone
from clickworth.writer.words import ANY_KEYWORD, MARKERS, Vocabulary, describe_words, typed_words

VOCABULARY_SIZE = 10_000
LOWEST_PRICE = 0.5
"""Searches that cost less are mostly not a buyer's."""
GROUP_SIZE = 28
_ADULT = re.compile(
    r"porn|sex|nude|naked|xxx|fuck|hentai|milf|escort|pussy|\b(?:anal|cock|dick|tits|boobs|cum)\b"
)


def read_queries(data: Path) -> list[list[str]]:
    table = pl.read_parquet(data / "prices/broad.parquet").filter(pl.col("cpc") >= LOWEST_PRICE)
    queries = (
        typed_words(query) for query in table["keyword"] if query.isascii() and not _ADULT.search(query)
    )
    return [words for words in queries if 2 <= len(words) <= 5]


def choose_vocabulary(
    queries: Sequence[list[str]], labelled: Sequence[set[str]], needed: set[str]
) -> Vocabulary:
    """The commonest words of the searches and the labels. `labelled` has those of each site's labels."""
    counts = Counter(word for words in queries for word in words)
    for word, sites in Counter(word for site in labelled for word in site).items():
        counts[word] += 8 * (sites - 1)
    counts.update(dict.fromkeys(sorted(needed), 100))
    return Vocabulary([*MARKERS, *(word for word, _ in counts.most_common(VOCABULARY_SIZE - len(MARKERS)))])


@torch.no_grad()
def meanings(vocabulary: Vocabulary, encoder: Encoder, tokenizer: Tokenizer) -> torch.Tensor:
    """MiniLM's vector for each word."""
    vectors = []
    for start in range(0, len(vocabulary.words), 500):
        ids = [encoding.ids for encoding in tokenizer.encode_batch(vocabulary.words[start : start + 500])]
        flat, lengths = torch.tensor([token for word in ids for token in word]), list(map(len, ids))
        positions = torch.cat([torch.arange(length) for length in lengths])
        states = encoder(torch.stack([flat, flat * 0, flat * 0]), positions, lengths)
        vectors += [state.mean(0) for state in states.split(lengths)]
    return torch.nn.functional.normalize(torch.stack(vectors))


def related_groups(
    queries: Sequence[list[str]], vocabulary: Vocabulary, vectors: np.ndarray
) -> Iterator[list[list[str]]]:
    """Groups of searches with like meanings, found by halving the set again and again."""
    known = [
        words for words in queries if sum(word not in vocabulary.ids for word in words) * 3 <= len(words)
    ]
    ids = np.array(
        [[vocabulary.ids.get(word, 0) for word in words] + [0] * (5 - len(words)) for words in known]
    )
    weighted = (
        vectors[:, :96]
        * np.log(len(known) / (np.bincount(ids.ravel(), minlength=len(vectors)) + 50))[:, None]
    )
    weighted[0] = 0
    points = sum(weighted.astype(np.float32)[column] for column in ids.T)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    random, open_groups = np.random.default_rng(0), [np.arange(len(known))]
    while open_groups:
        rows = open_groups.pop()
        if len(rows) <= GROUP_SIZE:
            yield [known[row] for row in random.permutation(rows)]
            continue
        centred = points[rows] - points[rows].mean(0)
        side = centred @ random.standard_normal(centred.shape[1], np.float32)
        for _ in range(4):
            side = centred @ (np.sign(side) @ centred)
        cut = int(np.clip((side <= 0).sum(), len(rows) // 3, len(rows) * 2 // 3))
        open_groups += np.split(rows[np.argsort(side)], [cut])


def query_lesson(group: list[list[str]], vocabulary: Vocabulary) -> Lesson:
    """Half of the searches play the page, some with shuffled words, and the decoder writes the rest."""
    shown = [words if number % 2 else sorted(words) for number, words in enumerate(group[: len(group) // 2])]
    lines = [Line((" " if number % 2 else ", ").join(words), Zone.BODY) for number, words in enumerate(shown)]
    found = [word for words in shown for word in words]
    page = describe_words(found, [range(0)] * len(found), lines, vocabulary)
    return Lesson.of(page, [(ANY_KEYWORD, words) for words in group[len(group) // 5 :]], vocabulary)
