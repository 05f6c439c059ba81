"""What the parts of the server add their routes to."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, FastAPI, Security
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from clickworth.config import Config
from clickworth.server.gate import Access, Gate
from clickworth.server.http import Reply, Request

if TYPE_CHECKING:
    from clickworth.bidding import Bidder
    from clickworth.live import VisitorStore

MAX_BODY_BYTES = 1_000_000
Handler = Callable[[Request], Awaitable[Reply]]
_BEARER = Security(HTTPBearer(scheme_name="token", auto_error=False))  # for the schema; the gate checks


class Problem(BaseModel):
    detail: str


@dataclass(frozen=True, slots=True)
class PlainRoute:
    """A route that is served on bare ASGI, without FastAPI."""

    handler: Handler
    access: Access
    cross_site: bool
    write_key: bool
    operation: Mapping[str, Any] | None


@dataclass(frozen=True, slots=True)
class Area:
    """The FastAPI routes under one first segment of the path."""

    access: Access
    body_limit: int


@dataclass
class Site:
    """The server's routes and shared state.

    A `Refusal` answers with its status, `StoreDown` with 503, `ClickworthError` with 400.
    """

    config: Config
    gate: Gate
    api: FastAPI
    routes: dict[tuple[str, str], PlainRoute] = field(default_factory=dict)
    areas: dict[str, Area] = field(default_factory=dict)
    schemas: dict[str, Any] = field(default_factory=dict)
    """What plain routes refer to as `#/components/schemas/NAME`."""
    checks: dict[str, Callable[[], object]] = field(default_factory=dict)
    """`/health` calls each in a thread, and fails if one raises `StoreDown`."""
    visitors: "VisitorStore" = field(init=False)
    bidder: "Bidder | None" = None

    def plain(
        self,
        method: str,
        path: str,
        handler: Handler,
        access: Access,
        *,
        cross_site: bool = False,
        write_key: bool = False,
        operation: Mapping[str, Any] | None = None,
    ) -> None:
        """Add a route with an exact path. `operation` is its OpenAPI entry."""
        self.routes[method, path] = PlainRoute(handler, access, cross_site, write_key, operation)

    def include(self, router: APIRouter, access: Access, *, body_limit: int = MAX_BODY_BYTES) -> None:
        """Add FastAPI routes. The path's first segment decides access, before a body is read."""
        area = Area(access, body_limit)
        for name in {area_name(getattr(route, "path")) for route in router.routes}:  # noqa: B009
            if self.areas.setdefault(name, area) != area:
                raise ValueError(f"The routes under /{name} must share their access and their body limit.")
        self.api.include_router(
            router,
            dependencies=[_BEARER] if access in (Access.TOKEN, Access.OWNER) else [],
            responses={status: {"model": Problem, "description": "Why not"} for status in ("4XX", 503)},
        )


def area_name(path: str) -> str:
    """Give the first segment of a path."""
    return path[1:].partition("/")[0]
