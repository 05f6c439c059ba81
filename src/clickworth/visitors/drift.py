"""Noticing events that are unlike those that a model learned from: other names, amounts or proportions."""

import logging
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from clickworth.visitors.durations import DAY, SECOND
from clickworth.visitors.events.stages import name_key, usual_conversions
from clickworth.visitors.state import Tracker

log = logging.getLogger(__name__)

_MOST_NAMES = 200
_UNKNOWN_SHARE = 0.1
_FEWEST_AMOUNTS = 10
_USUAL_AMOUNTS, _LEAST_SPREAD = 0.98, 3  # the usual range is at least this factor either side of the median
_ODD_SHARE, _OTHER_UNIT_SHARE = 0.25, 0.5
_MIX_FACTOR, _FEWEST_EXPECTED, _COMMON = 4, 50, 0.01
_BATCH_EVENTS, _BATCH_SECONDS = 5000, 5
_WINDOW_EVENTS, _WINDOW_SECONDS = 200_000, DAY // SECOND


class Usual(NamedTuple):
    """The events of one name in the training log."""

    share: float | None
    """Of all events. Models of format 1 did not record it."""
    with_amount: float = 0.0
    low: float = 0.0
    high: float | None = None


class Drift(NamedTuple):
    """One way in which events differ from the training log."""

    kind: str
    """`unit` (most amounts are far off), `amounts`, `names` or `mix`."""
    event: str | None
    text: str


@dataclass(frozen=True)
class Profile:
    """What a model's training log looked like. It says nothing of any one visitor."""

    conversions: tuple[str, ...]
    usual: Mapping[str, Usual]
    """By the key of each event's name."""
    period: tuple[int, int] | None

    @classmethod
    def of(cls, events: pl.DataFrame, conversions: Sequence[str]) -> "Profile":
        amount, tail = pl.col("value").filter(pl.col("value") > 0), (1 - _USUAL_AMOUNTS) / 2
        has_range = amount.len() >= _FEWEST_AMOUNTS
        low = pl.min_horizontal(amount.quantile(tail), amount.median() / _LEAST_SPREAD)
        high = pl.max_horizontal(amount.quantile(1 - tail), amount.median() * _LEAST_SPREAD)
        keys = {name: name_key(name) for name in events["event"].unique()}
        names = events.group_by(pl.col("event").replace_strict(keys, return_dtype=pl.String)).agg(
            share=pl.len() / events.height,
            with_amount=amount.len() / pl.len(),
            low=pl.when(has_range).then(low.cast(float).round_sig_figs(2)).otherwise(0.0),
            high=pl.when(has_range).then(high.cast(float).round_sig_figs(2)),
        )
        common = names.sort("share", "event", descending=True).head(_MOST_NAMES)
        usual = {key: Usual(*figures) for key, *figures in common.iter_rows()}
        return cls(tuple(conversions), usual, events.select(first=pl.min("time"), last=pl.max("time")).row(0))

    @classmethod
    def guessed(cls, tracker: Tracker) -> "Profile":
        """Make do with what a model of format 1 knows: its events' names and its mean order."""
        vocabulary, mean = tracker.vocabulary, tracker.order_value
        usual = {name_key(name): Usual(None) for name, _ in vocabulary.kinds if name}
        if mean != 1:
            usual |= dict.fromkeys(
                map(name_key, vocabulary.conversions), Usual(None, 0, mean / 30, mean * 10)
            )
        return cls(vocabulary.conversions, usual, None)

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> "Profile":
        usual = {key: Usual(*figures) for key, figures in saved["usual"].items()}
        return cls(tuple(saved["conversions"]), usual, saved["period"] and tuple(saved["period"]))

    def tally(self, events: pl.DataFrame) -> pl.DataFrame:
        """Count the events of each name, and their usual and unusual amounts. Tallies of parts add up."""
        names, value = events["event"].unique(), pl.col("value")
        usual = [self.usual.get(name_key(name), Usual(None)) for name in names]
        ranges = names.to_frame().with_columns(
            low=pl.Series([found.low for found in usual], dtype=pl.Float32),
            high=pl.Series([found.high for found in usual], dtype=pl.Float32),
        )
        marked = (
            events.select("event", "value")
            .join(ranges, "event")
            .select(
                "event",
                amounts=value > 0,
                below=value.is_between(0, "low", "none"),
                above=value > pl.col("high"),
            )
        )
        counts = marked.group_by("event").agg(pl.len().alias("events"), pl.all().sum())
        return counts.select(pl.col("event").cast(pl.String), pl.exclude("event").cast(pl.Int64))

    def drifts(self, tallies: pl.DataFrame) -> list[Drift]:
        """Say how the tallied events differ, the gravest first."""
        if tallies.is_empty():
            return []
        keys = pl.Series("key", [name_key(name) for name in tallies["event"]])
        named = tallies.with_columns(keys).group_by("key").agg(pl.min("event"), pl.exclude("event").sum())
        rows = {row["key"]: row for row in named.sort("key").iter_rows(named=True)}
        found = [
            drift for key in rows if key in self.usual and (drift := _amounts(rows[key], self.usual[key]))
        ]
        found.sort(key=lambda drift: drift.kind != "unit")
        return found + (self._names(rows) or self._mix(rows))

    def _names(self, rows: Mapping[str, Mapping[str, Any]]) -> list[Drift]:
        unknown, found = [row for key, row in rows.items() if key not in self.usual], []
        share = sum(row["events"] for row in unknown) / sum(row["events"] for row in rows.values())
        if share > _UNKNOWN_SHARE:
            text = f"{share:.0%} of the events have names that the model never saw. Fit it on this log."
            found.append(Drift("names", None, text))
        if rows.keys().isdisjoint(map(name_key, self.conversions)):
            for name in usual_conversions(row["event"] for row in unknown):
                text = f"{name!r} is not counted as a conversion: the model was fitted on"
                found.append(Drift("names", name, f"{text} {self.conversions[0]!r}."))
        return found

    def _mix(self, rows: Mapping[str, Mapping[str, Any]]) -> list[Drift]:
        total, found = sum(row["events"] for row in rows.values()), []
        for key, (share, *_) in self.usual.items():
            if share and (share >= _COMMON or key in map(name_key, self.conversions)):
                name, count = (rows[key]["event"], rows[key]["events"]) if key in rows else (key, 0)
                fewer, more = sorted((count, share * total))
                if more > _MIX_FACTOR * fewer and share * total >= _FEWEST_EXPECTED:
                    text = f"{name!r} is {count / total:.2%} of the events, against {share:.2%} in training."
                    found.append(Drift("mix", name, f"{text} Check that it is still sent as before."))
        return found[:3]


