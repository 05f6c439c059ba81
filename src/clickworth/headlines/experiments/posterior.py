"""What the counts and the prior together say about each arm's true click rate."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from clickworth.headlines.experiments.cumulative import Counts

DRAWS = 8192
# Most tests hold similar headlines and a few hold wildly different ones, so the prior mixes three widths.
WIDTHS = np.array([0.7, 1.5, 5.0])
WIDTH_CHANCES = np.array([0.65, 0.32, 0.03])
# The test's own level is left almost free: log odds of -3, give or take 3.
_LEVEL, _LEVEL_SPREAD = -3.0, 3.0
_NEWTON_STEPS = 100

Draws = NDArray[np.float64]


@cache
def _normals(arms: int) -> Draws:
    half = np.random.default_rng(0).standard_normal((DRAWS // 2, arms))
    return np.stack([half, -half], axis=1).reshape(DRAWS, arms)


def level_periods(impressions: Counts, clicks: Counts) -> tuple[Counts, float]:
    """Give each arm's impressions as if all periods had been equally good, and the dispersion between them.

    When the split changes while readers' mood does, plain totals favour the arm that had the good hours.
    """
    arms = np.ones(impressions.shape[1])
    for _ in range(30):
        periods = clicks.sum(axis=1) / np.maximum(impressions @ arms, 1e-12)
        arms = (clicks.sum(axis=0) + 1) / (periods @ impressions + 1)
    expected = impressions * periods[:, None] * arms
    if len(impressions) == 1 or not expected.any():
        return impressions.sum(axis=0), 0.0
    levelled = periods @ impressions * impressions.sum() / (periods @ impressions).sum()
    usable = expected >= 1
    freedom = usable.sum() - usable.any(axis=0).sum() - usable.any(axis=1).sum() + 1
    misfit = ((clicks - expected)[usable] ** 2 / expected[usable]).sum()
    # Ten made-up degrees of binomial noise keep a few odd periods from deciding this.
    return np.maximum(levelled, clicks.sum(axis=0)), float((misfit + 10) / (max(freedom, 0) + 10))


def rate_draws(impressions: Counts, clicks: Counts, prior: Counts, spread: float) -> Draws:
    """Draw possible true click rates: a row for each draw, a column for each arm."""
    fits = [_laplace(impressions, clicks, prior - prior.mean(), spread * width) for width in WIDTHS]
    chances = softmax(np.log(WIDTH_CHANCES) + [evidence for *_, evidence in fits])
    blocks = np.split(_normals(len(prior)), np.round(np.cumsum(chances)[:-1] * DRAWS).astype(int))
    return expit(
        np.vstack([mode + block @ root for (mode, root, _), block in zip(fits, blocks, strict=True)])
    )


def _laplace(
    impressions: Counts, clicks: Counts, prior: Counts, spread: float
) -> tuple[Counts, Draws, float]:
    """Fit a normal to the arms' log odds: give its centre, the root of its covariance, and the log evidence.

    The prior ties the arms together and the curvature is a result, so `stats.fit_glm` does not serve.
    """
    precision = np.linalg.inv(spread**2 * np.eye(len(prior)) + _LEVEL_SPREAD**2)
    centre = _LEVEL + prior
    mode = np.full(len(prior), np.log((clicks.sum() + 0.5) / (impressions.sum() - clicks.sum() + 0.5)))
    for _ in range(_NEWTON_STEPS):
        rates = expit(mode)
        curvature = precision + np.diag(impressions * rates * (1 - rates))
        step = np.linalg.solve(curvature, clicks - impressions * rates - precision @ (mode - centre))
        mode += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-8:
            break
    values, vectors = np.linalg.eigh(curvature)
    fit = (
        clicks @ mode
        - impressions @ np.logaddexp(0, mode)
        - (mode - centre) @ precision @ (mode - centre) / 2
    )
    evidence = fit + (np.linalg.slogdet(precision)[1] - np.log(values).sum()) / 2
    return mode, vectors / np.sqrt(values) @ vectors.T, float(evidence)
