"""Addresses in bulk, and the sites that they are on."""

import re
from collections.abc import Callable, Iterable, Sequence

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.text.urls import untracked, url_key

_PLAIN = r"^https?://[a-z0-9.-]*[a-z0-9](?:/[\x00-\x7f&&[^?#%]]*)?$"
_SITE = r"^((?:[\w-]+\.)+[\w-]+|localhost)(?::\d+)?(?:[/?]|$)"


def url_keys(urls: pl.Series) -> pl.Series:
    """`url_key` of each. The plain majority never passes through Python."""
    keys = urls.str.replace(r"^https?://(?:www\.)?", "").str.strip_chars_end("/")
    return _unless_plain(urls, keys, url_key).alias("key")


def untracked_urls(urls: pl.Series) -> pl.Series:
    """Take passwords, tracking parameters and fragments out of each address."""
    return _unless_plain(urls, urls.clone(), untracked)


def _unless_plain(urls: pl.Series, plain: pl.Series, function: Callable[[str], str]) -> pl.Series:
    others = (~urls.str.contains(_PLAIN)).arg_true()
    return plain.scatter(others, list(map(function, urls.gather(others).to_list()))) if len(others) else plain


def site_of(keys: pl.Expr) -> pl.Expr:
    """The host in each key, without its port; null where the key is no address."""
    return keys.str.extract(_SITE).alias("site")


def site_names(sites: Iterable[str]) -> list[str]:
    """Hosts as users give them: `example.com`, `*.example.com` or any address on the site."""
    names = []
    for site in sites:
        address = re.sub(r"(?i)^(?:https?://)?\*?\.?", "//", site.strip(), count=1)
        if (name := pl.select(site_of(pl.lit(url_key(address)))).item()) is None:
            raise ClickworthError(f"{site[:80]!r} is not a site. Write it like example.com.")
        names.append(name)
    return names


def whole_sites(sites: Sequence[str]) -> list[str]:
    """Read the names of sites, and refuse a single page's address: a removal cannot be undone."""
    names = site_names(sites)
    for site, name in zip(sites, names, strict=True):
        if re.search(r"[^/:]/+[^/]|\?", site.strip()):
            raise ClickworthError(
                f"{site[:80]!r} is a page. Only whole sites can be removed, such as {name}."
            )
    return names


def at_addresses(keys: pl.Series, names: Iterable[str]) -> pl.Series:
    """Whether each key is one of these pages: with any further parameters, and also as a bare path."""
    key, tests = pl.col("key"), []
    for own in {url_key(name) for name in names if name}:
        place, _, query = own.partition("?")
        places = [place]
        if re.match(_SITE, place):
            places.append("/" + place.partition("/")[2])
        is_there = pl.any_horizontal(key.is_in(places), *(key.str.starts_with(f"{p}?") for p in places))
        pairs = [key.str.contains(f"[?&]{pl.escape_regex(pair)}(?:&|$)") for pair in query.split("&") if pair]
        tests.append(pl.all_horizontal(is_there, *pairs))
    is_own = pl.any_horizontal(*tests, False) & key.is_not_null()
    return keys.to_frame("key").select(is_own).to_series()


def holding_words(keys: pl.Series, phrases: Sequence[str]) -> pl.Series:
    """Whether each key holds one of these lower-case phrases, as whole words."""
    words = " " + keys.str.to_lowercase().str.replace_all(r"[\W_]+", " ") + " "
    return words.str.contains_any([f" {phrase} " for phrase in phrases]).fill_null(False)


def domains_of(site: str) -> list[str]:
    """The site and every domain above it: a rule for `example.com` covers `shop.example.com`."""
    labels = site.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def on_sites(keys: pl.Series, sites: Iterable[str]) -> pl.Series:
    """Whether each key is on one of these hosts, or below one."""
    wanted, hosts = set(sites), pl.select(site_of(pl.lit(keys))).to_series()
    found = [host for host in hosts.drop_nulls().unique() if not wanted.isdisjoint(domains_of(host))]
    return hosts.is_in(found).fill_null(False)
