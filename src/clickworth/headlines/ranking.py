"""Scores as an editor reads them: chances, lifts, a verdict, and the words that matter."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias, cast

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.headlines.calibration import Calibration
from clickworth.headlines.cleaning import checked, clean
from clickworth.headlines.columns import (
    AD_HEADLINES,
    HEADLINE,
    PAIR,
    PLACES,
    ad_headlines,
    headlines_in,
    tests_in,
    without_other_assets,
)
from clickworth.headlines.history import MAX_ENTRIES, Scores
from clickworth.tables import TableSource, read_table
from clickworth.tables.table import ROW

Headlines: TypeAlias = Sequence[str] | TableSource

EXPLAINED_BY_DEFAULT = 30
_CLEAR_LEAD = 0.6
_WORDS_SHOWN = 3
# A word is named if, against the headline's typical word, it tips an even contest at least this far.
_NOTABLE = 0.025
_COLUMNS = (*(replace(column, verbatim=True) for column in (HEADLINE, *AD_HEADLINES, *PAIR)), *PLACES)
_PUNCTUATION = ".,:;!?\"'()[]"


def read_headlines(source: Headlines, columns: Mapping[str, str] | None) -> pl.DataFrame:
    """Read `test_id` and `headline`, exactly as written, each pair once."""
    if isinstance(source, pl.Series) or getattr(source, "ndim", None) == 1:
        source = list(cast(Sequence[str], source))
    if isinstance(source, list | tuple) and not any(isinstance(item, Mapping) for item in source):
        texts = [checked(cast(str, headline)) for headline in source]
        frame = pl.DataFrame({"headline": texts}, {"headline": pl.String})
        frame = frame.with_columns(test_id=pl.lit(None, pl.String))
    else:
        frame = _from_table(cast(TableSource, source), columns)
    if frame.is_empty():
        where = f" in {source}" if isinstance(source, str | os.PathLike) else ""
        raise ClickworthError(f"There are no headlines to rank{where}.")
    if frame.height > MAX_ENTRIES:
        raise ClickworthError(f"That is more than {MAX_ENTRIES:,} headlines. Rank them in parts.")
    return frame.unique(maintain_order=True)


def _from_table(source: TableSource, columns: Mapping[str, str] | None) -> pl.DataFrame:
    """Each of an ad's headlines is ranked. So are a winner and its loser, whose row is a test of its own."""
    forms = [["headline"], ["winner", "loser"], ["headline_1"]]
    table = read_table(source, _COLUMNS, overrides=columns, bare="headline", one_of=forms)
    table = without_other_assets(table)
    names, tests = forms[0], tests_in(table)
    if "headline_1" in table and "headline" not in (columns or {}):
        cells = ad_headlines(table).with_columns(tests).unpivot(index="test_id", value_name="headline")
        return cells.select("headline", "test_id").drop_nulls("headline")
    if "headline" not in table:
        names, tests = forms[1], tests.fill_null(table.frame[ROW].cast(pl.String))
    for name in names:
        headlines_in(table, name)
    return pl.concat(pl.DataFrame({"headline": table.text(name), "test_id": tests}) for name in names)


def ranked(headlines: pl.DataFrame, scores: Scores, calibration: Calibration) -> pl.DataFrame:
    """Put the best first within each test. Without tests, all the headlines compete."""
    first_row = pl.col("row").min().over("test_id")
    frame = (
        headlines.with_columns(score=scores)
        .with_row_index("row")
        .sort(first_row, -pl.col("score"), "headline")
    )
    starts = frame["test_id"].is_first_distinct().arg_true().to_numpy()
    tests = np.split(frame["score"].to_numpy(), starts[1:])
    frame = frame.select(
        *("test_id", "headline", "score"),
        chance_best=np.concatenate([calibration.chances(test) for test in tests]),
        expected_lift=pl.Series(np.concatenate([calibration.lifts(test) for test in tests])).fill_nan(None),
        verdict=pl.Series([verdict for test in tests for verdict in _verdicts(test, calibration)]),
    )
    return frame if frame["test_id"].is_not_null().any() else frame.drop("test_id")


def _verdicts(scores: Scores, calibration: Calibration) -> list[str]:
    if len(scores) == 1:
        return ["nothing to compare"]
    close = int((calibration.chance_of_beating(scores[0] - scores) < _CLEAR_LEAD).sum())
    return ["likely best" if close == 1 else "too close to call"] * close + ["behind"] * (len(scores) - close)


def word_effects(
    headlines: Sequence[str], score: Callable[[Sequence[str]], Scores], calibration: Calibration
) -> pl.DataFrame:
    """Find `helps` and `hurts`: the words whose removal lowers or raises the score most."""
    rows = []
    for headline in headlines:
        words = clean(headline).split()
        shortened = [" ".join(words[:place] + words[place + 1 :]) for place in range(len(words))]
        scores = score(shortened) if len(words) > 2 else np.zeros(len(words))
        # Any removal shortens the headline and may break its grammar; the median takes that out.
        effects = calibration.chance_of_beating(np.median(scores) - scores) - 0.5
        rows.append((_strongest(words, effects), _strongest(words, -effects)))
    return pl.DataFrame(rows, dict.fromkeys(["helps", "hurts"], pl.List(pl.String)), orient="row")


def _strongest(words: Sequence[str], effects: Scores) -> list[str]:
    places = [place for place in np.argsort(-effects, kind="stable") if effects[place] >= _NOTABLE]
    named = dict.fromkeys(words[place].strip(_PUNCTUATION) or words[place] for place in places)
    return list(named)[:_WORDS_SHOWN]
