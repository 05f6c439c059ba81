"""`clickworth demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from clickworth.cli.common import note
from clickworth.cli.serve import require_server

app = typer.Typer()


@app.command()
def demo(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="A new folder to keep it in. Default: keep nothing."
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 0,
    serve: Annotated[bool, typer.Option(help="End in the web page.")] = True,
) -> None:
    """Run the whole chain on a synthetic shop, and show it in the web page."""
    require_server("demo")
    from msgspec.structs import replace

    from clickworth.demo.run import demo_in
    from clickworth.server import run

    with demo_in(output) as built:
        note(
            f"Its files are in {output}."
            if output
            else "Nothing is kept afterwards. To keep it, give -o DIR."
        )
        if serve:
            config = replace(built.config, port=port)
            run.serve(config, open_locally=True, on_listening=lambda link: _show(built.first_screen(link)))


def _show(link: str) -> None:
    print(f"Open {link}", flush=True)
    if sys.stdout.isatty():
        typer.launch(link)
