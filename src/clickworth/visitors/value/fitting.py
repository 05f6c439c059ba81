"""Fitting: the network, then the parts of the conversion model, chosen by how they do on later data."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from importlib.util import find_spec

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError, Message, require_extra
from clickworth.runtime import one_blas_thread
from clickworth.visitors.durations import DAY, HOUR, parse_horizon, spell, spell_time
from clickworth.visitors.events.reading import EventLog
from clickworth.visitors.events.stages import Stage, name_key, usual_conversions
from clickworth.visitors.network.vocabulary import Array, Histories, Vocabulary
from clickworth.visitors.state import Tracker
from clickworth.visitors.value.features import VALUE_PRIOR, Features, prior_weights
from clickworth.visitors.value.moments import Moments, sample_moments
from clickworth.visitors.value.predictor import Predictor, blended
from clickworth.visitors.value.rate import BuyingRate
from clickworth.visitors.value.regression import Linear, fit_linear, log_losses, with_level, with_link
from clickworth.visitors.value.totals import Seasons

log = logging.getLogger(__name__)

_HORIZON = 30 * DAY
_HORIZONS_IN_LOG = 3
_SHORTEST_LOG = 3 * HOUR
_FEWEST_BUYERS = 20  # on each side of the validation cut
# Fixed: a validation period has too few buyers to tune them on.
_PENALTIES = {"recency": 3.0, "counts": 40.0, "network": 10.0}
_VALUE_PENALTY = 20.0
_LEVEL_HALF_LIFE = 0.5  # in horizons
_MISSED_CONVERSIONS = 30
_NETWORK_SHARES = (0.25, 0.5, 0.75)
_STANDARD_ERRORS = 2
_TRAINING_MODULES = ("torch", "onnx")


@dataclass(frozen=True)
class Examples:
    """Moments sampled from a log, with what was known at each and what followed."""

    moments: Moments
    features: Features
    visitors: Array

    @classmethod
    def of(cls, tracker: Tracker, histories: Histories, start: int, end: int, dates_only: bool) -> "Examples":
        moments = sample_moments(tracker, histories, start, end, dates_only)
        states = tracker.states_after(histories, moments.event)
        rate = BuyingRate.fit(tracker, states, moments)
        features = Features(tracker, states, moments.time, moments.window, rate)
        return cls(moments, features, histories.owner[moments.event])

    @property
    def buyers(self) -> int:
        return len(np.unique(self.visitors[self.moments.converts]))

    def fit(self, part: str) -> Linear:
        features, moments = self.features.without_amounts().of(part), self.moments
        # How often someone buys tells more than whether they do, and counts can make use of that.
        target = moments.buying_days if part == "counts" else moments.converts
        linear = fit_linear(
            features, target, moments.weight, _PENALTIES[part], prior_weights(features.shape[1])
        )
        if part == "counts":
            linear = with_link(linear, features, moments.converts, moments.weight)
        if linear.weights[0] < 0:  # the odds may go on falling with idle time, beyond the length of the log
            linear.high[0] = np.inf
        linear.low[-1], linear.high[-1] = -np.inf, np.inf  # and a longer log tells rates further apart
        # Moments within visits hold most conversions, but totals are asked for at any time, and for now.
        middle = moments.time + moments.window / 2
        lately = 0.5 ** ((middle.max() - middle) / (_LEVEL_HALF_LIFE * self.features.tracker.horizon))
        return with_level(linear, features, moments.converts, moments.weight * lately * ~moments.live)

    def losses(self, probability: Array) -> Array:
        """Each visitor's share of the mean log loss."""
        weights = self.moments.weight / self.moments.weight.sum()
        return np.bincount(self.visitors, weights * log_losses(self.moments.converts, probability))


def can_train() -> bool:
    return all(map(find_spec, _TRAINING_MODULES))


