"""Many requests, one call: a model step or a commit costs little more for a batch than for one."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from clickworth.server.http import Refusal

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_WAITING = 10_000


class Batcher(Generic[Item, Result]):
    """Gathers concurrent calls into batches.

    `await batcher(item)` gives the item's result. Nothing waits for a batch to fill.

    `work` returns a result, or an exception to raise, for each item in order, and runs one batch at a time:
    on the event loop or, if it may block, `threaded`.
    """

    def __init__(
        self,
        work: Callable[[list[Item]], Sequence[Result | Exception]],
        *,
        threaded: bool = False,
        size: int = 256,
    ) -> None:
        self._work, self._size = work, size
        self._thread = ThreadPoolExecutor(1) if threaded else None
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._draining: asyncio.Task[None] | None = None

    def __call__(self, item: Item) -> "asyncio.Future[Result]":
        if len(self._waiting) >= MAX_WAITING:
            raise Refusal(503, "The server is overloaded. Retry shortly.", {"retry-after": "1"})
        loop = asyncio.get_running_loop()
        self._waiting.append((item, future := loop.create_future()))
        if self._draining is None:
            self._draining = loop.create_task(self._drain())
        return future

    async def close(self) -> None:
        """Finish what is waiting."""
        if self._draining:
            await self._draining
        if self._thread:
            self._thread.shutdown()

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[: self._size], self._waiting[self._size :]
            results = await self._results([item for item, _ in batch])
            for (_, future), result in zip(batch, results, strict=True):
                if future.cancelled():
                    continue
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
            if self._waiting:
                await asyncio.sleep(0)  # let the replies out
        self._draining = None

    async def _results(self, items: list[Item]) -> Sequence[Result | Exception]:
        try:
            if self._thread is None:
                return self._work(items)
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._work, items)
        except Exception as error:
            return [error] * len(items)
