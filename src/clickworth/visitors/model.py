"""The visitor model: fit it on a log, then ask what each visitor is worth at any time."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from clickworth.cluster import Job, PartResult, Result, gathered, job, joined
from clickworth.cluster.merging import Order
from clickworth.errors import ClickworthError, Message
from clickworth.storage import Stored, load_model, save_model
from clickworth.tables.times import UTC_TIME
from clickworth.text.counts import Size, parse_size
from clickworth.visitors import saving
from clickworth.visitors.drift import Drift, Profile
from clickworth.visitors.durations import DAY, read_time, spell, spell_time, to_datetime
from clickworth.visitors.evaluation import comparison
from clickworth.visitors.evaluation.check import ModelCheck, check_model
from clickworth.visitors.evaluation.report import Evaluation
from clickworth.visitors.events import rules
from clickworth.visitors.events.buckets import Bucket, events_in, partition_log
from clickworth.visitors.events.reading import Conversions, EventLog, EventSource, event_sources, read_events
from clickworth.visitors.events.stages import Stage
from clickworth.visitors.live import LiveVisitors
from clickworth.visitors.network import simulation
from clickworth.visitors.network.vocabulary import Array, Event
from clickworth.visitors.value import fitting
from clickworth.visitors.value.predictor import VECTOR, Outlook, Predictor
from clickworth.visitors.value.totals import Totals, sums_of
from clickworth.visitors.value.visits import visit_rate

log = logging.getLogger(__name__)

Time: TypeAlias = str | date | None
Columns: TypeAlias = Mapping[str, str] | None
Outlooks: TypeAlias = Iterator[tuple[pl.Series, Array, Outlook]]
"""Visitors in batches of bounded size: their ids, their last events' times and their outlook."""
_METHODS = ("default", "user2vec")
_VISITORS_AT_ONCE = 1000  # their arrays stay in the processor's cache, and reuse the same memory
_ASKED_AT_ONCE = 20_000
_SEGMENTS = (1, 5, 20)
_RECENT = 7 * DAY
_STALE_HORIZONS, _STALE_AFTER = 2, 60 * DAY
_BY_VALUE = Order(("value", "user_id"), (True, False))


@dataclass(frozen=True)
class _Asked:
    """A log, and the time at which its visitors are judged."""

    job: Job
    buckets: list[Bucket]
    time: int


