"""A report's rows, gathered into one line for each search term or keyword."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import isotonic_regression
from scipy.sparse import csc_array
from scipy.special import gammaincc

from clickworth.platforms.layouts import says
from clickworth.platforms.reports import RESULTS, known_sum
from clickworth.review.wording import Ids, Wording
from clickworth.stats import Floats

CONVERSION_LAG = 7
"""The days within which 95% of conversions are taken to follow their click."""
_RECENT_DAYS = 30
_SIGNIFICANCE = 0.02


class Sums(NamedTuple):
    """Each item's results. Clicks and cost count only as far as their conversions have arrived."""

    clicks: Floats
    cost: Floats
    conversions: Floats
    value: Floats


@dataclass(frozen=True)
class Traffic:
    """Search terms or keywords, here called items, with the report's rows that they come from."""

    rows: pl.DataFrame
    """The report's rows, with their `item`, and the share of their conversions that has `arrived`."""
    items: pl.DataFrame
    """`text`, its results, and the `platform, campaign, ad_group` where it spent most; costliest first."""
    language: str

    @classmethod
    def of(cls, rows: pl.DataFrame, keys: Sequence[str], language: str, lag: float) -> "Traffic":
        """Rows that agree in `keys`, the first of which is the text, are one item."""
        first = [name for name in ("platform", "campaign", "ad_group", "is_product") if name in rows]
        ordered = rows.sort("cost", descending=True, nulls_last=True, maintain_order=True)
        items = (
            ordered.group_by(keys)
            .agg(*(pl.first(name) for name in first if name not in keys), *map(known_sum, RESULTS))
            .sort("cost", *keys, descending=[True] + [False] * len(keys), nulls_last=True)
            .with_row_index("item")
        )
        rows = rows.join(items.select("item", *keys), keys, nulls_equal=True, maintain_order="left")
        return cls(rows.with_columns(arrived=_arrived(rows, lag)), items.rename({keys[0]: "text"}), language)

    @cached_property
    def wording(self) -> Wording:
        """The items' words. A product's code has none."""
        is_product = pl.col("is_product") if "is_product" in self.items else pl.lit(False)
        texts = self.items.select(pl.when(is_product).then(pl.lit("asin")).otherwise("text"))
        return Wording.of(texts.to_series(), self.language)

    @cached_property
    def phrases(self) -> tuple[csc_array, Ids]:
        return self.wording.phrases()

    @cached_property
    def sums(self) -> Sums:
        return self.sums_of(self.rows)

    @cached_property
    def is_brand(self) -> np.typing.NDArray[np.bool_]:
        """Whether an item spends most in a campaign or group that is named for the brand."""
        name = pl.concat_str("campaign", "ad_group", separator=" ", ignore_nulls=True)
        return self.items.select(says(name, "brand") & ~says(name, "not_brand")).to_series().to_numpy()

    def column(self, name: str) -> Floats:
        """Give one of the items' results as reported, with zero for unknown."""
        return self.items[name].fill_null(0).to_numpy()

    def sums_of(self, rows: pl.DataFrame) -> Sums:
        """Add up some of the rows for each item."""
        # Amazon credits some orders to a row without a click.
        clicks = pl.max_horizontal("clicks", (pl.col("conversions") > 0).cast(pl.Float64))
        settled = rows.select(clicks * pl.col("arrived"), pl.col("cost") * pl.col("arrived"), *RESULTS[3:])
        item = rows["item"].to_numpy()
        sums = (np.bincount(item, cells.fill_null(0), self.items.height) for cells in settled)
        return Sums(*(part.astype(np.float64, copy=False) for part in sums))


def _arrived(rows: pl.DataFrame, lag: float) -> pl.Series:
    """Conversions are reported under the day of their click, so the last days of a report lack some.

    The report is taken to be downloaded the day after it ends. Where its last days show a greater lack than
    `lag` explains, that is used instead.
    """
    is_known = pl.col("conversions").is_not_null()
    last = pl.col("end").max().over("platform")
    rows = rows.select(
        "clicks",
        "conversions",
        youngest=(last - pl.col("end")).dt.total_days(),
        days=(pl.col("end") - pl.col("start")).dt.total_days() + 1,
    )
    scale, youngest, days = max(lag, 1e-6) / 3, pl.col("youngest") + 0.5, pl.col("days")
    missing = scale * ((-youngest / scale).exp() - (-(youngest + days) / scale).exp()) / days
    seen = pl.col("youngest").replace_strict(_recent_shares(rows.filter(is_known)), default=1.0)
    return rows.select(
        pl.when(is_known).then(pl.min_horizontal(1 - missing, seen)).otherwise(0.0)
    ).to_series()


def _recent_shares(rows: pl.DataFrame) -> dict[int, float]:
    """Give the recent periods that convert too rarely for chance, each with its share of the earlier rate."""
    periods = rows.drop_nulls("youngest").group_by("youngest").agg(pl.sum("clicks", "conversions"))
    periods = periods.filter(pl.col("clicks") > 0).sort("youngest")
    count = min(periods.height // 2, periods.filter(pl.col("youngest") < _RECENT_DAYS).height)
    recent, earlier = periods[:count], periods[count:]
    if not (count and earlier["conversions"].sum()):
        return {}
    rate = earlier["conversions"].to_numpy().sum() / earlier["clicks"].to_numpy().sum()
    seen, usual = recent["conversions"].to_numpy(), recent["clicks"].to_numpy() * rate
    fitted = isotonic_regression(seen / usual, weights=usual)
    is_short = gammaincc(fitted.x[fitted.blocks[:-1]] * fitted.weights + 1, fitted.weights) < _SIGNIFICANCE
    shares = np.where(np.repeat(is_short, np.diff(fitted.blocks)), fitted.x.clip(0.02), 1.0)
    return dict(zip(recent["youngest"], shares.tolist(), strict=True))
