"""What an exchange's notices of the last week say about it."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

from clickworth.bidding.ledger.tallies import BILLS, REVERSED, USUAL_EXP, WINS, exchange_key
from clickworth.bidding.store import Store
from clickworth.bidding.store.base import DAY_SECONDS, Tally
from clickworth.config.bidding import Exchange

_DAYS, _DAYS_OF_DELAYS = 8, 3
_DAYS_FOR_A_BILL = 3  # today and two whole days, after which no notice counts
_STRAY_SHARE, _SLOW_SHARE, _HEADROOM = 0.005, 0.2, 1.25


class Habits(NamedTuple):
    sends_bills: bool
    never_bills: bool
    """Neither is true of an exchange that is new, and has only reported wins."""
    takes_back_losses: bool
    least_margin: float
    win_margin: float
    """Seconds after a bid's expiry in which the first notice of a win may come."""
    bill_margin: float
    win_delay: float
    """Seconds after a bid within which most first notices of a win come."""
    bill_delay: float


class HabitBook(dict[str, Habits]):
    """Each exchange's habits, read from the store when first asked for after `clear`."""

    def __init__(self, store: Store, exchanges: Sequence[Exchange], clock: Callable[[], float]) -> None:
        self._store, self._clock = store, clock
        self._exchanges = {exchange.id: exchange for exchange in exchanges}

    def __missing__(self, name: str) -> Habits:
        now = self._clock()
        days = self._store.tallies([exchange_key(name, now - back * DAY_SECONDS) for back in range(_DAYS)])
        habits = self[name] = habits_of(self._exchanges.get(name) or Exchange(id=name), days)
        return habits


def habits_of(exchange: Exchange, days: Sequence[Tally]) -> Habits:
    """Learn from the exchange's daily tallies, today's first."""
    sends_bills = any(field.startswith(BILLS) for day in days for field in day)
    has_had_time = any(days[_DAYS_FOR_A_BILL:])
    least = 60.0 * exchange.notice_minutes
    # Today also counts alone, so that a change of habit is not drowned by the week before it.
    spans = (days[:1], days[:_DAYS_OF_DELAYS])

    def past_expiry(kind: str, ignored_share: float) -> float:
        return max(_delay(kind, span, ignored_share) for span in spans)

    return Habits(
        sends_bills=sends_bills,
        never_bills=not sends_bills and (has_had_time or not exchange.bills),
        takes_back_losses=any(REVERSED in day for day in days),
        least_margin=least,
        win_margin=max(least, _HEADROOM * past_expiry(WINS, _STRAY_SHARE)),
        bill_margin=max(least, _HEADROOM * past_expiry(BILLS, _STRAY_SHARE)),
        win_delay=USUAL_EXP + past_expiry(WINS, _SLOW_SHARE),
        bill_delay=USUAL_EXP + past_expiry(BILLS, _SLOW_SHARE),
    )


def delay_field(kind: str, seconds_past_expiry: float) -> str:
    """Round a delay up to five minutes or, past an hour, to half an hour."""
    minutes = max(seconds_past_expiry / 60, 0)
    step = 5 if minutes <= 60 else 30
    return f"{kind} {step * ceil(minutes / step)}"


def _delay(kind: str, days: Sequence[Tally], ignored_share: float) -> float:
    """Give the seconds past expiry within which all but a share of this kind of notice came."""
    delays = Counter[int]()
    for day in days:
        delays.update({int(field.split()[1]): n for field, n in day.items() if field.startswith(kind)})
    ignored = int(delays.total() * ignored_share)
    for minutes in sorted(delays, reverse=True):
        if (ignored := ignored - delays[minutes]) < 0:
            return 60.0 * minutes
    return 0.0
