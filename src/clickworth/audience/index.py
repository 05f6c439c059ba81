"""The public face of an index of pages and visits."""

import os
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from clickworth.audience.classic import KeywordSource, keyword_source, keyword_sources
from clickworth.audience.evaluation.campaigns import Setup, against_converters, on_held_out_pages
from clickworth.audience.evaluation.gains import Evaluation
from clickworth.audience.finding import users_by_page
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
    opted_out,
    read_converters,
    read_ids,
    read_sites,
    read_words,
)
from clickworth.audience.queries import Query, Similar, audiences, covers, similar_pages
from clickworth.audience.ranking.view import blocked_pages, view_of
from clickworth.audience.search import MOST_HITS, NONE
from clickworth.audience.urls import whole_sites
from clickworth.errors import ClickworthError, Message
from clickworth.pages import Page, PageInput, read_page, read_pages
from clickworth.pages.parts import input_files
from clickworth.tables.times import utc_time
from clickworth.text.counts import Size, parse_size
from clickworth.text.language import detect_language

if TYPE_CHECKING:
    from clickworth.platforms.customer_lists import CustomerList, Withdrawn
    from clickworth.tables import TableSource

SIZES = ("1%", "5%", "10%", "20%")
_FILE_OR_ADDRESS = re.compile(r"^(?:\w+://|[~./\\]|\w:\\)|\S\.[A-Za-z]{2,8}$")
_TEXT_NAME_LENGTH = 60


