"""Where the campaign runs. Without a location it would run everywhere."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pycountry

from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.plan import Location
from clickworth.errors import ClickworthError
from clickworth.platforms.limits import NAME_LENGTH

_GOOGLE_COUNTRY_BASE = 2000  # plus the ISO 3166 number
_GOOGLE_COUNTRIES = range(_GOOGLE_COUNTRY_BASE, _GOOGLE_COUNTRY_BASE + 1000)
_MICROSOFT_IDS = {
    "AR": 8, "AT": 10, "AU": 9, "BE": 14, "BR": 20, "CA": 32, "CH": 175, "DE": 72, "DK": 53, "ES": 170,
    "FI": 65, "FR": 66, "GB": 188, "IE": 92, "IN": 90, "IT": 93, "MX": 119, "NL": 129, "NO": 139, "SE": 174,
    "US": 190,
}  # fmt: skip
_OTHER_NAMES = {
    "uk": "GB",
    "great britain": "GB",
    "russia": "RU",
    "turkey": "TR",
    "uae": "AE",
    "holland": "NL",
}
# Countries' endings that are sold to anyone, for what they spell.
ASKED = "as you asked"
_GENERIC_ENDINGS = frozenset(
    "ad ai as bz cc cd co dj fm gg io la ly me ms nu sc sh so sr tk to tv vc ws".split()
)
# uk.example.com, example.com/uk/ and example.com/en-gb/. Other pairs may be languages or states: /ca/.
_LOCAL_SITE = re.compile(
    r"(?i)https?://(?:(?:[^/]+/)?(uk|au|nz|ie)[./]|[^/]+/(?:en|de|es|fr|it|nl|pt)[-_]([a-z]{2})/)"
)
# The largest market of each language.
_HOME_MARKETS = {
    "ar": "SA", "ca": "ES", "cs": "CZ", "cy": "GB", "da": "DK", "el": "GR", "en": "US", "et": "EE",
    "fa": "IR", "ga": "IE", "gl": "ES", "he": "IL", "hi": "IN", "hy": "AM", "ja": "JP", "ka": "GE",
    "ko": "KR", "ms": "MY", "nb": "NO", "nn": "NO", "pt": "BR", "sl": "SI", "sq": "AL", "sr": "RS",
    "sv": "SE", "uk": "UA", "vi": "VN", "zh": "CN",
}  # fmt: skip
_HOME_MARKETS |= {
    c: c.upper() for c in "bg de es fi fr hr hu id is it lt lv mk nl no pl ro ru sk th tr".split()
}


def choose_location(offers: Sequence[Offer], given: str | None, microsoft_id: int | None) -> Location:
    """`given` is a country, or a place in one: "Austin, Texas, United States"."""
    location, *others = [_named(given)] if given is not None else map(_guessed, offers)
    if differing := next((other for other in others if other.country != location.country), None):
        raise ClickworthError(
            f"The pages seem to be for both {location.name} and {differing.name}. "
            "Plan each market apart, or name one with --location."
        )
    return location if microsoft_id is None else replace(location, microsoft_id=microsoft_id)


def relocated(location: Location) -> Location:
    """After an edit of its name, the numbers of the old place would target that."""
    named = _country(location.name, ASKED) or _named(location.name)
    same_id, same_country = location.google_id == named.google_id, location.country == named.country
    is_towns_id = location.google_id is not None and location.google_id not in _GOOGLE_COUNTRIES
    if named.google_id and (is_towns_id or (same_id and not same_country)):
        raise ClickworthError(
            f"The location's name is {location.name!r}, but its country or google_id is another place's. "
            "Change the name, as in 'Austin, Texas, United States'."
        )
    if location.microsoft_id in _MICROSOFT_IDS.values():
        location = replace(location, microsoft_id=named.microsoft_id)
    return location if same_country and (same_id or is_towns_id) else named


def is_country(name: str) -> bool:
    """Georgia is as likely to be the state."""
    return name.lower() != "georgia" and _country(name, "") is not None


def _named(given: str) -> Location:
    *places, country = (" ".join(part.split()) for part in given.split(","))
    if places and all(map(is_country, places)):
        raise ClickworthError(f"--location {given!r} names several countries. Plan a campaign for each.")
    # After a town, two letters are as likely a state as a country: "Los Angeles, CA" is not in Canada.
    may_be_a_state = country.lower() == "georgia" or (
        len(country) == 2 and country.upper() not in ("US", "UK", "GB")
    )
    found = None if places and may_be_a_state else _country(country, ASKED)
    if found is None or len(given) > NAME_LENGTH:
        raise ClickworthError(
            f"--location {given!r} names no country. Give one, such as GB or Germany, or a place that ends "
            "in its country's name, such as 'Austin, Texas, United States'."
        )
    return (
        Location(", ".join([*places, found.name]), found.country, None, None, found.reason)
        if places
        else found
    )


def _guessed(offer: Offer) -> Location:
    ending, page = offer.host.rpartition(".")[2], offer.page
    local_site = _LOCAL_SITE.match(offer.final_url)
    by_language = _country(_HOME_MARKETS.get(page.language, ""), "assumed from the page's language")
    location = (
        (
            len(ending) == 2
            and ending not in _GENERIC_ENDINGS
            and _country(ending, f"from the .{ending} address")
        )
        or (local_site and _country(local_site[1] or local_site[2], "from the page's address"))
        or _country(page.region, "as the page declares")
        or by_language
    )
    if location is None:
        raise ClickworthError(f"{page.id} does not show which country it is for. Name it with --location.")
    return location


def _country(name: str, reason: str) -> Location | None:
    try:
        country = pycountry.countries.lookup(_OTHER_NAMES.get(name.lower(), name))
    except LookupError:
        return None
    code, google_id = country.alpha_2, _GOOGLE_COUNTRY_BASE + int(country.numeric)
    return Location(
        getattr(country, "common_name", country.name), code, google_id, _MICROSOFT_IDS.get(code), reason
    )
