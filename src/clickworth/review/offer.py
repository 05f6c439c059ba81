"""How close each search is to what the advertiser sells, for searches whose results cannot tell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from clickworth.pages import Page
from clickworth.platforms.limits import keyword_problem
from clickworth.platforms.matching import PHRASE
from clickworth.review.negatives import Block, exact_blocks
from clickworth.review.structure import harmless
from clickworth.review.traffic import Traffic
from clickworth.stats import Floats
from clickworth.text.languages import stop_words, word_list
from clickworth.text.phrases import linking_words, normal, stemmer, words
from clickworth.text.vectors import Vectors, embed

MOST_SEARCHES = 50_000
"""Only this many, the costliest, are compared with the offer."""
SHORT_LIST = 50
_MOST_EXAMPLES, _MOST_WORDS, _NEIGHBOURS, _BATCH = 1500, 3000, 3, 500
# A word this close to one of the offer's is a synonym or a misspelling of it.
_AKIN = 0.6
_FEWEST_EXAMPLES, _FEWEST_TO_GROUP = 3, 3
_LACKING = "Your keywords and converting searches have nothing like “{}”."
# A word is worth a look if its searches cost this share of the whole, or as much as this many usual clicks.
_SHARE_TO_LOOK, _CLICKS_TO_LOOK = 0.0005, 2


class Offer:
    """What the advertiser sells, as shown by keywords, converting searches and pages."""

    def __init__(self, examples: Sequence[str], pages: Sequence[Page], language: str) -> None:
        self._language = language
        headings = [text for page in pages for text in page_headings(page)]
        self._examples = list(dict.fromkeys(map(normal, [*headings, *examples])))
        said = [*self._examples, *(page.text for page in pages)]
        self._words = list(dict.fromkeys(word for text in said for word in words(text)))
        self._stems = set(map(stemmer(language), self._words))
        self.is_known = bool(pages) or len(self._examples) >= _FEWEST_EXAMPLES

    def compare(self, traffic: Traffic) -> tuple[Floats, list[list[str]]]:
        """Give the costliest searches' relevance, from 0 to 1, and the words of each that the offer lacks.

        Relevance is the mean of two likenesses: of the search to its nearest examples, and of its words to
        theirs.
        """
        wording = traffic.wording
        count = min(len(wording.lengths), MOST_SEARCHES)
        ends = np.cumsum(wording.lengths[:count])
        used, word_ids = np.unique(wording.word_ids[: ends[-1]], return_inverse=True)
        vocabulary, texts = [wording.vocabulary[word] for word in used], wording.text_ids[: ends[-1]]
        likeness = self._likeness_of_words(vocabulary)
        counts = ~np.isin(vocabulary, list(linking_words(self._language)))[word_ids]
        by_words = np.bincount(texts, likeness[word_ids] * counts, count) / np.bincount(
            texts, counts, count
        ).clip(1)
        examples = embed(self._examples[:_MOST_EXAMPLES] or [""])
        as_a_whole = _nearest(wording.meaning[:count] @ wording.table, examples, _NEIGHBOURS)
        neutral = stop_words(self._language) | word_list("buying_modifiers", self._language)
        neutral |= word_list("colours_and_sizes", self._language)
        is_plain = np.array(
            [word in neutral or len(word) < 2 or word[0].isdigit() for word in vocabulary], bool
        )
        foreign: list[list[str]] = [[] for _ in range(count)]
        for at in np.flatnonzero(((likeness < _AKIN) & ~is_plain)[word_ids]):
            foreign[texts[at]].append(vocabulary[word_ids[at]])
        return ((by_words + as_a_whole) / 2).clip(0, 1), foreign

    def _likeness_of_words(self, vocabulary: list[str]) -> Floats:
        likeness = np.ones(len(vocabulary))
        new = [
            at for at, stem in enumerate(map(stemmer(self._language), vocabulary)) if stem not in self._stems
        ]
        if new:
            known = embed(self._words[:_MOST_WORDS] or [""])
            likeness[new] = _nearest(embed([vocabulary[at] for at in new]), known, 1)
        return likeness


def page_headings(page: Page) -> list[str]:
    """List the lines by which a page names what it offers."""
    lines = [page.title, *(heading.text for heading in page.headings), *(item.name for item in page.products)]
    return [line for line in lines if line]


def _nearest(vectors: Vectors, others: Vectors, count: int) -> Floats:
    """Give each vector's mean cosine with the `count` nearest of the others."""
    total, count = np.zeros(len(vectors)), min(count, len(others))
    for at in range(0, len(vectors), _BATCH):
        cosines = vectors[at : at + _BATCH] @ others.T
        for _ in range(count):
            best = np.arange(len(cosines)), cosines.argmax(axis=1)
            total[at : at + _BATCH] += cosines[best]
            cosines[best] = -1
    return total / count


