"""What SQLite and Redis each provide. The rules live above this, once.

Events are appended, each atomically, so workers cannot overwrite each other's. A saved state is a
cache that says which events it covers; it may be behind, and whoever reads it catches up.

An event's number is its time of arrival in microseconds, raised if need be above its holder's others.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import msgspec

from clickworth.live.rows import Entry, Row

KIND = "visitors"
AT_ONCE = 500
"""Events in one transaction, which other writers must wait for."""
HOLDERS_AT_ONCE = 256

encode_json = msgspec.json.Encoder().encode
decode_rows = msgspec.json.Decoder(list[tuple[int, Row]]).decode


class Head(NamedTuple):
    """What a store knows of one id without reading its events."""

    first: int
    latest: int
    """The numbers of the oldest and the newest event."""
    is_tied: bool
    saved: bytes | None


class Ties(NamedTuple):
    """The accounts seen on this id as a browser, and the browsers seen with this id as an account."""

    accounts: list[str]
    browsers: list[str]


class Save(NamedTuple):
    """A state to be saved, with the events that it covers."""

    holder: str
    first: int
    latest: int
    ceiling: float
    saved: bytes


class Change(NamedTuple):
    """A new row for one stored event."""

    holder: str
    number: int
    row: Row | None
    """None removes it."""


class Backend(Protocol):
    """What SQLite and Redis each do for the live store."""

    def append(self, entries: Sequence[Entry], now: int) -> int:
        """Store the entries whose keys are new, tie their ids, mark their holders as waiting; count them.

        An entry with the token takes the place of one without it that has the same key.
        """

    def heads(self, holders: Sequence[str]) -> dict[str, Head]:
        """Of those that have events."""

    def rows(self, after: Mapping[str, int], limit: int) -> list[tuple[int, Row]]:
        """Each holder's next `limit` rows after the given number, with their numbers; -1 for all."""

    def ties(self, holders: Sequence[str], limit: int) -> dict[str, Ties]:
        """At most `limit` of each kind; -1 for all."""

    def save(self, model: str, saves: Sequence[Save]) -> None:
        """Keep each state, unless its first event is gone or a later state is there, and end its waiting."""

    def waiting(self) -> Iterator[list[str]]:
        """One pass over the holders with events that no saved state covers."""

    def models(self) -> list[str]:
        """The versions of the models that the saved states come from."""

    def ranked(self, model: str, below: float) -> list[tuple[str, float]]:
        """The next holders of this model by falling ceiling, with their ceilings."""

    def holders(self) -> Iterator[list[str]]:
        """All of them, each once."""

    def expire(self, before: int) -> bool:
        """Remove some of what arrived earlier, and the states that rest on it. Was there any?"""

    def erase(self, holders: Sequence[str]) -> None:
        """Remove all that is stored under these ids, and their ties."""

    def rewrite(self, changes: Sequence[Change]) -> None:
        """Replace or remove single rows, and drop their holders' states."""

    def note_token_events(self, names: Sequence[str], now: int) -> None:
        """Remember, for as long as events are kept, that orders of these names came with the token."""

    def token_events(self) -> list[str]: ...

    def set_withdrawn(self, digests: Sequence[bytes], withdrawn: bool) -> None:
        """Add to the lasting list of people who must stay out of exports, or take off it."""

    def withdrawn(self, digests: Sequence[bytes]) -> set[bytes]: ...

    def compact(self) -> None:
        """Have the store's files written anew, without traces of what was removed."""

    def link(self, source: str, their_id: str, visitor: str, now: int) -> None: ...

    def resolve(self, pairs: Sequence[tuple[str, str]]) -> list[str | None]: ...

    def ping(self) -> None: ...

    def close(self) -> None: ...
