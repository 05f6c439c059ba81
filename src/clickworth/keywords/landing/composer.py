"""Stage two: write phrases a word at a time from the page's vocabulary, with a beam search."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clickworth.keywords.landing.network import Flags, Floats, Ints, Network, columns
from clickworth.keywords.landing.vocabulary import BANDS, BASE, MAX_LENGTH, Vocabulary

BEAM = 64
_LEAST_LOG_CHANCE = -9.0
_BARRED = -1e4


@dataclass(frozen=True)
class Step:
    """The choices open to some beginnings of one length. The last choice is to end the phrase."""

    beginnings: Floats
    """Features by beginning."""
    choices: Floats
    """Features by beginning and choice."""
    allowed: Flags

    @classmethod
    def after(cls, vocabulary: Vocabulary, begun: Ints) -> Self:
        count, length = begun.shape
        edge = len(vocabulary.words)
        padded = np.concatenate([np.full((count, 2), edge), begun], axis=1)
        last, before = padded[:, -1], padded[:, -2]
        kinds = vocabulary.company.shape[-1]
        company = np.zeros((count, edge + 1, 2 * kinds), np.float32)
        if length:
            each = vocabulary.company[begun]
            company[:, :edge, :kinds], company[:, :edge, kinds:] = each.min(1), each.max(1)
        earlier = vocabulary.pairs[:, :, _EARLIER][before] * (length > 1)
        on_page = _continuations(vocabulary, begun)
        holding = vocabulary.lines.T[begun].prod(1)
        in_lines = np.zeros((count, edge + 1, 2), np.float32)
        for i, bands in enumerate(_LINE_WEIGHTS):
            weighted = holding * (vocabulary.line_bands @ bands)
            in_lines[:, :edge, i], in_lines[:, edge, i] = weighted @ vocabulary.lines, weighted.sum(1)
        choices = np.concatenate(
            [vocabulary.pairs[last], earlier, company, np.log1p(on_page), np.log1p(in_lines)], axis=-1
        )
        return cls(
            _beginnings(vocabulary, begun, last, choices[:, edge]), choices, _allowed(vocabulary, begun)
        )


_EARLIER = [1, 7, 8, 9, 10]
_LINE_WEIGHTS = np.array([[1, 0.3, 0, 0], [0, 1, 1, 0.3]], np.float32)


def word_features(vocabulary: Vocabulary) -> Floats:
    """A row for each word, then one for the edge of the phrase."""
    features = np.zeros((len(vocabulary.words) + 1, vocabulary.features.shape[1] + 1), np.float32)
    features[:-1, :-1] = vocabulary.features
    features[-1, :-1] = vocabulary.features.mean(0)
    features[-1, -1] = 1
    return features


def phrase_numbers(vocabulary: Vocabulary, phrases: Ints) -> Ints:
    numbers: Ints = (vocabulary.stems[phrases] + 1) @ BASE ** np.arange(phrases.shape[1])[::-1]
    return numbers


def _continuations(vocabulary: Vocabulary, begun: Ints) -> Floats:
    """How often the page goes on from each beginning with each word, or stops there, by band."""
    length, edge = begun.shape[1], len(vocabulary.words)
    numbers, back = np.unique(phrase_numbers(vocabulary, begun), return_inverse=True)
    counts = np.zeros((len(numbers), edge + 1, BANDS), np.float32)

    def tally(heads: Ints, choices: Ints, bands: Ints) -> None:
        at = np.minimum(numbers.searchsorted(heads), len(numbers) - 1)
        found = numbers[at] == heads
        np.add.at(counts, (at[found], choices[found], bands[found]), 1)

    if length < MAX_LENGTH:
        longer = vocabulary.runs[length]
        tally(longer.phrases // BASE, longer.phrases % BASE - 1, longer.bands)
    if length:
        runs = vocabulary.runs[length - 1]
        ends = vocabulary.closes[runs.starts + length - 1]
        tally(runs.phrases[ends], np.full(ends.sum(), edge), runs.bands[ends])
    return counts[back][:, np.append(vocabulary.stems, edge)]


def _beginnings(vocabulary: Vocabulary, begun: Ints, last: Ints, ending: Floats) -> Floats:
    features = word_features(vocabulary)
    chances = vocabulary.chances[begun]
    core = vocabulary.chances[:, 1] * (vocabulary.stems == np.arange(len(vocabulary.stems)))
    lengths = np.zeros((len(begun), MAX_LENGTH + 1))
    lengths[:, begun.shape[1]] = 1
    return columns(
        lengths,
        chances.sum(1),
        chances.max(1, initial=0),
        chances.min(1, initial=1),
        core[vocabulary.stems[begun]].sum(1) / core.sum(),
        vocabulary.is_link[begun].sum(1),
        ending[:, -BANDS - 2 :],
        features[last],
    )


def _allowed(vocabulary: Vocabulary, begun: Ints) -> Flags:
    """No stem twice, and no linking word at an end or after another."""
    edge = len(vocabulary.words)
    allowed = np.ones((len(begun), edge + 1), bool)
    allowed[:, :edge] = (vocabulary.stems[begun, None] != vocabulary.stems).all(1)
    open_ended = vocabulary.is_link[begun[:, -1]] if begun.shape[1] else np.ones(len(begun), bool)
    allowed[open_ended] &= np.append(~vocabulary.is_link, False)
    if begun.shape[1] == MAX_LENGTH:
        allowed[:, :edge] = False
    return allowed


@dataclass(frozen=True)
class Drafts:
    words: Ints
    """A row for each phrase, filled out with the edge."""
    log_chances: Floats
    """Of each word given those before it, then of ending; filled out with zeros."""


def compose(vocabulary: Vocabulary, network: Network, beam: int = BEAM) -> Drafts:
    """The network's inputs are a word's features, a beginning's, and those of the two together."""
    edge = len(vocabulary.words)
    features = word_features(vocabulary)
    for_words, rest = np.split(network.weights[0], [features.shape[1]])
    by_word = features @ for_words + network.biases[0]
    begun, logs = np.zeros((1, 0), np.intp), np.zeros((1, 0), np.float32)
    words, log_chances = [], []
    while len(begun):
        step = Step.after(vocabulary, begun)
        for_beginnings, for_choices = np.split(rest, [step.beginnings.shape[1]])
        hidden = (step.choices.reshape(-1, len(for_choices)) @ for_choices).reshape(len(begun), edge + 1, -1)
        hidden += by_word
        hidden += (step.beginnings @ for_beginnings)[:, None]
        logits = network.finish(hidden.reshape(-1, hidden.shape[-1])).reshape(len(begun), -1)
        logits[~step.allowed] = _BARRED
        logits -= logits.max(1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(1, keepdims=True))

        ends, room = step.allowed[:, edge], MAX_LENGTH - begun.shape[1]
        words.append(np.hstack([begun, np.full((len(begun), room), edge)])[ends])
        log_chances.append(columns(logs, logits[:, edge], np.zeros((len(begun), room)))[ends])

        totals = np.where(step.allowed, logs.sum(1, keepdims=True) + logits, _BARRED)[:, :edge].ravel()
        open_ = np.flatnonzero(totals > _LEAST_LOG_CHANCE)
        which, word = np.divmod(open_[np.argsort(-totals[open_], kind="stable")[:beam]], edge)
        begun, logs = np.column_stack([begun[which], word]), columns(logs[which], logits[which, word])
    return Drafts(np.concatenate(words), np.concatenate(log_chances))
