"""Stage three: what tells whether a whole phrase is worth a bid, and whether it reads as a search."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from clickworth.keywords.landing.composer import Drafts
from clickworth.keywords.landing.network import Floats, Ints, columns
from clickworth.keywords.landing.reading import Reading, Zone
from clickworth.keywords.landing.runs import BANDS, MAX_LENGTH, Layout
from clickworth.keywords.landing.vocabulary import Vocabulary
from clickworth.keywords.landing.wording import is_well_formed
from clickworth.keywords.landing.words import Role
from clickworth.text.vectors import unit

MAX_CANDIDATES = 60
_NONE = 9
"""Above any feature, so that a minimum passes it by."""


class Verdict(IntEnum):
    """What the phrase network predicts."""

    GOOD = 0
    CORE = 1


@dataclass(frozen=True)
class Candidates:
    """One wording for each set of stems, likeliest first."""

    words: Ints
    lengths: Ints
    log_chances: Floats
    """Of that wording's steps."""
    chances: Floats
    """Of all wordings together."""
    holds: Floats
    """By phrase and vocabulary word: 1 at each of its stems, linking words aside."""

    def endings(self, layout: Layout) -> Floats:
        """`Layout.occurrences` of each phrase's last two words; zeros for a single word."""
        counts = np.zeros((len(self.words), BANDS + 3), np.float32)
        if len(several := np.flatnonzero(self.lengths > 1)):
            places = self.lengths[several, None] - np.array([2, 1], np.intp)
            counts[several] = layout.occurrences(self.words[several[:, None], places])
        return counts


def shortlist(reading: Reading, vocabulary: Vocabulary, drafts: Drafts) -> Candidates:
    edge, totals = vocabulary.edge, drafts.log_chances.sum(1)
    order = np.argsort(-totals, kind="stable")
    order = order[is_well_formed(reading, vocabulary, drafts.words[order])]
    stems = np.append(np.where(vocabulary.is_link, edge, vocabulary.layout.stems), edge)[drafts.words[order]]
    keys = np.sort(stems, axis=1) @ (edge + 1) ** np.arange(MAX_LENGTH)
    _, first, back = np.unique(keys, return_index=True, return_inverse=True)
    chances = np.bincount(back, np.exp(totals[order])).astype(np.float32) + np.float32(1e-9)
    kept = np.argsort(-chances, kind="stable")[:MAX_CANDIDATES]
    holds = np.zeros((len(kept), edge + 1), np.float32)
    np.put_along_axis(holds, stems[first[kept]], 1, axis=1)
    best = order[first[kept]]
    words = drafts.words[best]
    return Candidates(words, (words < edge).sum(1), drafts.log_chances[best], chances[kept], holds[:, :edge])


def describe_phrases(vocabulary: Vocabulary, candidates: Candidates) -> Floats:
    """The features of the phrase as a whole come first, then the many of its pairs and words."""
    words, lengths, logs, holds = (
        candidates.words,
        candidates.lengths,
        candidates.log_chances,
        candidates.holds,
    )
    each = np.arange(len(words))
    first, last = words[:, 0], words[each, lengths - 1]
    log_chance = np.log(candidates.chances)
    brand = holds @ vocabulary.in_brand.astype(np.float32)
    return columns(
        log_chance,
        log_chance - log_chance[0],
        log_chance - logs.sum(1).clip(-20),
        np.log1p(each),
        logs.min(1),
        logs[:, 0],
        logs[each, lengths],
        lengths[:, None] == np.arange(1, MAX_LENGTH + 1),
        lengths - holds.sum(1),
        brand == holds.sum(1),
        brand > 0,
        (brand > 0) & (brand < (vocabulary.in_brand & ~vocabulary.is_link).sum()),
        np.where(holds > 0, vocabulary.chances[:, Role.USED], 1).min(1),
        _against_summaries(vocabulary, holds),
        _on_page(vocabulary, candidates),
        _among_others(vocabulary, candidates),
        _fluency(vocabulary, words, lengths),
        _cohesion(vocabulary, words, lengths),
        _out_of_place(vocabulary, words, lengths),
        holds / holds.sum(1, keepdims=True) @ vocabulary.features[:-1],
        *(part[end] for end in (first, last) for part in (vocabulary.chances, vocabulary.kinds)),
    )


def _against_summaries(vocabulary: Vocabulary, holds: Floats) -> Floats:
    """How much of the phrase the title, the URL and the like hold, and how much of each the phrase holds."""
    once = (vocabulary.layout.stems == np.arange(vocabulary.edge)) & ~vocabulary.is_link
    offer = (once & ~vocabulary.in_brand).astype(np.float32)
    zones = vocabulary.in_zone[:, : Zone.HEADING] * offer[:, None]
    shared, sizes = holds @ zones, holds @ offer[:, None]
    worth = vocabulary.chances[:, Role.CORE, None] * zones
    return columns(
        (shared == sizes) & (sizes > 0),
        2 * shared / (sizes + zones.sum(0) + 1e-6),
        (shared == sizes) & (shared == zones.sum(0)) & (sizes > 0),
        holds @ worth / (worth.sum(0) + 0.1),
    )


