"""Orders among live events: which are believed, and what the bidder hears of them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from clickworth.live import histories
from clickworth.live.backend import Backend
from clickworth.live.rows import Row
from clickworth.visitors.events.orders import distrusted, orders_among
from clickworth.visitors.events.stages import REFUND, name_key, order_kind

_MOST_EVENTS = 5000
"""Of a longer history, only the events that have just arrived are looked at."""


class Conversion(NamedTuple):
    """An order, however many events it came in."""

    id: str
    """The same when the order is sent again, and for all of a visitor's that came without the token."""
    visitor: str
    time: int
    undone: bool = False
    """It has been cancelled, or refunded in full."""


class Trust:
    """Which orders without the token count. `conversions` are the model's, or empty if there is none."""

    def __init__(self, backend: Backend, conversions: tuple[str, ...]) -> None:
        self._backend, self._conversions = backend, conversions

    def learn(self, rows: Sequence[Row], now: int) -> None:
        """Note the orders that came with the token."""
        if names := self._orders({row.event for row in rows if row.has_token}):
            self._backend.note_token_events(names, now)

    def claims(self, rows: Sequence[Row]) -> tuple[str, ...]:
        """The names of the orders and refunds that came without the token."""
        return self._orders({row.event for row in rows if row.has_token is False})

    def distrusted(self, claims: Sequence[str]) -> list[str]:
        """Those of the claims that do not count."""
        return distrusted(claims, self._with_token, (), self._conversions) if claims else []

    def believed(self, rows: list[Row]) -> list[Row]:
        """The rows that count."""
        names = self.distrusted(self.claims(rows))
        return (
            [row for row in rows if row.has_token is not False or row.event not in names] if names else rows
        )

    def is_conversion(self, name: str) -> bool:
        """With no model, any usual name of a conversion is one."""
        if order_kind(name, self._conversions) in (None, REFUND):
            return False
        return not self._conversions or name_key(name) in map(name_key, self._conversions)

    @property
    def needs_token(self) -> bool:
        """Whether the site sends its conversions with the token."""
        return any(map(self.is_conversion, self._with_token))

    @cached_property
    def _with_token(self) -> list[str]:
        return self._backend.token_events()

    def _orders(self, names: set[str]) -> tuple[str, ...]:
        return tuple(sorted(name for name in names if order_kind(name, self._conversions) is not None))


def changed_orders(backend: Backend, conversions: tuple[str, ...], stored: Sequence[Row]) -> list[Conversion]:
    """The orders that rows which were just stored belong to, and their visitors' orders that are undone."""
    trust, found, sent = Trust(backend, conversions), [], defaultdict[str, list[Row]](list)
    sightings = cache(partial(histories.sightings, backend, most=_MOST_EVENTS, conversions=conversions))
    for row in stored:
        is_conversion = trust.is_conversion(row.event)
        is_claim = row.has_token is False and is_conversion and not row.cancelled and not trust.needs_token
        if is_claim or (row.has_token and (is_conversion or order_kind(row.event) == REFUND)):
            visitor = row.anonymous_id or sightings(row.holder).visitor_of(row)
            if is_claim:  # anyone can claim any number of them
                found.append(Conversion(f"of {visitor}", visitor, row.time))
            else:
                sent[visitor].append(row)
    whole = histories.whole_histories(
        backend, histories.families(backend, list(sent)), _MOST_EVENTS, conversions
    )
    past = [
        trust.believed(whole[visitor].rows) if visitor in whole else rows for visitor, rows in sent.items()
    ]
    for (visitor, new), rows, orders in zip(sent.items(), past, orders_among(past, conversions), strict=True):
        standing = {_order_id(line): line for line, name, _ in orders if trust.is_conversion(name)}
        lines = [row for row in rows if trust.is_conversion(row.event) and (row.value or 0) >= 0]
        # A retry of an event that has no time is known by its message id alone.
        messages = {row.message_id for row in new} - {None}
        posted = {_order_id(row) for row in new if trust.is_conversion(row.event)}
        posted.update(_order_id(row) for row in lines if row.message_id in messages)
        for key, line in {_order_id(row): row for row in reversed(lines)}.items():
            if key not in standing:
                found.append(Conversion(key, visitor, line.time, undone=True))
            elif key in posted:
                found.append(Conversion(key, visitor, standing[key].time))
    return found


def _order_id(line: Row) -> str:
    return repr((line.user_id or line.holder, line.order_id or line.time))
