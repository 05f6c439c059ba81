"""Ids as exports write them, and the words that stand where an id is not known."""

from string import capwords

_MISSING = (
    "(not set)",
    "null",
    "none",
    "nil",
    "undefined",
    "nan",
    "na",
    "<na>",
    "n/a",
    "n.a.",
    "#n/a",
    "\\n",
    "-",
    "--",
)
_NOBODY = (
    *("guest", "anonymous", "unknown", "(unknown)", "(none)", "not set", "false", "true", "-1"),
    *("guest user", "guest customer", "guest checkout"),
    *("walk-in", "walk in", "walk-in customer", "walk in customer"),
    *("gast", "invité", "invitado", "[object Object]", "00000000-0000-0000-0000-000000000000"),
)


def _spellings(words: tuple[str, ...]) -> list[str]:
    forms = (str, str.upper, str.capitalize, str.title, capwords)
    return sorted({form(word) for word in words for form in forms})


MISSING = [*_spellings(_MISSING), "NaN", "NaT"]
"""What programs write for an empty cell."""
NO_ID = [*MISSING, *_spellings(_NOBODY)]
"""In place of a visitor who is not known. Taken as an id, it would be the most active user."""
GUEST_NUMBER = "0"
"""What shops call every guest. Other logs number their visitors from 0, so the rows must show which it is."""
