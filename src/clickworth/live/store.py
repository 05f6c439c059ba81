"""The one object through which events go in and visitors' worth comes out."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple, Self, cast

import polars as pl
from msgspec.structs import replace

from clickworth.config import Config
from clickworth.errors import ClickworthError, Message
from clickworth.live import histories, logs, people
from clickworth.live.backend import AT_ONCE, Backend
from clickworth.live.intake import Posted, Receipt, Sender
from clickworth.live.orders import Conversion, Trust, changed_orders
from clickworth.live.ranking import MAX_TOP, Ranking, Ranks, outlook_at
from clickworth.live.redis import RedisBackend
from clickworth.live.rows import CONTROL_CHARACTER, Entry, now
from clickworth.live.sqlite import FILE_NAME, SqliteBackend
from clickworth.live.states import State, caught_up
from clickworth.live.times import read_time
from clickworth.visitors import Event, VisitorModel
from clickworth.visitors.drift import DriftWatch
from clickworth.visitors.durations import DAY
from clickworth.visitors.events.reading import EventSource
from clickworth.visitors.events.stages import OPT_IN, OPT_OUT
from clickworth.visitors.network.questions import PLACES, QUESTIONS

QUICK_EVENTS = 199
"""The most events of one visitor that a look-up reads when it must not keep others waiting."""
TOP_SECONDS = 5


class Worth(NamedTuple):
    """The chance of converting within the model's horizon, and the expected value of that."""

    probability: float
    value: float


class Visitor(NamedTuple):
    """Without a model only the first three are known. A model without a network has no answers or vector."""

    user_id: str
    events: int
    last_seen: int
    probability: float | None = None
    value: float | None = None
    answers: dict[str, dict[str, float]] | None = None
    vector: list[float] | None = None


class Prospect(NamedTuple):
    """What a bid needs to know of a visitor."""

    probability: float
    value: float
    converted: int | None
    """The time of their latest conversion that was not cancelled or refunded."""
    events: int
    without_token: int
    """How many of the events came without the token, so that anyone could have sent them."""
    account: str | None
    """The last `user_id` that their events named, with the token or without."""


