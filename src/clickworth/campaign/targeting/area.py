"""Where a campaign runs: the places that the user typed, else where its pages' business serves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from clickworth.campaign.targeting.place_names import resolve_location
from clickworth.campaign.targeting.places import Location, country_code, country_location, country_name
from clickworth.errors import ClickworthError, Message
from clickworth.platforms.limits import keyword_problem, keyword_text
from clickworth.text.languages import entries
from clickworth.text.phrases import stemmer, words
from clickworth.text.places import find_places, place_key, regions_of

if TYPE_CHECKING:
    from clickworth.campaign.offers.offer import Offer

MAX_LOCATIONS = 200
_LOCAL_KEYWORDS, _LONGEST_TRADE, _SITE_PAGES = 8, 4, 30
# Countries' endings that are sold to anyone, for what they spell.
_GENERIC_ENDINGS = frozenset(
    "ad ai as bz cc cd co dj fm gg io la ly me ms nu sc sh so sr tk to tv vc ws".split()
)
# uk.example.com, example.com/uk/ and example.com/en-gb/. Other pairs may be languages or states: /ca/.
_LOCAL_SITE = re.compile(
    r"(?i)https?://(?:(?:[^/]+/)?(uk|au|nz|ie)[./]|[^/]+/(?:en|de|es|fr|it|nl|pt)[-_]([a-z]{2})/)"
)
_OWN_SIGNS = {"£": "GB", "₹": "IN"}
_PRICE_SIGN = re.compile(r"[$€£₹](?= ?\d)")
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


@dataclass(frozen=True)
class Area:
    """The places that a campaign targets. There is always one, or the campaign would run everywhere."""

    locations: tuple[Location, ...]
    held_pages: tuple[str, ...] = ()
    """Pages of a local business that `locations` is too wide for. Their keywords must stay paused."""
    candidates: tuple[str, ...] = ()
    """The places that those pages may mean."""


def choose_area(
    offers: Sequence["Offer"],
    typed: Sequence[str] = (),
    microsoft_id: int | None = None,
    is_one_site: bool = False,
) -> Area:
    """Target the typed places, or else the pages' own service areas, or else their country."""
    if typed:
        home, _ = page_country(offers[0])
        area = Area(_resolved(typed, home.country if home else ""))
    else:
        area = _from_pages(offers, is_one_site)
    if microsoft_id is None:
        return area
    if len(area.locations) > 1:
        raise ClickworthError(Message("{@microsoft_location_id} is for a campaign with one {@location}."))
    return replace(area, locations=(replace(area.locations[0], microsoft_id=microsoft_id),))


def with_locations(area: Area, typed: Sequence[str]) -> Area:
    """Target other places, which also releases the held pages. A place that stays keeps its numbers."""
    if not typed:
        raise ClickworthError(Message("Give at least one {@location}, or the campaign would run everywhere."))
    return Area(_resolved(typed, area.locations[0].country, area.locations))


def local_keywords(offer: "Offer", area: Area, keywords: Sequence[str]) -> list[str]:
    """Add "near me" and the town to the best keywords that people look for nearby, if the plan is local."""
    from clickworth.campaign.targeting.trades import nearby_odds

    if all(location.kind == "country" for location in area.locations):
        return []
    towns = [town for town in dict.fromkeys(keyword_text(own.town) for own in area.locations) if town]
    towns = [town for town in towns if offer.variant(town) <= offer.stems] or towns
    near_me = entries("near_me", offer.page.language)[:1]
    trades = _trades(offer, area, keywords)
    if offer.page.language == "en" and trades:
        trades = [trade for trade, odds in zip(trades, nearby_odds(trades), strict=True) if odds > 0]
    taken, added = set(map(offer.variant, keywords)), []
    for phrase in (f"{trade} {where}" for trade in trades for where in (*near_me, *towns[:3])):
        if offer.variant(phrase) not in taken and not keyword_problem(phrase):
            taken.add(offer.variant(phrase))
            added.append(phrase)
    return added[:_LOCAL_KEYWORDS]


def page_country(offer: "Offer") -> tuple[Location | None, bool]:
    """Guess the country that a page is for, and say whether it showed more than a template's defaults."""
    from clickworth.campaign.targeting.contact import read_contact

    ending, page = offer.host.rpartition(".")[2], offer.page
    local_site = _LOCAL_SITE.match(offer.final_url)
    money = "".join(set(_PRICE_SIGN.findall("\n".join(read_contact(page).lines))))
    currency = next((product.currency for product in page.products if product.currency), "USD")
    signs = (
        (
            ending if len(ending) == 2 and ending not in _GENERIC_ENDINGS else "",
            f"from the .{ending} address",
            True,
        ),
        (local_site[1] or local_site[2] if local_site else "", "from the page's address", True),
        (page.region if page.region != "US" else "", "as the page declares", True),
        (_OWN_SIGNS.get(money, ""), f"as the page's prices are in {money}", True),
        # A currency's code starts with its country's. Shops anywhere use the US dollar.
        (currency[:2] if currency != "USD" else "", f"as the page's prices are in {currency}", True),
        (page.region, "as the page declares", False),
        (_HOME_MARKETS.get(page.language, ""), "assumed from the page's language", False),
    )
    for name, reason, is_sure in signs:
        # A .eu site that only has its template's en-US is not for America.
        if (code := country_code(name)) and not (ending == "eu" and code == "US"):
            return country_location(code, reason), is_sure
    return None, False


