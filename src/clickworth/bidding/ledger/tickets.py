"""What a notice needs to know of its bid travels in its address, signed, so a bid leaves no row behind."""

import base64
import hmac
from enum import StrEnum
from hashlib import blake2b

import msgspec

from clickworth.errors import ClickworthError

KEY_BYTES = 32
_SIGNATURE = 24  # hexadecimal digits


class NoticeType(StrEnum):
    """What a notice says. Each has its own signature, so one address cannot be turned into another."""

    WIN = "win"
    BILL = "bill"
    LOSS = "loss"
    CLICK = "click"


class BadTicket(ClickworthError):
    """Not an address that this bidder gave out."""


class Ticket(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Addresses outlive an upgrade: add fields only at the end, with defaults."""

    id: str
    campaign: str
    exchange: str
    made: int
    """Seconds since 1970."""
    day: int
    amount: int
    """The bid in our currency: what is held for it, and the most that it can cost."""
    quoted: int
    """The same in the auction's currency."""
    least: int
    """The lowest that a true price can be, in the auction's currency."""
    shading: int | None
    slot: str
    site: int
    person: str
    is_test: bool
    exp: int = 0
    """The seconds for which the bid stands."""
    place: int = 0
    """How many bids of its period came before it."""


_pack, _unpack = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Ticket).decode
_PLACES = {kind: slice(n * _SIGNATURE, (n + 1) * _SIGNATURE) for n, kind in enumerate(NoticeType)}


class Signer:
    def __init__(self, key: bytes) -> None:
        self._tickets = blake2b(key=key, person=b"ticket", digest_size=len(NoticeType) * _SIGNATURE // 2)
        self._people = blake2b(key=key, person=b"person", digest_size=8)

    def sign(self, ticket: Ticket) -> list[str]:
        """A code for each `NoticeType`, in order."""
        text = base64.urlsafe_b64encode(_pack(ticket)).rstrip(b"=").decode()
        signatures = _digest(self._tickets, text)
        return [signatures[place] + text for place in _PLACES.values()]

    def open(self, kind: NoticeType, code: str) -> Ticket:
        signature, text = code[:_SIGNATURE], code[_SIGNATURE:]
        if not (
            code.isascii() and hmac.compare_digest(signature, _digest(self._tickets, text)[_PLACES[kind]])
        ):
            raise BadTicket("This address was not signed by this bidder, or has been changed.")
        return _unpack(base64.urlsafe_b64decode(f"{text}=="))

    def pseudonym(self, identifier: str) -> str:
        """Stands for a person in the store and in addresses. Without the key, it matches no id."""
        return _digest(self._people, identifier)


def _digest(keyed: blake2b, text: str) -> str:
    hasher = keyed.copy()
    hasher.update(text.encode(errors="replace"))
    return hasher.hexdigest()
