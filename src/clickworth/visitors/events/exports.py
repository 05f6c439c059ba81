"""Nested exports made flat, by the paths of their layouts."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any, cast

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import TableSource
from clickworth.tables.columns import header_key
from clickworth.tables.named import Nesting, Records, Rows
from clickworth.tables.read import PandasFrame
from clickworth.visitors.events.layouts import (
    GA4,
    PROPERTIES,
    PROPERTY_HOLDERS,
    RECORD_LAYOUTS,
    Layout,
)
from clickworth.visitors.events.stages import REFUND, order_kind

Record = Mapping[str, Any]

_TEXT_TYPES = {str, type(None)}
_OBJECTS, _LISTS = (dict, Mapping), (list, np.ndarray)  # pandas holds nested lists as arrays
_ALWAYS = dict.fromkeys(("user_id", "timestamp", "event", "category", "value"))
"""A part in which no record has one of these must still have its column."""
_GA4_LIST = re.compile(r'"event_params"\s*:\s*\[')
_GA4_PAIRS = ("event_params", "user_properties")
_GA4_VALUES = ("string_value", "int_value", "double_value", "float_value")


class Exports(Nesting):
    """Flattens the parts of one source. `paths` are the fields that the user named, which may be nested.

    `unwanted` columns are not built where that saves time.
    """

    def __init__(self, paths: Collection[str] = (), unwanted: Collection[str] = ()) -> None:
        self._paths = paths
        self._ga4 = {name: own for name, own in GA4.fields.items() if name not in unwanted}
        self.layout: str | None = None
        """The name of the layout that the records were last seen to have."""
        self.is_nested = False
        self.found: set[str] = set()
        """The paths at which some record had a value."""

    def lines(self, text: str) -> pl.DataFrame | None:
        """GA4's rows are large, and Polars reads only the fields that count."""
        with suppress(ValueError, RecursionError, ClickworthError):  # the slow way names the line
            first = json.loads(text[: text.index("\n")])
            if (
                isinstance(first, dict)
                and GA4.marks[0] <= {*first, "event_params"}
                and _GA4_LIST.search(text)
            ):
                return self._ga4_lines(text.encode())
        return None

    def records(self, records: Records) -> Rows:
        if any(isinstance(r.get("event_params"), _LISTS) and GA4.marks[0] <= r.keys() for r in records):
            return self._ga4_lines("\n".join(json.dumps(one, default=_plain) for one in records).encode())
        return list(map(self._row, records))

    def frame(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        schema = rows.collect_schema()
        if GA4.marks[0] <= schema.keys() and isinstance(schema["event_params"], pl.List):
            return self._ga4_frame(rows)
        if any(schema.get(name) in (pl.Struct, pl.String) for name in PROPERTY_HOLDERS):
            return self._listed(rows.collect().to_dicts()).lazy()
        nested = {path: _column_at(schema, path) for path in self._paths if path not in schema}
        return rows.with_columns(cells.alias(path) for path, cells in nested.items() if cells is not None)

    def in_memory(self, source: TableSource) -> TableSource:
        """Flatten a Polars or pandas frame or a list of dicts. A path stays as it is."""
        if isinstance(source, pl.DataFrame):
            return self.frame(source.lazy()).collect()
        if isinstance(source, Sequence) and not isinstance(source, str):
            return self._listed(source)
        columns = dict(cast(PandasFrame, source).items()) if hasattr(source, "iloc") else {}
        holders = {"event_params", *PROPERTY_HOLDERS, *(p.partition(".")[0] for p in self._paths if "." in p)}
        if holders.isdisjoint(columns):
            return source
        cells = (column.astype(object).where(column.notna(), None) for column in columns.values())
        return self._listed([dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)])

    def _listed(self, records: Records) -> pl.DataFrame:
        for number, record in enumerate(records, 1):
            if not isinstance(record, Mapping):
                raise ClickworthError(f"Event {number} of the list is not a dict.")
        rows = self.records(records)
        if isinstance(rows, pl.DataFrame):
            return rows
        keys = dict.fromkeys(key for row in rows for key in row)
        return pl.DataFrame({k: [row.get(k) for row in rows] for k in keys}, dict.fromkeys(keys, pl.String))

    def _row(self, record: Record) -> Record:
        record = with_objects(record)
        row, layout = flat_record(record)
        if row is not record:
            self.is_nested, self.layout = True, layout or self.layout
        for path in self._paths:
            if (cell := named_field(record, path)) is not None or self.is_nested or "." in path:
                row = {**row, path: row.get(path) if cell is None else cell}
                if row[path] is not None:
                    self.found.add(path)
        if _TEXT_TYPES.issuperset(map(type, row.values())):
            return row
        return {key: cell if type(cell) is str else as_text(cell) for key, cell in row.items()}

    def _ga4_lines(self, lines: bytes) -> pl.DataFrame:
        named = (path if "." in path else f"event_params.{path}" for path in self._paths)
        plain = (path for path in self._paths if "." not in path and path not in _GA4_PAIRS)
        schema = _ga4_schema([*(path for own in self._ga4.values() for path in own), *named, *plain])
        try:
            flat = self._ga4_frame(pl.read_ndjson(lines, schema=schema).lazy()).collect()
        except pl.exceptions.PolarsError as error:
            raise ClickworthError(
                "The events start like GA4's export, but some have another shape."
            ) from error
        self.is_nested = True
        self.found.update(path for path in self._paths if path in flat and flat[path].count())
        return flat

    def _ga4_frame(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        self.layout, schema = GA4.name, rows.collect_schema()
        named = {path: (path, f"event_params.{path}", *self._ga4.get(path, ())) for path in self._paths}
        columns = {"currency": pl.lit("USD")}
        for name, paths in (self._ga4 | named).items():
            if found := [cells for path in paths if (cells := _column_at(schema, path)) is not None]:
                columns[name] = pl.coalesce(found)
        return rows.select(**columns)


def flat_record(record: Record) -> tuple[Record, str | None]:
    """Give a nested record's fields under our names, and its layout's name. A flat one is given back.

    >>> properties = {"time": 5, "distinct_id": "u", "Amount": 9}
    >>> row, layout = flat_record({"event": "Buy", "properties": properties})
    >>> layout, row["user_id"], row["value"]
    ('Mixpanel', 'u', 9)
    """
    for layout, nested_marks in _candidates(tuple(record)):
        is_call = not layout.types or record.get("type") in layout.types
        if (is_call or isinstance(record.get(layout.properties), _OBJECTS)) and all(
            _at(record, path) is not None for path in nested_marks
        ):
            return _by_layout(record, layout), layout.name
    for holder in PROPERTY_HOLDERS:
        if isinstance(properties := record.get(holder), _OBJECTS):
            # These are the last headers to be tried, so a field of the record itself comes first.
            own = {
                f"{holder}.{PROPERTIES[name][0]}": cell for name, cell in from_properties(properties).items()
            }
            return {key: cell for key, cell in record.items() if key != holder} | own, None
    return record, None


def with_objects(record: Record) -> Record:
    """Decode properties that are written as JSON text, as warehouses and PostHog's exports have them."""
    for holder in PROPERTY_HOLDERS:
        if type(record.get(holder)) is str:
            return {**record, holder: decoded(record[holder])}
    return record


def decoded(text: str | None) -> Record:
    """Read a JSON object, keeping numbers as written. Anything else has no fields."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text or "", parse_int=str, parse_float=str), dict):
            return found
    return {}


def from_properties(properties: Record) -> dict[str, Any]:
    """Find our fields among the properties that a site gave an event."""
    found = {}
    for name, key in _property_keys(tuple(properties)):
        if name not in found and (cell := properties[key]) not in (None, ""):
            found[name] = cell
    return found


def named_field(record: Record, path: str) -> Any:
    """Find a field that the user named: by its key, by a path with dots, or among the properties."""
    for steps in ((path,), _steps(path), *((holder, *_steps(path)) for holder in PROPERTY_HOLDERS)):
        if (cell := _at(record, steps)) is not None:
            return cell
    return None


def as_text(cell: object) -> str | None:
    """Write a cell as a text file would hold it."""
    if isinstance(cell, float):  # what pandas makes of whole numbers with gaps
        return str(cell).removesuffix(".0")
    return None if cell is None else str(cell)


def _by_layout(record: Record, layout: Layout) -> dict[str, Any]:
    properties = record.get(layout.properties)
    row = _ALWAYS | (from_properties(properties) if isinstance(properties, _OBJECTS) else {})
    row |= _first_values(record, layout.fields.items())
    row |= _first_values(record, (pair for pair in layout.otherwise.items() if row.get(pair[0]) is None))
    event = str(row["event"])
    if row["value"] is None and order_kind(event) == REFUND and "cancel" not in event.lower():
        row["value"] = _worth_of(_at(properties, ["products"]))
    browser = row.get("anonymous_id")
    if browser is not None and row["user_id"] in (browser, f"$device:{browser}"):
        row["user_id"] = None  # until a log-in, Mixpanel and PostHog repeat the browser's id as the person's
    return row


def _worth_of(products: Any) -> float | None:
    """A partial refund may list its products and state no total."""
    with suppress(TypeError, ValueError, KeyError):
        return sum(float(one["price"]) * float(one.get("quantity") or 1) for one in products) or None
    return None


def _first_values(record: Record, fields: Iterable[tuple[str, tuple[str, ...]]]) -> dict[str, Any]:
    found = {}
    for name, paths in fields:
        for path in paths:
            if (cell := _at(record, _steps(path)) if "." in path else record.get(path)) is not None:
                found[name] = cell
                break
    return found


def _at(cell: Any, steps: Sequence[str]) -> Any:
    for step in steps:
        if isinstance(cell, _LISTS):
            cell = cell[0] if len(cell) else None
        if cell is None or not isinstance(cell, _OBJECTS):
            return None
        cell = cell.get(step)
    return cell


@lru_cache(256)
def _steps(path: str) -> tuple[str, ...]:
    return tuple(path.split("."))


@lru_cache(256)
def _candidates(keys: tuple[str, ...]) -> list[tuple[Layout, list[tuple[str, ...]]]]:
    """The layouts whose plain marks are among the keys, each with its nested marks."""
    return [
        (layout, [_steps(mark) for mark in marks if "." in mark])
        for layout in RECORD_LAYOUTS
        for marks in layout.marks
        if all("." in mark or mark in keys for mark in marks)
    ]


@lru_cache(256)
def _property_keys(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    present = {header_key(str(key)[:40]): key for key in reversed(keys)}
    return [(name, present[key]) for name, own in PROPERTIES.items() for key in own if key in present]


def _plain(cell: object) -> object:
    return cell.tolist() if hasattr(cell, "tolist") else str(cell)


def _ga4_schema(paths: Iterable[str]) -> pl.Schema:
    """BigQuery writes whole numbers to JSON in quotes, so everything is read as text."""
    tree: dict[str, Any] = {}
    for path in paths:
        reduce(lambda branch, step: branch.setdefault(step, {}), _steps(path), tree)

    def kind(name: str, branch: dict[str, Any]) -> pl.DataType:
        if name in _GA4_PAIRS:
            values = pl.Struct(dict.fromkeys(_GA4_VALUES, pl.String))
            return pl.List(pl.Struct({"key": pl.String, "value": values}))
        own = pl.Struct({key: kind(key, twig) for key, twig in branch.items()}) if branch else pl.String()
        return pl.List(own) if name == "items" else own

    return pl.Schema({name: kind(name, branch) for name, branch in tree.items()})


def _column_at(schema: pl.Schema, path: str) -> pl.Expr | None:
    """The cells at a path, if the schema has it. In a list of keys and values, a step names the key."""
    first, *steps = _steps(path)
    cells, kind = pl.col(first), cast(Any, schema.get(first))
    for step in steps:
        is_list = isinstance(kind, pl.List)
        fields = _fields(kind.inner if is_list else kind)
        if is_list and fields.keys() == {"key", "value"}:
            pair = pl.element().struct.field
            value = cells.list.eval(pair("value").filter(pair("key").cast(pl.String) == step)).list.first()
            forms = [value.struct.field(name).cast(pl.String) for name in _fields(fields["value"])]
            return pl.coalesce(forms[: len(_GA4_VALUES)]) if forms else value
        cells, kind = (cells.list.first() if is_list else cells).struct.field(step), fields.get(step)
    return None if kind is None or kind.is_nested() else cells


def _fields(kind: object) -> Mapping[str, Any]:
    return kind.to_schema() if isinstance(kind, pl.Struct) else {}
