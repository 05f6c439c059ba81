"""The addresses that a site lists for crawlers."""

import html
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from clickworth.storage.unpacking import is_packed, unpacked

MAX_SITEMAPS = 20
MAX_LISTED = 100_000
MAX_SITEMAP_BYTES = 52_428_800
# Not an XML parser: many sitemaps are not well-formed, and entities are nothing to expand for a stranger.
_LOCATION = re.compile(r"<(?:(?!image|video)\w{1,20}:)?loc>\s*(?:<!\[CDATA\[\s*([^\]<]+)|([^<]+))")
_ENTITY = re.compile(r"&#?\w+;")
_LINE = re.compile(r"^https?://\S+", re.MULTILINE)
_INDEX = re.compile(r"<(?:\w{1,20}:)?sitemapindex\b")
_OF_ARTICLES = re.compile(r"(?<![a-z])(?:posts-post|(?<!wp-sitemap-)posts?|blogs?|news)(?![a-z])")
_OF_ARCHIVES = re.compile(r"(?<![a-z])(?:tags?|authors?|users|attachment|images?|videos?)(?![a-z])")
_OF_SECTIONS = re.compile(r"page|collection|categor|_cat|service")


def listed_pages(sitemaps: Iterable[str], read: Callable[[str], bytes]) -> Iterator[tuple[list[str], bool]]:
    """Yield each sitemap's addresses, and whether its name says that they are articles."""
    waiting, opened, room = list(sitemaps), set[str](), MAX_LISTED
    while waiting and len(opened) < MAX_SITEMAPS and room:
        sitemap = min(waiting, key=_turn)
        opened.add(sitemap)
        text = _text(read(sitemap))
        addresses = list(islice(_addresses(text), room))
        if _INDEX.search(text):
            waiting += sorted(addresses, key=_turn)[:MAX_SITEMAPS]
        else:
            room -= len(addresses)
            yield addresses, _OF_ARTICLES.search(_name(sitemap)) is not None
        waiting = [other for other in waiting if other not in opened]


def _name(sitemap: str) -> str:
    return sitemap.lower().removeprefix("https://").removeprefix("http://").partition("/")[2]


def _turn(sitemap: str) -> tuple[bool, bool, bool, int]:
    """Sections come before products and products before articles; the main language has the shortest name."""
    name = _name(sitemap)
    is_archive, is_articles = bool(_OF_ARCHIVES.search(name)), bool(_OF_ARTICLES.search(name))
    return is_archive, is_articles, not _OF_SECTIONS.search(name), name.count("/")


def _text(content: bytes) -> str:
    if is_packed(content):
        try:
            content = unpacked(content, MAX_SITEMAP_BYTES)
        except zlib.error:
            return ""
    return content.decode("utf-8-sig", "replace")


def _addresses(text: str) -> Iterator[str]:
    if not text.lstrip().startswith("<"):
        return (match[0] for match in _LINE.finditer(text))
    # Only whole entities: "&copy=1" in an address is no copyright sign.
    found = (m[1] or _ENTITY.sub(lambda e: html.unescape(e[0]), m[2]) for m in _LOCATION.finditer(text))
    return (address.strip() for address in found)
