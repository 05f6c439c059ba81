"""Stage one: what tells whether a word of the page belongs in a keyword."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from clickworth.keywords.landing.lexicon import DIMENSIONS, STEPS, Lexicon
from clickworth.keywords.landing.network import Floats, Ints, columns
from clickworth.keywords.landing.reading import Gap, Reading, Zone
from clickworth.pages import Page
from clickworth.text.tagging import ADJECTIVE, ADVERB, GERUND, NOUN, PARTICIPLE, VERB, word_tag
from clickworth.text.vectors import embed, unit


class Role(IntEnum):
    """What the word network predicts: a part in any keyword, then the share of keywords with that part."""

    USED = 0
    CORE = 1
    FIRST = 2
    LAST = 3
    SHARE = 4
    FIRST_SHARE = 5
    LAST_SHARE = 6


Usage = Mapping[str, Floats]
"""By word: how many labelled sites had it, had it near the top, and gave it each Role up to LAST."""
_UNSEEN = np.zeros(2 + Role.SHARE, np.float32)
_SITES = 3000
_ENDINGS = ("s", "ing", "ed", "ly")
_TAGS = np.array([NOUN, ADJECTIVE, VERB, GERUND, PARTICIPLE, ADVERB])
_SUMMARIES = (Zone.TITLE_START, Zone.TITLE_REST, Zone.H1, Zone.URL, Zone.DESCRIPTION)
# Kept faint, since a network can tell single words apart by the neighbour vectors and learn them by heart.
_FAINT = np.float32(300)
# Beyond these many words of text, and of headings, a later first mention counts no worse.
_LATE, _LATE_HEADING = 600, 120
_KEPT_SPELLINGS = 50_000
_spellings: dict[str, Floats] = {}
PROMINENCE = np.array([4, 2, 3, 2, 1.5, 1.5, 0.7, 0.5, 0.5, 0.5, 0.15], np.float32)
"""How much a mention in each Zone says about the offer."""


@dataclass(frozen=True)
class Words:
    """A row for each word of a Reading. Outside English, rows and vectors are zeros."""

    features: Floats
    kinds: Floats
    """Those features that say what sort of word it is, however much it matters."""
    by_zone: Floats
    rows: Ints
    """In the lexicon."""
    vectors: Floats


def describe_words(page: Page, reading: Reading, lexicon: Lexicon | None, usage: Usage) -> Words:
    """Without a lexicon, only from what means the same in every language."""
    count = len(reading.words)
    cells = np.bincount(reading.tokens * len(Zone) + reading.zones, minlength=count * len(Zone))
    by_zone = cells.reshape(count, len(Zone)).astype(np.float32)
    kinds = columns(by_zone[:, Zone.BRAND] > 0, _neighbours(reading, by_zone), _shapes(reading))
    page_type = [len(page.products) == 1, len(page.products) > 1, len(page.places) > 0]
    standing = columns(_mentions(reading, by_zone), _positions(reading), np.tile(page_type, (count, 1)))
    if lexicon is None:
        nothing = np.zeros((count, 1), np.float32)
        return Words(columns(kinds, standing), kinds, by_zone, np.zeros(count, np.intp), nothing)
    rows = lexicon.find(reading.words)
    vectors, forms = np.hsplit(_spelling_features(reading.words), [DIMENSIONS])
    used = np.array([usage.get(word, _UNSEEN) for word in reading.words])
    kinds = columns(kinds, _case(reading), forms, lexicon.traits[rows] / np.float32(STEPS))
    features = columns(
        kinds,
        standing,
        lexicon.as_left[rows] / _FAINT,
        lexicon.as_right[rows] / _FAINT,
        np.log1p(used[:, :3]),
        np.log((used[:, 2:] + 0.1) / (used[:, 1:2] + 2)),
        _topicality(reading, by_zone, vectors, rarity=np.log(_SITES / (1 + used[:, 0]))),
    )
    return Words(features, kinds, by_zone, rows, vectors)


def _mentions(reading: Reading, by_zone: Floats) -> Floats:
    """Where and how often the page has the stem, and this spelling's share of that."""
    stems = reading.stems[reading.tokens]
    cells = np.bincount(stems * len(Zone) + reading.zones, minlength=by_zone.size)
    by_stem = cells.reshape(by_zone.shape)[reading.stems].astype(np.float32)
    prominence = np.log1p(by_stem) @ PROMINENCE
    content = prominence * ~reading.is_stop
    total = by_stem.sum(1)

    def first_place(among: Ints, latest: int) -> Ints:
        places = np.full(len(by_zone), latest)
        np.minimum.at(places, among[:latest], np.arange(len(among[:latest])))
        return places[reading.stems]

    return columns(
        np.log1p(by_stem),
        (by_stem > 0) / np.sqrt(by_zone.sum(0) + 1),
        (by_stem > 0).sum(1),
        np.log(total),
        np.log(total / len(stems)),
        np.log1p(prominence),
        prominence / (content.max() + 1),
        np.log1p(len(content) - np.sort(content).searchsorted(prominence, "right")),
        np.log(first_place(stems[reading.zones >= Zone.LEAD], _LATE) + 10),
        np.log(first_place(stems[reading.zones == Zone.HEADING], _LATE_HEADING) + 5),
        by_zone.sum(1) / total,
        (by_zone @ PROMINENCE) / (by_stem @ PROMINENCE),
    )


