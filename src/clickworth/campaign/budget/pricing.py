"""Prices for the chosen keywords, in the account's currency."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from clickworth.campaign.offers.offer import Candidate
from clickworth.campaign.options import Settings
from clickworth.errors import ClickworthError
from clickworth.platforms.currencies import currency_code
from clickworth.prices import PriceModel

OTHER_KEYWORDS = "other_keywords"
"""The source of a price that was estimated from the plan's other keywords, for want of their export."""


@dataclass(frozen=True)
class Pricing:
    model: PriceModel
    currency: str
    rate: float

    @classmethod
    def of(cls, model: PriceModel, settings: Settings) -> "Pricing":
        """A price never changes its currency without a rate."""
        currency = currency_code(settings.currency or model.currency)
        if currency == model.currency:
            if settings.exchange_rate not in (None, 1):
                raise ClickworthError(f"The prices are already in {currency}. Leave out --exchange-rate.")
            return cls(model, currency, 1.0)
        if settings.exchange_rate is None:
            raise ClickworthError(
                f"The prices are in {model.currency}, not {currency}. Give your own with --prices, "
                f"or give --currency {currency} with --exchange-rate: how many {currency} one "
                f"{model.currency} buys."
            )
        return cls(model, currency, settings.exchange_rate)

    def describe(self) -> str:
        converted = f" Converted at {self.rate:g} {self.currency} to the {self.model.currency}."
        return self.model.describe() + (converted if self.currency != self.model.currency else "")

    def prices(self, chosen: Sequence[Candidate]) -> pl.DataFrame:
        """`cpc, low, high, source`, in the candidates' order."""
        parts = []
        for language in {candidate.offer.page.language for candidate in chosen}:
            places = [i for i, candidate in enumerate(chosen) if candidate.offer.page.language == language]
            predicted = self.of_phrases([chosen[i].text for i in places], language)
            parts.append(predicted.with_columns(place=pl.Series(places)))
        return pl.concat(parts).sort("place").drop("place")

    def of_phrases(self, phrases: Sequence[str], language: str | None) -> pl.DataFrame:
        predicted = self.model.predict(phrases, language=language)
        return predicted.select(pl.col("cpc", "low", "high") * self.rate, "source")