@dataclass(frozen=True)
class VisitorModel:
    """Each visitor's chance of converting within a horizon, and what that is worth.

    >>> orders = [
    ...     {"customer": f"c{n % 30}", "date": f"2024-{n // 25 + 1:02}-{n % 25 + 1:02}", "total": 40}
    ...     for n in range(150)
    ... ]
    >>> VisitorModel.fit(orders, horizon="30d").score(orders, top=3).columns
    ['user_id', 'probability', 'value', 'segment', 'last_seen']

    `events` is a file, a folder, a frame or a list of dicts, or a list of these. To read a log only once,
    give what `read_events` made of it to `fit`, `cross_validate` and `score_log`.
    `at` is a time in any usual spelling, by default that of the log's last event. Later events are ignored.
    `columns` maps a column's name to your header for it.
    """

    _predictor: Predictor = field(repr=False)
    profile: Profile = field(repr=False)
    """What the log that was fitted on looked like."""
    currency: str | None
    """Of `value`, where the log that was fitted on states one."""
    choice: str
    """Which parts the model uses, and why."""
    visit_rate: float | None = None
    """The share of visits that converted in that log. None if it does not show, and in early models."""

    @classmethod
    def fit(
        cls,
        events: EventSource | EventLog,
        *,
        horizon: str | timedelta | None = None,
        conversion: str | Sequence[str] | None = None,
        method: str = "default",
        columns: Columns = None,
    ) -> "VisitorModel":
        """Learn from a log who converts within the `horizon`, and how much they spend."""
        if method not in _METHODS:
            raise ClickworthError(f"There is no method {method!r}. Use one of: {', '.join(_METHODS)}.")
        read = _training_log(events, columns, conversion)
        length, conversions = (
            fitting.choose_horizon(read, horizon),
            fitting.choose_conversions(read, conversion),
        )
        predictor, choice = fitting.fit(read, length, conversions, classic=method == "user2vec")
        profile = Profile.of(read.frame, conversions)
        return cls(predictor, profile, read.currency, choice, visit_rate(read, conversions))

    @classmethod
    def cross_validate(
        cls,
        events: EventSource | EventLog,
        *,
        horizon: str | timedelta | None = None,
        conversion: str | Sequence[str] | None = None,
        columns: Columns = None,
    ) -> Evaluation:
        """Fit every model on the earlier part of the log, and compare them on the rest."""
        read = _training_log(events, columns, conversion)
        length = fitting.choose_horizon(read, horizon)
        return comparison.cross_validate(read, length, fitting.choose_conversions(read, conversion))

    def evaluate(self, events: EventSource, *, at: Time = None, columns: Columns = None) -> ModelCheck:
        """Check this model on a log that runs on past its training, and say pass, review or fail.

        Visitors are scored at `at`, by default as late as the log allows, and at up to two more dates.
        """
        time = read_time(at, "at")
        read = read_events(events, columns, conversions=self.live.conversions).without_strays()
        self._check_currency(read.currency)
        return check_model(self._predictor, self.profile, read, time)

    @classmethod
    def load(cls, folder: str | Path) -> "VisitorModel":
        """Open a saved model, of this release or an earlier one."""
        stored = load_model(folder, saving.KIND, saving.VERSION)
        try:
            return cls._restored(stored)
        except (KeyError, TypeError, AttributeError) as error:
            raise ClickworthError(f"{folder} is damaged. Restore it or fit the model again.") from error

    def save(self, folder: str | Path) -> None:
        """Write the model to a folder. It holds no visitor's rows."""
        save_model(folder, saving.KIND, self._stored(), compress=True)

    def _stored(self) -> Stored:
        about = {"currency": self.currency, "choice": self.choice, "visit_rate": self.visit_rate}
        return saving.to_stored(self._predictor, profile=asdict(self.profile), **about)

    @classmethod
    def _restored(cls, stored: Stored) -> "VisitorModel":
        about, predictor = stored.settings, saving.from_stored(stored)
        profile = (
            Profile.restored(about["profile"]) if stored.version > 1 else Profile.guessed(predictor.tracker)
        )
        return cls(predictor, profile, about["currency"], about["choice"], about.get("visit_rate"))

    def __reduce__(self) -> tuple[object, ...]:
        """Workers get it, and a stopped job knows it again, in its saved form."""
        return VisitorModel._restored, (self._stored(),)

    @property
    def horizon(self) -> timedelta:
        return timedelta(microseconds=self._predictor.tracker.horizon)

    @property
    def period(self) -> tuple[datetime, datetime] | None:
        """The times of the first and last events that it learned from. Models of format 1 have none."""
        period = self.profile.period
        return period and (to_datetime(period[0]), to_datetime(period[1]))

    @property
    def order_value(self) -> float | None:
        """The mean value of a conversion. None if the log had no values, so that each counts as 1."""
        value = self._predictor.tracker.order_value
        return None if value == 1 else value

    @property
    def average_probability(self) -> float:
        """Of the average known visitor in the log that was fitted on."""
        return self._predictor.average

    @cached_property
    def live(self) -> LiveVisitors:
        return LiveVisitors(self._predictor)

    def score(
        self,
        events: EventSource,
        *,
        at: Time = None,
        top: Size | None = None,
        columns: Columns = None,
        cluster: str | None = None,
    ) -> pl.DataFrame:
        """`user_id, probability, value, segment, last_seen`, the most valuable first.

        `top` keeps a number of visitors, or a share such as "5%". A large log uses every core, or the Dask
        cluster at the address `cluster`.
        """
        return pl.concat(self.score_frames(events, at, top, columns, cluster), rechunk=True)

    def score_frames(
        self, events: EventSource, at: Time, top: Size | None, columns: Columns, cluster: str | None
    ) -> Iterator[pl.DataFrame]:
        """The rows of `score`, as they come."""
        parse_size(1 if top is None else top, 1)  # a mistake should show before the work
        with self._asked("score", events, at, columns, cluster) as asked:
            results = self._each_bucket(asked, VisitorModel._scores)
            totals = self._totals(joined(result["sums"][0] for result in results))
            log.info("As of %s: %s", spell_time(asked.time), totals.summary)
            done, visitors = 0, totals.visitors
            wanted = visitors if top is None else parse_size(top, visitors)
            for scores in _BY_VALUE.merged(results):
                yield _with_segments(scores.head(wanted - done), done, visitors)
                if (done := done + scores.height) >= wanted:
                    break

    def score_log(self, events: EventLog) -> pl.DataFrame:
        """Give the rows of `score` for a log that has been read, as of its last event."""
        scores = self._score_table(self._outlooks(events.frame, events.end))
        return _with_segments(scores.sort(_BY_VALUE.columns, descending=_BY_VALUE.descending), 0, len(scores))

    def totals(self, scores: pl.DataFrame) -> Totals:
        """Add up any rows of `score`: their expected buyers and spend, with ranges that allow for seasons."""
        return self._totals(sums_of(scores))

    def worth(self, events: EventLog, asked: pl.DataFrame) -> pl.DataFrame:
        """Add `value` to rows of `user_id` and `time`, each judged on that visitor's events until then."""
        tracker, values = self._predictor.tracker, np.zeros(asked.height)
        own = EventLog(events.frame.join(asked, "user_id", "semi"), None)
        rows = asked.select("user_id", "time").with_row_index("row").sort("time")
        for batch in tracker.vocabulary.histories(own).batches(_ASKED_AT_ONCE) if asked.height else ():
            steps = pl.DataFrame({"user_id": batch.users.gather(batch.owner), "time": batch.steps["time"]})
            found = rows.join_asof(
                steps.with_row_index("step"), on="time", by="user_id", check_sortedness=False
            )
            row, time, step = (found.drop_nulls("step")[name].to_numpy() for name in ("row", "time", "step"))
            if len(row):
                values[row] = self._predictor.outlook(
                    tracker.states_after(batch, step.astype(int)), time
                ).value
        return asked.with_columns(value=values)

    def drifts(self, events: EventLog) -> list[Drift]:
        """Say how a log that has been read differs from the one that the model learned from."""
        self._check_currency(events.currency)
        return self._drifts(*self._tallies(events.frame, events.end))

    def vectors(self, events: EventSource, *, at: Time = None, columns: Columns = None) -> pl.DataFrame:
        """`user_id`, then a column for each memory cell, each output and each option of the six answers."""
        with self._asked("vectors", events, at, columns) as asked:
            results = self._each_bucket(asked, VisitorModel._vectors)
            return joined(gathered(results, "vectors")).sort("user_id")

    def futures(
        self,
        events: EventSource,
        user: str | int | None = None,
        *,
        at: Time = None,
        futures: int = 1000,
        columns: Columns = None,
    ) -> pl.DataFrame:
        """The events of sampled futures until the horizon, for one visitor or else the most valuable."""
        simulation.check_count(futures)
        state, time = self._visitor(events, user, at, columns)
        return simulation.sample_futures(self._predictor, state.repeat(futures), time)

    def simulate(
        self,
        events: EventSource,
        user: str | int | None = None,
        *,
        at: Time = None,
        futures: int = 1000,
        event: str | None = None,
        item: str | None = None,
        columns: Columns = None,
    ) -> pl.DataFrame:
        """`outcome, name, chance, times` over sampled futures; with `event`, also if that happened now."""
        if item and not event:
            raise ClickworthError(Message("An item needs an event: say what happens to it with {@event}."))
        simulation.check_count(futures)
        state, time = self._visitor(events, user, at, columns)
        supposed = None
        if event:
            supposed = self._predictor.tracker.advance(
                state, self._supposed(event, item, time), np.ones(1, int)
            )
        outcomes = simulation.summarise(self._predictor, state, supposed, time, futures)
        log.info(
            "The chance of converting is the visitor's score. The other figures are sampled, and rougher."
        )
        return outcomes

    @staticmethod
    def _scores(outlooks: Outlooks) -> PartResult:
        scores = VisitorModel._score_table(outlooks)
        yield "sums", sums_of(scores)
        yield from _BY_VALUE.blocks(scores)

    @staticmethod
    def _score_table(outlooks: Outlooks) -> pl.DataFrame:
        return pl.concat(
            pl.DataFrame(
                {"user_id": users, "probability": found.probability, "value": found.value, "last_seen": last}
            )
            for users, last, found in outlooks
        )

    @staticmethod
    def _vectors(outlooks: Outlooks) -> PartResult:
        for users, _, found in outlooks:
            yield "vectors", pl.DataFrame(found.vector, VECTOR, orient="row").insert_column(0, users)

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
        with self._asked("simulate", events, at, columns) as asked:
            if user is None:
                user = next(_BY_VALUE.merged(self._each_bucket(asked, VisitorModel._scores)))["user_id"][0]
                log.info(
                    Message(
                        "Simulating the most valuable visitor, {id}. Choose another with {@user}.", id=user
                    )
                )
            time, rows = asked.time, (events_in(bucket).filter(user_id=str(user)) for bucket in asked.buckets)
            own = rules.until(pl.concat(rows), time)
        if own.is_empty():
            raise ClickworthError(
                f"The log has no events of the visitor {str(user)!r} until {spell_time(time)}."
            )
        tracker = self._predictor.tracker
        return tracker.replay(tracker.vocabulary.histories(EventLog(own, None))), time

    @contextmanager
    def _asked(
        self, task: str, events: EventSource, at: Time, columns: Columns, cluster: str | None = None
    ) -> Iterator[_Asked]:
        time = read_time(at, "at")
        sources = event_sources(events)
        files = [source for source in sources if isinstance(source, Path)]
        with job(files, (task, self, sources, time, columns), cluster) as run:
            read = partition_log(run, sources, columns or {}, time, conversions=self.live.conversions)
            self._check_currency(read.currency)
            time = rules.usual_end(read.hours) if time is None else time
            self._warn_of_dates(time, read.hours.select(pl.max("last")).item())
            yield _Asked(run, read.buckets, time)

    def _each_bucket(self, asked: _Asked, answer: Callable[[Outlooks], PartResult]) -> list[Result]:
        results = asked.job.map(partial(VisitorModel._answer, self, answer, asked.time), asked.buckets)
        found = [result for result in results if result]
        for drift in self._drifts(
            *(joined(result[name][0] for result in found) for name in ("all", "recent"))
        ):
            log.warning("%s", drift.text)
        return found

    def _answer(self, answer: Callable[[Outlooks], PartResult], time: int, bucket: Bucket) -> PartResult:
        frame = rules.until(events_in(bucket), time)
        if frame.is_empty():
            return
        yield from zip(("all", "recent"), self._tallies(frame, time), strict=True)
        yield from answer(self._outlooks(frame, time))

    def _outlooks(self, events: pl.DataFrame, time: int) -> Outlooks:
        tracker = self._predictor.tracker
        for batch in tracker.vocabulary.histories(EventLog(events, None)).batches(_VISITORS_AT_ONCE):
            last_seen = batch.steps["time"][batch.starts + batch.lengths - 1]
            yield batch.users, last_seen, self._predictor.outlook(tracker.replay(batch), time)

    def _tallies(self, events: pl.DataFrame, time: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        recent = events.select("time", "event", "value").filter(pl.col("time") > time - _RECENT)
        return self.profile.tally(events), self.profile.tally(recent)

    def _drifts(self, whole: pl.DataFrame, recent: pl.DataFrame) -> list[Drift]:
        """A change of last week would be lost in a long log, so the recent events are judged apart."""
        return self.profile.drifts(whole) or [
            drift._replace(text=f"In the last {spell(_RECENT)}: {drift.text}")
            for drift in self.profile.drifts(recent)
        ]

    def _totals(self, sums: pl.DataFrame) -> Totals:
        buyers, spend = self._predictor.seasons.totals(sums)
        horizon = spell(self._predictor.tracker.horizon)
        return Totals(int(sums["visitors"].sum()), buyers, spend, horizon, self.currency)

    def _check_currency(self, currency: str | None) -> None:
        if currency and self.currency and currency != self.currency:
            raise ClickworthError(f"The log's values are in {currency}, but the model's in {self.currency}.")

    def _warn_of_dates(self, time: int, last_event: int) -> None:
        horizon = self._predictor.tracker.horizon
        if time - last_event > horizon:
            note = "The last event is {silence} before {@at}. Everyone is taken to have stayed away since."
            log.warning(Message(note, silence=spell(time - last_event)))
        age = last_event - self.profile.period[1] if self.profile.period else 0
        if age > max(_STALE_HORIZONS * horizon, _STALE_AFTER):
            log.warning(
                "The log runs %s past what the model learned from. Evaluate it, or fit it again.", spell(age)
            )


def _training_log(events: EventSource | EventLog, columns: Columns, conversion: Conversions) -> EventLog:
    read = events if isinstance(events, EventLog) else read_events(events, columns, conversions=conversion)
    return read.without_strays()


def _with_segments(scores: pl.DataFrame, before: int, visitors: int) -> pl.DataFrame:
    place = (pl.int_range(pl.len()) + before) * 100 / visitors
    segment = pl.coalesce(*(pl.when(place < n).then(pl.lit(f"top {n}%")) for n in _SEGMENTS), pl.lit("rest"))
    return scores.select(
        pl.exclude("last_seen"), segment=segment, last_seen=pl.col("last_seen").cast(UTC_TIME)
    )
