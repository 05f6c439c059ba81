"""The price of a click for any keyword."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.platforms.keyword_rows import bare_keywords, read_keywords
from clickworth.prices import evaluation, shipped
from clickworth.prices.batch import priced
from clickworth.prices.estimates import Estimator, Floats, variant_key
from clickworth.prices.exports import PriceSources, PriceTable, read_prices
from clickworth.prices.methods import Method
from clickworth.prices.sources import ESTIMATE, KINDS, OWN_MODEL, PAID, PLANNER_BID, SHIPPED_MODEL
from clickworth.storage import Stored, load_model, save_model
from clickworth.tables import TableSource
from clickworth.text.counts import counted

Keywords: TypeAlias = Iterable[str] | TableSource

KIND, _VERSION = "prices", 1
_KNOWN = {
    "keyword": pl.String, "cpc": pl.Float64, "low": pl.Float64, "high": pl.Float64,
    "kind": pl.String, "volume": pl.Int64, "excluded": pl.Boolean,
}  # fmt: skip
_KINDS_IN_WORDS = {PAID: "prices paid", PLANNER_BID: "Keyword Planner bids", ESTIMATE: "estimates"}


@dataclass(frozen=True, eq=False)
class PriceModel:
    """Prices a click on any keyword. Make one with `shipped`, `fit` or `load`.

    >>> model = PriceModel.fit([{"keyword": "oak desk", "cpc": 2.4}, {"keyword": "pine desk", "cpc": 1.8}])
    >>> model.predict(["oak desks", "car accident lawyer"])["source"].to_list()
    ['estimate', 'shipped_model']
    """

    currency: str
    currency_stated: bool
    _rows: pl.DataFrame = field(repr=False)
    method: str | None = None
    """None for the shipped model."""
    _estimator: Estimator | None = field(default=None, repr=False)

    @property
    def known(self) -> pl.DataFrame:
        """The user's keywords that have a price or a volume, less the search terms that they excluded."""
        return self._rows.filter(~pl.col("excluded")).drop("excluded")

    @classmethod
    def shipped(cls) -> "PriceModel":
        """Give the model that needs no export: rough US prices, for English keywords."""
        return cls(shipped.CURRENCY, True, pl.DataFrame(schema=_KNOWN))

    @classmethod
    def fit(
        cls,
        sources: PriceSources | PriceTable,
        *,
        method: str = "similar",
        pooling: str = "mean",
        vectors: str | Path | None = None,
    ) -> "PriceModel":
        """Learn from exports. `pooling` and `vectors` belong to the method "forest"."""
        chosen, table = Method(method, pooling, vectors), _table(sources)
        useful = pl.col("cpc").is_not_null() | pl.col("volume").is_not_null()
        known = table.frame.filter(useful).select(*_KNOWN)
        return cls(
            table.currency, table.currency_stated, known, method, chosen.fit(*_priced(known), table.currency)
        )

    @classmethod
    def cross_validate(
        cls,
        sources: PriceSources | PriceTable,
        *,
        method: str = "similar",
        pooling: str = "mean",
        vectors: str | Path | None = None,
    ) -> pl.DataFrame:
        """Measure the error to expect of `fit` on these exports, beside that of their median price."""
        chosen, table = Method(method, pooling, vectors), _table(sources)
        keywords, prices = _priced(table.frame)
        groups = evaluation.check_enough(keywords, table.source)
        predictions = evaluation.cross_validate(keywords, prices, chosen, table.currency)
        if table.currency == shipped.CURRENCY:
            predictions["shipped"] = cls.shipped()._log_prices(keywords)
        return evaluation.report(predictions, prices, groups, table.currency)

    def evaluate(self, sources: PriceSources | PriceTable) -> pl.DataFrame:
        """Measure this model's error on the exports' keywords that it has not seen, beside the median's."""
        table = _table(sources)
        if table.currency != self.currency:
            raise ClickworthError(f"{table.source} is in {table.currency}, and the model in {self.currency}.")
        unseen = self._known_prices(table.frame["keyword"].to_list(), "en")["cpc"].is_null()
        keywords, prices = _priced(table.frame.filter(unseen))
        groups = evaluation.check_enough(keywords, f"{table.source}, less what the model learned from,")
        median = evaluation.median_range(prices if self.method is None else _priced(self._rows)[1])
        predictions = {
            self.method or "shipped": self._log_prices(keywords),
            "median": np.tile(median, (len(prices), 1)),
        }
        return evaluation.report(predictions, prices, groups, self.currency)

    def predict(
        self, keywords: Keywords, *, language: str | None = None, cluster: str | None = None
    ) -> pl.DataFrame:
        """Price keywords, in order, as `keyword, cpc, low, high, currency, source, no_bid_chance, nearest`.

        `keywords` is one keyword, several, or a frame or a `Path` with a keyword column.
        `low` to `high` is an 80% range. Without a `language`, each keyword is judged on its own.
        A long list uses every core, or the Dask cluster at the address `cluster`.
        """
        given, table = ([], Path(keywords)) if isinstance(keywords, os.PathLike) else (keywords, None)
        return pl.concat(self.predict_frames(given, table, {}, language, cluster), rechunk=True)

    def predict_frames(
        self,
        keywords: Keywords,
        table: Path | None,
        columns: Mapping[str, str],
        language: str | None,
        cluster: str | None,
    ) -> Iterator[pl.DataFrame]:
        """Yield the rows of `predict` as they come, for `keywords` and then for those in `table`."""
        price = partial(PriceModel._predict, self, _language_code(language))
        return priced(price, _keyword_series(keywords), table, columns, cluster)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the model without its caches, so that a resumed job recognises it."""
        return PriceModel, (self.currency, self.currency_stated, self._rows, self.method, self._estimator)

    def _predict(self, code: str | None, given: pl.Series) -> pl.DataFrame:
        phrases = bare_keywords(given).to_list()
        rows = shipped.shipped_prices(phrases, code).with_columns(nearest=pl.lit([], pl.List(pl.String)))
        if self._estimator is not None:
            found, names = self._estimator.estimate(phrases), self._priced_rows["keyword"]
            own = pl.DataFrame(np.exp(found.log_prices), ["low", "cpc", "high"], orient="row")
            nearest = names.gather(found.nearest.ravel()).reshape(found.nearest.shape).arr.to_list()
            source = pl.Series(np.where(found.is_shipped, SHIPPED_MODEL, OWN_MODEL).tolist(), dtype=pl.String)
            rows = rows.with_columns(*own, source=source, nearest=nearest)
            rows = _prefer_known(rows, self._known_prices(phrases, code or "en"))
        return (
            rows.with_columns(keyword=given, currency=pl.lit(self.currency))
            .select(
                "keyword",
                pl.when(pl.col("source").is_in(KINDS)).then("cpc").otherwise(_rounded("cpc")).alias("cpc"),
                _rounded("low"),
                _rounded("high"),
                "currency",
                "source",
                pl.col("no_bid_chance").round(3),
                "nearest",
            )
            .with_columns(low=pl.min_horizontal("low", "cpc"), high=pl.max_horizontal("high", "cpc"))
        )

    def describe(self) -> str:
        """Say in plain words what the model learned from, and how rough it is."""
        if self._estimator is None:
            return shipped.DESCRIPTION
        kinds = " and ".join(
            name for kind, name in _KINDS_IN_WORDS.items() if kind in self._priced_rows["kind"]
        )
        count, assumed = self._priced_rows.height, "" if self.currency_stated else "assumed to be "
        return (
            f"Prices come from your own {counted(count, 'priced keyword')} "
            f"({kinds}, {assumed}in {self.currency}). {self._estimator.describe()}"
        )

    def save(self, path: str | Path) -> None:
        """Save the model as a folder, which holds the export's keywords and prices."""
        settings, arrays = ({}, {}) if self._estimator is None else self._estimator.state()
        known = io.BytesIO()
        self._rows.write_parquet(known)
        facts = {"currency": self.currency, "currency_stated": self.currency_stated, "method": self.method}
        arrays["known"] = np.frombuffer(known.getvalue(), np.uint8)
        save_model(path, KIND, Stored(_VERSION, facts | {"estimator": settings}, arrays))

    @classmethod
    def load(cls, path: str | Path) -> "PriceModel":
        """Open a model that `save` wrote."""
        stored = load_model(path, KIND, _VERSION)
        try:
            known = pl.read_parquet(io.BytesIO(stored.arrays["known"].tobytes()))
            method, settings, currency = (
                stored.settings[name] for name in ("method", "estimator", "currency")
            )
            estimator = (
                Method(method).restore(*_priced(known), currency, settings, dict(stored.arrays))
                if method
                else None
            )
            return cls(currency, stored.settings["currency_stated"], known, method, estimator)
        except (KeyError, TypeError, pl.exceptions.PolarsError) as error:
            raise ClickworthError(
                f"{path} is damaged ({error}). Restore it or fit the model again."
            ) from error

    def _log_prices(self, keywords: list[str]) -> Floats:
        return self.predict(keywords).select(pl.col("low", "cpc", "high").log()).to_numpy()

    @cached_property
    def _priced_rows(self) -> pl.DataFrame:
        return self._rows.drop_nulls("cpc")

    @cached_property
    def _indexes(self) -> dict[str, tuple[dict[str, int], dict[str, int]]]:
        return {}

    def _known_prices(self, phrases: list[str], language: str) -> pl.DataFrame:
        """Find each phrase's row among the priced keywords, or else its most searched close variant's."""
        if language not in self._indexes:
            ordered = self._priced_rows.with_row_index().sort("volume", "keyword")
            exact = dict(zip(ordered["keyword"], ordered["index"], strict=True))
            self._indexes[language] = exact, {variant_key(k, language): row for k, row in exact.items()}
        exact, variants = self._indexes[language]
        rows = [exact.get(phrase, variants.get(variant_key(phrase, language))) for phrase in phrases]
        return self._priced_rows.select(pl.all().gather(pl.Series(rows, dtype=pl.UInt32)))


