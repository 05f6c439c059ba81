"""The user's model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clickworth.prices.estimates import NEAREST, Arrays, Estimates, Floats
from clickworth.prices.network import shipped_network
from clickworth.text.vectors import embed


@dataclass(frozen=True)
class Similar:
    keywords: list[str]
    log_prices: Floats

    def estimate(self, phrases: Sequence[str]) -> Estimates:
        known = embed(self.keywords)
        alike = embed(phrases) @ known.T
        nearest = np.argsort(-alike, axis=1)[:, :10]
        residuals = self.log_prices - shipped_network().read(self.keywords).log_prices[:, 1] / 2
        prior = shipped_network().read(phrases).log_prices
        middle = prior[:, 1] / 2 + np.median(residuals[nearest], axis=1)
        return Estimates(middle[:, None] + np.array([-0.8, 0, 0.8]), nearest[:, :NEAREST])

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {}, {}
