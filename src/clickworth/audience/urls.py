"""Addresses in bulk, and the sites that they are on."""

import re
from collections.abc import Callable, Iterable

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.text.urls import untracked, url_key

_PLAIN = r"^https?://[a-z0-9.-]*[a-z0-9](?:/[\x00-\x7f&&[^?#%]]*)?$"


def url_keys(urls: pl.Series) -> pl.Series:
    """`url_key` of each. The plain majority never passes through Python."""
    keys = urls.str.replace(r"^https?://(?:www\.)?", "").str.strip_chars_end("/")
    return _unless_plain(urls, keys, url_key).alias("key")


def untracked_urls(urls: pl.Series) -> pl.Series:
    return _unless_plain(urls, urls.clone(), untracked)


def _unless_plain(urls: pl.Series, plain: pl.Series, function: Callable[[str], str]) -> pl.Series:
    others = (~urls.str.contains(_PLAIN)).arg_true()
    return plain.scatter(others, list(map(function, urls.gather(others).to_list()))) if len(others) else plain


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
