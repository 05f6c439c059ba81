"""The bidder's state in Valkey or Redis, shared by any number of machines."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from clickworth.bidding.store.base import FORMAT, PATIENCE_SECONDS, Changes, Tally, lifetime
from clickworth.errors import StoreDown
from clickworth.storage.redis import connect, reaching, require_durability

_PREFIX = "clickworth:bids:"
_ATTEMPTS = 20


class RedisStore:
    def __init__(self, url: str) -> None:
        self._client: Any = connect(url, "bids", FORMAT, patience=PATIENCE_SECONDS)
        with reaching():  # an older release must not go on with what this one writes
            self._client.set(f"{_PREFIX}version", FORMAT)

    def secret(self, proposed: bytes) -> bytes:
        with reaching():
            self._client.setnx(f"{_PREFIX}secret", proposed)
            return bytes(self._client.get(f"{_PREFIX}secret"))

    def numbers(self, keys: Sequence[str]) -> dict[str, int]:
        with reaching():
            return _numbers(self._client, keys)

    def tallies(self, keys: Sequence[str]) -> list[Tally]:
        with reaching(), self._client.pipeline() as commands:
            for key in keys:
                commands.hgetall(_PREFIX + key)
            return [{name.decode(): int(n) for name, n in tally.items()} for tally in commands.execute()]

    def add(self, tallied: Mapping[str, Tally]) -> dict[str, Tally]:
        with reaching(), self._client.pipeline() as commands:
            _add(commands, tallied)
            totals = iter(commands.execute())
        return {key: {name: next(totals) for name in tally} for key, tally in tallied.items()}

    def change(self, keys: Sequence[str], decide: Callable[[dict[str, int]], Changes]) -> None:
        from redis import WatchError

        for _ in range(_ATTEMPTS):
            with reaching(), self._client.pipeline() as commands:
                try:
                    if keys:
                        commands.watch(*(_PREFIX + key for key in keys))
                    changes = decide(_numbers(commands, keys) if keys else {})
                    commands.multi()
                    _write(commands, changes)
                    commands.execute()
                except WatchError:
                    continue
                return
        raise StoreDown("Cannot use the Valkey or Redis store: other workers keep changing the same keys.")

    def check_durability(self) -> None:
        require_durability(self._client)

    def sweep(self) -> None:
        """The server expires keys itself."""

    def close(self) -> None:
        self._client.close()


def _numbers(client: Any, keys: Sequence[str]) -> dict[str, int]:
    values = client.mget([_PREFIX + key for key in keys])
    return {key: int(value) for key, value in zip(keys, values, strict=True) if value is not None}


def _write(commands: Any, changes: Changes) -> None:
    for key, number in changes.put.items():
        commands.set(_PREFIX + key, number, ex=lifetime(key))
    for key, number in changes.added.items():
        commands.incrby(_PREFIX + key, number).expire(_PREFIX + key, lifetime(key))
    _add(commands, changes.tallied)


def _add(commands: Any, tallied: Mapping[str, Tally]) -> None:
    for key, tally in tallied.items():
        for name, number in tally.items():
            commands.hincrby(_PREFIX + key, name, number)
    for key in tallied:
        commands.expire(_PREFIX + key, lifetime(key))
