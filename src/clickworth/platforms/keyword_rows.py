"""Which rows of an export hold a keyword, and the keyword without its marks."""

import logging
from collections.abc import Iterator, Mapping

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.platforms.headers import COLUMNS, KEYWORD
from clickworth.tables import Table, TableSource, table_parts
from clickworth.tables.numbers import bare_numbers, to_floats
from clickworth.text.phrases import normal

_log = logging.getLogger(__name__)
_TOTAL = (
    "(?i:(?:grand |sub-?)?total[set]?|gesamt(?:ergebnis|summe)?|summe|sum|average|durchschnitt|totaal|i alt"
    "|łącznie|итого|всего|合計)"
)
_NO_KEYWORD = (
    r"^[-–—`\"\[\]\s]*$|^©\s*[0-9]{4}"
    "|^(?:Other search terms|(?:Andere|Sonstige|Weitere) Suchbegriffe)$"  # a report's sum of hidden terms
)
_NEGATIVE = "(?i)n[eé]gativ|ausschlie|auszuschlie|exclu"
_TAKEN_FOR_A_FORMULA = r"^#(?:NAME|NOM|¿NOMBRE|NOME|NAAM|ИМЯ)\?$|^#ERROR!$"


def read_keywords(source: TableSource, overrides: Mapping[str, str]) -> list[str]:
    """The keywords of any table or plain list, as written and with their repeats."""
    return [keyword for part in keyword_parts(source, overrides) for keyword in part.to_list()]


def keyword_parts(
    source: TableSource, overrides: Mapping[str, str], *, may_be_empty: bool = False
) -> Iterator[pl.Series]:
    """What `read_keywords` gives, a part at a time."""
    columns = [column for column in COLUMNS if column.name in ("search_term", "keyword", "match_type")]
    count = 0
    for part in table_parts(source, columns, overrides=overrides, one_of=KEYWORD, bare="keyword"):
        table, name = _keyword_rows(part, overrides)
        count += table.frame.height
        yield table.text(name)
    if not (count or may_be_empty):
        raise _no_keywords(table, name)


def keyword_rows(table: Table, overrides: Mapping[str, str]) -> tuple[Table, str]:
    """The rows that hold a keyword, and its column. A search term wins over what it matched."""
    table, name = _keyword_rows(table, overrides)
    if table.frame.is_empty():
        raise _no_keywords(table, name)
    return table, name


def _no_keywords(table: Table, name: str) -> ClickworthError:
    return ClickworthError(f"{table.source} has no keywords under {table.headers[name]!r}.")


def _if_filled(table: Table, name: str) -> set[str]:
    return {name} if table.text(name).count() else set()


def _keyword_rows(table: Table, overrides: Mapping[str, str]) -> tuple[Table, str]:
    has_terms = "search_term" in table and ("keyword" not in table or table.shown(_if_filled, "search_term"))
    name = "search_term" if has_terms and "keyword" not in overrides else "keyword"
    table = table.filter(~table.text(name).str.contains(_NO_KEYWORD).fill_null(True))
    text = table.text(name)
    # In a search-term report, the match type describes a search that was paid for.
    is_negative = table.text("match_type").str.contains(_NEGATIVE).fill_null(False) & (name == "keyword")
    is_lost = text.str.contains(_TAKEN_FOR_A_FORMULA)
    if is_lost.any():
        _log.warning(
            "%s: a spreadsheet turned %s of its keywords into errors. Export it again to keep them.",
            table.source,
            is_lost.sum(),
        )
    table = table.filter(~(_is_total(table, text) | is_negative | is_lost | text.str.contains(r'^-["\[]')))
    return table, name


def _is_total(table: Table, text: pl.Series) -> pl.Series:
    """Both "total gym" and "total: war" are keywords. So is "Total" among others, unless it adds them up."""
    is_capital = text.str.contains(r"^[\p{Lu}\p{Lo}]")
    is_bare = text.str.contains(rf"^{_TOTAL}\s*[:：]?$")
    is_label = text.str.contains(rf"^{_TOTAL}(?:\s*[:：(]|\s+[-–—]\s)")
    is_closing = (~((is_bare | is_label) & is_capital)).cum_sum(reverse=True) == 0
    is_total = (is_closing & table.is_last) | (is_capital & text.str.contains(rf"^{_TOTAL}\s*[:：]"))
    if (is_bare & ~is_total).any():
        clicks = to_floats(bare_numbers(table.text("clicks")), None)
        adds_up = (clicks > 0) & (2 * clicks == clicks.filter(~is_total).sum())
        is_total |= is_bare & adds_up.fill_null(False)
    return is_total


def bare_keywords(text: pl.Series) -> pl.Series:
    """Without the marks of a match type: "phrase", [exact] and +modified +broad."""
    unmarked = text.str.replace(r'^["“„\[](.+)["”“\]]$', "${1}")
    unmarked = unmarked.str.replace_all(r"(?:^=?|(\s))\+(\w)", "${1}${2}")
    return pl.Series([normal(keyword) for keyword in unmarked], dtype=pl.String)
