"""Signed-in browsers. Each session is an empty file, so that every worker sees at once when one ends."""

import hmac
import time
from contextlib import suppress
from pathlib import Path
from secrets import token_urlsafe

from clickworth.storage import writing

SESSION_SECONDS = 30 * 86_400


class Sessions:
    """A file's name is a keyed hash of its cookie, so it gives none away and a new token ends them all."""

    def __init__(self, folder: Path, token: bytes) -> None:
        self._folder, self._token = folder, token
        # Browsers send a cookie to every port of a host, so each token's has a name of its own.
        self.cookie_name = f"clickworth-{self._path('cookie').name[:8]}"

    def begin(self) -> str:
        """Open a session, and give its cookie's value."""
        value = token_urlsafe(24)
        with writing(self._folder):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for path in self._folder.iterdir():
                if not _is_fresh(path):
                    path.unlink(missing_ok=True)
            self._path(value).touch()
        return value

    def is_open(self, value: str) -> bool:
        return _is_fresh(self._path(value))

    def end(self, value: str) -> None:
        self._path(value).unlink(missing_ok=True)

    def _path(self, value: str) -> Path:
        return self._folder / hmac.new(self._token, value.encode(), "sha256").hexdigest()


def _is_fresh(path: Path) -> bool:
    with suppress(OSError):
        return path.stat().st_mtime > time.time() - SESSION_SECONDS
    return False
