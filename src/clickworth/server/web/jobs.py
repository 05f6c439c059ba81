"""Starting jobs, following them, and fetching their results."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from clickworth.server.web.common import A_FILE, FILE_HEADERS, Id, media_type, new_router
from clickworth.web import forms
from clickworth.web.errors import Missing
from clickworth.web.helper import Helper
from clickworth.web.records import (
    Outcome,
    Result,
    Status,
    Summary,
)
from clickworth.web.runner import Runner
from clickworth.web.store import Index, JobStore
from clickworth.web.uploads import Upload

_STARTS: dict[str, tuple[type[forms.Form], str]] = {
    "/plans": (forms.PlanForm, "Plan a search campaign for pages or a whole site, as `plan` does."),
    "/prices": (forms.PricesForm, "Price phrases, as `prices predict` does."),
    "/headlines": (forms.HeadlinesForm, "Rank headlines, as `headlines rank` does."),
    "/readouts": (forms.ReadoutForm, "Read out running tests, as `headlines readout` does."),
    "/visitors": (forms.VisitorsForm, "Fit a visitor model on events, score them, and evaluate it."),
    "/indexes": (forms.IndexForm, "Index pages and visits, as `audience index` does."),
    "/audiences": (forms.AudienceForm, "Find, export and evaluate an audience, as `audience find` does."),
}
_LONGEST_WAIT_SECONDS, _POLL_SECONDS = 30, 0.02


class Example(BaseModel):
    request: dict[str, Any]
    uploads: list[Upload]


def _starter(runner: Runner, shape: type[forms.Form]) -> Callable[..., Status]:
    def start(form: forms.Form) -> Status:
        return runner.submit(form).status()

    start.__annotations__["form"] = shape
    return start


def router(store: JobStore, runner: Runner, helper: Helper) -> APIRouter:
    routes = new_router("/api", "Jobs")
    for path, (shape, description) in _STARTS.items():
        name = f"start_{shape.kind}"
        routes.post(path, status_code=202, name=name, description=description)(_starter(runner, shape))

    @routes.get("/jobs")
    def list_jobs(kind: Annotated[list[forms.Kind], Query(default_factory=list)]) -> list[Summary]:
        """Every job that is kept, the newest first."""
        return [summary for summary in store.summaries() if not kind or summary.kind in kind]

    @routes.get("/jobs/{id}")
    async def job_status(id: Id, wait: Annotated[float, Query(ge=0, le=_LONGEST_WAIT_SECONDS)] = 0) -> Status:
        """Where a job stands. With `wait`, the answer comes when it ends, or after that many seconds."""
        job, deadline = store.job(id), monotonic() + wait
        await asyncio.to_thread(job.outcome)  # which ends a job that a killed server left
        while monotonic() < deadline and not job.is_over():
            await asyncio.sleep(_POLL_SECONDS)
        return await asyncio.to_thread(job.status)

    @routes.post("/jobs/{id}/cancel")
    def cancel_job(id: Id) -> Status:
        """Stop a job, with every process that it started. One that has ended stays as it is."""
        store.job(id).end(Outcome(state="cancelled"))
        return store.job(id).status()

    @routes.delete("/jobs/{id}", status_code=204)
    def delete_job(id: Id) -> None:
        """Stop a job, and delete its results and the uploads that no other job uses."""
        store.delete(store.job(id))

    @routes.get("/jobs/{id}/result", response_model=Result)
    def job_result(id: Id) -> Response:
        """A finished job's figures, the first rows of its tables, and the names of its files."""
        return FileResponse(store.job(id).finished().result_path)

    @routes.get("/jobs/{id}/files/{name}", response_class=Response, responses=A_FILE)
    def job_file(id: Id, name: str) -> Response:
        """One of the result's files."""
        for path in store.job(id).finished().files.glob("*"):
            if path.name == name:
                return FileResponse(path, media_type=media_type(name), headers=FILE_HEADERS)
        raise Missing(f"This job has no such file. GET /api/jobs/{id}/result lists them.")

    @routes.get("/indexes")
    def list_indexes() -> list[Index]:
        """The indexes that an audience can be found in."""
        return store.indexes()

    @routes.post("/examples/{kind}", status_code=201)
    async def make_example(kind: forms.Kind) -> Example:
        """A request to try, with synthetic files already uploaded."""
        request, uploads = await helper.call("examples", "example", store.data, kind)
        return Example(request=request, uploads=uploads)

    return routes
