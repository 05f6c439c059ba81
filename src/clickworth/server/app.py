"""The ASGI application: the gate first, then a plain route or FastAPI."""

import gc
from contextlib import AsyncExitStack
from importlib.metadata import version
from time import perf_counter
from typing import Any

from fastapi import FastAPI, Response
from starlette.types import Message, Receive, Scope, Send

from clickworth.config import Config
from clickworth.errors import ClickworthError
from clickworth.server import bids, visitors, web
from clickworth.server.basics import add_basics
from clickworth.server.gate import Gate
from clickworth.server.http import Refusal, Request
from clickworth.server.metrics import timing
from clickworth.server.problems import EXPECTED, Problems, is_navigation
from clickworth.server.site import Site, area_name

_SAFETY = {
    b"cache-control": b"no-store",
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"SAMEORIGIN",
    b"referrer-policy": b"same-origin",
}


class App:
    """The whole server.

    With `open_locally`, callers on this machine may use the web page without the token.
    """

    def __init__(self, config: Config, token: str, *, open_locally: bool = False) -> None:
        self._problems = Problems()
        api = FastAPI(
            title="clickworth",
            version=version("clickworth"),
            openapi_url=None,
            redirect_slashes=False,
            exception_handlers=dict.fromkeys(EXPECTED, self._answer_problem),
        )
        self.site = Site(config, Gate(config, token, open_locally=open_locally), api)
        add_basics(self.site)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._live(receive, send)
        started, request, site = perf_counter(), Request(scope, receive), self.site
        if route := site.routes.get((scope["method"], name := scope["path"])):
            try:
                site.gate.admit(request, route.access, cross_site=route.cross_site, write_key=route.write_key)
                reply = await route.handler(request)
            except EXPECTED as error:
                reply = self._problems.reply(error)
            await reply.send(send)
            status = reply.status
        else:
            name = f"/{area}" if (area := area_name(name)) in site.areas else "other"
            status = await self._through_fastapi(request, receive, send)
        timing(name, status).observe(perf_counter() - started)
        return None

    async def _through_fastapi(self, request: Request, receive: Receive, send: Send) -> int:
        path, status = request.scope["path"], 500
        area = self.site.areas.get(area_name(path))
        try:
            if methods := [method for method, plain in self.site.routes if plain == path]:
                raise Refusal(405, f"Use {' or '.join(methods)}.", {"allow": ", ".join(methods)})
            if area is None:
                raise Refusal(404, "There is nothing at this address. /docs lists the routes.")
            self.site.gate.admit(request, area.access)
        except Refusal as refusal:
            await self._problems.reply(refusal, is_navigation(request.headers.get(b"accept", b""))).send(send)
            return refusal.status_code
        chunks, whole = request.chunks(area.body_limit), False

        async def limited() -> Message:
            nonlocal whole
            if whole:
                return await receive()
            whole = (chunk := await anext(chunks, None)) is None
            return {"type": "http.request", "body": chunk or b"", "more_body": not whole}

        async def guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], dict(message["headers"])
                message["headers"] = [*message["headers"], *(h for h in _SAFETY.items() if h[0] not in own)]
            await send(message)

        request.scope["state"] = {"has_token": request.has_token}
        await self.site.api(request.scope, limited, guarded)
        return status

    async def _answer_problem(self, request: Any, error: Exception) -> Response:
        reply = self._problems.reply(
            error, is_navigation(request.headers.get("accept", "").encode("latin-1"))
        )
        return Response(reply.body, reply.status, {k.decode(): v.decode() for k, v in reply.headers})

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        try:
            async with AsyncExitStack() as stack:
                for part in (visitors, bids, web):
                    await stack.enter_async_context(part.mount(self.site))
                parts = stack.pop_all()
        except ClickworthError as error:
            return await send({"type": "lifespan.startup.failed", "message": f"Error: {error}"})
        gc.freeze()  # a full collection over the imported modules would pause bids for tens of milliseconds
        async with parts:
            await send({"type": "lifespan.startup.complete"})
            await receive()
        return await send({"type": "lifespan.shutdown.complete"})