def _positions(reading: Reading) -> Floats:
    """Where the stem first stands in each summary, and in its chunk: a run between stop words or marks."""
    stop = reading.is_stop[reading.tokens]
    chunks = ((reading.gaps[:-1] > Gap.SPACE) | np.roll(stop, 1) | stop).cumsum() - 1
    sizes = np.bincount(chunks)
    ends_chunk = sizes.cumsum()[chunks] - np.arange(len(chunks)) == 1
    places = []
    for zone in _SUMMARIES:
        at = np.flatnonzero((reading.zones == zone) & ~stop)
        order, chunk = np.arange(len(at)), chunks[at]
        marks = columns(
            1 / (1 + order / 3), 1 / (len(at) - order), chunk == chunk[:1], ends_chunk[at], 1 / sizes[chunk]
        )
        stems, first = np.unique(reading.stems[reading.tokens[at]], return_index=True)
        place = np.zeros((len(reading.words), marks.shape[1]), np.float32)
        place[stems] = marks[first]
        places.append(place)
    return columns(*places)[reading.stems]


def _neighbours(reading: Reading, by_zone: Floats) -> Floats:
    """What tends to stand before and after the word."""
    tokens, gaps = reading.tokens, reading.gaps
    stop, link = reading.is_stop[tokens], reading.is_link[tokens]
    joined = gaps <= Gap.SPACE
    lines = (gaps[:-1] == Gap.LINE).cumsum()
    weight = np.log1p(by_zone) @ PROMINENCE * ~reading.is_stop
    weight = (weight / (weight.max() + 1e-6))[tokens]
    before, after = np.roll(weight, 1) * joined[:-1], np.roll(weight, -1) * joined[1:]
    beside_prominent = [before, after, np.roll(before, 1) * joined[:-1], np.roll(after, -1) * joined[1:]]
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
    ]
    sums = columns(*(np.bincount(tokens, sign) for sign in [*signs, *beside_prominent]))
    return columns(sums / (by_zone.sum(1, keepdims=True) + 0.5), np.log1p(sums[:, len(signs) :]))


def _shapes(reading: Reading) -> Floats:
    label, words = reading.domain, reading.words
    lengths = np.fromiter(map(len, words), np.intp)
    return columns(
        reading.is_stop,
        reading.is_link,
        np.minimum(lengths, 6),
        np.fromiter(map(str.isdigit, words), bool),
        np.fromiter(map(str.isalpha, words), bool),
        np.fromiter(map(label.__contains__, words), bool) * (lengths > 1) * lengths / (len(label) + 1),
        np.bincount(reading.tokens, reading.capitals == 2) / np.bincount(reading.tokens),
    )


def _case(reading: Reading) -> Floats:
    inside = (reading.gaps[:-1] <= Gap.COMMA) & (reading.zones >= Zone.DESCRIPTION)
    lower = np.bincount(reading.tokens, inside & (reading.capitals == 0))
    capital = np.bincount(reading.tokens, inside & (reading.capitals > 0))
    return columns(np.log1p(lower), (capital + 0.5) / (capital + lower + 1))


def _spelling_features(words: list[str]) -> Floats:
    """Each word's vector, endings and part of speech. Words recur from page to page, so they are kept."""
    rows = {word: _spellings.get(word) for word in words}
    if new := [word for word, row in rows.items() if row is None]:
        endings = np.array([[word.endswith(ending) for ending in _ENDINGS] for word in new])
        tags = np.array([word_tag(word) for word in new])
        found = dict(zip(new, columns(embed(new, DIMENSIONS), endings, tags[:, None] == _TAGS), strict=True))
        rows |= found
        if len(_spellings) > _KEPT_SPELLINGS:
            _spellings.clear()
        _spellings.update(found)
    return np.array(list(rows.values()))


def _topicality(reading: Reading, by_zone: Floats, vectors: Floats, rarity: Floats) -> Floats:
    """How near the word's meaning is to the title's, the description's and the page's."""
    content = ~reading.is_stop & (by_zone[:, Zone.BRAND] == 0)
    weights = columns(
        by_zone[:, Zone.TITLE_START] + by_zone[:, Zone.H1] / 2,
        by_zone[:, Zone.TITLE_REST] + by_zone[:, Zone.DESCRIPTION],
        np.log1p(by_zone) @ PROMINENCE,
    )
    weights *= (content * np.maximum(rarity, 0.5))[:, None]
    overall = weights[:, -1]
    leading = np.argsort(-overall, kind="stable")[:8]
    nearest = vectors @ vectors[leading].T
    nearest[reading.stems[:, None] == reading.stems[leading]] = 0
    return columns(
        vectors @ unit(weights.T @ vectors).T,
        nearest.max(1),
        nearest.mean(1),
        overall / (overall.max() + 1e-6),
    )
