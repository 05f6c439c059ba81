"""`clickworth mcp`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from clickworth.errors import require_extra

app = typer.Typer()


@app.command()
def mcp(
    folder: Annotated[
        Path,
        typer.Argument(exists=True, file_okay=False, help="The only folder that the tools read and write."),
    ],
    allow_private_urls: Annotated[
        bool, typer.Option("--allow-private-urls", help="Also fetch pages from this machine and its network.")
    ] = False,
) -> None:
    """Give a chat assistant tools to check, price, plan and review, over standard input and output."""
    require_extra("assistant", "mcp", "mcp")
    from clickworth.assistant.folder import Folder
    from clickworth.assistant.server import build_server
    from clickworth.pages.guard import public_only

    with nullcontext() if allow_private_urls else public_only():
        build_server(Folder(folder.resolve())).run()
