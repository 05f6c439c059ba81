"""Fetching one page, within limits of time and size."""

import asyncio
import ssl
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import httpx

from clickworth.errors import ClickworthError
from clickworth.pages.content import MAX_PAGE_BYTES, not_a_page, too_large
from clickworth.pages.obstacles import SAVE_IT

TIME_LIMIT = 30.0
"""Seconds for the whole exchange, redirects included, however slowly the bytes drip."""
_MAX_REDIRECTS = 10
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; clickworth)",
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
    url: str
    """The address that answered, after redirects."""
    content_type: str
    content: bytes

    @property
    def is_html(self) -> bool:
        return _media_type(self.content_type) not in _PROSE_TYPES


def fetch(url: str, name: str) -> Answer:
    # Only async httpx can be stopped at a deadline. Its own thread keeps it clear of a notebook's loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _fetch(url, name)).result()


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _fetch(url: str, name: str) -> Answer:
    try:
        async with (
            asyncio.timeout(TIME_LIMIT),
            httpx.AsyncClient(headers=_HEADERS, timeout=None, verify=_certificates()) as client,
        ):
            return await _follow(client, client.build_request("GET", url), name)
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


async def _follow(client: httpx.AsyncClient, request: httpx.Request, name: str) -> Answer:
    """By hand, because httpx would read each redirect's body whole, whatever its size."""
    for _ in range(_MAX_REDIRECTS + 1):
        response = await client.send(request, stream=True)
        try:
            if response.next_request is None:
                _check(response, name)
                content_type = response.headers.get("content-type", "")
                return Answer(str(response.url), content_type, await _body(response, name))
            request = response.next_request
        finally:
            await response.aclose()
    raise ClickworthError(f"{name} redirects in a loop, or more than {_MAX_REDIRECTS} times. {SAVE_IT}")


def _check(response: httpx.Response, name: str) -> None:
    status = f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
    if response.status_code in _REFUSALS or any(header in response.headers for header in _CHALLENGE_HEADERS):
        raise ClickworthError(f"{name} refused the request ({status}), as bot walls do. {SAVE_IT}")
    if response.status_code == httpx.codes.UNAUTHORIZED:
        raise ClickworthError(f"{name} needs a login ({status}). {SAVE_IT}")
    if response.is_server_error:
        raise ClickworthError(f"{name} answered {status}: the site is down, or blocks bots. {SAVE_IT}")
    if not response.is_success:
        raise ClickworthError(f"{name} answered {status}. Check the address.")
    media_type = _media_type(response.headers.get("content-type", ""))
    if media_type not in _MARKUP_TYPES + _PROSE_TYPES:
        raise not_a_page(name, "a PDF" if media_type == "application/pdf" else f"of type {media_type[:60]}")
    length = response.headers.get("content-length", "")
    if length.isdigit() and int(length) > MAX_PAGE_BYTES:
        raise too_large(name)


async def _body(response: httpx.Response, name: str) -> bytes:
    """Unpacked here, because httpx unpacks without a limit."""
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
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either header
    unpacked = unpacker.decompress(content, MAX_PAGE_BYTES + 1)
    if len(unpacked) > MAX_PAGE_BYTES:
        raise too_large(name)
    if not unpacker.eof:
        raise zlib.error("the stream ends early")
    return unpacked


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()