def _out_of_place(vocabulary: Vocabulary, words: Ints, lengths: Ints) -> Floats:
    """The most that a word before the last is like a last word, and the like: "moving companies movers"."""
    traits = columns(vocabulary.chances, vocabulary.kinds)
    traits = np.vstack([traits, traits.min(0)])
    before_last = np.where(np.arange(MAX_LENGTH) < lengths[:, None] - 1, words, vocabulary.edge)
    return columns(traits[before_last.T].max(0), traits[:, : len(Role)][words.T[1:]].max(0))


def _on_page(vocabulary: Vocabulary, candidates: Candidates) -> Floats:
    """How often the page has the phrase, its first two words and its last two; and its words in one line."""
    layout, words, lengths = vocabulary.layout, candidates.words, candidates.lengths
    counts = np.zeros((len(lengths), 3, BANDS + 3), np.float32)
    for length in np.unique(lengths):
        these = lengths == length
        counts[these, 0] = layout.occurrences(words[these, :length])
    several = lengths > 1
    if several.any():
        counts[several, 1] = layout.occurrences(words[several, :2])
    counts[:, 2] = candidates.endings(layout)
    totals = counts[..., :BANDS].sum(2, keepdims=True)
    sizes = candidates.holds.sum(1, keepdims=True)
    whole = (candidates.holds @ layout.lines.T == sizes).astype(np.float32)
    once = (layout.stems == np.arange(vocabulary.edge)) & ~vocabulary.is_link
    filled = whole * sizes / np.maximum(layout.lines @ once.astype(np.float32), 1)
    return columns(
        np.log1p(counts[:, 0]),
        totals[..., 0] > 0,
        (counts[..., BANDS:] / (totals + 0.5)).reshape(len(lengths), -1),
        np.log1p(whole @ layout.line_bands),
        *((filled * band).max(1) for band in layout.line_bands.T),
    )


def _cohesion(vocabulary: Vocabulary, words: Ints, lengths: Ints) -> Floats:
    """The pair features at both edges and of the last two words, and their range inside the phrase."""
    edge, each = vocabulary.edge, np.arange(len(words))
    several = lengths[:, None] > 1

    def summary(features: Floats, present: np.ndarray) -> Floats:
        present = present[..., None]
        kept = features * present
        least = np.where(present, features, _NONE).min(1) * several
        return columns(least, kept.max(1), kept.sum(1) / np.maximum(present.sum(1), 1))

    pairs = vocabulary.pairs[words[:, :-1], words[:, 1:]]
    left, right = np.triu_indices(MAX_LENGTH, 1)
    return columns(
        vocabulary.pairs[edge, words[:, 0]],
        vocabulary.pairs[words[each, lengths - 1], edge],
        pairs[each, np.maximum(lengths - 2, 0)] * several,
        summary(pairs, np.arange(1, MAX_LENGTH) < lengths[:, None]),
        summary(vocabulary.company[words[:, left] % edge, words[:, right] % edge], right < lengths[:, None]),
    )


def _fluency(vocabulary: Vocabulary, words: Ints, lengths: Ints) -> Floats:
    """The language model's view of each step, of the ending, and of ending a word sooner."""
    if not vocabulary.fluency:
        return np.zeros((len(words), 0), np.float32)
    steps, endings = np.zeros((2, len(words), MAX_LENGTH + 1), np.float32)
    for length in range(1, lengths.max() + 1):
        these = np.flatnonzero(lengths >= length)
        logits = vocabulary.fluency(words[these, :length])
        endings[these, length] = logits[:, -1]
        longer = lengths[these] > length
        steps[these[longer], length] = logits[longer, words[these[longer], length % MAX_LENGTH]]
    each, places = np.arange(len(words)), np.arange(MAX_LENGTH + 1)
    inside = (places > 0) & (places < lengths[:, None])
    return columns(
        steps.sum(1),
        steps.sum(1) / np.maximum(lengths - 1, 1),
        np.where(inside, steps, 3).min(1),
        steps[:, 1],
        steps[each, lengths - 1],
        endings[each, lengths],
        endings[each, lengths - 1],
        (endings * inside).max(1),
    )


def _among_others(vocabulary: Vocabulary, candidates: Candidates) -> Floats:
    """Whether likelier phrases say the same, more or less."""
    holds, chances = candidates.holds, candidates.chances / candidates.chances.sum()
    sizes, shared = holds.sum(1), holds @ holds.T
    others = ~np.eye(len(holds), dtype=bool)
    within, around = ((shared == sizes[:, None]) & others) * chances, ((shared == sizes) & others) * chances
    overlap = shared / (sizes[:, None] + sizes - shared)
    earlier = np.tri(len(holds), k=-1, dtype=np.float32)
    share = chances @ holds
    core = vocabulary.chances[:, Role.CORE] * (share > 0)
    vectors = unit(holds @ vocabulary.vectors)
    alike = vectors @ vectors.T
    rarest = np.where(holds > 0, share, _NONE).min(1)
    return columns(
        np.log(columns(within.sum(1), around.sum(1), within.max(1), around.max(1)) + 1e-3),
        np.log(rarest + 1e-4),
        chances / rarest,
        holds @ share,
        holds @ core / (core.sum() + 1e-6),
        holds @ np.log((core + 0.01) / (1.01 - core)),
        *(columns(square @ chances, square[:, 0], (square * earlier).max(1)) for square in (overlap, alike)),
        np.full(len(holds), np.log(chances[0])),
    )
