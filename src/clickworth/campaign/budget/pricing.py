"""The price stage: where a plan's prices come from, and each keyword's price in the account's currency."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.plan import AdGroup, Outline, PlannedKeyword, PriceSource
from clickworth.campaign.targeting.intent import intent_of
from clickworth.errors import ClickworthError, Message
from clickworth.pages import Page
from clickworth.platforms.currencies import currency_code
from clickworth.prices import PriceModel, PriceTable, read_prices
from clickworth.prices.exports import PriceSources
from clickworth.prices.sources import GENERIC_GUESS, SHIPPED_MODEL

_log = logging.getLogger(__name__)
SHIPPED = "shipped"
"""The fingerprint of the shipped model."""
OTHER_KEYWORDS = "other_keywords"
"""The source of a price that was estimated from the plan's other keywords, for want of their export."""


@dataclass(frozen=True)
class PlanPrices:
    """A price model with the export that it was fitted to, read once for a plan and all its edits."""

    model: PriceModel
    export: PriceTable | None = None
    files: tuple[str, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        known = self.model.known.drop_nulls("cpc").select("keyword", pl.col("cpc").round(4)).sort("keyword")
        return hashlib.sha256(known.write_csv().encode()).hexdigest()[:16] if known.height else SHIPPED


def load_prices(
    prices: "PriceSources | PriceModel | PlanPrices | None",
    *,
    currency: str | None = None,
    exchange_rate: float | None = None,
    columns: Mapping[str, str] | None = None,
) -> PlanPrices:
    """Open a saved price model, or read exports and fit one. None gives the shipped model."""
    if isinstance(prices, PlanPrices):
        return prices
    if prices is None or isinstance(prices, PriceModel):
        return PlanPrices(prices or PriceModel.shipped())
    sources = prices if isinstance(prices, list | tuple) else [prices]
    files = tuple(os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))
    if len(sources) == 1 and files and Path(files[0]).is_dir():
        return PlanPrices(PriceModel.load(files[0]), None, files)
    # With a rate, the currency is what the export is converted to. Without, it is what the export is in.
    export = read_prices(prices, columns=columns, currency=None if exchange_rate else currency)
    if export.frame["cpc"].count():
        return PlanPrices(PriceModel.fit(export), export, files)
    _log.info("%s has no prices. Its keywords and volumes are used with the shipped model's.", export.source)
    return PlanPrices(PriceModel.shipped(), export, files)


