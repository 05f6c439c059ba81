"""How good probabilities are, with intervals from resampling visitors."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from clickworth.stats import bootstrap, interval
from clickworth.visitors.network.vocabulary import Array
from clickworth.visitors.value.regression import log_losses

Curve = list[tuple[float, float]]
DRAWS = 200
_GAINS_SHARES = np.append(np.linspace(0, 0.1, 41)[:-1], np.linspace(0.1, 1, 46))
_CALIBRATION_GROUPS = 8


def compare(
    converts: Array, visitors: Array, predictions: Mapping[str, Array], baseline: str
) -> pl.DataFrame:
    """A row for each model. Differences from the baseline are paired; `low` and `high` bound 95%."""
    units = visitors.max() + 1
    figures = {}
    for name, probability in predictions.items():
        measure = _measure(converts, visitors, probability)
        figures[name] = np.vstack((measure(np.ones(units)), bootstrap(measure, units, DRAWS)))
    rows = []
    for name, found in figures.items():
        (area, loss, ratio), changes = found[0], found - figures[baseline]
        row = {"model": name, "roc_auc": area, "log_loss": loss, "predicted_over_actual": ratio}
        for key, change in (("auc_change", changes[:, 0]), ("loss_change", changes[:, 1])):
            low, high = interval(change[1:])
            row |= {key: change[0], f"{key}_low": low, f"{key}_high": high}
        rows.append(row)
    return pl.DataFrame(rows)


def with_interval(row: Mapping[str, float | None], key: str, form: str) -> str:
    """Write a row's figure with its `_low` and `_high` in brackets."""
    if row[key] is None:
        return ""
    return f"{row[key]:{form}} ({row[f'{key}_low']:{form}} to {row[f'{key}_high']:{form}})"


def gains(converts: Array, probability: Array) -> Curve:
    """Give the share of converters, or of any amount, that each top share of visitors holds."""
    _, level = np.unique(-probability, return_inverse=True)
    visitors, found = (np.append(0, np.bincount(level, w).cumsum()) for w in (None, converts))
    reached = np.interp(_GAINS_SHARES, visitors / visitors[-1], found / (found[-1] or 1))
    return list(zip(_GAINS_SHARES.tolist(), reached.tolist(), strict=True))


def calibration(converts: Array, probability: Array) -> Curve:
    """Predicted and actual rates, in groups that each expect as many converters."""
    order = np.argsort(probability, kind="stable")
    expected = probability[order].cumsum()
    groups = np.split(
        order, np.searchsorted(expected, np.linspace(0, expected[-1], _CALIBRATION_GROUPS + 1)[1:-1])
    )
    return [
        (float(probability[group].mean()), float(converts[group].mean())) for group in groups if len(group)
    ]


def auc(score: Array, amount: Array, against: Array) -> Callable[[Array], float]:
    """From the rows' weights to the chance that a unit of `amount` outranks one of the rows `against`."""
    order = np.argsort(score, kind="stable")
    others, hits = order[against[order]], np.flatnonzero(amount)
    below, not_above = (np.searchsorted(score[others], score[hits], side) for side in ("left", "right"))

    def area(weights: Array) -> float:
        passed, units = np.append(0, weights[others].cumsum()), weights[hits] * amount[hits]
        return float(units @ (passed[below] + passed[not_above]) / (2 * units.sum() * passed[-1]))

    return area


def _measure(converts: Array, visitors: Array, probability: Array) -> Callable[[Array], Array]:
    """From how often each visitor is drawn to ROC AUC, log loss and predicted over actual conversions."""
    area, losses = auc(probability, converts, against=~converts), log_losses(converts, probability)

    def measure(counts: Array) -> Array:
        weights = counts[visitors]
        if not 0 < (positives := weights @ converts) < weights.sum():
            return np.full(3, np.nan)
        return np.array([area(weights), weights @ losses / weights.sum(), weights @ probability / positives])

    return measure
