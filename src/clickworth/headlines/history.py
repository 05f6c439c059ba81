"""Past tests: which headlines can be compared, how sure each result is, and how to split them fairly."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr

from clickworth.errors import ClickworthError
from clickworth.headlines.cleaning import identity
from clickworth.headlines.reading import Tests, read_entries

Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]

DISPERSION = 1.8
"""Identical arms in the Upworthy archive show this many times the variance of binomial noise."""
FOLDS = 5
MAX_ENTRIES = 200_000
LEAST_TESTS = 3
_LARGEST_GROUP = 16
_HAND = 8
# The variance of the true difference in log odds between two headlines of one test, in the same archive.
_TRUE_VARIANCE = 0.18
# Even a declared winner is sometimes luck.
_DECLARED = 0.97


@dataclass(frozen=True)
class History:
    """`entries` has a row for each headline in each `group`, the set within which rows are compared.

    `contest` joins the groups that share a test and an image. `outcome` is a click rate or a grade.
    """

    entries: pl.DataFrame

    @classmethod
    def read(cls, tests: Tests, columns: Mapping[str, str] | None = None) -> "History":
        entries = read_entries(tests, columns)
        if entries.height > MAX_ENTRIES:
            raise ClickworthError(f"That is more than {MAX_ENTRIES:,} headlines. Keep the most recent tests.")
        history = cls(_grouped(_merged(entries)))
        if history.decided.is_empty():
            raise ClickworthError(
                "No two headlines can be compared. That takes two of the same test (and image, if images are "
                "named) with different results."
            )
        return history

    def where(self, keep: Mask) -> "History":
        return History(self.entries.filter(keep))

    def numbers(self, name: Literal["test", "identity"]) -> NDArray[np.int64]:
        return self.entries[name].to_numpy()

    @cached_property
    def headlines(self) -> list[str]:
        return self.entries["headline"].to_list()

    @property
    def tests(self) -> int:
        return self.entries["test"].n_unique()

    @cached_property
    def comparisons(self) -> pl.DataFrame:
        """Each two entries of a group: `better` did at least as well as `worse`, and truly is with `belief`.

        The weights of a contest add up to its headlines less one, which is all that it can tell.
        """
        rows = self.entries.with_row_index("better")
        pairs = (
            rows.join(rows.rename({"better": "worse"}), on="group", suffix="_b", maintain_order="left_right")
            .filter(pl.col("headline") != pl.col("headline_b"))
            .with_columns(gap=pl.col("outcome") - pl.col("outcome_b"))
            .filter(
                (pl.col("gap") > 0)
                | (pl.col("gap") == 0) & (pl.col("clicks") > 0) & (pl.col("better") < pl.col("worse"))
            )
            .join(rows.group_by("contest").agg(size=pl.col("headline").n_unique()), on="contest")
        )
        variance = DISPERSION * (pl.col("variance") + pl.col("variance_b"))
        evidence = (pl.col("log_odds") - pl.col("log_odds_b")) / (
            variance * (1 + variance / _TRUE_VARIANCE)
        ).sqrt()
        n, n_b = pl.col("impressions"), pl.col("impressions_b")
        pooled = (pl.col("clicks") + pl.col("clicks_b")) / (n + n_b)
        pairs = pairs.sort("better", "worse").select(
            *("better", "worse", "test", "contest", "gap"),
            belief=evidence,
            weight=(pl.col("size") - 1) / pl.len().over("contest"),
            z=pl.col("gap") / (pooled * (1 - pooled) * (1 / n + 1 / n_b)).sqrt(),
        )
        beliefs = pl.Series("belief", ndtr(pairs["belief"].to_numpy()))
        return pairs.with_columns(beliefs.fill_nan(_DECLARED))

    @cached_property
    def decided(self) -> pl.DataFrame:
        return self.comparisons.filter(pl.col("gap") > 0)

    def families(self) -> NDArray[np.int64]:
        """A number for each entry, shared by all tests that a repeated headline links."""
        tests, texts = self.numbers("test"), self.numbers("identity")
        size = int(tests.max() + texts.max()) + 2
        links = coo_array((np.ones(len(tests)), (tests, size - 1 - texts)), shape=(size, size))
        return connected_components(links, directed=False)[1][tests].astype(np.int64)

    def splits(self, folds: int = FOLDS) -> Iterator[tuple[Mask, Mask]]:
        """Entries to train on and entries held out, which share no test and no headline."""
        if self.tests < LEAST_TESTS:
            raise ClickworthError(
                f"It takes at least {LEAST_TESTS} tests to check a model, and these are {self.tests}. "
                "Add more: a few hundred give a useful one."
            )
        units = self.families()
        if np.bincount(units).max() > len(units) / folds:  # ads reuse headlines until all tests are linked
            units = self.numbers("test")
        distinct, places = np.unique(units, return_inverse=True)
        fold = np.random.default_rng(0).permutation(len(distinct))[places] % folds
        texts = self.numbers("identity")
        for number in np.unique(fold):
            yield ~np.isin(texts, texts[fold == number]), fold == number


def _merged(entries: pl.DataFrame) -> pl.DataFrame:
    """One row for a headline that is listed by day or by device. A pair without a test is its own."""
    own_test = pl.format("pair {} {}", "source", "pair")
    entries = entries.with_columns(pl.col("test").fill_null(own_test), counted=pl.col("clicks").is_not_null())
    counts = (
        pl.when(pl.col("counted").first()).then(pl.col(n).sum()).alias(n) for n in ("impressions", "clicks")
    )
    return (
        entries.with_columns(pl.when(pl.col("pair").is_not_null()).then(own_test).alias("pair"))
        .group_by("test", "source", "image", "pair", "counted", "headline")
        .agg(*counts, pl.col("grade").mean())
        .with_columns(outcome=pl.coalesce(pl.col("clicks") / pl.col("impressions"), "grade"))
    )


def _grouped(entries: pl.DataFrame) -> pl.DataFrame:
    """Headlines without a test, and very large tests, are dealt into hands of mixed results.

    That keeps the comparisons in proportion to the rows. A hand without a test counts as one.
    """
    identities = [identity(headline) for headline in entries["headline"]]
    place = ("test", "source", "image", "pair")  # two files may both number their tests from 1
    size, loose = pl.len().over(place), pl.col("test").is_null()
    hands = (
        pl.when(loose)
        .then(pl.max_horizontal(size // _HAND, pl.min_horizontal(size // 2, FOLDS), 1))
        .otherwise(pl.when(size > _LARGEST_GROUP).then(size // _HAND).otherwise(1))
    )
    hits, misses = pl.col("clicks") + 0.5, pl.col("impressions") - pl.col("clicks") + 0.5
    return (
        entries.with_columns(
            identity=pl.Series(identities), luck=pl.Series([crc32(text.encode()) for text in identities])
        )
        .sort(*place, "grade", "luck", "headline")
        .with_columns(hand=pl.int_range(pl.len()).over(place) % hands)
        .with_columns(pl.col("test").fill_null(pl.format("hand {} {}", "source", "hand")))
        .select(
            *("headline", "impressions", "clicks", "grade", "outcome"),
            test=_numbered("test"),
            contest=_numbered("test", "source", "image", "hand"),
            group=_numbered(*place, "hand"),
            identity=_numbered("identity"),
            log_odds=(hits / misses).log(),
            variance=1 / hits + 1 / misses,
        )
    )


def _numbered(*names: str) -> pl.Expr:
    return pl.struct(names).rank("dense").cast(pl.Int64) - 1
