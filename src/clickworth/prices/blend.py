"""How far to trust the kernel over the table's general level, and how wide a range must be.

Everything here is set on predictions for keywords that were left out.
"""

from dataclasses import dataclass, replace

import numpy as np

from clickworth.prices.estimates import TAIL, Floats

# What we believe before seeing a table, each with the number of rows that the belief is worth.
_NICHE_SLOPE, _SLOPE_ROWS = 0.5, 15
_DEVIATION, _DEVIATION_ROWS = 0.8, 3
_TRUST, _TRUST_ROWS = 0.6, 30
_RANGE_ROWS = 20
_HALF_RANGE = 1.2816
"""Of an 80% range, in standard deviations."""
MIN_ROWS_TO_CHECK = 20


@dataclass(frozen=True)
class Evidence:
    """What is known about each phrase."""

    kernel: Floats
    """The distance down to the range's low end, the log price, and the distance up to its high end."""
    shipped: Floats


@dataclass(frozen=True)
class Blend:
    """A mix of the kernel's answer and of the table's level, tilted by the shipped model."""

    level: float
    shipped_level: float
    slope: float
    deviation: float
    trust: float = 0.0
    down: float = 1.0
    up: float = 1.0

    def log_prices(self, evidence: Evidence) -> Floats:
        offset = evidence.shipped - self.shipped_level
        below, middle, above = evidence.kernel.T
        middle = self.trust * middle + (1 - self.trust) * (self.level + self.slope * offset)
        usual = _HALF_RANGE * self.deviation
        below, above = self.trust * np.array([below, above]) + (1 - self.trust) * usual
        return np.column_stack([middle - self.down * below, middle, middle + self.up * above])


def fit_blend(left_out: Evidence, truth: Floats, groups: int) -> Blend:
    """Fit the mix and its range. `groups` is the number of keywords that are no variants of each other."""
    blend = _shifted(left_out, truth, groups)
    trusts = np.linspace(0, 1, 11)
    best = trusts[np.argmin([_error(replace(blend, trust=trust), left_out, truth) for trust in trusts])]
    belief = _TRUST * groups / (groups + 10)
    blend = replace(blend, trust=float(groups * best + _TRUST_ROWS * belief) / (groups + _TRUST_ROWS))
    median = float(np.median(truth))
    if groups >= MIN_ROWS_TO_CHECK and _error(blend, left_out, truth) > _median_error(truth):
        blend = replace(blend, level=median, slope=0.0, trust=0.0)
    return _calibrated(blend, left_out, truth, groups)


def _shifted(left_out: Evidence, truth: Floats, groups: int) -> Blend:
    shipped_level = float(np.median(left_out.shipped))
    offset = left_out.shipped - shipped_level
    spread = groups * float(offset.var())
    covariance = groups * float(np.mean((offset - offset.mean()) * truth))
    slope = float(np.clip((covariance + _SLOPE_ROWS * _NICHE_SLOPE) / (spread + _SLOPE_ROWS), 0, 1))
    rest = truth - slope * offset
    variance = (groups * rest.var() + _DEVIATION_ROWS * _DEVIATION**2) / (groups - 1 + _DEVIATION_ROWS)
    return Blend(float(np.median(rest)), shipped_level, slope, float(variance * (1 + 1 / groups)) ** 0.5)


def _error(blend: Blend, left_out: Evidence, truth: Floats) -> float:
    return float(np.abs(blend.log_prices(left_out)[:, 1] - truth).mean())


def _median_error(truth: Floats) -> float:
    """Measure the median's error on left-out prices. Leaving one out moves the median a place away."""
    ordered, half = np.sort(truth), (len(truth) - 1) // 2
    return float(np.abs(truth - np.where(truth > ordered[half], ordered[half], ordered[half + 1])).mean())


def _calibrated(blend: Blend, left_out: Evidence, truth: Floats, groups: int) -> Blend:
    """Stretch each side of the range until a tenth of the left-out prices lie beyond it."""
    share, weight = min((1 - TAIL) * (groups + 1) / groups, 1), groups / (groups + _RANGE_ROWS)
    low, middle, high = blend.log_prices(left_out).T
    down, up = (
        weight * max(float(np.quantile((truth - middle) / (end - middle), share)), 0.1) + 1 - weight
        for end in (low, high)
    )
    return replace(blend, down=down, up=up)