def _amounts(row: Mapping[str, Any], usual: Usual) -> Drift | None:
    name, amounts = row["event"], row["amounts"]
    side = max("above", "below", key=row.__getitem__)
    if row[side] >= _FEWEST_AMOUNTS and (share := row[side] / amounts) > _ODD_SHARE:
        text = (
            f"{share:.0%} of the values of {name!r} are {side} the range that the model learned from, "
            f"{usual.low:,.2f} to {usual.high:,.2f}. Are they in another unit, such as cents, or currency?"
        )
        return Drift("unit" if share > _OTHER_UNIT_SHARE else "amounts", name, text)
    expected = usual.with_amount * row["events"]
    if expected >= _FEWEST_EXPECTED and amounts < expected / 2:
        text = f"Only {amounts / row['events']:.0%} of {name!r} events have a value"
        return Drift("amounts", name, f"{text}, against {usual.with_amount:.0%} in training.")
    return None


class DriftWatch:
    """Follows a stream of events, and logs each drift once a day for as long as it lasts."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._waiting: list[tuple[str, float | None]] = []
        self._tallies: list[pl.DataFrame] = []
        self._said: dict[tuple[str, str | None], float] = {}
        self._began = self._counted = time.monotonic()
        self._drifts: list[Drift] = []

    def see(self, events: Iterable[tuple[str, float | None]]) -> None:
        """Take the names and values of new events. They are counted in batches."""
        self._waiting.extend(events)
        if len(self._waiting) >= _BATCH_EVENTS or time.monotonic() - self._counted > _BATCH_SECONDS:
            self.drifts()

    def drifts(self) -> list[Drift]:
        """Say how the latest events, of a day at most, differ from the training log."""
        batch, self._waiting, self._counted = self._waiting, [], time.monotonic()
        if not batch:
            return self._drifts
        if self._counted - self._began > _WINDOW_SECONDS or self._is_full():
            self._tallies, self._began = [], self._counted
        names, values = zip(*batch, strict=True)
        events = pl.DataFrame({"event": names, "value": values}, {"event": pl.String, "value": pl.Float32})
        tally = pl.concat([*self._tallies, self._profile.tally(events)]).group_by("event").sum()
        self._tallies = [tally.top_k(_MOST_NAMES, by="events")]
        self._drifts = self._profile.drifts(self._tallies[0])
        for kind, event, text in self._drifts:
            if self._counted - self._said.get((kind, event), -math.inf) > _WINDOW_SECONDS:
                self._said[kind, event] = self._counted
                log.warning("%s", text)
        return self._drifts

    def _is_full(self) -> bool:
        return sum(tally["events"].sum() for tally in self._tallies) > _WINDOW_EVENTS
