"""A bid for each keyword, the limits on them, and what they buy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from clickworth.campaign.intent import intent_of
from clickworth.campaign.market import Floats, Market
from clickworth.campaign.money import rounded, rounded_down, smallest, written
from clickworth.campaign.offer import Candidate
from clickworth.campaign.plan import BidLimit, Forecast, Outcome, PlannedKeyword
from clickworth.campaign.settings import Settings
from clickworth.errors import ClickworthError

DEFAULT_CLICKS_A_DAY = 10
# By default no bid is above three times the typical one, and a day's budget pays for at least four clicks.
_CAP_OVER_MEDIAN = 3
_FEWEST_CLICKS = 4
_CURVE_POINTS = 24


@dataclass(frozen=True)
class Bidding:
    keywords: list[PlannedKeyword]
    budget: float
    max_cpc: float
    forecast: Forecast


def set_bids(
    chosen: Sequence[Candidate],
    prices: pl.DataFrame,
    currency: str,
    settings: Settings,
    out_of_area: Sequence[bool],
) -> Bidding:
    """`prices` has `cpc, low, high, source` for each candidate. Those `out_of_area` are paused."""
    likely, lows, highs = (
        np.array([rounded(p, currency) for p in prices[n]]) for n in ("cpc", "low", "high")
    )
    volumes = np.array([candidate.volume for candidate in chosen], float)
    market = Market(likely, lows, highs, volumes)
    wanted = np.array([rounded(price * settings.bid_scale, currency) for price in likely])
    break_even = _limit(settings.break_even, "Break-even", currency) or math.inf
    max_cpc = _limit(settings.max_cpc, "--max-cpc", currency)
    typical = float(np.median(np.minimum(wanted, min(break_even, max_cpc or math.inf))))
    budget = _limit(settings.budget, "--budget", currency) or _round_figure(DEFAULT_CLICKS_A_DAY * typical)
    if max_cpc is None:
        cap = min(_CAP_OVER_MEDIAN * float(np.median(wanted)), budget / _FEWEST_CLICKS)
        max_cpc = max(rounded_down(cap, currency), smallest(currency))
    ceilings = np.minimum(wanted, min(max_cpc, break_even))

    included = np.array([candidate.origin == "included" for candidate in chosen])
    # Where even the low end of the range is above break-even, a bid would only collect the odd click.
    hopeless = (lows > break_even) & ~included
    highest = np.where(hopeless | np.array(out_of_area), 0, ceilings)
    has_volumes = bool((volumes[highest > 0] > 0).any())
    is_optimised = has_volumes and (settings.budget or settings.break_even) is not None

    def bids_for(daily_budget: float) -> Floats:
        if not is_optimised:
            return highest
        # A budget that is only assumed is no reason to lower a bid.
        limit = daily_budget if settings.budget else math.inf
        best = market.best_bids(highest, limit, settings.break_even, included | np.isnan(volumes))
        return np.array([rounded(bid, currency) if bid else 0.0 for bid in best])

    bids = bids_for(budget)
    # A keyword that is paused to save the budget must not eat it when someone enables it.
    resting = np.where(highest > 0, market.lowest_bids(ceilings), ceilings)

    def limit_on(i: int) -> BidLimit | None:
        if bids[i] < ceilings[i] and not hopeless[i]:
            return "location" if out_of_area[i] else "budget"
        return None if ceilings[i] == wanted[i] else "break_even" if break_even <= max_cpc else "max_cpc"

    keywords = [
        PlannedKeyword(
            text=candidate.text,
            intent=intent_of(candidate.text, candidate.offer),
            origin=candidate.origin,
            score=round(candidate.keyword.score, 3),
            found_in=candidate.keyword.found_in,
            cpc=float(likely[i]),
            low=float(lows[i]),
            high=float(highs[i]),
            source=prices["source"][i],
            volume=candidate.volume,
            bid=rounded(bids[i] or resting[i], currency),
            limited_by=limit_on(i),
            cannot_pay=bool(likely[i] > break_even),
            paused=not bids[i],
        )
        for i, candidate in enumerate(chosen)
    ]
    return Bidding(keywords, budget, max_cpc, _forecast(market, bids_for, budget))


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
