"""What labelled ad lines say of each span of a page, and the span scorer's loss."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from writer_data import line_key
from writer_networks import NEVER, SpanScorer

from clickworth.writer.spans import Output, Spans, point_of
from clickworth.writer.words import typed_words

ACTIONS = frozenset(
    "shop buy order get book call request start try schedule contact talk explore browse see find compare "
    "download join sign apply visit reserve claim ask speak hire subscribe enquire discover view "
    "check".split()
)
"""One of the last two labelled headlines is a call to action if it starts with one of these."""


@dataclass(frozen=True)
class SpanLesson:
    bounds: Tensor
    features: Tensor
    targets: Tensor
    """A column for each output before WORDING."""
    weights: Tensor
    rivals: Tensor
    """For each line that the labeller quoted: which spans share words with it..."""
    quotes: Tensor
    """...and which of those start and end as it does."""

    @classmethod
    def of(cls, spans: Spans, draft: Mapping[str, Sequence[str]], kept: Mapping[str, bool]) -> "SpanLesson":
        points, short = list(map(point_of, spans.texts)), spans.is_short
        headlines, callouts = list(draft["headlines"]), list(draft["callouts"])
        actions = [line for line in headlines[-2:] if line.split()[0].lower() in ACTIONS]
        sentences = [part for line in draft["descriptions"] for part in {line, *line.split(". ")}]
        starts_action = np.array([text.split()[0].lower() in ACTIONS for text in spans.texts])
        kinds = {"headlines": headlines, "callouts": callouts, "actions": actions, "sentences": sentences}
        near = {name: overlaps(points, lines) for name, lines in kinds.items()}
        drafted = (line.rstrip(".") for line in headlines + callouts + sentences)
        verdicts, keys = (
            dict.fromkeys(map(line_key, drafted), True) | dict(kept),
            list(map(line_key, spans.texts)),
        )
        is_kept = np.array([verdicts.get(key, False) for key in keys])
        has_verdict = np.array([key in kept for key in keys])
        best = {name: shares.max(0, initial=0) for name, shares in near.items()}
        targets = np.column_stack(
            [
                _agreement(np.maximum(best["headlines"], best["callouts"])),
                _agreement(best["callouts"]),
                (best["actions"] >= 0.3) & starts_action,
                np.clip((best["sentences"] - 0.2) / 0.4, 0, 1),
                is_kept,
            ]
        )
        # Most spans that nobody judged are fragments.
        judged = np.where(has_verdict, 3, np.where(is_kept, 0.3, 0.02))
        weights = np.column_stack([short, short * 0.5, short * 0.5, ~short * 1.0, judged])

        shares = np.vstack([near["headlines"] * short, near["callouts"] * short, near["sentences"] * ~short])
        ends = np.array([_ends(text) for text in spans.texts])
        wanted = np.array([_ends(line) for line in headlines + callouts + sentences])
        quotes = (wanted[:, None] == ends).all(2) & (shares >= 0.6)
        quotes = np.vstack([quotes, np.eye(len(keys), dtype=bool)[is_kept & has_verdict]])
        quoted = quotes.any(1)
        inside = (spans.bounds[:, None, 0] <= spans.bounds[:, 1]) & (
            spans.bounds[:, None, 1] >= spans.bounds[:, 0]
        )
        rivals = quotes[quoted].astype(np.float32) @ (inside & (short[:, None] == short)) > 0
        arrays = (
            spans.bounds,
            spans.features,
            targets.astype(np.float32),
            weights.astype(np.float32),
            rivals,
            quotes[quoted],
        )
        return cls(*map(torch.from_numpy, arrays))


def overlaps(points: Sequence[frozenset[str]], lines: Sequence[str]) -> np.ndarray:
    """The share of stems that each line and each point have in common."""
    wanted = map(point_of, lines)
    return np.array([[len(a & b) / max(len(a | b), 1) for b in points] for a in wanted]).reshape(
        -1, len(points)
    )


def _agreement(shares: np.ndarray) -> np.ndarray:
    return np.interp(shares, [0.34, 0.49, 0.5, 0.75], [0, 0.2, 0.7, 1])


def _ends(line: str) -> tuple[str, str]:
    words = typed_words(line) or [""]
    return words[0].removesuffix("s"), words[-1].removesuffix("s")


def span_loss(scorer: SpanScorer, lesson: SpanLesson, states: Tensor) -> Tensor:
    """The loss on what the spans say, and on where they are cut."""
    logits = scorer(states, lesson.bounds, lesson.features)
    said = binary_cross_entropy_with_logits(
        logits[:, : Output.WORDING], lesson.targets, lesson.weights, reduction="sum"
    )
    wording = logits[:, Output.WORDING]
    among, right = (wording.masked_fill(~mask, NEVER).logsumexp(1) for mask in (lesson.rivals, lesson.quotes))
    return said / 60 + (among - right).sum() / 12
