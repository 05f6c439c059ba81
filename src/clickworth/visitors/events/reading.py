"""A site's events, from any table, as one frame."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias, cast

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import TableSource
from clickworth.tables.partitions import partition_values, table_files
from clickworth.visitors.durations import DAY
from clickworth.visitors.events import rules
from clickworth.visitors.events.layouts import CLICK_IDS
from clickworth.visitors.events.orders import with_buyers
from clickworth.visitors.events.parts import Reading, event_parts
from clickworth.visitors.events.stages import OPT_OUT, name_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EventLog:
    """`frame` has `user_id`, `time` (microseconds since 1970), `event`, `item_id`, `category`, `value` and
    `order_id`. An order is one event, whose value is net of refunds."""

    frame: pl.DataFrame
    currency: str | None

    @property
    def start(self) -> int:
        return cast(int, self.frame["time"].min())

    @property
    def end(self) -> int:
        return cast(int, self.frame["time"].max())

    @property
    def has_dates_only(self) -> bool:
        return (self.frame["time"] % DAY).n_unique() <= 2  # a local midnight moves with summer time

    def orders(self, conversions: Iterable[str]) -> pl.DataFrame:
        """List the orders among the events with these names: `user_id, time, order_id, value`, by time."""
        keys = set(map(name_key, conversions))
        names = [name for name in self.frame["event"].unique() if name_key(name) in keys]
        orders = self.frame.filter(pl.col("event").is_in(names), pl.col("value").fill_null(0) >= 0)
        return orders.select("user_id", "time", "order_id", "value").sort(pl.all())

    def until(self, time: int) -> "EventLog":
        """The events up to and including `time`."""
        rules.check_start(self.frame["time"], time)
        return replace(self, frame=rules.until(self.frame, time))

    def without_strays(self) -> "EventLog":
        first, last = rules.usual_period(rules.by_hour(self.frame))
        if first <= self.start and self.end <= last:
            return self
        left = rules.LeftOut()
        near = rules.keep(self.frame, pl.col("time").is_between(first, last), rules.STRAY, left)
        rules.report(left)
        return replace(self, frame=near)


EventSource: TypeAlias = TableSource | Sequence[TableSource]
Conversions: TypeAlias = str | Sequence[str] | None


@dataclass(frozen=True)
class People:
    """A log, and what it says of who its visitors are. `user_id` names a visitor as it does in the log."""

    log: EventLog
    links: pl.DataFrame
    """`user_id, account, time, trusted`: when a visitor was first seen with an account. A link is not
    `trusted` if only events without the token show it."""
    clicks: pl.DataFrame
    """`user_id, time, kind, click_id`: when each click on an ad was first seen. `kind` is `gclid`, `msclkid`
    or `fbclid`. Those who opted out have none."""
    opted_out: frozenset[str]
    """Their ids as visitors, and their accounts."""


def read_events(
    source: EventSource,
    columns: Mapping[str, str] | None = None,
    until: int | None = None,
    *,
    conversions: Conversions = None,
) -> EventLog:
    """Read files, folders of files, frames or a list of dicts, and say what was understood.

    Events after `until` are dropped first, so that they have no say in who is who. `conversions` names the
    events that are orders, if their names are not usual ones.

    >>> line = {"user_id": "ann", "timestamp": "2025-03-01", "order_id": "A1", "total": 90}
    >>> read_events([line | {"sku": "tent"}, line | {"sku": "pegs"}]).orders(["purchase"])["value"].to_list()
    [90.0]
    """
    return _finished(_attributed(source, reading_of(columns, conversions), until))


def read_people(
    source: EventSource,
    columns: Mapping[str, str] | None = None,
    until: int | None = None,
    *,
    conversions: Conversions = None,
) -> People:
    """Read as `read_events` does, and keep the visitors' accounts, clicks on ads and opt-outs."""
    rows = _attributed(source, reading_of(columns, conversions, with_clicks=True), until)
    optional = {"has_token": pl.Boolean(), "opted_out": pl.Boolean()} | dict.fromkeys(CLICK_IDS, pl.String())
    known = rules.with_columns_of(rows, optional).drop_nulls(["user_id", "time"])
    out = known.filter(pl.col("opted_out") | (pl.col("event") == OPT_OUT))
    out = out.select(pl.col("user_id").append(pl.col("account")).unique().drop_nulls())
    links = (
        known.drop_nulls("account")
        .group_by("user_id", "account")
        .agg(pl.min("time"), trusted=pl.col("has_token").fill_null(True).any())
    )
    clicks = (
        known.filter(pl.any_horizontal(pl.col(CLICK_IDS).is_not_null()))
        .join(out, on="user_id", how="anti")
        .select("user_id", "time", *CLICK_IDS)
        .unpivot(CLICK_IDS, index=["user_id", "time"], variable_name="kind", value_name="click_id")
        .drop_nulls()
        .sort("time", "user_id", "kind", "click_id")
        .unique(["kind", "click_id"], keep="first", maintain_order=True)
    )
    return People(
        _finished(rows), links.sort("time", "user_id", "account"), clicks, frozenset(out["user_id"])
    )


