import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.campaign.budget.bids import BidTerms, set_bids
from clickworth.campaign.budget.market import Market
from clickworth.campaign.plan import PlannedKeyword
from clickworth.errors import ClickworthError


@pytest.fixture(scope="module")
def bid():
    def run(prices, volumes=None, currency="USD", conversion_value=0, conversion_rate=0, **options):
        keywords = [
            PlannedKeyword("desk", origin="page", volume=volume).priced(
                {"cpc": cpc, "low": cpc / 2, "high": cpc * 2, "source": "paid"}, currency
            )
            for cpc, volume in itertools.zip_longest(prices, volumes or [])
        ]
        return set_bids(
            keywords, BidTerms(currency, break_even=conversion_value * conversion_rate or None, **options)
        )

    return run


def bids(bidding):
    return [keyword.bid for keyword in bidding.keywords]


def test_the_bid_is_the_likely_price_but_one_wild_estimate_is_capped(bid):
    bidding = bid([1, 2, 90], budget=100)
    assert bids(bidding) == [1, 2, 6]
    assert [keyword.limited_by for keyword in bidding.keywords] == [None, None, "max_cpc"]
    assert bids(bid([90], budget=100)) == [25]
    assert bids(bid([1, 2, 90], budget=100, max_cpc=50, bid_scale=1.5)) == [1.5, 3, 50]


def test_keywords_that_cannot_pay_are_marked_and_hopeless_ones_paused(bid):
    keywords = bid([1, 2, 9], conversion_value=60, conversion_rate=0.02).keywords
    assert [(k.bid, k.cannot_pay, k.paused) for k in keywords] == [
        (1, False, False),
        (1.2, True, False),
        (1.2, True, True),
    ]


def test_yen_have_no_cents(bid):
    assert bids(bid([120.4, 99.6], currency="JPY")) == [120, 100]


def test_a_limit_below_a_cent_is_refused(bid):
    with pytest.raises(ClickworthError, match="smallest possible bid"):
        bid([1], conversion_value=0.1, conversion_rate=0.01)


def test_a_tight_budget_goes_to_the_cheap_clicks(bid):
    cheap, dear = bid([0.5, 5], [50_000, 50_000], budget=10, max_cpc=9).keywords
    assert (cheap.paused, dear.paused, dear.limited_by) == (False, False, "budget")
    assert dear.bid == 1.5


def test_an_ample_budget_is_not_forecast_to_be_spent(bid):
    forecast = bid([2], [3040], budget=500).forecast
    # 100 searches a day, half of them won, 5% of those clicked, at 80% of the bid.
    assert forecast.outcome.clicks == pytest.approx(2.5, rel=0.15)
    assert forecast.outcome.spend == pytest.approx(4, rel=0.15)


def test_a_few_small_volumes_do_not_pass_for_the_whole_campaign(bid):
    forecast = bid([2, 2, 2, 2], [30], budget=50).forecast
    assert (forecast.curve, forecast.outcome.low > 20) == ((), True)


def test_a_conversion_value_lowers_bids_to_leave_a_profit_even_without_a_budget(bid):
    assert bids(bid([1], [500], conversion_value=50, conversion_rate=0.02))[0] < 0.8


@given(
    st.lists(st.tuples(st.floats(0.5, 20), st.integers(0, 10**5)), min_size=1, max_size=6), st.floats(1, 9)
)
def test_a_budget_above_the_assumed_one_pauses_nothing_and_lowers_no_bid(bid, rows, factor):
    assumed = bid(*zip(*rows, strict=True))
    raised = bid(*zip(*rows, strict=True), budget=assumed.budget * factor, max_cpc=assumed.max_cpc)
    assert not any(keyword.paused for keyword in raised.keywords)
    assert all(new >= old for old, new in zip(bids(assumed), bids(raised), strict=True))


def test_a_higher_bid_scale_does_not_buy_fewer_clicks(bid):
    market = {"prices": [1, 2.7], "volumes": [3000, 90_000], "budget": 20, "max_cpc": 20}
    assert bids(bid(**market, bid_scale=3))[1] == pytest.approx(bids(bid(**market))[1], abs=0.15)


def test_no_volume_is_invented(bid):
    bidding = bid([2, 2], budget=20)
    assert (bidding.forecast.keywords_with_volume, bidding.forecast.curve) == (0, ())
    assert [keyword.volume for keyword in bidding.keywords] == [None, None]


@pytest.mark.parametrize("value", [None, 3.0])
def test_the_chosen_bids_match_an_exhaustive_search(value):
    prices, volumes = np.array([1.0, 1.6, 2.5]), np.array([9000.0, 20000, 30000])
    market = Market(prices, prices, prices, volumes)

    def gain(bids):
        clicks = volumes * bids**2 / (bids**2 + prices**2)
        return clicks @ (np.ones(3) if value is None else value - 0.8 * bids)

    chosen = market.best_bids(0.3 * prices, prices, 20, value)
    others = (prices * shares for shares in itertools.product(np.linspace(0.3, 1, 15), repeat=3))
    assert market.spend(chosen) == pytest.approx(20, rel=0.05)
    assert gain(chosen) >= max(gain(bids) for bids in others if market.spend(bids) <= market.spend(chosen))


@given(
    st.lists(st.tuples(st.floats(0.01, 200), st.none() | st.integers(0, 10**6)), min_size=1, max_size=6),
    st.floats(1, 1000),
    st.floats(0.1, 5),
    st.floats(1, 500),
)
def test_no_bid_passes_a_limit_and_no_forecast_the_budget(bid, rows, budget, scale, value):
    prices, volumes = zip(*rows, strict=True)
    bidding = bid(
        prices, volumes, budget=budget, bid_scale=scale, conversion_value=value, conversion_rate=0.033
    )
    assert all(0 < amount <= min(bidding.max_cpc, value * 0.033 + 1e-7) for amount in bids(bidding))
    for outcome in (bidding.forecast.outcome, *bidding.forecast.curve):
        assert outcome.spend <= outcome.budget
        assert outcome.low <= outcome.clicks <= outcome.high
