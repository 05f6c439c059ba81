"""An account's keywords, negatives and ad groups as they stand now."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

import polars as pl

from clickworth.platforms.account import Account
from clickworth.platforms.layouts import says
from clickworth.platforms.matching import EXACT, NegativeIndex, NegativeKeyword
from clickworth.platforms.reports import PLACE, RESULTS, known_sum
from clickworth.review.changes import Place

KEYWORD = ("keyword", "match", *PLACE)
"""The columns that tell one keyword from another."""
Proposal = TypeVar("Proposal", bound=NegativeKeyword)


class Negative(NamedTuple):
    """A negative that the account has."""

    text: str
    match: str
    place: Place
    list_name: str | None


class Structure:
    """Answers what the account already has, and where."""

    def __init__(self, account: Account, language: str) -> None:
        self.account, self.language = account, language
        self._settings = {
            Place(*row[:3]): row[3:] for row in account.places.select(*PLACE, "status", "automatic").rows()
        }
        self._links: defaultdict[str, set[str]] = defaultdict(set)
        for name, campaign in account.lists.drop_nulls("campaign").select("list_name", "campaign").rows():
            self._links[name].add(campaign)
        negatives = account.negatives.filter(~pl.col("removed")).select("text", "match", "list_name", *PLACE)
        self._negatives = NegativeIndex(
            Negative(text, match, Place(*place), name) for text, match, name, *place in negatives.iter_rows()
        )

    @cached_property
    def keyword_results(self) -> pl.DataFrame:
        """The rows with keywords' results: the keyword reports', or else those of the searches they met."""
        listed = self.account.keywords
        reported = listed.filter(pl.coalesce("clicks", "cost").is_not_null())
        if reported.height:
            return reported
        # A search-term report's match type may be that of the search.
        sole = listed.select(KEYWORD).unique().unique(["keyword", *PLACE], keep="none")
        met = self.account.terms.drop_nulls("keyword").drop("is_product")
        met = met.join(sole, ["keyword", *PLACE], "left", nulls_equal=True, maintain_order="left")
        return met.with_columns(match=pl.coalesce("match_right", "match"))

    @cached_property
    def keywords(self) -> pl.DataFrame:
        """A row for each listed keyword: its latest `status` and `bid`, its results, and if it `is_live`."""
        results = self.keyword_results.group_by(KEYWORD).agg(*map(known_sum, RESULTS))
        defaults = self.account.places.select(*PLACE, default="bid")
        keywords = (
            self.account.keywords.filter(~says("keyword", "automatic_target"))
            .sort("end", nulls_last=True, maintain_order=True)  # an Editor export has no dates
            .group_by(KEYWORD, maintain_order=True)
            .agg(pl.col("status", "bid", "is_modified").drop_nulls().last())
            .join(results, KEYWORD, "left", nulls_equal=True, maintain_order="left")
            .join(defaults, PLACE, "left", maintain_order="left")
        )
        runs = pl.Series([self.runs(Place(*row)) for row in keywords.select(PLACE).rows()], dtype=pl.Boolean)
        return keywords.with_columns(
            bid=pl.coalesce("bid", "default"), is_live=(pl.col("status") == "enabled") & runs
        )

    @cached_property
    def keyword_texts(self) -> list[str]:
        """All that the files show to be keywords: listed, met by a search, or marked as added."""
        terms, listed = self.account.terms, self.keywords.filter(pl.col("status") != "removed")
        texts = pl.concat([listed["keyword"], terms["keyword"].drop_nulls(), terms.filter("added")["term"]])
        distinct = texts.unique(maintain_order=True).to_frame("text")
        return distinct.filter(~says("text", "automatic_target"))["text"].to_list()

    @cached_property
    def group_names(self) -> list[str]:
        """The ad groups' names, which stand in for their keywords where no file shows those."""
        return self.account.places["ad_group"].drop_nulls().unique(maintain_order=True).to_list()

    def runs(self, place: Place) -> bool:
        """Say whether neither the campaign nor the ad group is known to be paused or removed."""
        if any(place[1:]) and place not in self._settings:  # removed
            return False
        levels = (place, place._replace(ad_group=None))
        return all(self._settings[level][0] == "enabled" for level in levels if level in self._settings)

    def bids_automatically(self, place: Place) -> bool:
        return bool(self._settings.get(place, (None, None))[1])

    def negatives_on(self, text: str, place: Place, match: str = EXACT) -> list[Negative]:
        """List the account's negatives that block, in this place, every search which `text` would match."""
        found = self._negatives.blocking(text)
        return [n for n in found if self._applies(n, place) and (match == EXACT or n.match != EXACT)]

    def _applies(self, negative: Negative, place: Place) -> bool:
        if negative.list_name and not negative.place.campaign and self._links:
            return place.campaign in self._links.get(negative.list_name, ())
        platform, campaign, group = negative.place
        in_campaign = None in (campaign, place.campaign) or campaign == place.campaign
        return platform == place.platform and in_campaign and group in (None, place.ad_group)


def harmless(proposals: Sequence[Proposal], protected: Iterable[str], language: str) -> list[Proposal]:
    """Keep the negatives that block none of the protected texts, in any word order or with any endings."""
    if not proposals:
        return []
    index = NegativeIndex(proposals, variants=language)
    harmful = {(negative.text, negative.match) for text in protected for negative in index.blocking(text)}
    return [negative for negative in proposals if (negative.text, negative.match) not in harmful]
