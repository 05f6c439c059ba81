"""Where a page's business serves: whether it is local at all, and if so around which places.

A logistic regression over a dozen signs and the page's wording says whether (`training/local_pages.py`). The
places that the page names then vote for where, each also for its neighbours, so "Monroe" beside "Goshen" is
the one in New York.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clickworth.campaign.targeting.contact import Contact, Phone, read_contact
from clickworth.campaign.targeting.place_mentions import Mention, Zone, find_mentions
from clickworth.campaign.targeting.places import (
    KM_PER_UNIT,
    MAX_RADIUS,
    Location,
    full_name,
    place_location,
    radius_location,
    unit_of,
)
from clickworth.campaign.targeting.trades import WEIGHTS, nearby_odds
from clickworth.storage.models import load_model
from clickworth.text.languages import pattern
from clickworth.text.places import Place, dialling_area, distance_km
from clickworth.text.vectors import embed

if TYPE_CHECKING:
    from clickworth.campaign.offers.offer import Offer

KIND, SCOPE_WEIGHTS = "local pages", WEIGHTS.with_name("local_pages")
_VOTES: dict[Zone, float] = {
    "title": 6,
    "description": 3,
    "address": 3,
    "heading": 1.5,
    "served": 1,
    "text": 0.7,
}
_LEAD: tuple[Zone, ...] = ("title", "description")
_PHONE_VOTES, _NEIGHBOUR, _SAME_REGION, _ABROAD, _ABROAD_IF_UNSURE = 2, 0.6, 0.3, 0.05, 0.5
_NEAR_KM, _LEAST_VOTES, _CLEAR_LEAD, _LEAST_CHANCE = 50, 0.65, 1.5, 0.02
_UNKNOWN_TRADE = 0.5
_WORDING_LENGTH, _WORDING_SCALE = 6000, 3
_USUAL_RADIUS, _WIDEST_RADIUS = {"mi": 15, "km": 25}, {"mi": 40, "km": 65}
_MAX_NAMES, _MAX_TOWNS, _MAX_CENTRES, _CANDIDATES, _TRADE_KEYWORDS = 80, 20, 8, 6, 8
_STATED_RADIUS = re.compile(
    r"(?i)\b(?:serv\w+|cover\w*|travel\w*)\b[^.]{0,60}?"
    r"\b(\d{1,3})[ -](mi|km|kilomet)\w* (?:radius|of|from|around)\b"
)
_SOURCES: dict[Zone, str] = {
    "title": "title", "description": "description", "address": "address", "heading": "headings",
    "served": "list of areas served", "text": "text",
}  # fmt: skip


@dataclass(frozen=True)
class ServiceArea:
    """What a page shows of where its business serves. A local one without `locations` is unsettled."""

    is_local: bool
    locations: tuple[Location, ...] = ()
    candidates: tuple[str, ...] = ()
    """The places that an unsettled page may mean."""
    country: str = ""
    """Where a business for travellers is, which draws its guests from all of that country."""


def find_service_area(offer: "Offer", country: str, is_country_sure: bool) -> ServiceArea:
    """Tell whether a page's business serves only its own area, and which that is."""
    evidence = Evidence.of(offer, country, is_country_sure)
    weights = _scope_weights()
    if evidence.features() @ weights[:-1] + weights[-1] < 0:
        return ServiceArea(is_local=False)
    area = evidence.area()
    if evidence.is_for_travellers:
        return ServiceArea(is_local=False, country=area.locations[0].country if area.locations else "")
    return area


@dataclass(frozen=True)
class _Name:
    """All the mentions of one name that may mean the same places."""

    places: tuple[Place, ...]
    fit: NDArray[np.float64]
    """How well each place fits the name, by its size and country."""
    votes: dict[Zone, float]
    is_bare: bool
    """No mention has a preposition, a region or a postcode beside it."""

    @property
    def total(self) -> float:
        return sum(self.votes.values())

    @property
    def is_region(self) -> bool:
        return self.places[int(self.fit.argmax())].kind == "region"

    def chance_in(self, zone: Zone) -> float:
        return min(self.votes.get(zone, 0) / _VOTES[zone] * float(self.fit.max()), 1)


