"""Asking after visitors, and erasing them. All of it needs the token."""

import asyncio
import re
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from clickworth import live
from clickworth.live.ranking import MAX_TOP
from clickworth.live.times import quick_time
from clickworth.server.gate import Access
from clickworth.server.http import Refusal
from clickworth.server.site import Site
from clickworth.visitors.durations import to_datetime
from clickworth.web.erasure import erase_everywhere

_LOST_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)")  # in a query, + stands for a space


class RankedVisitor(BaseModel):
    user_id: str
    probability: float | None = Field(description="Of converting within the model's horizon")
    value: float | None = Field(description="The expected value of those conversions")
    last_seen: datetime


class Visitor(RankedVisitor):
    """What needs a model is null without one."""

    currency: str | None
    events: int
    answers: dict[str, dict[str, float]] | None = Field(description="For six questions, each option's chance")
    vector: list[float] | None = Field(description="The columns of `visitors vectors`")


class TopVisitors(BaseModel):
    visitors: list[RankedVisitor]
    currency: str | None
    complete: bool = Field(description="False while states are being made anew: the list may lack someone")


class Erased(BaseModel):
    erased: list[str]


def add_questions(site: Site) -> None:
    """Add the routes that ask about visitors and erase them."""
    store, router = site.visitors, APIRouter(tags=["Visitors"])

    @router.get("/visitors")
    def most_valuable_visitors(top: Annotated[int, Query(ge=1, le=MAX_TOP)] = 100) -> TopVisitors:
        """As of now, the best first."""
        found = store.top(top)
        visitors = [RankedVisitor(**_fields(one)) for one in found.visitors]
        return TopVisitors(visitors=visitors, currency=store.currency, complete=found.complete)

    @router.get("/visitors/{user_id:path}")
    async def visitor(user_id: str, at: Annotated[str | None, Query(max_length=100)] = None) -> Visitor:
        """What a visitor is worth now, or at a time. Later events are ignored."""
        at, found = at and _LOST_PLUS.sub(r"\1+", at), None
        # SQLite's readers never wait, so the usual look-up is over sooner than a thread could be handed it.
        if site.config.uses_sqlite and (at is None or quick_time(at)):
            found = store.at_once(user_id, quick_time(at))
        if not (found := found or await asyncio.to_thread(store.visitor, user_id, at)):
            raise Refusal(404, f"There are no events of this visitor{' until then' if at else ''}.")
        return Visitor(**_fields(found), currency=store.currency)

    @router.delete("/visitors/{user_id:path}")
    def erase_visitor(user_id: str) -> Erased:
        """Remove a person for good, from the store and from the web page's results."""
        if not (erased := erase_everywhere(store, site.config.data, [user_id])):
            raise Refusal(404, "There are no events of this visitor.")
        return Erased(erased=erased)

    site.include(router, Access.TOKEN)


def _fields(visitor: live.Visitor | live.Ranked) -> dict[str, Any]:
    return visitor._asdict() | {"last_seen": to_datetime(visitor.last_seen)}
