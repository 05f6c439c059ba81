"""The most valuable visitors, although every value changes with time.

Each state is saved with a ceiling that its value will stay under until its next event. The best are sought by
falling ceiling, until none is left that could beat them. Ceilings found too high on the way are lowered.
"""

import heapq
import math
from collections.abc import Iterator, Mapping
from time import monotonic, time_ns
from typing import NamedTuple

import numpy as np

from clickworth.live.backend import Backend, Save
from clickworth.live.rows import now
from clickworth.live.states import FORMAT, State, States, caught_up, encode_state
from clickworth.visitors import Outlook, VisitorModel
from clickworth.visitors.durations import HOUR, MINUTE, SECOND
from clickworth.visitors.network.vocabulary import Array

MAX_TOP = 10_000
LONG_HISTORY = 5000
"""A visitor with more events is replayed on their own, and not so often that others have to wait."""
# Values mostly fall with idle time, but can rise as a visit ends. So they are tried after these silences too.
_SILENCES = np.array([0, 20 * MINUTE, 35 * MINUTE, 12 * HOUR])
_MARGIN, _RUNG = 1.1, 1.02
_WORTH_LOWERING = 1.25
_CYCLE = 2**40
_SHARE_OF_TIME_FOR_LONG = 0.1


class Ranked(NamedTuple):
    """One of the most valuable visitors."""

    user_id: str
    probability: float
    value: float
    last_seen: int


class Ranking(NamedTuple):
    """The most valuable visitors, best first."""

    visitors: list[Ranked]
    complete: bool
    """False while states are being made anew, as after a refit: the list may then lack someone."""


def outlook_at(model: VisitorModel, states: Mapping[str, State], time: int) -> Outlook:
    """An event dated a little ahead of the clock is taken to have just happened."""
    times = [max(time, state.last_seen) for state in states.values()]
    return model.live.outlook([state.content for state in states.values()], times)


class Ranks:
    """One model's states in a store."""

    def __init__(self, backend: Backend, model: VisitorModel) -> None:
        self.model, self._backend, self._version = model, backend, f"{model.live.version}-{FORMAT}"
        self._horizon = int(model.horizon.total_seconds() * SECOND)
        self._rest_until = 0.0

    def catch_up(self, *, in_a_hurry: bool = False) -> Iterator[bool]:
        """Save the states that are due, batch by batch. Yields whether a batch was done whole."""
        for holders in self._due():
            found = self._refresh(holders, LONG_HISTORY)
            if relatives := found.relatives.difference(holders):
                self._refresh(list(relatives), LONG_HISTORY)
            done = [self._refresh_long(holder, in_a_hurry) for holder in found.behind]
            yield all(done)

    def top(self, count: int, patience: float) -> Ranking:
        """Takes about `patience` seconds at most."""
        halfway, deadline, complete = monotonic() + patience / 2, monotonic() + patience, True
        for done in self.catch_up():
            complete &= done and monotonic() < halfway
            if monotonic() >= halfway:
                break
        time, best, seen = now(), list[Ranked](), set[str]()
        for page in self._by_ceiling(self._version):
            if len(best) == count and max(page.values()) < best[-1].value:
                break
            if best and monotonic() > deadline:
                return Ranking(best, complete=False)
            ranked = self._valued({holder: page[holder] for holder in page.keys() - seen}, time)
            best = heapq.nsmallest(count, best + ranked, key=lambda one: (-one.value, one.user_id))
            seen.update(page)
        return Ranking(best, complete)

    def _due(self) -> Iterator[list[str]]:
        yield from self._backend.waiting()
        for version in self._backend.models():
            if version != self._version:
                yield from map(list, self._by_ceiling(version))

    def _by_ceiling(self, version: str) -> Iterator[dict[str, float]]:
        below = math.inf
        while page := self._backend.ranked(version, below):
            yield dict(page)
            below = page[-1][1]

    def _refresh(self, holders: list[str], most: float) -> States:
        found = caught_up(self._backend, self.model.live, holders, most)
        self._save(self._saves(found.current))
        return found

    def _refresh_long(self, holder: str, in_a_hurry: bool) -> bool:
        if (start := monotonic()) < self._rest_until and not in_a_hurry:
            return False
        self._refresh([holder], math.inf)
        self._rest_until = start + (monotonic() - start) / _SHARE_OF_TIME_FOR_LONG
        return True

    def _valued(self, ceilings: dict[str, float], time: int) -> list[Ranked]:
        found = caught_up(self._backend, self.model.live, list(ceilings), LONG_HISTORY)
        saves = self._saves(found.current)
        self._save([save for save in saves if save.ceiling * _WORTH_LOWERING < ceilings[save.holder]])
        if not (states := found.usable):
            return []
        outlook, last_seen = outlook_at(self.model, states, time), (one.last_seen for one in states.values())
        return list(map(Ranked, states, outlook.probability.tolist(), outlook.value.tolist(), last_seen))

    def _saves(self, states: Mapping[str, State]) -> list[Save]:
        if not states:
            return []
        times = np.maximum(now(), _SILENCES[:, None] + [state.last_seen for state in states.values()])
        times = np.vstack((times, times[0] + self._horizon))
        contents = [state.content for state in states.values()] * len(times)
        highest = self.model.live.outlook(contents, times.ravel().tolist()).value.reshape(times.shape).max(0)
        ceilings = _ceilings(highest * [bool(state.events) for state in states.values()]).tolist()
        return [
            Save(holder, state.first, state.latest, ceiling, encode_state(state))
            for (holder, state), ceiling in zip(states.items(), ceilings, strict=True)
        ]

    def _save(self, saves: list[Save]) -> None:
        if saves:
            self._backend.save(self._version, saves)


def _ceilings(highest: Array) -> Array:
    """Rounded up to the rungs of a ladder, and on each rung in the order of saving.

    So a large index takes them on a few pages, and the last one of a page says where the next page starts.
    """
    rung = np.ceil(np.log(highest.astype(float) * _MARGIN + 1e-30) / math.log(_RUNG))
    order = (time_ns() // 1000 + np.arange(len(rung))) % _CYCLE / _CYCLE
    return np.asarray(_RUNG ** (rung + order))
