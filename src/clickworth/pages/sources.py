"""What users name as pages, as small items that can be read one by one, in any process."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

import polars as pl
from w3lib.encoding import html_to_unicode

from clickworth.errors import ClickworthError
from clickworth.pages.addresses import absolute_address, typed_address
from clickworth.pages.content import MAX_PAGE_BYTES, check_bytes
from clickworth.pages.html.markup import parse_html
from clickworth.pages.page import Page, Product
from clickworth.pages.products import (
    PRODUCT_COLUMNS,
    feed_table,
    is_catalogue,
    is_feed,
    product_page,
    product_rows,
)
from clickworth.pages.prose import parse_markdown, parse_text
from clickworth.pages.saved import ARCHIVE_SUFFIXES
from clickworth.tables import Column, Span, Table, TableSource, is_table, spans, table_parts
from clickworth.tables.columns import header_key
from clickworth.tables.files import byte_blocks, decode, read_bytes, suffix_of
from clickworth.tables.partitions import is_writers_own
from clickworth.tables.table import ROW

if TYPE_CHECKING:
    from clickworth.pages.fetch import Answer

_log = logging.getLogger(__name__)

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", *ARCHIVE_SUFFIXES)
_PROSE_PARSERS = {".txt": parse_text, ".md": parse_markdown, ".markdown": parse_markdown}
PAGE_COLUMNS = (
    Column("id", ("page id", "page")),
    Column("url", ("address", "link", "landing page", "final url", "page url", "product url")),
    Column("html", ("page html", "raw html")),
    Column("text", ("page text", "content", "body", "body html", "body text")),
    Column("title", ("page title", "product name", "name")),
    Column("http_status", ("status code", "status")),
    *PRODUCT_COLUMNS,
)
_NEEDED = (["html"], ["text"], ["url"], ["description"], ["summary"])
_SNIFFED_BYTES = 4000
_JSON_RECORDS = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_SCHEME = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)


@dataclass(frozen=True)
class PageSource:
    """A page that has yet to be read. Its `id` becomes the page's.

    >>> [source] = page_sources([{"id": "desks", "text": "Oak desks, made to order."}])
    >>> source.read().text
    'Oak desks, made to order.'
    """

    id: str

    def read(self) -> Page:
        raise NotImplementedError


PageInput: TypeAlias = "TableSource | Page | PageSource | Iterable[PageInput]"


@dataclass(frozen=True)
class Address(PageSource):
    """A page that has yet to be fetched."""

    url: str

    def fetch(self) -> PageSource:
        """Download the page. A failure is kept, and raised when the result is read."""
        from clickworth.pages.fetch import fetch

        try:
            return _Fetched(self.id, fetch(self.url, self.id))
        except ClickworthError as error:
            return _Unreadable(self.id, str(error))

    def read(self) -> Page:
        return self.fetch().read()


@dataclass(frozen=True)
class _Fetched(PageSource):
    answer: "Answer"

    def read(self) -> Page:
        answer = self.answer
        check_bytes(answer.content, self.id)
        _, text = html_to_unicode(answer.content_type, answer.content)
        if is_feed(text[:_SNIFFED_BYTES]):
            raise ClickworthError(f"{self.id} is a feed of many pages. Save it, and give the file.")
        if answer.is_html:
            return parse_html(text, self.id, answer.url)
        return replace(parse_text(text, self.id), url=absolute_address(answer.url))


@dataclass(frozen=True)
class _File(PageSource):
    path: Path

    def read(self) -> Page:
        content = read_bytes(self.path, MAX_PAGE_BYTES)
        if parse := _PROSE_PARSERS.get(suffix_of(self.path)):
            check_bytes(content, self.id)
            text = decode(content, self.id)
            _refuse_list_of_addresses(text, self.id)
            return parse(text, self.id)
        return parse_html(content, self.id)


@dataclass(frozen=True)
class _Html(PageSource):
    html: str | bytes
    url: str
    title: str

    def read(self) -> Page:
        page = parse_html(self.html, self.id, self.url)
        return replace(page, title=page.title or self.title)


@dataclass(frozen=True)
class _Text(PageSource):
    text: str
    url: str
    title: str

    def read(self) -> Page:
        page = parse_text(self.text, self.id)
        return replace(page, url=self.url, title=self.title or page.title)


@dataclass(frozen=True)
class _Product(PageSource):
    url: str
    copy: str
    summary: str
    product: Product

    def read(self) -> Page:
        return product_page(self.id, self.url, self.copy, self.summary, self.product)


@dataclass(frozen=True)
class _Ready(PageSource):
    page: Page

    def read(self) -> Page:
        return self.page


@dataclass(frozen=True)
class _Unreadable(PageSource):
    """Holds its message until its turn, so that a batch goes on and reports in order."""

    message: str

    def read(self) -> Page:
        raise ClickworthError(self.message)


def read_page(source: PageInput) -> Page:
    """Read one page from a URL, a file or a table's only row.

    >>> read_page([{"id": "desks", "title": "Oak desks", "text": "Made to order."}]).title
    'Oak desks'
    """
    sources = page_sources(source)
    if len(sources) != 1:
        raise ClickworthError(f"Expected one page and found {len(sources):,}. For several, use read_pages.")
    return sources[0].read()


def page_sources(sources: PageInput, columns: Mapping[str, str] | None = None) -> list[PageSource]:
    """List, without reading them, the pages in URLs, files, folders, tables, frames and lists of these.

    >>> [source.id for source in page_sources(["example.com/desks", "example.com/beds"])]
    ['example.com/desks', 'example.com/beds']
    """
    found: list[PageSource] = []
    for one in page_inputs(sources, columns):
        found += _rows(one, columns) if isinstance(one, Span) else [one]
    return found


def page_inputs(sources: PageInput, columns: Mapping[str, str] | None = None) -> Sequence[PageSource | Span]:
    """List what `page_sources` does, but leave a table in a file unread."""
    if isinstance(sources, PageSource):
        return [sources]
    if isinstance(sources, Page):
        return [_Ready(sources.id, sources)]
    if isinstance(sources, str | os.PathLike):
        return _named(os.fspath(sources))
    if isinstance(sources, pl.LazyFrame):
        return _rows(sources.collect(), columns)
    if hasattr(sources, "columns"):
        return _rows(cast(TableSource, sources), columns)
    if isinstance(sources, Mapping | bytes) or not isinstance(sources, Iterable):
        raise ClickworthError(f"A page is a URL, a path, a table or a Page, not {type(sources).__name__}.")
    items = list(sources)
    if items and all(isinstance(item, Mapping) for item in items):
        return _rows(cast(TableSource, items), columns)
    return [source for item in items for source in page_inputs(cast(PageInput, item), columns)]


def _named(name: str) -> Sequence[PageSource | Span]:
    if not name.strip():
        raise ClickworthError("A page's name is empty. Give a URL, a file or a folder.")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for an unknown user)
    if not os.path.exists(path):  # noqa: PTH110 (Path's own raises for a URL too long to be a file name)
        return [_absent(name)]
    if path.is_dir():
        return _folder(path)
    if is_table(path) or is_warc(path):
        return spans(path)
    # A pipe can be read only once.
    if path.is_file() and suffix_of(path) == ".txt" and _is_text_feed(_start(path)):
        return spans(path)
    if path.is_file() and suffix_of(path) not in (*_HTML_SUFFIXES, *_PROSE_PARSERS):
        start = _start(path)
        if is_feed(start):
            return table_sources(feed_table(path, PAGE_COLUMNS))
        if _JSON_RECORDS.match(start):
            return spans(path)
    return [_File(name, path)]


def _start(path: Path) -> str:
    """A file that cannot be read is reported in its turn."""
    with suppress(ClickworthError):
        return html_to_unicode(None, next(byte_blocks(path), b"")[:_SNIFFED_BYTES])[1]
    return ""


def _is_text_feed(start: str) -> bool:
    """Merchant Center's feeds are tables in `.txt` files."""
    rows = (set(map(header_key, re.split(r"[\t,;|]", line))) for line in start.splitlines())
    return any({"id", "title", "link"} <= row for row in rows)


