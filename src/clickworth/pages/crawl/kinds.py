"""What a page is for, judged by its address before it is fetched, and by its headline afterwards."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from clickworth.pages.crawl import names, reasons
from clickworth.pages.crawl.names import name_key
from clickworth.pages.crawl.reasons import Skip
from clickworth.pages.page import Page
from clickworth.text.names import title_parts

Kind = Literal["category", "service", "product", "other", "list", "article"]
"""A list, such as a category's second page, is read only for its links."""

MAX_DEPTH = 10
MAX_ADDRESS_LENGTH = 500
MAX_PARAMETERS = 4
_ENDING = re.compile(r"\.(?:s?html?|php|aspx?|jsp|cfm|do)$")
_YEAR = r"(?:19|20)\d\d"
_DATED = re.compile(rf"/{_YEAR}[/-](?:0\d|1[0-2]|\d)(?:[/-]\d\d?)?(?:/|$)(?P<slug>.*)")
_DATE = re.compile(rf"{_YEAR}-\d\d(?:-\d\d)?")
_DATE_PARAMETER = re.compile(r"(?:\w+[-_])?(?:date|day|week|month)|ical|datum|monat")
_PAGED = re.compile(
    r"/(?:page|seite|pagina)[/-]\d+/?$|[?&](?:paged?|pg|seite|pagina|start|offset)=\d+(?:&|$)"
)
_SEARCHES = frozenset("s q query search keyword keywords tag author".split())
_ACTION_PARAMETER = re.compile(
    r"add(?:\w*(?:cart|basket|wishlist|compare))?|remove\w*|delete\w*|(?:wp)?nonce|formkey|replytocom|logout"
)
_COMMANDS = frozenset("action act do cmd task op mode route controller mainpage page view".split())
_ACTION = re.compile(r"add\w{0,12}|buy\w{0,4}|remove\w*|delete\w*|edit|cancel|vote|subscribe")
_LEGALESE_NEEDED = 2
_SHORT_PAGE = 600


def segments(url: str) -> list[str]:
    """Split an address's path into its parts, in lower case and without file endings."""
    return [_ENDING.sub("", part) for part in unquote(urlsplit(url).path).lower().split("/") if part]


def kind_of(url: str, sold: Collection[str] = ()) -> Kind:
    """Judge an address, and raise Skip if it is not worth a request. `sold` holds the site's lead words."""
    parts, query = segments(url), parse_qsl(urlsplit(url).query.lower(), keep_blank_values=True)
    _refuse_commands(query)
    kind = _kind_of_path(parts, sold)
    dated = _DATED.search(f"/{'/'.join(parts)}") if kind in ("other", "article") else None
    is_calendar = (dated and not dated["slug"]) or any(
        _DATE_PARAMETER.fullmatch(key) or _DATE.fullmatch(value) for key, value in query
    )
    is_endless = len(parts) > MAX_DEPTH or len(parts) - len(set(parts)) > 2 or len(url) > MAX_ADDRESS_LENGTH
    if is_calendar or is_endless or len(query) > MAX_PARAMETERS:
        raise Skip(reasons.TRAP)
    if _PAGED.search(url):
        if kind == "article":
            raise Skip(reasons.ARCHIVE)
        return "list"
    return "article" if dated else kind


def guessed_kind(url: str) -> Kind:
    """Give the kind of a page that is used whatever its address says."""
    try:
        return kind_of(url)
    except Skip:
        return "other"


def is_action(label: str) -> bool:
    """Say whether a link's own words say that following it changes something: "Add to cart", "Log out"."""
    return names.ACTIONS.fullmatch(name_key(label)) is not None


