"""The public face of an index of pages and visits."""

import logging
import os
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import polars as pl

from clickworth.audience import finding, store
from clickworth.audience.draft import Added, Removed, changing
from clickworth.audience.evaluation import against_converters, on_held_out_pages
from clickworth.audience.finding import KeywordSource, users_by_page
from clickworth.audience.gains import Evaluation
from clickworth.audience.lists import (
    Listed,
    numbers_of,
    opted_out,
    read_converters,
    read_ids,
    read_sites,
    read_words,
)
from clickworth.audience.reading import Overrides, VisitSource, page_overrides, page_parts, visit_parts
from clickworth.audience.search import MOST_HITS, NONE, Numbers
from clickworth.audience.sizes import Size, audience_size
from clickworth.audience.urls import whole_sites
from clickworth.audience.view import blocked_pages, view_of
from clickworth.errors import ClickworthError
from clickworth.pages import Page, PageInput, read_pages
from clickworth.tables.times import utc_time

SIZES = ("1%", "5%", "10%", "20%")
_log = logging.getLogger(__name__)


class AudienceIndex:
    """Pages and who visited them, in a folder. Every change is saved at once, and seen by every reader."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self._opened: store.Snapshot | None = None

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "AudienceIndex":
        """An index that must exist."""
        store.read_manifest(Path(folder))
        return cls(folder)

    def _snapshot(self) -> store.Snapshot:
        if self._opened is None or self._opened.manifest.log != store.read_manifest(self.folder).log:
            self._opened = store.open_snapshot(self.folder)
        return self._opened

    def describe(self) -> str:
        contents = self._snapshot().contents
        pages, visits, users = contents.pages["url"].count(), len(contents.visits), len(contents.users)
        return f"{pages:,} pages and {visits:,} distinct visits by {users:,} users"

    def add(
        self,
        pages: "PageInput | None" = None,
        visits: VisitSource | None = None,
        *,
        columns: Overrides = None,
    ) -> Added:
        """Make the index, or add to it. A page replaces any at its address; a repeated row counts once."""
        if pages is None and visits is None:
            raise ClickworthError("There is nothing to add. Give pages, --visits, or both.")
        self._opened = None
        with changing(self.folder) as draft:
            return draft.add(
                () if pages is None else page_parts(pages, columns),
                () if visits is None else visit_parts(visits, columns),
            )

    def remove(self, *, users: Listed = (), sites: Listed = (), columns: Overrides = None) -> Removed:
        """Erase users' visits, and sites' pages and visits. Later additions leave them out as well."""
        ids, hosts = read_ids(users, columns), whole_sites(read_sites(sites))
        if not (len(ids) or hosts):
            raise ClickworthError("There is nothing to remove. Name a user or a site.")
        store.read_manifest(self.folder)
        self._opened = None
        with changing(self.folder) as draft:
            return draft.remove(ids, hosts)

    def find(
        self,
        pages: PageInput,
        *,
        size: Size = "5%",
        seeds: Listed = None,
        opt_out: Listed = (),
        block_sites: Listed = (),
        block_words: Listed = (),
        keywords: KeywordSource | None = None,
        columns: Overrides = None,
    ) -> pl.DataFrame:
        """`page, user_id, score, visited`: each landing page's audience, best first.

        With `keywords`, a function from a page to its keywords, this is the classic search.
        """
        if keywords and seeds is not None:
            raise ClickworthError("The classic search takes no seeds. Leave out --method search or --seeds.")
        snapshot = self._snapshot()
        count = audience_size(size, max(snapshot.graph.users, 1))
        refused = opted_out(read_ids(opt_out, columns), snapshot.contents.users)
        landing = read_pages(pages, page_overrides(columns))
        view = view_of(snapshot, _blocked(snapshot, landing, block_sites, block_words))
        found = pl.concat(
            finding.audience(snapshot, view, page, count, known, refused, keywords)
            for page, known in zip(landing, _seeds(snapshot, seeds, landing, columns), strict=True)
        )
        if found.is_empty():
            raise ClickworthError(
                "Nobody qualifies: no similar page has a visitor who is neither a seed nor opted out."
            )
        return found

    def similar(
        self,
        pages: PageInput,
        *,
        top: int = 20,
        by_site: bool = False,
        block_sites: Listed = (),
        block_words: Listed = (),
        keywords: KeywordSource | None = None,
        columns: Overrides = None,
    ) -> pl.DataFrame:
        """The most similar pages, or sites, with their scores and the terms that matched."""
        if not 1 <= top <= MOST_HITS:
            raise ClickworthError(f"--top must be from 1 to {MOST_HITS:,}, not {top}.")
        snapshot, landing = self._snapshot(), read_pages(pages, page_overrides(columns))
        blocked = _blocked(snapshot, landing, block_sites, block_words)
        return pl.concat(
            finding.similar_pages(snapshot, page, top, blocked, by_site, keywords) for page in landing
        )

    def evaluate(
        self,
        pages: "PageInput | None" = None,
        converters: Listed = None,
        *,
        start: str | date | None = None,
        sizes: Size | Sequence[Size] = SIZES,
        keywords: Mapping[str, KeywordSource] | None = None,
        columns: Overrides = None,
    ) -> Evaluation:
        """The converters that the default captures, beside the most active and random users.

        `keywords` adds a classic search under each name. Without converters, pages are held out of the log.
        """
        snapshot = self._snapshot()
        sizes = [sizes] if isinstance(sizes, Size) else sizes
        users = len(view_of(snapshot, NONE).graph.present)
        if not [audience_size(size, users) for size in sizes]:
            raise ClickworthError("Give at least one audience size.")
        landing = [] if pages is None else read_pages(pages, page_overrides(columns))
        if converters is None:
            if start is not None:
                raise ClickworthError("--start belongs to a campaign: give its --converters too.")
            return on_held_out_pages(snapshot, landing, sizes, keywords or {})
        if not landing:
            raise ClickworthError("Name the landing page that these converters belong to.")
        begun = None if start is None else pl.Series([utc_time(start, "--start")]).dt.epoch("us").item()
        listed = users_by_page(read_converters(converters, columns), landing, "converters")
        return against_converters(snapshot, landing, listed, begun, sizes, keywords or {})


def _seeds(
    snapshot: store.Snapshot, seeds: Listed, pages: Sequence[Page], columns: Overrides
) -> list[Numbers]:
    if seeds is None:
        return [NONE] * len(pages)
    listed = users_by_page(read_converters(seeds, columns), pages, "seeds")
    known = [numbers_of(rows["user_id"], snapshot.contents.users) for rows in listed]
    total = sum(rows["user_id"].n_unique() for rows in listed)
    _log.info("Seeds: %s of the %s listed are in the index.", f"{sum(map(len, known)):,}", f"{total:,}")
    if lacking := [page.id for page, users in zip(pages, known, strict=True) if not len(users)]:
        _log.warning("No seed is in the index for %s, so only the text is used.", ", ".join(lacking[:5]))
    return known


def _blocked(snapshot: store.Snapshot, pages: Sequence[Page], sites: Listed, words: Listed) -> Numbers:
    return blocked_pages(snapshot, read_sites(sites), read_words(words), {page.language for page in pages})
