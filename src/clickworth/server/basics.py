"""The routes of every server: health, metrics, signing in, and the API's own description."""

from functools import cache
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from clickworth.rendering.html import render
from clickworth.server.gate import Access
from clickworth.server.metrics import exposition
from clickworth.server.sessions import SESSION_SECONDS
from clickworth.server.site import Problem, Site


class Health(BaseModel):
    status: Literal["ok"]


def add_basics(site: Site) -> None:
    """Add `/health`, `/metrics`, `/session` and the API's description."""
    public, private = APIRouter(tags=["Server"]), APIRouter(tags=["Server"])
    described, sessions = cache(lambda: _description(site)), site.gate.sessions

    @public.get("/health")
    def health() -> Health:
        """Answers 200 while the stores answer and can keep events, else 503."""
        for check in site.checks.values():
            check()
        return Health(status="ok")

    @public.get("/openapi.json", include_in_schema=False)
    def openapi() -> Response:
        return JSONResponse(described())

    @public.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return HTMLResponse(render("server/api.html", api=described()))

    @private.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    def metrics() -> Response:
        """Prometheus metrics, summed over the workers."""
        return Response(exposition(), media_type=CONTENT_TYPE_LATEST)

    @private.post("/session", status_code=204)
    def sign_in(request: Request, response: Response) -> None:
        """Trade the token for a cookie, with which this server's own page can call it."""
        name, value, secure = sessions.cookie_name, sessions.begin(), request.url.scheme == "https"
        response.set_cookie(name, value, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict")

    @private.delete("/session", status_code=204)
    def sign_out(request: Request, response: Response) -> None:
        """End the session, so that no copy of its cookie works either."""
        sessions.end(request.cookies.get(sessions.cookie_name, ""))
        response.delete_cookie(sessions.cookie_name)

    site.include(public, Access.PUBLIC)
    site.include(private, Access.TOKEN)


def _description(site: Site) -> dict[str, Any]:
    """FastAPI's OpenAPI document, with the plain routes added."""
    schema = site.api.openapi()
    schema["components"]["schemas"] |= site.schemas
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{Problem.__name__}"}}}
    problems = {status: {"description": "Why not", "content": content} for status in ("4XX", "503")}
    for (method, path), route in site.routes.items():
        if route.operation is not None:
            responses = {**problems, **route.operation.get("responses", {})}
            schema["paths"].setdefault(path, {})[method.lower()] = {**route.operation, "responses": responses}
    return schema
