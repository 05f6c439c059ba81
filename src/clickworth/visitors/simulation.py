"""Possible futures, sampled from the network one event at a time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError
from clickworth.tables.times import UTC_TIME
from clickworth.visitors.durations import DAY, NEVER
from clickworth.visitors.predictor import Predictor
from clickworth.visitors.questions import SPAN_ENDS, chance_of_silence
from clickworth.visitors.stages import Stage
from clickworth.visitors.vocabulary import FIRST_LABEL, NONE, RARE, SAME, STEP, Array, Vocabulary, label_key

MAX_FUTURES = 100_000
_MOST_EVENTS = 3000  # in one future
_LISTED_ITEMS = 10
_SPAN_STARTS = np.append(-1, SPAN_ENDS[:-1])


@dataclass(frozen=True)
class _Labels:
    """Items or pages: from a predicted number to what an event carries."""

    names: tuple[str, ...]

    def resolve(self, numbers: Array, previous_keys: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        known = np.array([0] * FIRST_LABEL + [label_key(name) for name in self.names], np.uint32)
        keys = np.where(numbers == SAME, previous_keys, known[numbers])
        keys = np.where(numbers == RARE, rng.integers(1, 2**32, len(keys), np.uint32), keys)
        order = np.argsort(known)
        found = order[np.minimum(np.searchsorted(known[order], keys), len(known) - 1)]
        return np.where(keys == 0, NONE, np.where(known[found] == keys, found, RARE)), keys

    def spelled(self, numbers: Array) -> pl.Series:
        return pl.Series([None] * FIRST_LABEL + list(self.names), dtype=pl.String).gather(numbers)


def sample_futures(predictor: Predictor, states: Array, at: int, dates_only: bool) -> pl.DataFrame:
    """The events of one future for each state, from `at` to the horizon."""
    tracker, network, rng = predictor.tracker, predictor.network, np.random.default_rng(0)
    if tracker.classic:
        raise ClickworthError("The user2vec method does not predict when events come. Fit the default model.")
    unit = DAY if dates_only else 1
    futures, idle = np.arange(len(states)), (at - states["last"]) // unit * unit
    owners, events = [futures[:0]], [np.zeros(0, STEP)]
    for _ in range(_MOST_EVENTS):
        span, wait = _next_wait(network.answer(states["output"])[1], idle, rng)
        time = states["last"] - (-wait // unit * unit)
        if not (going := time <= at + tracker.horizon).any():
            break
        futures, states = futures[going], states.compress(going)
        steps = _next_steps(predictor, states, span[going], rng)
        steps["time"] = time[going]
        owners.append(futures)
        events.append(steps)
        states, idle = tracker.advance(states, steps, np.ones_like(futures)), np.full(len(futures), -1)
    return _spelled(tracker.vocabulary, np.concatenate(owners), np.concatenate(events))


def summarise(futures: pl.DataFrame, count: int) -> pl.DataFrame:
    """For each outcome, the share of futures that hold it, and how often it comes on average."""

    def tally(rows: pl.DataFrame, outcome: str, name: pl.Expr) -> pl.DataFrame:
        groups = rows.group_by(outcome=pl.lit(outcome), name=name)
        found = groups.agg(chance=pl.col("future").n_unique() / count, times=pl.len() / count)
        return found.drop_nulls().sort("chance", "name", descending=[True, False])

    conversions = futures.filter(pl.col("stage") == Stage.conversion.name)
    totals = {"converts": conversions, "returns": futures}
    overall = [
        (name, "simulated", rows["future"].n_unique() / count, rows.height / count)
        for name, rows in totals.items()
    ]
    steps = futures.filter(pl.col("stage") != Stage.other.name)
    parts = (
        pl.DataFrame(overall, ["outcome", "name", "chance", "times"], orient="row"),
        tally(steps.unique("future", keep="first"), "next event", pl.col("event")),
        tally(steps, "event", pl.col("event")),
        tally(futures, "item", pl.col("item_id")).head(_LISTED_ITEMS),
    )
    return pl.concat(parts)


def _next_wait(span_logits: Array, idle: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The span and the time from the last event to the next, given that it is longer than `idle`."""
    hazards = np.logaddexp(0, span_logits.astype(float))
    reached = hazards.cumsum(axis=1)
    luck = rng.exponential(size=len(idle)) - chance_of_silence(span_logits, idle)
    passed = (reached < luck[:, None]).sum(axis=1)
    span = np.minimum(passed, len(SPAN_ENDS) - 1)
    rows = np.arange(len(span))
    unused = np.maximum(reached[rows, span] - luck, 0) / hazards[rows, span]
    wait = np.ceil(SPAN_ENDS[span] - unused * (SPAN_ENDS - _SPAN_STARTS)[span]).astype(np.int64)
    return span, np.where(passed == span, wait, NEVER)


def _next_steps(predictor: Predictor, states: Array, span: Array, rng: np.random.Generator) -> Array:
    vocabulary, output = predictor.tracker.vocabulary, states["output"]

    def draw(logits: Array) -> Array:
        totals = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
        drawn: Array = (totals < rng.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1)
        return drawn

    steps = np.zeros(len(states), STEP)
    steps["kind"] = kind = draw(predictor.network.imagine(output, span, np.zeros_like(span))[0])
    steps["stage"] = np.array([stage for _, stage in vocabulary.kinds])[kind]
    steps["value"] = np.array(vocabulary.values, float)[kind]
    _, items, pages = predictor.network.imagine(output, span, kind)
    steps["item"], steps["item_key"] = _Labels(vocabulary.items).resolve(draw(items), states["item_key"], rng)
    steps["page"], steps["page_key"] = _Labels(vocabulary.pages).resolve(draw(pages), states["page_key"], rng)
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
