"""Pricing a list of any length: it is read once, and priced a part at a time."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import polars as pl

from clickworth.cluster import PartResult, Piece, job
from clickworth.errors import ClickworthError
from clickworth.platforms.keyword_rows import keyword_parts
from clickworth.tables.partitions import table_files

KEYWORDS_PER_PART = 25_000
Pricer = Callable[[pl.Series], pl.DataFrame]


def priced(
    price: Pricer, given: pl.Series, table: Path | None, columns: Mapping[str, str], cluster: str | None
) -> Iterator[pl.DataFrame]:
    """Yield the prices of the keywords `given`, and then of those in `table`, in order."""
    if table is None and cluster is None and len(given) <= KEYWORDS_PER_PART:
        yield price(given)
        return
    tables = table_files(table, "table of keywords") if table else []
    with job(tables, (price, given.to_list(), tables, columns), cluster) as run:
        parts = [Piece(frame.height, frame) for frame in _slices(given)]
        for result in run.map(partial(_read, columns, len(tables) > 1), tables):
            parts += result["keywords"]
        if tables and not parts:
            raise ClickworthError(f"{table} has no keywords.")
        for result in run.map(partial(_price, price), parts or [Piece(0, given.to_frame())]):
            yield result["prices"][0].load()


def _slices(keywords: pl.Series) -> Iterator[pl.DataFrame]:
    return keywords.to_frame("keyword").iter_slices(KEYWORDS_PER_PART)


def _read(columns: Mapping[str, str], is_partition: bool, table: Path) -> PartResult:
    parts = keyword_parts(table, columns, may_be_empty=is_partition)
    return (("keywords", frame) for part in parts for frame in _slices(part))


def _price(price: Pricer, keywords: Piece) -> PartResult:
    yield "prices", price(keywords.load().to_series())
