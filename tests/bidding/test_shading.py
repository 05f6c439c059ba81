import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.bidding.pricing.shading import Shader


def usual_bid(shader, prices, heard=1):
    """The median late bid for a value of 2.5, when one win in `heard` reaches this worker."""
    bids = []
    for row, price in enumerate(prices):
        bid, choice = shader.shade(2.5)
        shader.sent(choice)
        if bid >= price and row % heard == 0:
            shader.won(choice)
        bids.append(bid)
    return np.median(bids[-len(bids) // 4 :])


def market(level, rows=20_000):
    return level * np.random.default_rng(0).lognormal(0, 0.05, rows)


@pytest.mark.parametrize("heard", [1, 5])
@pytest.mark.parametrize(("level", "best"), [(0.4, 0.5), (1.1, 1.25), (1.9, 2.0)])
def test_bids_settle_just_above_the_market(level, best, heard):
    assert usual_bid(Shader(), market(level), heard) == pytest.approx(best)


def test_bids_follow_a_market_that_gets_dearer():
    shader = Shader()
    usual_bid(shader, market(0.4))
    assert usual_bid(shader, market(1.1, 60_000)) == pytest.approx(1.25)


def test_early_bids_are_repeatable():
    shader = Shader()
    assert usual_bid(shader, [9] * 500) == shader.shade(2.5)[0] == pytest.approx(1.5)


@given(st.floats(0, 1e12), st.floats(0, 1))
def test_a_bid_lies_between_floor_and_value(value, part):
    shader = Shader()
    bid, choice = shader.shade(value, value * part)
    assert value * part <= bid <= value
    assert choice >= 0
    shader.won(choice)  # which would fail for a choice that names no band
