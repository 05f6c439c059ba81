"""How good probabilities are, with intervals from resampling visitors."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from clickworth.visitors.network.vocabulary import Array
from clickworth.visitors.value.regression import log_losses

_DRAWS = 200
_GAINS_SHARES = np.append(np.linspace(0, 0.1, 41)[:-1], np.linspace(0.1, 1, 46))
_CALIBRATION_GROUPS = 8


def compare(
    converts: Array, visitors: Array, predictions: Mapping[str, Array], baseline: str
) -> pl.DataFrame:
    """A row for each model. Differences from the baseline are paired; `low` and `high` bound 95%."""
    measures = {name: _measure(converts, probability) for name, probability in predictions.items()}
    rng, count = np.random.default_rng(0), visitors.max() + 1
    draws: dict[str, list[Array]] = {name: [] for name in measures}
    for draw in range(_DRAWS + 1):
        weights = (
            np.bincount(rng.integers(count, size=count), minlength=count)[visitors]
            if draw
            else np.ones(len(visitors))
        ).astype(float)
        if 0 < weights @ converts < weights.sum():
            for name, measure in measures.items():
                draws[name].append(measure(weights))
    rows = []
    for name, found in draws.items():
        (auc, loss, ratio), changes = found[0], np.array(found) - draws[baseline]
        row = {"model": name, "roc_auc": auc, "log_loss": loss, "predicted_over_actual": ratio}
        for key, change in (("auc_change", changes[:, 0]), ("loss_change", changes[:, 1])):
            low, high = np.percentile(change[1:], [2.5, 97.5])
            row |= {key: change[0], f"{key}_low": low, f"{key}_high": high}
        rows.append(row)
    return pl.DataFrame(rows)


def gains(converts: Array, probability: Array) -> list[tuple[float, float]]:
    """The share of converters among the top share of visitors."""
    _, level = np.unique(-probability, return_inverse=True)
    visitors, found = (np.append(0, np.bincount(level, w).cumsum()) for w in (None, converts))
    reached = np.interp(_GAINS_SHARES, visitors / visitors[-1], found / found[-1])
    return list(zip(_GAINS_SHARES.tolist(), reached.tolist(), strict=True))


def calibration(converts: Array, probability: Array) -> list[tuple[float, float]]:
    """Predicted and actual rates, in groups that each expect as many converters."""
    order = np.argsort(probability, kind="stable")
    expected = probability[order].cumsum()
    groups = np.split(
        order, np.searchsorted(expected, np.linspace(0, expected[-1], _CALIBRATION_GROUPS + 1)[1:-1])
    )
    return [
        (float(probability[group].mean()), float(converts[group].mean())) for group in groups if len(group)
    ]


def _measure(converts: Array, probability: Array) -> Callable[[Array], Array]:
    """From the rows' weights to ROC AUC, log loss and predicted over actual conversions."""
    order = np.argsort(probability, kind="stable")
    others, hits = order[~converts[order]], np.flatnonzero(converts)
    below, not_above = (
        np.searchsorted(probability[others], probability[hits], side) for side in ("left", "right")
    )
    losses = log_losses(converts, probability)

    def measure(weights: Array) -> Array:
        passed, positives = np.append(0, weights[others].cumsum()), weights[hits].sum()
        auc = weights[hits] @ (passed[below] + passed[not_above]) / (2 * positives * passed[-1])
        return np.array([auc, weights @ losses / weights.sum(), weights @ probability / positives])

    return measure
