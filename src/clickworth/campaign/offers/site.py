"""From a site's address to its distinct pages, ready to be planned as one campaign."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import urlsplit

from clickworth.campaign.drafts.evidence import makes_a_claim
from clickworth.campaign.offers.final_url import checked_final_url
from clickworth.campaign.offers.offer import Offer
from clickworth.errors import ClickworthError, Message
from clickworth.keywords.landing import find_brand
from clickworth.pages import Page, PageInput, page_sources
from clickworth.pages.crawl.crawler import Crawl, Progress, crawl
from clickworth.pages.crawl.reasons import Skipped
from clickworth.pages.crawl.repeats import Repeats, signatures
from clickworth.pages.sources import Address
from clickworth.text.counts import counted
from clickworth.text.languages import pattern

_log = logging.getLogger(__name__)

MAX_PAGES = 1_000
_PAGES_PER_LINE = 20
_PAGES_ASKED_FOR_BRAND = 20
_NAME = re.compile(r"\S+(?: \S+){0,3}")
_SMALL_PRINT = re.compile(r"^[*†(a-z]|(?i:\b(?:only|premium|members?)\b)")


@dataclass(frozen=True)
class Site:
    pages: tuple[Page, ...]
    """The start page first, and all without the text that the site repeats."""
    brand: str
    repeated: str
    """The sentences that were taken out, one to a line."""
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    for_ads: Mapping[str, Page]
    """By id, each page with the site's promises left in."""
    tracking: str
    """The parameters of the final URL."""

    def placed(self, offer: Offer) -> Offer:
        """The offer of one of the pages, as a part of the site."""
        parts = urlsplit(offer.final_url)
        address = parts._replace(query="&".join(filter(None, [parts.query, self.tracking]))).geturl()
        return replace(offer, final_url=checked_final_url(address), ad_page=self.for_ads[offer.page.id])


def read_site(
    start: PageInput, limit: int, progress: Progress | None = None, live: str | None = None
) -> Site:
    """Crawl up to `limit` pages. `progress` is told the pages read and the limit, and may raise to stop.

    If the site is a copy, `live` is the address that its pages are to have.
    """
    if isinstance(limit, bool) or not isinstance(limit, int) or not 1 <= limit <= MAX_PAGES:
        problem = "{@crawl} is a number of pages from 1 to {most:,}, not {limit!r}."
        raise ClickworthError(Message(problem, most=MAX_PAGES, limit=limit))
    starts = _addresses(start)
    if len(starts) > limit:
        problem = "{@crawl} {limit} must include the {count} pages that you name."
        raise ClickworthError(Message(problem, limit=limit, count=len(starts)))
    told = 0

    def tell(done: int, total: int) -> None:
        nonlocal told
        if done >= told + _PAGES_PER_LINE:
            told = done
            _log.info("Read %d pages of at most %d.", done, total)
        if progress:
            progress(done, total)

    found = crawl(starts, limit, tell, live or "")
    if not found.pages:
        causes = (found.stopped, *(skipped.detail for skipped in found.skipped))
        cause = next(filter(None, causes), "None has an offer.")
        raise ClickworthError(Message("No page of the site could be used. {cause}", cause=cause))
    # One campaign has one country, and templates differ in what they declare.
    region = next((page.region for page in found.pages if page.region), "")
    first = found.pages[0].url
    pages = [
        replace(p, region=region, url=_moved(p.url, first, live) if live else p.url) for p in found.pages
    ]
    repeats = Repeats(pages)
    return Site(
        pages=tuple(map(repeats.for_keywords, pages)),
        brand=_brand(pages),
        repeated="\n".join(repeats.sentences),
        skipped=found.skipped,
        notes=tuple(_notes(found, limit)),
        for_ads={
            page.id: repeats.for_ads(page, partial(_bears_on_a_promise, page.language)) for page in pages
        },
        tracking=urlsplit(live or "").query,
    )


def _moved(url: str, first: str, live: str) -> str:
    """The page's path behind the live address, which may be the site's or the first page's."""
    parts, site = urlsplit(url), urlsplit(live)
    folder = site.path.rstrip("/").removesuffix(urlsplit(first).path.rstrip("/"))
    return parts._replace(scheme=site.scheme, netloc=site.netloc, path=folder + (parts.path or "/")).geturl()


def _bears_on_a_promise(language: str, sentence: str) -> bool:
    """An ad may make a promise only if it sees the small print too."""
    is_small_print = pattern("conditions", language).match(sentence) or _SMALL_PRINT.search(sentence)
    return makes_a_claim(sentence, language) or bool(is_small_print)


def _addresses(start: PageInput) -> list[str]:
    urls = []
    for source in page_sources(start):
        if not isinstance(source, Address):
            problem = "{@crawl} starts from a web address, and {page} is not one. Saved pages need no crawl."
            raise ClickworthError(Message(problem, page=source.id))
        urls.append(source.url)
    if not urls:
        raise ClickworthError(Message("{@crawl} needs the address of a site."))
    return list(dict.fromkeys(urls))


def _brand(pages: Sequence[Page]) -> str:
    """The name that most pages give, else the one that their titles share."""
    names = Counter(filter(None, map(find_brand, pages[:_PAGES_ASKED_FOR_BRAND])))
    shared = [part for part in signatures(pages) if _NAME.fullmatch(part)]
    sure = [name for name, count in names.most_common() if count > 1 or not shared]
    return next(iter(sure + shared), "")


def _notes(found: Crawl, limit: int) -> Iterator[str]:
    count = len(found.pages)
    read = f"The crawl read {counted(count, 'distinct page')}."
    if found.stopped:
        yield f"{read} It ended early. {found.stopped}"
    elif found.unread and count == limit:
        yield f"{read} It found {found.unread:,} more, which a larger crawl would include."
    elif found.unread:
        yield f"{read} Most others were of no use, so it left {found.unread:,} addresses untried."
    elif count == 1 and limit > 1:
        yield f"{read} It found no other to advertise. Links that only scripts add are not seen."
    else:
        yield read
    if reasons := Counter(skipped.reason for skipped in found.skipped):
        yield f"Skipped: {', '.join(f'{reason} ({number:,})' for reason, number in reasons.most_common())}."
