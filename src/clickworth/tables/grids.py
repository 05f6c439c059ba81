"""Delimited text and workbooks as grids of text cells, in which the header has yet to be found."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables.numbers import AMBIGUOUS

HEADER_SEARCH_ROWS = 100
_CHUNK_ROWS = 100_000
csv.field_size_limit(2**31 - 1)  # a cell may hold a whole page


class Grid(Protocol):
    @property
    def decimal(self) -> str | None:
        """The decimal mark that the format implies, if any."""

    def top(self) -> list[list[str]]:
        """The rows among which the header is sought."""

    def below(self, header: int, places: Sequence[int]) -> pl.DataFrame:
        """The columns at `places`, from the row after `header` on."""


@dataclass(frozen=True)
class Delimited:
    text: str
    separator: str
    source: str

    @property
    def decimal(self) -> str | None:
        return "." if self.separator == "," else None

    def _rows(self, text: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True)

    def top(self) -> list[list[str]]:
        return list(islice(self._rows(self.text[:200_000]), HEADER_SEARCH_ROWS))

    def below(self, header: int, places: Sequence[int]) -> pl.DataFrame:
        width = len(self.top()[header])
        # Polars is faster, but only the csv module reads a stray quote (27" monitor) as a spreadsheet does.
        cells = (self._quoted if '"' in self.text else self._plain)(header, width, places)
        spilt = cells["beyond"].str.strip_chars(f" {self.separator}").fill_null("").ne("").arg_true()
        if len(spilt):
            raise ClickworthError(
                f"{self.source}, row {header + 2 + spilt[0]}: more cells than the header has. "
                f"Put quotes around any value that holds {self.separator!r}."
            )
        return cells.drop("beyond")

    def _plain(self, header: int, width: int, places: Sequence[int]) -> pl.DataFrame:
        lines = pl.Series("line", [self.text]).str.split("\n").explode(empty_as_null=True).slice(header + 1)
        cells = lines.str.splitn(self.separator, width + 1).struct.unnest()
        return cells.select(*(pl.nth(place).alias(str(place)) for place in places), beyond=pl.nth(width))

    def _quoted(self, header: int, width: int, places: Sequence[int]) -> pl.DataFrame:
        # A marker row stays a row of its own unless a quote was left open and swallowed the rest.
        rows = islice(self._rows(f"{self.text}\nend"), header + 1, None)
        parts, last = [], [""]
        while chunk := list(islice(rows, _CHUNK_ROWS)):
            part = {str(p): [row[p] if p < len(row) else None for row in chunk] for p in places}
            part["beyond"] = ["".join(row[width:]) for row in chunk]
            parts.append(pl.DataFrame(part, schema=dict.fromkeys(part, pl.String)))
            last = chunk[-1]
        if last != ["end"]:
            row = header + 1 + sum(map(len, parts))
            raise ClickworthError(f"{self.source}, row {row}: a quote is opened and never closed.")
        return pl.concat(parts).head(-1)


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: pl.DataFrame
    decimal: str | None = "."

    def top(self) -> list[list[str]]:
        return [[cell or "" for cell in row] for row in self.cells.head(HEADER_SEARCH_ROWS).iter_rows()]

    def below(self, header: int, places: Sequence[int]) -> pl.DataFrame:
        return self.cells.slice(header + 1).select(pl.nth(places))


def delimited_grids(text: str, source: str) -> list[Grid]:
    """One reading of the text for each usual separator."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    return [Delimited(text, separator, source) for separator in ",\t;|"]


def sheet_grids(content: bytes, source: str) -> list[Grid]:
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        sheets = [_sheet(book, name) for name in book.sheet_names]
        return [sheet for sheet in sheets if sheet.cells.width]
    except fastexcel.FastExcelError as error:
        raise ClickworthError(
            f"{source} is not a workbook that can be opened. Remove any password, or save it as CSV."
        ) from error


def _sheet(book: Any, name: str) -> Sheet:
    """A cell that holds the number 1.234 becomes "1.2340", so that it never passes for 1,234."""

    def load(dtype: str) -> pl.DataFrame:
        return pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars())

    cells = load("string")
    if doubtful := [column for column in cells if column.str.contains(AMBIGUOUS).any()]:
        truths = load("boolean")  # null for text, but not for a number
        cells = cells.with_columns(
            (column + "0").zip_with(
                column.str.contains(AMBIGUOUS) & truths[column.name].is_not_null(), column
            )
            for column in doubtful
        )
    return Sheet(name, cells)
