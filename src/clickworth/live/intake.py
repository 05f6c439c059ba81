"""Posted events, in our own shape or that of a known export, checked one by one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from clickworth.errors import ClickworthError
from clickworth.live.histories import PLACEHOLDERS
from clickworth.live.rows import CLOCK_TOLERANCE, CONTROL_CHARACTER, Entry, Row, keyed, now
from clickworth.live.times import quick_time, unusual_times
from clickworth.tables.columns import Wanted, header_key
from clickworth.tables.ids import GUEST_NUMBER, MISSING
from clickworth.visitors.durations import DAY, spell_time
from clickworth.visitors.events import layouts
from clickworth.visitors.events.exports import flat_record, with_objects
from clickworth.visitors.events.parts import LARGEST_VALUE
from clickworth.visitors.events.stages import OPT_IN, order_kind

MAX_EVENTS = 200_000
MAX_EVENTS_WITHOUT_TOKEN = 5000
MAX_FIELDS = 200
MAX_ID_LENGTH = 256
MAX_TEXT_LENGTH = 4000
NEEDS_TOKEN = "value needs the token. Send amounts of money from your server, never from a page."
_EARLIEST = 365 * DAY
_MISSING = frozenset(MISSING)
_WANTED = Wanted(layouts.COLUMNS)
_CLICK_ID = re.compile(layouts.CLICK_ID)
_CLICK_IN_ADDRESS = re.compile(f"[?&]({'|'.join(layouts.CLICK_IDS)})=({layouts.CLICK_ID})(?=[&#]|$)")
_ORDER_FIELDS = frozenset(("order_id", "status", "payment_status", "cancelled", "refunded_amount"))
_CLICK_FIELDS = frozenset(("url", *layouts.CLICK_IDS))


class Refused(msgspec.Struct):
    """An event that was not kept, and why."""

    index: int
    """The event's place in its batch, from 0."""
    reason: str


class Receipt(msgspec.Struct):
    """Every event that is not listed as refused was kept. A repeat counts as kept, and is stored once."""

    kept: int
    refused: list[Refused]


class Sender(NamedTuple):
    """Who posted: `trusted` if they had the token."""

    trusted: bool = True
    is_browser: bool = False


@dataclass(slots=True)
class _Call:
    index: int
    row: Row
    time: int | str | None
    """As sent. Text is a spelling that is yet to be read."""
    sent: int | None
    """When the sender's own clock says that it sent the call, if that clock is in doubt."""


