"""What each landing page offers: its address, its brand and its candidate keywords."""

import re
from collections.abc import Sequence
from functools import partial
from urllib.parse import urlsplit

from clickworth.campaign.offers.brand import distinct_brand
from clickworth.campaign.offers.final_url import checked_final_url
from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.options import KeywordSettings
from clickworth.errors import ClickworthError, Message
from clickworth.keywords import extract_keywords
from clickworth.keywords.landing import find_brand
from clickworth.pages import Page, PageInput, map_pages, page_sources
from clickworth.text.urls import untracked
from clickworth.writer import pick_lines

_PLACEHOLDER = re.compile(r"(?i)coming soon|under construction|lorem ipsum|domain is (?:for sale|parked)")
_PLACEHOLDER_LENGTH = 200
_MANY_PAGES, _CANDIDATES_AMONG_MANY = 5, 30


def find_offers(
    pages: PageInput, address: str | None, brand: str | None, settings: KeywordSettings
) -> tuple[list[Offer], list[str]]:
    """Read each page's offer. Pages that have none are left out, and counted in a note."""
    sources = page_sources(pages)
    # Some are lost as close variants or to the platforms' rules.
    top = settings.max_keywords + settings.max_keywords // 2 + 10
    top = min(top, _CANDIDATES_AMONG_MANY) if len(sources) > _MANY_PAGES else top
    offer = partial(read_offer, final_url=address, brand=brand, top=top, exclude=settings.exclude)
    offers = list(map_pages(offer, sources))
    if address and len({offer.page.url or offer.page.id for offer in offers}) > 1:
        raise ClickworthError(
            Message("{@final_url} would send the ads of several pages to one address. Plan them apart.")
        )
    skipped = len(sources) - len(offers)
    return offers, [f"{skipped} of the {len(sources)} pages could not be used."] if skipped else []


def read_offer(
    page: Page,
    final_url: str | None = None,
    brand: str | None = None,
    top: int = 85,
    exclude: Sequence[str] = (),
) -> Offer:
    """Find one page's address, brand, best keywords and selling points."""
    if not (final_url or page.url):
        problem = "{page} does not say its own address. Give the ads' address with {@final_url}."
        raise ClickworthError(Message(problem, page=page.id))
    if len(page.text) < _PLACEHOLDER_LENGTH and _PLACEHOLDER.search(f"{page.title}\n{page.text}"):
        raise ClickworthError(f"{page.id} is a placeholder, with no offer to advertise yet.")
    keywords = tuple(extract_keywords(page, top=top, method="writer", exclude=exclude))
    # An address copied from a browser would credit every ad's click to the visit that it came from.
    address = final_url or checked_final_url(untracked(page.url))
    if brand is None:
        brand = distinct_brand(find_brand(page), urlsplit(address).hostname or "", page)
    return Offer(page, address, brand, keywords, picks=tuple(pick_lines(page)))
