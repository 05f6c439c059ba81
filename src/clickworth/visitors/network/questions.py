"""The six questions that the network answers at every event, and their true answers in a log."""

import numpy as np

from clickworth.visitors.durations import DAY, HOUR, MINUTE, NEVER, SECOND, VISIT_GAP
from clickworth.visitors.events.stages import Stage
from clickworth.visitors.network.vocabulary import Array, Histories

MASKED = -1
QUESTIONS = {
    "returns": ("no", "yes"),
    "next_event": tuple(stage.name for stage in Stage if stage != Stage.other),
    "visit_ends": ("within_20s", "within_2m", "within_20m", "later"),
    "next_visit": ("within_16h", "later", "never"),
    "next_conversion": ("this_visit", "later", "never"),
    "converts": ("no", "yes"),
}
_ENDS = np.cumsum([len(options) for options in QUESTIONS.values()])
PLACES = {
    name: slice(end - len(QUESTIONS[name]), end) for name, end in zip(QUESTIONS, _ENDS.tolist(), strict=True)
}
ANSWERS = [f"{question}_{option}" for question, options in QUESTIONS.items() for option in options]
SOON = 16 * HOUR
_VISIT_ENDS = np.array([20 * SECOND, 2 * MINUTE, 20 * MINUTE])

SPAN_ENDS = np.array(
    [0, *(n * SECOND for n in (2, 6, 20, 60, 180, 600)), VISIT_GAP, 2 * HOUR, 6 * HOUR, SOON]
    + [n * DAY for n in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)]
)
"""The default network also learns in which of these spans the next event comes, if it has not come yet."""


def following(histories: Histories, wanted: Array) -> Array:
    """For each event, the place of the same visitor's next `wanted` event, or -1."""
    count = len(wanted)
    upcoming = np.minimum.accumulate(np.where(wanted, np.arange(count), count)[::-1])[::-1]
    upcoming = np.append(upcoming[1:], count)
    return np.where(upcoming < (histories.starts + histories.lengths)[histories.owner], upcoming, -1)


def time_of_next(histories: Histories, wanted: Array | None = None) -> Array:
    """For each event, give the time of its visitor's next wanted one."""
    places = following(histories, np.ones(len(histories.steps), bool) if wanted is None else wanted)
    return np.where(places >= 0, histories.steps["time"][places], NEVER)


def true_answers(histories: Histories, horizon: int, end: int) -> Array:
    """A row for each event, a column for each question. "Never" means "not within the horizon".

    A question whose window runs past `end` is masked even where the answer is already known: keeping
    only the early yeses would teach the network that everyone says yes.
    """
    time, stage = histories.steps["time"], histories.steps["stage"]
    next_time = time_of_next(histories)
    closes = next_time - time > VISIT_GAP
    closing = np.flatnonzero(closes)[np.cumsum(closes) - closes]
    visit_end, away = time[closing], next_time[closing] - time[closing]
    conversion = time_of_next(histories, stage == Stage.conversion)
    returns, converts = away <= horizon, conversion - time <= horizon
    typed = following(histories, stage != Stage.other)
    columns = (
        (returns, visit_end + horizon <= end),
        (stage[typed] - 1, typed >= 0),
        (np.searchsorted(_VISIT_ENDS, visit_end - time), time + _VISIT_ENDS[-1] + VISIT_GAP <= end),
        (np.where(returns, away > SOON, 2), visit_end + horizon <= end),
        (np.where(converts, conversion > visit_end, 2), time + horizon <= end),
        (converts, time + horizon <= end),
    )
    return np.stack([np.where(known, answer.astype(np.int8), MASKED) for answer, known in columns], axis=1)


def probabilities(logits: Array) -> Array:
    """The network's logits as each option's probability, in the order of `ANSWERS`."""
    starts = [place.start for place in PLACES.values()]
    odds = np.exp(logits.astype(np.float64))
    totals: Array = np.add.reduceat(odds, starts, axis=1).repeat(np.diff(_ENDS, prepend=0), axis=1)
    return odds / totals


def chance_of_silence(span_logits: Array, wait: Array) -> Array:
    """The log of the chance that no event comes for `wait` after the last one."""
    starts = np.append(-1, SPAN_ENDS[:-1])
    passed = np.clip((wait[:, None] - starts) / (SPAN_ENDS - starts), 0, 1)
    silence: Array = -(passed * np.logaddexp(0, span_logits)).sum(axis=1)
    return silence
