"""Possible futures, sampled from the network one event at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables.times import UTC_TIME
from clickworth.visitors.durations import DAY, NEVER
from clickworth.visitors.events.stages import Stage
from clickworth.visitors.network.questions import SPAN_ENDS, chance_of_silence
from clickworth.visitors.network.vocabulary import (
    FIRST_LABEL,
    NONE,
    RARE,
    SAME,
    STEP,
    Array,
    Vocabulary,
    label_key,
)
from clickworth.visitors.value.predictor import Predictor

_MAX_FUTURES = 20_000
_MOST_EVENTS = 3000  # in one future
_TRIES = (1, 8, 64, 512)  # a future that is still not as decided is kept as it is
_AT_ONCE = 20_000
_OUTCOMES = ("converts", "event", "next event", "item")
_LISTED_ITEMS = 10
_SPAN_STARTS = np.append(-1, SPAN_ENDS[:-1])


@dataclass(frozen=True)
class _Labels:
    """Items or pages: from a predicted number to what an event carries."""

    names: tuple[str, ...]

    @cached_property
    def _keys(self) -> Array:
        return np.array([0] * FIRST_LABEL + [label_key(name) for name in self.names], np.uint32)

    def keys(self, predicted: Array, previous_keys: Array, rng: np.random.Generator) -> Array:
        keys = np.where(predicted == SAME, previous_keys, self._keys[predicted])
        return np.where(predicted == RARE, rng.integers(1, 2**32, len(keys), np.uint32), keys)

    def numbers(self, keys: Array) -> Array:
        order = np.argsort(self._keys)
        found = order[np.minimum(np.searchsorted(self._keys[order], keys), len(order) - 1)]
        return np.where(keys == 0, NONE, np.where(self._keys[found] == keys, found, RARE))

    def spelled(self, numbers: Array) -> pl.Series:
        return pl.Series([None] * FIRST_LABEL + list(self.names), dtype=pl.String).gather(numbers)


def sample_futures(predictor: Predictor, states: Array, at: int) -> pl.DataFrame:
    """The events of one future for each state, from `at` to the horizon.

    Left alone, the network loses a visitor's intent over a long run of its own events, and too few convert.
    So the visitor's probability decides whether a future converts, and it is drawn until it does as decided.
    """
    if predictor.tracker.classic:
        raise ClickworthError("The user2vec method does not predict when events come. Fit the default model.")
    rng, pending = np.random.default_rng(0), np.arange(len(states))
    parts = np.array_split(states, len(states) // _AT_ONCE + 1)
    expected = np.concatenate([predictor.outlook(part, at).probability for part in parts]).cumsum()
    must_convert = np.diff(np.floor(np.append(0, expected) + rng.random())) > 0
    owners, events = [], []
    for wanted in _TRIES:
        tries = min(wanted, max(len(states), _AT_ONCE) // len(pending))
        rows = pending.repeat(tries)
        run, steps = _roll_out(predictor, states.take(rows), must_convert[rows], at, rng)
        converts = np.bincount(run, steps["stage"] == Stage.conversion, len(pending) * tries) > 0
        fits = converts.reshape(-1, tries) == must_convert[pending, None]
        settled = fits.any(axis=1) | (wanted == _TRIES[-1])
        kept = settled[run // tries] & (run % tries == fits.argmax(axis=1)[run // tries])
        owners.append(pending[run[kept] // tries])
        events.append(steps.compress(kept))
        if not len(pending := pending[~settled]):
            break
    return _spelled(predictor.tracker.vocabulary, np.concatenate(owners), np.concatenate(events))


def unguided_futures(predictor: Predictor, states: Array, at: int) -> pl.DataFrame:
    """As `sample_futures`, from the network alone: only these can test whether it foresees conversions."""
    sampled = _roll_out(predictor, states, np.zeros(len(states), bool), at, np.random.default_rng(0))
    return _spelled(predictor.tracker.vocabulary, *sampled)


def summarise(
    predictor: Predictor, state: Array, supposed: Array | None, at: int, count: int
) -> pl.DataFrame:
    """For each outcome, the share of futures that hold it and how often; also from a `supposed` state."""

    def outcomes(start: Array) -> pl.DataFrame:
        futures = sample_futures(predictor, start.repeat(count), at)
        return _outcomes(futures, count, predictor.outlook(start, at).probability[0])

    rows = outcomes(state)
    if supposed is not None:
        rows = rows.join(outcomes(supposed), ["outcome", "name"], "full", suffix="_if", coalesce=True)
    place, chance = pl.col("outcome").cast(pl.Enum(_OUTCOMES)), pl.max_horizontal("^chance.*$")
    rows = rows.fill_null(0).sort(place, -chance, "name")
    return rows.filter(
        (pl.col("outcome") != "item") | (pl.int_range(pl.len()).over("outcome") < _LISTED_ITEMS)
    )


def _outcomes(futures: pl.DataFrame, count: int, probability: float) -> pl.DataFrame:
    def tally(rows: pl.DataFrame, outcome: str, column: str) -> pl.DataFrame:
        groups = rows.group_by(outcome=pl.lit(outcome), name=column)
        found = groups.agg(chance=pl.col("future").n_unique() / count, times=pl.len() / count)
        return found.drop_nulls()

    overall = [
        ("converts", "at all", probability, futures.filter(stage=Stage.conversion.name).height / count),
        ("event", "any", futures["future"].n_unique() / count, futures.height / count),
    ]
    steps = futures.filter(pl.col("stage") != Stage.other.name)
    parts = (
        pl.DataFrame(overall, ["outcome", "name", "chance", "times"], orient="row"),
        tally(steps, "event", "event"),
        tally(steps.unique("future", keep="first"), "next event", "event"),
        tally(futures, "item", "item_id"),
    )
    return pl.concat(parts)


def _roll_out(
    predictor: Predictor, states: Array, must_return: Array, at: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Sampled events, and the place in `states` that each belongs to."""
    tracker, unit = predictor.tracker, DAY if predictor.dates_only else 1
    runs, idle = np.arange(len(states)), (at - states["last"]) // unit * unit
    owners, events = [runs[:0]], [np.zeros(0, STEP)]
    latest = np.where(must_return, idle + tracker.horizon, NEVER)
    labels = {"item": _Labels(tracker.vocabulary.items), "page": _Labels(tracker.vocabulary.pages)}
    for _ in range(_MOST_EVENTS):
        span, wait = _next_wait(predictor.network.answer(states["output"])[1], idle, latest, rng)
        time = states["last"] - (-wait // unit * unit)
        if not (going := time <= at + tracker.horizon).any():
            break
        runs, states = runs[going], states.compress(going)
        steps = _next_steps(predictor, labels, states, span[going], rng)
        steps["time"] = time[going]
        owners.append(runs)
        events.append(steps)
        states = tracker.advance(states, steps, np.ones_like(runs))
        idle, latest = np.full(len(runs), -1), np.full(len(runs), NEVER)
    return np.concatenate(owners), np.concatenate(events)


def check_count(count: int) -> None:
    if not 1 <= count <= _MAX_FUTURES:
        raise ClickworthError(f"The number of futures must lie between 1 and {_MAX_FUTURES:,}.")


def _next_wait(
    span_logits: Array, idle: Array, latest: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The span and the time from the last event to the next, given that it is past `idle` and by `latest`."""
    hazards = np.logaddexp(0, span_logits.astype(float))
    reached = hazards.cumsum(axis=1)
    so_far = chance_of_silence(span_logits, idle)
    possible = np.where(latest < NEVER, -np.expm1(chance_of_silence(span_logits, latest) - so_far), 1)
    luck = -np.log1p(-rng.random(len(idle)) * possible) - so_far
    passed = (reached < luck[:, None]).sum(axis=1)
    span = np.minimum(passed, len(SPAN_ENDS) - 1)
    rows = np.arange(len(span))
    unused = np.maximum(reached[rows, span] - luck, 0) / hazards[rows, span]
    wait = np.ceil(SPAN_ENDS[span] - unused * (SPAN_ENDS - _SPAN_STARTS)[span]).astype(np.int64)
    return span, np.where(passed == span, wait, NEVER)


def _next_steps(
    predictor: Predictor, labels: dict[str, _Labels], states: Array, span: Array, rng: np.random.Generator
) -> Array:
    vocabulary, output = predictor.tracker.vocabulary, states["output"]

    def draw(logits: Array) -> Array:
        totals = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
        drawn: Array = (totals < rng.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1)
        return drawn

    steps, page = np.zeros(len(states), STEP), labels["page"].numbers(states["page_key"])
    steps["kind"] = kind = draw(predictor.network.imagine(output, page, span, np.zeros_like(span))[0])
    steps["stage"] = np.array([stage for _, stage in vocabulary.kinds])[kind]
    steps["value"] = np.array(vocabulary.values, float)[kind]
    logits = predictor.network.imagine(output, page, span, kind)[1:]
    for name, found in zip(labels, logits, strict=True):
        steps[f"{name}_key"] = keys = labels[name].keys(draw(found), states[f"{name}_key"], rng)
        steps[name] = labels[name].numbers(keys)
    return steps


def _spelled(vocabulary: Vocabulary, owners: Array, steps: Array) -> pl.DataFrame:
    columns = {
        "future": owners + 1,
        "timestamp": pl.Series(steps["time"]).cast(UTC_TIME),
        "event": pl.Series([name or "(other)" for name, _ in vocabulary.kinds]).gather(steps["kind"]),
        "stage": pl.Series([stage.name for stage in Stage]).gather(steps["stage"]),
        "item_id": _Labels(vocabulary.items).spelled(steps["item"]),
        "category": _Labels(vocabulary.pages).spelled(steps["page"]),
    }
    return pl.DataFrame(columns).sort("future", maintain_order=True)
