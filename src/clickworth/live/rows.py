"""An event as it is stored, and the key by which a repeat of it is known."""

import re
import secrets
import time
from array import array
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from clickworth.visitors.durations import DAY, MINUTE, SECOND
from clickworth.visitors.events.stages import order_kind

CLOCK_TOLERANCE = 10 * MINUTE
"""How far ahead of this machine's clock an event may be dated."""
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")
"""No id holds one: it could not be asked for in an address."""
KEY_BYTES = 16
_TIME_BYTES = 4
_ZONE_STEP = 15 * MINUTE
_pack = msgspec.msgpack.Encoder().encode


class Row(msgspec.Struct, array_like=True, gc=False, omit_defaults=True):
    """The order of the fields is part of the stored format, as is the making of keys below.

    A model reads it as it would an `Event`, whose fields it has.
    """

    user_id: str | None
    anonymous_id: str | None
    message_id: str | None
    time: int
    event: str
    item_id: str | None
    category: str | None
    value: float | None
    currency: str | None
    has_token: bool | None = None
    """None for a row of a loaded log, and for one that format 1 stored."""
    order_id: str | None = None
    is_line: bool | None = None
    cancelled: bool | None = None
    refunded_amount: float | None = None
    gclid: str | None = None
    msclkid: str | None = None
    fbclid: str | None = None

    @property
    def holder(self) -> str:
        """The id under which the row is stored, whichever visitor it turns out to belong to."""
        return self.anonymous_id or self.user_id or ""

    @property
    def account(self) -> str | None:
        """The account that this row shows on a browser."""
        return self.user_id if self.anonymous_id not in (None, self.user_id) else None


class Entry(NamedTuple):
    """A store keeps the first row for each key, unless it came without the token and a later one has it.

    No two holders share a key.
    """

    key: bytes
    row: Row


def now() -> int:
    """The time in microseconds since 1970."""
    return time.time_ns() // 1000


def keyed(rows: Sequence[Row], *, is_whole_log: bool = False) -> list[Entry]:
    """The rows of one request, with keys that a retry will get again. A row sent without a time has 0.

    Equal rows in one request are all real, as they are to `visitors score`, so they are numbered. Sent again
    they get the same numbers. But a log with dates alone has so many that they spill over from one request
    to the next: there the keys depend on the whole request, and only the same request is a repeat.
    """
    contents = [_content(row) for row in rows]
    copies, entries = Counter[bytes](), []
    request = b""
    if not is_whole_log and len(set(contents)) < len(contents) and _have_dates_alone(rows):
        request = _digest(b"".join(sorted(contents)))
    for row, content in zip(rows, contents, strict=True):
        if row.message_id is None:
            copies[content] += 1
            digest = _digest(b"%b%b%d" % (content, request, copies[content]))
            # With the time in front, new keys fall on one page of an index, however large that has grown.
            second = (row.time // SECOND % 256**_TIME_BYTES).to_bytes(_TIME_BYTES)
            entries.append(Entry(second + digest[_TIME_BYTES:], row))
        else:
            entries.append(Entry(content, row))
    return entries


def id_digest(one: str) -> bytes:
    """What is kept of someone who must stay out of exports. The case of an email address does not count."""
    return _digest((one.strip().lower() if "@" in one else one).encode())


def _content(row: Row) -> bytes:
    if row.message_id is not None:
        return _digest(_pack((row.holder, row.message_id)))
    if not row.time:  # nothing tells a retry from a second event
        return secrets.token_bytes(KEY_BYTES)
    # A log's values are read in single precision, and must match those that were posted.
    value, refunded = (None if n is None else array("f", [n])[0] for n in (row.value, row.refunded_amount))
    content = (row.user_id, row.anonymous_id, row.time, row.event, row.item_id, row.category, value)
    order = (row.order_id, row.cancelled or None, refunded or None)
    is_order = any(order) and (value is not None or order_kind(row.event) is not None)
    return _digest(_pack(content + order if is_order else content))


def _have_dates_alone(rows: Sequence[Row]) -> bool:
    clocks = {row.time % DAY for row in rows}  # a local midnight moves with summer time
    return len(clocks) <= 2 and not any(clock % _ZONE_STEP for clock in clocks)


def _digest(content: bytes) -> bytes:
    return blake2b(content, digest_size=KEY_BYTES).digest()