@dataclass(frozen=True)
class Evidence:
    """What one page says of places."""

    offer: "Offer"
    contact: Contact
    phones: list[Phone]
    names: list[_Name]

    @classmethod
    def of(cls, offer: "Offer", country: str, is_country_sure: bool) -> "Evidence":
        page, contact = offer.page, read_contact(offer.page)
        titles = [title for title in offer.titles if title][:3] or page.text.splitlines()[:1]
        headings = [heading.text for heading in page.headings if heading.text not in titles]
        said = {*titles, *headings}
        zones: dict[Zone, Sequence[str]] = {
            "title": titles,
            "description": [page.description],
            "heading": headings,
            "address": contact.addresses,
            "served": contact.areas_served,
            "text": [line for line in contact.lines if line not in said],
        }
        phones = contact.phones(country)
        home = {phone.country for phone in phones[:1]} or {country}
        home |= {country} if is_country_sure else set()
        abroad = _ABROAD if is_country_sure or phones else _ABROAD_IF_UNSURE
        return cls(
            offer, contact, phones, _names(find_mentions(zones, page.language, offer.brand), home, abroad)
        )

    @property
    def is_for_travellers(self) -> bool:
        """A hotel or a tour names its town, and sells to people who are elsewhere."""
        return self._says("for_travellers", self.offer.titles) > 0

    def features(self) -> NDArray[np.float64]:
        """Give the regression's inputs: the signs, and then a vector of all that the page shows."""
        (wording,) = embed([" ".join(self.contact.lines)[:_WORDING_LENGTH].lower()])
        return np.array([*self.signs().values(), *_WORDING_SCALE * wording], float)

    def signs(self) -> dict[str, float]:
        """Measure each sign of a local or a national business, mostly from 0 to 1."""
        offer, page, lines = self.offer, self.offer.page, self.contact.lines
        towns = [name for name in self.names if not name.is_region]
        lead = [*offer.titles, page.description]
        generic = [k.text for k in offer.keywords if not offer.names_brand(k.text)][:_TRADE_KEYWORDS]
        # Towns' names lift a phrase's odds, and are counted apart.
        named = {word for name in self.names for word in name.places[0].key.split() if name.total > 1}
        generic = [" ".join(word for word in text.split() if word not in named) for text in generic]
        odds = (
            nearby_odds(list(filter(None, generic)))
            if any(generic) and page.language == "en"
            else [_UNKNOWN_TRADE]
        )
        trade = float(np.clip(np.quantile(odds, 0.65), -4, 4)) / 3
        regions = [name for name in self.names if name.is_region]
        most_votes = max((name.total * name.fit.max() for name in towns if not name.is_bare), default=0)
        return {
            "local trade": trade,
            "town in lead": max(
                (n.chance_in(zone) for n in towns if not n.is_bare for zone in _LEAD), default=0
            ),
            "name in lead, by trade": trade
            * max((n.chance_in(z) for n in self.names for z in _LEAD), default=0),
            "region in title": max((n.chance_in("title") for n in regions if not n.is_bare), default=0),
            "one town stands out": min(math.log1p(most_votes) / 2.5, 1),
            "premises": self.contact.has_premises,
            "local phone": any(not phone.is_toll_free for phone in self.phones),
            "serves nearby": self._says("serves_nearby", [*lead, *lines]),
            "leads with afar": self._says("serves_afar", lead) + self._says("serves_remotely", lead),
            "serves afar": self._says("serves_afar", lines),
            "serves firms": self._says("serves_firms", [*lead, *lines]),
            "ships": self._says("ships_goods", [*lead, *lines]),
            "priced product": any(product.price for product in page.products),
        }

    def area(self) -> ServiceArea:
        """Settle where a local business serves."""
        towns = [
            n
            for n in self.names[:_MAX_TOWNS]
            if not n.is_region and n.total * n.fit.max() >= _LEAST_VOTES / 2
        ]
        supported = [(name, self._support(name)) for name in towns]
        ranked = sorted(
            (pair for pair in supported if pair[1].max() >= _LEAST_VOTES), key=lambda pair: -self._rank(*pair)
        )
        if not ranked:
            return self._region()
        (name, votes), *others = ranked
        if len(rivals := _rivals(name, votes)) > 1:
            return ServiceArea(True, (), tuple(map(full_name, rivals[:_CANDIDATES])))
        locations = [self._radius(name, rivals[0])]
        # Other towns of the title are served too. A title without a town speaks for every branch.
        zone: Zone = "title" if name.chance_in("title") > 0.25 else "address"
        for other, votes in others:
            place, *namesakes = _rivals(other, votes)
            is_covered = any(own.circles[0].holds(place.latitude, place.longitude) for own in locations)
            if (
                other.chance_in(zone) > 0.9
                and not (namesakes or is_covered)
                and place.country == rivals[0].country
            ):
                locations.append(self._radius(other, place))
        is_chain = len(locations) > _MAX_CENTRES
        return ServiceArea(is_local=False) if is_chain else ServiceArea(True, tuple(locations))

    @staticmethod
    def _rank(name: _Name, support: NDArray[np.float64]) -> float:
        """A name needs votes of its own to be the centre, and a county is a poor centre."""
        best = name.places[int(support.argmax())]
        return name.total * float(support.max()) * (0.3 if best.kind == "county" else 1)

    def _support(self, name: _Name) -> NDArray[np.float64]:
        """Add up, for each place that a name may mean, the votes of the name and of all that agrees."""
        support = name.total * name.fit
        # Among namesakes, one that has the page's other towns or its phone beside it beats a larger one.
        odds = np.ones(len(name.places))
        for other in self.names:
            if other is not name:
                is_near = _kilometres(name.places, other.places) < _NEAR_KM
                agrees = np.where(
                    [p.kind == "region" for p in other.places],
                    _SAME_REGION * _same_region(name.places, other.places),
                    _NEIGHBOUR * is_near,
                )
                support = support + other.total * (agrees * other.fit).max(axis=1)
                odds += 0 if other.is_region else min(other.total, 1) * is_near.any(axis=1)
        if self._dialled:
            is_there = _same_region(name.places, [self._dialled])[:, 0]
            support = support * (1 + is_there) + _PHONE_VOTES * is_there
            odds += is_there
        return np.asarray(support * odds / odds[(support * odds).argmax()])

    @cached_property
    def _dialled(self) -> Place | None:
        numbers = [phone.international for phone in self.phones if not phone.is_toll_free]
        return dialling_area(numbers[0]) if numbers else None

    def _radius(self, name: _Name, centre: Place) -> Location:
        """Take the radius that the page states, or else one that reaches most of the towns that it names."""
        unit = unit_of(centre.country)
        if stated := _STATED_RADIUS.search("\n".join(self.contact.lines)):
            km = int(stated[1]) * KM_PER_UNIT["mi" if stated[2].lower() == "mi" else "km"]
            radius = min(max(round(km / KM_PER_UNIT[unit]), 1), MAX_RADIUS[unit])
        else:
            named = [n for n in self.names if not n.is_region and n.total >= _VOTES["text"] / 4]
            away = np.array([_kilometres([centre], n.places).min() for n in named]) / KM_PER_UNIT[unit]
            reach = np.quantile([0, *away[away < _WIDEST_RADIUS[unit]]], 0.85)
            radius = max(5 * math.ceil(reach / 5), _USUAL_RADIUS[unit])
        source = _SOURCES[max(name.votes, key=name.votes.__getitem__)]
        return radius_location(centre, radius, unit, f"from the page's {source}")

    def _region(self) -> ServiceArea:
        """With no town to go by, take a region that the page leads with. A phone's area is only a hint."""
        for name in self.names:
            if name.is_region and max(map(name.chance_in, (*_LEAD, "heading", "served"))) > 0.5:
                region = name.places[int(name.fit.argmax())]
                return ServiceArea(True, (place_location(region, "as the page names no town"),))
        hints = [
            name.places[int(name.fit.argmax())]
            for name in self.names[:2]
            if name.total * name.fit.max() >= _LEAST_VOTES
        ]
        hints += [self._dialled] if self._dialled else []
        return ServiceArea(True, (), tuple(dict.fromkeys(map(full_name, hints))))

    def _says(self, phrases: str, texts: Sequence[str]) -> float:
        """Count the different phrases of a list that the texts use, each for less than the last."""
        found = pattern(phrases, self.offer.page.language).findall("\n".join(texts).lower())
        return math.log1p(len(set(found)))


