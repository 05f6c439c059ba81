"""Finding the keyword and its price among an export's headers."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches

from clickworth.errors import ClickworthError, Message
from clickworth.platforms.layouts import columns_named, read_export
from clickworth.tables import Table, TableSource
from clickworth.tables.columns import header_key

COLUMNS = columns_named(
    "search_term keyword cpc_dollars avg_cpc cpc price suggested_bid low high volume min_volume max_volume "
    "currency clicks cost impressions conversions conversion_value match_type added kind"
)
KEYWORD = (["keyword"], ["search_term"])
PAID_PRICES = (["avg_cpc"], ["cost", "clicks"])
PRICES = (
    *PAID_PRICES,
    ["cpc_dollars"],
    ["cpc"],
    ["low", "high"],
    ["suggested_bid"],
    ["high"],
    ["low"],
    ["price"],
)
"""The columns that can give a price, the closest to a price paid first. "Price" may be a product's."""
_LIKE_A_PRICE = re.compile(r"(?i)(?<![a-z])cpc(?![a-z])|per click|klickpreis")
_NOT_THE_PRICE = re.compile(r"(?i)max|min|converted|target|first|top|page|bid|enhanced|change|%|micro|cent")
_LIKE_A_KEYWORD = re.compile(
    r"(?i)^(?:\w+ )?(?:key ?word|phrase|quer(?:y|ie))s?(?: (?:ideas?|name|list|\(.*\)))?$"
)


def read_columns(source: TableSource, overrides: Mapping[str, str]) -> Table:
    """Read the export's columns, also where a person has renamed or mistyped some."""
    one_of = [keyword + price for keyword in KEYWORD for price in PRICES]
    try:
        table = read_export(source, COLUMNS, overrides, one_of)
    except ClickworthError:
        table = _read_in_part(source, overrides)
        if _has(table, KEYWORD) and _has(table, PRICES):
            raise
    if renamed := _renamed(table, overrides):
        table = read_export(source, COLUMNS, {**overrides, **renamed}, one_of)
    return table


def _read_in_part(source: TableSource, overrides: Mapping[str, str]) -> Table:
    """Find the table by its keyword's header, or else by its price's."""
    try:
        return read_export(source, COLUMNS, overrides, KEYWORD)
    except ClickworthError:
        with suppress(ClickworthError):
            return read_export(source, COLUMNS, overrides, PRICES)
        raise


def _has(table: Table, choices: Sequence[Sequence[str]]) -> bool:
    return any(all(name in table for name in names) for names in choices)


def _renamed(table: Table, overrides: Mapping[str, str]) -> dict[str, str]:
    """Match what is lacking to headers such as "Target keyword" or "Google CPC (US)"."""
    free = [header for header in table.all_headers if header and header not in table.headers.values()]
    prices = [header for header in free if _LIKE_A_PRICE.search(header) and not _NOT_THE_PRICE.search(header)]
    renamed = {}
    if not _has(table, KEYWORD):
        renamed["keyword"] = _only(table, list(filter(_LIKE_A_KEYWORD.match, free)), "keyword")
    if not _has(table, PRICES[:-1]) and ("price" not in table or (prices and "price" not in overrides)):
        renamed["cpc"] = _only(table, prices, "cpc")
    keys = {header_key(header): header for header in free}
    if "volume" not in table and (close := get_close_matches("avgmonthlysearches", keys, n=1, cutoff=0.88)):
        renamed["volume"] = keys[close[0]]
    return renamed


def _only(table: Table, likely: Sequence[str], name: str) -> str:
    if len(likely) != 1:
        shown = ", ".join(repr(header[:40]) for header in (likely or table.all_headers)[:20] if header)
        what, remedy = (
            ("the price of a click", "Export CPC, or Cost and Clicks, or choose")
            if name == "cpc"
            else ("the keyword", "Choose")
        )
        raise ClickworthError(
            Message(
                "{source} has {found} for {what}, among {shown}. {remedy} one with {@columns} {name}=Header.",
                source=table.source,
                found="several columns" if likely else "no column",
                what=what,
                shown=shown,
                remedy=remedy,
                name=name,
            )
        )
    return likely[0]
