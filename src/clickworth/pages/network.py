"""The small network that tells main text from the rest.

Each block starts from its own measures, words and markup, then twice takes in the averages of the blocks
around it. A run of blocks is summed as a difference of running totals, so cost is linear in the page.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from clickworth.pages.features import Features

ROUNDS = 2


def log_odds(weights: Mapping[str, Any], page: Features, xp: ModuleType) -> Any:
    """A value per block. `xp` is NumPy, or torch in training, with the arrays to match."""

    def totals(rows: Any) -> Any:
        return xp.concatenate([xp.zeros((1, rows.shape[1]), dtype=rows.dtype), rows]).cumsum(0)

    def bags(table: Any, tokens: Any, bounds: Any, scales: Any) -> Any:
        running = totals(table[tokens])[bounds]
        return (running[1:] - running[:-1]) * scales

    names = bags(weights["names"], page.names, page.name_bounds, page.name_scales)
    boxes, inline = names[: len(page.box_order)], names[len(page.box_order) :]
    ancestry = totals(boxes[page.box_order])[page.opened] - totals(boxes)[page.closed]
    words = bags(weights["words"], page.words, page.word_bounds, page.word_scales)
    parts = [page.measures, words, inline, boxes[page.own_box], boxes[page.parent_box], xp.tanh(ancestry)]
    state = (xp.concatenate(parts, axis=1) @ weights["first"] + weights["first_bias"]).clip(0)

    mass = totals(page.weights[page.range_order])
    mass = mass[page.range_ends] - mass[page.range_starts] + 0.5
    for turn in range(ROUNDS):
        sent = xp.tanh(state @ weights[f"send{turn}"])
        running = totals((sent * page.weights)[page.range_order])
        context = ((running[page.range_ends] - running[page.range_starts]) / mass).reshape(len(state), -1)
        headers = sent[page.headers].reshape(len(state), -1)
        update = (
            xp.concatenate([state, context, headers], axis=1) @ weights[f"mix{turn}"]
            + weights[f"mix_bias{turn}"]
        )
        state = state + update.clip(0)
    return state @ weights["last"] + weights["last_bias"]
