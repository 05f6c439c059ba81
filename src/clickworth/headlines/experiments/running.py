"""Reading a table of running tests into counts for each period and arm."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.errors import ClickworthError, Message
from clickworth.headlines import columns as shared
from clickworth.headlines.cleaning import unescaped
from clickworth.headlines.columns import arm_rows, counts_in, headlines_in, tests_in
from clickworth.headlines.experiments.cumulative import (
    POSSIBLE,
    SURE,
    Counts,
    increments,
    running_total_log_odds,
)
from clickworth.tables import Column, Table, TableSource, read_table
from clickworth.tables.table import ROW
from clickworth.tables.times import utc_times

MAX_ARMS = 200
SALES = ("conversions", "revenue")

_log = logging.getLogger(__name__)
_COLUMNS = (
    *(shared.HEADLINE, *shared.AD_HEADLINES, *shared.PLACES, shared.IMAGE, shared.IMPRESSIONS, shared.CLICKS),
    Column("period", ("batch", "day", "date", "hour", "week", "month", "reporting ends", "as of", "datum")),
    Column("planned_share", ("planned split", "planned", "allocation", "traffic share", "weight")),
    Column("conversions", ("conv", "purchases", "website purchases", "orders", "leads", "signups")),
    Column(
        "revenue",
        ("conv value", "conversion value", "total conv value", "purchases conversion value", "total revenue"),
    ),
)


@dataclass(frozen=True)
class RunningTest:
    """One test's counts. Arms are in alphabetical order, so the order of a file's rows changes nothing."""

    test_id: str
    image_id: str | None
    headlines: list[str]
    impressions: Counts
    """A row for each period, a column for each arm; so too `clicks`, `planned` and each of `sales`."""
    clicks: Counts
    planned: Counts | None
    sales: Mapping[str, Counts] = field(default_factory=dict)
    """`conversions` and `revenue`, where the table has them."""
    is_ad_report: bool = False
    """Whether an ad platform chose how often to show each arm."""
    as_running_totals: "RunningTest | None" = None
    """The other reading, where rows that were added up might be running totals."""


def read_running(
    source: TableSource, columns: Mapping[str, str] | None, cumulative: bool | None = None
) -> list[RunningTest]:
    """Read the tests of a table. Arms compete within one test and one image.

    `cumulative` says whether an arm's rows are running totals or add up. By default the counts decide.
    """
    table = arm_rows(read_table(source, _COLUMNS, overrides=columns, one_of=shared.COUNTED_FORMS), columns)
    if table.frame.is_empty():
        raise ClickworthError(f"{table.source} has no headlines below its header.")
    rows = counts_in(table).with_columns(
        tests_in(table, pool_lone=False).fill_null("1"),
        table.text("image_id"),
        table.text("headline"),
        *(table.numbers(name).fill_null(0) for name in SALES if name in table),
        cleaned=headlines_in(table),
        period=_period_order(table),
        planned=_planned_shares(table),
    )
    if cumulative is None and "cumulative" in table.headers["impressions"].lower():
        cumulative = True
    parts = _with_one_spelling(rows).partition_by("test_id", "image_id")
    return [_test(part, table, cumulative) for part in parts]


def _period_order(table: Table) -> pl.Series:
    """Number the periods by time, else by the number in their names, else as the file lists them."""
    names = table.text("period")
    with suppress(ClickworthError):
        if "period" in table and (times := utc_times(table, "period")).n_unique() == names.n_unique():
            return times.rank("dense").fill_null(0)
    numbers = names.str.extract(r"^\D*(\d{1,15})\D*$").cast(pl.Int64)
    if not numbers.has_nulls() and numbers.n_unique() == names.n_unique():
        return numbers
    return table.frame.select(pl.col(ROW).min().over(names)).to_series()


def _planned_shares(table: Table) -> pl.Series:
    shares = table.numbers("planned_share")
    table.reject(shares < 0, "planned_share", "is not a share of the traffic")
    return shares


def _with_one_spelling(rows: pl.DataFrame) -> pl.DataFrame:
    """Make one arm of spellings that read alike. Bold and plain stay two if they ran side by side."""
    rows = rows.with_columns(marked=pl.Series([unescaped(text) for text in rows["headline"]]))
    side_by_side = pl.col("marked").n_unique().over("test_id", "image_id", "cleaned", "period") > 1
    rows = rows.with_columns(is_tested=side_by_side).with_columns(
        arm=pl.when(pl.col("is_tested").any().over("test_id", "cleaned")).then("marked").otherwise("cleaned")
    )
    plainest = pl.col("headline").sort_by(pl.col("headline").str.len_bytes(), "headline").first()
    return rows.with_columns(plainest.over("test_id", "arm"))


def _test(rows: pl.DataFrame, table: Table, cumulative: bool | None) -> RunningTest:
    test_id = rows["test_id"][0]
    subject = f"{table.source}: test {test_id!r}"
    headlines, arm = np.unique(rows["headline"].to_numpy(), return_inverse=True)
    if len(headlines) > MAX_ARMS:
        raise ClickworthError(f"{subject} has more than {MAX_ARMS} arms. Name each test in a test_id column.")
    has_plan = rows["planned"].null_count() < rows.height
    if has_plan and rows["planned"].has_nulls():
        raise ClickworthError(f"{subject} has a planned share on some rows only. Fill in all.")
    period = np.unique(rows["period"].to_numpy(), return_inverse=True)[1]
    is_undated = rows.height > len(headlines) and not period.any()
    if rows.height == len(headlines):  # a date then says when the arm was made, and the counts are totals
        period = np.zeros_like(period)
    elif is_undated:  # totals may have been pasted below each other
        period = rows.select(pl.int_range(pl.len()).over("headline")).to_series().to_numpy()

    def grid(values: pl.Series, combine: np.ufunc = np.add) -> Counts:
        cells = np.zeros((period.max() + 1, len(headlines)))
        combine.at(cells, (period, arm), values.fill_null(0).to_numpy())
        return cells

    def test(counts: dict[str, Counts], planned: Counts) -> RunningTest:
        return RunningTest(
            test_id,
            rows["image_id"][0],
            headlines.tolist(),
            np.maximum(counts["impressions"], counts["clicks"]),
            counts["clicks"],
            planned if has_plan else None,
            sales={name: counts[name] for name in SALES if name in counts},
            is_ad_report=any(name in table for name in ("ad_group", "asset_type", "headline_1")),
        )

    counts = {name: grid(rows[name]) for name in ("impressions", "clicks", *SALES) if name in rows}
    planned = grid(rows["planned"], np.maximum)
    if not period.any():
        return test(counts, planned)
    listed = grid(rows["headline"].is_not_null()) > 0
    totals = {name: _carried_forward(cells, listed) for name, cells in counts.items()}
    as_running = test({name: increments(cells) for name, cells in totals.items()}, planned)
    log_odds = -np.inf
    if cumulative is None and (listed.sum(axis=0) > 1).sum() >= min(len(headlines), 2):
        log_odds = running_total_log_odds(totals["impressions"], totals["clicks"])
    if log_odds > SURE:
        note = "{subject} holds running totals, so they were not added up. If not, turn {@cumulative} off."
        _log.warning(Message(note, subject=subject))
    if cumulative or log_odds > SURE:
        return as_running
    if is_undated:
        _log.info("%s lists some arms more than once. Their rows were added up.", subject)
        counts = {name: cells.sum(axis=0, keepdims=True) for name, cells in counts.items()}
        planned = planned.max(axis=0, keepdims=True)
    return replace(test(counts, planned), as_running_totals=as_running if log_odds > POSSIBLE else None)


def _carried_forward(totals: Counts, listed: NDArray[np.bool_]) -> Counts:
    """Give an arm its last running total in the periods that do not list it."""
    last = np.maximum.accumulate(listed * np.arange(len(listed))[:, None])
    return np.take_along_axis(totals, last, axis=0)
