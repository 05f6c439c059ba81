"""How much each signal counts, learnt from the index's own log and checked against its most active users."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clickworth.audience.ranking.ranker import Formula, Ranker, odds
from clickworth.audience.ranking.samples import CUTS, Sample, draw_samples
from clickworth.audience.ranking.trials import cut_at
from clickworth.audience.search import Numbers, TextSearch
from clickworth.audience.visits import Visits
from clickworth.runtime import one_blas_thread
from clickworth.stats import fit_glm

Shares = NDArray[np.float64]
_log = logging.getLogger(__name__)

# The point that learning starts from.
_PRIOR: Formula = {"similar": 0.4, "very_similar": 0.4, "related": 0.3, "vouched_for": 0.2}
_SEEDED_PRIOR: Formula = {name: weight / 2 for name, weight in _PRIOR.items()} | dict.fromkeys(
    ("read_by_seeds", "read_by_two_seeds", "related_and_read_by_lookalikes"), 0.3
)
# Where a log is too small to learn from. Its evidence is thin, so activity counts too.
_UNLEARNT = Ranker([{**_PRIOR, "pages": 1.0}], [{**_SEEDED_PRIOR, "pages": 1.0}])
# The most active users, by pages or by visits. Similarity only orders those who are equally active.
_BASELINES: Sequence[Formula] = [{name: 1.0, "very_similar": 1e-4} for name in ("pages", "visits")]

_MIN_TRIALS = 20
_SIZES = (0.01, 0.05, 0.1, 0.2, 0.5)
_USUAL = _SIZES.index(0.05)
_LARGE_LOG = 1000
"""Users. With fewer, an audience of the usual size is a handful of people, and a poor judge."""
_FOLDS = 4
_PULL_TO_PRIOR = 100.0


@one_blas_thread()
def fit_ranker(
    search: TextSearch, visits: Visits, pages: Numbers, size: int, hidden: Numbers, *, tell: bool = True
) -> Ranker:
    """Learn the weights from trials on the log and, with `tell`, note how they did.

    `pages`, of `size` in all, have text. They come in an order that depends on nothing but their URLs.
    """
    seeded = draw_samples(search, visits, pages, size, hidden)
    if sum(sample.is_later for sample in seeded) < _MIN_TRIALS:
        seeded = [sample for sample in seeded if not sample.is_later]
    if sum(not sample.is_later for sample in seeded) < _MIN_TRIALS:
        if tell and len(visits) and len(pages):
            _log.info(
                "Too few pages have visitors enough to learn from, so fixed weights are used, unchecked."
            )
        return _UNLEARNT
    plain = [sample.unseeded() for sample in seeded]
    baseline = max(([formula] for formula in _BASELINES), key=lambda one: _captured(plain, one).mean())
    theirs = _captured(plain, baseline)
    is_large = int(np.count_nonzero(np.bincount(visits.user))) >= _LARGE_LOG
    formulas, ours = _checked(plain, _PRIOR, theirs, is_large)
    if tell:
        _log.info(_check_note(plain, ours, theirs, is_large, has_times=cut_at(visits, CUTS[-1]) is not None))
        if not formulas:
            _log.warning("Similar pages gave no clear gain over all sizes, so users are ranked by activity.")
    with_seeds, _ = _checked(seeded, _SEEDED_PRIOR, theirs, is_large)
    return Ranker(formulas or baseline, with_seeds or formulas or baseline)


def _check_note(
    samples: Sequence[Sample], ours: Shares, theirs: Shares, is_large: bool, *, has_times: bool
) -> str:
    """Say what the trials found. Those that ignore time flatter every method, so later ones count first."""
    size = _USUAL if is_large else _SIZES.index(0.2)
    shown = np.array([sample.is_later == has_times for sample in samples])
    if not shown.any():
        return "Too few users come back to check the ranking on later visits, so its gain is not known."
    return (
        f"In {shown.sum()} trials with pages held out of the log, an audience of {_SIZES[size]:.0%} held "
        f"{ours[shown, size].mean():.0%} of their {'later ' if has_times else ''}visitors, "
        f"and the most active users held {theirs[shown, size].mean():.0%}."
        + ("" if has_times else " The visits have no times, so expect less of both.")
    )


def _checked(
    samples: Sequence[Sample], prior: Formula, baseline: Shares, is_large: bool
) -> tuple[list[Formula], Shares]:
    """Formulas that beat the baseline on trials that they never saw, or none; and what they captured.

    The gain over all sizes must be clear. In a large log, neither kind of trial may lose at the usual size.
    """
    is_later = np.array([sample.is_later for sample in samples])
    captured = np.empty_like(baseline)
    for kinds in ([False, True], [False]) if is_later.any() else ([False],):
        for fold in range(_FOLDS):
            others = [sample for place, sample in enumerate(samples) if place % _FOLDS != fold]
            captured[fold::_FOLDS] = _captured(samples[fold::_FOLDS], _fit_each(others, kinds, prior))
        gains = captured - baseline
        loses = any(_is_above_zero(-gains[is_later == kind, _USUAL], errors=1) for kind in set(is_later))
        if _is_above_zero(gains.mean(axis=1), errors=2) and not (loses and is_large):
            return _fit_each(samples, kinds, prior), captured
    return [], captured


def _is_above_zero(values: Shares, errors: int) -> bool:
    """Tell whether the mean is above zero by this many standard errors."""
    return bool(values.mean() > errors * values.std(ddof=1) / np.sqrt(len(values)))


def _captured(samples: Sequence[Sample], formulas: Sequence[Formula]) -> Shares:
    """For each trial and each size, the share of the converters that the audience would hold."""
    shares, sizes = [], np.array(_SIZES)[:, None]
    for sample in samples:
        drawn = slice(sample.converters, None)
        scores = odds(sample.signals, formulas, drawn)
        converters, others = scores[: sample.converters, None], scores[drawn]
        ahead, level = (others > converters).mean(axis=1), (others == converters).mean(axis=1)
        shares.append(np.clip((sizes - ahead) / np.maximum(level, 1e-9), 0, 1).mean(axis=1))
    return np.array(shares)


def _fit_each(samples: Sequence[Sample], kinds: Sequence[bool], prior: Formula) -> list[Formula]:
    return [_fit([sample for sample in samples if sample.is_later == kind], prior) for kind in kinds]


def _fit(samples: Sequence[Sample], prior: Formula) -> Formula:
    """Fit a logistic regression of converters against random users, pulled to the prior."""
    names = [name for name in samples[0].signals if all(name in sample.signals for sample in samples)]
    columns = [np.concatenate([sample.signals[name] for sample in samples]) for name in names]
    rows = np.column_stack([*columns, np.ones(len(columns[0]))])
    converted = np.concatenate([np.arange(len(s.signals["pages"])) < s.converters for s in samples])
    centre = np.array([prior.get(name, 0.0) for name in names] + [0])
    pull = np.array([_PULL_TO_PRIOR] * len(names) + [1e-6])
    weights = fit_glm(rows, converted, centre, pull, tolerance=1e-4)
    return {name: round(float(weight), 4) for name, weight in zip(names, weights[:-1], strict=True)}
