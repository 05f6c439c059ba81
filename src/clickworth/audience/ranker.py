"""How much each signal counts, learnt from the index's own log and checked against its most active users."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clickworth.audience.search import Numbers, TextSearch, Weights
from clickworth.audience.signals import Signals
from clickworth.audience.trials import Split, cut_at
from clickworth.audience.visits import Visits
from clickworth.text.language import detect_language

Formula = Mapping[str, float]
_log = logging.getLogger(__name__)

# Where a log is too small to learn from, and the point that learning starts from.
_PRIOR: Formula = {"similar": 0.4, "very_similar": 0.4, "related": 0.3, "vouched_for": 0.2}
_SEEDED_PRIOR: Formula = {
    **{name: weight / 2 for name, weight in _PRIOR.items()},
    "read_by_seeds": 0.3,
    "read_by_two_seeds": 0.3,
    "related_and_read_by_lookalikes": 0.3,
}
# The most active users, by pages or by visits. Similarity only orders those who are equally active.
_BASELINES: Sequence[Formula] = [{name: 1.0, "very_similar": 1e-4} for name in ("pages", "visits")]

_MOST_VISITS = 500_000
_TRIALS, _MIN_TRIALS = 240, 20
_MOST_ROUNDS = 6
_HELD_SHARE = 0.05
_CUTS = (0.7, 0.85)
_CONVERTERS_SAMPLED, _USERS_SAMPLED = 50, 400
_AUDIENCE = 0.05
_FOLDS = 4
_PULL_TO_PRIOR = 30.0
_MOST_STEPS, _SETTLED = 30, 1e-3


@dataclass(frozen=True)
class Ranker:
    plain: Formula
    seeded: Formula

    def formula(self, seeds: Numbers) -> Formula:
        return self.seeded if len(seeds) else self.plain


def score(signals: Mapping[str, Weights], formula: Formula) -> Weights:
    """Log odds of converting, up to a constant."""
    total = np.zeros_like(signals["pages"])
    for name, values in signals.items():
        total += np.float32(formula.get(name, 0)) * values
    return total


@dataclass(frozen=True)
class _Sample:
    """One trial's signals: first for some converters, then for users drawn at random."""

    signals: Mapping[str, Weights]
    converters: int

    def captured(self, formula: Formula) -> float:
        scores = score(self.signals, formula)
        converters, others = scores[: self.converters, None], scores[self.converters :]
        ahead, level = (others > converters).mean(axis=1), (others == converters).mean(axis=1)
        return float(np.clip((_AUDIENCE - ahead) / np.maximum(level, 1e-9), 0, 1).mean())


def fit_ranker(search: TextSearch, visits: Visits, pages: Numbers, size: int, hidden: Numbers) -> Ranker:
    """`pages`, of `size` in all, have text. They come in an order that depends on nothing but their URLs."""
    samples = list(_samples(search, _thinned(visits), pages, size, hidden))
    if len(samples) < _MIN_TRIALS:
        _log.info("The log is too small to learn from or to check against, so standard weights are used.")
        return Ranker(_PRIOR, _SEEDED_PRIOR)
    plain, seeded = ([sample[side] for sample in samples] for side in (0, 1))
    baseline = max(_BASELINES, key=lambda formula: _captured(plain, formula).mean())
    ours, theirs = _cross_validated(plain, _PRIOR), _captured(plain, baseline)
    is_better = _is_better(ours, theirs)
    _log.log(
        logging.INFO if is_better else logging.WARNING,
        f"On {len(samples)} pages held out of the log, an audience of {_AUDIENCE:.0%} held {ours.mean():.0%} "
        f"of their visitors, and the most active users held {theirs.mean():.0%}."
        + ("" if is_better else " That is no clear gain, so users are ranked by activity."),
    )
    formula = _fit(plain, _PRIOR) if is_better else baseline
    seeds_help = _is_better(_cross_validated(seeded, _SEEDED_PRIOR), _captured(seeded, baseline))
    return Ranker(formula, _fit(seeded, _SEEDED_PRIOR) if seeds_help else formula)


