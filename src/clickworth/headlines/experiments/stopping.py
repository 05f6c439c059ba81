"""When a test can stop, and whether its traffic was split as planned. Both may be asked after every batch."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp, xlogy

from clickworth.headlines.experiments.posterior import WIDTH_CHANCES, WIDTHS
from clickworth.headlines.experiments.running import Counts, RunningTest

FALSE_WINNER_RATE = 0.05
_FALSE_SPLIT_ALARM_RATE = 0.01
_SPLIT_CONCENTRATION = 100
# Nobody plans 55/45. Beyond this ratio an uneven split is taken to be deliberate.
_DELIBERATE_RATIO = 1.4

SPLIT_OK, SPLIT_BROKEN, SPLIT_SUSPECT, SPLIT_UNCHECKED = "ok", "broken", "suspect", "not checked"


def beaten_by(
    leader: int, test: RunningTest, prior: Counts, spread: float, dispersion: float
) -> NDArray[np.bool_]:
    """The arms that the leader has been shown to beat, by a mixture sequential probability ratio test.

    The ratio weighs "they differ as the prior expects" against "they are the same". Between identical arms it
    ever reaches 20 in at most one test in 20, however often it is looked at and however wrong the prior is.
    """
    shown, clicked = test.impressions[:, [leader]], test.clicks[:, [leader]]
    both = np.maximum(shown + test.impressions, 1)
    rate = (clicked + test.clicks) / both
    excess = (clicked - shown * rate).sum(axis=0) / dispersion
    information = (shown * test.impressions / both * rate * (1 - rate)).sum(axis=0) / dispersion
    # Where one arm is much the smaller, its clicks are skewed, and a normal curve would overrate a lucky few.
    information += np.abs(excess) * np.abs((shown - test.impressions).sum(axis=0)) / both.sum(axis=0) / 3
    gap, variance = prior[leader] - prior, 2 * (spread * WIDTHS[:, None]) ** 2
    widening = 1 + variance * information
    ratios = (variance * excess**2 + 2 * gap * excess - gap**2 * information) / widening - np.log(widening)
    evidence = logsumexp(ratios / 2, axis=0, b=WIDTH_CHANCES[:, None])
    return np.asarray((excess > 0) & (evidence >= -np.log(FALSE_WINNER_RATE)))


def split_state(test: RunningTest) -> str:
    """Whether the impressions fit the plan. Without one, only a split that is nearly even is checked."""
    live = test.impressions > 0
    if test.planned is not None:
        if (live & (test.planned == 0)).any():
            return SPLIT_BROKEN
        return SPLIT_BROKEN if _misfits(test.impressions, test.planned * live) else SPLIT_OK
    if not _misfits(test.impressions, live.astype(np.float64)):
        return SPLIT_OK
    ratios = test.impressions.max(axis=1, keepdims=True) / np.where(live, test.impressions, np.inf)
    return SPLIT_SUSPECT if ratios.max() < _DELIBERATE_RATIO else SPLIT_UNCHECKED


def _misfits(impressions: Counts, plan: Counts) -> bool:
    """A Dirichlet-multinomial sequential test, on the totals of the periods that share a plan."""
    shares = plan / np.maximum(plan.sum(axis=1, keepdims=True), 1e-300)
    plans, which = np.unique(shares.round(12), axis=0, return_inverse=True)
    evidence = []
    for number, share in enumerate(plans):
        counts, share = impressions[which == number].sum(axis=0)[share > 0], share[share > 0]
        if len(share) > 1:
            belief = _SPLIT_CONCENTRATION * share
            evidence.append(_log_beta(belief + counts) - _log_beta(belief) - xlogy(counts, share).sum())
    return bool(evidence) and logsumexp(evidence) - np.log(len(evidence)) > -np.log(_FALSE_SPLIT_ALARM_RATE)


def _log_beta(values: Counts) -> float:
    return float(gammaln(values).sum() - gammaln(values.sum()))
