"""What every method of pricing has in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Arrays: TypeAlias = dict[str, NDArray[Any]]

RANGE_QUANTILES = (0.1, 0.9)
NEAREST = 3


@dataclass(frozen=True)
class Estimates:
    log_prices: Floats
    """For each phrase: the low end of the 80% range, the likely price, and the high end."""
    nearest: NDArray[np.intp]
    """For each phrase, the rows of the known keywords that are most like it."""


class Estimator(Protocol):
    def estimate(self, phrases: Sequence[str]) -> Estimates: ...

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Settings and arrays from which `restore` rebuilds it."""