def chosen_model(source: Path | None, columns: Mapping[str, str], currency: str | None) -> PriceModel:
    """Fit a model to an export, load a saved one, or with no source give the shipped one."""
    if source and source.is_file():
        model = PriceModel.fit(read_prices(source, columns=columns, currency=currency))
    else:
        model = PriceModel.load(source) if source else PriceModel.shipped()
    if currency and currency.upper() != model.currency:
        template = (
            "This model's prices are in {own}, and are not converted. For {wanted}, give your own export "
            "with {@model}."
        )
        raise ClickworthError(Message(template, own=model.currency, wanted=currency))
    return model


def _table(sources: PriceSources | PriceTable) -> PriceTable:
    table = sources if isinstance(sources, PriceTable) else read_prices(sources)
    if not table.frame["cpc"].count():
        raise ClickworthError(
            f"{table.source} has no prices: none of its {table.frame.height:,} keywords has one above zero. "
            "Use an export with prices, or the shipped model."
        )
    return table


def _priced(rows: pl.DataFrame) -> tuple[list[str], Floats]:
    priced = rows.drop_nulls("cpc")
    return priced["keyword"].to_list(), priced["cpc"].to_numpy()


def _keyword_series(keywords: Keywords) -> pl.Series:
    if hasattr(keywords, "columns"):
        keywords = read_keywords(cast("TableSource", keywords), {})
    listed = (
        list(keywords) if isinstance(keywords, Iterable) and not isinstance(keywords, str) else [keywords]
    )
    for number, keyword in enumerate(listed, 1):
        if not isinstance(keyword, str) or not keyword.strip():
            raise ClickworthError(f"Keyword {number} is empty or not text: {keyword!r}.")
    return pl.Series([str(k).encode(errors="replace").decode() for k in listed], dtype=pl.String)


def _language_code(language: str | None) -> str | None:
    if language is None:
        return None
    if not (match := re.fullmatch(r"([a-z]{2,3})(?:[-_].*)?", language.lower())):
        raise ClickworthError(f"{language!r} is not a language code. Give one such as en or de.")
    return match[1]


def _prefer_known(rows: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Put known prices in place of estimates, with Planner's two bids or else the model's relative range."""
    shift = known["cpc"] / rows["cpc"]
    return rows.with_columns(
        *(known[end].fill_null(rows[end] * shift).fill_null(rows[end]) for end in ("low", "high")),
        cpc=known["cpc"].fill_null(rows["cpc"]),
        source=known["kind"].fill_null(rows["source"]),
        no_bid_chance=pl.when(known["cpc"].is_null()).then("no_bid_chance").otherwise(0.0),
    )


def _rounded(name: str) -> pl.Expr:
    """Round to cents. A price under 1 keeps three digits, so that none rounds to zero."""
    price = pl.col(name)
    return pl.when(price < 1).then(price.round_sig_figs(3)).otherwise(price.round(2)).alias(name)
