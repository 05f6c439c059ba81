"""The promise: what an exchange can charge for a day's bids never passes that day's budget."""

import json
import shutil
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import count
from pathlib import Path
from random import Random

import pytest
from exchange import (
    BAD_PRICES,
    DAILY_CURVE,
    MIDNIGHT,
    OFFICE_HOURS,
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
    play_day,
    today,
)
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from clickworth.bidding import Bidder
from clickworth.bidding.ledger.days import Calendar
from clickworth.bidding.ledger.holds import SILENT_BIDS
from clickworth.errors import ClickworthError, StoreDown

BID, COST = 0.576, 0.000576
TEN_BIDS = campaign(daily_budget=10.5 * COST, keywords=["standing desk"])
WINDOW = 25 * 60
"""A bid stands for five minutes, and its notices are awaited for twenty more."""
_runs = count()
with_fixtures = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture],
    max_examples=8,
    phases=[Phase.explicit, Phase.generate],
)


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
    assert (len(bids), outcome(restarted)) == (10, "unanswered")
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
        ([("nurl", 0.3), ("nurl", 0.11), ("burl", 0.15)], 0.15, 0),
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


def bill_one_in_ten(bidder, clock, minutes):
    """Ten bids a minute, of which the first is billed at once."""
    for _ in range(minutes):
        for number in range(10):
            bid = only_bid(bidder)
            if not number:
                bidder.notify(filled(bid["burl"], bid["price"]))
        clock.elapsed += 60


@pytest.mark.parametrize(("imp", "exp"), [({}, 300), ({"exp": 60}, 60), ({"exp": 3600}, 3600)])
def test_a_hold_ends_after_the_bids_expiry_and_not_by_a_change_of_the_clock(
    open_bidder, store, clock, unpaced, imp, exp
):
    bidder = open_bidder(TEN_BIDS, store=store)
    bids = [only_bid(bidder, imp) for _ in range(10)]
    assert {bid["exp"] for bid in bids} == {exp}
    for bid in bids[:2]:
        bidder.notify(filled(bid["burl"], BID))
    wait(clock, WINDOW - 300 + max(exp, 300) - 1, bidder)
    clock.jump = 7200
    assert drain(bidder) == drain(open_bidder(TEN_BIDS, store=store)) == []
    clock.elapsed += 21
    assert len(drain(bidder)) == 8


def test_bids_are_held_in_full_until_a_later_one_has_a_notice(open_bidder, clock, unpaced):
    bidder = open_bidder(TEN_BIDS | {"daily_budget": 1000 * COST})
    bill_one_in_ten(bidder, clock, 60)
    before = today(bidder)["held"]
    assert 60 * COST < before < 110 * COST  # of about 230 open bids, at three times one in ten
    unheard = sum(only_bid(bidder)["price"] / 1000 for _ in range(100))
    assert today(bidder)["held"] == pytest.approx(before + unheard)


def test_a_notice_clears_the_bids_just_before_its_own_and_not_those_after(open_bidder, store, clock, unpaced):
    bidder = open_bidder(TEN_BIDS | {"daily_budget": 1000 * COST}, store=store)
    bill_one_in_ten(bidder, clock, 30)
    answers = bidder.answer([bidder.auction(bid_request()) for _ in range(100)])
    bid = bids_in(json.loads(answers[80]))[0]
    clock.elapsed += 600
    before = today(bidder)["held"]
    bidder.notify(filled(bid["burl"], bid["price"]))
    freed = (before - today(bidder)["held"]) / (bid["price"] / 1000)
    assert freed == pytest.approx(0.6 * 80, abs=4)  # three times a share of one in ten, and some for bad luck


def test_a_prompt_bill_from_a_slow_exchange_clears_nothing(open_bidder, clock, unpaced):
    bidder, bills = open_bidder(TEN_BIDS | {"daily_budget": 1000 * COST}), []
    for minute in range(60):
        bills += [only_bid(bidder) for _ in range(10 * (minute < 42))][:1]
        if minute >= 18:
            bidder.notify(filled(bills[minute - 18]["burl"], BID))
        clock.elapsed += 60
    wait(clock, WINDOW + 60, bidder)
    young = sum(only_bid(bidder)["price"] / 1000 for _ in range(30))
    clock.elapsed += 120
    bidder.notify(filled(only_bid(bidder)["burl"], BID))
    assert today(bidder)["held"] == pytest.approx(young, rel=0.05)


