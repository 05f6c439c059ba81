"""The small networks that tell main text from the rest.

Each block starts from its own measures, words and markup, then twice takes in the averages of the blocks
around it. A run of blocks is summed as a difference of running totals, so cost is linear in the page.
Several networks run side by side: matrices have the axes (network, in, out), tables (row, network, value).
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from clickworth.pages.html.features import Bags, Features

ROUNDS = 2
# Rows at a time. More would not stay in the processor's cache, and a long page would cost more per block.
_SUMMED_AT_ONCE, _UPDATED_AT_ONCE = 2048, 256


def log_odds(weights: Mapping[str, Any], page: Features, xp: ModuleType) -> Any:
    """A row per network, a value per block. `xp` is NumPy, or torch in training, with arrays to match."""

    def totals(rows: Any) -> Any:
        parts = [xp.zeros((1, *rows.shape[1:]), dtype=rows.dtype)]
        for at in _stretches(len(rows), _SUMMED_AT_ONCE):
            parts.append(xp.concatenate([parts[-1][-1:], rows[at]]).cumsum(0)[1:])
        return xp.concatenate(parts)

    def pooled(table: Any, bags: Bags) -> Any:
        running = totals(table[bags.items])[bags.bounds]
        return (running[1:] - running[:-1]) * bags.scales

    markup = pooled(pooled(weights["names"], page.names), page.markup)
    boxes, inline = markup[: len(page.box_order)], markup[len(page.box_order) :]
    ancestry = xp.tanh(totals(boxes[page.box_order])[page.opened] - totals(boxes)[page.closed])
    own = [
        pooled(weights["words"], page.words),
        inline,
        boxes[page.own_box],
        boxes[page.parent_box],
        ancestry,
    ]
    tokens = xp.concatenate(own, axis=2).swapaxes(0, 1)
    state = (page.measures @ weights["measures"] + tokens @ weights["tokens"] + weights["bias"]).clip(0)

    mass = totals(page.weights[page.range_order])
    share = 1 / (mass[page.range_ends] - mass[page.range_starts] + 0.5)
    for turn in range(ROUNDS):
        sent = xp.tanh(state @ weights[f"send{turn}"]).swapaxes(0, 1)
        running = totals((sent * page.weights)[page.range_order])
        states = []
        for at in _stretches(len(sent), _UPDATED_AT_ONCE):
            averages = (running[page.range_ends[at]] - running[page.range_starts[at]]) * share[at]
            context = xp.moveaxis(xp.concatenate([averages, sent[page.headers[at]]], axis=1), 2, 0)
            update = context.reshape(*context.shape[:2], -1) @ weights[f"hear{turn}"]
            update = update + state[:, at] @ weights[f"keep{turn}"]
            states.append(state[:, at] + (update + weights[f"bias{turn}"]).clip(0))
        state = xp.concatenate(states, axis=1)
    return (state @ weights["verdict"] + weights["verdict_bias"])[:, :, 0]


def _stretches(count: int, size: int) -> list[slice]:
    return [slice(first, first + size) for first in range(0, count, size)]
