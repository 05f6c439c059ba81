"""Kernel regression of the whole distribution of a keyword's price.

Prices within a niche fall into clumps, and a mean lands between them. So the target is, for each rung of a
ladder of prices, whether a keyword costs less. One solve serves every rung, and the likely price is where
the fitted curve passes one half. A second round also compares keywords by their curves from the first.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clickworth.prices.estimates import TAIL, Floats, Rows
from clickworth.runtime import one_blas_thread
from clickworth.text.vectors import Vectors

_RUNGS = 48
_OUTLIERS = 0.002
# In standard deviations of the log price.
_RUNG_BLUR, _MIN_HALF_RANGE = 0.12, 0.1
_MIN_DEVIATION = 0.05
_WORDING_DECAY, _CURVE_DECAY = 1.7, 0.5
_CONSTANT = 0.3
_NOISE = (0.3, 0.25)
_SHARPNESS = 18


@dataclass(frozen=True)
class Ladder:
    """Evenly spaced log prices that span a table's, at which the distribution is fitted."""

    rungs: Floats
    deviation: float
    below: Floats
    """For each known keyword and rung, softly, whether it costs less."""

    @classmethod
    def of(cls, log_prices: Floats) -> "Ladder":
        deviation = max(float(log_prices.std()), _MIN_DEVIATION)
        least, most = np.quantile(log_prices, [_OUTLIERS, 1 - _OUTLIERS])
        blur = _RUNG_BLUR * deviation
        rungs = np.linspace(least - 2 * blur, most + 2 * blur, _RUNGS)
        return cls(rungs, deviation, _step((rungs - log_prices[:, None]) * 1.7 / blur))

    @property
    def gap(self) -> float:
        return float(self.rungs[1] - self.rungs[0])

    def read_off(self, curves: NDArray[np.floating]) -> Floats:
        """Give the distance down to the range's low end, the median, and the distance up to its high end."""
        shares = curves + self.below.mean(axis=0)
        # Counting the rungs under a share needs no monotone curve, and a soft count averages out its noise.
        low, middle, high = (
            self.rungs[0] + self.gap * (_step(sharpness * (share - shares)).sum(axis=1) - 0.5)
            for share, sharpness in ((TAIL, 3 * _SHARPNESS), (0.5, _SHARPNESS), (1 - TAIL, 3 * _SHARPNESS))
        )
        least = _MIN_HALF_RANGE * self.deviation
        return np.column_stack([(middle - low).clip(0) + least, middle, (high - middle).clip(0) + least])


def fit(contrasts: Vectors, log_prices: Floats, groups: Rows) -> tuple[Vectors, Floats]:
    """Give the weights that `predict` needs, and each known keyword's answer with its group left out."""
    ladder = Ladder.of(log_prices)
    targets = (ladder.below - ladder.below.mean(axis=0)).astype(np.float32)
    kernel = _wording_kernel(contrasts, contrasts)
    first, first_curves = _solve(kernel, targets, groups, _NOISE[0])
    kernel *= _curve_kernel(first_curves, first_curves, ladder)
    second, curves = _solve(kernel, targets, groups, _NOISE[1])
    return np.stack([first, first_curves, second], axis=1), ladder.read_off(curves)


def predict(contrasts: Vectors, known: Vectors, log_prices: Floats, weights: Vectors) -> Floats:
    """Answer as `Ladder.read_off` does. Double precision keeps the answer the same in any batch."""
    ladder = Ladder.of(log_prices)
    first, first_curves, second = weights.astype(np.float64).transpose(1, 0, 2)
    kernel = _wording_kernel(contrasts.astype(np.float64), known)
    kernel *= _curve_kernel((kernel + _CONSTANT) @ first, first_curves, ladder)
    return ladder.read_off((kernel + _CONSTANT) @ second)


def _step(values: NDArray[np.floating]) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2), np.float64)


def _wording_kernel(some: NDArray[np.floating], known: Vectors) -> NDArray[np.floating]:
    kernel = some @ known.T
    kernel -= 1
    kernel *= _WORDING_DECAY
    return np.asarray(np.exp(kernel, out=kernel))


def _curve_kernel(
    some: NDArray[np.floating], known: NDArray[np.floating], ladder: Ladder
) -> NDArray[np.floating]:
    """Compare fitted curves. With two more columns, one product gives their squared distances."""
    left = np.column_stack([-2 * some, (some**2).sum(axis=1), np.ones_like(some[:, 0])])
    right = np.column_stack([known, np.ones_like(known[:, 0]), (known**2).sum(axis=1)])
    kernel = (-_CURVE_DECAY * ladder.gap / ladder.deviation * left) @ right.T
    return np.asarray(np.exp(kernel, out=kernel))


def _solve(
    kernel: NDArray[np.floating], targets: Vectors, groups: Rows, noise: float
) -> tuple[Vectors, Vectors]:
    """Solve a ridge regression. One inverse also gives each row's prediction without its group."""
    from scipy.linalg import cholesky, lapack

    system = kernel + _CONSTANT
    system[np.diag_indices_from(system)] += noise
    with one_blas_thread():  # again, as SciPy has just brought a BLAS of its own
        factor = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
        root, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
    weights = root.T @ (root @ targets)
    misses = weights / np.einsum("ij,ij->j", root, root)[:, None]
    labels, sizes = np.unique(groups, return_counts=True)
    for label in labels[sizes > 1]:
        rows = np.flatnonzero(groups == label)
        misses[rows] = np.linalg.solve(root[:, rows].T @ root[:, rows], weights[rows])
    return weights, targets - misses
