"""Any frame as CSV, JSON Lines, Parquet or a workbook."""

import gzip
import io
import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import polars as pl
import polars.selectors as cs

from clickworth.errors import ClickworthError
from clickworth.storage import partial_beside, remove_partials, write_atomically, writing
from clickworth.tables.files import PART_BYTES, suffix_of
from clickworth.tables.parquet import join_files

FORMULA_START = r"[\s\x00]*[=+\-@＝＋－＠]"
FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")
_SHEET_ROWS, _SHEET_CELL_LENGTH = 1_048_575, 32_767
_SENTENCE = r"^[+\-@]\S*\s.*\p{L}\s+\S"
# A function call, a command for another program, or a link to another file.
_RUNNABLE = r"(?s)\w\(|\|.*!|[\\\]].*!"


def csv_bytes(
    frame: pl.DataFrame,
    *,
    separator: str = ",",
    bom: bool = False,
    header: bool = True,
    sentences: Collection[str] = (),
) -> bytes:
    """Write a frame as CSV.

    Text that a spreadsheet would run as a formula gets an apostrophe in front; `read_table` removes it.

    In the columns named by `sentences`, one that cannot run, such as "@ann thanks for this", stays as it is.
    """
    flat = _flat(frame)
    safe = flat.with_columns(_guarded(name, name in sentences) for name in flat.select(cs.string()).columns)
    safe.columns = (
        pl.DataFrame({"name": safe.columns}, {"name": pl.String})
        .select(_guarded("name", False))["name"]
        .to_list()
    )
    buffer = io.BytesIO()
    safe.write_csv(buffer, separator=separator, include_bom=bom, include_header=header)
    return buffer.getvalue()


def _guarded(name: str, spares_sentences: bool) -> pl.Expr:
    text = pl.col(name)
    risky = text.str.contains(f"^{FORMULA_START}") & ~text.str.contains(r"^-[0-9]+$")
    if spares_sentences:
        risky &= ~text.str.contains(_SENTENCE) | text.str.contains(_RUNNABLE)
    return pl.when(risky).then("'" + text).otherwise(text).alias(name)


def render_table(frame: pl.DataFrame, form: str, *, header: bool = True) -> bytes:
    """Write a frame in one of the `FORMATS`."""
    if form in ("csv", "tsv"):
        return csv_bytes(frame, separator="," if form == "csv" else "\t", header=header)
    buffer = io.BytesIO()
    if form == "jsonl":
        frame.write_ndjson(buffer)
    elif form == "parquet":
        frame.write_parquet(buffer)
    else:
        _write_workbook(_flat(frame), buffer)
    return buffer.getvalue()


def format_of(path: Path) -> str:
    """Tell the format from a file's suffix."""
    form = suffix_of(path).removeprefix(".")
    if form not in FORMATS:
        raise ClickworthError(f"Cannot tell a format from {path.name!r}. End it in .{', .'.join(FORMATS)}.")
    return form


def write_table(frames: pl.DataFrame | Iterable[pl.DataFrame], path: str | Path) -> int:
    """Save a frame or its parts atomically, as the suffix says. Returns the number of rows."""
    path, heights = Path(path), []
    form = format_of(path)

    def counted(parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for part in parts:
            heights.append(part.height)
            yield part

    if isinstance(frames, pl.DataFrame):
        blocks: Iterable[bytes] = (render_table(frame, form) for frame in counted([frames]))
    elif form == "parquet":
        blocks = _parquet_blocks(counted(frames), path)
    elif form == "xlsx":
        blocks = [render_table(_one_sheet(counted(frames)), form)]
    else:
        blocks = (render_table(part, form, header=not number) for number, part in enumerate(counted(frames)))
    if path.suffix.lower() == ".gz":  # packed blocks may follow each other
        blocks = (gzip.compress(block, compresslevel=6, mtime=0) for block in blocks)
    remove_partials(path)
    write_atomically(path, blocks)
    return sum(heights)


def _parquet_blocks(parts: Iterable[pl.DataFrame], path: Path) -> Iterator[bytes]:
    """Yield one Parquet file made of these parts, which wait on disk beside `path`."""
    folder, saved = partial_beside(path), []
    try:
        with writing(path):
            folder.mkdir(mode=0o700)
        for number, part in enumerate(parts):
            saved.append(folder / str(number))
            with writing(path):
                saved[-1].write_bytes(render_table(part, "parquet"))
        with writing(path):
            join_files(saved, folder / "whole", "zstd")
            with (folder / "whole").open("rb") as file:
                yield from iter(lambda: file.read(PART_BYTES), b"")
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _one_sheet(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    kept = []
    for part in parts:
        kept.append(part)
        if sum(map(len, kept)) > _SHEET_ROWS:
            break  # enough to be refused
    return pl.concat(kept)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Turn lists and categories into plain strings."""
    return frame.with_columns(
        (cs.list() | cs.array()).cast(pl.List(pl.String)).list.join("; "),
        (cs.categorical() | cs.enum()).cast(pl.String),
    )


def _write_workbook(frame: pl.DataFrame, buffer: io.BytesIO) -> None:
    from xlsxwriter import Workbook

    too_long = any(
        (column.str.len_chars() > _SHEET_CELL_LENGTH).any() for column in frame.select(cs.string())
    )
    if frame.height > _SHEET_ROWS or too_long:
        raise ClickworthError(
            "The result has more rows or longer cells than a workbook holds. Save it as .csv."
        )
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with Workbook(buffer, options) as book:
        sheet = book.add_worksheet()
        # Whatever the options say, xlsxwriter takes "{=...}" for a formula.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        # A workbook knows no time zones.
        in_utc = cs.datetime(time_zone="*").dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        frame.with_columns(in_utc).write_excel(
            book, sheet, autofit=True, dtype_formats={pl.Float64: "General", pl.Float32: "General"}
        )
