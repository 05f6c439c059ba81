"""A table that has been read, and its cells as text or numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables.numbers import bare_numbers, decimal_marks, is_ambiguous, is_unknown, to_floats

ROW = "row"


@dataclass(frozen=True)
class Table:
    """`frame` has the wanted columns that were found, and `row`, the row's number in the user's file.

    Cells of text files and workbooks are trimmed strings or null. Parquet and frames keep their types.
    """

    frame: pl.DataFrame
    headers: Mapping[str, str]
    """For each wanted column that was found, the user's own header."""
    all_headers: tuple[str, ...]
    source: str
    decimal: str | None
    """The decimal mark to assume where the cells themselves do not show it."""

    def __contains__(self, name: str) -> bool:
        return name in self.headers

    def filter(self, keep: pl.Expr | pl.Series) -> "Table":
        return replace(self, frame=self.frame.filter(keep))

    def reject(self, bad: pl.Series, name: str, problem: str) -> None:
        """If any row is `bad`, stop with a message that names the first one, its column and its value."""
        if bad.any():
            row = self.frame.row(bad.arg_true()[0], named=True)
            value = "an empty cell" if row[name] is None else repr(str(row[name])[:60])
            raise ClickworthError(
                f"{self.source}, row {row[ROW]}, column {self.headers[name]!r}: {value} {problem}."
            )

    def text(self, name: str) -> pl.Series:
        """The column as strings; all null if the table lacks it."""
        if name not in self:
            return pl.Series(name, dtype=pl.String).extend_constant(None, self.frame.height)
        if self.frame[name].dtype.is_nested() or self.frame[name].dtype == pl.Object:
            self.reject(self.frame[name].is_not_null(), name, "is not a plain value")
        return self.frame[name].cast(pl.String)

    def numbers(self, name: str, *, whole: bool = False) -> pl.Series:
        """The column as floats, in any usual locale; null where unknown or if the table lacks it.

        Currency marks, `%` and `<` are dropped. In a `whole` column, 3.280 and 3,280 both mean 3280.
        """
        if name in self and self.frame[name].dtype.is_numeric():
            values = self.frame[name].cast(pl.Float64).fill_nan(None)
            self.reject(values.is_infinite(), name, "is not a number")
            return values
        text = self.text(name)
        cells = bare_numbers(text)
        ambiguous = is_ambiguous(cells)
        mark = None
        if not whole and ambiguous.any():
            mark = self._decimal_mark(cells)
            if mark is None:
                remedy = "Write it without a thousands separator, or with two decimals"
                self.reject(ambiguous, name, f"could hold a decimal mark or a thousands separator. {remedy}")
        values = to_floats(cells, mark)
        self.reject(~values.is_finite().fill_null(False) & ~is_unknown(text), name, "is not a number")
        return values.alias(name)

    def _decimal_mark(self, cells: pl.Series) -> str | None:
        marks = decimal_marks(cells)
        if not marks:
            for column in self.frame.select(pl.col(pl.String)):
                marks |= decimal_marks(bare_numbers(column))
        return marks.pop() if len(marks) == 1 else None if marks else self.decimal