def test_a_late_bill_lengthens_the_holds(open_bidder, clock, unpaced):
    bidder = open_bidder(TEN_BIDS)
    slow, prompt = only_bid(bidder), only_bid(bidder)
    bidder.notify(filled(prompt["burl"], BID))
    wait(clock, 2 * 3600, bidder)
    bidder.notify(filled(slow["burl"], BID))
    bidder.notify(filled(drain(bidder)[0]["burl"], BID))
    wait(clock, 2 * 3600, bidder)
    assert (drain(bidder), today(bidder)["late"]) == ([], COST)
    wait(clock, 3600, bidder)
    assert len(drain(bidder)) == 7


def test_spend_impressions_and_the_cap_follow_bills_once_an_exchange_sends_them(open_bidder, store):
    bidder = open_bidder(TEN_BIDS | {"daily_budget": 50, "frequency_cap": 12}, store=store)
    for number in range(100):
        bid = only_bid(bidder, user={"id": "a-person"})
        for name in ("nurl", "burl")[: 1 + (number % 10 == 0)]:
            bidder.notify(filled(bid[name], 0.5))
    row = today(bidder)
    assert (row["wins"], row["impressions"], row["spend"], row["cpm"]) == (100, 10, 0.005, 0.5)


@pytest.mark.parametrize(("exchange", "more"), [({}, 0), ({"bills": False}, 5)])
def test_a_wins_price_frees_money_only_where_no_bill_will_come(open_bidder, clock, unpaced, exchange, more):
    bidder = open_bidder(TEN_BIDS, exchange=[{"id": "x"} | exchange])
    for bid in drain(bidder):
        bidder.notify(filled(bid["nurl"], BID / 2))
    wait(clock, 11 * 3600, bidder)
    assert (today(bidder)["spend"], today(bidder)["impressions"], len(drain(bidder))) == (5 * COST, 10, more)


def test_wins_stay_held_while_their_bills_are_missing(bidder_of_ten, clock, unpaced):
    bidder_of_ten.notify(filled(only_bid(bidder_of_ten)["burl"], BID))
    clock.elapsed += 13 * 3600
    for bid in drain(bidder_of_ten):
        bidder_of_ten.notify(filled(bid["nurl"], 0.8 * BID))
    wait(clock, 20 * 3600, bidder_of_ten)
    assert (today(bidder_of_ten)["spend"], drain(bidder_of_ten)) == (0, [])


def test_the_report_keeps_each_days_own_budget(open_bidder, store, clock):
    only_bid(bidder := open_bidder(TEN_BIDS | {"daily_budget": 50}, store=store))
    bidder.upkeep()
    clock.elapsed += 86_400
    assert open_bidder(TEN_BIDS | {"daily_budget": 80}, store=store).report()["budget"].to_list() == [80, 50]


def test_no_bids_on_a_store_that_can_forget(open_bidder, redis_server, clock):
    bidder = open_bidder(TEN_BIDS, store=redis_server.url)
    redis_server.client.config_set("appendonly", "no")
    try:
        clock.elapsed += 1
        assert bidder.bid(bid_request()) is None
        with pytest.raises(ClickworthError, match="appendonly yes"):
            open_bidder(TEN_BIDS, store=redis_server.url)
    finally:
        redis_server.stop()


def test_a_worker_stops_as_soon_as_another_hears_of_a_loss_taken_back(open_bidder, store, clock):
    bidder, other = (open_bidder(TEN_BIDS, store=store) for _ in range(2))
    bids = drain(bidder)
    for bid in bids:
        bidder.notify(filled(bid["lurl"]))
    wait(clock, 10, bidder)
    other.notify(filled(bids[0]["burl"], BID))
    assert drain(bidder) == []


def test_a_little_is_kept_for_the_first_loss_that_is_taken_back(open_bidder, unpaced):
    bidder = open_bidder(TEN_BIDS | {"daily_budget": 120.5 * COST})
    bidder.notify(filled((lost := only_bid(bidder))["lurl"]))
    for bid in [only_bid(bidder) for _ in range(115)]:
        bidder.notify(filled(bid["burl"], BID))
    for bid in [*drain(open_bidder(TEN_BIDS | {"daily_budget": 120.5 * COST})), lost]:
        bidder.notify(filled(bid["burl"], BID))
    assert today(bidder)["spend"] == pytest.approx(120 * COST, rel=0.005)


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
    wait(clock, WINDOW + 130, bidder)
    assert outcome(bidder) == "silence"
    clock.elapsed += 10
    (probe,) = drain(bidder)
    bidder.notify(filled(probe["lurl"]))
    assert outcome(bidder) == outcome(bidder) == BID


