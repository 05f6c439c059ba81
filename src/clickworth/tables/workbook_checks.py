"""What is checked before a workbook is opened: that it is one, and that it fits in memory.

The workbook library holds a sheet as one full rectangle, with a copy of the text in each cell, and ends the
process if that is too much.
"""

import io
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from string import ascii_uppercase

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables.files import too_large

MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_SHEET_CELLS = 50_000_000
_BLOCK_BYTES = 8_000_000
# A cell that is only formatted closes its own tag. A cell's text may be a number in the list of shared texts.
_FILLED_CELL = r' r="[A-Z]{1,3}[0-9]{1,9}"(?:[^>]*[^>/])?>(?:<v>[0-9]{1,9}<)?'
_SHARED_TEXTS = "xl/sharedStrings.xml"
_TRIAL = f"""
import contextlib, sys, fastexcel
with contextlib.suppress(ImportError, ValueError):  # Windows and macOS have no such limit
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, ({2 * MAX_WORKBOOK_BYTES},) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
fastexcel.read_excel(sys.stdin.buffer.read())
"""
TRIAL_SECONDS = 60


def check_old_workbook(content: bytes, source: str) -> None:
    """Try an .xls file in another process: it has no checksum, and one wrong byte can ask for all memory."""
    try:
        command = [sys.executable, "-P", "-c", _TRIAL]
        subprocess.run(command, input=content, capture_output=True, timeout=TRIAL_SECONDS, check=True)
    except subprocess.SubprocessError as error:
        raise not_a_workbook(source) from error


def check_archive(content: bytes, source: str) -> None:
    """Refuse a ZIP file that is no workbook, or that would not fit in memory."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_kind(archive.namelist(), source)
            size = sum(entry.file_size for entry in archive.infolist())
            if size > MAX_WORKBOOK_BYTES or size + _text_bytes(archive, source) > MAX_WORKBOOK_BYTES:
                raise too_large(f"{source}, once unpacked,", MAX_WORKBOOK_BYTES)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise not_a_workbook(source) from error


def not_a_workbook(source: str) -> ClickworthError:
    """Make the error for a workbook that cannot be opened."""
    return ClickworthError(
        f"{source} is not a workbook that can be opened. Remove any password, or save it as CSV."
    )


def _check_kind(names: list[str], source: str) -> None:
    if any(name.endswith((".iwa", "Index.zip")) for name in names):
        raise ClickworthError(f"{source} is in Apple's own format. In Numbers, use File > Export To > CSV.")
    if not any(name.lower().startswith("xl") or name == "content.xml" for name in names):
        raise ClickworthError(
            f"{source} is a ZIP archive, not a workbook. Unpack it, and name the table in it."
        )


def _text_bytes(archive: zipfile.ZipFile, source: str) -> int:
    """How much shared text the cells hold. On the way, each sheet's extent is checked."""
    shared = archive.read(_SHARED_TEXTS) if _SHARED_TEXTS in archive.namelist() else b""
    lengths = pl.Series(map(len, shared.split(b"si>")[1::2]), dtype=pl.Int64).extend_constant(0, 1)
    total = 0
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            rows = columns = 0
            for cells in _filled_cells(archive, name):
                rows = max(rows, cells.select(pl.col("row").max()).item())
                columns = max(columns, *map(_column_number, cells["column"].unique()))
                total += int(lengths.gather(cells["text"].drop_nulls().clip(0, len(lengths) - 1)).sum())
            if rows * columns > MAX_SHEET_CELLS:
                raise ClickworthError(
                    f"{source} has a sheet of {rows:,} rows by {columns:,} columns, over the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete any stray cell far from the table, or save it as CSV."
                )
    return total


def _filled_cells(archive: zipfile.ZipFile, name: str) -> Iterator[pl.DataFrame]:
    cell, rest = pl.col("cell"), b""
    place = cell.str.slice(4).str.splitn('"', 2).struct[0]
    text = pl.when(cell.str.contains('t="s"', literal=True)).then(cell.str.split(">").list.last())
    with archive.open(name) as file:
        while block := file.read(_BLOCK_BYTES):
            xml, end, rest = (rest + block).rpartition(b"row>")
            found = pl.Series("cell", [(xml + end).decode("ascii", "ignore")]).str.extract_all(_FILLED_CELL)[
                0
            ]
            if len(found):
                yield found.to_frame("cell").select(
                    column=place.str.strip_chars_end("0123456789"),
                    row=place.str.strip_chars_start(ascii_uppercase).cast(pl.Int64),
                    text=text.str.strip_suffix("<").cast(pl.Int64, strict=False),
                )


def _column_number(letters: str) -> int:
    return sum((ascii_uppercase.index(letter) + 1) * 26**place for place, letter in enumerate(letters[::-1]))
