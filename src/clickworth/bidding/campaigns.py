"""A campaign's settings, worked out once into the forms that each auction needs."""

import logging
import mimetypes
import re
from collections.abc import Iterable
from html import escape
from urllib.parse import urlsplit

import numpy as np
from w3lib.url import safe_url_string

from clickworth.bidding.money import UNIT
from clickworth.bidding.openrtb import countries
from clickworth.bidding.pricing.landing import Landing
from clickworth.config import Config
from clickworth.config.bidding import EVERYWHERE, Campaign, Creative
from clickworth.text.hosts import is_loopback
from clickworth.text.places import distance_km

log = logging.getLogger(__name__)
_CLICK_ID = "{click_id}"


class Ad:
    def __init__(self, creative: Creative, *, has_secure_notices: bool) -> None:
        self.id, self.size = creative.id, (creative.width, creative.height)
        self.attributes = creative.attributes
        self.is_secure = has_secure_notices and urlsplit(creative.image).scheme == "https"
        file_type = mimetypes.guess_type(urlsplit(creative.image).path)[0] or "image/*"
        self.file_types = {file_type, file_type.replace("jpeg", "jpg"), "image/*", "*/*"}
        self.image = safe_url_string(creative.image)
        self._tag = (
            f'<img src="{_as_text(self.image)}" width="{creative.width}" height="{creative.height}" '
            f'alt="{_as_text(creative.alt or "Advertisement")}" style="border:0;display:block"/>'
        )

    def markup(self, link: str) -> str:
        return f'<a href="{link}" target="_blank" rel="noopener sponsored">{self._tag}</a>'


class ActiveCampaign:
    def __init__(self, number: int, settings: Campaign, config: Config) -> None:
        self.number, self.id, self.settings = number, settings.id, settings
        self.budget = round(settings.daily_budget * UNIT)
        self.landing = Landing(settings)
        self.domain = _host(self.landing.address)
        self.own_names = _any_name(_with_parents(self.domain), with_subdomains=False)
        blocked = [_host(site) for site in settings.blocked_sites]
        self.blocked_sites = _any_name(blocked, with_subdomains=True) if blocked else None
        self.countries = _countries(settings, config.currency)
        self._circles = np.array([(each.latitude, each.longitude, each.km) for each in settings.circles]).T
        self.audience = _audience(settings)
        public = urlsplit(config.public_url)
        is_secure = public.scheme == "https" or is_loopback(public.hostname or "")
        self.ads = [Ad(creative, has_secure_notices=is_secure) for creative in settings.creatives]

    def has_circle_around(self, latitude: float, longitude: float) -> bool:
        latitudes, longitudes, radii = self._circles
        return bool((distance_km(latitude, longitude, latitudes, longitudes) <= radii).any())

    def destination(self, click_id: str) -> str:
        return safe_url_string(self.landing.address.replace(_CLICK_ID, click_id))


def _as_text(text: str) -> str:
    """Safe in an attribute, also after an exchange has replaced the macros in the markup."""
    return escape(text).replace("$", "&#36;")


def _host(address: str) -> str:
    name = re.sub(r"^(\w+://)?[*.]*", "", address.strip().lower())
    return re.split(r"[/?#]|:\d*(?:/|$)", name)[0].rstrip(".").removeprefix("www.")


def _with_parents(domain: str) -> list[str]:
    labels = domain.split(".")
    return [".".join(labels[first:]) for first in range(max(len(labels) - 1, 1))]


def _any_name(domains: Iterable[str], *, with_subdomains: bool) -> re.Pattern[str]:
    """Finds one of the domains in lower-case text, however a list or an address wraps it."""
    names = {spelling for name in domains for spelling in (name, _ascii(name))}
    start = r"(?<![\w-])" if with_subdomains else r"(?<![\w-])(?<![\w-]\.)(?:www\.)?"
    return re.compile(rf"{start}(?:{'|'.join(map(re.escape, sorted(names)))})(?!\.?[\w-])")


def _ascii(domain: str) -> str:
    try:
        return domain.encode("idna").decode()
    except UnicodeError:
        return domain


def _countries(settings: Campaign, currency: str) -> frozenset[str] | None:
    if settings.countries or settings.circles:
        return None if EVERYWHERE in settings.countries else countries.spellings(settings.countries)
    home = countries.home_of(currency)
    log.info(
        "Campaign %s sets no countries, so it bids in %s and where the request names none.",
        settings.id,
        ", ".join(home),
    )
    return countries.spellings(home) | {""}


def _audience(settings: Campaign) -> frozenset[str]:
    if settings.audience is None:
        return frozenset()
    from clickworth.audience.lists import read_ids

    return frozenset(read_ids(settings.audience))
