"""Reserving budget before a bid goes out, among any number of workers and without a lock between them.

A worker adds its bids to the day's running total first, and only then sees whether they fit. Of two workers
that want the last of the money, the later one therefore always sees the earlier. A worker that dies between
the two steps leaves too much held, never too little.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from clickworth.bidding.ledger import tallies as t
from clickworth.bidding.ledger.habits import HabitBook, Habits
from clickworth.bidding.ledger.holds import Standing
from clickworth.bidding.store import Store
from clickworth.bidding.store.base import Tally

log = logging.getLogger(__name__)

_REVIEW_SECONDS, _REVIEW_SECONDS_IF_SHORT, _PROBE_SECONDS = 10.0, 1.0, 10.0
_PROBING_SECONDS = 6 * 3600
"""Probes are spaced so that the free money would last at least this long."""
_REST = 200
"""After a review, the next waits this many times as long as it took, so that requests seldom meet one."""
_WATCHED = (t.OFFERED, t.SPENT, t.SURPRISES)


class Account:
    """One worker's view of one campaign's day.

    Expiry is timed on this worker's steady timer, from when it first saw a period as it now stands. A change
    of the clock, another machine's clock or a restart can so lengthen a hold, but never shorten it.
    """

    def __init__(self, campaign: str, day: int, budget: int) -> None:
        self.campaign, self.day, self.budget = campaign, day, budget
        self.standing = Standing({}, {}, {}, 0)
        self.offered = self.free = 0
        """`free` is the budget less all that is spent or held, as far as this worker knows."""
        self.is_short = self.has_news = False
        self.reviewed = -inf
        self._probes: dict[str, float] = {}
        """For each silent exchange, when it may next be sent a bid to see whether it has recovered."""
        self._first_seen: dict[str, float] = {}

    def needs_review(self, timer: float, *, is_resting: bool) -> bool:
        waited = timer - self.reviewed
        if is_resting or waited >= _REVIEW_SECONDS:
            return waited >= _REVIEW_SECONDS * (1 + is_resting)
        offered = self.offered - self.standing.day.get(t.OFFERED, 0)
        if self.is_short or self._probes or offered > min(self.free, self.budget / 100):
            return self.has_news or waited >= _REVIEW_SECONDS_IF_SHORT
        return False

    def mark_expired(self, periods: t.Periods, habits: Mapping[str, Habits], timer: float) -> list[str]:
        """Mark the periods whose least hold this worker has now seen pass, and list their marks."""
        due, first_seen = [], {}
        for exchange, own in periods.items():
            for place, period in enumerate(own):
                if not period.is_marked:
                    since = first_seen[period.mark] = self._first_seen.get(period.mark, timer)
                    if timer - since >= period.exp + habits[exchange].least_margin:
                        own[place] = period._replace(is_marked=True)
                        due.append(period.mark)
        self._first_seen = first_seen
        return due

    def review(self, standing: Standing, timer: float) -> None:
        """Take in the store's figures."""
        self.standing, self.reviewed, self.has_news = standing, timer, False
        self.update(standing.day)
        for exchange in set(standing.silent).difference(self._probes):
            log.warning(
                "Campaign %s has stopped bidding at exchange %s, which sends no notices: check that it can "
                "reach public_url. A bid now and then tests whether it has recovered.",
                self.campaign,
                exchange,
            )
        self._probes = {name: self._probes.get(name, timer + _PROBE_SECONDS) for name in standing.silent}

    def update(self, day: Tally) -> None:
        """Count all that was bid or billed since the review in full, on top of what was held then."""
        then = self.standing
        offered, billed = (day.get(name, 0) - then.day.get(name, 0) for name in (t.OFFERED, t.SPENT))
        self.offered = day.get(t.OFFERED, 0)
        self.free = self.budget - then.spent - then.held - offered - max(billed, 0)

    def restart_expiry(self) -> None:
        self._first_seen, self.reviewed = {}, -inf

    def is_waiting_for(self, exchange: str, timer: float) -> bool:
        return timer < self._probes.get(exchange, timer)

    def sent_to(self, exchange: str, amount: int, timer: float) -> None:
        """Put off the next probe of a silent exchange, so that probes cannot use up the money left."""
        if exchange in self._probes:
            wait = _PROBING_SECONDS * amount / max(self.free, amount)
            self._probes[exchange] = timer + max(wait, _PROBE_SECONDS)


class Claim(NamedTuple):
    """A bid that waits for its money."""

    account: Account
    exchange: str
    exp: int
    amount: int

    def period(self, made: int) -> tuple[str, str]:
        """Give the key of the tally that its period is in, and the period's name."""
        key = t.periods_key(self.account.campaign, self.account.day)
        return key, t.period_name(self.exchange, made, self.exp)


