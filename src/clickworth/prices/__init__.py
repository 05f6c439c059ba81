"""What a click on a keyword costs."""

from clickworth.prices.exports import PriceTable, read_prices
from clickworth.prices.model import PriceModel
from clickworth.prices.sources import SOURCES

__all__ = ["SOURCES", "PriceModel", "PriceTable", "read_prices"]
