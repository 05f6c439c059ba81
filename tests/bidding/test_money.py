"""The promise: what an exchange can charge for a day's bids never passes that day's budget."""

import shutil
from contextlib import ExitStack
from datetime import UTC, date, datetime
from functools import partial
from itertools import count
from pathlib import Path
from random import Random

import pytest
from exchange import (
    BAD_PRICES,
    MIDNIGHT,
    UNIT,
    Clock,
    Exchange,
    Habits,
    bid_request,
    bids_in,
    campaign,
    click_url,
    filled,
    only_bid,
    outcome,
    today,
)
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from clickworth.bidding import Bidder
from clickworth.bidding.ledger.days import Calendar
from clickworth.bidding.ledger.reservations import SILENT_BIDS
from clickworth.errors import ClickworthError, StoreDown

BID, COST = 0.576, 0.000576
TEN_BIDS = campaign(daily_budget=10.5 * COST, keywords=["standing desk"])
WINDOW = 15 * 60
PUNCTUAL = [{"id": "punctual", "notice_minutes": 15}]
_runs = count()
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)


@pytest.fixture
def unpaced(monkeypatch):
    """Pacing keeps spend far from the limit, and so would hide a hole in it."""
    monkeypatch.setattr("clickworth.bidding.pricing.pacing.Pacer.pace", lambda *_: 1.0)


@pytest.fixture
def bidder_of_ten(open_bidder, store):
    return open_bidder(TEN_BIDS, store=store)


def drain(*bidders):
    """All the bids that they will make now."""
    bids = []
    while more := [bid for bidder in bidders for bid in bids_in(bidder.bid(bid_request()))]:
        bids += more
    return bids


def wait(clock, seconds, bidder):
    """Requests keep coming meanwhile, none of which gets a bid."""
    for step in (0, 10, seconds - 10):
        clock.elapsed += step
        bidder.bid(bid_request({"bidfloor": 99}))


def test_workers_share_one_budget_and_a_restart_forgets_nothing(open_bidder, store, unpaced):
    workers = [open_bidder(TEN_BIDS, store=store) for _ in range(3)]
    bids = drain(*workers)
    restarted = open_bidder(TEN_BIDS, store=store)
    assert (len(bids), outcome(restarted)) == (10, "budget")
    restarted.notify(filled(bids[0]["lurl"]))
    restarted.notify(filled(bids[1]["lurl"], loss=0))
    assert len(drain(restarted)) == 1
    assert (today(restarted)["bids"], today(restarted)["held"]) == (11, 10 * COST)


@pytest.mark.parametrize(
    ("notices", "spend", "held"),
    [
        ([("burl", 0.2), ("burl", 0.2), ("nurl", 0.2)], 0.2, 0),
        ([("nurl", 0.2)], 0.2, BID - 0.2),
        ([("burl", 0.2), ("lurl", ""), ("nurl", "AUDIT")], 0.2, 0),
        ([("nurl", 0.3), ("nurl", 0.11), ("burl", 0.01)], 0.3, 0),
        ([("nurl", 0.01)], BID, 0),
        ([("nurl", 900), ("burl", 900)], BID, 0),
        *[([("burl", price), ("burl", 0.2)], BID, 0) for price in BAD_PRICES],
    ],
)
def test_what_notices_cost_in_either_order(open_bidder, notices, spend, held):
    bidder = open_bidder(TEN_BIDS | {"daily_budget": 50})
    for bid, order in ((only_bid(bidder, {"bidfloor": 0.1}), step) for step in (1, -1)):
        for name, price in notices[::order]:
            bidder.notify(filled(bid[name], price))
    row = today(bidder)
    assert (row["wins"], row["spend"], row["held"]) == pytest.approx((2, spend / 500, held / 500), abs=1e-9)


def test_an_address_cannot_be_changed_or_turned_into_another(open_bidder, store):
    bidder = open_bidder(TEN_BIDS, store=store)
    bid = only_bid(bidder)
    win, cut = filled(bid["nurl"], 0.5), bid["nurl"].index("&") - 20
    forged = [win.replace("/win?", f"/{word}?") for word in ("loss", "bill", "click", "other")]
    forged += [win[:cut] + other + win[cut + 1 :] for other in ("", "é", "AA")] + [
        "https://bid.example/bids/win",
        "https://[bid.example/bids/win?t=1",
    ]
    for url in forged:
        with pytest.raises(ClickworthError):
            bidder.notify(url)
    assert (today(bidder)["held"], today(bidder)["wins"]) == (COST, 0)
    for _ in range(2):
        assert bidder.notify(f"{click_url(bid)}&url=https://elsewhere.example").startswith(
            "https://fernwright."
        )
    assert today(bidder)["clicks"] == 1


