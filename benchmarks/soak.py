"""Auctions, notices, events and kill -9 against one server, for `bidder.py DATA --soak SECONDS`.

The kills come in the first part, so that memory is watched in one process for the rest. The rate is high
enough for its caches to fill, and it must have stopped growing in the last quarter.
"""

import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random

import httpx
import numpy as np
import polars as pl
from exchange import UNIT, Exchange, Habits, local

from clickworth import VisitorStore, read_config

AUCTIONS_A_SECOND, EVENTS_AT_ONCE, KILLS, KILLING_SHARE = 500, 5, 4, 0.15
PRODUCTS, MOST_MEGABYTES_A_MINUTE = 1000, 1
HABITS = Habits(repeated=0.1, garbled=0.01, reversed=0.01, most_delay=5, click_rate=0.01)
DEAL = {"id": "sure", "bidfloor": 4, "at": 3, "guar": 1}
DEAL_SHARE = 0.2


def campaigns(seconds):
    """The second lives on a guaranteed deal, which pacing cannot hold back: it runs dry amid the kills."""
    deals = seconds * KILLING_SHARE / 2 * AUCTIONS_A_SECOND * DEAL_SHARE
    small = {"daily_budget": deals * DEAL["bidfloor"] / 1000, "conversion_value": 0.01, "deals": [DEAL["id"]]}
    return [{"daily_budget": 50_000}, small]


class Traffic:
    """Half of the people are known visitors, and the rest are ever new. What got no reply is sent again."""

    def __init__(self, server, visitors):
        self._client, self._visitors, self._random = server.client, visitors, Random(0)
        self.exchange = Exchange(None, self._notify, time.monotonic, HABITS)
        self.unsent, self.events, self.unanswered = deque(), count(), 0

    def step(self):
        request = self.exchange.request()
        request["user"]["buyeruid"] = self._person()
        if self._random.random() < DEAL_SHARE:
            request["at"], request["imp"][0]["pmp"] = 1, {"private_auction": 1, "deals": [DEAL]}
        if reply := self._call("POST", "/openrtb", request):
            self.exchange.decide(request, reply.content and reply.json())
        if self._random.random() < 1 / EVENTS_AT_ONCE:
            self.unsent.append([self._event() for _ in range(EVENTS_AT_ONCE)])
        if reply:
            self.catch_up()

    def catch_up(self):
        while self.unsent and self._call("POST", "/events", self.unsent[0]):
            self.unsent.popleft()
        self.exchange.deliver()

    def _person(self):
        return self._random.choice([self._random.choice(self._visitors), f"new-{self._random.random()}"])

    def _event(self):
        name, item = f"soak-{next(self.events)}", f"product-{self._random.randrange(PRODUCTS)}"
        return {"user_id": self._person(), "event": "view_item", "item_id": item, "message_id": name}

    def _notify(self, url):
        return bool(self._call("GET", local(url)))

    def _call(self, method, path, body=None):
        try:
            reply = self._client.request(method, path, json=body)
        except httpx.TransportError:
            self.unanswered += 1
            return None
        assert reply.status_code in (200, 204, 302), reply.text
        return reply


def disturb(server, start, seconds):
    """Returns the last process's seconds and megabytes."""
    for _ in range(KILLS):
        time.sleep(seconds * KILLING_SHARE / KILLS)
        server.process.kill()
        server.process.wait()
        server.start()
    samples = []
    while (now := time.monotonic()) < start + seconds:
        samples.append((now, server.megabytes()))
        time.sleep(1)
    return np.array(samples).T


def soak(server, visitors, seconds):
    traffic, start = Traffic(server, visitors), time.monotonic()
    with ThreadPoolExecutor() as pool:
        disturbing = pool.submit(disturb, server, start, seconds)
        while not disturbing.done():
            due = time.monotonic() + 1 / AUCTIONS_A_SECOND
            traffic.step()
            time.sleep(max(due - time.monotonic(), 0))
    times, megabytes = disturbing.result()
    time.sleep(HABITS.most_delay)
    traffic.catch_up()
    print(f"{KILLS} kills, {traffic.unanswered:,} calls without a reply, {traffic.exchange.bids:,} bids")
    last = len(times) * 3 // 4
    growth = 60 * np.polyfit(times[last:], megabytes[last:], 1)[0]
    shown = ", ".join(f"{part.mean():.1f}" for part in np.array_split(megabytes, 8))
    print(f"megabytes over the last {np.ptp(times):.0f} s: {shown} ({growth:+.2f} a minute at the end)")
    checks = [_books_agree(server, traffic.exchange), _events_agree(server, next(traffic.events))]
    assert all(checks) and growth < MOST_MEGABYTES_A_MINUTE


def _books_agree(server, exchange):
    rows = pl.DataFrame(server.client.get("/bids/report").json())
    sums = rows.group_by("campaign").agg(pl.sum("budget", "spend", "wins", "clicks")).sort("campaign")
    agree = sums["clicks"].sum() == exchange.clicks
    for name, budget, spend, wins, _ in sums.rows():
        charged, won = exchange.charged[name, None] / UNIT, exchange.wins[name, None]
        print(f"budget {budget:g}: charged {charged:.6f} for {won:,} wins; booked {spend:.6f} for {wins:,}")
        agree &= wins == won and charged <= spend <= budget
    return agree


def _events_agree(server, sent):
    with VisitorStore.open(read_config(server.run / "clickworth.toml")) as store:
        kept = Counter(pl.concat(store.export())["message_id"].drop_nulls())
    print(f"events: {sent:,} sent, {kept.total():,} kept, {len(kept):,} of them distinct")
    return kept == Counter(f"soak-{number}" for number in range(sent))
