"""The page itself. Its HTML holds no user's data: that comes from the API, and is only ever set as text."""

from functools import cache
from importlib.resources import files
from typing import Literal, get_args

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from clickworth.campaign.options import OPTIONS as PLAN_OPTIONS
from clickworth.config import Config
from clickworth.rendering.html import render
from clickworth.review.options import OPTIONS as REVIEW_OPTIONS
from clickworth.server.http import Refusal
from clickworth.server.web.common import Id
from clickworth.web.forms import FORMS, ExampleKind, Form, Kind
from clickworth.web.tables import SOURCE_WORDS, TABLES
from clickworth.web.uploads import SUFFIXES

SYNTHETIC_MARK = "SYNTHETIC"
"""A file of this name in the data folder labels every screen as a demonstration."""

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_SHARED_WITH_REPORTS = ("rendering/templates/base.css", "campaign/export/templates/plan.css")


def pages(config: Config, *, needs_token: bool) -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    setting = {
        "is_demo": (config.data / SYNTHETIC_MARK).exists(),
        "accepted": ",".join(f".{suffix}" for suffix in [*SUFFIXES, "gz"]),
        "follows_visitors": config.visitor_model is not None,
        "needs_token": needs_token,
        "tables": TABLES,
        "source_words": SOURCE_WORDS,
        "has_campaigns": bool(config.campaign),
    }

    @cache
    def html(screen: str, has_job: bool) -> str:
        own = {
            "fields": FORMS.get(screen, Form).model_fields,
            "options": {"plan": PLAN_OPTIONS, "review": REVIEW_OPTIONS}.get(screen),
            "prefix": "",
            "has_example": screen in get_args(ExampleKind),
        }
        return render(f"web/templates/{screen}.html", screen=screen, has_job=has_job, **own, **setting)

    def page(screen: str, has_job: bool = False) -> Response:
        return HTMLResponse(html(screen, has_job), headers={"content-security-policy": _POLICY})

    @routes.get("/")
    def home() -> Response:
        return page("plan")

    @routes.get("/app/{screen}")
    def form(screen: Kind | Literal["bidder"]) -> Response:
        return page(screen)

    @routes.get("/app/{screen}/{id}")
    def result(screen: Kind, id: Id) -> Response:
        return page(screen, has_job=True)

    return routes


def static_files() -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    shared = [files("clickworth") / name for name in _SHARED_WITH_REPORTS]
    contents = {
        file.name: file.read_bytes() for file in [*shared, *(files("clickworth.web") / "static").iterdir()]
    }

    @routes.get("/static/{name}")
    async def static_file(name: str) -> Response:
        if name not in contents:
            raise Refusal(404, "There is no such file. Reload the page.")
        return Response(contents[name], media_type=_TYPES[name.rpartition(".")[2]])

    return routes
