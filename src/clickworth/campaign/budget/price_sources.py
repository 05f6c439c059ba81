"""Where a plan's prices come from."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from clickworth.prices import PriceModel, PriceTable, read_prices
from clickworth.prices.exports import PriceSources

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlanPrices:
    """Read and fitted once, for a plan and all its edits."""

    model: PriceModel
    export: PriceTable | None = None
    files: tuple[str, ...] = ()


def load_prices(
    prices: "PriceSources | PriceModel | PlanPrices | None",
    *,
    currency: str | None = None,
    exchange_rate: float | None = None,
    columns: Mapping[str, str] | None = None,
) -> PlanPrices:
    if isinstance(prices, PlanPrices):
        return prices
    if prices is None or isinstance(prices, PriceModel):
        return PlanPrices(prices or PriceModel.shipped())
    sources = prices if isinstance(prices, list | tuple) else [prices]
    files = tuple(os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))
    if len(sources) == 1 and files and Path(files[0]).is_dir():
        return PlanPrices(PriceModel.load(files[0]), None, files)
    # With a rate, --currency is what the export is converted to. Without, it is what the export is in.
    export = read_prices(prices, columns=columns, currency=None if exchange_rate else currency)
    if export.frame["cpc"].count():
        return PlanPrices(PriceModel.fit(export), export, files)
    _log.info("%s has no prices. Its keywords and volumes are used with the shipped model's.", export.source)
    return PlanPrices(PriceModel.shipped(), export, files)