def refuse_by_content(page: Page) -> None:
    """Raise Skip for an unwanted page whose address, such as /node/17, gave nothing away."""
    if page.products:
        return
    parts = segments(page.url)
    titles = [name_key(title) for title in (*title_parts(page.title)[:1], headline(page))]
    is_offered = any(_folder_kind(name_key(part)) for part in parts[:-1])
    stated = [reason for title in titles if (reason := _reason(title, names.UNWANTED))]
    for reason in stated:
        if not is_offered or (reason != reasons.COMPANY and len(page.text) < _SHORT_PAGE):
            raise Skip(reason)
    suspicions = {_reason(name, names.AMBIGUOUS) for name in (*titles, *map(name_key, parts))}
    is_suspect = reasons.LEGAL in stated or (reasons.LEGAL in suspicions and not is_offered)
    needed = _LEGALESE_NEEDED if is_suspect else 3 * _LEGALESE_NEEDED
    if len(set(names.LEGALESE.findall(page.text.lower()))) >= needed:
        raise Skip(reasons.LEGAL)


def headline(page: Page) -> str:
    """Give a page's first top heading, or an empty text."""
    return next((heading.text for heading in page.headings if heading.level == 1), "")


def _refuse_commands(query: Iterable[tuple[str, str]]) -> None:
    for key, value in query:
        name = key.replace("-", "").replace("_", "")
        if _ACTION_PARAMETER.fullmatch(name) or (name in _COMMANDS and _ACTION.fullmatch(name_key(value))):
            raise Skip(reasons.CART)
        if name in _SEARCHES:
            raise Skip(reasons.ARCHIVE)
        for part in value.split("/") if name in _COMMANDS else ():
            if reason := _reason(name_key(part), names.UNWANTED):
                raise Skip(reason)


def _kind_of_path(parts: list[str], sold: Collection[str]) -> Kind:
    kind: Kind = "other"
    for place, part in enumerate(parts):
        _refuse_part(parts, place, sold)
        name, is_last = name_key(part), place == len(parts) - 1
        folder = _folder_kind(name)
        if names.SITE_MAPS.fullmatch(name):
            return "list"
        if kind == "article":
            if folder == "category" or names.ARCHIVES.fullmatch(name):
                raise Skip(reasons.ARCHIVE)
        elif kind == "other" and names.ARTICLES.fullmatch(name):
            kind = "article"
        elif folder or (is_last and names.SHOPS.fullmatch(name)):
            kind = "category" if is_last or folder is None else folder
    return kind


def _refuse_part(parts: list[str], place: int, sold: Collection[str]) -> None:
    name, above, below = name_key(parts[place]), parts[:place], parts[place + 1 :]
    reason, suspicion = _reasons(name)
    if not (reason or suspicion):
        return
    is_top = all(names.NEUTRAL.fullmatch(part) or names.LOCALE.fullmatch(part) for part in above)
    # /products/basket is for sale, and so is /about/services; /products/oak-desk/add-to-cart is not.
    is_offered = above and not below and _folder_kind(name_key(above[-1])) and not is_action(name)
    if reason == reasons.COMPANY and below:
        is_offered = not is_top or any(_folder_kind(name_key(part)) for part in below)
    if reason and not is_offered:
        raise Skip(reason)
    # /compare lists what a visitor has picked, and /compare/us-vs-them sells.
    if suspicion and is_top and name not in sold and not (suspicion == reasons.CART and below):
        raise Skip(suspicion)


@lru_cache(maxsize=4096)
def _reasons(name: str) -> tuple[str, str]:
    suspicion = reasons.ARCHIVE if names.ARCHIVES.fullmatch(name) else _reason(name, names.AMBIGUOUS)
    return _reason(name, names.UNWANTED), suspicion


@lru_cache(maxsize=4096)
def _folder_kind(name: str) -> Kind | None:
    if names.CATEGORIES.fullmatch(name):
        return "category"
    if names.PRODUCTS.fullmatch(name):
        return "product"
    return "service" if names.SERVICES.fullmatch(name) else None


def _reason(name: str, patterns: Mapping[str, re.Pattern[str]]) -> str:
    return next((reason for reason, pattern in patterns.items() if pattern.fullmatch(name)), "")
