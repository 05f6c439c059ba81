"""An OpenRTB bid response, with its signed addresses."""

import os

import msgspec

from clickworth.bidding.auctions import Auction, Offer, Price, Worth
from clickworth.bidding.ledger.tickets import Signer, Ticket, Word
from clickworth.bidding.money import CPM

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


class _SeatBid(msgspec.Struct, omit_defaults=True, gc=False):
    bid: list[_Bid]
    seat: str | None = None


class _Response(msgspec.Struct, gc=False):
    id: str
    bidid: str
    cur: str
    seatbid: tuple[_SeatBid]


_encode = msgspec.json.Encoder().encode


class Responder:
    def __init__(self, public_url: str, signer: Signer) -> None:
        self._signer = signer
        self._starts = [f"{public_url.rstrip('/')}/bids/{word}?{TICKET}=" for word in Word]

    def respond(self, auction: Auction, made: int, day: int) -> bytes | None:
        """None if no offer stands."""
        bids = [
            self._bid(auction, offer, offer.worth, offer.price, made, day)
            for offer in auction.offers
            if offer.reason is None and offer.worth and offer.price
        ]
        if not bids:
            return None
        seat = _SeatBid(bids, auction.exchange.seat or None)
        return _encode(_Response(auction.request.id, bids[0].id, auction.currency, (seat,)))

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
        )
        win, bill, loss, click = map(str.__add__, self._starts, self._signer.sign(ticket))
        return _Bid(
            id=ticket.id,
            impid=offer.imp.id,
            price=price.quoted / CPM,
            nurl=f"{win}&{DETAIL}=${{AUCTION_PRICE}}",
            burl=f"{bill}&{DETAIL}=${{AUCTION_PRICE}}",
            lurl=f"{loss}&{DETAIL}=${{AUCTION_LOSS}}",
            adm=ad.markup(click),
            adomain=(campaign.domain,),
            iurl=ad.image,
            cid=campaign.id,
            crid=ad.id,
            w=ad.size[0],
            h=ad.size[1],
            mtype=_BANNER,
            exp=exchange.notice_minutes and exchange.notice_minutes * 60,
            attr=ad.attributes,
            cat=campaign.landing.subject.categories.declared or None,
            dealid=price.terms.deal,
        )
