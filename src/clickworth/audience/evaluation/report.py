"""An audience's evaluation as a page, with its gains chart."""

from pathlib import Path

import polars as pl

from clickworth.audience import Evaluation
from clickworth.audience.evaluation.campaigns import DEFAULT, MOST_ACTIVE
from clickworth.audience.evaluation.gains import RANDOM
from clickworth.errors import ClickworthError
from clickworth.rendering.charts import Axis, Line, line_chart
from clickworth.rendering.html import render
from clickworth.storage import write_atomically
from clickworth.text.counts import Size, parse_size

_OUR_MARK = b'<meta name="generator" content="clickworth">'


def evaluation_html(evaluation: Evaluation, size: Size = "5%") -> str:
    """Write the page. Its headline figures are those of the measured size that is nearest to `size`."""
    table = evaluation.table
    lines = [
        Line(
            "clickworth" if method == DEFAULT else str(method),
            curve.select("size", "share").rows(),
            method in (MOST_ACTIVE, RANDOM),
        )
        for (method,), curve in evaluation.gains.group_by("method", maintain_order=True)
    ]
    distance = (pl.col("users") - parse_size(size, evaluation.users)).abs()
    usual = {row["method"]: row for row in table.filter(distance == distance.min()).to_dicts()}
    is_fine = max(table["size"]) < 0.05
    return render(
        "audience/evaluation/report.html",
        evaluation=evaluation,
        chart=line_chart(
            lines,
            Axis("Audience, as a share of users", "{:.2%}" if is_fine else "{:.0%}"),
            Axis("Converters captured"),
        ),
        default=usual[DEFAULT],
        active=usual[MOST_ACTIVE],
        methods=[rows.to_dicts() for rows in table.partition_by("method")],
    )


def in_percent(table: pl.DataFrame) -> pl.DataFrame:
    """An evaluation's table as people read it."""
    shares = pl.col("size", "share", "low", "high") * 100
    return table.with_columns(shares.round(1).cast(pl.String) + "%")


def check_chart_target(path: Path) -> None:
    """Refuse a path that is no .html file, or that holds a file which clickworth did not write."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise ClickworthError(f"The chart is a web page: end {path.name!r} in .html.")
    if path.exists() and not (path.is_file() and _OUR_MARK in path.read_bytes()):
        raise ClickworthError(f"{path} exists and is not a clickworth report. Name another file.")


def write_evaluation(evaluation: Evaluation, path: Path, size: Size = "5%") -> None:
    """Save the evaluation as one offline page."""
    check_chart_target(path)
    write_atomically(path, evaluation_html(evaluation, size).encode())
