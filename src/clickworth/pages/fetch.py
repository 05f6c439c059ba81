"""Fetching one page, within limits of time and size."""

import asyncio
import ssl
import zlib
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache

import httpx

from clickworth.errors import ClickworthError
from clickworth.pages.content import MAX_PAGE_BYTES, not_a_page, too_large
from clickworth.pages.guard import PublicTransport, is_guarded
from clickworth.pages.html.obstacles import SAVE_IT
from clickworth.storage.unpacking import unpacked

TIME_LIMIT = 30.0
"""Seconds for the whole exchange, redirects included, however slowly the bytes drip."""
MAX_REDIRECTS = 10
AGENT = "clickworth"
_HEADERS = {
    "User-Agent": f"Mozilla/5.0 (compatible; {AGENT})",
    "Accept": "text/html,application/xhtml+xml,text/plain;q=0.8,*/*;q=0.5",
    "Accept-Encoding": "gzip",
}
_PROSE_TYPES = ("text/plain", "text/markdown")
# A missing or generic type leaves it to the content.
_MARKUP_TYPES = ("text/html", "application/xhtml+xml", "application/octet-stream", "")
_REFUSALS = (403, 429, 999)
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")


@dataclass(frozen=True)
class Answer:
    """A successful HTTP response."""

    url: str
    """The address that answered, after redirects."""
    content_type: str
    content: bytes
    robots: tuple[str, ...] = ()
    """The X-Robots-Tag headers."""

    @property
    def is_html(self) -> bool:
        return _media_type(self.content_type) not in _PROSE_TYPES


@dataclass(frozen=True)
class Redirect:
    """A response that points to another address."""

    url: str


class BadStatus(ClickworthError):
    """An HTTP error status, with the pause that the server asked for."""

    def __init__(self, message: str, status: int = 0, retry_after: str = "") -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


def fetch(url: str, name: str) -> Answer:
    """Download a page, following redirects. Errors call it `name`."""
    # Only async httpx can be stopped at a deadline. Its own thread keeps it clear of a notebook's loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _fetch(url, name)).result()


def new_client() -> httpx.AsyncClient:
    """Under `public_only`, the environment's proxies are not used: they would look the name up anew."""
    guard = PublicTransport(lambda: httpx.AsyncHTTPTransport(_certificates())) if is_guarded() else None
    return httpx.AsyncClient(
        headers=_HEADERS, timeout=None, verify=_certificates(), transport=guard, trust_env=guard is None
    )


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _fetch(url: str, name: str) -> Answer:
    async with _in_time(name), new_client() as client:
        request = client.build_request("GET", url)
        for _ in range(MAX_REDIRECTS + 1):
            reply = await _send(client, request, name, is_page=True)
            if isinstance(reply, Answer):
                return reply
            request = reply
    raise redirect_loop(name)


async def request_once(client: httpx.AsyncClient, url: str, is_page: bool) -> Answer | Redirect:
    """Send one request, for a caller that judges each redirect itself."""
    async with _in_time(url):
        reply = await _send(client, client.build_request("GET", url), url, is_page)
    return reply if isinstance(reply, Answer) else Redirect(str(reply.url))


def redirect_loop(name: str) -> ClickworthError:
    """Make the error for an address that keeps redirecting."""
    return ClickworthError(f"{name} redirects in a loop, or more than {MAX_REDIRECTS} times. {SAVE_IT}")


@asynccontextmanager
async def _in_time(name: str) -> AsyncIterator[None]:
    """Sets the deadline, and puts what goes wrong into the user's terms."""
    try:
        async with asyncio.timeout(TIME_LIMIT):
            yield
    except TimeoutError as error:
        raise ClickworthError(
            f"{name} timed out: it did not arrive within {TIME_LIMIT:g} seconds. Try again later."
        ) from error
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError, OverflowError, ExceptionGroup) as error:
        raise ClickworthError(
            f"{name} is not a valid web address, or redirects to one that is not."
        ) from error
    except httpx.ConnectError as error:
        raise ClickworthError(
            f"{name} could not be reached ({error}). Check the address and your connection."
        ) from error
    except (httpx.HTTPError, OSError, zlib.error) as error:
        raise ClickworthError(f"{name} sent a broken or incomplete answer. Try again. {SAVE_IT}") from error


async def _send(
    client: httpx.AsyncClient, request: httpx.Request, name: str, is_page: bool
) -> Answer | httpx.Request:
    """Redirects are left to the caller, because httpx would read each one's body whole, whatever its size."""
    response = await client.send(request, stream=True)
    try:
        if response.next_request is not None:
            return response.next_request
        headers = response.headers
        if problem := _problem(response):
            raise BadStatus(f"{name} {problem}", response.status_code, headers.get("retry-after", ""))
        content_type, length = headers.get("content-type", ""), headers.get("content-length", "")
        if is_page and (kind := _media_type(content_type)) not in _MARKUP_TYPES + _PROSE_TYPES:
            raise not_a_page(name, "a PDF" if kind == "application/pdf" else f"of type {kind[:60]}")
        if length.isdigit() and int(length) > MAX_PAGE_BYTES:
            raise too_large(name)
        robots = tuple(headers.get_list("x-robots-tag"))
        return Answer(str(response.url), content_type, await _body(response, name), robots)
    finally:
        await response.aclose()


def _problem(response: httpx.Response) -> str:
    status = f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
    if response.status_code in _REFUSALS or any(header in response.headers for header in _CHALLENGE_HEADERS):
        return f"refused the request ({status}), as bot walls do. {SAVE_IT}"
    if response.status_code == httpx.codes.UNAUTHORIZED:
        return f"needs a login ({status}). {SAVE_IT}"
    if response.is_server_error:
        return f"answered {status}: the site is down, or blocks bots. {SAVE_IT}"
    return "" if response.is_success else f"answered {status}. Check the address."


async def _body(response: httpx.Response, name: str) -> bytes:
    """Read and unpack the body here, because httpx unpacks without a limit."""
    packing = response.headers.get("content-encoding", "").lower()
    content = bytearray()
    async for chunk in response.aiter_raw():
        content += chunk
        if len(content) > MAX_PAGE_BYTES:
            raise too_large(name)
    if packing in ("br", "zstd"):
        raise ClickworthError(f"{name} is compressed with {packing}, which was not asked for. {SAVE_IT}")
    if packing not in ("gzip", "x-gzip", "deflate"):
        return bytes(content)
    page = unpacked(bytes(content), MAX_PAGE_BYTES)
    if len(page) > MAX_PAGE_BYTES:
        raise too_large(name)
    return page


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()
