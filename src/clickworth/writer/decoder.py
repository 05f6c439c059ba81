"""Keywords written word by word by the decoder, which copies from the page or adds everyday words."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from clickworth.writer.model import EncodedPage
from clickworth.writer.windows import Floats, body_lines, head_lines
from clickworth.writer.words import END, MARKERS, UNKNOWN, page_words, step_features, word_states

LONGEST_KEYWORD = 6
_NEVER = -1e4
_FAINTEST = -10.0
"""The search gives up a keyword whose log chance falls below this."""

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Decoded:
    steps: tuple[float, ...]
    """The log chance of each word after those before it, and last that of ending there."""
    state: Floats
    """The decoder's hidden state after the last word."""

    @property
    def log_chance(self) -> float:
        return sum(self.steps)


class KeywordDecoder:
    """The decoder, set to one page. It numbers the vocabulary's words first, and the page's after them."""

    def __init__(self, encoded: EncodedPage) -> None:
        page, self._model = encoded.page, encoded.model
        vocabulary = self._model.vocabulary
        self.page_words = found = page_words(
            encoded.windows[0], head_lines(page) + body_lines(page), vocabulary
        )
        self._size = len(vocabulary.words)
        self._words = vocabulary.words + found.words
        self._numbers = vocabulary.ids | {word: self._size + n for n, word in enumerate(found.words)}
        self._stems = np.concatenate([np.full(self._size, -1), found.stems])
        self._is_copied_instead = found.ids[found.ids != UNKNOWN]
        if found.words:
            context = word_states(found, encoded.states(0))
            self._vectors, keys, attention, topic = self._model.run(
                "remember", ids=found.ids, features=found.features, context=context[:-1], page=context[-1]
            )
            self._memory = {"keys": keys, "attention": attention, "topic": topic}

    def search(self, marker: int, width: int, given: Iterable[Phrase] = ()) -> dict[Phrase, Decoded]:
        """Find the likeliest keywords by beam search, and score those `given`, however unlikely.

        `marker` asks for any keyword, or for the core offer.
        """
        if not self.page_words.words:
            return {}
        wanted: dict[tuple[int, ...], list[Phrase]] = {}
        for phrase in given:
            numbers = tuple(self._numbers.get(word, UNKNOWN) for word in phrase[:LONGEST_KEYWORD])
            wanted.setdefault(numbers, []).append(phrase)
        found: dict[Phrase, Decoded] = {}
        prefixes: list[tuple[int, ...]] = [()]
        steps = np.zeros((1, 0), np.float32)
        inputs = self._start(marker)
        for length in range(LONGEST_KEYWORD + 1):
            stems = self._stems[np.array(prefixes, np.int64).reshape(len(prefixes), length)]
            pairs = step_features(self.page_words, np.pad(stems, ((0, 0), (2, 0)), constant_values=-2))
            state, logits, hidden = self._model.run("step", pairs=pairs, **inputs, **self._memory)
            chances, totals = self._log_chances(logits), steps.sum(1)
            for row, prefix in enumerate(prefixes):
                if prefix in wanted or (prefix and totals[row] + chances[row, END] > _FAINTEST):
                    decoded = Decoded((*steps[row].tolist(), float(chances[row, END])), hidden[row])
                    phrases = wanted.get(prefix) or [tuple(self._words[number] for number in prefix)]
                    found |= dict.fromkeys(phrases, decoded)
            rows = {prefix: row for row, prefix in enumerate(prefixes)}
            moves = _best_moves(chances, totals, width) | {
                (rows[phrase[:length]], phrase[length]) for phrase in wanted if len(phrase) > length
            }
            if not moves or length == LONGEST_KEYWORD:
                break
            parents, words = np.array(sorted(moves)).T
            prefixes = [(*prefixes[parent], word) for parent, word in sorted(moves)]
            steps = np.column_stack([steps[parents], chances[parents, words]])
            inputs = self._inputs(state[parents], words, pairs[parents, (words - self._size).clip(0)])
        return found

    def _start(self, marker: int) -> dict[str, np.ndarray]:
        no_pair = step_features(self.page_words, np.array([[-2, -2]]))[:, 0]
        return self._inputs(np.zeros_like(self._vectors[:1]), np.array([marker]), no_pair)

    def _inputs(self, state: Floats, words: np.ndarray, pair: Floats) -> dict[str, np.ndarray]:
        is_copied = (words >= self._size)[:, None].astype(np.float32)
        return {
            "state": state,
            "ids": words.clip(max=self._size - 1).astype(np.int64),
            "copied": self._vectors[(words - self._size).clip(0)],
            "is_copied": is_copied,
            "pair": pair * is_copied,
        }

    def _log_chances(self, logits: Floats) -> Floats:
        logits[:, self._is_copied_instead] = _NEVER
        logits -= logits.max(1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(1, keepdims=True))
        return logits


def _best_moves(chances: Floats, totals: Floats, width: int) -> set[tuple[int, int]]:
    """The likeliest ways to go on, each as the row of a prefix and the number of a word."""
    rows, words = np.divmod(np.flatnonzero(chances > (_FAINTEST - totals)[:, None]), chances.shape[1])
    rows, words = rows[words >= len(MARKERS)], words[words >= len(MARKERS)]
    best = np.argsort(-(totals[rows] + chances[rows, words]), kind="stable")[:width]
    return set(zip(rows[best].tolist(), words[best].tolist(), strict=True))
