"""The `events` commands, on the store that `serve` keeps. They may run while it does."""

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
from clickworth.cli.visitors import Events
from clickworth.errors import ClickworthError
from clickworth.text.counts import counted

if TYPE_CHECKING:
    from clickworth.live import VisitorStore

app = typer.Typer(no_args_is_help=True, help="Load, export and erase the events that `serve` keeps.")

ConfigOption = Annotated[
    Path | None, typer.Option("--config", "-c", help="The TOML file that `serve` runs with, if it has one.")
]


@app.command()
def load(events: Events, config: ConfigOption = None, column: ColumnOption = None) -> None:
    """Add past logs. Loading one again adds nothing."""
    from clickworth.config import read_config
    from clickworth.live import VisitorStore

    with VisitorStore.open(read_config(config)) as store:
        new = store.load(events, column_overrides(column))
    note(f"Added {counted(new, 'event')} that the store did not have.")


@app.command()
def export(config: ConfigOption = None, form: FormatOption = Format.csv, output: OutputOption = None) -> None:
    """All kept events, as `visitors fit` reads them. Save them with -o events.parquet."""
    with _existing(config) as store:
        emit(store.export(), form, output)


@app.command()
def erase(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids of visitors or accounts.")],
    config: ConfigOption = None,
) -> None:
    """Remove people for good, from the store and from the web page's results."""
    from clickworth.config import read_config
    from clickworth.web.erasure import erase_everywhere

    with _existing(config) as store:
        erased = erase_everywhere(store, read_config(config).data, ids)
    if erased:
        note(f"Erased {', '.join(erased)}.")
    if unknown := [one for one in ids if one not in erased]:
        raise ClickworthError(f"The store has no events of {', '.join(map(repr, unknown))}.")


@app.command()
def compact(config: ConfigOption = None) -> None:
    """Write the store's file anew, without traces of expired events. Events must wait meanwhile."""
    with _existing(config) as store:
        store.compact()


def _existing(config: Path | None) -> "VisitorStore":
    from clickworth.config import read_config
    from clickworth.live import VisitorStore

    return VisitorStore.open_existing(read_config(config))
