"""Fitting the linear model: logistic regression on the differences within each test."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from clickworth.headlines.encoder import Encoder
from clickworth.headlines.features import STYLE_COUNTS, gram_counts, style
from clickworth.headlines.history import History, Mask, Scores
from clickworth.headlines.linear import CHUNK, Linear, weighted_grams
from clickworth.runtime import one_blas_thread

# A prior, so it serves any amount of data. Chosen by cross-validation on 500 tests and on 9,000.
_PENALTY = 3.0
_STYLE_SCALE = 0.2
_ENCODER_SCALE = 1.4
_STEPS = 25
_MOST_READ = 3072


def _blocks_to_read(blocks: int, width: int) -> list[int]:
    """All of a small encoder. Neighbouring blocks say much the same, so of a large one every other."""
    return list(range(blocks - 1, -1, -1 if blocks * width <= _MOST_READ else -2))[: _MOST_READ // width]


class PairwiseLearner:
    """Reads the headlines once, then fits on any part of them."""

    def __init__(self, history: History, encoder: Encoder | None) -> None:
        self._encoder, self._pairs = encoder, history.comparisons
        texts, self._text_of = np.unique(np.array(history.headlines, object), return_inverse=True)
        headlines = texts.tolist()
        counts = gram_counts(headlines)
        holders = np.bincount(counts.indices)
        self._grams = np.flatnonzero(holders > 1).astype(np.int32)
        self._rarities = (1 + np.log(len(headlines) / holders[self._grams])).astype(np.float32)
        self._sparse = weighted_grams(counts, self._grams, self._rarities)
        self._dense = style(headlines)
        self._scales = _STYLE_SCALE / (self._dense.std(axis=0) + 0.1)
        if encoder is not None:
            self._blocks = _blocks_to_read(*encoder.shape)
            chunks = (headlines[start : start + CHUNK] for start in range(0, len(headlines), CHUNK))
            read = np.vstack(
                [encoder.encode(chunk)[:, self._blocks].reshape(len(chunk), -1) for chunk in chunks]
            )
            scales = _ENCODER_SCALE / (read.std(axis=0) + 1e-3) / read.shape[1] ** 0.5
            self._dense, self._scales = np.hstack([self._dense, read]), np.r_[self._scales, scales]
        self._dense -= self._dense.mean(axis=0)
        self._dense *= self._scales

    def fit(self, train: Mask) -> Linear:
        gram_weights, dense = np.split(self._solve(train).astype(np.float32), [len(self._grams)])
        style_weights, read_weights = np.split(dense * self._scales, [STYLE_COUNTS])
        encoder_weights = np.zeros(0 if self._encoder is None else self._encoder.shape, np.float32)
        if self._encoder is not None:
            encoder_weights[self._blocks] = read_weights.reshape(len(self._blocks), -1)
        return Linear(
            self._grams, self._rarities, gram_weights, style_weights, encoder_weights, self._encoder
        )

    def predict(self, train: Mask, held: Mask) -> Scores:
        return self._scores(self._solve(train))[self._text_of[held]]

    def _scores(self, weights: NDArray[np.float64]) -> Scores:
        sparse, dense = np.split(weights.astype(np.float32), [len(self._grams)])
        return np.asarray(self._sparse @ sparse + self._dense @ dense, np.float64)

    def _solve(self, train: Mask) -> NDArray[np.float64]:
        from scipy.optimize import minimize  # slow to load, and ranking does not need it

        pairs = self._pairs.filter(train[self._pairs["better"]] & train[self._pairs["worse"]])
        better, worse = self._text_of[pairs["better"]], self._text_of[pairs["worse"]]
        belief, weight, size = pairs["belief"].to_numpy(), pairs["weight"].to_numpy(), len(self._dense)

        def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            scores = self._scores(weights)
            gap = scores[better] - scores[worse]
            miss = weight * (expit(gap) - belief)
            pull = (np.bincount(better, miss, size) - np.bincount(worse, miss, size)).astype(np.float32)
            value = weight @ (np.logaddexp(0, gap) - belief * gap) + _PENALTY * weights @ weights / 2
            return value, np.r_[pull @ self._sparse, pull @ self._dense] + _PENALTY * weights

        start = np.zeros(len(self._grams) + self._dense.shape[1])
        with one_blas_thread():
            best = minimize(
                loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "maxcor": 5}
            )
        return best.x
