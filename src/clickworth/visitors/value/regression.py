"""Penalised logistic and Poisson regression, pulled towards given weights.

These are smooth, unlike trees, so rounding in a stepped state cannot make a score jump.
"""

from dataclasses import dataclass, replace

import numpy as np

from clickworth.stats import fit_glm
from clickworth.visitors.network.vocabulary import Array

_INTERCEPT_PENALTY = 0.01
_LEVEL_PENALTY = 2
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
        held = np.maximum(features, self.low)
        np.minimum(held, self.high, out=held)
        # Not a matrix product, whose rounding depends on a row's place in its batch.
        result: Array = np.minimum(np.einsum("ij,j->i", held, self.weights) + self.bias, _LARGEST_LOG)
        return result

    def probability(self, features: Array) -> Array:
        return _chance(self(features), self.shape)


def fit_linear(features: Array, target: Array, weight: Array, penalty: float, prior: Array) -> Linear:
    """Fit a logistic regression to a boolean target, or a Poisson one to an amount."""
    centre = features.mean(axis=0)
    design = np.column_stack((features, np.ones(len(features), np.float32)))
    design[:, :-1] -= centre
    mean = (weight @ target + 0.5) / (weight.sum() + 1)
    start = np.append(
        prior,
        np.log(mean)
        - np.log(
            np.average(np.exp((design[:, :-1] @ prior.astype(np.float32)).astype(float)), weights=weight)
        ),
    )
    penalties = np.append(np.full(len(prior), penalty), _INTERCEPT_PENALTY)
    weights = fit_glm(design, target, start, penalties, weight)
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


def with_level(linear: Linear, features: Array, converts: Array, weight: Array) -> Linear:
    """Shift the odds so that these rows expect as many converters as they have."""
    from scipy.optimize import brentq

    log_rate = linear(features)

    def excess(shift: float) -> float:
        return float(weight @ (_chance(log_rate + shift, linear.shape) - converts) + _LEVEL_PENALTY * shift)

    if excess(-_LARGEST_LOG) * excess(_LARGEST_LOG) > 0:
        return linear
    return replace(linear, bias=np.array(linear.bias + brentq(excess, -_LARGEST_LOG, _LARGEST_LOG)))


def log_losses(converts: Array, probability: Array) -> Array:
    losses: Array = -np.log(np.clip(np.where(converts, probability, 1 - probability), _SUREST, 1))
    return losses


def _chance(log_rate: Array, shape: Array) -> Array:
    chance: Array = -np.expm1(-shape * np.log1p(np.exp(log_rate) / shape))
    return chance
