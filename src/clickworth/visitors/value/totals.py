"""What all visitors together will do, with a range that allows for chance and for seasons."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from clickworth.rendering.notebook import Shown
from clickworth.visitors.network.vocabulary import Array
from clickworth.visitors.value.moments import Moments

_PERIODS = 6
_UNSEEN_SWING = 0.2  # no log shows every season or sale to come
_WIDEST_SWING = 0.5
_SPEND_SPREAD = 2  # the mean square of a buyer's spend over its squared mean, as in an exponential
_Z = 1.645


class Total(NamedTuple):
    """An expected total, and a range that is meant to hold the outcome nine times in ten."""

    expected: float
    low: float
    high: float

    def holds(self, actual: float) -> bool:
        return self.low <= actual <= self.high


@dataclass(frozen=True)
class Totals(Shown):
    """How many of some visitors will convert within the horizon, and what they will spend."""

    visitors: int
    buyers: Total
    spend: Total
    horizon: str
    currency: str | None

    @property
    def rows(self) -> pl.DataFrame:
        return pl.DataFrame({"total": name} | getattr(self, name)._asdict() for name in ("buyers", "spend"))

    @property
    def summary(self) -> str:
        buyers, spend = (
            "{0:,.{digits}f} ({1:,.{digits}f} to {2:,.{digits}f})".format(
                *total, digits=int(total.expected < 10)
            )
            for total in (self.buyers, self.spend)
        )
        worth = f"{spend} {self.currency}" if self.currency else spend
        return (
            f"Of {self.visitors:,} visitors, {buyers} are expected to convert within {self.horizon}, "
            f"worth {worth} in all. The ranges allow for chance and seasons."
        )


@dataclass(frozen=True)
class Seasons:
    """How far the level moved between the periods of a log: standard deviations of its logarithm."""

    odds: float = 0.0
    spend: float = 0.0

    @classmethod
    def fit(cls, moments: Moments, probability: Array, spend: Array) -> "Seasons":
        """Compare what was expected at each moment with what followed, period by period."""
        middle, weight = moments.time + moments.window // 2, moments.weight * ~moments.live
        period = np.digitize(middle, np.linspace(middle.min(), middle.max(), _PERIODS + 1)[1:-1])

        def swing(surprise: Array, scale: Array) -> float:
            surprises, scales = (np.bincount(period, weight * part) for part in (surprise, scale))
            variance = (surprises**2 / (scales + 1)).sum() / (scales.sum() + 1)
            return min(float(np.sqrt(variance)), _WIDEST_SWING)

        return cls(
            swing(moments.converts - probability, probability * (1 - probability)),
            swing(moments.spent - spend, spend),
        )

    def totals(self, sums: pl.DataFrame) -> tuple[Total, Total]:
        """Give the buyers and their spend, from the rows that `sums_of` made of any parts of the visitors."""
        visitors, buyers, buyers_variance, spend, spend_variance = sums.sum().row(0)
        # Near certainty, a good season cannot add many buyers.
        seasonal = np.hypot(self.odds, _UNSEEN_SWING) * buyers_variance
        converting = _total(buyers, seasonal**2 + buyers_variance)
        return (
            converting._replace(high=min(converting.high, visitors)),
            _total(spend, (np.hypot(self.spend, _UNSEEN_SWING) * spend) ** 2 + spend_variance),
        )


def sums_of(scores: pl.DataFrame) -> pl.DataFrame:
    """Give one row of sums over `probability` and `value`. The rows of several parts add up."""
    chance, value = pl.col("probability"), pl.col("value")
    return scores.select(
        visitors=pl.len().cast(pl.Int64),
        buyers=chance.sum(),
        buyers_variance=(chance * (1 - chance)).sum(),
        spend=value.sum(),
        spend_variance=(value**2 * (_SPEND_SPREAD / chance.clip(1e-12) - 1.5)).sum(),
    )


def _total(expected: float, variance: float) -> Total:
    factor = float(np.exp(_Z * np.sqrt(np.log1p(variance / max(expected, 1e-12) ** 2))))
    # The outcome of a few visitors is most often nothing at all.
    return Total(expected, expected / factor if variance < expected**2 / 3 else 0.0, expected * factor)
