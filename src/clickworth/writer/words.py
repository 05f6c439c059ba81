"""The words that the keyword decoder can copy from a page, and how the page uses them."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from clickworth.text.languages import stop_words
from clickworth.text.phrases import stemmer
from clickworth.writer.windows import Floats, Ints, Line, Window, Zone

END, UNKNOWN, ANY_KEYWORD, CORE_KEYWORD = range(4)
MARKERS = ("<end>", "<unknown>", "<any>", "<core>")
"""The first entries of the vocabulary. A keyword starts from one of the last two."""
FEATURES = len(Zone) + 11
PAIR_FEATURES = 5
_COUNTED_WORDS = 3000
_INFLECTIONS = 2
_NEAR = 5
_LONGEST_WORD = 30
_WORD = re.compile(r"[^\W_]+(?:(?:['’&]|(?<=\d)[.,/](?=\d))[^\W_]+)*(?:\+\+|(?<=\b[CFcf])#)?|&")
_stem = stemmer("en")


@lru_cache(maxsize=100_000)
def fold(word: str) -> str:
    """The word as people type it: in lower case, without accents or apostrophes."""
    letters = unicodedata.normalize("NFKD", word.lower())
    return (
        "and"
        if word == "&"
        else "".join(c for c in letters if c not in "'’" and not unicodedata.combining(c))
    )


def typed_words(text: str) -> list[str]:
    return list(map(fold, _WORD.findall(text)))


class Vocabulary:
    """The words that the decoder can write without finding them on the page, commonest first."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.ids = {word: number for number, word in enumerate(words)}
        self.inflections: dict[str, list[str]] = defaultdict(list)
        for word in words[len(MARKERS) :]:
            self.inflections[_stem(word)].append(word)


@dataclass(frozen=True)
class PageWords:
    """The words of a page's first window, and their commonest other inflections."""

    words: list[str]
    ids: Ints
    """Each word's place in the vocabulary, or UNKNOWN."""
    stems: Ints
    """Each word's row in `pairs`."""
    features: Floats
    pairs: Floats
    """How often one stem stands by another: next, next in a title, next but one, just before, nearby."""
    mentions: Ints
    """Two rows: a stem, and a token of the window that is part of it."""


def page_words(window: Window, lines: Iterable[Line], vocabulary: Vocabulary) -> PageWords:
    """The window gives the words, and `lines`, the whole page, gives their counts."""
    words, tokens = [], []
    for sentence, offset in zip(window.sentences, window.starts, strict=True):
        starts = [start for start, _ in sentence.offsets]
        for match in _WORD.finditer(sentence.text, 0, sentence.offsets[-1][1]):
            if len(match[0]) <= _LONGEST_WORD:
                words.append(fold(match[0]))
                tokens.append(range(*(offset + bisect_left(starts, place) for place in match.span())))
    return describe_words(words, tokens, lines, vocabulary)


def describe_words(
    found: Sequence[str], tokens: Sequence[range], lines: Iterable[Line], vocabulary: Vocabulary
) -> PageWords:
    rows = {stem: row for row, stem in enumerate(dict.fromkeys(map(_stem, found)))}
    stops = stop_words("en")
    inflected = (
        other
        for word in dict.fromkeys(found)
        if word not in stops
        for other in vocabulary.inflections.get(_stem(word), [])[:_INFLECTIONS]
    )
    words = list(dict.fromkeys([*found, *inflected]))
    stems = np.array([rows[_stem(word)] for word in words], np.int64)
    text = _Text(lines, rows)
    ids = np.array([vocabulary.ids.get(word, UNKNOWN) for word in words], np.int64)
    forms = [
        (
            np.log1p(text.counts[word]),
            word in text.prominent,
            word not in text.counts,
            len(word) > 2 and word in text.host,
            word in vocabulary.ids,
            not word.isalpha(),
        )
        for word in words
    ]
    features = np.hstack([text.stem_features()[stems], np.array(forms).reshape(-1, 6)], dtype=np.float32)
    mentions = [
        (rows[_stem(word)], token) for word, span in zip(found, tokens, strict=True) for token in span
    ]
    return PageWords(words, ids, stems, features, text.pairs(), np.array(mentions, np.int64).reshape(-1, 2).T)


