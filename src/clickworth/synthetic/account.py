"""The synthetic shop's Google Ads account, as the reports that its marketer would download."""

from datetime import date, timedelta
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from clickworth.tables import csv_bytes


class _Group(NamedTuple):
    campaign: str
    name: str
    keyword: str
    bid: float
    conversion_rate: float
    order_value: float
    weekly_clicks: int


_GROUPS = (
    _Group("Desks", "Standing desks", "standing desk", 2.4, 0.035, 260, 330),
    _Group("Desks", "Solid wood", "wood standing desk", 1.8, 0.06, 320, 150),
    _Group("Desks", "Corner desks", "corner desk", 2.6, 0.008, 280, 130),
    _Group("Chairs", "Office chairs", "office chair", 1.7, 0.035, 180, 240),
    _Group("Chairs", "Gaming chairs", "gaming chair", 1.5, 0.0, 180, 45),
    _Group("Monitor arms", "Monitor arms", "monitor arm", 1.0, 0.05, 70, 170),
    _Group("Brand", "Fernwright", "fernwright", 0.4, 0.14, 240, 45),
)
_AUTOMATIC = "Monitor arms"
# How a search is worded, how common that is, and how it changes the chance of an order.
_BEFORE = (
    ("", 9, 1), ("best", 2, 1), ("buy", 1, 1.8), ("adjustable", 2, 1.2), ("black", 1, 1), ("small", 1, 1),
    ("cheap", 1, 0.5), ("used", 1.5, 0), ("diy", 1, 0),
)  # fmt: skip
_AFTER = (
    ("", 9, 1), ("for home office", 2, 1.6), ("sale", 1, 1.2), ("reviews", 1, 0.6), ("near me", 1, 0.8),
    ("repair", 0.8, 0),
)  # fmt: skip
_OFF_OFFER = (
    (0, "standing desk for toddlers"),
    (0, "help desk jobs"),
    (2, "corner desk minecraft"),
    (3, "office chair yoga"),
    (3, "dentist chair rental"),
    (5, "blood pressure monitor arm"),
)
_OTHER_ROWS = (
    ("Desks", "Solid wood", "standing desks", "Phrase", 1.5),
    ("Desks", "Solid wood", "standing desk free shipping", "Exact", 1.8),
    ("Desks", None, "free", "Campaign Negative Phrase", None),
)
_WEEKS, _HIDDEN_SHARE, _LAST_WEEKS_SHARE = 8, 0.3, 0.7
_RESULTS = ("Impr.", "Clicks", "Cost", "Conversions", "Conv. value")


def search_terms_report(last_day: date) -> bytes:
    """Make eight weeks of searches. Gaming chairs, "used", "diy" and "repair" never convert."""
    random, first_day = np.random.default_rng(1), last_day - timedelta(7 * _WEEKS - 1)
    searches = [(_GROUPS[group], term, 1.2, 0.0) for group, term in _OFF_OFFER]
    for group, (before, often, effect), (after, also, more) in product(_GROUPS, _BEFORE, _AFTER):
        if group.campaign != "Brand" or (before in ("", "buy") and more):
            clicks = group.weekly_clicks * often * also / (150 if group.campaign == "Brand" else 290)
            term = f"{before} {group.keyword} {after}".strip()
            searches.append((group, term, clicks, group.conversion_rate * effect * more))
    rows = []
    for week, (group, term, usual, rate) in product(range(_WEEKS), searches):
        if clicks := int(random.poisson(usual)):
            orders = int(random.binomial(clicks, rate * (_LAST_WEEKS_SHARE if week == _WEEKS - 1 else 1)))
            cost, value = clicks * group.bid * random.uniform(0.7, 0.95), orders * group.order_value
            place = (group.campaign, group.name, f'"{group.keyword}"', str(first_day + timedelta(7 * week)))
            results = (int(clicks * random.uniform(12, 25)), clicks, round(cost, 2), orders, value)
            rows.append((term, "Added" if term == group.keyword else "None", *place, "USD", *results))
    headers = ["Search term", "Added/Excluded", "Campaign", "Ad group", "Keyword", "Week", "Currency code"]
    frame = pl.DataFrame(rows, schema=[*headers, *_RESULTS], orient="row")
    listed = frame.select(_RESULTS).sum()
    hidden = listed.select((pl.all() * _HIDDEN_SHARE).round())
    totals = {"Search terms": listed, "Other search terms": hidden, "Account": listed + hidden}
    closing = (
        sums.select(pl.lit(f"Total: {label}").alias("Search term"), pl.all().round(2))
        for label, sums in totals.items()
    )
    title = f'Search terms report (synthetic)\n"{first_day:%B %d, %Y} - {last_day:%B %d, %Y}"\n'
    return title.encode() + csv_bytes(pl.concat([frame, *closing], how="diagonal_relaxed"))


def editor_export() -> bytes:
    """Make the account's keywords, bids and negatives, with one conflict and one duplicate."""
    rows = [*((g.campaign, g.name, g.keyword, "Phrase", g.bid) for g in _GROUPS), *_OTHER_ROWS]
    headers = ["Campaign", "Ad Group", "Keyword", "Criterion Type", "Max CPC"]
    strategy = (
        pl.when(Campaign=_AUTOMATIC).then(pl.lit("Maximize conversions")).otherwise(pl.lit("Manual CPC"))
    )
    frame = pl.DataFrame(rows, schema=headers, orient="row")
    return csv_bytes(frame.with_columns(strategy.alias("Bid Strategy Type"), Status=pl.lit("Enabled")))
