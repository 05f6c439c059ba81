"""The pages of a job, in parts that name their files and hold none of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import TypeAlias, TypeVar, cast

import polars as pl

from clickworth.cluster import Job, PartResult, Piece, Result, grouped, span_share
from clickworth.pages.batch import Failed, Skips, attempts
from clickworth.pages.page import Page
from clickworth.pages.sources import PageSource, page_tables, table_sources
from clickworth.tables import Span, Table
from clickworth.tables.table import ROW

T = TypeVar("T")

PAGES_PER_PART = 100
_LOCAL_PARTS_IN_ONE = 32
"""Here a part is spread over the cores page by page, so it can be long."""
_ENOUGH_PARTS = 100
_PAGES_PER_FRAME = 2000


@dataclass(frozen=True)
class _Rows:
    """Some rows of a table, copied to the job's folder."""

    source: str
    piece: Piece

    def table(self) -> Table:
        frame = self.piece.load()
        return Table(frame, {name: name for name in frame.columns if name != ROW}, (), self.source, None)


PagePart: TypeAlias = Sequence[PageSource | Span | _Rows]


def input_files(inputs: Sequence[object]) -> list[Path]:
    """List the files that the inputs come from."""
    return [
        path for one in inputs if isinstance(one, PageSource | Span) and (path := getattr(one, "path", None))
    ]


def page_parts(inputs: Sequence[T], job: Job) -> Sequence[Sequence[T]]:
    """Group the inputs into the parts of a job."""
    return list(grouped(inputs, _share, 1 if job.is_remote else _LOCAL_PARTS_IN_ONE))


def _share(one: object) -> float:
    if isinstance(one, Span):
        return span_share(one)
    return (one.piece.rows if isinstance(one, _Rows) else 1) / PAGES_PER_PART


def short_parts(
    inputs: Sequence[PageSource | Span], columns: Mapping[str, str] | None, job: Job
) -> Sequence[PagePart]:
    """For slow work on each page. A few large files would leave most of a cluster idle, so they are cut."""
    if not job.is_remote or len(page_parts(inputs, job)) >= _ENOUGH_PARTS:
        return page_parts(inputs, job)
    cuts = job.map(partial(_cut, columns), [one for one in inputs if isinstance(one, Span)])
    rows: list[PageSource | _Rows] = []
    for one in inputs:
        rows += [_Rows(str(one.path), p) for p in next(cuts)["rows"]] if isinstance(one, Span) else [one]
    return page_parts(rows, job)


def _cut(columns: Mapping[str, str] | None, span: Span) -> PartResult:
    for table in page_tables(span, columns):
        for start in range(0, max(table.frame.height, 1), PAGES_PER_PART):
            yield "rows", table.frame.slice(start, PAGES_PER_PART)


def part_sources(part: PagePart, columns: Mapping[str, str] | None) -> Iterable[PageSource]:
    """A list, whose length shows the progress, unless that would take several parts of tables."""
    lists = _lists(part, columns)
    first = list(islice(lists, 2))
    return first[0] if len(first) == 1 else chain.from_iterable(chain(iter(first), lists))


def _lists(part: PagePart, columns: Mapping[str, str] | None) -> Iterator[list[PageSource]]:
    for is_loose, group in groupby(part, lambda one: isinstance(one, PageSource)):
        if is_loose:
            yield cast(list[PageSource], list(group))
            continue
        for one in cast(Iterable[Span | _Rows], group):
            yield from map(
                table_sources, page_tables(one, columns) if isinstance(one, Span) else [one.table()]
            )


def page_frames(
    function: Callable[[Page], T],
    frames: Callable[[list[T]], PartResult],
    sources: Iterable[PageSource],
    *,
    parallel: bool = True,
) -> PartResult:
    """The `frames` of `function`'s values, a batch at a time, and a record of the pages that failed."""
    for batch in grouped(attempts(function, sources, parallel), lambda _: 1, _PAGES_PER_FRAME):
        failed = [(one.id, one.message) for one in batch if isinstance(one, Failed)]
        yield "failed", pl.DataFrame(failed, {"id": pl.String, "message": pl.String}, orient="row")
        if values := [one for one in batch if not isinstance(one, Failed)]:
            yield "used", pl.DataFrame({"pages": [len(values)]})
            yield from frames(values)


def reported(results: Iterator[Result]) -> Iterator[Result]:
    """With the pages that failed reported as `map_pages` does."""
    skips = Skips()
    for result in results:
        skips.used(sum(piece.load().item() for piece in result["used"]))
        for piece in result["failed"]:
            for id, message in piece.load().iter_rows():
                skips.failed(Failed(id, message))
        yield result
    skips.finish()
