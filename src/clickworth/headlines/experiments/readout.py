"""Where running tests stand, and what to do next."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.errors import ClickworthError, Message
from clickworth.headlines.calibration import USUAL_SPREAD
from clickworth.headlines.experiments import advice as say
from clickworth.headlines.experiments.advice import MARGIN, Summary
from clickworth.headlines.experiments.cumulative import Counts
from clickworth.headlines.experiments.posterior import Draws, level_periods, rate_draws
from clickworth.headlines.experiments.running import SALES, RunningTest, read_running
from clickworth.headlines.experiments.stopping import (
    SPLIT_BROKEN,
    SPLIT_SUSPECT,
    SPLIT_UNCHECKED,
    beaten_at_the_end,
    beaten_by,
    impressions_to_go,
    split_state,
)
from clickworth.headlines.history import DISPERSION
from clickworth.headlines.model import HeadlineModel
from clickworth.rendering.notebook import Shown
from clickworth.tables import TableSource

METRICS = ("clicks", *SALES)
QUANTILES = np.linspace(0.005, 0.995, 100)

_log = logging.getLogger(__name__)
_INTERVAL = (0.025, 0.975)
_LEAST_CLICKS = 10
# Spread evenly over the arms still in the running, so that a test can finish and a wrong prior be overruled.
_EXPLORED_SHARE = 0.1
# If orders vary in value by as much as their mean, revenue has twice the relative variance of their count.
_REVENUE_NOISE = 2
_TESTS_NAMED, _TESTS_ADVISED = 5, 20
_DECIDED = (say.WINNER, say.NO_DIFFERENCE)
# "Control", "h_17" and "Variant B" are what a tool calls its arms, not what readers saw.
_LABEL = re.compile(r"[!-~]+(?: [#(]?(?:[A-Za-z]|\d+)\)?)?")
_SPLIT_NOTES = {
    SPLIT_BROKEN: "The split is broken: traffic does not follow the plan, so the counts cannot be trusted",
    SPLIT_SUSPECT: "The split looks broken: nearly even, but too far off to be chance. If it was planned so, "
    "say so in a planned_share column; if you changed it on the way, give a row for each period",
    SPLIT_UNCHECKED: "Traffic is uneven. A winner then needs a row for each period, such as a day, or a "
    "planned_share column if the split never changed",
}


@dataclass(frozen=True)
class Readout(Shown):
    """The result of `read_out`."""

    arms: pl.DataFrame
    """A row for each arm, the likeliest best first within each test."""
    rate_quantiles: NDArray[np.float64]
    """For each row of `arms`, its true `metric` for each impression, at the levels in `QUANTILES`."""
    tests: tuple[Summary, ...]
    """For each test, whether to stop and which headline to use."""
    metric: str = "clicks"
    final: bool = False

    @property
    def rows(self) -> pl.DataFrame:
        return self.arms

    @property
    def summary(self) -> str:
        """The advice on each of the first twenty tests, a line each."""
        if len(self.tests) == 1:
            return self.tests[0].advice
        return "\n".join(f"Test {test.test_id}: {test.advice}" for test in self.tests[:_TESTS_ADVISED])


def read_out(
    tests: TableSource,
    *,
    model: HeadlineModel | None = None,
    prior: bool = True,
    dispersion: float | None = None,
    final: bool = False,
    metric: str = "clicks",
    cumulative: bool | None = None,
    columns: Mapping[str, str] | None = None,
) -> Readout:
    """Say where tests stand, and whether to stop. The prior is `model`, by default the small shipped one.

    `final` is for the one look at a test that has run for as long as planned. `metric` is what decides:
    clicks, conversions or revenue, for each impression. `cumulative` says whether an arm's rows are running
    totals. `dispersion` is the variance between identical arms, as a multiple of binomial noise.

    >>> arms = [
    ...     {"headline": "Oak desks", "impressions": 10_000, "clicks": 300},
    ...     {"headline": "Desks in oak", "impressions": 10_000, "clicks": 150},
    ... ]
    >>> [test] = read_out(arms, prior=False).tests
    >>> test.stop, test.use
    (True, 'Oak desks')
    """
    dispersion = DISPERSION if dispersion is None else dispersion
    if not 1 <= dispersion <= 1000:
        problem = "{@dispersion} must be from 1 (plain binomial noise) to 1000, not {given}."
        raise ClickworthError(Message(problem, given=dispersion))
    if metric not in METRICS:
        problem = "{@metric} must be clicks, conversions or revenue, not {given!r}."
        raise ClickworthError(Message(problem, given=metric))
    running = read_running(tests, columns, cumulative)
    _check_metric(running[0], metric)
    uses_prior = prior and metric == "clicks"  # the model knows what is clicked, not what sells
    priors = _priors(running, model or HeadlineModel.shipped(small=True)) if uses_prior else {}
    parts = [
        read_one(test, *priors.get(number, _no_prior(test)), dispersion, final=final, metric=metric)
        for number, test in enumerate(running)
    ]
    arms, summaries = pl.concat(part.arms for part in parts), tuple(part.tests[0] for part in parts)
    _log_warnings(arms, summaries, running)
    arms = arms if arms["image_id"].is_not_null().any() else arms.drop("image_id")
    return Readout(arms, np.vstack([part.rate_quantiles for part in parts]), summaries, metric, final)


def _check_metric(test: RunningTest, metric: str) -> None:
    """Revenue's noise is judged by the number of orders behind it."""
    for name in METRICS[1 : METRICS.index(metric) + 1]:
        if name not in test.sales:
            problem = "Deciding on {metric} needs a column of {name}. Add one, or name it with {@columns}."
            raise ClickworthError(Message(problem, metric=metric, name=name))