@dataclass(frozen=True)
class Pricing:
    """Prices in the account's currency."""

    prices: PlanPrices
    currency: str
    rate: float
    stands_in_for: PriceSource | None = None
    """The export that is not at hand, if the model was fitted to a plan's own keywords instead."""

    @classmethod
    def of(cls, prices: PlanPrices, currency: str | None, exchange_rate: float | None) -> "Pricing":
        """Pair prices with a currency. A price never changes its currency without a rate."""
        export, own = prices.export, prices.model.currency
        # An export's currency holds even if it has no prices in it.
        wanted = currency_code(currency or (export.currency if export and export.currency_stated else own))
        if wanted == own and exchange_rate not in (None, 1):
            raise ClickworthError(
                Message("The prices are already in {own}. Leave out {@exchange_rate}.", own=own)
            )
        if wanted != own and exchange_rate is None:
            template = (
                "The prices are in {own}, not {wanted}. Give your own with {@prices}, or give {@currency} "
                "{wanted} with {@exchange_rate}: how many {wanted} one {own} buys."
            )
            raise ClickworthError(Message(template, own=own, wanted=wanted))
        return cls(prices, wanted, exchange_rate or 1.0)

    @classmethod
    def for_plan(cls, prices: PlanPrices, outline: Outline) -> "Pricing":
        """Pair prices with a saved plan's currency and exchange rate."""
        own = prices.model.currency
        if own not in (outline.currency, outline.prices.currency):
            raise ClickworthError(f"The prices are in {own}, and the plan in {outline.currency}. Plan again.")
        return cls(prices, outline.currency, 1.0 if own == outline.currency else outline.prices.exchange_rate)

    @classmethod
    def without_export(cls, outline: Outline) -> "Pricing":
        """Use the shipped model if it priced the plan. Otherwise the plan's own prices tell its market."""
        priced = [k for k in outline.all_keywords if k.is_priced and k.source != OTHER_KEYWORDS]
        if is_priced_by_shipped_model(outline):
            return cls(load_prices(None), outline.currency, outline.prices.exchange_rate)
        if not priced:
            raise ClickworthError(
                Message("Nothing is left in the plan to price keywords by. Give {@prices}.")
            )
        rows = [{"keyword": k.text, "cpc": k.cpc, "currency": outline.currency} for k in priced]
        return cls(PlanPrices(PriceModel.fit(pl.DataFrame(rows))), outline.currency, 1.0, outline.prices)

    @property
    def source(self) -> PriceSource:
        model = self.prices.model
        converted = f" Converted at {self.rate:g} {self.currency} to the {model.currency}."
        return self.stands_in_for or PriceSource(
            model.describe() + (converted if self.currency != model.currency else ""),
            model.currency,
            self.rate,
            model.currency_stated,
            self.prices.files,
            self.prices.fingerprint,
        )

    def price(
        self, keywords: Sequence[PlannedKeyword], languages: Sequence[str | None]
    ) -> list[PlannedKeyword]:
        """Price each keyword, as a phrase of the language at its place in `languages`."""
        places: defaultdict[str | None, list[int]] = defaultdict(list)
        for place, language in enumerate(languages):
            places[language].append(place)
        priced = list(keywords)
        for language, own in places.items():
            rows = self.prices.model.predict([keywords[i].text for i in own], language=language).select(
                pl.col("cpc", "low", "high") * self.rate,
                source=pl.lit(OTHER_KEYWORDS) if self.stands_in_for else "source",
            )
            for place, row in zip(own, rows.iter_rows(named=True), strict=True):
                priced[place] = keywords[place].priced(row, self.currency)
        return priced

    def volumes(self) -> dict[str, float | None]:
        """List every keyword of the export, with its searches a month where it gives them."""
        export = self.prices.export
        frame = self.prices.model.known if export is None else export.frame.filter(~pl.col("excluded"))
        return {} if self.stands_in_for else dict(frame.select("keyword", "volume").iter_rows())


def is_priced_by_shipped_model(outline: Outline) -> bool:
    """Say whether the plan needs no export to price a keyword."""
    if outline.prices.fingerprint:
        return outline.prices.fingerprint == SHIPPED
    return {k.source for k in outline.all_keywords if k.is_priced} <= {SHIPPED_MODEL, GENERIC_GUESS}


def price_new_keywords(outline: Outline, pricing: Pricing | None) -> Outline:
    """Price the keywords that have no price. With `pricing`, those too that were priced for want of it."""
    wanting = [k for k in outline.keywords if not k.is_priced or (pricing and k.source == OTHER_KEYWORDS)]
    if not wanting:
        return outline
    pricing = pricing or Pricing.without_export(outline)
    language = outline.languages[0] if len(outline.languages) == 1 else None
    priced = dict(zip(wanting, pricing.price(wanting, [language] * len(wanting)), strict=True))
    exact = pricing.volumes()
    # Of close variants the most searched speaks for the others.
    known = sorted((volume, text) for text, volume in exact.items() if volume is not None)
    volumes = {outline.search_key(text): volume for volume, text in known}

    def completed(keyword: PlannedKeyword, group: AdGroup) -> PlannedKeyword:
        if keyword not in priced:
            return keyword
        keyword = priced[keyword]
        if keyword.origin == "included":
            offer = Offer(
                Page(group.page, "", outline.languages[0]), group.ad.final_url, outline.pages.brand, ()
            )
            keyword = replace(keyword, intent=intent_of(keyword.text, offer))
        volume = exact.get(keyword.text) or volumes.get(outline.search_key(keyword.text))
        return keyword if volume is None else replace(keyword, volume=round(volume))

    groups = (replace(g, keywords=tuple(completed(k, g) for k in g.keywords)) for g in outline.groups)
    return replace(outline, groups=tuple(groups))
