"""Plans saved without `basis` and seals. Their notes tell the one, and working the bids out again the other.

The patterns match what those files say, whatever today's notes do.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import msgspec

from clickworth.campaign.budget.bids import set_bids
from clickworth.campaign.budget.recalculation import terms_of
from clickworth.campaign.editing.checks import check
from clickworth.campaign.editing.revise import tidied
from clickworth.campaign.plan import Basis, Forecast, Plan, PlannedKeyword
from clickworth.campaign.targeting.negatives import usable_negatives
from clickworth.errors import ClickworthError
from clickworth.platforms.money import rounded

_ON_PAGES = re.compile(r"pages could not be used\.$| has little text, so ")
# A forecast is the median of random draws, which these plans made in an order that they did not save.
_FORECAST_NOISE = 0.03


@dataclass(frozen=True)
class _Told:
    name: str
    currency: str
    price_basis: str
    notes: tuple[str, ...]
    forecast: Forecast


def first_basis(document: Mapping[str, Any]) -> dict[str, Any]:
    told = msgspec.convert(document, _Told)
    notes = "\n".join(told.notes)
    converted = re.search(r" Converted at (\d[\d.]*(?:e[-+]\d+)?) (\w+) to the (\w+)\.$", told.price_basis)
    named = re.search(r" \(Search, ([A-Z]{3})\)$", told.name)
    town = re.search(r"The business seems to serve (.+), but the campaign targets", notes)
    basis = Basis(
        currency=named[1] if named else told.currency,
        price_currency=converted[3] if converted else told.currency,
        exchange_rate=float(converted[1]) if converted else 1.0,
        currency_stated="Your export names no currency" not in notes,
        brand=re.split(r" - | \(Search", told.name)[0],
        town=town[1] if town else None,
        assumed_budget=told.forecast.outcome.budget if "No --budget was given" in notes else None,
        notes=tuple(filter(_ON_PAGES.search, told.notes)),
    )
    return asdict(basis)


def with_edits_found(typed: Plan) -> tuple[Plan, bool]:
    """A bid or status that the plan's old budget does not explain is the advertiser's, and stays."""
    plan = tidied(typed).with_keywords(
        lambda k: replace(k, held_by="location") if k.limited_by == "location" else k
    )
    priced = [keyword for keyword in plan.keywords if keyword.is_priced]
    before = replace(plan, budget=max(plan.forecast.outcome.budget, 0) or plan.budget)
    try:
        check(plan)
    except ClickworthError:
        return plan, False  # it is refused with the same words when it is revised
    if not priced:
        return plan, False
    uncapped = set_bids(priced, replace(terms_of(before), max_cpc=None))
    is_assumed = uncapped.max_cpc == plan.max_cpc
    bidding = uncapped if is_assumed else set_bids(priced, terms_of(before))
    expected = dict(zip(priced, bidding.keywords, strict=True))

    def found(keyword: PlannedKeyword) -> PlannedKeyword:
        usual = expected.get(keyword, keyword)
        is_unlimited = not keyword.limited_by and keyword.bid == rounded(
            keyword.cpc * plan.bid_scale, plan.currency
        )
        if keyword.bid != usual.bid and not is_unlimited:
            keyword = keyword.decided("bid", keyword.bid)
        return keyword if keyword.paused == usual.paused else keyword.decided("paused", keyword.paused)

    is_current = (
        bidding.keywords == plan.keywords
        and plan.budget == before.budget
        and all(group.keywords for group in plan.groups)
        and usable_negatives(plan)[0] == plan.negatives
        and bidding.forecast.keywords_with_volume == plan.forecast.keywords_with_volume
        and math.isclose(
            bidding.forecast.outcome.clicks, plan.forecast.outcome.clicks, rel_tol=_FORECAST_NOISE
        )
    )
    basis = replace(plan.basis, assumed_max_cpc=plan.max_cpc if is_assumed else None)
    return replace(plan.with_keywords(found), basis=basis), is_current
