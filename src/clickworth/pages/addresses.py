"""Web addresses, as users type them and as pages give them."""

import re
from urllib.parse import urljoin, urlsplit

from clickworth.text.hosts import is_web_address

_WEB = re.compile(r"https?://", re.IGNORECASE)
_HOST_FIRST = re.compile(
    r"(?:(?P<local>localhost|\d{1,3}(?:\.\d{1,3}){3})|(?:[\w-]+\.)+(?P<ending>[^\W\d_]{2,}))"
    r"(?::\d+)?(?:[/?#]\S*)?"
)
# A mistyped file name must not turn into a request to a stranger's site.
_FILE_ENDINGS = frozenset(
    "html htm xhtml mhtml php asp aspx txt text md markdown gz zip csv tsv xls xlsx xlsm ods parquet json "
    "jsonl ndjson jl xml rss pdf doc docx rtf png jpg jpeg".split()
)


def typed_address(text: str) -> str:
    """The URL that a user means by `https://example.com/x` or `example.com/x`; empty for a path."""
    text = text.strip()
    if _WEB.match(text):
        return text
    match = _HOST_FIRST.fullmatch(text)
    if match is None or (match["ending"] or "").lower() in _FILE_ENDINGS:
        return ""
    return f"{'http' if match['local'] else 'https'}://{text}"


def absolute_address(link: str, base: str = "") -> str:
    """The link as an absolute http(s) URL that is fit to publish, else empty."""
    link = link.strip().replace(" ", "%20")
    try:
        parts = urlsplit(urljoin(base or "https:", link))
    except ValueError:
        return ""
    if not (link and is_web_address(parts) and link.isprintable()) or "%" in parts.netloc.rpartition("@")[2]:
        return ""
    # A user name and password must never reach an ad.
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
