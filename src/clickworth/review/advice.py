"""What a search-term report teaches a new campaign."""

from typing import NamedTuple

import numpy as np
import polars as pl

from clickworth.platforms.matching import EXACT
from clickworth.platforms.reports import PLACE
from clickworth.review.backtest import valued
from clickworth.review.goal import Goal
from clickworth.review.negatives import find_waste
from clickworth.review.traffic import CONVERSION_LAG, Traffic
from clickworth.review.wording import Ids

Result = tuple[str, int, float, float]
"""A text with its clicks, cost and conversions."""


class Advice(NamedTuple):
    """The search terms and words worth excluding, and the converting terms worth adding."""

    wasteful_terms: list[Result]
    wasteful_words: list[Result]
    new_converting_terms: list[Result]


def search_term_advice(report: pl.DataFrame, conversion_value: float | None, language: str) -> Advice:
    """Judge a frame with `keyword, clicks, cost, conversions, added, excluded` as a review would."""
    unknown = dict.fromkeys([*PLACE, "keyword"], pl.String) | {"start": pl.Date, "end": pl.Date}
    rows = report.select(
        pl.col("clicks", "cost", "conversions").cast(pl.Float64),
        "added",
        "excluded",
        *(pl.lit(None, kind).alias(name) for name, kind in unknown.items()),
        term="keyword",
        impressions=pl.lit(None, pl.Float64),
        value=pl.lit(None, pl.Float64),
        is_product=False,
    )
    traffic = Traffic.of(rows, ["term"], language, CONVERSION_LAG)
    keywords, excluded = (rows.filter(mark)["term"].to_list() for mark in ("added", "excluded"))
    evidence, tested = valued(traffic, Goal.of(traffic, conversion_value, None), keywords)
    waste = find_waste(evidence, keywords) if evidence and tested and tested.supports_negatives else []
    clicks, cost, conversions = map(traffic.column, ("clicks", "cost", "conversions"))

    def result(text: str, items: Ids) -> Result:
        sums = [float(column[items].sum()) for column in (clicks, cost, conversions)]
        return text, round(sums[0]), round(sums[1], 2), round(sums[2], 2)

    new = traffic.items.filter(pl.col("conversions") > 0, ~pl.col("text").is_in([*keywords, *excluded]))
    new = new.sort("conversions", descending=True, maintain_order=True)
    return Advice(
        [result(b.text, b.items) for b in waste if b.match == EXACT and b.text not in excluded],
        [result(b.text, b.items) for b in waste if b.match != EXACT],
        [result(text, np.array([item])) for item, text in new.select("item", "text").iter_rows()],
    )
