"""The `page` command."""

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

app = typer.Typer()


@app.command()
def page(
    pages: Annotated[
        list[str],
        typer.Argument(metavar="PAGE...", help="URLs, files (.html, .txt, .md), folders or tables of pages."),
    ],
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Show what clickworth reads on a page: its title, language and main text."""
    import polars as pl

    from clickworth.pages import read_pages

    rows = [(p.id, p.title, p.language, p.text) for p in read_pages(pages, column_overrides(column))]
    emit(pl.DataFrame(rows, schema=["page", "title", "language", "text"], orient="row"), form, output)
    if form is Format.table and output is None:
        note("The table cuts long texts short. For all of them, use --format jsonl or -o FILE.")
