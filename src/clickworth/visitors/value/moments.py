"""Examples for the conversion model: moments at which a visitor might be scored, and what came after."""

from dataclasses import dataclass

import numpy as np

from clickworth.visitors.durations import DAY, HOUR, SECOND
from clickworth.visitors.events.stages import Stage
from clickworth.visitors.network.questions import time_of_next
from clickworth.visitors.network.vocabulary import Array, Histories
from clickworth.visitors.state import SAME_DAY, Tracker

_CALENDAR_MOMENTS, _LIVE_MOMENTS = 40_000, 15_000
_MOMENTS_PER_HORIZON = 16  # more of one visitor would only repeat each other
_SOONEST, _LATEST = SECOND // 4, 3 * HOUR  # after an event, for a live moment
_LIVE_WEIGHT = 0.015
_BUSY = 200  # later events of one visitor count for less and less


@dataclass(frozen=True)
class Moments:
    """A weight of 1 is one visitor watched for one horizon, or about seventy events."""

    event: Array
    """The place of the visitor's last event."""
    time: Array
    window: Array
    """How far the log lets one look ahead: the horizon, or less near its end."""
    buying_days: Array
    """On how many days the visitor converts within the window."""
    spent: Array
    """The value of those conversions, in mean orders."""
    weight: Array
    live: Array

    @property
    def converts(self) -> Array:
        return self.buying_days > 0


def sample_moments(tracker: Tracker, histories: Histories, start: int, end: int, dates_only: bool) -> Moments:
    """Moments from `start` to `end`: any at all, as reports ask, and just after events, as servers do."""
    rng, horizon = np.random.default_rng(0), tracker.horizon
    time = histories.steps["time"]
    conversion = time_of_next(histories, histories.steps["stage"] == Stage.conversion)
    opens, closes = np.maximum(time, start), np.minimum(time_of_next(histories), end)
    rank = np.arange(len(time)) - histories.starts[histories.owner] + 1
    # Most visitors leave at once and are all alike, so fewer of them will do.
    interest, promising = np.sqrt(np.minimum(rank, _BUSY)), conversion - closes <= horizon

    mass = np.maximum(closes - opens, 0) / horizon
    event, weight = _draw(mass, interest, promising, _CALENDAR_MOMENTS, _MOMENTS_PER_HORIZON, rng)
    at = opens[event] + (rng.random(len(event)) * (closes - opens)[event]).astype(np.int64)
    live = np.zeros(len(event), bool)
    if not dates_only:
        asked = time + np.exp(rng.uniform(np.log(_SOONEST), np.log(_LATEST), len(time))).astype(np.int64)
        mass = ((asked >= opens) & (asked < closes)) * _LIVE_WEIGHT * np.minimum(_BUSY / rank, 1)
        more, more_weight = _draw(mass, interest, promising, _LIVE_MOMENTS, 1 / _LIVE_WEIGHT, rng)
        event, weight, at = np.append(event, more), np.append(weight, more_weight), np.append(at, asked[more])
        live = np.append(live, np.ones(len(more), bool))
    window = np.minimum(-(-(end - at) // DAY) * DAY if dates_only else end - at, horizon)
    days, spent = outcomes(
        histories, histories.owner[event], at, np.minimum(at + horizon, end), tracker.order_value
    )
    return Moments(event, at, window, days, spent, weight, live)


def outcomes(
    histories: Histories, visitor: Array, after: Array, until: Array, order_value: float
) -> tuple[Array, Array]:
    """The buying days and the spending of each `visitor` in a period."""
    converts = histories.steps["stage"] == Stage.conversion
    owner, time = histories.owner[converts], histories.steps["time"][converts]
    # One sorted key for visitor and time: a time's place among all conversions stands for it.
    times = np.unique(time)
    keys = owner * (len(times) + 1) + np.searchsorted(times, time, side="right")
    first, stop = (
        np.searchsorted(
            keys, visitor * (len(times) + 1) + np.searchsorted(times, t, side="right"), side="right"
        )
        for t in (after, until)
    )
    days = np.cumsum(np.concatenate(([0, 1], np.diff(time) > SAME_DAY)))
    spent = np.append(
        0, np.nan_to_num(histories.steps["value"][converts] / order_value, nan=1).cumsum(dtype=float)
    )
    later_days = days[stop] - days[np.minimum(first + 1, stop)]
    return (stop > first) + later_days, spent[stop] - spent[first]


def _draw(
    mass: Array, interest: Array, promising: Array, count: int, most: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """About `count` places, up to a third of them promising, and the mass that each stands for."""
    density = np.zeros(len(mass))
    for group, share in ((promising, 1 / 3), (~promising, 2 / 3)):
        total = max(float(mass[group] @ interest[group]), 1e-9)
        density[group] = np.minimum(interest[group] * count * share / total, most)
    expected = np.cumsum(mass * density)
    places = np.searchsorted(expected, np.arange(rng.random(), expected[-1]))
    return places, 1 / density[places]
