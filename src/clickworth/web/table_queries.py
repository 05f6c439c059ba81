"""Filtering and sorting all the rows of a result's table. This runs in the background process."""

from functools import lru_cache
from pathlib import Path

import polars as pl
import polars.selectors as cs

from clickworth.errors import ClickworthError
from clickworth.tables import csv_bytes
from clickworth.tables.write import FORMULA_START
from clickworth.web.errors import NotFound
from clickworth.web.jobs import Job
from clickworth.web.tables import NUMBER_FORMATS, SOURCE_WORDS, TABLES, RowPage, RowQuery, TableName


def page(job: Job, name: TableName, query: RowQuery) -> bytes:
    """Give some of the matching rows, as JSON."""
    rows = _matching(job, name, query)
    shown = rows.slice(query.offset, query.limit).to_dicts()
    return RowPage(total=rows.height, rows=shown).model_dump_json().encode()


def download(job: Job, name: TableName, query: RowQuery) -> bytes:
    """Give all the matching rows as CSV, under the page's own headings."""
    labels = {column.key: column.label for column in TABLES[name]} | {"low": "80% range, from"}
    rows = _matching(job, name, query)
    return csv_bytes(rows.rename(labels, strict=False), bom=True)


def _matching(job: Job, name: TableName, query: RowQuery) -> pl.DataFrame:
    if not (path := job.files / f"{name}.csv").exists():
        raise NotFound("This result has no such table.")
    rows = _read(path, name, path.stat().st_mtime_ns)
    if wanted := query.filter.strip().lower():
        cells = (cs.string() - cs.by_name("currency", require_all=False)).str.to_lowercase()
        rows = rows.filter(pl.any_horizontal(cells.str.contains(wanted, literal=True)))
    if not query.sort:
        return rows
    if query.sort not in rows:
        raise ClickworthError(f"This table has no column {query.sort!r}. It has: {', '.join(rows.columns)}.")
    key = rows[query.sort]
    key = key.str.to_lowercase() if key.dtype == pl.String else key
    return rows.sort(pl.lit(key), descending=query.descending, nulls_last=True, maintain_order=True)


@lru_cache(maxsize=2)
def _read(path: Path, name: TableName, _modified: int) -> pl.DataFrame:
    text = pl.read_csv(path, infer_schema=False)
    if "visited" in text and "read" not in text:  # as 0.2.0 stored an audience
        text = text.with_columns(read="visited")

    def cells(key: str, format: str) -> pl.Expr:
        if format in NUMBER_FORMATS or key == "high":
            return pl.col(key).cast(pl.Int64 if format == "count" else pl.Float64)
        if format == "source":
            return pl.col(key).replace(SOURCE_WORDS)
        return pl.col(key).str.replace(f"^'({FORMULA_START})", "${1}")

    return text.select(cells(key, format) for key, _, format in TABLES[name] if key in text)