def off_offer(
    traffic: Traffic, relevance: Floats, foreign: list[list[str]], protected: Sequence[str], is_inferred: bool
) -> list[Block] | None:
    """List the searches that never converted, and have a word that the offer lacks and that costs money.

    Among many, those that are closer to the offer than most are left out: a long tail is full of new words.
    An offer that `is_inferred` from converting searches alone is of no use if it misses half of the cost,
    and then there is no list.
    """
    searches = traffic.items.head(len(relevance)).with_columns(
        relevance=relevance, foreign=pl.Series(foreign, dtype=pl.List(pl.String))
    )
    paid = searches.filter(pl.col("cost") > 0, ~pl.col("is_product"))
    doubtful = paid.filter(pl.col("foreign").list.len() > 0, pl.col("conversions").fill_null(0) == 0)
    if is_inferred and 2 * doubtful["cost"].to_numpy().sum() > paid["cost"].to_numpy().sum():
        return None
    cost, clicks = traffic.column("cost").sum(), traffic.column("clicks").sum()
    least = cost * min(_SHARE_TO_LOOK, _CLICKS_TO_LOOK / max(clicks, 1))
    costly = doubtful.explode("foreign").filter(pl.sum("cost").over("foreign") >= least)
    doubtful = doubtful.join(costly, "item", "semi")
    if doubtful.height > SHORT_LIST:
        doubtful = doubtful.bottom_k(max(SHORT_LIST, doubtful.height // 2), by=["relevance", "item"])
    phrases = harmless(_shared_words(traffic, doubtful), protected, traffic.language)
    grouped = np.concatenate([np.zeros(0, int), *(block.items for block in phrases)])
    alone = np.setdiff1d(doubtful["item"].to_numpy(), grouped)[: 20 * SHORT_LIST]
    singles = [
        replace(block, reason=_LACKING.format("”, “".join(dict.fromkeys(foreign[block.items[0]]))))
        for block in harmless(exact_blocks(traffic, alone), protected, traffic.language)
    ]
    costs = traffic.column("cost")
    return sorted([*phrases, *singles], key=lambda block: -costs[block.items].sum())


def _shared_words(traffic: Traffic, doubtful: pl.DataFrame) -> list[Block]:
    """Make a phrase of each foreign word that is in several doubtful searches, the costliest first."""
    each = doubtful.select("item", "cost", pl.col("foreign").list.unique()).explode("foreign")
    shared = each.group_by("foreign").agg("item", pl.sum("cost").round(6))
    shared = shared.sort("cost", "foreign", descending=[True, False])
    matrix, columns = traffic.phrases[0], {word: at for at, word in enumerate(traffic.wording.vocabulary)}
    found: list[Block] = []
    taken: set[int] = set()
    for word, items, _ in shared.head(20 * SHORT_LIST).iter_rows():
        if len(set(items) - taken) >= _FEWEST_TO_GROUP and not keyword_problem(word):
            taken.update(items)
            blocked = matrix.indices[matrix.indptr[columns[word]] : matrix.indptr[columns[word] + 1]]
            found.append(Block(word, PHRASE, blocked, _LACKING.format(word)))
    return found