def test_unanswered_bids_are_let_go_only_a_window_after_the_exchange_has_spoken(
    open_bidder, store, clock, unpaced
):
    start = partial(open_bidder, TEN_BIDS, store=store, exchange=PUNCTUAL)
    bids = drain(bidder := start())
    wait(clock, 4 * WINDOW, bidder)
    assert drain(bidder) == []
    bidder.notify(filled(bids[0]["burl"], BID))
    wait(clock, WINDOW - 1, bidder)
    clock.jump = 3600
    assert drain(bidder) == drain(start()) == []
    clock.elapsed += 11
    assert len(drain(bidder)) == 8  # one is spent, and as much again is kept for notices as late as that one
    assert today(start())["held"] == pytest.approx(9.1 * COST, rel=0.001)


def test_by_default_an_unanswered_bid_is_held_all_day_and_the_rest_of_a_win_is_not(
    bidder_of_ten, clock, caplog
):
    won, *unanswered = drain(bidder_of_ten)
    bidder_of_ten.notify(filled(won["nurl"], 0.1))
    assert today(bidder_of_ten)["held"] == pytest.approx(10 * COST - 0.0001)
    wait(clock, 11.9 * 3600, bidder_of_ten)
    assert today(bidder_of_ten)["held"] == pytest.approx(9 * COST + 0.00001)
    assert (len(drain(bidder_of_ten)), outcome(bidder_of_ten)) == (1, "unanswered")
    assert caplog.text.count("Set notice_minutes") == 1
    for bid in unanswered:
        bidder_of_ten.notify(filled(bid["burl"], BID))
    assert today(bidder_of_ten)["spend"] == pytest.approx(9 * COST + 0.0001)


def test_a_worker_stops_as_soon_as_another_hears_of_a_loss_taken_back(open_bidder, store, clock):
    bidder, other = (open_bidder(TEN_BIDS, store=store) for _ in range(2))
    bids = drain(bidder)
    for bid in bids:
        bidder.notify(filled(bid["lurl"]))
    wait(clock, 10, bidder)
    other.notify(filled(bids[0]["burl"], BID))
    assert drain(bidder) == []


def test_a_little_is_kept_for_the_first_loss_that_is_taken_back(open_bidder, unpaced):
    bidder = open_bidder(TEN_BIDS | {"daily_budget": 60.5 * COST})
    bidder.notify(filled((lost := only_bid(bidder))["lurl"]))
    for bid in [only_bid(bidder) for _ in range(55)]:
        bidder.notify(filled(bid["burl"], BID))
    for bid in [*drain(open_bidder(TEN_BIDS | {"daily_budget": 60.5 * COST})), lost]:
        bidder.notify(filled(bid["burl"], BID))
    assert today(bidder)["spend"] == pytest.approx(60 * COST, rel=0.005)


def test_a_budget_too_small_to_pace_is_spent_at_full_prices(open_bidder):
    bidder, prices = open_bidder(TEN_BIDS | {"daily_budget": 0.05}), []
    for _ in range(100):
        for bid in bids_in(bidder.bid(bid_request())):
            prices.append(bid["price"])
            bidder.notify(filled(bid["burl"], bid["price"]))
    assert (prices, outcome(bidder)) == ([BID] * 86, "budget")


def test_an_exchange_that_has_taken_back_a_loss_is_not_believed_again(open_bidder, store, unpaced):
    bidder = open_bidder(TEN_BIDS, store=store)
    first, *others = drain(bidder)
    for url in (first["lurl"], first["burl"], *(bid["lurl"] for bid in others)):
        bidder.notify(filled(url, BID))
    assert drain(bidder) == []


