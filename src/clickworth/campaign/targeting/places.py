"""A place that a campaign targets, in the forms that Google Ads and Microsoft Advertising import."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import polars as pl
import pycountry

from clickworth.text.places import Place, distance_km, place_key, towns

ASKED = "as you asked"
Unit = Literal["mi", "km"]
KM_PER_UNIT = {"mi": 1.609344, "km": 1.0}
MAX_RADIUS = {"mi": 500, "km": 800}
_MAX_LATITUDE = 85
_COUNTRIES_USING_MILES = ("US", "GB")
_GOOGLE_COUNTRY_BASE = 2000  # plus the ISO 3166 number
_MICROSOFT_IDS = {
    "AR": 8, "AT": 10, "AU": 9, "BE": 14, "BR": 20, "CA": 32, "CH": 175, "DE": 72, "DK": 53, "ES": 170,
    "FI": 65, "FR": 66, "GB": 188, "IE": 92, "IN": 90, "IT": 93, "MX": 119, "NL": 129, "NO": 139, "SE": 174,
    "US": 190,
}  # fmt: skip
_OTHER_NAMES = {
    "uk": "GB", "great britain": "GB", "britain": "GB", "russia": "RU", "turkey": "TR", "uae": "AE",
    "holland": "NL", "america": "US", "deutschland": "DE", "españa": "ES", "österreich": "AT",
    "schweiz": "CH", "italia": "IT", "nederland": "NL", "brasil": "BR", "méxico": "MX",
}  # fmt: skip
_PEOPLE_PER_KM2 = 1000
_SMALLEST_KM, _LARGEST_TOWN_KM = 5, 40
_MAX_CIRCLES, _COVERED_SHARE = 60, 0.97


@dataclass(frozen=True)
class Circle:
    """The area within a whole number of miles or kilometres of a point.

    >>> Circle(35.223, -97.439, 15, "mi").google_name
    '(15mi:35.223000:-97.439000)'
    """

    latitude: float
    longitude: float
    radius: int
    unit: Unit

    @property
    def google_name(self) -> str:
        return f"({self.radius}{self.unit}:{self.latitude:.6f}:{self.longitude:.6f})"

    def holds(self, latitude: float, longitude: float) -> bool:
        km = distance_km(self.latitude, self.longitude, latitude, longitude)
        return bool(km <= self.radius * KM_PER_UNIT[self.unit])


@dataclass(frozen=True)
class Location:
    """One place that a campaign targets.

    Google takes a radius by its circle and any other place by its name. Microsoft takes no names, so it
    gets the place's number where that is known, and otherwise the circles.

    >>> germany = country_location("DE", ASKED)
    >>> germany.name, germany.google_id, germany.microsoft_id
    ('Germany', 2276, 72)
    """

    name: str
    country: str
    google_id: int | None
    microsoft_id: int | None
    reason: str
    kind: Literal["country", "region", "town", "postcode", "radius"] = "country"
    circles: tuple[Circle, ...] = ()
    town: str = ""
    """The name that searchers add to a keyword, as in "plumber norman"."""


def location_problem(location: Location) -> str | None:
    """Say why the platforms would refuse a location, if they would."""
    if location.kind == "radius" and len(location.circles) != 1:
        return "a radius has exactly one circle"
    for circle in location.circles:
        if not 1 <= circle.radius <= MAX_RADIUS[circle.unit]:
            return f"a radius is from 1 to {MAX_RADIUS[circle.unit]} {circle.unit}"
        if not (abs(circle.latitude) <= _MAX_LATITUDE and abs(circle.longitude) <= 180):
            return f"a latitude is within ±{_MAX_LATITUDE} and a longitude within ±180"
    return None


def country_code(name: str) -> str:
    """Give the ISO 3166 code of a country's name or code, or an empty string."""
    name = name.replace(".", "").strip().lower().removeprefix("the ")
    try:
        return "" if name.isdigit() else str(pycountry.countries.lookup(_OTHER_NAMES.get(name, name)).alpha_2)
    except LookupError:
        return ""


