"""Stage one: how likely each word of the page is to stand in a keyword."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from clickworth.keywords.landing.brand import domain_label
from clickworth.keywords.landing.lexicon import STEPS, Lexicon
from clickworth.keywords.landing.network import Floats, Ints, columns
from clickworth.keywords.landing.reading import Gap, Reading, Zone
from clickworth.text.vectors import embed, unit

DIMENSIONS = 128
ROLES = ("used", "core", "first", "last")
"""What the word network predicts, and what `Usage` counts after the number of sites."""
Usage = Mapping[str, Floats]
"""By word: the number of labelled sites that had it, that had it near the top, and that gave it each role."""
_UNSEEN = np.zeros(2 + len(ROLES), np.float32)
_ENDINGS = ("s", "ing", "ed", "ly")
# How much a mention in each Zone says about the offer.
PROMINENCE = np.array([4, 2, 3, 2, 1.5, 1.5, 0.7, 0.5, 0.5, 0.5, 0.15], np.float32)


@dataclass(frozen=True)
class Words:
    """A row for each word of a Reading. Outside English, rows and vectors are zeros."""

    features: Floats
    rows: Ints
    """In the lexicon."""
    vectors: Floats


def describe_words(reading: Reading, url: str, lexicon: Lexicon | None, usage: Usage) -> Words:
    """Without a lexicon, only from what means the same in every language."""
    count = len(reading.words)
    by_zone = np.bincount(reading.tokens * len(Zone) + reading.zones, minlength=count * len(Zone))
    by_zone = by_zone.reshape(count, len(Zone)).astype(np.float32)
    by_stem = _per_stem(reading, by_zone)
    neutral = columns(
        _mentions(reading, by_zone, by_stem), _neighbours(reading, by_zone), _shapes(reading, url)
    )
    if lexicon is None:
        return Words(neutral, np.zeros(count, np.intp), np.zeros((count, 1), np.float32))
    rows = lexicon.find([word.replace("'", "") for word in reading.words])
    vectors = embed(reading.words, DIMENSIONS)
    used = np.array([usage.get(word, _UNSEEN) for word in reading.words])
    features = columns(
        neutral,
        _english_shapes(reading),
        lexicon.traits[rows] / STEPS,
        np.log1p(used[:, :3]),
        np.log((used[:, 2:] + 0.1) / (used[:, 1:2] + 2)),
        _topicality(reading, by_zone, vectors, np.log(300 / (1 + used[:, 0]))),
    )
    return Words(features, rows, vectors)


def _per_stem(reading: Reading, values: Floats) -> Floats:
    """For each word, the sum of the rows of all words with its stem."""
    width = values.shape[1]
    cells = (reading.stems[:, None] * width + np.arange(width)).ravel()
    return np.bincount(cells, values.ravel()).reshape(-1, width)[reading.stems].astype(np.float32)


def _mentions(reading: Reading, by_zone: Floats, by_stem: Floats) -> Floats:
    """Where and how often, for the stem; and this spelling's share of it."""
    sizes = by_zone.sum(0)
    prominence = np.log1p(by_stem) @ PROMINENCE
    content = prominence * ~reading.is_stop
    total = by_stem.sum(1)
    first = np.full(len(by_zone), len(reading.tokens))
    text = np.flatnonzero(reading.zones >= Zone.LEAD)
    np.minimum.at(first, reading.stems[reading.tokens[text]], np.arange(len(text)))
    heading = np.full(len(by_zone), 200)
    headed = reading.tokens[reading.zones == Zone.HEADING]
    np.minimum.at(heading, reading.stems[headed], np.arange(len(headed)))
    return columns(
        np.log1p(by_stem),
        (by_stem > 0) / np.sqrt(sizes + 1),
        (by_stem > 0).sum(1),
        np.log(total),
        np.log(total / len(reading.tokens)),
        np.log1p(prominence),
        prominence / (content.max() + 1),
        np.log1p(len(content) - np.sort(content).searchsorted(prominence, "right")),
        np.log(np.minimum(first[reading.stems], 1500) + 10),
        np.log(heading[reading.stems] + 5),
        by_zone.sum(1) / total,
        (by_zone @ PROMINENCE) / (by_stem @ PROMINENCE),
    )


