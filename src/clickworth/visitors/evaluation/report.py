"""The comparison of visitor models, as a page with charts and as text."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import polars as pl

from clickworth.rendering.charts import Axis, Line, line_chart
from clickworth.rendering.html import render
from clickworth.rendering.notebook import Shown
from clickworth.storage import write_atomically
from clickworth.visitors.evaluation.baselines import BASELINE
from clickworth.visitors.evaluation.metrics import Curve, with_interval

DEFAULT, CLASSIC = "clickworth", "Classic user2vec alone"
_GAINS_SHARES = (0.01, 0.05, 0.1, 0.2, 0.5)
_BAR = 30
_GUIDED = "The scores decide which simulated futures convert; unguided ones are the network's alone."


@dataclass(frozen=True)
class Evaluation(Shown):
    """Models that were fitted on a log's earlier part, compared on the rest."""

    scores: pl.DataFrame
    """A row for each model, ours first. Changes are from recency and frequency, with paired 95% intervals."""
    cuts: list[datetime]
    horizon: str
    cases: int
    converters: int
    gains: dict[str, Curve]
    calibration: dict[str, Curve]
    vector_changes: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The two models with the vector, and their changes from the same models without it.

    This and the next two are empty without the `train` extra, and `scores` has only ours and the baseline.
    """
    next_event_accuracy: dict[str, float] = field(default_factory=dict)
    totals: pl.DataFrame = field(default_factory=pl.DataFrame)
    """`total, real, simulated, unguided`, in the horizon after the first cut, for the visitors known by then.

    The scores decide which `simulated` futures convert. The `unguided` ones are the network's alone.
    """

    @property
    def rows(self) -> pl.DataFrame:
        return self.scores

    @property
    def summary(self) -> str:
        return f"{_verdict(self)}\n{_setting(self)}"

    @property
    def table(self) -> pl.DataFrame:
        return readable_scores(self)

    def charts(self) -> list[str]:
        """Give the gains chart and the calibration chart."""
        charted = (DEFAULT, "LightGBM on counts", "Poisson on counts and vector", BASELINE)
        gains = [Line(name, self.gains[name]) for name in (*charted, CLASSIC) if name in self.gains]
        calibration = [Line(name, self.calibration[name]) for name in charted if name in self.gains]
        highest = max(predicted for line in calibration for predicted, _ in line.points)
        rate = "{:.0%}" if highest > 0.05 else "{:.1%}" if highest > 0.005 else "{:.3%}"
        return [
            line_chart(
                [*gains, Line("At random", [(0, 0), (1, 1)], is_reference=True)],
                Axis("Share of visitors, the likeliest first"),
                Axis("Share of converters reached"),
            ),
            line_chart(
                [*calibration, Line("Exactly right", [(0, 0), (highest, highest)], is_reference=True)],
                Axis("Predicted rate", rate),
                Axis("Actual rate", rate),
            ),
        ]


def readable_scores(found: Evaluation) -> pl.DataFrame:
    """Give an evaluation as a table of text."""
    digits = _digits(found)
    return pl.DataFrame(
        {
            "Model": row["model"],
            "ROC AUC": f"{row['roc_auc']:.3f}",
            "AUC against recency": ""
            if row["model"] == BASELINE
            else with_interval(row, "auc_change", "+.3f"),
            "Log loss": f"{row['log_loss']:.{digits}f}",
            "Loss against recency": ""
            if row["model"] == BASELINE
            else with_interval(row, "loss_change", f"+.{digits}f"),
            "Predicted / actual": f"{row['predicted_over_actual']:.2f}",
        }
        for row in found.scores.iter_rows(named=True)
    )


def text_summary(found: Evaluation) -> str:
    """Sum an evaluation up for a terminal."""
    lines = [
        "",
        _setting(found),
        _verdict(found),
        *_vector_changes(found),
        "",
        "Gains: converters among the top visitors",
    ]
    for share in _GAINS_SHARES:
        ours, theirs = (_reached(found.gains[name], share) for name in (DEFAULT, BASELINE))
        lines.append(
            f"  top {share:>4.0%} {'#' * round(ours * _BAR):<{_BAR}} {ours:>4.0%} (recency {theirs:.0%})"
        )
    lines += ["", "Calibration: the actual rate, by predicted rate"]
    highest = max(actual for _, actual in found.calibration[DEFAULT])
    for predicted, actual in found.calibration[DEFAULT]:
        lines.append(f"  {predicted:>8.2%} {'#' * round(actual / highest * _BAR):<{_BAR}} {actual:.2%}")
    if not found.next_event_accuracy:
        return "\n".join(lines)
    lines += ["", "Next event guessed right"]
    lines += [f"  {name}: {accuracy:.1%}" for name, accuracy in found.next_event_accuracy.items()]
    lines += ["", f"Totals in the {found.horizon} after the first test date. {_GUIDED}"]
    lines += [
        "  {}: {:,} real, {:,} simulated, {:,} unguided".format(*row) for row in found.totals.iter_rows()
    ]
    return "\n".join(lines)


def write_report(found: Evaluation, path: Path) -> None:
    """Save an evaluation as a page with charts."""
    gains, calibration = found.charts()
    page = render(
        "visitors/evaluation/report.html",
        found=found,
        setting=_setting(found),
        vector_changes=_vector_changes(found),
        verdict=_verdict(found),
        guided=_GUIDED,
        ours=found.scores.row(0, named=True),
        top_tenth=_reached(found.gains[DEFAULT], 0.1),
        scores=readable_scores(found),
        gains=gains,
        calibration=calibration,
    )
    write_atomically(path, page.encode())


def _digits(found: Evaluation) -> int:
    return 5 if found.scores["log_loss"][0] < 0.1 else 3


def _vector_changes(found: Evaluation) -> list[str]:
    return [
        f"{row['model']}, against counts alone: AUC {with_interval(row, 'auc_change', '+.3f')}, "
        f"log loss {with_interval(row, 'loss_change', f'+.{_digits(found)}f')}."
        for row in found.vector_changes.iter_rows(named=True)
    ]


def _reached(gains: Curve, share: float) -> float:
    return min(gains, key=lambda point: abs(point[0] - share))[1]


def _setting(found: Evaluation) -> str:
    dates = ", ".join(f"{cut:%Y-%m-%d}" for cut in found.cuts)
    return (
        f"Fitted on the events before the first test date, then asked about every known visitor at each "
        f"({dates}): {found.cases:,} cases, of which {found.converters:,} converted within {found.horizon}. "
        "Brackets hold paired 95% intervals."
    )


def _verdict(found: Evaluation) -> str:
    ours = found.scores.row(0, named=True)
    if ours["loss_change_high"] < 0:
        return "clickworth predicts better than recency and frequency."
    if ours["loss_change_low"] > 0:
        return "clickworth predicts worse than recency and frequency on this log."
    return "This log cannot tell clickworth from recency and frequency."
