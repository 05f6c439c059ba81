"""Processes that run at a lower priority than the server, and end with it."""

import os
import signal
import threading
import time
from contextlib import suppress

import psutil

ALLOW_PRIVATE_URLS = "--allow-private-urls"
STORE_VARIABLE = "CLICKWORTH_JOB_STORE"
"""Tells a job the server's live store. Its address may hold a password, which an argument would show."""
# Low, and not the lowest: on a busy machine that would never get a turn.
_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)
_WATCH_SECONDS = 0.5


def lower_priority(id: int, *, beside_bids: bool) -> None:
    """Beside bids, the process also stays off one core, so that a bid need not wait for its turn there."""
    with suppress(psutil.Error):  # it has ended already, or is nicer than this
        process = psutil.Process(id)
        if beside_bids and hasattr(process, "cpu_affinity"):  # not on macOS
            cores = process.cpu_affinity()
            process.cpu_affinity(cores[1:] or cores)
        process.nice(_PRIORITY)


def kill_process_tree(id: int) -> None:
    """Kill the process, and all that it started."""
    with suppress(psutil.Error):
        process = psutil.Process(id)
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.Error):
                member.kill()
    # Orphans are known by their group alone, where the system has groups.
    with suppress(AttributeError, ProcessLookupError, PermissionError):
        os.killpg(id, signal.SIGKILL)


def end_with_server(id: int) -> None:
    """Also if it is killed, and cannot end this process. Ctrl+C is the server's to act on."""

    def watch() -> None:
        with suppress(psutil.Error):
            server = psutil.Process(id)
            while server.is_running() and server.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        kill_process_tree(os.getpid())

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
