"""Which countries an account advertises in, and so which currency it is likely to be kept in."""

import re
from collections.abc import Iterable

from clickworth.campaign.targeting.place_names import resolve_location
from clickworth.campaign.targeting.places import country_code

_SHARED = {
    "EUR": "AD AT BE BG CY DE EE ES FI FR GR HR IE IT LT LU LV MC ME MT NL PT SI SK SM",
    "USD": "EC GU PA PR SV VI",
    "CHF": "LI",
}
_RADIUS = re.compile(r"\([\d.]+(?:mi|km):(-?\d{1,2}\.\d+):(-?\d{1,3}\.\d+)\)")


def countries_of(locations: Iterable[str]) -> list[str]:
    """Give the country of each place in a Google Ads Editor export, as far as it can be told.

    >>> countries_of(["Toronto, Ontario, Canada", "(20mi:43.761538:-79.411079)", "Somewhere"])
    ['CA', 'CA']
    """
    return list(filter(None, map(_country, locations)))


def pays_in(country: str, currency: str) -> bool:
    """Say whether a country's people pay in a currency. Most codes start with their country's.

    >>> pays_in("CA", "CAD"), pays_in("CA", "USD"), pays_in("DE", "EUR")
    (True, False, True)
    """
    return currency.startswith(country) or country in _SHARED.get(currency, "").split()


def _country(location: str) -> str:
    if centre := _RADIUS.fullmatch(location.strip()):
        latitude, longitude = (float(degrees) for degrees in centre.groups())
        is_on_map = abs(latitude) <= 85 and abs(longitude) <= 180
        return resolve_location(f"1 km around {centre[1]}, {centre[2]}").country if is_on_map else ""
    return country_code(location.rpartition(",")[2])
