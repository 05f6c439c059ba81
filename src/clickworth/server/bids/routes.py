"""What exchanges and browsers call, on bare ASGI."""

import asyncio
import hmac
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from clickworth.bidding import Bidder
from clickworth.bidding.identity import sync_ids
from clickworth.bidding.ledger.booking import Notice
from clickworth.bidding.ledger.tickets import BadTicket, NoticeType
from clickworth.bidding.openrtb.parsing import Malformed
from clickworth.errors import StoreDown
from clickworth.server.batching import Batcher
from clickworth.server.gate import Access
from clickworth.server.http import JSON, Refusal, Reply, Request
from clickworth.server.site import MAX_BODY_BYTES, Site

_VERSIONS = (b"2.5", b"2.6")
_NO_STORE = (b"cache-control", b"no-store")
_DONE = Reply(204, headers=(_NO_STORE,))
_SUMMARIES = {
    NoticeType.WIN: "A bid's nurl: it won",
    NoticeType.BILL: "A bid's burl: it will be charged",
    NoticeType.LOSS: "A bid's lurl: it lost",
    NoticeType.CLICK: "A click on an ad, which is sent on to the campaign's page",
}


class ExchangeRoutes:
    def __init__(self, site: Site, bidder: Bidder) -> None:
        self._site, self._bidder = site, bidder
        self._secrets = [(each.secret.encode(), each.id) for each in bidder.exchanges.values() if each.secret]
        # SQLite answers sooner than a thread can be woken. A store on the network must not stop the loop.
        threaded = not site.config.uses_sqlite
        self._answer = Batcher(bidder.answer, threaded=threaded, size=64)
        self._book = Batcher(self._book_all, threaded=threaded, size=64)
        auction = _operation("Answer an OpenRTB 2.5 or 2.6 bid request", {200: "Bids", 204: "No bid"})
        auction["requestBody"] = {"content": {"application/json": {"schema": {"type": "object"}}}}
        site.plain("POST", "/openrtb", self._auction, Access.OWN, operation=auction)
        for kind, summary in _SUMMARIES.items():
            answers = {302: "To the page"} if kind is NoticeType.CLICK else {204: "Booked, now or before"}
            for method in ("GET", "POST"):
                handler, operation = partial(self._notice, kind), _operation(summary, answers)
                site.plain(method, f"/bids/{kind}", handler, Access.OWN, cross_site=True, operation=operation)
        sync = _operation("Tie an exchange's user id to a visitor", {204: "Done", 302: "To the exchange"})
        site.plain("GET", "/sync", self._sync, Access.PUBLIC, cross_site=True, operation=sync)

    async def close(self) -> None:
        await self._answer.close()
        await self._book.close()

    async def _auction(self, request: Request) -> Reply:
        exchange = self._caller(request)
        theirs = request.headers.get(b"x-openrtb-version")
        version = (b"x-openrtb-version", theirs if theirs in _VERSIONS else _VERSIONS[-1])
        try:
            auction = self._bidder.auction(await request.body(MAX_BODY_BYTES), exchange)
        except Malformed:
            return Reply(400, b"", (version,))
        response = await self._answer(auction)
        return Reply(204, b"", (version,)) if response is None else Reply(200, response, (JSON, version))

    def _caller(self, request: Request) -> str | None:
        if not self._secrets:
            if request.is_forwarded:
                raise Refusal(401, "Auctions that come through a proxy need an [[exchange]] with a secret.")
            return None
        bearer = request.headers.get(b"authorization", b"").partition(b" ")[2].strip()
        given = bearer or request.query.get("secret", "").encode()
        for secret, exchange in self._secrets:
            if hmac.compare_digest(given, secret):
                return exchange
        message = "Send the exchange's secret as 'Authorization: Bearer SECRET', or as ?secret=SECRET."
        raise Refusal(401, message, {"www-authenticate": "Bearer"})

    async def _notice(self, kind: NoticeType, request: Request) -> Reply:
        try:
            notice = self._bidder.notice(kind, request.query)
            if kind is not NoticeType.CLICK:
                await self._book(notice)
                return _DONE
            destination = self._bidder.destination(notice)
        except BadTicket as error:
            raise Refusal(403, str(error)) from None
        with suppress(StoreDown, Refusal):  # the click is paid for, and a person does not retry
            await self._book(notice)
        return _redirect(destination)

    def _book_all(self, notices: list[Notice]) -> Sequence[None]:
        self._bidder.book(notices)
        return [None] * len(notices)

    async def _sync(self, request: Request) -> Reply:
        if b"1" in (request.headers.get(b"sec-gpc"), request.headers.get(b"dnt")):
            return _DONE
        onward = await asyncio.to_thread(sync_ids, request.query, self._site.config, self._site.visitors)
        return _DONE if onward is None else _redirect(onward)


def _redirect(address: str) -> Reply:
    return Reply(302, b"", ((b"location", address.encode()), _NO_STORE))


def _operation(summary: str, answers: dict[int, str]) -> dict[str, Any]:
    described = [*answers.items(), ("4XX", "Malformed, or not signed"), (503, "The store is down: retry")]
    responses = {str(status): {"description": text} for status, text in described}
    return {"summary": summary, "tags": ["bids"], "responses": responses}
