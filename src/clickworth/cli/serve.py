"""`clickworth serve`."""

from pathlib import Path
from typing import Annotated

import typer

from clickworth.errors import require_extra

app = typer.Typer()


def require_server(command: str) -> None:
    for module in ("fastapi", "uvicorn", "httptools", "prometheus_client", "psutil", "python_multipart"):
        require_extra("server", module, command)


@app.command()
def serve(
    config: Annotated[
        Path | None, typer.Argument(help="A TOML file, needed to value visitors or to bid.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="8000, unless the file says. 0 takes a free one.")
    ] = None,
) -> None:
    """Run the web page and the JSON API, follow visitors, and bid."""
    require_server("serve")
    from msgspec.structs import replace

    from clickworth.config import read_config
    from clickworth.server import run

    settings = read_config(config)
    run.serve(settings if port is None else replace(settings, port=port), open_locally=config is None)
