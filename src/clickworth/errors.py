"""The error that users are meant to read."""

from importlib.util import find_spec


class ClickworthError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Stop, naming the extra to install, unless `module` can be imported."""
    if find_spec(module) is None:
        raise ClickworthError(
            f"{purpose} needs the '{extra}' extra. In the clickworth folder, run: pip install \".[{extra}]\""
        )
