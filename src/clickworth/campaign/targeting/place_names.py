"""Places as people type them: "Romulus, MI", "Bavaria", "85250", "15 miles around Norman, Oklahoma"."""

import re
from collections.abc import Sequence
from itertools import product

import pycountry

from clickworth.campaign.targeting.places import (
    ASKED,
    Circle,
    Location,
    Unit,
    country_code,
    country_location,
    country_name,
    full_name,
    location_problem,
    place_location,
    radius_location,
)
from clickworth.errors import ClickworthError, Message
from clickworth.text.places import (
    Place,
    distance_km,
    find_places,
    place_key,
    regions_of,
    similar_places,
    towns,
)

_DISTANCE = (
    r"(?P<radius>\d{1,6}(?:\.\d+)?)[ -]?(?P<unit>mi(?:les?)?|kms?|kilomet(?:er|re)s?)\b\.?(?: radius)?"
)
_RADIUS_FORMS = (
    re.compile(rf"(?i)(?:within |an? )?{_DISTANCE},? (?:around |of |from |near )?(?P<centre>.+)"),
    re.compile(rf"(?i)(?P<centre>.+?)[ ,+(]+(?:within )?{_DISTANCE}\)?"),
)
_COORDINATES = re.compile(r"\(?(-?\d{1,2}\.\d+)[, ]+(-?\d{1,3}\.\d+)\)?")
_ZIP_AFTER_TOWN = re.compile(r"(?<=[A-Za-z.]),? \d{5}\b")
_ZIP_EXTENSION = re.compile(r"(?<=\b\d{5})-\d{4}\b")
# Google targets a British postcode by its district and a Canadian one by its first three characters.
_LETTERED_POSTCODES = {
    "CA": re.compile(r"([A-Z]\d[A-Z])(?: ?\d[A-Z]\d)?"),
    "GB": re.compile(r"([A-Z]{1,2}\d[A-Z\d]??)(?: ?\d[A-Z]{2})?"),
}
_NUMBERED_POSTCODE = re.compile(r"(\d{4,6})")
COUNTRIES_WITH_STATES = ("US", "CA", "AU")
"""Where addresses name a state or province by its code."""
_LONGEST, _CANDIDATES = 150, 6
# A name means one place if that has this many times the people of the next. Those at home count for more,
# and a state counts for no more than a large city.
_CLEAR_LEAD, _HOME_WEIGHT, _LARGEST_REGION, _SMALLEST_TOWN = 10, 50, 3_000_000, 500


def resolve_location(text: str, country_hint: str = "") -> Location:
    """Resolve a country, region, county, town or postcode, or a radius around a place.

    `country_hint` is the country that the pages are for, which decides between namesakes. An unknown or
    ambiguous place raises an error that lists the candidates.

    >>> resolve_location("romulus mi").name
    'Romulus, Michigan, United States'
    >>> resolve_location("15 miles around Norman, Oklahoma").circles
    (Circle(latitude=35.223, longitude=-97.439, radius=15, unit='mi'),)
    """
    text = _ZIP_EXTENSION.sub("", " ".join(text[: _LONGEST + 1].split())).strip(" ,\"'")
    if not place_key(text) or len(text) > _LONGEST:
        raise _error(text, f"is no place's name, which has a word and at most {_LONGEST} characters.")
    if radius := next(filter(None, (form.fullmatch(text) for form in _RADIUS_FORMS)), None):
        return _radius(radius, country_hint)
    if country := _whole_country(text, country_hint):
        return country_location(country, ASKED)
    return _foreign_postcode(text, country_hint) or place_location(_place(text, country_hint), ASKED)


def clear_favourite(places: Sequence[Place], country_hint: str) -> Place | None:
    """Pick the one of several namesakes that people would mean, if one stands out."""

    def weight(place: Place) -> float:
        people = min(place.population, _LARGEST_REGION) if place.kind == "region" else place.population
        return max(people, _SMALLEST_TOWN) * (_HOME_WEIGHT if place.country == country_hint else 1)

    # Outside the federations, a region or county that is named after its town means the town.
    seats = {(place.country, place.region) for place in places if place.kind == "town"}
    distinct = [
        place
        for place in places
        if place.kind == "town"
        or place.country in COUNTRIES_WITH_STATES
        or (place.country, place.region) not in seats
    ]
    best, *others = sorted(distinct, key=weight, reverse=True)
    return None if others and weight(best) < _CLEAR_LEAD * weight(others[0]) else best


def _radius(typed: re.Match[str], country_hint: str) -> Location:
    unit: Unit = "mi" if typed["unit"].lower().startswith("m") else "km"
    radius, centre = round(float(typed["radius"])), typed["centre"]
    if point := _COORDINATES.fullmatch(centre):
        circle, known = Circle(float(point[1]), float(point[2]), radius, unit), towns()
        nearest = distance_km(
            circle.latitude, circle.longitude, known["latitude"], known["longitude"]
        ).argmin()
        name = f"{radius} {unit} around {circle.latitude}, {circle.longitude}"
        location = Location(name, known["country"][int(nearest)], None, None, ASKED, "radius", (circle,))
    else:
        if _foreign_postcode(centre, country_hint):
            raise _error(
                typed[0], "needs a town or coordinates as its centre: only US postcodes are on the map."
            )
        place = _place(centre, country_hint, is_centre=True)
        if place.kind == "region":
            raise _error(typed[0], "needs a town or a postcode as its centre, not a whole region.")
        location = radius_location(place, radius, unit, ASKED)
    if problem := location_problem(location):
        raise _error(typed[0], f"cannot be targeted: {problem}.")
    return location


