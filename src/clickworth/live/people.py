"""People's choices: who has opted out, and which ids go when one is erased.

Anyone can send an event that names any account, and a shop's computer sees many. So a browser leads to an
account only if it has no other, and the site itself showed the two together. An account leads to the browsers
that have no other. From the rest, only the events that name it go.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from clickworth.live.backend import HOLDERS_AT_ONCE, Backend, Change
from clickworth.live.histories import families, is_person, members
from clickworth.live.rows import Row, id_digest
from clickworth.visitors.events.stages import OPT_OUT

_ALL = -1


def erase(backend: Backend, asked: Sequence[str]) -> list[str]:
    """Remove people, and keep them out of later exports. Returns the ids that were known, in order."""
    if not asked:
        return []
    ties = backend.ties(asked, _ALL)
    sole = [browser for browser in asked if len(ties[browser].accounts) == 1]
    led_to = [account for own in trusted_accounts(backend, sole).values() for account in own]
    ties |= backend.ties(led_to, _ALL)
    accounts = {*asked, *(account for account in led_to if is_person(account, ties[account].browsers))}
    everyone, changes = set(accounts), []
    for account in accounts:
        browsers = ties[account].browsers
        if is_one := is_person(account, browsers):
            everyone.update(one for one, own in backend.ties(browsers, 2).items() if len(own.accounts) == 1)
        # The events that name a placeholder are other people's, and lose only the name.
        changes += [
            Change(row.holder, number, None if is_one else replace(row, user_id=None))
            for number, row in _rows(backend, [one for one in browsers if one not in everyone])
            if row.user_id == account
        ]
    known = set(backend.heads(asked)) | {one for one in asked if any(ties[one])}
    backend.set_withdrawn(list(map(id_digest, everyone)), True)
    if changes:  # first, so that after a failure the ties still lead to these rows
        backend.rewrite(changes)
    backend.erase(list(everyone))
    return sorted(known | everyone.difference(asked))


def trusted_accounts(backend: Backend, browsers: Sequence[str]) -> dict[str, list[str]]:
    """For each browser that has any, the accounts that were not seen on it only without the token."""
    found = defaultdict[str, set[str]](set)
    for page in _pages(browsers):
        tied = [browser for browser, own in backend.ties(page, 1).items() if own.accounts]
        for _, row in _rows(backend, tied):
            if row.account and row.has_token is not False:
                found[row.holder].add(row.account)
    return {browser: sorted(accounts) for browser, accounts in found.items()}


def note_choices(backend: Backend, rows: Sequence[Row]) -> None:
    """Note opt-outs and opt-ins, the latest last. Without the token, one speaks for its holder alone."""
    choices = {
        id_digest(one): row.event == OPT_OUT
        for row in sorted(rows, key=lambda row: row.time)
        for one in (row.holder, None if row.has_token is False else row.account)
        if one
    }
    for choice in set(choices.values()):
        backend.set_withdrawn([digest for digest, own in choices.items() if own == choice], choice)


class Person(NamedTuple):
    """The accounts that a browser was seen with, and whether its owner opted out or was erased."""

    accounts: tuple[str, ...]
    is_withdrawn: bool


def describe(backend: Backend, ids: Sequence[str]) -> dict[str, Person]:
    """Say who is behind each id. An id that is an account itself has no others."""
    found = {}
    for page in _pages(ids):
        own = families(backend, page)
        kin = {one: set(map(id_digest, {one, *members(family)})) for one, family in own.items()}
        listed = backend.withdrawn(list(set().union(*kin.values())))
        for one, family in own.items():
            found[one] = Person(() if one in family else tuple(family), not listed.isdisjoint(kin[one]))
    return found


def withdrawn(backend: Backend, ids: Sequence[str]) -> set[str]:
    """Those who opted out or were erased, under this id or as one of its accounts or their browsers."""
    return {one for one, person in describe(backend, ids).items() if person.is_withdrawn}


def _rows(backend: Backend, holders: Sequence[str]) -> Iterator[tuple[int, Row]]:
    for page in _pages(holders):
        yield from backend.rows(dict.fromkeys(page, 0), _ALL)


def _pages(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[start : start + HOLDERS_AT_ONCE] for start in range(0, len(ids), HOLDERS_AT_ONCE))
