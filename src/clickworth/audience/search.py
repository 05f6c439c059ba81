"""Full-text search over pages. The text lies in shards, each a tantivy index that is written once.

Tantivy only hides a deleted page, and its words stay on disk. Rewriting the shard that held it removes them.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import tantivy
from numpy.typing import NDArray

from clickworth.audience.indexing.segments import open_as_one
from clickworth.errors import ClickworthError
from clickworth.text.languages import stop_words
from clickworth.text.phrases import stemmer

Numbers = NDArray[np.int32]
Weights = NDArray[np.floating[Any]]

NONE: Numbers = np.empty(0, np.int32)
MOST_HITS = 2000
_QUERY_WORDS = 60
_CANDIDATE_WORDS = 1000
_LONGEST_WORD = 64
_CACHED_WORDS = 20_000
_WRITER_BYTES = 250_000_000
_TEXT_FILE, _SEARCH_FOLDER = "text.parquet", "search"
_ROWS_PER_GROUP = 2000
# Chinese and Japanese have no spaces, so each of their signs counts as a word.
_SIGN = "([\u3040-\u30ff\u3400-\u9fff])"
_ENDINGS = ("s", "es", "e", "en", "n", "x", "y", "ies")


@cache
def _analyzer() -> tantivy.TextAnalyzer:
    """Give the tokenizer, which is part of the stored format. Inflections are left to the query."""
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    builder = builder.filter(tantivy.Filter.remove_long(_LONGEST_WORD))
    return builder.filter(tantivy.Filter.lowercase()).build()


def words_of(text: str) -> list[str]:
    """Split a text into lower-case words, as the index does."""
    return _analyzer().analyze(re.sub(_SIGN, r" \1 ", unicodedata.normalize("NFC", text)))


@cache
def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder().add_unsigned_field("page", indexed=True, fast=True)
    return builder.add_text_field("text", tokenizer_name="words", index_option="freq").build()


def write_shard(folder: Path, pages: pl.DataFrame) -> None:
    """Index `pages`, a frame of `page` and `text`. The text is kept, so that a shard can be rewritten."""
    (folder / _SEARCH_FOLDER).mkdir()
    index = tantivy.Index(_schema(), str(folder / _SEARCH_FOLDER))
    index.register_tokenizer("words", _analyzer())
    writer = index.writer(_WRITER_BYTES, num_threads=1)
    for page, text in zip(pages["page"].to_list(), _spaced(pages["text"]).to_list(), strict=True):
        document = tantivy.Document()
        document.add_unsigned("page", page)
        document.add_text("text", text)
        writer.add_document(document)
    pages.write_parquet(folder / _TEXT_FILE, compression="lz4", row_group_size=_ROWS_PER_GROUP)
    writer.commit()
    writer.wait_merging_threads()


def _spaced(texts: pl.Series) -> pl.Series:
    """Normalise texts and space out Chinese and Japanese signs, as `words_of` does."""
    rows = texts.str.contains(f"{_SIGN}|[\u0300-\u036f]").arg_true()
    return texts.clone().scatter(rows, texts.gather(rows).str.normalize("NFC").str.replace_all(_SIGN, " $1 "))


def shard_text(folder: Path) -> pl.LazyFrame:
    """Scan the page numbers and texts that a shard holds."""
    return pl.scan_parquet(folder / _TEXT_FILE, glob=False)


class Word(NamedTuple):
    """A word of a text: how often the text has it, and its inverse document frequency."""

    spelling: str
    forms: tuple[str, ...]
    """Those that some page has."""
    times: int
    rarity: float


@dataclass(frozen=True)
class Term:
    """A weighted word of a query."""

    word: str
    forms: tuple[str, ...]
    """The word, and its singular or plural where a page has that."""
    weight: float


@dataclass(frozen=True)
class Hits:
    """Pages with their BM25 scores, best first."""

    pages: Numbers
    scores: Weights

    def without(self, pages: Numbers) -> "Hits":
        kept = ~np.isin(self.pages, pages)
        return Hits(self.pages[kept], self.scores[kept])

    def best(self, count: int) -> "Hits":
        return Hits(self.pages[:count], self.scores[:count])


class TextSearch:
    """BM25 search over all of an index's shards."""

    def __init__(self, shards: Sequence[Path]) -> None:
        self._searcher, self._segments = open_as_one([shard / _SEARCH_FOLDER for shard in shards], _schema())
        self._size = self._searcher.num_docs
        self._frequency = lru_cache(_CACHED_WORDS)(partial(self._searcher.doc_freq, "text"))
        self._latest: tuple[object, dict[str, Word]] = (None, {})

    def terms(self, text: str, language: str) -> list[Term]:
        """The words that best tell this text from the indexed pages, by count and rarity."""
        terms = [
            Term(word.spelling, word.forms, (1 + math.log(word.times)) * word.rarity)
            for word in self.words(text, language).values()
            if word.forms
        ]
        return sorted(terms, key=lambda term: (-term.weight, term.word))[:_QUERY_WORDS]

    def words(self, text: str, language: str) -> dict[str, Word]:
        """The text's telling words by their stems, also those that no page has."""
        latest = self._latest  # a landing page is asked for twice in a row
        if latest[0] != (text, language):
            self._latest = latest = ((text, language), self._words(text, language))
        return latest[1]

    def _words(self, text: str, language: str) -> dict[str, Word]:
        skipped, stem = stop_words(language), stemmer(language)
        counts = Counter(word for word in words_of(text) if word not in skipped and not word.isdigit())
        groups: dict[str, list[str]] = {}
        for word, _ in counts.most_common(_CANDIDATE_WORDS):
            groups.setdefault(stem(word), []).append(word)
        words = {}
        for root, spellings in groups.items():
            forms = {form for word in spellings for form in _forms(word, language)}
            found = {form: pages for form in sorted(forms) if (pages := self._frequency(form))}
            rarity = _idf(min(sum(found.values()), self._size), self._size)
            words[root] = Word(spellings[0], tuple(found), sum(counts[word] for word in spellings), rarity)
        return words

    def search(self, terms: Sequence[Term], hidden: Numbers) -> Hits:
        """The best pages that are not `hidden`."""
        query, is_many = self._any_of(terms), len(hidden) > MOST_HITS
        if is_many:
            query = query.and_must_not_match(_numbered(hidden))
        found = self._scores(query, MOST_HITS + (0 if is_many else len(hidden)))
        pages, scores = np.fromiter(found, np.int32), np.fromiter(found.values(), np.float32)
        order = np.lexsort((pages, -scores))
        return Hits(pages[order], scores[order]).without(hidden).best(MOST_HITS)

    def matches(self, terms: Sequence[Term], pages: Numbers) -> Mapping[int, list[str]]:
        """For each of these pages, the terms that it holds, weightiest first."""
        found: dict[int, list[str]] = {page: [] for page in pages.tolist()}
        for term in terms:
            for page in self._scores(self._any_of([term]).and_must_match(_numbered(pages)), len(pages)):
                found[page].append(term.word)
        return found

    def _any_of(self, terms: Sequence[Term]) -> tantivy.Query:
        """Build a query for any of the terms, in which each counts by its own weight."""
        return _either(
            tantivy.Query.boost_query(_word(form), term.weight / _idf(self._frequency(form), self._size))
            for term in terms
            for form in term.forms
        )

    def _scores(self, query: tantivy.Query, limit: int) -> dict[int, float]:
        hits = self._searcher.search(query, max(limit, 1)).hits
        pages = self._searcher.fast_field_values("page", [address for _, address in hits]) if hits else []
        return {int(page or 0): score for page, (score, _) in zip(pages, hits, strict=True)}

    def holding(self, phrases: Iterable[str], languages: Iterable[str]) -> Numbers:
        """Every page that holds one of these words or phrases, in the singular or the plural."""
        found = [self._holding(phrase, language) for phrase, language in product(phrases, languages)]
        return np.unique(np.concatenate(found))

    def _holding(self, phrase: str, language: str) -> Numbers:
        """Find the pages with a phrase. The index knows no word order, so the stored text is checked."""
        if not (forms := [sorted(_forms(word, language)) for word in words_of(phrase)]):
            raise ClickworthError(f"Cannot block {phrase!r}: it holds no word.")
        query = tantivy.Query.boolean_query([(tantivy.Occur.Must, _either(map(_word, f))) for f in forms])
        pages = list(self._scores(query, self._size))
        if len(forms) > 1:
            in_order = "(?i)" + r"[\W_]*".join(f"(?:{'|'.join(word)})" for word in forms)
            is_there = pl.col("text").str.normalize("NFC").str.contains(in_order)
            pages = [page for rows in self._stored(pages) for page in rows.filter(is_there)["page"]]
        return np.array(pages, np.int32)

    def texts(self, pages: Numbers) -> Mapping[int, str]:
        """Give the stored text of each of these pages."""
        return {page: text for rows in self._stored(pages.tolist()) for page, text in rows.iter_rows()}

    def _stored(self, pages: list[int]) -> Iterator[pl.DataFrame]:
        hits = self._searcher.search(_numbered(np.array(pages, np.int32)), max(len(pages), 1)).hits
        segments = sorted({address.segment_ord for _, address in hits})
        for shard in dict.fromkeys(self._segments[number].parent for number in segments):
            try:
                yield shard_text(shard).filter(pl.col("page").is_in(pages)).collect()
            except (OSError, pl.exceptions.PolarsError) as error:
                raise ClickworthError(f"{shard.parent} changed while in use, or is damaged.") from error


