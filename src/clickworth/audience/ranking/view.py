"""An index as one campaign may see it: without the pages that are blocked or held out, and their visits."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.indexing.store import Snapshot
from clickworth.audience.ranking.ranker import Ranker, is_by_activity, odds
from clickworth.audience.ranking.signals import Signals
from clickworth.audience.search import NONE, Hits, Numbers, Term, TextSearch, Weights, inflected
from clickworth.audience.subject import is_covered, text_of
from clickworth.audience.urls import at_addresses, holding_words, on_sites, site_names
from clickworth.audience.visits import Graph, linked
from clickworth.errors import ClickworthError, Message
from clickworth.pages import Page

_CLASSIC_HITS = 200


@dataclass(frozen=True)
class Ranking:
    """The scores of all users for one landing page."""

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
    """An index's search, graph and ranker, with some pages hidden."""

    search: TextSearch
    graph: Graph
    ranker: Ranker
    hidden: Numbers

    @classmethod
    def of(cls, snapshot: Snapshot, hidden: Numbers) -> "View":
        """Hide pages from the search alone. To rank users, `view_of` also takes out the visits to them."""
        return cls(snapshot.search, snapshot.graph, snapshot.manifest.ranker, hidden)

    def terms(self, page: Page, keywords: Sequence[str] | None) -> list[Term]:
        """Give the query for a page: its own words, or else these keywords."""
        return self.search.terms(text_of(page) if keywords is None else "\n".join(keywords), page.language)

    def hits(self, page: Page, own: Numbers, keywords: Sequence[str] | None = None) -> Hits:
        """Search for pages like this one, leaving out its `own` addresses."""
        return self.search.search(self.terms(page, keywords), np.append(self.hidden, own))

    def covers(self, page: Page, own: Numbers) -> bool:
        """Tell whether some other page is about the same subject."""
        return is_covered(self.search, page, self.hits(page, own))

    def rank(self, page: Page, own: Numbers, seeds: Numbers = NONE) -> Ranking:
        """Score each user's odds of converting, as a multiple of the average user's."""
        hits = self.hits(page, own)
        usable = seeds[self.graph.activity[seeds] > 0]
        signals, formulas = Signals.of(self.graph, hits, usable), self.ranker.formulas(usable)
        is_ranked = self.graph.activity > 0
        is_ranked[seeds] = False
        scores = odds(signals.of_users(), formulas, is_ranked if is_ranked.any() else seeds) * is_ranked
        if not is_by_activity(formulas):
            _share_by_activity(scores, self.graph.activity, is_ranked & ~signals.reached())
        return Ranking(scores, signals.relevance(formulas), hits)

    def rank_by_search(self, page: Page, own: Numbers, keywords: Sequence[str]) -> Ranking:
        """The classic method: whoever visited the best hits for the keywords, by the sum of their scores."""
        hits = self.hits(page, own, keywords).best(_CLASSIC_HITS)
        relevance = np.zeros(self.graph.pages, np.float32)
        relevance[hits.pages] = hits.scores
        return Ranking(np.asarray(linked(self.graph.by_page[hits.pages]).T @ hits.scores), relevance, hits)


def _share_by_activity(scores: Weights, activity: Weights, has_no_signal: NDArray[np.bool_]) -> None:
    """Order the users who have no signal by their activity, keeping their mean score.

    Among those who have no signal, that would put the least active first.
    """
    if len(own := activity[has_no_signal]):
        scores[has_no_signal] = scores[has_no_signal].mean() * own / own.mean()


def own_pages(snapshot: Snapshot, page: Page) -> Numbers:
    """Find the landing page's own addresses in the index."""
    return numbers_where(at_addresses(snapshot.contents.pages["key"], (page.url, page.id)))


def numbers_where(is_chosen: pl.Series) -> Numbers:
    """Give the numbers of the rows that are true."""
    return is_chosen.arg_true().to_numpy().astype(np.int32)


def blocked_pages(
    snapshot: Snapshot, sites: Sequence[str], words: Sequence[str], languages: Collection[str]
) -> Numbers:
    """Find the pages on these sites, and those with one of these words in their text or address."""
    keys, blocked = snapshot.contents.pages["key"], [NONE]
    if words:
        forms = [form for word, language in product(words, languages) for form in inflected(word, language)]
        blocked += [snapshot.search.holding(words, languages), numbers_where(holding_words(keys, forms))]
    if sites:
        blocked.append(numbers_where(on_sites(keys, site_names(sites))))
    return np.unique(np.concatenate(blocked))


def view_of(snapshot: Snapshot, blocked: Numbers) -> View:
    """Hide the blocked pages and the visits to them. Stop if no visit is left."""
    graph = snapshot.graph
    if graph.popularity[blocked].any():
        graph = Graph.of(snapshot.contents.visits.without(blocked), graph.users, graph.pages)
    if not len(graph.present):
        cause = (
            "All of the index's visits are to blocked pages" if len(blocked) else "The index has no visits"
        )
        raise ClickworthError(Message("{cause}. Add some to it with {@visits}.", cause=cause))
    return View(snapshot.search, graph, snapshot.manifest.ranker, blocked)