class AudienceIndex:
    """Pages and who visited them, in a folder. Every change is saved at once, and seen by every reader.

    >>> from tempfile import TemporaryDirectory
    >>> pages = [{"url": "a.example/desks", "text": "Standing desk"}, {"url": "a.example/tea", "text": "Tea"}]
    >>> visits = [{"user_id": "ann", "url": "a.example/desks"}, {"user_id": "bo", "url": "a.example/tea"}]
    >>> with TemporaryDirectory() as folder:
    ...     index = AudienceIndex(folder)
    ...     added = index.add(pages, visits)
    ...     index.find("standing desks for small rooms", size=1)["user_id"].to_list()
    ['ann']
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self._opened: store.Snapshot | None = None

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "AudienceIndex":
        """Open an index, and insist that it exists."""
        store.read_manifest(Path(folder))
        return cls(folder)

    def _snapshot(self) -> store.Snapshot:
        if self._opened is None or self._opened.manifest.log != store.read_manifest(self.folder).log:
            self._opened = store.open_snapshot(self.folder)
        return self._opened

    def _pinned(self, cluster: str | None) -> store.Pinned:
        """Fix the state that a query will see. On a cluster, only the workers open the index."""
        opened = self._snapshot() if cluster is None else None
        return store.Pinned(
            self.folder, opened.manifest if opened else store.read_manifest(self.folder), opened
        )

    def describe(self) -> str:
        """Say how many pages, visits and users the index holds."""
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
            raise ClickworthError(Message("There is nothing to add. Give pages, {@visits}, or both."))
        self._opened = None
        texts, logs = find_pages(pages), find_visits(visits, columns)
        with changing(self.folder, input_files([*texts, *logs]), (texts, logs, columns), cluster) as change:
            return change.add(texts, logs, columns)

    def remove(self, *, users: Listed = (), sites: Listed = (), columns: Overrides = None) -> Removed:
        """Erase users' visits, and sites' pages and visits. Later additions leave them out as well."""
        ids, hosts = read_ids(users, columns), whole_sites(read_sites(sites))
        if not (len(ids) or hosts):
            raise ClickworthError("There is nothing to remove. Name a user or a site.")
        store.read_manifest(self.folder)
        self._opened = None
        with changing(self.folder, [], (ids.to_list(), hosts)) as change:
            return change.remove(ids, hosts)

    def find(
        self,
        pages: PageInput,
        *,
        size: Size = "5%",
        seeds: Listed = None,
        opt_out: Listed = (),
        block_sites: Listed = (),
        block_words: Listed = (),
        method: str | None = None,
        keywords: str | KeywordSource | None = None,
        columns: Overrides = None,
        cluster: str | None = None,
    ) -> pl.DataFrame:
        """Give each landing page's audience, best first, as `page, user_id, score, visited`.

        Plain text that describes the offer may stand for a page. `method="search"` is the classic search, for
        which `keywords` names a keyword method or is a function from a page to its keywords.
        """
        search = keyword_source(method, keywords)
        found = self.find_frames(
            pages, size, seeds, opt_out, block_sites, block_words, search, columns, cluster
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
            raise ClickworthError(
                Message("The classic search takes no seeds. Leave out {@method} or {@seeds}.")
            )
        index = self._pinned(cluster)
        parse_size(size, 1)  # a mistake should show before the work
        refused, landing = read_ids(opt_out, columns), _landing_pages(pages, columns)
        listed = None if seeds is None else users_by_page(read_converters(seeds, columns), landing, "seeds")
        query = Query(
            landing, size, listed, refused, read_sites(block_sites), read_words(block_words), keywords
        )
        return audiences(index, query, cluster)

    def export(
        self,
        users: pl.DataFrame,
        customers: "TableSource",
        platform: str,
        *,
        holdout: str | float = "10%",
        opt_out: Listed = (),
        withdrawn: "Withdrawn | None" = None,
        country: str | None = None,
        customer_columns: Overrides = None,
    ) -> "CustomerList":
        """Turn the `users` that `find` gave for one page into a hashed customer list for google or meta.

        Whoever shares an email or a phone with an erased or opted-out user is left out too. `withdrawn`
        names more such users, and is usually a `VisitorStore`'s method of that name.
        """
        from clickworth.platforms.customer_lists import customer_list, read_customers

        if "page" in users and (count := users["page"].n_unique()) > 1:
            raise ClickworthError(f"A customer list is for one landing page, not {count:,}.")
        erased, refused = store.erased(self.folder), read_ids(opt_out, None)

        def barred(ids: list[str]) -> list[str]:
            known = pl.Series(ids, dtype=pl.String)
            own = known.filter(erased.has_user(known) | known.is_in(refused.implode()))
            return [*own, *(withdrawn(ids) if withdrawn else ())]

        table = read_customers(customers, columns=customer_columns, country=country).keyed_like(
            users["user_id"]
        )
        return customer_list(users.select("user_id"), table, platform, holdout=holdout, withdrawn=barred)

    def similar(
        self,
        pages: PageInput,
        *,
        top: int = 20,
        by_site: bool = False,
        block_sites: Listed = (),
        block_words: Listed = (),
        method: str | None = None,
        keywords: str | KeywordSource | None = None,
        columns: Overrides = None,
        cluster: str | None = None,
        warn: bool = True,
    ) -> pl.DataFrame:
        """The most similar pages, or sites, with their scores and the terms that matched.

        Without `warn`, it does not repeat what `find` says of a page that the index has nothing on.
        """
        if not 1 <= top <= MOST_HITS:
            raise ClickworthError(
                Message("{@top} must be from 1 to {most:,}, not {given}.", most=MOST_HITS, given=top)
            )
        index, landing = self._pinned(cluster), _landing_pages(pages, columns)
        query = Similar(
            top,
            by_site,
            read_sites(block_sites),
            read_words(block_words),
            keyword_source(method, keywords),
            warn,
        )
        return similar_pages(index, query, landing, cluster)

    def covers(self, page: PageInput, *, cluster: str | None = None) -> bool:
        """Whether some other page is about the same subject. If none is, what `find` gives means little."""
        return covers(self._pinned(cluster), read_page(_as_page(page)), cluster)

    def evaluate(
        self,
        pages: "PageInput | None" = None,
        converters: Listed = None,
        *,
        start: str | date | None = None,
        size: Size | Sequence[Size] = SIZES,
        opt_out: Listed = (),
        block_sites: Listed = (),
        block_words: Listed = (),
        keywords: Sequence[str] | Mapping[str, KeywordSource] = (),
        columns: Overrides = None,
    ) -> Evaluation:
        """Measure the converters that the default captures, beside the most active and random users.

        The lists filter the audience as in `find`. `keywords` adds a classic search for each keyword method
        or named function. Without converters, pages are held out of the log.
        """
        snapshot = self._snapshot()
        sizes = [size] if isinstance(size, Size) else size
        users = len(view_of(snapshot, NONE).graph.present)
        if not [parse_size(one, users) for one in sizes]:
            raise ClickworthError("Give at least one audience size.")
        landing = [] if pages is None else _landing_pages(pages, columns)
        languages = {page.language for page in landing} or {"en"}
        if not isinstance(keywords, Mapping):
            keywords = (
                keyword_sources([keywords] if isinstance(keywords, str) else keywords) if keywords else {}
            )
        setup = Setup(
            sizes,
            keywords,
            blocked_pages(snapshot, read_sites(block_sites), read_words(block_words), languages),
            opted_out(read_ids(opt_out, columns), snapshot.contents.users),
        )
        if converters is None:
            if start is not None:
                raise ClickworthError(Message("{@start} belongs to a campaign: give its {@converters} too."))
            return on_held_out_pages(snapshot, landing, setup)
        if not landing:
            raise ClickworthError("Name the landing page that these converters belong to.")
        begun = None if start is None else pl.Series([utc_time(start, "start")]).dt.epoch("us").item()
        listed = users_by_page(read_converters(converters, columns), landing, "converters")
        return against_converters(snapshot, landing, listed, begun, setup)


def _landing_pages(pages: PageInput, columns: Overrides) -> list[Page]:
    return read_pages(_as_page(pages), page_overrides(columns))


def _as_page(given: PageInput) -> PageInput:
    """Take several words that look like no file's name or address as a page's text."""
    if not isinstance(given, str) or len(given.split()) < 2 or _FILE_OR_ADDRESS.search(given.strip()):
        return given
    if os.path.exists(given):  # noqa: PTH110 (Path's own raises for text too long to be a file name)
        return given
    return Page(textwrap.shorten(given, _TEXT_NAME_LENGTH), given, detect_language(given), is_html=False)
