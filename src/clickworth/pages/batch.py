"""Many pages at once: fetched side by side, worked on by every core, and reported in order."""

import logging
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Generic, TypeVar

from clickworth.errors import ClickworthError
from clickworth.pages.page import Page
from clickworth.pages.sources import Address, PageInput, PageSource, page_sources

T = TypeVar("T")
_log = logging.getLogger(__name__)

# As many as a browser asks of one site at once.
_CONNECTIONS = 6
_READ_AHEAD = 4 * _CONNECTIONS
_WORKER_START_SECONDS = 0.5
_PAGES_TIMED = 5


@dataclass(frozen=True)
class _Done(Generic[T]):
    value: T


@dataclass(frozen=True)
class _Failed:
    id: str
    error: ClickworthError

    def __str__(self) -> str:
        message = str(self.error)
        return message if self.id in message else f"{self.id}: {message}"


def read_pages(sources: PageInput, columns: Mapping[str, str] | None = None) -> list[Page]:
    """Every page that can be read. The others are logged as warnings."""
    return list(map_pages(lambda page: page, sources, columns))


def map_pages(
    function: Callable[[Page], T],
    sources: PageInput,
    columns: Mapping[str, str] | None = None,
    *,
    parallel: bool = True,
) -> Iterator[T]:
    """`function` of each page, in order. A bad page is logged and skipped, unless all are bad.

    A long batch moves to worker processes, so `function` should load large models itself, not carry them.
    One that must carry them passes `parallel=False`.
    """
    items = page_sources(sources, columns)
    if not items:
        raise ClickworthError("No pages were given.")
    failures = 0
    for outcome in _with_progress(_outcomes(function, items, parallel), len(items)):
        if isinstance(outcome, _Done):
            yield outcome.value
            continue
        if len(items) == 1:
            raise outcome.error
        _log.warning("Skipped: %s", outcome)
        failures += 1
        if failures == len(items):
            raise ClickworthError(f"None of the {len(items):,} pages could be used. The last: {outcome}")


def _outcomes(
    function: Callable[[Page], T], items: Sequence[PageSource], parallel: bool
) -> Iterator[_Done[T] | _Failed]:
    """Work here until the pages so far show that starting workers would pay."""
    arriving = _fetched(items)
    first = spent = 0.0
    for done, source in enumerate(arriving, 1):
        started = time.perf_counter()
        outcome = _attempt(function, source)
        seconds = time.perf_counter() - started
        yield outcome
        # The first page also loads the models, as each worker would have to.
        first, spent = (seconds, 0.0) if done == 1 else (first, spent + seconds)
        left = spent / (done - 1) * (len(items) - done) if done > _PAGES_TIMED else 0
        if parallel and left > 2 * (first + _WORKER_START_SECONDS):
            yield from _in_workers(function, arriving)


def _in_workers(function: Callable[[Page], T], sources: Iterator[PageSource]) -> Iterator[_Done[T] | _Failed]:
    # joblib starts fresh interpreters: safe beside Polars' threads, and the user's script is not run again.
    from joblib import Parallel, delayed

    workers = Parallel(n_jobs=-1, return_as="generator", max_nbytes=None)
    parent = os.getpid()
    for outcome, notes in workers(delayed(_attempt_noting)(function, source, parent) for source in sources):
        for note in notes:
            if (logger := logging.getLogger(note.name)).isEnabledFor(note.levelno):
                logger.handle(note)
        yield outcome


def _attempt(function: Callable[[Page], T], source: PageSource) -> _Done[T] | _Failed:
    try:
        return _Done(function(source.read()))
    except ClickworthError as error:
        return _Failed(source.id, error)


def _attempt_noting(
    function: Callable[[Page], T], source: PageSource, parent: int
) -> tuple[_Done[T] | _Failed, list[logging.LogRecord]]:
    """A worker's notes travel back with its result, for the user's own handlers."""
    notes: SimpleQueue[logging.LogRecord] = SimpleQueue()
    if os.getpid() != parent:  # with one core, joblib stays in this process
        logger = logging.getLogger("clickworth")
        logger.handlers, logger.propagate = [QueueHandler(notes)], False
        logger.setLevel(logging.INFO)
    return _attempt(function, source), [notes.get() for _ in range(notes.qsize())]


def _fetched(items: Sequence[PageSource]) -> Iterator[PageSource]:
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


def _with_progress(outcomes: Iterator[T], total: int) -> Iterator[T]:
    if total == 1 or not (sys.stderr and sys.stderr.isatty()):
        yield from outcomes
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(outcomes, total=total, description="Pages")
