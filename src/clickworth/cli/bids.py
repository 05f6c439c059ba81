"""The `bids` commands."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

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

app = typer.Typer(no_args_is_help=True, help="What an impression is worth in a real-time auction.")

ConfigArgument = Annotated[Path, typer.Argument(help="The server's TOML file.")]


class Strategy(StrEnum):
    clickworth = "clickworth"
    constant = "constant"
    linear = "linear"
    ortb = "ortb"


@app.command()
def replay(
    auctions: Annotated[
        Path, typer.Argument(help="Auctions in order: pay_price (per thousand impressions), pctr and click.")
    ],
    budget: Annotated[float, typer.Option(help="For the whole log. A win costs pay_price / 1000.")],
    strategy: Annotated[
        list[Strategy] | None, typer.Option(case_sensitive=False, help="Run only this one. Repeatable.")
    ] = None,
    history: Annotated[Path | None, typer.Option(help="Earlier auctions, to tune the bids on.")] = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """What a budget would have bought in a log of auctions, beside three classic bidders."""
    from clickworth.bidding.replay import replay_auctions

    results = replay_auctions(
        auctions, budget, strategies=strategy or (), history=history, columns=column_overrides(column)
    )
    emit(results, form, output)


@app.command()
def report(
    config: ConfigArgument,
    days: Annotated[int, typer.Option(help="How many days, counting today.")] = 7,
    reasons: Annotated[bool, typer.Option("--reasons", help="List why it did not bid instead.")] = False,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Spend against pace, impressions, clicks and conversions, for each campaign and day."""
    from clickworth.bidding import bid_report
    from clickworth.config import read_config

    emit(bid_report(read_config(config), days, reasons=reasons), form, output)


@app.command()
def explain(
    config: ConfigArgument,
    request: Annotated[Path, typer.Argument(help="An OpenRTB bid request, as JSON.")],
    exchange: Annotated[str | None, typer.Option(help="Who sent it, if not the first exchange.")] = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """What each campaign would bid and why, factor by factor. Nothing is spent."""
    from clickworth.bidding import Bidder
    from clickworth.config import read_config
    from clickworth.tables.files import decode, read_bytes

    settings, text = read_config(config), decode(read_bytes(request), str(request))
    with Bidder.open(settings) as bidder:
        emit(bidder.explain(text, exchange), form, output)
    note(
        "Pacing and shading are those of a server that has just started. POST /bids/explain has a live one's."
    )
