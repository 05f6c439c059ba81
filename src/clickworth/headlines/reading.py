"""A user's past tests, in any of the forms that they are kept in, as one frame of entries."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias, cast

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.headlines import columns as shared
from clickworth.headlines.columns import arm_rows, counts_in, headlines_in, tests_in
from clickworth.tables import Column, Table, TableSource, is_table, read_table
from clickworth.tables.files import decode, read_bytes

Tests: TypeAlias = TableSource | Sequence[TableSource]
LABEL = "__label__"
MAX_TEXT_BYTES = 300_000_000

_log = logging.getLogger(__name__)
_COLUMNS = (
    *(shared.HEADLINE, *shared.PLACES, shared.IMAGE, shared.IMPRESSIONS, shared.CLICKS, *shared.PAIR),
    *shared.AD_HEADLINES,
    Column("won", ("won/lost", "is winner", "win", "result", "outcome", "label", "stars")),
    Column("performance", ("performance label", "asset performance", "performance rating")),
)
_FORMS = (
    *shared.COUNTED_FORMS,
    ("winner", "loser"),
    *(("headline", outcome) for outcome in ("won", "winner", "performance")),
)
_GRADES = {
    **dict.fromkeys(["won", "win", "winner", "winning", "w", "true", "yes", "y", "positive"], 1),
    **dict.fromkeys(["lost", "lose", "loss", "loser", "losing", "l", "false", "no", "n", "negative"], 0),
    "low": 0,
    "bad": 0,
    "high": 2,
    "good": 1,
    "best": 2,
    "-1": 0,
    **{f"{n}{suffix}": n for n in range(6) for suffix in ("", ".0", "star", "stars", " star", " stars")},
}
_TICK = r"(?i)^(?:[01yn]|true|false|yes|no)$"
_UNDECIDED = ["", "-", "--", "learning", "pending", "unrated", "unknown", "not applicable", "tie", "draw"]
_ENTRY = pl.Schema(
    {
        **dict.fromkeys(["test", "image", "headline"], pl.String()),
        **dict.fromkeys(["pair", "impressions", "clicks", "grade"], pl.Float64()),
    }
)


def read_entries(tests: Tests, columns: Mapping[str, str] | None) -> pl.DataFrame:
    """Read a row for each headline of each test, with either counts or a `grade` (higher is better).

    `pair` is shared by a winner and its loser. `test` is null where the source names none.
    """
    several = isinstance(tests, list | tuple) and not any(isinstance(item, Mapping) for item in tests)
    sources = cast(Sequence[TableSource], tests if several else [tests])
    if not sources:
        raise ClickworthError("No tests were given.")
    frames = [_entries(_table(source, columns), columns) for source in sources]
    return pl.concat(frame.with_columns(source=number) for number, frame in enumerate(frames))


def _table(source: TableSource, columns: Mapping[str, str] | None) -> Table:
    if isinstance(source, str | os.PathLike) and not is_table(Path(source)):
        text = decode(read_bytes(Path(source), MAX_TEXT_BYTES), str(source))
        if LABEL in text:
            return _labelled_lines(text, str(source))
    return read_table(source, _COLUMNS, overrides=columns, one_of=_FORMS)


def _labelled_lines(text: str, source: str) -> Table:
    rows = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text.lstrip("\ufeff")), 1):
        labels = [word.removeprefix(LABEL) for word in line.split() if word.startswith(LABEL)]
        if len(labels) == 1:
            rows.append((number, labels[0], line.replace(LABEL + labels[0], "", 1).lstrip(" \t,")))
        elif line.strip():
            raise ClickworthError(f"{source}, line {number}: write one label, as in '{LABEL}won Headline'.")
    frame = pl.DataFrame(rows, {"row": pl.Int64, "won": pl.String, "headline": pl.String}, orient="row")
    return Table(frame, {"won": "label", "headline": "headline"}, (), source, ".")


def _entries(table: Table, columns: Mapping[str, str] | None) -> pl.DataFrame:
    if _holds_pairs(table):
        entries = _pairs(table)
    else:
        table = arm_rows(table, columns)
        outcomes = _outcomes(table)
        entries = _places(table).with_columns(headlines_in(table), *outcomes)
        entries = entries.filter(pl.col("impressions") > 0 if "clicks" in outcomes else pl.col("grade") >= 0)
        if skipped := table.frame.height - entries.height:
            _log.info("%s: left out %d of the rows, which have no result yet.", table.source, skipped)
    if entries.is_empty():
        raise ClickworthError(f"{table.source} holds no headline with a result.")
    return pl.concat([_ENTRY.to_frame(), entries], how="diagonal_relaxed")


def _holds_pairs(table: Table) -> bool:
    """Beside a headline, `winner` and `loser` may instead be ticks."""
    ticks = "headline" in table and table.text("winner").str.contains(_TICK).all()
    return "winner" in table and "loser" in table and not ticks


def _places(table: Table) -> pl.DataFrame:
    return pl.DataFrame({"test": tests_in(table), "image": table.text("image_id")})


def _pairs(table: Table) -> pl.DataFrame:
    places = _places(table).with_row_index("pair")
    return pl.concat(
        places.with_columns(headlines_in(table, side), grade=grade)
        for side, grade in (("winner", 1.0), ("loser", 0.0))
    )


def _outcomes(table: Table) -> pl.DataFrame:
    """Counts where there are any, as they say more than a label."""
    name = next((name for name in ("won", "winner", "performance") if name in table), None)
    counted = "impressions" in table and "clicks" in table
    if name is None or (counted and table.numbers("clicks", whole=True).sum() > 0):
        return counts_in(table)
    labels = table.text(name).str.to_lowercase().str.strip_prefix(LABEL).fill_null("")
    grades = labels.replace_strict(_GRADES, default=None, return_dtype=pl.Float64)
    remedy = "is not a result. Write won or lost, 1 or 0, or 1 to 5 stars"
    table.reject(grades.is_null() & ~labels.is_in(_UNDECIDED), name, remedy)
    return grades.to_frame("grade")