def _log_warnings(arms: pl.DataFrame, summaries: tuple[Summary, ...], running: list[RunningTest]) -> None:
    for state, note in _SPLIT_NOTES.items():
        if named := arms.filter(split=state)["test_id"].unique(maintain_order=True).to_list():
            _log.warning("Test %s: %s.", _listed(named), note)
    if named := [test.test_id for test in running if test.as_running_totals is not None]:
        note = "Test {named}: The rows only ever rise, and were added up. Use {@cumulative} to say whether "
        _log.warning(Message(note + "they are running totals.", named=_listed(named)))
    for summary in [summary for summary in summaries if summary.warnings][:_TESTS_NAMED]:
        _log.warning("Test %s: %s", summary.test_id, " ".join(summary.warnings))


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _TESTS_NAMED:,} more" if len(names) > _TESTS_NAMED else ""
    return ", ".join(names[:_TESTS_NAMED]) + more


def _no_prior(test: RunningTest) -> tuple[Counts, float]:
    return np.zeros(len(test.headlines)), USUAL_SPREAD


def _priors(running: list[RunningTest], model: HeadlineModel) -> dict[int, tuple[Counts, float]]:
    """Give the means and the spread for each test, by its position, on which the model has an opinion."""
    known = {
        number: test.headlines
        for number, test in enumerate(running)
        if model.reads(test.headlines) and not all(map(_LABEL.fullmatch, test.headlines))
    }
    if unknown := len(running) - len(known):
        _log.info("Counts alone decide %d of the tests, whose arms are labels, or not in English.", unknown)
    if known and model.is_shipped:
        note = "The prior is the shipped model, which knows viral news. For ads, give your own {@model}, "
        _log.info(Message(note + "or turn {@prior} off."))
    means = model.calibration.prior(model.score([text for texts in known.values() for text in texts]))
    parts = np.split(means, np.cumsum([len(texts) for texts in known.values()], dtype=int))[:-1]
    return {number: (part, model.calibration.spread) for number, part in zip(known, parts, strict=True)}


@dataclass(frozen=True)
class _Estimate:
    """One metric of one test. Its events stand in `test.clicks`, each worth `unit` of the metric."""

    test: RunningTest
    unit: float
    observed: Counts
    """Each arm's rate by its counts alone, with good and bad periods levelled."""
    rates: Draws
    measured_dispersion: float
    dispersion: float

    @property
    def chances(self) -> Counts:
        return np.bincount(self.rates.argmax(axis=1), minlength=len(self.observed)) / len(self.rates)


