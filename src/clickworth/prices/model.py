"""The price of a click for any keyword."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.prices import sources
from clickworth.prices.english import is_foreign
from clickworth.prices.exports import PriceSources, PriceTable, read_prices
from clickworth.prices.network import shipped_network
from clickworth.prices.similar import Similar
from clickworth.text.phrases import close_variant, normal


class PriceModel:
    def __init__(self, table: pl.DataFrame, currency: str, stated: bool) -> None:
        self.known, self.currency, self.currency_stated = table, currency, stated

    @classmethod
    def shipped(cls) -> "PriceModel":
        return cls(
            pl.DataFrame(
                schema={"keyword": pl.String, "cpc": pl.Float64, "volume": pl.Int64, "kind": pl.String}
            ),
            "USD",
            True,
        )

    @classmethod
    def fit(cls, source: PriceSources | PriceTable) -> "PriceModel":
        table = source if isinstance(source, PriceTable) else read_prices(source)
        if not table.frame["cpc"].count():
            raise ClickworthError(f"{table.source} has no prices to learn from.")
        return cls(
            table.frame.select("keyword", "cpc", "volume", "kind"), table.currency, table.currency_stated
        )

    @classmethod
    def load(cls, path: str | Path) -> "PriceModel":
        raise ClickworthError("Not yet.")

    def describe(self) -> str:
        return (
            "Prices come from your export." if self.known.height else sources.SOURCES[sources.SHIPPED_MODEL]
        )

    def predict(self, keywords: Sequence[str], *, language: str | None = None) -> pl.DataFrame:
        phrases = [normal(k) for k in keywords]
        network = shipped_network()
        reading = network.read(phrases)
        logs, nearest = reading.log_prices, [[] for _ in phrases]  # type: ignore[var-annotated]
        foreign = np.array([is_foreign(p) if language is None else language != "en" for p in phrases], bool)
        logs[foreign] = network.settings["generic_log_prices"]
        source = [sources.GENERIC_GUESS if f else sources.SHIPPED_MODEL for f in foreign]
        priced = self.known.drop_nulls("cpc")
        if priced.height:
            names = priced["keyword"].to_list()
            found = Similar(names, np.log(priced["cpc"].to_numpy())).estimate(phrases)
            logs, source = found.log_prices, [sources.OWN_MODEL] * len(phrases)
            nearest = [[names[i] for i in row] for row in found.nearest]
            rows = {close_variant(k): i for i, k in enumerate(names)}
            for i, phrase in enumerate(phrases):
                if (row := rows.get(close_variant(phrase))) is not None:
                    logs[i], source[i] = (
                        np.log(priced["cpc"][row]) + np.array([-0.3, 0, 0.3]),
                        priced["kind"][row],
                    )
        low, cpc, high = np.exp(logs).round(2).T
        return pl.DataFrame(
            {
                "keyword": pl.Series(keywords, dtype=pl.String),
                "cpc": cpc,
                "low": low,
                "high": high,
                "currency": pl.Series([self.currency] * len(cpc), dtype=pl.String),
                "source": pl.Series(source, dtype=pl.String),
                "no_bid_chance": reading.no_bid_chance.round(3),
                "nearest": pl.Series(nearest, dtype=pl.List(pl.String)),
            }
        )
