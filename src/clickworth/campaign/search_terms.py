"""What a search-term report shows: terms and words that waste money, and terms that deserve a keyword."""

import polars as pl

from clickworth.campaign.plan import SearchTermAdvice, TermResult
from clickworth.text.stopwords import stop_words

# Before its own clicks count, each term is credited with one conversion at the account's rate.
_PRIOR_CONVERSIONS = 1.0
_MIN_CLICKS = 10
_TERM_CERTAINTY = 0.9
# A word blocks searches that were never seen, and there are many words to be unlucky with.
_WORD_CERTAINTY = 0.97
_MIN_TERMS_WITH_WORD = 3
# Without a conversion's value, a term wastes money if a conversion costs this many times the account's.
_TOLERATED_COST = 2.0
_RESULTS = ("clicks", "cost", "conversions")


def review_search_terms(
    report: pl.DataFrame, conversion_value: float | None, language: str
) -> SearchTermAdvice:
    """`report` has `keyword, clicks, cost, conversions, added, excluded`, and at least one conversion."""
    terms = report.with_columns(pl.col(_RESULTS).fill_null(0)).filter(pl.col("clicks") > 0)
    clicks, cost, conversions = terms.select(pl.col(_RESULTS).sum()).row(0)
    if not (cost and conversions):
        return SearchTermAdvice()
    account_rate = conversions / clicks
    tolerated = conversion_value or _TOLERATED_COST * cost / conversions
    open_terms = terms.filter(~pl.col("excluded"))
    by_word = (
        terms.with_columns(pl.col("keyword").str.split(" ").list.unique())
        .explode("keyword")
        .filter(~pl.col("keyword").is_in(stop_words(language)), pl.col("keyword").str.contains(r"\p{L}{2}"))
        .group_by("keyword")
        .agg(pl.col(_RESULTS).sum(), terms=pl.len())
        # A word that is part of any converting search must stay open.
        .filter(pl.col("terms") >= _MIN_TERMS_WITH_WORD, pl.col("conversions") == 0)
    )
    wasteful = _wasteful(open_terms, account_rate, tolerated, _TERM_CERTAINTY)
    new = open_terms.filter(pl.col("conversions") > 0, ~pl.col("added")).join(wasteful, "keyword", "anti")
    return SearchTermAdvice(
        _results(wasteful, "cost"),
        _results(_wasteful(by_word, account_rate, tolerated, _WORD_CERTAINTY), "cost"),
        _results(new, "conversions"),
    )


def _wasteful(rows: pl.DataFrame, account_rate: float, tolerated: float, certainty: float) -> pl.DataFrame:
    """Rows that very probably convert both worse than the account and too rarely to pay for their clicks."""
    from scipy.special import gammainc

    rows = rows.filter(pl.col("clicks") >= _MIN_CLICKS)
    clicks, cost, conversions = (rows[name].to_numpy() for name in _RESULTS)
    needed_rate = (cost / clicks / tolerated).clip(max=account_rate)
    # The posterior of a conversion rate under a gamma prior and Poisson counts.
    chance = gammainc(
        _PRIOR_CONVERSIONS + conversions, needed_rate * (_PRIOR_CONVERSIONS / account_rate + clicks)
    )
    return rows.filter(chance >= certainty)


def _results(rows: pl.DataFrame, largest_first: str) -> tuple[TermResult, ...]:
    ordered = rows.sort(largest_first, "keyword", descending=[True, False]).select("keyword", *_RESULTS)
    return tuple(
        TermResult(t, round(n), round(cost, 2), round(won, 2)) for t, n, cost, won in ordered.iter_rows()
    )
