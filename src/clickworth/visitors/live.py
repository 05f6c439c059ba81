"""Keeping visitors' states current, event by event, for a server."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from clickworth.errors import ClickworthError
from clickworth.visitors.events.orders import orders_among
from clickworth.visitors.events.stages import order_kind
from clickworth.visitors.network.vocabulary import Array, Event
from clickworth.visitors.saving import fingerprint, to_stored
from clickworth.visitors.value.predictor import Outlook, Predictor

_ENCODED_AT_ONCE = 2000  # NumPy lets no other thread run while it reads a list


class LiveVisitors:
    """A state is `bytes` of a fixed length, or None for a visitor with no events yet.

    Events are ordered by time, then by content, never by arrival. A state can take only an event that
    sorts after all that it holds, and no order or refund, which may change an earlier order. For those, or
    for a state from another model, `replay` the history.
    Nothing here is changed by a call, so threads may share one instance.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._tracker = predictor, predictor.tracker
        self._fingerprint = fingerprint(predictor)
        self._blank = self._to_bytes(self._tracker.blank(1))[0]

    @cached_property
    def version(self) -> str:
        """The same for two models only if they give the same answers."""
        stored = to_stored(self._predictor)
        content = b"".join(array.tobytes() for array in stored.arrays.values())
        return hashlib.sha256(repr(stored.settings).encode() + content).hexdigest()[:12]

    @property
    def conversions(self) -> tuple[str, ...]:
        """The names of the events that the model predicts."""
        return self._tracker.vocabulary.conversions

    @property
    def has_network(self) -> bool:
        """Without one, an outlook has no answers and no vector."""
        return self._tracker.network is not None

    def is_current(self, state: bytes) -> bool:
        """Whether this model made the state."""
        return len(state) == len(self._blank) and state[:8] == self._blank[:8]

    def has_orders(self, events: Sequence[Event]) -> bool:
        """Whether any of the events is an order or a refund."""
        conversions = self.conversions
        return any(order_kind(event.event, conversions) is not None for event in events)

    def last_conversions(self, states: Sequence[bytes]) -> list[int | None]:
        """The time of each visitor's latest conversion that still stands."""
        return [time or None for time in self._from_bytes(states)["converted"].tolist()]

    def step(self, states: Sequence[bytes | None], events: Sequence[Sequence[Event]]) -> list[bytes | None]:
        """Each state after its visitor's new events, given in any order.

        None in the result means that the state cannot take them, and the history must be replayed.
        """
        if len(states) != len(events):
            raise ValueError("Give one list of events for each state.")
        usable = [
            state is None or (self.is_current(state) and not self.has_orders(new))
            for state, new in zip(states, events, strict=True)
        ]
        events = self._with_orders([new if ok else () for new, ok in zip(events, usable, strict=True)])
        before = self._from_bytes([state if ok else None for state, ok in zip(states, usable, strict=True)])
        steps = self._encode([event for new in events for event in new])
        lengths = np.array([len(new) for new in events], np.intp)
        owner = np.arange(len(lengths)).repeat(lengths)
        if (steps["time"] <= 0).any():
            raise ClickworthError("An event's time must be in microseconds since 1970, and above 0.")
        if len(steps) > np.count_nonzero(lengths):
            steps = steps.take(np.lexsort((steps["rank"], steps["time"], owner)))
        time, last = steps["time"], before["last"][owner]
        late = (time < last) | ((time == last) & (steps["rank"] < before["rank"][owner]))
        if late.any():
            for visitor in owner[late]:
                usable[visitor] = False
            keep = np.array(usable)
            steps, lengths = steps.compress(keep[owner]), lengths * keep
        after = self._to_bytes(self._tracker.advance(before, steps, lengths))
        return [state if ok else None for state, ok in zip(after, usable, strict=True)]

    def replay(self, histories: Sequence[Sequence[Event]]) -> list[bytes]:
        """The state of each visitor, from all of their events in any order."""
        return [state or self._blank for state in self.step([None] * len(histories), histories)]

    def outlook(self, states: Sequence[bytes | None], at: int | Sequence[int]) -> Outlook:
        """What the visitors are worth at a time, in microseconds since 1970, not before their last event."""
        if not all(state is None or self.is_current(state) for state in states):
            raise ClickworthError("A state was made by another model. Replay the visitor's events.")
        return self._predictor.outlook(self._from_bytes(states), np.asarray(at))

    def _with_orders(self, histories: list[Sequence[Event]]) -> list[Sequence[Event]]:
        """The histories, with one event for each order in place of its lines and refunds."""
        conversions, buyers = self.conversions, [n for n, own in enumerate(histories) if self.has_orders(own)]
        for n, orders in zip(buyers, orders_among([histories[n] for n in buyers], conversions), strict=True):
            histories[n] = [
                *(event for event in histories[n] if order_kind(event.event, conversions) is None),
                *(Event(line.time, name, line.item_id, line.category, value) for line, name, value in orders),
            ]
        return histories

    def _encode(self, events: list[Event]) -> Array:
        encode = self._tracker.vocabulary.encode
        if len(events) <= _ENCODED_AT_ONCE:
            return encode(events)
        starts = range(0, len(events), _ENCODED_AT_ONCE)
        return np.concatenate([encode(events[start : start + _ENCODED_AT_ONCE]) for start in starts])

    def _from_bytes(self, states: Sequence[bytes | None]) -> Array:
        return np.frombuffer(b"".join(state or self._blank for state in states), self._tracker.dtype)

    def _to_bytes(self, states: Array) -> list[bytes]:
        states["model"] = self._fingerprint
        content, size = states.tobytes(), states.itemsize
        return [content[start : start + size] for start in range(0, len(content), size)]
