"""What a conversion may cost."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.review.changes import money
from clickworth.review.model import Rates
from clickworth.review.traffic import Sums, Traffic
from clickworth.stats import Floats

# Google gives a conversion the value 1 unless it is told another.
_PLACEHOLDER_VALUE = 1.5
_PRIOR_CONVERSIONS = 3


@dataclass(frozen=True)
class Goal:
    """A cost per conversion, or else a return on spend."""

    cpa: float | None
    roas: float | None
    is_stated: bool

    @classmethod
    def of(cls, traffic: Traffic, cpa: float | None, roas: float | None) -> "Goal | None":
        """Take the user's target, or else the account's average, but never a return that loses money.

        None if the traffic lacks conversions, cost or clicks to judge by.
        """
        sums = traffic.sums
        if not (sums.conversions.sum() and sums.cost.sum() and traffic.column("clicks").sum()):
            return None
        has_values = sums.value.sum() > _PLACEHOLDER_VALUE * sums.conversions.sum()
        if roas and sums.value.sum() <= 0:
            template = "{@target_roas} needs the conversions' value. Add that column, or give {@target_cpa}."
            raise ClickworthError(Message(template))
        if cpa or roas:
            return cls(cpa, roas, True)
        usual = _usual(traffic, sums)
        cost = float(sums.cost @ usual)
        if has_values:
            return cls(None, max(float(sums.value @ usual) / cost, 1.0), False)
        return cls(cost / float(sums.conversions @ usual), None, False)

    def described(self, currency: str | None) -> str:
        """Name the goal in a sentence, and where it comes from unless it is stated."""
        aim = f"{money(self.cpa, currency)} a conversion" if self.cpa else f"a return of {self.roas:,.0%}"
        if self.is_stated:
            return aim
        if self.roas == 1:
            return f"{aim}, at which the spend just comes back"
        return f"{aim}, the average outside any brand campaign"

    def allowed(self, traffic: Traffic, sums: Sums) -> Floats:
        """Give what a conversion of each item may cost.

        An item's value per conversion is pulled towards its campaign's, and that towards the account's.
        """
        if self.roas is None:
            return np.full(len(sums.cost), self.cpa)
        value, conversions = pl.col("value"), pl.col("conversions")
        usual = max(sums.value.sum(), 1e-9) / sums.conversions.sum()
        in_campaign = (value.sum() + _PRIOR_CONVERSIONS * usual) / (conversions.sum() + _PRIOR_CONVERSIONS)
        own = (value + _PRIOR_CONVERSIONS * in_campaign.over("campaign")) / (conversions + _PRIOR_CONVERSIONS)
        frame = traffic.items.select("campaign", value=sums.value.clip(0), conversions=sums.conversions)
        return frame.select(own / self.roas).to_series().to_numpy()


@dataclass(frozen=True)
class Evidence:
    """Each item's results, beside what the model expects of it and what the goal asks."""

    traffic: Traffic
    sums: Sums
    rates: Rates
    allowed: Floats
    """What a conversion may cost."""

    @property
    def due(self) -> Floats:
        """The conversions that each item's cost should have bought."""
        return self.sums.cost / self.allowed

    @property
    def expected(self) -> Floats:
        """The conversions that as many clicks again would bring."""
        return self.rates.mean * self.sums.clicks

    @property
    def usual_rate(self) -> float:
        """The account's conversions per click."""
        usual = _usual(self.traffic, self.sums)
        return float(self.sums.conversions @ usual / (self.sums.clicks @ usual))

    def chance_short_of(self, due: Floats) -> Floats:
        """Give the chance that each item's true rate brings fewer conversions than `due`."""
        return self.rates.chance_below(due / self.sums.clicks.clip(1e-9))

    def lenient_due(self) -> Floats:
        """Give `due`, lowered as far as the whole account misses the goal. That is no one search's fault."""
        usual = _usual(self.traffic, self.sums)
        return self.due * min(float(self.sums.conversions @ usual) / max(float(self.due @ usual), 1e-9), 1)


def _usual(traffic: Traffic, sums: Sums) -> np.typing.NDArray[np.bool_]:
    """Leave out the brand's searches, beside which all others look poor."""
    others = ~traffic.is_brand
    has_results = sums.conversions @ others > 0 and sums.cost @ others > 0
    return others if has_results else np.ones_like(others)