def test_a_notice_after_midnight_is_charged_to_the_day_of_its_bid(open_bidder, store, clock, unpaced):
    bidder = open_bidder(TEN_BIDS, store=store, time_zone="America/New_York")
    clock.elapsed += 16 * 3600 - 1
    bids = drain(bidder)
    clock.elapsed += 1
    for bid in bids:
        bidder.notify(filled(bid["burl"], BID))
    assert len(drain(bidder)) == 10
    assert bidder.report().select("day", "spend").rows() == [
        (date(2026, 6, 2), 0),
        (date(2026, 6, 1), 10 * COST),
    ]
    clock.jump = -60
    assert drain(bidder) == []
    clock.jump = 4 * 86400  # its receipt may be gone by now
    bidder.upkeep()
    bidder.notify(filled(bids[0]["burl"], BID))
    assert bidder.report()["spend"].sum() == 10 * COST


def test_a_day_follows_the_clocks_of_its_zone():
    day = Calendar("Europe/London").day(datetime(2026, 3, 29, 12, tzinfo=UTC).timestamp())
    assert day.end - day.start == 23 * 3600


def test_bids_stop_when_notices_dry_up_and_go_on_when_they_return(open_bidder, clock):
    bidder = open_bidder(TEN_BIDS | {"daily_budget": 50})
    bidder.answer([bidder.auction(bid_request()) for _ in range(SILENT_BIDS)])
    wait(clock, WINDOW + 10, bidder)
    assert outcome(bidder) == "silence"
    clock.elapsed += 10
    (probe,) = drain(bidder)
    bidder.notify(filled(probe["lurl"]))
    assert outcome(bidder) == outcome(bidder) == BID


def test_no_bid_while_the_store_is_down_and_notices_can_be_retried(open_bidder, redis_server, clock, unpaced):
    bidder = open_bidder(TEN_BIDS, store=redis_server.url)
    bill = filled(only_bid(bidder)["burl"], BID)
    redis_server.stop()
    assert bidder.bid(bid_request()) is bidder.bid(bid_request(test=1)) is None
    with pytest.raises(StoreDown):
        bidder.notify(bill)
    redis_server.start()
    clock.elapsed += 1
    bidder.notify(bill)
    assert only_bid(bidder)
    assert (today(bidder)["spend"], today(bidder)["no_bids"]) == (COST, "store 1")


def test_a_store_that_loses_its_data_does_not_renew_the_budget(open_bidder, redis_server, clock, unpaced):
    bidder = open_bidder(TEN_BIDS, store=redis_server.url)
    bids = [only_bid(bidder) for _ in range(6)]
    redis_server.client.flushall()
    assert bidder.bid(bid_request()) is None
    clock.elapsed += 1
    assert len(drain(bidder)) == 4
    open_bidder(TEN_BIDS, store=redis_server.url).notify(bids[0]["burl"])


_SHARES = st.sampled_from([0, 0.3, 1])
_HABITS = st.builds(
    Habits,
    market_cpm=st.sampled_from([0.05, 0.6, 2]),
    first_price=_SHARES,
    slots=st.integers(1, 3),
    tells_losses=st.booleans(),
    tells_wins=st.booleans(),
    most_delay=st.sampled_from([1, WINDOW - 400]),
    repeated=_SHARES,
    garbled=_SHARES,
) | st.sampled_from(
    [
        Habits(market_cpm=0.05, tells_losses=False, untold=1),
        Habits(market_cpm=0.3, tells_losses=False, least_delay=5000, most_delay=5001),
        Habits(market_cpm=0.3, bills=False, tells_losses=False),
    ]
)
_UNPUNCTUAL = st.builds(
    Habits, market_cpm=st.just(0.2), tells_losses=st.booleans(), late=_SHARES, untold=_SHARES
)
_SLOW = Habits(market_cpm=0.3, tells_losses=False, most_delay=WINDOW - 1)
_STEPS = st.lists(
    st.tuples(st.sampled_from(["bid", "bid", "wait", "wait", "crash", "set clock"]), st.integers(1, 40)),
    min_size=12,
    max_size=30,
)


