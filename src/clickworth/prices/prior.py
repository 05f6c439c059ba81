"""The shipped model as a prior: it prices the phrases that the user's keywords are too few or too unlike for.

Its constants were chosen on five niches' exports, each predicting its own keywords and unrelated ones.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clickworth.prices.estimates import Floats

# Rough purchasing power parities: about what a dollar's worth in the US costs in each currency.
_PARITIES = {
    "USD": 1, "AED": 2.3, "AUD": 1.4, "BRL": 2.5, "CAD": 1.2, "CHF": 1, "CZK": 13, "DKK": 6, "EUR": 0.7,
    "GBP": 0.7, "HKD": 5.6, "ILS": 3.6, "INR": 20, "JPY": 100, "KRW": 800, "MXN": 10, "NOK": 9, "NZD": 1.5,
    "PLN": 1.9, "SEK": 8.5, "SGD": 0.8, "ZAR": 7.4,
}  # fmt: skip
# In the log price: how far a niche lies from the shipped model, and one keyword from its niche.
_NICHE_SCALE, _KEYWORD_SCALE = 0.5, 0.7
_SHIFTS = np.linspace(-8, 8, 801)
_MARKET_SHARE = 0.5
"""The share of a niche's shift that comes from its market, and so holds for other subjects too."""
_UNRELATED, _LIKENESS_PER_LOG_ROW, _RAMP = 0.15, 0.07, 0.15
_OTHER_LEAGUE = 1.5
"""The shipped model orders keywords within a niche poorly, but a gap this wide means another niche."""
_FAR_HALF_RANGE = 1.5


@dataclass(frozen=True)
class Prior:
    """How a table's prices lie beside the shipped model's."""

    rows: int
    related: float
    """The likeness under which a phrase starts to count as foreign to the table."""
    shipped_level: float
    parity: float | None = None
    """None if the shipped model cannot read the table's language."""
    shift: float = 0.0

    @classmethod
    def fit(cls, log_prices: Floats, shipped: Floats, currency: str, rows: int, related: float) -> "Prior":
        """Find the shift from a sample of the prices. Heavy tails keep one odd price from setting it."""
        gaps = log_prices - shipped
        parity = float(np.log(_PARITIES[currency]) if currency in _PARITIES else np.median(gaps))
        misses = (gaps[:, None] - parity - _SHIFTS) / _KEYWORD_SCALE
        log_odds = _student(misses, 3).sum(axis=0) + _student(_SHIFTS / _NICHE_SCALE, 4)
        below = np.exp(log_odds - log_odds.max()).cumsum()
        shift = float(_SHIFTS[np.searchsorted(below, below[-1] / 2)])
        return cls(rows, related, float(np.median(shipped)), parity, shift)

    def applied(self, own: Floats, shipped: Floats, likeness: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """Move the table's log prices towards the shipped model's, and say which are mostly the latter."""
        middle, halves = own[:, 1], np.diff(own).T
        novelty = ((self.related - likeness) / (self.related - _UNRELATED)).clip(0, 1)
        halves = halves + novelty * np.maximum(np.hypot(halves, _FAR_HALF_RANGE) - halves, halves / 4)
        weight = np.zeros(len(own))
        if self.parity is not None:
            # The larger the table, the closer a neighbour a phrase of its own niche would have had.
            expected = min(self.related, _LIKENESS_PER_LOG_ROW * np.log(self.rows))
            gap = (np.abs(shipped - self.shipped_level) / _OTHER_LEAGUE - 1).clip(0, 1)
            far = np.maximum(((expected - likeness) / _RAMP).clip(0, 1), gap * np.sqrt(novelty))
            few = 1 / (1 + (self.rows - 1) ** 2)
            near = (1 - few) * middle + few * (shipped + self.parity + self.shift)
            middle = (1 - far) * near + far * (shipped + self.parity + _MARKET_SHARE * self.shift)
            weight = 1 - (1 - few) * (1 - far)
        return np.column_stack([middle - halves[0], middle, middle + halves[1]]), weight >= 0.5


def _student(values: Floats, degrees: int) -> Floats:
    return -(degrees + 1) / 2 * np.log1p(values**2 / degrees)
