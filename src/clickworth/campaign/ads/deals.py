"""Lines made from a page's figures: its discount, price and rating, and its terms for free shipping."""

import re
from collections.abc import Iterator

from clickworth.campaign.drafts.evidence import money
from clickworth.campaign.offers.offer import Offer
from clickworth.pages import Page, Product
from clickworth.text.languages import entries

_GOOD_RATING, _FEWEST_REVIEWS = 0.84, 10
_FEWEST_PRODUCTS = 3
_AMOUNT = r"[$€£] ?\d[\d,]*(?:\.\d\d)?"
_FREE_SHIPPING = re.compile(
    rf"(?i)\bfree (?P<kind>(?:[\w.-]+ ){{0,2}}?)(?P<noun>shipping|delivery)\b"
    rf"(?:(?P<terms>[^.$€£\n]{{0,30}}?)(?P<amount>{_AMOUNT}))?"
)
DISCOUNT = re.compile(rf"(?i)(?:{_AMOUNT}|\d+%) off\b")
_ANY_ORDER = "get save take shop sale extra up to your first all every order purchase sitewide everything"
_PLAIN_TERMS = re.compile(r"(?i)(?:\W|on|for|with|all|any|your|orders?|purchases?|over|above|of|from)*")


def deals(offer: Offer) -> Iterator[list[str]]:
    """Yield each deal in its wordings, fullest first. The checker is yet to see them."""
    page = offer.ad_page or offer.page
    yield [banner for banner in page.banners if _is_a_discount_on(offer, banner)]
    if price := _price(offer):
        yield price
    if page.language != "en":
        return
    yield list(_free_shipping(page))
    rating = page.rating
    if rating and rating.count >= _FEWEST_REVIEWS and rating.value >= _GOOD_RATING * rating.best:
        rated = f"Rated {round(rating.value, 1):g}/{rating.best:g}"
        yield [f"{rated} From {rating.count:,} Reviews", f"{rated} Stars"]


def _is_a_discount_on(offer: Offer, banner: str) -> bool:
    """A whole announcement that takes something off any order, or off what this page sells."""
    rest, found = DISCOUNT.subn("", banner)
    subject = offer.variant(" ".join([*offer.titles, _ANY_ORDER]))
    return (
        found == 1
        and bool(rest.strip())
        and offer.variant(re.sub(f"(?i)over {_AMOUNT}", "", rest)) <= subject
    )


def _free_shipping(page: Page) -> Iterator[str]:
    for found in _FREE_SHIPPING.finditer("\n".join([*page.banners, page.title, page.description, page.text])):
        # A region is a condition, and "standard" is none.
        kind = re.sub(r"(?i)standard |ground ", "", found["kind"])
        offer = f"Free {kind}{found['noun']}"
        if not found["amount"]:
            yield offer
        elif _PLAIN_TERMS.fullmatch(found["terms"]):
            yield f"{offer} Over {found['amount'].removesuffix('.00')}"


def _price(offer: Offer) -> list[str]:
    """The price of the page's one product, or the lowest of those that its best keyword names."""
    page, subjects = offer.page, [k.text for k in offer.keywords[:3] if not offer.is_brand(k.text)]
    priced = [product for product in page.products if product.price and product.currency]
    lowest = "".join(entries("price_from", page.language)[:1])

    def written(product: Product) -> str:
        return money(product.price or 0, product.currency, page.language)

    if len(page.products) == len(priced) == 1 and _is_the_subject(priced[0], offer):
        product = priced[0]
        if product.has_dearer_variants:
            return _from(subjects, lowest, written(product)) if lowest else []
        names = [
            name for name in (product.name, *subjects) if offer.variant(name) <= offer.variant(product.name)
        ]
        link, alone = (" for", [f"Buy Now for {written(product)}"]) if page.language == "en" else (":", [])
        return [*(f"{name}{link} {written(product)}" for name in names), *alone]
    for subject in subjects[:1] if lowest else []:
        named = [product for product in priced if offer.variant(subject) <= offer.variant(product.name)]
        if len(named) >= _FEWEST_PRODUCTS:
            price = written(min(named, key=lambda product: product.price or 0))
            return [f"{subject} {lowest} {price}", f"{lowest} {price}"]
    return []


def _from(subjects: list[str], lowest: str, price: str) -> list[str]:
    """The price of the best keyword, or of a shorter name for it, or else the price alone."""
    shorter = [name for name in subjects if subjects[0].endswith(name)]
    return [f"{name} {lowest} {price}" for name in (*shorter, "")]


def _is_the_subject(product: Product, offer: Offer) -> bool:
    """A list of products may describe only its first."""
    name = offer.variant(product.name)
    return 2 * len(name & offer.variant(" ".join(offer.titles))) > len(name)
