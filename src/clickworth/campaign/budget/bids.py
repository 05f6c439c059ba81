"""A bid for each keyword, the limits on them, and what they buy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clickworth.campaign.budget.market import Floats, Market
from clickworth.campaign.plan import BidLimit, Forecast, Outcome, PlannedKeyword
from clickworth.errors import ClickworthError
from clickworth.platforms.money import rounded, rounded_down, smallest, written

DEFAULT_CLICKS_A_DAY = 10
# By default no bid is above three times the typical one, and a day's budget pays for at least four clicks.
_CAP_OVER_MEDIAN = 3
_FEWEST_CLICKS = 4
_CURVE_POINTS = 24


@dataclass(frozen=True)
class Terms:
    """What the advertiser has decided about money. None leaves it to the plan."""

    currency: str
    budget: float | None = None
    max_cpc: float | None = None
    bid_scale: float = 1.0
    break_even: float | None = None
    assumed_budget: float | None = None
    """The budget that was assumed before, which an edit of the keywords leaves alone."""


@dataclass(frozen=True)
class Bidding:
    keywords: list[PlannedKeyword]
    budget: float
    max_cpc: float
    forecast: Forecast


def set_bids(keywords: Sequence[PlannedKeyword], terms: Terms) -> Bidding:
    """Work out each bid and status, but for those that the advertiser has set."""
    currency = terms.currency
    market = Market(*np.array([(k.cpc, k.low, k.high, k.volume) for k in keywords], float).T)
    wanted = np.array([rounded(k.cpc * terms.bid_scale, currency) for k in keywords])
    break_even = _limit(terms.break_even, "Break-even", currency) or math.inf
    budget, max_cpc = _budget_and_cap(wanted, break_even, terms)
    fixed = np.array(["bid" in k.set_by_you for k in keywords])
    ceilings = np.where(fixed, [k.bid for k in keywords], np.minimum(wanted, min(max_cpc, break_even)))

    decided = np.array(["paused" in k.set_by_you for k in keywords])
    kept = fixed | decided | [k.origin == "included" for k in keywords]
    # Where even the low end of the range is above break-even, a bid would only collect the odd click.
    hopeless = (market.lows > break_even) & ~kept
    held = np.array([k.held_by is not None for k in keywords])
    highest = np.where(np.where(decided, [k.paused for k in keywords], hopeless | held), 0, ceilings)
    has_volumes = bool((market.volumes[highest > 0] > 0).any())
    is_optimised = has_volumes and (terms.budget or terms.break_even) is not None
    lowest = np.where(fixed, highest, market.lowest_bids(highest))

    def bids_for(daily_budget: float) -> Floats:
        if not is_optimised:
            return highest
        # A budget that is only assumed is no reason to lower a bid.
        limit = daily_budget if terms.budget else math.inf
        best = market.best_bids(lowest, highest, limit, terms.break_even, kept | np.isnan(market.volumes))
        return np.array([rounded(bid, currency) if bid else 0.0 for bid in best.tolist()])

    bids = bids_for(budget)
    # A keyword that is paused to save the budget must not eat it when someone enables it.
    resting = np.where(highest > 0, lowest, ceilings)

    def limit_on(i: int) -> BidLimit | None:
        if held[i] and not decided[i]:
            return keywords[i].held_by
        if highest[i] and bids[i] < ceilings[i]:
            return "budget"
        if fixed[i] or ceilings[i] == wanted[i]:
            return None
        return "break_even" if break_even <= max_cpc else "max_cpc"

    bidden = [
        replace(
            keyword,
            bid=rounded(bids[i] or resting[i], currency),
            limited_by=limit_on(i),
            cannot_pay=keyword.cpc > break_even,
            paused=not bids[i],
        )
        for i, keyword in enumerate(keywords)
    ]
    return Bidding(bidden, budget, max_cpc, _forecast(market, bids_for, budget))


def _budget_and_cap(wanted: Floats, break_even: float, terms: Terms) -> tuple[float, float]:
    max_cpc = _limit(terms.max_cpc, "--max-cpc", terms.currency)
    typical = float(np.median(np.minimum(wanted, min(break_even, max_cpc or math.inf))))
    budget = (
        _limit(terms.budget, "--budget", terms.currency)
        or terms.assumed_budget
        or _round_figure(DEFAULT_CLICKS_A_DAY * typical)
    )
    cap = min(_CAP_OVER_MEDIAN * float(np.median(wanted)), budget / _FEWEST_CLICKS)
    return budget, max_cpc or max(rounded_down(cap, terms.currency), smallest(terms.currency))


def _forecast(market: Market, bids_for: Callable[[float], Floats], budget: float) -> Forecast:
    bids = bids_for(budget)
    counted = int((~np.isnan(market.volumes) & (bids > 0)).sum())
    # A few known volumes among many unknown ones would pass for the whole campaign's traffic.
    if market.spend(bids) >= budget / 2 or (market.spend(bids) and 2 * counted >= np.count_nonzero(bids)):
        largest = 1.25 * max(budget, min(market.spend(bids_for(math.inf)), 4 * budget))
        budgets = np.linspace(0, largest, _CURVE_POINTS + 1)[1:].tolist()
        curve = tuple(market.outcome(bids_for(other), other) for other in budgets)
        return Forecast(market.outcome(bids, budget), counted, curve)
    outcome = market.outcome_without_volumes(bids, budget) if bids.any() else Outcome(budget, 0, 0, 0, 0)
    return Forecast(outcome, counted, ())


def _limit(amount: float | None, name: str, currency: str) -> float | None:
    if amount is not None and not rounded_down(amount, currency):
        least = written(smallest(currency), currency)
        raise ClickworthError(f"{name} is {amount:g} {currency}, below the smallest possible bid of {least}.")
    return None if amount is None else rounded_down(amount, currency)


def _round_figure(amount: float) -> float:
    """One significant digit, and at least 1."""
    return max(float(f"{amount:.1g}"), 1.0)
