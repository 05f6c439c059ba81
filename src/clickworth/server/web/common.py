"""What the API's routes share: how ids are read, files are sent, and errors get their status."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from fastapi.routing import APIRoute

from clickworth.server.http import Refusal
from clickworth.web.errors import Busy, Conflict, NotFound
from clickworth.web.forms import ID_PATTERN

Id = Annotated[str, Path(pattern=ID_PATTERN)]
_TYPES = {"html": "text/html", "csv": "text/csv", "json": "application/json"}
BINARY = "application/octet-stream"
A_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {key: {} for key in [*_TYPES.values(), BINARY]}}}
# A report is shown in a frame of the page, which needs its origin to measure it. Nothing in it may run.
_INERT = "default-src 'none'; style-src 'unsafe-inline'; sandbox allow-same-origin; frame-ancestors 'self'"
FILE_HEADERS = {"content-security-policy": _INERT}


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def with_status(request: Request) -> Response:
            try:
                return await handle(request)
            except NotFound as error:
                raise Refusal(404, str(error)) from error
            except Conflict as error:
                raise Refusal(409, str(error)) from error
            except Busy as error:
                raise Refusal(429, str(error), {"retry-after": "5"}) from error

        return with_status


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=_Route)


def media_type(name: str) -> str:
    return _TYPES.get(name.rpartition(".")[2], BINARY)
