"""Fit the judge that scores the decoder's and the ranker's searches. It learns from held-out pages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from keywords_networks import Recipe, fit_classifier
from writer_data import Example
from writer_networks import WIDTH
from writer_synthetic import NAMES, TOWNS, synthetic_examples

from clickworth.keywords import Keyword
from clickworth.keywords.landing.network import Network
from clickworth.keywords.landing.ranker import shipped_ranker
from clickworth.keywords.landing.reading import Gap, Zone, read
from clickworth.keywords.writing.features import describe_searches
from clickworth.keywords.writing.judge import Judge
from clickworth.keywords.writing.proposals import PageSearches, Proposal, stems_of
from clickworth.writer.model import encoded
from clickworth.writer.words import typed_words

CHOSEN = Recipe(hidden=(48,), epochs=8, batch=256, input_dropout=0.1, members=4, features=-WIDTH)
KEPT = Recipe(hidden=(48,), epochs=8, batch=128, input_dropout=0.3, members=4, decay=0.5)
FOLDS = 5
UNWANTED = frozenset(
    "adult bra cannabis casino erotic escort gay hot lingerie mature sex sexy strip teen teens underwear "
    "career careers cheap diy fake free job jobs login old salary used worst".split()
)
"""Adult terms, and the words of searchers who will not buy. A search has them only where the page does."""


def everyday_words(examples: Sequence[Example]) -> frozenset[str]:
    """Words that labellers add to a page's own, less those that pages mostly write with a capital."""
    added, lower, capital = defaultdict(set), Counter(), Counter()
    for example in examples:
        reading = read(example.page)
        inside = (reading.gaps[:-1] == Gap.SPACE) & (reading.zones >= Zone.LEAD)
        for counts, case in ((lower, reading.capitals == 0), (capital, reading.capitals > 0)):
            counts.update(reading.words[word] for word in np.unique(reading.tokens[inside & case]))
        for word in set(typed_words(" ".join(example.keywords))).difference(reading.words):
            added[word].add(example.site)
    common = {word for word, sites in added.items() if len(sites) > 1 and 3 * lower[word] > capital[word]}
    synthetic = {word for example in synthetic_examples() for word in typed_words(" ".join(example.keywords))}
    names = typed_words(" ".join([*NAMES, *TOWNS, "iphone google wordpress"]))
    return frozenset(
        filter(str.isalpha, (common | synthetic | {"mens", "womens"}).difference(UNWANTED, names))
    )


@dataclass(frozen=True)
class JudgedPage:
    """A held-out page's proposals, with their features."""

    example: Example
    proposals: list[Proposal]
    features: np.ndarray

    @classmethod
    def of(cls, example: Example, new_words: frozenset[str]) -> "JudgedPage":
        page = PageSearches(encoded(example.page), shipped_ranker(), new_words)
        return cls(example, page.proposals, describe_searches(page))

    def chosen_rows(self) -> tuple[np.ndarray, np.ndarray]:
        labellings = [
            [stems_of(typed_words(text)) for text in keywords]
            for keywords in (self.example.keywords, self.example.page_keywords)
            if keywords
        ]
        targets = [[(p.stems in good, p.stems == good[0]) for p in self.proposals] for good in labellings]
        return self.features, np.mean(targets, axis=0)

    def kept_rows(self) -> tuple[np.ndarray, np.ndarray]:
        verdicts = {tuple(typed_words(text)): kept for text, kept in self.example.kept_keywords.items()}
        rows = [row for row, proposal in enumerate(self.proposals) if proposal.words in verdicts]
        return self.features[rows], np.array([verdicts[self.proposals[row].words] for row in rows])[:, None]


def _fit(recipe: Recipe, pages: Sequence[tuple[np.ndarray, np.ndarray]]) -> Network:
    features, targets = (np.concatenate(part, dtype=np.float32) for part in zip(*pages, strict=True))
    return fit_classifier(features, targets, np.ones(len(targets), np.float32), recipe)


def fit_judge(pages: Sequence[JudgedPage], new_words: frozenset[str]) -> Judge:
    return Judge(
        _fit(CHOSEN, [page.chosen_rows() for page in pages]),
        _fit(KEPT, [page.kept_rows() for page in pages]),
        new_words,
    )


def held_out_pages(examples: Sequence[Example]) -> tuple[list[JudgedPage], frozenset[str]]:
    """Give the pages that the judge learns from, and the words that their searches may add."""
    new_words = everyday_words([example for example in examples if not example.is_held_out])
    return [JudgedPage.of(example, new_words) for example in examples if example.is_held_out], new_words


def cross_validated(pages: Sequence[JudgedPage]) -> dict[str, list[Keyword]]:
    """Rank each page's proposals with a judge that never saw its site."""
    found = {}
    for fold in range(FOLDS):
        judge = fit_judge([page for page in pages if page.example.fold(FOLDS) != fold], frozenset())
        for page in pages:
            if page.example.fold(FOLDS) == fold:
                found[page.example.page.id] = judge.rank(page.proposals, page.features)
    return found
