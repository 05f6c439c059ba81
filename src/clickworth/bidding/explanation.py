"""A decision, factor by factor."""

from collections.abc import Iterator

import polars as pl

from clickworth.bidding.auctions import Auction, Offer, Price, Worth
from clickworth.bidding.money import CPM
from clickworth.bidding.pricing.clickrates import prior_rate
from clickworth.bidding.pricing.likeness import Likeness
from clickworth.bidding.pricing.valuation import AUDIENCE_LIFT, CONVINCING_EVENTS, LEAST_LIFT, MOST_LIFT
from clickworth.bidding.reasons import Reason

_COLUMNS = {
    "imp": pl.String,
    "campaign": pl.String,
    "factor": pl.String,
    "value": pl.Float64,
    "why": pl.String,
}
_Row = tuple[str, float | None, str]


def explain_auction(auction: Auction, likeness: Likeness, currency: str) -> pl.DataFrame:
    rows = [
        (offer.imp.id, offer.campaign.id, name, None if value is None else round(value, 6), why)
        for offer in auction.offers
        for name, value, why in _factors(auction, offer, likeness, currency)
    ]
    return pl.DataFrame(rows, schema=_COLUMNS, orient="row")


def _factors(auction: Auction, offer: Offer, likeness: Likeness, currency: str) -> Iterator[_Row]:
    settings, unit = offer.campaign.settings, f"{currency} per thousand impressions"
    if worth := offer.worth:
        size, _, position = worth.spot.slot.partition(":")
        prior = f"{prior_rate(worth.spot.slot):.3%} for {size} with position {position}"
        yield "click rate", worth.click_rate, f"{prior}, corrected by the campaign's impressions and clicks"
        yield "conversion rate", settings.conversion_rate, "the campaign's own, per click"
        yield "lift", worth.lift, _lift(auction, offer, worth, likeness)
        yield "conversion value", settings.conversion_value, currency
        yield "1 - margin", 1 - settings.margin, "the share of the value that may be bid"
        yield "value", worth.value, f"the product of the above, in {unit}"
        yield "pace", offer.pace, "scales the value down so that the budget lasts the day"
        yield "max_cpm", settings.max_cpm, unit
        floor = offer.price.terms.floor if offer.price else min(terms.floor for terms in worth.ways)
        yield "floor", min(floor, 1e300), unit
    if offer.reason:
        unread = f" ({', '.join(auction.parsed.unread_terms)})" if offer.reason is Reason.UNREADABLE else ""
        yield "no bid", None, f"{offer.reason.name.lower()}: {offer.reason.value}{unread}"
    elif offer.price:
        yield "bid", offer.price.quoted / CPM, f"{auction.currency} per thousand: {_pricing(offer.price)}"


def _lift(auction: Auction, offer: Offer, worth: Worth, likeness: Likeness) -> str:
    if worth.likeness is None:
        is_cut = 0 < auction.unverified_events < CONVINCING_EVENTS
        return (
            f"a known visitor, {auction.visitor_ratio:.3g} times as likely to buy as the average one: "
            f"the root of that, from {LEAST_LIFT:g} to {MOST_LIFT:g}"
        ) + ", and less while few events without the token are behind it" * is_cut
    subject = offer.campaign.landing.subject
    who = f"identity is ruled out by {auction.restriction}" if auction.restriction else "an unknown visitor"
    words = ", ".join(likeness.nearest(auction.words, offer.campaign.number)) or "no words"
    why = f"{who}; the page ({words}) has likeness {worth.likeness:.2f} to {subject.keywords[0]!r}"
    if not subject.is_known:
        why += ", a cautious guess while the landing page is unread"
    return f"{why}; times {AUDIENCE_LIFT:g} for being in the audience" if worth.in_audience else why


def _pricing(price: Price) -> str:
    terms = price.terms
    how = f"{terms.pricing.value} price" + (", shaded toward the floor" if price.shading is not None else "")
    return f"{how}, in {'guaranteed ' * terms.is_guaranteed}deal {terms.deal}" if terms.deal else how