def choose_horizon(events: EventLog, wanted: str | timedelta | None) -> int:
    """Check the horizon that was asked for, or choose one that the log can show."""
    length = events.end - events.start
    if length < _SHORTEST_LOG:
        raise ClickworthError("The log covers less than three hours. A model needs a few weeks of events.")
    if wanted is None:
        unit = DAY if length >= _HORIZONS_IN_LOG * DAY or events.has_dates_only else HOUR
        horizon = min(_HORIZON, max(length // _HORIZONS_IN_LOG // unit, 1) * unit)
        if horizon < _HORIZON:
            log.info(
                "The log covers only %s, so the horizon is %s, not 30 days.", spell(length), spell(horizon)
            )
    else:
        horizon = parse_horizon(wanted)
    if horizon < DAY and events.has_dates_only:
        raise ClickworthError(
            Message("The log has dates but no times of day. Give a {@horizon} of 1d or more.")
        )
    if horizon >= length:
        raise ClickworthError(
            Message(
                "A log of {log} cannot show what happens within {asked}. "
                "Give a shorter {@horizon}, or more events.",
                log=spell(length),
                asked=spell(horizon),
            )
        )
    if horizon > length / 2:
        log.warning("The horizon is over half as long as the log, so the probabilities will be rough.")
    return horizon


def choose_conversions(events: EventLog, wanted: str | Sequence[str] | None) -> list[str]:
    """Check the events that were named as conversions, or find them by their usual names."""
    counts = events.frame["event"].value_counts().sort("count", descending=True)
    names = counts["event"].to_list()
    known = f"The log's events: {', '.join(name[:40] for name in names[:30])}"
    if not wanted:
        if found := usual_conversions(names):
            return found
        problem = "No event has a usual name for a conversion. Give it with {@conversion}. {known}."
        raise ClickworthError(Message(problem, known=known))
    wanted = [wanted] if isinstance(wanted, str) else list(wanted)
    for name in wanted:
        if name_key(name) not in map(name_key, names):
            raise ClickworthError(f"There is no event {name!r} to count as the conversion. {known}.")
    return wanted


def tracked_since(events: EventLog, conversions: Sequence[str]) -> int:
    """Give the log's start, or the first conversion's time if conversions were plainly not sent before."""
    times = events.frame["time"]
    converted = times.filter(is_named(events.frame, conversions))
    if not isinstance(first := converted.min(), int):
        return events.start
    missed = len(converted) * int((times < first).sum()) / int((times >= first).sum())
    return first if missed > _MISSED_CONVERSIONS else events.start


def is_named(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    """Mark the events that have one of these names, in any spelling."""
    keys = set(map(name_key, names))
    return frame["event"].is_in([name for name in frame["event"].unique() if name_key(name) in keys])


@one_blas_thread()
def fit(events: EventLog, horizon: int, conversions: Sequence[str], classic: bool) -> tuple[Predictor, str]:
    """The fitted model, and a sentence on how its parts were chosen."""
    for module in _TRAINING_MODULES if classic else ():
        require_extra("train", module, "The user2vec method")
    vocabulary = Vocabulary.learn(events, conversions)
    histories = vocabulary.histories(events)
    tracker = Tracker(vocabulary, horizon, _order_value(histories), classic)
    _describe(tracker, histories)
    histories, start, end = tracker.readable(histories), tracked_since(events, conversions), events.end
    if start > events.start:
        log.warning("Conversions begin only on %s, so the model learns from then on.", spell_time(start))
        if end - start <= horizon:
            problem = (
                "The conversions cover only {length}. Give a shorter {@horizon}, or wait for more events."
            )
            raise ClickworthError(Message(problem, length=spell(end - start)))
    train, dates_only = _trainer(tracker), events.has_dates_only
    shares: Mapping[str, float] = {}
    choice = "The classic user2vec model: the probability is the network's sixth answer."
    if not classic:
        cut = end - min(max(horizon, (end - start) // 5), (end - start) // 3)
        before = histories.until(cut)
        early = train(before, cut, "the earlier events")
        shares, choice = _validate(
            Examples.of(early, before, start, cut, dates_only),
            Examples.of(early, histories, cut, end, dates_only),
        )
    tracker = train(histories, end, "the whole log")
    examples = Examples.of(tracker, histories, start, end, dates_only)
    parts = {name: examples.fit(name) for name in shares}
    probability = blended(parts, shares, examples.features)
    log.info("%s", choice)
    moments = examples.moments
    watched = (moments.weight * moments.window / horizon)[~moments.live].sum()
    average = min((moments.weight @ (moments.converts & ~moments.live) + 0.5) / (watched + 1), 1)
    spending = _spending(examples, probability)
    rate = examples.features.rate
    spend = probability * np.exp(spending(examples.features.of_value(probability)))
    seasons = Seasons.fit(moments, probability, spend)
    return Predictor(tracker, parts, shares, spending, float(average), dates_only, rate, seasons), choice


def _trainer(tracker: Tracker) -> Callable[[Histories, int, str], Tracker]:
    if not can_train():
        log.warning(
            "Without the 'train' extra there is no network, so no vectors or simulations: fitting on counts "
            'alone. For the full model, run in the clickworth folder: pip install ".[train]"'
        )
        return lambda *_: tracker
    from clickworth.visitors.network.training import Trainer

    trainer = Trainer(tracker)

    def train(histories: Histories, end: int, what: str) -> Tracker:
        log.info("Training the network on %s (%s).", what, f"{len(histories.steps):,}")
        return replace(tracker, network=trainer.train(histories, end))

    return train


def _validate(early: Examples, late: Examples) -> tuple[Mapping[str, float], str]:
    """The best part on later data, or a blend of network and counts where that is clearly better still."""
    if min(early.buyers, late.buyers) < _FEWEST_BUYERS:
        few = f"{early.buyers} in the earlier part of the log and {late.buyers} in the later"
        choice = f"Too few buyers to check a fuller model on ({few}): falling back to recency and frequency."
        return {"recency": 1.0}, choice
    names = list(_PENALTIES) if early.features.tracker.network else ["recency", "counts"]
    predicted = {name: early.fit(name).probability(late.features.of(name)) for name in names}

    def losses(shares: Mapping[str, float]) -> Array:
        return late.losses(np.asarray(sum(share * predicted[name] for name, share in shares.items())))

    best = min(({name: 1.0} for name in names), key=lambda shares: losses(shares).sum())
    if "network" in names:
        blend = min(
            ({"network": s, "counts": 1 - s} for s in _NETWORK_SHARES),
            key=lambda shares: losses(shares).sum(),
        )
        gains = losses(best) - losses(blend)
        if gains.sum() > _STANDARD_ERRORS * gains.std() * np.sqrt(len(gains)):
            best = blend
    found = ", ".join(f"{name} {losses({name: 1}).sum():.4g}" for name in names)
    used = " and ".join(f"{name} ({share:.0%})" if share < 1 else name for name, share in best.items())
    return best, f"Log loss on the log's later part, lower being better: {found}. Using {used}."


def _spending(examples: Examples, probability: Array) -> Linear:
    moments, features = examples.moments, examples.features.of_value(probability)
    if not (moments.spent > 0).any():
        zeros = np.zeros(features.shape[1])
        return Linear(zeros, np.array(0.0), zeros, zeros, np.array(1.0))
    spent, weight = moments.spent[moments.converts], moments.weight[moments.converts]
    mean = np.average(spent, weights=weight)
    linear = fit_linear(features[moments.converts], spent / mean, weight, _VALUE_PENALTY, VALUE_PRIOR)
    linear.high[0] = np.inf  # a horizon may hold more buying days than any window in the log
    return replace(linear, bias=np.array(linear.bias + np.log(mean)))


def _conversion_values(histories: Histories) -> Array:
    values: Array = histories.steps["value"][histories.steps["stage"] == Stage.conversion].astype(float)
    return values


def _order_value(histories: Histories) -> float:
    values = _conversion_values(histories)
    if not len(values):
        raise ClickworthError(
            "Every conversion has a negative value, as refunds do. Give orders as positive."
        )
    return float(np.nanmean(values)) if (values > 0).any() else 1.0


def _describe(tracker: Tracker, histories: Histories) -> None:
    vocabulary, values = tracker.vocabulary, _conversion_values(histories)
    for stage in Stage:
        if names := [name for name, own in vocabulary.kinds if name and own == stage]:
            ignored = " (not read by this method)" if tracker.classic and stage == Stage.other else ""
            log.info("  %s%s: %s", stage.name, ignored, ", ".join(name[:40] for name in names))
    worth = f"worth {tracker.order_value:,.2f} on average"
    log.info(
        "%s visitors, %s conversions %s. The horizon is %s.",
        f"{len(histories.lengths):,}",
        f"{len(values):,}",
        worth if (values > 0).any() else "with no values, so each counts as 1",
        spell(tracker.horizon),
    )
