"""Headline results as they are printed, and a chart of running tests."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.errors import ClickworthError
from clickworth.headlines.experiments.advice import Summary, chance
from clickworth.headlines.experiments.readout import Readout
from clickworth.rendering.html import render
from clickworth.storage import write_atomically

_log = logging.getLogger(__name__)
_MOST_TESTS = 200
_WIDTH, _HEIGHT = 400, 44
_SHARES = {
    **dict.fromkeys(["pairs", "significant", "expected_loss"], ".1%"),
    **dict.fromkeys(["lift", "expected_lift"], "+.1%"),
    "next_share": ".0%",
}


def _share(row: dict[str, Any], name: str) -> str:
    value, low, high, form = row[name], row.get(f"{name}_low"), row.get(f"{name}_high"), _SHARES[name]
    if value is None:
        return ""
    return f"{value:{form}}" if low is None else f"{value:{form}} ({low:{form}} to {high:{form}})"


def for_reading(frame: pl.DataFrame) -> pl.DataFrame:
    """Write shares as percentages, each with its interval in the same cell."""
    rows = frame.rows(named=True)
    cells = {name: [_share(row, name) for row in rows] for name in _SHARES if name in frame.columns}
    if "chance_best" in frame.columns:
        cells["chance_best"] = [chance(row["chance_best"]) for row in rows]
    return frame.with_columns(pl.DataFrame(cells)).select(pl.exclude("^.*_(low|high)$", "more_impressions"))


def write_chart(readout: Readout, path: str | Path) -> None:
    """Save a page that needs no network, with each test's advice and each arm's likely rates."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ClickworthError(f"The chart is a web page. End {Path(path).name!r} in .html.")
    arms = readout.arms.with_row_index("row")
    tests = arms.partition_by([name for name in ("test_id", "image_id") if name in arms.columns])
    if len(tests) > _MOST_TESTS:
        _log.warning("The chart shows the first %d of %d tests.", _MOST_TESTS, len(tests))
    drawn = [
        _test(test, summary, readout.rate_quantiles[test["row"]], readout.metric == "revenue")
        for test, summary in zip(tests[:_MOST_TESTS], readout.tests, strict=False)
    ]
    page = render(
        "headlines/report.html", tests=drawn, total=len(tests), width=_WIDTH, height=_HEIGHT, readout=readout
    )
    write_atomically(Path(path), page.encode())


def _test(
    arms: pl.DataFrame, summary: Summary, quantiles: NDArray[np.float64], is_money: bool
) -> dict[str, Any]:
    low, high = quantiles[:, 2].min(), quantiles[:, -3].max()  # an arm with few clicks has a very long tail
    pad = (high - low) * 0.2
    rates = np.linspace(max(low - pad, 0), min(high + pad, np.inf if is_money else 1), _WIDTH // 2 + 1)
    rows = for_reading(arms).rows(named=True)
    return {
        "arms": [row | {"curve": _curve(q, rates)} for row, q in zip(rows, quantiles, strict=True)],
        "ticks": _ticks(rates[0], rates[-1], is_money),
        "summary": summary,
    }


def _curve(quantiles: NDArray[np.float64], rates: NDArray[np.float64]) -> str:
    """Draw a smooth density through the quantiles, as the points of a polygon."""
    blur = max(np.ptp(np.percentile(quantiles, [25, 75])) / 4, rates[1] - rates[0])
    density = np.exp(-(((rates[:, None] - quantiles) / blur) ** 2) / 2).sum(axis=1)
    points = zip(
        np.linspace(0, _WIDTH, len(rates)), _HEIGHT - density / density.max() * (_HEIGHT - 4), strict=True
    )
    return f"0,{_HEIGHT} {' '.join(f'{x:.0f},{y:.1f}' for x, y in points)} {_WIDTH},{_HEIGHT}"


def _ticks(low: float, high: float, is_money: bool) -> list[tuple[float, str]]:
    """Pick round rates, each with its place as a percentage of the width."""
    power = 10 ** np.floor(np.log10((high - low) / 5))
    step = next(power * size for size in (1, 2, 5, 10) if (high - low) / (power * size) <= 5)
    rates = np.arange(np.ceil(low / step), high / step) * step
    labels = [f"{rate * 1000:.6g}" if is_money else f"{rate * 100:.6g}%" for rate in rates]
    return [
        (round((rate - low) / (high - low) * 100, 2), label)
        for rate, label in zip(rates, labels, strict=True)
    ]
