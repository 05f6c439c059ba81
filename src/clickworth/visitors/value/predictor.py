"""From visitors' states at a given time to what they are worth."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clickworth.errors import ClickworthError
from clickworth.visitors.durations import DAY, VISIT_GAP, spell_time
from clickworth.visitors.network.questions import ANSWERS, PLACES, SOON, chance_of_silence
from clickworth.visitors.network.runtime import UNITS, Runtime
from clickworth.visitors.network.vocabulary import Array
from clickworth.visitors.state import Tracker
from clickworth.visitors.value.features import Features
from clickworth.visitors.value.rate import BuyingRate
from clickworth.visitors.value.regression import Linear
from clickworth.visitors.value.totals import Seasons

VECTOR = [*(f"{part}_{unit}" for part in ("cell", "output") for unit in range(UNITS)), *ANSWERS]


@dataclass(frozen=True)
class Predictor:
    """The probability is a weighted mean of its parts'. The classic model's is its sixth answer."""

    tracker: Tracker
    parts: Mapping[str, Linear]
    shares: Mapping[str, float]
    spending: Linear
    """The log of what a visitor who converts spends within the horizon, in mean orders."""
    average: float
    """The probability for the average visitor in the log that was fitted on."""
    dates_only: bool
    """Whether that log had no times of day."""
    rate: BuyingRate | None
    seasons: Seasons

    @property
    def network(self) -> Runtime:
        if self.tracker.network is None:
            raise ClickworthError(
                "This model has no network, as it was fitted without the 'train' extra. In the clickworth "
                'folder, run: pip install ".[train]", then fit it again.'
            )
        return self.tracker.network

    def outlook(self, states: Array, at: int | Array, window: int | None = None) -> "Outlook":
        """Judge states at a time, over the horizon or a shorter `window`."""
        return Outlook(self, self.features(states, at, window))

    def features(self, states: Array, at: int | Array, window: int | None = None) -> Features:
        time = np.full(len(states), at, np.int64)
        if (early := time < states["last"]).any():
            raise ClickworthError(
                f"A state that holds an event of {spell_time(states['last'][early][0])} cannot answer for an "
                "earlier time. Replay the events until then."
            )
        if self.dates_only:  # an event dated today is hours old, and no example was of the first seconds
            time = np.maximum(time, states["last"] + DAY // 2)
        return Features(
            self.tracker, states, time, np.full(len(states), window or self.tracker.horizon), self.rate
        )


@dataclass(frozen=True)
class Outlook:
    """A row for each visitor. Each result is worked out when it is first asked for."""

    _predictor: Predictor
    _features: Features

    @cached_property
    def probability(self) -> Array:
        """Of converting within the horizon. A visitor with no events counts as an average one."""
        known = self._features.states["last"] > 0
        if not known.any():
            return np.full(len(known), self._predictor.average)
        return np.where(
            known,
            blended(self._predictor.parts, self._predictor.shares, self._features),
            self._predictor.average,
        )

    @cached_property
    def value(self) -> Array:
        """The expected value of their conversions within the horizon."""
        spent = np.exp(self._predictor.spending(self._features.of_value(self.probability)))
        value: Array = self.probability * spent * self._predictor.tracker.order_value
        return value

    @cached_property
    def answers(self) -> Array:
        """The probability of each option of the six questions, in the order of `ANSWERS`."""
        assert self._predictor.network
        answers = self._features.answers
        return answers if self._predictor.tracker.classic else self._as_of_now(answers.copy())

    @cached_property
    def vector(self) -> Array:
        """Cells, output and answers, in the order of `VECTOR`."""
        states = self._features.states
        return np.concatenate((states["cells"], states["output"], self.answers), axis=1, dtype=np.float32)

    def _as_of_now(self, answers: Array) -> Array:
        """The network answers at an event. Bring its answers in line with the silence since."""
        idle, spans, horizon = self._features.idle, self._features.logits[1], self._predictor.tracker.horizon
        left, chance = (idle > VISIT_GAP) & (self._features.states["last"] > 0), self.probability
        now, later, _ = answers[:, PLACES["next_conversion"]].T
        this_visit = chance * ~left * now / (now + later)
        answers[:, PLACES["next_conversion"]] = np.stack((this_visit, chance - this_visit, 1 - chance), 1)
        answers[:, PLACES["converts"]] = np.stack((1 - chance, chance), 1)
        so_far = chance_of_silence(spans, idle)
        soon, back = (
            -np.expm1(chance_of_silence(spans, idle + w) - so_far) for w in (min(SOON, horizon), horizon)
        )
        back = np.maximum(back, chance)
        answers[left, PLACES["returns"]] = np.stack((1 - back, back), 1)[left]
        answers[left, PLACES["next_visit"]] = np.stack((soon, back - soon, 1 - back), 1)[left]
        answers[left, PLACES["visit_ends"]] = (1, 0, 0, 0)
        return answers


def blended(parts: Mapping[str, Linear], shares: Mapping[str, float], features: Features) -> Array:
    """Give each visitor's probability, as the parts' weighted mean."""
    if features.tracker.classic:
        return features.answers[:, ANSWERS.index("converts_yes")]
    return np.asarray(
        sum(share * parts[name].probability(features.of(name)) for name, share in shares.items())
    )
