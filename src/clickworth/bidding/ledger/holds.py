"""How much of a day's budget is not free. A bid goes out only if it fits beside the spend and these holds.

1. A bill is spend. Until its bill or its loss a bid is held: first while it awaits a win, then a bill.
2. It is held in full until a later bid has passed that stage, which shows that notices get through. From
   then on it is held at three times what recent bids came to cost, allowing for notices on their way.
3. The hold ends when the bid has expired and the exchange's margin has passed.
4. Silence proves nothing, so expired bids that no notice has followed stay held as in rule 2. Once 12
   notices are overdue it is an outage: bidding stops until one comes, and those bids stay held all day.
5. Where nearly every bid gets a notice, one that got none may have won, and is held all day.
6. At an exchange that sends no bills a win is spend, and the rest of its bid is held until that is certain.
7. For stray bills, 1% of the spend stays unspent.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple

from clickworth.bidding.ledger import tallies as t
from clickworth.bidding.ledger.habits import Habits
from clickworth.bidding.ledger.tallies import Period, Periods
from clickworth.bidding.store.base import Tally

SILENT_BIDS = 1000
"""An exchange is taken to send no notices when this many of a day's bids have expired before the first."""
_COVER, _OVERDUE_NOTICES, _STRAY_PERCENT = 3, 12, 1
# The share of bids that pass a stage is measured on this many notices, with a few more for bad luck.
_RECENT_NOTICES, _SPARE_NOTICES = 40, 3


class _Batch(NamedTuple):
    """One period's bids at one stage. `entered`, `waiting` and `passed` are money."""

    start: int
    entered: int
    waiting: int
    passed: int
    notices: int
    behind: float
    """The part of `waiting` that may have been bid after the bids that had these notices."""
    ripeness: float
    """The share of its notices that should have come by now."""
    is_expired: bool


class _Hold(NamedTuple):
    """What one stage holds at one exchange."""

    held: float
    expected: float
    """What the held bids are likely to cost."""
    share: float = 1.0
    is_silent: bool = False


class Standing:
    """One campaign's day, as it stood at one moment."""

    def __init__(self, day: Tally, periods: Periods, habits: Mapping[str, Habits], now: float) -> None:
        self.day, self.periods, self.spent = day, periods, t.spend_of(day)
        self.silent: list[str] = []
        """The exchanges whose notices have dried up."""
        holds = [hold for name in self.periods for hold in self._holds(name, habits[name], now)]
        held, forgotten = sum(hold.held for hold in holds), day.get(t.FORGOTTEN, 0)
        unbilled = sum(period.open + period.lost for own in self.periods.values() for period in own)
        most = max(unbilled - (self.spent - day.get(t.SPENT, 0)), 0)
        self.held = ceil(min(held + self.spent * _STRAY_PERCENT / 100, most)) + forgotten
        self.expected = self.spent + round(sum(hold.expected for hold in holds)) + forgotten
        """The spend, with the bills that are likely still to come."""

    def _holds(self, exchange: str, habits: Habits, now: float) -> tuple[_Hold, _Hold]:
        periods = self.periods[exchange]
        if habits.sends_bills:
            bills = _hold([_awaiting_bill(period, habits, now) for period in periods], 1.0, unknown=1.0)
        else:
            won = sum(period.unbilled for period in periods)
            rest = 0 if habits.never_bills else max(won - self.day.get(f"{t.WIN_SPEND} {exchange}", 0), 0)
            bills = _Hold(rest, rest)
        batches = [_awaiting_win(period, habits, now) for period in periods]
        wins = _hold(batches, bills.share, unknown=0.0)
        expired = [period for period, batch in zip(periods, batches, strict=True) if batch.is_expired]
        unanswered = sum(period.open - period.unbilled for period in expired)
        if unanswered < min(sum(period.lost for period in expired), sum(p.won for p in expired) / 2):
            wins = wins._replace(held=wins.held + unanswered, expected=wins.expected + unanswered)
        last_notice = max((period.start for period in periods if period.wins or period.lost), default=0)
        unheard = sum(period.bids for period in expired if period.start > last_notice)
        if unheard >= (1 if wins.is_silent else SILENT_BIDS):
            self.silent.append(exchange)
        return wins, bills


