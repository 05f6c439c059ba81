"""From signals to a user's odds of converting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clickworth.audience.search import Numbers, Weights

Formula = Mapping[str, float]
"""A weight for each signal. The weighted sum is the log of the odds, up to a constant."""

_LOG_RANGE = 60  # what a 32-bit float can hold, with room to divide


@dataclass(frozen=True)
class Ranker:
    """The learned weights, without seeds and with them.

    Each has one formula, or two: for who visits a page at any time, and for who visits it next.
    """

    plain: Sequence[Formula]
    seeded: Sequence[Formula]

    def formulas(self, seeds: Numbers) -> Sequence[Formula]:
        """Choose the formulas that suit a search with these seeds, or with none."""
        return self.seeded if len(seeds) else self.plain


def is_by_activity(formulas: Sequence[Formula]) -> bool:
    """Whether these are the fallback, in which similarity only settles ties."""
    return all("similar" not in formula for formula in formulas)


def odds(signals: Mapping[str, Weights], formulas: Sequence[Formula], among: Any) -> Weights:
    """The mean of the formulas' odds, each as a multiple of its average `among` these users."""
    mean = np.zeros_like(signals["pages"])
    for formula in formulas:
        logs = np.zeros_like(mean)
        for name in sorted(formula.keys() & signals.keys()):
            logs += np.float32(formula[name]) * signals[name]
        own = np.exp(np.clip(logs - logs[among].max(), -_LOG_RANGE, _LOG_RANGE))
        mean += own / np.float32(len(formulas) * own[among].mean(dtype=np.float64))
    return mean
