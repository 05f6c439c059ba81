"""The tables that audiences are made from: pages and visits."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from clickworth.cluster import PartResult, Result, gathered, joined, split
from clickworth.errors import ClickworthError, Message
from clickworth.pages import Page, PageInput, PageSource
from clickworth.pages.parts import page_frames, part_sources
from clickworth.pages.sources import PAGE_COLUMNS, is_warc, page_inputs, table_sources
from clickworth.tables import Column, Span, Table, TableSource, table_parts
from clickworth.tables.columns import Wanted
from clickworth.tables.ids import NO_ID
from clickworth.tables.partitions import table_files
from clickworth.tables.times import utc_times
from clickworth.text.counts import counted

Overrides: TypeAlias = Mapping[str, str] | None
VisitSource: TypeAlias = TableSource | Sequence[TableSource]
Input: TypeAlias = Any
"""A `Span` of a file, a table in memory, or among pages a `PageSource`."""

_log = logging.getLogger(__name__)

_USER_ALIASES = (
    "user, visitor id, visitor, customer id, customer, client id, user pseudo id, anonymous id, cookie id, "
    "cookie, device id, distinct id, uid"
)
_URL_ALIASES = "page url, page location, address, link, page, page id, page path, path, item id, product id"
_TIME_ALIASES = "time, event timestamp, event time, datetime, ts, visited at, visit time, created at, date"
USER = Column("user_id", tuple(_USER_ALIASES.split(", ")), required=True)
TIME = Column("timestamp", tuple(_TIME_ALIASES.split(", ")))
_VISIT_COLUMNS = (USER, Column("url", tuple(_URL_ALIASES.split(", ")), required=True), TIME)
# The zeros are the advertising id of everyone who refused tracking.
_EXACT_FLOATS = 2**53


def page_overrides(overrides: Overrides) -> dict[str, str]:
    """Keep the user's column names that apply to tables of pages."""
    return only(overrides, (overrides or {}).keys() - {USER.name, TIME.name})


def find_pages(sources: "PageInput | None") -> list[Input]:
    """Turn the given files, folders, addresses and frames into inputs for a job."""
    found = [
        one
        for source in _each(sources)
        for one in ([source] if _is_in_memory(source) else page_inputs(source))
    ]
    if sources is not None and not found:
        raise ClickworthError("No pages were given.")
    return found


def page_rows(sources: Sequence[Input], overrides: Overrides) -> PartResult:
    """Read pages as `url`, `title` and `text`. Rows of text are taken in bulk, all else page by page."""
    for is_bulk, group in groupby(sources, _may_be_bulk):
        if is_bulk:
            for source in group:
                yield from _table_pages(source, page_overrides(overrides))
        else:
            yield from _parsed(part_sources(list(group), None))


def _may_be_bulk(source: Input) -> bool:
    return not (isinstance(source, PageSource) or (isinstance(source, Span) and is_warc(source.path)))


def _table_pages(source: Input, overrides: dict[str, str]) -> PartResult:
    for table in _parts(source, PAGE_COLUMNS, overrides, one_of=[["url"], ["id"]]):
        if table.frame.is_empty() or "html" in table or not ("text" in table or "title" in table):
            yield from _parsed(table_sources(table))
            continue
        yield "pages", _text_rows(table)
        yield "used", pl.DataFrame({"pages": [table.frame.height]})
        if textless := table.text("text").null_count():
            yield (
                "textless",
                pl.DataFrame([{"source": table.source, "has_text": "text" in table, "rows": textless}]),
            )


def report_pages(results: Sequence[Result]) -> None:
    """Warn of pages that have no text."""
    if pieces := gathered(results, "textless"):
        for source, has_text, rows in (
            joined(pieces).group_by("source", "has_text", maintain_order=True).sum().rows()
        ):
            remedy = "" if has_text else Message(" Name the column of text: {@columns} text=Header.")
            note = "{source}: {rows:,} pages have no text, and match by title alone.{remedy}"
            _log.warning(Message(note, source=source, rows=rows, remedy=remedy))