def _estimate(test: RunningTest, metric: str, prior: Counts, spread: float, dispersion: float) -> _Estimate:
    unit = 1.0
    if metric != "clicks":
        amounts = np.maximum(test.sales[metric], 0)
        if metric == "revenue" and amounts.any():
            unit = _REVENUE_NOISE * amounts.sum() / max(test.sales["conversions"].sum(), 1)
        test = replace(test, clicks=np.minimum(amounts / unit, test.impressions))
    levelled, measured = level_periods(test.impressions, test.clicks)
    dispersion, events = max(dispersion, measured), test.clicks.sum(axis=0)
    rates = rate_draws(levelled / dispersion, events / dispersion, prior, spread)
    return _Estimate(test, unit, events / np.maximum(levelled, 1), rates, measured, dispersion)


def read_one(
    test: RunningTest,
    prior: Counts,
    spread: float,
    dispersion: float,
    *,
    final: bool = False,
    metric: str = "clicks",
) -> Readout:
    """Read out one test. `prior` is each arm's expected log rate, up to a constant, give or take `spread`."""
    estimate, split = _estimate(test, metric, prior, spread, dispersion), split_state(test)
    rates, chances, count = estimate.rates, estimate.chances, len(prior)
    verdicts = _verdicts(estimate, prior, spread, split, final)
    if test.as_running_totals is not None and not set(_DECIDED).isdisjoint(verdicts):
        otherwise = _estimate(test.as_running_totals, metric, prior, spread, dispersion)
        if _verdicts(otherwise, prior, spread, split, final) != verdicts:
            verdicts = [say.CHECK_TOTALS] * count
    others = (rates.sum(axis=1, keepdims=True) - rates) / (count - 1) if count > 1 else rates
    low, lift, high = _quantiles(rates / others - 1, np.array([_INTERVAL[0], 0.5, _INTERVAL[1]]))
    is_out = np.isin(verdicts, (say.LOSER, say.TOO_EARLY))
    order = np.lexsort((-rates.mean(axis=0), -chances, is_out))
    first, by_counts = int(order[0]), int(estimate.observed.argmax())
    leader, verdict, shown = test.headlines[first], verdicts[first], test.impressions.sum(axis=0)

    more, said = None, verdict
    if verdict == say.KEEP_GOING and _has_uneven_totals(test, split):
        said = say.NEEDS_PERIODS  # more traffic alone would bring no verdict
    elif verdict == say.KEEP_GOING:
        more = impressions_to_go(rates, shown, spread, estimate.dispersion, MARGIN)
    overrules = bool(np.ptp(prior) > 0 and estimate.observed[by_counts] > estimate.observed[first])
    warnings = [say.prior_warning(leader, test.headlines[by_counts])] if overrules else []
    stop = verdict in (*_DECIDED, say.INCONCLUSIVE)
    if stop or verdict == say.KEEP_GOING:
        warnings += _sales_warnings(test, first, metric, dispersion, sure_only=not stop)
    advice = say.advice(
        said, leader, chance_best=chances[first], lift=lift[first], arms=count, metric=metric, more=more
    )
    use = leader if verdict in _DECIDED else None
    summary = Summary(
        test.test_id, test.image_id, verdict, stop, use, leader, overrules, more, advice, tuple(warnings)
    )
    arms = {
        "test_id": [test.test_id] * count,
        "image_id": pl.Series([test.image_id] * count, dtype=pl.String),
        "headline": test.headlines,
        "impressions": shown.astype(np.int64),
        "clicks": test.clicks.sum(axis=0).astype(np.int64),
        "chance_best": chances,
        "lift": lift,
        "lift_low": low,
        "lift_high": high,
        "expected_loss": 1 - (rates / rates.max(axis=1, keepdims=True)).mean(axis=0),
        "verdict": verdicts,
        "next_share": _next_shares(chances, verdicts),
        "split": [split] * count,
        **{name: cells.sum(axis=0).round(2) for name, cells in test.sales.items()},
        "more_impressions": pl.Series([more] * count, dtype=pl.Int64),
    }
    quantiles = _quantiles(rates, QUANTILES).T[order] * estimate.unit
    return Readout(pl.DataFrame(arms)[order], quantiles, (summary,), metric, final)


