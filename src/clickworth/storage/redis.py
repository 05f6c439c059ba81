"""A connection to Valkey or Redis."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

from clickworth.errors import ClickworthError, StoreDown, check_version, require_extra

if TYPE_CHECKING:
    from redis import Redis

log = logging.getLogger(__name__)


def connect(url: str, kind: str, version: int, *, patience: float = 5) -> "Redis":
    """A client that threads may share. Keys belong under `clickworth:{kind}:`; use it inside `reaching()`.

    No command is sent twice: one that timed out may have been carried out.
    """
    require_extra("server", "redis", "Valkey or Redis")
    from redis import Redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    try:
        client = Redis.from_url(
            re.sub("(?i)^valkey", "redis", url),
            protocol=2,
            retry=Retry(NoBackoff(), 0),
            socket_timeout=patience,
            socket_connect_timeout=patience,
        )
    except ValueError:  # its message may quote a password
        raise ClickworthError('The store\'s address should read like "redis://127.0.0.1:6379/0".') from None
    stamp = f"clickworth:{kind}:version"
    with reaching():
        _check_durability(client.info(), kind)
        client.setnx(stamp, version)
        check_version(f"The {kind} store", int(cast(bytes, client.get(stamp))), version)
    return client


@contextmanager
def reaching() -> Iterator[None]:
    """Turn any failure of the store into `StoreDown`."""
    from redis import RedisError

    try:
        yield
    except RedisError as error:
        raise StoreDown(f"Cannot use the Valkey or Redis store: {error}") from error


def require_durability(client: "Redis") -> None:
    """Raise `StoreDown` if the store is set up so that it can forget what it has acknowledged."""
    with reaching():
        server = client.info()
    _refuse_eviction(server, StoreDown)
    if not server.get("aof_enabled"):
        raise StoreDown(
            "If the store crashed it would forget what was spent, and the budget would be spent again. "
            "Set appendonly yes in its configuration."
        )


def _refuse_eviction(server: dict[str, Any], error: type[ClickworthError]) -> None:
    if server.get("maxmemory") and server.get("maxmemory_policy") != "noeviction":
        raise error(
            "The store drops keys when it is full, which would lose events and spend. "
            "Set its maxmemory-policy to noeviction."
        )


def _check_durability(server: dict[str, Any], kind: str) -> None:
    _refuse_eviction(server, ClickworthError)
    if server.get("aof_enabled") == 0:
        log.warning(
            "If the store crashes it loses recent %s data. Set appendonly yes and appendfsync always.", kind
        )
