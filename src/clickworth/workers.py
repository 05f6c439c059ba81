"""Work in another process, done as it would be in the user's: in their folder, and with their notes."""

import logging
import os
import secrets
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from clickworth.errors import Message, message_of
from clickworth.runtime import send_notes_to

T = TypeVar("T")
R = TypeVar("R")
Note: TypeAlias = tuple[str, int, Message | str]
"""A logger's name, a level and a message."""

is_worker = ContextVar("is_worker", default=False)
"""Work that is already one of many must not spread over the cores again."""
_PROCESS = secrets.token_hex(8)
# The working folder and the log belong to a whole process, and stemmers cannot be shared between threads.
_ONE_AT_A_TIME = threading.RLock()


class _Collector(logging.Handler):
    def __init__(self, notes: list[Note]) -> None:
        super().__init__()
        self._notes = notes

    def emit(self, record: logging.LogRecord) -> None:
        self._notes.append((record.name, record.levelno, message_of(record)))


def _this_process() -> tuple[str, int]:
    return _PROCESS, os.getpid()


@dataclass(frozen=True)
class Client:
    """The process that asks for the work."""

    process: tuple[str, int] = field(default_factory=_this_process)
    folder: str = field(default_factory=os.getcwd)

    @contextmanager
    def served(self) -> Iterator[list[Note]]:
        """Work for this client, and yield the list in which notes are collected if it is another process."""
        notes: list[Note] = []
        with _ONE_AT_A_TIME, ExitStack() as undo:
            undo.callback(is_worker.reset, is_worker.set(True))
            if self.process != _this_process():
                with suppress(OSError):  # only relative paths need it, and those are checked
                    undo.enter_context(chdir(self.folder))
                send_notes_to(_Collector(notes))
            yield notes


def log_notes(notes: Iterable[Note]) -> None:
    """Log the notes that a worker sent back."""
    for name, level, message in notes:
        logging.getLogger(name).log(level, message)


def grouped(items: Iterable[T], size: Callable[[T], float], full: float = 1) -> Iterator[list[T]]:
    """Put neighbouring items together until their sizes add up to `full`."""
    group: list[T] = []
    total = 0.0
    for item in items:
        group.append(item)
        total += size(item)
        if total >= full * (1 - 1e-9):
            yield group
            group, total = [], 0
    if group:
        yield group


def on_every_core(function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """Run `function` on each item in worker processes, and yield the results in order."""
    # joblib starts fresh interpreters: safe beside Polars' threads, and the user's script is not run again.
    from joblib import Parallel, delayed

    results = Parallel(-1, return_as="generator", max_nbytes=None)(map(delayed(function), items))
    try:
        for result in results:  # noqa: UP028 (closed below)
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # of results left unused, after an error
            results.close()
