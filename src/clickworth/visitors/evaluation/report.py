"""The comparison of visitor models, as a page with charts and as text."""

from pathlib import Path

import polars as pl

from clickworth.rendering.charts import Axis, Line, line_chart
from clickworth.rendering.html import render
from clickworth.storage import write_atomically
from clickworth.visitors.evaluation.baselines import BASELINE
from clickworth.visitors.evaluation.comparison import CLASSIC, DEFAULT, Curve, Evaluation

_GAINS_SHARES = (0.01, 0.05, 0.1, 0.2, 0.5)
_BAR = 30
_GUIDED = "The scores decide which simulated futures convert; unguided ones are the network's alone."


def readable_scores(found: Evaluation) -> pl.DataFrame:
    digits = _digits(found)
    return pl.DataFrame(
        {
            "Model": row["model"],
            "ROC AUC": f"{row['roc_auc']:.3f}",
            "AUC against recency": "" if row["model"] == BASELINE else _change(row, "auc_change", "+.3f"),
            "Log loss": f"{row['log_loss']:.{digits}f}",
            "Loss against recency": ""
            if row["model"] == BASELINE
            else _change(row, "loss_change", f"+.{digits}f"),
            "Predicted / actual": f"{row['predicted_over_actual']:.2f}",
        }
        for row in found.scores.iter_rows(named=True)
    )


def text_summary(found: Evaluation) -> str:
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
    charted = (DEFAULT, "LightGBM on counts", "Poisson on counts and vector", BASELINE)
    gains = [Line(name, found.gains[name]) for name in (*charted, CLASSIC) if name in found.gains]
    calibration = [Line(name, found.calibration[name]) for name in charted if name in found.gains]
    highest = max(predicted for line in calibration for predicted, _ in line.points)
    rate = "{:.0%}" if highest > 0.05 else "{:.1%}" if highest > 0.005 else "{:.3%}"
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
        gains=line_chart(
            [*gains, Line("At random", [(0, 0), (1, 1)], is_reference=True)],
            Axis("Share of visitors, the likeliest first"),
            Axis("Share of converters reached"),
        ),
        calibration=line_chart(
            [*calibration, Line("Exactly right", [(0, 0), (highest, highest)], is_reference=True)],
            Axis("Predicted rate", rate),
            Axis("Actual rate", rate),
        ),
    )
    write_atomically(path, page.encode())


def _digits(found: Evaluation) -> int:
    return 5 if found.scores["log_loss"][0] < 0.1 else 3


def _change(row: dict[str, float], key: str, form: str) -> str:
    return f"{row[key]:{form}} ({row[f'{key}_low']:{form}} to {row[f'{key}_high']:{form}})"


def _vector_changes(found: Evaluation) -> list[str]:
    return [
        f"{row['model']}, against counts alone: AUC {_change(row, 'auc_change', '+.3f')}, "
        f"log loss {_change(row, 'loss_change', f'+.{_digits(found)}f')}."
        for row in found.vector_changes.iter_rows(named=True)
    ]


def _reached(gains: Curve, share: float) -> float:
    return min(gains, key=lambda point: abs(point[0] - share))[1]


def _setting(found: Evaluation) -> str:
    dates = ", ".join(f"{cut:%Y-%m-%d}" for cut in found.cuts)
    return (
        f"Fitted on the events before the first test date, then asked about every known visitor at each "
        f"({dates}): {found.rows:,} cases, of which {found.converters:,} converted within {found.horizon}. "
        "Brackets hold paired 95% intervals."
    )


def _verdict(found: Evaluation) -> str:
    ours = found.scores.row(0, named=True)
    if ours["loss_change_high"] < 0:
        return "clickworth predicts better than recency and frequency."
    if ours["loss_change_low"] > 0:
        return "clickworth predicts worse than recency and frequency on this log."
    return "This log cannot tell clickworth from recency and frequency."
