"""Which blocks of IAB's Content Taxonomy 1.0 leave a campaign free. Any code that is not known to, blocks."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from clickworth.text.languages import entries
from clickworth.text.vectors import Vectors, embed, unit

_OFFENSIVE, _MOST_PARTS = ("IAB25", "IAB26"), 60
_ALL = [f"IAB{top}" for top in range(1, 27)]
# Without settings, a campaign may be in any category that is this near, or over half as near as its nearest,
# and in any that one of its keywords is very near.
_NEAR, _SHARE_OF_NEAREST, _NEAR_IF_OFFENSIVE, _VERY_NEAR = 0.22, 0.6, 0.35, 0.5
_MENTIONS = 2
"""A page is taken to sell what it names this often, if that is restricted."""


@dataclass(frozen=True)
class Categories:
    declared: tuple[str, ...]
    """What bids say."""
    harmless: frozenset[str]
    is_guess: bool

    def pass_lists(self, blocked: Sequence[str], allowed: Sequence[str]) -> bool:
        if not (self.harmless.issuperset(blocked) or self.harmless.issuperset(_tidied(blocked))):
            return False
        if not allowed:
            return True
        codes = _tidied(allowed)
        return not self.is_guess and all(code in codes or _top(code) in codes for code in self.declared)


def stated_categories(codes: Sequence[str]) -> Categories:
    """A block covers the parts of its category, and a campaign that names no part may be in any."""
    harmless = (code for top in _ALL for code in _family(top))
    blocking = {*codes, *map(_top, codes)}
    free = frozenset(code for code in harmless if code not in blocking and _top(code) not in codes)
    return Categories(tuple(codes), free, is_guess=False)


def guessed_categories(keywords: Sequence[str], page_text: str = "") -> Categories:
    """Guess from English keywords, erring towards a block. With none, only offensive content's are passed."""
    if not keywords:
        return Categories((), frozenset(code for top in _OFFENSIVE for code in _family(top)), is_guess=True)
    vectors = embed(keywords)
    nearness = {
        top: float((words @ unit(vectors.mean(axis=0))).max()) for top, words in _word_vectors().items()
    }
    nearest = max((top for top in nearness if top not in _OFFENSIVE), key=nearness.__getitem__)
    near = min(_NEAR, _SHARE_OF_NEAREST * nearness[nearest])
    possible = {
        top
        for top, words in _word_vectors().items()
        if nearness[top] >= (_NEAR_IF_OFFENSIVE if top in _OFFENSIVE else near)
        or np.max(words @ vectors.T) >= _VERY_NEAR
    }
    named = _restricted_trades(" ".join(keywords), 1)
    possible.update(map(_top, named + _restricted_trades(page_text, _MENTIONS)))
    free = frozenset(code for top in _ALL if top not in possible for code in _family(top))
    return Categories(tuple(named) or (nearest,), free, is_guess=True)


def _restricted_trades(text: str, mentions: int) -> list[str]:
    counts = Counter(re.findall(r"[^\W\d_]+", text.lower()))
    trades = map(str.split, entries("restricted_trades", "en"))
    return [code for code, *words in trades if sum(counts[w] + counts[f"{w}s"] for w in words) >= mentions]


@cache
def _word_vectors() -> dict[str, Vectors]:
    return {top: embed(words) for top, *words in map(str.split, entries("ad_categories", "en"))}


def _family(top: str) -> list[str]:
    return [top, *(f"{top}-{part}" for part in range(1, _MOST_PARTS))]


def _top(code: str) -> str:
    return code.partition("-")[0]


def _tidied(codes: Sequence[str]) -> list[str]:
    return " ".join(codes).upper().replace(",", " ").split()
