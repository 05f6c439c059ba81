"""How much each signal counts, learnt from the index's own log and checked against its most active users."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clickworth.audience.ranker import Formula, Ranker, odds
from clickworth.audience.samples import Sample, draw_samples
from clickworth.audience.search import Numbers, TextSearch
from clickworth.audience.visits import Visits

_log = logging.getLogger(__name__)

# Where a log is too small to learn from, and the point that learning starts from.
_PRIOR: Formula = {"similar": 0.4, "very_similar": 0.4, "related": 0.3, "vouched_for": 0.2}
_SEEDED_PRIOR: Formula = {name: weight / 2 for name, weight in _PRIOR.items()} | dict.fromkeys(
    ("read_by_seeds", "read_by_two_seeds", "related_and_read_by_lookalikes"), 0.3
)
# The most active users, by pages or by visits. Similarity only orders those who are equally active.
_BASELINES: Sequence[Formula] = [{name: 1.0, "very_similar": 1e-4} for name in ("pages", "visits")]

_MIN_TRIALS = 20
_AUDIENCE = 0.05
_FOLDS = 4
_PULL_TO_PRIOR = 100.0
_MOST_STEPS, _SETTLED = 30, 1e-3


def fit_ranker(search: TextSearch, visits: Visits, pages: Numbers, size: int, hidden: Numbers) -> Ranker:
    """`pages`, of `size` in all, have text. They come in an order that depends on nothing but their URLs."""
    seeded = draw_samples(search, visits, pages, size, hidden)
    if sum(sample.is_later for sample in seeded) < _MIN_TRIALS:
        seeded = [sample for sample in seeded if not sample.is_later]
    if sum(not sample.is_later for sample in seeded) < _MIN_TRIALS:
        if len(visits) and len(pages):
            _log.info("The log is too small to learn from or to check against, so standard weights are used.")
        return Ranker([_PRIOR], [_SEEDED_PRIOR])
    plain = [sample.unseeded() for sample in seeded]
    baseline = max(([formula] for formula in _BASELINES), key=lambda one: _captured(plain, one).mean())
    theirs = _captured(plain, baseline)
    formulas, ours = _checked(plain, _PRIOR, theirs)
    _log.log(
        logging.INFO if formulas else logging.WARNING,
        f"On {len(plain)} pages held out of the log, an audience of {_AUDIENCE:.0%} held {ours:.0%} "
        f"of their visitors, and the most active users held {theirs.mean():.0%}."
        + ("" if formulas else " That is no clear gain, so users are ranked by activity."),
    )
    return Ranker(formulas or baseline, _checked(seeded, _SEEDED_PRIOR, theirs)[0] or formulas or baseline)


def _checked(
    samples: Sequence[Sample], prior: Formula, baseline: NDArray[np.float64]
) -> tuple[list[Formula], float]:
    """Formulas that beat the baseline on trials that they never saw, or none; and what they captured.

    The gain must exceed its standard error, and neither kind of trial may show a loss.
    """
    is_later = np.array([sample.is_later for sample in samples])
    captured = np.empty(len(samples))
    for kinds in ([False, True], [False]) if is_later.any() else ([False],):
        for fold in range(_FOLDS):
            others = [sample for place, sample in enumerate(samples) if place % _FOLDS != fold]
            captured[fold::_FOLDS] = _captured(samples[fold::_FOLDS], _fit_each(others, kinds, prior))
        gains = captured - baseline
        is_clear = gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains))
        if is_clear and all(gains[is_later == kind].mean() >= 0 for kind in set(is_later)):
            return _fit_each(samples, kinds, prior), float(captured.mean())
    return [], float(captured.mean())


def _captured(samples: Sequence[Sample], formulas: Sequence[Formula]) -> NDArray[np.float64]:
    """Of each trial's converters, the share that the audience would hold."""
    shares = []
    for sample in samples:
        drawn = slice(sample.converters, None)
        scores = odds(sample.signals, formulas, drawn)
        converters, others = scores[: sample.converters, None], scores[drawn]
        ahead, level = (others > converters).mean(axis=1), (others == converters).mean(axis=1)
        shares.append(np.clip((_AUDIENCE - ahead) / np.maximum(level, 1e-9), 0, 1).mean())
    return np.array(shares)


def _fit_each(samples: Sequence[Sample], kinds: Sequence[bool], prior: Formula) -> list[Formula]:
    return [_fit([sample for sample in samples if sample.is_later == kind], prior) for kind in kinds]


def _fit(samples: Sequence[Sample], prior: Formula) -> Formula:
    """Logistic regression of converters against random users, by Newton's method, pulled to the prior."""
    names = [name for name in samples[0].signals if all(name in sample.signals for sample in samples)]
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
    return {name: round(float(weight), 4) for name, weight in zip(names, weights[:-1], strict=True)}
