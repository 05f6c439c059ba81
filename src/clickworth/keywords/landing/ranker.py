"""The quick ranker: it chooses a page's words, composes phrases from them and scores those."""

from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clickworth.keywords.keyword import Keyword
from clickworth.keywords.landing.composer import compose
from clickworth.keywords.landing.lexicon import WEIGHTS, shipped_lexicon
from clickworth.keywords.landing.network import Floats, Network, pack_words, sigmoid, unpack_words
from clickworth.keywords.landing.penalties import penalties
from clickworth.keywords.landing.phrases import describe_phrases, shortlist
from clickworth.keywords.landing.reading import Reading, read
from clickworth.keywords.landing.selection import select
from clickworth.keywords.landing.vocabulary import choose_vocabulary, usable_words
from clickworth.keywords.landing.wording import write_out
from clickworth.keywords.landing.words import Usage, describe_words
from clickworth.keywords.scripts import require_spaces
from clickworth.pages import Page
from clickworth.runtime import one_blas_thread
from clickworth.storage import Stored, load_model, save_model

_KIND, _VERSION = "landing-ranker", 1


@dataclass(frozen=True)
class Stages:
    words: Network
    composer: Network
    phrases: Network
    soundness: Network | None
    """Whether a phrase reads as a search, from the same features as `phrases`. Only English has one."""


@dataclass(frozen=True)
class Ranker:
    english: Stages
    neutral: Stages
    """For all other languages: it sees where words stand, and nothing of what they mean."""
    usage: Usage = field(repr=False)

    def save(self, folder: Path) -> None:
        arrays: dict[str, NDArray[Any]] = {
            "usage.words": pack_words(self.usage),
            "usage.counts": np.array(list(self.usage.values()), np.uint16),
        }
        for name, stages in (("english", self.english), ("neutral", self.neutral)):
            for stage in fields(Stages):
                if network := getattr(stages, stage.name):
                    arrays |= network.arrays(f"{name}.{stage.name}")
        save_model(folder, _KIND, Stored(_VERSION, {}, arrays), compress=True)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        arrays = load_model(folder, _KIND, _VERSION).arrays

        def stages(name: str, soundness: Network | None) -> Stages:
            words, composer, phrases = (
                Network.from_arrays(arrays, f"{name}.{stage}") for stage in ("words", "composer", "phrases")
            )
            return Stages(words, composer, phrases, soundness)

        english = stages("english", Network.from_arrays(arrays, "english.soundness"))
        usage = zip(
            unpack_words(arrays["usage.words"]), arrays["usage.counts"].astype(np.float32), strict=True
        )
        return cls(english, stages("neutral", None), dict(usage))


@cache
def shipped_ranker() -> Ranker:
    return Ranker.load(WEIGHTS / "ranker")


@dataclass(frozen=True)
class ScoredPhrases:
    """All that the ranker composed for a page. Arrays have a row for each text."""

    texts: list[str]
    verdicts: Floats
    """The chance of each `Verdict`."""
    sound: Floats
    """The chance that it reads as a search."""
    holds: Floats
    """A column for each stem: 1 where the phrase has it."""


def rank_landing(page: Page, top: int | None = None, *, ranker: Ranker | None = None) -> list[Keyword]:
    """Rank searches made of the page's own words, best first. A larger `top` only adds to the end.

    A score is about the chance that the phrase is among a specialist's dozen picks for the page.
    """
    require_spaces(page)
    with one_blas_thread():
        found = score_phrases(page, read(page), ranker or shipped_ranker())
        if found is None:
            return []
        picks = select(found.holds, found.verdicts, found.sound, top or len(found.texts))
    return [Keyword(found.texts[row], score) for row, score in picks]


def score_phrases(page: Page, reading: Reading, ranker: Ranker) -> ScoredPhrases | None:
    """Run the stages. Give None if the page has no word to make a phrase of."""
    if (reading.is_stop | reading.is_link).all():
        return None
    lexicon = shipped_lexicon() if page.language == "en" else None
    stages = ranker.english if lexicon else ranker.neutral
    words = describe_words(page, reading, lexicon, ranker.usage)
    if not usable_words(reading, words).any():
        return None
    vocabulary = choose_vocabulary(reading, words, stages.words(words.features), lexicon)
    candidates = shortlist(reading, vocabulary, compose(vocabulary, stages.composer))
    if not len(candidates.words):
        return None
    features = describe_phrases(vocabulary, candidates)
    verdicts = sigmoid(stages.phrases(features))
    sound = np.ones_like(verdicts[:, 0])
    if stages.soundness:
        sound = sigmoid(stages.soundness(features))[:, 0] * penalties(reading, vocabulary, candidates)
    return ScoredPhrases(write_out(reading, vocabulary, candidates.words), verdicts, sound, candidates.holds)