def _thinned(visits: Visits) -> Visits:
    """Whole histories of a random share of the users, numbered afresh."""
    if len(visits) > _MOST_VISITS:
        is_kept = np.random.default_rng(0).random(visits.user[-1] + 1) < _MOST_VISITS / len(visits)
        visits = visits.where(is_kept[visits.user])
    return Visits(np.unique(visits.user, return_inverse=True)[1].astype(np.int32), visits.page, visits.time)


def _samples(
    search: TextSearch, visits: Visits, pages: Numbers, size: int, hidden: Numbers
) -> Iterator[tuple[_Sample, _Sample]]:
    """With times, half of the trials foresee later visits, and half ask who visits a page at any time.

    The first kind alone would rank by little but recency; the second cannot learn it at all.
    """
    if not len(visits):
        return
    random, users = np.random.default_rng(0), int(visits.user[-1]) + 1
    cuts = [cut for share in _CUTS if (cut := cut_at(visits, share)) is not None]
    quota = _TRIALS // 2 // len(_CUTS)
    # Few pages are out at a time, so that the log stays as it will be in use.
    per_round = max(int(_HELD_SHARE * len(pages)), 4)
    for cut in [None, *cuts]:
        split = Split.of(visits, users, size, cut)
        count = _TRIALS - quota * len(cuts) if cut is None else quota
        drawn = split.draw(pages, min(count, per_round * _MOST_ROUNDS), random)
        texts = search.texts(drawn)
        for held in np.array_split(drawn, max(-(-len(drawn) // min(per_round, 2 * quota)), 1)):
            yield from _round(search, split, held, np.append(hidden, held), texts, random)


def _round(
    search: TextSearch,
    split: Split,
    held: Numbers,
    hidden: Numbers,
    texts: Mapping[int, str],
    random: np.random.Generator,
) -> Iterator[tuple[_Sample, _Sample]]:
    graph = split.without(held)
    for trial in split.trials(held, graph, random):
        text = texts[trial.page]
        signals = Signals.of(
            graph, search.search(search.terms(text, detect_language(text)), hidden), trial.seeds
        )
        converters = trial.converters[len(trial.seeds) :][:_CONVERTERS_SAMPLED]
        others = random.choice(graph.present, _USERS_SAMPLED)
        values = signals.of_users(np.append(converters, others[~np.isin(others, trial.seeds)]))
        plain = {name: column for name, column in values.items() if name not in signals.seeded}
        yield _Sample(plain, len(converters)), _Sample(values, len(converters))


def _captured(samples: Sequence[_Sample], formula: Formula) -> NDArray[np.float64]:
    return np.array([sample.captured(formula) for sample in samples])


def _cross_validated(samples: Sequence[_Sample], prior: Formula) -> NDArray[np.float64]:
    """What each trial captures with weights that were learnt from other trials."""
    captured = np.empty(len(samples))
    for fold in range(_FOLDS):
        formula = _fit([sample for place, sample in enumerate(samples) if place % _FOLDS != fold], prior)
        captured[fold::_FOLDS] = _captured(samples[fold::_FOLDS], formula)
    return captured


def _is_better(ours: NDArray[np.float64], theirs: NDArray[np.float64]) -> bool:
    """By more than one standard error."""
    gains = ours - theirs
    return bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))


def _fit(samples: Sequence[_Sample], prior: Formula) -> Formula:
    """Logistic regression of converters against random users, by Newton's method, pulled to the prior."""
    names = list(samples[0].signals)
    columns = [np.concatenate([sample.signals[name] for sample in samples]) for name in names]
    rows = np.column_stack([*columns, np.ones(len(columns[0]))])
    converted = np.concatenate([np.arange(len(s.signals["pages"])) < s.converters for s in samples])
    centre = np.array([prior.get(name, 0.0) for name in names] + [0])
    pull = np.array([_PULL_TO_PRIOR] * len(names) + [1e-6])
    weights = np.zeros(len(centre))
    for _ in range(_MOST_STEPS):
        chance = 0.5 + 0.5 * np.tanh(rows @ weights / 2)
        slope = rows.T @ (converted - chance) - pull * (weights - centre)
        step = np.linalg.solve((rows.T * (chance * (1 - chance))) @ rows + np.diag(pull), slope)
        weights += step
        if np.abs(step).max() < _SETTLED:
            break
    return {name: round(float(weight), 4) for name, weight in zip(names, weights, strict=False)}
