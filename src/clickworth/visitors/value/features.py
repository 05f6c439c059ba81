"""The features of visitors' states at a given time, for fitting and for scoring alike.

Each group is scaled by how far its weights may stray, because one penalty applies to all of them.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clickworth.visitors import state
from clickworth.visitors.durations import DAY, HOUR, MINUTE, SECOND
from clickworth.visitors.events.stages import Stage
from clickworth.visitors.network.questions import ANSWERS, probabilities
from clickworth.visitors.network.vocabulary import Array
from clickworth.visitors.state import Tracker
from clickworth.visitors.value.rate import BuyingRate

# Past the last bend the odds fall as a power of idle time, which holds up beyond the length of the log.
_IDLE_BENDS = np.log(np.array([MINUTE, 10 * MINUTE, HOUR, 12 * HOUR]) / DAY)
_STILL_HERE = 15 * MINUTE
_IDLE_SCALE, _WINDOW_SCALE, _FREQUENCY_SCALE, _RATE_SCALE = 3, 5, 2, 3
# Which copy of the counts, and how many mean orders are mixed in with the visitor's own.
_ORDER_SIZES = ((-1, 0.5), (-2, 0.5), (-1, 3))
VALUE_PRIOR = np.array([0.5, 0.4, 0.2, 0.4, 0, 0, 0, 0, 0])
"""With no data, a buyer spends their usual amount on each of the days that their rate implies."""
_FREQUENCIES = [state.EVENTS, state.VISITS, state.CONVERSIONS]
_TELLING_ANSWERS = [
    place
    for place, name in enumerate(ANSWERS)
    if not name.startswith("visit_ends") and not name.endswith(("_no", "_never"))
]


@dataclass(frozen=True)
class Features:
    """The regressions' inputs for some visitors at some times."""

    tracker: Tracker
    states: Array
    time: Array
    window: Array
    """The horizon, but for examples near the end of a log."""
    rate: BuyingRate | None = None
    """None in models of format 1."""

    @cached_property
    def idle(self) -> Array:
        return np.asarray(self.time - self.states["last"], float)

    @cached_property
    def logits(self) -> list[Array]:
        assert self.tracker.network
        return self.tracker.network.answer(self.states["output"])

    @cached_property
    def answers(self) -> Array:
        """As the network gave them at the last event."""
        return probabilities(self.logits[0])

    def of(self, part: str, *, live: bool = True) -> Array:
        """The inputs of one part of the conversion model. All begin with idle time, window and events,
        and end with the buying rate.
        """
        own = [self._frequency]
        own += self._counts() if part == "counts" else self._network() if part == "network" else []
        content = np.concatenate(own, axis=1, dtype=np.float32)
        # What predicts a purchase in this visit is not what predicts one next week.
        here = (1 / (1 + (self.idle / _STILL_HERE) ** 2))[:, None]
        bends = np.minimum(self._log_idle - _IDLE_BENDS, 0) * _IDLE_SCALE
        timing = (self._log_idle * _IDLE_SCALE, self._log_window * _WINDOW_SCALE)
        in_visit = (here * _WINDOW_SCALE, here * timing[1], here.astype(np.float32) * content) if live else ()
        rate = (np.log(self._rate)[:, None] * _RATE_SCALE,) if self.rate else ()
        return np.concatenate((*timing, content, bends, *in_visit, *rate), axis=1, dtype=np.float32)

    def of_value(self, probability: Array) -> Array:
        """What tells how much a visitor spends, given that they convert."""
        counts = self.states["counts"]
        lately = counts[:, -3]
        interest = (
            np.minimum(counts[:, -1, state.CONVERSIONS], 1),
            np.log1p(lately[:, state.PRICES] / (lately[:, state.EVENTS] + 1)),
            np.log1p(lately[:, state.FIRST_STAGE + Stage.cart]) / 2,
            probability,
        )
        if not self.rate:
            spending = np.log1p(counts[:, -2:, [state.SPENT, state.BUYING_DAYS]]).reshape(len(counts), 4)
            return np.column_stack((self._log_window, spending * 2, *interest)).astype(np.float32)
        days = self._rate * self.window / self.tracker.horizon + 1e-6
        days_if_any = np.log(days / -np.expm1(-days))
        sizes = (
            np.log((counts[:, copy, state.SPENT] + mixed) / (counts[:, copy, state.BUYING_DAYS] + mixed))
            for copy, mixed in _ORDER_SIZES
        )
        return np.column_stack((days_if_any * 2, *sizes, np.minimum(days, 1), *interest)).astype(np.float32)

    def without_amounts(self) -> "Features":
        """Blank what is counted in money. A regression fitted on this is deaf to a change of unit."""
        states = self.states.copy()
        states["counts"][:, :, [state.SPENT, state.PRICES]] = 0
        return replace(self, states=states)

    @cached_property
    def _rate(self) -> Array:
        assert self.rate
        return self.rate(self.tracker, self.states, self.time)

    @cached_property
    def _log_idle(self) -> Array:
        return np.asarray(np.log((self.idle[:, None] + 10 * SECOND) / DAY))

    @cached_property
    def _log_window(self) -> Array:
        return np.log(self.window[:, None] / self.tracker.horizon + 1e-4)

    @cached_property
    def _frequency(self) -> Array:
        return np.asarray(np.log1p(self.states["counts"][:, -1, _FREQUENCIES]) * _FREQUENCY_SCALE)

    def _network(self) -> list[Array]:
        return [np.log(self.answers[:, _TELLING_ANSWERS] + 1e-6), self.states["output"]]

    def _counts(self) -> list[Array]:
        counts, horizon = self.states["counts"], self.tracker.horizon
        # The first copy, the last visit's, stays as it was when the visitor left.
        faded = np.exp(-self.idle[:, None] * self.tracker.fading).astype(np.float32)
        faded[:, 0] = 1
        age = (self.time - self.states["first"]) / horizon
        active = (self.states["last"] - self.states["first"]) / horizon
        converted = self.states["converted"]
        history = (
            np.log1p(4 * age),
            np.log1p(16 * active),
            (converted > 0) / (1 + 4 * (self.time - converted) / horizon),
            # A silence says more of someone who used to come often.
            np.log1p(counts[:, -1, state.DAYS]) * np.log((age + 0.5) / (active + 0.5)),
        )
        return [
            np.log1p(counts * faded[:, :, None]).reshape(len(counts), -1),
            np.minimum(counts[:, -1], 1),
            np.log1p(counts[:, -1] / (age[:, None] + 1)),
            np.stack(history, axis=1),
        ]


def prior_weights(count: int) -> Array:
    """What holds with no data: odds fall with idle time, and rise with window, activity and rate."""
    weights = np.zeros(count)
    weights[:3] = -0.25 / _IDLE_SCALE, 1 / _WINDOW_SCALE, 0.25 / _FREQUENCY_SCALE
    weights[-1] = 1 / _RATE_SCALE
    return weights
