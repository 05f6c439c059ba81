"""Delimited text and workbooks: grids of text cells, in which the header has yet to be found."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables.columns import Wanted, header_key
from clickworth.tables.delimited import SEPARATORS, Delimited
from clickworth.tables.table import Table, tidy
from clickworth.tables.workbooks import Sheet
from clickworth.tables.write import FORMULA_START

_log = logging.getLogger(__name__)
_STATED_SEPARATOR = re.compile(r'"?sep=([!#-~\t])"?[,;]*(?=\n)')
# Our own apostrophe, and the ="007" by which other exports keep a spreadsheet from changing a value.
_GUARDED = f"""^(?:'({FORMULA_START})|="([^"]+)"$)"""
_Grid = Delimited | Sheet


@dataclass(frozen=True)
class _Header:
    grid: _Grid
    number: int
    cells: list[str]
    found: dict[str, int]


def text_parts(
    blocks: Iterator[str], wanted: Wanted, source: str, bare: str | None, *, is_list: bool
) -> Iterator[Table]:
    """Read delimited text in parts, finding its separator and its header.

    `blocks` hold whole lines. `is_list` says that without a header, separators are no more than text.
    """
    first = next(blocks, "")
    if not first or first.isspace():
        raise ClickworthError(f"{source} is empty.")
    separators = SEPARATORS
    if stated := _STATED_SEPARATOR.match(first):
        first, separators = first[stated.end() :], SEPARATORS + stated[1]
    grids = [Delimited(first, blocks, separator, source) for separator in separators]
    headers = _headers(grids, wanted)
    if all(len(header.cells) == 1 for header in headers):
        # A lone column has no separator, so its commas and bars are text.
        headers = _headers([Delimited(first, blocks, "\t", source)], wanted)
    header = max(headers, key=lambda header: (len(header.found), len(header.cells)), default=None)
    if bare and _is_plain_list(header, grids, bare, is_list):
        lines = (_entries(block, is_list) for block in chain([first], blocks))
        return _list_parts(lines, bare, wanted, source)
    if header is None:
        raise _no_header(grids, wanted, source)
    return _parts(header, wanted, source)


def sheet_parts(sheets: Sequence[Sheet], wanted: Wanted, source: str, bare: str | None) -> Iterator[Table]:
    """Read the fullest table among the sheets. A hidden sheet comes last."""
    tables = {h.grid: (h, next(_parts(h, wanted, source))) for h in _headers(sheets, wanted)}
    filled = [sheet for sheet in sheets if sheet in tables and tables[sheet][1].frame.height]

    def fullness(sheet: Sheet) -> tuple[bool, bool, int, int]:
        _, table = tables[sheet]
        return sheet in filled, sheet.is_visible, len(table.headers), table.frame.height

    best = max((sheet for sheet in sheets if sheet in tables), key=fullness, default=None)
    if bare and sheets and _is_plain_list(tables[best][0] if best else None, sheets, bare, is_list=False):
        return _list_parts(iter([sheets[0].cells.to_series()]), bare, wanted, source)
    if best is None:
        raise _no_header(sheets, wanted, source)
    if others := [repr(sheet.name) for sheet in filled if sheet is not best]:
        _log.warning(
            "%s: only the sheet %r is read, not %s. To use another, save it as a file of its own.",
            source,
            best.name,
            ", ".join(others),
        )
    return iter([tables[best][1]])


def _headers(grids: Sequence[_Grid], wanted: Wanted) -> list[_Header]:
    """For each grid that has one, the row that names most of the wanted columns."""
    headers = []
    for grid in grids:
        rows = [_Header(grid, number, row, wanted.locate(row)) for number, row in enumerate(grid.top())]
        if whole := [row for row in rows if not wanted.missing(row.found)]:
            # Above a table of several columns, a lone "Keywords" is a title.
            is_wide = 2 * sum(_is_wide(row.cells) for row in rows) > sum(any(row.cells) for row in rows)
            headers.append(max(whole, key=lambda row: (len(row.found), is_wide and _is_wide(row.cells))))
    return headers


def _is_wide(row: list[str]) -> bool:
    return sum(map(bool, row)) > 1


def _no_header(grids: Sequence[_Grid], wanted: Wanted, source: str) -> ClickworthError:
    rows = [row for grid in grids for row in grid.top()]
    nearest = max(rows, key=lambda row: (len(wanted.locate(row)), sum(map(bool, row))), default=[])
    return wanted.not_found(nearest, source)


def _is_plain_list(header: _Header | None, grids: Sequence[_Grid], bare: str, is_list: bool) -> bool:
    """Tell whether this is a list without a header, even if one of its lines reads like one."""
    if header is None:
        return is_list or not any(map(_has_columns, grids))
    if len(header.cells) > 1 or header_key(header.cells[0]) == header_key(bare):
        return False
    return header.number > 0 and bool("".join(header.grid.top()[header.number - 1]).strip())


def _has_columns(grid: _Grid) -> bool:
    return all(_is_wide(row) for row in grid.top() if any(row))


def _entries(text: str, is_list: bool) -> pl.Series:
    """A list's lines, less what a spreadsheet adds: empty cells, and quotes around a separator or a quote."""
    lines = pl.Series(text[:-1].split("\n"))
    if not is_list and lines.str.contains("(?:^|[,;])$").all():
        lines = lines.str.strip_chars_end(",;")
    is_quoted = lines.str.contains('^"(?:[^"]|"")*"$') & lines.str.contains('""' if is_list else '""|[,;]')
    return lines.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True).zip_with(is_quoted, lines)


def _list_parts(blocks: Iterator[pl.Series], name: str, wanted: Wanted, source: str) -> Iterator[Table]:
    row = 1
    for lines in blocks:
        yield Table(tidy(lines.to_frame(name), row, wanted.verbatim), {name: name}, (), source, ".")
        row += len(lines)


def _parts(header: _Header, wanted: Wanted, source: str) -> Iterator[Table]:
    names = {name: header.cells[place].strip() for name, place in header.found.items()}
    repeats_header = pl.all_horizontal(pl.col(name).eq_missing(cell) for name, cell in names.items())
    title = tuple(line for above in header.grid.top()[: header.number] if (line := " ".join(above).strip()))
    row = header.number + 2
    places = list(dict.fromkeys(header.found.values()))  # a user may give one header two names
    for read in header.grid.below(header.number, places):
        cells = pl.DataFrame({name: read[:, places.index(place)] for name, place in header.found.items()})
        frame = _unguarded(tidy(cells, row, wanted.verbatim)).filter(~repeats_header)
        yield Table(frame, names, tuple(header.cells), source, header.grid.decimal, title=title)
        row += cells.height


def _unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    """Remove the guards against formulas. Looking for one first is many times quicker than replacing none."""
    text = pl.col(pl.String)
    # These ranges hold all that starts like a guard, and comparing is quicker still than `starts_with`.
    ours, theirs = text.is_between(pl.lit("'"), pl.lit("(")), text.is_between(pl.lit('="'), pl.lit("=#"))
    found = frame.select((ours | theirs).any())
    return frame.with_columns(pl.col(c.name).str.replace(_GUARDED, "${1}${2}") for c in found if c.item())
