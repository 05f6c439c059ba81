"""The default model: a weighted sum of a headline's words, its style, and what the encoder reads in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from clickworth.headlines.encoder import Encoder
from clickworth.headlines.features import BUCKETS, STYLE_COUNTS, gram_counts, style

_KIND_SCALES = np.array([1.0, 1.0, 0.5])
CHUNK = 4096
_ARRAYS = ("grams", "rarities", "gram_weights", "style_weights", "encoder_weights")


@dataclass(frozen=True)
class Linear:
    """A part whose weights are empty is left out. `grams` are the known hashes, in order."""

    grams: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    rarities: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    gram_weights: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    style_weights: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    encoder_weights: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    encoder: Encoder | None = None

    @classmethod
    def longest(cls) -> "Linear":
        return cls(style_weights=np.eye(STYLE_COUNTS, dtype=np.float32)[0])

    def plus_network(self, encoder: Encoder, head: NDArray[np.float32], share: float) -> "Linear":
        """A blend with a fine-tuned network, whose `head` weighs its last block."""
        weights = np.zeros(encoder.shape, np.float32)
        weights[-1] = head * share
        return replace(
            self,
            gram_weights=self.gram_weights * (1 - share),
            style_weights=self.style_weights * (1 - share),
            encoder_weights=weights,
            encoder=encoder,
        )

    def score(self, headlines: Sequence[str]) -> NDArray[np.float64]:
        scores = np.zeros(len(headlines))
        for start in range(0, len(headlines), CHUNK):
            chunk, total = headlines[start : start + CHUNK], scores[start : start + CHUNK]
            if self.grams.size:
                total += weighted_grams(gram_counts(chunk), self.grams, self.rarities) @ self.gram_weights
            # Not matrix products, whose rounding depends on the number of rows.
            if self.style_weights.size:
                total += (style(chunk) * self.style_weights).sum(axis=1, dtype=np.float64)
            if self.encoder is not None:
                products = self.encoder.encode(chunk) * self.encoder_weights
                total += products.reshape(len(chunk), -1).sum(axis=1, dtype=np.float64)
        return scores

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return arrays if self.encoder is None else arrays | self.encoder.arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Linear":
        encoder = Encoder(arrays) if "graph" in arrays else None
        return cls(**{name: arrays[name] for name in _ARRAYS}, encoder=encoder)


def weighted_grams(counts: csr_array, grams: NDArray[np.int32], rarities: NDArray[np.float32]) -> csr_array:
    """TF-IDF of the known `grams`, each kind scaled to a fixed length.

    Unknown grams count towards that length, or a headline on a new subject would get an exaggerated score.
    """
    rarity = np.full(counts.shape[1], rarities.max(initial=1), np.float32)
    rarity[grams] = rarities
    values = (1 + np.log(counts.data.astype(np.float64))) * rarity[counts.indices]
    kinds = counts.indices // BUCKETS
    cells = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr)) * len(_KIND_SCALES) + kinds
    values *= _KIND_SCALES[kinds] / np.sqrt(np.bincount(cells, values**2))[cells]
    weighted = csr_array((values.astype(np.float32), counts.indices, counts.indptr), shape=counts.shape)
    return csr_array(weighted[:, grams])
