"""The `page` command."""

import typer

app = typer.Typer()
