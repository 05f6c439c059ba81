"""What runs beside a campaign's ads: sitelinks, callouts, a structured snippet and a number to call."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from clickworth.platforms.import_csv import is_formula
from clickworth.platforms.limits import URL_LENGTH, width
from clickworth.text.hosts import is_web_address
from clickworth.text.languages import word_list

if TYPE_CHECKING:
    from clickworth.campaign.offers.offer import Offer

TEXT_WIDTH, LINE_WIDTH = 25, 35
"""Of a sitelink's text, a callout or a snippet's value, and of a line under a sitelink."""
MIN_VALUES, MAX_VALUES, MAX_OF_A_KIND = 3, 10, 20


@dataclass(frozen=True)
class Sitelink:
    """A link to another page of the site, with two lines of description or none."""

    text: str
    url: str
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Snippet:
    """A list under one of the platforms' fixed headers, as in "Types: Oak, Walnut, Bamboo"."""

    header: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Call:
    """A phone number, as it is dialled within its country."""

    number: str
    country: str


@dataclass(frozen=True)
class Assets:
    """A campaign's assets.

    >>> asset_problems(Assets(snippet=Snippet("Types", ("Oak", "Walnut"))))
    ['A structured snippet has 3 to 10 values, not 2.']
    """

    sitelinks: tuple[Sitelink, ...] = ()
    callouts: tuple[str, ...] = ()
    snippet: Snippet | None = None
    call: Call | None = None


def choose_assets(offers: Sequence["Offer"], country: str, callouts: Sequence[str] = ()) -> Assets:
    """Take a campaign's assets from its first page.

    Assets show with every ad of the campaign, so pages of different sites get no links and no number.
    """
    from clickworth.campaign.ads.site_links import SiteLinks
    from clickworth.campaign.targeting.contact import read_contact

    first, kept = offers[0], tuple(dict.fromkeys(callouts))[:MAX_OF_A_KIND]
    if any(offer.host != first.host for offer in offers):
        return Assets(callouts=kept)
    links = SiteLinks(first)
    calls = (
        Call(phone.national, country)
        for phone in read_contact(first.page).phones(country)
        if phone.is_in(country)
    )
    return Assets(links.sitelinks(), kept, links.snippet(), next(calls, None))


def asset_problems(assets: Assets) -> list[str]:
    """Say why the platforms would refuse edited assets, if they would."""
    problems = [problem for link in assets.sitelinks for problem in _sitelink_problems(link)]
    problems += _list_problems("sitelink", [link.text for link in assets.sitelinks])
    problems += _list_problems("callout", assets.callouts)
    if snippet := assets.snippet:
        if snippet.header not in word_list("snippet_headers"):
            headers = ", ".join(sorted(word_list("snippet_headers", "en")))
            problems.append(
                f"{snippet.header!r} is no header of a structured snippet. Use one of: {headers}."
            )
        if not MIN_VALUES <= len(snippet.values) <= MAX_VALUES:
            problems.append(
                f"A structured snippet has {MIN_VALUES} to {MAX_VALUES} values, not {len(snippet.values)}."
            )
        problems += _list_problems("snippet value", snippet.values)
    if assets.call and not _can_be_dialled(assets.call):
        problems.append(f"{assets.call.number!r} is not a phone number of {assets.call.country!r}.")
    return problems


def _sitelink_problems(link: Sitelink) -> Iterator[str]:
    try:
        is_usable = (
            is_web_address(urlsplit(link.url)) and len(link.url) <= URL_LENGTH and link.url.isprintable()
        )
    except ValueError:
        is_usable = False
    if not is_usable:
        yield f"The sitelink {link.text!r} needs an address like https://example.com/page."
    if len(link.lines) not in (0, 2):
        yield f"The sitelink {link.text!r} takes two lines of description, or none."
    yield from _list_problems("sitelink description", link.lines, LINE_WIDTH)


def _list_problems(kind: str, texts: Sequence[str], limit: int = TEXT_WIDTH) -> Iterator[str]:
    if len(texts) > MAX_OF_A_KIND:
        yield f"A campaign has at most {MAX_OF_A_KIND} {kind}s, not {len(texts)}."
    seen: set[str] = set()
    for text in texts:
        if not (text.strip() and text.isprintable() and width(text) <= limit):
            yield f"The {kind} {text!r} must be one line of 1 to {limit} characters."
        elif is_formula(text):
            yield f"The {kind} {text!r} would run as a formula in a spreadsheet. Start it with a word."
        elif text.casefold() in seen:
            yield f"The {kind} {text!r} is there twice."
        seen.add(text.casefold())


def _can_be_dialled(call: Call) -> bool:
    import phonenumbers

    try:
        number = phonenumbers.parse(call.number, call.country)
    except phonenumbers.NumberParseException:
        return False
    is_at_home = number.country_code == phonenumbers.country_code_for_region(call.country)
    return (
        is_at_home
        and phonenumbers.is_valid_number(number)
        and bool(re.fullmatch(r"\+?[\d ()./-]+", call.number))
    )
