"""Parquet files in slices, and stretches of them that another process can read for itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import files
from clickworth.tables.columns import Wanted
from clickworth.tables.named import Nesting
from clickworth.tables.table import frame_size

PARQUET_MAGIC = b"PAR1"
_SAMPLE_ROWS = 500
# A slice is decoded from the start of its row group, so slices are made larger than blocks of text.
_PARTS_PER_SLICE = 4
_LEAST_ROW_BYTES = 32
_FAULTS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


@dataclass(frozen=True)
class Span:
    """Some rows of a Parquet file, counted from 0. Without `rows`, the whole of any file."""

    path: Path
    rows: range | None = None


def spans(path: Path) -> list[Span]:
    """A Parquet file as stretches of bounded size. Any other file, or a broken one, is one span."""
    try:
        table = scan(path)
        return [Span(path, rows) for rows in _slices(_all_rows(table), table.head(_SAMPLE_ROWS).collect())]
    except _FAULTS:
        return [Span(path)]


def parquet_rows(
    file: Path | bytes, stretch: range | None, wanted: Wanted, nesting: Nesting, source: str
) -> Iterator[pl.DataFrame]:
    """Read a Parquet file, or a stretch of it, in slices. Only the wanted columns are decoded."""

    def read(rows: range) -> pl.DataFrame:
        flat = nesting.frame(table.slice(rows.start, len(rows)))
        headers = flat.collect_schema().names()
        kept = {headers[place] for place in wanted.locate(headers).values()}
        # The other columns are never decoded, and stay only to be named in messages.
        return flat.with_columns(pl.lit(None).alias(name) for name in headers if name not in kept).collect()

    try:
        table = scan(file)
        rows = _all_rows(table) if stretch is None else stretch
        yield from map(read, _slices(rows, read(rows[:_SAMPLE_ROWS])))
    except _FAULTS as error:
        raise ClickworthError(f"{source} is not a whole Parquet file.") from error


def scan(files: Path | list[Path] | bytes) -> pl.LazyFrame:
    """Scan exactly these files: by default Polars takes a name for a pattern, and a folder's for a column."""
    return pl.scan_parquet(files, glob=False, hive_partitioning=False)


def join_files(parts: list[Path], target: Path, compression: Literal["lz4", "zstd"]) -> None:
    """Join Parquet files into one, which is how a long table is written."""
    try:
        scan(parts).sink_parquet(target, compression=compression)
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
        raise OSError(str(error)) from error


def _all_rows(table: pl.LazyFrame) -> range:
    return range(table.select(pl.len()).collect().item())


def _slices(rows: range, sample: pl.DataFrame) -> Iterator[range]:
    row_bytes = max(frame_size(sample) / max(sample.height, 1), _LEAST_ROW_BYTES)
    step = int(_PARTS_PER_SLICE * files.PART_BYTES / row_bytes) + 1
    return (rows[start : start + step] for start in range(0, max(len(rows), 1), step))
