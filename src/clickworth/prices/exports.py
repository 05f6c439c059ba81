"""Keyword exports, as their owners saved them, as one table with a row per keyword."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.platforms.currencies import currency_code, currency_of
from clickworth.platforms.headers import PAID_PRICES, PRICES, read_columns
from clickworth.platforms.keyword_rows import bare_keywords, keyword_rows
from clickworth.platforms.layouts import CELLS, as_list
from clickworth.platforms.volumes import volumes
from clickworth.prices.sources import ESTIMATE, KINDS, PAID, PLANNER_BID
from clickworth.tables import Table, TableSource

_log = logging.getLogger(__name__)
PriceSources: TypeAlias = TableSource | Sequence[TableSource]

# Planner's high bid over its low one, where a file has no row with both.
_USUAL_BID_RATIO = 3.5
_MAX_PRICE = 1e9
_RESULTS = ("clicks", "cost", "conversions", "conversion_value", "impressions")
_COUNTS = ("clicks", "impressions")
_PLANNER_HEADER = re.compile("(?i)top of page|suggested bid")
_BID_HEADER = re.compile("(?i)max|bid|gebot")


@dataclass(frozen=True)
class PriceTable:
    """Keyword exports as one table. `frame` has a row per keyword, in the order of the files.

    Its columns are `keyword, cpc, low, high, kind, volume, currency`, then an account's own results,
    `clicks, cost, conversions, conversion_value, impressions`, and whether a search term is already `added`
    as a keyword or `excluded` by a negative, and whether any file shows it `converted`. What a file does not
    say is null.
    """

    frame: pl.DataFrame
    currency: str
    currency_stated: bool
    """False where the currency is only assumed."""
    is_search_terms: bool
    source: str

    def overview(self) -> pl.DataFrame:
        """Give `frame` without those of the account's own columns that the files lack."""
        lacking = [name for name in _RESULTS if not self.frame[name].count()]
        return self.frame.drop(
            *lacking, "converted", *([] if self.is_search_terms else ["added", "excluded"])
        )


def read_prices(
    sources: PriceSources, *, columns: Mapping[str, str] | None = None, currency: str | None = None
) -> PriceTable:
    """Read one export or several. `currency` is that of files which state none; nothing is converted.

    >>> read_prices([{"Keyword": "[oak desk]", "Clicks": 4, "Cost": "€5.00"}]).frame["cpc", "currency"].rows()
    [(1.25, 'EUR')]
    """
    listed = as_list(sources)
    if not listed:
        raise ClickworthError("Name at least one table of keywords and prices.")
    given = None if currency is None else currency_code(currency)
    exports = [_read_export(source, columns or {}, given) for source in listed]
    if len({export.currency for export in exports}) > 1:
        found = "; ".join(
            f"{e.source} {'is' if e.currency_stated else 'seems to be'} in {e.currency}" for e in exports
        )
        raise ClickworthError(
            Message(
                "Prices in different currencies cannot be mixed: {found}. "
                "Use exports in one currency. For a file that states none, give {@currency}.",
                found=found,
            )
        )
    is_search_terms = any(export.is_search_terms for export in exports)
    frames = [
        (_beside_search_terms(export) if is_search_terms else export.frame).with_columns(
            converted=export.frame["conversions"] > 0
        )
        for export in exports
    ]
    return PriceTable(
        _merge_repeats(pl.concat(frames), exports[0].currency),
        exports[0].currency,
        any(export.currency_stated for export in exports),
        is_search_terms,
        ", ".join(export.source for export in exports),
    )


def _beside_search_terms(export: PriceTable) -> pl.DataFrame:
    """Prepare an export to merge with a search-term report, which counts a keyword report's clicks too."""
    if export.is_search_terms:
        return export.frame
    return export.frame.with_columns(
        *(pl.lit(None, pl.Float64).alias(name) for name in _RESULTS), added=pl.col("kind") == PAID
    )


