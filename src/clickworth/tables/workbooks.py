"""The sheets of a workbook, as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from clickworth.tables.columns import HEADER_SEARCH_ROWS
from clickworth.tables.numbers import AMBIGUOUS
from clickworth.tables.workbook_checks import check_archive, check_old_workbook, not_a_workbook

_TOO_LONG = "^[0-9]{17,}$"  # for the digits that a cell keeps of a number
_ZIP_MAGIC = b"PK\x03\x04"
WORKBOOK_MAGIC = (_ZIP_MAGIC, b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True, eq=False)
class Sheet:
    """A sheet's cells, as text."""

    name: str
    cells: pl.DataFrame
    is_visible: bool
    decimal: str | None = "."

    def top(self) -> list[list[str]]:
        """Give the first rows, among which the header is sought."""
        return [[cell or "" for cell in row] for row in self.cells.head(HEADER_SEARCH_ROWS).iter_rows()]

    def below(self, header: int, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Yield the cells at these places in the rows below the header."""
        yield self.cells.slice(header + 1).select(pl.nth(places))


def read_sheets(content: bytes, source: str) -> list[Sheet]:
    """Read every sheet that has cells, the visible ones first."""
    import fastexcel

    (check_archive if content.startswith(_ZIP_MAGIC) else check_old_workbook)(content, source)
    try:
        book = fastexcel.read_excel(content)
        sheets = [_sheet(book, name) for name in book.sheet_names]
    except BaseException as error:
        # The library panics on some damaged files, with an exception that cannot be imported.
        if isinstance(error, fastexcel.FastExcelError) or type(error).__name__ == "PanicException":
            raise not_a_workbook(source) from error
        raise
    return sorted((sheet for sheet in sheets if sheet.cells.width), key=lambda sheet: not sheet.is_visible)


def _sheet(book: Any, name: str) -> Sheet:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    cells = pl.DataFrame(sheet.to_polars())
    if doubtful := [column for column in cells if column.str.contains(f"{AMBIGUOUS}|{_TOO_LONG}").any()]:
        # As a truth, text is null and a number is not.
        truths = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
        cells = cells.with_columns(
            _plainly_a_number(column).zip_with(truths[column.name].is_not_null(), column)
            for column in doubtful
        )
    return Sheet(name, cells, sheet.visible == "visible")


def _plainly_a_number(cells: pl.Series) -> pl.Series:
    """Respell numeric cells: 1.234 as 1.2340, which is never 1,234, and a rounded id with an exponent."""
    cells = cells.str.replace(f"({AMBIGUOUS})", "${1}0")
    exponent = (cells.str.len_bytes().cast(pl.Int64) - 1).cast(pl.String)
    rounded = cells.str.head(1) + "." + cells.str.slice(1) + "E+" + exponent
    return rounded.zip_with(cells.str.contains(_TOO_LONG).fill_null(False), cells)
