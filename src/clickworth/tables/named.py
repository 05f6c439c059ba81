"""Rows that carry their own names: JSON, frames and lists of dicts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.tables.columns import Wanted
from clickworth.tables.files import line_blocks
from clickworth.tables.records import array_records, line_records, whole_characters
from clickworth.tables.table import Table, tidy

Records: TypeAlias = Sequence[Mapping[str, Any]]
Rows: TypeAlias = pl.DataFrame | Records

MAX_CELL_NESTING = 10


class Nesting:
    """How a file's nested rows are made flat before the columns are sought. Here they stay as they are."""

    def lines(self, text: str) -> pl.DataFrame | None:
        """A quick way from JSON Lines to one flat row for each line, if there is one for these."""
        return None

    def records(self, records: Records) -> Rows:
        return records

    def frame(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows


def line_rows(blocks: Iterator[str], nesting: Nesting, source: str) -> Iterator[Rows]:
    """Read JSON Lines, a block at a time."""
    line = 1
    for text in map(whole_characters, line_blocks(blocks, source)):
        rows: Rows | None = nesting.lines(text)
        if rows is None:
            rows = nesting.records(_checked(line_records(text, line, source), line, source))
        yield rows
        del rows  # before the next block is parsed
        line += text.count("\n")


def array_rows(blocks: Iterator[str], nesting: Nesting, source: str) -> Iterator[Rows]:
    """Read one JSON array, a block at a time."""
    row = 1
    for records in array_records(blocks, source):
        yield nesting.records(_checked(records, row, source))
        row += len(records)


def named_parts(batches: Iterable[Rows], wanted: Wanted, source: str, row: int = 1) -> Iterator[Table]:
    """Turn batches of rows into tables. The headers are those of all rows so far, as keys may come late."""
    seen: dict[str, None] = {}
    headers: dict[str, str] = {}
    for rows in batches:
        seen |= dict.fromkeys(rows.columns if isinstance(rows, pl.DataFrame) else _keys(rows, row, source))
        headers = _headers(list(seen), headers, wanted, source)
        cells, count = _cells(rows, headers, source), len(rows)
        del rows  # records take many times the memory of their cells
        yield Table(tidy(cells, row, wanted.verbatim), headers, tuple(seen), source, ".")
        row += count


def _headers(keys: list[str], before: Mapping[str, str], wanted: Wanted, source: str) -> dict[str, str]:
    found = wanted.locate(keys)
    if wanted.missing(found):
        raise wanted.not_found(keys, source)
    headers = {name: keys[place] for name, place in found.items()}
    for name, header in before.items():
        if headers.get(name, header) != header:
            found_twice = f"{source} has {header!r} for {name}, and in later rows {headers[name]!r}."
            raise ClickworthError(
                Message("{found} Choose one with {@columns}, as {name}=Header.", found=found_twice, name=name)
            )
    return headers


def _keys(records: Records, first_row: int, source: str) -> Iterator[str]:
    keys = dict.fromkeys(chain.from_iterable(_checked(records, first_row, source)))
    return (key for key in keys if isinstance(key, str))


def _checked(records: Sequence[Any], first_row: int, source: str) -> Records:
    for number, record in enumerate(records, first_row):
        if not isinstance(record, (dict, Mapping)):
            raise ClickworthError(f"{source}, row {number}: expected names with values, such as {{...}}.")
    return records


def _cells(rows: Rows, headers: Mapping[str, str], source: str) -> pl.DataFrame:
    if isinstance(rows, pl.DataFrame):
        absent = pl.Series(dtype=pl.String).extend_constant(None, rows.height)
        return pl.DataFrame({name: rows.get_column(key, default=absent) for name, key in headers.items()})
    cells = {name: [record.get(key) for record in rows] for name, key in headers.items()}
    for name, values in cells.items():
        if _is_deep(values):
            raise ClickworthError(
                f"{source}: {headers[name]!r} is nested over {MAX_CELL_NESTING} levels deep."
            )
    try:
        return pl.DataFrame(cells, strict=False)
    except UnicodeEncodeError as error:
        raise ClickworthError(f"{source}: {error.object[:60]!r} holds half of a character.") from error
    except (pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        raise ClickworthError(f"{source}: a column mixes lists, objects and plain values.") from error


def _is_deep(values: list[Any]) -> bool:
    for _ in range(MAX_CELL_NESTING + 1):
        if {dict, list}.isdisjoint(map(type, values)):
            return False
        holders = (v.values() if isinstance(v, dict) else v for v in values if isinstance(v, dict | list))
        values = [value for holder in holders for value in holder]
    return True
