"""One source's rows, a part at a time, with their cells understood."""

import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.tables import Span, Table, TableSource, table_parts
from clickworth.tables.columns import MissingColumns, header_key
from clickworth.tables.ids import GUEST_NUMBER, MISSING, NO_ID
from clickworth.tables.partitions import partition_values
from clickworth.tables.times import utc_times
from clickworth.visitors.events import layouts
from clickworth.visitors.events.exports import Exports, as_text, decoded, from_properties, named_field
from clickworth.visitors.events.orders import names_order
from clickworth.visitors.events.stages import order_kind

LARGEST_VALUE = 1e15
_EVENT_KEYS = ("event", "eventname", "eventtype")
"""These surely name events, unlike `type` or `action`."""
_CLICK_COLUMNS = ("url", *layouts.CLICK_IDS)
_ID_COLUMNS = ("user_id", "anonymous_id", "guest_id")
_STATUSES = ("status", "payment_status")
_ORDER_COLUMNS = (*_STATUSES, "cancelled", "refunded_amount")
_ROUNDED = r"^[0-9][.,][0-9]+[eE]\+[0-9]+$"
_SERVER_LOG = re.compile(r"'\S+ \S+ \S+ \[\d\d/\w{3}/\d")
_AMOUNT = re.compile(
    r"^(?!.*(?:item|quantity|qty|count|refund|weight)).*(?:total|amount|revenue|price|spend)", re.IGNORECASE
)
_NEARLY_ALL, _FEW_REPEATS, _MANY_VISITORS = 0.9, 3, 10


@dataclass(frozen=True)
class Reading:
    """How a log is to be read."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The user's own header, or path, for a column."""
    conversions: tuple[str, ...] = ()
    """The events that count as orders, besides those with usual names."""
    with_clicks: bool = False


class Part(NamedTuple):
    """Some rows of a log, under our own column names."""

    rows: pl.DataFrame
    source: str
    understood: str
    """Which header was taken for what."""


def event_parts(source: TableSource | Span, reading: Reading) -> Iterator[Part]:
    """Read a source in parts of bounded size. A part has only those optional columns that the source has."""
    folder = _event_folder(source, reading.columns)
    columns = {name: header for name, header in reading.columns.items() if not (folder and name == "event")}
    unwanted = () if reading.with_clicks else tuple(name for name in _CLICK_COLUMNS if name not in columns)
    unwanted += ("anonymous_id", "guest_id") if "user_id" in columns else ()
    path = source.path if isinstance(source, Span) else source
    origin = zlib.crc32(str(path).encode(errors="replace")) if isinstance(path, Path) else id(path) % 2**32
    exports = Exports(list(columns.values()), unwanted)
    tables = _tables(source, columns, unwanted, exports)
    for number, table in enumerate(map(_without_regions, map(_with_clock, tables))):
        is_named = header_key(table.headers.get("event", "")) in _EVENT_KEYS
        if folder and ("event" in reading.columns or not is_named):
            frame = table.frame.with_columns(event=pl.lit(folder[1], pl.String))
            table = replace(table, frame=frame, headers={**table.headers, "event": folder[0]})
        if not number and "event" not in table and "value" not in columns:
            _check_events_need_no_names(table)
            _check_orders_have_no_amounts(table)
        rows = _rows(table, reading, exports.is_nested).with_columns(source=pl.lit(origin, pl.UInt32))
        yield Part(rows, table.source, _understood(table, exports.layout, columns))
    if exports.is_nested and not (isinstance(source, Span) and source.rows):
        for lacking in sorted({*columns.values()} - exports.found):
            if not any(
                header_key(lacking) == header_key(one) != "" for one in table.all_headers if one != lacking
            ):
                problem = "No event in {source} has {field!r}. Give {@columns} a path like properties.total."
                raise ClickworthError(Message(problem, source=table.source, field=lacking))


