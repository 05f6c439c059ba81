"""Campaigns made from the log itself: a page is taken out, and its visitors play the converters."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clickworth.audience.search import Numbers
from clickworth.audience.visits import NO_TIME, Graph, Visits

MIN_CONVERTERS = 5
SEED_SHARE = 0.2


@dataclass(frozen=True)
class Trial:
    """A held-out page and its visitors."""

    page: int
    converters: Numbers
    """In random order."""

    @property
    def seeds(self) -> Numbers:
        """The first fifth of the converters, who play the known ones."""
        return self.converters[: max(int(SEED_SHARE * len(self.converters)), 1)]


@dataclass(frozen=True)
class Split:
    """What a ranking may see, and the visits that it is asked to foresee. Without a cut, both are the log."""

    history: Visits
    outcomes: Graph

    @classmethod
    def of(cls, visits: Visits, users: int, pages: int, cut: int | None = None) -> "Split":
        """Cut the log at a time. The outcomes are then later first visits by users who are already known."""
        if cut is None:
            return cls(visits, Graph.of(visits, users, pages))
        history = visits.before(cut)
        is_known = np.bincount(history.user, minlength=users) > 0
        later = visits.where((visits.time >= cut) & is_known[visits.user])
        # A new campaign has no visitors who return, and those are the easiest to foresee.
        new, old = (part.user.astype(np.int64) * pages + part.page for part in (later, history))
        return cls(history, Graph.of(later.where(~np.isin(new, old)), users, pages))

    def eligible(self, pages: Numbers) -> Numbers:
        """Keep the pages that have enough visitors to foresee."""
        return pages[self.outcomes.popularity[pages] >= MIN_CONVERTERS]

    def draw(self, pages: Numbers, count: int, random: np.random.Generator) -> Numbers:
        """Draw pages in proportion to their visitors, as popular pages are the ones advertised."""
        pages = self.eligible(pages)
        # Sorting by these keys draws by weight, without replacement.
        keys = random.exponential(size=len(pages)) / self.outcomes.popularity[pages]
        return pages[np.argsort(keys)[:count]]

    def without(self, held: Numbers) -> Graph:
        """Give the graph of the history without these pages."""
        return Graph.of(self.history.without(held), self.outcomes.users, self.outcomes.pages)

    def trials(self, held: Numbers, graph: Graph, random: np.random.Generator) -> Iterator[Trial]:
        """Make a trial of each held-out page, from those of its visitors who also went elsewhere."""
        for page in held.tolist():
            visitors = self.outcomes.by_page[[page]].indices
            if len(known := visitors[graph.activity[visitors] > 0]) >= MIN_CONVERTERS:
                yield Trial(page, random.permutation(known).astype(np.int32))


def cut_at(visits: Visits, share: float) -> int | None:
    """The time before which this share of the visits lie; None unless most have times, and these differ."""
    times = visits.time[visits.time != NO_TIME]
    if 2 * len(times) <= len(visits):
        return None
    cut = int(np.quantile(times, share, method="lower"))
    return cut if cut > times.min() else None
