"""Any frame as CSV, JSON Lines, Parquet or a workbook."""

import gzip
import io
from pathlib import Path

import polars as pl
import polars.selectors as cs

from clickworth.errors import ClickworthError
from clickworth.storage import write_atomically
from clickworth.tables.files import suffix_of

FORMULA_START = r"\s*[=+\-@]"
FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")
_SHEET_ROWS, _SHEET_CELL_LENGTH = 1_048_575, 32_767


def csv_bytes(frame: pl.DataFrame, *, separator: str = ",", bom: bool = False) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front; `read_table` removes it."""
    text = pl.col(pl.String)
    risky = text.str.contains(f"^{FORMULA_START}") & ~text.str.contains(r"^-[0-9]+$")
    safe = _flat(frame).with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())
    buffer = io.BytesIO()
    safe.write_csv(buffer, separator=separator, include_bom=bom)
    return buffer.getvalue()


def render_table(frame: pl.DataFrame, form: str) -> bytes:
    if form in ("csv", "tsv"):
        return csv_bytes(frame, separator="," if form == "csv" else "\t")
    buffer = io.BytesIO()
    if form == "jsonl":
        frame.write_ndjson(buffer)
    elif form == "parquet":
        frame.write_parquet(buffer)
    else:
        _write_workbook(_flat(frame), buffer)
    return buffer.getvalue()


def format_of(path: Path) -> str:
    form = suffix_of(path).removeprefix(".")
    if form not in FORMATS:
        raise ClickworthError(f"Cannot tell a format from {path.name!r}. End it in .{', .'.join(FORMATS)}.")
    return form


def write_table(frame: pl.DataFrame, path: str | Path, form: str | None = None) -> None:
    """Save atomically, by default in the format that the suffix names."""
    path = Path(path)
    content = render_table(frame, form or format_of(path))
    write_atomically(path, gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(cs.list().cast(pl.List(pl.String)).list.join("; "))


def _write_workbook(frame: pl.DataFrame, buffer: io.BytesIO) -> None:
    from xlsxwriter import Workbook

    too_long = any(
        (column.str.len_chars() > _SHEET_CELL_LENGTH).any() for column in frame.select(cs.string())
    )
    if frame.height > _SHEET_ROWS or too_long:
        raise ClickworthError(
            "The result has more rows or longer cells than a workbook holds. Save it as .csv."
        )
    with Workbook(buffer, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        frame.write_excel(book, autofit=True, dtype_formats={pl.Float64: "General", pl.Float32: "General"})
