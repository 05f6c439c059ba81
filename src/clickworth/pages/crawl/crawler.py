"""The crawl itself: requests run ahead in a thread, and their answers are judged in order."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from anyio.from_thread import BlockingPortal, start_blocking_portal
from w3lib.encoding import html_to_unicode

from clickworth.errors import ClickworthError, Message
from clickworth.pages.addresses import absolute_address
from clickworth.pages.content import check_bytes, check_markup
from clickworth.pages.crawl import reasons
from clickworth.pages.crawl.duplicates import Originals, is_plainer, without_numbers
from clickworth.pages.crawl.frontier import Frontier, Lead
from clickworth.pages.crawl.kinds import guessed_kind, kind_of, refuse_by_content, segments
from clickworth.pages.crawl.names import name_key
from clickworth.pages.crawl.politeness import CONNECTIONS, PoliteClient, Stop
from clickworth.pages.crawl.reasons import Skip, Skipped
from clickworth.pages.crawl.scope import Scope, is_file, page_key, plain_address, without_session
from clickworth.pages.crawl.signs import Signs, read_signs
from clickworth.pages.crawl.sitemaps import listed_pages
from clickworth.pages.fetch import AGENT, MAX_REDIRECTS, Answer, BadStatus, new_client, redirect_loop
from clickworth.pages.html.markup import parse_html
from clickworth.pages.page import Page

Progress = Callable[[int, int], None]
_log = logging.getLogger(__name__)

REQUESTS_PER_PAGE, SPARE_REQUESTS = 3, 50
FAILURES_IN_A_ROW = 8
# A site with this many pages, its first included, has better places to send a paid visitor than its blog.
_ENOUGH_WITHOUT_ARTICLES = 4
_CHOICE_PER_PAGE = 20
_GONE = (401, 404, 410)
# How obscure a page is that another links to, and one that only a sitemap knows.
_LINKED, _LISTED = 0.4, 1.0
_FIRST_FEW = 10


@dataclass(frozen=True)
class Crawl:
    """The pages that a crawl read, and those that it left out."""

    pages: tuple[Page, ...]
    skipped: tuple[Skipped, ...]
    unread: int
    """Addresses that looked worth reading when the crawl ended."""
    stopped: Message | None
    """Why it ended early, if it did."""


@dataclass(frozen=True)
class _Visit:
    url: str
    html: str
    signs: Signs

    @classmethod
    def of(cls, answer: Answer) -> "_Visit":
        url = absolute_address(answer.url)
        check_bytes(answer.content, url)
        _, html = html_to_unicode(answer.content_type, answer.content)
        check_markup(html, url)
        return cls(url, html, read_signs(html, url, answer.robots))

    def page(self, address: str) -> Page:
        return parse_html(self.html, address, address)


def crawl(starts: Sequence[str], limit: int, progress: Progress, live: str = "") -> Crawl:
    """Up to `limit` distinct pages of one site: those named, then those most worth advertising.

    If the site is a copy, `live` is on the host that its links and sitemaps may name.
    """
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(new_client()) as client:
        polite = PoliteClient(client)
        visits = [_arrive(portal, polite, url) for url in starts]
        return _Crawler(portal, polite, visits, limit, live).run(progress)


def _arrive(portal: BlockingPortal, polite: PoliteClient, start: str) -> _Visit:
    """A named page may forward anywhere: where it ends is the site."""
    if not (url := absolute_address(start)):
        raise ClickworthError(f"{start[:200]} is not a valid web address.")
    for _ in range(MAX_REDIRECTS + 1):
        try:
            visit = _Visit.of(portal.call(polite.get, url, lambda _: None))
        except Skip:
            raise ClickworthError(
                Message(
                    "The site's robots.txt forbids crawling {url}. Add the lines 'User-agent: {agent}' and "
                    "'Allow: /' to it, or name the pages without {@crawl}.",
                    url=url,
                    agent=AGENT,
                )
            ) from None
        if not visit.signs.forward or page_key(visit.signs.forward) == page_key(visit.url):
            return visit
        url = visit.signs.forward
    raise redirect_loop(start)


class _Crawler:
    def __init__(
        self, portal: BlockingPortal, polite: PoliteClient, starts: Sequence[_Visit], limit: int, live: str
    ) -> None:
        first = starts[0]
        self._portal, self._polite, self._starts, self._limit = portal, polite, starts, limit
        self._scope = Scope(first.url, first.signs.canonical, live)
        self._frontier = Frontier(first.url)
        self._originals = Originals()
        self._pages: dict[str, Page] = {}
        self._skipped: dict[str, Skipped] = {}
        self._copies: list[tuple[Page, str]] = []
        """Pages that name another as canonical, with its address."""
        self._linked: set[str] = set()
        self._chained: set[str] = set()
        """Pages first found on one whose address differs only in its numbers."""
        self._sold: set[str] = set()
        self._failures = 0
        # A home page that hides from search engines is a preview, where every page does.
        self._heeds_marks = bool(segments(first.url)) or not first.signs.noindex
        self._wants_articles = guessed_kind(first.url) == "article"

    def run(self, progress: Progress) -> Crawl:
        stopped = None
        self._read_starts()
        try:
            self._read_sitemaps()
            for visit in self._starts:
                self._follow(visit, is_start=True)
            self._read_leads(progress)
        except Stop as stop:
            stopped = stop.message
        self._restore_copies()
        skipped = tuple(skip for skip in self._skipped.values() if skip.url not in self._frontier)
        return Crawl(tuple(self._pages.values()), skipped, self._frontier.offers, stopped)

    def _read_starts(self) -> None:
        for visit in self._starts:
            if not self._scope.holds(visit.url):
                raise ClickworthError(
                    f"{visit.url} is not on {self._scope.origin}. Crawl one site at a time."
                )
            self._frontier.withdraw(page_key(without_session(visit.url)))
            self._note_translations(visit)
            try:
                page = visit.page(without_session(visit.url))
            except ClickworthError as error:  # a splash page may still lead to good ones
                self._skip(visit.url, Skip(reasons.UNREADABLE, str(error)))
                continue
            self._originals.original_of(page)
            self._pages[page_key(page.url)] = page
            leading = " ".join([page.title, page.description, *(heading.text for heading in page.headings)])
            self._sold.update(map(name_key, leading.split()))

    def _read_sitemaps(self) -> None:
        if len(self._pages) >= self._limit:
            return
        site = self._scope.origin
        declared = self._portal.call(self._polite.robots, site).sitemaps
        for addresses, are_articles in listed_pages([*declared, f"{site}/sitemap.xml"], self._sitemap):
            for address in addresses:
                self._consider(absolute_address(address, site), _LISTED, are_articles)
            if self._frontier.offers >= _CHOICE_PER_PAGE * self._limit:
                return

    def _sitemap(self, address: str) -> bytes:
        """A site without a sitemap still has its links."""
        url = self._scope.local(absolute_address(address, self._scope.origin))
        try:
            return self._portal.call(self._polite.get, url, self._stay, False).content if url else b""
        except Stop:
            raise
        except (Skip, ClickworthError):
            return b""

    def _read_leads(self, progress: Progress) -> None:
        asked: deque[tuple[Lead, Future[Answer]]] = deque()
        requests = REQUESTS_PER_PAGE * self._limit + SPARE_REQUESTS
        try:
            while True:
                progress(len(self._pages), self._limit)
                room = min(CONNECTIONS, self._limit - len(self._pages))
                while requests and len(asked) < room and (lead := self._next_lead(may_wait=bool(asked))):
                    asked.append(
                        (lead, self._portal.start_task_soon(self._polite.get, lead.url, self._check))
                    )
                    requests -= 1
                if not asked:
                    break
                self._receive(*asked.popleft())
        finally:
            for _, answer in asked:
                answer.cancel()

    def _next_lead(self, may_wait: bool) -> Lead | None:
        # Lists and articles are the last resort, and the answers on their way may bring better.
        while (self._frontier.offers or not may_wait) and (lead := self._frontier.take()):
            try:
                if self._frontier.is_trap(lead):
                    raise Skip(reasons.BARREN)
                self._refuse_aside(lead.url, lead.kind == "article")
                if not self._portal.call(self._polite.robots, lead.url).can_fetch(lead.url, AGENT):
                    raise Skip(reasons.ROBOTS)
                return lead
            except Skip as skip:
                self._skip(lead.url, skip)
        return None

    def _receive(self, lead: Lead, answer: Future[Answer]) -> None:
        found, kept = self._frontier.found_beyond(lead), len(self._pages)
        try:
            visit = _Visit.of(self._awaited(answer))
            self._follow(visit)
            self._admit(lead, visit)
        except Stop:
            raise
        except ClickworthError as error:
            self._skip(lead.url, Skip(reasons.UNREADABLE, str(error)))
        except Skip as skip:
            self._skip(lead.url, skip)
        self._frontier.report(lead, len(self._pages) > kept or self._frontier.found_beyond(lead) > found)
        if self._failures >= FAILURES_IN_A_ROW:
            raise Stop(f"{self._failures} requests in a row were refused or failed. Try again later.")

    def _awaited(self, answer: Future[Answer]) -> Answer:
        try:
            arrived = answer.result()
        except ClickworthError as error:
            self._failures += not (isinstance(error, BadStatus) and error.status in _GONE)
            raise
        self._failures = 0
        return arrived

    def _admit(self, lead: Lead, visit: _Visit) -> None:
        signs, address = visit.signs, plain_address(visit.url)
        key = page_key(address)
        self._frontier.withdraw(key)
        if key in self._pages:
            raise Skip(reasons.DUPLICATE, self._pages[key].url)
        if signs.forward and page_key(signs.forward) != key:
            is_ours = self._scope.local(signs.forward)
            raise Skip(reasons.DUPLICATE if is_ours else reasons.OFF_SITE, signs.forward)
        if lead.kind == "list":
            raise Skip(reasons.LIST)
        if signs.noindex and self._heeds_marks:
            raise Skip(reasons.NOINDEX)
        self._refuse_aside(address, signs.is_article)
        page = visit.page(address)
        if page.language != next(iter(self._pages.values()), page).language:
            self._scope.note_translation(address)
            raise Skip(reasons.FOREIGN)
        refuse_by_content(page)
        canonical = plain_address(self._scope.local(signs.canonical))
        # Some templates call the home page the original of every page.
        if page_key(canonical) not in ("", key, page_key(self._scope.origin)):
            self._copies.append((page, canonical))
            raise Skip(reasons.DUPLICATE, canonical)
        self._keep(page)

    def _keep(self, page: Page) -> None:
        key = page_key(page.url)
        if original := self._originals.original_of(page, key in self._chained):
            kept = self._pages[page_key(original)]
            is_named = any(without_session(visit.url) == original for visit in self._starts)
            if is_named or not is_plainer(page, kept):
                raise Skip(reasons.DUPLICATE, original)
            del self._pages[page_key(original)]
            self._skip(original, Skip(reasons.DUPLICATE, page.url))
            self._originals.replace(kept, page)
        self._pages[key] = page
        self._skipped.pop(key, None)

    def _restore_copies(self) -> None:
        """A page whose canonical link leads nowhere, or in a circle, stands for itself."""
        for page, canonical in self._copies:
            if len(self._pages) < self._limit and page_key(canonical) not in self._pages:
                with suppress(Skip):
                    self._keep(page)

    def _refuse_aside(self, url: str, is_article: bool) -> None:
        if self._scope.is_translation(url):
            raise Skip(reasons.FOREIGN)
        if is_article and not self._wants_articles:
            if len(self._pages) >= _ENOUGH_WITHOUT_ARTICLES or self._frontier.offers:
                raise Skip(reasons.ARTICLE)
            self._wants_articles = True

    def _stay(self, url: str) -> None:
        if not self._scope.holds(url):
            raise Skip(reasons.OFF_SITE, url)

    def _check(self, redirected: str) -> None:
        self._stay(redirected)
        kind_of(plain_address(redirected), self._sold)

    def _note_translations(self, visit: _Visit) -> None:
        for url in filter(None, map(self._scope.local, visit.signs.translations)):
            self._scope.note_translation(url)

    def _follow(self, visit: _Visit, is_start: bool = False) -> None:
        signs = visit.signs
        for link in signs.actions:
            if url := self._scope.local(absolute_address(link, signs.base)):
                self._skip(url, Skip(reasons.CART))
        links = () if signs.nofollow and self._heeds_marks else signs.links
        new = 0
        for link in (signs.forward, signs.canonical, *links):
            # Menus repeat on every page, and resolving a link is the costly part.
            seen = (
                link if link.startswith(("/", "http://", "https://")) else absolute_address(link, signs.base)
            )
            if seen not in self._linked:
                self._linked.add(seen)
                # One category's first products come before another's last.
                obscurity = _LINKED + (_LISTED - _LINKED) * new / (new + _FIRST_FEW)
                url = absolute_address(link, signs.base)
                if without_numbers(url) == without_numbers(visit.url) and url not in self._frontier:
                    self._chained.add(page_key(url))
                self._consider(url, 0 if is_start else obscurity)
                new += 1

    def _consider(self, address: str, obscurity: float, is_article: bool = False) -> None:
        url = plain_address(self._scope.local(address))
        if not url or is_file(url):
            return
        try:
            kind = kind_of(url, self._sold)
        except Skip as skip:
            self._skip(url, skip)
        else:
            kind = "article" if is_article and kind == "other" else kind
            self._frontier.add(url, kind, obscurity, is_listed=obscurity == _LISTED)

    def _skip(self, url: str, skip: Skip) -> None:
        if (key := page_key(url)) not in self._pages:
            self._skipped[key] = Skipped(url, skip.reason, skip.detail)