def mentioned(path: Path, ids: Collection[str], columns: Mapping[str, str]) -> set[str]:
    """Find which of the ids name a visitor in a file. One that is no table of visitors names none."""
    named = {name: header for name, header in columns.items() if name in _ID_COLUMNS}
    wanted = [
        replace(column, required=False)
        for column in layouts.COLUMNS
        if column.name in (*_ID_COLUMNS, "properties")
    ]
    found: set[str] = set()
    for overrides in ({}, named) if named else ({},):
        with suppress(ClickworthError):
            for part in table_parts(path, wanted, overrides=overrides, nesting=Exports(overrides.values())):
                table = _with_properties(part, {}, ())
                for cells in (_ids(table, name, [], strict=False) for name in _ID_COLUMNS):
                    found.update(cells.filter(cells.is_in(list(ids))))
    return found


def _tables(
    source: TableSource | Span, columns: Mapping[str, str], unwanted: tuple[str, ...], exports: Exports
) -> Iterator[Table]:
    wanted = [column for column in layouts.COLUMNS if column.name not in unwanted or column.name in columns]
    flat = source if isinstance(source, Span) else exports.in_memory(source)

    def opened(overrides: Mapping[str, str]) -> Iterator[Table]:
        ids = [["user_id"], ["anonymous_id"]]
        tables = table_parts(flat, wanted, overrides=overrides, one_of=ids, nesting=exports)
        return chain([next(tables)], tables)

    holders = tuple(f"{holder}." for holder in layouts.PROPERTY_HOLDERS)
    inner = {name: path for name, path in columns.items() if path.startswith(holders)}
    try:
        return (_with_properties(table, {}, unwanted) for table in opened(columns))
    except MissingColumns as error:
        if _SERVER_LOG.match(error.headers):
            raise ClickworthError(
                f"{error.source} is a web server's access log, which shows neither who a visitor is nor what "
                "they bought. Export your orders, or your analytics tool's events."
            ) from error
        if not inner:
            raise
    # In a CSV file, the properties are one cell of JSON.
    outer = {name: header for name, header in columns.items() if name not in inner}
    holder = next(iter(inner.values())).partition(".")[0]
    return (_with_properties(table, inner, unwanted) for table in opened(outer | {"properties": holder}))


def _with_properties(table: Table, paths: Mapping[str, str], unwanted: tuple[str, ...]) -> Table:
    """Take what the table's own columns lack from its column of JSON."""
    if "properties" not in table or table.frame["properties"].dtype != pl.String:
        return table
    holder, rows, taken = table.headers["properties"], [], {*table.headers, *unwanted}
    for properties in map(decoded, table.frame["properties"]):
        own = {name: cell for name, cell in from_properties(properties).items() if name not in taken}
        if "price" in own and "value" not in table:
            own.setdefault("value", None)
        record = dict.fromkeys(layouts.PROPERTY_HOLDERS, properties)
        rows.append(own | {name: named_field(record, path) for name, path in paths.items()})
    names = dict.fromkeys(name for row in rows for name in row)
    cells = (pl.Series(name, [as_text(row.get(name)) for row in rows], pl.String) for name in names)
    headers = {**table.headers, **{name: paths.get(name, holder) for name in names}}
    return replace(table, frame=table.frame.with_columns(cells), headers=headers)


def _event_folder(source: TableSource | Span, columns: Mapping[str, str]) -> tuple[str, str | None] | None:
    """A log that is partitioned by event has the names in its folders, and mostly not in its files."""
    path = source.path if isinstance(source, Span) else source
    keys = [header_key(columns["event"])] if "event" in columns else _EVENT_KEYS
    pairs = partition_values(path).items() if isinstance(path, Path) else ()
    return next((pair for pair in pairs if header_key(pair[0]) in keys), None)


def _understood(table: Table, layout: str | None, columns: Mapping[str, str]) -> str:
    used = ["user_id", "anonymous_id", "timestamp", "event", "item_id", "category", "value", "order_id"]
    if "order_id" in table or "event" not in table:
        used += ["variant", "status", "payment_status", "refunded_amount"]
    found = [
        f"{name} from {table.headers[name]!r}" for name in (columns if layout else used) if name in table
    ]
    said = ", ".join([f"read as {layout}'s export", *found] if layout else found)
    return said if "event" in table else f"{said}; no event column, so each row is a {_only_event(table)}"


