"""The headline model: fit, score, rank, evaluate, save and load."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.errors import ClickworthError, Message
from clickworth.headlines.calibration import Calibration
from clickworth.headlines.cleaning import checked, clean, identity
from clickworth.headlines.history import LEAST_TESTS, History, Mask, Scores
from clickworth.headlines.linear import Linear
from clickworth.headlines.metrics import LONGEST, Accuracy, accuracy_of, compare, remarks, trivial_scores
from clickworth.headlines.ranking import EXPLAINED_BY_DEFAULT, Headlines, ranked, read_headlines, word_effects
from clickworth.headlines.reading import Tests
from clickworth.headlines.training.classic import FastText, FastTextLearner
from clickworth.headlines.training.learning import Learner, Method, held_out, learner_for, splits_for
from clickworth.storage import Stored, load_model, save_model
from clickworth.text.language import detect_language

KIND = "headlines"
_VERSION = 1
WEIGHTS = Path(__file__).parent / "weights"
_CLASSIC_FOLDS = 10
_SLOW_TO_READ = 5000
_ENOUGH_TO_CHECK = 30
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class HeadlineModel:
    """Predicts which headline readers will click. Make one with `shipped`, `fit` or `load`.

    >>> drafts = ["Committee Publishes Annual Report", "She Opened The Door And Couldn't Believe It"]
    >>> HeadlineModel.shipped(small=True).rank(drafts)["headline"][0]
    "She Opened The Door And Couldn't Believe It"
    """

    _scorer: Linear | FastText
    calibration: Calibration
    method: str
    tests: int
    """How many tests it learned from."""
    _seen: NDArray[np.uint32]
    """Checksums of the headlines that it learned from, so that `evaluate` can leave them out."""
    is_shipped: bool = False
    accuracy: Accuracy | None = None
    """How its `fit` did on held-out tests, and whether that beats a coin. None if that was not saved."""

    @classmethod
    def shipped(cls, *, small: bool = False) -> "HeadlineModel":
        """Load the model trained on the Upworthy archive: it knows viral news in English, not ads.

        Its first score downloads 440 MB. The `small` one is less accurate, but faster and needs no download.
        """
        return _shipped("small" if small else "large")

    @classmethod
    def fit(
        cls, tests: Tests, *, method: str = Method.linear, columns: Mapping[str, str] | None = None
    ) -> "HeadlineModel":
        """Learn from past tests, and calibrate on some that were held out."""
        method, history = _method(method), History.read(tests, columns)
        is_classic = method in (Method.fasttext, Method.stars)
        learner, splits = _learner_and_splits(method, history)
        if is_classic:
            splits = [next(history.splits(_CLASSIC_FOLDS))]
        covered, scores = held_out(learner, splits)
        check = history.where(covered)
        results = compare(check, {method: scores, **trivial_scores(check)})
        for remark in remarks(results):
            _log.info(remark)
        best = results.sort("pairs", descending=True, maintain_order=True)["method"][0]
        if is_classic or best == method:
            scorer = learner.fit(splits[0][0] if is_classic else np.ones(len(covered), bool))
        else:
            _log.warning("The %s did better, so the saved model is just that. Add more tests.", best)
            scorer = Linear.longest() if best == LONGEST else Linear()
            method, scores = best, scorer.score(check.headlines)
        calibration, accuracy = Calibration.fit(check, scores), accuracy_of(results, method)
        return cls(scorer, calibration, str(method), history.tests, checksums(history), accuracy=accuracy)

    @classmethod
    def cross_validate(
        cls, tests: Tests, *, method: str = Method.linear, columns: Mapping[str, str] | None = None
    ) -> pl.DataFrame:
        """Fit on parts of these tests and score on the parts held out, beside the baselines."""
        method, history = _method(method), History.read(tests, columns)
        learner, splits = _learner_and_splits(method, history)
        covered, scores = held_out(learner, splits)
        return _beside_baselines(history, splits, covered, {str(method): scores})

    def evaluate(self, tests: Tests, *, columns: Mapping[str, str] | None = None) -> pl.DataFrame:
        """Score this model on those of the tests that it never saw, beside the baselines."""
        history = History.read(tests, columns)
        unseen = history.where(self.unseen(history))
        if unseen.decided.is_empty():
            raise ClickworthError(
                "The model learned from all of these tests. Give it newer ones, or leave out the model."
            )
        if unseen.tests < history.tests:
            _log.info(
                "Left out %d of the tests, as the model learned from them.", history.tests - unseen.tests
            )
        scores = {"shipped model" if self.is_shipped else "your model": self.score(unseen.headlines)}
        splits = list(unseen.splits()) if unseen.tests >= LEAST_TESTS else []
        return _beside_baselines(unseen, splits, np.ones(len(unseen.headlines), bool), scores)

    def unseen(self, history: History) -> Mask:
        """Mark the entries of those tests that share no headline with what the model learned from."""
        tests = history.numbers("test")
        return ~np.isin(tests, tests[np.isin(_checksums(history.headlines), self._seen)])

    def score(self, headlines: Sequence[str]) -> Scores:
        """Score headlines; higher is better. Only differences within one model mean anything."""
        if isinstance(headlines, str | Path) or hasattr(headlines, "columns"):
            raise ClickworthError("Give a list of headlines, even for one. For a table, use rank.")
        places: dict[str, int] = {}
        rows = [places.setdefault(clean(checked(headline)), len(places)) for headline in headlines]
        return self._scorer.score(list(places))[rows]

    def rank(
        self, headlines: Headlines, *, explain: bool | None = None, columns: Mapping[str, str] | None = None
    ) -> pl.DataFrame:
        """Order a list or a table of headlines, best first. Up to 30 are explained word by word."""
        given = read_headlines(headlines, columns)
        texts = given["headline"].to_list()
        frame = ranked(given, self.score(texts), self.calibration)
        if self.is_shipped:
            _log.info("The shipped model knows viral news, not ads. Fit one on your own past tests.")
        if not self.reads(texts):
            _log.warning(
                "These headlines do not look English, the only language that the shipped model knows."
            )
        if explain or (explain is None and len(texts) <= EXPLAINED_BY_DEFAULT):
            return frame.hstack(
                word_effects(frame["headline"].to_list(), self._scorer.score, self.calibration)
            )
        return frame

    def reads(self, headlines: Sequence[str]) -> bool:
        """Say whether the model can judge these headlines: the shipped one knows only English."""
        return not self.is_shipped or detect_language(" ".join(headlines), "en") == "en"

    def save(self, path: str | Path) -> None:
        """Save the model as a folder."""
        settings = {"method": self.method, "tests": self.tests, "shipped": self.is_shipped}
        settings["calibration"] = asdict(self.calibration)
        settings["accuracy"] = self.accuracy and asdict(self.accuracy)
        stored = Stored(_VERSION, settings, {**self._scorer.arrays(), "seen": self._seen})
        save_model(path, KIND, stored, compress=self.is_shipped)

    @classmethod
    def load(cls, path: str | Path) -> "HeadlineModel":
        """Open a folder that `save` wrote."""
        stored = load_model(path, KIND, _VERSION)
        settings, arrays = stored.settings, stored.arrays
        try:
            scorer = (FastText if "votes" in arrays else Linear).from_arrays(arrays)
            calibration = Calibration(**settings["calibration"])
            return cls(
                scorer,
                calibration,
                settings["method"],
                settings["tests"],
                arrays["seen"],
                settings["shipped"],
                Accuracy(**settings["accuracy"]) if settings.get("accuracy") else None,
            )
        except (KeyError, TypeError) as error:
            raise ClickworthError(f"{path} is damaged. Restore it or fit the model again.") from error

    def __repr__(self) -> str:
        return f"<HeadlineModel: {'shipped' if self.is_shipped else self.method}, {self.tests:,} tests>"


@cache
def _shipped(size: str) -> HeadlineModel:
    return HeadlineModel.load(WEIGHTS / size)


def _method(name: str) -> Method:
    if name not in list(Method):
        raise ClickworthError(f"There is no headline method {name!r}. Use one of: {', '.join(Method)}.")
    return Method(name)


def _learner_and_splits(method: Method, history: History) -> tuple[Learner, list[tuple[Mask, Mask]]]:
    """The linear methods read headlines with a shipped model's encoder, but weigh what it reads afresh."""
    splits = splits_for(method, history)
    if method not in (Method.linear, Method.small):
        return learner_for(method, history, None), splits
    shipped = HeadlineModel.shipped(small=method is Method.small)
    unseen = shipped.unseen(history)
    if history.where(unseen).tests >= min(history.tests / 2, _ENOUGH_TO_CHECK):
        splits = [(train, held & unseen) for train, held in splits]
    else:
        _log.warning("The encoder was trained on these very tests, so figures and chances flatter the model.")
    if method is Method.linear and len(history.headlines) > _SLOW_TO_READ:
        _log.info(
            Message("Reading so many headlines takes a while. {@method} small is quicker, and rougher.")
        )
    assert isinstance(shipped._scorer, Linear)
    return learner_for(method, history, shipped._scorer.encoder), splits


def _beside_baselines(
    history: History, splits: list[tuple[Mask, Mask]], covered: Mask, scores: dict[str, Scores]
) -> pl.DataFrame:
    if find_spec("fasttext") is None:
        _log.info("To see the classic fastText method too, install the 'classic' extra.")
    elif splits and Method.fasttext not in scores:
        scores[str(Method.fasttext)] = held_out(FastTextLearner(history, stars=False), splits)[1]
    check = history.where(covered)
    results = compare(check, scores | trivial_scores(check))
    for remark in remarks(results):
        _log.info(remark)
    return results


def _checksums(headlines: Sequence[str]) -> NDArray[np.uint32]:
    return np.array([crc32(identity(headline).encode()) for headline in headlines], np.uint32)


def checksums(history: History) -> NDArray[np.uint32]:
    """Give the sorted checksums of a history's headlines, by which a model knows what it has seen."""
    return np.unique(_checksums(history.headlines))
