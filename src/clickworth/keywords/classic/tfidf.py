"""TF-IDF: count × ln(documents / documents with the word)."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from clickworth.keywords.candidates import Reading
from clickworth.pages import Page
from clickworth.text.frequencies import RAREST, word_frequencies

_GENERAL_DOCUMENT_WORDS = 1000


@dataclass(frozen=True)
class Document:
    """What a corpus needs to know of a page."""

    fingerprint: bytes
    lemmas: frozenset[str]

    @classmethod
    def of(cls, reading: Reading) -> "Document":
        lemmas = [base for clause in reading.clauses for base in clause.lemmas]
        return cls(hashlib.sha256(" ".join(lemmas).encode(errors="replace")).digest(), frozenset(lemmas))


def page_document(page: Page) -> Document:
    return Document.of(Reading.of(page))


class Corpus:
    """In how many documents each lemma occurs."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._size = 0
        self._holding: Counter[str] = Counter()
        self._fingerprints: set[bytes] = set()
        for document in documents:
            self._size += 1
            self._holding.update(document.lemmas)
            self._fingerprints.add(document.fingerprint)

    def weights(self, reading: Reading) -> dict[str, float] | None:
        """Each lemma's IDF, with the page counted as a document. None if there is no other page."""
        is_new = Document.of(reading).fingerprint not in self._fingerprints
        if len(self._fingerprints) + is_new < 2:
            return None
        size = self._size + is_new
        return {base: math.log(size / (self._holding[base] + is_new)) for base in reading.counts}


def tfidf(reading: Reading, corpus: Corpus | None = None) -> dict[str, float]:
    weights = (corpus and corpus.weights(reading)) or _general_weights(reading)
    return {base: count * weights[base] for base, count in reading.counts.items()}


def _general_weights(reading: Reading) -> dict[str, float]:
    """The IDF in documents whose words are drawn at random from the language at large."""
    frequencies = word_frequencies(reading.language)
    weights = {}
    for base, spelling in reading.spellings.items():
        share = max(frequencies.get(form.casefold(), RAREST) for form in (base, spelling))
        weights[base] = -math.log(1 - math.exp(-_GENERAL_DOCUMENT_WORDS * share))
    return weights
