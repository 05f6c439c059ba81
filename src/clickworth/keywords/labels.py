"""The keywords that a user says are right or wrong for each page."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.keywords.exclusions import listed
from clickworth.tables import Column, Table, TableSource, read_table

COLUMNS = (
    Column("page", ("id", "url", "landing page", "final url", "file"), required=True),
    Column("keywords", ("good", "keyphrases", "keyword", "keyphrase", "search term", "query"), required=True),
    Column("bad", ("negative keywords", "negatives")),
)


@dataclass(frozen=True)
class Labels:
    good: list[str] = field(default_factory=list)
    """The core offer first."""
    bad: list[str] = field(default_factory=list)


def read_labels(source: TableSource, overrides: Mapping[str, str] | None = None) -> dict[str, Labels]:
    """By page. A page has one row with lists, or a row for each keyword."""
    table = read_table(source, COLUMNS, overrides=overrides)
    table.reject(table.text("page").is_null(), "page", "names no page")
    labels: dict[str, Labels] = {}
    for page, good, bad in zip(
        table.text("page"), _lists(table, "keywords"), _lists(table, "bad"), strict=True
    ):
        entry = labels.setdefault(page, Labels())
        entry.good.extend(good)
        entry.bad.extend(bad)
    if not any(entry.good for entry in labels.values()):
        raise ClickworthError(f"{table.source} has no keywords in its column {table.headers['keywords']!r}.")
    return {page: entry for page, entry in labels.items() if entry.good}


def _lists(table: Table, name: str) -> list[list[str]]:
    if name not in table or table.frame[name].dtype not in (pl.List(pl.String), pl.List(pl.Null)):
        return [listed(cell or "") for cell in table.text(name)]
    cells = [cell or [] for cell in table.frame[name].to_list()]
    return [[phrase.strip() for phrase in cell if phrase and any(map(str.isalnum, phrase))] for cell in cells]
