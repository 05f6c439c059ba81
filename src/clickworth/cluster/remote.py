"""The Dask back end. Tasks carry references to files, and results never pass through Dask."""

import logging
import operator
import pickle
import platform
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import distributed

from clickworth.cluster.requirements import Requirements
from clickworth.cluster.results import Stopped

T = TypeVar("T")
R = TypeVar("R")
_log = logging.getLogger(__name__)

CONNECT_SECONDS = 5
"""For the scheduler to answer, and again for a first worker to be there."""
WORKERLESS_SECONDS = 60
"""In a running job, for a worker to come back."""
_POLL_SECONDS = 0.5
_TASKS_AHEAD = 4000


class Cluster:
    """A connection to a Dask scheduler, for one job."""

    def __init__(self, client: Any, address: str, requirements: Requirements) -> None:
        self._client, self._address, self._requirements = client, address, requirements

    def check(self) -> None:
        """Wait for a first worker, and stop if any worker lacks what the job needs."""
        deadline = time.monotonic() + CONNECT_SECONDS
        while not (threads := self._client.nthreads()):
            if time.monotonic() > deadline:
                raise Stopped(
                    f"The cluster at {self._address} has no workers. "
                    f"Start some with: dask worker {self._address} --nworkers auto --nthreads 1"
                )
            time.sleep(_POLL_SECONDS)
        for worker, problem in self._client.run(self._requirements.problem, on_error="return").items():
            if isinstance(problem, OSError):  # it has just left
                continue
            if isinstance(problem, Exception):
                problem = (
                    f"cannot load {self._requirements.release} ({problem}). "
                    f"Install it there under Python {platform.python_version()}, and restart it"
                )
            if problem:
                raise Stopped(f"The worker {worker} {problem}.")
        if max(threads.values()) > 1:
            _log.info("A worker runs one part at a time. To use all cores, start one a core: --nthreads 1.")

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
        """Run `function` on each item, in order. Tasks are bytes, so the scheduler needs no clickworth."""
        submit = partial(self._client.submit, pure=False)
        with self._reachable():
            call = submit(
                pickle.loads, pickle.dumps(partial(_call, self._requirements, cloudpickle.dumps(function)))
            )
            futures = (submit(operator.call, call, cloudpickle.dumps(item)) for item in items)
            waiting = deque(islice(futures, _TASKS_AHEAD))
            while waiting:
                result = self._result(waiting.popleft())
                waiting.extend(islice(futures, 1))
                yield result

    def _result(self, future: Any) -> Any:
        last_staffed = time.monotonic()
        while True:
            try:
                return future.result(_POLL_SECONDS)
            except TimeoutError:
                if self._client.nthreads():
                    last_staffed = time.monotonic()
            if time.monotonic() - last_staffed > WORKERLESS_SECONDS:
                raise Stopped(f"The cluster at {self._address} has lost all its workers.")

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            raise Stopped("Several workers died on one part, most likely for lack of memory.") from error
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise Stopped(f"Lost the Dask scheduler at {self._address}.") from error
            if isinstance(error, ImportError):
                raise Stopped(f"A worker lacks what the job needs: {error}.") from error
            raise


def _call(requirements: Requirements, function: bytes, item: bytes) -> Any:
    requirements.enforce()
    return _loaded(function)(pickle.loads(item))


_loaded = lru_cache(maxsize=1)(pickle.loads)


def _forget() -> None:
    """Drop the job's function on a worker, and with it any model or index."""
    _loaded.cache_clear()


@contextmanager
def _silenced() -> Iterator[None]:
    """Silence Dask's tracebacks about a lost scheduler, which the job reports in a line."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def connect(address: str, files: Sequence[Path], folder: Path) -> Iterator[Cluster]:
    """Connect to the scheduler at `address`, and check its workers."""
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, OverflowError, RuntimeError) as error:
        raise Stopped(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error
    with _silenced(), closing(client):
        cluster = Cluster(client, address, Requirements.of(files, folder))
        cluster.check()
        yield cluster
        with suppress(OSError):
            client.run(_forget, on_error="ignore")
