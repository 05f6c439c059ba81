"""The `clickworth` command."""

import logging
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

import clickworth
from clickworth.cli.common import note
from clickworth.errors import ClickworthError, Message
from clickworth.runtime import send_notes_to

_SINGLE = ("plan", "review", "serve", "mcp", "demo", "page", "keywords")
_GROUPS = ("prices", "headlines", "audience", "visitors", "events", "bids")
COMMANDS = (*_SINGLE, *_GROUPS)
"""Each is a module of this package."""


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"clickworth {clickworth.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """What a click is worth: keywords, prices and campaigns from your own pages and data."""


def command_line(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    """Put the program together from some of its commands."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in commands:
        app.add_typer(import_module(f"clickworth.cli.{name}").app, name=name if name in _GROUPS else None)
    return app


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. The library's notes go to standard error; a user's mistake exits with 2."""
    send_notes_to(_Notes())
    arguments = sys.argv[1:] if arguments is None else arguments
    # Only the command that is asked for is loaded.
    app = command_line([name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS)
    try:
        app(arguments, prog_name="clickworth")
    except ClickworthError as error:
        note(Message("Error: {error}", error=error))
        sys.exit(2)
