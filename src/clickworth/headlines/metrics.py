"""How well scores order the headlines of each test, with intervals from resampling whole tests."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.headlines.history import History, Scores
from clickworth.stats import bootstrap, interval

COIN, LONGEST = "coin", "longest headline"
CANNOT_TELL = "cannot tell apart"
_SIGNIFICANT = 1.959964
# Resampling a handful of tests gives intervals that are far too narrow.
_LEAST_TESTS = 10


@dataclass(frozen=True)
class Accuracy:
    """The share of pairs that a model put in the right order on held-out tests, with its 95% interval.

    >>> Accuracy(pairs=0.58, low=0.47, high=0.69, tests=40).beats_coin
    False
    """

    pairs: float | None
    low: float | None
    high: float | None
    tests: int

    @property
    def beats_coin(self) -> bool:
        """Whether the whole interval lies above 50%. Under ten tests give no interval."""
        return self.low is not None and self.low > 0.5


def accuracy_of(results: pl.DataFrame, method: str) -> Accuracy:
    """Pick one method's accuracy from what `compare` found."""
    return Accuracy(
        *results.filter(method=str(method)).select("pairs", "pairs_low", "pairs_high", "tests").row(0)
    )


def trivial_scores(history: History) -> dict[str, Scores]:
    """Score by the two rules that any model must beat."""
    lengths = np.array([len(headline) for headline in history.headlines], np.float64)
    return {LONGEST: lengths, COIN: np.zeros_like(lengths)}


def compare(history: History, scores: Mapping[str, Scores]) -> pl.DataFrame:
    """Give a row for each method. The first is the model, with which `against_model` compares the others."""
    tallies = {method: _tallies(history, values) for method, values in scores.items()}
    first = next(iter(tallies.values()))["pairs"]
    rows: list[dict[str, object]] = []
    for method, tally in tallies.items():
        row: dict[str, object] = {"method": method}
        for name, sums in tally.items():
            row |= zip((name, f"{name}_low", f"{name}_high"), _ratio(sums), strict=True)
        _, low, high = _ratio(tally["pairs"] - first * [1, 0])
        verdict = "worse" if high < 0 else "better" if low > 0 else CANNOT_TELL
        rows.append(row | {"against_model": verdict if rows else None, "tests": len(first)})
    return pl.DataFrame(rows, schema_overrides={"against_model": pl.String}).fill_nan(None)


def remarks(results: pl.DataFrame) -> list[str]:
    """Put what `compare` found into words."""
    model, *others = results.iter_rows(named=True)
    if model["pairs"] is None:
        return ["The held-out tests have no winners, so the model could not be checked."]
    ends = "" if model["pairs_low"] is None else f" ({model['pairs_low']:.1%} to {model['pairs_high']:.1%})"
    share = f"{model['pairs']:.1%}{ends}"
    rivals = ", ".join(f"{other['method']} {other['pairs']:.1%}" for other in others)
    lines = [f"Pairs in the right order, on {model['tests']:,} held-out tests: {share}; {rivals}."]
    if alike := [other["method"] for other in others if other["against_model"] == CANNOT_TELL]:
        lines.append(f"This data cannot tell the model apart from: {', '.join(alike)}.")
    return lines


def _tallies(history: History, scores: Scores) -> dict[str, NDArray[np.float64]]:
    """Give each metric's numerator and denominator for each test. A tie in scores counts as a toss."""
    pairs = history.decided
    pairs = pairs.with_columns(right=(np.sign(scores[pairs["better"]] - scores[pairs["worse"]]) + 1) / 2)
    picked = pl.col("outcome").filter(pl.col("score") == pl.col("score").max()).mean()
    picks = (
        history.entries.with_columns(score=scores)
        .filter(pl.col("clicks").is_not_null(), pl.len().over("group") > 1)
        .group_by("test", "group", maintain_order=True)
        .agg(gain=picked - pl.col("outcome").mean(), base=pl.col("outcome").mean())
    )
    tallies = {
        "pairs": pairs.select("test", "right", base=1.0),
        "significant": pairs.filter(pl.col("z") > _SIGNIFICANT).select("test", "right", base=1.0),
        "lift": picks.drop("group"),
    }
    return {
        name: t.group_by("test").sum().sort("test").drop("test").to_numpy() for name, t in tallies.items()
    }


def _ratio(sums: NDArray[np.float64]) -> tuple[float, float, float]:
    """Give the ratio of the two columns' totals, and its 95% interval."""
    if not sums[:, 1].any():
        return np.nan, np.nan, np.nan
    ratio = float(sums[:, 0].sum() / sums[:, 1].sum())
    if len(sums) < _LEAST_TESTS:
        return ratio, np.nan, np.nan
    totals = bootstrap(lambda counts: counts @ sums, len(sums))
    low, high = interval(totals[:, 0] / np.maximum(totals[:, 1], 1e-12))
    return ratio, float(low), float(high)
