"""What an account spent and earned: in all, by campaign and over time."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from clickworth.platforms.account import Account
from clickworth.platforms.layouts import says
from clickworth.platforms.reports import RESULTS, known_sum

_LONGEST_COMPARISON, _MOST_DAYS_SHOWN = 28, 35
# A report rounds each row, and so its total differs a little from their sum.
_ROUNDING = 0.005


@dataclass(frozen=True)
class Results:
    """Results under a label. What the reports do not show is None."""

    label: str
    impressions: float | None = None
    clicks: float | None = None
    cost: float | None = None
    conversions: float | None = None
    value: float | None = None

    @classmethod
    def of(cls, label: str, rows: pl.DataFrame) -> "Results":
        return cls(label, *rows.select(map(known_sum, RESULTS)).row(0))

    @property
    def cpa(self) -> float | None:
        return self.cost / self.conversions if self.cost and self.conversions else None

    @property
    def roas(self) -> float | None:
        return self.value / self.cost if self.value and self.cost else None


@dataclass(frozen=True)
class Overview:
    """The figures at the top of a review."""

    total: Results
    """All that the reports cover. It is their own Total row where they have one."""
    listed: Results
    """The rows of the search-term reports, or else of the keyword reports. All below is of these."""
    hidden: Results | None
    """The searches that the platform sums up as "Other search terms"."""
    stated: tuple[Results, ...]
    """The reports' own Total rows."""
    start: date | None
    end: date | None
    by_place: tuple[Results, ...]
    """By campaign, or by ad group if there is one campaign. The costliest first."""
    over_time: tuple[Results, ...]
    comparison: tuple[Results, Results] | None
    """The period before the last, and the last."""
    cut_short: tuple[str, ...]
    """The reports whose rows add up to none of their totals."""


def overview_of(account: Account) -> Overview:
    """Add up the search terms, or the keywords if there are no search terms. They are the same clicks."""
    has_terms = not account.terms.is_empty()
    rows = account.terms if has_terms else account.keywords
    totals = account.totals.filter(is_search_terms=has_terms)
    hidden = totals.filter(says("label", "other_terms"))
    labelled = totals.partition_by("label", as_dict=True)
    stated = tuple(Results.of(label, part) for (label,), part in labelled.items())
    total = Results.of("Total", pl.concat([rows.select(RESULTS), hidden.select(RESULTS)]))
    dated = rows.drop_nulls(["start", "end"])
    start, end = dated.select(pl.min("start"), pl.max("end")).row(0)
    return Overview(
        total=next((row for row in stated if _agree(row.cost, total.cost)), total),
        listed=Results.of("Listed", rows),
        hidden=Results.of(hidden["label"][0], hidden) if hidden.height else None,
        stated=stated,
        start=start,
        end=end,
        by_place=_by_place(rows),
        over_time=_over_time(dated),
        comparison=_comparison(dated),
        cut_short=_cut_short(totals),
    )


def _agree(stated: float | None, own: float | None) -> bool:
    return bool(stated and own and abs(stated - own) <= _ROUNDING * stated)


def _cut_short(totals: pl.DataFrame) -> tuple[str, ...]:
    cost, listed, is_hidden = pl.col("cost"), pl.col("listed"), says("label", "other_terms")
    with_hidden = listed + cost.filter(is_hidden).sum().over("source")
    gap = pl.min_horizontal((cost - listed).abs(), (cost - with_hidden).abs()) / cost
    gaps = totals.with_columns(gap=gap).filter(cost > 0, ~is_hidden)
    return tuple(gaps.filter(pl.min("gap").over("source") > _ROUNDING)["source"].unique(maintain_order=True))


def _by_place(rows: pl.DataFrame) -> tuple[Results, ...]:
    level = "campaign" if rows["campaign"].drop_nulls().n_unique() > 1 else "ad_group"
    sums = rows.drop_nulls(level).group_by(level).agg(*map(known_sum, RESULTS)).filter(pl.col("cost") > 0)
    return tuple(Results(*row) for row in sums.sort("cost", level, descending=[True, False]).iter_rows())


def _over_time(rows: pl.DataFrame) -> tuple[Results, ...]:
    """Many days are shown as whole weeks, counted back from the last."""
    if rows.is_empty():
        return ()
    if _is_daily(rows) and rows["start"].n_unique() > _MOST_DAYS_SHOWN:
        age = (pl.col("start").max() - pl.col("start")).dt.total_days()
        week = pl.col("start").max() - pl.duration(days=age // 7 * 7 + 6)
        rows = rows.filter(week >= pl.col("start").min()).with_columns(start=week)
    sums = rows.group_by("start").agg(*map(known_sum, RESULTS)).sort("start")
    return (
        tuple(Results(f"{day.day} {day:%b}", *row) for day, *row in sums.iter_rows())
        if sums.height > 1
        else ()
    )


def _comparison(rows: pl.DataFrame) -> tuple[Results, Results] | None:
    spans = rows.select("start", "end").unique().sort("end", "start").rows()
    if len(spans) < 2:
        return None
    if _is_daily(rows):
        last = spans[-1][1]
        days = min(((last - spans[0][0]).days + 1) // 2, _LONGEST_COMPARISON)
        days -= days % 7 if days > 7 else 0
        spans = [(last - timedelta(back + days - 1), last - timedelta(back)) for back in (days, 0)]
    if spans[-2][1] >= spans[-1][0]:
        return None
    before, after = (
        Results.of(period_label(start, end), rows.filter(pl.col("start") >= start, pl.col("end") <= end))
        for start, end in spans[-2:]
    )
    return before, after


def _is_daily(rows: pl.DataFrame) -> bool:
    return bool((rows["start"] == rows["end"]).all())


def period_label(start: date, end: date) -> str:
    """Name a run of days.

    >>> period_label(date(2026, 7, 1), date(2026, 8, 31))
    '1 Jul to 31 Aug 2026'
    """
    first = f"{start.day} {start:%b}" + ("" if start.year == end.year else f" {start.year}")
    return ("" if start == end else f"{first} to ") + f"{end.day} {end:%b %Y}"
