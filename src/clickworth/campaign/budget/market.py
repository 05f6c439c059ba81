"""How bids turn into clicks, and the bids that make the most of a budget.

No data here links bids to clicks, so the link is assumed. A bid b on a keyword whose likely price is p wins
the share b² / (b² + p²) of its searches: half at the likely price. A shown ad is clicked at `CLICK_RATE`, and
a click costs about `PAID_SHARE` of the bid, since the winner pays only enough to beat the next ad.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clickworth.campaign.plan import ClickEstimate

CLICK_RATE = 0.05
PAID_SHARE = 0.8
_PAID_SHARES = (0.6, 1.0)
DAYS_A_MONTH = 30.4
_Z80 = 1.2816
# 80% of campaigns are taken to get between half and twice the assumed clicks from their searches.
_TRAFFIC_SPREAD = np.log(2) / _Z80
# One niche's estimates err together, so their errors do not average out.
_SHARED_ERROR = 0.5
_DRAWS = 500
# As a share of the likely price. A lower bid would hardly ever win.
_LOWEST_BID = 0.3
_BIDS_TRIED = 60

Floats = NDArray[np.float64]


def _win_share(bids: Floats, prices: Floats) -> Floats:
    return bids**2 / (bids**2 + prices**2)


@dataclass(frozen=True)
class Market:
    """The price of each keyword, with its range. `volumes` are searches a month, and NaN where unknown."""

    prices: Floats
    lows: Floats
    highs: Floats
    volumes: Floats

    def part(self, members: NDArray[np.bool_]) -> "Market":
        """Give the market of only some keywords."""
        return Market(self.prices[members], self.lows[members], self.highs[members], self.volumes[members])

    def _clicks(self, bids: Floats, prices: Floats) -> Floats:
        return np.nan_to_num(self.volumes) / DAYS_A_MONTH * CLICK_RATE * _win_share(bids, prices)

    def spend(self, bids: Floats) -> float:
        """Estimate a day's spend on the keywords of known volume, if no budget stopped it."""
        return PAID_SHARE * float(self._clicks(bids, self.prices) @ bids)

    def lowest_bids(self, ceilings: Floats) -> Floats:
        return _LOWEST_BID * np.minimum(ceilings, self.prices)

    def best_bids(self, floors: Floats, ceilings: Floats, budget: float, click_value: float | None) -> Floats:
        """Find the bids within these bounds that buy the most clicks, or with `click_value` the most profit.

        At the optimum every keyword's last click costs the same. That cost is found by bisection, as the
        lowest at which the budget is used. If even the floors would spend more, they are the answer.
        """
        tried = np.linspace(floors, ceilings, _BIDS_TRIED, axis=1)
        wins = _win_share(tried, self.prices[:, None])

        def bids_at(worth: float) -> Floats:
            gains = wins * (worth - PAID_SHARE * tried)
            return np.asarray(tried[np.arange(len(tried)), gains.argmax(axis=1)])

        low, high = 0.0, click_value or 1e4 * float(ceilings.max())
        if self.spend(bids_at(high)) > budget:
            for _ in range(40):
                middle = (low + high) / 2
                low, high = (low, middle) if self.spend(bids_at(middle)) > budget else (middle, high)
        return bids_at(high)

    def estimate(self, bids: Floats, budget: float) -> ClickEstimate:
        """Estimate the clicks on the keywords of known volume. Ads stop once the budget is spent."""
        random = np.random.default_rng(0)
        traffic = np.exp(_TRAFFIC_SPREAD * random.standard_normal((_DRAWS, 1)))
        clicks = self._clicks(bids, self._draw_prices(random)) * traffic
        cost = (clicks @ bids) * random.uniform(*_PAID_SHARES, _DRAWS)
        bought = clicks.sum(axis=1) * budget / np.maximum(cost, budget)
        return _estimate(budget, float(np.median(np.minimum(cost, budget))), bought)

    def estimate_without_volumes(self, bids: Floats, budget: float) -> ClickEstimate:
        """Estimate the clicks if there are searches enough to spend the budget, as many for each keyword."""
        random = np.random.default_rng(0)
        prices = self._draw_prices(random)
        wins = _win_share(bids, prices)
        paid = np.minimum(bids * random.uniform(*_PAID_SHARES, (_DRAWS, 1)), prices)
        return _estimate(budget, budget, budget * wins.sum(axis=1) / (wins * paid).sum(axis=1))

    def _draw_prices(self, random: np.random.Generator) -> Floats:
        shared, own = random.standard_normal((_DRAWS, 1)), random.standard_normal((_DRAWS, len(self.prices)))
        errors = np.sqrt(_SHARED_ERROR) * shared + np.sqrt(1 - _SHARED_ERROR) * own
        spreads = np.abs(np.log(np.where(errors < 0, self.lows, self.highs) / self.prices)) / _Z80
        prices: Floats = self.prices * np.exp(errors * spreads)
        return prices


def _estimate(budget: float, spend: float, clicks: Floats) -> ClickEstimate:
    low, middle, high = (round(float(value), 2) for value in np.quantile(clicks, [0.1, 0.5, 0.9]))
    return ClickEstimate(round(budget, 2), round(spend, 2), middle, low, high)
