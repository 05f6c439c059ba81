"""Notices into the store: each bid's receipt and the sums that follow from it change in one step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from clickworth.bidding.ledger import holds
from clickworth.bidding.ledger.conversions import remember_click
from clickworth.bidding.ledger.receipts import Receipt
from clickworth.bidding.ledger.tickets import Ticket, Word
from clickworth.bidding.pricing.clickrates import CLICK, Spot
from clickworth.bidding.pricing.valuation import shown_key
from clickworth.bidding.store import Changes, Kind, Store
from clickworth.bidding.store.base import DAY_SECONDS

NOTICE_SECONDS = 2 * DAY_SECONDS
"""An older notice could not be told from a repeat, because receipts are kept only a day longer."""


class Notice(NamedTuple):
    word: Word
    ticket: Ticket
    detail: str


def book(store: Store, notices: Sequence[Notice], now: float, window: Callable[[str], float]) -> list[Ticket]:
    """Returns the bids that these notices are the first to call won."""
    notices = [n for n in notices if not n.ticket.is_test and now - n.ticket.made < NOTICE_SECONDS]
    # The time comes first so that new receipts lie together on disk.
    keys = [f"{Kind.RECEIPT} {notice.ticket.made} {notice.ticket.id}" for notice in notices]
    won: list[Ticket] = []

    def decide(stored: dict[str, int]) -> Changes:
        changes = Changes()
        won.clear()
        for key, (word, ticket, detail) in zip(keys, notices, strict=True):
            before = Receipt.unpack(ticket, stored.get(key, 0))
            if (after := before.after(word, detail)) != before:
                stored[key] = changes.put[key] = after.pack()
                _book_money(changes, before, after, is_late=now - ticket.made > window(ticket.exchange))
                _book_outcome(changes, before, after)
                if after.is_won and not before.is_won:
                    won.append(ticket)
        return changes

    if keys:
        store.change(list(set(keys)), decide)
    return won


def _book_money(changes: Changes, before: Receipt, after: Receipt, *, is_late: bool) -> None:
    ticket, charge = after.ticket, after.cost - before.cost
    period = holds.period_name(ticket.exchange, ticket.made)
    day = {
        holds.SPENT: charge,
        holds.LATE: max(charge, 0) if is_late else 0,
        holds.reversals_field(ticket.exchange): after.is_reversed - before.is_reversed,
    }
    periods = {
        f"{holds.OPEN} {period}": after.held - before.held,
        f"{holds.UNBILLED} {period}": after.unbilled - before.unbilled,
        f"{holds.LOST} {period}": after.lost - before.lost,
        f"{holds.HEARD} {period}": after.is_heard - before.is_heard,
    }
    for key, sums in ((holds.day_key, day), (holds.periods_key, periods)):
        changes.tallied[key(ticket.campaign, ticket.day)].update({name: n for name, n in sums.items() if n})


def _book_outcome(changes: Changes, before: Receipt, after: Receipt) -> None:
    ticket, lesson = after.ticket, 0
    day = changes.tallied[holds.day_key(ticket.campaign, ticket.day)]
    if after.is_won and not before.is_won:
        day[holds.WINS] += 1
        lesson += 1
        if ticket.person:
            changes.added[shown_key(ticket.campaign, ticket.day, ticket.person)] += 1
    if after.is_clicked and not before.is_clicked:
        day[holds.CLICKS] += 1
        remember_click(changes, ticket)
    # Exchanges' scanners click on ads that never won. Those clicks teach nothing.
    if after.is_won and after.is_clicked and not (before.is_won and before.is_clicked):
        lesson += CLICK
    if lesson:
        for key in Spot(ticket.campaign, ticket.slot, ticket.site).levels():
            changes.added[key] += lesson
