"""Lists of users, sites and words. One that is misread would be silently ignored, so doubt is an error."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from clickworth.audience.indexing.reading import TIME, USER, Overrides, ids, only, times
from clickworth.audience.search import NONE, Numbers
from clickworth.tables import Column, Table, TableSource, is_table, read_table
from clickworth.tables.write import FORMULA_START

Listed: TypeAlias = TableSource | Iterable[str | int | os.PathLike[str]] | None
"""A table, a file with a value to a line, or any mix of such files and the values themselves."""

_log = logging.getLogger(__name__)

_USER = Column(USER.name, (*USER.aliases, "user ids", "users", "id"), required=True)
_PAGE, _CAMPAIGN = Column("page", ("landing page",)), Column("campaign")
_SITE = Column("site", ("sites", "domain", "placement", "website", "url"), required=True)
_WORD = Column("word", ("words", "keyword", "phrase", "term"), required=True)


def read_ids(source: Listed, overrides: Overrides = None) -> pl.Series:
    """Read a list of user ids."""
    if _is_empty(source):
        return pl.Series(_USER.name, [], pl.String)
    found = [ids(table, _USER.name) for table in _tables(source, [_USER], overrides)]
    return pl.concat(found).drop_nulls().unique(maintain_order=True)


def read_converters(source: Listed, overrides: Overrides = None) -> pl.DataFrame:
    """Read converters as `user_id`, `page`, `campaign` and `time`. Those that the table lacks are null."""
    return pl.concat(
        pl.DataFrame(
            {name: ids(table, name) for name in ("user_id", "page", "campaign")} | {"time": times(table)}
        )
        for table in _tables(source, [_USER, _PAGE, _CAMPAIGN, TIME], overrides)
    ).drop_nulls("user_id")


def read_sites(source: Listed) -> list[str]:
    """Read a list of sites."""
    return _names(source, _SITE)


def read_words(source: Listed) -> list[str]:
    """Read a list of words or phrases."""
    return _names(source, _WORD)


def _names(source: Listed, column: Column) -> list[str]:
    if _is_empty(source):
        return []
    tables = _tables([source] if isinstance(source, str) else source, [column], None)
    return [name for table in tables for name in table.text(column.name).drop_nulls()]


def _is_empty(source: Listed) -> bool:
    """Spot an empty list early: reading three of them would be a fifth of a search's work."""
    return isinstance(source, list | tuple) and not source


def _tables(source: Any, columns: list[Column], overrides: Overrides) -> Iterator[Table]:
    """Read each part of a list as a table. The first column is the list, and any other is optional."""
    name = columns[0].name
    if isinstance(source, str | os.PathLike) or hasattr(source, "columns"):
        files = [source]
    elif (items := [] if source is None else list(source)) and isinstance(items[0], Mapping):
        files = [items]
    else:
        files, values = list(filter(_is_file, items)), [item for item in items if not _is_file(item)]
        if not all(isinstance(value, float) for value in values):
            values = [None if value is None else str(value) for value in values]
        yield read_table(pl.DataFrame({name: values}), columns)
    overrides = only(overrides, {USER.name, TIME.name} & {column.name for column in columns})
    for file in files:
        table = read_table(file, columns, overrides=overrides, bare=name)
        if table.frame[name].is_null().all():
            _log.warning("%s: its column %r is empty.", table.source, table.headers[name])
        yield table if table.all_headers else _plain_lines(table, name)


def _is_file(item: object) -> bool:
    if isinstance(item, str) and item[-1:].isalpha() and "." in item and "://" not in item:
        return item.lower().endswith(".txt") or is_table(Path(item))
    return isinstance(item, os.PathLike)


def _plain_lines(table: Table, name: str) -> Table:
    """Strip what a spreadsheet adds to a list: padding, quotes, and the apostrophe before a formula."""
    lines = table.text(name).str.strip_chars_end(",;\t ")
    table.reject(
        lines.str.contains(r"[,;\t]") & ~lines.str.contains(r'^"[^"]*"$'),
        name,
        f"holds several values. Put one on each line, or add a header that names the column {name}",
    )
    lines = lines.str.replace(r'^"(.*)"$', "${1}").str.replace(f"^'({FORMULA_START})", "${1}")
    return replace(table, frame=table.frame.with_columns(lines)).filter(lines != "")


def numbers_of(listed: pl.Series, users: pl.Series) -> Numbers:
    """The numbers of those listed who are among these users."""
    return users.is_in(listed.implode()).arg_true().to_numpy().astype(np.int32) if len(listed) else NONE


def respelled(listed: pl.Series, users: pl.Series) -> Numbers:
    """The users who differ from an unknown listed id only in case or leading zeros, which exports change."""
    unknown = listed.filter(~listed.is_in(users.gather(numbers_of(listed, users)).implode()))
    if unknown.is_empty():
        return NONE
    return numbers_of(*(names.str.to_lowercase().str.strip_chars_start("0") for names in (unknown, users)))


def opted_out(listed: pl.Series, users: pl.Series) -> Numbers:
    """Find the users who opted out, also under a respelled id: targeting one costs more than losing one."""
    if listed.is_empty():
        return NONE
    known, alike = numbers_of(listed, users), respelled(listed, users)
    message = f"Opt-outs: {len(known):,} of the {len(listed):,} listed are in the index."
    if len(alike):
        message += f" Also left out, as the same but for case or leading zeros: {len(alike):,}."
    elif not len(known):
        message += f" Check that {listed[0][:60]!r} is the kind of id that the visits have."
    _log.log(logging.INFO if len(known) else logging.WARNING, message)
    return np.append(known, alike)
