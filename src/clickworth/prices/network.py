"""The shipped network: US prices of 2020 from a phrase's wording. `training/prices.py` makes its weights."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clickworth.storage import load_model
from clickworth.text.phrases import stemmer, words
from clickworth.text.vectors import Vectors, embed, sum_rows

KIND, VERSION = "price-network", 1
WEIGHTS = Path(__file__).parent / "weights"
EDGE_DIMENSIONS = 64
MAX_WORDS = 12
_LENGTHS = 8
_LOG_PRICE_LIMITS = np.log([0.01, 500])
_BATCH = 4096


def term_hashes(phrases: Sequence[Sequence[str]]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Hash each stem and pair of neighbouring stems, end to end, and count each phrase's hashes."""
    stem = stemmer("en")
    terms = []
    for phrase in phrases:
        stems = [stem(word) for word in phrase]
        terms.append(stems + [f"{first} {second}" for first, second in pairwise(["^", *stems, "$"])])
    hashes = np.fromiter((zlib.crc32(term.encode()) for term in chain.from_iterable(terms)), np.uint32)
    return hashes, np.fromiter(map(len, terms), np.int64, len(terms))


def term_rows(vocabulary: NDArray[np.uint32], hashes: NDArray[np.uint32]) -> NDArray[np.intp]:
    """Find each hash's row in the table of terms. Row 0, all zeros, is for a term that was not learned."""
    places = np.searchsorted(vocabulary, hashes).clip(max=len(vocabulary) - 1)
    return np.where(vocabulary[places] == hashes, places + 1, 0)


def meaning(phrases: Sequence[Sequence[str]]) -> Vectors:
    """Give static vectors of the whole phrase, its first word and its last, and its length."""
    lengths = np.fromiter(map(len, phrases), np.intp, len(phrases)).clip(1, _LENGTHS)
    return np.hstack(
        [
            embed([" ".join(phrase) for phrase in phrases]),
            embed(["".join(phrase[:1]) for phrase in phrases], EDGE_DIMENSIONS),
            embed(["".join(phrase[-1:]) for phrase in phrases], EDGE_DIMENSIONS),
            np.eye(_LENGTHS, dtype=np.float32)[lengths - 1],
        ]
    )


@dataclass(frozen=True)
class Reading:
    """What the network makes of some phrases."""

    log_prices: NDArray[np.float64]
    """For each phrase, the 10th, 50th and 90th percentile of the log price, given that somebody bids."""
    no_bid_chance: NDArray[np.float64]
    traits: Vectors
    """The last hidden layer. Phrases whose prices behave alike lie close together in it."""


@dataclass(frozen=True)
class Network:
    """A feed-forward network over static vectors and hashed terms."""

    arrays: Mapping[str, NDArray[Any]]
    settings: Mapping[str, Any]

    @property
    def fingerprint(self) -> int:
        """Differs between one training run and the next."""
        return zlib.crc32(self.arrays["output"].tobytes())

    def knows(self, word: str) -> bool:
        """Say whether several of the searches that it learned from had this word."""
        return bool(term_rows(self.arrays["vocabulary"], term_hashes([[word]])[0][:1])[0])

    def read(self, phrases: Sequence[str]) -> Reading:
        starts = range(0, max(len(phrases), 1), _BATCH)
        traits = np.concatenate([self._traits(phrases[start : start + _BATCH]) for start in starts])
        outputs = traits @ self.arrays["output"].astype(np.float64) + self.arrays["output_bias"]
        middle, no_bid = outputs[:, 1].clip(*_LOG_PRICE_LIMITS), outputs[:, 3]
        below, above = (np.logaddexp(0, outputs[:, side]) for side in (0, 2))
        down, up = self.settings["range_scales"]
        log_prices = np.column_stack([middle - down * below, middle, middle + up * above])
        return Reading(log_prices, np.exp(-np.logaddexp(0, -no_bid)), traits)

    def _traits(self, phrases: Sequence[str]) -> Vectors:
        split = [words(phrase)[:MAX_WORDS] for phrase in phrases]
        hashes, counts = term_hashes(split)
        terms = sum_rows(self.arrays["terms"], term_rows(self.arrays["vocabulary"], hashes), counts)
        # Double precision, because the rounding of a matrix product depends on the size of the batch.
        layer = np.hstack([meaning(split), terms], dtype=np.float64)
        for depth in range(self.settings["layers"]):
            layer = np.maximum(layer @ self.arrays[f"layer{depth}"] + self.arrays[f"bias{depth}"], 0)
        return layer.astype(np.float32)


@cache
def shipped_network() -> Network:
    """Load the shipped weights, once."""
    stored = load_model(WEIGHTS, KIND, VERSION)
    return Network(stored.arrays, stored.settings)
