"""Squares of statistics for two chosen words. A row is the earlier word, a column the later.

Squares for neighbours have one more row and column, for the edge of a phrase.
"""

from typing import NamedTuple

import numpy as np

from clickworth.keywords.landing.lexicon import STEPS, Lexicon
from clickworth.keywords.landing.network import Flags, Floats, Ints
from clickworth.keywords.landing.reading import Gap, Reading
from clickworth.keywords.landing.runs import Layout
from clickworth.keywords.landing.words import PROMINENCE

_REACH = 4
# Added to a log share where a pair was seen, to set it apart from the zero of a pair that was not.
_SEEN = 5


class PagePairs(NamedTuple):
    """Counts are logs, and by stem unless they are exact."""

    count: Floats  # type: ignore[assignment]
    prominence: Floats
    reverse: Floats
    seen: Floats
    share_of_first: Floats
    share_of_second: Floats
    glued: Floats
    one_apart: Floats
    soon_after: Floats
    soon_before: Floats
    linked: Floats
    listed: Floats
    exact: Floats
    exact_seen: Floats
    first_torn: Floats
    """How much more often the first word has its usual follower on the page than this one."""
    second_torn: Floats


class SearchPairs(NamedTuple):
    searches: Floats
    reverse: Floats
    share_of_first: Floats
    share_of_second: Floats
    ending: Floats
    guess: Floats
    reverse_guess: Floats
    first_torn: Floats
    """As on the page, for a bond that searches confirm."""
    second_torn: Floats


def page_pairs(reading: Reading, chosen: Ints, layout: Layout) -> PagePairs:
    edge = len(chosen)
    other, side = edge + 1, edge + 2
    gaps, weight = reading.gaps[1:-1], PROMINENCE[reading.zones]
    line = np.where(layout.tokens >= 0, layout.tokens, other)
    stems = np.append(layout.stems, edge)

    def count(apart: int, weights: Floats | Flags, line: Ints = line) -> Floats:
        cells = np.bincount(line[:-apart] * side + line[apart:], weights, side * side)
        return cells.astype(np.float32).reshape(side, side)

    def in_a_row(line: Ints, weights: Floats) -> Floats:
        counts = count(1, weights[1:] * (gaps <= Gap.SPACE), line)
        counts[edge] = np.bincount(line, weights * layout.opens, side)
        counts[:, edge] = np.bincount(line, weights * layout.closes, side)
        return counts

    def by_stem(square: Floats) -> Floats:
        spread: Floats = square[stems].take(stems, axis=1)
        return spread

    spelt = np.full(len(reading.words), other)
    spelt[chosen] = np.arange(edge)
    exact = in_a_row(spelt[reading.tokens], weight)[:other, :other]
    plain, prominence = (
        by_stem(in_a_row(line, np.ones_like(weight))),
        np.log1p(by_stem(in_a_row(line, weight))),
    )
    totals = np.append(np.bincount(line, minlength=side)[layout.stems] + 0.5, np.inf).astype(np.float32)
    clause = (reading.gaps[:-1] >= Gap.STOP).cumsum()
    soon = [count(n, weight[n:] * (clause[:-n] == clause[n:])) for n in range(1, _REACH + 1)]
    soon_after = np.log1p(by_stem(np.sum(soon, axis=0)))
    linked = reading.is_link[reading.tokens[1:-1]] & (clause[:-2] == clause[2:])
    listed = by_stem(count(1, gaps == Gap.COMMA))
    content = np.append(~reading.is_link[chosen], False)
    bonded = plain * content * content[:, None]
    return PagePairs(
        np.log1p(plain),
        prominence,
        prominence.T,
        np.sign(plain),
        plain / totals[:, None],
        plain / totals,
        by_stem(count(1, gaps == Gap.GLUE)) / (plain + 0.5),
        np.log1p(by_stem(soon[1])),
        soon_after,
        soon_after.T,
        np.log1p(by_stem(count(2, linked * weight[2:]))),
        np.log1p(listed + listed.T),
        np.log1p(exact),
        np.sign(exact),
        *_torn(bonded / (totals[:, None] + 0.5), bonded / (totals + 0.5)),
    )


def search_pairs(lexicon: Lexicon, rows: Ints, page: PagePairs) -> SearchPairs:
    rows = np.append(rows, 0)
    count, ending = np.moveaxis(lexicon.adjacent.among(rows), -1, 0)
    frequency = lexicon.frequency(rows)
    left, right = lexicon.as_left[rows].astype(np.float32), lexicon.as_right[rows].astype(np.float32)
    guess = left @ right.T / (4 * STEPS**2)
    seen = np.sign(count)
    of_first, of_second = count - frequency[:, None], count - frequency
    return SearchPairs(
        count,
        count.T,
        seen * (of_first + _SEEN),
        seen * (of_second + _SEEN),
        ending,
        guess,
        guess.T,
        *_torn(
            seen * np.exp(np.minimum(of_first, 0)) * page.share_of_first,
            seen * np.exp(np.minimum(of_second, 0)) * page.share_of_second,
        ),
    )


def _torn(rightward: Floats, leftward: Floats) -> tuple[Floats, Floats]:
    return rightward.max(1, keepdims=True) - rightward, leftward.max(0) - leftward


def searched_together(lexicon: Lexicon, rows: Ints) -> tuple[Floats, Floats]:
    """The log count of searches with both words, and how far that is above chance."""
    half = lexicon.together.among(lexicon.singular[rows].astype(np.intp))[..., 0]
    together, frequency = half + half.T, lexicon.frequency(rows)
    return together, np.sign(together) * (together - frequency[:, None] - frequency + _SEEN + 2)
