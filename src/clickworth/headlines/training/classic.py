"""The classic method: fastText on won and lost, or on five stars, and its `__label__` files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import logsumexp

from clickworth.errors import ClickworthError, require_extra
from clickworth.headlines.history import History, Mask, Scores
from clickworth.headlines.reading import LABEL, Tests

_TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)?|[^\w\s]")
_LINE_END = "</s>"
_STARS = 5
_SETTINGS = {"dim": 20, "epoch": 5, "lr": 0.1, "bucket": 0, "thread": 1, "verbose": 0}


@dataclass(frozen=True)
class FastText:
    """fastText averages its words' vectors and then weighs them, so each word's votes are enough."""

    words: Mapping[str, int]
    votes: NDArray[np.float32]
    """For each word and each class, from the worst class to the best."""

    def score(self, headlines: Sequence[str]) -> Scores:
        """The log odds of a win; with more classes, of the expected class as a share of the best."""
        logits = np.zeros((len(headlines), self.votes.shape[1]))
        for row, headline in enumerate(headlines):
            known = [self.words[word] for word in (*_features(headline), _LINE_END) if word in self.words]
            logits[row] = self.votes[known].mean(axis=0)
        merit = np.linspace(0, 1, logits.shape[1])
        return np.asarray(logsumexp(logits, axis=1, b=merit) - logsumexp(logits, axis=1, b=1 - merit))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"words": np.frombuffer(" ".join(self.words).encode(), np.uint8), "votes": self.votes}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "FastText":
        words = arrays["words"].tobytes().decode().split(" ")
        return cls({word: row for row, word in enumerate(words)}, arrays["votes"])


class FastTextLearner:
    """Fits the classic fastText classifier, on won and lost or on five stars."""

    def __init__(self, history: History, *, stars: bool) -> None:
        require_extra("classic", "fasttext", "The fastText method")
        self._history, self._stars = history, stars

    def fit(self, train: Mask) -> FastText:
        import fasttext

        examples = _examples(self._history.where(train), stars=self._stars)
        if examples["label"].n_unique() < 2:
            return FastText({_LINE_END: 0}, np.zeros((1, 2), np.float32))
        with TemporaryDirectory() as folder:
            path = Path(folder) / "train.txt"
            lines = (f"{LABEL}{label} {' '.join(_features(text))}\n" for label, text in examples.rows())
            path.write_bytes("".join(lines).encode())
            model = fasttext.train_supervised(str(path), **_SETTINGS)
        votes = model.get_input_matrix() @ model.get_output_matrix().T
        # "lost" sorts before "won", as 1 does before 5.
        return FastText(
            {word: row for row, word in enumerate(model.words)}, votes[:, np.argsort(model.labels)]
        )

    def predict(self, train: Mask, held: Mask) -> Scores:
        return self.fit(train).score(self._history.where(held).headlines)


def label_lines(tests: Tests, *, stars: bool = False, columns: Mapping[str, str] | None = None) -> list[str]:
    """A line for each headline, shuffled, as fastText and BlazingText read them."""
    examples = _examples(History.read(tests, columns), stars=stars).rows()
    return [f"{LABEL}{label} {' '.join(_TOKEN.findall(text.lower()))}" for label, text in examples]


def _features(headline: str) -> list[str]:
    """Words and pairs of words. Spelling the pairs out spares the model a table of two million hashes."""
    words = _TOKEN.findall(headline.lower())
    return [*words, *map("_".join, pairwise(words))]


def _examples(history: History, *, stars: bool) -> pl.DataFrame:
    entries = history.entries.sample(fraction=1, shuffle=True, seed=0)
    outcome, grade = pl.col("outcome"), pl.col("grade")
    if stars:
        if entries["grade"].null_count() == 0 and entries.select(grade.is_between(1, _STARS).all()).item():
            label = grade.round()
        elif entries["clicks"].null_count() == 0:
            label = (outcome.rank("min") * _STARS / pl.len()).ceil()
        else:
            raise ClickworthError("Stars need impressions and clicks, or 1 to 5 stars, for every headline.")
        return entries.select(label.cast(pl.Int64).alias("label"), "headline")
    best, worst = outcome.max().over("group"), outcome.min().over("group")
    # Without a rival that did otherwise, a grade still says how a headline did. A click rate does not.
    won = pl.when(best > worst).then(outcome == best).otherwise(grade > (grade.min() + grade.max()) / 2)
    label = pl.when(won).then(pl.lit("won")).when(~won).then(pl.lit("lost"))
    return entries.select(label.alias("label"), "headline").drop_nulls()
