import math
from collections import deque

import numpy as np
import pytest
from exchange import UNIT, Exchange, Habits, campaign
from hypothesis import given
from hypothesis import strategies as st

from clickworth.bidding.pricing.pacing import Pacer


def play_day(times, share, workers=1, delay=0.0, restart_at=2.0):
    """A synthetic day whose budget is `share` of all that is worth buying: spend so far, and the pacers."""
    random = np.random.default_rng(0)
    values, prices = 2 * random.lognormal(0, 0.6, len(times)), random.lognormal(0, 0.7, len(times))
    budget = left = in_ledger = prices[prices <= values].sum() * share
    pacers, notices, spent = [Pacer() for _ in range(workers)], deque(), []
    for row, (now, value, price) in enumerate(zip(times.tolist(), values, prices, strict=True)):
        while notices and notices[0][0] < now:
            in_ledger -= notices.popleft()[1]
        if now > restart_at:
            pacers[0], restart_at = Pacer(), 2.0
        if price <= min(value * pacers[row % workers].pace(in_ledger, 1 - now, in_ledger - left), left):
            left -= price
            notices.append((now + delay, price))
        spent.append(1 - left / budget)
    return np.array(spent), pacers


EVEN = np.linspace(0, 1, 20_000, endpoint=False)


@pytest.mark.parametrize("day_left", [1, 0.4, 1e-6, 0])
def test_the_first_bid_is_the_full_value_at_any_hour(day_left):
    assert Pacer().pace(50, day_left) == 1


def test_one_small_win_barely_moves_the_bid():
    pacer = Pacer()
    pacer.pace(50, 0.5)
    assert 0.9 < pacer.pace(49.998, 0.5) < 1


@pytest.mark.parametrize("share", [0.5, 0.02])
def test_spend_follows_the_clock(share):
    spent, _ = play_day(EVEN, share)
    assert np.abs(spent - EVEN).max() < 0.06
    assert spent[-1] > 0.99


def test_a_budget_that_cannot_be_spent_never_lifts_a_bid_above_its_value():
    spent, (pacer,) = play_day(EVEN, 4)
    assert pacer.multiplier == 1
    assert spent[-1] == pytest.approx(0.25, abs=0.001)


def test_workers_with_late_notices_uneven_traffic_and_a_restart_keep_pace():
    random = np.random.default_rng(1)
    times = EVEN[random.random(len(EVEN)) < (1 - 0.8 * np.cos(2 * np.pi * (EVEN - 0.15))) / 2]
    spent, _ = play_day(times, 0.1, workers=4, delay=30 / 86_400, restart_at=0.5)
    assert np.abs(spent - times).max() < 0.1
    assert spent[-1] > 0.98


def test_a_start_in_the_evening_spreads_the_budget_over_the_evening():
    times = 0.75 + EVEN / 4
    spent, _ = play_day(times, 0.1)
    assert np.abs(spent - EVEN).max() < 0.05


def test_bidding_recovers_from_a_burst_of_wins():
    pacer = Pacer()
    pacer.pace(100, 1)
    assert pacer.pace(80, 1) < 0.001
    assert max(pacer.pace(80, 1 - minute / 1440) for minute in range(360)) > 0.5


def test_many_short_steps_end_where_one_long_step_does():
    often, seldom = Pacer(), Pacer()
    for step in range(101):
        often.pace(100 - step / 100, 1)
    seldom.pace(100, 1)
    assert seldom.pace(99, 1) == pytest.approx(often.multiplier)


def test_a_clock_that_is_set_back_neither_resets_nor_stops_the_pacer():
    pacer = Pacer()
    pacer.pace(100, 0.5)
    lowered = pacer.pace(99, 0.5)
    assert pacer.pace(99, 0.55) == lowered < 0.1
    assert pacer.pace(98, 0.55) < lowered / 2


def test_notices_that_come_half_an_hour_late_do_not_cost_the_day():
    spent, _ = play_day(EVEN, 0.01, delay=1 / 48)
    assert spent[len(EVEN) // 24] < 0.3
    assert spent[-1] > 0.95


def test_money_at_stake_slows_only_the_start_and_never_the_first_bid():
    pacer = Pacer()
    assert pacer.pace(100, 1, at_stake=40) == pacer.pace(100, 1, at_stake=44) == 1
    assert pacer.pace(100, 1, at_stake=55) < 0.01
    assert pacer.pace(100, 0.9, at_stake=100) == 1


@pytest.mark.parametrize("habits", [Habits(late=1), Habits(untold=1, tells_losses=False)])
@pytest.mark.usefixtures("paced_at_once")
def test_a_bidder_in_heavy_traffic_keeps_its_budget_until_notices_come(open_bidder, clock, habits):
    bidder = open_bidder(campaign(daily_budget=0.1))
    exchange = Exchange.of(bidder, clock, habits)
    for second in range(400):
        clock.elapsed = second
        exchange.deliver()
        exchange.auction()
    assert 0 < exchange.charged.total() / UNIT < 0.02


def test_no_money_means_no_bid():
    assert Pacer().pace(0, 0.5) == 0


@given(st.lists(st.tuples(st.integers(-5, 10**15), st.floats(0, 1), st.integers(0, 10**15))))
def test_any_sequence_gives_a_multiplier_from_0_to_1(calls):
    pacer = Pacer()
    for money_left, *rest in calls:
        multiplier = pacer.pace(money_left, *rest)
        assert math.isfinite(multiplier)
        assert 0 < multiplier <= 1 if money_left > 0 else multiplier == 0
