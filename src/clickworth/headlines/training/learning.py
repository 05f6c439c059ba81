"""One way to fit and to cross-validate, whatever the method."""

from enum import StrEnum
from itertools import islice
from typing import Protocol

import numpy as np

from clickworth.errors import require_extra
from clickworth.headlines.encoder import Encoder
from clickworth.headlines.history import History, Mask, Scores
from clickworth.headlines.linear import Linear
from clickworth.headlines.training.classic import FastText, FastTextLearner
from clickworth.headlines.training.pairwise import PairwiseLearner


class Method(StrEnum):
    """The ways to fit a headline model."""

    linear = "linear"
    small = "small"
    finetune = "finetune"
    fasttext = "fasttext"
    stars = "stars"


class Learner(Protocol):
    """Bound to one history; the masks pick its entries."""

    def fit(self, train: Mask) -> Linear | FastText: ...
    def predict(self, train: Mask, held: Mask) -> Scores: ...


def learner_for(method: Method, history: History, encoder: Encoder | None) -> Learner:
    """Give the learner of a method, bound to one history."""
    if method in (Method.linear, Method.small):
        return PairwiseLearner(history, encoder)
    if method is Method.finetune:
        for module in ("torch", "onnx"):
            require_extra("train", module, "Fine-tuning")
        from clickworth.headlines.training.finetune import FinetuneLearner

        return FinetuneLearner(history)
    return FastTextLearner(history, stars=method is Method.stars)


def splits_for(method: Method, history: History) -> list[tuple[Mask, Mask]]:
    """Fine-tuning is too slow to check more than one fold."""
    return list(islice(history.splits(), 1 if method is Method.finetune else None))


def held_out(learner: Learner, splits: list[tuple[Mask, Mask]]) -> tuple[Mask, Scores]:
    """Which entries were held out, and their scores, each from a fit that had not seen it."""
    covered = np.any([held for _, held in splits], axis=0)
    scores = np.zeros(len(covered))
    for train, held in splits:
        scores[held] = learner.predict(train, held)
    return covered, scores[covered]
