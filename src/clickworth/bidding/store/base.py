"""What both stores do, and how long they keep each kind of key. Any call may raise `StoreDown`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

DAY_SECONDS = 86_400
PATIENCE_SECONDS = 1.0
FORMAT = 2
"""Format 1 booked wins as spend. Its sums are read as they are: see `Receipt`."""
Tally = Mapping[str, int]


class Kind(StrEnum):
    """The first word of a key."""

    DAY = "day"
    BUDGET = "budget"
    PACE = "pace"
    PERIODS = "periods"
    EXCHANGE = "exchange"
    RECEIPT = "receipt"
    SHOWN = "shown"
    RATE = "rate"
    CLICK = "click"
    CONVERSION = "conversion"


ATTRIBUTION_DAYS = 30
_DAYS_KEPT: dict[str, int] = {
    Kind.DAY: 3660,
    Kind.BUDGET: 3660,
    Kind.PACE: 2,
    Kind.PERIODS: 4,
    Kind.EXCHANGE: 9,
    Kind.RECEIPT: 3,
    Kind.SHOWN: 2,
    Kind.RATE: 90,
    Kind.CLICK: ATTRIBUTION_DAYS,
    Kind.CONVERSION: ATTRIBUTION_DAYS,
}


def lifetime(key: str) -> int:
    """In seconds, from the last write."""
    return _DAYS_KEPT[key.partition(" ")[0]] * DAY_SECONDS


@dataclass
class Changes:
    put: dict[str, int] = field(default_factory=dict)
    added: Counter[str] = field(default_factory=Counter)
    tallied: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


class Store(Protocol):
    def secret(self, proposed: bytes) -> bytes:
        """The first secret that was ever proposed."""

    def numbers(self, keys: Sequence[str]) -> dict[str, int]:
        """Those that exist."""

    def tallies(self, keys: Sequence[str]) -> list[Tally]:
        """As they all stood at one moment."""

    def add(self, tallied: Mapping[str, Tally]) -> dict[str, Tally]:
        """Add in one step, and return the new totals of the same fields."""

    def change(self, keys: Sequence[str], decide: Callable[[dict[str, int]], Changes]) -> None:
        """Write all that `decide` makes of these numbers. If they changed meanwhile, ask it again."""

    def check_durability(self) -> None:
        """Raise `StoreDown` if the store is set up so that it can forget what was spent."""

    def sweep(self) -> None:
        """Delete some of what has expired."""

    def close(self) -> None: ...
