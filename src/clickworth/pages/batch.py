"""Many pages at once: fetched side by side, worked on by every core, and reported in order."""

import logging
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from clickworth.errors import ClickworthError
from clickworth.pages.page import Page
from clickworth.pages.sources import Address, PageInput, PageSource, page_sources
from clickworth.workers import Client, Note, is_worker, log_notes, on_every_core

T = TypeVar("T")
_log = logging.getLogger(__name__)

# As many as a browser asks of one site at once.
_CONNECTIONS = 6
_READ_AHEAD = 4 * _CONNECTIONS
_WORKER_START_SECONDS = 0.7
_PAGES_TIMED = 15
_LEAST_IN_STREAM = 200


@dataclass(frozen=True)
class Failed:
    """A page that could not be read, and why."""

    id: str
    message: str

    def __str__(self) -> str:
        return self.message if self.id in self.message else f"{self.id}: {self.message}"


class Skips:
    """A bad page is logged and skipped, unless all are bad. A lone page's fault is the error itself."""

    def __init__(self) -> None:
        self._used = self._failed = 0
        self._last: Failed | None = None

    def used(self, pages: int) -> None:
        if pages:
            self._release()
            self._used += pages

    def failed(self, page: Failed) -> None:
        self._release()
        self._failed, self._last = self._failed + 1, page
        if not self._is_lone():
            _log.warning("Skipped: %s", page)

    def finish(self) -> None:
        if self._used:
            return
        if self._last is None:
            raise ClickworthError("No pages were given.")
        if self._is_lone():
            raise ClickworthError(self._last.message)
        raise ClickworthError(f"None of the {self._failed:,} pages could be used. The last: {self._last}")

    def _is_lone(self) -> bool:
        return (self._used, self._failed) == (0, 1)

    def _release(self) -> None:
        if self._is_lone():
            _log.warning("Skipped: %s", self._last)


def read_pages(sources: PageInput, columns: Mapping[str, str] | None = None) -> list[Page]:
    """Read every page that can be read, and log the others as warnings.

    >>> rows = [{"id": "a", "text": "Oak desks."}, {"id": "b", "text": "Pine beds."}]
    >>> [page.text for page in read_pages(rows)]
    ['Oak desks.', 'Pine beds.']
    """
    return list(map_pages(lambda page: page, sources, columns))


def map_pages(
    function: Callable[[Page], T],
    sources: PageInput,
    columns: Mapping[str, str] | None = None,
    *,
    parallel: bool = True,
) -> Iterator[T]:
    """Apply `function` to each page, in order. A bad page is logged and skipped, unless all are bad.

    A long batch moves to worker processes, so `function` should load large models itself, not carry them.
    One that must carry them passes `parallel=False`.

    >>> list(map_pages(lambda page: page.language, [{"text": "Wir bauen die Tische für Sie und mit Ihnen."}]))
    ['de']
    """
    skips = Skips()
    for result in attempts(function, page_sources(sources, columns), parallel):
        if isinstance(result, Failed):
            skips.failed(result)
        else:
            skips.used(1)
            yield result
    skips.finish()


def attempts(
    function: Callable[[Page], T], items: Iterable[PageSource], parallel: bool
) -> Iterator[T | Failed]:
    """Yield `function` of each page, or the reason why it failed. The items may be a stream."""
    if is_worker.get():
        return _results(function, items, None, parallel=False)
    total = len(items) if isinstance(items, Sized) else None
    return _with_progress(_results(function, items, total, parallel), total)


def _results(
    function: Callable[[Page], T], items: Iterable[PageSource], total: int | None, parallel: bool
) -> Iterator[T | Failed]:
    """Work here until the pages so far show that workers would save twice what they take to start."""
    arriving = _fetched(items)
    slowest = spent = 0.0
    for done, source in enumerate(arriving, 1):
        started = time.thread_time()  # wall time would start workers because the machine is busy
        result = _attempt(function, source)
        seconds = time.thread_time() - started
        yield result
        # The slowest page has loaded the models, as each worker would have to.
        slowest, spent = max(slowest, seconds), spent + min(slowest, seconds)
        pages_left = max(done, _LEAST_IN_STREAM) if total is None else total - done
        left = spent / (done - 1) * pages_left if done > _PAGES_TIMED else 0
        saved = left * (1 - 1 / (os.cpu_count() or 1))
        if parallel and saved > 2 * (slowest + _WORKER_START_SECONDS):
            for result, notes in on_every_core(partial(_attempt_noting, function, Client()), arriving):
                log_notes(notes)
                yield result


def _attempt(function: Callable[[Page], T], source: PageSource) -> T | Failed:
    try:
        return function(source.read())
    except ClickworthError as error:
        return Failed(source.id, str(error))


def _attempt_noting(
    function: Callable[[Page], T], client: Client, source: PageSource
) -> tuple[T | Failed, list[Note]]:
    with client.served() as notes:
        return _attempt(function, source), notes


def _fetched(items: Iterable[PageSource]) -> Iterator[PageSource]:
    """The items in order, with addresses fetched a little ahead of their turn."""
    threads = ThreadPoolExecutor(_CONNECTIONS)
    started = (threads.submit(item.fetch) if isinstance(item, Address) else item for item in items)
    try:
        waiting = deque(islice(started, _READ_AHEAD))
        while waiting:
            item = waiting.popleft()
            waiting.extend(islice(started, 1))
            yield item.result() if isinstance(item, Future) else item
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _with_progress(results: Iterator[T], total: int | None) -> Iterator[T]:
    if total == 1 or not (sys.stderr and sys.stderr.isatty()):
        yield from results
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(results, total=total, description="Pages")
