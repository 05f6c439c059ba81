"""The users and sites that were removed. Digests of their names keep a later log from bringing them back."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import polars as pl

from clickworth.audience.urls import domains_of, on_sites, site_of


@dataclass(frozen=True)
class Erased:
    """Salted digests of the users and sites that must stay out of the index."""

    salt: str
    digests: pl.DataFrame
    """`kind` (user or site) and `digest`."""

    def extended(self, users: Iterable[str], sites: Iterable[str]) -> "Erased":
        """Give a copy with these users and sites added."""
        rows = [("user", self._digest(user)) for user in users] + [("site", self._digest(s)) for s in sites]
        added = pl.DataFrame(rows, self.digests.schema, orient="row")
        return replace(self, digests=pl.concat([self.digests, added]).unique().sort("kind", "digest"))

    def has_user(self, users: pl.Series) -> pl.Series:
        """Tell for each id whether it was erased."""
        digests = self._of("user")
        return users.is_in([u for u in users.unique() if self._digest(u) in digests] if digests else [])

    def has_site(self, keys: pl.Series) -> pl.Series:
        """Tell for each address key whether its site, or a domain above it, was erased."""
        if not (digests := self._of("site")):
            return pl.repeat(False, len(keys), eager=True)
        hosts = pl.select(site_of(pl.lit(keys))).to_series().drop_nulls().unique()
        return on_sites(keys, (d for host in hosts for d in domains_of(host) if self._digest(d) in digests))

    def _digest(self, name: str) -> bytes:
        return hashlib.sha256(f"{self.salt}{name}".encode()).digest()[:16]

    def _of(self, kind: str) -> set[bytes]:
        return set(self.digests.filter(kind=kind)["digest"])
