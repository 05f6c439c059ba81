"""Stage two: write phrases a word at a time from the page's vocabulary, with a beam search."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clickworth.keywords.landing.network import Flags, Floats, Ints, Network, columns
from clickworth.keywords.landing.runs import BANDS, MAX_LENGTH
from clickworth.keywords.landing.vocabulary import Vocabulary
from clickworth.keywords.landing.words import Role

BEAMS = (12, 16, 10, 4, 1)
"""How many beginnings of each length are kept."""
_LEAST_LOG_CHANCE = -11.0
# A head start in the beam for what the page itself says, which seldom reads badly.
_QUOTED = 1.0
_BARRED = -1e4
_LINE_WEIGHTS = np.array([[1, 0.3, 0, 0], [0, 1, 1, 0.3]], np.float32)


@dataclass(frozen=True)
class Step:
    """The choices open to some beginnings of one length: each word, and last to end the phrase."""

    beginnings: Floats
    """Features by beginning."""
    choices: Floats
    """Features by beginning and choice."""
    quoted: Flags
    """Whether the page goes on like that."""
    allowed: Flags

    @classmethod
    def after(cls, vocabulary: Vocabulary, begun: Ints) -> Self:
        count, length = begun.shape
        edge, page = vocabulary.edge, vocabulary.on_page
        before, last = np.hstack([np.full((count, 2), edge), begun])[:, -2:].T
        continuations = vocabulary.layout.continuations(begun)
        evidence = np.log1p(np.concatenate([continuations, _in_lines(vocabulary, begun)], axis=-1))
        skipping = (page.prominence, page.one_apart, page.soon_after, page.soon_before, page.linked)
        earlier = np.stack([square[before] for square in skipping], axis=-1) * np.float32(length > 1)
        parts = [vocabulary.pairs[last], earlier, _with_all_words(vocabulary, begun), evidence]
        return cls(
            columns(_progress(vocabulary, begun), evidence[:, edge], vocabulary.features[last]),
            np.concatenate(parts, axis=-1),
            continuations @ np.ones(BANDS, np.float32) > 0,
            _allowed(vocabulary, begun),
        )


def _in_lines(vocabulary: Vocabulary, begun: Ints) -> Floats:
    """How many lines hold the whole beginning and the choice."""
    layout = vocabulary.layout
    holding = layout.lines.T[begun].prod(1)
    counts = np.empty((len(begun), vocabulary.edge + 1, len(_LINE_WEIGHTS)), np.float32)
    for i, bands in enumerate(_LINE_WEIGHTS):
        weighted = holding * (layout.line_bands @ bands)
        counts[:, :-1, i], counts[:, -1, i] = weighted @ layout.lines, weighted.sum(1)
    return counts


def _with_all_words(vocabulary: Vocabulary, begun: Ints) -> Floats:
    """The choice's weakest and strongest tie to a word so far, and the language model's view of it."""
    kinds = vocabulary.company.shape[-1]
    features = np.zeros((len(begun), vocabulary.edge + 1, 2 * kinds + 2), np.float32)
    if begun.shape[1]:
        each = vocabulary.company[begun.T]
        features[:, :-1, :kinds], features[:, :-1, kinds:-2] = each.min(0), each.max(0)
        if vocabulary.fluency:
            logits = vocabulary.fluency(begun)
            features[:, :-1, -2], features[:, -1, -1] = logits[:, :-1], logits[:, -1]
    return features


def _progress(vocabulary: Vocabulary, begun: Ints) -> Floats:
    chances, stems = vocabulary.chances[begun], vocabulary.layout.stems
    core = vocabulary.chances[:, Role.CORE] * (stems == np.arange(len(stems))) + 1e-6
    return columns(
        np.tile(np.arange(MAX_LENGTH + 1) == begun.shape[1], (len(begun), 1)),
        chances.sum(1),
        chances.max(1, initial=0),
        chances.min(1, initial=1),
        core[stems[begun]].sum(1) / core.sum(),
        vocabulary.is_link[begun].sum(1),
    )


def _allowed(vocabulary: Vocabulary, begun: Ints) -> Flags:
    """No stem twice, and no linking word at an end."""
    count, length = begun.shape
    stems, is_link = vocabulary.layout.stems, vocabulary.is_link
    if not length:
        return np.tile(np.append(~is_link, False), (count, 1))
    last = begun[:, -1]
    used = np.zeros((count, len(stems)), bool)
    np.put_along_axis(used, stems[begun], True, axis=1)
    words = ~used[:, stems] & (length < MAX_LENGTH)
    if vocabulary.fluency:
        words &= ~(is_link[last, None] & is_link)
    else:
        # Nothing knows this language's grammar, so words follow one another only as they do on the page.
        words &= (vocabulary.on_page.exact_seen[last, :-1] > 0) | vocabulary.in_brand[last, None] & ~is_link
    return np.column_stack([words, ~is_link[last]])


@dataclass(frozen=True)
class Drafts:
    words: Ints
    """A row for each phrase, filled out with the edge."""
    log_chances: Floats
    """Of each word given those before it, then of ending; filled out with zeros."""


def compose(vocabulary: Vocabulary, network: Network) -> Drafts:
    edge = vocabulary.edge
    # The first layer's inputs are a word's features, a beginning's, and those of the two together.
    for_words, rest = np.split(network.weights[0], [vocabulary.features.shape[1]])
    by_word = vocabulary.features @ for_words + network.biases[0]
    begun, logs = np.zeros((1, 0), np.intp), np.zeros((1, 0), np.float32)
    words, log_chances = [], []
    for beam in (*BEAMS, 0):
        step = Step.after(vocabulary, begun)
        logits = _log_chances(step, network, by_word, rest)
        ends, room = step.allowed[:, edge], MAX_LENGTH - begun.shape[1]
        words.append(np.hstack([begun, np.full((len(begun), room), edge)])[ends])
        log_chances.append(columns(logs, logits[:, edge], np.zeros((len(begun), room)))[ends])

        promise = (logs.sum(1, keepdims=True) + logits + _QUOTED * step.quoted)[:, :edge].ravel()
        open_ = np.flatnonzero(promise > _LEAST_LOG_CHANCE)
        which, word = np.divmod(open_[np.argsort(-promise[open_], kind="stable")[:beam]], edge)
        if not len(word):
            break
        begun, logs = np.column_stack([begun[which], word]), columns(logs[which], logits[which, word])
    return Drafts(np.concatenate(words), np.concatenate(log_chances))


def _log_chances(step: Step, network: Network, by_word: Floats, weights: Floats) -> Floats:
    for_beginnings, for_choices = np.split(weights, [step.beginnings.shape[1]])
    hidden = (step.choices.reshape(-1, len(for_choices)) @ for_choices).reshape(*step.allowed.shape, -1)
    hidden += by_word
    hidden += (step.beginnings @ for_beginnings)[:, None]
    logits = network.finish(hidden.reshape(step.allowed.size, -1)).reshape(step.allowed.shape)
    logits[~step.allowed] = _BARRED
    logits -= logits.max(1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(1, keepdims=True))
    logits[~step.allowed] = _BARRED
    return logits