def read_rows(
    source: EventSource, columns: Mapping[str, str] | None = None, *, conversions: Conversions = None
) -> pl.DataFrame:
    """Every row as it was sent: with both of its ids, its click ids, and each line of an order."""
    rows = _read_all(source, reading_of(columns, conversions, with_clicks=True))
    is_order = pl.col("kind").is_not_null()
    orders = rules.without_overlap(rows.filter(is_order))
    return pl.concat([rows.filter(~is_order), orders]).drop("kind", "source")


def reading_of(
    columns: Mapping[str, str] | None, conversions: Conversions, *, with_clicks: bool = False
) -> Reading:
    """Gather the options of a reading from the forms in which users give them."""
    names = (conversions,) if isinstance(conversions, str) else tuple(conversions or ())
    return Reading(columns or {}, tuple(filter(None, names)), with_clicks)


def _attributed(source: EventSource, reading: Reading, until: int | None) -> pl.DataFrame:
    """The rows, each under its visitor's `user_id`, with the `account` that it stated."""
    rows = _read_all(source, reading)
    rules.check_start(rows["time"], until)
    rows = rules.until(rows, until).with_columns(account="user_id")
    attribution = rules.Attribution.of(rules.senders(rows), reading.conversions)
    rows = attribution.apply(rows)
    return with_buyers(rows) if attribution.joins_orders else rows


def _finished(rows: pl.DataFrame) -> EventLog:
    left = rules.LeftOut()
    frame, currencies = rules.finished(rows, left)
    return EventLog(frame, rules.conclude(rules.by_hour(frame), currencies, left))


def _read_all(source: EventSource, reading: Reading) -> pl.DataFrame:
    parts = [part for one in event_sources(source) for part in event_parts(one, reading)]
    log_readings((part.source, part.understood) for part in parts)
    return pl.concat((part.rows for part in parts), how="diagonal", rechunk=False)


def log_readings(readings: Iterable[tuple[str, str]]) -> None:
    """Each way in which columns were understood, with the first source that was read so."""
    said = set()
    for name, reading in readings:
        if reading not in said:
            said.add(reading)
            log.info("%s: %s.", name, reading)


def event_sources(source: EventSource) -> list[TableSource]:
    """Each file, frame or list of events, once. A copy of a file under another name is left out too."""
    found = list(
        {one.resolve() if isinstance(one, Path) else id(one): one for one in _listed(source)}.values()
    )
    sizes = {one: one.stat().st_size for one in found if isinstance(one, Path) and one.is_file()}
    shared = {size for size, count in Counter(sizes.values()).items() if count > 1}
    first: dict[object, Path] = {}
    for path in (path for path, size in sizes.items() if size in shared):
        with path.open("rb") as file:
            content = (hashlib.file_digest(file, "sha256").digest(), *partition_values(path).items())
        if (original := first.setdefault(content, path)) is not path:
            log.info("Left out %s, which is a copy of %s.", path, original)
            found = [one for one in found if one is not path]
    return found


def _listed(source: EventSource) -> list[TableSource]:
    if isinstance(source, str | os.PathLike):
        return [*table_files(Path(source), "event files")]
    if not isinstance(source, Sequence):
        return [source]
    if not source:
        raise ClickworthError("There are no events: the list is empty.")
    if isinstance(source[0], Mapping):
        return [cast(TableSource, source)]
    return [one for part in source for one in _listed(cast(TableSource, part))]
