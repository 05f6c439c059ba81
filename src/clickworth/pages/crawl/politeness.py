"""Fetching a site's pages politely: by its robots.txt, a few at a time, and slower when it says so."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from urllib.parse import urlsplit

import httpx
from protego import Protego

from clickworth.errors import ClickworthError, Message
from clickworth.pages.addresses import absolute_address
from clickworth.pages.crawl import reasons
from clickworth.pages.crawl.reasons import Skip
from clickworth.pages.crawl.scope import origin
from clickworth.pages.fetch import (
    AGENT,
    MAX_REDIRECTS,
    Answer,
    BadStatus,
    Redirect,
    redirect_loop,
    request_once,
)
from clickworth.text.hosts import is_loopback

_log = logging.getLogger(__name__)

CONNECTIONS = 4
GAP = 0.1
"""Seconds between the starts of requests, unless the site is on this machine."""
CRAWL_SECONDS = 900.0
FIRST_BACK_OFF = 1.0
LONGEST_BACK_OFF = 120.0
MAX_ROBOTS_BYTES = 512_000
_TRIES = 3
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_RECOVERY = 0.8


class Stop(ClickworthError):
    """The crawl must end here. What it has read stays good."""


class PoliteClient:
    """Fetches from one site, within its robots.txt and at the pace that it allows."""

    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client = client
        self._robots: dict[str, Protego] = {}
        self._robots_lock, self._turn = asyncio.Lock(), asyncio.Lock()
        self._deadline = time.monotonic() + CRAWL_SECONDS
        self._last_start = self._paused_until = 0.0
        self._delay = self._slowed = 0.0

    async def get(self, url: str, check: Callable[[str], None], is_page: bool = True) -> Answer:
        """Fetch a page. `check` sees each address that a redirect names, and may raise Skip."""
        first = url
        for _ in range(MAX_REDIRECTS + 1):
            if not (await self.robots(url)).can_fetch(url, AGENT):
                raise Skip(reasons.ROBOTS)
            reply = await self._request(url, is_page)
            if isinstance(reply, Answer):
                return reply
            url = _target(reply)
            check(url)
        raise redirect_loop(first)

    async def robots(self, url: str) -> Protego:
        site = origin(url)
        async with self._robots_lock:
            if site not in self._robots:
                rules = self._robots[site] = Protego.parse(await self._robots_text(site))
                if (delay := rules.crawl_delay(AGENT) or 0) > self._delay:
                    _log.info("robots.txt asks for %g s between requests, so the crawl is slower.", delay)
                    self._delay = delay
        return self._robots[site]

    async def _robots_text(self, site: str) -> str:
        """By RFC 9309, a file that is not there allows everything, and one that cannot be had, nothing."""
        url = f"{site}/robots.txt"
        try:
            for _ in range(MAX_REDIRECTS + 1):
                reply = await self._request(url, is_page=False)
                if isinstance(reply, Answer):
                    return reply.content[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace")
                url = _target(reply)
        except BadStatus as error:
            if error.status in _BUSY or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise Stop(
                    Message(
                        "{url} answered HTTP {status}, and a site whose rules cannot be read must not be "
                        "crawled. Try again later, or name the pages without {@crawl}.",
                        url=url,
                        status=error.status,
                    )
                ) from error
        return ""

    async def _request(self, url: str, is_page: bool) -> Answer | Redirect:
        tries = 0
        while True:
            await self._wait_for_turn(url)
            tries += 1
            try:
                reply = await request_once(self._client, url, is_page)
            except BadStatus as error:
                if error.status not in _BUSY or tries == _TRIES:
                    raise
                self._back_off(_seconds(error.retry_after) or FIRST_BACK_OFF * 2 ** (tries - 1))
            else:
                self._slowed *= _RECOVERY
                return reply

    def _back_off(self, seconds: float) -> None:
        _log.info("The site is busy, and asks for a pause of %.0f s.", seconds)
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        self._slowed = min(max(2 * self._slowed, FIRST_BACK_OFF / 4), 4 * FIRST_BACK_OFF)

    async def _wait_for_turn(self, url: str) -> None:
        gap = 0 if is_loopback(urlsplit(url).hostname or "") else GAP
        async with self._turn:
            while True:
                now = time.monotonic()
                due = max(self._last_start + max(gap, self._delay, self._slowed), self._paused_until, now)
                if self._paused_until > now + LONGEST_BACK_OFF:
                    raise Stop("The site is busy, and asks for a long pause. Try again later.")
                if due > self._deadline:
                    raise Stop(
                        Message(
                            "At the pace that the site allows, it takes over {minutes:g} minutes. "
                            "Start from the section that matters most, or name the pages without {@crawl}.",
                            minutes=CRAWL_SECONDS / 60,
                        )
                    )
                if due <= now:
                    break
                await asyncio.sleep(due - now)
            self._last_start = now


def _target(redirect: Redirect) -> str:
    if url := absolute_address(redirect.url):
        return url
    raise ClickworthError(f"A redirect names {redirect.url[:100]}, which is not a web address.")


def _seconds(retry_after: str) -> float:
    """Retry-After is a number of seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.isdigit():
            return float(retry_after)
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0
