"""The statistics that several models share: the bootstrap, and penalised regression."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_NEWTON_STEPS = 40
_CURVATURE_ROWS = 8000
_LEAST_CURVATURE = 1e-9


def bootstrap(statistic: Callable[[Floats], ArrayLike], units: int, draws: int = 1000) -> Floats:
    """Resample independent units with replacement, and give the statistic of each draw as a row.

    `statistic` is told how often each unit was drawn, and may give NaN for a draw that it cannot judge.
    The draws are seeded, so two statistics of the same units are paired.

    >>> values = np.array([1.0, 2.0, 3.0, 4.0])
    >>> interval(bootstrap(lambda counts: counts @ values / 4, units=4)).tolist()
    [1.5, 3.5]
    """
    random = np.random.default_rng(0)
    counts = (np.bincount(random.integers(units, size=units), minlength=units) for _ in range(draws))
    return np.array([statistic(count.astype(float)) for count in counts], float)


def interval(draws: Floats, level: float = 0.95) -> Floats:
    """Give the low and the high end of the central `level` of the draws, passing over NaN."""
    ends: Floats = np.nanquantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return ends


def fit_glm(
    design: NDArray[np.floating],
    target: NDArray[np.number | np.bool_],
    prior: Floats,
    penalties: Floats,
    weight: NDArray[np.floating] | None = None,
    tolerance: float = 0.01,
) -> Floats:
    """Fit a logistic regression to a boolean target, or a Poisson one to amounts, by Newton's method.

    Each coefficient is pulled towards its `prior` by its ridge penalty. The fit stops when a step lowers the
    loss by less than `tolerance`. On many rows the curvature comes from a sample, which leaves the optimum
    where it is.

    >>> design, clicked = np.ones((4, 1)), np.array([True, False, False, False])
    >>> log_odds = fit_glm(design, clicked, prior=np.zeros(1), penalties=np.zeros(1), tolerance=1e-9)
    >>> np.exp(log_odds).round(3).tolist()
    [0.333]
    """
    is_logistic, random = target.dtype == bool, np.random.default_rng(0)
    weight = np.ones(len(target)) if weight is None else weight

    def loss_and_mean(coefficients: Floats) -> tuple[float, Floats]:
        linear = (design @ coefficients.astype(design.dtype)).astype(float)
        cost = np.logaddexp(0, linear) if is_logistic else np.exp(np.minimum(linear, 500))
        loss = weight @ (cost - target * linear) + penalties @ (coefficients - prior) ** 2 / 2
        return float(loss), np.exp(linear - cost) if is_logistic else cost

    coefficients = prior
    loss, mean = loss_and_mean(coefficients)
    for _ in range(_NEWTON_STEPS):
        slope = (weight * (mean - target)).astype(design.dtype) @ design + penalties * (coefficients - prior)
        curvature = weight * mean * (1 - mean * is_logistic) + _LEAST_CURVATURE
        chance = np.minimum(curvature * _CURVATURE_ROWS / curvature.sum(), 1)
        rows = random.random(len(chance)) < chance
        scaled = design[rows] * np.sqrt(curvature[rows] / chance[rows])[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalties), slope)
        while not (trial := loss_and_mean(coefficients - step))[0] <= loss:
            step /= 2
        coefficients, gain, (loss, mean) = coefficients - step, loss - trial[0], trial
        if gain < tolerance:
            break
    return coefficients
