"""The table of search terms: what each is worth, and what to do about it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from clickworth.platforms.matching import EXACT
from clickworth.review.changes import Change
from clickworth.review.goal import Evidence
from clickworth.review.traffic import Traffic
from clickworth.review.wording import Ids
from clickworth.stats import Floats

_ESTIMATES = ("expected_conversions", "rate", "rate_low", "rate_high", "click_worth")
_CERTAINTY = 0.85


def terms_table(
    traffic: Traffic, evidence: Evidence | None, relevance: Floats, advice: Sequence[tuple[Change, Ids]]
) -> pl.DataFrame:
    """Give a row for each search term, the costliest first. Of several changes to one, the first is shown."""
    count = traffic.items.height
    which = np.full(count, len(advice))
    for number, (_, items) in reversed(list(enumerate(advice))):
        which[items] = number
    labels = pl.DataFrame(
        [*((change.kind, _reason(change), change.id) for change, _ in advice), ("keep", None, None)],
        schema=dict.fromkeys(["action", "reason", "change"], pl.String),
        orient="row",
    )
    marks = traffic.rows.group_by("item").agg(pl.all("excluded")).sort("item")
    return (
        traffic.items.with_columns(
            *labels[which],
            *_estimates(traffic, evidence),
            marks["excluded"],
            pl.Series("relevance", relevance, pl.Float64).extend_constant(None, count - len(relevance)),
        )
        .with_columns(pl.col("reason").fill_null(_reason_to_keep()))
        .select(
            pl.col("text").alias("term"),
            pl.col("clicks").round().cast(pl.Int64),
            pl.col("cost", "conversions").round(6),
            pl.col(_ESTIMATES[0]).round_sig_figs(5),
            "action",
            "reason",
            pl.col(*_ESTIMATES[1:], "relevance").round_sig_figs(4),
            pl.col("value").round(2),
            pl.col("impressions").round().cast(pl.Int64),
            "campaign",
            "ad_group",
            "change",
        )
    )


def _reason(change: Change) -> str:
    is_grouped = change.kind == "exclude" and change.match != EXACT
    return f"Blocked by the phrase “{change.text}”. {change.reason}" if is_grouped else change.reason


def _estimates(traffic: Traffic, evidence: Evidence | None) -> list[pl.Series]:
    names = (*_ESTIMATES, "chance_short")
    if evidence is None:
        return [
            pl.repeat(None, traffic.items.height, dtype=pl.Float64, eager=True).alias(name) for name in names
        ]
    rate, clicks = evidence.rates.mean, traffic.column("clicks")
    needed = traffic.column("cost") / clicks.clip(1) / evidence.allowed
    columns = (
        rate * clicks,
        rate,
        *evidence.rates.range(),
        rate * evidence.allowed,
        evidence.rates.chance_below(needed),
    )
    return [pl.Series(name, values) for name, values in zip(names, columns, strict=True)]


def _reason_to_keep() -> pl.Expr:
    conversions, is_poor = pl.col("conversions"), pl.col("chance_short") >= _CERTAINTY
    cases = {
        "A product's page, not a search.": pl.col("is_product"),
        "Already excluded.": pl.col("excluded"),
        "No clicks.": (pl.col("clicks") == 0) & (conversions.fill_null(0) == 0),
        "Its conversions are not yet known.": conversions.is_null(),
        "It converts, but costs more than the goal.": (conversions > 0) & is_poor,
        "It converts.": conversions > 0,
        "Probably costs more than the goal, but no negative is both safe and proven.": is_poor,
    }
    return pl.coalesce(
        *(pl.when(test).then(pl.lit(text)) for text, test in cases.items()),
        pl.lit("Too little evidence against it."),
    )
