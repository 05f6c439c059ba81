"""Every model on later data: fitted before the first cut, asked at each cut, checked a horizon later."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.runtime import one_blas_thread
from clickworth.visitors.durations import spell, spell_time, to_datetime
from clickworth.visitors.evaluation import metrics
from clickworth.visitors.evaluation.baselines import BASELINE, VECTOR_PAIRS, Inputs, fit_rivals
from clickworth.visitors.evaluation.report import CLASSIC, DEFAULT, Evaluation
from clickworth.visitors.events.reading import EventLog
from clickworth.visitors.events.stages import Stage
from clickworth.visitors.network.questions import PLACES, following, probabilities
from clickworth.visitors.network.simulation import sample_futures, unguided_futures
from clickworth.visitors.network.vocabulary import Array, Histories
from clickworth.visitors.value.fitting import Examples, can_train, fit, is_named, tracked_since
from clickworth.visitors.value.moments import outcomes
from clickworth.visitors.value.predictor import Predictor

log = logging.getLogger(__name__)

_MOST_CUTS, _TESTED_SHARE = 3, 0.5
_FEWEST_CONVERTERS = 5
_ROWS_AT_ONCE = 50_000
_SIMULATED_VISITORS, _MOST_FUTURES_EACH = 200_000, 10
_NEXT_EVENTS = 50_000


@one_blas_thread()
def cross_validate(events: EventLog, horizon: int, conversions: Sequence[str]) -> Evaluation:
    """Fit several kinds of model on a log's earlier part, and score them on the rest."""
    cuts = _cuts(events, horizon, tracked_since(events, conversions))
    past = events.until(cuts[0])
    if not is_named(past.frame, conversions).any():
        raise ClickworthError(
            f"Nobody converts before {spell_time(cuts[0])}, so there is nothing to learn from by then. "
            "Test again when there are more conversions."
        )
    default, _ = fit(past, horizon, conversions, classic=False)
    histories = default.tracker.vocabulary.histories(events)
    known = [np.flatnonzero(histories.steps["time"][histories.starts] <= cut) for cut in cuts]
    visitors, times = np.concatenate(known), np.repeat(cuts, [len(seen) for seen in known])
    converts = outcomes(histories, visitors, times, times + horizon, 1)[0] > 0
    if min(converts.sum(), (~converts).sum()) < _FEWEST_CONVERTERS:
        raise ClickworthError(
            f"Of {len(converts):,} known visitors at the test dates, {converts.sum():,} went on to convert. "
            f"A comparison needs at least {_FEWEST_CONVERTERS} who do and who do not: give a longer log."
        )
    has_rivals = can_train() and find_spec("lightgbm")
    classic = fit(past, horizon, conversions, classic=True)[0] if has_rivals else None
    log.info("Fitting the models to compare with.")
    predictions = _predictions(default, classic, histories, past, cuts)
    evaluation = Evaluation(
        metrics.compare(converts, visitors, predictions, BASELINE),
        [to_datetime(cut) for cut in cuts],
        spell(horizon),
        len(converts),
        int(converts.sum()),
        {name: metrics.gains(converts, found) for name, found in predictions.items()},
        {name: metrics.calibration(converts, found) for name, found in predictions.items()},
    )
    if classic is None:
        log.info("Without the 'train' extra, the only model to compare with is recency and frequency.")
        return evaluation
    return replace(
        evaluation,
        vector_changes=pl.concat(
            metrics.compare(converts, visitors, {name: predictions[name] for name in pair}, pair[0]).tail(1)
            for pair in VECTOR_PAIRS
        ),
        next_event_accuracy=_next_event_accuracy({DEFAULT: default, CLASSIC: classic}, histories, cuts[0]),
        totals=simulated_totals(default, histories, cuts[0]),
    )


