"""Penalised logistic and Poisson regression, pulled towards given weights.

These are smooth, unlike trees, so rounding in a stepped state cannot make a score jump.
"""

from dataclasses import dataclass, replace

import numpy as np

from clickworth.visitors.network.vocabulary import Array

_ITERATIONS, _SMALLEST_GAIN = 40, 0.01
_CURVATURE_ROWS = 8000
_INTERCEPT_PENALTY = 0.01
_LARGEST_LOG = 30
_SUREST = 1e-9


@dataclass(frozen=True)
class Linear:
    """Features are held within the range seen in fitting, so that a robot's million events prove nothing."""

    weights: Array
    bias: Array
    low: Array
    high: Array
    shape: Array
    """Of the link to a probability: 1 is the logistic curve, and a Poisson process is the limit far above."""

    def __call__(self, features: Array) -> Array:
        held = np.minimum(np.maximum(features, self.low), self.high)
        # Not a matrix product, whose rounding depends on a row's place in its batch.
        result: Array = np.minimum(np.einsum("ij,j->i", held, self.weights) + self.bias, _LARGEST_LOG)
        return result

    def probability(self, features: Array) -> Array:
        return _chance(self(features), self.shape)


def fit_linear(features: Array, target: Array, weight: Array, penalty: float, prior: Array) -> Linear:
    """Logistic for a boolean target, Poisson for an amount. Newton's method, with a sampled curvature."""
    logistic, centre = target.dtype == bool, features.mean(axis=0)
    design = np.column_stack((features - centre, np.ones(len(features), np.float32)))
    mean = (weight @ target + 0.5) / (weight.sum() + 1)
    start = np.append(
        prior, np.log(mean) - np.log(np.average(np.exp(design[:, :-1] @ prior), weights=weight))
    )
    penalties = np.append(np.full(len(prior), penalty), _INTERCEPT_PENALTY)
    rng = np.random.default_rng(0)

    def loss_and_mean(weights: Array) -> tuple[float, Array]:
        linear = (design @ weights.astype(np.float32)).astype(float)
        cost = np.logaddexp(0, linear) if logistic else np.exp(np.minimum(linear, 500))
        loss = weight @ (cost - target * linear) + penalties @ (weights - start) ** 2 / 2
        return loss, np.exp(linear - cost) if logistic else cost

    weights = start
    loss, expected = loss_and_mean(weights)
    for _ in range(_ITERATIONS):
        slope = (weight * (expected - target)).astype(np.float32) @ design + penalties * (weights - start)
        curvature = weight * expected * (1 - expected * logistic) + _SUREST
        chance = np.minimum(curvature * _CURVATURE_ROWS / curvature.sum(), 1)
        rows = rng.random(len(chance)) < chance
        scaled = design[rows] * np.sqrt(curvature[rows] / chance[rows])[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalties), slope)
        while not (trial := loss_and_mean(weights - step))[0] <= loss:
            step /= 2
        weights, gain, (loss, expected) = weights - step, loss - trial[0], trial
        if gain < _SMALLEST_GAIN:
            break
    bias = np.array(weights[-1] - centre @ weights[:-1])
    return Linear(weights[:-1], bias, features.min(axis=0), features.max(axis=0), np.array(1.0))


def with_link(rate: Linear, features: Array, converts: Array, weight: Array) -> Linear:
    """Turn a Poisson model of how often a visitor converts into the chance that they do at all."""
    from scipy.optimize import minimize

    log_rate = rate(features)

    def loss(link: Array) -> float:
        chance = _chance(link[0] + link[1] * log_rate, np.exp(link[2]))
        return float(weight @ log_losses(converts, chance) + ((link - [0, 1, 1]) ** 2).sum())

    shift, slope, log_shape = minimize(loss, [0, 1, 1], bounds=[(-5, 5), (0.5, 2), (-2, 5)]).x
    bias, shape = np.array(shift + slope * rate.bias), np.array(np.exp(log_shape))
    return replace(rate, weights=slope * rate.weights, bias=bias, shape=shape)


def log_losses(converts: Array, probability: Array) -> Array:
    losses: Array = -np.log(np.clip(np.where(converts, probability, 1 - probability), _SUREST, 1))
    return losses


def _chance(log_rate: Array, shape: Array) -> Array:
    chance: Array = -np.expm1(-shape * np.log1p(np.exp(log_rate) / shape))
    return chance
