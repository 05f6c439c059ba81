"""How often one address may call the public routes."""

import math
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv6Address
from time import monotonic

from clickworth.server.http import Refusal

PER_SECOND = 100
BURST = 500
_ADDRESSES = 100_000


class RateLimit:
    """A leaky bucket for each address, kept as the time at which it will be empty again."""

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._empty_at: dict[str, float] = {}
        self._older: dict[str, float] = {}

    def charge(self, client: str, calls: float = 1) -> None:
        """Count calls against an address, and raise a 429 `Refusal` if it is over the limit."""
        sender, now = _sender(client), self._clock()
        before = self._empty_at.get(sender) or self._older.get(sender, now)
        after = max(before, now) + min(calls, BURST) / PER_SECOND
        if (wait := after - now - BURST / PER_SECOND) > 1e-6:
            message = f"Without the token, one address may call {PER_SECOND} times a second. Wait and retry."
            raise Refusal(429, message, {"retry-after": str(math.ceil(wait))})
        if len(self._empty_at) >= _ADDRESSES:
            self._older, self._empty_at = self._empty_at, {}
        self._empty_at[sender] = after


def _sender(client: str) -> str:
    """Name the sender of a request. One IPv6 subscriber has a whole /64 of addresses."""
    if ":" in client:
        with suppress(ValueError):
            address = IPv6Address(client)
            return str(address.ipv4_mapped or int(address) >> 64)
    return client
