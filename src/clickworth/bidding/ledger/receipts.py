"""What the notices about one bid add up to. The result is the same in any order, and with any repeats."""

from math import inf
from typing import NamedTuple

from clickworth.bidding.ledger.tickets import Ticket, Word
from clickworth.bidding.money import CPM

_WON, _BILLED, _LOST, _CLICKED, _WIN_UNPRICED, _BILL_UNPRICED = (1 << bit for bit in range(6))
_FLAG_BITS = 8
_NOT_A_LOSS = "0"  # OpenRTB's loss code for "bid won"


class Receipt(NamedTuple):
    ticket: Ticket
    flags: int
    price: int
    """The highest believable price that was told, in the auction's currency."""

    @classmethod
    def unpack(cls, ticket: Ticket, number: int) -> "Receipt":
        price, flags = divmod(number, 1 << _FLAG_BITS)
        return cls(ticket, flags, price)

    def pack(self) -> int:
        return self.price << _FLAG_BITS | self.flags

    def after(self, word: Word, detail: str) -> "Receipt":
        """`detail` is what the exchange put in place of the macro: a price, or the code of a loss."""
        if word is Word.CLICK:
            return self._with(_CLICKED)
        if word is Word.LOSS:
            return self if detail == _NOT_A_LOSS else self._with(_LOST)
        price = _price(detail, self.ticket.quoted)
        if word is Word.BILL:
            return self._with(_BILLED, price) if price else self._with(_BILLED | _BILL_UNPRICED)
        # A browser may see the win's address, so a price that the auction cannot have had is not believed.
        is_believable = price >= max(self.ticket.least, 1)
        return self._with(_WON, price) if is_believable else self._with(_WON | _WIN_UNPRICED)

    @property
    def is_won(self) -> bool:
        return bool(self.flags & (_WON | _BILLED))

    @property
    def is_heard(self) -> bool:
        return bool(self.flags & (_WON | _BILLED | _LOST))

    @property
    def is_clicked(self) -> bool:
        return bool(self.flags & _CLICKED)

    @property
    def is_reversed(self) -> bool:
        return self.is_won and bool(self.flags & _LOST)

    @property
    def cost(self) -> int:
        """In our currency. A win at an unknown price costs the whole bid."""
        if self.flags & (_BILL_UNPRICED if self.flags & _BILLED else _WIN_UNPRICED):
            return self.ticket.amount
        return -(-self.price * self.ticket.amount // self.ticket.quoted)

    @property
    def held(self) -> int:
        """The rest of a winning bid stays held until the bill confirms its price."""
        if self.flags & _BILLED or self.lost:
            return 0
        return self.ticket.amount - self.cost

    @property
    def unbilled(self) -> int:
        return self.held if self.is_won else 0

    @property
    def lost(self) -> int:
        return self.ticket.amount if self.flags & _LOST and not self.is_won else 0

    def _with(self, flags: int, price: int = 0) -> "Receipt":
        return Receipt(self.ticket, self.flags | flags, max(self.price, price))


def _price(text: str, bid: int) -> int:
    """At most the bid. 0 for anything but a positive number, such as AUDIT or a macro that was left in."""
    try:
        price = float(text)
    except ValueError:
        return 0
    return round(min(price * CPM, bid)) if 0 < price < inf else 0
