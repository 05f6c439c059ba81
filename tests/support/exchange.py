"""A simulated ad exchange with synthetic traffic. It keeps its own books, to hold a bidder's against."""

import heapq
import html
import json
import re
from collections import Counter
from dataclasses import dataclass
from itertools import count
from random import Random
from urllib.parse import urlsplit

UNIT = 10**9
MIDNIGHT = 1_780_272_000  # 1 June 2026, UTC
ON_TOPIC = ["best-standing-desks-reviewed", "home-office-desk-ideas", "how-to-choose-a-sit-stand-desk"]
OFF_TOPIC = ["football-results-tonight", "easy-pasta-recipes", "celebrity-wedding-photos", "weekend-weather"]
DAILY_CURVE = [22, 14, 10, 8, 8, 11, 20, 34, 46, 54, 58, 59, 60, 59, 58, 57, 57, 58, 61, 65, 68, 64, 52, 36]
"""Each hour's traffic, with a quiet night and an evening peak."""
OFFICE_HOURS = [int(9 <= hour < 17) for hour in range(24)]
BAD_PRICES = ["", "AUDIT", "${AUCTION_PRICE}", "-1", "0", "1e999", "NaN", "99999999999", "bm90IGEgcHJpY2U"]


def campaign(**changes):
    """A campaign's settings but for `landing_page`. It bids 0.576 for `bid_request()`."""
    return {
        "id": "desks",
        "daily_budget": 50,
        "max_cpm": 4,
        "conversion_value": 60,
        "conversion_rate": 0.02,
        "creatives": [{"id": "a", "width": 300, "height": 250, "image": "https://cdn.example/a.png"}],
    } | changes


def settings_text(campaigns, **settings):
    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
        return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)

    settings = {"public_url": "https://bid.example", "campaign": campaigns} | settings
    return "".join(f"{key} = {toml(value)}\n" for key, value in settings.items())


def play_day(exchange, clock, auctions, curve=DAILY_CURVE, *, steps=720, changes=None):
    """Run a day's auctions from the clock's time on. Gives what was charged in each hour, in billionths.

    `curve` holds each hour's relative traffic, and `changes` the exchange's new habits by hour.
    """
    start, due, by_hour = clock.elapsed, 0.0, [0] * 24
    for step in range(steps):
        hour, before = 24 * step // steps, exchange.charged.total()
        clock.elapsed = start + 86_400 * step / steps
        exchange.habits = (changes or {}).get(hour, exchange.habits)
        exchange.deliver()
        due += auctions * curve[hour] / sum(curve) * 24 / steps
        exchange.auctions(int(due))
        due %= 1
        by_hour[hour] += exchange.charged.total() - before
    clock.elapsed = start + 86_400
    return by_hour


def bid_request(imp=None, **fields):
    """A request for one 300 by 250 slot, with these changes."""
    slot = {"id": "1", "banner": {"w": 300, "h": 250}} | (imp or {})
    return {"id": "r", "imp": [slot], "site": {"page": "https://news.example/weekend-weather"}} | fields


def bids_in(response):
    return [bid for seat in response["seatbid"] for bid in seat["bid"]] if response else []


def only_bid(bidder, imp=None, **fields):
    (bid,) = bids_in(bidder.bid(bid_request(imp, **fields)))
    return bid


def outcome(bidder, imp=None, **fields):
    """The bid's price, or the name of the reason for none. The explanation must agree with the answer."""
    request = bid_request(imp, **fields)
    last = bidder.explain(request).row(-1, named=True)
    bids = bids_in(bidder.bid(request))
    assert [bid["price"] for bid in bids] == [last["value"]] * (last["factor"] == "bid")
    return bids[0]["price"] if bids else last["why"].partition(":")[0]


def today(bidder):
    return bidder.report(1).row(0, named=True)


def filled(url, price="", loss=102):
    return url.replace("${AUCTION_PRICE}", str(price)).replace("${AUCTION_LOSS}", str(loss))


def click_url(bid):
    return html.unescape(re.search(r'href="([^"]+)"', bid["adm"])[1])


def local(url):
    """The path and query, to send to a server on loopback in place of `public_url`."""
    return urlsplit(url)._replace(scheme="", netloc="").geturl()


class Clock:
    """Simulated time. `jump` moves the time of day alone, as setting a machine's clock does."""

    def __init__(self, start):
        self.elapsed, self.jump, self._start = 0.0, 0.0, start

    def now(self):
        return self._start + self.elapsed + self.jump

    def timer(self):
        return self.elapsed


@dataclass(frozen=True)
class Habits:
    """How an exchange behaves. Shares are of bids or of notices, and delays are in seconds."""

    market_cpm: float = 0.6
    """The median of the best rival bid."""
    win_rate: float | None = None
    """The share of bids that win whatever their price, in place of a market."""
    shown: float = 1.0
    """The share of wins that are shown, and so charged."""
    bill_delay: tuple[float, float] = (0.0, 0.0)
    """The least and most by which a bill comes after the win's notice."""
    win_price: float = 1.0
    """The price on a win's notice, as a share of the bill's."""
    first_price: float = 0.5
    slots: int = 1
    click_rate: float = 0.001
    tells_losses: bool = True
    tells_wins: bool = True
    bills: bool = True
    least_delay: float = 0.0
    most_delay: float = 1.0
    late: float = 0.0
    """Wins whose notices take `late_delay` longer."""
    late_delay: float = 7200.0
    untold: float = 0.0
    """Wins that are charged without any notice."""
    repeated: float = 0.0
    garbled: float = 0.0
    reversed: float = 0.0
    """Wins that are first reported lost."""


