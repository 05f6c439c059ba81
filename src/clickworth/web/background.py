"""One process that stays warm, for calls too quick to be jobs and too heavy for the server's own process."""

import asyncio
import logging
import multiprocessing
import os
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from importlib import import_module
from typing import Any

from clickworth.runtime import tune_process
from clickworth.web.errors import Busy
from clickworth.web.limits import MOST_WAITING_CALLS
from clickworth.web.processes import end_with_server, lower_priority


class BackgroundProcess:
    def __init__(self, *, beside_bids: bool) -> None:
        self._beside_bids = beside_bids
        self._waiting = 0
        self._pool: ProcessPoolExecutor | None = None

    async def call(self, module: str, function: str, *arguments: object) -> Any:
        """A function of this package, by name, so that the server need not import it."""
        if self._waiting >= MOST_WAITING_CALLS:
            raise Busy("The server is busy with other changes. Try again in a moment.")
        pool = self._pool = self._pool or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), _begin, (os.getpid(), self._beside_bids)
        )
        self._waiting += 1
        try:
            # The first call starts the process, which takes too long for the event loop.
            return await asyncio.wrap_future(
                await asyncio.to_thread(pool.submit, _call, module, function, arguments)
            )
        except BrokenExecutor as error:
            self._pool = None if self._pool is pool else self._pool
            raise Busy("The server was interrupted, perhaps for lack of memory. Try again.") from error
        finally:
            self._waiting -= 1

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _begin(server: int, beside_bids: bool) -> None:
    lower_priority(os.getpid(), beside_bids=beside_bids)
    tune_process()
    logging.getLogger("clickworth").addHandler(logging.NullHandler())
    end_with_server(server)


def _call(module: str, function: str, arguments: tuple[object, ...]) -> object:
    return getattr(import_module(f"{__package__}.{module}"), function)(*arguments)
