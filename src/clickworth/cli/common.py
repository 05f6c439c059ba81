"""Options and output that every command shares."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clickworth.errors import ClickworthError, worded
from clickworth.text.counts import counted

if TYPE_CHECKING:
    import polars as pl

    from clickworth.platforms.customer_lists import Withdrawn

_TERMINAL_ROWS = 500
_CELL_LENGTH = 300
_FLAGS = {
    "columns": "--column",
    "saved_plan": "--from",
    "block_sites": "--block-site",
    "block_words": "--block-word",
    "locations": "--location",
    "platform": "--for",
    "customer_columns": "--customer-column",
}
"""The options that are not named after the library's field."""


class Format(StrEnum):
    table = "table"
    csv = "csv"
    jsonl = "jsonl"


def _check_output(path: Path | None) -> Path | None:
    if path is not None:
        from clickworth.tables.write import format_of

        format_of(path)
    return path


FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the rows.")
]
OutputOption = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        callback=_check_output,
        help="Save the rows; the suffix (.csv, .tsv, .jsonl, .parquet, .xlsx) picks the format.",
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME=HEADER", help="Which of your headers holds a column. Repeatable."),
]
ClusterOption = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Run on this Dask scheduler's workers, which must share your files."
    ),
]
CustomersOption = Annotated[
    Path | None, typer.Option(help="Your customer table: an id, `email`, `phone` and perhaps consent.")
]
PlatformOption = Annotated[
    str | None, typer.Option("--for", metavar="google|meta", help="The platform that the list is for.")
]
HoldoutOption = Annotated[
    str, typer.Option(help="The share of people kept out of exports, as a control group. 0 for none.")
]
CountryOption = Annotated[
    str | None, typer.Option(help="The country of phone numbers that state none, such as US.")
]
CustomerColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=HEADER", help="Which header of the customer table holds a column. Repeatable."
    ),
]
StoreOption = Annotated[
    Path | None,
    typer.Option("--config", "-c", help="The server's TOML file. Its erasures and opt-outs are left out."),
]


def column_overrides(options: list[str] | None) -> dict[str, str]:
    overrides = {}
    for option in options or []:
        name, _, header = option.partition("=")
        if not header.strip():
            raise ClickworthError(f"--column takes name=Header, not {option!r}.")
        overrides[name.strip().lower()] = header.strip()
    return overrides


@contextmanager
def withdrawn_in_store(config: Path | None) -> Iterator["Withdrawn | None"]:
    """Ask the server's store who was erased or opted out: the one configured, or else the default if any."""
    from clickworth.config import read_config
    from clickworth.live import VisitorStore
    from clickworth.live.sqlite import FILE_NAME

    settings = read_config(config)
    if config is None and settings.uses_sqlite and not (settings.data / FILE_NAME).exists():
        yield None
        return
    with VisitorStore.open_existing(settings) as store:
        yield store.withdrawn


def printable(text: str) -> str:
    """Without the control characters by which a page or a file could drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def flag(field: str) -> str:
    """Give the command line's name for a field of the library."""
    return _FLAGS.get(field, "--" + field.replace("_", "-"))


def note(said: object) -> None:
    """Print text, a message, an error or a log record to standard error."""
    print(printable(worded(said, flag)), file=sys.stderr)


def emit(
    rows: "pl.DataFrame | Iterable[pl.DataFrame]", form: Format = Format.table, output: Path | None = None
) -> None:
    """Save the rows, or print them to standard output. Several frames are the parts of one, as they come."""
    import polars as pl

    from clickworth.tables import render_table, write_table

    if output is not None:
        count = write_table(rows, output)
        note(f"Wrote {counted(count, 'row')} to {output}")
        return
    shown, count = [], 0
    for number, frame in enumerate([rows] if isinstance(rows, pl.DataFrame) else rows):
        if form is not Format.table:
            sys.stdout.flush()
            sys.stdout.buffer.write(render_table(frame, form, header=not number))
        elif count < _TERMINAL_ROWS:
            shown.append(frame)
        count += frame.height
    if shown:
        _print_table(pl.concat(shown), count)


def _print_table(frame: "pl.DataFrame", count: int) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, dtype in frame.schema.items():
        table.add_column(name, justify="right" if dtype.is_numeric() else "left", overflow="fold")
    for row in frame.head(_TERMINAL_ROWS).iter_rows():
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)
    if count > _TERMINAL_ROWS:
        note(f"Showing {_TERMINAL_ROWS} of {count:,} rows. For all, use --format csv or -o FILE.")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 1 or value == round(value, 2) else f"{value:.3g}"
    text = "; ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return printable(text if len(text) <= _CELL_LENGTH else f"{text[:_CELL_LENGTH]}…")
