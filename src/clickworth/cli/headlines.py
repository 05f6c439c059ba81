"""The `headlines` commands."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clickworth.cli.common import (
    ColumnOption,
    Format,
    FormatOption,
    OutputOption,
    column_overrides,
    emit,
    note,
)
from clickworth.errors import ClickworthError

if TYPE_CHECKING:
    import polars as pl

    from clickworth.headlines import HeadlineModel

app = typer.Typer(
    no_args_is_help=True, help="Pick the winning headline before a test, and call the test sooner."
)

TestsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="TESTS...",
        help="Past tests: arms with impressions and clicks, winner and loser pairs, headlines with a won "
        "column, __label__ lines, or a Google Ads asset report.",
    ),
]
ModelOption = Annotated[
    Path | None,
    typer.Option(help="A model from 'headlines fit'; or 'shipped' (downloads 440 MB once), or 'small'."),
]
MethodOption = Annotated[
    str,
    typer.Option(
        help="linear; small (quick, no download); finetune (train extra); fasttext, stars (classic extra)."
    ),
]


def _model(path: Path | None) -> "HeadlineModel":
    from clickworth.headlines import HeadlineModel

    if path is None or (str(path) in ("shipped", "small") and not path.exists()):
        return HeadlineModel.shipped(small=str(path) == "small")
    return HeadlineModel.load(path)


def _emit(frame: "pl.DataFrame", form: Format, output: Path | None) -> None:
    """Shares are fractions in files, and percentages for the eye."""
    from clickworth.headlines.report import for_reading
    from clickworth.tables import csv_bytes

    if output is None and form is Format.csv:  # programs join on the headline, so it stays as written
        sys.stdout.buffer.write(csv_bytes(frame, sentences=["headline"]))
    else:
        emit(for_reading(frame) if output is None and form is Format.table else frame, form, output)


@app.command()
def rank(
    headlines: Annotated[
        list[str] | None,
        typer.Argument(metavar="[HEADLINE]...", help="In quotes; after -- if one starts with a dash."),
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--from", help="A list, or a table with headline and perhaps test_id.")
    ] = None,
    model: ModelOption = None,
    explain: Annotated[
        bool | None,
        typer.Option(help="Name the words that help or hurt. By default, for up to 30 headlines."),
    ] = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Say which headline will likely win, and how sure that is."""
    given = headlines or source
    if given is None or (headlines and source):
        raise ClickworthError("Give either headlines, each in quotes, or --from FILE.")
    _emit(_model(model).rank(given, explain=explain, columns=column_overrides(column)), form, output)


@app.command()
def fit(
    tests: TestsArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to save the model in.")],
    method: MethodOption = "linear",
    column: ColumnOption = None,
) -> None:
    """Learn your own readers' taste from your past tests."""
    from clickworth.headlines.model import KIND, HeadlineModel
    from clickworth.storage import check_model_target

    check_model_target(output, KIND)
    HeadlineModel.fit(tests, method=method, columns=column_overrides(column)).save(output)
    note(f"Saved the model in {output}")


@app.command()
def evaluate(
    tests: TestsArgument,
    model: ModelOption = None,
    method: MethodOption = "linear",
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Measure a fit on these tests, or a saved model, beside a coin, the longest headline and fastText."""
    from clickworth.headlines import HeadlineModel

    columns = column_overrides(column)
    if model is None:
        results = HeadlineModel.cross_validate(tests, method=method, columns=columns)
    elif method == "linear":
        results = _model(model).evaluate(tests, columns=columns)
    else:
        raise ClickworthError("Give either --model, to measure a saved model, or --method, to fit new ones.")
    _emit(results, form, output)


@app.command()
def export(
    tests: TestsArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The text file to write.")],
    stars: Annotated[
        bool, typer.Option("--stars", help="Five classes by click rate, not won and lost.")
    ] = False,
    column: ColumnOption = None,
) -> None:
    """Write past tests as the __label__ lines that fastText and BlazingText read."""
    from clickworth.headlines import label_lines
    from clickworth.storage import write_atomically

    lines = label_lines(tests, stars=stars, columns=column_overrides(column))
    write_atomically(output, "".join(f"{line}\n" for line in lines).encode())
    note(f"Wrote {len(lines):,} lines to {output}")


@app.command()
def readout(
    tests: Annotated[
        Path,
        typer.Argument(
            help="A table of headline, impressions and clicks; perhaps test_id, period, planned_share."
        ),
    ],
    model: ModelOption = None,
    prior: Annotated[bool, typer.Option(help="Start from the model's opinion of the headlines.")] = True,
    final: Annotated[
        bool,
        typer.Option("--final", help="The test has run as long as planned, and this is the one look at it."),
    ] = False,
    metric: Annotated[str, typer.Option(help="What decides: clicks, conversions or revenue.")] = "clicks",
    cumulative: Annotated[
        bool | None,
        typer.Option(help="Whether an arm's rows are running totals. By default, the counts show it."),
    ] = None,
    dispersion: Annotated[
        float | None,
        typer.Option(
            help="Variance between identical arms, as a multiple of binomial noise. 1.8 by default."
        ),
    ] = None,
    chart: Annotated[
        Path | None, typer.Option(help="Also draw the arms' distributions in this HTML file.")
    ] = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Say where running tests stand, whether to stop, and how to split the next period's traffic."""
    from clickworth.headlines import read_out
    from clickworth.headlines.report import write_chart

    loaded = None if model is None else _model(model)
    result = read_out(
        tests,
        model=loaded,
        prior=prior,
        dispersion=dispersion,
        final=final,
        metric=metric,
        cumulative=cumulative,
        columns=column_overrides(column),
    )
    if chart is not None:
        write_chart(result, chart)
        note(f"Drew the chart in {chart}")
    _emit(result.arms, form, output)
    note(result.summary)
