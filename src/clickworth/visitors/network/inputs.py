"""What the network reads of each event."""

from typing import NamedTuple

import numpy as np

from clickworth.visitors.durations import DAY, SECOND, VISIT_GAP
from clickworth.visitors.events.stages import Stage
from clickworth.visitors.network.vocabulary import Array

CLASSIC_INPUTS = 7
NUMBERS = 8
_LONGEST_GAP = 30 * DAY
_CONVERSION = Stage.conversion.value
_ONE_HOT = np.eye(len(Stage), CLASSIC_INPUTS, k=-1, dtype=np.float32)


class Context(NamedTuple):
    """How each event relates to those before it, whether these are in the same batch or in the state."""

    starts: Array
    owner: Array
    is_first: Array
    gap: Array
    since_conversion: Array
    same_item: Array
    same_page: Array
    streak: Array
    """How many events in a row, this one included, have been about its item."""
    last_item: Array
    last_conversion: Array


def context_of(states: Array, steps: Array, lengths: Array) -> Context:
    """Give each event what came before it, starting from its visitor's state."""
    ends = lengths.cumsum() - 1
    starts = ends - lengths + 1
    owner = np.arange(len(lengths)).repeat(lengths)

    def before(values: Array, initial: Array) -> Array:
        shifted = np.empty_like(values)
        shifted[1:], shifted[starts] = values[:-1], initial
        return shifted

    def carried(values: Array, initial: Array) -> Array:
        """The latest value that is not 0."""
        latest = np.maximum.accumulate(np.where(values, np.arange(len(values)), -1))
        return np.where(latest >= starts[owner], values[latest], initial[owner])

    time, item, page = steps["time"], steps["item_key"], steps["page_key"]
    previous = before(time, states["last"])
    items = carried(item, states["item_key"])
    conversions = carried(time * (steps["stage"] == _CONVERSION), states["converted"])
    same_item = (item > 0) & (item == before(items, states["item_key"]))
    # Events with an item are numbered so that the streak in the state began at 2: `carried` skips zeros.
    number = (item > 0).cumsum()
    number += (1 - number[starts] + (item[starts] > 0) + states["streak"])[owner]
    streak = number - carried(number * ((item > 0) & ~same_item), np.full(len(lengths), 2)) + 1
    return Context(
        starts,
        owner,
        is_first=previous == 0,
        gap=time - previous,
        since_conversion=time - before(conversions, states["converted"]),
        same_item=same_item,
        streak=streak,
        same_page=(page > 0) & (page == before(page, states["page_key"])),
        last_item=items[ends],
        last_conversion=conversions[ends],
    )


def network_inputs(steps: Array, context: Context, order_value: float, classic: bool) -> tuple[Array, Array]:
    """Each event's labels (stage, kind, item, page) and numbers. The classic model reads only the numbers."""
    labels = np.empty((len(steps), 4), np.int64)
    for column, name in enumerate(("stage", "kind", "item", "page")):
        labels[:, column] = steps[name]
    gap = np.where(context.is_first, 0, context.gap)
    normalised_gap = np.log1p(np.minimum(gap, _LONGEST_GAP) / SECOND) / np.log1p(_LONGEST_GAP / SECOND)
    if classic:
        numbers = _ONE_HOT[steps["stage"]]
        numbers[:, -1] = normalised_gap
        return labels, numbers
    value = np.log1p(np.fmax(steps["value"], 0) / order_value)
    flags = (
        context.is_first,
        gap == 0,
        gap > VISIT_GAP,
        gap > DAY // 2,
        context.same_item,
        context.same_page,
    )
    return labels, np.array((4 * normalised_gap, value, *flags), np.float32).T