def _quantiles(draws: Draws, levels: Draws) -> Draws:
    return np.take(np.sort(draws, axis=0), (levels * len(draws)).astype(np.int64), axis=0)


def _has_uneven_totals(test: RunningTest, split: str) -> bool:
    """If the split changed on the way, totals favour the arm that had most traffic in the good hours."""
    return split == SPLIT_UNCHECKED and test.impressions.any(axis=1).sum() == 1


def _verdicts(estimate: _Estimate, prior: Counts, spread: float, split: str, final: bool) -> list[str]:
    test, rates, count = estimate.test, estimate.rates, len(prior)
    # A finished test goes on without the arms that it never showed.
    took_part = test.impressions.any(axis=0) | (not final)
    if count == 1:
        return [say.ALONE]
    if split in (SPLIT_BROKEN, SPLIT_SUSPECT):
        return [say.CHECK_SPLIT] * count
    if test.clicks.sum() < _LEAST_CLICKS or took_part.sum() < 2:
        return [say.TOO_EARLY] * count
    if final:
        leader = int(estimate.observed.argmax())
        beaten = beaten_at_the_end(estimate.observed, test, estimate.dispersion, estimate.measured_dispersion)
    else:
        leader = int(estimate.chances.argmax())
        beaten = beaten_by(leader, test, prior, spread, estimate.dispersion)
    gaps = _quantiles(np.log(rates / rates[:, [leader]]), np.array(_INTERVAL))
    is_decided = (beaten | (np.abs(gaps) < np.log1p(MARGIN)).all(axis=0))[took_part].all()
    if not (is_decided or final):
        return [say.KEEP_GOING] * count
    if _has_uneven_totals(test, split):
        return [say.NEEDS_PERIODS] * count
    is_alone = beaten.sum() == took_part.sum() - 1
    unbeaten = say.WINNER if is_alone else say.NO_DIFFERENCE if is_decided else say.INCONCLUSIVE
    return [str(verdict) for verdict in np.select([~took_part, beaten], [say.TOO_EARLY, say.LOSER], unbeaten)]


def _sales_warnings(
    test: RunningTest, leader: int, decided_on: str, dispersion: float, *, sure_only: bool
) -> list[str]:
    """Warn of each later step, conversions or revenue, on which the leader does worse than another arm."""
    warnings = []
    for metric in METRICS[METRICS.index(decided_on) + 1 :]:
        if metric not in test.sales:
            continue
        amounts = np.maximum(test.sales[metric], 0).sum(axis=0)
        rates, sureness = amounts / np.maximum(test.impressions.sum(axis=0), 1), None
        if "conversions" in test.sales:
            estimate = _estimate(test, metric, *_no_prior(test), dispersion)
            rates = estimate.observed
            sureness = float((estimate.rates[:, rates.argmax()] > estimate.rates[:, leader]).mean())
        if rates.max() > rates[leader] and (not sure_only or (sureness or 0) >= say.LIKELY):
            names, shortfall = test.headlines, 1 - rates[leader] / rates.max()
            warnings.append(
                say.sales_warning(names[leader], names[rates.argmax()], metric, shortfall, sureness)
            )
    return warnings


def _next_shares(chances: Counts, verdicts: list[str]) -> Counts:
    """Share out traffic by Thompson sampling: each arm gets it by its chance of being best."""
    running = np.array(verdicts) != say.LOSER
    shares: Counts = (1 - _EXPLORED_SHARE) * chances * running + _EXPLORED_SHARE * running / running.sum()
    return shares / float(shares.sum())