def _parts(
    source: TableSource | Span,
    columns: Sequence[Column],
    overrides: dict[str, str],
    one_of: Sequence[Sequence[str]] = (),
) -> Iterator[Table]:
    """Read a table in parts. A header named for `url` may belong to the pages or to the visits alone."""
    parts = table_parts(source, columns, overrides=overrides, one_of=one_of)
    try:
        return chain([next(parts)], parts)
    except ClickworthError as error:
        if "url" not in overrides:
            raise
        with suppress(ClickworthError):
            return _parts(source, columns, only(overrides, overrides.keys() - {"url"}), one_of)
        raise error from None


def only(overrides: Overrides, names: Collection[str]) -> dict[str, str]:
    """Keep the overrides of these columns."""
    return {name: header for name, header in (overrides or {}).items() if name in names}


def _each(sources: Any) -> list[Any]:
    """One source, or each of a list. A list of records is one table."""
    if sources is None:
        return []
    if not isinstance(sources, list | tuple) or (sources and isinstance(sources[0], Mapping)):
        return [sources]
    return [source for item in sources for source in _each(item)]


def _is_in_memory(source: object) -> bool:
    return not isinstance(source, pl.LazyFrame) and (
        hasattr(source, "columns") or isinstance(source, list | tuple)
    )


def _text_rows(table: Table) -> pl.DataFrame:
    url = ids(table, "url").fill_null(ids(table, "id"))
    table.reject(url.is_null(), "url" if "url" in table else "id", "names no page, so no visit can match it")
    return pl.DataFrame({"url": url, **{name: table.text(name).fill_null("") for name in ("title", "text")}})


def _parsed(sources: Iterable[PageSource]) -> PartResult:
    return page_frames(
        _row, lambda rows: [("pages", pl.DataFrame(rows, ["url", "title", "text"], orient="row"))], sources
    )


def _row(page: Page) -> tuple[str, str, str]:
    return page.url or page.id, page.title, f"{page.description}\n{page.text}".strip()


def find_visits(sources: VisitSource | None, overrides: Overrides) -> list[Input]:
    """Turn the given files, folders and frames of visits into inputs for a job."""
    Wanted([*_VISIT_COLUMNS, *PAGE_COLUMNS], overrides or {})  # refuses a name that neither table has
    return split(
        one
        for source in _each(sources)
        for one in (
            table_files(Path(source), "table of visits")
            if isinstance(source, str | os.PathLike)
            else [source]
        )
    )


def visit_parts(source: Input, overrides: Overrides) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Frames of `user_id`, `url` and `time`, in microseconds since 1970 or null, each with its counts."""
    for table in _parts(source, _VISIT_COLUMNS, only(overrides, [column.name for column in _VISIT_COLUMNS])):
        cells = {"user_id": ids(table, "user_id"), "url": ids(table, "url"), "time": times(table)}
        visits = pl.DataFrame(cells).drop_nulls(["user_id", "url"])
        yield (
            visits,
            pl.DataFrame([{"source": table.source, "read": table.frame.height, "kept": visits.height}]),
        )


def report_visits(results: Sequence[Result]) -> None:
    """Warn of rows that were left out, and stop if no visit is left."""
    counts = joined(gathered(results, "counts")).group_by("source", maintain_order=True).sum()
    if not counts["kept"].sum():
        raise ClickworthError(f"{counts['source'][0]} has no row with both a user id and a URL.")
    for source, read, kept in counts.rows():
        if kept < read:
            _log.warning("%s: left out %s without a user id or a URL.", source, counted(read - kept, "row"))


def times(table: Table) -> pl.Series:
    """Give each row's time in microseconds since 1970, or null."""
    if "timestamp" in table:
        return utc_times(table, "timestamp").dt.epoch("us")
    return pl.repeat(None, table.frame.height, dtype=pl.Int64, eager=True)


def ids(table: Table, name: str) -> pl.Series:
    """Give a column of ids as written. Placeholders become null, and rounded ids are refused."""
    text = table.text(name)
    if name in table and table.frame[name].dtype.is_float():  # what pandas makes of whole numbers with gaps
        rounded, text = table.frame[name].fill_nan(0).abs() >= _EXACT_FLOATS, text.str.strip_suffix(".0")
    else:
        rounded = text.str.contains(r"^[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+$")
    table.reject(rounded, name, "has lost its last digits. Export the column again, as text")
    return pl.select(pl.when(~text.is_in(NO_ID)).then(text)).to_series()
