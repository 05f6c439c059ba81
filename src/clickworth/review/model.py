"""Conversions per click of each search term or keyword, from its own results and those of its like.

A negative binomial regression predicts the rate from the item's words, meaning, place in the account and a
few measures. That prediction is the mean of a gamma prior, which the item's own clicks then update.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import gammainc, gammaincinv, gammaln

from clickworth.review.traffic import Sums, Traffic
from clickworth.stats import Floats

FEWEST_CONVERSIONS = 10
"""With fewer, no regression predicts better than the account's average."""
RANGE = 0.8

# How far each kind of coefficient is expected to move the log of the rate: its prior's standard deviation.
_WORD, _MEANING, _INTERCEPT = 0.42, 0.4, 3.0
_PLACES = {("platform",): 0.3, ("campaign",): 0.08, ("campaign", "ad_group"): 0.06, ("keyword",): 0.07}
# The mean and deviation of each measure's coefficient. The means are what real accounts have in common.
_MEASURES = {
    "length": (0.27, 0.15),
    "typicality": (1.7, 0.4),
    "price": (0.25, 0.2),
    "clicks": (0.01, 0.04),
    "click_rate": (0.15, 0.06),
}
# Beyond this many deviations a prior pulls no harder, so a campaign that truly differs is not held back.
_TAIL = 2.0
_SHAPE = 3.0
_SHAPES = np.geomspace(0.5, 18, 11)
_STEPS = 50


@dataclass(frozen=True)
class Rates:
    """A gamma distribution for each item's conversions per click."""

    shape: Floats
    exposure: Floats

    @property
    def mean(self) -> Floats:
        return self.shape / self.exposure

    def chance_below(self, rates: Floats) -> Floats:
        """Give the chance that each item's true rate is below the one given."""
        return np.asarray(gammainc(self.shape, rates * self.exposure))

    def range(self) -> tuple[Floats, Floats]:
        """Give the ends of the central `RANGE` of each distribution."""
        shapes, which = np.unique(self.shape, return_inverse=True)
        low, high = (gammaincinv(shapes, (1 + side * RANGE) / 2)[which] / self.exposure for side in (-1, 1))
        return low, high


class RateModel:
    """What is known of the items apart from their conversions. `rates` learns from any share of those."""

    def __init__(self, traffic: Traffic) -> None:
        self._wording = traffic.wording
        stems = self._wording.stems()
        measures = _measures(traffic)
        means, deviations = np.array(list(_MEASURES.values())).T
        self._offset = measures @ means
        self._dense = np.column_stack([measures * deviations, np.full(len(measures), _INTERCEPT)])
        # A long search does not move further from the average than a short one.
        stems = diags_array((_WORD / np.sqrt(self._wording.lengths.clip(1))).astype(np.float32)) @ stems
        places = (_shares(traffic, keys) * np.float32(deviation) for keys, deviation in _PLACES.items())
        self._sparse = hstack([stems, *places], format="csr")

    def rates(self, seen: Sums) -> Rates:
        """Estimate every item's rate from the results in `seen`, which must hold a conversion."""
        clicks, conversions = seen.clicks, seen.conversions
        average = conversions.sum() / clicks.sum()
        if conversions.sum() < FEWEST_CONVERSIONS:
            return Rates(_SHAPE + conversions, _SHAPE / average + clicks)
        prior = self._regression(clicks, conversions)
        shape = _likeliest_shape(prior * clicks, conversions)
        rates = Rates(shape + conversions, shape / prior + clicks)
        # The regression weighs items nearly alike, so its total need not be the account's.
        return Rates(rates.shape, rates.exposure * (rates.mean @ clicks) / conversions.sum())

    def _regression(self, clicks: Floats, conversions: Floats) -> Floats:
        table = self._wording.table * np.float32(_MEANING)
        ends = np.cumsum([self._sparse.shape[1], table.shape[1]])
        offset = self._offset + np.log(conversions.sum() / (clicks @ np.exp(self._offset)))

        def effects(weights: Floats, sparse: csr_array, meaning: csr_array, dense: Floats) -> Floats:
            own, shared, _ = np.split(weights.astype(np.float32), ends)
            return np.asarray(sparse @ own + meaning @ (table @ shared) + dense @ weights[ends[1] :])

        seen = np.flatnonzero(clicks > 0)
        sparse, meaning, dense = self._sparse[seen], self._wording.meaning[seen], self._dense[seen]
        base, won = offset[seen] + np.log(clicks[seen]), conversions[seen]
        # In steps of about one posterior deviation, the search needs far fewer of them.
        usual = np.exp(base) * _SHAPE / (_SHAPE + np.exp(base))
        curvature = [usual @ sparse.power(2), np.full(table.shape[1], usual.sum() / table.shape[1] / 4)]
        steps = 1 / np.sqrt(1 + np.concatenate([*curvature, usual @ dense**2]))

        def loss(scaled: Floats) -> tuple[float, Floats]:
            weights = scaled * steps
            logs = np.minimum(base + effects(weights, sparse, meaning, dense), 50)
            expected = np.exp(logs)
            errors = ((expected - won) * _SHAPE / (_SHAPE + expected)).astype(np.float32)
            slope = np.concatenate([errors @ sparse, errors @ meaning @ table, errors @ dense])
            misfit = (won + _SHAPE) @ np.log1p(expected / _SHAPE) - won @ logs
            distance = np.hypot(1, weights / _TAIL)
            return misfit + _TAIL**2 * (distance - 1).sum(), (slope + weights / distance) * steps

        best = minimize(
            loss,
            0 * steps,
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": _STEPS, "maxcor": 5, "ftol": 1e-7},
        )
        logs: Floats = offset + effects(best.x * steps, self._sparse, self._wording.meaning, self._dense)
        return np.exp(logs)


