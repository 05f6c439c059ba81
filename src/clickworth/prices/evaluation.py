"""A method's error on keywords that it never saw, beside that of the median price."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.prices.estimates import TAIL, Floats, Rows, variant_groups
from clickworth.prices.methods import Method

_FOLDS, _FOREST_FOLDS = 5, 10
MIN_KEYWORDS = 10
_Z_95 = 1.96


def cross_validate(
    keywords: Sequence[str], prices: Floats, method: Method, currency: str
) -> dict[str, Floats]:
    """Predict each keyword from the other folds, by the method and by the median, as log prices.

    Close variants share a fold, or the score would reward remembering. The forest keeps its classic report
    of ten shuffled folds.
    """
    units = np.arange(len(keywords)) if method.name == "forest" else variant_groups(keywords)
    count = _FOREST_FOLDS if method.name == "forest" else _FOLDS
    folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % count
    model, median = np.empty((2, len(keywords), 3))
    for fold in range(count):
        seen, unseen = np.flatnonzero(folds != fold).tolist(), np.flatnonzero(folds == fold).tolist()
        fitted = method.fit([keywords[row] for row in seen], prices[seen], currency)
        model[unseen] = fitted.estimate([keywords[row] for row in unseen]).log_prices
        median[unseen] = median_range(prices[seen])
    return {method.name: model, "median": median}


def median_range(prices: Floats) -> Floats:
    """Give the baseline: the log of the median price, between the ends of the 80% range."""
    return np.log(np.quantile(prices, [TAIL, 0.5, 1 - TAIL]))


def check_enough(keywords: Sequence[str], source: str) -> Rows:
    """Give the keywords' groups of close variants, or refuse if they are too few to measure an error."""
    groups = variant_groups(keywords)
    if (distinct := len(np.unique(groups))) < MIN_KEYWORDS:
        raise ClickworthError(
            f"{source} has {distinct} different priced keywords to test on. "
            f"Measuring an error takes at least {MIN_KEYWORDS}."
        )
    return groups


def report(predictions: Mapping[str, Floats], prices: Floats, groups: Rows, currency: str) -> pl.DataFrame:
    """Score each set of log prices. The 95% interval counts close variants as one observation."""
    truth, rows = np.log(prices), []
    for name, (low, middle, high) in ((name, logs.T) for name, logs in predictions.items()):
        errors = np.abs(middle - truth)
        margin = _Z_95 * np.linalg.norm(np.bincount(groups, errors - errors.mean())) / len(errors)
        figures = {
            "log_error": errors.mean(),
            "log_error_low": max(errors.mean() - margin, 0),
            "log_error_high": errors.mean() + margin,
            "within_2x": np.mean(errors <= np.log(2)),
            "range_covers": np.mean((low <= truth) & (truth <= high)),
            "mean_error": np.abs(np.exp(middle) - prices).mean(),
        }
        rounded = {figure: round(float(value), 4) for figure, value in figures.items()}
        rows.append({"model": name, "keywords": len(prices), **rounded, "currency": currency})
    return pl.DataFrame(rows)
