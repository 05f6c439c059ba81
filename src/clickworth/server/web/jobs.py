"""Starting jobs, following them, and fetching their results."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from clickworth.server.web.common import A_FILE, FILE_HEADERS, Id, media_type, new_router
from clickworth.web import forms
from clickworth.web.background import BackgroundProcess
from clickworth.web.errors import NotFound
from clickworth.web.records import (
    Completion,
    Result,
    Status,
    Summary,
)
from clickworth.web.runner import Runner
from clickworth.web.store import Choice, JobStore
from clickworth.web.tables import RowPage, RowQuery, TableName
from clickworth.web.uploads import Upload

_STARTS: dict[str, tuple[type[forms.Form], str]] = {
    "/plans": (
        forms.PlanForm,
        "Plan a search campaign for pages or a whole site, as `plan` does. With `earlier_plan`, a field "
        "that is left out keeps that plan's choice, and one that is null or empty gives the choice up.",
    ),
    "/reviews": (forms.ReviewForm, "Review a running account, as `review` does."),
    "/prices": (forms.PricesForm, "Price phrases, as `prices predict` does."),
    "/headlines": (forms.HeadlinesForm, "Rank headlines, as `headlines rank` does."),
    "/readouts": (forms.ReadoutForm, "Read out running tests, as `headlines readout` does."),
    "/visitors": (forms.VisitorsForm, "Fit a visitor model on events, score them, and evaluate it."),
    "/customer-lists": (forms.CustomersForm, "Make a hashed customer list, as `visitors export` does."),
    "/conversions": (forms.ConversionsForm, "List offline conversions, as `visitors conversions` does."),
    "/lifts": (forms.LiftForm, "Measure what the ads added, as `visitors lift` does."),
    "/checks": (forms.CheckForm, "Check a visitors job's model on later events."),
    "/indexes": (forms.IndexForm, "Index pages and visits, as `audience index` does."),
    "/audiences": (forms.AudienceForm, "Find, export and evaluate an audience, as `audience find` does."),
}
_LONGEST_WAIT_SECONDS, _POLL_SECONDS = 30, 0.02


class Example(BaseModel):
    request: dict[str, Any]
    uploads: list[Upload]


class Renaming(forms.Strict):
    title: Annotated[str, Field(min_length=1, max_length=200)]


def _starter(runner: Runner, shape: type[forms.Form]) -> Callable[..., Status]:
    def start(form: forms.Form) -> Status:
        return runner.submit(form).status()

    start.__annotations__["form"] = shape
    return start


def router(store: JobStore, runner: Runner, background: BackgroundProcess) -> APIRouter:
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
        await asyncio.to_thread(job.completion)  # which ends a job that a killed server left
        while monotonic() < deadline and not job.is_over():
            await asyncio.sleep(_POLL_SECONDS)
        return await asyncio.to_thread(job.status)

    @routes.patch("/jobs/{id}")
    def rename_job(id: Id, renaming: Renaming) -> Status:
        """Change what a job is listed as."""
        store.job(id).rename(renaming.title)
        return store.job(id).status()

    @routes.post("/jobs/{id}/cancel")
    def cancel_job(id: Id) -> Status:
        """Stop a job and its processes, and delete what it has made. One that has ended stays as it is."""
        store.job(id).end(Completion(state="cancelled"))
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
        raise NotFound(f"This job has no such file. GET /api/jobs/{id}/result lists them.")

    @routes.get("/jobs/{id}/tables/{name}", response_model=RowPage)
    async def table_rows(id: Id, name: TableName, query: Annotated[RowQuery, Query()]) -> Response:
        """Rows of one of the result's tables, filtered and sorted as a whole."""
        job = await asyncio.to_thread(store.job(id).finished)
        content = await background.call("table_queries", "page", job, name, query)
        return Response(content, media_type="application/json")

    @routes.get("/jobs/{id}/tables/{name}/csv", response_class=Response, responses=A_FILE)
    async def table_csv(id: Id, name: TableName, query: Annotated[RowQuery, Query()]) -> Response:
        """All the rows that match, in their order and in the page's own words."""
        job = await asyncio.to_thread(store.job(id).finished)
        content = await background.call("table_queries", "download", job, name, query)
        return Response(content, media_type="text/csv", headers=FILE_HEADERS)

    @routes.get("/models/{kind}")
    def list_models(kind: Literal["visitors", "headlines"]) -> list[Choice]:
        """The jobs whose model another job can use."""
        return store.models(kind)

    @routes.get("/indexes")
    def list_indexes() -> list[Choice]:
        """The indexes that an audience can be found in."""
        return store.indexes()

    @routes.post("/examples/{kind}", status_code=201)
    async def make_example(kind: forms.ExampleKind) -> Example:
        """A request to try, with synthetic files already uploaded."""
        request, uploads = await background.call("examples", "example", store.data, kind)
        return Example(request=request, uploads=uploads)

    return routes
