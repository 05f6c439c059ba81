"""The searches that the decoder and the ranker propose for a page, with what each makes of them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from urllib.parse import urlsplit

import numpy as np

from clickworth.keywords.keyword import zones
from clickworth.keywords.landing.purposes import Purposes
from clickworth.keywords.landing.ranker import Ranker, score_phrases
from clickworth.keywords.landing.reading import read
from clickworth.keywords.landing.wording import offer_is_free, word_joints
from clickworth.text.languages import stop_words, word_list
from clickworth.text.phrases import close_variant, linking_words, stemmer
from clickworth.text.tagging import NOUN, word_tag
from clickworth.text.vectors import Vectors, embed
from clickworth.writer.decoder import Decoded, KeywordDecoder, Phrase
from clickworth.writer.model import EncodedPage
from clickworth.writer.words import ANY_KEYWORD, CORE_KEYWORD, fold, typed_words

BEAM = 48
MOST_DECODED = 80
_PAGE_CHARACTERS = 100_000
_RELATED = 0.25
_TRADE, _BUYERS_WORDS = re.compile("(?:er|or|ist)s?$"), word_list("search_words", "en")

Stems = frozenset[str]


@dataclass(frozen=True)
class Proposal:
    """One search, in its likeliest wording."""

    text: str
    words: Phrase
    stems: Stems
    is_new: bool
    """Whether it has a word that the page lacks."""
    decoded: Decoded
    log_chance: float
    """That the decoder writes it, in any of its wordings."""
    core_log_chance: float
    """The same, when the decoder is asked for the core offer."""


def stems_of(words: Iterable[str]) -> Stems:
    return close_variant(" ".join(words))


class PageSearches:
    """A page, as both models read it. `new_words` are those that a search may add to the page's own."""

    def __init__(self, encoded: EncodedPage, ranker: Ranker, new_words: Collection[str]) -> None:
        self.page, self._new_words = encoded.page, new_words
        self.reading = read(self.page)
        self.decoder = KeywordDecoder(encoded)
        self.ranked = score_phrases(self.page, self.reading, ranker)
        self._ranked_texts = {
            tuple(typed_words(text)): text for text in (self.ranked.texts if self.ranked else ())
        }
        self.ranked_rows = {
            stems_of(words): row
            for row, words in enumerate(map(typed_words, self.ranked.texts if self.ranked else ()))
        }
        lines = "\n".join([*zones(self.page).values(), self.reading.brand, *self.page.places])
        written = typed_words(lines[:_PAGE_CHARACTERS]) + self.decoder.page_words.words
        domain = (urlsplit(self.page.url).hostname or "").rpartition(".")[2]
        self._unsaid = {domain} - {*typed_words(f"{self.page.title} {self.page.text[:_PAGE_CHARACTERS]}")}
        self.stems = stems_of(set(written))
        self.brand, self.title = (
            stems_of(typed_words(text)) for text in (self.reading.brand, self.page.title)
        )
        self.pairs = set(pairwise(map(stemmer("en"), written)))
        self._spellings = {fold(word).removeprefix("."): word for word in reversed(self.reading.words)}
        self._joints = word_joints(self.reading)

    @cached_property
    def proposals(self) -> list[Proposal]:
        """The ranker's phrases and the decoder's likeliest others. A page that names nothing gets none."""
        if not self._ranked_texts:
            return []
        found = self.decoder.search(ANY_KEYWORD, BEAM, self._ranked_texts)
        allowed = [words for words in found if words in self._ranked_texts or self._is_allowed(words)]
        is_glued = Purposes(self.reading).is_glued
        allowed = [words for words in allowed if self._unsaid.isdisjoint(words) and not is_glued(words)]
        allowed.sort(key=lambda words: -found[words].log_chance)
        kept = dict.fromkeys(
            [*allowed[:MOST_DECODED], *(words for words in allowed if words in self._ranked_texts)]
        )
        core = self.decoder.search(CORE_KEYWORD, 0, kept)
        wordings: dict[Stems, list[Phrase]] = {}
        for words in kept:
            wordings.setdefault(stems_of(words), []).append(words)
        return [self._proposal(alike, found, core) for stems, alike in wordings.items() if stems]

    def _proposal(
        self, wordings: Sequence[Phrase], found: dict[Phrase, Decoded], core: dict[Phrase, Decoded]
    ) -> Proposal:
        best = wordings[0]
        totals = (
            float(np.logaddexp.reduce([each[words].log_chance for words in wordings]))
            for each in (found, core)
        )
        text, stems = self._ranked_texts.get(best) or self._spelt(best), stems_of(best)
        return Proposal(text, best, stems, not stems <= self.stems, found[best], *totals)

    def _is_allowed(self, words: Phrase) -> bool:
        """No stem twice, no linking word at an end, no unknown name, and "free" only where it is true."""
        links, stem = linking_words("en"), stemmer("en")
        stems = [stem(word) for word in words]
        is_new = (word not in links and own not in self.stems for word, own in zip(words, stems, strict=True))
        new = [word for word, is_one in zip(words, is_new, strict=True) if is_one]
        if len(set(stems)) < len(stems) or words[0] in links or words[-1] in links:
            return False
        if "free" in words and not any("free" in pair and pair in self.pairs for pair in pairwise(stems)):
            return not new and "free" in self.reading.words and offer_is_free(self.reading)
        # A new noun before one of the page's would name another kind: "car repair" for "AC repair".
        before = (a for a, b in pairwise(words) if a in new and b not in new and word_tag(a) == NOUN)
        kinds = (word for word in before if not _TRADE.search(word) and word not in _BUYERS_WORDS)
        return all(word in self._new_words for word in new) and all(map(self._is_related, kinds))

    def _is_related(self, word: str) -> bool:
        return bool((self._subject @ embed([word])[0]).max(initial=0) >= _RELATED)

    @cached_property
    def _subject(self) -> Vectors:
        """The meanings of the words of the title and the ranker's phrases."""
        said = {*typed_words(self.page.title), *(word for words in self._ranked_texts for word in words)}
        return embed(sorted(said - stop_words("en")))

    def _spelt(self, typed: Phrase) -> str:
        """With the page's accents, apostrophes, hyphens and leading dots."""
        words = [word if word in self.reading.words else self._spellings.get(word, word) for word in typed]
        return words[0] + "".join(self._joints.get(pair, " ") + pair[1] for pair in pairwise(words))