class Posted:
    """One request's events. `currency` is the one that values must be in, if that is known."""

    def __init__(
        self, content: object, sender: Sender, currency: str | None, conversions: tuple[str, ...] = ()
    ) -> None:
        self._sender, self._currency, self._conversions = sender, currency, conversions
        self._calls: list[_Call] = []
        self._refused: list[Refused] = []
        records, sent = _records(content, MAX_EVENTS if sender.trusted else MAX_EVENTS_WITHOUT_TOKEN)
        for index, record in enumerate(records):
            try:
                self._calls.append(self._call(index, record, sent))
            except ClickworthError as error:
                self._refused.append(Refused(index, str(error)))

    @property
    def unusual_times(self) -> list[str]:
        """If there are any, `checked` takes milliseconds."""
        return [call.time for call in self._calls if isinstance(call.time, str)]

    def checked(self) -> tuple[list[Entry], Receipt]:
        """The events to store, and the reply to their sender."""
        times = unusual_times(texts) if (texts := self.unusual_times) else {}
        arrival, refused, rows, corrected = now(), list(self._refused), [], []
        for call in self._calls:
            written = times[call.time] if isinstance(call.time, str) else call.time
            if isinstance(written, str):
                refused.append(Refused(call.index, written))
                continue
            clock_error = 0 if call.sent is None else call.sent - arrival
            time = arrival if written is None else written - clock_error
            if _EARLIEST <= time <= arrival + CLOCK_TOLERANCE:
                call.row.time = written or 0
                rows.append(call.row)
                corrected.append(time)
            else:
                side = "before 1971" if time < _EARLIEST else f"in the future: it is {spell_time(arrival)}"
                refused.append(Refused(call.index, f"timestamp is {side}. Check its zone and your clock."))
        entries = keyed(rows)  # by the times as they were written, which a retry does not change
        for row, time in zip(rows, corrected, strict=True):
            row.time = time
        return entries, Receipt(len(entries), sorted(refused, key=lambda one: one.index))

    def _call(self, index: int, record: object, sent: object) -> _Call:
        if not isinstance(record, dict) or len(record) > MAX_FIELDS:
            raise ClickworthError(f"An event must be an object of at most {MAX_FIELDS} fields, in braces.")
        if record.get("type") == "track" and record.get("event") is None:
            raise ClickworthError("event is missing. A track call must name its event.")
        flat, _ = flat_record(with_objects(record))
        fields, header = _named(flat)
        if is_nested := flat is not record:  # a site may use these names for lists or objects of its own
            for name in ("item_id", "category"):
                if isinstance(fields.get(name), list | dict):
                    del fields[name]
        row = Row(
            _id(fields, "user_id"),
            _id(fields, "anonymous_id"),
            _id(fields, "message_id"),
            0,
            _text(fields, "event") or "",
            None if (item := _text(fields, "item_id")) in _MISSING else item,
            _text(fields, "category"),
            None,
            None,
            self._sender.trusted,
        )
        if not _ORDER_FIELDS.isdisjoint(fields):
            self._add_order(row, fields)
        if row.user_id in (None, GUEST_NUMBER):
            _name_guest(row, fields)
        if not row.holder:
            raise ClickworthError("user_id is missing. Give it, or Segment's userId or anonymousId.")
        if not row.event:
            raise ClickworthError("event is missing. Give the event's name, such as page_view.")
        if row.event == OPT_IN and not row.has_token:
            raise ClickworthError(f"{OPT_IN} needs the token.")
        if fields.get("value") is not None or "price" in fields:
            self._add_money(row, fields, header, is_nested=is_nested)
        if not _CLICK_FIELDS.isdisjoint(fields) or "clid=" in (row.category or ""):
            _add_clicks(row, fields)
        time = quick_time(fields.get("timestamp")) or _text(fields, "timestamp")
        if not self._sender.is_browser or (sent := record.get("sentAt", sent)) is None:
            return _Call(index, row, time, None)
        clock = quick_time(sent)  # a clock that is out by decades tells nothing
        return _Call(index, row, time if clock else None, clock)

    def _add_order(self, row: Row, fields: Mapping[str, Any]) -> None:
        statuses = filter(None, (_plain(fields, name) for name in ("status", "payment_status")))
        flags = [
            *map(layouts.is_cancelled, statuses),
            *map(layouts.is_set, filter(None, [_plain(fields, "cancelled")])),
        ]
        row.cancelled = max(flags, default=None)
        if row.has_token or not row.cancelled:  # a stranger cannot cancel an order
            row.order_id = _plain(fields, "order_id", MAX_ID_LENGTH)
        if row.has_token and (refunded := _number(fields, "refunded_amount")):
            row.refunded_amount = abs(refunded)

    def _add_money(self, row: Row, fields: Mapping[str, Any], header: str, *, is_nested: bool) -> None:
        """A price that merely comes along with an event, as on a product's page, never costs the event."""
        name = "price" if fields.get("value") is None else "value"
        is_price = name == "price" or header in layouts.UNIT_PRICES
        try:
            row.value, row.currency = self._money(fields, name, is_price)
        except ClickworthError:
            if not (is_price or is_nested) or order_kind(row.event, self._conversions) is not None:
                raise
        if row.value is not None and (is_price or header in (*layouts.LINE_AMOUNTS, *layouts.ORDER_TOTALS)):
            row.is_line = is_price or header in layouts.LINE_AMOUNTS
        elif stated := _plain(fields, "is_line"):
            row.is_line = layouts.is_set(stated)

    def _money(self, fields: Mapping[str, Any], name: str, is_price: bool) -> tuple[float | None, str | None]:
        if (value := _number(fields, name)) is None:
            return None, None
        if not self._sender.trusted:
            raise ClickworthError(NEEDS_TOKEN)
        if is_price and (quantity := _number(fields, "quantity")) is not None:
            value = _number({"price times quantity": value * quantity}, "price times quantity")
        currency = (_text(fields, "currency") or "").strip().upper() or None
        if value and currency and self._currency not in (None, currency):
            raise ClickworthError(
                f"currency is {currency[:20]}, but the model's is {self._currency}. Convert it."
            )
        return value, currency


