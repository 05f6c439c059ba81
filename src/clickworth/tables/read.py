"""Any table that a user brings, as a frame with the wanted columns."""

import io
import json
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables.columns import Column, Wanted, header_key
from clickworth.tables.files import decode, read_bytes, suffix_of
from clickworth.tables.grids import Delimited, Grid, Sheet, delimited_grids, sheet_grids
from clickworth.tables.table import ROW, Table
from clickworth.tables.write import FORMULA_START

_log = logging.getLogger(__name__)
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", *_JSON_SUFFIXES)


class PandasFrame(Protocol):
    @property
    def iloc(self) -> Any: ...
    def items(self) -> Any: ...


TableSource: TypeAlias = str | os.PathLike[str] | pl.DataFrame | PandasFrame | Sequence[Mapping[str, Any]]


def is_table(path: Path) -> bool:
    return suffix_of(path) in _SUFFIXES


def read_table(
    source: TableSource,
    columns: Sequence[Column],
    *,
    overrides: Mapping[str, str] | None = None,
    one_of: Sequence[Sequence[str]] = (),
    bare: str | None = None,
) -> Table:
    """Read the wanted columns from a file, a frame or a list of dicts.

    The header is found by its names, below any title and on any sheet. `overrides` maps a wanted name to
    the user's header. `one_of` lists sets of names of which one must be present. With `bare`, a plain list
    without a header is read as that column.
    """
    wanted = Wanted(columns, overrides or {}, one_of)
    if isinstance(source, pl.DataFrame):
        return _from_frame(source, wanted, "the table")
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source), wanted, bare)
    if isinstance(source, Sequence):
        return _from_records(source, wanted, "the table")
    if not hasattr(source, "iloc"):
        kind = type(source).__name__
        raise ClickworthError(
            f"A table is a path, a Polars or pandas frame or a list of dicts, not a {kind}."
        )
    columns_of = {str(header): column for header, column in source.items()}
    # Only the wanted columns are converted: the others may hold anything.
    headers = list(columns_of)
    kept = {headers[place] for place in _locate(wanted, headers, "the table").values()}
    cells = {h: c.astype(object).where(c.notna() & (h in kept), None).tolist() for h, c in columns_of.items()}
    return _from_frame(pl.DataFrame(cells, strict=False), wanted, "the table")


def _from_file(path: Path, wanted: Wanted, bare: str | None) -> Table:
    content, source = read_bytes(path), str(path)
    if not content.strip():
        raise ClickworthError(f"{source} is empty.")
    if content.startswith(b"PAR1"):
        try:
            frame = pl.read_parquet(io.BytesIO(content))
        except (pl.exceptions.PolarsError, OSError) as error:
            raise ClickworthError(f"{source} is not a whole Parquet file.") from error
        return _from_frame(frame, wanted, source)
    if content.startswith(_WORKBOOK_MAGIC):
        grids = sheet_grids(content, source)
        lines = [row[0] for grid in grids[:1] for row in grid.below(-1, [0]).iter_rows()] if bare else []
    else:
        text = decode(content, source)
        if suffix_of(path) in _JSON_SUFFIXES:
            return _from_records(_json_records(text, source), wanted, source)
        grids = delimited_grids(text, source)
        lines = text.splitlines() if bare else []
    table = _from_grids(grids, wanted, source)
    if table is not None and not (bare and _header_is_an_entry(table, bare, lines)):
        return table
    rows = [row for grid in grids for row in grid.top()]
    if bare and (table is not None or suffix_of(path) == ".txt" or not any(map(_has_columns, grids))):
        frame = pl.DataFrame({bare: lines}, schema={bare: pl.String})
        return Table(_tidy(frame, first_row=1), {bare: bare}, (), source, ".")
    headers = max(rows, key=lambda row: (len(wanted.locate(row)), sum(map(bool, row))), default=[])
    raise _no_columns(wanted, headers, source)


def _header_is_an_entry(table: Table, bare: str, lines: Sequence[str | None]) -> bool:
    """Amid a plain list, a line such as "query" is no header, and what stands above it is no title."""
    header, *others = table.all_headers
    if others or header_key(header) == header_key(bare) or header not in lines:
        return False
    place = lines.index(header)
    return place > 0 and bool((lines[place - 1] or "").strip())


def _has_columns(grid: Grid) -> bool:
    return all(sum(map(bool, row)) > 1 for row in grid.top() if any(row))


