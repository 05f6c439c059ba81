"""The shipped network's answers, for the phrases that it can judge."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from clickworth.prices.english import is_foreign
from clickworth.prices.network import shipped_network
from clickworth.prices.sources import GENERIC_GUESS, SHIPPED_MODEL

CURRENCY = "USD"
DESCRIPTION = (
    "Prices come from the shipped model, which learned from US searches of October 2020 in English. "
    "It is rough: expect about half of its prices to be off by more than a factor of two. "
    "A keyword export of your own, even of 20 rows, gives better ones."
)


def shipped_prices(phrases: Sequence[str], language: str | None) -> pl.DataFrame:
    """Give `low, cpc, high, source, no_bid_chance`. Without a language, each phrase is judged alone."""
    network = shipped_network()
    reading = network.read(phrases)
    foreign = np.array([is_foreign(p) if language is None else language != "en" for p in phrases], bool)
    foreign |= np.array([not any(map(str.isalnum, phrase)) for phrase in phrases], bool)
    log_prices = np.where(foreign[:, None], network.settings["generic_log_prices"], reading.log_prices)
    return pl.DataFrame(np.exp(log_prices), ["low", "cpc", "high"], orient="row").with_columns(
        source=pl.Series(np.where(foreign, GENERIC_GUESS, SHIPPED_MODEL).tolist(), dtype=pl.String),
        no_bid_chance=pl.Series(np.where(foreign, np.nan, reading.no_bid_chance)).fill_nan(None),
    )