@with_fixtures
@example(habits=_SLOW, steps=[("bid", 20), ("wait", 1)] * 12, bids=10, start=600)
@example(
    habits=_SLOW,
    steps=[("bid", 20), ("wait", 1), ("set clock", 40), ("crash", 1), ("set clock", 20)] * 6,
    bids=10,
    start=85_800,
)
@example(
    habits=Habits(tells_losses=False, untold=0.5), steps=[("bid", 20), ("wait", 40)] * 6, bids=5, start=43_200
)
@given(
    habits=_HABITS | _UNPUNCTUAL,
    steps=_STEPS,
    bids=st.integers(1, 30),
    start=st.sampled_from([600, 43_200, 85_800]),
)
def test_the_exchange_can_never_charge_more_than_the_budget(
    configure, store, unpaced, habits, steps, bids, start
):
    name, clock, random = f"run{next(_runs)}", Clock(MIDNIGHT + start), Random(0)
    exchanges = [] if habits.late or 0 < habits.untold < 1 else PUNCTUAL
    config = configure(TEN_BIDS | {"id": name, "daily_budget": bids / 1000}, store=store, exchange=exchanges)
    with ExitStack() as all_workers:

        def worker():
            return all_workers.enter_context(Bidder.open(config, clock=clock.now, timer=clock.timer))

        workers = [worker(), worker()]
        exchange = Exchange(
            lambda request: random.choice(workers).bid(request),
            lambda url: random.choice(workers).notify(url) or True,
            clock.timer,
            habits,
            day=lambda: datetime.fromtimestamp(clock.now(), UTC).date(),
        )
        for step, size in steps:
            if step == "bid":
                for _ in range(size):
                    exchange.auction()
            elif step == "wait":
                for _ in range(size):
                    clock.elapsed += 60
                    exchange.deliver()
            elif step == "crash":  # it is not closed, so it saves nothing
                workers[size % 2] = worker()
            else:
                clock.jump = (size - 20) * 600
        assert all(charged <= bids * UNIT // 1000 for charged in exchange.charged.values())
        clock.elapsed, clock.jump = clock.elapsed + 8000, 86_400 // 4
        exchange.deliver()
        if not habits.untold:
            for day, spend, wins in workers[0].report().select("day", "spend", "wins").rows():
                charged = exchange.charged[name, day]
                assert wins == exchange.wins[name, day]
                assert round(spend * UNIT) >= charged if habits.garbled else round(spend * UNIT) == charged


@pytest.mark.parametrize(
    ("habits", "exchanges", "least"),
    [
        (Habits(), [], 0.9),
        (Habits(tells_losses=False, untold=0.3), [], 0.2),
        (Habits(tells_losses=False, market_cpm=2), PUNCTUAL, 0.75),
        (Habits(tells_losses=False, late=0.2), PUNCTUAL, 0.7),
        (Habits(untold=0.08, tells_losses=False), PUNCTUAL, 0.85),
        (Habits(untold=0.2), [], 0.8),
        (Habits(reversed=0.3, most_delay=300), [], 0.85),
    ],
    ids=[
        "prompt",
        "unanswered",
        "few wins and no losses told",
        "late",
        "some untold",
        "many untold",
        "losses taken back",
    ],
)
def test_a_day_uses_the_budget_evenly_and_keeps_within_it(configure, paced_at_once, habits, exchanges, least):
    clock, budget, auctions = Clock(MIDNIGHT), 0.08, 1500
    with Bidder.open(
        configure(TEN_BIDS | {"daily_budget": budget}, exchange=exchanges), clock=clock.now, timer=clock.timer
    ) as bidder:
        exchange, shares = (
            Exchange(bidder.bid, lambda url: bidder.notify(url) or True, clock.timer, habits),
            [],
        )
        for number in range(auctions):
            clock.elapsed = 86_400 * number / auctions
            exchange.deliver()
            exchange.auction()
            shares.append(exchange.charged.total() / UNIT / budget)
    assert 0.35 < shares[auctions // 2] / shares[-1] < 0.75 and least < shares[-1] <= 1


def test_a_store_and_addresses_of_format_1_still_work(configure, open_bidder):
    saved, data = Path(__file__).parent / "saved", configure().data
    data.mkdir()
    shutil.copy(saved / "bids-format-1.sqlite", data / "bids.sqlite")
    bidder = open_bidder(campaign(frequency_cap=1))
    before = {"spend": 0.00025, "held": COST, "wins": 1, "clicks": 1, "conversions": 1, "no_bids": "floor 1"}
    assert today(bidder) | before == today(bidder)
    for url in (saved / "notices-format-1.txt").read_text().split():
        bidder.notify(url)
    assert today(bidder) | before | {"spend": 0.00075, "held": 0, "wins": 2} == today(bidder)
    assert outcome(bidder, user={"id": "a-person"}) == "frequency"
