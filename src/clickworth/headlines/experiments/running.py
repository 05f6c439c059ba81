"""The counts of running tests."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.errors import ClickworthError
from clickworth.headlines import columns as shared
from clickworth.headlines.columns import (
    counts_in,
    headlines_in,
    tests_in,
    without_other_assets,
    without_totals,
)
from clickworth.tables import Column, Table, TableSource, read_table

Counts = NDArray[np.float64]
MAX_ARMS = 200

_log = logging.getLogger(__name__)
_COLUMNS = (
    *(shared.HEADLINE, *shared.PLACES, shared.IMAGE, shared.IMPRESSIONS, shared.CLICKS),
    Column("period", ("batch", "day", "date", "hour", "week")),
    Column("planned_share", ("planned split", "planned", "allocation", "traffic share", "weight")),
)
# From so many periods, counts that only ever rise earn a warning; from so many, a refusal.
_DOUBTFUL_RISE, _SURE_RISE = 3, 5
# A last period that adds this share of the count is a test being ramped up.
_RAMP = 0.4


@dataclass(frozen=True)
class RunningTest:
    """Arms in alphabetical order, so that the order of a file's rows changes nothing."""

    test_id: str
    image_id: str | None
    headlines: list[str]
    impressions: Counts
    """A row for each period, a column for each arm; so too `clicks` and `planned`."""
    clicks: Counts
    planned: Counts | None


def read_running(source: TableSource, columns: Mapping[str, str] | None) -> list[RunningTest]:
    """An arm's rows add up. Arms compete within one test and one image."""
    needed = [["headline", "impressions", "clicks"]]
    table = read_table(source, _COLUMNS, overrides=columns, one_of=needed)
    table = without_other_assets(without_totals(table))
    if table.frame.is_empty():
        raise ClickworthError(f"{table.source} has no headlines below its header.")
    headlines_in(table)
    rows = counts_in(table).with_columns(
        tests_in(table).fill_null("1"),
        table.text("image_id"),
        table.text("headline"),
        table.text("period").fill_null(""),
        planned=_planned_shares(table),
    )
    # Spellings that look alike are one arm. Markup is kept, as bold against plain may be the test.
    look = pl.col("headline").str.normalize("NFC").str.replace_all(r"\s+", " ")
    rows = rows.with_columns(pl.col("headline").min().over("test_id", look))
    if rows.select("test_id", "image_id", "headline", "period").is_duplicated().any():
        _log.info("%s lists some arms more than once. Their rows were added up.", table.source)
    return [_test(part, table.source) for part in rows.partition_by("test_id", "image_id")]


def _planned_shares(table: Table) -> pl.Series:
    shares = table.numbers("planned_share")
    table.reject(shares < 0, "planned_share", "is not a share of the traffic")
    return shares


def _test(rows: pl.DataFrame, source: str) -> RunningTest:
    test_id = rows["test_id"][0]
    headlines, arm = np.unique(rows["headline"].to_numpy(), return_inverse=True)
    # With one row for each arm, a date says when it was made, and the counts are totals.
    dates = rows["period"].to_numpy() if rows.height > len(headlines) else np.zeros(rows.height)
    periods, period = np.unique(dates, return_inverse=True)
    if len(headlines) > MAX_ARMS:
        raise ClickworthError(
            f"{source}: test {test_id!r} has more than {MAX_ARMS} arms. Name each test in a test_id column."
        )
    impressions, clicks, planned = np.zeros((3, len(periods), len(headlines)))
    np.add.at(impressions, (period, arm), rows["impressions"].to_numpy())
    np.add.at(clicks, (period, arm), rows["clicks"].to_numpy())
    _check_for_running_totals(impressions, clicks, f"{source}: the counts of test {test_id!r}")
    has_plan = rows["planned"].null_count() < rows.height
    if has_plan and rows["planned"].has_nulls():
        raise ClickworthError(
            f"{source}: test {test_id!r} has a planned share on some rows only. Fill in all."
        )
    np.maximum.at(planned, (period, arm), rows["planned"].fill_null(0).to_numpy())
    return RunningTest(
        test_id, rows["image_id"][0], headlines.tolist(), impressions, clicks, planned if has_plan else None
    )


def _check_for_running_totals(impressions: Counts, clicks: Counts, subject: str) -> None:
    """Adding up running totals would count the same readers many times, and call false winners."""
    order = np.argsort(impressions.sum(axis=1))
    totals = impressions.sum(axis=1)[order]
    if len(totals) < _DOUBTFUL_RISE or totals[-1] <= 2 * totals[0]:
        return
    rising = (np.diff(impressions[order], axis=0) > 0).all() and (np.diff(clicks[order], axis=0) >= 0).all()
    # Periods are sorted as text, so "10" and the turn of a month may be out of place.
    if not rising or (np.diff(order) > 0).mean() <= 0.7:
        return
    remedy = "Give each period's own counts, or one row of totals for each arm."
    if len(totals) >= _SURE_RISE and totals[-1] - totals[-2] < _RAMP * totals[-1]:
        raise ClickworthError(f"{subject} look like running totals, which must not be added up. {remedy}")
    _log.warning("%s only ever rise. If they are running totals, this readout is wrong. %s", subject, remedy)
