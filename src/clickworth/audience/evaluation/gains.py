"""From the places of converters in each ranking to what audiences of each size capture."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.errors import Message
from clickworth.rendering.notebook import as_pandas
from clickworth.text.counts import Size, parse_size

RANDOM = "random users"
_CONFIDENCE = 0.95
_CURVE_POINTS = 40
_MIN_CAMPAIGNS = 5


@dataclass(frozen=True)
class Evaluation:
    """The share of converters that each way of choosing users captures. A notebook shows it as a chart."""

    subject: str
    notes: Sequence[Message | str]
    """What was used and what was left out."""
    table: pl.DataFrame
    """`size, users, method, converters, captured, share, low, high, lift`, with a 95% interval."""
    gains: pl.DataFrame
    """`method, size, share`: the curves, up to the largest size."""
    users: int
    """How many could be chosen."""

    def to_pandas(self) -> Any:
        """Give the table as a pandas frame."""
        return as_pandas(self.table)

    def _repr_html_(self) -> str:
        from clickworth.audience.evaluation.report import evaluation_html
        from clickworth.rendering.html import framed

        return framed(evaluation_html(self))


@dataclass(frozen=True)
class Standing:
    """Where each method ranks one campaign's converters: how many users are ahead of each, and level."""

    users: int
    places: Mapping[str, NDArray[np.float64]]

    @property
    def converters(self) -> int:
        return int(next(iter(self.places.values())).shape[1])

    def captured(self, method: str, count: int) -> float:
        """Count the converters among the first `count` users. Tied ones count by their chance of being in."""
        if method == RANDOM:
            return self.converters * count / self.users
        ahead, level = self.places[method]
        return float(np.clip((count - ahead) / level, 0, 1).sum())


def summarise(
    subject: str, notes: Sequence[Message | str], standings: Iterable[Standing], sizes: Sequence[Size]
) -> Evaluation:
    """Work out what each method captures at each size, and the gains curves."""
    standings = list(standings)
    methods = [*standings[0].places, RANDOM]
    ordered = {parse_size(size, standings[0].users): size for size in sizes}
    table = pl.DataFrame(
        [_row(standings, method, ordered[count]) for count in sorted(ordered) for method in methods]
    )
    largest = float(f"{max(ordered) / standings[0].users:.2g}")
    curves = [
        (
            method,
            size,
            float(np.mean([s.captured(method, round(size * s.users)) / s.converters for s in standings])),
        )
        for method in methods
        for size in np.linspace(0, largest, _CURVE_POINTS + 1).tolist()
    ]
    gains = pl.DataFrame(curves, ["method", "size", "share"], orient="row")
    return Evaluation(subject, notes, table, gains, standings[0].users)


def _row(standings: Sequence[Standing], method: str, size: Size) -> dict[str, object]:
    """Give one row of the table. The share is a mean over campaigns, so that no large one decides it."""
    counts = [parse_size(size, standing.users) for standing in standings]
    captured = np.array([s.captured(method, count) for s, count in zip(standings, counts, strict=True)])
    converters = np.array([standing.converters for standing in standings])
    share, reach = float(np.mean(captured / converters)), sum(counts) / sum(s.users for s in standings)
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
    """Give Wilson's interval, widened to the spread between campaigns where there are enough of them."""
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
