"""The `clickworth` command."""

import logging
import sys
from typing import Annotated

import typer

import clickworth
from clickworth.cli import (
    audience,
    bids,
    demo,
    events,
    headlines,
    keywords,
    mcp,
    page,
    plan,
    prices,
    review,
    serve,
    visitors,
)
from clickworth.cli.common import note
from clickworth.errors import ClickworthError, Message
from clickworth.runtime import send_notes_to

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(plan.app)
app.add_typer(review.app)
app.add_typer(serve.app)
app.add_typer(mcp.app)
app.add_typer(demo.app)
app.add_typer(page.app)
app.add_typer(keywords.app)
app.add_typer(prices.app, name="prices")
app.add_typer(headlines.app, name="headlines")
app.add_typer(audience.app, name="audience")
app.add_typer(visitors.app, name="visitors")
app.add_typer(events.app, name="events")
app.add_typer(bids.app, name="bids")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"clickworth {clickworth.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """What a click is worth: keywords, prices and campaigns from your own pages and data."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. The library's notes go to standard error; a user's mistake exits with 2."""
    send_notes_to(_Notes())
    try:
        app(arguments, prog_name="clickworth")
    except ClickworthError as error:
        note(Message("Error: {error}", error=error))
        sys.exit(2)
