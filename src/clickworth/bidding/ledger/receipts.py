"""What the notices about one bid add up to. The result is the same in any order, and with any repeats."""

from math import inf
from typing import NamedTuple

from clickworth.bidding.ledger import tallies as t
from clickworth.bidding.ledger.tickets import NoticeType, Ticket
from clickworth.bidding.money import CPM

_WON, _BILLED, _LOST, _CLICKED, _WIN_UNPRICED, _BILL_UNPRICED = (1 << bit for bit in range(6))
_UNSHOWN = 1 << 6
"""It won at an exchange that sends bills, so it is no impression until its bill."""
_FORMAT_2 = 1 << 7
"""A receipt without it has its win's price in the day's spend, and is in none of the newer sums."""
_FLAG_BITS = 8
_NOT_A_LOSS = "0"  # OpenRTB's loss code for "bid won"


class Receipt(NamedTuple):
    ticket: Ticket
    flags: int
    price: int
    """The highest price on a bill, or else the highest believable one on a win, in the auction's currency."""

    @classmethod
    def unpack(cls, ticket: Ticket, number: int) -> "Receipt":
        price, flags = divmod(number, 1 << _FLAG_BITS)
        return cls(ticket, flags, price)

    def pack(self) -> int:
        return self.price << _FLAG_BITS | self.flags

    def after(self, kind: NoticeType, detail: str, *, expects_bill: bool) -> "Receipt":
        """Add a notice. `detail` is what took the place of the macro: a price, or the code of a loss."""
        if kind is NoticeType.CLICK:
            return self._with(_CLICKED)
        if kind is NoticeType.LOSS:
            return self if detail == _NOT_A_LOSS else self._with(_LOST)
        price = _price(detail, self.ticket.quoted)
        if kind is NoticeType.BILL:
            billed = self if self.is_billed else self._replace(price=0)
            return billed._with(_BILLED, price) if price else billed._with(_BILLED | _BILL_UNPRICED)
        if self.is_billed:
            return self
        won = _WON | (_UNSHOWN if expects_bill and not self.is_won else 0)
        # A browser may see the win's address, so a price that the auction cannot have had is not believed.
        is_believable = price >= max(self.ticket.least, 1)
        return self._with(won, price) if is_believable else self._with(won | _WIN_UNPRICED)

    @property
    def is_won(self) -> bool:
        return bool(self.flags & (_WON | _BILLED))

    @property
    def is_billed(self) -> bool:
        return bool(self.flags & _BILLED)

    @property
    def is_shown(self) -> bool:
        return self.is_billed or self.flags & (_WON | _UNSHOWN) == _WON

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

    def sums(self) -> tuple[dict[str, int], dict[str, int]]:
        """Give what the bid adds to its day's fields, and to its period's."""
        exchange, amount, is_new = self.ticket.exchange, self.ticket.amount, bool(self.flags & _FORMAT_2)
        is_lost = bool(self.flags & _LOST) and not self.is_won
        spent = self.cost if self.is_billed or not is_new else 0
        still_open = 0 if self.is_billed or is_lost else amount - spent
        day = {t.SPENT: spent, t.WINS: int(self.is_won), t.CLICKS: int(self.is_clicked)}
        period = {t.OPEN: still_open, t.UNBILLED: still_open * self.is_won, t.LOST: amount * is_lost}
        if is_new and self.is_won:
            period |= {t.WINS: 1, t.WON: amount, t.BILLS: int(self.is_billed), t.SPENT: spent}
            period[t.PLACES] = self.ticket.place
            if self.is_billed:
                day[f"{t.BILLS} {exchange}"] = 1
            else:
                day[t.UNBILLED_WINS] = 1
                if self.is_shown:
                    day |= {f"{t.WIN_IMPRESSIONS} {exchange}": 1, f"{t.WIN_SPEND} {exchange}": self.cost}
        return day, period

    def _with(self, flags: int, price: int = 0) -> "Receipt":
        return Receipt(self.ticket, self.flags | flags | _FORMAT_2, max(self.price, price))


def _price(text: str, bid: int) -> int:
    """At most the bid. 0 for anything but a positive number, such as AUDIT or a macro that was left in."""
    try:
        price = float(text)
    except ValueError:
        return 0
    return round(min(price * CPM, bid)) if 0 < price < inf else 0
