"""Keywords to add, keywords that the account's own negatives block, and keywords that compete."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from clickworth.platforms.layouts import says
from clickworth.platforms.limits import keyword_problem, keyword_text
from clickworth.platforms.matching import BROAD, EXACT
from clickworth.platforms.money import rounded
from clickworth.platforms.reports import PLACE
from clickworth.review.changes import MODIFIED, SEARCHES_SHOWN, Change, Place, amount, money
from clickworth.review.goal import Evidence
from clickworth.review.model import FEWEST_CONVERSIONS
from clickworth.review.structure import Negative, Structure
from clickworth.review.wording import Ids
from clickworth.text.counts import counted
from clickworth.text.phrases import close_variant
from clickworth.text.vectors import embed

FEWEST_TO_ADD = 2
"""One conversion is often luck."""
_MOST_ADDED = 200
# A search must be expected to bring this share of the conversions that are due.
_GOOD_ENOUGH = 0.9
# A group's fit is its likeness to the search, plus this much if all of its conversions came there.
_HOME_ADVANTAGE = 0.2
_LEAST_FIT = 0.6
# A click costs less than its bid, so a bid at the price paid would lose clicks.
_HEADROOM = 1.1
_KEYWORDS_OF_A_GROUP = 200


def worth_adding(evidence: Evidence) -> Ids:
    """List the searches that have converted repeatedly and should go on paying, the most converting first."""
    conversions = evidence.sums.conversions
    pays = evidence.expected >= _GOOD_ENOUGH * evidence.due
    items = np.flatnonzero((conversions.round(1) >= FEWEST_TO_ADD) & pays)
    return items[np.argsort(-conversions[items], kind="stable")]


def additions(evidence: Evidence, structure: Structure) -> list[tuple[Change, Ids]]:
    """Make exact keywords of the searches that are `worth_adding`, unless one like them is there already."""
    traffic, currency = evidence.traffic, structure.account.currency
    new = list(islice(_new_searches(evidence, structure), _MOST_ADDED))
    rows = traffic.rows.filter(pl.col("item").is_in([search["item"] for search in new]))
    groups, found = _Groups(structure), []
    for search in new:
        item, text = search["item"], keyword_text(search["text"])
        own = rows.filter(item=item)
        place, is_sure = groups.best_for(text, own)
        if place is None:
            continue
        clicks, cost, conversions = (search[name] or 0 for name in ("clicks", "cost", "conversions"))
        worth = evidence.rates.mean[item] * evidence.allowed[item]
        bid = min(max(_HEADROOM * cost / max(clicks, 1), groups.bid_met(own, place)), worth)
        sets_bid = cost and clicks and groups.shows_bids(place) and not structure.bids_automatically(place)
        change = Change(
            kind="add",
            text=text,
            match=EXACT,
            places=(place,),
            reason=f"{amount(conversions, 'conversion')} from {amount(clicks, 'click')}, at "
            f"{money(cost / conversions, currency)} each."
            + ("" if is_sure else " It converted in another campaign: check that this group sells the same."),
            recommended=bool(is_sure and evidence.sums.conversions.sum() >= FEWEST_CONVERSIONS),
            clicks=clicks,
            cost=cost,
            conversions=conversions,
            # The search already runs. As a keyword it only gets a bid and an ad of its own.
            stake=0.1 * conversions * evidence.allowed[item],
            new_bid=rounded(bid, currency or "") if sets_bid else None,
            by_hand=None if all(place) else "The files do not name a campaign and an ad group for it.",
        )
        found.append((change, np.array([item])))
    return found


def _new_searches(evidence: Evidence, structure: Structure) -> Iterator[dict[str, Any]]:
    traffic = evidence.traffic
    taken = {close_variant(text, traffic.language) for text in structure.keyword_texts}
    searches = traffic.items[worth_adding(evidence)].join(
        traffic.rows.filter("excluded"), "item", "anti", maintain_order="left"
    )
    for search in searches.filter(~pl.col("is_product")).iter_rows(named=True):
        variant = close_variant(search["text"], traffic.language)
        if variant not in taken and not keyword_problem(search["text"]):
            taken.add(variant)
            yield search


class _Groups:
    """The running ad groups that can hold keywords, and what each is about."""

    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        terms, listed = structure.account.terms, structure.keywords.filter("is_live")
        shown = pl.concat([frame.select(*PLACE, "keyword") for frame in (listed, terms)])
        is_automatic = says("keyword", "automatic_target")
        shown = (
            shown.unique(maintain_order=True)
            .group_by(PLACE, maintain_order=True)
            .agg(pl.col("keyword").filter(~is_automatic).drop_nulls().head(_KEYWORDS_OF_A_GROUP))
        )
        # Beside groups with keywords, one without any is an automatic, shopping or dynamic one.
        has_keywords = pl.col("keyword").list.len() > 0
        if terms["keyword"].count():
            shown = shown.filter(has_keywords)
        elif listed.height:
            shown = shown.filter(has_keywords.any().over("platform", "campaign"))
        about = {Place(*row[:3]): [(row[2] or "").lower(), *row[3]] for row in shown.iter_rows()}
        self._about = {place: texts for place, texts in about.items() if structure.runs(place)}
        self._bids: defaultdict[Place, dict[str, float]] = defaultdict(dict)
        for keyword, bid, *names in (
            listed.drop_nulls("bid").sort("bid").select("keyword", "bid", *PLACE).rows()
        ):
            self._bids[Place(*names)].setdefault(keyword, bid)
        self._vectors = embed([text for texts in self._about.values() for text in texts] or [""])
        self._starts = np.cumsum([0, *map(len, self._about.values())])[:-1]

    def shows_bids(self, place: Place) -> bool:
        return place in self._bids

    def bid_met(self, rows: pl.DataFrame, place: Place) -> float:
        """Give the bid of the group's keyword that brought most of a search's clicks, or else zero.

        An exact keyword takes the search over, so a lower bid would lose some of those clicks.
        """
        bids, met = (
            self._bids.get(place, {}),
            rows.sort("clicks", descending=True, nulls_last=True)["keyword"],
        )
        return next((bids[keyword] for keyword in met if keyword in bids), 0)

    def best_for(self, text: str, rows: pl.DataFrame) -> tuple[Place | None, bool]:
        """Choose a group, and say whether it is in a campaign where the search has converted.

        Those campaigns come first, since another may serve other towns or sell other goods.
        """
        if not self._about:
            return None, False
        won = rows.filter(pl.col("conversions") > 0).group_by(PLACE).agg(pl.sum("conversions"))
        shares = {Place(*row[:3]): row[3] / won["conversions"].sum() for row in won.iter_rows()}
        campaigns, places = {place[:2] for place in shares}, list(self._about)
        fit = np.maximum.reduceat(self._vectors @ embed([text])[0], self._starts)
        fit += _HOME_ADVANTAGE * np.array([shares.get(place, 0) for place in places])
        is_home = np.array([place[:2] in campaigns for place in places])
        is_possible = np.array([place in shares for place in places]) | (fit >= _LEAST_FIT)
        platforms = {place.platform for place in shares}
        for at in np.lexsort((-fit, ~is_home)):
            place = places[at]
            if (
                is_possible[at]
                and place.platform in platforms
                and not self._structure.negatives_on(text, place)
            ):
                return place, bool(is_home[at])
        return None, False


def conflicts(structure: Structure) -> list[Change]:
    """List the account's negatives that block its own running keywords.

    An exact negative beside a phrase or broad keyword is no conflict: people steer searches that way.
    """
    blocked: defaultdict[Negative, list[dict[str, Any]]] = defaultdict(list)
    for keyword in _live_keywords(structure).iter_rows(named=True):
        place = Place(*(keyword[name] for name in PLACE))
        for negative in structure.negatives_on(keyword["keyword"], place, keyword["match"] or BROAD):
            blocked[negative].append(keyword)
    return [_conflict(negative, keywords) for negative, keywords in blocked.items()]


def _conflict(negative: Negative, keywords: list[dict[str, Any]]) -> Change:
    texts = list(dict.fromkeys(keyword["keyword"] for keyword in keywords))
    results = {name: sum(keyword[name] for keyword in keywords) for name in ("clicks", "cost", "conversions")}
    what = (
        f"the keyword “{texts[0]}”"
        if len(texts) == 1
        else f"{counted(len(texts), 'keyword')}, such as “{texts[0]}”"
    )
    by_hand = None if negative.place.campaign else "The files do not name its campaign."
    return Change(
        kind="conflict",
        text=negative.text,
        match=negative.match,
        places=(negative.place,),
        reason=f"This negative blocks {what}. Remove the negative, or pause what it blocks.",
        recommended=False,
        stake=results["cost"],
        searches=tuple(texts[:SEARCHES_SHOWN]),
        search_count=len(texts),
        by_hand=f"It is in the shared list “{negative.list_name}”." if negative.list_name else by_hand,
        **results,
    )


def duplicates(structure: Structure) -> list[Change]:
    """List the keywords that match the same searches as a better one in another group of their campaign.

    Other campaigns may serve other places or hours, which the files do not show.
    """
    best: dict[tuple[object, ...], dict[str, Any]] = {}
    found = []
    for keyword in _live_keywords(structure).drop_nulls(["match", *PLACE]).iter_rows(named=True):
        variant = close_variant(keyword["keyword"], structure.language)
        first = best.setdefault(
            (variant, keyword["match"], keyword["platform"], keyword["campaign"]), keyword
        )
        if first["ad_group"] != keyword["ad_group"]:
            change = Change(
                kind="duplicate",
                text=keyword["keyword"],
                match=keyword["match"],
                places=(Place(*(keyword[name] for name in PLACE)),),
                reason=f"It competes with “{first['keyword']}” in {first['ad_group']}{_record(first)}.",
                recommended=False,
                by_hand=MODIFIED if keyword["is_modified"] else None,
                **{name: keyword[name] for name in ("clicks", "cost", "conversions")},
            )
            found.append(change)
    return found


def _record(keyword: dict[str, Any]) -> str:
    results = f"{amount(keyword['conversions'], 'conversion')} from {amount(keyword['clicks'], 'click')}"
    return f", which has {results}" if keyword["clicks"] else ""


def _live_keywords(structure: Structure) -> pl.DataFrame:
    """Give the running keywords, the best first."""
    live = structure.keywords.filter("is_live").with_columns(
        pl.col("clicks", "cost", "conversions").fill_null(0)
    )
    return live.sort("conversions", "clicks", descending=True, maintain_order=True)
