"""A table that has been read, and its cells as text or numbers."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables.numbers import PLAIN, bare_numbers, decimal_marks, is_ambiguous, is_unknown, to_floats

ROW = "row"
_CELL_BYTES = 16
# White space, the NULs of fixed-width exports, and the unseen marks in copied or right-to-left text.
_BLANKS = " \t\n\r\v\f\0\x85\xa0\u202f\u205f\u3000\u200e\u200f\ufeff" + "".join(
    map(chr, (*range(0x2000, 0x200C), *range(0x2028, 0x202F)))
)


class BadCell(ClickworthError):
    """A cell that cannot be read: where it stands, and what is wrong with it."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(place, problem)
        self.problem = problem

    def __str__(self) -> str:
        return ": ".join(self.args)


@dataclass(frozen=True)
class Clues:
    """What the parts of one file have shown of how it is written, and a way to read them again."""

    reread: Callable[[], Iterable["Table"]]
    shown: dict[tuple[str, str], set[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """The wanted columns of a user's table.

    `frame` has the wanted columns that were found, and `row`, the row's number in the user's file.

    Cells of text files and workbooks are trimmed strings or null. Parquet and frames keep their types.
    """

    frame: pl.DataFrame
    headers: Mapping[str, str]
    """For each wanted column that was found, the user's own header."""
    all_headers: tuple[str, ...]
    source: str
    decimal: str | None
    """The decimal mark to assume where the cells themselves do not show it."""
    clues: Clues | None = None
    """Set if this is one of several parts."""
    is_last: bool = True
    title: tuple[str, ...] = ()
    """The lines above the header, where a report names itself and its dates."""

    @property
    def size(self) -> float:
        """Bytes in memory."""
        return frame_size(self.frame)

    def __contains__(self, name: str) -> bool:
        return name in self.headers

    def filter(self, keep: pl.Expr | pl.Series) -> "Table":
        """Keep some rows, with their numbers."""
        return replace(self, frame=self.frame.filter(keep))

    def reject(self, bad: pl.Series, name: str, problem: str) -> None:
        """If any row is `bad`, stop with a message that names the first one, its column and its value."""
        if bad.any():
            row = self.frame.row(bad.arg_true()[0], named=True)
            value = "an empty cell" if row[name] is None else repr(str(row[name])[:60])
            raise BadCell(
                f"{self.source}, row {row[ROW]}, column {self.headers[name]!r}", f"{value} {problem}."
            )

    def text(self, name: str) -> pl.Series:
        """The column as strings; all null if the table lacks it."""
        if name not in self:
            return _blank(name, self.frame.height)
        cells = self.frame[name]
        if not (cells.dtype.is_nested() or cells.dtype == pl.Object):
            with suppress(pl.exceptions.PolarsError):  # raw bytes, or a length of time
                return cells.cast(pl.String)
        self.reject(cells.is_not_null(), name, "is not a plain value")
        return _blank(name, len(cells))

    def numbers(self, name: str, *, whole: bool = False) -> pl.Series:
        """The column as floats, in any usual locale; null where unknown or if the table lacks it.

        Currency marks, `%` and `<` are dropped. In a `whole` column, 3.280 and 3,280 both mean 3280.
        """
        if name in self and self.frame[name].dtype.is_numeric():
            values = self.frame[name].cast(pl.Float64).fill_nan(None)
            self.reject(values.is_infinite(), name, "is not a number")
            return values
        text = self.text(name)
        if text.str.contains(PLAIN).all():
            return text.cast(pl.Float64)
        cells = bare_numbers(text)
        ambiguous = is_ambiguous(cells)
        mark = None
        if not whole and ambiguous.any():
            mark = self._decimal_mark(name)
            if mark is None:
                remedy = "Write it without a thousands separator, or with two decimals"
                self.reject(ambiguous, name, f"could hold a decimal mark or a thousands separator. {remedy}")
        values = to_floats(cells, mark)
        self.reject(~values.is_finite().fill_null(False) & ~is_unknown(text), name, "is not a number")
        return values.alias(name)

    def shown(self, find: Callable[["Table", str], set[str]], name: str) -> set[str]:
        """What `find` sees in this part, and in the first part of the file that was seen to show anything."""
        here = find(self, name)
        if self.clues is None:
            return here
        question = (find.__name__, name)
        if not here and question not in self.clues.shown:
            answers = (find(part, name) for part in self.clues.reread())
            self.clues.shown[question] = next(filter(None, answers), set())
        return here | self.clues.shown.setdefault(question, here)

    def _decimal_mark(self, name: str) -> str | None:
        marks = self.shown(_marks_in_column, name) or self.shown(_marks_anywhere, name)
        return marks.pop() if len(marks) == 1 else None if marks else self.decimal


def _blank(name: str, height: int) -> pl.Series:
    return pl.Series(name, dtype=pl.String).extend_constant(None, height)


def _marks_in_column(table: Table, name: str) -> set[str]:
    return decimal_marks(bare_numbers(table.text(name)))


def _marks_anywhere(table: Table, _: str) -> set[str]:
    return {
        mark for cells in table.frame.select(pl.col(pl.String)) for mark in decimal_marks(bare_numbers(cells))
    }


def frame_size(frame: pl.DataFrame) -> float:
    """Bytes in memory. Polars' estimate leaves out what points to each cell's text."""
    return frame.estimated_size() + _CELL_BYTES * frame.height * frame.dtypes.count(pl.String())


def tidy(frame: pl.DataFrame, first_row: int, verbatim: Collection[str] = ()) -> pl.DataFrame:
    """Trim text, turn blanks into nulls, number the rows as a spreadsheet shows them, drop empty ones."""
    text = pl.col(pl.String).exclude(verbatim)
    kept = [pl.col(name) for name in verbatim if frame.schema.get(name) == pl.String]
    return (
        frame.with_columns(text.str.strip_chars(_BLANKS))
        .with_columns(pl.when(text != "").then(text))
        .with_columns(pl.when(cells.str.strip_chars(_BLANKS) != "").then(cells) for cells in kept)
        .with_row_index(ROW, offset=first_row)
        .filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
    )