class VisitorStore:
    """Threads may share one, and processes its store. Times are microseconds since 1970.

    Recording only stores events. Any question is answered with all of them counted, and `catch_up` does
    that work ahead of the questions.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder, VisitorStore.open(Config(data=Path(folder))) as visitors:
    ...     visitors.record({"user_id": "007", "event": "add_to_cart"}).kept, visitors.visitor("007").events
    (1, 1)
    """

    def __init__(self, backend: Backend, model: VisitorModel | None, retention_days: float) -> None:
        self._backend, self._retention = backend, int(retention_days * DAY)
        self._ranks: Ranks | None = None
        self._watch: DriftWatch | None = None
        self.on_conversions: list[Callable[[list[Conversion]], object]] = []
        """Each is called once orders are stored or undone, and again if they are sent again."""
        if model:
            self.use(model)

    @classmethod
    def open(cls, config: Config) -> Self:
        """Open the store, and the model, that a server's configuration names."""
        model = VisitorModel.load(config.visitor_model) if config.visitor_model else None
        backend = SqliteBackend(config.data) if config.uses_sqlite else RedisBackend(config.store)
        return cls(backend, model, config.retention_days)

    @classmethod
    def open_existing(cls, config: Config) -> Self:
        """Without its model, to export or erase. A wrong folder must not pass for an empty store."""
        if config.uses_sqlite and not (config.data / FILE_NAME).exists():
            problem = "{data} holds no events. Name the server's configuration with {@config}."
            raise ClickworthError(Message(problem, data=config.data))
        return cls.open(replace(config, visitor_model=None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._backend.close()

    def ping(self) -> None:
        """Raise `StoreDown` unless the store can be written to."""
        self._backend.ping()

    @property
    def model(self) -> VisitorModel | None:
        return self._ranks.model if self._ranks else None

    @property
    def currency(self) -> str | None:
        return self.model.currency if self.model else None

    @property
    def average_probability(self) -> float | None:
        return self.model.average_probability if self.model else None

    @property
    def _conversions(self) -> tuple[str, ...]:
        return self.model.live.conversions if self.model else ()

    def use(self, model: VisitorModel) -> None:
        """Answer with this model from now on, if it proves able to. Calls under way end with the old one."""
        time = now()
        try:
            trial = model.live.outlook(model.live.replay([[Event(time, "page_view")]]), time).value[0]
        except (ValueError, IndexError, KeyError):  # arrays that do not fit each other
            trial = math.nan
        if not math.isfinite(trial):
            raise ClickworthError("The visitor model is damaged. Restore it or fit it again.")
        self._ranks, self._watch = Ranks(self._backend, model), DriftWatch(model.profile)

    def record(self, events: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> Receipt:
        """Store one event, a list or a Segment batch, as `POST /events` does with the token."""
        entries, receipt = self.posted(events, Sender()).checked()
        self.keep(entries)
        self.announce(entries)
        return receipt

    def posted(self, content: object, sender: Sender) -> Posted:
        """Begin to check a request's events."""
        return Posted(content, sender, self.currency, self._conversions)

    def keep(self, entries: Sequence[Entry]) -> int:
        """Store checked events, and count those that were not repeats. An opt-out is noted, not stored."""
        if choices := [row for _, row in entries if row.event in (OPT_OUT, OPT_IN)]:
            people.note_choices(self._backend, choices)
            entries = [entry for entry in entries if entry.row.event not in (OPT_OUT, OPT_IN)]
        Trust(self._backend, self._conversions).learn([row for _, row in entries], now())
        starts = range(0, len(entries), AT_ONCE)
        return sum(self._backend.append(entries[start : start + AT_ONCE], now()) for start in starts)

    def announce(self, entries: Sequence[Entry]) -> None:
        """Tell the listeners of the orders that stored events have made or undone.

        This is also where events that are unlike those the model learned from are noticed.
        """
        if self._watch:
            self._watch.see((row.event, row.value) for _, row in entries)
        rows = [row for _, row in entries] if self.on_conversions else []
        if conversions := changed_orders(self._backend, self._conversions, rows):
            for listener in self.on_conversions:
                listener(conversions)

    def load(self, events: EventSource, columns: Mapping[str, str] | None = None) -> int:
        """Store whatever `visitors fit` can read, and return the number of events that were new."""
        parts = logs.log_entries(events, columns, self.currency, self._conversions)
        new = sum(map(self.keep, parts))
        for _ in self._ranks.catch_up(in_a_hurry=True) if self._ranks else ():
            pass
        return new

    def export(self) -> Iterator[pl.DataFrame]:
        """The kept events, in parts."""
        for _ in self.expire():
            pass
        return logs.exported(self._backend)

    def worth(self, ids: Sequence[str]) -> list[Worth | None]:
        """As of now; None for an unknown visitor, or with no model."""
        return [one and Worth(one.probability, one.value) for one in self.prospects(ids)]

    def prospects(self, ids: Sequence[str]) -> list[Prospect | None]:
        """`worth`, with what else a bid needs.

        The work is bounded: a long history that needs a replay is answered from its last saved state.
        """
        if not (model := self.model) or not ids:
            return [None] * len(ids)
        if not (states := caught_up(self._backend, model.live, _storable(ids), QUICK_EVENTS).usable):
            return [None] * len(ids)
        outlook = outlook_at(model, states, now())
        converted = model.live.last_conversions([state.content for state in states.values()])
        columns = zip(
            states.items(), outlook.probability.tolist(), outlook.value.tolist(), converted, strict=True
        )
        found = {
            one: Prospect(chance, value, time, state.events, state.without_token, state.account)
            for (one, state), chance, value, time in columns
        }
        return [found.get(one) for one in ids]

    def visitor(self, user_id: str, at: str | float | date | None = None) -> Visitor | None:
        """As of a time, by default now. An account's id finds the browser last seen with it."""
        time = None if at is None else read_time(at, "at")
        if not _storable([user_id]):
            return None
        if found := self.at_once(user_id, time) or self._replayed(user_id, time):
            return found
        browser = histories.sightings(self._backend, user_id, math.inf, ()).visitor_at(time or now())
        return None if browser == user_id else self._replayed(browser, time)

    def at_once(self, user_id: str, time: int | None) -> Visitor | None:
        """`visitor`, if a saved state and a few events are enough to answer."""
        if not (model := self.model):
            return None
        state = caught_up(self._backend, model.live, _storable([user_id]), QUICK_EVENTS).current.get(user_id)
        if not state or not state.events or (time is not None and time < state.last_seen):
            return None
        return _described(model, user_id, state, time)

    def top(self, count: int) -> Ranking:
        """The most valuable visitors as of now, the best first."""
        if not self._ranks:
            raise ClickworthError(
                "Visitors have no value without a model. Set visitor_model in the configuration."
            )
        if not 1 <= count <= MAX_TOP:
            raise ClickworthError(f"Ask for between 1 and {MAX_TOP:,} visitors, not {count}.")
        return self._ranks.top(count, TOP_SECONDS)

    def erase(self, *ids: str) -> list[str]:
        """Remove the people behind these ids, and write the store's files anew. Returns the ids that went.

        An account takes the browsers that no one else used. A browser takes its one account, if an event
        with the token, or a loaded log, showed the two together.
        """
        erased = people.erase(self._backend, _storable(ids))
        self.compact()
        return erased

    def withdrawn(self, ids: Sequence[str]) -> set[str]:
        """Those of the ids that must stay out of exports, because their owners opted out or were erased."""
        return people.withdrawn(self._backend, _storable(ids))

    def describe(self, ids: Sequence[str]) -> dict[str, people.Person]:
        """Give each id's accounts, and whether its owner opted out or was erased."""
        return people.describe(self._backend, _storable(ids))

    def accounts(self, browsers: Sequence[str]) -> dict[str, list[str]]:
        """For each browser that has any, the accounts that the token or a loaded log showed on it."""
        return people.trusted_accounts(self._backend, _storable(browsers))

    def compact(self) -> None:
        """Write the store's files anew, so that they hold no trace of what has expired."""
        self._backend.compact()

    def link(self, source: str, their_id: str, visitor: str) -> None:
        """Remember that an exchange knows this visitor by another id."""
        self._backend.link(source, their_id, visitor, now())

    def resolve(self, pairs: Sequence[tuple[str, str]]) -> list[str | None]:
        """The visitor for each (source, their id)."""
        return self._backend.resolve(pairs)

    def catch_up(self) -> Iterator[object]:
        """Save the states that are behind. The caller can stop after any batch."""
        return self._ranks.catch_up() if self._ranks else iter(())

    def expire(self) -> Iterator[None]:
        """Remove what has been kept for long enough. The caller can stop after any batch."""
        before = now() - self._retention
        while self._backend.expire(before):
            yield

    def _replayed(self, user_id: str, time: int | None) -> Visitor | None:
        families = histories.families(self._backend, [user_id])
        history = histories.whole_histories(self._backend, families, math.inf, self._conversions)
        rows = [row for row in history[user_id].rows if time is None or row.time <= time]
        events = Trust(self._backend, self._conversions).believed(rows)
        if not events:
            return None
        last_seen = max(event.time for event in events)
        if not (model := self.model):
            return Visitor(user_id, len(events), last_seen)
        [content] = model.live.replay([cast(list[Event], events)])
        return _described(model, user_id, State(0, 0, b"", len(events), last_seen, content), time)


def _storable(ids: Sequence[str]) -> list[str]:
    """Any other is unknown, and SQLite would read it only up to a NUL."""
    return [one for one in ids if not CONTROL_CHARACTER.search(one)]


def _described(model: VisitorModel, user_id: str, state: State, time: int | None) -> Visitor:
    outlook = outlook_at(model, {user_id: state}, time or now())
    found = Visitor(user_id, state.events, state.last_seen, outlook.probability.item(), outlook.value.item())
    if not model.live.has_network:
        return found
    chances = outlook.answers[0].tolist()
    answers = {
        name: dict(zip(QUESTIONS[name], chances[place], strict=True)) for name, place in PLACES.items()
    }
    return found._replace(answers=answers, vector=outlook.vector[0].tolist())
