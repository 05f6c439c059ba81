"""The sums that the ledger stores, and their names, which are part of the store's format."""

from collections import defaultdict
from typing import NamedTuple

from clickworth.bidding.store import Kind
from clickworth.bidding.store.base import DAY_SECONDS, Tally

PERIOD_SECONDS, _FORMAT_1_PERIOD_SECONDS = 120, 300
"""Bids are summed by exchange and period, so a bid leaves no row of its own."""
USUAL_EXP = 300
"""The seconds for which a bid stands, unless the request says otherwise."""

# Fields of both a campaign's day and a period. OFFERED is the sum of the bids, and SPENT that of the bills.
BIDS, OFFERED, WINS, SPENT = "bids", "offered", "wins", "spent"
# Fields of a period alone: see `Period`.
OPEN, UNBILLED, LOST, WON, BILLS, EXPIRED = "open", "unbilled", "lost", "won", "bills", "expired"
PLACES = "places"
# Fields of a day alone. LATE is the spend whose bills came after the least margin.
LATE, CLICKS, CONVERSIONS, UNBILLED_WINS = "late", "clicks", "conversions", "unbilled-wins"
SURPRISES = "surprises"
"""Counts late notices and losses that were taken back, after which every worker must review its holds."""
FORGOTTEN = "forgotten"
"""Bids that the store has lost."""
# Fields of a day that are followed by a reason and by an hour.
NO_BID, TRAFFIC = "no", "traffic"
# Fields of a day that are followed by an exchange, as BILLS is too: the wins that stand in for its bills.
WIN_SPEND, WIN_IMPRESSIONS = "win-spend", "win-impressions"
# A field of an exchange's day, besides WINS and BILLS, which are followed by their minutes past expiry.
REVERSED = "reversed"


class Period(NamedTuple):
    """A campaign's bids to one exchange within two minutes. Amounts but `spent` are whole bids."""

    name: str
    start: int
    exp: int
    mark: str
    """The field that says a worker has timed its least hold. A further bid, as after a clock is set back,
    changes the field's name."""
    is_marked: bool
    bids: int
    offered: int
    open: int
    """Neither billed nor lost."""
    unbilled: int
    """The part of `open` that has won."""
    lost: int
    won: int
    spent: int
    wins: int
    bills: int
    places: int
    """The sum of the winning bids' places in the period."""

    def has_expired(self, time: float) -> bool:
        return self.is_marked and time >= self.start + PERIOD_SECONDS + self.exp


Periods = dict[str, list[Period]]
"""By exchange, oldest first."""
_SUMS = (BIDS, OFFERED, OPEN, UNBILLED, LOST, WON, SPENT, WINS, BILLS, PLACES)


def day_key(campaign: str, day: int) -> str:
    return f"{Kind.DAY} {campaign} {day}"


def budget_key(campaign: str, day: int) -> str:
    return f"{Kind.BUDGET} {campaign} {day}"


def pace_key(campaign: str, day: int) -> str:
    return f"{Kind.PACE} {campaign} {day}"


def periods_key(campaign: str, day: int) -> str:
    return f"{Kind.PERIODS} {campaign} {day}"


def exchange_key(exchange: str, time: float) -> str:
    return f"{Kind.EXCHANGE} {exchange} {int(time) // DAY_SECONDS}"


def period_name(exchange: str, made: int, exp: int) -> str:
    """Name the exchange, the period and for how long its bids stand. A bid of format 1 has no `exp`."""
    if not exp:
        return f"{exchange} {made // _FORMAT_1_PERIOD_SECONDS}"
    return f"{exchange} {made // PERIOD_SECONDS} {-(-exp // USUAL_EXP)}"


def read_periods(tally: Tally) -> Periods:
    periods, get = defaultdict[str, list[Period]](list), tally.get
    for name in [field.partition(" ")[2] for field in tally if field.startswith(OPEN)]:
        exchange, number, *length = name.split()
        start = int(number) * (PERIOD_SECONDS if length else _FORMAT_1_PERIOD_SECONDS)
        exp = USUAL_EXP * (int(length[0]) if length else 1)
        # A store that has lost bids still gets their notices, which can take a sum below zero.
        sums = [n if (n := get(f"{field} {name}", 0)) > 0 else 0 for field in _SUMS]
        mark = f"{EXPIRED}:{sums[0]} {name}"
        periods[exchange].append(Period(name, start, exp, mark, mark in tally, *sums))
    return {exchange: sorted(own, key=lambda period: period.start) for exchange, own in periods.items()}


def spend_of(day: Tally) -> int:
    return day.get(SPENT, 0) + _from_wins(day, WIN_SPEND)


def impressions_of(day: Tally) -> int:
    return day.get(WINS, 0) - day.get(UNBILLED_WINS, 0) + _from_wins(day, WIN_IMPRESSIONS)


def _from_wins(day: Tally, field: str) -> int:
    """Sum a field over the exchanges that have billed none of the day's bids."""
    own = ((key.partition(" ")[2], amount) for key, amount in day.items() if key.startswith(field))
    return sum(amount for exchange, amount in own if f"{BILLS} {exchange}" not in day)
