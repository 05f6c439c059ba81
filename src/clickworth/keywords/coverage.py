"""How much of a page, and of its keywords, a set of word vectors knows."""

from dataclasses import dataclass

from clickworth.keywords.candidates import Reading
from clickworth.keywords.classic.general import general_vectors
from clickworth.keywords.keyword import Keyword
from clickworth.pages import Page
from clickworth.text.tagging import FUNCTION, NUMBER, lemma, word_tag
from clickworth.text.wordvectors import WordVectors


@dataclass(frozen=True)
class Coverage:
    """Stop words and plain numbers are not counted."""

    words: int
    known_words: int
    keywords: int
    known_keywords: int
    """Keywords of which every word is known."""
    unknown: list[str]
    """The words that the keywords have and the vectors lack."""


def coverage(page: Page, keywords: list[Keyword], vectors: WordVectors | None) -> Coverage:
    vectors = vectors or general_vectors(page.language)

    def counted(words: list[str]) -> list[str]:
        return [word.lower() for word in words if word_tag(word, page.language) not in (FUNCTION, NUMBER)]

    text = [word for clause in Reading.of(page).clauses for word in counted(clause.written)]
    phrases = [counted(keyword.text.split()) for keyword in keywords]
    known = {
        word
        for word in set(text).union(*phrases)
        if vectors.knows(word) or vectors.knows(lemma(word, page.language))
    }
    unknown = list(dict.fromkeys(word for phrase in phrases for word in phrase if word not in known))
    whole = sum(map(known.issuperset, phrases))
    return Coverage(len(text), sum(word in known for word in text), len(phrases), whole, unknown)
