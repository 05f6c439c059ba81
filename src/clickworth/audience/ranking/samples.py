"""What the ranker learns from: the signals of converters and of random users, in trials on the log."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from clickworth.audience.ranking.signals import Signals
from clickworth.audience.ranking.trials import Split, Trial, cut_at
from clickworth.audience.search import Hits, Numbers, TextSearch, Weights
from clickworth.audience.visits import Graph, Visits
from clickworth.text.language import detect_language

_MOST_VISITS = 4_000_000
_TRIALS, _FEWER_TRIALS = 480, 160
_MANY_PAGES, _MANY_VISITS = 50_000, 500_000
"""A trial takes longer in a larger index, which so makes do with fewer."""
CUTS = (0.7, 0.85)
_HELD_SHARE, _LEAST_HELD, _MOST_HELD = 0.05, 4, 120
_MOST_ROUNDS = 12
_CONVERTERS, _USERS = 50, 400


@dataclass(frozen=True)
class Sample:
    """One trial's signals: first for some converters, then for users drawn at random."""

    signals: Mapping[str, Weights]
    converters: int
    seeded: frozenset[str]
    """The signals that come from the seeds."""
    is_later: bool = False
    """Whether the converters came after a cut in time, before which all the signals lie."""

    def unseeded(self) -> "Sample":
        """Give the same trial without the signals that come from seeds."""
        return replace(
            self, signals={n: values for n, values in self.signals.items() if n not in self.seeded}
        )


def draw_samples(
    search: TextSearch, visits: Visits, pages: Numbers, size: int, hidden: Numbers
) -> list[Sample]:
    """Hold pages out of the log, and collect the signals of each trial.

    With times, half of the trials foresee later visits, and half ask who visits a page at any time.

    The first kind alone would rank by little but recency; the second cannot learn it at all.
    """
    if not len(visits):
        return []
    visits, random = _thinned(visits), np.random.default_rng(0)
    cuts = [cut for share in CUTS if (cut := cut_at(visits, share)) is not None]
    total = _TRIALS if len(pages) <= _MANY_PAGES and len(visits) <= _MANY_VISITS else _FEWER_TRIALS
    per_cut = total // 2 // len(CUTS)
    # Few pages are out at a time, so that the log stays as it will be in use.
    per_round = min(max(int(_HELD_SHARE * len(pages)), _LEAST_HELD), _MOST_HELD)
    samples: list[Sample] = []
    for cut in [None, *cuts]:
        split = Split.of(visits, int(visits.user[-1]) + 1, size, cut)
        count = total - per_cut * len(cuts) if cut is None else per_cut
        drawn = split.draw(pages, min(count, per_round * _MOST_ROUNDS), random)
        rounds = -(-len(drawn) // per_round)
        found = _in_rounds(search, split, [drawn[start::rounds] for start in range(rounds)], hidden, random)
        samples += (replace(sample, is_later=cut is not None) for sample in found)
    return samples


def sampled_users(users: int, visits: int) -> NDArray[np.bool_]:
    """Choose the users to learn from: everyone, or in a large log a random share."""
    is_kept = np.random.default_rng(0).random(users) * visits <= _MOST_VISITS
    is_kept[:1] = True
    return is_kept


def _thinned(visits: Visits) -> Visits:
    """Whole histories of the sampled users, numbered afresh."""
    if len(visits) > _MOST_VISITS:
        is_kept = sampled_users(visits.user[-1] + 1, len(visits))
        is_kept[visits.user[0]] = True
        visits = visits.where(is_kept[visits.user])
    return replace(visits, user=np.unique(visits.user, return_inverse=True)[1].astype(np.int32))


def _in_rounds(
    search: TextSearch, split: Split, rounds: list[Numbers], hidden: Numbers, random: np.random.Generator
) -> Iterator[Sample]:
    texts = search.texts(np.concatenate(rounds)) if rounds else {}
    for held in rounds:
        graph = split.without(held)
        for trial in split.trials(held, graph, random):
            terms = search.terms(texts[trial.page], detect_language(texts[trial.page]))
            yield _sample(graph, search.search(terms, np.append(hidden, held)), trial, random)


def _sample(graph: Graph, hits: Hits, trial: Trial, random: np.random.Generator) -> Sample:
    signals = Signals.of(graph, hits, trial.seeds)
    converters = trial.converters[len(trial.seeds) :][:_CONVERTERS]
    others = random.choice(graph.present, _USERS)
    users = np.append(converters, others[~np.isin(others, trial.seeds)])
    return Sample(signals.of_users(users), len(converters), signals.seeded)
