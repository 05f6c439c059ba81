"""From the places of converters in each ranking to what audiences of each size capture."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.text.counts import Size, parse_size

RANDOM = "random users"
_CONFIDENCE = 0.95
_CURVE_POINTS = 40
_MIN_CAMPAIGNS = 5


@dataclass(frozen=True)
class Evaluation:
    subject: str
    notes: Sequence[str]
    """What was used and what was left out."""
    table: pl.DataFrame
    """`size, users, method, converters, captured, share, low, high, lift`, with a 95% interval."""
    gains: pl.DataFrame
    """`method, size, share`: the curves, up to the largest size."""


@dataclass(frozen=True)
class Outcome:
    """One campaign. For each method: how many users are ahead of each converter, and how many level."""

    users: int
    places: Mapping[str, NDArray[np.float64]]

    @property
    def converters(self) -> int:
        return int(next(iter(self.places.values())).shape[1])

    def captured(self, method: str, count: int) -> float:
        """Ties count by the chance that a fair draw among them would be in."""
        if method == RANDOM:
            return self.converters * count / self.users
        ahead, level = self.places[method]
        return float(np.clip((count - ahead) / level, 0, 1).sum())


def summarise(
    subject: str, notes: Sequence[str], outcomes: Iterable[Outcome], sizes: Sequence[Size]
) -> Evaluation:
    outcomes = list(outcomes)
    methods = [*outcomes[0].places, RANDOM]
    ordered = {parse_size(size, outcomes[0].users): size for size in sizes}
    table = pl.DataFrame(
        [_row(outcomes, method, ordered[count]) for count in sorted(ordered) for method in methods]
    )
    largest = float(f"{max(ordered) / outcomes[0].users:.2g}")
    curves = [
        (
            method,
            size,
            float(np.mean([o.captured(method, round(size * o.users)) / o.converters for o in outcomes])),
        )
        for method in methods
        for size in np.linspace(0, largest, _CURVE_POINTS + 1).tolist()
    ]
    return Evaluation(subject, notes, table, pl.DataFrame(curves, ["method", "size", "share"], orient="row"))


def _row(outcomes: Sequence[Outcome], method: str, size: Size) -> dict[str, object]:
    """Counts are summed over the campaigns. The share is their mean, so that no large one decides it."""
    counts = [parse_size(size, outcome.users) for outcome in outcomes]
    captured = np.array([o.captured(method, count) for o, count in zip(outcomes, counts, strict=True)])
    converters = np.array([outcome.converters for outcome in outcomes])
    share, reach = float(np.mean(captured / converters)), sum(counts) / sum(o.users for o in outcomes)
    low, high = _interval(captured / converters, converters)
    return {
        "size": round(reach, 4),
        "users": round(np.mean(counts)),
        "method": method,
        "converters": int(converters.sum()),
        "captured": round(captured.sum()),
        "share": round(share, 4),
        "low": round(low, 4),
        "high": round(high, 4),
        "lift": round(share / reach, 2),
    }


def _interval(shares: NDArray[np.float64], converters: NDArray[np.int_]) -> tuple[float, float]:
    """Wilson's, over converters. Among enough campaigns, it is widened to the spread between them."""
    from scipy.special import ndtri, stdtrit

    level, mean = (1 + _CONFIDENCE) / 2, shares.mean()
    trials = len(shares) ** 2 / (1 / converters).sum()
    slack = ndtri(level) ** 2 / trials
    centre, half = mean + slack / 2, np.sqrt(slack * mean * (1 - mean) + slack**2 / 4)
    low, high = (centre - half) / (1 + slack), (centre + half) / (1 + slack)
    if len(shares) >= _MIN_CAMPAIGNS:
        half = stdtrit(len(shares) - 1, level) * shares.std(ddof=1) / np.sqrt(len(shares))
        low, high = min(low, mean - half), max(high, mean + half)
    return max(float(low), 0.0), min(float(high), 1.0)
