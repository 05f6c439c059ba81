"""The keywords that a user says are right or wrong for each page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables import Column, Table, TableSource, read_table

COLUMNS = (
    Column("page", ("id", "url", "landing page", "final url", "file"), required=True),
    Column("keywords", ("good", "keyphrases", "keyword", "keyphrase", "search term", "query"), required=True),
    Column("bad", ("negative keywords", "negatives")),
)
# A comma inside a number is part of the keyword: "10,000 btu".
_SEPARATOR = re.compile(r"[;|\n]|,(?!\d{3}\b)")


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
    if name in table and table.frame[name].dtype in (pl.List(pl.String), pl.List(pl.Null)):
        cells = [cell or [] for cell in table.frame[name].to_list()]
    else:
        cells = [_SEPARATOR.split(cell or "") for cell in table.text(name)]
    return [[phrase.strip() for phrase in cell if phrase and any(map(str.isalnum, phrase))] for cell in cells]
