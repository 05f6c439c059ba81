"""How like each campaign a page is, from the few words that a bid request has about it."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np

from clickworth.bidding.openrtb.request import Place
from clickworth.text.languages import stop_words
from clickworth.text.vectors import Vectors, embed

MAX_PAGE_CHARACTERS = 1000
_REMEMBERED_WORDS, _REMEMBERED_SCORES = 100_000, 500_000
_WORD = re.compile(r"[^\W\d_]{3,30}")
_FILLER = stop_words("en") | frozenset("http https www com org net html htm php aspx index amp".split())


def subject_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_WORD.findall(text.lower())) if word not in _FILLER]


def page_words(place: Place) -> list[str]:
    content, address = place.content, place.page.partition("?")[0] or place.domain
    text = f"{unquote(address[:MAX_PAGE_CHARACTERS])} {content.title} {place.search} {place.name} "
    text += " ".join((place.keywords, content.keywords, *place.kwarray, *content.kwarray))
    return subject_words(text[:MAX_PAGE_CHARACTERS])


class Likeness:
    """A page scores the mean cosine of its two words nearest the campaign, so clutter does not count.

    Scores are remembered by word, not by page: pages are endless, and their words repeat.
    """

    def __init__(self, campaigns: Sequence[Vectors]) -> None:
        self._campaigns = np.stack(campaigns)
        self._scores: list[dict[str, float]] = [{} for _ in campaigns]
        self._room = min(_REMEMBERED_WORDS, _REMEMBERED_SCORES // len(campaigns))

    def prepare(self, words: set[str]) -> None:
        """Call it with all the words of a batch, before `score`."""
        if len(self._scores[0]) > self._room:
            self._scores = [{} for _ in self._scores]
        if new := list(words.difference(self._scores[0])):
            # Not a matrix product, whose rounding would depend on the rest of the batch.
            cosines = np.einsum("cd,wd->cw", self._campaigns, embed(new)).round(4).tolist()
            for scores, row in zip(self._scores, cosines, strict=True):
                scores.update(zip(new, row, strict=True))

    def score(self, words: Sequence[str], campaign: int) -> float:
        best = sorted(map(self._scores[campaign].__getitem__, words))[-2:]
        return sum(best) / len(best) if best else 0.0

    def nearest(self, words: Sequence[str], campaign: int) -> list[str]:
        return sorted(words, key=self._scores[campaign].__getitem__, reverse=True)[:2]
