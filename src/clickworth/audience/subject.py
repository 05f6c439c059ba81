"""Whether an index has anything on a landing page's subject.

Scores are relative: some page is always the best hit, and somebody always ranks first. This is absolute.
"""

import math
from collections.abc import Callable, Mapping

from clickworth.audience.search import Hits, TextSearch, Word
from clickworth.pages import Page

NOT_COVERED = "Nothing in the index seems to be about this page: the best matches share only stray words."
OFF_SUBJECT = f"{NOT_COVERED} Do not spend on them or on their visitors. Index pages on its subject."
_LEAST_LIKENESS = 0.12
"""Below that of every campaign in the benchmark."""
_HITS_COMPARED = 25

_Words = Mapping[str, Word]


def text_of(page: Page) -> str:
    """Join a page's title, description and text."""
    return "\n".join([page.title, page.description, page.text])


def is_covered(search: TextSearch, page: Page, hits: Hits) -> bool:
    """Tell whether any of the best hits is really about the page's subject."""
    words = search.words(text_of(page), page.language)
    # The best hit mostly settles it, and the others' text need not be read.
    return any(
        _likeness(words, search.words(text, page.language)) >= _LEAST_LIKENESS
        for pages in (hits.pages[:1], hits.pages[1:_HITS_COMPARED])
        for text in search.texts(pages).values()
    )


def _likeness(one: _Words, other: _Words) -> float:
    """From 0 to 1, and high only if the pages both dwell on the same few words and share many.

    By plain counts alone, running shoes are like shoe polish. By damped ones, all business prose is alike.
    """
    return math.sqrt(_cosine(one, other, float) * _cosine(one, other, lambda times: 1 + math.log(times)))


def _cosine(one: _Words, other: _Words, weigh: Callable[[int], float]) -> float:
    first, second = (
        {stem: weigh(word.times) * word.rarity for stem, word in words.items()} for words in (one, other)
    )
    shared = sum(weight * second.get(stem, 0) for stem, weight in first.items())
    return shared and shared / (math.hypot(*first.values()) * math.hypot(*second.values()))
