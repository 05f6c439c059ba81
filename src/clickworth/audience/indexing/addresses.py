"""Numbering an index's pages, and writing its table of them, with a bounded number of addresses in memory.

The client knows a page by a digest of its key. Keys, addresses and titles are split into ranges of pages.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.indexing import log_files, store
from clickworth.audience.indexing.log import places
from clickworth.cluster import Job, PartResult, Piece, bucket_count, gathered, grouped, joined, partitioned

PAGES_PER_RANGE = 250_000
_LEAST_NUMBERED = 1_000_000


def digests(keys: pl.Series) -> pl.Series:
    """Hash each key to 128 bits. With 64, two of a billion keys would collide once in forty indexes."""
    high, low = keys.hash(1).reinterpret(signed=True), keys.hash(2)
    both = high.cast(pl.Int128) * pl.Series([2**64], dtype=pl.Int128) + low.cast(pl.Int128)
    return pl.select(digest=pl.when(keys.is_not_null()).then(both)).to_series()


class Numbering:
    """Gives each new digest the next number."""

    def __init__(self, known: pl.Series) -> None:
        self._known = known

    def __len__(self) -> int:
        return len(self._known)

    def numbered(self, pieces: Sequence[Piece]) -> Iterator[pl.DataFrame]:
        """Yield each frame with its `page` numbers. Frames are looked up in large batches."""
        for group in grouped(pieces, lambda piece: piece.rows / max(len(self), _LEAST_NUMBERED)):
            frame, start = joined(group), 0
            frame = frame.with_columns(page=self._numbers(frame["digest"])).drop("digest")
            for piece in group:
                yield frame.slice(start, piece.rows)
                start += piece.rows

    def _numbers(self, keys: pl.Series) -> NDArray[np.int32]:
        numbers = places(keys, self._known)
        if len(new := keys.filter(numbers < 0)):
            distinct = new.unique(maintain_order=True)
            numbers[numbers < 0] = places(new, distinct) + len(self)
            self._known = pl.concat([self._known, distinct])
        return numbers


@dataclass(frozen=True)
class NewRows:
    """New rows for the table of pages.

    `rows` has `key`, and for pages with text `url` and `title`. `pages` has the number of each.
    """

    rows: Piece
    pages: Piece
    first: int = 0
    """Of the pages before this one, the rows tell nothing new."""

    def load(self) -> pl.DataFrame:
        return self.rows.load().hstack(self.pages.load()).filter(pl.col("page") >= self.first)


def page_table(
    job: Job,
    old: Path | None,
    new: Sequence[NewRows],
    is_indexed: NDArray[np.bool_],
    is_visited: NDArray[np.bool_],
) -> list[Piece]:
    """Merge the new rows into the old table of pages, and give it in pieces, in order."""
    size = len(is_indexed)
    step = size // bucket_count(size, PAGES_PER_RANGE) + 1
    parts = list(grouped(new, lambda one: one.rows.rows, max(step, PAGES_PER_RANGE)))
    shares = list(job.map(partial(_partition, step), parts))
    marks = pl.DataFrame({"is_indexed": is_indexed, "is_used": is_indexed | is_visited})
    ranges = [
        (start, marks.slice(start, step), gathered(shares, str(start // step)))
        for start in range(0, max(size, 1), step)
    ]
    return gathered(job.map(partial(_merge, old), ranges), "pages")


def _partition(step: int, part: Sequence[NewRows]) -> PartResult:
    return partitioned(pl.concat((one.load() for one in part), how="diagonal"), pl.col("page") // step)


def _merge(old: Path | None, part: tuple[int, pl.DataFrame, list[Piece]]) -> PartResult:
    start, marks, pieces = part
    kept = log_files.read_rows(old, "pages", range(start, start + marks.height)) if old else store.NO_PAGES
    kept = kept.with_columns(page=pl.int_range(start, start + pl.len(), dtype=pl.Int32))
    rows = pl.concat([kept, *(piece.load() for piece in pieces)], how="diagonal")
    latest = rows.unique("page", keep="last").sort("page").hstack(marks)
    yield (
        "pages",
        latest.select(pl.when("is_used").then("key"), pl.when("is_indexed").then(pl.col("url", "title"))),
    )


def keys_of(table: Sequence[Piece], pages: NDArray[np.intp]) -> pl.Series:
    """Give the keys of these pages, whose numbers must ascend."""
    keys, start = [], 0
    for piece in table:
        if len(own := pages[(pages >= start) & (pages < start + piece.rows)]):
            # Through a list, so that a few kept keys do not hold their whole range in memory.
            keys += piece.load()["key"].gather(own - start).to_list()
        start += piece.rows
    return pl.Series(keys, dtype=pl.String)
