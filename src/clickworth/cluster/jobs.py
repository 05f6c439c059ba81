"""A job is a few steps. A step runs one function on each of its parts, and gives the results in order."""

import logging
import os
import re
import secrets
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from clickworth.cluster import results
from clickworth.cluster.results import PartResult, Piece, Result, Stopped
from clickworth.errors import ClickworthError, Message, require_extra
from clickworth.workers import Client, Note, is_worker, log_notes, on_every_core

if TYPE_CHECKING:
    from clickworth.cluster.remote import Cluster

P = TypeVar("P")
_log = logging.getLogger(__name__)

SMALL_BYTES = 16_000_000
"""With less input than this, a local job stays in memory: there is little to lose by starting again."""
_PARTS_WORTH_WORKERS = 3
"""A part is a second's work or more, which is also what it takes to start a process."""
# Without a host, Dask would start a cluster of its own or look for this machine's outward address.
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):[0-9]{1,5}")


@dataclass(frozen=True)
class _Attempt:
    """How one part went. Only a job without a folder sends the result back."""

    result: Result | None
    notes: list[Note]
    error: ClickworthError | None = None


class Job:
    """Runs steps part by part, here or on a cluster, and keeps finished parts in `folder` if it has one."""

    def __init__(self, folder: Path | None = None, cluster: "Cluster | None" = None) -> None:
        self._folder, self._cluster = folder, cluster
        self._steps, self._kept, self._running = count(), count(), ExitStack()

    def close(self) -> None:
        """Call off the parts whose results nobody waits for."""
        self._running.close()

    @property
    def is_remote(self) -> bool:
        return self._cluster is not None

    def map(
        self, function: Callable[[P], PartResult], parts: Sequence[P], *, spread: bool = True
    ) -> Iterator[Result]:
        """Run `function` on each part, and yield the results in order.

        `function` must give the same for the same part. Without `spread`, local parts run in turn.
        """
        step = next(self._steps)
        paths = [self._folder and self._folder / f"{step}-{number}.part" for number in range(len(parts))]
        # By listing: NFS would remember for a minute that a file was not there.
        present = set(self._folder.iterdir() if self._folder else ())
        is_due = [path not in present for path in paths]
        tasks = [(part, path) for part, path, due in zip(parts, paths, is_due, strict=True) if due]
        if len(tasks) < len(parts):
            finished = len(parts) - len(tasks)
            _log.info(f"Resuming step {step + 1}: {finished:,} of {len(parts):,} parts are finished.")
        attempts = self._running.enter_context(closing(self._attempts(function, tasks, spread)))
        return _in_order(paths, is_due, attempts)

    def keep(self, frame: pl.DataFrame) -> Piece:
        """Put a frame aside for a later step. A resumed job must give the same frame."""
        if self._folder is None:
            return Piece(frame.height, frame)
        path = self._folder / f"kept-{next(self._kept)}.part"
        if not path.exists():
            results.save([("", frame)], [], path)
        return results.load(path)[0][""][0]

    def _attempts(
        self, function: Callable[[P], PartResult], tasks: list[tuple[P, Path | None]], spread: bool
    ) -> Generator[_Attempt, None, None]:
        if self._cluster is not None:
            return self._cluster.map(partial(_perform, function, Client()), tasks)
        if spread and len(tasks) >= _PARTS_WORTH_WORKERS and not is_worker.get():
            return on_every_core(partial(_perform, function, Client()), tasks)
        return (_perform(function, None, task) for task in tasks)


def _in_order(paths: list[Path | None], is_due: list[bool], attempts: Iterator[_Attempt]) -> Iterator[Result]:
    for path, due in zip(paths, is_due, strict=True):
        try:
            attempt = next(attempts) if due else _Attempt(None, [])
        except BrokenExecutor as error:
            raise Stopped("A worker process was killed, perhaps for lack of memory.") from error
        if attempt.error is not None:
            log_notes(attempt.notes)
            raise attempt.error
        result, notes = results.load(path) if path else (attempt.result, attempt.notes)
        log_notes(notes)
        assert result is not None
        yield result
    next(attempts, None)  # lets the workers' generator end


def _perform(
    function: Callable[[P], PartResult], client: Client | None, task: tuple[P, Path | None]
) -> _Attempt:
    """Run one part. An error is returned, so that the user hears of the first in the input's order."""
    part, path = task
    none: list[Note] = []
    with client.served() if client else nullcontext(none) as notes:
        try:
            if path is None:
                return _Attempt(results.held(function(part)), notes)
            if not path.exists():
                results.save(function(part), notes, path)
            return _Attempt(None, [])
        except ClickworthError as error:
            return _Attempt(None, notes, error)
        except OSError as error:
            if path is None:
                raise
            place = error.filename or path.parent
            return _Attempt(None, notes, Stopped(f"Cannot use {place}: {error.strerror or error}."))


@contextmanager
def job(
    files: Iterable[Path], settings: object, cluster: str | None, *, inside: Path | None = None
) -> Iterator[Job]:
    """Start a job, or resume a stopped one.

    `files` and `settings` are all that the result depends on: a stopped job resumes if neither changed.

    The parts are kept `inside` a folder, by default the working folder on a cluster and else a temporary one.
    """
    files = list(dict.fromkeys(files))
    pipes = [file for file in files if file.is_fifo() or file.is_char_device()]
    if cluster is not None:
        _check_request(cluster, pipes)
    files = [file for file in files if file.is_file()]  # one that is missing is for its reader to report
    if pipes:  # they may bring anything
        settings = secrets.token_hex()
    with ExitStack() as stack:
        folder = workers = None
        if cluster is not None or sum(file.stat().st_size for file in files) >= SMALL_BYTES:
            from clickworth.cluster.scratch import VARIABLE, job_key, scratch

            root = inside or Path(os.environ.get(VARIABLE) or ("." if cluster else tempfile.gettempdir()))
            folder = stack.enter_context(
                scratch(root.absolute(), job_key(files, (settings, cluster is None)))
            )
            if cluster is not None:
                from clickworth.cluster.remote import connect

                workers = stack.enter_context(connect(cluster, files, folder))
        yield stack.enter_context(closing(Job(folder, workers)))


def _check_request(cluster: str, pipes: list[Path]) -> None:
    require_extra("cluster", "distributed", "Running on a cluster")
    if not (isinstance(cluster, str) and _ADDRESS.fullmatch(cluster)):
        raise ClickworthError(
            Message(
                "{@cluster} takes a Dask scheduler's address, such as tcp://10.0.0.5:8786, not {given!r}.",
                given=cluster,
            )
        )
    if pipes:
        raise ClickworthError(f"Workers cannot read {pipes[0]}, which is not a file. Save it as one.")
