"""Fit the judge that scores the decoder's and the ranker's searches. It learns from held-out pages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from keywords_networks import Recipe, fit_classifier
from writer_data import Example
from writer_networks import WIDTH
from writer_synthetic import NAMES, TOWNS, synthetic_examples

from clickworth.keywords.landing.network import Network
from clickworth.keywords.landing.ranker import Ranker
from clickworth.keywords.landing.reading import Gap, Zone, read
from clickworth.keywords.writing.features import describe_searches
from clickworth.keywords.writing.judge import Judge
from clickworth.keywords.writing.proposals import PageSearches, Proposal, stems_of
from clickworth.writer.model import EncodedPage, Model
from clickworth.writer.words import typed_words

CHOSEN = Recipe(hidden=(48,), epochs=8, batch=256, input_dropout=0.1, members=4, features=-WIDTH)
KEPT = Recipe(hidden=(48,), epochs=6, batch=128, input_dropout=0.3, members=6, decay=0.5)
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
    def of(cls, example: Example, model: Model, ranker: Ranker, new_words: frozenset[str]) -> "JudgedPage":
        page = PageSearches(EncodedPage(example.page, model), ranker, new_words)
        return cls(example, page.proposals, describe_searches(page))

    def chosen_rows(self) -> tuple[np.ndarray, np.ndarray]:
        labellings = [
            [stems_of(typed_words(text)) for text in keywords]
            for keywords in (self.example.keywords, self.example.page_keywords)
            if keywords
        ]
        targets = [[(p.stems in good, p.stems == good[0]) for p in self.proposals] for good in labellings]
        return self.features, np.mean(targets, axis=0)

    def verdicts(self) -> np.ndarray:
        """For each proposal: 1 if it is kept, 0 if it is dropped, and NaN if no label says."""
        example = self.example
        known = {text: False for text, is_sound in example.sound.items() if not is_sound}
        known |= dict.fromkeys(example.keywords + example.page_keywords, True) | example.kept_keywords
        by_words = {tuple(typed_words(text)): is_kept for text, is_kept in known.items()}
        return np.array([by_words.get(proposal.words, np.nan) for proposal in self.proposals], np.float32)

    def kept_rows(self) -> tuple[np.ndarray, np.ndarray]:
        verdicts = self.verdicts()
        rows = ~np.isnan(verdicts) & bool(self.example.kept_keywords)
        return self.features[rows], verdicts[rows, None]


def _fit(recipe: Recipe, pages: Sequence[tuple[np.ndarray, np.ndarray]]) -> Network:
    features, targets = (np.concatenate(part, dtype=np.float32) for part in zip(*pages, strict=True))
    return fit_classifier(features, targets, np.ones(len(targets), np.float32), recipe)


def fit_judge(pages: Sequence[JudgedPage], new_words: frozenset[str]) -> Judge:
    return Judge(
        _fit(CHOSEN, [page.chosen_rows() for page in pages]),
        _fit(KEPT, [page.kept_rows() for page in pages]),
        new_words,
    )
