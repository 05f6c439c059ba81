"""A synthetic exchange, which plays yesterday and today through the real bidder. Nothing is sent anywhere."""

import re
import time
from collections.abc import Iterator
from html import unescape
from math import cos, tau
from random import Random
from typing import Any

from clickworth.bidding import Bidder
from clickworth.config import Config
from clickworth.live import VisitorStore
from clickworth.synthetic.inputs import population
from clickworth.synthetic.people import Person
from clickworth.synthetic.requests import varied_request

_DAY = 86_400
_PEAK_AUCTIONS_A_DAY = 5000
_FIRST_PRICE = 1
_SHOWN = 0.85
"""The share of wins that are shown and billed. Like most exchanges, this one says nothing of a loss."""


def play_auctions(config: Config, visitors: VisitorStore) -> None:
    """Bid in synthetic auctions from the start of yesterday until now."""
    random, people, end = Random(0), population(), time.time()
    now = start = (end // _DAY - 1) * _DAY

    def clock() -> float:
        return now

    with Bidder.open(config, visitors, clock=clock, timer=clock) as bidder:
        for now in _arrivals(start, end, random):  # noqa: B007 - the clock reads it
            _auction(bidder, random.choice(people), random)


def _arrivals(now: float, end: float, random: Random) -> Iterator[float]:
    """Yield the times of auctions, three times as many in the afternoon as at night."""
    while (now := now + random.expovariate(_PEAK_AUCTIONS_A_DAY / _DAY)) < end:
        if random.random() < (2 - cos(tau * (now / _DAY - 0.15))) / 3:
            yield now


def _auction(bidder: Bidder, person: Person, random: Random) -> None:
    request = varied_request(person, random)
    if (response := bidder.bid(request)) is None:
        return
    bid = response["seatbid"][0]["bid"][0]
    to_beat = max(random.lognormvariate(0.3, 0.6), request["imp"][0]["bidfloor"])
    if bid["price"] < to_beat:
        return
    price = bid["price"] if request["at"] == _FIRST_PRICE else to_beat
    bidder.notify(bid["nurl"].replace("${AUCTION_PRICE}", f"{price:.4f}"))
    if random.random() > _SHOWN:
        return
    bidder.notify(bid["burl"].replace("${AUCTION_PRICE}", f"{price:.4f}"))
    if random.random() < 0.004 + 0.025 * person.keenness:
        _click(bidder, bid, converts=random.random() < 0.3 * person.keenness)


def _click(bidder: Bidder, bid: dict[str, Any], *, converts: bool) -> None:
    bidder.notify(unescape(re.findall(r'href="([^"]+)"', bid["adm"])[0]))
    if converts:
        bidder.convert([bid["id"]])
