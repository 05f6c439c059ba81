"""Bids that move each keyword's price of a click towards its worth, a bounded step at a time."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import gammainc, gammaincc

from clickworth.platforms.layouts import says
from clickworth.platforms.money import rounded_down
from clickworth.platforms.reports import PLACE
from clickworth.review.changes import MODIFIED, Change, Kind, Place, amount, money
from clickworth.review.goal import Evidence
from clickworth.review.model import FEWEST_CONVERSIONS
from clickworth.review.structure import KEYWORD, Structure

MOST_DOWN, MOST_UP = 0.3, 0.2
"""The largest steps. A raise spends money, so it is the smaller."""
_LEAST_STEP = 0.08
_CERTAINTY = 0.85
_FEWEST_TO_RAISE = 2
# A keyword is paused if it has no conversion, though this many are due and it is probably not worth half.
_DUE_TO_PAUSE = 5
_DUE_TO_LOWER = 1
_SIGNIFICANCE = 0.05


def bid_changes(evidence: Evidence, structure: Structure, trusts_model: bool) -> list[Change]:
    """Raise, lower or pause the running keywords that very probably beat or miss the goal.

    Unless the model is trusted, only keywords whose own results are significant are changed. With too few
    conversions for a backtest, even those changes are shown but not recommended.
    """
    traffic, sums, due = evidence.traffic, evidence.sums, evidence.due
    # Conversions that are yet to arrive excuse a keyword, but do not pay for a raise.
    arrived = sums.cost / traffic.column("cost").clip(1e-9)
    is_over = evidence.chance_short_of(due) >= _CERTAINTY
    is_over &= due >= _DUE_TO_LOWER
    is_under = evidence.chance_short_of(due / arrived.clip(1e-9)) <= 1 - _CERTAINTY
    is_under &= (sums.conversions >= _FEWEST_TO_RAISE) & (due > 0) & ~traffic.is_brand
    if not trusts_model:
        alpha = _SIGNIFICANCE / 2 / max(int((due >= _DUE_TO_LOWER).sum()), 1)
        is_over &= gammaincc(sums.conversions + 1, due) < alpha
        is_under &= gammainc(sums.conversions.clip(1e-9), due) < alpha
    is_dead = is_over & (sums.conversions == 0) & (evidence.lenient_due() >= _DUE_TO_PAUSE)
    is_dead &= evidence.chance_short_of(due / 2) >= 0.5
    listed = structure.keywords.select(*KEYWORD, "bid", "is_live", "is_modified").rename({"keyword": "text"})
    keywords = (
        traffic.items.with_columns(
            ratio=evidence.expected / due.clip(1e-9) * np.where(is_under, arrived, 1),
            is_dead=is_dead,
        )
        .filter(is_over | is_under, ~says("text", "automatic_target"))
        .join(listed, ["text", *KEYWORD[1:]], "left", nulls_equal=True, maintain_order="left")
        .filter(pl.col("is_live").fill_null(not listed.height))
    )
    is_tested = bool(sums.conversions.sum() >= FEWEST_CONVERSIONS)
    changes = (_change(keyword, structure, is_tested) for keyword in keywords.iter_rows(named=True))
    return [change for change in changes if change]


def _change(keyword: dict[str, Any], structure: Structure, recommended: bool) -> Change | None:
    """`ratio` is what the keyword's clicks are worth, over what they cost."""
    place, currency = Place(*(keyword[name] for name in PLACE)), structure.account.currency
    if structure.bids_automatically(place) or not structure.runs(place):
        return None
    bid, ratio, cost = keyword["bid"], keyword["ratio"], keyword["cost"]
    price = cost / max(keyword["clicks"] or 0, 1)
    kind: Kind = "pause" if keyword["is_dead"] else "raise" if ratio > 1 else "lower"
    factor = 0 if kind == "pause" else min(max(ratio, 1 - MOST_DOWN), 1 + MOST_UP)
    new_bid = None
    if bid and kind == "raise":
        new_bid = rounded_down(min(bid * factor, price * ratio), currency or "")
        factor = max(new_bid / bid, 1)
    elif bid and kind == "lower":
        # Rounded up, so that the step stays within its bound. A bid that has been cut since is left alone.
        new_bid = -rounded_down(-max(bid * factor, price * ratio), currency or "")
        factor = min(new_bid / bid, 1)
    if abs(factor - 1) < _LEAST_STEP:
        return None
    conversions = keyword["conversions"] or 0
    earned = f" worth {money(keyword['value'], currency)}" if keyword["value"] else ""
    reason = f"{money(cost, currency)} brought {amount(conversions, 'conversion')}{earned}."
    if kind != "pause":
        reason += (
            f" A click is worth about {money(price * ratio, currency)} and costs {money(price, currency)}."
        )
    if kind != "pause" and not bid:
        reason += f" If you set its bid yourself, {kind} it by {abs(factor - 1):.0%}."
    return Change(
        kind=kind,
        text=keyword["text"],
        match=keyword["match"],
        places=(place,),
        reason=reason,
        recommended=recommended,
        clicks=keyword["clicks"] or 0,
        cost=cost,
        conversions=conversions,
        stake=cost * abs(factor - 1),
        bid=bid,
        new_bid=new_bid,
        by_hand=_obstacle(keyword, kind),
    )


def _obstacle(keyword: dict[str, Any], kind: Kind) -> str | None:
    if kind != "pause" and not keyword["bid"]:
        return "The files do not show its bid."
    if not all(keyword[name] for name in ("is_live", "match", *PLACE)):
        return "No file lists it with its campaign, ad group and match type."
    return MODIFIED if keyword["is_modified"] else None
