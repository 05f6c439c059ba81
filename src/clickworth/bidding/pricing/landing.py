"""What a campaign is about, from its landing page. A page that cannot be fetched never holds up the start."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from clickworth.bidding.openrtb.categories import Categories, guessed_categories, stated_categories
from clickworth.bidding.pricing.likeness import subject_words
from clickworth.config.bidding import Campaign
from clickworth.errors import ClickworthError
from clickworth.keywords import extract_keywords
from clickworth.pages import Page, read_page
from clickworth.pages.sources import Address
from clickworth.text.vectors import Vectors, embed, unit

log = logging.getLogger(__name__)

_KEYWORDS = 10
_START_SECONDS = 5.0
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 15.0, 900.0


@dataclass(frozen=True, eq=False)
class Subject:
    keywords: tuple[str, ...]
    vector: Vectors
    categories: Categories
    language: str
    """Empty while the page is unread."""
    is_known: bool
    """False while the keywords are only the words of the page's address."""


class Landing:
    """`subject` is replaced when a page that could not be fetched at first arrives."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._answered, self._read, self._closed = threading.Event(), threading.Event(), threading.Event()
        source = str(campaign.landing_page)
        page = None if "://" in source else _saved_page(campaign)
        self.address = campaign.final_url or (page.url if page else source)
        if not self.address:
            raise ClickworthError(
                f"Campaign {campaign.id}: {source} does not say at what address it lives (it has no "
                'canonical link). Add final_url = "https://..." to the campaign, so that clicks reach it.'
            )
        self.subject = self._subject(page)
        if page:
            self._answered.set()
            self._read.set()
        else:
            threading.Thread(target=self._keep_fetching, args=(source,), daemon=True).start()

    def wait(self, deadline: float) -> None:
        if self._answered.wait(deadline - time.monotonic()):
            self._read.wait()
        else:
            self._warn(f"{self._campaign.landing_page} is slow to answer.")

    def close(self) -> None:
        self._closed.set()

    def _keep_fetching(self, address: str) -> None:
        pause = _FIRST_RETRY_SECONDS
        while not self._fetch(address) and not self._closed.wait(pause):
            pause = min(2 * pause, _LONGEST_RETRY_SECONDS)

    def _fetch(self, address: str) -> bool:
        try:
            answer = Address(address, address).fetch()
            self._answered.set()
            self.subject = self._subject(answer.read())
        except ClickworthError as error:
            self._warn(str(error))
            return False
        finally:
            self._read.set()
        return True

    def _warn(self, problem: str) -> None:
        log.warning("Campaign %s bids cautiously until its page is read. %s", self._campaign.id, problem)

    def _subject(self, page: Page | None) -> Subject:
        campaign = self._campaign
        known = campaign.keywords or (_keywords(page) if page else ())
        parts = urlsplit(self.address)
        guess = " ".join(subject_words(f"{unquote(parts.path)} {campaign.id}")) or parts.netloc
        keywords = tuple(keyword.lower() for keyword in known) or (guess,)
        vectors = embed(keywords)
        if campaign.categories:
            categories = stated_categories(campaign.categories)
        else:
            is_english = page is None or page.language == "en"
            categories = guessed_categories(
                keywords if known and is_english else (), page.text if page else ""
            )
        if page:
            log.info("Campaign %s looks for pages about: %s.", campaign.id, ", ".join(keywords[:5]))
            if categories.is_guess:
                guessed = ", ".join(categories.declared) or "unknown"
                log.info(
                    "Its category is taken to be %s. Set categories, which publishers block by.", guessed
                )
        language = page.language if page else ""
        return Subject(keywords, unit(vectors.mean(axis=0)), categories, language, bool(known))


def wait_for_pages(landings: Sequence[Landing]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    for landing in landings:
        landing.wait(deadline)


def _saved_page(campaign: Campaign) -> Page:
    if not Path(campaign.landing_page).is_file():
        raise ClickworthError(
            f"Campaign {campaign.id}: there is no file {campaign.landing_page}. "
            "Give landing_page as a saved page, or as a whole address such as https://example.com/desks."
        )
    return read_page(Path(campaign.landing_page))


def _keywords(page: Page) -> tuple[str, ...]:
    try:
        return tuple(keyword.text for keyword in extract_keywords(page, top=_KEYWORDS))
    except ClickworthError as error:
        log.warning("%s Set the campaign's keywords; until then it bids cautiously.", error)
        return ()
