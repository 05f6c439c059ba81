"""Events as numbers, in an order that their content fixes."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.visitors.events.reading import EventLog
from clickworth.visitors.events.stages import Stage, name_key, stage_of

Array: TypeAlias = NDArray[Any]
_CONTENT = [("stage", "i2"), ("kind", "i2"), ("item", "i2"), ("page", "i2")]
_CONTENT += [("item_key", "u4"), ("page_key", "u4"), ("rank", "u8")]
STEP = np.dtype([*_CONTENT, ("time", "i8"), ("value", "f4")], align=True)
"""One event. `rank` orders those with one time; the keys tell apart items and pages that have no number."""

NONE, RARE, SAME, FIRST_LABEL = range(4)
"""The numbers of items and pages. SAME, "as in the event before", is only ever predicted."""

_MAX_KINDS, _MAX_ITEMS, _MAX_PAGES = 56, 500, 100
# A page title or an item may hold a person's name or search; one that several visitors share does not.
_MIN_VISITORS = 5


class Event(NamedTuple):
    """One event of one visitor. `time` is in microseconds since 1970, UTC."""

    time: int
    event: str
    item_id: str | None = None
    category: str | None = None
    value: float | None = None


@dataclass(frozen=True)
class Histories:
    """The events of many visitors, visitor after visitor, each in order."""

    users: pl.Series
    steps: Array
    lengths: Array

    @cached_property
    def owner(self) -> Array:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def starts(self) -> Array:
        return np.asarray(self.lengths.cumsum() - self.lengths)

    def where(self, keep: Array) -> "Histories":
        """These events, and the visitors who have any of them."""
        lengths = np.bincount(self.owner[keep], minlength=len(self.lengths))
        return Histories(self.users.filter(lengths > 0), self.steps.compress(keep), lengths[lengths > 0])

    def batches(self, visitors: int) -> Iterator["Histories"]:
        for first in range(0, len(self.lengths), visitors):
            rows, start = slice(first, first + visitors), self.starts[first]
            yield Histories(
                self.users[rows], self.steps[start : start + self.lengths[rows].sum()], self.lengths[rows]
            )

    def until(self, time: int) -> "Histories":
        return self.where(self.steps["time"] <= time)


@dataclass(frozen=True)
class Vocabulary:
    """A kind is an event's name with its stage. The first kinds, one a stage, stand for unknown names."""

    conversions: tuple[str, ...]
    kinds: tuple[tuple[str, int], ...]
    items: tuple[str, ...]
    pages: tuple[str, ...]
    values: tuple[float | None, ...]
    """The mean value of each kind's events, where most have one."""

    @classmethod
    def learn(cls, log: EventLog, conversions: Sequence[str]) -> "Vocabulary":
        keys = [name_key(name) for name in conversions]
        events = log.frame.group_by("event", "category", has_item=pl.col("item_id").is_not_null()).len()
        seen = Counter[tuple[str, int]]()
        spelling: dict[str, str] = {}
        for name, page, has_item, count in sorted(events.iter_rows(), key=lambda row: row[0]):
            key = name_key(name)
            seen[spelling.setdefault(key, name), int(stage_of(key, _spaced(page), has_item, keys))] += count
        common = sorted(seen, key=lambda kind: (-seen[kind], kind))[:_MAX_KINDS]
        kinds = (*(("", int(stage)) for stage in Stage), *common)
        items, pages = _shared(log, "item_id", _MAX_ITEMS), _shared(log, "category", _MAX_PAGES)
        value = pl.col("value")
        means = log.frame.group_by("event").agg(
            pl.when(value.is_not_null().mean() > 0.5).then(value.cast(float).mean().round(2))
        )
        values = dict(means.iter_rows())
        return cls(tuple(conversions), kinds, items, pages, tuple(values.get(name) for name, _ in kinds))

    def encode(self, events: Sequence[Event]) -> Array:
        rows = [(*self._content(e.event, e.item_id, e.category), e.time, e.value) for e in events]
        return _finished(np.array(rows, STEP))

    def histories(self, log: EventLog) -> Histories:
        labels = ("event", "item_id", "category")
        contents = log.frame.select(labels).unique().with_row_index("content")
        frame = log.frame.join(contents, on=labels, how="left", nulls_equal=True)
        known = np.array([(*self._content(*row), 0, 0) for row in contents.select(labels).iter_rows()], STEP)
        steps = known.take(frame["content"].to_numpy())
        steps["time"], steps["value"] = frame["time"].to_numpy(), frame["value"].to_numpy()
        steps = _finished(steps)
        users = frame["user_id"].unique().sort()
        visitor = frame["user_id"].cast(pl.Enum(users)).to_physical()
        keys = pl.DataFrame({"visitor": visitor, "time": steps["time"], "rank": steps["rank"]})
        order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
        return Histories(users, steps.take(order), np.bincount(visitor.to_numpy()))

    @cached_property
    def _content(self) -> Callable[[str, str | None, str | None], tuple[int, ...]]:
        conversions = {name_key(name) for name in self.conversions}
        kinds = {(name_key(name), stage): n for n, (name, stage) in enumerate(self.kinds)}
        items, pages = (
            {_spaced(label): n for n, label in enumerate(labels, FIRST_LABEL)}
            for labels in (self.items, self.pages)
        )

        @lru_cache(maxsize=100_000)
        def kind_of(name: str, page: str | None, has_item: bool) -> tuple[int, int, int]:
            key = name_key(name)
            stage = stage_of(key, page, has_item, conversions)
            return stage, kinds.get((key, stage), stage), label_key(key)

        @lru_cache(maxsize=100_000)
        def content(name: str, item: str | None, page: str | None) -> tuple[int, ...]:
            item, page = _spaced(item), _spaced(page)
            stage, kind, event_key = kind_of(name, page, bool(item))
            item_key, page_key = label_key(item), label_key(page)
            rank = stage << 61 | kind << 55 | (item_key >> 9) << 32 | (event_key ^ page_key)
            numbers = (items.get(item, RARE) if item else NONE, pages.get(page, RARE) if page else NONE)
            return stage, kind, *numbers, item_key, page_key, rank

        return content


def _spaced(text: str | None) -> str:
    return " ".join(text.split()) if text else ""


def label_key(text: str | None) -> int:
    """Give a text's stable hash, or 0 for none."""
    return zlib.crc32(_spaced(text).encode(errors="replace")) or 1 if text else 0


def _finished(steps: Array) -> Array:
    value = steps["value"]
    refund = (value < 0) & (steps["stage"] == Stage.conversion.value)
    if refund.any():
        steps["stage"][refund] = steps["kind"][refund] = Stage.other
    value[~np.isfinite(value)] = np.nan
    steps["rank"] ^= value.view("u4")
    return steps


def _shared(log: EventLog, column: str, most: int) -> tuple[str, ...]:
    visitors = log.frame.drop_nulls(column).group_by(column).agg(count=pl.col("user_id").n_unique())
    shared = visitors.filter(pl.col("count") >= _MIN_VISITORS).with_columns(pl.col(column).cast(pl.String))
    return tuple(shared.sort("count", column, descending=[True, False])[column].head(most))
