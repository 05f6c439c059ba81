"""The visitor model: fit it on a log, then ask what each visitor is worth at any time."""

import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.storage import load_model, save_model
from clickworth.tables.times import UTC_TIME, utc_time
from clickworth.visitors import evaluation, fitting, saving, simulation
from clickworth.visitors.durations import spell, spell_time, to_micros
from clickworth.visitors.events import EventLog, EventSource, read_events
from clickworth.visitors.live import LiveVisitors
from clickworth.visitors.predictor import VECTOR, Outlook, Predictor
from clickworth.visitors.stages import Stage, name_key, usual_conversions
from clickworth.visitors.vocabulary import Array, Event

log = logging.getLogger(__name__)

Time: TypeAlias = str | date | None
Columns: TypeAlias = Mapping[str, str] | None
_METHODS = ("default", "user2vec")
_VISITORS_AT_ONCE = 10_000
_SEGMENTS = (1, 5, 20)
_UNKNOWN_SHARE = 0.1
_HORIZONS_TO_EVALUATE = 4


@dataclass(frozen=True)
class VisitorModel:
    """`events` is a file, a folder, a frame or a list of dicts, or a list of these.

    `at` is a time in any usual spelling, by default that of the log's last event. Later events are ignored.
    `columns` maps a column's name to your header for it.
    """

    _predictor: Predictor = field(repr=False)
    currency: str | None
    """Of `value`, where the log that was fitted on states one."""
    choice: str
    """Which parts the model uses, and why."""

    @classmethod
    def fit(
        cls,
        events: EventSource,
        *,
        horizon: str | timedelta | None = None,
        conversion: str | Sequence[str] | None = None,
        method: str = "default",
        columns: Columns = None,
    ) -> "VisitorModel":
        if method not in _METHODS:
            raise ClickworthError(f"There is no method {method!r}. Use one of: {', '.join(_METHODS)}.")
        read = read_events(events, columns).without_strays()
        length, conversions = (
            fitting.choose_horizon(read, horizon),
            fitting.choose_conversions(read, conversion),
        )
        predictor, choice = fitting.fit(read, length, conversions, classic=method == "user2vec")
        return cls(predictor, read.currency, choice)

    @staticmethod
    def evaluate(
        events: EventSource,
        *,
        horizon: str | timedelta | None = None,
        conversion: str | Sequence[str] | None = None,
        columns: Columns = None,
    ) -> evaluation.Evaluation:
        """Fit every model on the earlier part of the log, and compare them on the rest."""
        read = read_events(events, columns).without_strays()
        length = fitting.choose_horizon(read, horizon, _HORIZONS_TO_EVALUATE)
        return evaluation.evaluate(read, length, fitting.choose_conversions(read, conversion))

    @classmethod
    def load(cls, folder: str | Path) -> "VisitorModel":
        stored = load_model(folder, saving.KIND, saving.VERSION)
        try:
            return cls(saving.from_stored(stored), stored.settings["currency"], stored.settings["choice"])
        except (KeyError, TypeError, AttributeError) as error:
            raise ClickworthError(f"{folder} is damaged. Restore it or fit the model again.") from error

    def save(self, folder: str | Path) -> None:
        stored = saving.to_stored(self._predictor, currency=self.currency, choice=self.choice)
        save_model(folder, saving.KIND, stored, compress=True)

    @property
    def horizon(self) -> timedelta:
        return timedelta(microseconds=self._predictor.tracker.horizon)

    @property
    def average_probability(self) -> float:
        """Of the average known visitor in the log that was fitted on."""
        return self._predictor.average

    @cached_property
    def live(self) -> LiveVisitors:
        return LiveVisitors(self._predictor)

    def score(
        self, events: EventSource, *, at: Time = None, top: int | str | None = None, columns: Columns = None
    ) -> pl.DataFrame:
        """`user_id, probability, value, segment, last_seen`, the most valuable first.

        `top` keeps a number of visitors, or a share such as "5%".
        """
        read, time = self._until(events, at, columns)
        scores = self._scores(read, time)
        log.info(
            "Of %s visitors, %s are expected to convert within %s of %s, worth %s in all.",
            f"{scores.height:,}",
            f"{scores['probability'].sum():,.1f}",
            spell(self._predictor.tracker.horizon),
            spell_time(time),
            f"{scores['value'].sum():,.2f} {self.currency or ''}".strip(),
        )
        place = pl.int_range(pl.len()) * 100 / pl.len()
        segment = pl.coalesce(
            *(pl.when(place < n).then(pl.lit(f"top {n}%")) for n in _SEGMENTS), pl.lit("rest")
        )
        scores = scores.select(
            pl.exclude("last_seen"), segment=segment, last_seen=pl.col("last_seen").cast(UTC_TIME)
        )
        return scores if top is None else scores.head(_top_count(top, scores.height))

    def vectors(self, events: EventSource, *, at: Time = None, columns: Columns = None) -> pl.DataFrame:
        """`user_id`, then a column for each memory cell, each output and each option of the six answers."""
        parts = [
            pl.DataFrame(found.vector, VECTOR, orient="row").insert_column(0, users)
            for users, _, found in self._outlooks(*self._until(events, at, columns))
        ]
        return pl.concat(parts).sort("user_id")

    def futures(
        self,
        events: EventSource,
        user: str | int | None = None,
        *,
        at: Time = None,
        count: int = 1000,
        columns: Columns = None,
    ) -> pl.DataFrame:
        """The events of sampled futures until the horizon, for one visitor or else the most valuable."""
        simulation.check_count(count)
        state, time = self._visitor(events, user, at, columns)
        return simulation.sample_futures(self._predictor, state.repeat(count), time)

    def simulate(
        self,
        events: EventSource,
        user: str | int | None = None,
        *,
        at: Time = None,
        count: int = 1000,
        event: str | None = None,
        item: str | None = None,
        columns: Columns = None,
    ) -> pl.DataFrame:
        """`outcome, name, chance, times` over sampled futures; with `event`, also if that happened now."""
        if item and not event:
            raise ClickworthError("An item needs an event: say what happens to it with --if.")
        simulation.check_count(count)
        state, time = self._visitor(events, user, at, columns)
        supposed = None
        if event:
            supposed = self._predictor.tracker.advance(
                state, self._supposed(event, item, time), np.ones(1, int)
            )
        outcomes = simulation.summarise(self._predictor, state, supposed, time, count)
        log.info(
            "The chance of converting is the visitor's score. The other figures are sampled, and rougher."
        )
        return outcomes

    def _scores(self, read: EventLog, time: int) -> pl.DataFrame:
        parts = [
            pl.DataFrame(
                {"user_id": users, "probability": found.probability, "value": found.value, "last_seen": last}
            )
            for users, last, found in self._outlooks(read, time)
        ]
        return pl.concat(parts).sort("value", "user_id", descending=[True, False])

    def _supposed(self, event: str, item: str | None, time: int) -> Array:
        vocabulary = self._predictor.tracker.vocabulary
        if item and item not in vocabulary.items:
            log.warning("The model does not know the item %r, so it counts as any rare one.", item)
        # An unusual name's stage depends on whether it has an item, and it may have been seen only one way.
        for steps in (vocabulary.encode([Event(time, event, form)]) for form in (item, None, "?")):
            if steps["kind"][0] >= len(Stage):
                steps["value"] = vocabulary.values[steps["kind"][0]]
                return steps
        names = ", ".join(dict.fromkeys(name for name, _ in vocabulary.kinds if name))
        raise ClickworthError(f"The model has never seen the event {event!r}. It knows: {names}.")

    def _visitor(
        self, events: EventSource, user: str | int | None, at: Time, columns: Columns
    ) -> tuple[Array, int]:
        read, time = self._until(events, at, columns)
        if user is None:
            user = self._scores(read, time)["user_id"][0]
            log.info("Simulating the most valuable visitor, %s. Choose another with --user.", user)
        own = read.frame.filter(pl.col("user_id") == str(user))
        if own.is_empty():
            raise ClickworthError(
                f"The log has no events of the visitor {str(user)!r} until {spell_time(time)}."
            )
        tracker = self._predictor.tracker
        return tracker.replay(tracker.vocabulary.histories(replace(read, frame=own))), time

    def _until(self, events: EventSource, at: Time, columns: Columns) -> tuple[EventLog, int]:
        time = None if at is None else to_micros(utc_time(at, "--at"))
        read = read_events(events, columns, until=time)
        if read.currency and self.currency and read.currency != self.currency:
            raise ClickworthError(
                f"The log's values are in {read.currency}, but the model's in {self.currency}."
            )
        if time is None:
            read = read.without_strays(keep_early=True)
            return read, read.end
        if (silence := time - read.end) > self._predictor.tracker.horizon:
            log.warning(
                "The last event is %s before --at. Everyone is taken to have stayed away since.",
                spell(silence),
            )
        return read, time

    def _outlooks(self, read: EventLog, time: int) -> Iterator[tuple[pl.Series, Array, Outlook]]:
        """Visitors in batches of bounded size: their ids, their last events' times and their outlook."""
        tracker, unknown = self._predictor.tracker, 0
        for part in read.parts():
            histories = tracker.vocabulary.histories(part)
            unknown += int((histories.steps["kind"] < len(Stage)).sum())
            for batch in histories.batches(_VISITORS_AT_ONCE):
                last = batch.steps["time"][batch.starts + batch.lengths - 1]
                yield batch.users, last, self._predictor.outlook(tracker.replay(batch), time)
        self._warn_of_other_names(read, unknown / read.frame.height)

    def _warn_of_other_names(self, read: EventLog, share: float) -> None:
        vocabulary = self._predictor.tracker.vocabulary
        if share > _UNKNOWN_SHARE:
            log.warning(
                "%.0f%% of the events have names that the model never saw. Fit it on this log.", 100 * share
            )
        names, known = read.frame["event"].unique().to_list(), vocabulary.conversions
        if {*map(name_key, names)}.isdisjoint(map(name_key, known)):
            seen = {name_key(name) for name, _ in vocabulary.kinds}
            for name in usual_conversions(name for name in names if name_key(name) not in seen):
                log.warning("%r is not counted as a conversion: the model was fitted on %r.", name, known[0])


def _top_count(top: int | str, visitors: int) -> int:
    match = re.fullmatch(r"\s*(?:(\d{1,15})|(\d{1,3}(?:\.\d+)?)\s*%)\s*", str(top))
    if not match or not float(match[1] or match[2]) or float(match[2] or 0) > 100:
        raise ClickworthError(f"--top takes a number of visitors or a share such as 5%, not {top!r}.")
    return int(match[1]) if match[1] else math.ceil(round(float(match[2]) * visitors / 100, 6))
