"""The page again, now in the numbers of a few chosen words: their runs and the lines that hold them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clickworth.keywords.landing.network import Flags, Floats, Ints
from clickworth.keywords.landing.reading import Gap, Reading, Zone

MAX_LENGTH = 6
BASE = 256
"""A phrase is one integer, with a digit in this base for each word."""
BANDS = 4
"""Zones in groups: the page's names for itself, its summaries, the top of its text, and the rest."""
_BAND_OF = np.array([0, 0, 0, 0, 1, 1, 1, 0, 1, 2, 3])


@dataclass(frozen=True)
class Runs:
    """Every run of one length. `opens` and `closes` tell whether a mark or a stop word is at that end."""

    phrases: Ints
    bands: Ints
    opens: Flags
    closes: Flags


@dataclass(frozen=True)
class Layout:
    stems: Ints
    """By chosen word: the first of them that has its stem."""
    tokens: Ints
    """The page's tokens as those stems; -1 for all other words."""
    opens: Flags
    closes: Flags
    runs: list[Runs]
    """By length, from one."""
    lines: Floats
    """By line or sentence, and chosen word: 1 where the line has the stem."""
    line_bands: Floats

    @classmethod
    def of(cls, reading: Reading, chosen: Ints) -> Self:
        first_of = np.full(len(reading.words), -1)
        distinct, first = np.unique(reading.stems[chosen], return_index=True)
        first_of[distinct] = first
        stems, tokens = first_of[reading.stems[chosen]], first_of[reading.stems[reading.tokens]]
        stop, apart = reading.is_stop[reading.tokens], reading.gaps > Gap.SPACE
        spaced = reading.gaps != Gap.GLUE
        opens = apart[:-1] | np.roll(stop, 1) & spaced[:-1]
        closes = apart[1:] | np.roll(stop, -1) & spaced[1:]
        lines, bands = _lines(reading, tokens, len(chosen))
        return cls(
            stems, tokens, opens, closes, _runs(reading, tokens, opens, closes), lines[:, stems], bands
        )

    def numbers(self, phrases: Ints) -> Ints:
        """Phrases of one length, as `Runs.phrases` has them."""
        numbers: Ints = (self.stems[phrases] + 1) @ BASE ** np.arange(phrases.shape[1])[::-1]
        return numbers

    def continuations(self, begun: Ints) -> Floats:
        """By beginning, choice and band: how often the page goes on with that word. The last is to stop."""
        length, edge = begun.shape[1], len(self.stems)
        numbers, back = np.unique(self.numbers(begun), return_inverse=True)
        counts = np.zeros((len(numbers), edge + 1, BANDS), np.float32)
        if length < MAX_LENGTH:
            longer = self.runs[length]
            heads, tails = np.divmod(longer.phrases, BASE)
            at, found = look_up(numbers, heads)
            np.add.at(counts, (at[found], tails[found] - 1, longer.bands[found]), np.float32(1))
        if length:
            runs = self.runs[length - 1]
            at, found = look_up(numbers, runs.phrases)
            found &= runs.closes
            np.add.at(counts[:, edge], (at[found], runs.bands[found]), np.float32(1))
        return counts[back].take(np.append(self.stems, edge), axis=1)

    def occurrences(self, phrases: Ints) -> Floats:
        """For phrases of one length: counts by band, then of those that open, that close, and do both."""
        runs = self.runs[phrases.shape[1] - 1]
        numbers, back = np.unique(self.numbers(phrases), return_inverse=True)
        at, found = look_up(numbers, runs.phrases)
        signs = [
            *(runs.bands == band for band in range(BANDS)),
            runs.opens,
            runs.closes,
            runs.opens & runs.closes,
        ]
        counts = [np.bincount(at, found & sign, len(numbers)) for sign in signs]
        return np.stack(counts, axis=1, dtype=np.float32)[back]


def look_up(ascending: Ints, wanted: Ints) -> tuple[Ints, Flags]:
    at = np.minimum(ascending.searchsorted(wanted), len(ascending) - 1)
    return at, ascending[at] == wanted


def _lines(reading: Reading, tokens: Ints, size: int) -> tuple[Floats, Floats]:
    known, gaps = tokens >= 0, reading.gaps[:-1]
    breaks = (gaps == Gap.LINE) | (gaps == Gap.STOP) & (reading.zones >= Zone.LEAD)
    _, first, line = np.unique(breaks.cumsum()[known], return_index=True, return_inverse=True)
    holds = np.zeros((len(first), size), np.float32)
    holds[line, tokens[known]] = 1
    return holds, np.eye(BANDS, dtype=np.float32)[_BAND_OF[reading.zones[known][first]]]


def _runs(reading: Reading, tokens: Ints, opens: Flags, closes: Flags) -> list[Runs]:
    follows = np.append((reading.gaps[:-1] <= Gap.SPACE) & (tokens >= 0), False)
    starts = np.flatnonzero(tokens >= 0)
    phrases = tokens[starts] + 1
    runs = []
    for length in range(1, MAX_LENGTH + 1):
        runs.append(
            Runs(phrases, _BAND_OF[reading.zones[starts]], opens[starts], closes[starts + length - 1])
        )
        goes_on = follows[starts + length]
        starts = starts[goes_on]
        phrases = phrases[goes_on] * BASE + tokens[starts + length] + 1
    return runs