def country_name(code: str) -> str:
    """Give a country's everyday English name."""
    country = pycountry.countries.get(alpha_2=code)
    return str(getattr(country, "common_name", country.name)) if country else code


@cache
def countries_by_key() -> dict[str, str]:
    """Map the gazetteer's spelling of each country's name to its code."""
    names = {country_name(country.alpha_2): country.alpha_2 for country in pycountry.countries}
    return {place_key(name): code for name, code in (names | _OTHER_NAMES | {"usa": "US"}).items()}


def country_location(code: str, reason: str) -> Location:
    """Target a whole country."""
    google_id = _GOOGLE_COUNTRY_BASE + int(pycountry.countries.lookup(code).numeric)
    circles = () if code in _MICROSOFT_IDS else _cover(code, pl.lit(True))
    return Location(country_name(code), code, google_id, _MICROSOFT_IDS.get(code), reason, circles=circles)


def place_location(place: Place, reason: str) -> Location:
    """Target a place of the gazetteer within its own borders."""
    name, country = full_name(place), place.country
    if place.kind in ("town", "postcode"):
        km = min(math.sqrt(place.population / _PEOPLE_PER_KM2 / math.pi), _LARGEST_TOWN_KM)
        circle = _circle(place.latitude, place.longitude, max(km, _SMALLEST_KM), country)
        return Location(name, country, None, None, reason, place.kind, (circle,), search_name(place))
    inside = pl.col("region") == place.region
    inside &= pl.col("county") == place.county if place.kind == "county" else True
    return Location(name, country, None, None, reason, "region", _cover(country, inside), place.name)


def radius_location(place: Place, radius: int, unit: Unit, reason: str) -> Location:
    """Target a radius around a place of the gazetteer."""
    distance = f"{radius} km" if unit == "km" else f"{radius} mile{'s' * (radius != 1)}"
    circle = Circle(place.latitude, place.longitude, radius, unit)
    name = f"{distance} around {full_name(place)}"
    return Location(name, place.country, None, None, reason, "radius", (circle,), search_name(place))


def unit_of(country: str) -> Unit:
    """Give the unit in which a country's people state distances."""
    return "mi" if country in _COUNTRIES_USING_MILES else "km"


def full_name(place: Place) -> str:
    """Name a place as Google does: "Romulus, Michigan, United States"."""
    own = place.key if place.kind == "postcode" else place.name
    is_region = place.kind == "region" or (place.kind == "phone" and own == place.region)
    region = "" if is_region else place.region
    return ", ".join(filter(None, [own, region, country_name(place.country)]))


def search_name(place: Place) -> str:
    """Name a place as searchers do."""
    return "NYC" if place.name == "New York City" else place.name


def _circle(latitude: float, longitude: float, km: float, country: str) -> Circle:
    unit = unit_of(country)
    return Circle(latitude, longitude, min(round(km / KM_PER_UNIT[unit]), MAX_RADIUS[unit]), unit)


def _cover(country: str, within: pl.Expr) -> tuple[Circle, ...]:
    """Cover an area's people with circles around its largest towns, each ending short of towns outside."""
    marked = towns().with_columns(inside=(pl.col("country") == country) & within)
    inside = marked.filter("inside").sort("population", descending=True, maintain_order=True)
    points, people = inside.select("latitude", "longitude").to_numpy().T, inside["population"].to_numpy()
    outside = marked.filter(~pl.col("inside")).select("latitude", "longitude").to_numpy().T
    is_left = np.ones(len(people), bool)
    circles: list[Circle] = []
    while people[is_left].sum() > (1 - _COVERED_SHARE) * people.sum() and len(circles) < _MAX_CIRCLES:
        latitude, longitude = points[:, is_left.argmax()].tolist()
        to_inside = distance_km(latitude, longitude, *points)
        km = min(to_inside.max() + _SMALLEST_KM, MAX_RADIUS["km"])
        near = outside[:, abs(outside[0] - latitude) < km / 100]  # a degree of latitude is 111 km
        km = max(distance_km(latitude, longitude, *near).min(initial=km + 1) - 1, _SMALLEST_KM)
        circles.append(_circle(latitude, longitude, km, country))
        is_left &= to_inside > km
    return tuple(circles)
