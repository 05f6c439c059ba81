"""Several views of a phrase's wording, and how alike they make two phrases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clickworth.prices.network import shipped_network
from clickworth.text.phrases import words
from clickworth.text.vectors import Vectors, embed, unit

MINILM_VIEWS = ("sentence", "spread", "activations")
# How much each view counts. A saved model holds its own copy.
WITH_MINILM = {
    "sentence": 0.31, "spread": 0.10, "activations": 0.33,
    "pieces": 0.10, "opening": 0.045, "first": 0.045, "letters": 0.03, "traits": 0.04,
}  # fmt: skip
STATIC = {"pieces": 0.52, "opening": 0.06, "first": 0.06, "letters": 0.24, "traits": 0.12}
OTHER_LANGUAGE = {"pieces": 0.35, "first": 0.05, "letters": 0.6}

_LETTER_BUCKETS = 1024
_OPENING_DIMENSIONS = 128
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Wording:
    """Each view has a row per phrase."""

    views: Mapping[str, NDArray[Any]]
    shipped_log_price: NDArray[np.float64]

    def topics(self) -> Vectors:
        """Give unit vectors whose products say how alike two phrases are, whatever table they are in."""
        names = [name for name in ("sentence", "pieces", "letters") if name in self.views]
        return unit(np.hstack([unit(self.views[name].astype(np.float32)) for name in names]))

    def centres(self) -> dict[str, Vectors]:
        return {name: view.mean(axis=0, dtype=np.float32) for name, view in self.views.items()}

    def contrasts(self, centres: Mapping[str, Vectors], weights: Mapping[str, float]) -> Vectors:
        """Give unit vectors of what sets each phrase apart. Among socks, "socks" says nothing."""
        parts = []
        for name, weight in weights.items():
            parts.append(part := np.subtract(self.views[name], centres[name], dtype=np.float32))
            part *= weight**0.5 / np.sqrt(np.einsum("ij,ij->i", part, part)).clip(1e-9)[:, None]
        return np.hstack(parts)


def read_wording(phrases: Sequence[str], minilm_views: Sequence[NDArray[np.float16]]) -> Wording:
    """Make the views of some phrases. MiniLM's are passed in, because they are slow and so are kept."""
    split = [words(phrase) for phrase in phrases]
    plain = [" ".join(phrase) for phrase in split]
    reading = shipped_network().read(phrases)
    views: dict[str, NDArray[Any]] = {
        "pieces": embed(plain),
        "opening": embed([" ".join(phrase[:2]) for phrase in split], _OPENING_DIMENSIONS),
        "first": embed(["".join(phrase[:1]) for phrase in split], _OPENING_DIMENSIONS),
        "letters": _letters(plain),
        "traits": reading.traits,
    }
    return Wording(views | dict(zip(MINILM_VIEWS, minilm_views, strict=False)), reading.log_prices[:, 1])


def _letters(phrases: Sequence[str]) -> Vectors:
    """Hash runs of three and four characters, which link inflections and compounds in any language."""
    padded = [f" {phrase} " for phrase in phrases]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    owner = np.repeat(np.arange(len(padded)), [len(phrase) for phrase in padded])
    counts = np.zeros((len(padded), _LETTER_BUCKETS), np.float32)
    hashes = codes * _MIXER
    for length in (2, 3, 4):
        hashes = (hashes[:-1] ^ (hashes[:-1] >> 29) ^ codes[length - 1 :]) * _MIXER
        if length >= 3:
            whole = owner[: len(hashes)] == owner[length - 1 :]
            bits = (hashes[whole] >> 40).astype(np.intp)
            np.add.at(
                counts, (owner[: len(hashes)][whole], (bits >> 1) % _LETTER_BUCKETS), (bits & 1) * 2 - 1
            )
    return unit(counts)