def simulated_totals(predictor: Predictor, histories: Histories, cut: int) -> pl.DataFrame:
    """Compare the totals of simulated futures with what really followed `cut`."""
    states, time = predictor.tracker.replay(histories.until(cut)), histories.steps["time"]
    count = min(len(states) * _MOST_FUTURES_EACH, _SIMULATED_VISITORS)
    starts = states.take(np.arange(count) * len(states) // count)
    later = (
        (time > cut)
        & (time <= cut + predictor.tracker.horizon)
        & (time[histories.starts] <= cut)[histories.owner]
    )
    stages = pl.Series([stage.name for stage in Stage]).gather(histories.steps["stage"][later])
    real = pl.DataFrame({"future": histories.owner[later], "stage": stages})

    def totals(rows: pl.DataFrame) -> dict[str, int]:
        return {
            "visitors who return": rows["future"].n_unique(),
            "visitors who convert": rows.filter(stage=Stage.conversion.name)["future"].n_unique(),
            "events": rows.height,
        } | {f"{stage.name} events": rows.filter(stage=stage.name).height for stage in list(Stage)[1:]}

    sampled = [totals(sample(predictor, starts, cut)) for sample in (sample_futures, unguided_futures)]
    rows = [
        (name, true, *(round(found[name] * len(states) / count) for found in sampled))
        for name, true in totals(real).items()
    ]
    columns = ["total", "real", "simulated", "unguided"]
    return pl.DataFrame([row for row in rows if any(row[1:])], columns, orient="row")


def _cuts(events: EventLog, horizon: int, start: int) -> list[int]:
    length = events.end - start
    if length <= 2 * horizon:
        covers = (
            "this one covers"
            if start == events.start
            else f"its conversions, from {spell_time(start)}, cover"
        )
        problem = (
            "Testing needs a log more than twice as long as the horizon ({asked}), and {covers} {length}. "
            "Give a shorter {@horizon}."
        )
        raise ClickworthError(Message(problem, asked=spell(horizon), covers=covers, length=spell(length)))
    count = min(int(_TESTED_SHARE * length / horizon), _MOST_CUTS)
    return [events.end - back * horizon for back in range(count, 0, -1)]


def _predictions(
    default: Predictor, classic: Predictor | None, histories: Histories, past: EventLog, cuts: list[int]
) -> dict[str, Array]:
    before = histories.until(past.end)
    examples = Examples.of(
        default.tracker,
        before,
        tracked_since(past, default.tracker.vocabulary.conversions),
        past.end,
        past.has_dates_only,
    )
    recency, rivals = examples.fit("recency"), {}
    if classic:
        classic_states = classic.tracker.states_after(before, examples.moments.event)
        rivals = fit_rivals(examples, classic.outlook(classic_states, examples.moments.time).vector)
    parts = []
    for cut in cuts:
        replayed = [model.tracker.replay(histories.until(cut)) for model in (default, classic) if model]
        for start in range(0, len(replayed[0]), _ROWS_AT_ONCE):
            states = [found[start : start + _ROWS_AT_ONCE] for found in replayed]
            features = default.features(states[0], cut)
            part = {
                DEFAULT: default.outlook(states[0], cut).probability,
                BASELINE: recency.probability(features.of("recency")),
            }
            if classic:
                outlook = classic.outlook(states[1], cut)
                inputs = Inputs(features, outlook.vector)
                part |= {name: predict(inputs) for name, predict in rivals.items()}
                part[CLASSIC] = outlook.probability
            parts.append(part)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _next_event_accuracy(models: dict[str, Predictor], histories: Histories, cut: int) -> dict[str, float]:
    """On a sample of the events of the six types after the cut, each guessed at the one before it."""
    stage = histories.steps["stage"]
    upcoming = following(histories, stage != Stage.other)
    asked = np.flatnonzero((stage != Stage.other) & (upcoming >= 0))
    is_later = histories.steps["time"][upcoming[asked]] > cut
    seen = np.zeros((len(Stage), len(Stage)))
    np.add.at(seen, (stage[asked[~is_later]], stage[upcoming[asked[~is_later]]]), 1)
    asked = np.random.default_rng(0).permutation(asked[is_later])[:_NEXT_EVENTS]
    guesses = {}
    for name, model in models.items():
        logits = model.network.answer(model.tracker.states_after(histories, asked)["output"])[0]
        guesses[name] = probabilities(logits)[:, PLACES["next_event"]].argmax(axis=1) + 1
    guesses["What usually follows the last event"] = seen.argmax(axis=1)[stage[asked]]
    return {name: float((guess == stage[upcoming[asked]]).mean()) for name, guess in guesses.items()}
