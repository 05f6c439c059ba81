"""When two addresses are the same page, and which site a page is on.

Keys are stored in indexes, so a change to `url_key` is a change of format.
"""

import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote

import polars as pl

from clickworth.errors import ClickworthError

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
_PLAIN = r"^https?://[a-z0-9.-]*[a-z0-9](?:/[^?#%]*)?$"


def url_key(url: str) -> str:
    """Equal despite scheme, `www`, the host's case, escapes, fragment, trailing slash and tracking.

    A name that is no address, such as a product code, is its own key.
    """
    if (parts := _ADDRESS.match(url)) is None:
        return url
    host = (parts["host"] or parts["bare"] or "").lower().removesuffix(":80").removesuffix(":443")
    query = "&".join(sorted(unquote(pair.replace("+", " ")) for pair in _kept(parts["query"])))
    place = host.rstrip(".").removeprefix("www.") + unquote(parts["path"]).rstrip("/")
    return (place or "/") + (f"?{query}" if query else "")


def url_keys(urls: pl.Series) -> pl.Series:
    """`url_key` of each. The plain majority never passes through Python."""
    keys = urls.str.replace(r"^https?://(?:www\.)?", "").str.strip_chars_end("/")
    return _unless_plain(urls, keys, url_key).alias("key")


def untracked_urls(urls: pl.Series) -> pl.Series:
    return _unless_plain(urls, urls.clone(), untracked)


def _unless_plain(urls: pl.Series, plain: pl.Series, function: Callable[[str], str]) -> pl.Series:
    others = (~urls.str.contains(_PLAIN)).arg_true()
    return plain.scatter(others, list(map(function, urls.gather(others).to_list()))) if len(others) else plain


def untracked(url: str) -> str:
    """The address fit to show and to export: no password, tracking or fragment."""
    if (parts := _ADDRESS.match(url)) is None:
        return url
    query = "&".join(_kept(parts["query"]))
    start = "".join(parts[name] or "" for name in ("scheme", "host", "bare", "path"))
    return start + (f"?{query}" if query else "")


def _kept(query: str | None) -> list[str]:
    return [pair for pair in (query or "").split("&") if pair and not _TRACKING.match(pair)]


def site_of(keys: pl.Expr) -> pl.Expr:
    """The host in each key, without its port; null where the key is no address."""
    return keys.str.extract(r"^((?:[\w-]+\.)+[\w-]+|localhost)(?::\d+)?(?:[/?]|$)").alias("site")


def site_names(sites: Iterable[str]) -> list[str]:
    """Hosts as users give them: `example.com`, `*.example.com` or any address on the site."""
    names = []
    for site in sites:
        address = re.sub(r"(?i)^(?:https?://)?\*?\.?", "//", site.strip(), count=1)
        if (name := pl.select(site_of(pl.lit(url_key(address)))).item()) is None:
            raise ClickworthError(f"{site[:80]!r} is not a site. Write it like example.com.")
        names.append(name)
    return names


def domains_of(site: str) -> list[str]:
    """The site and every domain above it: a rule for `example.com` covers `shop.example.com`."""
    labels = site.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def on_sites(keys: pl.Series, sites: Iterable[str]) -> pl.Series:
    """Whether each key is on one of these hosts, or below one."""
    wanted, hosts = set(sites), pl.select(site_of(pl.lit(keys))).to_series()
    found = [host for host in hosts.drop_nulls().unique() if not wanted.isdisjoint(domains_of(host))]
    return hosts.is_in(found).fill_null(False)