def _names(mentions: Sequence[Mention], home: set[str], abroad: float) -> list[_Name]:
    """Gather mentions by name, the most voted first. Repeats in one part of the page add less and less."""
    chances: dict[tuple[Place, ...], dict[Zone, list[float]]] = {}
    # "Monroe" on a page that also says "Monroe, NY" is that one.
    exact = {m.places[0].key: m.places for m in reversed(mentions) if m.is_qualified}
    for mention in mentions:
        if mention.chance >= _LEAST_CHANCE or mention.places[0].key in exact:
            places = (
                mention.places if mention.is_qualified else exact.get(mention.places[0].key, mention.places)
            )
            zone: Zone = "address" if mention.is_address and mention.zone not in _LEAD else mention.zone
            chances.setdefault(places, {}).setdefault(zone, []).append(mention.chance)
    placed = {mention.places[0].key for mention in mentions if not mention.is_bare}
    names = []
    for places, zones in chances.items():
        is_exact = places[0].key in exact
        size = np.array(
            [
                max(place.population, 1000) * (1 if place.country in home or is_exact else abroad**2)
                for place in places
            ]
        )
        fit = np.sqrt(size / size.max()) * (
            1 if is_exact or places[int(size.argmax())].country in home else abroad
        )
        votes = {
            zone: _VOTES[zone] * max(max(own), 0.5 * is_exact) * (1 + math.log(len(own)) / 2)
            for zone, own in zones.items()
        }
        names.append(_Name(places, fit, votes, places[0].key not in placed))
    return sorted(names, key=lambda name: -name.total * name.fit.max())[:_MAX_NAMES]


def _rivals(name: _Name, support: NDArray[np.float64]) -> list[Place]:
    """List the best place for a name, then its distant namesakes that are nearly as well supported."""
    best, *others = (
        name.places[at]
        for at in np.argsort(-support, kind="stable")
        if support[at] * _CLEAR_LEAD > support.max()
    )
    close = [
        place
        for place in (best, *others)
        if place.km_to(best) < _NEAR_KM or (place.kind == "region" and place.region == best.region)
    ]
    return [
        next((place for place in close if place.kind == "town"), best),
        *(p for p in others if p not in close),
    ]


def _kilometres(some: Sequence[Place], others: Sequence[Place]) -> NDArray[np.floating]:
    here = np.array([(place.latitude, place.longitude) for place in some])
    there = np.array([(place.latitude, place.longitude) for place in others])
    return distance_km(here[:, :1], here[:, 1:], there[:, 0], there[:, 1])


def _same_region(some: Sequence[Place], others: Sequence[Place]) -> NDArray[np.bool_]:
    return np.array([[(a.country, a.region) == (b.country, b.region) for b in others] for a in some])


@cache
def _scope_weights() -> NDArray[np.float32]:
    return load_model(SCOPE_WEIGHTS, KIND, 1).arrays["weights"]
