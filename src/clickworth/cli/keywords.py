"""The `keywords` command."""

import typer

app = typer.Typer()
