"""The network that scores proposed searches, and the list that it makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from clickworth.keywords.keyword import PADDING, Keyword
from clickworth.keywords.landing.network import Floats, Network, pack_words, sigmoid, unpack_words
from clickworth.keywords.landing.ranker import shipped_ranker
from clickworth.keywords.writing.features import describe_searches
from clickworth.keywords.writing.proposals import PageSearches, Proposal
from clickworth.pages import Page
from clickworth.runtime import one_blas_thread
from clickworth.storage import Stored, load_model, save_model
from clickworth.writer.model import encoded

WEIGHTS = Path(__file__).with_name("weights")
_KIND, _VERSION = "keyword-judge", 1
_LOWEST_KEEP_CHANCE = 0.25
_EXPANDED_WEIGHT = 3


class Choice(IntEnum):
    """What the choosing network predicts."""

    PICKED = 0
    """It is among a specialist's dozen keywords."""
    CORE = 1
    """It is the first of them."""


@dataclass(frozen=True)
class Judge:
    chosen: Network
    """A logit for each `Choice`."""
    kept: Network
    """Whether a specialist would keep it in a plan."""
    new_words: frozenset[str] = field(repr=False)
    """The everyday words that a search may add to a page's own. None is a brand."""

    def save(self, folder: Path) -> None:
        arrays = {"new_words": pack_words(sorted(self.new_words))}
        for name in ("chosen", "kept"):
            arrays |= getattr(self, name).arrays(name)
        save_model(folder, _KIND, Stored(_VERSION, {}, arrays), compress=True)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_model(folder, _KIND, _VERSION).arrays
        chosen, kept = (Network.from_arrays(arrays, name) for name in ("chosen", "kept"))
        return cls(chosen, kept, frozenset(unpack_words(arrays["new_words"])))

    def rank(self, proposals: Sequence[Proposal], features: Floats, expand: bool = False) -> list[Keyword]:
        """Order the proposals, and leave out those that a specialist would surely delete."""
        chosen, kept = sigmoid(self.chosen(features)), sigmoid(self.kept(features))[:, 0]
        scores = (1 - (1 - chosen).prod(1)) * np.sqrt(kept)
        is_new = np.array([proposal.is_new for proposal in proposals])
        if expand:
            scores = np.where(is_new, 1 - (1 - scores) ** _EXPANDED_WEIGHT, scores)
        # A thin page has few searches of its own, and guesses with new words would fill its list.
        listed = (kept >= _LOWEST_KEEP_CHANCE) & ~(is_new & (scores < PADDING))
        return [
            Keyword(
                proposals[row].text,
                float(scores[row]),
                expanded=proposals[row].is_new,
                keep_chance=float(kept[row]),
            )
            for row in np.argsort(-scores, kind="stable")
            if listed[row]
        ]


@cache
def shipped_judge() -> Judge:
    return Judge.load(WEIGHTS / "judge")


def write_keywords(page: Page, *, expand: bool = False) -> list[Keyword]:
    """Write the searches to bid on for an English page, best first.

    `expand` favours those with words that the page does not use.
    """
    with one_blas_thread():
        searches = PageSearches(encoded(page), shipped_ranker(), shipped_judge().new_words)
        if not (proposals := searches.proposals):
            return []
        return shipped_judge().rank(proposals, describe_searches(searches), expand)
