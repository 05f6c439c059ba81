"""The `visitors` commands."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from clickworth.cli.common import (
    ClusterOption,
    ColumnOption,
    CountryOption,
    CustomerColumnOption,
    CustomersOption,
    Format,
    FormatOption,
    HoldoutOption,
    OutputOption,
    StoreOption,
    column_overrides,
    emit,
    note,
    withdrawn_in_store,
)
from clickworth.errors import ClickworthError

app = typer.Typer(no_args_is_help=True, help="Learn from a site's events what each visitor is worth.")


class Method(StrEnum):
    default = "default"
    user2vec = "user2vec"


Events = Annotated[
    list[Path],
    typer.Argument(
        metavar="EVENTS...",
        help="Tables with a user, a time and an event; GA4 or Segment exports; folders of them.",
    ),
]
Model = Annotated[Path, typer.Option(help="A folder made by `visitors fit`.")]
At = Annotated[
    str | None, typer.Option(metavar="TIME", help="Ignore later events.", show_default="the log's last event")
]
Horizon = Annotated[
    str | None,
    typer.Option(help="How far to look ahead: 12h, 7d, 4w.", show_default="30d, or less on a short log"),
]
Conversion = Annotated[
    list[str] | None,
    typer.Option(
        metavar="EVENT", help="The event to predict. Repeatable.", show_default="by its usual names"
    ),
]
Upload = Annotated[Path, typer.Option("--output", "-o", metavar="FILE.csv", help="The file to upload.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also save a page with charts.")]
Top = Annotated[str | None, typer.Option(metavar="N|N%", help="Only the most valuable.")]


@app.command()
def fit(
    events: Events,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to save the model in.")],
    horizon: Horizon = None,
    conversion: Conversion = None,
    method: Annotated[Method, typer.Option(help="user2vec is the classic model.")] = Method.default,
    column: ColumnOption = None,
) -> None:
    """Learn who converts, and check it on the log's later part."""
    from clickworth.storage import check_model_target
    from clickworth.visitors import VisitorModel
    from clickworth.visitors.saving import KIND

    check_model_target(output, KIND)
    columns = column_overrides(column)
    VisitorModel.fit(events, horizon=horizon, conversion=conversion, method=method, columns=columns).save(
        output
    )
    note(f"Saved the model in {output}")


