"""When two addresses are the same page.

Audience indexes store these keys, so a change to `url_key` or to its patterns is a change of their format.
"""

import re
import unicodedata
from urllib.parse import unquote

_ADDRESS = re.compile(
    r"(?:(?P<scheme>(?:https?:)?//)(?:[^/?#]*@)?(?P<host>[^/?#]*)"
    r"|(?P<bare>(?:[\w-]+\.)+[^\W\d_]{2,}(?::\d+)?)(?=[/?#]|$)|(?=/))"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?",
    re.IGNORECASE,
)
_TRACKING = re.compile(
    r"(?:(?:utm|gad|mc|pk|mtm|hsa|_hs|_ga|vero|oly)_\w+|[gd]clid|gclsrc|[gw]braid|srsltid|_ga|_gl|msclkid|fbclid"
    r"|ttclid|twclid|yclid|igshid|li_fat_id|epik|_hsenc|_hsmi|__hs\w+|mkt_tok|_kx|s_kwcid|ef_id|irclickid"
    r"|ref_src|phpsessid|jsessionid)(?:=|$)",
    re.IGNORECASE,
)


def url_key(url: str) -> str:
    """Equal despite scheme, `www`, the host's case, escapes, fragment, trailing slash and tracking.

    A name that is no address, such as a product code, is its own key.
    """
    if (parts := _ADDRESS.match(url)) is None:
        return url
    host = (parts["host"] or parts["bare"] or "").lower().removesuffix(":80").removesuffix(":443")
    query = "&".join(sorted(unquote(pair.replace("+", " ")) for pair in _kept(parts["query"])))
    place = host.rstrip(".").removeprefix("www.") + unquote(parts["path"]).rstrip("/")
    return unicodedata.normalize("NFC", (place or "/") + (f"?{query}" if query else ""))


def untracked(url: str) -> str:
    """The address fit to show and to export: no password, tracking or fragment."""
    if (parts := _ADDRESS.match(url)) is None:
        return url
    query = "&".join(_kept(parts["query"]))
    start = "".join(parts[name] or "" for name in ("scheme", "host", "bare", "path"))
    return start + (f"?{query}" if query else "")


def _kept(query: str | None) -> list[str]:
    return [pair for pair in (query or "").split("&") if pair and not _TRACKING.match(pair)]
