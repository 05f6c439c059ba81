"""The gazetteer: towns, counties, regions, US postcodes and dialling codes, from GeoNames (CC BY 4.0).

`training/gazetteer.py` writes the table sorted by key, so a look-up reads only the parts that it needs.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

TABLE = Path(__file__).with_name("gazetteer.parquet")
_EARTH_RADIUS_KM = 6371.0
_ABBREVIATIONS = {"saint": "st", "sainte": "ste", "sankt": "st", "fort": "ft", "mount": "mt"}
_DROPPED = re.compile(r"['’\u0300-\u036f]|(?<=\b\w)\.(?=\w\b)")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Place:
    """A row of the gazetteer. A postcode or a dialling code ("+1541") has the name of its area."""

    key: str
    kind: Literal["town", "county", "region", "postcode", "phone"]
    name: str
    country: str
    """An ISO 3166 code."""
    region: str
    region_code: str
    county: str
    latitude: float
    longitude: float
    population: int
    is_alias: bool
    """Whether the key is another name of the place, as "München" is of Munich."""

    def km_to(self, other: "Place") -> float:
        return float(distance_km(self.latitude, self.longitude, other.latitude, other.longitude))


def place_key(name: str) -> str:
    """Give the spelling by which a name is looked up.

    >>> place_key("Saint-Étienne"), place_key("Washington, D.C.")
    ('st etienne', 'washington dc')
    """
    plain = _DROPPED.sub("", unicodedata.normalize("NFKD", name.casefold().replace("&", " and ")))
    return " ".join(_ABBREVIATIONS.get(word, word) for word in _WORD.findall(plain))


def find_places(keys: Iterable[str]) -> dict[str, list[Place]]:
    """Find the places that have each key, the most populous first. Unknown keys are left out.

    >>> [(place.name, place.region) for place in find_places(["romulus"])["romulus"]][0]
    ('Romulus', 'Michigan')
    """
    found: dict[str, list[Place]] = {}
    for place in _places(pl.col("key").is_in(list(set(keys)))):
        found.setdefault(place.key, []).append(place)
    return found


def dialling_area(number: str) -> Place | None:
    """Find the region or town of a landline in international form.

    >>> dialling_area("+15417260100").name, dialling_area("+441614960000").name
    ('Oregon', 'Manchester')
    """
    found = find_places(number[:length] for length in range(3, 9))
    return found[max(found, key=len)][0] if found else None


def regions_of(*countries: str) -> list[Place]:
    """List the states, provinces or regions of some countries, once for each of their names."""
    return [region for country in countries for region in _regions().get(country, ())]


def similar_places(key: str, limit: int) -> list[Place]:
    """Find the places whose names are spelt most like a key that the gazetteer lacks."""
    from difflib import get_close_matches

    keys = pl.col("key")
    near = keys.str.starts_with(key[:1]) & keys.str.len_chars().is_between(len(key) - 2, len(key) + 2)
    names = _scan().filter(near, ~pl.col("is_alias")).select(keys.unique()).collect()["key"]
    close = get_close_matches(key, names.to_list(), limit, 0.8)
    found = find_places(close)
    return [place for name in close for place in found[name]]


def towns() -> pl.DataFrame:
    """Give every town's country, region, county, coordinates and population."""
    columns = ("country", "region", "county", "latitude", "longitude", "population")
    return _scan().filter(pl.col("kind") == "town", ~pl.col("is_alias")).select(columns).collect()


def distance_km(
    latitude: ArrayLike, longitude: ArrayLike, to_latitude: ArrayLike, to_longitude: ArrayLike
) -> NDArray[np.floating[Any]]:
    """Compute great-circle distances between points given in degrees.

    >>> round(float(distance_km(51.51, -0.13, 48.85, 2.35)))
    344
    """
    a, b, c, d = map(np.radians, (latitude, longitude, to_latitude, to_longitude))
    haversine = np.sin((c - a) / 2) ** 2 + np.cos(a) * np.cos(c) * np.sin((d - b) / 2) ** 2
    return np.asarray(2 * _EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1))))


@cache
def _regions() -> dict[str, list[Place]]:
    regions: dict[str, list[Place]] = {}
    for region in _places(pl.col("kind") == "region"):
        regions.setdefault(region.country, []).append(region)
    return regions


def _places(wanted: pl.Expr) -> list[Place]:
    rows = _scan().filter(wanted).select(field.name for field in fields(Place)).collect()
    return [Place(*row) for row in rows.sort("population", descending=True, maintain_order=True).iter_rows()]


def _scan() -> pl.LazyFrame:
    # Coordinates are stored in whole thousandths of a degree, about 100 metres, to keep the file small.
    return pl.scan_parquet(TABLE, glob=False).with_columns((pl.col("latitude", "longitude") / 1000).round(3))
