"""What the methods that learn from a user's prices have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clickworth.text.phrases import close_variant

Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.intp]
Arrays: TypeAlias = dict[str, NDArray[Any]]

TAIL = 0.1
"""The share of prices that should lie beyond each end of a range."""
NEAREST = 3


@dataclass(frozen=True)
class Estimates:
    """An estimator's answers for some phrases."""

    log_prices: Floats
    """For each phrase: the low end of the 80% range, the likely price, and the high end."""
    nearest: Rows
    """For each phrase, the rows of the known keywords that are most like it."""
    is_shipped: NDArray[np.bool_]
    """For each phrase, whether its price comes mostly from the shipped model."""


class Estimator(Protocol):
    """A method that has been fitted to a user's prices."""

    def estimate(self, phrases: Sequence[str]) -> Estimates: ...

    def describe(self) -> str:
        """Say in a sentence how rough the estimates are."""

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Give the settings and arrays to save."""


def variant_key(phrase: str, language: str = "en") -> str:
    """Give a key that is equal for close variants. A phrase of only linking words or signs is its own."""
    return " ".join(sorted(close_variant(phrase, language))) or phrase


def variant_groups(keywords: Sequence[str]) -> Rows:
    """Number the keywords so that close variants, which must be held out together, share a number."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(variant_key(keyword), len(numbers)) for keyword in keywords], np.intp)


def nearest_rows(likeness: NDArray[np.floating]) -> Rows:
    """Find the columns with the highest values in each row, the highest first."""
    count = min(NEAREST, likeness.shape[1])
    best = np.argpartition(-likeness, count - 1, axis=1)[:, :count]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(likeness, best, axis=1)), axis=1)


def in_percent(log_error: float) -> str:
    """Put a miss in the log price in a marketer's words."""
    factor = np.exp(log_error)
    return f"{factor - 1:.0%}" if factor < 1.95 else f"a factor of {factor:.1f}"
