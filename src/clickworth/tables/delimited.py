"""Text with commas, tabs, semicolons or bars between its cells."""

import csv
import io
import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import files
from clickworth.tables.columns import HEADER_SEARCH_ROWS

SEPARATORS = ",\t;|"
_TOP_CHARACTERS = 200_000
_CHUNK_CELLS = 1_000_000
_WIDEST_PATTERN = 200
csv.field_size_limit(2**31 - 1)  # a cell may hold a whole page


@dataclass(frozen=True)
class Delimited:
    """One reading of a text, given as blocks of whole lines."""

    first: str
    later: Iterator[str]
    separator: str
    source: str

    @property
    def decimal(self) -> str | None:
        """The decimal mark that the separator implies, if any."""
        return "." if self.separator == "," else None

    def top(self) -> list[list[str]]:
        """Give the first rows, among which the header is sought."""
        return list(islice(self._rows(io.StringIO(self.first[:_TOP_CHARACTERS])), HEADER_SEARCH_ROWS))

    def below(self, header: int, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Yield the cells at these places in the rows below the header."""
        start = io.StringIO(self.first[:_TOP_CHARACTERS])
        width = len(next(islice(self._rows(start), header, None)))
        row, unclosed = header + 2, ""
        for block in chain([self.first[start.tell() :]], self.later):
            if unclosed and '"' not in block:
                unclosed += block
            else:
                # Polars is faster. Only the csv module reads a stray quote (27" monitor) as Excel does.
                regular, others = self._split(unclosed + block, width)
                cells = self._regular(regular, width, places)
                yield cells
                row, unclosed = yield from self._irregular(others, row + cells.height, width, places)
            if len(unclosed) > files.MAX_ROW_CHARACTERS:
                break
        if unclosed:
            raise ClickworthError(f"{self.source}, row {row}: a quote is opened and never closed.")

    def _rows(self, text: io.StringIO) -> Iterator[list[str]]:
        return csv.reader(text, delimiter=self.separator, skipinitialspace=True)

    def _split(self, text: str, width: int) -> tuple[str, str]:
        """The rows up to the first that departs from RFC 4180 or has too many cells, and the others."""
        if width > _WIDEST_PATTERN:
            return "", text
        if self._is_plain(text, width):
            return text, ""
        mark = re.escape(self.separator)
        cell = f'(?:"(?:[^"]|"")*"|[^"\n{mark}]*)'
        rows = f"^(?:{cell}(?:{mark}{cell}){{0,{width - 1}}}{mark}*\n)*"
        others: str = pl.Series([text]).str.replace(rows, "").item()
        return text[: len(text) - len(others)], others

    def _is_plain(self, text: str, width: int) -> bool:
        """Tell quickly whether a text has no quotes and no row with too many cells."""
        if '"' in text:
            return False
        mark = self.separator.encode()
        content = bytes(range(256)).translate(None, mark + b"\n")
        return mark * width not in text.encode().translate(None, content)

    def _regular(self, text: str, width: int, places: Sequence[int]) -> pl.DataFrame:
        names = [str(place) for place in places]
        if not text:
            return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        cells = pl.read_csv(
            f"{self.separator.join(map(str, range(width + 1)))}\n{text}".encode(),
            separator=self.separator,
            columns=names,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
        return cells.select(names)

    def _irregular(
        self, text: str, row: int, width: int, places: Sequence[int]
    ) -> Generator[pl.DataFrame, None, tuple[int, str]]:
        """Read rows with the csv module. Return the next row's number, and a last row whose quote is open."""
        # A marker row stays a row of its own unless a quote was left open and swallowed it.
        rows = self._rows(io.StringIO(f"{text}end"))
        last = next(rows)
        while chunk := list(islice(rows, max(_CHUNK_CELLS // width, 1))):
            *chunk, last = last, *chunk
            self._check_widths(chunk, row, width)
            cells = {str(p): [cells[p] if p < len(cells) else None for cells in chunk] for p in places}
            yield pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))
            row += len(chunk)
        lines = last[-1].count("\n") and sum(cell.count("\n") for cell in last)
        return row, "\n".join(text.rsplit("\n", lines + 1)[-lines - 1 :])

    def _check_widths(self, rows: list[list[str]], first: int, width: int) -> None:
        for number, cells in enumerate(rows, first):
            if len(cells) > width and "".join(cells[width:]).strip():
                raise ClickworthError(
                    f"{self.source}, row {number}: more cells than the header has. "
                    f"Put quotes around any value that holds {self.separator!r}."
                )
