"""A fitted model on later events: does it still rank and add up? The verdict is pass, review or fail."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.rendering.charts import Axis, Line, line_chart
from clickworth.rendering.notebook import Shown
from clickworth.stats import bootstrap, interval
from clickworth.visitors import state
from clickworth.visitors.drift import Drift, Profile
from clickworth.visitors.durations import spell, spell_time, to_datetime
from clickworth.visitors.evaluation import metrics
from clickworth.visitors.events.reading import EventLog
from clickworth.visitors.network.vocabulary import Array
from clickworth.visitors.value.moments import outcomes
from clickworth.visitors.value.predictor import Predictor

log = logging.getLogger(__name__)

Verdict = Literal["pass", "review", "fail"]
OURS, PAST_SPEND, RECENCY = "clickworth", "Past spend", "Recency"
_MOST_CUTS = 3
_SHORTEST_WINDOW = 0.25  # of the horizon
_VISITORS_AT_ONCE = 20_000
_FEWEST_BUYERS, _ENOUGH_BUYERS = 5, 30
_GOOD_RATIO, _TOLERABLE_RATIO = (0.85, 1.2), (2 / 3, 1.5)
_RANKING_MARGIN = 0.01
_ADVICE = {
    "pass": "Pass: the model holds on later events.",
    "review": "Review: look at the points below, and fit the model again if they will last.",
    "fail": "Fail: do not use this model on these events. Mend the events, or fit it again.",
}


@dataclass(frozen=True)
class ModelCheck(Shown):
    """How a model did on later events, beside two simple rules."""

    rows: pl.DataFrame
    """A row for each ranking. `roc_auc` and `spend_auc` say how well it orders buyers and their spend, and
    `buyers_ratio` and `spend_ratio` are predicted over actual. Each has a 95% interval, `_low` to `_high`.
    """
    verdict: Verdict
    reasons: tuple[str, ...]
    cuts: tuple[datetime, ...]
    window: str
    buyers: int
    gains: dict[str, metrics.Curve]
    """The share of spend that each top share of visitors holds."""

    @property
    def summary(self) -> str:
        dates = ", ".join(f"{cut:%Y-%m-%d}" for cut in self.cuts)
        setting = f"Scored on {dates}; {self.buyers:,} known visitors converted within {self.window}."
        return "\n".join((_ADVICE[self.verdict], *self.reasons, setting))

    @property
    def table(self) -> pl.DataFrame:
        titles = {
            "roc_auc": ("Ranks buyers (AUC)", ".3f"),
            "spend_auc": ("Ranks spend (AUC)", ".3f"),
            "buyers_ratio": ("Buyers, predicted / actual", ".2f"),
            "spend_ratio": ("Spend, predicted / actual", ".2f"),
        }
        return pl.DataFrame(
            {"Ranking": row["model"]}
            | {title: metrics.with_interval(row, key, form) for key, (title, form) in titles.items()}
            for row in self.rows.iter_rows(named=True)
        )

    def charts(self) -> list[str]:
        lines = [Line(name, curve, is_reference=name != OURS) for name, curve in self.gains.items()]
        return [line_chart(lines, Axis("Share of visitors, the best first"), Axis("Share of later spend"))]


def check_model(predictor: Predictor, profile: Profile, events: EventLog, at: int | None) -> ModelCheck:
    """Score every known visitor at up to three dates after training, and compare with what they did."""
    cuts, window = _cuts(predictor, profile, events, at)
    cases = pl.concat(_cases(predictor, events, cuts, window))
    buys, spent = cases["buys"].to_numpy(), cases["spent"].to_numpy()
    drifts = profile.drifts(profile.tally(events.frame.filter(pl.col("time") > cuts[0])))
    if min(buys.sum(), (~buys).sum()) < _FEWEST_BUYERS:
        raise ClickworthError(
            f"Of {len(buys):,} known visitors, {buys.sum():,} went on to convert, where the model expected "
            f"{cases['probability'].sum():,.0f}. A check needs {_FEWEST_BUYERS} who do and who do not. "
            + " ".join(drift.text for drift in drifts)
        )
    rankings = {
        OURS: ("probability", "value"),
        PAST_SPEND: ("past_spend", "past_spend"),
        RECENCY: ("last_seen", "last_seen"),
    }
    measured = {name: _measures(cases, *columns) for name, columns in rankings.items()}
    findings = [
        *_ranking_findings(measured),
        *_total_findings(measured[OURS]),
        *_data_findings(profile, drifts, cuts[0], at is not None, int(buys.sum())),
    ]
    grades = {grade for grade, _ in findings}
    verdict: Verdict = "fail" if "fail" in grades else "review" if grades else "pass"
    return ModelCheck(
        pl.DataFrame(_row(name, found) for name, found in measured.items()).with_columns(
            verdict=pl.when(pl.col("model") == OURS).then(pl.lit(verdict))
        ),
        verdict,
        tuple(text for _, text in sorted(findings, key=lambda finding: finding[0])),
        tuple(map(to_datetime, cuts)),
        spell(window),
        int(buys.sum()),
        {name: metrics.gains(spent, cases[by].to_numpy()) for name, (_, by) in rankings.items()},
    )


def _cuts(predictor: Predictor, profile: Profile, events: EventLog, at: int | None) -> tuple[list[int], int]:
    """Choose the dates to score at, and how far to look ahead: the horizon, or what has passed of it."""
    horizon, learned = predictor.tracker.horizon, profile.period[1] if profile.period else None
    if at is not None:
        earliest = at
    elif learned is None:
        earliest = max(events.end - horizon, (events.start + events.end) // 2)
    elif events.start >= learned:
        log.warning(
            "The log holds none of the earlier events, so its first half serves as visitors' history."
        )
        earliest = (events.start + events.end) // 2
    else:
        earliest = learned
    needed = horizon if predictor.tracker.classic else round(horizon * _SHORTEST_WINDOW)
    if events.end - earliest < needed:
        problem = (
            "A check needs {needed} of events after {since}, but the log ends at {end}. Add later events. "
            "To test the method on this log alone, leave out {@model}."
        )
        raise ClickworthError(
            Message(problem, needed=spell(needed), since=spell_time(earliest), end=spell_time(events.end))
        )
    events.until(earliest)  # refuses a date before the log
    window = min(horizon, events.end - earliest)
    count = min((events.end - earliest) // window, _MOST_CUTS)
    first = earliest if at is not None else events.end - count * window
    return [first + number * window for number in range(count)], window


def _cases(
    predictor: Predictor, events: EventLog, cuts: Sequence[int], window: int
) -> Iterator[pl.DataFrame]:
    tracker, done = predictor.tracker, 0
    for batch in tracker.vocabulary.histories(events).batches(_VISITORS_AT_ONCE):
        for cut in cuts:
            if len(known := np.flatnonzero(batch.steps["time"][batch.starts] <= cut)):
                states, time = tracker.replay(batch.until(cut)), np.full(len(known), cut)
                outlook = predictor.outlook(states, cut, window)
                days, spent = outcomes(batch, known, time, time + window, tracker.order_value)
                past = states["counts"][:, -1, state.SPENT] * window / max(cut - events.start, window)
                yield pl.DataFrame(
                    {
                        "visitor": known + done,
                        "probability": outlook.probability,
                        "value": outlook.value / tracker.order_value,
                        "past_spend": past.astype(float),
                        "last_seen": states["last"],
                        "buys": days > 0,
                        "spent": spent,
                    }
                )
        done += len(batch.lengths)


def _measures(cases: pl.DataFrame, for_buyers: str, for_spend: str) -> dict[str, Array]:
    """Give each figure on the cases as they are, and then on each resample of visitors."""
    visitor, buys, spent = (cases[name].to_numpy() for name in ("visitor", "buys", "spent"))
    chance, value = (cases[name].to_numpy() for name in (for_buyers, for_spend))
    measures = {
        "roc_auc": metrics.auc(chance, buys, against=~buys),
        "spend_auc": metrics.auc(value, spent, against=np.ones(len(buys), bool)),
    }
    if for_buyers == "probability":
        measures["buyers_ratio"] = lambda weights: weights @ chance / (weights @ buys)
    if for_spend != "last_seen":
        measures["spend_ratio"] = lambda weights: weights @ value / (weights @ spent)

    def statistic(counts: Array) -> list[float]:
        weights = counts[visitor]
        with np.errstate(all="ignore"):
            found = [measure(weights) for measure in measures.values()]
        return [figure if np.isfinite(figure) else np.nan for figure in found]

    units = visitor.max() + 1
    figures = np.vstack((statistic(np.ones(units)), bootstrap(statistic, units, metrics.DRAWS)))
    return {key: found for key, found in zip(measures, figures.T, strict=True) if not np.isnan(found[0])}


def _row(name: str, measured: dict[str, Array]) -> dict[str, object]:
    row: dict[str, object] = {"model": name}
    for key in ("roc_auc", "spend_auc", "buyers_ratio", "spend_ratio"):
        figures = (measured[key][0], *interval(measured[key][1:])) if key in measured else (None,) * 3
        row |= zip((key, f"{key}_low", f"{key}_high"), figures, strict=True)
    return row


def _ranking_findings(measured: dict[str, dict[str, Array]]) -> Iterator[tuple[Verdict, str]]:
    for key, what in (("roc_auc", "buyers"), ("spend_auc", "spend")):
        for rule in (PAST_SPEND, RECENCY) if key in measured[OURS] else ():
            ours, theirs = measured[OURS][key], measured[rule][key]
            if ours[0] < theirs[0] - _RANKING_MARGIN:
                is_sure = interval((ours - theirs)[1:])[1] < -_RANKING_MARGIN
                text = (
                    f"It ranks {what} worse than {rule.lower()} does: {ours[0]:.3f} against {theirs[0]:.3f}."
                )
                yield "fail" if is_sure else "review", text


def _total_findings(ours: dict[str, Array]) -> Iterator[tuple[Verdict, str]]:
    if "spend_ratio" not in ours:
        yield "review", "The later conversions are all worth nothing, so spend could not be checked."
    for key, what in (("buyers_ratio", "buyers"), ("spend_ratio", "spend")):
        if key in ours:
            ratio, (low, high) = ours[key][0], interval(ours[key][1:])
            text = f"It predicted {ratio:.2f} times the actual {what}."
            if high < _TOLERABLE_RATIO[0] or low > _TOLERABLE_RATIO[1]:
                yield "fail", text
            elif not _GOOD_RATIO[0] <= ratio <= _GOOD_RATIO[1]:
                yield "review", text + (" That may be chance." if low < 1 < high else "")


def _data_findings(
    profile: Profile, drifts: list[Drift], first_cut: int, is_chosen: bool, buyers: int
) -> Iterator[tuple[Verdict, str]]:
    for drift in drifts:
        yield "fail" if drift.kind == "unit" else "review", drift.text
    if buyers < _ENOUGH_BUYERS:
        yield "review", f"{buyers} buyers are too few to be sure."
    if profile.period is None and not is_chosen:
        yield "review", "This model does not record its dates, so it may have learned from these very events."
    elif profile.period and first_cut < profile.period[1]:
        yield (
            "review",
            f"The model learned from events until {spell_time(profile.period[1])}, so this flatters it.",
        )
