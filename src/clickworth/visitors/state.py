"""A visitor's state, and the one function that moves it on, by one event or by a whole history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clickworth.visitors.durations import DAY, VISIT_GAP
from clickworth.visitors.events.stages import Stage
from clickworth.visitors.network.inputs import Context, context_of, network_inputs
from clickworth.visitors.network.runtime import UNITS, Runtime
from clickworth.visitors.network.vocabulary import Array, Histories, Vocabulary

# What is counted, besides each stage and each common kind of event.
EVENTS, VISITS, DAYS, BUYING_DAYS, SPENT, PRICES, ITEMS, ITEMS_BOUGHT, ITEMS_REVISITED, ITEMS_STUDIED = range(
    10
)
FIRST_STAGE = 10
CONVERSIONS = FIRST_STAGE + Stage.conversion.value
_FIRST_KIND = FIRST_STAGE + len(Stage)
_COUNTED_KINDS = 24
SAME_DAY = DAY // 2
_STUDIED = 8  # events in a row about one item
_SEEN_BYTES = 64
_EVENTS_AT_ONCE = 20_000  # bounds the memory, and keeps the arrays in the processor's cache
_OTHER, _CONVERSION = Stage.other.value, Stage.conversion.value


@dataclass(frozen=True)
class Tracker:
    """Each count is kept five times: fading over a visit, over three shares of the horizon, and in full."""

    vocabulary: Vocabulary
    horizon: int
    order_value: float
    """The mean value of a conversion, which stands in where one has none."""
    classic: bool
    network: Runtime | None = None

    @cached_property
    def fading(self) -> Array:
        """The rate at which each copy of the counts fades, per microsecond."""
        return np.array([1 / VISIT_GAP, 14 / self.horizon, 4 / self.horizon, 0.5 / self.horizon, 0])

    @cached_property
    def dtype(self) -> np.dtype[np.void]:
        # One more than the counted kinds: all the rest.
        counted = _FIRST_KIND + min(len(self.vocabulary.kinds) - len(Stage), _COUNTED_KINDS) + 1
        units = UNITS if self.network else 0
        return np.dtype(
            [
                *[("model", "<u8"), ("first", "<i8"), ("last", "<i8"), ("rank", "<u8")],
                *[("converted", "<i8"), ("item_key", "<u4"), ("page_key", "<u4"), ("streak", "<i4")],
                ("seen", "u1", (_SEEN_BYTES,)),
                ("counts", "<f4", (len(self.fading), counted)),
                ("cells", "<f4", (units,)),
                ("output", "<f4", (units,)),
            ]
        )

    def blank(self, count: int) -> Array:
        """The states of visitors with no events: `last` is 0."""
        return np.zeros(count, self.dtype)

    def readable(self, histories: Histories) -> Histories:
        """The classic model reads only its six types."""
        return histories.where(histories.steps["stage"] != _OTHER) if self.classic else histories

    def advance(self, states: Array, steps: Array, lengths: Array) -> Array:
        """The states after each has taken its next `lengths` events, which may be none."""
        if self.classic:
            read = steps["stage"] != _OTHER
            owner = np.repeat(np.arange(len(states)), lengths)
            steps, lengths = steps.compress(read), np.bincount(owner[read], minlength=len(states))
        if len(states) and lengths.all():
            return self._advance(states, steps, lengths)
        after, moving = states.copy(), lengths > 0
        if moving.any():
            after[moving] = self._advance(states.compress(moving), steps, lengths[moving])
        return after

    def replay(self, histories: Histories) -> Array:
        return self.advance(self.blank(len(histories.lengths)), histories.steps, histories.lengths)

    def states_after(self, histories: Histories, events: Array) -> Array:
        """The state just after each of these events, given by their places in `histories.steps`."""
        stops, back = np.unique(events, return_inverse=True)
        owner = histories.owner[stops]
        turn = np.arange(len(stops)) - np.searchsorted(owner, owner)
        starts = np.where(turn == 0, histories.starts[owner], np.roll(stops, 1) + 1)
        states = self.blank(len(stops))
        order = np.argsort(turn, kind="stable")
        events_so_far = np.cumsum((stops - starts + 1)[order])
        is_new_batch = np.diff(turn[order]) | np.diff(events_so_far // _EVENTS_AT_ONCE)
        for rows in np.split(order, np.flatnonzero(is_new_batch) + 1):
            lengths = stops[rows] - starts[rows] + 1
            steps = histories.steps.take(ranges(starts[rows], lengths))
            # On its first turn a row is still blank; later it goes on from the row above.
            states[rows] = self.advance(states.take(rows - (turn[rows] > 0)), steps, lengths)
        return states.take(back)

    def _advance(self, states: Array, steps: Array, lengths: Array) -> Array:
        context = context_of(states, steps, lengths)
        after, final = states.copy(), steps.take(context.starts + lengths - 1)
        after["first"] = np.where(states["last"], states["first"], steps["time"][context.starts])
        after["last"], after["rank"], after["page_key"] = final["time"], final["rank"], final["page_key"]
        after["item_key"], after["converted"] = context.last_item, context.last_conversion
        after["streak"] = context.streak[context.starts + lengths - 1]
        seen_before = _remember_items(after["seen"], steps, context)
        kept = np.exp((states["last"] - final["time"])[:, None] * self.fading)
        added = self._counts(steps, context, seen_before, final["time"])
        after["counts"] = states["counts"] * kept[:, :, None] + added
        if self.network:
            inputs = network_inputs(steps, context, self.order_value, self.classic)
            after["cells"], after["output"] = self.network.read(
                *inputs, lengths, states["cells"], states["output"]
            )
        return after

    def _counts(self, steps: Array, context: Context, seen_before: Array, ends: Array) -> Array:
        width = self.dtype["counts"].shape[1]
        converts, value = steps["stage"] == _CONVERSION, steps["value"] / self.order_value
        amounts = np.ones((FIRST_STAGE + 2, len(steps)))
        amounts[VISITS] = context.gap > VISIT_GAP
        amounts[DAYS] = context.gap > SAME_DAY
        amounts[BUYING_DAYS] = converts & (context.since_conversion > SAME_DAY)
        amounts[ITEMS] = (steps["item_key"] > 0) & ~context.same_item
        amounts[ITEMS_BOUGHT] = converts & ~(context.same_item & (context.since_conversion == 0))
        amounts[ITEMS_REVISITED] = seen_before & ~converts & (~context.same_item | (context.gap > SAME_DAY))
        amounts[ITEMS_STUDIED] = (steps["item_key"] > 0) & (context.streak == _STUDIED)
        amounts[SPENT] = converts * np.where(np.isnan(value), 1, value)
        amounts[PRICES] = ~converts * np.fmax(value, 0)
        places = np.empty(amounts.shape, np.intp)
        places[:FIRST_STAGE] = np.arange(FIRST_STAGE)[:, None]
        places[-2] = FIRST_STAGE + steps["stage"]
        # Unknown names come first among the kinds, and wrap round to the last place.
        places[-1] = _FIRST_KIND + np.minimum(
            (steps["kind"] - len(Stage)).view("u2"), width - _FIRST_KIND - 1
        )
        places += context.owner * width
        weights = np.exp(self.fading[:, None] * (steps["time"] - ends[context.owner]))
        counted = (amounts != 0).ravel().nonzero()[0]  # about a third
        places, amounts, events = places.take(counted), amounts.take(counted), counted % len(steps)
        sums = [np.bincount(places, amounts * w.take(events), len(ends) * width) for w in weights]
        return np.array(sums).reshape(-1, len(ends), width).swapaxes(0, 1)


def _remember_items(seen: Array, steps: Array, context: Context) -> Array:
    """Set a bit for each item, and return for each event whether its bit was set already."""
    before = np.zeros(len(steps), bool)
    if len(rows := steps["item_key"].nonzero()[0]):
        owner, bit = context.owner[rows], steps["item_key"][rows] % (8 * _SEEN_BYTES)
        place, mask = (owner, bit >> 3), (1 << (bit & 7)).astype(np.uint8)
        repeated = np.ones(len(rows), bool)
        repeated[np.unique(owner * 8 * _SEEN_BYTES + bit, return_index=True)[1]] = False
        before[rows] = repeated | (seen[place] & mask > 0)
        np.bitwise_or.at(seen, place, mask)
    return before


def ranges(starts: Array, lengths: Array) -> Array:
    """`starts[0], starts[0] + 1, ...` for `lengths[0]` places, then the same for each further pair."""
    places: Array = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    return places
