"""An index as one campaign may see it: without the pages that are blocked or held out, and their visits."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.ranker import Ranker, odds
from clickworth.audience.search import NONE, Hits, Numbers, Term, TextSearch, Weights
from clickworth.audience.signals import Signals
from clickworth.audience.store import Snapshot
from clickworth.audience.urls import on_sites, site_names
from clickworth.audience.visits import Graph, linked
from clickworth.errors import ClickworthError
from clickworth.pages import Page
from clickworth.text.urls import url_key

_log = logging.getLogger(__name__)

_CLASSIC_HITS = 200


@dataclass(frozen=True)
class Ranking:
    scores: Weights
    """For every user; 0 for those who are not ranked."""
    relevance: Weights
    """For every page, how much a visit to it counts."""
    hits: Hits

    def best(self, count: int) -> NDArray[np.intp]:
        """Users, best first. Equal scores go in the order of the users' numbers."""
        users = np.flatnonzero(self.scores > 0)
        if count < len(users):
            users = users[self.scores[users] >= np.partition(self.scores[users], -count)[-count]]
        return users[np.argsort(-self.scores[users], kind="stable")[:count]]


@dataclass(frozen=True)
class View:
    search: TextSearch
    graph: Graph
    ranker: Ranker
    hidden: Numbers

    def terms(self, page: Page, keywords: Sequence[str] | None) -> list[Term]:
        text = "\n".join([page.title, page.description, page.text] if keywords is None else keywords)
        return self.search.terms(text, page.language)

    def rank(self, page: Page, own: Numbers, seeds: Numbers = NONE) -> Ranking:
        """A score is the user's odds of converting, as a multiple of the average user's."""
        hits = self.search.search(self.terms(page, None), np.append(self.hidden, own))
        usable = seeds[self.graph.activity[seeds] > 0]
        signals, formulas = Signals.of(self.graph, hits, usable), self.ranker.formulas(usable)
        is_ranked = self.graph.activity > 0
        is_ranked[seeds] = False
        scores = odds(signals.of_users(), formulas, is_ranked if is_ranked.any() else seeds) * is_ranked
        return Ranking(scores, signals.relevance(formulas), hits)

    def rank_by_search(self, page: Page, own: Numbers, keywords: Sequence[str]) -> Ranking:
        """The classic method: whoever visited the best hits for the keywords, by the sum of their scores."""
        hits = self.search.search(self.terms(page, keywords), np.append(self.hidden, own)).best(_CLASSIC_HITS)
        relevance = np.zeros(self.graph.pages, np.float32)
        relevance[hits.pages] = hits.scores
        return Ranking(np.asarray(linked(self.graph.by_page[hits.pages]).T @ hits.scores), relevance, hits)


def own_pages(snapshot: Snapshot, page: Page) -> Numbers:
    """The landing page's own numbers: its address, with any query unless it has one itself."""
    key, keys = pl.col("key"), {url_key(name) for name in (page.url, page.id) if name}
    tests = [(key == own) | key.str.starts_with(f"{own}{'&' if '?' in own else '?'}") for own in keys]
    found = snapshot.contents.pages.select(pl.arg_where(pl.any_horizontal(*tests, False) & key.is_not_null()))
    return found.to_series().to_numpy().astype(np.int32)


def blocked_pages(
    snapshot: Snapshot, sites: Sequence[str], words: Sequence[str], languages: Iterable[str]
) -> Numbers:
    blocked = snapshot.search.holding(words, languages) if words else NONE
    if sites:
        on_site = on_sites(snapshot.contents.pages["key"], site_names(sites)).arg_true()
        blocked = np.union1d(blocked, on_site.to_numpy()).astype(np.int32)
    return blocked


def view_of(snapshot: Snapshot, blocked: Numbers) -> View:
    graph = snapshot.graph
    if len(blocked):
        _log.info("Blocked pages: %s. Neither they nor the visits to them are used.", f"{len(blocked):,}")
    if graph.popularity[blocked].any():
        graph = Graph.of(snapshot.contents.visits.without(blocked), graph.users, graph.pages)
    if not len(graph.present):
        cause = (
            "All of the index's visits are to blocked pages" if len(blocked) else "The index has no visits"
        )
        raise ClickworthError(f"{cause}. Add some with: clickworth audience index --visits TABLE -o INDEX")
    return View(snapshot.search, graph, snapshot.manifest.ranker, blocked)
