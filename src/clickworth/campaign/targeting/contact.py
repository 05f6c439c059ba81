"""A business's contact details, which mostly stand outside a page's main text: in its footer and JSON-LD."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, unquote_plus

import phonenumbers
from selectolax.lexbor import LexborHTMLParser

from clickworth.pages.html.layout import clean, plain
from clickworth.pages.page import Page

_MAX_LINES, _MAX_LINE, _MAX_NUMBERS = 2000, 1000, 40
_MAY_HOLD_NUMBER = re.compile(r"(?:\d[ ()./\-–]{0,3}){7}")
# Numbers that an ad must not ring: what stands just before or after them says so.
_FAX = re.compile(r"(?i)(?:fax|facsimile|\bf)\b\W{0,4}(?:(?:no|number)\W{0,3})?$")
_FAX_AFTER = re.compile(r"(?i) ?\(?fax\)?\s*(?:$|[|,])")
_NO_PHONE = re.compile(
    r"(?i)(?:#|\b(?:sku|isbn|upc|ean|mpn|item|model|part|vat|abn|npi|licen[sc]e|reg\w*)\b\D{0,9})\s*$"
)
_ADDRESS_PARTS = ("addressLocality", "addressRegion", "postalCode", "addressCountry")
_LINK_VOTES = 3
_UNSEEN = ["script", "style", "noscript", "template", "svg", "select", "textarea", "title"]
_BLOCKS, _BREAK = "p, div, li, td, th, dd, dt, h1, h2, h3, h4, h5, h6, address, section, nav, button", "\x03"
_COMMAS = re.compile(r"(?: ?,)+")
_MAP_LINKS = "a[href*='maps'], iframe[src*='maps']"
_MAP_ADDRESS = re.compile(r"(?:/place/|[?&](?:q|query|daddr|destination)=|!2s)([^/&!]*(?:,|%2C)[^/&!]*)")


@dataclass(frozen=True)
class Phone:
    """A valid telephone number.

    >>> Contact(("Fax: 541-726-0101", "Call (541) 726-0100")).phones("US")
    [Phone(national='(541) 726-0100', international='+15417260100', country='US', is_toll_free=False)]
    """

    national: str
    international: str
    country: str
    is_toll_free: bool

    def is_in(self, country: str) -> bool:
        """Say whether a country's people dial it as their own, as Canadians do a US toll-free number."""
        code = phonenumbers.country_code_for_region(country)
        return self.country == country or (self.is_toll_free and self.international.startswith(f"+{code}"))


@dataclass(frozen=True)
class Contact:
    """All that a page shows, and what its markup says of its owner."""

    lines: tuple[str, ...]
    """The visible text, menus and footer included."""
    addresses: tuple[str, ...] = ()
    """From JSON-LD and links to maps, as "Monroe, NY, 10950, US"."""
    areas_served: tuple[str, ...] = ()
    has_premises: bool = False
    """JSON-LD gives opening hours or coordinates, or calls the owner a local business."""
    dialled: tuple[str, ...] = ()
    """The numbers of its `tel:` links and JSON-LD, as written."""

    def phones(self, country: str) -> list[Phone]:
        """List the numbers, the most shown first. Those without a country code are read as `country`'s."""
        votes: Counter[str] = Counter()
        numbers = {}
        lines = [line for line in self.lines if _MAY_HOLD_NUMBER.search(line)][:_MAX_NUMBERS]
        for weight, texts in ((_LINK_VOTES, self.dialled[:_MAX_NUMBERS]), (1, lines)):
            for text in texts:
                for found in phonenumbers.PhoneNumberMatcher(text, country, max_tries=10):
                    before, is_bare = text[: found.start], weight == 1 and found.raw_string.isdigit()
                    if not (
                        is_bare
                        or _FAX.search(before)
                        or _NO_PHONE.search(before)
                        or _FAX_AFTER.match(text, found.end)
                    ):
                        found.number.extension = None
                        key = phonenumbers.format_number(found.number, phonenumbers.PhoneNumberFormat.E164)
                        numbers[key] = found.number
                        votes[key] += weight
        return [
            Phone(
                phonenumbers.format_number(numbers[key], phonenumbers.PhoneNumberFormat.NATIONAL),
                key,
                phonenumbers.region_code_for_number(numbers[key]) or "",
                kind == phonenumbers.PhoneNumberType.TOLL_FREE,
            )
            for key, _ in votes.most_common()
            if (kind := phonenumbers.number_type(numbers[key])) != phonenumbers.PhoneNumberType.PREMIUM_RATE
        ]


def read_contact(page: Page) -> Contact:
    """Read a page's contact details from its source, or from its text if it is prose."""
    return _from_html(page.html) if page.html else Contact(_bounded(page.text.splitlines()))


@lru_cache(maxsize=1)  # the area and the call asset both start with the first page
def _from_html(html: str) -> Contact:
    tree = LexborHTMLParser(html)
    things: list[dict[str, Any]] = []

    def keep(thing: dict[str, Any]) -> dict[str, Any]:
        things.append(thing)
        return thing

    for script in tree.css("script[type*='ld+json' i]"):
        with suppress(ValueError, RecursionError):  # broken JSON-LD is common
            json.loads(script.text().strip().removesuffix(";"), strict=False, object_hook=keep)
    addresses = [
        ", ".join(text for part in _ADDRESS_PARTS for text in _names(thing.get(part)))
        for thing in things
        if "addressLocality" in thing
    ]
    addresses += [plain(thing["address"]) for thing in things if isinstance(thing.get("address"), str)]
    links = [unquote((link.attributes["href"] or "")[4:]) for link in tree.css("a[href^='tel:' i]")]
    maps = (node.attributes.get("href") or node.attributes.get("src") or "" for node in tree.css(_MAP_LINKS))
    addresses += [clean(unquote_plus(found[1])) for link in maps if (found := _MAP_ADDRESS.search(link))]
    return Contact(
        _bounded(_visible_lines(tree)),
        _bounded(addresses),
        _bounded([name for thing in things for name in _names(thing.get("areaServed"))]),
        any(map(_has_premises, things)),
        (*links, *(number for thing in things for number in _names(thing.get("telephone")))),
    )


def _visible_lines(tree: LexborHTMLParser) -> list[str]:
    """Read the body a block to a line. An address's own line breaks become commas."""
    tree.strip_tags(_UNSEEN)
    for node in tree.css(_BLOCKS):
        node.insert_after(_BREAK)
    for node in tree.css("br"):
        node.insert_after(",")
    text = tree.body.text(separator=" ") if tree.body else ""
    lines = (_COMMAS.sub(",", clean(line)).strip(", ") for line in text.split(_BREAK))
    return list(filter(None, lines))


def _has_premises(thing: dict[str, Any]) -> bool:
    is_open = any(key in thing for key in ("openingHours", "openingHoursSpecification", "geo"))
    return is_open or "LocalBusiness" in str(thing.get("@type"))


def _names(value: Any) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        name = item.get("name") if isinstance(item, dict) else item
        if isinstance(name, str) and name.strip():
            yield plain(name)


def _bounded(lines: list[str]) -> tuple[str, ...]:
    """Of a very long page, keep the top and the foot."""
    half = _MAX_LINES // 2
    kept = lines if len(lines) <= _MAX_LINES else lines[:half] + lines[-half:]
    return tuple(dict.fromkeys(line[:_MAX_LINE] for line in kept))
