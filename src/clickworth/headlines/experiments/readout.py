"""Where running tests stand, and what to do next."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.errors import ClickworthError
from clickworth.headlines.calibration import USUAL_SPREAD
from clickworth.headlines.experiments.posterior import Draws, level_periods, rate_draws
from clickworth.headlines.experiments.running import Counts, RunningTest, read_running
from clickworth.headlines.experiments.stopping import (
    SPLIT_BROKEN,
    SPLIT_SUSPECT,
    SPLIT_UNCHECKED,
    beaten_by,
    split_state,
)
from clickworth.headlines.history import DISPERSION
from clickworth.headlines.model import HeadlineModel
from clickworth.tables import TableSource

MARGIN = 0.05
"""Click rates within this share of each other are no real difference."""
QUANTILES = np.linspace(0.005, 0.995, 100)
WINNER, LOSER, KEEP_GOING, NO_DIFFERENCE = "winner", "loser", "keep going", "no real difference"
TOO_EARLY, CHECK_SPLIT, ALONE = "too early", "check the split", "nothing to compare"

_log = logging.getLogger(__name__)
_INTERVAL = (0.025, 0.975)
_LEAST_CLICKS = 10
# Spread evenly over the arms still in the running, so that a test can finish and a wrong prior be overruled.
_EXPLORED_SHARE = 0.1
_TESTS_NAMED = 5
# "Control", "h_17" and "Variant B" are what a tool calls its arms, not what readers saw.
_LABEL = re.compile(r"[!-~]+(?: [#(]?(?:[A-Za-z]|\d+)\)?)?")
_SPLIT_NOTES = {
    SPLIT_BROKEN: "The split is broken: traffic does not follow the plan, so the counts cannot be trusted",
    SPLIT_SUSPECT: "The split looks broken: nearly even, but too far off to be chance. If it was planned so, "
    "say so in a planned_share column",
    SPLIT_UNCHECKED: "Traffic is uneven, as if by plan. To have it checked, add a planned_share column",
}


@dataclass(frozen=True)
class Readout:
    arms: pl.DataFrame
    """A row for each arm, the likeliest best first within each test."""
    rate_quantiles: NDArray[np.float64]
    """For each row of `arms`, its true click rate at the levels in `QUANTILES`."""


def read_out(
    tests: TableSource,
    *,
    model: HeadlineModel | None = None,
    prior: bool = True,
    dispersion: float | None = None,
    columns: Mapping[str, str] | None = None,
) -> Readout:
    """Read out running tests. The prior comes from `model`, by default the small shipped one.

    `dispersion` is the variance between identical arms, as a multiple of binomial noise.
    """
    dispersion = DISPERSION if dispersion is None else dispersion
    if not 1 <= dispersion <= 1000:
        raise ClickworthError(
            f"The dispersion must be from 1 (plain binomial noise) to 1000, not {dispersion}."
        )
    running = read_running(tests, columns)
    priors = _priors(running, model or HeadlineModel.shipped(small=True)) if prior else {}
    parts = [
        read_one(test, *priors.get(number, (np.zeros(len(test.headlines)), USUAL_SPREAD)), dispersion)
        for number, test in enumerate(running)
    ]
    arms = pl.concat(part.arms for part in parts)
    for state, note in _SPLIT_NOTES.items():
        if named := arms.filter(split=state)["test_id"].unique(maintain_order=True).to_list():
            more = f" and {len(named) - _TESTS_NAMED:,} more" if len(named) > _TESTS_NAMED else ""
            _log.warning("Test %s%s: %s.", ", ".join(named[:_TESTS_NAMED]), more, note)
    arms = arms if arms["image_id"].is_not_null().any() else arms.drop("image_id")
    return Readout(arms, np.vstack([part.rate_quantiles for part in parts]))


def _priors(running: list[RunningTest], model: HeadlineModel) -> dict[int, tuple[Counts, float]]:
    """The means and the spread for each test, by its position, on which the model can have an opinion."""
    known = {
        number: test.headlines
        for number, test in enumerate(running)
        if model.reads(test.headlines) and not all(map(_LABEL.fullmatch, test.headlines))
    }
    if unknown := len(running) - len(known):
        _log.info("Counts alone decide %d of the tests, whose arms are labels, or not in English.", unknown)
    if known and model.is_shipped:
        _log.info(
            "The prior is the shipped model, which knows viral news. For ads, use --model or --no-prior."
        )
    means = model.calibration.prior(model.score([text for texts in known.values() for text in texts]))
    parts = np.split(means, np.cumsum([len(texts) for texts in known.values()], dtype=int))[:-1]
    return {number: (part, model.calibration.spread) for number, part in zip(known, parts, strict=True)}


def read_one(test: RunningTest, prior: Counts, spread: float, dispersion: float) -> Readout:
    """`prior` is each arm's expected log click rate, up to a constant, give or take `spread`."""
    levelled, observed_dispersion = level_periods(test.impressions, test.clicks)
    dispersion = max(dispersion, observed_dispersion)
    shown, clicked, count = test.impressions.sum(axis=0), test.clicks.sum(axis=0), len(prior)
    rates = rate_draws(levelled / dispersion, clicked / dispersion, prior, spread)
    chances = np.bincount(rates.argmax(axis=1), minlength=count) / len(rates)
    leader, split = int(chances.argmax()), split_state(test)
    verdicts = _verdicts(test, leader, rates, beaten_by(leader, test, prior, spread, dispersion), split)
    others = (rates.sum(axis=1, keepdims=True) - rates) / (count - 1) if count > 1 else rates
    low, lift, high = _quantiles(rates / others - 1, np.array([_INTERVAL[0], 0.5, _INTERVAL[1]]))
    order = np.lexsort((-rates.mean(axis=0), -chances))
    arms = {
        "test_id": [test.test_id] * count,
        "image_id": pl.Series([test.image_id] * count, dtype=pl.String),
        "headline": test.headlines,
        "impressions": shown.astype(np.int64),
        "clicks": clicked.astype(np.int64),
        "chance_best": chances,
        "lift": lift,
        "lift_low": low,
        "lift_high": high,
        "expected_loss": 1 - (rates / rates.max(axis=1, keepdims=True)).mean(axis=0),
        "verdict": verdicts,
        "next_share": _next_shares(chances, verdicts),
        "split": [split] * count,
    }
    return Readout(pl.DataFrame(arms)[order], _quantiles(rates, QUANTILES).T[order])


