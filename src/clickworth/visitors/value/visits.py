"""How often a visit converts: the nearest that a log comes to a rate per paid click."""

from collections.abc import Sequence

import polars as pl

from clickworth.visitors.durations import VISIT_GAP
from clickworth.visitors.events.reading import EventLog
from clickworth.visitors.value.fitting import is_named


def visit_rate(log: EventLog, conversions: Sequence[str]) -> float | None:
    """Among all visits or among first visits, whichever is lower: an ad mostly brings strangers.

    None if half of them convert, as in a table of orders, which does not show visits.
    """
    converts = is_named(log.frame, conversions)
    events = log.frame.lazy().select("user_id", "time", converts=converts).sort("user_id", "time")
    is_first = pl.col("user_id").ne_missing(pl.col("user_id").shift())
    visits = (
        events.with_columns(is_first=is_first)
        .group_by((pl.col("is_first") | (pl.col("time").diff() > VISIT_GAP)).cum_sum().alias("visit"))
        .agg(pl.any("converts", "is_first"))
    )
    rate = pl.min_horizontal(pl.mean("converts"), pl.col("converts").filter("is_first").mean())
    found = float(visits.select(rate).collect().item())
    return found if 0 < found < 0.5 else None
