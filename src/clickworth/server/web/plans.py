"""Editing a plan, and exporting it as it now stands."""

from asyncio import to_thread

from fastapi import APIRouter, Response

from clickworth.server.web.common import A_FILE, FILE_HEADERS, Id, media_type, new_router
from clickworth.web.helper import Helper
from clickworth.web.plan_forms import PlanEdit, PlanView
from clickworth.web.store import JobStore


def router(store: JobStore, helper: Helper) -> APIRouter:
    routes = new_router("/api/plans", "Plans")

    async def call(function: str, id: str, *arguments: object) -> bytes:
        job = await to_thread(store.job(id).finished)
        return bytes(await helper.call("editing", function, job, *arguments))

    @routes.get("/{id}", response_model=PlanView)
    async def show_plan(id: Id) -> Response:
        """The plan that a job made, with every edit since."""
        return Response(await call("view", id), media_type="application/json")

    @routes.patch("/{id}", response_model=PlanView)
    async def edit_plan(id: Id, edit: PlanEdit) -> Response:
        """Apply an edit to the latest plan, whole or not at all. Bids and the forecast follow."""
        return Response(await call("edit", id, edit), media_type="application/json")

    @routes.get("/{id}/files/{name}", response_class=Response, responses=A_FILE)
    async def plan_file(id: Id, name: str) -> Response:
        """One of the plan's `files`, as `plan` writes it."""
        return Response(await call("export", id, name), media_type=media_type(name), headers=FILE_HEADERS)

    return routes
