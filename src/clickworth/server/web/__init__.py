"""The routes of the page and its API. They only move files and bytes: all the work is in other processes."""

from asyncio import create_task, sleep, to_thread
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from clickworth.server.gate import Access
from clickworth.server.site import Site
from clickworth.server.web import edits, jobs, screens, uploads
from clickworth.web.background import BackgroundProcess
from clickworth.web.limits import MOST_UPLOAD_BYTES
from clickworth.web.runner import Runner
from clickworth.web.store import JobStore

_SWEEP_SECONDS = 3600


async def _keep_sweeping(store: JobStore) -> None:
    while True:
        await to_thread(store.sweep)
        await sleep(_SWEEP_SECONDS)


@asynccontextmanager
async def mount(site: Site) -> AsyncIterator[None]:
    config = site.config
    in_use = [config.visitor_model, *(campaign.audience for campaign in config.campaign)]
    store = JobStore(config.data, filter(None, in_use))
    runner, background = Runner(store, config), BackgroundProcess(beside_bids=bool(config.campaign))
    store.prepare()
    site.include(screens.pages(config, needs_token=not site.gate.is_open_locally), Access.PUBLIC)
    site.include(screens.static_files(), Access.OWN)
    site.include(uploads.router(store), Access.OWNER, body_limit=MOST_UPLOAD_BYTES)
    site.include(jobs.router(store, runner, background), Access.OWNER)
    site.include(edits.router(store, background), Access.OWNER)
    sweeping = create_task(_keep_sweeping(store))
    try:
        yield
    finally:
        sweeping.cancel()
        await to_thread(runner.stop)
        await to_thread(background.stop)
