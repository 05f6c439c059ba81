"""The page's likeliest words, and all that is known about them in ones, twos and runs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clickworth.keywords.landing.lexicon import STEPS, Lexicon
from clickworth.keywords.landing.network import Flags, Floats, Ints, columns, sigmoid
from clickworth.keywords.landing.reading import Gap, Reading, Zone
from clickworth.keywords.landing.words import PROMINENCE, Words
from clickworth.text.vectors import unit

SIZE = 96
LINKS = 6
MAX_LENGTH = 6
BASE = 256
"""A phrase is one integer, with a digit in this base for each word."""
# Zones in four bands: the page's names for itself, its summaries, the top of its text, the rest.
BANDS = 4
_BAND_OF = np.array([0, 0, 0, 0, 1, 1, 1, 0, 1, 2, 3])
_ENGLISH_LINKS = frozenset(["for", "with", "in", "and", "of", "to", "on"])


@dataclass(frozen=True)
class Runs:
    """Every run of so many vocabulary words on the page, spelt by stem."""

    phrases: NDArray[np.int64]
    starts: Ints
    bands: Ints


@dataclass(frozen=True)
class Vocabulary:
    """Arrays have a row for each chosen word. The number `len(words)` stands for the edge of a phrase."""

    words: Ints
    """Their numbers in the Reading."""
    stems: Ints
    """The first chosen word with the same stem."""
    is_link: Flags
    chances: Floats
    """Of each role."""
    features: Floats
    vectors: Floats
    pairs: Floats
    """Features of a word that comes right after another, edges included."""
    company: Floats
    """Features of two words in one phrase, wherever they stand."""
    tokens: Ints
    """The page's tokens as `stems`; -1 for other words."""
    runs: list[Runs]
    """By length, from one."""
    opens: Flags
    closes: Flags
    """By token: whether punctuation or a stop word comes before it, and after it."""
    lines: Floats
    """Which lines and sentences hold the word's stem."""
    line_bands: Floats


def choose_vocabulary(reading: Reading, words: Words, logits: Floats, lexicon: Lexicon | None) -> Vocabulary:
    chosen = _likeliest(reading, logits[:, 0], english=lexicon is not None)
    size = len(chosen)
    first_of = np.full(len(reading.words), -1)
    first_of[reading.stems[chosen[::-1]]] = np.arange(size)[::-1]
    stems, tokens = first_of[reading.stems[chosen]], first_of[reading.stems[reading.tokens]]

    stop, apart = reading.is_stop[reading.tokens], reading.gaps > Gap.SPACE
    spaced = reading.gaps != Gap.GLUE
    opens = apart[:-1] | np.roll(stop, 1) & spaced[:-1]
    closes = apart[1:] | np.roll(stop, -1) & spaced[1:]
    lines, line_bands = _lines(reading, tokens, size)
    lines = lines[:, stems]

    chances, vectors = sigmoid(logits[chosen]), words.vectors[chosen]
    features = columns(words.features[chosen], logits[chosen], chances, np.log1p(np.arange(size)))
    pairs = _page_pairs(reading, chosen, stems, tokens, opens, closes)
    shared = lines.T @ (lines * (line_bands @ np.array([2, 1, 1, 0.3], np.float32))[:, None])
    company = [np.log1p(shared), shared / (np.diag(shared)[:, None] + 1), shared / (np.diag(shared) + 1)]
    if lexicon is not None:
        rows = words.rows[chosen]
        pairs += _search_pairs(lexicon, rows)
        together = _searched_together(lexicon, rows)
        frequency = lexicon.traits[rows, 0] / np.float32(STEPS)
        lift = (together > 0) * (together - frequency[:, None] - frequency + 7)
        company += [together, lift, vectors @ vectors.T]
        core = chances[:, 1] / chances[:, 1].sum()
        features = columns(features, together @ core, lift @ core, vectors @ unit(core @ vectors))
    return Vocabulary(
        chosen,
        stems,
        reading.is_link[chosen],
        chances,
        features,
        vectors,
        np.stack(pairs, axis=-1, dtype=np.float32),
        np.stack(company, axis=-1, dtype=np.float32),
        tokens,
        _runs(reading, tokens),
        opens,
        closes,
        lines,
        line_bands,
    )


def _likeliest(reading: Reading, logits: Floats, *, english: bool) -> Ints:
    order = np.argsort(-logits, kind="stable")
    content, links = order[~reading.is_link[order]], np.flatnonzero(reading.is_link)
    if english:
        links = links[[reading.words[link] in _ENGLISH_LINKS for link in links]]
    commonest = np.argsort(-np.bincount(reading.tokens)[links], kind="stable")
    return np.concatenate([content[:SIZE], links[commonest[: 2 * LINKS]]])


