"""Every error leaves the server as `{"detail": message}`."""

import logging
from time import monotonic

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from clickworth.errors import ClickworthError, StoreDown
from clickworth.server.http import Reply, json_reply

log = logging.getLogger(__name__)

EXPECTED = (HTTPException, RequestValidationError, ClickworthError)
_QUIET_SECONDS = 10


class Problems:
    """Turns errors into replies, and logs a failing store at most once in ten seconds."""

    def __init__(self) -> None:
        self._quiet_until = 0.0

    def reply(self, error: Exception) -> Reply:
        headers: dict[str, str] = {}
        if isinstance(error, HTTPException):
            status, message, headers = error.status_code, str(error.detail), dict(error.headers or {})
        elif isinstance(error, RequestValidationError):
            faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors()[:5])
            status, message = 422, " ".join(faults)
        elif isinstance(error, StoreDown):  # its own message names files and hosts
            status, message, headers = 503, "The store is not answering. Retry shortly.", {"retry-after": "1"}
            if monotonic() > self._quiet_until:
                self._quiet_until = monotonic() + _QUIET_SECONDS
                log.error("%s", error)
        else:
            status, message = 400, str(error)
        detail = message.encode(errors="replace").decode()  # JSON may bring half a surrogate pair
        return json_reply({"detail": detail}, status, [(k.encode(), v.encode()) for k, v in headers.items()])
