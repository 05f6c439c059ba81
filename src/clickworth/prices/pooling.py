"""The classic forest's three ways from words to one vector for the phrase."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from math import log
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from clickworth.errors import ClickworthError, Message, require_extra
from clickworth.prices.estimates import Arrays
from clickworth.text.phrases import words
from clickworth.text.vectors import Vectors, sum_rows
from clickworth.text.wordvectors import load_vectors

POOLINGS = ("mean", "idf", "doc2vec")
_DOC_DIMENSIONS, _DOC_EPOCHS, _DOC_RATE, _NEGATIVES = 100, 40, 0.025, 5
# Ten folds read the file once.
_word_vectors = lru_cache(maxsize=1)(load_vectors)


class Pooler(Protocol):
    """A way to make one vector of a phrase's words."""

    def pool(self, phrases: Sequence[str]) -> Vectors: ...
    def state(self) -> tuple[dict[str, Any], Arrays]: ...


@dataclass(frozen=True)
class WordMean:
    """The mean of the words' vectors, an unknown word counting as zeros; by IDF if `pooling` says so."""

    pooling: str
    vectors: str | None
    documents: int
    frequencies: Mapping[str, int]

    @classmethod
    def over(cls, keywords: Sequence[str], pooling: str, vectors: str | None) -> "WordMean":
        return cls(
            pooling, vectors, len(keywords), Counter(chain.from_iterable(set(words(k)) for k in keywords))
        )

    def pool(self, phrases: Sequence[str]) -> Vectors:
        split = [words(phrase) for phrase in phrases]
        rows = _word_rows(phrases)
        weights = np.array([self._weight(word) for word in rows], np.float32)[:, None]
        ids = np.array([rows[word] for word in chain.from_iterable(split)], np.intp)
        counts = np.array([len(phrase) for phrase in split], np.int64)
        sums = sum_rows(_word_vectors(self.vectors).lookup(list(rows)) * weights, ids, counts)
        sums /= sum_rows(weights, ids, counts).clip(1)
        return sums

    def _weight(self, word: str) -> float:
        if self.pooling == "mean":
            return 1.0
        return 1 + log((1 + self.documents) / (1 + self.frequencies.get(word, 0)))

    def state(self) -> tuple[dict[str, Any], Arrays]:
        dimensions = _word_vectors(self.vectors).dimensions
        return {"pooling": self.pooling, "vectors": self.vectors, "dimensions": dimensions}, {}


@dataclass(frozen=True)
class Doc2Vec:
    """Paragraph vectors (PV-DBOW). gensim learns the words' weights, and a phrase's vector is fitted to them.

    gensim's own inference draws random numbers, which would give a phrase a new price on each call.
    """

    rows: Mapping[str, int]
    weights: Vectors
    shares: Vectors
    """How often each word is drawn as a negative example."""

    @classmethod
    def over(cls, keywords: Sequence[str]) -> "Doc2Vec":
        require_extra("classic", "gensim", "Pooling with doc2vec")
        from gensim.models.doc2vec import Doc2Vec as Gensim
        from gensim.models.doc2vec import TaggedDocument

        model = Gensim(
            [TaggedDocument(words(keyword), [row]) for row, keyword in enumerate(keywords)],
            dm=0, vector_size=_DOC_DIMENSIONS, min_count=1, sample=0, negative=_NEGATIVES,
            epochs=_DOC_EPOCHS, alpha=_DOC_RATE, workers=1, seed=0,
        )  # fmt: skip
        rows = _word_rows(keywords)
        order = [model.wv.get_index(word) for word in rows]
        shares = np.array([model.wv.get_vecattr(word, "count") for word in rows], np.float32) ** 0.75
        return cls(rows, model.syn1neg[order], shares / shares.sum())

    def pool(self, phrases: Sequence[str]) -> Vectors:
        return np.array([self._infer(phrase) for phrase in phrases], np.float32).reshape(-1, _DOC_DIMENSIONS)

    def _infer(self, phrase: str) -> Vectors:
        own = [self.rows[word] for word in words(phrase) if word in self.rows]
        chance = np.random.default_rng(zlib.crc32(phrase.encode()))
        drawn = chance.choice(len(self.rows), (_DOC_EPOCHS, _NEGATIVES * len(own)), p=self.shares)
        labels = np.arange((1 + _NEGATIVES) * len(own)) < len(own)
        vector = np.zeros(_DOC_DIMENSIONS, np.float32)
        for rate, negatives in zip(np.linspace(_DOC_RATE, 0, _DOC_EPOCHS), drawn, strict=True):
            weights = self.weights[[*own, *negatives]]
            vector += rate * (labels - 0.5 - np.tanh(weights @ vector / 2) / 2) @ weights
        return vector

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {"pooling": "doc2vec", "words": list(self.rows)}, {
            "words": self.weights,
            "shares": self.shares,
        }


def _word_rows(keywords: Sequence[str]) -> dict[str, int]:
    return {word: row for row, word in enumerate(dict.fromkeys(chain.from_iterable(map(words, keywords))))}


def fit_pooler(keywords: Sequence[str], pooling: str, vectors: str | Path | None) -> Pooler:
    """Make the pooler of this name for a table's keywords."""
    if pooling not in POOLINGS:
        raise ClickworthError(f"There is no pooling {pooling!r}. Use one of: {', '.join(POOLINGS)}.")
    if pooling != "doc2vec":
        return WordMean.over(keywords, pooling, None if vectors is None else str(Path(vectors).resolve()))
    if vectors is not None:
        raise ClickworthError(Message("doc2vec learns its own vectors. Leave out {@vectors}."))
    return Doc2Vec.over(keywords)


def restore_pooler(keywords: Sequence[str], settings: Mapping[str, Any], arrays: Arrays) -> Pooler:
    """Make a pooler again from what its `state` gave."""
    if settings["pooling"] == "doc2vec":
        return Doc2Vec(
            {word: row for row, word in enumerate(settings["words"])}, arrays["words"], arrays["shares"]
        )
    if _word_vectors(settings["vectors"]).dimensions != settings["dimensions"]:
        raise ClickworthError(f"{settings['vectors']} has changed since the model was fitted. Fit it again.")
    return WordMean.over(keywords, settings["pooling"], settings["vectors"])
