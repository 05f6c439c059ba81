"""Reading what an account already has: an Ads Editor export, a Google Ads report or a Microsoft bulk file."""

import logging
from collections.abc import Sequence

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.platforms.headers import COLUMNS
from clickworth.platforms.keyword_rows import bare_keywords
from clickworth.tables import Column, Table, TableSource, read_table
from clickworth.tables.columns import MissingColumns

_log = logging.getLogger(__name__)
_COLUMNS = (
    *(column for column in COLUMNS if column.name in ("keyword", "currency")),
    Column("negative_keyword", ("auszuschließendes keyword",)),
    Column("keyword_or_list"),
    Column("campaign", ("campaign name", "kampagne", "campagne", "campaña", "campagna", "campanha")),
    Column("ad_group", ("ad group name", "anzeigengruppe", "groupe d'annonces", "grupo de anuncios")),
    Column("criterion_type"),
    Column("match_type", ("keyword match type", "search keyword match type", "keyword-option")),
    Column("type", ("row type", "keyword type")),
    Column("shared_set_name"),
    Column("shared_set_type"),
    Column("keyword_status", ("search keyword status", "keyword state")),
    Column("status"),
    Column("campaign_status", ("campaign state", "kampagnenstatus")),
    Column("ad_group_status", ("ad group state", "anzeigengruppenstatus")),
    Column("id"),
    Column("parent_id"),
)
_SIGNS_OF_AN_ACCOUNT = ("campaign", "ad_group", "criterion_type", "match_type", "keyword_status")
_REMOVED = "(?i)^(?:removed|deleted|entfernt|gelöscht|supprim|eliminad|quitad|rimoss|removid|verwijderd)"
_NEGATIVE = "(?i)n[eé]gativ|auszuschlie|exclu"
_EXACT = "(?i)exa[ck]t|genau|esatta"
# Microsoft's records that fill the Keyword column without being one.
_NO_KEYWORD = "(?i)^(?:keyword .* bid|feed item)$"
_TOTAL = r"^(?:Total|Gesamt)\s?: "


def read_existing(sources: Sequence[TableSource]) -> pl.DataFrame:
    """`campaign, group, text, is_negative, is_exact, is_removed, currency`. Only keywords have a `text`.

    Whatever lies in a removed campaign or group is not there at all.
    """
    one_of = [[name, sign] for name in ("keyword", "negative_keyword") for sign in _SIGNS_OF_AN_ACCOUNT]
    return pl.concat(_rows(_table(source, one_of)) for source in sources)


def _table(source: TableSource, one_of: Sequence[Sequence[str]]) -> Table:
    try:
        return read_table(source, _COLUMNS, one_of=one_of)
    except MissingColumns as error:
        raise ClickworthError(
            f"{error.source} is no export of an account: it needs the columns Keyword and Campaign. "
            f"Its headers: {error.headers}. Export the account from Google Ads Editor, or download the "
            "keyword report or a Microsoft bulk file."
        ) from error


def _rows(table: Table) -> pl.DataFrame:
    cells = pl.DataFrame({column.name: table.text(column.name) for column in _COLUMNS})
    cells = cells.with_columns(pl.when(~pl.all().str.contains(r"^-+$")).then(pl.all()))
    is_total = pl.any_horizontal(pl.all().str.contains(_TOTAL)).fill_null(False)
    is_list = _says("keyword_or_list", "(?i)^list")
    if lists := cells.filter(is_list).height:
        _log.warning(
            "%s names %d negative lists without their keywords. Export those too.", table.source, lists
        )
    is_other = _says("type", _NO_KEYWORD)
    cells = _without_removed_parents(_with_parents(cells.filter(~is_total, ~is_list, ~is_other)))
    text, kind = pl.coalesce("negative_keyword", "keyword"), ("criterion_type", "match_type", "type")
    rows = cells.select(
        "campaign",
        group="ad_group",
        text=text.str.replace(r"^-\s*", ""),
        is_negative=pl.coalesce("negative_keyword", "shared_set_name").is_not_null()
        | pl.any_horizontal(_says(name, _NEGATIVE) for name in (*kind, "shared_set_type"))
        | _says("keyword", "^-"),
        is_exact=pl.any_horizontal(_says(name, _EXACT) for name in kind)
        | text.str.contains(r"^-?\s*\[").fill_null(False),
        is_removed=pl.coalesce("keyword_status", "status").str.contains(_REMOVED).fill_null(False),
        # On other rows it is the currency of a promotion.
        currency=pl.when(text.is_not_null()).then(pl.col("currency").str.extract("^[A-Z]{3}$", 0)),
    ).unique(maintain_order=True)
    keywords = rows.drop_nulls("text")
    keywords = keywords.with_columns(text=bare_keywords(keywords["text"]))
    if keywords.is_empty():
        _log.warning("%s lists no keywords. Check that it is the whole account's export.", table.source)
    live = keywords.filter(~pl.col("is_removed")).unique(["text", "is_negative"])
    negatives = int(live["is_negative"].sum())
    _log.info(
        "%s has %s keywords and %s negatives.", table.source, f"{live.height - negatives:,}", f"{negatives:,}"
    )
    return pl.concat([keywords, rows.filter(pl.col("text").is_null(), ~pl.col("is_removed"))])


def _says(name: str, pattern: str) -> pl.Expr:
    return pl.col(name).str.contains(pattern).fill_null(False)


def _with_parents(cells: pl.DataFrame) -> pl.DataFrame:
    """A Microsoft record may name its campaign and group only by `Parent Id`. All share one `Status`."""
    for kind, name, children in (
        ("(?i)^campaign$", "campaign", "(?i)^(?:ad group$|campaign )"),
        ("(?i)^ad group$", "ad_group", "(?i)^(?:keyword$|ad group .|.* ad$)"),
    ):
        own = pl.when(_says("type", kind)).then("status")
        cells = cells.with_columns(pl.coalesce(f"{name}_status", own))
        inherited = list(dict.fromkeys(["campaign", "campaign_status", name, f"{name}_status"]))
        parents = cells.filter(_says("type", kind)).select(*inherited, parent="id").unique("parent")
        cells = (
            cells.with_columns(parent=pl.when(_says("type", children)).then("parent_id"))
            .join(parents, "parent", "left", suffix="_above", maintain_order="left")
            .with_columns(pl.coalesce(column, f"{column}_above") for column in inherited)
            .drop("parent", "^.*_above$")
        )
    return cells


def _without_removed_parents(cells: pl.DataFrame) -> pl.DataFrame:
    """A row without its parent's status takes it from the parent's other rows."""
    for name, keys in (("campaign_status", ["campaign"]), ("ad_group_status", ["campaign", "ad_group"])):
        stated = pl.col(name).str.contains(_REMOVED)
        agreed = (stated.all() & stated.any()).over(keys) & pl.col(keys[-1]).is_not_null()
        cells = cells.filter(~pl.coalesce(stated, agreed))
    return cells
