"""How often a visitor buys: a gamma-Poisson estimate in which older buying days count for less.

A count grows with the length of the log, so a model of counts overshoots on the day that it is used.
A rate does not.
"""

from dataclasses import dataclass

import numpy as np

from clickworth.visitors import state
from clickworth.visitors.network.vocabulary import Array
from clickworth.visitors.state import Tracker
from clickworth.visitors.value.moments import Moments

_COPIES = slice(2, None)  # of the counts: those that fade over a horizon or more


@dataclass(frozen=True)
class BuyingRate:
    """Buying days per horizon: those of the visitor and of a prior, over the time in which they came."""

    prior_days: float
    prior_horizons: float
    first_discount: float
    """How much of the first buying day is left out. In a table of orders everyone has one."""
    absence_weight: float
    """How much it counts that a visitor stayed away before their first event. Those who turn up in a log's
    first days are the regulars, and later ones buy less often."""
    period: tuple[int, int]
    """Of the training log."""
    weights: tuple[float, ...]
    """Of each copy of the counts."""

    @classmethod
    def fit(cls, tracker: Tracker, states: Array, moments: Moments) -> "BuyingRate":
        """Maximise the Poisson likelihood of the buying days that followed each moment."""
        from scipy.optimize import minimize

        rows, period = ~moments.live, (int(states["first"].min()), int(moments.time.max()))
        history = _history(tracker, states[rows], moments.time[rows], period)
        days, weight = moments.buying_days[rows], moments.weight[rows]
        window = moments.window[rows] / tracker.horizon
        total = weight @ days + 1
        start = np.array([np.log(total / (weight @ window + 1) / 2), np.log(0.5), 0, 0, 0, -1, -1])

        def rate(logs: Array) -> BuyingRate:
            prior_days, prior_horizons, first, absence, *weights = np.exp(logs).tolist()
            return cls(
                prior_days,
                prior_horizons,
                first / (1 + first),
                absence / (1 + absence),
                period,
                tuple(weights),
            )

        def loss(logs: Array) -> float:
            expected = rate(logs)._given(*history) * window
            misfit = weight @ (expected - days * np.log(expected + 1e-12))
            return float((misfit + ((logs - start) ** 2).sum() / 2) / total)

        return rate(minimize(loss, start, bounds=[(log - 8, log + 8) for log in start]).x)

    def __call__(self, tracker: Tracker, states: Array, time: Array) -> Array:
        return self._given(*_history(tracker, states, time, self.period))

    def _given(self, days: Array, first_day: Array, horizons: Array, absence: Array) -> Array:
        repeats = np.maximum(days - self.first_discount * first_day, 0)
        horizons = horizons + self.absence_weight * absence
        seen, watched = (np.einsum("ij,j->i", part, self.weights) for part in (repeats, horizons))
        return np.asarray((self.prior_days + seen) / (self.prior_horizons + watched))


def _history(tracker: Tracker, states: Array, time: Array, period: tuple[int, int]) -> tuple[Array, ...]:
    """Give the buying days, the first day's share, and the horizons since and before it, all faded."""
    fading = tracker.fading[_COPIES]
    idle, age = ((time - states[since])[:, None] for since in ("last", "first"))
    absence = (states["first"].clip(*period) - period[0])[:, None]

    def faded(length: Array) -> Array:
        lasting = np.where(fading > 0, -np.expm1(-length * fading) / np.where(fading > 0, fading, 1), length)
        return np.asarray(lasting / tracker.horizon)

    days = states["counts"][:, _COPIES, state.BUYING_DAYS] * np.exp(-idle * fading)
    first_day = np.exp(-age * fading)
    return days, first_day, faded(age), first_day * faded(absence)
