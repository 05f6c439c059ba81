"""Keyword exports, as their owners saved them, as one table with a row per keyword."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.prices.currencies import currency_code, currency_of
from clickworth.prices.headers import COLUMNS, KEYWORD, PRICES, read_columns
from clickworth.prices.sources import ESTIMATE, KINDS, PAID, PLANNER_BID
from clickworth.prices.volumes import volumes
from clickworth.tables import Table, TableSource, read_table
from clickworth.text.phrases import normal

_log = logging.getLogger(__name__)
PriceSources: TypeAlias = TableSource | Sequence[TableSource]

# Planner's high bid over its low one, where a file has no row with both.
_USUAL_BID_RATIO = 3.5
_MAX_PRICE = 1e9
_TOTAL = "(?:grand |sub-?)?total[set]?|gesamt(?:ergebnis)?|summe|totaal|i alt|łącznie|итого|всего|合計"
_RESULTS = ("clicks", "cost", "conversions", "conversion_value", "impressions")
_COUNTS = ("clicks", "impressions")
_NEGATIVE = "(?i)n[eé]gativ|ausschlie|auszuschlie|exclu"
_ADDED = "(?i)added|hinzugefügt|ajouté|añadid"
_EXCLUDED = "(?i)exclu|ausgeschlossen"


@dataclass(frozen=True)
class PriceTable:
    """`frame` has a row per keyword, in the order of the files.

    Its columns are `keyword, cpc, low, high, kind, volume, currency`, then an account's own results,
    `clicks, cost, conversions, conversion_value, impressions`, and whether a search term is already `added`
    as a keyword or `excluded` by a negative. What a file does not say is null.
    """

    frame: pl.DataFrame
    currency: str
    currency_stated: bool
    """False where the currency is only assumed."""
    is_search_terms: bool
    source: str

    def overview(self) -> pl.DataFrame:
        """`frame` without those of the account's own columns that the files lack."""
        lacking = [name for name in _RESULTS if not self.frame[name].count()]
        return self.frame.drop(*lacking, *([] if self.is_search_terms else ["added", "excluded"]))


def read_prices(
    sources: PriceSources, *, overrides: Mapping[str, str] | None = None, currency: str | None = None
) -> PriceTable:
    """Read one export or several. `currency` is that of files which state none; nothing is converted."""
    is_list = isinstance(sources, list | tuple) and not any(isinstance(s, Mapping) for s in sources)
    listed = cast("Sequence[TableSource]", sources if is_list else [sources])
    if not listed:
        raise ClickworthError("Name at least one table of keywords and prices.")
    given = None if currency is None else currency_code(currency)
    exports = [_read_export(source, overrides or {}, given) for source in listed]
    if len({export.currency for export in exports}) > 1:
        found = "; ".join(
            f"{e.source} {'is' if e.currency_stated else 'seems to be'} in {e.currency}" for e in exports
        )
        raise ClickworthError(
            f"Prices in different currencies cannot be mixed: {found}. "
            "Use exports in one currency. For a file that states none, give --currency."
        )
    is_search_terms = any(export.is_search_terms for export in exports)
    frames = [_beside_search_terms(export) if is_search_terms else export.frame for export in exports]
    return PriceTable(
        _merge_repeats(pl.concat(frames), exports[0].currency),
        exports[0].currency,
        any(export.currency_stated for export in exports),
        is_search_terms,
        ", ".join(export.source for export in exports),
    )


def _beside_search_terms(export: PriceTable) -> pl.DataFrame:
    """A keyword report counts the same clicks as the search-term report, and lists what has been added."""
    if export.is_search_terms:
        return export.frame
    return export.frame.with_columns(
        *(pl.lit(None, pl.Float64).alias(name) for name in _RESULTS), added=pl.col("kind") == PAID
    )


def read_keywords(source: TableSource, overrides: Mapping[str, str]) -> list[str]:
    """The keywords of any table or plain list, as written and with their repeats."""
    columns = [column for column in COLUMNS if column.name in ("search_term", "keyword", "match_type")]
    table = read_table(source, columns, overrides=overrides, one_of=KEYWORD, bare="keyword")
    table, name = _keyword_rows(table, overrides)
    return table.text(name).to_list()


def _keyword_rows(table: Table, overrides: Mapping[str, str]) -> tuple[Table, str]:
    """The rows that hold a keyword, and its column. A search term wins over what it matched."""
    name = "search_term" if "search_term" in table and "keyword" not in overrides else "keyword"
    table = table.filter(_is_keyword_row(table, name))
    if table.frame.is_empty():
        raise ClickworthError(f"{table.source} has no keywords under {table.headers[name]!r}.")
    return table, name