def _trades(offer: "Offer", area: Area, keywords: Sequence[str]) -> list[str]:
    """Take the targeted places off the keywords, and keep what the page leads with and names no town."""
    page = offer.page
    own = [part for location in area.locations for part in (location.town, *location.name.split(", ")[1:])]
    own += [state.region_code for state in regions_of(area.locations[0].country) if state.name in own]
    own += entries("near_me", page.language)
    lead = "|".join(entries("before_places", page.language)) or "(?!)"
    names = "|".join(re.escape(name.lower()) for name in own if name) or "(?!)"
    place = re.compile(rf"\b(?:(?:{lead}) )?(?:{names})\b")
    bare = [" ".join(place.sub(" ", k).split()) for k in keywords if not offer.names_brand(k)]
    said = [
        f" {_stems(line, page.language)} "
        for line in (*offer.titles, page.description, *(h.text for h in page.headings))
    ]
    bare = [
        text
        for rank, text in enumerate(dict.fromkeys(bare))
        if 0 < len(text.split()) <= _LONGEST_TRADE
        and (not rank or any(f" {_stems(text, page.language)} " in line for line in said))
        and not any(
            offer.variant(text) <= offer.variant(word) for word in entries("vague_alone", page.language)
        )
    ]
    spans = {
        text: {" ".join(place_key(text).split()[at : at + n]) for at in range(_LONGEST_TRADE) for n in (1, 2)}
        for text in bare
    }
    nearby = {
        key
        for key, places in find_places(span for own in spans.values() for span in own).items()
        if any(
            c.holds(p.latitude, p.longitude) for own in area.locations for c in own.circles for p in places
        )
    }
    return [text for text in bare if nearby.isdisjoint(spans[text])]


def _stems(text: str, language: str) -> str:
    return " ".join(map(stemmer(language), words(text)))


def _resolved(typed: Sequence[str], country: str, kept: Sequence[Location] = ()) -> tuple[Location, ...]:
    texts = [part for text in typed for part in [p for p in text.split(";") if p.strip()] or [text]]
    if len(texts) > MAX_LOCATIONS:
        raise ClickworthError(
            Message("A plan takes up to {most} places as its {@location}.", most=MAX_LOCATIONS)
        )
    known = {location.name: location for location in kept}
    locations = [known.get(text.strip()) or resolve_location(text, country) for text in texts]
    return tuple({location.name: location for location in locations}.values())


def _from_pages(offers: Sequence["Offer"], is_one_site: bool) -> Area:
    from clickworth.campaign.targeting.service_area import find_service_area

    read = offers[:_SITE_PAGES] if is_one_site else offers
    homes = [page_country(offer) for offer in read]
    areas = [
        find_service_area(offer, home.country if home else "", is_sure)
        for offer, (home, is_sure) in zip(read, homes, strict=True)
    ]
    pairs = list(zip(read, areas, strict=True))
    # A page that only assumes its country takes the one that another page of its site shows.
    shown = {o.host: country_location(a.country, "where the business is") for o, a in pairs if a.country}
    shown |= {o.host: home for o, (home, is_sure) in zip(read, homes, strict=True) if home and is_sure}
    countries = [
        home if is_sure else shown.get(offer.host, home)
        for offer, (home, is_sure) in zip(read, homes, strict=True)
    ]
    # A local business's other pages, such as its price list, need not say where it is.
    by_host: dict[str, list[bool]] = {}
    for offer, area in pairs:
        by_host.setdefault(offer.host, []).append(area.is_local)
    local_hosts = {host for host, own in by_host.items() if own[0] or 2 * sum(own) > len(own)}
    located = {offer.host for offer, area in pairs if area.locations}
    found = tuple({own.name: own for area in areas for own in area.locations}.values())
    if by_host.keys() <= local_hosts:
        locations, held = found[:MAX_LOCATIONS], [offer for offer in offers if offer.host not in located]
    else:
        local = {offer.page.id for offer, area in pairs if area.is_local}
        locations, held = (), [o for o in offers if o.page.id in local or o.host in local_hosts]
    candidates = [name for area in areas for name in area.candidates] + (
        [] if locations else [own.name for own in found]
    )
    return Area(
        locations or (_country_of(read, countries),),
        tuple(offer.page.id for offer in held),
        tuple(dict.fromkeys(candidates)) if held else (),
    )


def _country_of(offers: Sequence["Offer"], homes: Sequence[Location | None]) -> Location:
    countries: dict[str, Location] = {}
    for offer, home in zip(offers, homes, strict=True):
        if home is None:
            text = "{page} does not show which country it is for. Name it with {@location}."
            raise ClickworthError(Message(text, page=offer.page.id))
        countries.setdefault(home.country, home)
    if len(countries) > 1:
        first, second, *_ = map(country_name, countries)
        text = "The pages seem to be for both {first} and {second}. Plan them apart, or give a {@location}."
        raise ClickworthError(Message(text, first=first, second=second))
    return next(iter(countries.values()))
