"""Stage three: judge whole phrases, each against the page and against the others."""

from dataclasses import dataclass

import numpy as np

from clickworth.keywords.landing.composer import Drafts, phrase_numbers, word_features
from clickworth.keywords.landing.network import Floats, Ints, columns
from clickworth.keywords.landing.vocabulary import BANDS, MAX_LENGTH, Vocabulary
from clickworth.text.vectors import unit

MAX_CANDIDATES = 200


@dataclass(frozen=True)
class Candidates:
    """One wording for each set of stems, likeliest first."""

    words: Ints
    log_chances: Floats
    """Of that wording's steps."""
    chances: Floats
    """Of all wordings together."""
    holds: Floats
    """By phrase and vocabulary word: 1 at the first word of each stem in it, linking words aside."""


def merge_variants(vocabulary: Vocabulary, drafts: Drafts) -> Candidates:
    edge = len(vocabulary.words)
    totals = drafts.log_chances.sum(1)
    order = np.argsort(-totals, kind="stable")
    stems = np.append(np.where(vocabulary.is_link, edge, vocabulary.stems), edge)[drafts.words[order]]
    keys = np.sort(stems, axis=1) @ (edge + 1) ** np.arange(MAX_LENGTH)
    _, first, back = np.unique(keys, return_index=True, return_inverse=True)
    chances = np.bincount(back, np.exp(totals[order])).astype(np.float32)
    kept = np.argsort(-chances, kind="stable")[:MAX_CANDIDATES]
    holds = np.zeros((len(kept), edge + 1), np.float32)
    np.put_along_axis(holds, stems[first[kept]], 1, axis=1)
    best = order[first[kept]]
    return Candidates(drafts.words[best], drafts.log_chances[best], chances[kept], holds[:, :edge])


def describe_phrases(vocabulary: Vocabulary, candidates: Candidates) -> Floats:
    words, logs = candidates.words, candidates.log_chances
    lengths = (words < len(vocabulary.words)).sum(1)
    each = np.arange(len(words))
    features = word_features(vocabulary)
    mean = candidates.holds / candidates.holds.sum(1, keepdims=True)
    weakest = np.where(candidates.holds > 0, vocabulary.chances[:, 0], 2).argmin(1)
    log_chance = np.log(candidates.chances + 1e-9)
    return columns(
        log_chance,
        log_chance - log_chance[0],
        log_chance - logs.sum(1).clip(-20),
        np.log1p(each),
        logs.min(1),
        logs[:, 0],
        logs[each, lengths],
        np.eye(MAX_LENGTH + 1)[lengths],
        lengths - candidates.holds.sum(1),
        _on_page(vocabulary, candidates, lengths),
        _cohesion(vocabulary, words, lengths),
        _among_others(vocabulary, candidates),
        mean @ vocabulary.features,
        features[weakest],
        vocabulary.chances[words[:, 0]],
        vocabulary.chances[words[each, lengths - 1]],
    )


def _on_page(vocabulary: Vocabulary, candidates: Candidates, lengths: Ints) -> Floats:
    """How often the page has the phrase as it stands, whole, and spread over one line."""
    counts = np.zeros((len(lengths), BANDS + 3), np.float32)
    for length in np.unique(lengths):
        these, runs = np.flatnonzero(lengths == length), vocabulary.runs[length - 1]
        same = phrase_numbers(vocabulary, candidates.words[these, :length])[:, None] == runs.phrases
        opens, closes = vocabulary.opens[runs.starts], vocabulary.closes[runs.starts + length - 1]
        counts[these] = same @ columns(np.eye(BANDS)[runs.bands], opens, closes, opens & closes)
    total = counts[:, :BANDS].sum(1, keepdims=True)
    sizes = candidates.holds.sum(1, keepdims=True)
    held = candidates.holds @ vocabulary.lines.T
    content = vocabulary.lines @ (
        (vocabulary.stems == np.arange(len(vocabulary.stems))) & ~vocabulary.is_link
    )
    filled = (held == sizes) * sizes / np.maximum(content, 1)
    best_fill = [(filled * band).max(1) for band in vocabulary.line_bands.T]
    return columns(
        np.log1p(counts),
        total > 0,
        counts[:, BANDS:] / (total + 0.5),
        np.log1p((held == sizes) @ vocabulary.line_bands),
        *best_fill,
    )


def _cohesion(vocabulary: Vocabulary, words: Ints, lengths: Ints) -> Floats:
    """The pair features at both edges, and the least and mean of those inside."""
    edge, each = len(vocabulary.words), np.arange(len(words))
    inside = (np.arange(1, MAX_LENGTH) < lengths[:, None])[..., None]
    pairs = vocabulary.pairs[words[:, :-1], words[:, 1:]]
    left, right = np.triu_indices(MAX_LENGTH, 1)
    both = (right < lengths[:, None])[..., None]
    company = vocabulary.company[words[:, left] % edge, words[:, right] % edge]
    several = lengths[:, None] > 1
    return columns(
        vocabulary.pairs[edge, words[:, 0], :6],
        vocabulary.pairs[words[each, lengths - 1], edge, :6],
        pairs[each, np.maximum(lengths - 2, 0)] * several,
        np.where(inside, pairs, 9).min(1) * several,
        (pairs * inside).sum(1) / np.maximum(inside.sum(1), 1),
        np.where(both, company, 9).min(1) * several,
        (company * both).sum(1) / np.maximum(both.sum(1), 1),
    )


def _among_others(vocabulary: Vocabulary, candidates: Candidates) -> Floats:
    """Whether likelier phrases say the same, more or less."""
    holds, chances = candidates.holds, candidates.chances / candidates.chances.sum()
    sizes, shared = holds.sum(1), holds @ holds.T
    others = ~np.eye(len(holds), dtype=bool)
    within, around = (shared == sizes[:, None]) & others, (shared == sizes) & others
    overlap = shared / (sizes[:, None] + sizes - shared)
    earlier = np.tri(len(holds), k=-1, dtype=bool)
    share = chances @ holds
    core = vocabulary.chances[:, 1] * (share > 0)
    vectors = unit(holds @ vocabulary.vectors)
    alike = vectors @ vectors.T
    rarest = np.where(holds > 0, share, 2).min(1)
    return columns(
        np.log(within @ chances + 1e-3),
        np.log(around @ chances + 1e-3),
        np.log((within * chances).max(1) + 1e-3),
        np.log((around * chances).max(1) + 1e-3),
        overlap @ chances,
        overlap[:, 0],
        (overlap * earlier).max(1),
        np.log(rarest + 1e-4),
        chances / (rarest + 1e-9),
        holds @ share,
        holds @ core / (core.sum() + 1e-6),
        holds @ np.log((core + 0.01) / (1.01 - core)),
        alike @ chances,
        alike[:, 0],
        (alike * earlier).max(1),
        np.full(len(holds), np.log(chances[0])),
    )
