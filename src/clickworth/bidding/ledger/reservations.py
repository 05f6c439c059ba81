"""Reserving budget before a bid goes out, among any number of workers and without a lock between them.

A worker adds its bids to the day's running total first, and only then sees whether they fit. Of two workers
that want the last of the money, the later one therefore always sees the earlier. A worker that dies between
the two steps leaves too much held, never too little.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from clickworth.bidding.ledger.holds import (
    BIDS,
    FORGOTTEN,
    LATE,
    OFFERED,
    OPEN,
    SPENT,
    Standing,
    day_key,
    period_name,
    periods_key,
    reversals_field,
    standing_keys,
)
from clickworth.bidding.store import Store
from clickworth.bidding.store.base import Tally
from clickworth.config.bidding import Exchange

log = logging.getLogger(__name__)

SILENT_BIDS = 1000
"""An exchange is silent when this many bids have outlived its notice window with no word since."""
_REVIEW_SECONDS, _REVIEW_SECONDS_IF_SHORT, _PROBE_SECONDS = 10.0, 1.0, 10.0
_TURN_SECONDS = 0.02
_NOTABLE_PERCENT = 5


class Account:
    """One worker's view of one campaign's day.

    Windows are timed on this worker's steady timer, from when it first saw a period as it now stands. A
    change of the clock, another machine's clock or a restart can so lengthen a hold, but never shorten it.
    """

    def __init__(self, campaign: str, day: int, budget: int) -> None:
        self.campaign, self.day, self.budget = campaign, day, budget
        self.spent = self.offered = 0
        self.free = 0
        """The budget less all that is spent or held, as far as this worker knows."""
        self.is_short = self.has_news = False
        self.silent: dict[str, float] = {}
        """For each silent exchange, when it may next be sent a bid to see whether it has recovered."""
        self.reviewed: float | None = None
        self.standing = Standing({}, {}, {}, exchanges=())
        self._watched: dict[tuple[str, int, bool], float] = {}

    def needs_review(self, now: float, *, is_busy: bool) -> bool:
        if self.reviewed is None or (self.has_news and (self.is_short or bool(self.silent))):
            return True
        pause = _REVIEW_SECONDS_IF_SHORT if self.is_short else _REVIEW_SECONDS
        return now - self.reviewed >= (2 * pause if is_busy else pause)

    def review(self, standing: Standing, now: float, window: Callable[[str], float]) -> list[str]:
        """Take in the store's figures. Returns the settlements that are due."""
        if self.standing.overdue <= self.budget * _NOTABLE_PERCENT // 100 < standing.overdue:
            log.warning(
                "Campaign %s will not spend its budget: bids that get no notice are held all day, as they "
                "may have won. Set notice_minutes in the [[exchange]], or ask it for loss notices.",
                self.campaign,
            )
        self.standing, self.reviewed, self.has_news = standing, now, False
        self.update(standing.offered, standing.spent, standing.late)
        due, unheard, watched = [], Counter[str](), {}
        for period in standing.periods:
            if not period.is_settled:
                state = (period.name, period.bids, period.is_followed)
                since = watched[state] = self._watched.get(state, now)
                if now - since < window(period.exchange):
                    continue
                if period.is_followed:
                    due.append(period.settlement)
                else:
                    unheard[period.exchange] += period.bids
        self._watched = watched
        self._note_silence([exchange for exchange, bids in unheard.items() if bids >= SILENT_BIDS], now)
        return due

    def update(self, offered: int, spent: int, late: int) -> None:
        """Since the review, any bid may have won in full. Only late notices can have added to that."""
        then = self.standing
        self.offered, self.spent = offered, spent
        self.free = self.budget - then.spent - then.held - (offered - then.offered) - max(late - then.late, 0)

    def room(self, day_passed: float) -> int:
        """What may be bid now. Where holds last all day, they are spread over it as spend would be."""
        if not self.standing.overdue:
            return self.free
        return self.free - int((self.budget - self.spent) * (1 - day_passed))

    def restart_windows(self) -> None:
        self._watched, self.reviewed = {}, None

    def is_waiting_for(self, exchange: str, now: float) -> bool:
        return now < self.silent.get(exchange, now)

    def sent_to(self, exchange: str, now: float) -> None:
        if exchange in self.silent:
            self.silent[exchange] = now + _PROBE_SECONDS

    def _note_silence(self, exchanges: list[str], now: float) -> None:
        for exchange in set(exchanges).difference(self.silent):
            log.warning(
                "Campaign %s has stopped bidding at exchange %s, which sends no notices: check that it can "
                "reach public_url. A bid now and then tests whether it has recovered.",
                self.campaign,
                exchange,
            )
        self.silent = {exchange: self.silent.get(exchange, now + _PROBE_SECONDS) for exchange in exchanges}


