"""Editing a plan or a review, and exporting it as it now stands."""

from asyncio import to_thread

from fastapi import APIRouter, Response

from clickworth.server.web.common import A_FILE, FILE_HEADERS, Id, media_type, new_router
from clickworth.web.background import BackgroundProcess
from clickworth.web.plan_forms import PlanEdit, PlanView
from clickworth.web.review_forms import ReviewEdit, ReviewView
from clickworth.web.store import JobStore


def router(store: JobStore, background: BackgroundProcess) -> APIRouter:
    routes = new_router("/api", "Plans and reviews")

    async def answer(module: str, function: str, id: str, *given: object, name: str = ".json") -> Response:
        job = await to_thread(store.job(id).finished)
        content = await background.call(module, function, job, *given)
        return Response(content, media_type=media_type(name), headers=FILE_HEADERS)

    @routes.get("/plans/{id}", response_model=PlanView)
    async def show_plan(id: Id) -> Response:
        """The plan that a job made, with every edit since."""
        return await answer("editing", "view", id)

    @routes.patch("/plans/{id}", response_model=PlanView)
    async def edit_plan(id: Id, edit: PlanEdit) -> Response:
        """Apply an edit to the latest plan, whole or not at all. Bids and the forecast follow."""
        return await answer("editing", "edit", id, edit)

    @routes.get("/plans/{id}/files/{name}", response_class=Response, responses=A_FILE)
    async def plan_file(id: Id, name: str) -> Response:
        """One of the plan's `files`, as `plan` writes it."""
        return await answer("editing", "export", id, name, name=name)

    @routes.get("/reviews/{id}", response_model=ReviewView)
    async def show_review(id: Id) -> Response:
        """The changes that a review proposes. At first, the recommended ones are ticked."""
        return await answer("reviewing", "view", id)

    @routes.patch("/reviews/{id}", response_model=ReviewView)
    async def edit_review(id: Id, edit: ReviewEdit) -> Response:
        """Tick and untick changes."""
        return await answer("reviewing", "edit", id, edit)

    @routes.get("/reviews/{id}/files/{name}", response_class=Response, responses=A_FILE)
    async def review_file(id: Id, name: str) -> Response:
        """One of the review's import `files`, with only the ticked changes."""
        return await answer("reviewing", "export", id, name, name=name)

    return routes
