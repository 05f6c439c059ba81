"""Any table that a user brings, as frames with the wanted columns: whole, or a part at a time."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol, TypeAlias, cast

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import files
from clickworth.tables.columns import Column, Wanted
from clickworth.tables.files import byte_blocks, joined, line_blocks, suffix_of, text_blocks
from clickworth.tables.grids import sheet_parts, text_parts
from clickworth.tables.named import Nesting, Rows, array_rows, line_rows, named_parts
from clickworth.tables.parquet import PARQUET_MAGIC, Span, parquet_rows
from clickworth.tables.table import Clues, Table
from clickworth.tables.workbooks import WORKBOOK_MAGIC, read_sheets

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".jsonlines", ".jl", ".json")
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", *_JSON_SUFFIXES)
# BigQuery and Segment write files without a telling suffix. A list may start "[exact]" or "{KeyWord:Desks}".
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_NO_TABLES = {
    r"(?i)\s*<(?:!doctype|\?xml|html|meta|table)\b": "HTML or XML. If Excel opens it, save it as CSV.",
    r"\{\\rtf|%PDF-": "a document, not a table. Save it as plain text or CSV.",
    r"\x00{8}": "blank, as a failed copy leaves a file. Download it again.",
}
_IN_MEMORY = "the table"
_AS_IT_IS = Nesting()


class PandasFrame(Protocol):
    """What is used of a pandas frame, so that pandas need not be imported."""

    @property
    def iloc(self) -> Any: ...
    def items(self) -> Any: ...


TableSource: TypeAlias = str | os.PathLike[str] | pl.DataFrame | PandasFrame | Sequence[Mapping[str, Any]]


def is_table(path: Path) -> bool:
    """Tell by its suffix whether a file is a table."""
    return suffix_of(path) in _SUFFIXES


def read_table(
    source: TableSource,
    columns: Sequence[Column],
    *,
    overrides: Mapping[str, str] | None = None,
    one_of: Sequence[Sequence[str]] = (),
    bare: str | None = None,
    nesting: Nesting = _AS_IT_IS,
) -> Table:
    """Read the wanted columns from a file, a frame or a list of dicts.

    The header is found by its names, below any title and on any sheet. `overrides` maps a wanted name to
    the user's header. `one_of` lists sets of names of which one must be present. With `bare`, a plain list
    without a header is read as that column.
    """
    parts, rows, size = [], 0, 0.0
    for part in _pieces(source, Wanted(columns, overrides or {}, one_of), bare, nesting):
        if size > files.MAX_TABLE_BYTES or rows > files.MAX_TABLE_ROWS:
            raise ClickworthError(
                f"{part.source} is over the limit of {files.MAX_TABLE_ROWS:,} rows or "
                f"{files.MAX_TABLE_BYTES // 10**6:,} MB for a table that is read whole. Give a part of it."
            )
        parts.append(part)
        rows, size = rows + part.frame.height, size + part.size
    return _as_one(parts)


def table_parts(
    source: TableSource | Span,
    columns: Sequence[Column],
    *,
    overrides: Mapping[str, str] | None = None,
    one_of: Sequence[Sequence[str]] = (),
    bare: str | None = None,
    nesting: Nesting = _AS_IT_IS,
) -> Iterator[Table]:
    """What `read_table` gives, in one or more parts of bounded size, so a file may be larger than memory.

    A part whose own cells do not show how its numbers or dates are written asks the other parts.
    """
    wanted = Wanted(columns, overrides or {}, one_of)
    whole = source.path if isinstance(source, Span) else source
    can_reread = isinstance(whole, str | os.PathLike) and Path(whole).is_file()  # a pipe is read once
    clues = Clues(partial(_pieces, whole, wanted, bare, nesting) if can_reread else tuple)
    parts = _gathered(_pieces(source, wanted, bare, nesting))
    part, is_alone = next(parts), not (isinstance(source, Span) and source.rows)
    for following in parts:
        yield replace(part, clues=clues, is_last=False)
        part, is_alone = following, False
    yield part if is_alone else replace(part, clues=clues)


def _gathered(pieces: Iterator[Table]) -> Iterator[Table]:
    """Join small pieces, so that a small file is one part and no part of a large one is empty."""
    waiting = [next(pieces)]
    size = waiting[0].size
    for piece in pieces:
        if piece.frame.height:
            if size >= files.PART_BYTES:
                yield _as_one(waiting)
                waiting, size = [], 0
            waiting.append(piece)
            size += piece.size
    yield _as_one(waiting)


def _as_one(parts: Sequence[Table]) -> Table:
    """Join parts under the last one's headers: in JSON, a key may first appear late."""
    if len(parts) == 1:
        return parts[0]
    try:
        frame = pl.concat([part.frame for part in parts], how="diagonal_relaxed", rechunk=True)
    except pl.exceptions.PolarsError as error:
        raise ClickworthError(
            f"{parts[0].source}: a column mixes lists, objects and plain values."
        ) from error
    return replace(parts[-1], frame=frame)


def _pieces(
    source: TableSource | Span, wanted: Wanted, bare: str | None, nesting: Nesting
) -> Iterator[Table]:
    if isinstance(source, Span):
        if source.rows is None:
            return _file_pieces(source.path, wanted, bare, nesting)
        name = str(source.path)
        rows = parquet_rows(source.path, source.rows, wanted, nesting, name)
        return named_parts(rows, wanted, name, source.rows.start + 1)
    if isinstance(source, str | os.PathLike):
        return _file_pieces(Path(source), wanted, bare, nesting)
    if isinstance(source, pl.DataFrame | Sequence):
        return named_parts([cast(Rows, source)], wanted, _IN_MEMORY)
    if hasattr(source, "iloc"):
        return named_parts([_from_pandas(source, wanted)], wanted, _IN_MEMORY)
    kind = type(source).__name__
    raise ClickworthError(f"A table is a path, a Polars or pandas frame or a list of dicts, not a {kind}.")


def _from_pandas(source: PandasFrame, wanted: Wanted) -> pl.DataFrame:
    """Convert the wanted columns alone, as the others may hold anything."""
    columns = {str(header): column for header, column in source.items()}
    headers = list(columns)
    kept = {headers[place] for place in wanted.locate(headers).values()}
    cells = {h: c.astype(object).where(c.notna() & (h in kept), None).tolist() for h, c in columns.items()}
    return pl.DataFrame(cells, strict=False)


def _file_pieces(path: Path, wanted: Wanted, bare: str | None, nesting: Nesting) -> Iterator[Table]:
    source, later = str(path), byte_blocks(path)
    start = next(later, b"")
    blocks = chain([start], later)
    if start.startswith(PARQUET_MAGIC):
        is_plain = path.is_file() and path.suffix.lower() != ".gz"
        rows = parquet_rows(path if is_plain else joined(blocks, source), None, wanted, nesting, source)
        return named_parts(rows, wanted, source)
    if start.startswith(WORKBOOK_MAGIC):
        return sheet_parts(read_sheets(joined(blocks, source), source), wanted, source, bare)
    texts = text_blocks(blocks, source)
    first = next(texts)
    texts = chain([first], texts)
    for pattern, kind in _NO_TABLES.items():
        if re.match(pattern, first):
            raise ClickworthError(f"{source} is {kind}")
    if _JSON_START.match(first) or (suffix_of(path) in _JSON_SUFFIXES and first.strip()):
        read = array_rows if first.lstrip().startswith("[") else line_rows
        return named_parts(read(texts, nesting, source), wanted, source)
    return text_parts(line_blocks(texts, source), wanted, source, bare, is_list=suffix_of(path) == ".txt")
