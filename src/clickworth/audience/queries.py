"""`find` as a job: what all landing pages share is looked up once, then they are ranked some at a time."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from clickworth.audience import finding
from clickworth.audience.classic import KeywordSource
from clickworth.audience.indexing import store
from clickworth.audience.lists import numbers_of, opted_out
from clickworth.audience.ranking.view import View, blocked_pages, own_pages, view_of
from clickworth.audience.search import NONE, Numbers
from clickworth.audience.subject import OFF_SUBJECT
from clickworth.cluster import PartResult, gathered, job, joined
from clickworth.errors import ClickworthError
from clickworth.pages import Page
from clickworth.text.counts import Size, parse_size

_log = logging.getLogger(__name__)

_VISITS_PER_PART = 200_000_000
"""Landing pages times the index's visits: a few seconds' work."""
_MOST_PAGES, _MOST_PAGES_ON_CLUSTER = 250, 10


@dataclass(frozen=True)
class Query:
    """What `find` was asked, with its lists already read."""

    pages: Sequence[Page]
    size: Size
    seeds: Sequence[pl.DataFrame] | None
    """For each page."""
    opt_out: pl.Series
    block_sites: Sequence[str]
    block_words: Sequence[str]
    keywords: KeywordSource | None


@dataclass(frozen=True)
class Similar:
    """What `similar` was asked, with its lists already read."""

    top: int
    by_site: bool
    block_sites: Sequence[str]
    block_words: Sequence[str]
    keywords: KeywordSource | None
    warn: bool


def similar_pages(
    index: store.Pinned, query: Similar, pages: Sequence[Page], cluster: str | None
) -> pl.DataFrame:
    """List the most similar pages for each landing page, here or on a worker."""
    with job([store.manifest_file(index.folder)], (index, query, pages), cluster) as run:
        return joined(gathered(run.map(partial(_similar, index, query), [pages]), "pages"))


def _similar(index: store.Pinned, query: Similar, pages: Sequence[Page]) -> PartResult:
    snapshot, languages = index.snapshot, {page.language for page in pages}
    blocked = blocked_pages(snapshot, query.block_sites, query.block_words, languages)
    view = View.of(snapshot, blocked)
    for page in pages:
        found = finding.similar_pages(snapshot, view, page, query.top, query.by_site, query.keywords)
        if query.warn and found.height and not view.covers(page, own_pages(snapshot, page)):
            _log.warning("%s: %s", page.id, OFF_SUBJECT)
        yield "pages", found


def covers(index: store.Pinned, page: Page, cluster: str | None) -> bool:
    """Tell whether the index has anything on the page's subject."""
    with job([store.manifest_file(index.folder)], (index, page), cluster) as run:
        return bool(joined(gathered(run.map(partial(_covers, index), [page]), "covers")).item())


def _covers(index: store.Pinned, page: Page) -> PartResult:
    found = View.of(index.snapshot, NONE).covers(page, own_pages(index.snapshot, page))
    yield "covers", pl.DataFrame({"covers": [found]})


def audiences(index: store.Pinned, query: Query, cluster: str | None) -> Iterator[pl.DataFrame]:
    """Yield each landing page's audience, in the order of the pages."""
    files = [store.manifest_file(index.folder)]
    with job(files, (index, query), cluster) as run:
        (shared,) = run.map(partial(_look_up, index), [query])
        blocked, refused, *seeds = (piece.load().to_series().to_numpy() for piece in shared["numbers"])
        rank = _Ranking(index, query.size, blocked, refused, query.keywords)
        most = _MOST_PAGES_ON_CLUSTER if run.is_remote else _MOST_PAGES
        step = min(_VISITS_PER_PART // max(index.manifest.fitted_on[1], 1) + 1, most)
        pages, found = list(zip(query.pages, seeds, strict=True)), 0
        parts = [pages[start : start + step] for start in range(0, len(pages), step)]
        # The user's function may hold something that cannot be sent to another process.
        for result in run.map(rank, parts, spread=query.keywords is None):
            found += len(result["users"])
            yield from (piece.load() for piece in result["users"])
    if not found:
        raise ClickworthError(
            "Nobody qualifies: no similar page has a visitor who is neither a seed nor opted out."
        )


def _look_up(index: store.Pinned, query: Query) -> PartResult:
    snapshot = index.snapshot
    refused = opted_out(query.opt_out, snapshot.contents.users)
    blocked = blocked_pages(
        snapshot, query.block_sites, query.block_words, {page.language for page in query.pages}
    )
    if len(blocked):
        _log.info("Blocked pages: %s. Neither they nor the visits to them are used.", f"{len(blocked):,}")
    for numbers in (blocked, refused, *_seeds(snapshot, query)):
        yield "numbers", pl.DataFrame({"number": np.asarray(numbers, np.int32)})


def _seeds(snapshot: store.Snapshot, query: Query) -> list[Numbers]:
    if query.seeds is None:
        return [NONE] * len(query.pages)
    known = [numbers_of(rows["user_id"], snapshot.contents.users) for rows in query.seeds]
    total = sum(rows["user_id"].n_unique() for rows in query.seeds)
    _log.info("Seeds: %s of the %s listed are in the index.", f"{sum(map(len, known)):,}", f"{total:,}")
    if lacking := [page.id for page, users in zip(query.pages, known, strict=True) if not len(users)]:
        _log.warning("No seed is in the index for %s, so only the text is used.", ", ".join(lacking[:5]))
    return known


@dataclass(frozen=True)
class _Ranking:
    index: store.Pinned
    size: Size
    blocked: Numbers
    refused: Numbers
    keywords: KeywordSource | None

    @cached_property
    def _view(self) -> View:
        return view_of(self.index.snapshot, self.blocked)

    def __call__(self, pages: Sequence[tuple[Page, Numbers]]) -> PartResult:
        snapshot, view = self.index.snapshot, self._view
        count = parse_size(self.size, snapshot.graph.users)
        for page, seeds in pages:
            users = finding.audience(snapshot, view, page, count, seeds, self.refused, self.keywords)
            if users.height:
                yield "users", users