def _name_guest(row: Row, fields: Mapping[str, Any]) -> None:
    """Shops call every guest 0. With no order and no other id beside it, it may be a visitor's number."""
    email = None if row.anonymous_id else _plain(fields, "guest_id", MAX_ID_LENGTH)
    if email or row.anonymous_id or row.order_id:
        row.user_id = _id({"email": email}, "email")


def _add_clicks(row: Row, fields: Mapping[str, Any]) -> None:
    found = dict(_CLICK_IN_ADDRESS.findall(_plain(fields, "url") or row.category or ""))
    for name in layouts.CLICK_IDS:
        own = _plain(fields, name)
        setattr(row, name, own if own and _CLICK_ID.fullmatch(own) else found.get(name))


def _records(content: object, most: int) -> tuple[Sequence[object], object]:
    """The events, and the time of sending that a Segment batch gives for all of them."""
    sent = None
    if isinstance(content, dict):
        content, sent = content.get("batch", [content]), content.get("sentAt")
    if not isinstance(content, list | tuple):
        raise ClickworthError('Send one event in braces, a list of them, or {"batch": [...]}.')
    if len(content) > most:
        raise ClickworthError(f"A batch may hold {most:,} events, not {len(content):,}. Send it in parts.")
    return content, sent


def _named(record: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The fields under our names, found as a table's columns are, and the key that the value had."""
    values = tuple(record.values())
    places, header = _places(tuple(key[:40] for key in record))
    return {name: values[place] for name, place in places}, header


@lru_cache(256)
def _places(keys: tuple[str, ...]) -> tuple[list[tuple[str, int]], str]:
    places = _WANTED.locate(keys)
    return list(places.items()), header_key(keys[places["value"]]) if "value" in places else ""


def _plain(fields: Mapping[str, Any], name: str, longest: int = MAX_TEXT_LENGTH) -> str | None:
    """A field whose name a site may use for something else: a list or an object there is passed over."""
    cell = fields.get(name)
    text = str(cell).removesuffix(".0") if isinstance(cell, int | float) else cell
    return text.strip()[:longest] or None if isinstance(text, str) and text not in _MISSING else None


def _id(fields: Mapping[str, Any], name: str) -> str | None:
    if (text := _text(fields, name, MAX_ID_LENGTH)) is None or text in PLACEHOLDERS:
        return None
    if CONTROL_CHARACTER.search(text):
        raise ClickworthError(f"{name} holds a control character, such as a line break.")
    if isinstance(fields[name], float) and "e" in text:
        raise ClickworthError(f"{name} has lost its last digits. Send it as text.")
    return text


def _text(fields: Mapping[str, Any], name: str, longest: int = MAX_TEXT_LENGTH) -> str | None:
    cell = fields.get(name)
    if cell is None or cell != cell:  # pandas gives NaN for an empty cell
        return None
    if not isinstance(cell, str):
        if isinstance(cell, bool | list | dict):
            raise ClickworthError(f"{name} must be text or a number.")
        cell = str(cell).removesuffix(".0")
    if len(cell) > longest:
        raise ClickworthError(f"{name} is longer than {longest:,} characters.")
    return cell if cell.strip() else None


def _number(fields: Mapping[str, Any], name: str) -> float | None:
    if (text := _text(fields, name)) is None:
        return None
    try:
        if abs(number := float(text)) <= LARGEST_VALUE:
            return number
    except ValueError:
        pass
    raise ClickworthError(
        f"{name} {text[:40]!r} is not an amount. Write it like 12.50, with no currency mark."
    )
