"""What each campaign spent and bought, day by day."""

import time
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from typing import Any

import polars as pl

from clickworth.bidding.ledger import holds
from clickworth.bidding.ledger.days import Calendar
from clickworth.bidding.money import CPM, UNIT
from clickworth.bidding.reasons import Reason
from clickworth.bidding.store import Store, open_store
from clickworth.bidding.store.base import Tally
from clickworth.config import Config
from clickworth.config.bidding import Campaign
from clickworth.errors import ClickworthError

MAX_DAYS = 3660
_KEY = {"campaign": pl.String, "day": pl.Date}
_COUNTS = (holds.BIDS, holds.WINS, holds.CLICKS, holds.CONVERSIONS)
_DAYS: dict[str, Any] = {
    **_KEY,
    "currency": pl.String,
    **dict.fromkeys(("budget", "spend", "pace", "held", "late"), pl.Float64),
    **dict.fromkeys(("offers", *_COUNTS), pl.Int64),
    "cpm": pl.Float64,
    "no_bids": pl.String,
}
_REASONS: dict[str, Any] = {**_KEY, "reason": pl.String, "count": pl.Int64, "meaning": pl.String}


def bid_report(config: Config, days: int = 7, *, reasons: bool = False) -> pl.DataFrame:
    """A row for each campaign and day, newest first; with `reasons`, for each reason for no bid."""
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
    for campaign in config.campaign:
        numbers = range(today.number, today.number - days, -1)
        tallies = store.tallies([holds.day_key(campaign.id, number) for number in numbers])
        standing = store.tallies(holds.standing_keys(campaign.id, today.number))
        held = holds.Standing(*standing, exchanges=config.exchange).held
        for number, tally in zip(numbers, tallies, strict=True):
            key = {"campaign": campaign.id, "day": date.fromordinal(number)}
            if reasons:
                rows += [key | row for row in _no_bids(tally)]
            elif number == today.number:
                rows.append(key | _day(tally, campaign, config, 1 - today.share_left(now), held))
            elif tally:
                rows.append(key | _day(tally, campaign, config, 1.0, 0))
    frame = pl.DataFrame(rows, schema=_REASONS if reasons else _DAYS)
    return frame.sort("day", descending=True, maintain_order=True)


def _day(tally: Tally, campaign: Campaign, config: Config, elapsed: float, held: int) -> dict[str, Any]:
    counts, no_bids = {name: tally.get(name, 0) for name in _COUNTS}, list(_no_bids(tally))
    spent = tally.get(holds.SPENT, 0)
    return counts | {
        "currency": config.currency.upper(),
        "budget": campaign.daily_budget,
        "spend": spent / UNIT,
        "pace": round(campaign.daily_budget * elapsed, 6),
        "held": held / UNIT,
        "late": tally.get(holds.LATE, 0) / UNIT,
        "offers": counts[holds.BIDS] + sum(row["count"] for row in no_bids),
        "cpm": round(spent / CPM / counts[holds.WINS], 4) if counts[holds.WINS] else None,
        "no_bids": ", ".join(f"{row['reason']} {row['count']}" for row in no_bids),
    }


def _no_bids(tally: Tally) -> Iterator[dict[str, Any]]:
    counts = {reason: tally.get(f"{holds.NO_BID} {reason.name}", 0) for reason in Reason}
    for reason in sorted(filter(counts.get, Reason), key=lambda reason: -counts[reason]):
        yield {"reason": reason.name.lower(), "count": counts[reason], "meaning": reason.value}