def _rows(table: Table, reading: Reading, is_nested: bool) -> pl.DataFrame:
    table = _with_lines_filled(table)
    event = table.text("event") if "event" in table else table.text("event").fill_null(_only_event(table))
    labels = {"event": event, "item_id": _ids(table, "item_id", MISSING), "category": table.text("category")}
    if "currency" in table:
        labels["currency"] = table.text("currency").str.to_uppercase()
    rows = pl.DataFrame(
        _visitors(table)
        | {"time": utc_times(table, "timestamp").dt.epoch("us")}
        | {name: cells.cast(pl.Categorical) for name, cells in labels.items()}
        | {name: _flags(table, name) for name in ("has_token", "opted_out") if name in table}
        | ({"message_id": _exact(_ids(table, "message_id", NO_ID), table)} if "message_id" in table else {})
        | (_clicks(table) if reading.with_clicks else {})
    )
    names = rows["event"].unique().drop_nulls()
    kinds = {name: kind for name in names if (kind := order_kind(name, reading.conversions)) is not None}
    named = rows["event"].replace_strict(kinds, default=None, return_dtype=pl.Int8) if kinds else None
    rows = rows.with_columns(kind=pl.lit(None, pl.Int8) if named is None else named)
    rows = rows.with_columns(**_order_fields(table, rows["kind"].is_not_null()))
    return _with_amounts(_with_variants(rows, table), table, is_nested)


