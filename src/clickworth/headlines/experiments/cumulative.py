"""Telling running totals from each period's own counts. Adding up running totals calls false winners."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from clickworth.headlines.history import DISPERSION

Counts = NDArray[np.float64]

SURE, POSSIBLE = np.log(3), np.log(0.1)
"""Log odds from which rows are read as running totals, and from which a verdict must hold either way."""
_PRIOR_ODDS = 0.2
# From one period to the next, traffic typically changes by this much on the log scale.
_TRAFFIC_CHANGE = 0.3
# The first running total may cover many periods: its log size, in periods, is spread over this width.
_HEAD_START_CHANCE, _HEAD_START_WIDTH = 0.4, 3.5
# Some tests are ramped up on purpose: their traffic grows by about this much, give or take, on the log scale.
_RAMP_CHANCE, _RAMP_GROWTH, _RAMP_CHANGE = 0.1, 1.1, 0.5
_FREEDOM = 3


def running_total_log_odds(impressions: Counts, clicks: Counts) -> float:
    """Weigh "these are running totals" against "each row is its own period". Rows are in order of time.

    Running totals never fall, grow by steady steps, and have far too little noise to be separate samples.

    >>> shown = np.array([[10_000.0], [11_000], [12_000], [13_000]])
    >>> running_total_log_odds(shown, np.array([[300.0], [333], [358], [391]])) > 3
    True
    >>> running_total_log_odds(shown, np.array([[300.0], [352], [341], [391]]))
    -inf
    """
    new_impressions, new_clicks = (np.diff(counts, axis=0, prepend=0) for counts in (impressions, clicks))
    grows = new_impressions.sum(axis=1) > 0
    if (new_clicks < 0).any() or (new_clicks > new_impressions).any() or grows.sum() < 2:
        return -np.inf
    traffic = impressions.sum(axis=1)
    own, steps = np.log(traffic[traffic > 0]), np.log(new_impressions.sum(axis=1)[grows])
    steady = np.log1p(-_RAMP_CHANCE) + _log_t(np.diff(own), _TRAFFIC_CHANGE).sum()
    ramp = np.log(_RAMP_CHANCE) + _log_t(np.diff(own) - _RAMP_GROWTH, _RAMP_CHANGE).sum()
    as_own = np.logaddexp(steady, ramp) - own[1:].sum()
    changes = _log_t(np.diff(steps), _TRAFFIC_CHANGE)
    head_start = np.log(_HEAD_START_CHANCE / _HEAD_START_WIDTH) if steps[0] > steps[1] else -np.inf
    changes[0] = np.logaddexp(changes[0] + np.log1p(-_HEAD_START_CHANCE), head_start)
    as_running = changes.sum() - steps[1:].sum()
    by_clicks = _click_fit(new_impressions, new_clicks) - _click_fit(impressions, clicks)
    log_odds = float(np.log(_PRIOR_ODDS) + as_running - as_own + by_clicks)
    return log_odds if len(own) > 2 else min(log_odds, 0.0)  # one rise may be a short first day


def increments(totals: Counts) -> Counts:
    """Turn running totals into each period's own counts. Where a platform took some back, the later holds."""
    return np.diff(np.minimum.accumulate(totals[::-1])[::-1], axis=0, prepend=0)


def _click_fit(impressions: Counts, clicks: Counts) -> float:
    """Give the log likelihood of the clicks, if each cell is a separate sample at its arm's rate."""
    expected = impressions * clicks.sum(axis=0) / np.maximum(impressions.sum(axis=0), 1)
    return float(_log_t(clicks - expected, np.sqrt(DISPERSION * expected + 0.15)).sum())


def _log_t(values: Counts, scale: Counts | float) -> Counts:
    """Give the log density of Student's t, whose long tails forgive an odd day."""
    constant = gammaln((_FREEDOM + 1) / 2) - gammaln(_FREEDOM / 2) - np.log(_FREEDOM * np.pi) / 2
    return np.asarray(
        constant - np.log(scale) - (_FREEDOM + 1) / 2 * np.log1p((values / scale) ** 2 / _FREEDOM)
    )