def _read_export(source: TableSource, overrides: Mapping[str, str], given: str | None) -> PriceTable:
    """Read one file, with its repeats still apart."""
    table, name = keyword_rows(read_columns(source, overrides), overrides)
    sources = _price_sources(table, overrides)
    prices = _prices(table, sources)
    currency, stated = currency_of(table, [n for names in sources for n in names if n != "clicks"], given)
    state = table.text("added").str.normalize("NFKC")
    frame = prices.with_columns(
        *_results(table),
        keyword=bare_keywords(table.text(name)),
        volume=volumes(table),
        added=state.str.contains(CELLS["added"]).fill_null(False),
        excluded=state.str.contains(CELLS["excluded"]).fill_null(False),
    ).with_columns(weight="clicks", cost=pl.coalesce("cost", pl.col("cpc") * pl.col("clicks")))
    _log.info(
        Message(
            "{source}: the price is {price}, in {currency}{caveat}. {priced:,} of {rows:,} rows have one.",
            source=table.source,
            price=", or else ".join(_price_in_words(table, money) for money in sources),
            currency=currency,
            caveat="" if stated else Message(" (assumed; if not, give {@currency})"),
            priced=frame["cpc"].count(),
            rows=frame.height,
        )
    )
    return PriceTable(frame, currency, stated, name == "search_term", table.source)


def _price_sources(table: Table, overrides: Mapping[str, str]) -> list[list[str]]:
    """Choose the columns of the price: the user's choice, else the closest to a price paid.

    Where a sheet has an estimate beside the price paid, that comes second, for the keywords without a click.
    """
    present = [names for names in PRICES if all(name in table for name in names)]
    if chosen := [names for names in present if names[0] in overrides and names[0] != "cost"]:
        return chosen[:1]
    # A column that was added to a sheet and left empty does not hide a full one.
    filled = (names for names in present if (_amounts(table, names[0]) > 0).any())
    first = next(filled, present[0])
    if first not in PAID_PRICES:
        return [first]
    others = list(filled)
    has_gaps = (_price(table, first[0]).is_null() & (_amounts(table, "cost") > 0)).any()
    paid = [names for names in others if names in PAID_PRICES and has_gaps]
    return [first, *paid, *[names for names in others if names not in (*PAID_PRICES, ["price"])][:1]]


def _price_in_words(table: Table, money: Sequence[str]) -> str:
    headers = [repr(table.headers[name]) for name in money]
    if len(headers) == 2:
        return (
            f"{headers[0]} / {headers[1]}"
            if "cost" in money
            else f"the geometric mean of {' and '.join(headers)}"
        )
    return {"high": "set below ", "low": "set above "}.get(money[0], "") + headers[0]


def _amounts(table: Table, name: str, *, whole: bool = False) -> pl.Series:
    values = table.numbers(name, whole=whole)
    table.reject(values < 0, name, "is below zero")
    return values


def _price(table: Table, name: str) -> pl.Series:
    """Read a column of prices. A price of 0 is unknown, never free."""
    values = _amounts(table, name)
    table.reject(values > _MAX_PRICE, name, "is too large for the price of a click")
    table.reject(table.text(name).str.ends_with("%"), name, "is a share, not a price")
    return values.replace(0, None)


def _prices(table: Table, sources: Sequence[Sequence[str]]) -> pl.DataFrame:
    """Give `cpc, low, high, kind` for each row."""
    cpc, kind = _click_price(table, sources[0]), pl.lit(_kind(table, sources[0]))
    for money in sources[1:]:
        other = _click_price(table, money)
        kind = (
            pl.when(cpc.is_null() & other.is_not_null())
            .then(pl.lit(_kind(table, money, second=money not in PAID_PRICES)))
            .otherwise(kind)
        )
        cpc = cpc.fill_null(other)
    low, high = _price(table, "low"), _price(table, "high")
    stated = table.text("kind")  # what `prices read` wrote reads back as it was
    prices = pl.DataFrame({"cpc": cpc, "low": low, "high": high, "kind": stated})
    ends = [pl.col("low"), pl.col("high"), pl.col("cpc")]
    return prices.with_columns(
        low=pl.when(pl.col("low").is_not_null()).then(pl.min_horizontal(ends)),
        high=pl.when(pl.col("high").is_not_null()).then(pl.max_horizontal(ends)),
        kind=pl.when(pl.col("kind").is_in(KINDS)).then("kind").otherwise(kind).cast(pl.Enum(KINDS)),
    )


