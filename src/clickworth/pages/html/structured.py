"""What a page's JSON-LD says of its products, its owner and its places."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from clickworth.pages.html.layout import plain
from clickworth.pages.page import Product, Rating

_Thing: TypeAlias = dict[str, Any]

_OFFERED = frozenset(
    "Product ProductGroup ProductModel IndividualProduct Service FinancialProduct LoanOrCredit "
    "SoftwareApplication WebApplication MobileApplication VideoGame Course Book Vehicle Car".split()
)
# Things that a page mentions without offering or owning them, and the variants of one product.
_ASIDES = frozenset(
    "review reviews author isRelatedTo isSimilarTo hasVariant isVariantOf mentions brand manufacturer "
    "itemReviewed memberOf parentOrganization alumniOf shippingDetails hasMerchantReturnPolicy".split()
)
_OWNER = re.compile(r"Organization|Corporation|Business|Store")
_WIDER_THAN_A_PLACE = frozenset(
    "worldwide global international online nationwide world europe usa".split()
) | {"united states", "united kingdom", "north america", "canada", "australia"}
_COUNTRIES = {
    "usa": "US",
    "united states": "US",
    "united states of america": "US",
    "uk": "GB",
    "united kingdom": "GB",
    "canada": "CA",
    "australia": "AU",
    "new zealand": "NZ",
    "ireland": "IE",
    "india": "IN",
    "germany": "DE",
    "deutschland": "DE",
    "österreich": "AT",
    "schweiz": "CH",
    "france": "FR",
    "spain": "ES",
    "españa": "ES",
    "méxico": "MX",
    "portugal": "PT",
    "brasil": "BR",
}
_PRICE = re.compile(r"(\d{1,3}(?:[.,]\d{3})+|\d+)(?:[.,](\d{1,2}))?")
_MAX_DEPTH = 12


@dataclass(frozen=True)
class Facts:
    """What a page's JSON-LD says."""

    products: tuple[Product, ...]
    site_name: str
    country: str
    places: tuple[str, ...]
    rating: Rating | None


def read_facts(scripts: Iterable[str]) -> Facts:
    """Read products, places and a rating from a page's JSON-LD scripts."""
    things = [thing for script in scripts for thing in _things(_load(script), _MAX_DEPTH)]
    products: dict[str, Product] = {}
    for product in (_product(thing) for thing in things if _types(thing) & _OFFERED):
        known = products.get(product.name)
        if product.name and (known is None or (known.price is None and product.price is not None)):
            products[product.name] = product
    addresses = [a for thing in things for a in _several(thing.get("address")) if isinstance(a, dict)]
    countries = {country_code(_text(address.get("addressCountry"))) for address in addresses} - {""}
    country = countries.pop() if len(countries) == 1 else ""
    ratings = {_rating(thing.get("aggregateRating")) for thing in things} - {None}
    rating = ratings.pop() if len(ratings) == 1 and len(products) <= 1 else None
    return Facts(tuple(products.values()), _site_name(things), country, _places(things, addresses), rating)


def country_code(name: str) -> str:
    """ISO 3166, from a code or the name of a large market; else empty."""
    return _COUNTRIES.get(name.lower(), name.upper() if re.fullmatch("[A-Za-z]{2}", name) else "")


def _load(script: str) -> Any:
    """Broken JSON-LD is common, and is no reason to refuse the page."""
    try:
        return json.loads(script.strip().removesuffix(";"), strict=False)
    except (ValueError, RecursionError):
        return None


def _things(value: Any, depth: int) -> Iterator[_Thing]:
    for item in _several(value) if depth else ():
        if isinstance(item, dict):
            yield item
            for key, inner in item.items():
                if isinstance(inner, dict | list) and key not in _ASIDES:
                    yield from _things(inner, depth - 1)


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _types(thing: _Thing) -> set[str]:
    return {kind.rpartition("/")[2] for kind in _several(thing.get("@type")) if isinstance(kind, str)}


def _text(value: Any) -> str:
    """A string, or the name of a thing, or the first of a list of either."""
    value = next(iter(_several(value)), None)
    value = value.get("name") if isinstance(value, dict) else value
    if not isinstance(value, str) or value.startswith(("http://", "https://")):
        return ""
    return plain(value)


def _product(thing: _Thing) -> Product:
    sellers = [
        thing,
        *(variant for variant in _several(thing.get("hasVariant")) if isinstance(variant, dict)),
    ]
    offers = [
        offer for seller in sellers for offer in _several(seller.get("offers")) if isinstance(offer, dict)
    ]
    prices = set(filter(None, map(_priced, offers)))
    price, currency = min(prices, default=(None, ""))
    varies = len(prices) > 1 or any((_amount(o.get("highPrice")) or 0) > (price or 0) for o in offers)
    category = _text(thing.get("category") or thing.get("serviceType"))
    return Product(_text(thing.get("name")), _text(thing.get("brand")), category, price, currency, varies)


def _rating(thing: Any) -> Rating | None:
    if not isinstance(thing, dict) or not (value := _amount(thing.get("ratingValue"))):
        return None
    best = _amount(thing.get("bestRating")) or 5.0
    count = re.sub(r"[.,](?=\d{3})", "", str(thing.get("reviewCount") or thing.get("ratingCount")))
    return Rating(value, best, int(_amount(count) or 0)) if value <= best else None


def _priced(offer: _Thing) -> tuple[float, str] | None:
    """The price asked now. A specification with a `priceType` gives a list price or a former one."""
    specifications = _several(offer.get("priceSpecification"))
    for source in (offer, *(s for s in specifications if isinstance(s, dict) and "priceType" not in s)):
        if price := _amount(source.get("price", source.get("lowPrice"))):
            return price, _text(source.get("priceCurrency") or offer.get("priceCurrency")).upper()
    return None


def _amount(value: Any) -> float | None:
    """None also for zero, which shops write for "ask us"."""
    text = str(value).strip(" $€£") if isinstance(value, str | int | float) else ""
    try:
        amount = float(text)
    except ValueError:
        match = _PRICE.fullmatch(text)
        amount = float(f"{re.sub('[.,]', '', match[1])}.{match[2] or 0}") if match else 0
    return amount if 0 < amount < math.inf else None


def _site_name(things: list[_Thing]) -> str:
    sites = (thing for thing in things if "WebSite" in _types(thing))
    owners = (
        t for t in things if any(map(_OWNER.search, _types(t))) or ("address" in t and "telephone" in t)
    )
    return next(filter(None, (_text(thing.get("name")) for thing in (*sites, *owners))), "")


def _places(things: list[_Thing], addresses: list[_Thing]) -> tuple[str, ...]:
    areas = [area for thing in things for area in _several(thing.get("areaServed"))]
    names = [_text(address.get("addressLocality")) for address in addresses]
    names += [_text(area) for area in areas if not (isinstance(area, dict) and "Country" in _types(area))]
    towns = (name.partition(",")[0].strip() for name in names)
    return tuple(
        dict.fromkeys(t for t in towns if t and not country_code(t) and t.lower() not in _WIDER_THAN_A_PLACE)
    )