def _from_grids(grids: Sequence[Grid], wanted: Wanted, source: str) -> Table | None:
    """The fullest table among the sheets, or among the readings of one text."""
    candidates = []
    for grid in grids:
        located = [(number, row, wanted.locate(row)) for number, row in enumerate(grid.top())]
        if whole := [header for header in located if not wanted.missing(header[2])]:
            candidates.append((grid, *max(whole, key=lambda header: len(header[2]))))
    most = max((len(found) for *_, found in candidates), default=0)
    is_workbook = any(isinstance(grid, Sheet) for grid in grids)
    if not is_workbook and all(len(row) == 1 for _, _, row, _ in candidates):
        # A lone column has no separator, so its commas and bars are text.
        candidates = [c for c in candidates if isinstance(c[0], Delimited) and c[0].separator == "\t"]
    tables = [(c[0], _from_grid(*c, source)) for c in candidates if is_workbook or len(c[3]) == most]
    if not tables:
        return None
    grid, table = max(tables, key=lambda t: (t[1].frame.height > 0, len(t[1].headers), t[1].frame.height))
    rivals = [g.name for g, t in tables if isinstance(g, Sheet) and g is not grid and t.frame.height]
    if rivals and isinstance(grid, Sheet):
        _log.warning(
            "%s: only the sheet %r is read, not %s. To use another, save it as a file of its own.",
            source,
            grid.name,
            ", ".join(map(repr, rivals)),
        )
    return table


def _from_grid(grid: Grid, number: int, row: list[str], found: dict[str, int], source: str) -> Table:
    """The table below the header `row`."""
    frame = grid.below(number, list(found.values()))
    frame.columns = list(found)
    headers = {name: row[place].strip() for name, place in found.items()}
    frame = _tidy(frame, first_row=number + 2).with_columns(
        pl.col(pl.String).str.replace(f"^'({FORMULA_START})", "${1}")
    )
    repeated_header = pl.all_horizontal(pl.col(name).eq_missing(h) for name, h in headers.items())
    return Table(frame.filter(~repeated_header), headers, tuple(row), source, grid.decimal)


def _json_records(text: str, source: str) -> list[Any]:
    """Numbers stay as written, so that long ids keep every digit."""
    is_array = text.lstrip().startswith("[")
    records: list[Any] = []
    for number, line in enumerate([text] if is_array else text.split("\n"), 1):
        try:
            value = json.loads(line, parse_int=str, parse_float=str) if line.strip() else {}
        except (ValueError, RecursionError) as error:
            number += getattr(error, "lineno", 1) - 1
            raise ClickworthError(f"{source}, line {number}: not valid JSON.") from error
        records += value if is_array else [value]
    return records


def _from_records(records: Sequence[Any], wanted: Wanted, source: str) -> Table:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise ClickworthError(f"{source}, row {number}: expected names with values, such as {{...}}.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    found = _locate(wanted, keys, source)
    try:
        frame = pl.DataFrame({n: [r.get(keys[p]) for r in records] for n, p in found.items()}, strict=False)
    except (pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        raise ClickworthError(f"{source}: a column mixes lists, objects and plain values.") from error
    return Table(_tidy(frame, first_row=1), {n: keys[p] for n, p in found.items()}, tuple(keys), source, ".")


def _from_frame(frame: pl.DataFrame, wanted: Wanted, source: str) -> Table:
    headers = {name: frame.columns[place] for name, place in _locate(wanted, frame.columns, source).items()}
    cells = pl.DataFrame({name: frame[header] for name, header in headers.items()})
    return Table(_tidy(cells, first_row=1), headers, tuple(frame.columns), source, ".")


def _locate(wanted: Wanted, headers: Sequence[str], source: str) -> dict[str, int]:
    found = wanted.locate(headers)
    if wanted.missing(found):
        raise _no_columns(wanted, headers, source)
    return found


def _no_columns(wanted: Wanted, headers: Sequence[str], source: str) -> ClickworthError:
    shown = ", ".join(repr(header[:40]) for header in headers[:20] if header) or "none"
    return ClickworthError(
        f"{source} has no column for {'; '.join(wanted.missing(wanted.locate(headers)))}. "
        f"Its headers: {shown}. Rename a header, or point to it with --column name=Header."
    )


def _tidy(frame: pl.DataFrame, first_row: int) -> pl.DataFrame:
    """Trim text, turn blanks into nulls, number the rows as a spreadsheet shows them, drop empty ones."""
    trimmed = pl.col(pl.String).str.strip_chars()
    return (
        frame.with_columns(pl.when(trimmed != "").then(trimmed))
        .with_row_index(ROW, offset=first_row)
        .filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
    )
