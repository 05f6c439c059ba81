"""Whether a campaign may bid for a slot at all: with which ad, and on which terms."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from clickworth.bidding.campaigns import ActiveCampaign, Ad
from clickworth.bidding.openrtb.profiles import can_disclose
from clickworth.bidding.openrtb.request import Banner, BidRequest, Deal, Format, Imp
from clickworth.bidding.reasons import Reason
from clickworth.config.bidding import Exchange

_DEFAULT_CURRENCY = "USD"
_HTML_BANNER = 2


class Pricing(Enum):
    FIRST = "first"
    SECOND = "second"
    FIXED = "fixed"


_AUCTION_TYPES = {1: Pricing.FIRST, 2: Pricing.SECOND}
_DEAL_TYPES = _AUCTION_TYPES | {3: Pricing.FIXED}


class Terms(NamedTuple):
    floor: float
    """Per thousand, in our currency."""
    pricing: Pricing
    deal: str | None = None
    is_guaranteed: bool = False


def bid_currency(request: BidRequest, rates: Mapping[str, float], ours: str) -> str | None:
    """Choose the currency. Without `cur`, the exchange has one, and may take any price to be in it."""
    named = request.cur or [imp.bidfloorcur for imp in request.imp if imp.bidfloorcur] or [_DEFAULT_CURRENCY]
    if ours in named:
        return ours
    allowed = " ".join(named).upper().replace(",", " ").split()
    return ours if ours in allowed else next((code for code in allowed if code in rates), None)


def has_seat(request: BidRequest, exchange: Exchange) -> bool:
    if request.wseat and not _lists(request.wseat, exchange.seat):
        return False
    return not request.bseat or (bool(exchange.seat) and not _lists(request.bseat, exchange.seat))


def campaign_refusal(request: BidRequest, campaign: ActiveCampaign) -> Reason | None:
    if campaign.countries is not None and request.country not in campaign.countries:
        if not campaign.settings.circles:
            return Reason.COUNTRY
        if not ((point := request.coordinates) and campaign.has_circle_around(*point)):
            return Reason.AREA
    if campaign.blocked_sites:
        place = request.place
        if campaign.blocked_sites.search(f"{place.domain} {place.page} {place.bundle}".lower()):
            return Reason.SITE
    if request.badv and campaign.own_names.search(" ".join(request.badv).lower()):
        return Reason.ADVERTISER
    if request.bapp and any(app and app in campaign.landing.address for app in request.bapp):
        return Reason.ADVERTISER
    subject = campaign.landing.subject
    if (request.bcat or request.acat) and not subject.categories.pass_lists(request.bcat, request.acat):
        return Reason.CATEGORY
    if (dsa := request.dsa) and not can_disclose(dsa, campaign.settings):
        return Reason.DISCLOSURE
    languages = request.wlang + request.wlangb
    if languages and not any(tag.lower().partition("-")[0] == subject.language != "" for tag in languages):
        return Reason.LANGUAGE
    return None


def fitting_ads(imp: Imp, campaign: ActiveCampaign) -> list[Ad] | Reason:
    if (banner := imp.banner) is None or (imp.qty and imp.qty.multiplier > 1):
        return Reason.MEDIA
    if banner.format:
        ads = [ad for ad in campaign.ads if any(_fits(ad, shape) for shape in banner.format)]
    else:
        ads = [ad for ad in campaign.ads if ad.size == (banner.w, banner.h)]
    if not ads:
        return Reason.SIZE
    return [ad for ad in ads if _is_allowed(ad, imp, banner)] or Reason.CREATIVE


def open_terms(
    request: BidRequest, imp: Imp, campaign: ActiveCampaign, exchange: Exchange, rates: Mapping[str, float]
) -> list[Terms] | Reason:
    """List the ways into the auction, in the order to try them: the deals, then the open market."""
    ways: list[Terms | Reason] = []
    if pmp := imp.pmp or request.pmp:
        deals = [deal for deal in pmp.deals if _may_use(deal, campaign, exchange)]
        for deal in sorted(deals, key=lambda deal: (not deal.guar, deal.bidfloor)):
            pricing = _pricing(request.at if deal.at is None else deal.at, _DEAL_TYPES, exchange)
            floor = _floor(deal if deal.bidfloor > 0 else imp, rates)
            ways.append(_terms(floor, pricing, deal))
    if not (pmp and pmp.private_auction):
        ways.append(_terms(_floor(imp, rates), _pricing(request.at, _AUCTION_TYPES, exchange)))
    usable = [way for way in ways if isinstance(way, Terms)]
    return usable or next((way for way in ways if isinstance(way, Reason)), Reason.DEAL)


def _terms(floor: float | None, pricing: Pricing | None, deal: Deal | None = None) -> Terms | Reason:
    if floor is None:
        return Reason.CURRENCY
    if pricing is None or (pricing is Pricing.FIXED and not floor):
        return Reason.AUCTION_TYPE
    return Terms(floor, pricing, deal.id, bool(deal.guar)) if deal else Terms(floor, pricing)


def _floor(source: Imp | Deal, rates: Mapping[str, float]) -> float | None:
    if source.bidfloor <= 0:
        return 0.0
    rate = rates.get(source.bidfloorcur.strip().upper() or _DEFAULT_CURRENCY)
    return None if rate is None else source.bidfloor * rate


def _pricing(code: int, standard: Mapping[int, Pricing], exchange: Exchange) -> Pricing | None:
    return Pricing(exchange.auction_types[code]) if code in exchange.auction_types else standard.get(code)


def _may_use(deal: Deal, campaign: ActiveCampaign, exchange: Exchange) -> bool:
    return (
        deal.id in campaign.settings.deals
        and (not deal.wseat or _lists(deal.wseat, exchange.seat))
        and (not deal.wadomain or bool(campaign.own_names.search(" ".join(deal.wadomain).lower())))
    )


def _lists(seats: Sequence[str], seat: str) -> bool:
    return bool(seat) and seat.lower() in (name.strip() for name in ",".join(seats).lower().split(","))


def _fits(ad: Ad, shape: Format) -> bool:
    if shape.w or shape.h:
        return ad.size == (shape.w, shape.h)
    width, height = ad.size
    wide, high = width * shape.hratio, height * shape.wratio
    return width >= shape.wmin and 100 * abs(wide - high) < wide  # the ratio, within 1%


def _is_allowed(ad: Ad, imp: Imp, banner: Banner) -> bool:
    return not (
        _HTML_BANNER in banner.btype
        or (imp.secure and not ad.is_secure)
        or (ad.attributes and not set(ad.attributes).isdisjoint(banner.battr + imp.battr))
        or (banner.mimes and ad.file_types.isdisjoint(kind.strip().lower() for kind in banner.mimes))
    )
