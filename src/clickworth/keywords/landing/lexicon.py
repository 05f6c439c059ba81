"""What real searches say about words and pairs of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clickworth.keywords.landing.grammar import Grammar
from clickworth.keywords.landing.network import (
    Flags,
    Floats,
    Ints,
    Network,
    columns,
    pack_words,
    unpack_words,
)
from clickworth.storage import Stored, load_model, save_model

WEIGHTS = Path(__file__).parent / "weights"
MAX_WORDS = 1 << 16
"""So that a pair of rows fits 32 bits. Row 0 stands for every unknown word."""
STEPS = 16
"""Statistics are kept as signed bytes, in sixteenths."""
DIMENSIONS = 128
"""Of the static word vectors."""
# A column of `traits`, in the order in which training/keywords_lexicon.py counts them.
_AFTER_IN = 14
_PLACE_LIFT = 1.3
_KIND, _VERSION = "query-lexicon", 1


@dataclass(frozen=True)
class PairTable:
    """Statistics for the pairs of rows that were seen; zeros for all others."""

    keys: NDArray[np.uint32]
    """First row * MAX_WORDS + second row, ascending."""
    values: NDArray[np.int8]

    def get(self, firsts: Ints, seconds: Ints) -> Floats:
        wanted = (firsts * MAX_WORDS + seconds).astype(np.uint32)
        at = np.minimum(self.keys.searchsorted(wanted), len(self.keys) - 1)
        found: Floats = (
            self.values.take(at, axis=0) * (self.keys[at] == wanted)[..., None] / np.float32(STEPS)
        )
        return found

    def among(self, rows: Ints) -> Floats:
        """A square of statistics: each of the rows with each."""
        # Ascending needles keep the binary search in the processor's cache.
        distinct, back = np.unique(rows, return_inverse=True)
        return self.get(distinct[:, None], distinct)[back].take(back, axis=1)


@dataclass(frozen=True)
class Lexicon:
    rows: dict[str, int]
    traits: NDArray[np.int8]
    """A word's frequency, price and company. Column 0 is half the log of its count."""
    as_left: NDArray[np.int8]
    as_right: NDArray[np.int8]
    """One word's `as_left` times another's `as_right` guesses whether the second can follow the first."""
    adjacent: PairTable
    """The log count of a word followed by another, and how often the search ends there."""
    together: PairTable
    """The log count of searches that hold both words, in any order and number, under the lower row first."""
    singular: NDArray[np.uint16]
    """The row under which `together` knows a word: that of the commonest word with its stem."""
    grammar: Grammar

    def find(self, words: Sequence[str]) -> Ints:
        row = self.rows.get
        return np.array([row(word.replace("'", ""), 0) for word in words], np.intp)

    def frequency(self, rows: Ints) -> Floats:
        """On the scale of the pairs' counts."""
        frequency: Floats = self.traits[rows, 0] / np.float32(STEPS)
        return frequency

    def is_place(self, rows: Ints) -> Flags:
        """Whether searches have the word after "in" far more often than other words."""
        places: Flags = self.traits[rows, _AFTER_IN] > _PLACE_LIFT * STEPS
        return places

    def grammar_inputs(self, rows: Ints, vectors: Floats) -> Floats:
        """For `grammar.word`, each part scaled to about one."""
        return columns(vectors * 8, self.traits[rows] / 32, self.as_left[rows] / 8, self.as_right[rows] / 8)

    def save(self, folder: Path) -> None:
        arrays: dict[str, NDArray[Any]] = {
            "words": pack_words(self.rows),
            "traits": self.traits,
            "as_left": self.as_left,
            "as_right": self.as_right,
            "singular": self.singular,
            **self.grammar.word.arrays("word"),
            **self.grammar.context.arrays("context"),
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

        words = unpack_words(arrays["words"])
        return cls(
            dict(zip(words, range(len(words)), strict=True)),
            arrays["traits"],
            arrays["as_left"],
            arrays["as_right"],
            table("adjacent"),
            table("together"),
            arrays["singular"],
            Grammar(Network.from_arrays(arrays, "word"), Network.from_arrays(arrays, "context")),
        )


@cache
def shipped_lexicon() -> Lexicon:
    return Lexicon.load(WEIGHTS / "lexicon")
