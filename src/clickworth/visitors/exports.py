"""Event files in parts of bounded size, with GA4's and Segment's nested exports made flat."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import TableSource
from clickworth.tables.files import read_bytes
from clickworth.tables.read import PandasFrame

_PART_ROWS = 500_000
_PART_LINES = 20_000
_MAX_LINE_BYTES = 10_000_000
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
_SEGMENT_CALLS = ("track", "page", "screen", "identify", "group", "alias")
_SEGMENT_TIMES = ("timestamp", "originalTimestamp", "receivedAt", "sentAt")


def flat_parts(path: Path) -> Iterator[pl.DataFrame] | None:
    """The rows of a Parquet or JSON file. None for any other file, which `read_table` reads whole.

    The content decides, because BigQuery and Segment write files without a telling suffix.
    """
    try:
        with _open(path) as file:
            start = file.read(64)
    except (OSError, EOFError, zlib.error):
        return None
    if start.startswith(b"PAR1") and path.suffix.lower() != ".gz":
        return _parquet_parts(path)
    start = b"".join(start.removeprefix(codecs.BOM_UTF8).split())
    if start.startswith(b"{"):
        return _json_parts(path)
    return _json_array(path) if start.startswith(b"[{") else None


def flat_table(source: TableSource) -> TableSource:
    """A Polars or pandas frame without an export's nesting. Anything else stays as it is."""
    if isinstance(source, pl.DataFrame):
        return _flat_frame(source)
    columns = dict(cast(PandasFrame, source).items()) if hasattr(source, "iloc") else {}
    if _NESTED & columns.keys():
        columns = {name: cells.astype(object).where(cells.notna(), None) for name, cells in columns.items()}
        return flat_records(
            [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        )
    return source


def _flat_frame(frame: pl.DataFrame) -> pl.DataFrame:
    if _is_ga4(frame.schema):
        return frame.select(_ga4_columns(frame.schema))
    if isinstance(frame.schema.get("properties"), pl.Struct):
        return flat_records(frame.to_dicts())
    return frame


def flat_records(records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise ClickworthError(f"Event {number} of the list is not a dict.")
    if records and _is_ga4_record(records[0]):
        return _ga4_frame(
            "\n".join(json.dumps(record, default=_plain) for record in records).encode(), "The table"
        )
    rows = [_segment_row(record) if _is_segment(record) else record for record in records]
    keys = dict.fromkeys(key for row in rows for key in row)
    cells = {key: [_text(row.get(key)) for row in rows] for key in keys}
    return pl.DataFrame(cells, schema=dict.fromkeys(keys, pl.String))


def _text(cell: object) -> str | None:
    if isinstance(cell, float):  # what pandas makes of whole numbers with gaps
        return str(cell).removesuffix(".0")
    return None if cell is None else str(cell)


def _plain(cell: object) -> object:
    """For JSON: pandas holds nested lists as arrays."""
    return cell.tolist() if hasattr(cell, "tolist") else str(cell)


def _open(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _parquet_parts(path: Path) -> Iterator[pl.DataFrame]:
    try:
        rows = pl.scan_parquet(path, glob=False)
        count, schema = rows.select(pl.len()).collect().item(), rows.collect_schema()
        if _is_ga4(schema):
            rows = rows.select(_ga4_columns(schema))
        for start in range(0, max(count, 1), _PART_ROWS):
            yield _flat_frame(rows.slice(start, _PART_ROWS).collect())
    except (pl.exceptions.PolarsError, OSError) as error:
        raise ClickworthError(f"{path} is not a whole Parquet file.") from error


def _json_parts(path: Path) -> Iterator[pl.DataFrame]:
    try:
        with _open(path) as file:
            lines = enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1)
            while part := list(islice(lines, _PART_LINES)):
                if part := [(number, line) for number, line in part if line.strip()]:
                    yield _json_frame(part, path)
    except (OSError, EOFError, zlib.error) as error:
        raise ClickworthError(f"{path} cannot be read to its end. Download or pack it again.") from error


def _json_array(path: Path) -> Iterator[pl.DataFrame]:
    """One list of events, as BigQuery's console saves results."""
    try:
        records = json.loads(read_bytes(path), parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise ClickworthError(f"{path}, line {getattr(error, 'lineno', 1)}: not valid JSON.") from error
    if not all(isinstance(record, dict) for record in records):
        raise ClickworthError(f"{path} must hold a list of events, each in braces.")
    yield flat_records(records)


def _json_frame(lines: list[tuple[int, bytes]], path: Path) -> pl.DataFrame:
    if not _is_ga4_record(_record(*lines[0], path)):
        return flat_records([_record(number, line, path) for number, line in lines])
    content = b"".join(line for _, line in lines).removeprefix(codecs.BOM_UTF8)
    try:
        return _ga4_frame(content, str(path))
    except ClickworthError:
        for number, line in lines:  # a broken line is the likelier cause, and can be named
            _record(number, line, path)
        raise


def _ga4_frame(lines: bytes, source: str) -> pl.DataFrame:
    try:
        return _flat_frame(pl.read_ndjson(lines, schema=_GA4_SCHEMA))
    except pl.exceptions.PolarsError as error:
        raise ClickworthError(f"{source} starts like GA4's export, but has rows of another shape.") from error


def _record(number: int, line: bytes, path: Path) -> Mapping[str, Any]:
    try:
        record = json.loads(line, parse_int=str, parse_float=str)  # long ids keep every digit
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise ClickworthError(f"{path}, line {number}: not valid JSON. Each line must hold one whole event.")
    return record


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


def _is_segment(record: Mapping[str, Any]) -> bool:
    nested = isinstance(record.get("properties"), Mapping)
    return ("anonymousId" in record or "userId" in record) and (
        nested or record.get("type") in _SEGMENT_CALLS
    )


def _segment_row(call: Mapping[str, Any]) -> dict[str, Any]:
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