def test_a_long_outage_leaves_money_to_find_out_that_it_is_over(open_bidder, clock, unpaced):
    bidder = open_bidder(TEN_BIDS | {"daily_budget": 500 * COST})
    bill_one_in_ten(bidder, clock, 60)
    for _ in range(120):
        for _ in range(10):
            bidder.bid(bid_request())
        clock.elapsed += 60
    wait(clock, 600, bidder)
    (probe,) = drain(bidder)
    bidder.notify(filled(probe["burl"], BID))
    assert len(drain(bidder)) > 100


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
    most_delay=st.sampled_from([1, WINDOW - 1]),
    repeated=_SHARES,
    garbled=_SHARES,
) | st.sampled_from(
    [
        Habits(market_cpm=0.05, tells_losses=False, untold=1),
        Habits(market_cpm=0.3, tells_losses=False, least_delay=5000, most_delay=5001),
        Habits(market_cpm=0.3, bills=False, tells_losses=False),
    ]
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
@given(
    habits=_HABITS,
    steps=_STEPS,
    bids=st.integers(1, 30),
    start=st.sampled_from([600, 43_200, 85_800]),
)
def test_the_exchange_can_never_charge_more_than_the_budget(
    configure, store, unpaced, habits, steps, bids, start
):
    name, clock, random = f"run{next(_runs)}", Clock(MIDNIGHT + start), Random(0)
    config = configure(
        TEN_BIDS | {"id": name, "daily_budget": bids / 1000}, store=store, exchange=[{"id": name}]
    )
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


QUIET = Habits(tells_losses=False)
SLOW = replace(QUIET, tells_wins=False, bill_delay=(0, 1200), win_rate=0.2)


@pytest.mark.parametrize(
    ("changes", "least"),
    [
        ({0: Habits()}, 0.95),
        ({0: SLOW}, 0.9),
        ({0: SLOW, 20: replace(SLOW, win_rate=1)}, 0.9),
        ({0: QUIET, 20: replace(SLOW, win_rate=1, bill_delay=(1199, 1199))}, 0.9),
        ({0: replace(QUIET, shown=0.3, market_cpm=0.1)}, 0.85),
        ({0: QUIET, 14: replace(QUIET, untold=1), 16: QUIET}, 0.7),
        ({0: Habits(untold=0.2)}, 0.8),
        ({0: Habits(reversed=0.3, most_delay=300)}, 0.9),
    ],
    ids=["prompt", "late bills", "rivals leave", "all at once", "few shown", "outage", "untold", "reversed"],
)
def test_a_day_uses_the_budget_and_keeps_within_it(configure, paced_at_once, changes, least):
    clock, budget = Clock(MIDNIGHT), 0.08
    config = configure(TEN_BIDS | {"daily_budget": budget})
    with Bidder.open(config, clock=clock.now, timer=clock.timer) as bidder:
        exchange = Exchange.of(bidder, clock)
        assert least < sum(play_day(exchange, clock, 1800, steps=240, changes=changes)) / UNIT / budget <= 1


@pytest.mark.parametrize(
    ("curve", "hours", "ahead"), [(DAILY_CURVE, slice(0, 8), 0.08), (OFFICE_HOURS, slice(9, 13), 0.17)]
)
def test_the_second_day_is_paced_by_the_firsts_traffic(configure, paced_at_once, curve, hours, ahead):
    clock, budget = Clock(MIDNIGHT), 0.08
    config = configure(TEN_BIDS | {"daily_budget": budget})
    with Bidder.open(config, clock=clock.now, timer=clock.timer) as bidder:
        exchange = Exchange.of(bidder, clock, QUIET)
        _, second = (play_day(exchange, clock, 1500, curve, steps=240) for _ in range(2))
    assert 0.9 < sum(second) / UNIT / budget <= 1
    assert sum(second[hours]) / sum(second) == pytest.approx(sum(curve[hours]) / sum(curve), abs=ahead)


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


def test_a_win_that_format_1_booked_as_spend_is_billed_once(configure, open_bidder):
    saved, data = Path(__file__).parent / "saved", configure().data
    data.mkdir()
    shutil.copy(saved / "wins-format-1.sqlite", data / "bids.sqlite")
    bidder = open_bidder()
    assert (today(bidder)["spend"], today(bidder)["impressions"]) == (0.0004, 2)
    assert today(bidder)["held"] == pytest.approx(3 * COST - 0.0004)
    for url in (saved / "wins-format-1.txt").read_text().split() * 2:
        bidder.notify(url)
    assert today(bidder) | {"spend": 0.0006, "held": 6e-6, "wins": 2, "impressions": 2} == today(bidder)
