"""A change to an index: pages and visits come in, users and sites go out, and all is committed at once."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience import shards, store
from clickworth.audience.learning import fit_ranker
from clickworth.audience.lists import respelled
from clickworth.audience.search import NONE, Numbers
from clickworth.audience.urls import domains_of, on_sites, site_of, untracked_urls, url_keys
from clickworth.audience.visits import NO_TIME, Graph, Visits

_log = logging.getLogger(__name__)

_REFIT_AFTER = 0.1
"""The ranker learns again once the pages or the visits have changed by this share."""


@dataclass(frozen=True)
class Added:
    pages: int
    visits: int
    unmatched_visits: int
    """Visits to addresses for which the index has no page."""


@dataclass(frozen=True)
class Removed:
    users: int
    pages: int
    visits: int


class _Numbering:
    """Gives each new name the next number."""

    def __init__(self, names: pl.Series) -> None:
        self.names = names.alias("name")

    def numbers(self, names: pl.Series) -> Numbers:
        numbers = _places(names, self.names)
        if len(new := names.filter(numbers < 0)):
            # Through a list, so that a few kept names do not hold their whole table in memory.
            distinct = pl.Series("name", new.unique(maintain_order=True).to_list())
            numbers[numbers < 0] = _places(new, distinct) + len(self.names)
            self.names = pl.concat([self.names, distinct])
        return numbers


def _places(names: pl.Series, among: pl.Series) -> Numbers:
    """The row of each name, or -1."""
    rows = among.to_frame("name").with_row_index("place")
    found = names.to_frame("name").join(rows, "name", "left", maintain_order="left")
    return found["place"].cast(pl.Int32).fill_null(-1).to_numpy(writable=True)


@contextmanager
def changing(folder: Path) -> Iterator["Draft"]:
    """The index, or a new one, to change. Nothing is kept unless the block ends well."""
    with store.writing(folder):
        draft = Draft(folder)
        yield draft
        draft.commit()


class Draft:
    def __init__(self, folder: Path) -> None:
        snapshot = store.open_snapshot(folder) if store.is_index(folder) else None
        contents = snapshot.contents if snapshot else store.Contents.empty()
        self._folder, self._manifest = folder, snapshot.manifest if snapshot else store.Manifest()
        self._users, self._keys = _Numbering(contents.users), _Numbering(contents.pages["key"])
        self._labels = contents.pages.with_row_index("page").drop("key").drop_nulls("url")
        self._visits, self._removed = [contents.visits], contents.removed

    def add(self, pages: Iterable[pl.DataFrame], visits: Iterable[pl.DataFrame]) -> Added:
        """Visits come first: a fault in their table should show before the long work on the text."""
        earlier = len(self._visits)
        self._add_visits(visits)
        page_count = self._add_pages(pages)
        counts = np.zeros(len(self._keys.names), np.int64)
        for part in self._visits[earlier:]:
            counts += np.bincount(part.page, minlength=len(counts))
        unmatched = counts * ~self._is_indexed()
        added = Added(page_count, int(counts.sum()), int(unmatched.sum()))
        if added.unmatched_visits:
            _log.warning(
                f"{added.unmatched_visits:,} of {added.visits:,} visits matched no page, most often "
                f"{self._keys.names[int(unmatched.argmax())][:200]}. They will once it is added."
            )
        elif added.visits:
            _log.info("All %s visits matched a page.", f"{added.visits:,}")
        return added

    def _add_visits(self, parts: Iterable[pl.DataFrame]) -> None:
        refused = 0
        for part in parts:
            urls = part["url"].unique(maintain_order=True)
            part = part.with_columns(key=url_keys(urls).gather(_places(part["url"], urls)))
            kept = part.filter(~(self._is_removed_user(part["user_id"]) | self._is_removed_site(part["key"])))
            refused += part.height - kept.height
            users, pages = self._users.numbers(kept["user_id"]), self._keys.numbers(kept["key"])
            self._visits.append(Visits(users, pages, kept["time"].fill_null(NO_TIME).to_numpy()))
        if refused:
            _log.info("Left out %s visits of users and sites that were removed.", f"{refused:,}")

    def _numbered(self, parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The text to index, by page number. Addresses and titles are noted on the way."""
        refused = 0
        for part in parts:
            keyed = part.with_columns(key=url_keys(part["url"]))
            pages = keyed.filter(~self._is_removed_site(keyed["key"]))
            refused += part.height - pages.height
            if pages.height:
                pages = pages.with_columns(page=pl.Series(self._keys.numbers(pages["key"]), dtype=pl.UInt32))
                labels = pages.select("page", url=untracked_urls(pages["url"]), title="title")
                self._labels = pl.concat([self._labels, labels])
                yield pages.select("page", text=pl.col("title") + "\n" + pl.col("text"))
        if refused:
            _log.info("Left out %s pages of sites that were removed.", f"{refused:,}")

    def _add_pages(self, parts: Iterable[pl.DataFrame]) -> int:
        earlier, manifest = self._labels.height, self._manifest
        manifest.shards = shards.extended(
            self._folder, manifest.shards, self._numbered(shards.in_shards(parts))
        )
        numbers = self._labels["page"][earlier:]
        if repeats := len(numbers) - numbers.n_unique():
            _log.info("%s pages share their address with a later one, which is kept.", f"{repeats:,}")
        return numbers.n_unique()

    def remove(self, users: pl.Series, sites: Sequence[str]) -> Removed:
        """Digests of their names are kept, so that a later log cannot bring them back."""
        is_user = self._users.names.is_in(users.implode()).to_numpy()
        if unknown := len(users) - int(is_user.sum()):
            _log.warning(f"{unknown:,} of the {len(users):,} users named were not in the index.")
        if len(alike := respelled(users, self._users.names)):
            _log.warning(
                f"Not removed, as their ids differ in case or leading zeros: {len(alike):,}, "
                f"such as {self._users.names[int(alike[0])]!r}. If they are meant, name them as written."
            )
        is_page = on_sites(self._keys.names, sites).to_numpy()
        pages_before, visits_before = self._is_indexed(), sum(map(len, self._visits))
        self._labels = self._labels.filter(~is_page[self._labels["page"].to_numpy()])
        self._visits = [part.where(~(is_user[part.user] | is_page[part.page])) for part in self._visits]
        rows = [("user", self._digest(user)) for user in users] + [("site", self._digest(s)) for s in sites]
        digests = pl.DataFrame(rows, self._removed.schema, orient="row")
        self._removed = pl.concat([self._removed, digests]).unique().sort("kind", "digest")
        visits = visits_before - sum(map(len, self._visits))
        return Removed(int(is_user.sum()), int((pages_before & is_page).sum()), visits)

    def _digest(self, name: str) -> bytes:
        return hashlib.sha256(f"{self._manifest.salt}{name}".encode()).digest()[:16]

    def _digests(self, kind: str) -> set[bytes]:
        return set(self._removed.filter(kind=kind)["digest"])

    def _is_removed_user(self, users: pl.Series) -> pl.Series:
        digests = self._digests("user")
        return users.is_in([u for u in users.unique() if self._digest(u) in digests] if digests else [])

    def _is_removed_site(self, keys: pl.Series) -> pl.Series:
        if not (digests := self._digests("site")):
            return pl.repeat(False, len(keys), eager=True)
        hosts = pl.select(site_of(pl.lit(keys))).to_series().drop_nulls().unique()
        return on_sites(keys, (d for host in hosts for d in domains_of(host) if self._digest(d) in digests))

    def _is_indexed(self) -> NDArray[np.bool_]:
        return np.bincount(self._labels["page"].to_numpy(), minlength=len(self._keys.names)) > 0

    def commit(self) -> None:
        contents, manifest = self._contents(), self._manifest
        manifest.shards = shards.purged(self._folder, manifest.shards, self._is_indexed())
        sizes = (contents.pages["url"].count(), len(contents.visits))
        changes = (
            abs(now - then) - _REFIT_AFTER * then for now, then in zip(sizes, manifest.fitted_on, strict=True)
        )
        if any(change >= 0 for change in changes):
            manifest.fitted_on = sizes
            search = store.open_search(self._folder, manifest)
            manifest.ranker = fit_ranker(
                search, contents.visits, contents.indexed(), contents.pages.height, NONE
            )
        graph = Graph.of(contents.visits, len(contents.users), contents.pages.height)
        store.commit(self._folder, manifest, contents, graph)

    def _contents(self) -> store.Contents:
        """Users in the order of their ids. An id or an address that nothing refers to is dropped."""
        visits, self._visits = Visits.joined(self._visits), []
        has_visits = np.bincount(visits.user, minlength=len(self._users.names)) > 0
        users = self._users.names.to_frame("user_id").with_row_index().filter(has_visits).sort("user_id")
        renumbered = np.zeros(len(has_visits), np.int32)
        renumbered[users["index"].to_numpy()] = np.arange(users.height)
        visits = replace(visits, user=renumbered[visits.user]).in_order()
        is_used = self._is_indexed() | (np.bincount(visits.page, minlength=len(self._keys.names)) > 0)
        keys = pl.select(key=pl.when(pl.Series(is_used)).then(self._keys.names)).with_row_index("page")
        pages = keys.join(self._labels.unique("page", keep="last"), "page", "left", maintain_order="left")
        return store.Contents(users["user_id"], pages.drop("page"), visits, self._removed)
