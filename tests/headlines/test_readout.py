import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.headlines import read_out
from clickworth.headlines.experiments.running import RunningTest
from clickworth.headlines.experiments.stopping import beaten_by, split_state


def table(*counts, **more):
    impressions, clicks = zip(*counts, strict=True)
    names = [chr(65 + n) for n in range(len(counts))]
    return pl.DataFrame({"headline": names, "impressions": impressions, "clicks": clicks} | more)


def read(*counts, **more):
    return read_out(table(*counts, **more), prior=False).arms.sort("headline")


def running(impressions, clicks):
    return RunningTest("1", None, ["A", "B"], np.array([impressions], float), np.array([clicks], float), None)


@pytest.mark.parametrize(
    ("counts", "verdicts"),
    [
        ([(10_000, 300), (10_000, 150)], ["winner", "loser"]),
        ([(1000, 22), (1000, 15)], ["keep going"] * 2),
        ([(500, 0), (500, 0)], ["too early"] * 2),
        ([(0, 0), (0, 0)], ["too early"] * 2),
        ([(1, 1), (5000, 60)], ["keep going"] * 2),
        ([(10_000, 300), (10_000, 150), (0, 0)], ["keep going"] * 3),
        ([(20_000_000, 400_000), (20_000_000, 400_300)], ["no real difference"] * 2),
        ([(10**6, 20_000), (10**6, 20_050), (10**6, 9000)], ["no real difference"] * 2 + ["loser"]),
        ([(9500, 190), (500, 60)], ["needs periods"] * 2),
        ([(100, 5)], ["nothing to compare"]),
    ],
)
def test_verdicts(counts, verdicts):
    assert read(*counts)["verdict"].to_list() == verdicts


def test_large_counts_give_the_textbook_figures():
    arms = read_out(table((100_000, 2100), (100_000, 2000)), prior=False, dispersion=1).arms
    figures = arms.select("chance_best", "lift", "lift_low", "lift_high").row(0)
    assert figures == pytest.approx((0.943, 0.05, -0.012, 0.116), abs=0.008)
    assert arms["expected_loss"].to_list() == pytest.approx([0.001, 0.048], abs=0.002)


def test_allowing_for_extra_noise_makes_it_less_sure():
    assert read((100_000, 2100), (100_000, 2000))["chance_best"][0] == pytest.approx(0.88, abs=0.01)


def test_a_huge_difference_is_not_shrunk_away():
    best = read((400, 200), (400, 40)).row(0, named=True)
    assert best["lift_low"] < 4 < best["lift_high"]


def test_the_prior_steers_early_traffic_and_counts_overrule_it(fitted):
    names = ["Blue kettles Sale", "Blue kettles Guide"]
    early = read_out(table((0, 0), (0, 0), headline=names), model=fitted).arms
    assert early["headline"][0] == names[0] and 0.8 < early["next_share"][0] <= 0.95
    late = read_out(table((50_000, 500), (50_000, 1000), headline=names), model=fitted).arms
    assert late.select("headline", "verdict", "next_share").row(0) == (names[1], "winner", 1)


