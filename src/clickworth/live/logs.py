"""Past logs into the store, and the kept events out of it."""

import logging
import math
from collections.abc import Iterator, Mapping

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.live import histories, people
from clickworth.live.backend import Backend
from clickworth.live.rows import CLOCK_TOLERANCE, CONTROL_CHARACTER, Entry, Row, keyed, now
from clickworth.tables.times import UTC_TIME
from clickworth.text.counts import counted
from clickworth.visitors.events.layouts import CLICK_IDS
from clickworth.visitors.events.reading import EventSource, read_rows
from clickworth.visitors.events.stages import OPT_OUT

log = logging.getLogger(__name__)

_AMOUNTS = ("value", "refunded_amount")
_SCHEMA = pl.Schema(
    dict.fromkeys(Row.__struct_fields__, pl.String())
    | {"time": pl.Int64()}
    | dict.fromkeys(_AMOUNTS, pl.Float64())
    | dict.fromkeys(("has_token", "is_line", "cancelled"), pl.Boolean())
)
_ROWS_PER_PART = 50_000


def log_entries(
    source: EventSource, columns: Mapping[str, str] | None, currency: str | None, conversions: tuple[str, ...]
) -> Iterator[list[Entry]]:
    """A log's events in parts, with all of a holder's in one."""
    rows = read_rows(source, columns, conversions=conversions)
    if "opted_out" in rows:
        opt_outs = rows.filter("opted_out").unique(pl.col("^(user|anonymous)_id$"))
        rows = pl.concat([rows, opt_outs.with_columns(event=pl.lit(OPT_OUT, pl.Categorical))])
    frame = _storable(rows)
    _check_currency(frame, currency)
    # The order fills a store's index page by page, and keeps the earlier of two with one message id.
    frame = frame.with_columns(holder=pl.coalesce("anonymous_id", "user_id")).sort("holder", "time")
    part: list[Row] = []
    for cells in frame.drop("holder").iter_rows():
        row = Row(*cells)
        if len(part) >= _ROWS_PER_PART and row.holder != part[-1].holder:
            yield keyed(part, is_whole_log=True)
            part = []
        part.append(row)
    yield keyed(part, is_whole_log=True)


def exported(backend: Backend) -> Iterator[pl.DataFrame]:
    """At least one frame, in the columns that `visitors fit` reads."""
    rows, withdrawn = list[Row](), set[str]()
    for holders in backend.holders():
        withdrawn |= people.withdrawn(backend, holders)
        for read in histories.read(backend, dict.fromkeys(holders, 0), math.inf).values():
            rows += sorted(read.rows, key=lambda row: row.time)
        if len(rows) >= _ROWS_PER_PART:
            yield _frame(rows, withdrawn)
            rows = []
    yield _frame(rows, withdrawn)


def _frame(rows: list[Row], withdrawn: set[str]) -> pl.DataFrame:
    frame = pl.DataFrame({name: [getattr(row, name) for row in rows] for name in _SCHEMA}, _SCHEMA)
    is_out = pl.coalesce("anonymous_id", "user_id").is_in(list(withdrawn))
    frame = frame.with_columns(*(pl.when(~is_out).then(name) for name in CLICK_IDS), opted_out=is_out)
    return frame.with_columns(pl.col("time").cast(UTC_TIME)).rename({"time": "timestamp"})


def _storable(frame: pl.DataFrame) -> pl.DataFrame:
    # By way of text, a single-precision 19.99 does not become 19.989999771118164.
    frame = frame.with_columns(pl.col(name).cast(pl.String) for name in _AMOUNTS if name in frame)
    frame = frame.select(
        (pl.col(name) if name in frame else pl.lit(None)).cast(kind).alias(name)
        for name, kind in _SCHEMA.items()
    )
    ids = pl.concat_str("anonymous_id", "user_id", ignore_nulls=True)
    faults = {
        "with no user id": ids == "",
        "with a control character in an id": ids.str.contains(CONTROL_CHARACTER.pattern),
        "with no time": pl.col("time").is_null(),
        "with no event name": pl.col("event").is_null(),
        "dated in the future": pl.col("time") > now() + CLOCK_TOLERANCE,
    }
    for fault, rows in faults.items():
        if count := frame.select(rows.sum()).item():
            log.warning("Left out %s %s.", counted(count, "row"), fault)
            frame = frame.filter(~rows)
    if frame.is_empty():
        raise ClickworthError(
            "There are no events to load: no row has a user id, a past time and an event name."
        )
    return frame


def _check_currency(frame: pl.DataFrame, currency: str | None) -> None:
    used = {*frame["currency"].filter(frame["value"] != 0).unique(), currency} - {None}
    if len(used) > 1:
        names = ", ".join(sorted(map(str, used))[:10])
        raise ClickworthError(f"The log and the model have values in {names}. Convert them to one currency.")