def _neighbours(reading: Reading, by_zone: Floats) -> Floats:
    """What tends to stand before and after the word."""
    tokens, gaps = reading.tokens, reading.gaps
    stop, link = reading.is_stop[tokens], reading.is_link[tokens]
    joined = gaps <= Gap.SPACE
    lines = (gaps[:-1] == Gap.LINE).cumsum()
    weight = np.log1p(by_zone) @ PROMINENCE * ~reading.is_stop
    weight = (weight / (weight.max() + 1e-6))[tokens]
    before, after = np.roll(weight, 1) * joined[:-1], np.roll(weight, -1) * joined[1:]
    signs = [
        gaps[:-1] == Gap.GLUE,
        gaps[1:] == Gap.GLUE,
        gaps[:-1] >= Gap.STOP,
        gaps[1:] >= Gap.STOP,
        (gaps[:-1] == Gap.COMMA) | (gaps[1:] == Gap.COMMA),
        np.roll(stop, 1) & joined[:-1],
        np.roll(stop, -1) & joined[1:],
        np.roll(link, -1) & joined[1:],
        np.bincount(lines)[lines] <= 6,
        before,
        after,
        np.roll(before, 1) * joined[:-1],
        np.roll(after, -1) * joined[1:],
    ]
    sums = np.column_stack([np.bincount(tokens, sign) for sign in signs])
    return columns(sums / (by_zone.sum(1, keepdims=True) + 0.5), np.log1p(sums[:, -4:]))


def _shapes(reading: Reading, url: str) -> Floats:
    label = domain_label(url)
    words = reading.words
    lengths = np.fromiter(map(len, words), np.intp)
    return columns(
        reading.is_stop,
        reading.is_link,
        np.minimum(lengths, 6),
        np.array([word.isdigit() for word in words]),
        np.array([word.isalpha() for word in words]),
        np.array([word in label for word in words]) * (lengths > 1) * lengths / (len(label) + 1),
        np.bincount(reading.tokens, reading.capitals == 2) / np.bincount(reading.tokens),
    )


def _english_shapes(reading: Reading) -> Floats:
    tokens = reading.tokens
    inside = (reading.gaps[:-1] <= Gap.COMMA) & (reading.zones >= Zone.DESCRIPTION)
    lower, capital = (
        np.bincount(tokens, inside & case) for case in (reading.capitals == 0, reading.capitals > 0)
    )
    endings = [np.array([word.endswith(ending) for word in reading.words]) for ending in _ENDINGS]
    return columns(np.log1p(lower), (capital + 0.5) / (capital + lower + 1), *endings)


def _topicality(reading: Reading, by_zone: Floats, vectors: Floats, rarity: Floats) -> Floats:
    """How near the word's meaning is to the title's, the description's and the page's."""
    content = ~reading.is_stop & (by_zone[:, Zone.BRAND] == 0)
    weights = columns(
        by_zone[:, Zone.TITLE_START] + by_zone[:, Zone.H1] / 2,
        by_zone[:, Zone.TITLE_REST] + by_zone[:, Zone.DESCRIPTION],
        np.log1p(by_zone) @ PROMINENCE,
    )
    weights *= (content * np.maximum(rarity, 0.5))[:, None]
    leading = np.argsort(-weights[:, 2], kind="stable")[:8]
    nearest = vectors @ vectors[leading].T
    nearest[reading.stems[:, None] == reading.stems[leading]] = 0
    return columns(
        vectors @ unit(weights.T @ vectors).T,
        nearest.max(1),
        nearest.mean(1),
        weights[:, 2] / (weights[:, 2].max() + 1e-6),
    )
