"""How much of a day's budget is not free: the one rule behind the promise never to overspend.

Bids are summed by exchange and period. A bid is held in full until a notice answers it. A period is settled
when the exchange has sent word of it or of a later one, and its whole notice window has passed since. What is
still held for its answered bids is then let go. Its unanswered bids are let go only at an exchange whose
`notice_minutes` is set: without that promise, they cannot be told from wins.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from clickworth.bidding.store import Kind
from clickworth.bidding.store.base import Tally
from clickworth.config.bidding import Exchange

PERIOD_SECONDS = 300
# These shares of the spend stay unspent: for untold wins among the bids that were let go, and among losses.
_UNTOLD_PERCENT, _REVERSED_PERCENT = 10, 2
# A silence in which this many notices were to be expected is an outage, not a run of lost auctions.
_MISSED_NOTICES = 8

# Fields of a day's tally.
OFFERED, SPENT, LATE, FORGOTTEN, REVERSED = "offered", "spent", "late", "forgotten", "reversed"
BIDS, WINS, CLICKS, CONVERSIONS, NO_BID = "bids", "wins", "clicks", "conversions", "no"
# Fields of each period, besides BIDS.
OPEN, UNBILLED, LOST, HEARD, SETTLED = "open", "unbilled", "lost", "heard", "settled"


def day_key(campaign: str, day: int) -> str:
    return f"{Kind.DAY} {campaign} {day}"


def periods_key(campaign: str, day: int) -> str:
    return f"{Kind.PERIODS} {campaign} {day}"


def period_name(exchange: str, made: float) -> str:
    return f"{exchange} {int(made) // PERIOD_SECONDS}"


def reversals_field(exchange: str) -> str:
    return f"{REVERSED} {exchange}"


def standing_keys(campaign: str, day: int) -> list[str]:
    """The tallies that `Standing` is made of."""
    return [day_key(campaign, day), day_key(campaign, day - 1), periods_key(campaign, day)]


@dataclass(slots=True)
class Period:
    name: str
    exchange: str
    bids: int
    at_stake: int
    """Held until it is settled."""
    kept: int
    """Held all day."""
    lost: int
    heard: int
    """How many of its bids have had a notice."""
    is_followed: bool
    """Word has come of this period or of a later one."""
    is_settled: bool

    @property
    def settlement(self) -> str:
        """The field that marks it settled. A further bid, as after the clock is set back, undoes that."""
        return f"{SETTLED}:{self.bids} {self.name}"


class Standing:
    """One campaign's day, as it stood at one moment."""

    def __init__(
        self, today: Tally, yesterday: Tally, periods: Tally, *, exchanges: Sequence[Exchange]
    ) -> None:
        self.offered, self.spent, self.late = (today.get(name, 0) for name in (OFFERED, SPENT, LATE))
        # An exchange that has followed a loss with a win is not believed when it reports a loss.
        self.doubted = {
            field.partition(" ")[2]
            for field, count in (*today.items(), *yesterday.items())
            if count and field.startswith(REVERSED)
        }
        punctual = {exchange.id for exchange in exchanges if exchange.notice_minutes}
        self.periods = list(_periods(periods, self.doubted, punctual))
        self.overdue = sum(period.kept for period in self.periods if period.is_settled)
        waiting = sum(period.kept + period.at_stake * (not period.is_settled) for period in self.periods)
        lost = min(sum(period.lost for period in self.periods), self.spent * _REVERSED_PERCENT // 100)
        allowance = self._allowance(max(self.late, yesterday.get(LATE, 0)))
        self.held = waiting + max(lost, allowance) + today.get(FORGOTTEN, 0)

    def _allowance(self, expected_late: int) -> int:
        """What the bids that were let go may still cost."""
        let_go = sum(period.at_stake for period in self.periods if period.is_settled)
        silent = list(_outages(self.periods))
        told_of = max(self.offered - sum(period.at_stake for period in silent), 1)
        # Bids made in an outage are taken to have cost what the others did.
        presumed = sum(period.at_stake for period in silent if period.is_settled) * self.spent // told_of
        return min(let_go, presumed + expected_late + self.spent * _UNTOLD_PERCENT // 100)


def _outages(periods: list[Period]) -> Iterator[Period]:
    for _, group in groupby(periods, attrgetter("exchange")):
        own = list(group)
        bids, heard = sum(period.bids for period in own), sum(period.heard for period in own)
        for is_heard, members in groupby(own, lambda period: period.heard > 0):
            run = list(members)
            unheard = sum(period.bids for period in run)
            if not is_heard and unheard * heard >= _MISSED_NOTICES * (bids - unheard):
                yield from run


def _periods(tally: Tally, doubted: set[str], punctual: set[str]) -> Iterator[Period]:
    """Exchange by exchange, the newest first."""
    names = [field.split(" ")[1:] for field in tally if field.startswith(OPEN)]
    talking = set()
    for exchange, number in sorted(names, key=lambda name: (name[0], -int(name[1]))):
        name = f"{exchange} {number}"
        if heard := tally.get(f"{HEARD} {name}", 0):
            talking.add(exchange)
        bids, held, unbilled, lost = (
            max(tally.get(f"{field} {name}", 0), 0) for field in (BIDS, OPEN, UNBILLED, LOST)
        )
        kept = 0 if exchange in punctual else max(held - unbilled, 0)
        at_stake = held - kept + lost * (exchange in doubted)
        is_settled = f"{SETTLED}:{bids} {name}" in tally
        yield Period(name, exchange, bids, at_stake, kept, lost, heard, exchange in talking, is_settled)
