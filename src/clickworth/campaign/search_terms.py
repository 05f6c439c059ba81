"""What a search-term report shows: terms and words that waste money, and terms that deserve a keyword."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from clickworth.campaign.plan import SearchTermAdvice, TermResult
from clickworth.text.phrases import close_variant, stemmer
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
# However cheap its clicks, so does one that should have had this many conversions and has none.
_MISSING_CONVERSIONS = 5
_RESULTS = ("clicks", "cost", "conversions")


def review_search_terms(
    report: pl.DataFrame, conversion_value: float | None, language: str
) -> SearchTermAdvice:
    """`report` has `keyword, clicks, cost, conversions, added, excluded`."""
    rows = report.with_columns(pl.col(_RESULTS).fill_null(0)).filter(pl.col("clicks") > 0)
    clicks, cost, conversions = rows.select(pl.col(_RESULTS).sum()).row(0)
    if not (cost and conversions):
        return SearchTermAdvice()
    judge = _Judge(
        conversions / clicks, conversion_value or _TOLERATED_COST * cost / conversions, bool(conversion_value)
    )
    # Close variants are one search, and share their luck.
    terms = _pooled(rows, lambda term: " ".join(sorted(close_variant(term, language)))).filter(
        ~pl.col("excluded")
    )
    each_word = rows.with_columns(pl.col("keyword").str.extract_all(r"\w+").list.unique()).explode("keyword")
    telling = each_word.filter(
        ~pl.col("keyword").is_in(stop_words(language)), pl.col("keyword").str.contains(r"\p{L}{2}")
    )
    # A word that is part of any converting search must stay open.
    by_word = _pooled(telling, stemmer(language)).filter(
        pl.col("terms") >= _MIN_TERMS_WITH_WORD, conversions=0
    )
    wasteful = judge.wasteful(terms, _TERM_CERTAINTY)
    new = terms.filter(pl.col("conversions") > 0, ~pl.col("added")).join(wasteful, "keyword", "anti")
    return SearchTermAdvice(
        _results(wasteful, "cost"),
        _results(judge.wasteful(by_word, _WORD_CERTAINTY), "cost"),
        _results(new, "conversions"),
    )


def _pooled(rows: pl.DataFrame, key: Callable[[str], str]) -> pl.DataFrame:
    """A row for each key, under its costliest wording."""
    return (
        rows.with_columns(key=pl.Series([key(text) for text in rows["keyword"]], dtype=pl.String))
        .sort("cost", "keyword", descending=[True, False])
        .group_by("key")
        .agg(pl.first("keyword"), pl.col(_RESULTS).sum(), pl.any("added"), pl.all("excluded"), terms=pl.len())
    )


@dataclass(frozen=True)
class _Judge:
    account_rate: float
    tolerated_cost: float
    knows_value: bool

    def wasteful(self, rows: pl.DataFrame, certainty: float) -> pl.DataFrame:
        """Rows that very probably convert worse than the account, and too rarely to pay for their clicks."""
        from scipy.special import gammainc

        # Without a conversion's value, nothing that converts can be shown to lose money.
        rows = rows.filter(pl.col("clicks") >= _MIN_CLICKS, (pl.col("conversions") == 0) | self.knows_value)
        clicks, cost, conversions = (rows[name].to_numpy() for name in _RESULTS)
        needed_rate = (cost / clicks / self.tolerated_cost).clip(max=self.account_rate)
        # The posterior of a conversion rate under a gamma prior and Poisson counts.
        exposure = _PRIOR_CONVERSIONS / self.account_rate + clicks
        cannot_pay = gammainc(_PRIOR_CONVERSIONS + conversions, needed_rate * exposure) >= certainty
        is_barren = (clicks * self.account_rate >= _MISSING_CONVERSIONS) & (not self.knows_value)
        return rows.filter(cannot_pay | is_barren)


def _results(rows: pl.DataFrame, largest_first: str) -> tuple[TermResult, ...]:
    ordered = rows.sort(largest_first, "keyword", descending=[True, False]).select("keyword", *_RESULTS)
    return tuple(
        TermResult(t, round(n), round(cost, 2), round(won, 2)) for t, n, cost, won in ordered.iter_rows()
    )
