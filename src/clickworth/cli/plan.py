"""The `plan` command."""

import typer

app = typer.Typer()
