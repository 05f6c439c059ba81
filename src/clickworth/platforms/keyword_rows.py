"""Which rows of an export hold a keyword, and the keyword without its marks."""

import logging
from collections.abc import Iterator, Mapping

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.platforms.headers import COLUMNS, KEYWORD
from clickworth.platforms.layouts import CELLS, platform_of
from clickworth.tables import Table, TableSource, table_parts
from clickworth.tables.numbers import bare_numbers, to_floats
from clickworth.text.phrases import normal

_log = logging.getLogger(__name__)
_TOTAL = CELLS["total"]
NO_KEYWORD = r'^[-–—`"\[\]\s]*$|^©\s*[0-9]{4}'
TAKEN_FOR_A_FORMULA = r"^#(?:NAME|NOM|¿NOMBRE|NOME|NAAM|ИМЯ)\?$|^#ERROR!$"


def read_keywords(source: TableSource, overrides: Mapping[str, str]) -> list[str]:
    """List the keywords of any table or plain list, as written and with their repeats."""
    return [keyword for part in keyword_parts(source, overrides) for keyword in part.to_list()]


def keyword_parts(
    source: TableSource, overrides: Mapping[str, str], *, may_be_empty: bool = False
) -> Iterator[pl.Series]:
    """Yield what `read_keywords` gives, a part at a time."""
    columns = [column for column in COLUMNS if column.name in ("search_term", "keyword", "match_type")]
    count = 0
    for part in table_parts(source, columns, overrides=overrides, one_of=KEYWORD, bare="keyword"):
        table, name = _keyword_rows(part, overrides)
        count += table.frame.height
        yield table.text(name)
    if not (count or may_be_empty):
        raise _no_keywords(table, name)


def keyword_rows(table: Table, overrides: Mapping[str, str]) -> tuple[Table, str]:
    """Keep the rows that hold a keyword, and name its column. A search term wins over what it matched."""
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
    table = table.filter(~table.text(name).str.contains(NO_KEYWORD).fill_null(True))
    text = table.text(name)
    # In a search-term report, the match type describes a search that was paid for.
    is_negative = table.text("match_type").str.contains(CELLS["negative"]).fill_null(False) & (
        name == "keyword"
    )
    is_lost = text.str.contains(TAKEN_FOR_A_FORMULA)
    if is_lost.any():
        _log.warning(
            "%s: a spreadsheet turned %s of its keywords into errors. Export it again to keep them.",
            table.source,
            is_lost.sum(),
        )
    is_product = text.str.contains(CELLS["product_code"]) | text.str.contains(CELLS["automatic_target"])
    is_product &= platform_of(table) == "amazon"
    if is_product.any():
        _log.info(
            "%s: %s rows are products (ASINs) or targets, not searches, and are left out.",
            table.source,
            is_product.sum(),
        )
    is_sum = is_total_row(table, text) | is_other_terms(text)
    table = table.filter(~(is_sum | is_negative | is_lost | is_product | text.str.contains(r'^-["\[]')))
    return table, name


def is_other_terms(text: pl.Series) -> pl.Series:
    """Find the row in which a report sums up the search terms that it hides."""
    return text.str.contains(rf"^{CELLS['other_terms']}$") & text.str.contains(r"^[\p{Lu}\p{Lo}]")


def is_total_row(table: Table, text: pl.Series) -> pl.Series:
    """Find the rows that add others up.

    Both "total gym" and "total: war" are keywords. So is "Total" among others, unless it adds them up.
    """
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
    """Lower the case and drop the marks of a match type: "phrase", [exact] and +modified +broad."""
    unmarked = text.str.replace(r'^["“„\[](.+)["”“\]]$', "${1}")
    unmarked = unmarked.str.replace_all(r"(?:^=?|(\s))\+(\w)", "${1}${2}")
    is_plain = unmarked.str.contains(r"^[!-@\[-~]+(?: [!-@\[-~]+)*$").fill_null(True)
    others = (~is_plain).arg_true()
    return unmarked.scatter(others, pl.Series(list(map(normal, unmarked.gather(others))), dtype=pl.String))
