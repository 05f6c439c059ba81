"""A site's events, from any table, as one frame."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, cast

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import Column, Span, Table, TableSource, table_parts
from clickworth.tables.columns import header_key
from clickworth.tables.ids import NO_ID
from clickworth.tables.partitions import partition_values, table_files
from clickworth.tables.times import utc_times
from clickworth.visitors.durations import DAY
from clickworth.visitors.events import rules
from clickworth.visitors.events.exports import Exports, flat_records, flat_table

log = logging.getLogger(__name__)

_ALIASES = {
    "user_id": "user, visitor id, visitor, customer id, customer, client id, distinct id, uid, member id, "
    "person id, account id, cookie id, full visitor id, shopper id, buyer id, customer email, email",
    "anonymous_id": "user pseudo id, domain userid, device id",
    "timestamp": "event timestamp, event time, datetime, time stamp, ts, occurred at, created at, "
    "event date, order date, invoice date, purchase date, transaction date, visit date, date, time, day, "
    "received at",
    "time_of_day": "time",
    "event": "event name, event type, action, action type, behavior type, behaviour type, behavior, "
    "behaviour, activity, interaction, type",
    "item_id": "item, product id, product, sku, stock code, article id, content id, brand id",
    "category": "page title, title, page, page path, path, category code, category id, page location, url",
    "value": "revenue, purchase revenue, order value, order total, total, amount, sales, event value, "
    "event value in usd, price, unit price",
    "quantity": "qty",
    "currency": "currency code",
    "order_id": "order, order number, transaction id, invoice, invoice no",
    "message_id": "insert id",
}
COLUMNS = [
    Column(name, tuple(aliases.split(", ")), name == "timestamp") for name, aliases in _ALIASES.items()
]
UNIT_PRICES = ("price", "unitprice")
_ORDER_TOTALS = ("ordertotal", "ordervalue", "purchaserevenue")
_ORDER_KEY = ("user_id", "anonymous_id", "timestamp", "event", "order_id")
LARGEST_VALUE = 1e15
_EVENT_KEYS = ("event", "eventname", "eventtype")
"""These surely name events, unlike `type` or `action`."""


@dataclass(frozen=True)
class EventLog:
    """`frame` has `user_id`, `time` (microseconds since 1970), `event`, `item_id`, `category`, `value`."""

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


def read_events(
    source: EventSource, columns: Mapping[str, str] | None = None, until: int | None = None
) -> EventLog:
    """Read files, folders of files, frames or a list of dicts, and say what was understood.

    Events after `until` are dropped first, so that they have no say in who is who.
    """
    frame, left = _read_all(source, columns), rules.LeftOut()
    rules.check_start(frame["time"], until)
    frame = rules.without_repeats(rules.until(frame, until), left)
    if rules.goes_by_browser(rules.id_kinds(frame)):
        frame = rules.named_by_browser(frame)
    frame, currencies = rules.finished(frame, left)
    return EventLog(frame, rules.conclude(rules.by_hour(frame), currencies, left))


def read_rows(source: EventSource, columns: Mapping[str, str] | None = None) -> pl.DataFrame:
    """Every row as it was sent: with its repeats, and with both of its ids."""
    return rules.with_totals_shared(_read_all(source, columns))


def _read_all(source: EventSource, columns: Mapping[str, str] | None) -> pl.DataFrame:
    parts = [part for one in event_sources(source) for part in event_frames(one, columns or {})]
    say_readings((name, reading) for _, name, reading in parts)
    return pl.concat((frame for frame, _, _ in parts), how="diagonal", rechunk=False)


def say_readings(readings: Iterable[tuple[str, str]]) -> None:
    """Each way in which columns were understood, with the first source that was read so."""
    said = set()
    for name, reading in readings:
        if reading not in said:
            said.add(reading)
            log.info("%s: %s.", name, reading)


def event_sources(source: EventSource) -> list[TableSource]:
    """Each file, frame or list of events, once."""
    if isinstance(source, str | os.PathLike):
        return [*table_files(Path(source), "event files")]
    if not isinstance(source, Sequence):
        return [source]
    if not source:
        raise ClickworthError("There are no events: the list is empty.")
    if isinstance(source[0], Mapping):
        return [flat_records(cast(list[Mapping[str, Any]], source))]
    found = [one for part in source for one in event_sources(cast(TableSource, part))]
    return list({one.resolve() if isinstance(one, Path) else id(one): one for one in found}.values())


def event_frames(
    source: TableSource | Span, columns: Mapping[str, str]
) -> Iterator[tuple[pl.DataFrame, str, str]]:
    """One source's rows in parts, each with the source's name and what was understood of its columns."""
    wanted = [c for c in COLUMNS if c.name != "anonymous_id" or "user_id" not in columns]
    flat = source if isinstance(source, Span) else flat_table(source)
    ids = [["user_id"], ["anonymous_id"]]
    folder = _event_folder(source, columns)
    overrides = {name: header for name, header in columns.items() if not (folder and name == "event")}
    parts = table_parts(flat, wanted, overrides=overrides, one_of=ids, nesting=Exports())
    for number, table in enumerate(map(_with_clock, parts)):
        if folder and ("event" in columns or header_key(table.headers.get("event", "")) not in _EVENT_KEYS):
            frame = table.frame.with_columns(event=pl.lit(folder[1], pl.String))
            table = replace(table, frame=frame, headers={**table.headers, "event": folder[0]})
        if not number and "event" not in table and "value" not in columns:
            _check_events_need_no_names(table)
        yield _events(table), table.source, _reading(table)


def _event_folder(source: TableSource | Span, columns: Mapping[str, str]) -> tuple[str, str | None] | None:
    """A log that is partitioned by event has the names in its folders, and mostly not in its files."""
    path = source.path if isinstance(source, Span) else source
    keys = [header_key(columns["event"])] if "event" in columns else _EVENT_KEYS
    pairs = partition_values(path).items() if isinstance(path, Path) else ()
    return next((pair for pair in pairs if header_key(pair[0]) in keys), None)


def _reading(table: Table) -> str:
    used = ("user_id", "anonymous_id", "timestamp", "event", "item_id", "category", "value")
    found = ", ".join(f"{name} from {table.headers[name]!r}" for name in used if name in table)
    return found if "event" in table else f"{found}; no event column, so each row is a {_only_event(table)}"


def _events(table: Table) -> pl.DataFrame:
    event = table.text("event") if "event" in table else table.text("event").fill_null(_only_event(table))
    labels = {"event": event, "item_id": _ids(table, "item_id"), "category": table.text("category")}
    if "currency" in table:
        labels["currency"] = table.text("currency").str.to_uppercase()
    return pl.DataFrame(
        {name: _ids(table, name) for name in ("anonymous_id", "message_id") if name in table}
        | {"user_id": _ids(table, "user_id"), "time": utc_times(table, "timestamp").dt.epoch("us")}
        | _values(table).to_dict()
        | {name: cells.cast(pl.Categorical) for name, cells in labels.items()}
    )


def _values(table: Table) -> pl.DataFrame:
    """Each row's `value`. For rows that may be lines of orders, their `order` and whether it `is_total`."""
    value, header = table.numbers("value"), _value_header(table)
    table.reject(value.abs() > LARGEST_VALUE, "value", "is too large to be an amount of money")
    if header in UNIT_PRICES:
        return (value * table.numbers("quantity").fill_null(1)).cast(pl.Float32).to_frame()
    if "value" not in table or ("event" in table and "order_id" not in table):
        return value.cast(pl.Float32).to_frame()
    lines = pl.DataFrame([table.text(name) for name in _ORDER_KEY])
    is_total = lines["order_id"].is_not_null() & (header in _ORDER_TOTALS)
    is_line = lines["order_id"].is_not_null() | ("event" not in table)
    order = pl.select(pl.when(is_line).then(lines.hash_rows())).to_series()
    return pl.DataFrame({"value": value.cast(pl.Float32), "order": order, "is_total": is_total})