def _click_price(table: Table, money: Sequence[str]) -> pl.Series:
    if money[0] in ("low", "high"):
        return _middle_bid(_price(table, "low"), _price(table, "high"))
    if money[0] == "cost":
        return _price(table, "cost") / _amounts(table, "clicks", whole=True).replace(0, None)
    return _price(table, money[0])


def _middle_bid(low: pl.Series, high: pl.Series) -> pl.Series:
    """Find the middle of Planner's two bids. A lone one moves by the distance that is usual in the file."""
    step = (cast("float | None", (high / low).median()) or _USUAL_BID_RATIO) ** 0.5
    return (low * high).sqrt().fill_null(high / step).fill_null(low * step)


def _kind(table: Table, money: Sequence[str], *, second: bool = False) -> str:
    """What stands `second`, beside a price paid, was not paid. Nor was a bid."""
    header = table.headers[money[0]]
    if money[0] in ("low", "high", "suggested_bid") or _PLANNER_HEADER.search(header):
        return PLANNER_BID
    if second or _BID_HEADER.search(header):
        return ESTIMATE
    is_report = "cost" in table or ("volume" not in table and ("clicks" in table or money[0] == "avg_cpc"))
    return PAID if is_report else ESTIMATE


def _results(table: Table) -> list[pl.Series]:
    """Read an account's own figures. The "Clicks" beside a keyword tool's volume are the market's."""
    columns = [_amounts(table, name, whole=name in _COUNTS).alias(name) for name in _RESULTS]
    is_keyword_tool = "volume" in table and "cost" not in table and "impressions" not in table
    return [column.clear(len(column)) for column in columns] if is_keyword_tool else columns


def _merge_repeats(rows: pl.DataFrame, currency: str) -> pl.DataFrame:
    """Merge a keyword's rows. The most trusted kind of price wins, weighted by clicks."""
    priced = pl.col("cpc").is_not_null()
    trust = pl.col("kind").to_physical() + pl.when(priced).then(0).otherwise(len(KINDS))
    # The tiny weight counts only where no repeat has a click.
    weight = (pl.col("weight").fill_null(0) + 1e-9) * (trust == trust.min().over("keyword"))
    prices = ("cpc", "low", "high")
    rows = rows.with_columns(trust=trust, weight=weight).with_columns(
        *(pl.col(name) * pl.col("weight") for name in prices),
        *((pl.col("weight") * pl.col(name).is_not_null()).alias(f"{name}_weight") for name in prices),
    )
    merged = rows.group_by("keyword", maintain_order=True).agg(
        *((pl.col(name).sum() / pl.col(f"{name}_weight").sum()).fill_nan(None) for name in prices),
        pl.col("trust").min(),
        pl.col("volume").max(),
        *(pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()).alias(name) for name in _RESULTS),
        pl.col("added", "excluded", "converted").any(),
    )
    return merged.select(
        "keyword",
        pl.col(prices).round(6).replace(0, None),
        (pl.col("trust") % len(KINDS))
        .replace_strict(dict(enumerate(KINDS)), return_dtype=pl.String)
        .alias("kind"),
        "volume",
        pl.lit(currency).alias("currency"),
        *_RESULTS,
        "added",
        "excluded",
        "converted",
    ).cast(dict.fromkeys(_COUNTS, pl.Int64), strict=False)