def _quantiles(draws: Draws, levels: Draws) -> Draws:
    return np.take(np.sort(draws, axis=0), (levels * len(draws)).astype(np.int64), axis=0)


def _verdicts(
    test: RunningTest, leader: int, rates: Draws, beaten: NDArray[np.bool_], split: str
) -> list[str]:
    count = len(beaten)
    if count == 1:
        return [ALONE]
    if split in (SPLIT_BROKEN, SPLIT_SUSPECT):
        return [CHECK_SPLIT] * count
    if test.clicks.sum() < _LEAST_CLICKS:
        return [TOO_EARLY] * count
    gaps = _quantiles(np.log(rates / rates[:, [leader]]), np.array(_INTERVAL))
    level = (np.abs(gaps) < np.log1p(MARGIN)).all(axis=0)
    if not (beaten | level).all():
        return [KEEP_GOING] * count
    return [LOSER if lost else WINNER if beaten.sum() == count - 1 else NO_DIFFERENCE for lost in beaten]


def _next_shares(chances: Counts, verdicts: list[str]) -> Counts:
    """Thompson sampling: each arm gets traffic by its chance of being best."""
    running = np.array(verdicts) != LOSER
    shares: Counts = (1 - _EXPLORED_SHARE) * chances * running + _EXPLORED_SHARE * running / running.sum()
    return shares / float(shares.sum())
