"""The small networks that tell main text from the rest.

Each block starts from its own measures, words and markup, then twice takes in the averages of the blocks
around it. A run of blocks is summed as a difference of running totals, so cost is linear in the page.
Several networks run side by side: matrices have the axes (network, in, out), tables (row, network, value).
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from clickworth.pages.features import Bags, Features

ROUNDS = 2


def log_odds(weights: Mapping[str, Any], page: Features, xp: ModuleType) -> Any:
    """A row per network, a value per block. `xp` is NumPy, or torch in training, with arrays to match."""

    def totals(rows: Any) -> Any:
        return xp.concatenate([xp.zeros((1, *rows.shape[1:]), dtype=rows.dtype), rows]).cumsum(0)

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
        averages = (running[page.range_ends] - running[page.range_starts]) * share
        heard = xp.moveaxis(xp.concatenate([averages, sent[page.headers]], axis=1), 2, 0)
        update = heard.reshape(*state.shape[:2], -1) @ weights[f"hear{turn}"] + state @ weights[f"keep{turn}"]
        state = state + (update + weights[f"bias{turn}"]).clip(0)
    return (state @ weights["verdict"] + weights["verdict_bias"])[:, :, 0]
