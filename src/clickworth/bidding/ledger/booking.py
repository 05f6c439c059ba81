"""Notices into the store: each bid's receipt and the sums that follow from it change in one step."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from clickworth.bidding.ledger import tallies as t
from clickworth.bidding.ledger.conversions import remember_click
from clickworth.bidding.ledger.habits import Habits, delay_field
from clickworth.bidding.ledger.receipts import Receipt
from clickworth.bidding.ledger.tickets import NoticeType, Ticket
from clickworth.bidding.pricing.clickrates import CLICK, Spot
from clickworth.bidding.pricing.valuation import shown_key
from clickworth.bidding.store import Changes, Kind, Store
from clickworth.bidding.store.base import DAY_SECONDS

NOTICE_SECONDS = 2 * DAY_SECONDS
"""An older notice could not be told from a repeat, because receipts are kept only a day longer."""


class Notice(NamedTuple):
    """A win, bill, loss or click whose signature has been checked."""

    kind: NoticeType
    ticket: Ticket
    detail: str


def book(store: Store, notices: Sequence[Notice], now: float, habits: Mapping[str, Habits]) -> list[Ticket]:
    """Book each notice once, and return the bids that these notices are the first to call won."""
    notices = [n for n in notices if not n.ticket.is_test and now - n.ticket.made < NOTICE_SECONDS]
    # The time comes first so that new receipts lie together on disk.
    keys = [f"{Kind.RECEIPT} {notice.ticket.made} {notice.ticket.id}" for notice in notices]
    won: list[Ticket] = []
    billing = {notice.ticket.exchange for notice in notices if notice.kind is NoticeType.BILL}
    habits = {notice.ticket.exchange: habits[notice.ticket.exchange] for notice in notices}

    def decide(stored: dict[str, int]) -> Changes:
        changes = Changes()
        won.clear()
        for key, (kind, ticket, detail) in zip(keys, notices, strict=True):
            before, own = Receipt.unpack(ticket, stored.get(key, 0)), habits[ticket.exchange]
            expects_bill = own.sends_bills or ticket.exchange in billing
            if (after := before.after(kind, detail, expects_bill=expects_bill)) != before:
                stored[key] = changes.put[key] = after.pack()
                _book_sums(changes, before, after)
                _book_habits(changes, before, after, now, own)
                _book_impression(changes, before, after)
                if after.is_won and not before.is_won:
                    won.append(ticket)
        return changes

    if keys:
        store.change(list(set(keys)), decide)
    return won


def _book_sums(changes: Changes, before: Receipt, after: Receipt) -> None:
    ticket = after.ticket
    period = f" {t.period_name(ticket.exchange, ticket.made, ticket.exp)}"
    places = ((t.day_key, ""), (t.periods_key, period))
    for (key, suffix), old, new in zip(places, before.sums(), after.sums(), strict=True):
        tally = changes.tallied[key(ticket.campaign, ticket.day)]
        for field in old | new:
            if change := new.get(field, 0) - old.get(field, 0):
                tally[field + suffix] += change


def _book_habits(changes: Changes, before: Receipt, after: Receipt, now: float, habits: Habits) -> None:
    ticket = after.ticket
    day = changes.tallied[t.day_key(ticket.campaign, ticket.day)]
    exchange = changes.tallied[t.exchange_key(ticket.exchange, now)]
    delay = now - ticket.made - max(ticket.exp, t.USUAL_EXP)
    if after.is_won and not before.is_won:
        exchange[delay_field(t.WINS, delay)] += 1
        if delay > habits.win_margin:
            day[t.SURPRISES] += 1
    if after.is_billed and not before.is_billed:
        exchange[delay_field(t.BILLS, delay)] += 1
        if delay > habits.bill_margin:
            day[t.SURPRISES] += 1
        if delay > habits.least_margin:
            day[t.LATE] += after.cost
    if after.is_reversed and not before.is_reversed:
        exchange[t.REVERSED] += 1
        if not habits.takes_back_losses:
            day[t.SURPRISES] += 1


def _book_impression(changes: Changes, before: Receipt, after: Receipt) -> None:
    ticket, lesson = after.ticket, 0
    if after.is_shown and not before.is_shown:
        lesson += 1
        if ticket.person:
            changes.added[shown_key(ticket.campaign, ticket.day, ticket.person)] += 1
    if after.is_clicked and not before.is_clicked:
        remember_click(changes, ticket)
    # Exchanges' scanners click on ads that were never shown. Those clicks teach nothing.
    if after.is_shown and after.is_clicked and not (before.is_shown and before.is_clicked):
        lesson += CLICK
    if lesson:
        for key in Spot(ticket.campaign, ticket.slot, ticket.site).levels():
            changes.added[key] += lesson
