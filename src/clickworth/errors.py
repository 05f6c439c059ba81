"""The error that users are meant to read."""

from importlib.util import find_spec


class ClickworthError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class StoreDown(ClickworthError):
    """A store of live state did not answer or could not write. The same call may work later."""


def check_version(place: object, found: int, newest: int) -> None:
    """Refuse what a later release has stored, which this one might misread."""
    if found > newest:
        raise ClickworthError(
            f"{place} was written by a newer clickworth (format {found}). Upgrade to open it."
        )


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Stop, naming the extra to install, unless `module` can be imported."""
    if find_spec(module) is None:
        raise ClickworthError(
            f"{purpose} needs the '{extra}' extra. In the clickworth folder, run: pip install \".[{extra}]\""
        )