def is_warc(path: Path) -> bool:
    """Whether the name is that of a web archive."""
    return suffix_of(path) == ".warc"


def _absent(name: str) -> PageSource:
    if url := typed_address(name):
        return Address(name, url)
    if scheme := _SCHEME.match(name):
        return _Unreadable(
            name, f"{name} is a {scheme[1]} address. Give an http(s) address or a file's path."
        )
    return _Unreadable(name, f"{name[:200]} is not a file, a folder or a web address. Check its spelling.")


def _refuse_list_of_addresses(text: str, name: str) -> None:
    """Refuse a text file of addresses. They are not fetched, as a folder may hold such a file by chance."""
    lines = text.split()
    if lines and all(map(typed_address, lines)):
        raise ClickworthError(
            f"{name} is a list of addresses, not a page. To fetch them, put a first line `url` above them "
            "and end the file's name in .csv."
        )


def _folder(folder: Path) -> Sequence[PageSource | Span]:
    """List a folder's saved pages and WARC files or, if it has none, its tables."""
    paths: list[Path] = []
    for parent, folders, files in os.walk(folder):
        # A browser saves a page's frames and ads in a folder beside it.
        folders[:] = [name for name in folders if not name.startswith(".") and not name.endswith("_files")]
        paths += (Path(parent, name) for name in files if not name.startswith("."))
    pages = sorted(
        path for path in paths if suffix_of(path) in (*_HTML_SUFFIXES, *_PROSE_PARSERS) or is_warc(path)
    )
    pages = pages or sorted(path for path in paths if is_table(path) and not is_writers_own(path, folder))
    if not pages:
        raise ClickworthError(
            f"{folder} holds no pages: no .html, .html.gz, .txt, .md or .warc file, and no table."
        )
    if others := sorted(path for path in set(paths).difference(pages) if path.name != "_SUCCESS"):
        _log.info(
            "%s: passed over %d of its files that are not pages, such as %s.",
            folder,
            len(others),
            others[0].name,
        )
    return [one for path in pages for one in _named(str(path))]


