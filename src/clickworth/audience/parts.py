"""A table in parts of bounded size, so that one larger than memory can be indexed."""

import gzip
import json
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import Column, Table, TableSource, read_table
from clickworth.tables.files import suffix_of
from clickworth.tables.table import ROW

PART_BYTES = 64_000_000
LARGE_BYTES = 150_000_000
"""Up to this size a file goes whole to the table reader, which forgives far more."""
_USUAL_PACKING = 5
_SAMPLE_ROWS = 500
_CELL_BYTES = 16

_Part = pl.DataFrame | list[Mapping[str, Any]]


def table_parts(
    source: TableSource,
    columns: Sequence[Column],
    overrides: Mapping[str, str] | None,
    one_of: Sequence[Sequence[str]] = (),
) -> Iterator[Table]:
    """What `read_table` gives, a part at a time."""
    if not (isinstance(source, str | os.PathLike) and _is_large(path := Path(source))):
        yield read_table(source, columns, overrides=overrides, one_of=one_of)
        return
    rows_before = int(suffix_of(path) in (".csv", ".tsv"))
    for part in _parts(path):
        try:
            table = read_table(part, columns, overrides=overrides, one_of=one_of)
        except ClickworthError as error:
            raise ClickworthError(str(error).replace("the table", str(path), 1)) from None
        yield replace(table, source=str(path), frame=table.frame.with_columns(pl.col(ROW) + rows_before))
        rows_before += len(part)


def _is_large(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.suffix.lower() == ".parquet":  # its size says little of what it unpacks to
        return True
    size = path.stat().st_size * (_USUAL_PACKING if path.suffix.lower() == ".gz" else 1)
    return size > LARGE_BYTES and suffix_of(path) in (".csv", ".tsv", ".jsonl", ".ndjson")


def _parts(path: Path) -> Iterator[_Part]:
    try:
        if path.suffix.lower() == ".parquet":
            yield from _slices(pl.scan_parquet(path, glob=False))
            return
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            read = _delimited if suffix_of(path) in (".csv", ".tsv") else _records
            yield from read(cast(IO[bytes], file))
    except (pl.exceptions.PolarsError, OSError, ValueError, EOFError, zlib.error) as error:
        raise ClickworthError(
            f"Cannot read {path}: {str(error).splitlines()[0][:200]}. A large table must be whole: "
            "Parquet, JSON Lines, or UTF-8 CSV with its header on the first line."
        ) from error


def _slices(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    sample = table.head(_SAMPLE_ROWS).collect()
    row_bytes = sample.estimated_size() / max(sample.height, 1) + _CELL_BYTES * sample.width
    step = max(int(PART_BYTES / row_bytes), 1)
    for start in range(0, max(table.select(pl.len()).collect().item(), 1), step):
        yield table.slice(start, step).collect()


def _delimited(file: IO[bytes]) -> Iterator[pl.DataFrame]:
    header = file.readline()
    separator = max(",\t;|", key=header.decode().count)
    while lines := file.readlines(PART_BYTES):
        block = bytearray(b"".join([header, *lines]))
        quotes = block.count(b'"')
        while quotes % 2 and len(block) < 2 * PART_BYTES and (line := file.readline()):  # inside a cell
            block += line
            quotes += line.count(b'"')
        yield pl.read_csv(bytes(block), separator=separator, infer_schema=False)


def _records(file: IO[bytes]) -> Iterator[list[Mapping[str, Any]]]:
    # Numbers stay as written, so that long ids keep every digit. Records weigh several times their text.
    while lines := file.readlines(PART_BYTES // 4):
        records = b",".join(line for line in lines if line.strip())
        yield json.loads(b"[%b]" % records, parse_int=str, parse_float=str)