def _with_variants(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Two sizes of one product in an order are two items, or the second would pass for a repeat."""
    if "variant" not in table or "order_id" not in rows:
        return rows
    item, variant = pl.col("item_id").cast(pl.String), pl.col("variant")
    is_further = names_order(rows) & (variant != variant.min().over("order_id", "item_id"))
    named = pl.when(is_further).then(pl.format("{} ({})", item, variant)).otherwise(item)
    rows = rows.with_columns(variant=_ids(table, "variant", MISSING, strict=False).fill_null(""))
    return rows.with_columns(item_id=named.cast(pl.Categorical)).drop("variant")


def _with_lines_filled(table: Table) -> Table:
    """Some exports name the customer and the time on the first line of an order alone."""
    if "order_id" not in table or "event" in table or not table.frame["timestamp"].has_nulls():
        return table
    order_id = pl.col("order_id")
    continues = pl.col("timestamp").is_null() & (order_id == order_id.shift()).fill_null(False)
    first_line = pl.when(~continues).then(pl.int_range(pl.len())).forward_fill()
    names = [name for name in ("timestamp", "user_id", "anonymous_id", "guest_id") if name in table]
    return replace(table, frame=table.frame.with_columns(pl.col(names).gather(first_line)))


def _visitors(table: Table) -> dict[str, pl.Series]:
    found = {"user_id": _exact(_ids(table, "user_id", NO_ID), table)}
    is_till = "event" not in table and header_key(table.headers.get("anonymous_id", "")) == "deviceid"
    if "anonymous_id" in table and not (is_till and "user_id" in table and _only_event(table) == "purchase"):
        found["anonymous_id"] = _exact(_ids(table, "anonymous_id", NO_ID), table)
        if header_key(table.headers.get("user_id", "")).endswith(
            "distinctid"
        ):  # the browser's, until a log-in
            is_browser = found["user_id"].str.strip_prefix("$device:") == found["anonymous_id"]
            found["user_id"] = found["user_id"].set(is_browser.fill_null(False), None)
    for name, ids in found.items():
        plain = ids.str.strip_suffix(".0")  # pandas saves whole numbers so, if some are missing
        if _zero_is_everyone(plain, table):
            found[name] = ids.set((plain == GUEST_NUMBER).fill_null(False), None)
    if "guest_id" in table and "anonymous_id" not in found:
        found["user_id"] = found["user_id"].fill_null(_ids(table, "guest_id", NO_ID, strict=False))
    return found


def _zero_is_everyone(ids: pl.Series, table: Table) -> bool:
    """Visitor 0 is real only if they look like any other, in a log that could be numbered from 0."""
    if not (rows := (ids == GUEST_NUMBER).sum()):
        return False
    if (
        "guest_id" in table
        and _ids(table, "guest_id", NO_ID, strict=False).filter(ids == GUEST_NUMBER).n_unique() > 1
    ):
        return True
    others = ids.filter(ids != GUEST_NUMBER).unique_counts()
    if others.is_empty():
        return False
    is_numbered, stands_out = (ids == "1").any(), rows > 2 * (others.quantile(0.99, "higher") or 0)
    if "event" not in table or "order_id" in table:
        return stands_out or not is_numbered
    return stands_out and (len(others) >= _MANY_VISITORS or not is_numbered)


def _order_fields(table: Table, is_order: pl.Series) -> dict[str, pl.Series]:
    """The status of orders alone is read, as other events may use these headers for other things."""
    cells = (pl.when(is_order).then(name) for name in _ORDER_COLUMNS if name in table)
    found, orders = {}, replace(table, frame=table.frame.with_columns(cells))
    if "order_id" in table:
        ids = _ids(table, "order_id", MISSING, strict=False)
        # Ids that a spreadsheet has rounded would make different orders look like repeats.
        found["order_id"] = pl.select(pl.when(~ids.str.contains(_ROUNDED)).then(ids)).to_series()
    statuses = [_ids(orders, name, MISSING, strict=False) for name in _STATUSES if name in table]
    stated = [_each(status, layouts.is_cancelled) for status in statuses]
    stated += [_flags(orders, "cancelled")] if "cancelled" in table else []
    if stated:
        found["cancelled"] = pl.select(pl.max_horizontal(stated)).to_series()
    if "refunded_amount" in table:
        found["refunded_amount"] = orders.numbers("refunded_amount").abs().cast(pl.Float32)
    return found


def _with_amounts(rows: pl.DataFrame, table: Table, is_nested: bool) -> pl.DataFrame:
    """Add each row's `value`, and for orders whether it `is_line`: the amount of that line alone."""
    value, header = table.numbers("value"), header_key(table.headers.get("value", ""))
    is_line: pl.Series | bool = True
    if header in layouts.UNIT_PRICES:
        value *= table.numbers("quantity").fill_null(1)
    elif "is_line" in table:
        is_line = _flags(table, "is_line")
    elif header not in layouts.LINE_AMOUNTS:
        is_line = header not in layouts.ORDER_TOTALS and _are_line_amounts(rows, value, table)
    if "price" in table and (
        is_nested or "value" not in table or header in ("properties", "eventproperties")
    ):
        is_line = value.is_null() | is_line
        value = value.fill_null(_line_prices(table))
    table.reject(
        value.abs() > LARGEST_VALUE,
        "value" if "value" in table else "price",
        "is too large to be an amount of money",
    )
    rows = rows.with_columns(value=value.cast(pl.Float32), is_line=is_line)
    return rows.with_columns(
        is_line=pl.when(pl.all_horizontal(pl.col("kind", "value").is_not_null())).then("is_line")
    )


def _are_line_amounts(rows: pl.DataFrame, value: pl.Series, table: Table) -> pl.Series | bool:
    """Under a header such as `amount`, values are totals if nearly every order has one on all its lines."""
    has_id = rows["order_id"].is_not_null() if "order_id" in rows else False
    is_order = rows["kind"].is_not_null() & value.is_not_null()
    keys = [name for name in ("user_id", "anonymous_id", "time", "kind", "order_id") if name in rows]
    lines = rows.select(*keys, "item_id", value=value).filter(is_order)
    is_several = lines.select(pl.struct(keys).hash()).to_series().is_duplicated()
    orders = (
        lines.filter(is_several)
        .group_by(keys)
        .agg(amounts=pl.n_unique("value"), items=pl.n_unique("item_id"))
    )
    if (orders["items"] > 1).any():  # other rows may be mere repeats
        orders = orders.filter(pl.col("items") > 1)
    if orders.is_empty():
        return ~has_id if isinstance(has_id, pl.Series) else True
    if "price" in table:
        several = table.filter(is_order).filter(is_several)
        if _nearly_all((_line_prices(several) - several.numbers("value")).abs() < 0.01):
            return True
    if not _nearly_all(orders["amounts"] == 1):
        return True
    is_repeated = orders.height > 1 and is_several.sum() - orders.height >= _FEW_REPEATS
    is_clear = is_repeated and lines["value"].n_unique() > 1
    return False if is_clear else ~has_id if isinstance(has_id, pl.Series) else True


def _nearly_all(flags: pl.Series) -> bool:
    return flags.sum() >= _NEARLY_ALL * len(flags)


def _line_prices(table: Table) -> pl.Series:
    return table.numbers("price") * table.numbers("quantity").fill_null(1)


def _clicks(table: Table) -> dict[str, pl.Series]:
    """An ad's click id has a column of its own, or stands in the page's address."""
    addresses = [_ids(table, name, MISSING, strict=False) for name in ("url", "category") if name in table]
    found = {}
    for name in layouts.CLICK_IDS:
        own = _ids(table, name, NO_ID, strict=False).str.extract(f"^({layouts.CLICK_ID})$")
        inside = (cells.str.extract(f"[?&]{name}=({layouts.CLICK_ID})(?:[&#]|$)") for cells in addresses)
        found[name] = pl.select(pl.coalesce(own, *inside)).to_series()
    return {name: ids for name, ids in found.items() if ids.count()}


def _only_event(table: Table) -> str:
    """What the rows are in a table without event names: orders, or a warehouse's table of page views."""
    is_pages = "category" in table and "anonymous_id" in table
    return "page" if is_pages and "value" not in table and "order_id" not in table else "purchase"


def _check_events_need_no_names(table: Table) -> None:
    """A column that was not recognised may hold the names, and then views would count as purchases."""
    all_read = len(table.headers.keys() - _STATUSES) >= sum(map(bool, table.all_headers))
    if "value" in table:
        is_offer = header_key(table.headers["value"]) in layouts.UNIT_PRICES and "quantity" not in table
        is_sparse = 2 * table.numbers("value").null_count() > table.frame.height
        is_clear = all_read or not (is_offer or is_sparse)
    else:
        is_clear = all_read and "category" not in table
    if not (is_clear or "order_id" in table or _only_event(table) == "page"):
        problem = (
            "{source} has no column for event. Its headers: {headers}. Point to it with {@columns} "
            "event=Header or, if each row is an order, to its amount with {@columns} value=Header."
        )
        raise ClickworthError(
            Message(problem, source=table.source, headers=", ".join(table.all_headers[:20]))
        )


def _check_orders_have_no_amounts(table: Table) -> None:
    """Orders would each count as 1 if the header of their amounts were not recognised."""
    unread = [header for header in table.all_headers if header not in table.headers.values()]
    amounts = [header for header in unread if _AMOUNT.search(header)]
    if amounts and "value" not in table and "price" not in table:
        problem = "{source} may have its amounts under {headers}. Point to them with {@columns} value=Header."
        raise ClickworthError(Message(problem, source=table.source, headers=" or ".join(map(repr, amounts))))


def _ids(table: Table, name: str, placeholders: list[str], *, strict: bool = True) -> pl.Series:
    """Unless `strict`, a column of lists or objects is taken for one of another meaning, and is empty."""
    if name in table and not strict and table.frame[name].dtype.is_nested():
        table = replace(table, headers={})
    text = table.text(name)
    if name not in table:
        return text
    if table.frame[name].dtype.is_float():  # what pandas makes of whole numbers with gaps
        text = text.str.strip_suffix(".0")
    return text.to_frame(name).select(pl.when(~pl.col(name).is_in(placeholders)).then(name)).to_series()


def _exact(ids: pl.Series, table: Table) -> pl.Series:
    table.reject(
        ids.str.contains(_ROUNDED), ids.name, "has lost its last digits. Export the column again, as text"
    )
    return ids


def _flags(table: Table, name: str) -> pl.Series:
    return _each(_ids(table, name, MISSING, strict=False), layouts.is_set)


def _each(cells: pl.Series, test: Callable[[str], bool]) -> pl.Series:
    return cells.is_in([cell for cell in cells.unique().drop_nulls() if test(cell)])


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


def _without_regions(table: Table) -> Table:
    """`State` is part of an address, unless some cell of it says that an order was cancelled."""
    if header_key(table.headers.get("status", "")) != "state":
        return table
    if _each(_ids(table, "status", MISSING, strict=False), layouts.is_cancelled).any():
        return table
    return replace(table, headers={name: own for name, own in table.headers.items() if name != "status"})
