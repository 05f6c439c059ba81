"""A crawl in WARC files, as tables of `url` and `html`."""

import gzip
import logging
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from w3lib.encoding import html_to_unicode
from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from clickworth.errors import ClickworthError
from clickworth.pages.content import MAX_PAGE_BYTES, check_bytes
from clickworth.tables import Table, files
from clickworth.tables.table import ROW
from clickworth.workers import grouped

_log = logging.getLogger(__name__)

_SCHEMA = {ROW: pl.Int64, "url": pl.String, "html": pl.String}
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_BLOCK_BYTES = 1 << 20
# warcio raises AttributeError where a file ends among a record's headers.
_DAMAGE = (ArchiveLoadFailed, StatusAndHeadersParserException, AttributeError, EOFError, zlib.error)


def warc_tables(path: Path) -> Iterator[Table]:
    """A page's row is its record's number."""
    for rows in grouped(_pages(path), lambda row: len(row[-1]), files.PART_BYTES):
        frame = pl.DataFrame(rows, _SCHEMA, orient="row")
        yield Table(frame, {"url": "url", "html": "html"}, ("url", "html"), str(path), None)


def _pages(path: Path) -> Iterator[tuple[int, str, str]]:
    """A crawler that was stopped leaves a file that ends early. The pages before that are good."""
    whole = others = 0
    try:
        for number, record in enumerate(_records(path), 1):
            content_type = _html_type(record)
            content = record.content_stream().read(MAX_PAGE_BYTES + 1) if content_type else b""
            _finish(record)
            whole = number
            if not content_type:
                others += record.rec_type == "response"
                continue
            url = record.rec_headers.get_header("WARC-Target-URI", "")
            try:
                check_bytes(content, url)
            except ClickworthError as error:
                _log.warning("Skipped: %s", error)
                continue
            yield number, url, html_to_unicode(content_type, content)[1]
    except (*_DAMAGE, gzip.BadGzipFile) as error:
        if not whole:
            raise ClickworthError(f"{path} is not a whole WARC file. Download it again.") from error
        _log.warning(f"{path} is cut off or damaged after record {whole:,}. The rest of it is left out.")
    except OSError as error:
        raise ClickworthError(f"Cannot read {path}: {error.strerror}.") from error
    if others:
        _log.info(f"{path}: passed over {others:,} responses that are redirects, errors or not HTML.")


def _records(path: Path) -> Iterator[Any]:
    """Unpacked here, as warcio refuses a file that was packed whole, and says nothing if one ends early."""
    with path.open("rb") as file:
        content = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        records = WARCIterator(_Gradual(content))
        yield from records
        if content.read(1) or records.offset < records.fh.tell():
            raise EOFError


class _Gradual:
    """A full read of a cut gzip file would lose the whole records that lie just before the cut."""

    def __init__(self, content: Any) -> None:
        self.read = content.read1


def _html_type(record: Any) -> str:
    """The Content-Type of a page that was served or saved. Empty for any other record."""
    if record.rec_type == "resource":
        content_type = record.content_type
    elif record.rec_type == "response" and record.http_headers:
        is_served = record.http_headers.get_statuscode() == "200"
        content_type = is_served and record.http_headers.get_header("Content-Type", _HTML_TYPES[0])
    else:
        return ""
    return content_type if content_type and content_type.lower().startswith(_HTML_TYPES) else ""


def _finish(record: Any) -> None:
    while record.raw_stream.read(_BLOCK_BYTES):
        pass
    if record.raw_stream.limit:
        raise EOFError
