"""The settings for bidding: campaigns, their creatives, and the exchanges that call."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import msgspec
import pycountry
from msgspec import Meta

from clickworth.config.live import Live
from clickworth.errors import ClickworthError, worded
from clickworth.holdout import Holdout
from clickworth.text.hosts import is_web_address

EVERYWHERE = "*"
MAX_BUDGET, MAX_CPM = 100_000_000, 1_000_000
"""These keep a day's sums, in billionths, within 64 bits."""
_SHORTEST_SECRET = 16
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)
_CATEGORY = re.compile(r"IAB\d{1,2}(-\d{1,2})?")
_Pixels = Annotated[int, Meta(gt=0, le=10_000)]
_Amount = Annotated[float, Meta(gt=0, le=1e12)]


class Location(str):
    """A web address, or else a path from the configuration file's folder."""


class _Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.id):
            raise ValueError(f"the id {self.id[:80]!r} may have up to 64 letters, digits, '-', '_' and '.'")


class Creative(_Settings, frozen=True, kw_only=True):
    width: _Pixels
    height: _Pixels
    image: str
    alt: str = ""
    attributes: tuple[int, ...] = ()
    """OpenRTB's creative attributes, which publishers may block."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_address("image", self.image)


class Circle(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    latitude: Annotated[float, Meta(ge=-90, le=90)]
    longitude: Annotated[float, Meta(ge=-180, le=180)]
    km: Annotated[float, Meta(gt=0, le=1000)]


class Campaign(_Settings, frozen=True, kw_only=True):
    landing_page: Location
    daily_budget: Annotated[float, Meta(gt=0, le=MAX_BUDGET)]
    max_cpm: Annotated[float, Meta(gt=0, le=MAX_CPM)]
    conversion_value: _Amount
    conversion_rate: float
    """Conversions per click."""
    creatives: Annotated[tuple[Creative, ...], Meta(min_length=1)]
    final_url: str = ""
    """Where a click leads, if not to the landing page. `{click_id}` is filled in."""
    margin: float = 0.2
    """The share of an impression's value that is never bid."""
    frequency_cap: Annotated[int, Meta(ge=1)] = 5
    """Impressions for one person in a day."""
    countries: tuple[str, ...] = ()
    circles: tuple[Circle, ...] = ()
    """Smaller areas to bid in, besides the whole of `countries`."""
    keywords: tuple[str, ...] = ()
    """What the campaign is about, in place of the landing page's own keywords."""
    audience: Path | None = None
    """A table of user ids, as `audience find` writes."""
    categories: tuple[str, ...] = ()
    blocked_sites: tuple[str, ...] = ()
    deals: tuple[str, ...] = ()
    advertiser: Annotated[str, Meta(max_length=100)] = ""
    """Whose ad it is, by the name that the EU's Digital Services Act has publishers show."""
    paid_by: Annotated[str, Meta(max_length=100)] = ""
    """Who pays for it, if not the advertiser."""
    skip_buyers_days: Annotated[float, Meta(ge=0, le=3650)] = 7
    """For how long after an order its buyer gets no bids."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.conversion_rate < 1:
            raise ValueError("conversion_rate must be above 0 and below 1: write 2% as 0.02")
        if not 0 <= self.margin < 1:
            raise ValueError("margin must be at least 0 and below 1: write 20% as 0.2")
        if self.final_url:
            _check_address("final_url", self.final_url)
        if "://" in self.landing_page:
            _check_address("landing_page", self.landing_page)
        for code in self.countries:
            if code != EVERYWHERE and not (
                pycountry.countries.get(alpha_2=code) or pycountry.countries.get(alpha_3=code)
            ):
                raise ValueError(f'countries holds {code!r}. Use codes such as "US" or "GBR", or "*" for all')
        for code in self.categories:
            if not _CATEGORY.fullmatch(code):
                raise ValueError(f'categories holds {code!r}. Use codes such as "IAB10" or "IAB10-7"')
        _check_distinct("creatives", self.creatives)


class Exchange(_Settings, frozen=True, kw_only=True):
    secret: str = ""
    seat: str = ""
    """Our buyer id there."""
    notice_minutes: Annotated[int, Meta(ge=5, le=1500)] = 20
    """The least time after a bid's expiry for which its notices are awaited. A longer one is learned."""
    bills: bool = True
    """False for an exchange that charges the price on its win notices, and sends no bills."""
    profile: Literal["openrtb", "google", "bidswitch"] = "openrtb"
    """What it needs in a bid beyond the standard."""
    billing_id: str = ""
    """At Google, the one to bid under. Without it, there is no bid where several are offered."""
    auction_types: dict[int, Literal["first", "second"]] = msgspec.field(default_factory=dict)
    """What its own values of `at`, from 500 up, mean."""
    sync_url: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < len(self.secret) < _SHORTEST_SECRET:
            raise ValueError(f"secret needs at least {_SHORTEST_SECRET} characters")
        if self.billing_id and not self.billing_id.isdecimal():
            raise ValueError('billing_id must be digits in quotes, such as "123456789"')
        if self.sync_url:
            _check_address("sync_url", self.sync_url)


class Bidding(Live, frozen=True, kw_only=True, forbid_unknown_fields=True):
    public_url: str = ""
    """The address at which exchanges and browsers reach this server."""
    currency: str = "USD"
    rates: dict[str, _Amount] = msgspec.field(default_factory=dict)
    """For other currencies, what one unit costs in `currency`."""
    time_zone: str = "UTC"
    holdout: str | float = "10%"
    """The share of known people who get no bids, as the control group of `visitors lift`."""
    campaign: tuple[Campaign, ...] = ()
    exchange: tuple[Exchange, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.campaign or self.public_url:
            _check_address("public_url", self.public_url)
            if re.search(r"[?#]", self.public_url):
                raise ValueError("public_url cannot hold '?' or '#'")
        for code in (self.currency, *self.rates):
            if not pycountry.currencies.get(alpha_3=code):
                raise ValueError(f'{code!r} is not a currency. Use a code such as "USD"')
        try:
            ZoneInfo(self.time_zone)
        except (KeyError, ValueError, OSError):
            raise ValueError(f'time_zone is {self.time_zone!r}. Use a name such as "Europe/London"') from None
        try:
            Holdout.of(self.holdout)
        except ClickworthError as error:
            raise ValueError(worded(error, str).removesuffix(".")) from None
        _check_distinct("campaigns", self.campaign)
        _check_distinct("exchanges", self.exchange)
        secrets = {exchange.secret for exchange in self.exchange} - {""}
        if len(self.exchange) > 1 and len(secrets) < len(self.exchange):
            raise ValueError("each exchange needs a secret of its own, which tells their requests apart")


def _check_address(key: str, address: str) -> None:
    try:
        parts = urlsplit(address)
        is_whole = is_web_address(parts)
    except ValueError:
        is_whole = False
    # A password in any of these addresses would be handed to strangers.
    if not is_whole or not address.isprintable() or address != address.strip() or "@" in parts.netloc:
        raise ValueError(f"{key} must be a whole address such as https://example.com, with no password")


def _check_distinct(what: str, items: Iterable[_Settings]) -> None:
    for name, count in Counter(item.id for item in items).items():
        if count > 1:
            raise ValueError(f"{count} {what} have the id {name!r}. Give each its own")
