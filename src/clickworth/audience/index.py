"""The public face of an index of pages and visits."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path

import polars as pl

from clickworth.audience.evaluation.campaigns import against_converters, on_held_out_pages
from clickworth.audience.evaluation.gains import Evaluation
from clickworth.audience.finding import KeywordSource, users_by_page
from clickworth.audience.indexing import store
from clickworth.audience.indexing.changes import Added, Removed, changing
from clickworth.audience.indexing.reading import (
    Overrides,
    VisitSource,
    find_pages,
    find_visits,
    page_overrides,
)
from clickworth.audience.lists import (
    Listed,
    read_converters,
    read_ids,
    read_sites,
    read_words,
)
from clickworth.audience.queries import Query, Similar, audiences, similar_pages
from clickworth.audience.ranking.view import View, own_pages, view_of
from clickworth.audience.search import MOST_HITS, NONE
from clickworth.audience.urls import whole_sites
from clickworth.errors import ClickworthError
from clickworth.pages import PageInput, read_page, read_pages
from clickworth.pages.parts import input_files
from clickworth.tables.times import utc_time
from clickworth.text.counts import Size, parse_size

SIZES = ("1%", "5%", "10%", "20%")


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

    def _pinned(self, cluster: str | None) -> store.Pinned:
        """On a cluster, only the workers open the index."""
        opened = self._snapshot() if cluster is None else None
        return store.Pinned(
            self.folder, opened.manifest if opened else store.read_manifest(self.folder), opened
        )

    def describe(self) -> str:
        pages, visits, users = store.counts(self.folder)
        return f"{pages:,} pages and {visits:,} distinct visits by {users:,} users"

    def add(
        self,
        pages: "PageInput | None" = None,
        visits: VisitSource | None = None,
        *,
        columns: Overrides = None,
        cluster: str | None = None,
    ) -> Added:
        """Make the index, or add to it. A page replaces any at its address; a repeated row counts once.

        The work is done on every core, or on the Dask cluster at the address `cluster`.
        """
        if pages is None and visits is None:
            raise ClickworthError("There is nothing to add. Give pages, --visits, or both.")
        self._opened = None
        texts, logs = find_pages(pages), find_visits(visits, columns)
        with changing(self.folder, input_files([*texts, *logs]), (texts, logs, columns), cluster) as draft:
            return draft.add(texts, logs, columns)

    def remove(self, *, users: Listed = (), sites: Listed = (), columns: Overrides = None) -> Removed:
        """Erase users' visits, and sites' pages and visits. Later additions leave them out as well."""
        ids, hosts = read_ids(users, columns), whole_sites(read_sites(sites))
        if not (len(ids) or hosts):
            raise ClickworthError("There is nothing to remove. Name a user or a site.")
        store.read_manifest(self.folder)
        self._opened = None
        with changing(self.folder, [], (ids.to_list(), hosts)) as draft:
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
        cluster: str | None = None,
    ) -> pl.DataFrame:
        """`page, user_id, score, visited`: each landing page's audience, best first.

        With `keywords`, a function from a page to its keywords, this is the classic search.
        """
        found = self.find_frames(
            pages, size, seeds, opt_out, block_sites, block_words, keywords, columns, cluster
        )
        return pl.concat(found, rechunk=True)

    def find_frames(
        self,
        pages: PageInput,
        size: Size,
        seeds: Listed,
        opt_out: Listed,
        block_sites: Listed,
        block_words: Listed,
        keywords: KeywordSource | None,
        columns: Overrides,
        cluster: str | None,
    ) -> Iterator[pl.DataFrame]:
        """The rows of `find`, as they come."""
        if keywords and seeds is not None:
            raise ClickworthError("The classic search takes no seeds. Leave out --method search or --seeds.")
        index = self._pinned(cluster)
        parse_size(size, 1)  # a mistake should show before the work
        refused, landing = read_ids(opt_out, columns), read_pages(pages, page_overrides(columns))
        listed = None if seeds is None else users_by_page(read_converters(seeds, columns), landing, "seeds")
        query = Query(
            landing, size, listed, refused, read_sites(block_sites), read_words(block_words), keywords
        )
        return audiences(index, query, cluster)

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
        cluster: str | None = None,
        warn: bool = True,
    ) -> pl.DataFrame:
        """The most similar pages, or sites, with their scores and the terms that matched.

        Without `warn`, it does not repeat what `find` says of a page that the index has nothing on.
        """
        if not 1 <= top <= MOST_HITS:
            raise ClickworthError(f"--top must be from 1 to {MOST_HITS:,}, not {top}.")
        index, landing = self._pinned(cluster), read_pages(pages, page_overrides(columns))
        query = Similar(top, by_site, read_sites(block_sites), read_words(block_words), keywords, warn)
        return similar_pages(index, query, landing, cluster)

    def covers(self, page: PageInput) -> bool:
        """Whether some other page is about the same subject. If none is, what `find` gives means little."""
        snapshot, landing = self._snapshot(), read_page(page)
        return View.of(snapshot, NONE).covers(landing, own_pages(snapshot, landing))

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
        if not [parse_size(size, users) for size in sizes]:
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
