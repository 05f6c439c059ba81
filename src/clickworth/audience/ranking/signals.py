"""What is known of each user for one campaign.

Most signals are a weight on pages, summed over the pages that the user visited. A walk finds pages that
the text does not: it goes from the similar pages to their visitors, and on to what else these people read.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from clickworth.audience.ranking.ranker import Formula
from clickworth.audience.search import Hits, Numbers, Weights
from clickworth.audience.visits import Graph, linked

_WALK_WIDTH = 5000
"""Each step of a walk keeps this many users or pages, which bounds its cost on a large log."""
_PRIOR_COUNT = 5
"""Added to counts, so that a page with one visitor, or a user with one page, is weak evidence."""
_UNIT = 0.3
"""A signal is measured in this share of its mean, and grows logarithmically above that."""
_LATELY = ("similar", "very_similar", "related")


@dataclass(frozen=True)
class Signals:
    """The weight of each page under each signal, for one campaign."""

    graph: Graph
    pages: NDArray[np.intp]
    """The pages on which any signal has weight."""
    on_pages: Mapping[str, Weights]
    seeds: Numbers
    seeded: frozenset[str]
    """The signals that come from the seeds."""

    @classmethod
    def of(cls, graph: Graph, hits: Hits, seeds: Numbers) -> "Signals":
        """Work out the signals from a landing page's hits and its seeds."""
        weights = _from_text(graph, hits)
        seeded = _from_seeds(graph, seeds, weights) if len(seeds) else {}
        weights |= seeded
        pages = np.flatnonzero(np.logical_or.reduce([weight > 0 for weight in weights.values()]))
        on_pages = {name: weight[pages] for name, weight in weights.items()}
        return cls(graph, pages, on_pages, seeds, frozenset(seeded))

    def of_users(self, users: Any = slice(None)) -> dict[str, Weights]:
        """Each signal as log(1 + the user's value / its unit), with the mean taken without the seeds."""
        others = max(len(self.graph.present) - len(self.seeds), 1)
        scaled = {}
        for name, values in self._sums():
            total = values.sum(dtype=np.float64) - values[self.seeds].sum(dtype=np.float64)
            scaled[name] = np.log1p(values[users] * np.float32(others / max(_UNIT * total, 1e-12)))
        return scaled

    @cached_property
    def _links(self) -> "csr_array[np.float32]":
        return self.graph.by_page[self.pages]

    def _sums(self) -> Iterator[tuple[str, Weights]]:
        yield "pages", self.graph.activity
        yield "visits", self.graph.arrays["visit_counts"]
        links = self._links
        yield from zip(self.on_pages, _columns(linked(links).T @ self._stack(self.on_pages)), strict=True)
        if self.graph.has_times:
            yield "recent_visits", self.graph.arrays["recent_counts"]
            for name, values in zip(_LATELY, _columns(links.T @ self._stack(_LATELY)), strict=True):
                yield f"{name}_lately", values

    def reached(self) -> NDArray[np.bool_]:
        """Whether each user visited a page on which any signal has weight."""
        reached = np.zeros(self.graph.users, bool)
        reached[self._links.indices] = True
        return reached

    def _stack(self, names: Iterable[str]) -> Weights:
        return np.column_stack([self.on_pages[name] for name in names])

    def relevance(self, formulas: Sequence[Formula]) -> Weights:
        """For every page, how much one visit to it raises a user's score."""
        relevance = np.zeros(self.graph.pages, np.float32)
        for name, values in self.on_pages.items():
            weight = sum(max(one.get(name, 0) + one.get(f"{name}_lately", 0), 0) for one in formulas)
            mean = float(values @ self.graph.popularity[self.pages]) / len(self.graph.present)
            relevance[self.pages] += weight * np.log1p(values / max(_UNIT * mean, 1e-12))
        return relevance


def _columns(sums: Weights) -> Weights:
    return np.ascontiguousarray(sums.T)


def _from_text(graph: Graph, hits: Hits) -> dict[str, Weights]:
    similar = np.zeros(graph.pages, np.float32)
    similar[hits.pages] = hits.scores / hits.scores.max(initial=1e-12)
    very_similar = similar**3
    interest = _visitors(graph, very_similar)
    walkers = _largest(interest / np.maximum(graph.activity, 1))
    focus = (interest[walkers] / (graph.activity[walkers] + _PRIOR_COUNT)) ** 2
    per_page = 1 / graph.activity[walkers]
    shares, focused, own = _read_by(graph, walkers, interest[walkers] * per_page, focus, per_page)
    # Without what a similar page passes to itself, only the agreement of other pages is left.
    vouched = _narrow(np.maximum(shares - very_similar * own, 0))
    shares = _narrow(shares)
    return {
        "similar": similar,
        "very_similar": very_similar,
        "related": shares * np.sqrt(graph.popularity + _PRIOR_COUNT),
        "closely_related": shares**2,
        "vouched_for": vouched**2,
        "similar_and_vouched_for": vouched * similar**2,
        "read_by_devotees": _narrow(focused),
    }


def _from_seeds(graph: Graph, seeds: Numbers, from_text: Mapping[str, Weights]) -> dict[str, Weights]:
    readers = graph.popularity + _PRIOR_COUNT
    weighted, share = _read_by(graph, seeds, 1 / np.sqrt(graph.activity[seeds]), np.ones(len(seeds)))
    count = np.rint(share * readers)
    shared = _narrow(weighted * np.sqrt(readers))
    pairs = _narrow(share * np.maximum(count - 1, 0))
    alike = _onward(graph, seeds, _visitors(graph, shared) / np.maximum(graph.activity, 1))
    very_alike = _onward(graph, seeds, _visitors(graph, np.sqrt(pairs)) / np.sqrt(graph.activity + 1))
    return {
        "read_by_seeds": shared,
        "read_by_two_seeds": pairs,
        "read_by_three_seeds": pairs * np.maximum(count - 2, 0),
        "read_by_lookalikes": alike**2 * readers,
        "read_by_close_lookalikes": very_alike**2,
        "related_and_read_by_lookalikes": alike * np.sqrt(from_text["closely_related"]),
    }


def _onward(graph: Graph, seeds: Numbers, likeness: Weights) -> Weights:
    likeness[seeds] = 0
    walkers = _largest(likeness)
    return _narrow(_read_by(graph, walkers, likeness[walkers])[0])


def _visitors(graph: Graph, on_pages: Weights) -> Weights:
    """For every user, the sum of the weights of their pages."""
    pages = np.flatnonzero(on_pages)
    return np.asarray(linked(graph.by_page[pages]).T @ on_pages[pages])


def _read_by(graph: Graph, users: NDArray[Any], *weights: NDArray[Any]) -> Weights:
    """For each weighting of these users and for every page: their weight per visitor of the page."""
    sums = linked(graph.by_user[users]).T @ np.column_stack(weights).astype(np.float32)
    return np.asarray(_columns(sums) / (graph.popularity + _PRIOR_COUNT), np.float32)


def _largest(values: Weights) -> NDArray[np.intp]:
    places = np.flatnonzero(values > 0)
    if len(places) <= _WALK_WIDTH:
        return places
    return np.sort(places[np.argpartition(values[places], -_WALK_WIDTH)[-_WALK_WIDTH:]])


def _narrow(values: Weights) -> Weights:
    kept, narrowed = _largest(values), np.zeros_like(values)
    narrowed[kept] = values[kept]
    return narrowed