def word_states(page: PageWords, states: Floats) -> Floats:
    """The encoder's mean state over the mentions of each word's stem, and last over the whole window."""
    means = np.zeros((len(page.pairs), len(states)), np.float32)
    means[tuple(page.mentions)] = 1
    means /= means.sum(1, keepdims=True).clip(1)
    return np.vstack([(means @ states)[page.stems], states.mean(0)])


class _Text:
    """A page as a sequence of stems, in which all stems outside `rows` are one."""

    def __init__(self, lines: Iterable[Line], rows: dict[str, int]) -> None:
        self.size, self.host = len(rows), ""
        self.counts: Counter[str] = Counter()
        self.prominent: set[str] = set()
        stops = stop_words("en")
        uses: list[tuple[int, ...]] = []
        clause = 0
        for number, (text, zone) in enumerate(lines):
            if zone == Zone.URL:
                self.host = text.split()[0]
            end = -1
            for match in _WORD.finditer(text):
                word = fold(match[0])
                clause += (opens := end < 0 or text[end : match.start()] not in (" ", "-"))
                end = match.end()
                is_name = zone in (Zone.BODY, Zone.DESCRIPTION) and not opens and match[0][0].isupper()
                uses.append((rows.get(_stem(word), self.size), zone, number, clause, word in stops, is_name))
                self.counts[word] += 1
                if zone < Zone.HEADING:
                    self.prominent.add(word)
                if len(uses) == _COUNTED_WORDS:
                    break
            if len(uses) == _COUNTED_WORDS:
                break
        table = np.array(uses, np.int64).reshape(-1, 6)
        self.stems, self.zones, self.lines, self.clauses, self.is_stop, self.is_name = table.T

    def _count(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.stems, weights, self.size + 1)[:-1]

    def stem_features(self) -> np.ndarray:
        total = self._count(np.ones(len(self.stems)))
        changes = np.diff(self.clauses, prepend=-1, append=-1) != 0
        stops = np.pad(self.is_stop, 1) > 0
        shares = (changes[:-1] | stops[:-2], changes[1:] | stops[2:], self.is_name)
        return np.column_stack(
            [
                *(np.log1p(self._count(self.zones == zone)) for zone in Zone),
                *(self._count(share) / (total + 0.5) for share in shares),
                np.log1p(total) - np.log1p(len(self.stems)) / 3,
                np.log1p(np.arange(self.size)) / 3,
            ]
        )

    def _following(self, distance: int, within: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """How often each stem stands so many words after each other, inside one clause or line."""
        side = self.size + 1
        cells = self.stems[:-distance] * side + self.stems[distance:]
        counts = np.bincount(cells, (within[:-distance] == within[distance:]) * weights, side * side)
        return counts.reshape(side, side)[:-1, :-1]

    def pairs(self) -> Floats:
        following = self._following(1, self.clauses)
        near = np.sum([self._following(distance, self.lines) for distance in range(1, _NEAR + 1)], axis=0)
        in_title = self._following(1, self.clauses, self.zones[1:] < Zone.HEADING)
        counts = [following, in_title, self._following(2, self.clauses), following.T, near + near.T]
        return np.log1p(np.stack(counts, axis=-1, dtype=np.float32))


def step_features(page: PageWords, prefixes: Ints) -> Floats:
    """How each word of the page stands to each unfinished keyword, in the shape (keyword, word, feature).

    A row of `prefixes` has the stems so far, with -1 for a word from elsewhere, after two or more -2s.
    """
    size = len(page.pairs)
    rows = page.pairs[prefixes.clip(0)] * (prefixes >= 0)[:, :, None, None]
    written = np.maximum((prefixes > -2).sum(1), 1)[:, None]
    is_used = (prefixes[:, :, None] == np.arange(size)).any(1)
    more = np.stack([rows[:, -2, :, 2], rows[:, :, :, 4].sum(1) / written, is_used], axis=-1)
    return np.concatenate([rows[:, -1], more], axis=-1, dtype=np.float32)[:, page.stems]
