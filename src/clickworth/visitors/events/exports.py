"""GA4's and Segment's nested exports, made flat."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import TableSource
from clickworth.tables.named import Nesting, Records, Rows
from clickworth.tables.read import PandasFrame

_GA4_MARKS = {"event_name", "user_pseudo_id", "event_timestamp"}
_NESTED = {"event_params", "properties"}
_PARAMETER = pl.Struct({"key": pl.String, "value": pl.Struct({"string_value": pl.String})})
# BigQuery writes whole numbers to JSON in quotes, so everything is read as text.
_GA4_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(sorted({*_GA4_MARKS, "user_id", "event_value_in_usd"}), pl.String()),
        "event_params": pl.List(_PARAMETER),
        "ecommerce": pl.Struct({"purchase_revenue_in_usd": pl.String}),
        "items": pl.List(pl.Struct({"item_id": pl.String})),
    }
)
_TEXT_TYPES = {str, type(None)}
_SEGMENT_CALLS = ("track", "page", "screen", "identify", "group", "alias")
_SEGMENT_TIMES = ("timestamp", "originalTimestamp", "receivedAt", "sentAt")


class Exports(Nesting):
    """Flattens the parts of an event file."""

    def lines(self, text: str) -> pl.DataFrame | None:
        """GA4's rows are large, and Polars reads only the fields that count."""
        try:
            first = json.loads(text[: text.index("\n")])
            is_ga4 = isinstance(first, dict) and _is_ga4_record(first)
            return _ga4_frame(text.encode()) if is_ga4 else None
        except (ValueError, RecursionError, ClickworthError):
            return None  # the slow way names the line

    def records(self, records: Records) -> Rows:
        return _flat_rows(records)

    def frame(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return _flat_frame(rows)


def flat_table(source: TableSource) -> TableSource:
    """A Polars or pandas frame without an export's nesting. Anything else stays as it is."""
    if isinstance(source, pl.DataFrame):
        return _flat_frame(source.lazy()).collect()
    columns = dict(cast(PandasFrame, source).items()) if hasattr(source, "iloc") else {}
    if _NESTED & columns.keys():
        columns = {name: cells.astype(object).where(cells.notna(), None) for name, cells in columns.items()}
        return flat_records(
            [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        )
    return source


def _flat_frame(rows: pl.LazyFrame) -> pl.LazyFrame:
    schema = rows.collect_schema()
    if _is_ga4(schema):
        return rows.select(_ga4_columns(schema))
    if isinstance(schema.get("properties"), pl.Struct):
        return flat_records(rows.collect().to_dicts()).lazy()
    return rows


def flat_records(records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """Records as rows of text. Segment's calls and GA4's events give the fields that count."""
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise ClickworthError(f"Event {number} of the list is not a dict.")
    rows = _flat_rows(records)
    if isinstance(rows, pl.DataFrame):
        return rows
    keys = dict.fromkeys(key for row in rows for key in row)
    return pl.DataFrame({key: [row.get(key) for row in rows] for key in keys}, dict.fromkeys(keys, pl.String))


def _flat_rows(records: Records) -> Rows:
    if _is_ga4_record(next(filter(None, records), {})):
        return _ga4_frame("\n".join(json.dumps(record, default=_plain) for record in records).encode())
    return [_as_text(segment_row(record) if is_segment(record) else record) for record in records]


def _as_text(row: Mapping[str, Any]) -> Mapping[str, Any]:
    if _TEXT_TYPES.issuperset(map(type, row.values())):
        return row
    return {key: cell if type(cell) is str else _text(cell) for key, cell in row.items()}


def _text(cell: object) -> str | None:
    if isinstance(cell, float):  # what pandas makes of whole numbers with gaps
        return str(cell).removesuffix(".0")
    return None if cell is None else str(cell)


def _plain(cell: object) -> object:
    """For JSON: pandas holds nested lists as arrays."""
    return cell.tolist() if hasattr(cell, "tolist") else str(cell)


def _ga4_frame(lines: bytes) -> pl.DataFrame:
    try:
        return pl.read_ndjson(lines, schema=_GA4_SCHEMA).select(_ga4_columns(_GA4_SCHEMA))
    except pl.exceptions.PolarsError as error:
        raise ClickworthError("The events start like GA4's export, but some have another shape.") from error


def _is_ga4_record(record: Mapping[str, Any]) -> bool:
    return record.keys() >= _GA4_MARKS and isinstance(record.get("event_params"), list | np.ndarray)


def _is_ga4(schema: pl.Schema) -> bool:
    return schema.keys() >= _GA4_MARKS and isinstance(schema.get("event_params"), pl.List)


def _ga4_columns(schema: pl.Schema) -> list[pl.Expr]:
    """Values are taken in dollars, the one currency that GA4 gives for every order."""
    field = pl.element().struct.field
    title = field("value").struct.field("string_value").filter(field("key") == "page_title")
    columns = [pl.col(name) for name in sorted(schema.keys() & {*_GA4_MARKS, "user_id"})]
    columns.append(pl.col("event_params").list.eval(title).list.first().alias("page_title"))
    if "items" in schema:
        item = pl.col("items").list.first().struct.field("item_id").cast(pl.String)
        columns.append(item.replace("(not set)", None))
    values = [pl.col("ecommerce").struct.field("purchase_revenue_in_usd")] if "ecommerce" in schema else []
    values += [pl.col("event_value_in_usd")] if "event_value_in_usd" in schema else []
    if values:
        columns += [pl.coalesce(values).alias("event_value_in_usd"), pl.lit("USD").alias("currency")]
    return columns


def is_segment(record: Mapping[str, Any]) -> bool:
    return ("anonymousId" in record or "userId" in record) and (
        record.get("type") in _SEGMENT_CALLS or isinstance(record.get("properties"), Mapping)
    )


def segment_row(call: Mapping[str, Any]) -> dict[str, Any]:
    properties = _mapping(call.get("properties"))
    products = properties.get("products")
    product = _mapping(products[0]) if isinstance(products, list) and products else properties
    page = _mapping(_mapping(call.get("context")).get("page"))
    return {
        "userId": call.get("userId"),
        "anonymousId": call.get("anonymousId"),
        "messageId": call.get("messageId"),
        "timestamp": _first(call, *_SEGMENT_TIMES),
        "event": _first(call, "event", "type"),
        "product_id": _first(product, "product_id", "productId", "sku"),
        "title": properties.get("title") or page.get("title") or call.get("name") or properties.get("path"),
        "revenue": _first(properties, "revenue", "total", "value", "price"),
        "currency": properties.get("currency"),
    }


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _first(record: Mapping[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)