def _read_export(source: TableSource, overrides: Mapping[str, str], given: str | None) -> PriceTable:
    """One file, with its repeats still apart."""
    table, name = _keyword_rows(read_columns(source, overrides), overrides)
    money = _price_columns(table, overrides)
    prices = _prices(table, money)
    currency, stated = currency_of(table, [n for n in money if n != "clicks"], given)
    state = table.text("added").str.normalize("NFKC")
    frame = prices.with_columns(
        *_results(table),
        keyword=bare_keywords(table.text(name)),
        volume=volumes(table),
        added=state.str.contains(_ADDED).fill_null(False),
        excluded=state.str.contains(_EXCLUDED).fill_null(False),
    ).with_columns(weight="clicks", cost=pl.coalesce("cost", pl.col("cpc") * pl.col("clicks")))
    _log.info(
        "%s: the price is %s, in %s%s. %s of %s rows have one.",
        table.source,
        _price_in_words(table, money),
        currency,
        "" if stated else " (assumed; if not, give --currency)",
        f"{frame['cpc'].count():,}",
        f"{frame.height:,}",
    )
    return PriceTable(frame, currency, stated, name == "search_term", table.source)


def _is_keyword_row(table: Table, name: str) -> pl.Series:
    """Not a total, a footer or a negative. "total gym" is a keyword, and so is "total" among others."""
    text = table.text(name)
    is_data = ~text.str.contains(rf"(?i)^(?:[-–—`\s]*$|(?:{_TOTAL})\s*[:：]|©\s*[0-9]{{4}})").fill_null(True)
    is_last = is_data.cum_sum(reverse=True) == 1
    is_sum = is_last & text.str.contains(rf"(?i)^(?:{_TOTAL})$") & (text != text.str.to_lowercase())
    # In a search-term report, the match type describes a search that was paid for.
    is_negative = table.text("match_type").str.contains(_NEGATIVE) & (name == "keyword")
    return is_data & ~(is_sum | is_negative | text.str.contains(r'^-["\[]')).fill_null(False)


def bare_keywords(text: pl.Series) -> pl.Series:
    """Without the marks of a match type: "phrase", [exact] and +modified +broad."""
    unmarked = text.str.replace(r'^["“„\[](.+)["”“\]]$', "${1}").str.replace_all(r"(^|\s)\+(\w)", "${1}${2}")
    return pl.Series([normal(keyword) for keyword in unmarked], dtype=pl.String)


def _price_columns(table: Table, overrides: Mapping[str, str]) -> list[str]:
    """The columns that the price is read from: the user's choice, else the closest to a price paid."""
    present = [names for names in PRICES if all(name in table for name in names)]
    chosen = [names for names in present if names[0] in overrides and names[0] != "cost"]
    # A column that was added to a sheet and left empty does not hide a full one.
    filled = (names for names in present if (_amounts(table, names[0]) > 0).any())
    return chosen[0] if chosen else next(filled, present[0])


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
    """A price of 0 is unknown, never free."""
    values = _amounts(table, name)
    table.reject(values > _MAX_PRICE, name, "is too large for the price of a click")
    return values.replace(0, None)


def _prices(table: Table, money: Sequence[str]) -> pl.DataFrame:
    """`cpc, low, high, kind` for each row."""
    kind = _kind(table, money)
    low, high = _price(table, "low"), _price(table, "high")
    if money[0] in ("low", "high"):
        cpc = _middle_bid(low, high)
    elif money[0] == "cost":
        cpc = _price(table, "cost") / _amounts(table, "clicks", whole=True).replace(0, None)
    else:
        cpc = _price(table, money[0])
    stated = table.text("kind")  # what `prices read` wrote reads back as it was
    prices = pl.DataFrame({"cpc": cpc, "low": low, "high": high, "kind": stated})
    ends = [pl.col("low"), pl.col("high"), pl.col("cpc")]
    return prices.with_columns(
        low=pl.when(pl.col("low").is_not_null()).then(pl.min_horizontal(ends)),
        high=pl.when(pl.col("high").is_not_null()).then(pl.max_horizontal(ends)),
        kind=pl.when(pl.col("kind").is_in(KINDS)).then("kind").otherwise(pl.lit(kind)).cast(pl.Enum(KINDS)),
    )


def _middle_bid(low: pl.Series, high: pl.Series) -> pl.Series:
    """A lone bid moves towards the middle by the distance that is usual in this file."""
    step = (cast("float | None", (high / low).median()) or _USUAL_BID_RATIO) ** 0.5
    return (low * high).sqrt().fill_null(high / step).fill_null(low * step)


def _kind(table: Table, money: Sequence[str]) -> str:
    if money[0] in ("low", "high", "suggested_bid"):
        return PLANNER_BID
    is_report = "cost" in table or ("volume" not in table and ("clicks" in table or money[0] == "avg_cpc"))
    return PAID if is_report else ESTIMATE


def _results(table: Table) -> list[pl.Series]:
    """An account's own figures. The "Clicks" beside a keyword tool's volume are the whole market's."""
    columns = [_amounts(table, name, whole=name in _COUNTS).alias(name) for name in _RESULTS]
    is_keyword_tool = "volume" in table and "cost" not in table and "impressions" not in table
    return [column.clear(len(column)) for column in columns] if is_keyword_tool else columns


def _merge_repeats(rows: pl.DataFrame, currency: str) -> pl.DataFrame:
    """The most trusted kind of price wins, and its repeats are weighted by their clicks."""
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
        pl.col("added", "excluded").any(),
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
    ).cast(dict.fromkeys(_COUNTS, pl.Int64), strict=False)
