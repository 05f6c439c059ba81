"""An OpenRTB bid response, with its signed addresses."""

import os
from urllib.parse import urlsplit

import msgspec

from clickworth.bidding.auctions import Auction, Offer, Price, Worth
from clickworth.bidding.ledger.tickets import NoticeType, Signer, Ticket
from clickworth.bidding.money import CPM
from clickworth.bidding.openrtb.profiles import PROFILES, billing_id, disclosure

TICKET, DETAIL = "t", "p"
"""The parameters of a notice's address."""
_BANNER = 1


class _Bid(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    impid: str
    price: float
    nurl: str
    burl: str
    lurl: str
    adm: str
    adomain: tuple[str]
    iurl: str
    cid: str
    crid: str
    w: int
    h: int
    mtype: int
    attr: tuple[int, ...]
    cat: tuple[str, ...] | None = None
    dealid: str | None = None
    exp: int | None = None
    ext: dict[str, object] | None = None


class _SeatBid(msgspec.Struct, omit_defaults=True, gc=False):
    bid: list[_Bid]
    seat: str | None = None


class _Response(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    bidid: str
    cur: str
    seatbid: tuple[_SeatBid]
    ext: dict[str, str] | None = None


_encode = msgspec.json.Encoder().encode


class Responder:
    def __init__(self, public_url: str, signer: Signer) -> None:
        self._signer = signer
        self._domain = urlsplit(public_url).hostname or ""
        self._starts = [f"{public_url.rstrip('/')}/bids/{kind}?{TICKET}=" for kind in NoticeType]

    def respond(self, auction: Auction, made: int, day: int) -> bytes | None:
        """Give the response as JSON, or None if no offer stands."""
        bids = [
            self._bid(auction, offer, offer.worth, offer.price, made, day)
            for offer in auction.offers
            if offer.reason is None and offer.worth and offer.price
        ]
        if not bids:
            return None
        seat = _SeatBid(bids, auction.exchange.seat or None)
        ext = PROFILES[auction.exchange.profile].response_ext
        return _encode(_Response(auction.request.id, bids[0].id, auction.currency, (seat,), ext))

    def _bid(self, auction: Auction, offer: Offer, worth: Worth, price: Price, made: int, day: int) -> _Bid:
        campaign, ad, exchange = offer.campaign, worth.ad, auction.exchange
        ticket = Ticket(
            id=os.urandom(8).hex(),
            campaign=campaign.id,
            exchange=exchange.id,
            made=made,
            day=day,
            amount=price.amount,
            quoted=price.quoted,
            least=price.least,
            shading=price.shading,
            slot=worth.spot.slot,
            site=worth.spot.site,
            person=auction.person,
            is_test=bool(auction.request.test),
            exp=offer.exp,
            place=offer.place,
        )
        win, bill, loss, click = map(str.__add__, self._starts, self._signer.sign(ticket))
        return _Bid(
            id=ticket.id,
            impid=offer.imp.id,
            price=price.quoted / CPM,
            nurl=f"{win}&{DETAIL}=${{AUCTION_PRICE}}",
            burl=f"{bill}&{DETAIL}=${{AUCTION_PRICE}}",
            lurl=f"{loss}&{DETAIL}=${{AUCTION_LOSS}}",
            adm=ad.markup(PROFILES[exchange.profile].link(click)),
            adomain=(campaign.domain,),
            iurl=ad.image,
            cid=campaign.id,
            crid=ad.id,
            w=ad.size[0],
            h=ad.size[1],
            mtype=_BANNER,
            exp=offer.exp,
            attr=ad.attributes,
            cat=campaign.landing.subject.categories.declared or None,
            dealid=price.terms.deal,
            ext=self._ext(auction, offer, worth) or None,
        )

    def _ext(self, auction: Auction, offer: Offer, worth: Worth) -> dict[str, object]:
        ext: dict[str, object] = {}
        if payer := billing_id(offer.imp, auction.exchange):
            ext["billing_id"] = payer
        if (dsa := auction.request.dsa) and dsa.dsarequired:
            is_profiled = auction.visitor_ratio is not None or worth.in_audience
            ext |= disclosure(dsa, offer.campaign.settings, self._domain, is_profiled=is_profiled)
        return ext