def _awaiting_win(period: Period, habits: Habits, now: float) -> _Batch:
    lost = 0 if habits.takes_back_losses else period.lost
    entered, waiting = period.offered - lost, period.open - period.unbilled + period.lost - lost
    is_expired = period.has_expired(now - habits.win_margin)
    behind = min(period.offered * max(1 - period.places / max(period.wins * period.bids, 1), 0), waiting)
    money, ripeness = (max(entered, waiting), waiting, period.won), _ripeness(period, habits.win_delay, now)
    return _Batch(period.start, *money, period.wins, behind, ripeness, is_expired)


def _awaiting_bill(period: Period, habits: Habits, now: float) -> _Batch:
    entered, is_expired = max(period.won, period.unbilled), period.has_expired(now - habits.bill_margin)
    money, ripeness = (entered, period.unbilled, period.spent), _ripeness(period, habits.bill_delay, now)
    return _Batch(period.start, *money, period.bills, period.unbilled, ripeness, is_expired)


def _ripeness(period: Period, usual_delay: float, now: float) -> float:
    return min(max(now - period.start - t.PERIOD_SECONDS / 2, 0) / usual_delay, 1)


def _hold(batches: Sequence[_Batch], later_share: float, unknown: float) -> _Hold:
    """Apply rules 2 to 4 to one stage, oldest batch first.

    `later_share` is the part of what passes this stage that comes to be billed. `unknown` is the share that
    is expected to pass until notices have shown it.
    """
    last_notice = max((batch.start for batch in batches if batch.notices), default=0)
    expired = [batch for batch in batches if batch.is_expired]
    heard = [batch for batch in expired if batch.start <= last_notice]
    if not any(batch.notices for batch in heard):
        waiting = sum(batch.waiting for batch in batches)
        return _Hold(waiting, waiting * unknown)
    current = [batch for batch in batches if not batch.is_expired]
    share = later_share * _usual_share(heard)
    held, cover = _cover([batch for batch in current if batch.start <= last_notice], share, later_share)
    held += sum(batch.waiting for batch in current if batch.start > last_notice)
    expected = sum(min(max(share * b.entered - later_share * b.passed, 0), b.waiting) for b in current)
    overdue = _OVERDUE_NOTICES * sum(b.entered for b in heard) / sum(b.notices for b in heard)
    is_silent = False
    for has_notices, group in groupby(expired, lambda batch: batch.notices > 0):
        gap = list(group)
        waiting = sum(batch.waiting for batch in gap)
        is_outage, is_last = waiting >= overdue, gap[-1].start > last_notice
        if not has_notices and (is_outage or is_last):
            is_silent = is_outage and is_last
            held += waiting * cover
            expected += waiting * share * is_outage
    return _Hold(held, expected, share, is_silent)


def _cover(batches: Sequence[_Batch], usual_share: float, later_share: float) -> tuple[float, float]:
    """Give what is held for open batches, of which the last has notices, and the share held of older bids.

    A batch is judged by its own notices and later ones, for their age, so that a sudden rise counts at once.
    """
    held, due, passed, share = 0.0, 0.0, 0.0, usual_share
    for batch in reversed(batches):
        due, passed = due + batch.entered * batch.ripeness, passed + later_share * batch.passed
        share = max(usual_share, passed / max(due, 1))
        in_full = batch.behind if batch.start == batches[-1].start else 0
        held += in_full + (batch.waiting - in_full) * min(_COVER * share, 1)
    return held, min(_COVER * share, 1)


def _usual_share(batches: Sequence[_Batch]) -> float:
    """Give the share of the newest batches' money that passed, on the high side if notices are few."""
    entered = passed = notices = 0
    for batch in reversed(batches):
        entered, passed, notices = entered + batch.entered, passed + batch.passed, notices + batch.notices
        if notices >= _RECENT_NOTICES:
            break
    return min(passed / max(entered, 1) * (1 + _SPARE_NOTICES / notices), 1)