def _likeliest_shape(expected: Floats, conversions: Floats) -> float:
    """Find how far items stray from the regression. The smaller the shape, the more own results count."""
    largest = np.argsort(-expected, kind="stable")[:20_000]
    mean, won, shape = expected[largest].clip(1e-12), conversions[largest], _SHAPES[:, None]
    fit = gammaln(won + shape) - gammaln(shape) - shape * np.log1p(mean / shape) - won * np.log(shape + mean)
    return float(_SHAPES[np.argmax(fit.sum(axis=1) - 2 * np.log(_SHAPES / _SHAPE) ** 2)])


def _measures(traffic: Traffic) -> Floats:
    """Give a column for each of `_MEASURES`, centred, and zero where the report does not show it."""
    clicks, cost, impressions = map(traffic.column, ("clicks", "cost", "impressions"))
    wording, has_clicks = traffic.wording, clicks > 0
    lengths, some_clicks = wording.lengths.clip(1), clicks.clip(1)
    columns = {
        "length": (np.log(lengths), lengths > 0),
        "typicality": (wording.typicality(np.sqrt(clicks)), lengths > 0),
        "price": (np.log(cost.clip(1e-9) / some_clicks), has_clicks & (cost > 0)),
        "clicks": (np.log(some_clicks), has_clicks),
        "click_rate": (np.log(some_clicks / (impressions + 2)), has_clicks & (impressions > 0)),
    }
    centred = [
        np.where(known, values - values @ (known & has_clicks) / max((known & has_clicks).sum(), 1), 0)
        for values, known in map(columns.__getitem__, _MEASURES)
    ]
    return np.column_stack(centred)


def _shares(traffic: Traffic, keys: tuple[str, ...]) -> csr_array:
    """Give the share of each item's clicks that came through each campaign, group or keyword."""
    weight = pl.col("clicks").fill_null(0) + 0.01
    item, place, share = traffic.rows.select(
        pl.col("item").cast(pl.Int32),
        place=(pl.struct(keys).rank("dense") - 1).cast(pl.Int32),
        share=(weight / weight.sum().over("item")).cast(pl.Float32),
    )
    return csr_array((share.to_numpy(), (item.to_numpy(), place.to_numpy())))