@lru_cache(_CACHED_WORDS)
def _forms(word: str, language: str) -> frozenset[str]:
    """The word with other endings, where the language's stemmer takes them for the same word."""
    stem = stemmer(language)
    roots = {word, *(word.removesuffix(ending) for ending in _ENDINGS)}
    endings = ("", "s", "es", "y", "ies") if language == "en" else ("", *_ENDINGS)
    own = stem(word)
    return frozenset(form for root in roots for end in endings if stem(form := root + end) == own)


def inflected(phrase: str, language: str) -> list[str]:
    """The phrase in lower case, with its last word in the singular and the plural."""
    words = words_of(phrase)
    return [" ".join([*words[:-1], form]) for last in words[-1:] for form in _forms(last, language)]


def _idf(pages: int, size: int) -> float:
    return math.log(1 + (size - pages + 0.5) / (pages + 0.5))


def _word(word: str) -> tantivy.Query:
    return tantivy.Query.term_query(_schema(), "text", word, index_option="freq")


def _either(queries: Iterable[tantivy.Query]) -> tantivy.Query:
    return tantivy.Query.boolean_query([(tantivy.Occur.Should, query) for query in queries])


def _numbered(pages: Numbers) -> tantivy.Query:
    return tantivy.Query.term_set_query(_schema(), "page", pages.tolist())
