"""Listening, worker processes and shutting down."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from tempfile import TemporaryDirectory
from urllib.parse import quote

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from clickworth.config import Config
from clickworth.errors import ClickworthError, Message
from clickworth.runtime import tune_process
from clickworth.server.protocol import LimitedHttp
from clickworth.server.token import VARIABLE, given_token, kept_token

log = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 10
_IDLE_SECONDS = 75  # longer than proxies and exchanges keep a connection, so that they close it first
_THREAD_TURN_SECONDS = 0.0005  # Python's 5 ms would let one busy thread hold up a bid


def serve(
    config: Config, *, open_locally: bool = False, on_listening: Callable[[str], object] | None = None
) -> None:
    """Run until SIGINT or SIGTERM. `on_listening` is given a link that signs a browser in."""
    given = given_token(on_loopback=config.on_loopback)
    with _listener(config) as listener:
        token = given or kept_token(config.data / "token")
        address = _address(listener)
        log.info("Serving %s with its data in %s. Ctrl+C stops it.", address, config.data)
        if not given:
            log.info("%s is not set, so the token is the one in %s.", VARIABLE, config.data / "token")
        if on_listening:
            on_listening(f"{address}/#token={quote(token)}")
        settings = uvicorn.Config(
            partial(_worker, config, token, open_locally and not given),
            factory=True,
            interface="asgi3",
            lifespan="on",
            workers=config.workers,
            http=LimitedHttp,
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,  # addresses name visitors
            server_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            timeout_worker_healthcheck=60,
            timeout_notify=1,
            callback_notify=_leave_with_parent,
        )
        if not (_run_one if config.workers == 1 else _run_several)(settings, listener):
            raise ClickworthError("The server did not start.")


def _listener(config: Config) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        listener = socket.create_server((config.host, config.port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None) or 0
        cause = os.strerror(code) if code > 0 else "there is no such host"
        problem = "Cannot listen on {host}, port {port}: {cause}. Check host, or try another {@port}."
        raise ClickworthError(Message(problem, host=config.host, port=config.port, cause=cause)) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _run_one(settings: uvicorn.Config, listener: socket.socket) -> bool:
    server = uvicorn.Server(settings)
    # uvicorn raises the signal again when it has shut down, which would make a clean stop look like a crash.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
    with suppress(SystemExit):
        server.run([listener])
    return server.started


def _run_several(settings: uvicorn.Config, listener: socket.socket) -> bool:
    with TemporaryDirectory(prefix="clickworth-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        supervisor = Multiprocess(settings, [listener])
        supervisor.run()
    return all(worker.exitcode != STARTUP_FAILURE for worker in supervisor.processes)


def _worker(config: Config, token: str, open_locally: bool) -> ASGIApp:
    tune_process()
    from clickworth.server.app import App

    if multiprocessing.parent_process():
        logging.basicConfig(format="%(message)s")
        logging.getLogger("clickworth").setLevel(logging.INFO)
    sys.setswitchinterval(_THREAD_TURN_SECONDS)
    return App(config, token, open_locally=open_locally)


async def _leave_with_parent() -> None:
    """Stop this worker if the server was killed: it would hold the port, and go on bidding unseen."""
    if (parent := multiprocessing.parent_process()) and not parent.is_alive():
        signal.raise_signal(signal.SIGTERM)
