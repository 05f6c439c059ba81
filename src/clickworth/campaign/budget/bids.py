"""A bid for each keyword, the limits on them, and what they buy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
from numpy.typing import NDArray

from clickworth.campaign.budget.market import Floats, Market
from clickworth.campaign.plan import BidLimit, ClickEstimate, Forecast, PlannedKeyword
from clickworth.errors import ClickworthError, Message
from clickworth.platforms.money import microsoft_minimums, rounded, rounded_down, smallest, written

DEFAULT_CLICKS_A_DAY = 10
BRAND_SHARE = 0.1
# By default no bid is above three times the typical one, and a day's budget pays for at least four clicks.
_CAP_OVER_MEDIAN = 3
_FEWEST_CLICKS = 4
_CURVE_POINTS = 24

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class BidTerms:
    """What the advertiser has decided about money. None leaves it to the plan."""

    currency: str
    budget: float | None = None
    assumed_budget: float | None = None
    brand_budget: float | None = None
    max_cpc: float | None = None
    bid_scale: float = 1.0
    break_even: float | None = None


@dataclass(frozen=True)
class Bids:
    """The keywords with their bids, and the limits and the forecast that go with them."""

    keywords: list[PlannedKeyword]
    budget: float
    brand_budget: float
    max_cpc: float
    forecast: Forecast


def set_bids(
    keywords: Sequence[PlannedKeyword],
    terms: BidTerms,
    in_brand_campaign: Sequence[bool] | bool = False,
    is_out_of_area: Sequence[bool] | bool = False,
) -> Bids:
    """Work out each bid and status, but for those that the advertiser has set.

    A budget lowers bids and never pauses a keyword, so a larger one never runs fewer.

    >>> desk = PlannedKeyword("desk", cpc=2.0, low=1.0, high=4.0)
    >>> (keyword,) = set_bids([desk], BidTerms("USD", max_cpc=1.5)).keywords
    >>> keyword.bid, keyword.limited_by
    (1.5, 'max_cpc')
    """
    currency, count = terms.currency, len(keywords)
    market = Market(*np.array([(k.cpc, k.low, k.high, k.volume) for k in keywords], float).T)
    wanted = np.array([rounded(k.cpc * terms.bid_scale, currency) for k in keywords])
    is_brand = np.array([k.intent == "brand" for k in keywords])
    break_even = _limit(terms.break_even, Message("Break-even"), currency) or math.inf
    budget, max_cpc = _budget_and_cap(wanted if is_brand.all() else wanted[~is_brand], break_even, terms)
    apart = np.full(count, in_brand_campaign)
    brand_budget = _brand_budget(budget, terms) if apart.any() else 0.0
    campaigns = [(~apart, 1 - brand_budget / budget), (apart, brand_budget / budget)]
    campaigns = campaigns if brand_budget else [(np.full(count, True), 1.0)]

    own_bid = np.array(["bid" in k.set_by_you for k in keywords])
    own_status = np.array(["paused" in k.set_by_you for k in keywords])
    ceilings = np.where(own_bid, [k.bid for k in keywords], np.minimum(wanted, min(max_cpc, break_even)))
    is_chosen = own_bid | own_status | [k.origin == "included" for k in keywords]
    # Where even the low end of the range is above break-even, a bid would only collect the odd click.
    is_hopeless = (market.lows > break_even) & ~is_chosen
    out_of_area, was_removed = np.full(count, is_out_of_area), np.array([k.was_removed for k in keywords])
    paused = np.where(own_status, [k.paused for k in keywords], is_hopeless | out_of_area | was_removed)
    floors = np.where(own_bid, ceilings, market.lowest_bids(ceilings))
    generic = ~is_brand & ~paused if (~is_brand & ~paused).any() else ~is_brand

    def fitted(daily_budget: float) -> Floats:
        bids = ceilings.copy()
        for members, share in campaigns:
            live = members & ~paused
            if (market.volumes[live] > 0).any():
                part = market.part(live)
                best = part.best_bids(floors[live], ceilings[live], share * daily_budget, terms.break_even)
                bids[live] = [rounded(bid, currency) for bid in best.tolist()]
        return bids

    def with_brand_capped(bids: Floats) -> Floats:
        """People who search for the brand would mostly come anyway, so no other click is bid less for."""
        few_clicks = rounded(brand_budget / _FEWEST_CLICKS, currency) if brand_budget else math.inf
        cap = min(bids[generic].min(initial=math.inf), few_clicks)
        return np.where(is_brand & ~own_bid, np.minimum(bids, cap), bids)

    within_budget = fitted(budget)
    bids = with_brand_capped(within_budget)

    def limit_on(i: int) -> BidLimit | None:
        if not own_status[i] and (out_of_area[i] or was_removed[i]):
            return "location" if out_of_area[i] else "removed"
        if bids[i] < ceilings[i]:
            return "brand" if bids[i] < within_budget[i] else "budget"
        if own_bid[i] or ceilings[i] == wanted[i]:
            return None
        return "break_even" if break_even <= max_cpc else "max_cpc"

    bidden = [
        replace(
            keyword,
            bid=rounded(bids[i], currency),
            limited_by=limit_on(i),
            cannot_pay=keyword.cpc > break_even,
            paused=bool(paused[i]),
        )
        for i, keyword in enumerate(keywords)
    ]
    forecast = _forecast(
        market, campaigns, lambda b: np.where(paused, 0, with_brand_capped(fitted(b))), budget
    )
    return Bids(bidden, budget, brand_budget, max_cpc, forecast)


def _budget_and_cap(wanted: Floats, break_even: float, terms: BidTerms) -> tuple[float, float]:
    max_cpc = _limit(terms.max_cpc, Message("{@max_cpc}"), terms.currency)
    typical = float(np.median(np.minimum(wanted, min(break_even, max_cpc or math.inf))))
    budget = (
        _limit(terms.budget, Message("{@budget}"), terms.currency)
        or terms.assumed_budget
        or max(float(f"{DEFAULT_CLICKS_A_DAY * typical:.1g}"), 1.0)
    )
    cap = min(_CAP_OVER_MEDIAN * float(np.median(wanted)), budget / _FEWEST_CLICKS)
    return budget, max_cpc or max(rounded_down(cap, terms.currency), smallest(terms.currency))


def _brand_budget(budget: float, terms: BidTerms) -> float:
    """Give 0 if the budget is too small to be split."""
    if terms.brand_budget is None:
        share = rounded_down(BRAND_SHARE * budget, terms.currency)
        return share if share >= microsoft_minimums(terms.currency).budget else 0.0
    if terms.brand_budget >= budget:
        template = "{@brand_budget} is a part of {@budget}, so it must be below {budget}."
        raise ClickworthError(Message(template, budget=written(budget, terms.currency)))
    return _limit(terms.brand_budget or None, Message("{@brand_budget}"), terms.currency) or 0.0


def _forecast(
    market: Market,
    campaigns: Sequence[tuple[Mask, float]],
    bids_for: Callable[[float], Floats],
    budget: float,
) -> Forecast:
    """Add up what each campaign buys with its share of the budget."""
    bids = bids_for(budget)
    counted = int((~np.isnan(market.volumes) & (bids > 0)).sum())

    def total(estimate: Callable[[Market, Floats, float], ClickEstimate], daily: float) -> ClickEstimate:
        offered = bids if daily == budget else bids_for(daily)
        parts = [
            astuple(estimate(market.part(members), offered[members], share * daily))[1:]
            for members, share in campaigns
            if offered[members].any()
        ]
        return ClickEstimate(round(daily, 2), *(round(sum(column), 2) for column in zip(*parts, strict=True)))

    # A few known volumes among many unknown ones would pass for the whole campaign's traffic.
    if market.spend(bids) >= budget / 2 or (market.spend(bids) and 2 * counted >= np.count_nonzero(bids)):
        largest = 1.25 * max(budget, min(market.spend(bids_for(math.inf)), 4 * budget))
        budgets = np.linspace(0, largest, _CURVE_POINTS + 1)[1:].tolist()
        curve = tuple(total(Market.estimate, other) for other in budgets)
        return Forecast(total(Market.estimate, budget), counted, curve)
    return Forecast(total(Market.estimate_without_volumes, budget), counted)


def _limit(amount: float | None, name: Message, currency: str) -> float | None:
    if amount is not None and not rounded_down(amount, currency):
        template = "{name} is {amount:g} {currency}, below the smallest possible bid of {least}."
        least = written(smallest(currency), currency)
        raise ClickworthError(Message(template, name=name, amount=amount, currency=currency, least=least))
    return None if amount is None else rounded_down(amount, currency)
