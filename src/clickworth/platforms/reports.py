"""One report or Editor export from Google, Microsoft or Amazon, in the same columns whatever its layout."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.platforms.currencies import currency_of, shared_sign
from clickworth.platforms.keyword_rows import (
    NO_KEYWORD,
    TAKEN_FOR_A_FORMULA,
    bare_keywords,
    is_other_terms,
    is_total_row,
)
from clickworth.platforms.layouts import CELLS, columns_named, is_organic, platform_of, read_export, says
from clickworth.platforms.matching import BROAD, EXACT, PHRASE
from clickworth.platforms.periods import row_periods
from clickworth.tables import Table, TableSource
from clickworth.tables.columns import MissingColumns

_log = logging.getLogger(__name__)

PLACE = ("platform", "campaign", "ad_group")
"""The columns that say where in an account a row belongs. What a file does not say is null."""
RESULTS = ("impressions", "clicks", "cost", "conversions", "value")
_TEXT = (
    "search_term keyword targeting negative_keyword is_negative keyword_or_list campaign ad_group "
    "criterion_type match_type type list_name list_type keyword_status status campaign_status "
    "ad_group_status strategy added location final_url id parent_id name"
)
_OTHERS = (
    "currency impressions clicks cost avg_cpc conversions conversion_value bid group_bid list_size "
    "day week month start_date end_date"
)
_COLUMNS = columns_named(f"{_TEXT} {_OTHERS}", in_accounts=True)
_SIGNS_OF_AN_ACCOUNT = (
    "campaign",
    "ad_group",
    "criterion_type",
    "match_type",
    "keyword_status",
    "clicks",
    "list_name",
)
_LAYOUTS = (
    ["search_term"],
    ["negative_keyword"],
    *([text, sign] for text in ("keyword", "targeting") for sign in _SIGNS_OF_AN_ACCOUNT),
)
_KIND = ("criterion_type", "match_type", "type")
_TOTAL_LABEL = rf"^{CELLS['total']}\s*(?:[:：]|$)"


@dataclass(frozen=True)
class Report:
    """What one file holds. `Account` describes the frames."""

    source: str
    platform: str | None
    currencies: tuple[str, ...]
    """Those that it can be in: the one that it states, all that write its sign, or none if it shows none."""
    terms: pl.DataFrame
    keywords: pl.DataFrame
    negatives: pl.DataFrame
    places: pl.DataFrame
    lists: pl.DataFrame
    totals: pl.DataFrame
    locations: tuple[str, ...]
    is_search_terms: bool


def read_report(source: TableSource, overrides: Mapping[str, str], currency: str | None) -> Report:
    """Read a search-term, keyword or negative report, an Editor export, a bulk file or an API dump."""
    table = _table(source, overrides)
    if is_organic(table):
        raise ClickworthError(
            f"{table.source} is from Search Console, so its clicks are not from ads. Give the ad account's "
            "search-term or keyword report."
        )
    is_search_terms = table.text("search_term").count() > 0 or (
        "keyword" not in table and "search_term" in table
    )
    table, totals = _without_totals(table, "search_term" if is_search_terms else "keyword")
    platform = platform_of(table)
    cells = _cells(table, is_search_terms).with_columns(platform=pl.lit(platform, pl.String))
    is_term = pl.col("search_term").is_not_null()
    terms, others = cells.filter(is_term), _with_parents(cells.filter(~is_term & (not is_search_terms)))
    places = _places(pl.concat([terms, others]))
    others = _without_removed_parents(others)
    criteria = _criteria(others)
    currencies = _currencies(
        table.filter(cells["keyword"].is_not_null() | cells["search_term"].is_not_null()), currency
    )
    return Report(
        source=table.source,
        platform=platform,
        currencies=currencies,
        terms=_terms(terms, platform),
        keywords=_keywords(criteria.filter(~pl.col("is_negative"))),
        negatives=criteria.filter("is_negative")
        .select("text", "match", *PLACE, "list_name", removed=pl.col("status") == "removed")
        .with_columns(pl.col("match").fill_null(PHRASE if platform in ("microsoft", "amazon") else BROAD))
        .unique(maintain_order=True),
        places=places,
        lists=_lists(others),
        totals=totals,
        locations=tuple(others.filter(~says("criterion_type", "negative"))["location"].drop_nulls()),
        is_search_terms=is_search_terms,
    )


def _table(source: TableSource, overrides: Mapping[str, str]) -> Table:
    try:
        return read_export(source, _COLUMNS, overrides, _LAYOUTS)
    except MissingColumns as error:
        if overrides:
            raise
        raise ClickworthError(
            Message(
                "{source} is no export of an account: it needs the column Search term, or Keyword and "
                "Campaign. Its headers: {headers}. Download the search-term or keyword report, or export the "
                "account from Google Ads Editor or as a bulk file.",
                source=error.source,
                headers=error.headers,
            )
        ) from error


def _currencies(table: Table, given: str | None) -> tuple[str, ...]:
    money = [name for name in ("cost", "avg_cpc", "conversion_value") if name in table]
    code, is_stated = currency_of(table, money, given)
    return (code,) if is_stated else shared_sign(table, money)


def _without_totals(table: Table, name: str) -> tuple[Table, pl.DataFrame]:
    """Split off the rows that add others up. Their label can stand in any of the first columns."""
    text = table.text(name)
    is_blank = text.str.contains(NO_KEYWORD).fill_null(True)
    filled = table.filter(~is_blank)
    is_sum = pl.repeat(False, len(text), eager=True).scatter(
        (~is_blank).arg_true(), is_total_row(filled, filled.text(name)) | is_other_terms(filled.text(name))
    )
    candidates = table.filter(is_blank | is_sum)
    labels = pl.DataFrame([candidates.text(column) for column in table.headers]).select(
        pl.coalesce(pl.when(pl.all().str.contains(_TOTAL_LABEL)).then(pl.all()))
    )
    label = labels.to_series().fill_null(
        candidates.text(name).zip_with(is_sum.filter(is_blank | is_sum), labels.to_series())
    )
    # An Editor export has rows without a keyword, and a campaign may be called "Total: War".
    is_total = label.is_not_null() & (
        label.ne_missing(candidates.text("campaign")) | _has_results(table) & ("criterion_type" not in table)
    )
    sums = candidates.filter(is_total)
    totals = pl.DataFrame([label.filter(is_total).alias("label"), *_results(sums)])
    totals = totals.group_by("label", maintain_order=True).agg(*map(known_sum, RESULTS))
    is_footer = pl.any_horizontal(pl.col(pl.String).str.starts_with("©")).fill_null(False) & is_blank
    return table.filter(~pl.col("row").is_in(sums.frame["row"].implode()) & ~is_footer), totals


def _has_results(table: Table) -> bool:
    return "clicks" in table or "cost" in table


def known_sum(name: str) -> pl.Expr:
    """Add up a column, and give null where none of it is known."""
    return pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()).alias(name)


def _results(table: Table) -> list[pl.Series]:
    impressions, clicks = (table.numbers(name, whole=True) for name in ("impressions", "clicks"))
    cost = table.numbers("cost") if "cost" in table else table.numbers("avg_cpc") * clicks
    conversions = table.numbers("conversions")
    if table.headers.get("conversions", "").startswith("metrics."):  # Google's API may leave out a zero
        conversions = conversions.fill_null(0)
    found = [impressions, clicks, cost, conversions, table.numbers("conversion_value")]
    for name, values in zip(("impressions", "clicks", "cost", "conversions"), found, strict=False):
        if name in table:
            table.reject(values < 0, name, "is below zero")
            table.reject(table.text(name).str.ends_with("%"), name, "is a share, not an amount")
    return [values.alias(name) for name, values in zip(RESULTS, found, strict=True)]


def _bids(table: Table, name: str) -> pl.Series:
    """Google writes "1.20 (enhanced)", and "auto: 1.20" for a bid that it set itself."""
    if name in table and table.frame[name].dtype == pl.String:
        plain = pl.when(~says(name, "automatic_bid")).then(pl.col(name).str.replace(r"\s*\(.*\)$|^\[\]$", ""))
        table = replace(table, frame=table.frame.with_columns(plain))
    return table.numbers(name).replace(0, None).alias(name)


def _cells(table: Table, is_search_terms: bool) -> pl.DataFrame:
    """Give every known column, with "--" as null and the numbers and dates parsed."""
    present = [name for name in _TEXT.split() if name in table]
    cells = pl.DataFrame([table.text(name) for name in present]).with_columns(
        pl.when(~pl.all().str.contains(r"^[-–—\s]+$")).then(pl.all())
    )
    cells = cells.with_columns(
        pl.lit(None, pl.String).alias(name) for name in _TEXT.split() if name not in present
    )
    cells = cells.with_columns(keyword=pl.coalesce("keyword", "targeting"))
    text = cells["search_term" if is_search_terms else "keyword"]
    if lost := text.str.contains(TAKEN_FOR_A_FORMULA).sum():
        _log.warning(
            "%s: a spreadsheet turned %s of its keywords into errors. Export it again.", table.source, lost
        )
    results = _results(table)
    # On other rows, the dates are when a campaign runs.
    is_dated = text.is_not_null() & results[1].fill_null(results[2]).is_not_null()
    start, end = (
        pl.repeat(None, len(text), dtype=pl.Date, eager=True)
        .scatter(is_dated.arg_true(), days)
        .alias(days.name)
        for days in row_periods(table.filter(is_dated))
    )
    return cells.with_columns(
        *results,
        start,
        end,
        _bids(table, "bid"),
        _bids(table, "group_bid"),
        table.numbers("list_size", whole=True),
        automatic_bid=table.text("bid").str.contains(CELLS["automatic_bid"]),
    )


def _terms(rows: pl.DataFrame, platform: str | None) -> pl.DataFrame:
    state = pl.coalesce("added", "status").str.normalize("NFKC")
    is_product = says("search_term", "product_code")
    return rows.select(
        bare_keywords(rows["search_term"]).alias("term"),
        bare_keywords(rows["keyword"]).alias("keyword"),
        _match("keyword"),
        *PLACE,
        "start",
        "end",
        *RESULTS,
        added=says(state, "added"),
        excluded=says(state, "excluded"),
        # Elsewhere ten digits are a phone number.
        is_product=is_product & (pl.col("search_term").str.contains("^[bB]") | (platform == "amazon")),
    )


def _match(text: str) -> pl.Expr:
    """The marks around a keyword come first: in a search-term report, the column describes the search."""
    marked, kind = (
        pl.col(text).str.strip_chars_start("- "),
        pl.concat_str(_KIND, separator=" ", ignore_nulls=True),
    )
    return (
        pl.when(marked.str.starts_with("["))
        .then(pl.lit(EXACT))
        .when(marked.str.contains('^["“„]'))
        .then(pl.lit(PHRASE))
        .when(says(kind, "exact"))
        .then(pl.lit(EXACT))
        .when(says(kind, "phrase"))
        .then(pl.lit(PHRASE))
        .when(says(kind, "broad"))
        .then(pl.lit(BROAD))
        .alias("match")
    )


def _status(cells: pl.Expr) -> pl.Expr:
    removed, paused = says(cells, "removed"), says(cells, "paused")
    return (
        pl.when(removed)
        .then(pl.lit("removed"))
        .when(paused)
        .then(pl.lit("paused"))
        .otherwise(pl.lit("enabled"))
    )


def _criteria(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the rows that are keywords or negatives."""
    rows = rows.with_columns(text=pl.coalesce("negative_keyword", "keyword")).filter(
        ~pl.col("text").str.contains(NO_KEYWORD),
        ~says("keyword_or_list", "list"),
        ~says("type", "other_record"),
    )
    is_negative = (
        pl.coalesce("negative_keyword", "list_name").is_not_null()
        | pl.any_horizontal(says(name, "negative") for name in (*_KIND, "list_type"))
        | pl.col("text").str.starts_with("-")
        | pl.col("is_negative").str.contains("(?i)^(?:true|1)$").fill_null(False)
    )
    return rows.with_columns(
        _match("text"),
        text=bare_keywords(rows["text"].str.replace(r"^-\s*", "")),
        is_negative=is_negative,
        is_modified=pl.col("text").str.contains(r"(?:^|\s)\+\w"),
        status=_status(pl.coalesce("keyword_status", "status")),
    )


