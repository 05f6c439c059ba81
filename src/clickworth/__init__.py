"""What a keyword, a headline and a visitor are worth. Names load on first use, so importing is instant."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clickworth.errors import ClickworthError as ClickworthError

_HOMES = {
    "ClickworthError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'clickworth' has no attribute {name!r}")
    return getattr(import_module(f"clickworth.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