class Claim(NamedTuple):
    account: Account
    exchange: str
    amount: int


class Ledger:
    def __init__(
        self,
        store: Store,
        budgets: Mapping[str, int],
        exchanges: Sequence[Exchange],
        window: Callable[[str], float],
        timer: Callable[[], float],
    ) -> None:
        self._store, self._budgets, self._window, self._timer = store, budgets, window, timer
        self._accounts: dict[str, Account] = {}
        self._exchanges, self._busy_until = exchanges, 0.0

    def account(self, campaign: str, day: int) -> Account:
        account = self._accounts.get(campaign)
        if account is None or account.day != day:
            account = self._accounts[campaign] = Account(campaign, day, self._budgets[campaign])
        # Campaigns take turns, so that no request waits for the reviews of them all.
        if account.needs_review(now := self._timer(), is_busy=now < self._busy_until):
            self._review(account)
            self._busy_until = self._timer() + _TURN_SECONDS
        return account

    def reserve(self, claims: Sequence[Claim], made: int) -> list[bool]:
        """For each claim, whether its bid may go out."""
        wanted, reversals = Counter[Account](), {reversals_field(c.exchange): c.exchange for c in claims}
        for claim in claims:
            wanted[claim.account] += claim.amount
        changes = _holding(claims, made, 1)
        for account, amount in wanted.items():
            read = dict.fromkeys((SPENT, LATE, *reversals), 0)  # adding 0 reads them in the same step
            changes[day_key(account.campaign, account.day)].update({OFFERED: amount} | read)
        totals = self._store.add(changes)
        room = {}
        for account, amount in wanted.items():
            day = totals[day_key(account.campaign, account.day)]
            if self._notice_loss(account, day[OFFERED] - amount):
                room[account] = 0
                continue
            account.update(day[OFFERED], day[SPENT], day[LATE])
            if any(day[field] and name not in account.standing.doubted for field, name in reversals.items()):
                self._review(account)  # losses that were believed at the last review are held again
            room[account] = account.free + amount
        granted = []
        for account, _, amount in claims:
            granted.append(fits := amount <= room[account])
            room[account] -= amount * fits
        if not all(granted):
            self.release([claim for claim, fits in zip(claims, granted, strict=True) if not fits], made)
        return granted

    def release(self, claims: Sequence[Claim], made: int) -> None:
        """Give back what was reserved for bids that never went out."""
        self._store.add(_holding(claims, made, -1))
        for claim in claims:
            claim.account.reviewed = None

    def heard_of(self, campaign: str) -> None:
        if account := self._accounts.get(campaign):
            account.has_news = True

    def restart_windows(self) -> None:
        """Notices could not be taken while the store was down, so that time does not count."""
        for account in self._accounts.values():
            account.restart_windows()

    def _review(self, account: Account) -> None:
        standing = self._standing(account)
        if self._notice_loss(account, standing.offered):
            standing = self._standing(account)
        if due := account.review(standing, self._timer(), self._window):
            self._store.add({periods_key(account.campaign, account.day): dict.fromkeys(due, 1)})
            account.review(self._standing(account), self._timer(), self._window)

    def _standing(self, account: Account) -> Standing:
        tallies = self._store.tallies(standing_keys(account.campaign, account.day))
        return Standing(*tallies, exchanges=self._exchanges)

    def _notice_loss(self, account: Account, offered: int) -> bool:
        """The total only grows, so if it fell, the store lost bids. They stay held all day."""
        missing = account.offered - offered
        if missing <= 0:
            return False
        log.error("The store has lost some of today's bids for %s, which now count as won.", account.campaign)
        self._store.add({day_key(account.campaign, account.day): {OFFERED: missing, FORGOTTEN: missing}})
        account.reviewed = None
        return True


def _holding(claims: Sequence[Claim], made: int, sign: int) -> defaultdict[str, Counter[str]]:
    amounts: defaultdict[tuple[Account, str], list[int]] = defaultdict(list)
    for account, exchange, amount in claims:
        amounts[account, exchange].append(amount)
    changes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (account, exchange), each in amounts.items():
        period, bids = period_name(exchange, made), sign * len(each)
        held: Tally = {f"{OPEN} {period}": sign * sum(each), f"{BIDS} {period}": bids}
        changes[periods_key(account.campaign, account.day)].update(held)
        changes[day_key(account.campaign, account.day)][BIDS] += bids
    return changes