def _keywords(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(
        pl.col("text").alias("keyword"),
        "match",
        *PLACE,
        "status",
        "bid",
        "id",
        "final_url",
        "is_modified",
        "start",
        "end",
        *RESULTS,
    )


def _places(rows: pl.DataFrame) -> pl.DataFrame:
    """Give a row for each campaign and ad group, with what any of its rows says of it."""
    is_group_row = pl.coalesce("keyword", "negative_keyword", "search_term").is_null()
    strategy = pl.when(~says("strategy", "inherited")).then("strategy")
    return (
        rows.filter(pl.coalesce("campaign", "ad_group").is_not_null())
        .with_columns(
            bid=pl.coalesce(
                "group_bid", pl.when(is_group_row & pl.col("ad_group").is_not_null()).then("bid")
            ),
            automatic=pl.coalesce(
                ~strategy.str.contains(CELLS["manual"]), pl.when("automatic_bid").then(True)
            ),
        )
        .group_by(PLACE, maintain_order=True)
        .agg(
            pl.col("bid").drop_nulls().first(),
            pl.col("automatic").max(),
            pl.col("campaign_status", "ad_group_status").drop_nulls().last(),
        )
        .with_columns(pl.col("campaign_status").drop_nulls().last().over("campaign"))
        .select(
            *PLACE,
            "bid",
            "automatic",
            status=pl.when(
                says("campaign_status", "removed")
                | says("campaign_status", "paused") & ~says("ad_group_status", "removed")
            )
            .then(_status(pl.col("campaign_status")))
            .when(pl.coalesce("campaign_status", "ad_group_status").is_not_null())
            .then(_status(pl.col("ad_group_status"))),
        )
    )


def _lists(rows: pl.DataFrame) -> pl.DataFrame:
    """Give the shared negative lists that the file names, with the campaigns that use them."""
    is_link = says("keyword_or_list", "list")
    is_other_set = pl.col("list_type").is_not_null() & ~pl.col("list_type").str.contains("(?i)keyword")
    return (
        rows.with_columns(
            list_name=pl.when(is_link).then(pl.coalesce("negative_keyword", "keyword")).otherwise("list_name")
        )
        .filter(pl.col("list_name").is_not_null(), ~is_other_set, ~says("status", "removed"))
        .select("list_name", "campaign", size=pl.col("list_size").cast(pl.Int64, strict=False))
        .unique(maintain_order=True)
    )


def _with_parents(cells: pl.DataFrame) -> pl.DataFrame:
    """A Microsoft record may name its campaign, group or list only by `Parent Id`. All share one `Status`."""
    for kind, name, children in (
        ("(?i)^campaign$", "campaign", "(?i)^(?:ad group$|campaign )"),
        ("(?i)^ad group$", "ad_group", "(?i)^(?:keyword$|ad group .|.* ad$)"),
    ):
        cells = cells.with_columns(pl.coalesce(f"{name}_status", pl.when(_is_type(kind)).then("status")))
        inherited = list(dict.fromkeys(["campaign", "campaign_status", name, f"{name}_status"]))
        cells = _inherit(cells, kind, pl.when(_is_type(children)).then("parent_id"), inherited)
    is_list = "(?i)^negative keyword list$"
    cells = cells.with_columns(pl.coalesce("list_name", pl.when(_is_type(is_list)).then("name")))
    member = pl.when(_is_type("(?i)^shared negative keyword$")).then("parent_id")
    link = pl.when(_is_type("(?i)negative keyword list association$")).then("id")
    return _inherit(cells, is_list, pl.coalesce(member, link), ["list_name"])


def _is_type(pattern: str) -> pl.Expr:
    return pl.col("type").str.contains(pattern).fill_null(False)


def _inherit(cells: pl.DataFrame, kind: str, parent: pl.Expr, names: list[str]) -> pl.DataFrame:
    parents = cells.filter(_is_type(kind)).select(*names, parent="id").unique("parent")
    return (
        cells.with_columns(parent=parent)
        .join(parents, "parent", "left", suffix="_above", maintain_order="left")
        .with_columns(pl.coalesce(name, f"{name}_above") for name in names)
        .drop("parent", "^.*_above$")
    )


def _without_removed_parents(cells: pl.DataFrame) -> pl.DataFrame:
    """A row without its parent's status takes it from the parent's other rows."""
    for name, keys in (("campaign_status", ["campaign"]), ("ad_group_status", ["campaign", "ad_group"])):
        stated = pl.col(name).str.contains(CELLS["removed"])
        agreed = (stated.all() & stated.any()).over(keys) & pl.col(keys[-1]).is_not_null()
        is_removed = pl.coalesce(stated, agreed)
        # What was spent there still counts towards the totals.
        cells = cells.filter(~is_removed | (pl.col("cost") > 0)).with_columns(
            keyword_status=pl.when(is_removed).then(pl.lit("removed")).otherwise("keyword_status")
        )
    return cells
