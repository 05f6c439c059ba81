"""What the advertiser's export knows besides prices."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from clickworth.campaign.budget.pricing import Pricing
from clickworth.campaign.plan import SearchTermAdvice, TermResult
from clickworth.text.phrases import close_variant

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Account:
    """What the advertiser's exports say of their running account."""

    volumes: Mapping[str, float | None] = field(default_factory=dict)
    """Every keyword of the export, with its searches a month where it gives them."""
    conversions: Mapping[str, float] = field(default_factory=dict)
    """Of those that have converted."""
    excluded: tuple[str, ...] = ()
    """Search terms that the account already has a negative for."""
    advice: SearchTermAdvice | None = None
    protected: tuple[str, ...] = ()
    """Its live keywords and converting searches."""


def read_account(pricing: Pricing, conversion_value: float | None, language: str) -> Account:
    """Gather the volumes and the results that came with the prices."""
    if (export := pricing.prices.export) is None:
        return Account(pricing.volumes())
    frame = export.frame.with_columns(pl.col("cost") * pricing.rate)
    wanted = frame.filter(~pl.col("excluded"))
    advice = None
    if export.is_search_terms and frame["conversions"].sum():
        from clickworth.review.advice import search_term_advice

        findings = search_term_advice(frame, conversion_value, language)
        advice = SearchTermAdvice(*(tuple(TermResult(*row) for row in rows) for rows in findings))
    elif export.is_search_terms:
        _log.info("%s shows no conversions, so none of its search terms is judged.", export.source)
    converted = wanted.filter("converted").select("keyword", pl.col("conversions").fill_null(0))
    # A negative for one wording does not speak against another that converts.
    proven = {close_variant(term, language) for term in converted["keyword"]}
    is_live = pl.col("added") if export.is_search_terms else pl.col("clicks").is_not_null()
    return Account(
        pricing.volumes(),
        dict(converted.iter_rows()),
        tuple(
            term
            for term in frame.filter("excluded")["keyword"]
            if close_variant(term, language) not in proven
        ),
        advice,
        tuple(frame.filter(pl.col("converted") | is_live)["keyword"]),
    )
