"""A command's flags, made from declared options."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from clickworth.cli.common import flag
from clickworth.options import Kind, Option

Command = TypeVar("Command", bound=Callable[..., None])
_TYPES: dict[Kind, Any] = {
    "amount": float, "share": float, "count": int, "text": str, "choice": str, "texts": list[str],
    "file": Path, "files": list[str], "model": Path,
}  # fmt: skip


def with_flags(options: Mapping[str, Option]) -> Callable[[Command], Command]:
    """Give a command a flag for each option. It receives them as `**options`, with None if not given."""

    def parameter(name: str, option: Option) -> Parameter:
        text = f"{option.help} Repeatable." if option.repeats else option.help
        described = typer.Option(
            flag(name), help=text, metavar=option.metavar, rich_help_panel=option.section
        )
        kind = _TYPES[option.kind] | None
        return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, described])

    def decorate(command: Command) -> Command:
        own = [p for p in signature(command).parameters.values() if p.kind is not Parameter.VAR_KEYWORD]
        flags = [parameter(name, option) for name, option in options.items()]
        command.__signature__ = signature(command).replace(parameters=own + flags)  # type: ignore[attr-defined]
        return command

    return decorate
