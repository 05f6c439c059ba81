"""Crediting a conversion to the last click before it, on the day of that click's bid."""

from collections.abc import Sequence
from typing import NamedTuple

from clickworth.bidding.ledger.days import Calendar
from clickworth.bidding.ledger.tallies import CONVERSIONS, day_key
from clickworth.bidding.ledger.tickets import Ticket
from clickworth.bidding.store import Changes, Kind, Store
from clickworth.bidding.store.base import ATTRIBUTION_DAYS, DAY_SECONDS


class Sale(NamedTuple):
    id: str
    """It is counted once."""
    clicker: str
    """A click's id, or a person's pseudonym."""
    time: float
    undone: bool = False
    """It was cancelled or refunded in full, so any credit for it is taken back."""


def remember_click(changes: Changes, ticket: Ticket) -> None:
    for clicker in filter(None, (ticket.id, ticket.person)):
        changes.put[_click_key(ticket.campaign, clicker)] = ticket.made


def credit(store: Store, sales: Sequence[Sale], campaigns: Sequence[str], calendar: Calendar) -> int:
    """Returns how many were credited for the first time."""
    keys = {_sale_key(sale) for sale in sales}
    keys.update(_credit_key(name, sale) for sale in sales if sale.undone for name in campaigns)
    keys.update(_click_key(campaign, sale.clicker) for sale in sales for campaign in campaigns)
    credited: list[Sale] = []

    def decide(stored: dict[str, int]) -> Changes:
        changes = Changes()
        credited.clear()
        for sale in sales:
            if sale.undone:
                for name in campaigns:
                    if made := stored.get(key := _credit_key(name, sale)):
                        taken_back = {key: 0, _sale_key(sale): 0}
                        stored |= taken_back
                        changes.put |= taken_back
                        changes.tallied[day_key(name, calendar.day(made).number)][CONVERSIONS] -= 1
                continue
            clicks = [(stored.get(_click_key(name, sale.clicker), 0), name) for name in campaigns]
            recent = [
                click for click in clicks if 0 <= sale.time - click[0] <= ATTRIBUTION_DAYS * DAY_SECONDS
            ]
            if recent and not stored.get(key := _sale_key(sale)):
                made, campaign = max(recent)
                stored[key] = changes.put[key] = 1
                changes.put[_credit_key(campaign, sale)] = made
                changes.tallied[day_key(campaign, calendar.day(made).number)][CONVERSIONS] += 1
                credited.append(sale)
        return changes

    if keys:
        store.change(list(keys), decide)
    return len(credited)


def _click_key(campaign: str, clicker: str) -> str:
    return f"{Kind.CLICK} {campaign} {clicker}"


def _credit_key(campaign: str, sale: Sale) -> str:
    """Holds the time of the bid that the sale was credited to."""
    return f"{Kind.CONVERSION} {campaign} {sale.id}"


def _sale_key(sale: Sale) -> str:
    return f"{Kind.CONVERSION} {sale.id}"