class Exchange:
    """`bid(request)` gives a response or None, and `notify(url)` is true once the bidder has taken it.

    A notice that was not taken is sent again. `day()` names the day that a win is charged to.
    """

    def __init__(self, bid, notify, timer, habits=None, *, day=lambda: None, seed=0, users=10**6):
        self.habits = habits or Habits()
        self.charged, self.wins, self.bids, self.clicks = Counter(), Counter(), 0, 0
        """By campaign and day: billionths of the currency, and impressions."""
        self._bid, self._notify, self._timer, self._day = bid, notify, timer, day
        self._random, self._numbers, self._queue, self._users = Random(seed), count(), [], users

    @classmethod
    def of(cls, bidder, clock, habits=None, seed=0):
        """For a bidder in this process, which answers a burst of `auctions` together, as a server would."""
        exchange = cls(bidder.bid, lambda url: bidder.notify(url) or True, clock.timer, habits, seed=seed)
        exchange._bidder = bidder
        return exchange

    def auctions(self, number):
        requests = [self.request() for _ in range(number)]
        answers = self._bidder.answer([self._bidder.auction(request) for request in requests])
        for request, answer in zip(requests, answers, strict=True):
            self.decide(request, answer and json.loads(answer))

    def request(self):
        random = self._random
        topic = random.choice(ON_TOPIC if random.random() < 0.3 else OFF_TOPIC)
        domain, user = f"site{int(random.paretovariate(0.5))}.example", random.randrange(self._users)
        return {
            "id": f"auction-{next(self._numbers)}",
            "at": 1 if random.random() < self.habits.first_price else 2,
            "cur": ["USD"],
            "bcat": ["IAB7-39", "IAB8-18", "IAB25", "IAB26"],
            "badv": ["rival.example", "other-rival.example"],
            "imp": [
                {
                    "id": str(slot),
                    "secure": 1,
                    "bidfloor": random.choice([0, 0.05, 0.1]),
                    "banner": {"w": 300, "h": 250, "pos": random.choice([0, 1, 3]), "battr": [1, 3, 8]},
                }
                for slot in range(1, self.habits.slots + 1)
            ],
            "site": {
                "id": domain,
                "domain": domain,
                "cat": ["IAB12"],
                "page": f"https://{domain}/{random.randrange(10**6)}/{topic}.html",
                "publisher": {"id": "7", "name": "Synthetic Publishing"},
            },
            "device": {
                "ua": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
                "ip": "192.0.2.1",
                "language": "en",
                "devicetype": 2,
                "geo": {"country": "USA", "region": "OR"},
            },
            "user": {"id": f"theirs-{user}", "buyeruid": f"visitor-{user}"},
        }

    def auction(self):
        request = self.request()
        self.decide(request, self._bid(request))

    def decide(self, request, response):
        floors = {imp["id"]: imp["bidfloor"] for imp in request["imp"]}
        for bid in bids_in(response):
            self.bids += 1
            assert bid["price"] >= floors[bid["impid"]], "A bid was below its floor."
            rival = max(round(self.habits.market_cpm * self._random.lognormvariate(0, 0.8), 6), 0.001)
            if (rate := self.habits.win_rate) is not None:
                rival = round(bid["price"] * (self._random.uniform(0.4, 1) if self._happens(rate) else 2), 6)
            if bid["price"] > rival:
                self._win(bid, bid["price"] if request["at"] == 1 else max(rival, floors[bid["impid"]]))
            elif self.habits.tells_losses:
                self._send(filled(bid["lurl"]))

    def deliver(self):
        """Send the notices that are due."""
        now = self._timer()
        while self._queue and self._queue[0][0] <= now:
            url = heapq.heappop(self._queue)[2]
            if not self._notify(url):
                heapq.heappush(self._queue, (now + 1, next(self._numbers), url))

    @property
    def undelivered(self):
        return len(self._queue)

    def _win(self, bid, price):
        habits, account = self.habits, (bid["cid"], self._day())
        if habits.shown < 1 and not self._happens(habits.shown):
            if habits.tells_wins:
                self._send(filled(bid["nurl"], f"{price:.6f}"))
            return
        self.charged[account] += round(price * UNIT / 1000)
        self.wins[account] += 1
        if self._happens(habits.untold):
            return
        if self._happens(habits.reversed):
            self._send(filled(bid["lurl"]), -habits.most_delay)
        wait = habits.late_delay if self._happens(habits.late) else 0
        for name in ["nurl"] * habits.tells_wins + ["burl"] * habits.bills:
            is_bill = name == "burl"
            told = f"{price * (1 if is_bill else habits.win_price):.6f}"
            told = self._random.choice(BAD_PRICES) if self._happens(habits.garbled) else told
            self._send(filled(bid[name], told), wait + is_bill * self._random.uniform(*habits.bill_delay))
        if self._happens(habits.click_rate):
            self.clicks += 1
            self._send(click_url(bid), wait)

    def _send(self, url, wait=0.0):
        for _ in range(1 + self._happens(self.habits.repeated)):
            delay = wait + self._random.uniform(self.habits.least_delay, self.habits.most_delay)
            heapq.heappush(self._queue, (self._timer() + delay, next(self._numbers), url))

    def _happens(self, share):
        return self._random.random() < share