def _lines(reading: Reading, tokens: Ints, size: int) -> tuple[Floats, Floats]:
    known = tokens >= 0
    in_text = reading.zones >= Zone.LEAD
    breaks = (reading.gaps[:-1] == Gap.LINE) | (reading.gaps[:-1] == Gap.STOP) & in_text
    _, first, line = np.unique(breaks.cumsum()[known], return_index=True, return_inverse=True)
    holds = np.zeros((len(first), size), np.float32)
    holds[line, tokens[known]] = 1
    return holds, np.eye(BANDS, dtype=np.float32)[_BAND_OF[reading.zones[known][first]]]


def _runs(reading: Reading, tokens: Ints) -> list[Runs]:
    follows = np.append((reading.gaps[:-1] <= Gap.SPACE) & (tokens >= 0), False)
    starts = np.flatnonzero(tokens >= 0)
    phrases = tokens[starts].astype(np.int64) + 1
    runs = []
    for length in range(1, MAX_LENGTH + 1):
        runs.append(Runs(phrases, starts, _BAND_OF[reading.zones[starts]]))
        goes_on = follows[starts + length]
        starts = starts[goes_on]
        phrases = phrases[goes_on] * BASE + tokens[starts + length] + 1
    return runs


def _page_pairs(
    reading: Reading, chosen: Ints, stems: Ints, tokens: Ints, opens: Flags, closes: Flags
) -> list[Floats]:
    """How the page itself puts two words in a row. A row is the earlier word, a column the later."""
    edge = len(chosen)
    side, other = edge + 2, edge + 1
    gaps, weight = reading.gaps[1:-1], PROMINENCE[reading.zones]

    def count(left: Ints, right: Ints, weights: Floats | Flags) -> Floats:
        return np.bincount(left * side + right, weights, side * side).reshape(side, side).astype(np.float32)

    def in_a_row(line: Ints, weights: Floats) -> Floats:
        counts = count(line[:-1], line[1:], weights[1:] * (gaps <= Gap.SPACE))
        counts[edge] = np.bincount(line, weights * opens, side)
        counts[:, edge] = np.bincount(line, weights * closes, side)
        return counts

    spelt = np.full(len(reading.words), other)
    spelt[chosen] = np.arange(edge)
    line = np.where(tokens >= 0, tokens, other)
    plain, weighted = in_a_row(line, np.ones_like(weight)), in_a_row(line, weight)
    totals = np.bincount(line, minlength=side).astype(np.float32) + 0.5
    totals[edge] = np.inf
    clause = (reading.gaps[:-1] >= Gap.STOP).cumsum()
    soon = [count(line[:-n], line[n:], weight[n:] * (clause[:-n] == clause[n:])) for n in (1, 2, 3, 4)]
    linked = reading.is_link[reading.tokens[1:-1]] & (clause[:-2] == clause[2:])
    listed = count(line[:-1], line[1:], gaps == Gap.COMMA)
    by_stem = [
        np.log1p(plain),
        np.log1p(weighted),
        np.log1p(weighted.T),
        plain > 0,
        plain / totals[:, None],
        plain / totals,
        count(line[:-1], line[1:], gaps == Gap.GLUE) / (plain + 0.5),
        np.log1p(soon[1]),
        np.log1p(sum(soon)),
        np.log1p(sum(soon).T),
        np.log1p(count(line[:-2], line[2:], linked * weight[2:])),
        np.log1p(listed + listed.T),
    ]
    index = np.append(stems, edge)
    exact = in_a_row(spelt[reading.tokens], weight)[:other, :other]
    return [*np.stack(by_stem)[:, index][:, :, index], np.log1p(exact), exact > 0]


def _search_pairs(lexicon: Lexicon, rows: Ints) -> list[Floats]:
    adjacent = lexicon.adjacent.among(rows)
    count, frequency = adjacent[..., 0], lexicon.traits[rows, 0] / np.float32(STEPS)
    guess = lexicon.as_left[rows].astype(np.float32) @ lexicon.as_right[rows].T / (4 * STEPS**2)
    seen = count > 0
    squares = [count, count.T, seen * (count - frequency[:, None] + 5), seen * (count - frequency + 5)]
    padded = np.zeros((len(squares) + 3, len(rows) + 1, len(rows) + 1), np.float32)
    padded[:, :-1, :-1] = [*squares, adjacent[..., 1], guess, guess.T]
    return list(padded)


def _searched_together(lexicon: Lexicon, rows: Ints) -> Floats:
    half = lexicon.together.among(lexicon.singular[rows].astype(np.intp))[..., 0]
    return half + half.T