@pytest.mark.parametrize(
    ("impressions", "plan", "state"),
    [
        ((10_000, 10_090), None, "ok"),
        ((10_000, 11_000), None, "suspect"),
        ((95_000, 5000), None, "not checked"),
        ((95_100, 4950), (95, 5), "ok"),
        ((90_000, 10_000), (0.95, 0.05), "broken"),
        ((10_000, 10_000, 0), None, "ok"),
        ((10_000, 10_000, 0), (1, 1, 1), "ok"),
    ],
)
def test_split(impressions, plan, state):
    arms = read(*((n, n // 50) for n in impressions), **({"planned_share": plan} if plan else {}))
    assert set(arms["split"]) == {state}
    assert ("check the split" in arms["verdict"]) == (state in ("suspect", "broken"))


def test_a_shifting_split_does_not_fake_a_winner():
    counts = [(9000, 450), (1000, 50), (1000, 10), (9000, 90)]
    arms = read(*counts, headline=list("ABAB"), day=["Mon", "Mon", "Tue", "Tue"])
    assert arms["chance_best"][0] == pytest.approx(0.5, abs=0.05)
    assert set(arms["verdict"]) == {"keep going"}


def test_arms_that_swing_from_day_to_day_need_more_evidence():
    def verdict(clicks_of_a):
        counts = [(10_000, clicks) for a in clicks_of_a for clicks in (a, 200)]
        return read(*counts, headline=list("AB") * 8, day=np.repeat(range(8), 2))["verdict"][0]

    assert (verdict([250] * 8), verdict([420, 80] * 4)) == ("winner", "keep going")


def test_the_dates_on_which_arms_were_made_are_no_periods():
    assert read((10_000, 300), (10_000, 150), date=["2026-05-01", "2026-05-02"])["verdict"][0] == "winner"


def by_day(counts, days, **options):
    frame = table(*counts, headline=list("AB") * len(days), day=np.repeat(days, 2))
    return read_out(frame, prior=False, **options).arms.sort("headline")


@pytest.mark.parametrize(
    "days",
    [range(1, 13), range(20, 24), range(9, 12)],
    ids=["from the start", "late", "three"],
)
@pytest.mark.parametrize("name", ["{}", "Day {}", "2026-03-{:02}", "{} March 2026"])
def test_running_totals_are_not_added_up(days, name):
    counts = [(1000 * day, clicks * day) for day in days for clicks in (20, 24)]
    arms = by_day(counts[::-1], [name.format(day) for day in days][::-1])
    assert arms["impressions", "clicks"].rows() == [counts[-1], counts[-2]]


def test_a_ramp_adds_up_and_the_user_has_the_last_word():
    sizes = (100, 500, 2500, 10_000, 50_000)
    counts = [(size, size // 50) for size in sizes for _ in "AB"]
    assert by_day(counts, range(5))["impressions"][0] == sum(sizes)
    assert by_day(counts, range(5), cumulative=True)["impressions"][0] == sizes[-1]


def test_rising_traffic_with_the_noise_of_separate_days_adds_up():
    counts = [(10_000, 290), (10_000, 310), (10_400, 335), (10_400, 312), (10_900, 337), (10_900, 360)]
    assert by_day(counts, range(3))["impressions"][0] == 31_300


def test_rows_that_may_be_running_totals_get_no_winner_that_only_adding_up_gives():
    counts = [(4000, 150), (4000, 100), (9000, 335), (9000, 240)]
    assert by_day(counts, [1, 2])["verdict"][0] == "check the totals"
    assert by_day(counts, [1, 2], cumulative=False)["verdict"][0] == "winner"


def test_totals_pasted_below_each_other_are_not_added_up():
    counts = [(1000 * day, clicks * day) for day in range(8, 12) for clicks in (20, 24)]
    assert read(*counts, headline=list("AB") * 4)["clicks"].to_list() == [220, 264]


@pytest.mark.parametrize("final", [False, True])
def test_uneven_totals_get_no_winner_until_the_split_is_explained(final):
    counts = [(90_000, 3600), (30_000, 600)]
    [test] = read_out(table(*counts), prior=False, final=final).tests
    assert (test.verdict, test.stop, test.use) == ("needs periods", False, None)
    assert read_out(table(*counts, planned_share=[3, 1]), prior=False, final=final).tests[0].use == "A"


def test_following_next_share_and_giving_totals_crowns_neither_of_two_equal_headlines():
    luck = np.random.default_rng(0)
    for _ in range(10):
        counts, shares = np.zeros((2, 2), int), [0.5, 0.5]
        for rate in np.linspace(0.06, 0.01, 8):
            shown = luck.multinomial(20_000, shares)
            counts += np.stack([shown, luck.binomial(shown, rate)], axis=1)
            arms = read(*counts.tolist())
            assert "winner" not in arms["verdict"]
            shares = arms["next_share"].to_numpy()


@pytest.mark.parametrize(
    ("rates", "least", "most"),
    [((0.039, 0.03, 0.03, 0.03, 0.03), 0.7, 1), ((0.03,) * 5, 0, 0.05), ((0.03, 0.03), 0, 0.05)],
)
def test_one_look_at_a_finished_test_finds_real_winners_and_few_false_ones(rates, least, most):
    clicks = np.random.default_rng(0).binomial(10_000, rates, (150, len(rates)))
    frame = pl.concat(table(*((10_000, n) for n in row), test_id=str(t)) for t, row in enumerate(clicks))
    tests = read_out(frame, prior=False, final=True).tests
    assert least <= np.mean([test.verdict == "winner" for test in tests]) <= most


def test_a_finished_test_names_its_losers_and_leaves_out_what_it_never_showed():
    def verdicts(*counts):
        return read_out(table(*counts), prior=False, final=True).arms.sort("headline")["verdict"].to_list()

    assert verdicts((9000, 400), (9000, 390), (9000, 200)) == ["inconclusive", "inconclusive", "loser"]
    assert verdicts((9000, 400), (9000, 200), (0, 0)) == ["winner", "loser", "too early"]


def test_a_running_test_is_told_how_much_traffic_brings_its_verdict():
    [test] = read_out(table((10_000, 360), (10_000, 300)), prior=False).tests
    assert f"{test.more_impressions:,} more impressions" in test.advice and not test.stop
    for share, verdict in ((0.1, "keep going"), (1, "winner")):
        size = 10_000 + int(test.more_impressions * share / 2)
        assert read((size, int(size * 0.036)), (size, int(size * 0.03)))["verdict"][0] == verdict


def test_the_click_winner_can_lose_on_sales():
    frame = table((90_000, 3000), (90_000, 2000), Purchases=[100, 300], revenue=[9000, 30_000])
    clicks = read_out(frame, prior=False)
    assert clicks.arms["headline", "conversions", "revenue"].row(0) == ("A", 100, 9000)
    conversions, revenue = clicks.tests[0].warnings
    assert "loses on conversions: 67% less" in conversions and "loses on revenue: 70% less" in revenue
    for metric in ("conversions", "revenue"):
        [test] = read_out(frame, metric=metric).tests
        assert (test.use, test.warnings) == ("B", ())


def test_revenue_from_few_orders_decides_nothing_in_any_currency():
    for unit in (1, 1000):
        frame = table((9000, 300), (9000, 300), orders=[22, 20], revenue=[3000 * unit, 2000 * unit])
        assert read_out(frame, metric="revenue", final=True).tests[0].verdict == "inconclusive"
    with pytest.raises(ClickworthError, match="needs a column of conversions"):
        read_out(frame.drop("orders"), metric="revenue")


def test_it_says_when_the_prior_overrules_the_counts(fitted):
    names = ["Blue kettles Sale", "Blue kettles Guide"]
    for counts, overrules in (([(500, 9), (500, 11)], True), ([(500, 11), (500, 9)], False)):
        [test] = read_out(table(*counts, headline=names), model=fitted).tests
        assert (test.leader, test.prior_overrules, bool(test.warnings)) == (names[0], overrules, overrules)


def test_labels_and_foreign_headlines_get_no_prior_whatever_the_other_tests_hold():
    english = ["She Opened The Door And Couldn't Believe It", "Committee Publishes Annual Report"]
    names = ["Control", "Variant B", *english, "Она открыла дверь", "Комитет опубликовал отчёт"]
    arms = read_out(table(*[(0, 0)] * 6, headline=names, test_id=list("112233"))).arms
    assert arms.filter(pl.col("chance_best") != 0.5)["headline"].to_list() == english
    assert read_out(table((0, 0), (0, 0))).arms["chance_best"].to_list() == [0.5, 0.5]


def test_an_odd_space_makes_no_new_arm_but_markup_does():
    arms = read(*[(100, 1)] * 3, headline=["Oak\xa0desks", "Oak desks", "<b>Oak desks</b>"])
    assert arms["headline", "impressions"].rows() == [("<b>Oak desks</b>", 100), ("Oak desks", 200)]


def test_impossible_counts_name_their_row():
    with pytest.raises(ClickworthError, match=r"row 2.*more clicks than impressions"):
        read((100, 1), (10, 12))


@pytest.mark.parametrize("batch", [(500, 500), (950, 50)])
def test_identical_arms_rarely_get_a_winner_or_a_split_alarm_however_often_checked(batch):
    luck, prior, winners, alarms = np.random.default_rng(0), np.array([0.2, -0.2]), 0, 0
    for _ in range(100):
        shown = luck.multinomial(1000, np.array(batch) / 1000, size=30)
        clicked = luck.negative_binomial(shown * 0.02 / 0.8, 1 / 1.8)  # 1.8 times the usual variance
        looks = [running(*look) for look in zip(shown.cumsum(axis=0), clicked.cumsum(axis=0), strict=True)]
        winners += any(beaten_by(arm, look, prior, 0.25, 1.8).any() for look in looks for arm in (0, 1))
        alarms += any(split_state(look) == "suspect" for look in looks[::5])
    assert winners <= 5 and alarms <= 1


@given(st.lists(st.tuples(st.integers(0, 10**9), st.floats(0, 1)), min_size=2, max_size=6))
def test_any_counts_give_finite_shares_whatever_the_row_order(arms):
    frame = table(*((shown, int(shown * rate)) for shown, rate in arms))
    result = read_out(frame, prior=False).arms
    assert np.isfinite(result.select(pl.col(pl.Float64)).to_numpy()).all()
    assert result.select("chance_best", "next_share").sum().row(0) == pytest.approx((1, 1))
    assert result.equals(read_out(frame.reverse(), prior=False).arms)
