"""Every error leaves the server as `{"detail": message}` or, for a browser's address bar, as a page."""

import logging
from collections.abc import Mapping
from time import monotonic
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from clickworth.errors import ClickworthError, StoreDown
from clickworth.rendering.html import render
from clickworth.server.http import Reply, json_reply

log = logging.getLogger(__name__)

EXPECTED = (HTTPException, RequestValidationError, ClickworthError)
_QUIET_SECONDS = 10
_FAULTS_TOLD = 5
_RULES = {
    "missing": "is not complete",
    "extra_forbidden": "is, or holds, a field that does not exist",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be below {lt:,.0f}",
    "less_than_equal": "must be at most {le:,.0f}",
    "int_type": "must be a whole number",
    "string_type": "must be text",
    "float_type": "must be a number",
    "string_too_short": "must not be empty",
    "string_too_long": "may have at most {max_length:,} characters",
    "too_long": "takes at most {max_length:,}",
    "string_pattern_mismatch": "is not written as it must be",
    "literal_error": "must be {expected}",
}


class Problems:
    """Turns errors into replies, and logs a failing store at most once in ten seconds."""

    def __init__(self) -> None:
        self._quiet_until = 0.0

    def reply(self, error: Exception, as_page: bool = False) -> Reply:
        headers: dict[str, str] = {}
        if isinstance(error, HTTPException):
            status, message, headers = error.status_code, str(error.detail), dict(error.headers or {})
        elif isinstance(error, RequestValidationError):
            # A field that takes one of several types has an error for each.
            firsts = {one["loc"][:2]: one for one in reversed(error.errors())}
            status, message = 422, " ".join(map(_in_words, [*reversed(firsts.values())][:_FAULTS_TOLD]))
        elif isinstance(error, StoreDown):  # its own message names files and hosts
            status, message, headers = 503, "The store is not answering. Retry shortly.", {"retry-after": "1"}
            if monotonic() > self._quiet_until:
                self._quiet_until = monotonic() + _QUIET_SECONDS
                log.error("%s", error)
        else:
            status, message = 400, str(error)
        detail = message.encode(errors="replace").decode()  # JSON may bring half a surrogate pair
        raw = [(name.encode(), value.encode()) for name, value in headers.items()]
        if as_page:
            page = render("server/problem.html", status=status, detail=detail)
            return Reply(status, page.encode(), [(b"content-type", b"text/html; charset=utf-8"), *raw])
        return json_reply({"detail": detail}, status, raw)


def is_navigation(accept: bytes) -> bool:
    """Tell by a request's `Accept` header whether a browser will show the answer as a page."""
    return accept.startswith(b"text/html")


def _in_words(fault: Mapping[str, Any]) -> str:
    """Word one of pydantic's errors, with the field in backticks as in every other message."""
    place, *inner = fault["loc"][1:] or fault["loc"]
    rule = _RULES.get(fault["type"], "is not valid: {msg}").format(**fault.get("ctx", {}), msg=fault["msg"])
    row = next((f", entry {part + 1}," for part in inner if isinstance(part, int)), "")
    return f"`{place}`{row} {rule}." if isinstance(place, str) else f"The request {rule}."
