"""The whole configuration: where to listen and keep state, on top of the visitors' and the bidder's keys."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta

from clickworth.config.bidding import Bidding
from clickworth.text.hosts import is_loopback

SQLITE = "sqlite"
_REDIS_SCHEMES = ("redis", "rediss", "valkey", "valkeys", "unix")


class Config(Bidding, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """All settings of `clickworth serve`. Read them with `read_config`."""

    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8000
    workers: Annotated[int, Meta(ge=1, le=256)] = 1
    host_names: tuple[str, ...] = ()
    """Further names by which the server is reached, besides that of `public_url`."""
    data: Path = Path("clickworth-data")
    store: str = SQLITE
    allow_private_urls: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.store.lower() != SQLITE and urlsplit(self.store).scheme not in _REDIS_SCHEMES:
            raise ValueError('store must be "sqlite", or an address such as "redis://127.0.0.1:6379/0"')

    @property
    def uses_sqlite(self) -> bool:
        return self.store.lower() == SQLITE

    @property
    def on_loopback(self) -> bool:
        """Whether only this machine can connect."""
        return is_loopback(self.host)
