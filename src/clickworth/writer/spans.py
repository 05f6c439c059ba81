"""The stretches of a window that could be an ad line, for the encoder to score."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np

from clickworth.text.phrases import close_variant
from clickworth.writer.windows import Floats, Ints, Sentence, Window, Zone

HEADLINE_CHARACTERS = 30
SENTENCE_CHARACTERS = 90
FEATURES = 10
_QUOTED_ZONES = (Zone.TITLE, Zone.DESCRIPTION, Zone.MAIN_HEADING, Zone.HEADING, Zone.BODY)
# A word keeps its signs ("$40", "24/7", "1,700+", "50%") and loses the punctuation around it.
_WORD = re.compile(
    r"[$£€₹#]?[^\W_](?:(?:[^\s|•·–—…]|(?<=\d)–(?=[$£€]?\d))*[^\W_])?(?:[%+€£°★]+|(?<=\d)[\"”])?|(?<=\d )[€%]"
)
_TIGHT_GAP = re.compile(r"[®™]?(?:\s+|,\s+|,?\s+[&+]\s+)")
_SENTENCE_GAP = re.compile(r"[^|•·*\[\]<>{}]*")
_CLAUSE_OPENERS = frozenset(
    "and but so while with without that which who where when whether by from to for in at on through "
    "because including using plus".split()
)
_EMPTY = close_variant("your our you we my is are it get today now")


class Output(IntEnum):
    """What the encoder says of a span."""

    POINT = 0
    """It makes a point that a specialist's headlines or callouts make."""
    CALLOUT = 1
    """The point is a callout's."""
    ACTION = 2
    """It is a call to action."""
    SENTENCE = 3
    """It says what one of a specialist's descriptions says."""
    KEPT = 4
    """A specialist would run it as it stands."""
    WORDING = 5
    """How well its ends are chosen, beside the spans that overlap it."""


@dataclass(frozen=True)
class Spans:
    texts: list[str]
    sentences: list[Sentence]
    bounds: Ints
    """Each span's first and last token in the window."""
    features: Floats
    is_short: np.ndarray
    """Whether it fits in a headline. The others are sentences, or their first or last clauses."""


def point_of(line: str) -> frozenset[str]:
    """The stems that carry a line's meaning. Two lines that share half of theirs make the same point."""
    return close_variant(line) - _EMPTY


def find_spans(window: Window) -> Spans:
    """Every run of words that fits in a headline, and every sentence or clause that fits in a description."""
    texts, sentences, bounds, features = [], [], [], []
    for sentence, offset in zip(window.sentences, window.starts, strict=True):
        if sentence.line.zone not in _QUOTED_ZONES:
            continue
        starts = [start for start, _ in sentence.offsets]
        for start, end, described in _sentence_spans(sentence.text, sentence.offsets[-1][1]):
            texts.append(sentence.text[start:end])
            sentences.append(sentence)
            first = max(bisect_right(starts, start) - 1, 0)
            bounds.append((offset + first, offset + max(bisect_left(starts, end) - 1, first)))
            features.append(described)
    return Spans(
        texts,
        sentences,
        np.array(bounds, np.int64).reshape(-1, 2),
        np.array(features, np.float32).reshape(-1, FEATURES),
        np.array([len(text) <= HEADLINE_CHARACTERS for text in texts], bool),
    )


def _sentence_spans(text: str, read: int) -> Iterator[tuple[int, int, tuple[float, ...]]]:
    words = [word for word in _WORD.finditer(text) if word.end() <= read]
    gaps = ["\n", *(text[a.end() : b.start()] for a, b in pairwise(words)), "\n"]
    is_break = [gap.strip() not in ("", "&", "+", "®", "™") or gap == "\n" for gap in gaps]
    for first, opening in enumerate(words):
        is_tight, breaks = True, 0
        for last in range(first, len(words)):
            start, end = opening.start(), words[last].end()
            if last > first:
                is_tight = is_tight and bool(_TIGHT_GAP.fullmatch(gaps[last]))
                breaks += is_break[last]
                if not _SENTENCE_GAP.fullmatch(gaps[last]):
                    break
            is_short, ends_sentence = end - start <= HEADLINE_CHARACTERS, last + 1 == len(words)
            if end - start >= SENTENCE_CHARACTERS or not (is_short or is_break[first]):
                break
            if is_short:
                is_whole = first == 0 and ends_sentence
                is_wanted = (is_tight or is_whole) and (last > first or "-" in opening[0] or is_whole)
            else:
                is_wanted = is_break[last + 1] or words[last + 1][0] in _CLAUSE_OPENERS
            if is_wanted:
                count = last - first + 1
                shape = (
                    is_short,
                    count == 1,
                    count == 2,
                    min(count, 16) / 8,
                    (end - start) / 45,
                    min(breaks, 2),
                )
                yield start, end, (*shape, first == 0, ends_sentence, is_break[first], is_break[last + 1])
