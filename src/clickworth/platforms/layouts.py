"""What the platforms' exports call their columns and values, from `layouts.toml`."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any, cast

import polars as pl

from clickworth.tables import Column, Table, TableSource, read_table
from clickworth.tables.columns import header_key
from clickworth.tables.named import Nesting, Records

_LAYOUTS = tomllib.loads(files(__package__).joinpath("layouts.toml").read_text("utf-8"))
CELLS: dict[str, str] = _LAYOUTS["cells"]
"""A regular expression for each thing that a cell can say."""
MONTHS = {start: int(month) for month, starts in _LAYOUTS["months"].items() for start in starts.split(";")}
_MONEY = [name for name, spellings in _LAYOUTS["columns"].items() if spellings.get("money")]
_GERMAN_HEADERS = set("suchbegriff klicks kosten durchschncpc klickpreis suchvolumen währungscode".split())
_MICRO = 1e6
_DEAREST_CLICK, _SMALL_UNITS = 50_000, ["VND", "IDR", "COP"]
"""A usual click costs less than this, except in those currencies."""


def columns_named(names: str, *, in_accounts: bool = False) -> list[Column]:
    """Give the columns with these names, split by spaces, each with all of its known headers."""
    unused = ("money",) if in_accounts else ("money", "in_accounts")
    return [_column(name, unused) for name in names.split()]


def _column(name: str, unused: Sequence[str]) -> Column:
    spellings = _LAYOUTS["columns"][name]
    aliases = [alias for key, listed in spellings.items() if key not in unused for alias in listed.split(";")]
    micros = [f"{alias} micros" for alias in (name, *aliases)] if name in _MONEY else []
    return Column(name, (*aliases, *micros))


def says(cells: pl.Expr | str, meaning: str) -> pl.Expr:
    """Test whether each cell has one of the meanings in `CELLS`, in any language."""
    return (pl.col(cells) if isinstance(cells, str) else cells).str.contains(CELLS[meaning]).fill_null(False)


def platform_of(table: Table) -> str | None:
    """Name the platform that wrote a table, if its headers show it."""
    keys = set(map(header_key, table.all_headers))
    for platform, headers in _LAYOUTS["platforms"].items():
        if not keys.isdisjoint(map(header_key, headers.split(";"))):
            return str(platform)
    return None


def is_organic(table: Table) -> bool:
    """Say whether a table is Search Console's, whose clicks are not paid for."""
    keys = set(map(header_key, table.all_headers))
    titles = map(header_key, _LAYOUTS["columns"]["keyword"]["search_console"].split(";"))
    return "cost" not in table and (not keys.isdisjoint(titles) or {"ctr", "position"} <= keys)


def as_list(sources: TableSource | Sequence[TableSource]) -> Sequence[TableSource]:
    """Tell several tables from one, which may itself be a list of rows."""
    is_several = isinstance(sources, list | tuple) and not any(isinstance(s, Mapping) for s in sources)
    return cast("Sequence[TableSource]", sources if is_several else [sources])


def read_export(
    source: TableSource,
    columns: Sequence[Column],
    overrides: Mapping[str, str],
    one_of: Sequence[Sequence[str]],
) -> Table:
    """Read a download or an API dump, with its money in whole units of the currency."""
    table = read_table(source, columns, overrides=overrides, one_of=one_of, nesting=_ApiRows())
    if not _GERMAN_HEADERS.isdisjoint(map(header_key, table.all_headers)):
        table = replace(table, decimal=",")
    micros = [name for name in _MONEY if name in table and "micros" in header_key(table.headers[name])]
    table = _from_micros(table, micros)
    if "avg_cpc" in table and "avg_cpc" not in micros and _is_average_in_micros(table):
        table = _from_micros(table, ["avg_cpc"])
    return table


def _from_micros(table: Table, names: Sequence[str]) -> Table:
    amounts = [(table.numbers(name, whole=True) / _MICRO).alias(name) for name in names]
    return replace(table, frame=table.frame.with_columns(amounts))


def _is_average_in_micros(table: Table) -> bool:
    """Google's API gives `average_cpc` in micros without saying so, and some dumps have divided it."""
    if not any(mark in header.lower() for header in table.all_headers for mark in ("micros", "metrics", "_")):
        return False
    if "cost" in table and "clicks" in table:
        implied = table.numbers("avg_cpc", whole=True) * table.numbers("clicks", whole=True)
        return float(implied.sum()) > math.sqrt(_MICRO) * float(table.numbers("cost", whole=True).sum()) > 0
    is_beside_micros = any("micros" in header.lower() for header in table.all_headers)
    if is_beside_micros or table.headers["avg_cpc"].startswith("metrics"):
        return True
    if table.text("currency").str.to_uppercase().is_in(_SMALL_UNITS).any():
        return False
    is_large = table.numbers("avg_cpc", whole=True).drop_nulls() >= _DEAREST_CLICK
    return table.headers["avg_cpc"].lower() == "average_cpc" and 2 * is_large.sum() > len(is_large)


class _ApiRows(Nesting):
    """Google's API nests each row's fields, and wraps each batch of rows in `results`."""

    def records(self, records: Records) -> Records:
        batches = (record["results"] if _is_batch(record) else [record] for record in records)
        return [_flat(row) for batch in batches for row in batch]


def _is_batch(record: Mapping[str, Any]) -> bool:
    rows = record.get("results")
    return isinstance(rows, list) and all(isinstance(row, Mapping) for row in rows)


def _flat(record: Mapping[str, Any], prefix: str = "", depth: int = 4) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if depth and isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.", depth - 1)
        else:
            flat[f"{prefix}{key}"] = value
    return flat
