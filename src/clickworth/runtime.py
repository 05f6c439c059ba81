"""Settings of Python, NumPy and onnxruntime that suit our work, in one place."""

import gc
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock, _limit = threading.Lock(), ExitStack()
_inside = 0
_limited: list[Any] = []


def tune_process() -> None:
    """Tune garbage collection and threads, in a process of our own and before NumPy loads."""
    # Imports make many objects and no garbage. Collecting less often saves a tenth of a short command.
    gc.set_threshold(50_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `one_blas_thread`, but throughout
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # idle threads sleep where they would spin


@cache
def onnx_runtime() -> Any:
    """Import onnxruntime with its telemetry off. It would report each use to Microsoft."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller's program has imported it before
    return onnxruntime


def onnx_options() -> Any:
    """Give options for a session on one thread. Our batches and pages run side by side instead."""
    options = onnx_runtime().SessionOptions()
    options.intra_op_num_threads = 1
    return options


def onnx_session(graph: bytes, options: Any = None) -> Any:
    """Load an ONNX graph, to run on the CPU."""
    return onnx_runtime().InferenceSession(graph, options or onnx_options(), ["CPUExecutionProvider"])


def send_notes_to(handler: logging.Handler) -> None:
    """Send all of the library's notes to this handler alone."""
    log = logging.getLogger("clickworth")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause garbage collection while many small objects without cycles are made."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread: on small matrices, more can triple the time on a busy machine.

    The limit holds for the whole process, so the last of several threads to leave lifts it.
    """
    global _inside
    with _lock:
        if (pools := _pools("scipy.linalg" in sys.modules)) not in _limited:
            _limit.enter_context(pools.limit(limits=1, user_api="blas"))
            _limited.append(pools)
        _inside += 1
    try:
        yield
    finally:
        with _lock:
            _inside -= 1
            if not _inside:
                _limit.close()
                _limited.clear()


@cache
def _pools(with_scipy: bool) -> Any:
    """Find the thread pools once, and again when SciPy has brought its own."""
    import numpy  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
