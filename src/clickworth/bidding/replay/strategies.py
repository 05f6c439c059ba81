"""The bidders of a replay. Amounts are all in the log's unit, so a budget is a sum of prices per thousand."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import ceil, inf
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from clickworth.bidding.pricing.pacing import Pacer
from clickworth.bidding.replay.auctions import Auctions, Floats

# Without a history, the rivals are tuned at these shares of the log, on the auctions before them.
_TUNING_POINTS = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)
_LOWEST_FIRST_RATE = 1e-4
# Stands in for zero where a rate or a price divides.
_TINY = 1e-12

Rule: TypeAlias = Callable[[Floats], Floats]
"""From predicted click rates to bids."""


@dataclass(frozen=True)
class Purchases:
    bids: Floats
    """Each auction's bid, before it is cut to the money left."""
    won: NDArray[np.bool_]


def play_paced(log: Auctions, budget: float, history: Auctions | None) -> Purchases:
    """The live bidder's pacer, with the log as its day. It learns a price only by paying it."""
    allowance = budget / len(log)
    if history is not None and 0 < (tuned := _linear_level(history, allowance)) < inf:
        pacer = Pacer(tuned, inf, trusted=True)
    else:
        # The first bid is an even share of the budget, which cannot be too high.
        pacer = Pacer(allowance / max(float(log.pctr[0]), _LOWEST_FIRST_RATE), inf)
    bids, won = np.empty(len(log)), np.zeros(len(log), dtype=np.bool_)
    left, pace, rows = budget, pacer.pace, len(log)
    for row, (price, pctr) in enumerate(zip(log.price.tolist(), log.pctr.tolist(), strict=True)):
        bids[row] = bid = pctr * pace(left, 1 - row / rows)
        if price <= bid and price <= left:
            left -= price
            won[row] = True
    return Purchases(bids, won)


def _play_tuned(
    tune: Callable[[Auctions, float], Rule], log: Auctions, budget: float, history: Auctions | None
) -> Purchases:
    """A fixed rule, tuned to the budget on earlier auctions, of which it sees every price, won or lost."""
    rows, left = len(log), budget
    starts = [0] if history is not None else sorted({0, *(ceil(share * rows) for share in _TUNING_POINTS)})
    bids, won = np.empty(rows), np.zeros(rows, dtype=np.bool_)
    for start, stop in pairwise(sorted({*starts, rows})):
        past, allowance = log[:start] if history is None else history, left / (rows - start)
        part = log[start:stop]
        bids[start:stop] = tune(past, allowance)(np.maximum(part.pctr, _TINY)) if len(past) else allowance
        high_enough = np.flatnonzero(part.price <= bids[start:stop])
        for row, price in zip(high_enough.tolist(), part.price[high_enough].tolist(), strict=True):
            if price <= left:
                left -= price
                won[start + row] = True
    return Purchases(bids, won)


def _best_level(past: Auctions, needed: Floats, allowance: float) -> float:
    """The level that would have bought most expected clicks, if each auction is won from its `needed` level.

    A level that spends more than `allowance` an auction runs out early, and is credited in proportion.
    """
    budget = allowance * len(past)
    if past.price.sum() <= budget:
        return inf
    order = np.argsort(needed)
    levels, cost, clicks = needed[order], past.price[order].cumsum(), past.pctr[order].cumsum()
    bought = clicks * np.minimum(1, budget / np.maximum(cost, _TINY))
    last_of_its_level = np.append(levels[1:] > levels[:-1], True)
    return float(levels[np.argmax(bought * last_of_its_level)])


def _linear_level(past: Auctions, allowance: float) -> float:
    return _best_level(past, past.price / np.maximum(past.pctr, _TINY), allowance)


def _constant(past: Auctions, allowance: float) -> Rule:
    bid = _best_level(past, past.price, allowance)
    return lambda pctr: np.full(len(pctr), bid)


def _linear(past: Auctions, allowance: float) -> Rule:
    level = _linear_level(past, allowance)
    return lambda pctr: level * pctr


def _ortb(past: Auctions, allowance: float) -> Rule:
    """Zhang, Yuan and Wang's bid for a win rate of bid / (c + bid), in which c is the median price."""
    c = max(float(np.median(past.price)), _TINY)
    level = _best_level(past, past.price * (past.price + 2 * c) / np.maximum(past.pctr, _TINY), allowance)
    return lambda pctr: np.sqrt(level * pctr + c * c) - c


STRATEGIES: dict[str, Callable[[Auctions, float, Auctions | None], Purchases]] = {
    "clickworth": play_paced,
    "constant": partial(_play_tuned, _constant),
    "linear": partial(_play_tuned, _linear),
    "ortb": partial(_play_tuned, _ortb),
}
