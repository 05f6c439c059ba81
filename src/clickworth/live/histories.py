"""Whose events are whose.

As in `visitors score`, a browser's id names the visitor, and an event with an account alone joins the browser
last seen with that account, or the one that placed the order that it names. Such an event stays stored under
its account, and is joined when it is read: so the order of arrival does not matter, and nothing is moved.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from clickworth.live.backend import Backend
from clickworth.live.rows import Row
from clickworth.tables.ids import NO_ID
from clickworth.visitors.events.stages import REFUND, order_kind

MAX_TIES = 50
"""An account on more browsers is a placeholder such as "shop", and joins nothing. Likewise the other way."""
PLACEHOLDERS = frozenset(NO_ID)
_FIRST_PAGE, _PAGE = 200, 1000

Family = dict[str, list[str]]
"""The accounts that bear on one id, each with all of its browsers."""


class Read(NamedTuple):
    """Events read from a store, and the number of the newest."""

    rows: list[Row]
    latest: int


def read(backend: Backend, after: Mapping[str, int], most: float) -> dict[str, Read]:
    """Each holder's rows after the given number. One with more than `most` of them is left out."""
    pages = defaultdict[str, list[tuple[int, Row]]](list)
    for number, row in backend.rows(after, _FIRST_PAGE) if after else ():
        pages[row.holder].append((number, row))
    found = {}
    for holder, latest in after.items():
        page, size, rows = pages[holder], _FIRST_PAGE, list[Row]()
        while page:
            rows += [row for _, row in page]
            latest = max(number for number, _ in page)
            page = backend.rows({holder: latest}, _PAGE) if len(page) == size and len(rows) <= most else []
            size = _PAGE
        if len(rows) <= most:
            found[holder] = Read(rows, latest)
    return found


def families(backend: Backend, holders: Sequence[str]) -> dict[str, Family]:
    """For each id, the accounts that it is or was seen with."""
    if not holders:
        return {}
    ties = backend.ties(holders, MAX_TIES + 1)
    accounts = {h: [h, *(ties[h].accounts if len(ties[h].accounts) <= MAX_TIES else ())] for h in holders}
    if unread := {account for own in accounts.values() for account in own} - ties.keys():
        ties |= backend.ties(list(unread), MAX_TIES + 1)
    return {
        holder: {one: ties[one].browsers for one in own if is_person(one, ties[one].browsers)}
        for holder, own in accounts.items()
    }


def is_person(account: str, browsers: Sequence[str]) -> bool:
    """Whether an account that was seen on these browsers can be taken for one person."""
    return 0 < len(browsers) <= MAX_TIES and account not in PLACEHOLDERS


def members(family: Family) -> set[str]:
    """The family's accounts and browsers."""
    return {*family, *(browser for browsers in family.values() for browser in browsers)}


def whole_histories(
    backend: Backend, families: dict[str, Family], most: float, conversions: tuple[str, ...]
) -> dict[str, Read]:
    """Each visitor's rows, with those that join from their accounts. One that is too long is left out."""
    needs = {holder: {holder, *members(family)} for holder, family in families.items()}
    held = read(backend, {member: 0 for needed in needs.values() for member in needed}, most)
    return {
        holder: Read(_history(holder, family, held, conversions), held[holder].latest)
        for holder, family in families.items()
        if needs[holder] <= held.keys()
    }


def _history(
    visitor: str, family: Family, held: Mapping[str, Read], conversions: tuple[str, ...]
) -> list[Row]:
    rows = [row for row in held[visitor].rows if row.anonymous_id or visitor not in family]
    for account, browsers in family.items():
        seen = Sightings(account, (held[one] for one in (account, *browsers)), conversions)
        alone = (row for row in held[account].rows if row.anonymous_id is None)
        rows += [row for row in alone if seen.visitor_of(row) == visitor]
    return rows


def sightings(backend: Backend, account: str, most: float, conversions: tuple[str, ...]) -> "Sightings":
    """Read where an account was seen."""
    browsers = families(backend, [account])[account].get(account, [])
    held = read(backend, dict.fromkeys((account, *browsers) if browsers else (), 0), most)
    return Sightings(account, held.values(), conversions)


class Sightings:
    """When an account was seen on which browser, and on which each of its orders was placed."""

    def __init__(self, account: str, held: Iterable[Read], conversions: tuple[str, ...]) -> None:
        self._conversions = conversions
        rows = [row for own in held for row in own.rows if row.user_id == account]
        seen = {(row.time, row.holder) for row in rows if row.anonymous_id}
        self._seen = [(0, account), *sorted(seen)]
        placed = {
            (row.time, row.anonymous_id or self.visitor_at(row.time), row.order_id)
            for row in rows
            if self._names_order(row) and order_kind(row.event) != REFUND and (row.value or 0) >= 0
        }
        self._buyers = {order: visitor for _, visitor, order in sorted(placed, reverse=True)}

    def visitor_at(self, time: int) -> str:
        """The browser last seen with the account by this time, or else the account itself."""
        return self._seen[bisect_right(self._seen, time, key=lambda one: one[0]) - 1][1]

    def visitor_of(self, row: Row) -> str:
        """Whom a row with the account alone joins."""
        buyer = self._buyers.get(row.order_id) if self._names_order(row) else None
        return buyer or self.visitor_at(row.time)

    def _names_order(self, row: Row) -> bool:
        is_believed = row.order_id is not None and row.has_token is not False
        return is_believed and order_kind(row.event, self._conversions) is not None
