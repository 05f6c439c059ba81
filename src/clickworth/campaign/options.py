"""What the advertiser decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from clickworth.errors import ClickworthError
from clickworth.platforms.limits import LARGEST_AMOUNT, MAX_KEYWORDS, keyword_problem

_AMOUNTS = ("budget", "max_cpc", "bid_scale", "conversion_value", "conversion_rate", "exchange_rate")


@dataclass(frozen=True, kw_only=True)
class Settings:
    budget: float | None = None
    max_cpc: float | None = None
    bid_scale: float = 1.0
    conversion_value: float | None = None
    conversion_rate: float | None = None
    currency: str | None = None
    exchange_rate: float | None = None
    location: str | None = None
    microsoft_location_id: int | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    max_keywords: int = 50

    def __post_init__(self) -> None:
        check_amounts(**{name: getattr(self, name) for name in _AMOUNTS})
        if self.exchange_rate is not None and self.currency is None:
            raise ClickworthError("--exchange-rate needs --currency, to say what it converts to.")
        if not 1 <= self.max_keywords <= MAX_KEYWORDS:
            raise ClickworthError(f"--max-keywords must be between 1 and {MAX_KEYWORDS:,}.")
        if len(self.include) > self.max_keywords:
            raise ClickworthError(f"--include names more than --max-keywords ({self.max_keywords}) allows.")
        for phrase in self.include:
            if problem := keyword_problem(phrase):
                raise ClickworthError(f"Cannot include {phrase!r}: {problem}.")


def check_amounts(**amounts: float | None) -> None:
    """Each by the name of its option. None is one that was not given."""
    for name, value in amounts.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < LARGEST_AMOUNT):
            raise ClickworthError(f"--{name.replace('_', '-')} must be a number above 0, not {value!r}.")
    if (rate := amounts.get("conversion_rate")) is not None and rate >= 1:
        raise ClickworthError(
            f"--conversion-rate is a share of clicks, below 1. For {rate:g}%, give {rate / 100:g}."
        )
