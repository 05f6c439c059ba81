"""A page's own selling points, picked for its ads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from clickworth.pages import Page
from clickworth.writer.model import EncodedPage, encoded
from clickworth.writer.spans import Output, find_spans, point_of

CALLOUT_CHARACTERS = 25
_MOST_SHORT_LINES, _MOST_SENTENCES = 60, 20
_LOWEST_SCORE = 0.02
_LATER_WINDOW = 0.6
"""What a line keeps of its score if it stands further down the page."""
_LIKELY_ACTION = 0.15

Kind = Literal["headline", "callout", "sentence"]


@dataclass(frozen=True)
class PickedLine:
    """Words of a page that would make an ad line."""

    text: str
    """As on the page. A sentence comes without its full stop."""
    source: str
    """The line of the page that holds it."""
    score: float
    """The chance that a specialist's ad makes this point."""
    kind: Kind
    """A callout has at most 25 characters, a headline 30 and a sentence 89."""
    sentence: str = ""
    """The sentence of `source` that holds it."""
    wording: float = 1.0
    """The chance that it reads as a whole phrase."""
    is_call_to_action: bool = False
    keep_chance: float = 1.0
    """The chance that a specialist would run it as it stands."""


def pick_lines(page: Page) -> list[PickedLine]:
    """Pick an English page's selling points, offers, proofs and calls to action, best first.

    >>> page = Page("movers", "We are family owned. Call today for a free estimate.", title="Denver Movers")
    >>> any("free estimate" in line.text for line in pick_lines(page)[:5])
    True
    """
    return best_lines(encoded(page)) if page.language == "en" else []


def best_lines(page: EncodedPage) -> list[PickedLine]:
    """Give the best wording of each point."""
    found = [line for window in range(len(page.windows)) for line in _scored_spans(page, window)]
    found.sort(key=_rank)
    short = _distinct((line for line in found if line.kind != "sentence"), _MOST_SHORT_LINES)
    sentences = _distinct((line for line in found if line.kind == "sentence"), _MOST_SENTENCES)
    return sorted(short + sentences, key=_rank)


def _rank(line: PickedLine) -> float:
    return float(-line.score * line.wording**0.5)


def _scored_spans(page: EncodedPage, window: int) -> Iterator[PickedLine]:
    spans = find_spans(page.windows[window])
    if not spans.texts:
        return
    (logits,) = page.model.run(
        "score", states=page.states(window), bounds=spans.bounds, features=spans.features
    )
    chances = 1 / (1 + np.exp(-logits))
    first, last = spans.bounds.T
    rivals = (first[:, None] <= last) & (last[:, None] >= first) & (spans.is_short[:, None] == spans.is_short)
    strength = np.exp(logits[:, Output.WORDING])
    wording = strength / (rivals * strength).max(1)
    scores = np.where(spans.is_short, chances[:, Output.POINT], chances[:, Output.SENTENCE])
    scores *= _LATER_WINDOW if window else 1
    for row in np.flatnonzero(scores > _LOWEST_SCORE):
        text, sentence, chance = spans.texts[row], spans.sentences[row], chances[row]
        is_callout = len(text) <= CALLOUT_CHARACTERS and 2 * chance[Output.CALLOUT] > chance[Output.POINT]
        kind: Kind = "callout" if is_callout else "headline" if spans.is_short[row] else "sentence"
        is_action = bool(chance[Output.ACTION] > _LIKELY_ACTION)
        verdicts = float(wording[row]), is_action, float(chance[Output.KEPT])
        yield PickedLine(text, sentence.line.text, float(scores[row]), kind, sentence.text, *verdicts)


def _distinct(lines: Iterable[PickedLine], most: int) -> list[PickedLine]:
    """Keep the first line that makes each point."""
    kept: dict[frozenset[str], PickedLine] = {}
    for line in lines:
        point = point_of(line.text)
        if point and all(2 * len(point & other) < len(point | other) for other in kept):
            kept[point] = line
            if len(kept) == most:
                break
    return list(kept.values())
