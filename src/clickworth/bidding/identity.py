"""Who is behind a request, where that may be asked, and the id sync that makes it possible."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

import msgspec
from w3lib.url import safe_url_string

from clickworth.bidding.auctions import Auction
from clickworth.bidding.ledger.tickets import Signer
from clickworth.bidding.openrtb.privacy import restricting, restriction
from clickworth.bidding.openrtb.request import Signals
from clickworth.config.bidding import Bidding
from clickworth.errors import ClickworthError
from clickworth.holdout import Holdout

if TYPE_CHECKING:
    from clickworth.live import VisitorStore

MAX_IDS, MAX_ID_CHARACTERS = 16, 256
# What is sent in place of an id that is withheld, or by mistake. Many people would share it.
_NOT_AN_ID = re.compile(r"[0-]*|null|none|unknown|undefined|[$%]?[{\[].*|\$.*", re.IGNORECASE)


def identify(
    auctions: Sequence[Auction], visitors: "VisitorStore | None", signer: Signer, holdout: Holdout
) -> None:
    """Fill in each auction's restriction, or else its ids, its pseudonym and what is known of the visitor."""
    ours: dict[Auction, str] = {}
    theirs: list[tuple[Auction, tuple[str, str]]] = []
    for auction in auctions:
        auction.restriction = restriction(auction.parsed)
        if not auction.restriction:
            foreign = _foreign_ids(auction)
            auction.ids = tuple(name for _, name in foreign)
            if _is_id(visitor := auction.request.user.buyeruid):
                ours[auction] = visitor
            elif foreign:
                auction.person = signer.pseudonym("\0".join(foreign[0]))
                theirs += [(auction, pair) for pair in foreign]
    if visitors and theirs:
        for (auction, _), linked in zip(theirs, visitors.resolve([pair for _, pair in theirs]), strict=True):
            if linked is not None:
                ours.setdefault(auction, linked)
    people = visitors.describe(list(set(ours.values()))) if visitors and ours else {}
    for auction, visitor in list(ours.items()):
        person = people.get(visitor)
        auction.is_held_out = holdout.holds(visitor, person.accounts if person else ())
        if person and person.is_withdrawn:
            auction.restriction, auction.ids, auction.person = "their opt-out", (), ""
            del ours[auction]
        else:
            auction.visitor = visitor
            auction.ids, auction.person = (visitor, *auction.ids), signer.pseudonym(visitor)
    if visitors and ours and (average := visitors.average_probability):
        for auction, prospect in zip(ours, visitors.prospects(list(ours.values())), strict=True):
            if prospect:
                auction.visitor_ratio, auction.unverified_events = (
                    prospect.probability / average,
                    prospect.without_token,
                )
                auction.bought = prospect.converted and prospect.converted / 1e6


def sync_ids(query: Mapping[str, str], config: Bidding, visitors: "VisitorStore") -> str | None:
    """Take one step of an id sync. Returns where to send the browser next: only ever a `sync_url`."""
    exchange = next((each for each in config.exchange if each.id == query.get("exchange")), None)
    if exchange is None and not _is_id(query.get("source", "")):
        raise ClickworthError(
            "An id sync needs exchange, the id of an [[exchange]], or the source of an eid."
        )
    if not _is_id(visitor := query.get("visitor", "")):
        raise ClickworthError("An id sync needs visitor, the id under which the visitor's events are sent.")
    if not _has_consent(query):
        return None
    if exchange and exchange.sync_url and "uid" not in query:
        back = urlencode({"exchange": exchange.id, "visitor": visitor, "consent": 1, "uid": ""})
        back = f"{config.public_url.rstrip('/')}/sync?{back}"
        address = exchange.sync_url.replace("{return}", quote(back, safe=""))
        return safe_url_string(address.replace("{visitor}", quote(visitor, safe="")))
    if _is_id(uid := query.get("uid", "")):
        visitors.link(
            f"exchange:{exchange.id}" if exchange else f"eid:{query['source'].lower()}", uid, visitor
        )
    return None


def _has_consent(query: Mapping[str, str]) -> bool:
    given: dict[str, object] = {name: value for name, value in query.items() if value and name != "gpp_sid"}
    if sections := query.get("gpp_sid"):
        given["gpp_sid"] = sections.replace("_", ",").split(",")
    try:
        signals = msgspec.convert(given, Signals, strict=False)
    except msgspec.ValidationError:
        return False
    is_undecoded = "gdpr_consent" in given and signals.gdpr != 0
    return query.get("consent") == "1" and not (is_undecoded or restricting(signals))


def _foreign_ids(auction: Auction) -> list[tuple[str, str]]:
    """List the request's ids, each with its source: sources may use one id for different people."""
    user = auction.request.user
    pairs = [(f"exchange:{auction.exchange.id}", user.id), ("device", auction.request.device.ifa)]
    for eid in user.eids + user.ext.eids:
        pairs += [(f"eid:{eid.source.lower()}", uid.id) for uid in eid.uids]
    return [pair for pair in pairs[:MAX_IDS] if _is_id(pair[1])]


def _is_id(text: str) -> bool:
    return 0 < len(text) <= MAX_ID_CHARACTERS and text.isprintable() and not _NOT_AN_ID.fullmatch(text)
