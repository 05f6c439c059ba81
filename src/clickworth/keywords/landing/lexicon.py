"""What real searches say about words and pairs of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from clickworth.keywords.landing.network import Floats, Ints
from clickworth.storage import Stored, load_model, save_model

WEIGHTS = Path(__file__).parent / "weights"
MAX_WORDS = 1 << 16
"""So that a pair of rows fits 32 bits. Row 0 stands for every unknown word."""
STEPS = 16
"""Statistics are kept as signed bytes, in sixteenths."""
_KIND, _VERSION = "query-lexicon", 1


@dataclass(frozen=True)
class PairTable:
    """Statistics for the pairs of rows that were seen; zeros for all others."""

    keys: NDArray[np.uint32]
    """First row * MAX_WORDS + second row, ascending."""
    values: NDArray[np.int8]

    def among(self, rows: Ints) -> Floats:
        """A square of statistics: each of the rows with each."""
        # Ascending needles keep the binary search in the processor's cache.
        distinct, back = np.unique(rows, return_inverse=True)
        wanted = (distinct[:, None] * MAX_WORDS + distinct).astype(np.uint32)
        at = np.minimum(self.keys.searchsorted(wanted), len(self.keys) - 1)
        found = self.values[at] * (self.keys[at] == wanted)[..., None]
        square: Floats = found[back][:, back].astype(np.float32) / STEPS
        return square


@dataclass(frozen=True)
class Lexicon:
    rows: dict[str, int]
    traits: NDArray[np.int8]
    """A word's frequency, price and company. Column 0 is the log of its count."""
    as_left: NDArray[np.int8]
    as_right: NDArray[np.int8]
    """One word's `as_left` times another's `as_right` guesses whether the second can follow the first."""
    adjacent: PairTable
    """The log count of a word followed by another, and how often the search ends there."""
    together: PairTable
    """The log count of searches that hold both words, in any order and number, under the lower row first."""
    singular: NDArray[np.uint16]
    """The row under which `together` knows a word: that of the commonest word with its stem."""

    def find(self, words: Sequence[str]) -> Ints:
        row = self.rows.get
        return np.array([row(word, 0) for word in words], np.intp)

    def save(self, folder: Path) -> None:
        arrays = {
            "words": np.frombuffer("\n".join(self.rows).encode(), np.uint8),
            "traits": self.traits,
            "as_left": self.as_left,
            "as_right": self.as_right,
            "singular": self.singular,
        }
        for name, table in (("adjacent", self.adjacent), ("together", self.together)):
            arrays[f"{name}_lengths"] = np.bincount(table.keys // MAX_WORDS).astype(np.uint16)
            arrays[f"{name}_seconds"] = (table.keys % MAX_WORDS).astype(np.uint16)
            arrays[f"{name}_values"] = table.values
        save_model(folder, _KIND, Stored(_VERSION, {}, arrays), compress=True)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_model(folder, _KIND, _VERSION).arrays

        def table(name: str) -> PairTable:
            lengths = arrays[f"{name}_lengths"]
            firsts = np.repeat(np.arange(len(lengths), dtype=np.uint32) * MAX_WORDS, lengths)
            return PairTable(firsts + arrays[f"{name}_seconds"], arrays[f"{name}_values"])

        words = arrays["words"].tobytes().decode().split("\n")
        return cls(
            dict(zip(words, range(len(words)), strict=True)),
            arrays["traits"],
            arrays["as_left"],
            arrays["as_right"],
            table("adjacent"),
            table("together"),
            arrays["singular"],
        )


@cache
def shipped_lexicon() -> Lexicon:
    return Lexicon.load(WEIGHTS / "lexicon")
