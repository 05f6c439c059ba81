"""The ways to learn from a user's prices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clickworth.errors import ClickworthError, Message
from clickworth.prices.estimates import Arrays, Estimator, Floats
from clickworth.prices.forest import Forest
from clickworth.prices.pooling import fit_pooler
from clickworth.prices.similar import Similar

METHODS = ("similar", "static", "forest")
_MAX_ROWS, _MAX_FOREST_ROWS = 2_000_000, 50_000


@dataclass(frozen=True)
class Method:
    """One of `METHODS`, with the forest's settings."""

    name: str = "similar"
    pooling: str = "mean"
    vectors: str | Path | None = None

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise ClickworthError(f"There is no method {self.name!r}. Use one of: {', '.join(METHODS)}.")
        if self.name != "forest" and (self.pooling != "mean" or self.vectors is not None):
            raise ClickworthError(Message("{@pooling} and {@vectors} belong to the {@method} forest."))

    def fit(self, keywords: Sequence[str], prices: Floats, currency: str) -> Estimator:
        limit = _MAX_FOREST_ROWS if self.name == "forest" else _MAX_ROWS
        if len(keywords) > limit:
            raise ClickworthError(
                f"The method {self.name!r} takes up to {limit:,} priced keywords, not {len(keywords):,}."
            )
        if self.name == "forest":
            return Forest.fit(keywords, prices, fit_pooler(keywords, self.pooling, self.vectors))
        return Similar.fit(keywords, np.log(prices), currency, static=self.name == "static")

    def restore(
        self,
        keywords: Sequence[str],
        prices: Floats,
        currency: str,
        settings: Mapping[str, Any],
        arrays: Arrays,
    ) -> Estimator:
        if self.name == "forest":
            return Forest.restore(keywords, settings, arrays)
        return Similar.restore(keywords, np.log(prices), currency, settings, arrays)