class Ledger:
    """One worker's accounts, one for each campaign, on a store that all workers share."""

    def __init__(
        self, store: Store, habits: HabitBook, clock: Callable[[], float], timer: Callable[[], float]
    ) -> None:
        self._store, self._habits, self._clock, self._timer = store, habits, clock, timer
        self._accounts: dict[str, Account] = {}
        self._resting_until = -inf

    def account(self, campaign: str, day: int, budget: int) -> Account:
        account = self._accounts.get(campaign)
        if account is None or account.day != day:
            account = self._accounts[campaign] = Account(campaign, day, budget)
        if account.needs_review(start := self._timer(), is_resting=start < self._resting_until):
            self._review(account)
            self._resting_until = (end := self._timer()) + min(_REST * (end - start), _REVIEW_SECONDS)
        return account

    def reserve(self, claims: Sequence[Claim], made: int) -> list[int | None]:
        """Give each claim its place among its period's bids, or None if its bid may not go out."""
        wanted, changes = Counter[Account](), _holding(claims, made, 1)
        for claim in claims:
            wanted[claim.account] += claim.amount
        for account, amount in wanted.items():  # adding 0 reads a field in the same step
            day_changes = dict.fromkeys(_WATCHED, 0) | {t.OFFERED: amount}
            changes[t.day_key(account.campaign, account.day)].update(day_changes)
        totals, room = self._store.add(changes), {}
        for account, amount in wanted.items():
            day = totals[t.day_key(account.campaign, account.day)]
            if self._replace_forgotten(account, day[t.OFFERED] - amount):
                room[account] = 0
                continue
            account.update(day)
            if day[t.SURPRISES] != account.standing.day.get(t.SURPRISES, 0):
                self._review(account)
            room[account] = account.free + amount
        places, refused = list[int | None](), list[Claim]()
        for claim in claims:
            if claim.amount > room[claim.account]:
                places.append(None)
                refused.append(claim)
                continue
            room[claim.account] -= claim.amount
            key, period = claim.period(made)
            field = f"{t.BIDS} {period}"
            places.append(totals[key][field] - changes[key][field])
            changes[key][field] -= 1
        if refused:
            self.release(refused, made)
        return places

    def release(self, claims: Sequence[Claim], made: int) -> None:
        """Give back what was reserved for bids that never went out."""
        self._store.add(_holding(claims, made, -1))
        for claim in claims:
            claim.account.is_short = claim.account.has_news = True

    def heard_of(self, campaign: str) -> None:
        if account := self._accounts.get(campaign):
            account.has_news = True

    def restart_expiry(self) -> None:
        """Notices could not be taken while the store was down, so that time does not count."""
        for account in self._accounts.values():
            account.restart_expiry()

    def _review(self, account: Account) -> None:
        self._habits.clear()
        day, periods = read_day(self._store, account.campaign, account.day)
        if self._replace_forgotten(account, day.get(t.OFFERED, 0)):
            day, periods = read_day(self._store, account.campaign, account.day)
        if marks := account.mark_expired(periods, self._habits, self._timer()):
            self._store.add({t.periods_key(account.campaign, account.day): dict.fromkeys(marks, 1)})
        account.review(Standing(day, periods, self._habits, self._clock()), self._timer())

    def _replace_forgotten(self, account: Account, offered: int) -> bool:
        """The total only grows, so if it fell, the store lost bids. They stay held all day."""
        missing = account.offered - offered
        if missing <= 0:
            return False
        log.error("The store has lost some of today's bids for %s, which now count as won.", account.campaign)
        self._store.add(
            {t.day_key(account.campaign, account.day): {t.OFFERED: missing, t.FORGOTTEN: missing}}
        )
        account.reviewed = -inf
        return True


def read_day(store: Store, campaign: str, day: int) -> tuple[Tally, t.Periods]:
    sums, periods = store.tallies([t.day_key(campaign, day), t.periods_key(campaign, day)])
    return sums, t.read_periods(periods)


def _holding(claims: Sequence[Claim], made: int, sign: int) -> defaultdict[str, Counter[str]]:
    groups = defaultdict[tuple[Account, str, int], list[Claim]](list)
    for claim in claims:
        groups[claim.account, claim.exchange, claim.exp].append(claim)
    changes = defaultdict[str, Counter[str]](Counter)
    for (account, *_), own in groups.items():
        bids, amount = sign * len(own), sign * sum(claim.amount for claim in own)
        key, period = own[0].period(made)
        periods = changes[key]
        periods[f"{t.BIDS} {period}"] += bids
        periods[f"{t.OFFERED} {period}"] += amount
        periods[f"{t.OPEN} {period}"] += amount
        changes[t.day_key(account.campaign, account.day)][t.BIDS] += bids
    return changes
