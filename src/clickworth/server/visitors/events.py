"""`POST /events`, its twin for Segment's libraries, and the script that calls it from a page."""

import asyncio
import codecs
from importlib.resources import files

import msgspec
from prometheus_client import Counter

from clickworth.live import Receipt
from clickworth.live.backend import AT_ONCE
from clickworth.live.intake import NEEDS_TOKEN, Posted, Sender
from clickworth.live.rows import Entry
from clickworth.server.batching import Batcher
from clickworth.server.gate import Access
from clickworth.server.http import Refusal, Reply, Request, json_reply
from clickworth.server.site import MAX_BODY_BYTES, Site
from clickworth.server.visitors import schema

MAX_BYTES_WITH_TOKEN = 32_000_000
EVENTS_PER_CALL = 200
"""Towards the rate limit, a batch counts as a further call for each of these."""
_BYTES_READ_ON_THE_LOOP = 10_000
_EVENTS = Counter("clickworth_events", "Events that were posted, by what became of them", ["outcome"])
_NEW, _REPEATED, _REFUSED = map(_EVENTS.labels, ("new", "repeated", "refused"))
_PREFLIGHT = [(b"access-control-allow-headers", b"content-type"), (b"access-control-max-age", b"86400")]
_SCRIPT = [
    (b"content-type", b"text/javascript; charset=utf-8"),
    (b"cache-control", b"max-age=3600"),
    (b"access-control-allow-origin", b"*"),
]


class EventRoutes:
    """Adds the routes to a site, and stores the events of requests that arrive together in one write."""

    def __init__(self, site: Site) -> None:
        self._store, self._rates = site.visitors, site.gate.rates
        self._is_token = site.gate.is_token
        self._origins = {origin.encode() for origin in site.config.origins}
        self._keep = Batcher(self._keep_all, threaded=True)
        self._tag = Reply(200, (files(__package__) / "tag.js").read_bytes(), _SCRIPT)
        site.schemas |= schema.SCHEMAS
        site.plain(
            "POST",
            "/events",
            self._post,
            Access.PUBLIC,
            cross_site=True,
            write_key=True,
            operation=schema.POST_EVENTS,
        )
        site.plain(
            "POST",
            "/v1/batch",
            self._post,
            Access.PUBLIC,
            cross_site=True,
            write_key=True,
            operation=schema.POST_BATCH,
        )
        site.plain("OPTIONS", "/v1/batch", self._preflight, Access.PUBLIC, cross_site=True)
        site.plain("OPTIONS", "/events", self._preflight, Access.PUBLIC, cross_site=True)
        site.plain("GET", "/tag.js", self._script, Access.PUBLIC, cross_site=True, operation=schema.GET_TAG)

    async def aclose(self) -> None:
        await self._keep.close()

    async def _post(self, request: Request) -> Reply:
        headers = self._cross_origin(request)
        if not request.has_token and request.headers.get(b"authorization", b"").lower().startswith(b"bearer"):
            raise Refusal(401, "That is not this server's token.", {"www-authenticate": "Bearer"})
        body = await request.body(MAX_BYTES_WITH_TOKEN if request.has_token else MAX_BODY_BYTES)
        entries, receipt = await self._checked(body, Sender(request.has_token, is_browser=bool(headers)))
        if len(entries) >= EVENTS_PER_CALL and not request.has_token:
            self._rates.charge(request.client, len(entries) / EVENTS_PER_CALL)
        for start in range(0, len(entries), AT_ONCE):  # others get their turns between the parts
            await self._keep(entries[start : start + AT_ONCE])
        if not receipt.refused:
            return json_reply(receipt, 200, headers)
        _REFUSED.inc(len(receipt.refused))
        return _with_refusals(receipt, headers)

    async def _checked(self, body: bytes, sender: Sender) -> tuple[list[Entry], Receipt]:
        if len(body) > _BYTES_READ_ON_THE_LOOP:
            return await asyncio.to_thread(lambda: self._posted(body, sender).checked())
        posted = self._posted(body, sender)
        return await asyncio.to_thread(posted.checked) if posted.unusual_times else posted.checked()

    def _posted(self, body: bytes, sender: Sender) -> Posted:
        try:
            content = msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Refusal(400, f"The body is not JSON in UTF-8: {error}.") from None
        # Some releases of Segment's libraries send their key in the body alone.
        if (
            isinstance(content, dict)
            and isinstance(key := content.get("writeKey"), str)
            and self._is_token(key.encode())
        ):
            sender = sender._replace(trusted=True)
        return self._store.posted(content, sender)

    def _keep_all(self, requests: list[list[Entry]]) -> list[None]:
        entries = [entry for own in requests for entry in own]
        _NEW.inc(new := self._store.keep(entries))
        _REPEATED.inc(len(entries) - new)
        self._store.announce(entries)
        return [None] * len(requests)

    async def _preflight(self, request: Request) -> Reply:
        return Reply(204, b"", [*self._cross_origin(request), *_PREFLIGHT])

    async def _script(self, _: Request) -> Reply:
        return self._tag

    def _cross_origin(self, request: Request) -> list[tuple[bytes, bytes]]:
        """The header that lets a page read the reply; none if the caller is not a page."""
        origin = request.headers.get(b"origin")
        if origin in self._origins:
            return [(b"access-control-allow-origin", origin)]
        if origin is not None and not request.has_token:
            raise Refusal(403, "Pages of this site may not send events. Add the site to origins.")
        return []


def _with_refusals(receipt: Receipt, headers: list[tuple[bytes, bytes]]) -> Reply:
    first, status = receipt.refused[0], 207 if receipt.kept else 400
    if not receipt.kept and all(one.reason == NEEDS_TOKEN for one in receipt.refused):
        status, headers = 401, [*headers, (b"www-authenticate", b"Bearer")]
    detail = f"Event {first.index}: {first.reason}"
    return json_reply({"detail": detail, "kept": receipt.kept, "refused": receipt.refused}, status, headers)
