"""The three stages in a row."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clickworth.errors import ClickworthError
from clickworth.keywords.keyword import Keyword
from clickworth.keywords.landing.composer import compose
from clickworth.keywords.landing.lexicon import WEIGHTS, shipped_lexicon
from clickworth.keywords.landing.network import Network, sigmoid
from clickworth.keywords.landing.phrases import describe_phrases, merge_variants
from clickworth.keywords.landing.reading import read
from clickworth.keywords.landing.selection import select
from clickworth.keywords.landing.vocabulary import choose_vocabulary
from clickworth.keywords.landing.words import Usage, describe_words
from clickworth.pages import Page
from clickworth.storage import Stored, load_model, save_model

_KIND, _VERSION = "landing-ranker", 1
_STAGES = ("words", "composer", "phrases")
_WITHOUT_SPACES = {
    "zh": "Chinese",
    "ja": "Japanese",
    "th": "Thai",
    "km": "Khmer",
    "lo": "Lao",
    "my": "Burmese",
}


@dataclass(frozen=True)
class Stages:
    words: Network
    composer: Network
    phrases: Network


@dataclass(frozen=True)
class Ranker:
    english: Stages
    neutral: Stages
    """For all other languages: it sees where words stand, and nothing of what they mean."""
    usage: Usage = field(repr=False)

    def save(self, folder: Path) -> None:
        arrays: dict[str, NDArray[Any]] = {
            "usage.words": np.frombuffer("\n".join(self.usage).encode(), np.uint8),
            "usage.counts": np.array(list(self.usage.values()), np.uint16),
        }
        for name, stages in (("english", self.english), ("neutral", self.neutral)):
            for stage in _STAGES:
                arrays |= getattr(stages, stage).arrays(f"{name}.{stage}")
        save_model(folder, _KIND, Stored(_VERSION, {}, arrays), compress=True)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        arrays = load_model(folder, _KIND, _VERSION).arrays
        english, neutral = (
            Stages(*(Network.from_arrays(arrays, f"{name}.{stage}") for stage in _STAGES))
            for name in ("english", "neutral")
        )
        words = arrays["usage.words"].tobytes().decode().split("\n")
        return cls(english, neutral, dict(zip(words, arrays["usage.counts"].astype(np.float32), strict=True)))


@cache
def shipped_ranker() -> Ranker:
    return Ranker.load(WEIGHTS / "ranker")


def rank_landing(
    page: Page, top: int, *, expand: bool = False, ranker: Ranker | None = None
) -> list[Keyword]:
    """The searches that a specialist would bid on, best first. A score is the chance of that."""
    if page.language in _WITHOUT_SPACES:
        raise ClickworthError(
            f"{page.id} is in {_WITHOUT_SPACES[page.language]}, which clickworth cannot split into words. "
            "Use a version of the page in another language."
        )
    ranker = ranker or shipped_ranker()
    english = page.language == "en"
    stages, lexicon = (ranker.english, shipped_lexicon()) if english else (ranker.neutral, None)
    reading = read(page, page.language)
    if reading.is_stop.all():
        return []
    words = describe_words(reading, page.url, lexicon, ranker.usage)
    vocabulary = choose_vocabulary(reading, words, stages.words(words.features), lexicon)
    candidates = merge_variants(vocabulary, compose(vocabulary, stages.composer))
    chances = sigmoid(stages.phrases(describe_phrases(vocabulary, candidates)))
    return select(reading, vocabulary, candidates, chances, top)
