"""Learning from one part of an account's results, and trying the advice on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from scipy.special import betaincinv

from clickworth.review.goal import Evidence, Goal
from clickworth.review.model import FEWEST_CONVERSIONS, RateModel
from clickworth.review.negatives import find_waste
from clickworth.review.traffic import Sums, Traffic

CUT = 0.25
"""The share of the cost that the ranking is asked to cut."""
LEVEL = 0.9
_SHARES = np.linspace(0, 1, 21)
_DEALS, _FEW_ITEMS = 4, 10_000
_FEWEST_TO_TELL = 3


@dataclass(frozen=True)
class Trial:
    """What a cut would have done to the held-out results. By chance, it loses the share that it saves."""

    saved: float
    """A share of the cost."""
    lost: float
    """A share of the conversions, which lies between `low` and `high` with the chance `LEVEL`."""
    low: float
    high: float

    @classmethod
    def of(cls, saved: float, lost: float, conversions: float) -> "Trial":
        """Put Jeffreys' interval around the share of so many conversions that was lost."""
        ends = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        low, high = betaincinv(lost * conversions + 0.5, max(1 - lost, 0) * conversions + 0.5, ends)
        return cls(float(saved), float(lost), float(min(low, lost)), float(max(high, lost)))

    @property
    def beats_chance(self) -> bool:
        return self.high < self.saved


@dataclass(frozen=True)
class Backtest:
    """How the advice did on results that it had not seen."""

    first_day: date | None
    """The day on which the held-out period starts. Without one, the clicks were dealt into halves."""
    cost: float
    conversions: float
    """With `cost`, what the held-out part had."""
    ranking: Trial
    """Cutting the items that the model values least, up to `CUT` of the cost."""
    negatives: Trial | None
    """Adding the negatives that the first part called for, if it called for any."""
    curve: tuple[tuple[float, float], ...]
    """The share of conversions that is lost, for each share of the cost that the ranking cuts."""

    @property
    def beats_chance(self) -> bool:
        return self.ranking.beats_chance or bool(self.negatives and self.negatives.beats_chance)

    @property
    def supports_negatives(self) -> bool:
        """Whether it beats chance, and the negatives themselves were not seen to do worse than chance."""
        trial = self.negatives
        did_harm = trial and trial.lost >= trial.saved and trial.lost * self.conversions >= _FEWEST_TO_TELL
        return self.beats_chance and not did_harm


def valued(
    traffic: Traffic, goal: Goal | None, keywords: Sequence[str] | None = None
) -> tuple[Evidence | None, Backtest | None]:
    """Value the items, and backtest that if there are enough conversions. Without a goal, neither is done.

    Search terms come with the `keywords` that their negatives must spare, and those negatives are tested too.
    """
    if goal is None:
        return None, None
    model, sums = RateModel(traffic), traffic.sums
    evidence = Evidence(traffic, sums, model.rates(sums), goal.allowed(traffic, sums))
    return evidence, _backtest(traffic, model, goal, keywords)


def _backtest(
    traffic: Traffic, model: RateModel, goal: Goal, keywords: Sequence[str] | None
) -> Backtest | None:
    if traffic.sums.conversions.sum() < FEWEST_CONVERSIONS:
        return None
    first_day = _middle_day(traffic.rows)
    if first_day:
        earlier, later = (traffic.rows.filter(test) for test in _before_and_after(first_day))
        splits = iter([(traffic.sums_of(earlier), traffic.sums_of(later))])
    else:
        splits = _dealt(traffic.sums)
    curves, results = [], []
    for seen, held_out in splits:
        cost, conversions = held_out.cost.sum(), held_out.conversions.sum()
        if not (cost and conversions and seen.conversions.sum() and seen.cost.sum()):
            continue
        evidence = Evidence(traffic, seen, model.rates(seen), goal.allowed(traffic, seen))
        order = np.argsort(evidence.rates.mean * held_out.clicks / held_out.cost.clip(1e-9), kind="stable")
        order = order[held_out.cost[order] > 0]
        cut, lost = (np.r_[0, part[order].cumsum()] for part in (held_out.cost, held_out.conversions))
        curves.append(np.interp(_SHARES * cost, cut, lost))
        is_blocked = np.zeros(len(seen.cost), bool)
        for block in [] if keywords is None else find_waste(evidence, keywords):
            is_blocked[block.items] = True
        results.append([cost, conversions, held_out.cost @ is_blocked, held_out.conversions @ is_blocked])
    if not results:
        return None
    cost, conversions, saved, lost = np.mean(results, axis=0).tolist()
    curve = np.mean(curves, axis=0) / conversions
    return Backtest(
        first_day,
        cost,
        conversions,
        Trial.of(CUT, float(np.interp(CUT, _SHARES, curve)), conversions),
        Trial.of(saved / cost, lost / conversions, conversions) if saved else None,
        tuple(zip(_SHARES.tolist(), curve.tolist(), strict=True)),
    )


def _before_and_after(day: date) -> tuple[pl.Expr, pl.Expr]:
    return pl.col("end") < day, pl.col("start") >= day


def _middle_day(rows: pl.DataFrame) -> date | None:
    """Find the start of a period that leaves at least a quarter of the conversions on either side."""
    periods = rows.drop_nulls("start").group_by("start").agg(pl.sum("conversions")).sort("start")
    before = pl.col("conversions").cum_sum() - pl.col("conversions")
    if periods.height < 2:
        return None
    day: date = periods.sort((before - pl.col("conversions").sum() / 2).abs(), "start")["start"][0]
    sides = [rows.filter(test)["conversions"].to_frame().sum().item() for test in _before_and_after(day)]
    return (
        day
        if min(sides) >= max(rows["conversions"].to_frame().sum().item() / 4, FEWEST_CONVERSIONS)
        else None
    )


def _dealt(sums: Sums) -> Iterator[tuple[Sums, Sums]]:
    """Deal every click, with its conversion, into one of two halves, which are then like two periods."""
    random = np.random.default_rng(0)
    converting = np.ceil(sums.conversions - 1e-9).clip(0, np.ceil(sums.clicks)).astype(np.int64)
    others = np.ceil(sums.clicks).astype(np.int64) - converting
    is_small = np.count_nonzero(sums.clicks) <= _FEW_ITEMS
    for _ in range(_DEALS if is_small else 1):
        won, rest = random.binomial(converting, 0.5), random.binomial(others, 0.5)
        clicks, conversions = (won + rest) / (converting + others).clip(1), won / converting.clip(1)
        half = Sums(
            sums.clicks * clicks, sums.cost * clicks, sums.conversions * conversions, sums.value * conversions
        )
        other = Sums(*(whole - part for whole, part in zip(sums, half, strict=True)))
        yield half, other
        if is_small:
            yield other, half
