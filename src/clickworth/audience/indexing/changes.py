"""A change to an index: pages and visits come in, users and sites go out, and all is committed at once.

A few numbers for each page are held here. Text, addresses, ids and visits lie in the parts of a job.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.indexing import log_files, reading, shards, store
from clickworth.audience.indexing.addresses import NewRows, Numbering, digests, keys_of, page_table
from clickworth.audience.indexing.erased import Erased
from clickworth.audience.indexing.log import SAMPLE_STEP, NewVisits, OldVisits, Written, places, write_log
from clickworth.audience.indexing.reading import Input, Overrides
from clickworth.audience.lists import respelled
from clickworth.audience.ranking.learning import fit_ranker
from clickworth.audience.ranking.trials import MIN_CONVERTERS
from clickworth.audience.ranking.view import numbers_where
from clickworth.audience.search import NONE, Numbers
from clickworth.audience.urls import on_sites, untracked_urls, url_keys
from clickworth.audience.visits import NO_TIME, Graph, Visits
from clickworth.cluster import Job, PartResult, Piece, Result, gathered, grouped, job, joined, span_share
from clickworth.pages.parts import page_parts, reported

_log = logging.getLogger(__name__)
_Value = TypeVar("_Value", bound=np.generic)

_REFIT_AFTER = 0.1
"""The ranker learns again once the pages or the visits have changed by this share."""


@dataclass(frozen=True)
class Added:
    """How many pages and visits an `add` took in."""

    pages: int
    visits: int
    unmatched_visits: int
    """Visits to addresses for which the index has no page."""


@dataclass(frozen=True)
class Removed:
    """How many users, pages and visits a `remove` erased."""

    users: int
    pages: int
    visits: int


@contextmanager
def changing(
    folder: Path, files: Sequence[Path], change: object, cluster: str | None = None
) -> Iterator["Change"]:
    """Lock the index, or a new one, for one change. `files` and `change` identify the job for resuming."""
    with (
        store.writing(folder),
        job([*files, *store.state_files(folder)], change, cluster, inside=folder) as run,
    ):
        yield Change(folder, run)


class Change:
    """One `add` or `remove`, which takes effect only when all of it is written."""

    def __init__(self, folder: Path, run: Job) -> None:
        self._folder, self._job, self._manifest = folder, run, store.Manifest()
        self._old: Path | None = None
        self._erased = Erased(self._manifest.salt, store.NONE_REMOVED)
        self._pages, self._is_indexed = Numbering(digests(store.NO_PAGES["key"])), np.zeros(0, bool)
        self._new: list[NewVisits] = []
        self._new_rows: list[NewRows] = []
        self._old_counts = self._new_counts = np.zeros(0, np.int64)
        self._user_sample = [pl.Series("user_id", [], pl.String)]
        if store.is_index(folder):
            store.opened(folder, self._start_from)

    def _start_from(self, log: Path, manifest: store.Manifest) -> None:
        store.open_search(self._folder, manifest)  # damage should show before the work
        log_files.open_visits(log)
        graph = log_files.open_graph(log)
        pages = pl.concat(
            pl.DataFrame([digests(rows["key"]), rows["url"].is_not_null()])
            for rows in log_files.slices(log, "pages")
        )
        self._old, self._manifest = log, manifest
        self._erased = Erased(manifest.salt, log_files.read_frame(log, "removed"))
        self._pages, self._is_indexed = Numbering(pages["digest"]), pages["url"].to_numpy(writable=True)
        self._old_counts = graph.popularity.astype(np.int64)
        self._user_sample = list(_sample_of(log, graph))

    def add(self, pages: Sequence[Input], visits: Sequence[Input], columns: Overrides) -> Added:
        """Add pages and visits. Visits go first, so that a fault in them shows before the long work."""
        if visits:
            self._add_visits(visits, columns)
        page_count = self._add_pages(pages, columns) if pages else 0
        counts = self._for_each_page(self._new_counts)
        unmatched = counts * ~self._for_each_page(self._is_indexed)
        added = Added(page_count, int(counts.sum()), int(unmatched.sum()))
        if added.unmatched_visits:
            _log.warning(
                f"{added.unmatched_visits:,} of {added.visits:,} visits matched no page, most often "
                f"{self._new_key(int(unmatched.argmax()))[:200]}. They will once it is added."
            )
        elif added.visits:
            _log.info("All %s visits matched a page.", f"{added.visits:,}")
        self._commit(NONE, NONE)
        return added

    def _add_visits(self, sources: Sequence[Input], columns: Overrides) -> None:
        parts = list(grouped(sources, span_share))
        results = list(self._job.map(partial(_read_visits, self._erased, columns), parts))
        reading.report_visits(results)
        _note_refused(results, "visits of users and sites")
        first, numbered = len(self._pages), self._pages.numbered(gathered(results, "digests"))
        for visits, rows, keys in zip(
            gathered(results, "visits"), gathered(results, "keys"), numbered, strict=True
        ):
            pages = self._job.keep(keys.select("page"))
            self._new.append(NewVisits(visits, pages))
            self._new_rows.append(NewRows(rows, pages, first))
            first = int(keys["page"].to_numpy().max(initial=first - 1)) + 1
            self._new_counts = self._for_each_page(self._new_counts)
            np.add.at(self._new_counts, keys["page"].to_numpy(), keys["visits"].to_numpy().astype(np.int64))
        self._user_sample.append(joined(gathered(results, "sample")).to_series())

    def _new_key(self, page: int) -> str:
        rows = (replace(one, first=page).load().filter(page=page) for one in self._new_rows)
        return str(next(key for found in rows for key in found["key"]))

    def _add_pages(self, sources: Sequence[Input], columns: Overrides) -> int:
        read = partial(_read_pages, self._erased, columns)
        results = list(reported(self._job.map(read, page_parts(sources, self._job), spread=False)))
        reading.report_pages(results)
        _note_refused(results, "pages of sites")
        numbered = list(self._pages.numbered(gathered(results, "digests")))
        for rows, frame in zip(gathered(results, "labels"), numbered, strict=True):
            self._new_rows.append(NewRows(rows, self._job.keep(frame.select("page"))))
        labels = pl.concat(numbered).cast({"page": pl.UInt32})
        self._manifest.shards = shards.extended(
            self._job, self._folder, self._manifest.shards, gathered(results, "text"), labels
        )
        is_new = np.bincount(labels["page"].to_numpy(), minlength=len(self._pages)) > 0
        self._is_indexed, count = self._for_each_page(self._is_indexed) | is_new, int(is_new.sum())
        if repeats := labels.height - count:
            _log.info("%s pages share their address with a later one, which is kept.", f"{repeats:,}")
        return count

    def remove(self, users: pl.Series, sites: Sequence[str]) -> Removed:
        """Erase these users and sites, and record them so that they stay out."""
        assert self._old is not None
        known, before = (
            log_files.read_frame(self._old, "users").to_series(),
            len(log_files.open_visits(self._old)),
        )
        gone_users = numbers_where(known.is_in(users.implode()))
        if unknown := len(users) - len(gone_users):
            _log.warning(f"{unknown:,} of the {len(users):,} users named were not in the index.")
        if len(alike := respelled(users, known)):
            _log.warning(
                f"Not removed, as their ids differ in case or leading zeros: {len(alike):,}, "
                f"such as {known[int(alike[0])]!r}. If they are meant, name them as written."
            )
        is_gone = pl.concat(on_sites(rows["key"], sites) for rows in log_files.slices(self._old, "pages"))
        gone_pages = numbers_where(is_gone)
        page_count = int(self._is_indexed[gone_pages].sum())
        self._is_indexed[gone_pages], self._erased = False, self._erased.extended(users, sites)
        return Removed(len(gone_users), page_count, before - self._commit(gone_users, gone_pages).visits)

    def _for_each_page(self, values: NDArray[_Value]) -> NDArray[_Value]:
        lacking = len(self._pages) - len(values)
        return np.pad(values, (0, lacking)) if lacking else values

    def _commit(self, gone_users: Numbers, gone_pages: Numbers) -> Written:
        """Write the new log without these users and pages, refit if it is due, and switch to it."""
        folder, manifest, is_indexed = self._folder, self._manifest, self._for_each_page(self._is_indexed)
        old = OldVisits(self._old, gone_users, gone_pages) if self._old else None
        counts = self._for_each_page(self._old_counts) + self._for_each_page(self._new_counts)
        target = store.new_part(folder, "log")
        log = write_log(self._job, target, old, self._new, pl.concat(self._user_sample), counts)
        table = page_table(self._job, self._old, self._new_rows, is_indexed, log.is_visited)
        log_files.write_frames(target, "pages", map(Piece.load, table))
        log_files.write_frames(target, "removed", [self._erased.digests])
        manifest.shards = shards.purged(folder, manifest.shards, is_indexed)
        sizes = (int(is_indexed.sum()), log.visits)
        if any(
            abs(now - then) >= _REFIT_AFTER * then
            for now, then in zip(sizes, manifest.fitted_on, strict=True)
        ):
            search, pages = store.open_search(folder, manifest), _for_trials(table, is_indexed, log.sample)
            manifest.ranker = fit_ranker(search, log.sample, pages, len(is_indexed), NONE)
            manifest.fitted_on = sizes
        store.commit(target, manifest)
        return log


def _for_trials(table: Sequence[Piece], is_indexed: NDArray[np.bool_], sample: Visits) -> Numbers:
    """The indexed pages. Only those that may be held out need to be in the order of their keys."""
    is_popular = np.bincount(sample.page, minlength=len(is_indexed)) >= MIN_CONVERTERS
    popular = np.flatnonzero(is_indexed & is_popular)
    in_order = popular[keys_of(table, popular).arg_sort().to_numpy()]
    return np.append(in_order, np.flatnonzero(is_indexed & ~is_popular)).astype(np.int32)


def _sample_of(log: Path, graph: Graph) -> Iterator[pl.Series]:
    passed, start = graph.arrays["visit_counts"].cumsum(dtype=np.int64), 0
    chosen = passed.searchsorted(np.arange(0, passed[-1:].sum(), SAMPLE_STEP), "right")
    for users in log_files.slices(log, "users"):
        own = chosen[(chosen >= start) & (chosen < start + users.height)] - start
        yield pl.Series("user_id", users.to_series().gather(own).to_list(), pl.String)
        start += users.height


def _read_visits(erased: Erased, columns: Overrides, sources: Sequence[Input]) -> PartResult:
    for part, counts in (found for source in sources for found in reading.visit_parts(source, columns)):
        urls = part["url"].unique(maintain_order=True)
        part = part.with_columns(key=url_keys(urls).gather(places(part["url"], urls)))
        kept = part.filter(~(erased.has_user(part["user_id"]) | erased.has_site(part["key"])))
        keys = kept.group_by("key", maintain_order=True).len("visits")
        yield "counts", counts
        yield "refused", pl.DataFrame({"rows": [part.height - kept.height]})
        yield "keys", keys.select("key")
        yield "digests", keys.select(digests(keys["key"]), "visits")
        yield (
            "visits",
            kept.select("user_id", pl.col("time").fill_null(NO_TIME), place=places(kept["key"], keys["key"])),
        )
        yield "sample", kept.select("user_id").gather_every(SAMPLE_STEP)


def _read_pages(erased: Erased, columns: Overrides, sources: Sequence[Input]) -> PartResult:
    for name, part in reading.page_rows(sources, columns):
        if name != "pages":
            yield name, part
            continue
        keyed = part.with_columns(key=url_keys(part["url"]))
        pages = keyed.filter(~erased.has_site(keyed["key"]))
        text = pages.select(text=pl.col("title") + "\n" + pl.col("text"))
        yield "refused", pl.DataFrame({"rows": [part.height - pages.height]})
        yield "labels", pages.select("key", "title", url=untracked_urls(pages["url"]))
        yield "digests", pl.DataFrame({"digest": digests(pages["key"]), "size": shards.sizes(text)})
        yield "text", text


def _note_refused(results: Sequence[Result], what: str) -> None:
    if refused := joined(gathered(results, "refused"))["rows"].sum():
        _log.info("Left out %s %s that were removed.", f"{refused:,}", what)
