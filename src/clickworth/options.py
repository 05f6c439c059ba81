"""Options that are declared once, as the fields of a dataclass.

A command's flags, a function's keyword arguments, the web form and the JSON API all come from such a class.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import wraps
from inspect import Parameter, signature
from numbers import Real
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, cast

from clickworth.errors import ClickworthError, Message

Kind = Literal["amount", "share", "count", "text", "texts", "choice", "file", "files", "model"]
LARGEST_AMOUNT = 1e12


@dataclass(frozen=True)
class Option:
    """What an interface needs to know to offer one option."""

    section: str
    kind: Kind
    metavar: str
    label: str
    help: str
    choices: tuple[str, ...] = ()
    may_be_zero: bool = False
    on_web: bool = True

    @property
    def repeats(self) -> bool:
        return self.kind in ("texts", "files")

    def check(self, name: str, value: object) -> None:
        """Refuse an amount that no account could have, or a choice that is not offered."""
        if value is None or (self.may_be_zero and value == 0):
            return
        if self.choices and value not in self.choices:
            template = f"{{@{name}}} is one of {{choices}}, not {{value!r}}."
            raise ClickworthError(Message(template, choices=", ".join(self.choices), value=value))
        if self.kind not in ("amount", "share"):
            return
        if not (isinstance(value, Real) and 0 < float(value) < LARGEST_AMOUNT):
            raise ClickworthError(
                Message(f"{{@{name}}} must be a number above 0, not {{value!r}}.", value=value)
            )
        if self.kind == "share" and float(value) >= 1:
            template = f"{{@{name}}} is a share, below 1. For {{value:g}}%, give {{share:g}}."
            raise ClickworthError(Message(template, value=value, share=float(value) / 100))


def option(section: str, kind: Kind, metavar: str, label: str, help: str, **more: Any) -> Any:
    """Declare a dataclass field as an option, which is None unless it is given."""
    return field(default=None, metadata={"option": Option(section, kind, metavar, label, help, **more)})


def options_of(declaration: Any) -> dict[str, Option]:
    """List the options of a dataclass, by name."""
    return {each.name: each.metadata["option"] for each in fields(declaration) if each.metadata}


def check_options(values: object, options: Mapping[str, Option]) -> None:
    """Check each option that is an attribute of `values`."""
    for name, declared in options.items():
        declared.check(name, getattr(values, name, None))


def given_options(values: object) -> dict[str, Any]:
    """Give those options of a dataclass instance that are neither None nor empty."""
    found = {name: getattr(values, name) for name in options_of(values)}
    return {
        name: v for name, v in found.items() if v is not None and not (isinstance(v, list | tuple) and not v)
    }


def several(texts: str | Sequence[str] | None) -> tuple[str, ...]:
    """Give the values of an option that takes one text or several."""
    return (texts,) if isinstance(texts, str) else tuple(texts or ())


Source = TypeVar("Source")
Result = TypeVar("Result")
Keywords = ParamSpec("Keywords")


def with_keywords_of(
    declaration: Callable[Keywords, Any],
) -> Callable[[Callable[[Source, Any], Result]], Callable[Concatenate[Source, Keywords], Result]]:
    """Turn `function(source, options)` into `function(source, **options)`, with the dataclass's own types."""

    def decorate(function: Callable[[Source, Any], Result]) -> Any:
        first = next(iter(signature(function).parameters.values()))
        keywords = [
            p.replace(kind=Parameter.KEYWORD_ONLY) for p in signature(declaration).parameters.values()
        ]
        public = signature(function).replace(parameters=[first, *keywords])

        @wraps(function)
        def call(*positional: Any, **named: Any) -> Result:
            arguments = public.bind(*positional, **named).arguments
            source = arguments.pop(first.name)
            return function(source, cast(Callable[..., Any], declaration)(**arguments))

        call.__signature__ = public  # type: ignore[attr-defined]
        return call

    return decorate