@app.command()
def score(
    events: Events,
    model: Model,
    at: At = None,
    top: Top = None,
    cluster: ClusterOption = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Each visitor's probability of converting within the horizon, and expected value."""
    from clickworth.visitors import VisitorModel

    emit(
        VisitorModel.load(model).score_frames(events, at, top, column_overrides(column), cluster),
        form,
        output,
    )


@app.command()
def export(
    events: Events,
    customers: Annotated[
        Path, typer.Option(help="Your customer table: an id, `email`, `phone` and perhaps consent.")
    ],
    platform: Annotated[
        str, typer.Option("--for", metavar="google|meta", help="The platform that it is for.")
    ],
    output: Upload,
    model: Annotated[Path | None, typer.Option(help="A folder made by `visitors fit`.")] = None,
    top: Top = None,
    recent_buyers: Annotated[
        str | None, typer.Option(metavar="30d", help="List who bought in this time instead, to exclude them.")
    ] = None,
    holdout: HoldoutOption = "10%",
    at: At = None,
    conversion: Conversion = None,
    country: CountryOption = None,
    config: StoreOption = None,
    column: ColumnOption = None,
    customer_column: CustomerColumnOption = None,
) -> None:
    """Write a hashed customer list of your most valuable people."""
    from clickworth.visitors.activation.lists import export_customers

    _check_upload(output, customers, *events)
    with withdrawn_in_store(config) as withdrawn:
        export_customers(
            events,
            customers=customers,
            platform=platform.lower(),
            model=model,
            top=top,
            recent_buyers=recent_buyers,
            holdout=holdout,
            at=at,
            conversion=conversion,
            country=country,
            columns=column_overrides(column),
            customer_columns=column_overrides(customer_column),
            withdrawn=withdrawn,
        ).save(output)
    note(f"Wrote {output}")


@app.command()
def conversions(
    events: Events,
    platform: Annotated[
        str, typer.Option("--for", metavar="google|microsoft", help="The platform that it is for.")
    ],
    output: Upload,
    model: Annotated[
        Path | None, typer.Option(help="Give each click its predicted value, by this model.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The conversion's name in your ad account.")] = None,
    currency: Annotated[str | None, typer.Option(help="Of the values, if the log does not say.")] = None,
    customers: Annotated[
        Path | None, typer.Option(help="Your customer table, to leave out those who did not agree.")
    ] = None,
    holdout: HoldoutOption = "10%",
    at: At = None,
    conversion: Conversion = None,
    config: StoreOption = None,
    column: ColumnOption = None,
    customer_column: CustomerColumnOption = None,
) -> None:
    """Write offline conversions: what each click on an ad was worth, for the platform's bidding."""
    from clickworth.visitors.activation.conversions import offline_conversions

    _check_upload(output, *events, *filter(None, [customers]))
    with withdrawn_in_store(config) as withdrawn:
        offline_conversions(
            events,
            platform=platform.lower(),
            model=model,
            name=name,
            currency=currency,
            customers=customers,
            customer_columns=column_overrides(customer_column),
            holdout=holdout,
            at=at,
            conversion=conversion,
            columns=column_overrides(column),
            withdrawn=withdrawn,
        ).save(output)
    note(f"Wrote {output}")


@app.command()
def lift(
    events: Events,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the ads began.", show_default="the log's start")
    ] = None,
    at: At = None,
    holdout: Annotated[str, typer.Option(help="The control group's share, as in the export.")] = "10%",
    model: Annotated[Path | None, typer.Option(help="The model that the export used.")] = None,
    customers: CustomersOption = None,
    top: Top = None,
    conversion: Conversion = None,
    report: Report = None,
    column: ColumnOption = None,
    customer_column: CustomerColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Compare the control group with everyone else: what did the ads add?"""
    from clickworth.visitors.activation.lift import measure_lift

    found = measure_lift(
        events,
        since=since,
        at=at,
        holdout=holdout,
        model=model,
        customers=customers,
        top=top,
        conversion=conversion,
        columns=column_overrides(column),
        customer_columns=column_overrides(customer_column),
    )
    emit(found.table if form is Format.table and output is None else found.rows, form, output)
    note(found.summary)
    if report:
        found.write_page(report, "What did the ads add?")
        note(f"Wrote the chart to {report}")


@app.command()
def vectors(
    events: Events,
    model: Model,
    at: At = None,
    column: ColumnOption = None,
    form: FormatOption = Format.csv,
    output: OutputOption = None,
) -> None:
    """Each visitor's vector, for your own models. Save it with -o vectors.parquet."""
    from clickworth.visitors import VisitorModel

    emit(VisitorModel.load(model).vectors(events, at=at, columns=column_overrides(column)), form, output)


@app.command()
def simulate(
    events: Events,
    model: Model,
    user: Annotated[
        str | None, typer.Option(help="The visitor's id.", show_default="the most valuable")
    ] = None,
    at: At = None,
    futures: Annotated[int, typer.Option(help="How many futures to sample.")] = 1000,
    event: Annotated[
        str | None,
        typer.Option("--if", "--event", metavar="EVENT", help="Also show the odds if this happened now."),
    ] = None,
    item: Annotated[str | None, typer.Option(help="The item of the --if event.")] = None,
    paths: Annotated[bool, typer.Option("--paths", help="List the sampled events, not a summary.")] = False,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Sample what a visitor may do until the horizon."""
    from clickworth.visitors import VisitorModel

    if paths and (event or item):
        raise ClickworthError("--paths lists futures as things stand. Leave out --if and --item, or --paths.")
    loaded, columns = VisitorModel.load(model), column_overrides(column)
    if paths:
        emit(loaded.futures(events, user, at=at, futures=futures, columns=columns), form, output)
    else:
        emit(
            loaded.simulate(events, user, at=at, futures=futures, event=event, item=item, columns=columns),
            form,
            output,
        )


@app.command()
def evaluate(
    events: Events,
    model: Annotated[
        Path | None, typer.Option(help="Check this saved model on later events: pass, review or fail.")
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="With --model: score then.", show_default="as late as possible"),
    ] = None,
    horizon: Horizon = None,
    conversion: Conversion = None,
    report: Report = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Check a saved model on later events. Without --model, fit several and compare them."""
    from clickworth.visitors import Evaluation, ModelCheck, VisitorModel
    from clickworth.visitors.evaluation.report import text_summary, write_report

    if model and (horizon or conversion):
        raise ClickworthError("A saved model has its own --horizon and --conversion. Leave them out.")
    if at and not model:
        raise ClickworthError("--at is for checking a saved model. Give --model.")
    columns = column_overrides(column)
    found: Evaluation | ModelCheck = (
        VisitorModel.load(model).evaluate(events, at=at, columns=columns)
        if model
        else VisitorModel.cross_validate(events, horizon=horizon, conversion=conversion, columns=columns)
    )
    emit(found.table if form is Format.table and output is None else found.rows, form, output)
    note(text_summary(found) if isinstance(found, Evaluation) else found.summary)
    if report:
        if isinstance(found, Evaluation):
            write_report(found, report)
        else:
            found.write_page(report, "Does the model still hold?")
        note(f"Wrote the charts to {report}")


def _check_upload(output: Path, *inputs: Path) -> None:
    from clickworth.platforms.customer_lists import check_upload_path

    check_upload_path(output)
    if output.resolve() in (path.resolve() for path in inputs):
        raise ClickworthError(f"{output} is one of the files to read. Give another --output.")
