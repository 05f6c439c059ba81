"""A small model of whether a line's words only restate its page, or add something to it.

It gives each word the chance that a careful writer would use it, and multiplies those. "Shop" or "choose"
cost nothing where the page lacks them; "waterproof" does. `training/ads_support.py` fits the weights.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clickworth.campaign.drafts.evidence import Evidence, Token, keys_of
from clickworth.storage import load_model
from clickworth.text.frequencies import RAREST, word_frequencies
from clickworth.text.tagging import ADJECTIVE, ADVERB, GERUND, NOUN, PARTICIPLE, VERB, word_tag
from clickworth.text.vectors import Vectors, embed

WEIGHTS = Path(__file__).with_name("weights")
KIND, VERSION = "line-support", 1
DIMENSIONS = 128
SUPPORTED = 0.3
"""A line with a lower chance is dropped."""
_TAGS = (NOUN, ADJECTIVE, VERB, GERUND, PARTICIPLE, ADVERB)
_SHARED_LETTERS = 5
_FARTHEST = 300
_CONTEXT = 12
_MOST_PLACES = 30


class Support:
    """The model, set to one page."""

    def __init__(self, evidence: Evidence) -> None:
        self._page = evidence

    @cached_property
    def _words(self) -> dict[str, int]:
        """The page's distinct words, each with its row in `_vectors`."""
        return {text: row for row, text in enumerate(dict.fromkeys(t.text for t in self._page.tokens))}

    @cached_property
    def _vectors(self) -> Vectors:
        return embed(list(self._words), DIMENSIONS)

    @cached_property
    def _run_together(self) -> str:
        return "".join(token.text for token in self._page.tokens)

    def problem(self, tokens: Sequence[Token]) -> str | None:
        """Name the words that make a line say more than its page, if it does."""
        if self._is_quoted(tokens):
            return None
        claimless = keys_of("claimless", self._page.language) - self._page.places.keys()
        tokens = [token for token in tokens if token.key not in claimless]
        if not (words := [token for token in tokens if token.is_content]):
            return None
        chances = np.exp(log_chances(self.features(tokens), _weights()))
        if chances.prod() >= SUPPORTED:
            return None
        weak = [
            word for word, chance in zip(words, chances, strict=True) if chance <= max(chances.min(), 0.5)
        ]
        if absent := [word.text for word in weak if word.key not in self._page.places]:
            return "the page does not say " + " or ".join(f'"{word}"' for word in absent)
        return f'the page does not say "{weak[0].text}" of this'

    def _is_quoted(self, tokens: Sequence[Token]) -> bool:
        keys, said = [token.key for token in tokens], self._page.tokens
        starts = self._page.places.get(keys[0], ()) if keys else ()
        return any([token.key for token in said[start : start + len(keys)]] == keys for start in starts)

    def features(self, tokens: Sequence[Token]) -> Vectors:
        """Describe each content word of a line: what it is, and how the page uses it."""
        page = self._page
        places = [at for at, token in enumerate(tokens) if token.is_content]
        vectors = embed([tokens[at].text for at in places], DIMENSIONS)
        known = [at for at in places if tokens[at].key in page.places]
        rows = []
        for at, vector in zip(places, vectors, strict=True):
            token = tokens[at]
            others = sorted((n for n in known if tokens[n].key != token.key), key=lambda n: abs(n - at))
            neighbours = [tokens[n] for n in others if tokens[n].clause == token.clause][:3]
            opens = not at or tokens[at - 1].clause != token.clause
            shared = [
                1,
                opens,
                token.value is not None,
                token.is_hyphenated or (at + 1 < len(tokens) and tokens[at + 1].is_hyphenated),
                token.key in keys_of("credentials", page.language),
                math.log(len(places)) / 2,
                len(known) / len(places),
                math.log(word_frequencies(page.language).get(token.text, RAREST) / RAREST) / 5,
                math.log(len(page.tokens)) / 5 - 1,
                *(word_tag(token.text, page.language) == tag for tag in _TAGS),
            ]
            is_known = token.key in page.places
            use = self._use(token, neighbours) if is_known else self._likeness(token, vector, neighbours)
            # The vectors know English best.
            row = np.concatenate([shared, use, vector * (page.language == "en")])
            rows.append(np.concatenate([row * is_known, row * (not is_known)]))
        return np.array(rows, np.float32)

    def _use(self, token: Token, neighbours: Sequence[Token]) -> list[float]:
        """For a word that the page has: how far it stands from the words beside it in the line."""
        page, places = self._page, self._page.places[token.key][:_MOST_PLACES]
        gaps = [min(_FARTHEST, *(page.distance(other.key, n) for n in places)) for other in neighbours] or [1]
        in_subject = token.key in page.subject
        about_subject = bool(neighbours) and all(other.key in page.subject for other in neighbours)
        nearest = math.log(min(gaps)) / 3
        is_claim = token.key in keys_of("credentials", page.language) or token.value is not None
        return [
            nearest,
            math.log(gaps[0]) / 3,
            nearest * in_subject,
            nearest * about_subject,
            nearest * is_claim,
        ]

    def _likeness(self, token: Token, vector: Vectors, neighbours: Sequence[Token]) -> list[float]:
        """For a word that the page lacks: whether it has one like it, above all in the same place."""
        page, likeness = self._page, self._vectors @ vector
        places = (place for other in neighbours for place in page.places[other.key][:_MOST_PLACES])
        around = {
            self._words[t.text]
            for n in places
            for t in page.tokens[max(n - _CONTEXT // 4, 0) : n + _CONTEXT // 3]
        }
        start = token.text[:_SHARED_LETTERS]
        return [
            2 * likeness.max(),
            2 * likeness[list(around)].max(initial=0),
            any(word.startswith(start) for word in self._words),
            len(token.text) > 3 and token.text in self._run_together,
            not neighbours,
        ]


def log_chances(features: Vectors, weights: NDArray[np.floating]) -> NDArray[np.floating]:
    """Give the log chance that a careful writer would use each word."""
    chances: NDArray[np.floating] = -np.logaddexp(0, -features @ weights)
    return chances


@cache
def _weights() -> NDArray[np.floating]:
    return load_model(WEIGHTS, KIND, VERSION).arrays["weights"]