def _value_header(table: Table) -> str:
    return header_key(table.headers.get("value", ""))


def _only_event(table: Table) -> str:
    """What the rows are in a table without event names: orders, or a warehouse's table of page views."""
    is_pages = "category" in table and "anonymous_id" in table
    return "page" if is_pages and "value" not in table and "order_id" not in table else "purchase"


def _check_events_need_no_names(table: Table) -> None:
    """A column that was not recognised may hold the names, and then views would count as purchases."""
    all_read = len(table.headers) == sum(map(bool, table.all_headers))
    if "value" in table:
        is_offer = _value_header(table) in UNIT_PRICES and "quantity" not in table
        is_sparse = 2 * table.numbers("value").null_count() > table.frame.height
        is_clear = all_read or not (is_offer or is_sparse)
    else:
        is_clear = all_read and "category" not in table
    if not (is_clear or "order_id" in table or _only_event(table) == "page"):
        raise ClickworthError(
            f"{table.source} has no column for event. Its headers: {', '.join(table.all_headers[:20])}. "
            "Point to it with --column event=Header or, if each row is an order, to its amount with "
            "--column value=Header."
        )


def _ids(table: Table, name: str) -> pl.Series:
    text = table.text(name)
    if name in table and table.frame[name].dtype.is_float():  # what pandas makes of whole numbers with gaps
        text = text.str.strip_suffix(".0")
    if name != "item_id":
        rounded = text.str.contains(r"^[0-9][.,][0-9]+[eE]\+[0-9]+$")
        table.reject(rounded, name, "has lost its last digits. Export the column again, as text")
    return text.to_frame(name).select(pl.when(~pl.col(name).is_in(NO_ID)).then(name)).to_series()


def _with_clock(table: Table) -> Table:
    """A date in one column and the time of day in another are put together."""
    if "time_of_day" not in table or not header_key(table.headers["timestamp"]).endswith(("date", "day")):
        return table
    day = table.text("timestamp").str.replace(r" 00:00:00(\.0+)?$", "")
    clock = table.text("time_of_day").str.replace(r"^1899-12-3[01] ", "")  # a workbook's time alone
    if clock.str.contains(r"^[0-9]{1,7}(?:[.,][0-9]+)?$").all():  # a length of time, such as that on a page
        return table
    joined = (day + " " + clock).zip_with(clock.str.contains(r"^[0-9]{1,2}:").fill_null(False), clock)
    header = f"{table.headers['timestamp']} + {table.headers['time_of_day']}"
    frame = table.frame.with_columns(timestamp=joined.fill_null(day))
    return replace(table, frame=frame, headers={**table.headers, "timestamp": header})
