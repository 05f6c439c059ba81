"""The address that an ad leads to."""

import re
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

from clickworth.errors import ClickworthError
from clickworth.platforms.limits import URL_LENGTH

_PLACEHOLDER = re.compile(r"%7B(\w+)%7D")


def checked_final_url(url: str) -> str:
    """Escaped, but for the platforms' placeholders such as {keyword}, and without any password."""
    try:
        parts = urlsplit(safe_url_string(url.strip() if "://" in url else f"https://{url.strip()}"))
        is_usable = parts.scheme in ("http", "https") and re.fullmatch(
            r"localhost|[\w-]*[.:][\w.:-]+", parts.hostname or ""
        )
    except ValueError:
        is_usable = False
    if not is_usable or len(parts.geturl()) > URL_LENGTH:
        raise ClickworthError(
            f"{url[:100]!r} cannot be an ad's final URL. Give one like https://example.com/page."
        )
    return _PLACEHOLDER.sub(r"{\1}", parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())
