"""Write the reference pages from the code: python docs/reference.py"""

import dataclasses
import inspect
from collections.abc import Iterator
from enum import Enum
from pathlib import Path

import typer

import clickworth
from clickworth.cli.main import command_line

_ORIGIN = "`python docs/reference.py` writes this page from the code."


def commands_page() -> str:
    sections = _command_sections(typer.main.get_command(command_line()), [])
    return "\n\n".join(["# Commands", f"`--help` says the same. {_ORIGIN}", *sections]) + "\n"


def _command_sections(command, words: list[str]) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, each in command.commands.items():
            yield from _command_sections(each, [*words, name])
        return
    arguments = [_value(each) for each in command.params if each.param_type_name == "argument"]
    yield f"## {' '.join(words)}"
    yield f"`{' '.join(['clickworth', *words, *arguments])}`: {' '.join(command.help.split())}"
    rows = (f"| `{_usage(each)}` | {_meaning(each)} |" for each in command.params)
    yield "\n".join(["| Give | Meaning |", "|---|---|", *rows])


def _value(parameter) -> str:
    if isinstance(parameter.default, Enum):
        return "|".join(type(parameter.default))
    return parameter.metavar or parameter.name.upper()


def _usage(parameter) -> str:
    if parameter.param_type_name == "argument":
        return _value(parameter)
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return (flags if parameter.is_flag else f"{flags} {_value(parameter)}").replace("|", r"\|")


def _meaning(parameter) -> str:
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    is_stated = isinstance(default, str | int | float) and not isinstance(default, bool)
    parts = [parameter.help, is_stated and f"Default: {default}."]
    parts.append(parameter.required and parameter.param_type_name == "option" and "Required.")
    return " ".join(filter(None, parts)).replace("|", r"\|")


def python_page() -> str:
    introduction = f"Import each of these names from `clickworth`. {_ORIGIN}"
    names = sorted(clickworth.__all__, key=str.lower)
    sections = (part for name in names for part in _api_sections(name, getattr(clickworth, name)))
    return "\n\n".join(["# Python", introduction, *sections]) + "\n"


def _api_sections(name: str, thing) -> Iterator[str]:
    yield f"## {name}"
    if not inspect.isclass(thing):
        yield from (_call(name, thing), _prose(thing))
        return
    yield _prose(thing)
    if dataclasses.is_dataclass(thing):
        public = (field.name for field in dataclasses.fields(thing) if not field.name.startswith("_"))
        yield f"Fields: {', '.join(f'`{field}`' for field in public)}."
    for member, found in vars(thing).items():
        function = getattr(found, "__func__", found)
        if member.startswith("_") or not inspect.getdoc(function):
            continue
        if inspect.isfunction(function):
            yield from (f"### {name}.{member}", _call(member, function), _prose(function))
        elif isinstance(found, property):
            yield from (f"### {name}.{member}", _prose(found))


def _call(name: str, function) -> str:
    """Without the types, which an editor shows better."""
    signature = inspect.signature(function)
    kept = (each for each in signature.parameters.values() if each.name not in ("self", "cls"))
    plain = [each.replace(annotation=inspect.Parameter.empty) for each in kept]
    return f"`{name}{inspect.Signature(plain)}`"


def _prose(thing) -> str:
    paragraphs = inspect.getdoc(thing).split("\n\n")
    return "\n\n".join(f"```pycon\n{text}\n```" if text.startswith(">>>") else text for text in paragraphs)


PAGES = {"commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for file, write in PAGES.items():
        Path(__file__).with_name(file).write_text(write(), "utf-8")
