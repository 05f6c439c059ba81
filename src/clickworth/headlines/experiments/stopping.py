"""When a test can stop, how long that may take, and whether its traffic was split as planned."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, log_ndtr, logsumexp, ndtri, xlogy

from clickworth.headlines.experiments.cumulative import Counts
from clickworth.headlines.experiments.posterior import WIDTH_CHANCES, WIDTHS, Draws
from clickworth.headlines.experiments.running import RunningTest

FALSE_WINNER_RATE = 0.05
_Z = float(ndtri(1 - FALSE_WINNER_RATE / 2))
# Under the false winner rate, as the normal curve and the count of contenders are both approximate.
_LUCKY_LEAD_RATE = 0.035
_FALSE_SPLIT_ALARM_RATE = 0.01
_FORECAST_DRAWS = 512
_LEAST_GROWTH = 0.1
_SPLIT_CONCENTRATION = 100
# Nobody plans 55/45. Beyond this ratio an uneven split is taken to be deliberate.
_DELIBERATE_RATIO = 1.4

SPLIT_OK, SPLIT_BROKEN, SPLIT_SUSPECT, SPLIT_UNCHECKED = "ok", "broken", "suspect", "not checked"


def beaten_by(
    leader: int, test: RunningTest, prior: Counts, spread: float, dispersion: float
) -> NDArray[np.bool_]:
    """Mark the arms that the leader has been shown to beat, by a mixture sequential probability ratio test.

    The ratio weighs "they differ as the prior expects" against "they are the same". Between identical arms it
    ever reaches 20 in at most one test in 20, however often it is looked at and however wrong the prior is.
    """
    excess, information = (part / dispersion for part in _score_test(leader, test))
    gap, variance = prior[leader] - prior, 2 * (spread * WIDTHS[:, None]) ** 2
    widening = 1 + variance * information
    ratios = (variance * excess**2 + 2 * gap * excess - gap**2 * information) / widening - np.log(widening)
    evidence = logsumexp(ratios / 2, axis=0, b=WIDTH_CHANCES[:, None])
    return np.asarray((excess > 0) & (evidence >= -np.log(FALSE_WINNER_RATE)))


def beaten_at_the_end(
    rates: Counts, test: RunningTest, dispersion: float, measured_dispersion: float
) -> NDArray[np.bool_]:
    """Mark the arms that the one with the best of the observed `rates` beats, on one look at a finished test.

    A leader that passes a two-sided z-test against its runner-up is falsely called best in at most 5% of
    tests, however many arms there are: the look at many is paid for by having to beat the best of them.
    Noise that is assumed but was not measured raises the bar, to what equal contenders rarely reach.
    """
    excess, information = _score_test(int(rates.argmax()), test)
    scores = excess / np.sqrt(np.maximum(information, 1e-12))
    took_part = test.impressions.any(axis=0)
    runner_up = int(np.lexsort((-rates, ~took_part))[1])
    excess, information = _score_test(runner_up, test)
    # An arm far behind the runner-up is no contender.
    contenders = int((took_part & (excess <= _Z * np.sqrt(information))).sum())
    bar = max(_Z * max(measured_dispersion, 1) ** 0.5, _lead_by_luck(max(contenders, 2)) * dispersion**0.5)
    if (scores > bar).sum() == took_part.sum() - 1:
        return np.asarray(scores > bar)
    pairs = took_part.sum() * (took_part.sum() - 1)
    return np.asarray(scores > max(bar, -ndtri(FALSE_WINNER_RATE / pairs) * dispersion**0.5))


@cache
def _lead_by_luck(arms: int) -> float:
    """Give the z-score over the runner-up that the best of so many equal arms rarely exceeds."""
    best, leads = np.linspace(-6, 8, 281), np.linspace(0, 2.5, 251)
    density = arms * np.exp(-(best**2) / 2 + (arms - 1) * log_ndtr(best - leads[:, None] * np.sqrt(2)))
    chances = density.sum(axis=1) / density[0].sum()
    return float(np.interp(-_LUCKY_LEAD_RATE, -chances, leads))


def _score_test(leader: int, test: RunningTest) -> tuple[Counts, Counts]:
    """Give the leader's clicks beyond its due against each arm, period by period, and their variance."""
    shown, clicked = test.impressions[:, [leader]], test.clicks[:, [leader]]
    both = np.maximum(shown + test.impressions, 1)
    rate = (clicked + test.clicks) / both
    excess = (clicked - shown * rate).sum(axis=0)
    information = (shown * test.impressions / both * rate * (1 - rate)).sum(axis=0)
    # Where one arm is much the smaller, its clicks are skewed, and a normal curve would overrate a lucky few.
    information += np.abs(excess) * np.abs((shown - test.impressions).sum(axis=0)) / both.sum(axis=0) / 3
    return excess, information


def impressions_to_go(rates: Draws, shown: Counts, spread: float, dispersion: float, margin: float) -> int:
    """Forecast the further impressions, evenly split, that give an even chance of a sequential verdict.

    In each draw of the true rates, the best two are told apart or shown to lie within `margin`, whichever
    comes first. The forecast is the median, to two digits.
    """
    second, best = np.sort(rates[:: len(rates) // _FORECAST_DRAWS - 1], axis=1)[:, -2:].T
    gap, variance = np.maximum(np.log(best / second), 1e-6), 2 * spread**2
    information = 10 / gap**2
    for _ in range(3):  # where the mixture test's boundary meets the expected path
        widening = 1 + variance * information
        information = widening / (widening - 1) * np.log(widening / FALSE_WINNER_RATE**2) / gap**2
    until_alike = (_Z / np.maximum(np.log1p(margin) - gap, 1e-6)) ** 2
    rate = (best + second) / 2
    each = np.median(np.minimum(information, until_alike) * 2 * dispersion * (1 - rate) / rate)
    more = max(len(shown) * (each - np.median(shown)), _LEAST_GROWTH * shown.sum(), 1)
    return round(float(f"{more:.2g}"))


def split_state(test: RunningTest) -> str:
    """Say whether the impressions fit the plan. Without one, only a split that is nearly even is checked."""
    live = test.impressions > 0
    if test.planned is not None:
        if (live & (test.planned == 0)).any():
            return SPLIT_BROKEN
        return SPLIT_BROKEN if _misfits(test.impressions, test.planned * live) else SPLIT_OK
    if not _misfits(test.impressions, live.astype(np.float64)):
        return SPLIT_OK
    if test.is_ad_report:  # a platform favours some ads on purpose
        return SPLIT_UNCHECKED
    ratios = test.impressions.max(axis=1, keepdims=True) / np.where(live, test.impressions, np.inf)
    return SPLIT_SUSPECT if ratios.max() < _DELIBERATE_RATIO else SPLIT_UNCHECKED


def _misfits(impressions: Counts, plan: Counts) -> bool:
    """Run a Dirichlet-multinomial sequential test, on the totals of the periods that share a plan."""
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
