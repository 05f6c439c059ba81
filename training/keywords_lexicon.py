"""Count words and pairs of words in real searches, for the landing-page ranker.

    python training/keywords_lexicon.py DATA

DATA holds prices/broad.parquet. No search is kept, only statistics of words and of pairs, and a small
language model.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from keywords_networks import Recipe, fit_grammar
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from clickworth.keywords.landing.lexicon import DIMENSIONS, MAX_WORDS, STEPS, WEIGHTS, Lexicon, PairTable
from clickworth.text.phrases import stemmer
from clickworth.text.vectors import embed

MIN_COUNT = 3
MIN_TOGETHER = 2
MIN_FOR_ENDING = 3
NEIGHBOUR_RANK = 24
GRAMMAR = Recipe(hidden=(320, 384), epochs=6, batch=1024, decay=0.05)
GRAMMAR_MIN_CPC = 0.2
GRAMMAR_MAX_WORDS = 6
PRIOR_SEARCHES = 4
# A word's company tells what it is: things are bought, trades are near me, places come after "in".
SEARCHED_WITH = (
    "best top",
    "buy sale cheap price prices amazon walmart",
    "near",
    "review reviews vs",
    "service services company companies cost",
    "software app online free",
    "how what why is does",
    "lyrics meaning definition synonym cast movie",
    "men mens women womens kids black white",
)
SEARCHED_AFTER = ("in", "for", "to", "the a", "best", "with", "of")
SEARCHED_BEFORE = ("for with", "near in", "of", "the a my your")


def packed(values: np.ndarray) -> np.ndarray:
    return np.clip(np.round(values * STEPS), -127, 127).astype(np.int8)


class Searches:
    """All searches' words end to end."""

    def __init__(self, table: pl.DataFrame) -> None:
        split = table["keyword"].str.to_lowercase().str.replace_all("['’]", "").str.extract_all(r"[^\W_]+")
        self.table = table.filter(split.list.len() > 0)
        split = split.filter(split.list.len() > 0)
        flat = split.explode().to_list()
        common = Counter(flat).most_common(MAX_WORDS - 1)
        self.rows = {word: i for i, word in enumerate(["", *(w for w, n in common if n >= MIN_COUNT)])}
        self.tokens = np.array([self.rows.get(word, 0) for word in flat])
        self.search = np.repeat(np.arange(len(split)), split.list.len().to_numpy())
        self.first = np.r_[True, self.search[1:] != self.search[:-1]]
        self.last = np.r_[self.first[1:], True]
        self.counts = np.bincount(self.tokens)

    def is_any(self, words: str) -> np.ndarray:
        return np.isin(self.tokens, [self.rows[word] for word in words.split()])

    def mean(self, values: np.ndarray) -> np.ndarray:
        """By word, drawn towards the mean of all words."""
        sums = np.bincount(self.tokens, values)
        return (sums + PRIOR_SEARCHES * values.mean()) / (self.counts + PRIOR_SEARCHES)

    def lift(self, flags: np.ndarray) -> np.ndarray:
        return np.log(self.mean(flags) / flags.mean() + 0.3)


def word_traits(searches: Searches) -> np.ndarray:
    cpc = searches.table["cpc"].to_numpy()[searches.search]
    traits = [np.log(searches.counts) / 2, 2 * searches.mean(np.log(cpc + 0.2))]
    traits += [4 * searches.mean(flags) for flags in (searches.first, searches.last, cpc == 0)]
    for words in SEARCHED_WITH:
        cue = searches.is_any(words)
        traits.append(searches.lift(np.bincount(searches.search, cue)[searches.search] > cue))
    traits += [searches.lift(np.roll(searches.is_any(w), 1) & ~searches.first) for w in SEARCHED_AFTER]
    traits += [searches.lift(np.roll(searches.is_any(w), -1) & ~searches.last) for w in SEARCHED_BEFORE]
    table = np.column_stack(traits)
    table[0] = 0
    return packed(table)


def adjacent_pairs(searches: Searches) -> PairTable:
    left, right = searches.tokens[:-1], searches.tokens[1:]
    kept = ~searches.last[:-1] & (left > 0) & (right > 0)
    keys, back, counts = np.unique((left * MAX_WORDS + right)[kept], return_inverse=True, return_counts=True)
    ends = np.bincount(back, searches.last[1:][kept])
    ending = np.where(counts >= MIN_FOR_ENDING, np.round(8 * (ends + 0.5) / (counts + 1) - 4) / 4, 0)
    return PairTable(keys.astype(np.uint32), packed(np.column_stack([np.log1p(counts) / 2, ending])))


def pairs_together(searches: Searches, singular: np.ndarray) -> PairTable:
    holds = sparse.csr_array((np.ones(len(searches.tokens)), (searches.search, singular[searches.tokens])))
    holds.data[:] = 1
    both = sparse.triu(holds.T @ holds, 1).tocoo()
    kept = (both.data >= MIN_TOGETHER) & (both.row > 0)
    keys = both.row[kept].astype(np.int64) * MAX_WORDS + both.col[kept]
    order = keys.argsort()
    return PairTable(keys[order].astype(np.uint32), packed(np.log1p(both.data[kept][order, None]) / 2))


def neighbour_vectors(adjacent: PairTable, words: int) -> tuple[np.ndarray, np.ndarray]:
    """A low-rank summary of which words follow which, to judge pairs that were never seen."""
    left, right = np.divmod(adjacent.keys, MAX_WORDS)
    weight = adjacent.values[:, 0] / STEPS
    weight /= (np.bincount(left, weight)[left] * np.bincount(right, weight)[right]) ** 0.35
    matrix = sparse.csr_array((weight, (left, right)), shape=(words, words))
    u, s, vt = randomized_svd(matrix, NEIGHBOUR_RANK, random_state=0)

    def directions(vectors: np.ndarray) -> np.ndarray:
        return packed(2 * vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6))

    return directions(u * s**0.5), directions(vt.T * s**0.5)


def paid_searches(searches: Searches) -> np.ndarray:
    """Those that advertisers bid on and whose words are all known, a row each, filled out with zeros."""
    lengths = np.bincount(searches.search)
    place = np.arange(len(searches.tokens)) - (lengths.cumsum() - lengths)[searches.search]
    fits = place < GRAMMAR_MAX_WORDS
    rows = np.zeros((len(lengths), GRAMMAR_MAX_WORDS), np.intp)
    rows[searches.search[fits], place[fits]] = searches.tokens[fits]
    return rows[((rows > 0).sum(1) == lengths) & (searches.table["cpc"].to_numpy() >= GRAMMAR_MIN_CPC)]


def count_lexicon(table: pl.DataFrame) -> Lexicon:
    searches = Searches(table)
    stem, commonest = stemmer("en"), {}
    singular = np.array([commonest.setdefault(stem(word), row) for word, row in searches.rows.items()])
    adjacent = adjacent_pairs(searches)
    counted = Lexicon(
        searches.rows,
        word_traits(searches),
        *neighbour_vectors(adjacent, len(searches.rows)),
        adjacent,
        pairs_together(searches, singular),
        singular.astype(np.uint16),
        grammar=None,
    )
    words = list(searches.rows)
    inputs = counted.grammar_inputs(counted.find(words), embed(words, DIMENSIONS))
    return replace(counted, grammar=fit_grammar(inputs, paid_searches(searches), GRAMMAR))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    count_lexicon(pl.read_parquet(parser.parse_args().data / "prices/broad.parquet")).save(
        WEIGHTS / "lexicon"
    )
