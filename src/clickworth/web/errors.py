"""The user's errors that the API answers with a status of their own."""

from clickworth.errors import ClickworthError


class NotFound(ClickworthError):
    """What was asked for is not, or no longer, kept."""


class Conflict(ClickworthError):
    """Things are not as the caller takes them to be."""


class Busy(ClickworthError):
    """Too much is waiting."""