def _whole_country(text: str, country_hint: str) -> str:
    """Give the country that the text names. "CA" and "Georgia" are also states of the US."""
    country = country_code(text)
    if country and country != country_hint and (states := _states(place_key(text))):
        rivals = [state for state in states if state.country == country_hint or len(text) > 3]
        if rivals:
            name = country_name(country)
            code = pycountry.countries.lookup(country).alpha_3 if name == rivals[0].name else name
            raise _error(text, "could be a country or a state. Give one of:", [code, full_name(rivals[0])])
    return country


def _states(key: str) -> list[Place]:
    return [
        state for state in regions_of(*COUNTRIES_WITH_STATES) if key in (state.key, state.region_code.lower())
    ]


def _foreign_postcode(text: str, country_hint: str) -> Location | None:
    """Recognise a postcode outside the US by its form. The gazetteer does not have these."""
    code, _, named = text.upper().partition(",")
    country = country_code(named.rpartition(",")[2]) if named else country_hint
    forms = dict(_LETTERED_POSTCODES)
    if country not in ("", "US", *forms):
        forms[country] = _NUMBERED_POSTCODE
    for own in sorted(forms, key=lambda own: own != country):
        if (match := forms[own].fullmatch(code.strip())) and (own == country or not named):
            return Location(f"{match[1]}, {country_name(own)}", own, None, None, ASKED, "postcode")
    return None


def _place(text: str, country_hint: str, is_centre: bool = False) -> Place:
    words = place_key(_ZIP_AFTER_TOWN.sub("", text)).split()
    splits = {" ".join(words[:cut]): words[cut:] for cut in range(len(words), 0, -1)}
    found = find_places(splits)
    if len(words[0]) <= 3 and (states := _states(words[0])):
        found[words[0]] = states
    for name, rest in splits.items():
        matches = [place for place in found.get(name, []) if _is_in(place, rest)]
        if is_centre:
            matches = [place for place in matches if place.kind != "region"] or matches
        elif rest:  # "New York, United States" is the state
            states = [p for p in matches if p.kind == "region" and p.country in COUNTRIES_WITH_STATES]
            matches = states if len({place.country for place in matches}) == 1 and states else matches
        if matches:
            if favourite := clear_favourite(matches, country_hint):
                return favourite
            raise _error(text, "could be several places. Give one of:", _names(matches, country_hint))
    raise _unknown(text, [place for name in splits for place in found.get(name, [])], country_hint)


def _is_in(place: Place, words: list[str]) -> bool:
    """Tell whether the words after a name are the place's county, region and country, or some of them."""
    county = {"", place_key(place.county), place_key(place.county.removesuffix(" County"))}
    region = {"", place_key(place.region), place.region_code.lower()}
    region |= {own.key for own in regions_of(place.country) if own.name == place.region} if words else set()
    wider = {"region": ({""}, {""}), "county": ({""}, region)}.get(place.kind, (county, region))
    for parts in product(*wider):
        start = " ".join(parts).split()
        rest = " ".join(words[len(start) :])
        if words[: len(start)] == start and (not rest or _names_country(rest, place.country)):
            return True
    return False


def _names_country(key: str, country: str) -> bool:
    return key == place_key(country_name(country)) or country_code(key) == country


def _unknown(text: str, namesakes: list[Place], country_hint: str) -> ClickworthError:
    parts = text.split(",")
    if len(parts) > 1 and all(country_code(part) or _states(place_key(part)) for part in parts):
        return _error(text, "names several places. Give each one separately.")
    first = place_key(parts[0])
    exact = [place for place in namesakes if place.key == first]
    similar = exact or similar_places(first, _CANDIDATES) or namesakes
    rest = place_key(" ".join(parts[1:])).split()
    if candidates := [place for place in similar if _is_in(place, rest)] or similar:
        return _error(text, "is no place that we know. Did you mean:", _names(candidates, country_hint))
    advice = "Give a country, a region, a town, a postcode, or a radius such as '15 miles around Norman, OK'."
    return _error(text, f"is no place that we know. {advice}")


def _names(places: Sequence[Place], country_hint: str) -> list[str]:
    at_home_first = sorted(places, key=lambda place: place.country != country_hint and place.population < 1e5)
    return list(dict.fromkeys(map(full_name, at_home_first)))


def _error(text: str, problem: str, candidates: Sequence[str] = ()) -> ClickworthError:
    more = f"; and {len(candidates) - _CANDIDATES} more" if len(candidates) > _CANDIDATES else ""
    listed = f" {'; '.join(candidates[:_CANDIDATES])}{more}." if candidates else ""
    return ClickworthError(
        Message(
            "{@location} {text!r} {problem}{listed}",
            text=text,
            problem=problem,
            listed=listed,
            candidates=tuple(candidates),
        )
    )