def _rows(source: TableSource | Span, columns: Mapping[str, str] | None) -> list[PageSource]:
    return [row for table in page_tables(source, columns) for row in table_sources(table)]


def page_tables(source: TableSource | Span, columns: Mapping[str, str] | None) -> Iterator[Table]:
    """Read a table of pages or a WARC file, in parts of bounded size."""
    if isinstance(source, Span) and is_warc(source.path):
        from clickworth.pages.warc import warc_tables

        tables = warc_tables(source.path)
    else:
        tables = table_parts(source, PAGE_COLUMNS, overrides=columns, one_of=_NEEDED)
    for table in map(_without_error_pages, tables):
        names = table.text("id").fill_null(table.text("url")).drop_nulls()
        for id, count in Counter(names).most_common(1):
            if count > 1:
                _log.warning(
                    "%s: %d rows are named %r. Each is read as a page of its own.", table.source, count, id
                )
        yield table


def _without_error_pages(table: Table) -> Table:
    """A crawler also saves the pages that a server sends in place of a missing or broken one."""
    if "http_status" not in table or table.frame["http_status"].dtype.is_nested():
        return table
    failed = table.text("http_status").str.contains(r"^[45][0-9]{2}(?:\.0)?$").fill_null(False)
    if not failed.any():
        return table
    _log.info(
        "%s: passed over %d of its rows, for which the server gave an error.", table.source, failed.sum()
    )
    return table.filter(~failed)


def table_sources(table: Table) -> list[PageSource]:
    """List a table's rows as pages that have yet to be read."""
    if table.frame.is_empty():  # as some files of a partitioned crawl are
        return [_Unreadable(table.source, f"{table.source} has no rows.")]
    if is_catalogue(table):
        return [
            _Product(
                id or f"{table.source}, row {number}",
                absolute_address(typed_address(url)),
                copy,
                summary,
                product,
            )
            for number, id, url, copy, summary, product in product_rows(table)
        ]
    cells = [table.text(name).fill_null("").to_list() for name in ("id", "url", "title", "text")]
    html = (
        table.frame["html"]
        if "html" in table and table.frame["html"].dtype == pl.Binary
        else table.text("html")
    )
    return [_row(table, *row) for row in zip(table.frame[ROW], html.to_list(), *cells, strict=True)]


def _row(
    table: Table, number: int, html: str | bytes | None, id: str, url: str, title: str, text: str
) -> PageSource:
    place = f"{table.source}, row {number}"
    id, address, title = id or url or place, typed_address(url), " ".join(title.split())
    if html:
        return _Html(id, html, address, title)
    if text:
        return _Text(id, text, absolute_address(address), title)
    # Only a plain list of addresses is fetched: elsewhere an empty cell is a page that has no text.
    if "html" in table or "text" in table:
        return _Unreadable(id, f"{id} has no text: its cell in {place} is empty.")
    return Address(id, address) if address else _Unreadable(id, f"{place}: {url!r} is not a web address.")
