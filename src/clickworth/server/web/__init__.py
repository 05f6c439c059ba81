"""The routes of the page and its API. They only move files and bytes: all the work is in other processes."""

from asyncio import create_task, sleep, to_thread
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from clickworth.server.gate import Access
from clickworth.server.site import Site
from clickworth.server.web import jobs, plans, screens, uploads
from clickworth.web.helper import Helper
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
    store, beside_bids = JobStore(site.config.data), site.bidder is not None
    runner = Runner(store, allow_private_urls=site.config.allow_private_urls, beside_bids=beside_bids)
    helper = Helper(beside_bids=beside_bids)
    store.prepare()
    site.include(screens.pages(site.config), Access.PUBLIC)
    site.include(screens.static_files(), Access.OWN)
    site.include(uploads.router(store), Access.OWNER, body_limit=MOST_UPLOAD_BYTES)
    site.include(jobs.router(store, runner, helper), Access.OWNER)
    site.include(plans.router(store, helper), Access.OWNER)
    sweeping = create_task(_keep_sweeping(store))
    try:
        yield
    finally:
        sweeping.cancel()
        await to_thread(runner.stop)
        await to_thread(helper.stop)
