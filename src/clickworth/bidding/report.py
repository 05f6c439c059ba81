"""What each campaign spent and bought, day by day."""

import time
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from typing import Any

import polars as pl

from clickworth.bidding.ledger import tallies as t
from clickworth.bidding.ledger.days import Calendar
from clickworth.bidding.ledger.habits import HabitBook
from clickworth.bidding.ledger.holds import Standing
from clickworth.bidding.ledger.reservations import read_day
from clickworth.bidding.money import CPM, UNIT
from clickworth.bidding.pricing.traffic import Forecast
from clickworth.bidding.reasons import Reason
from clickworth.bidding.store import Store, open_store
from clickworth.bidding.store.base import Tally
from clickworth.config import Config
from clickworth.errors import ClickworthError

MAX_DAYS = 3660
_KEY = {"campaign": pl.String, "day": pl.Date}
_COUNTS = (t.BIDS, t.WINS, t.CLICKS, t.CONVERSIONS)
_DAYS: dict[str, Any] = {
    **_KEY,
    "currency": pl.String,
    **dict.fromkeys(("budget", "spend", "pace", "held", "late"), pl.Float64),
    **dict.fromkeys(("offers", "bids", "wins", "impressions", "clicks", "conversions"), pl.Int64),
    "cpm": pl.Float64,
    "no_bids": pl.String,
}
_REASONS: dict[str, Any] = {**_KEY, "reason": pl.String, "count": pl.Int64, "meaning": pl.String}


def bid_report(config: Config, days: int = 7, *, reasons: bool = False) -> pl.DataFrame:
    """Give a row for each campaign and day, newest first; with `reasons`, one for each reason for no bid.

    It reads the store alone, so it needs no running bidder.
    """
    require_campaigns(config)
    with closing(open_store(config, time.time)) as store:
        return read_report(store, config, time.time(), days, reasons=reasons)


def require_campaigns(config: Config) -> None:
    if not config.campaign:
        raise ClickworthError("The configuration has no [[campaign]]. See docs/bidding.md.")


def read_report(store: Store, config: Config, now: float, days: int, *, reasons: bool) -> pl.DataFrame:
    if not 1 <= days <= MAX_DAYS:
        raise ClickworthError(f"A report covers 1 to {MAX_DAYS:,} days, not {days}.")
    today, rows = Calendar(config.time_zone).day(now), list[dict[str, Any]]()
    numbers, habits = (
        range(today.number, today.number - days, -1),
        HabitBook(store, config.exchange, lambda: now),
    )
    for campaign in config.campaign:
        tallies = store.tallies([t.day_key(campaign.id, number) for number in numbers])
        budgets = store.numbers([t.budget_key(campaign.id, number) for number in numbers])
        in_file = round(campaign.daily_budget * UNIT)
        for number, tally in zip(numbers, tallies, strict=True):
            key = {"campaign": campaign.id, "day": date.fromordinal(number)}
            if reasons:
                rows += [key | row for row in _no_bids(tally)]
            elif number == today.number:
                held = Standing(*read_day(store, campaign.id, number), habits, now).held
                passed = Forecast.read(store, campaign.id, today, in_file).share_passed(now)
                rows.append(key | _day(tally, config.currency, in_file, passed, held))
            elif tally:
                budget = budgets.get(t.budget_key(campaign.id, number), in_file)
                rows.append(key | _day(tally, config.currency, budget, 1.0, 0))
    frame = pl.DataFrame(rows, schema=_REASONS if reasons else _DAYS)
    return frame.sort("day", descending=True, maintain_order=True)


def _day(tally: Tally, currency: str, budget: int, traffic_passed: float, held: int) -> dict[str, Any]:
    counts, no_bids = {name: tally.get(name, 0) for name in _COUNTS}, list(_no_bids(tally))
    spent, impressions = t.spend_of(tally), t.impressions_of(tally)
    return counts | {
        "currency": currency.upper(),
        "budget": budget / UNIT,
        "spend": spent / UNIT,
        "pace": round(budget / UNIT * traffic_passed, 6),
        "held": held / UNIT,
        "late": tally.get(t.LATE, 0) / UNIT,
        "offers": counts[t.BIDS] + sum(row["count"] for row in no_bids),
        "impressions": impressions,
        "cpm": round(spent / CPM / impressions, 4) if impressions else None,
        "no_bids": ", ".join(f"{row['reason']} {row['count']}" for row in no_bids),
    }


def _no_bids(tally: Tally) -> Iterator[dict[str, Any]]:
    counts = {reason: tally.get(f"{t.NO_BID} {reason.name}", 0) for reason in Reason}
    for reason in sorted(filter(counts.get, Reason), key=lambda reason: -counts[reason]):
        yield {"reason": reason.name.lower(), "count": counts[reason], "meaning": reason.value}
