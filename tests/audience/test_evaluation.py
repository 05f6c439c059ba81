from datetime import datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clickworth import AudienceIndex, ClickworthError
from clickworth.audience.evaluation.gains import Standing, summarise
from clickworth.pages import Page, read_page

FARMERS = [f"tractors-{number:02}" for number in range(10)]
COFFEE_DRINKERS = [f"coffee-{number:02}" for number in range(10)]
LATER = datetime(2025, 6, 1)


def shares(evaluation):
    return dict(evaluation.table["method", "share"].rows())


def test_figures_of_a_worked_example():
    """Of 100 users, converters stand first, among ten tied after the fifth, and nowhere."""
    places = np.array([[0, 5, np.inf, np.inf], [1, 10, 1, 1]])
    table = summarise("x", [], [Standing(100, {"ours": places})], ["10%"]).table
    ours, random = table.to_dicts()
    assert (ours["users"], ours["converters"], ours["share"], ours["lift"]) == (10, 4, 0.375, 3.75)
    assert (ours["low"], ours["high"]) == pytest.approx((0.0919, 0.7806), abs=1e-3)
    assert (random["method"], random["share"], random["lift"]) == ("random users", 0.1, 1)


def test_each_method_stands_beside_the_baselines(built, landing):
    keywords = {"wrong": lambda page: ["espresso"]}
    evaluation = built.evaluate(landing, [*FARMERS, "stranger"], size=[25], keywords=keywords)
    assert shares(evaluation) == pytest.approx(
        {"default": 1, "wrong": 0, "most active users": 20 / 100, "random users": 25 / 105}, abs=1e-3
    )
    assert "1 of 11 converters have no other visit" in " ".join(map(str, evaluation.notes))


@pytest.mark.parametrize("known_by", ["address", "text"])
def test_visits_to_the_landing_page_do_not_leak_in(index, landing, known_by):
    page = read_page(landing)
    given = page if known_by == "address" else Page("saved copy", f"{page.title} {page.text}")
    before = index.evaluate(given, COFFEE_DRINKERS, start="2026-01-01").table
    urls = [page.url, f"{page.url}?variant=b", "/tractors", "/tractors?variant=b"]
    index.add(page, [{"user_id": u, "url": url, "time": LATER} for u in COFFEE_DRINKERS for url in urls])
    assert_frame_equal(index.evaluate(given, COFFEE_DRINKERS, start="2026-01-01").table, before)


def test_the_landing_page_under_many_addresses_does_not_leak_in(index, landing):
    page = read_page(landing)
    before = index.evaluate(page, COFFEE_DRINKERS, start="2026-01-01").table
    copies = [
        {"url": f"mirror.example/{user}", "text": page.text, "title": page.title} for user in COFFEE_DRINKERS
    ]
    index.add(copies, [{"user_id": u, "url": f"mirror.example/{u}", "time": LATER} for u in COFFEE_DRINKERS])
    assert_frame_equal(index.evaluate(page, COFFEE_DRINKERS, start="2026-01-01").table, before)


def test_a_landing_page_that_the_log_does_not_show_is_noted(built):
    assert "no visit to the landing page" in str(built.evaluate(Page("p", "tractor"), FARMERS).notes)


def test_the_landing_page_is_neither_held_out_nor_evidence(index, landing):
    before = index.evaluate(landing, size="30%").table
    index.add(landing, [{"user_id": u, "url": "dealer.example/tractors"} for u in FARMERS + COFFEE_DRINKERS])
    after = index.evaluate(landing, size="30%").table
    assert_frame_equal(after.select("method", "converters"), before.select("method", "converters"))


def test_a_held_out_page_takes_its_copies_with_it(tmp_path):
    """Visits are random, so nothing can be foreseen but through the twin that each page's visitors saw."""
    random, twins = np.random.default_rng(0), ("a.com", "b.com")
    pages = [{"url": f"{site}/{n}", "text": f"w{n}x v{n}x"} for n in range(40) for site in twins]
    visits = [
        {"user_id": f"u{user}", "url": f"{site}/{n}"}
        for user in range(200)
        for n in random.permutation(40)[:4]
        for site in twins
    ]
    index = AudienceIndex(tmp_path)
    index.add(pages, visits)
    assert shares(index.evaluate(size="20%"))["default"] < 0.3


@pytest.mark.parametrize("stated", [True, False])
def test_visits_after_the_start_do_not_leak_in(index, landing, stated):
    before = index.evaluate(landing, COFFEE_DRINKERS).table
    late = [(user, f"tractors0.example/{n}") for user in COFFEE_DRINKERS for n in (0, 2, 4, 6)]
    index.add(visits=[{"user_id": user, "url": url, "time": LATER} for user, url in late])
    index.add(visits=[{"user_id": user, "url": "tractors1.example/1"} for user in COFFEE_DRINKERS])
    converters = pl.DataFrame({"user_id": COFFEE_DRINKERS, **({} if stated else {"timestamp": LATER})})
    assert_frame_equal(index.evaluate(landing, converters, start=LATER if stated else None).table, before)


def test_without_converters_pages_are_held_out(built, landing):
    for evaluation in (built.evaluate(size=["30%"]), built.evaluate(landing, size=["30%"])):
        assert "held-out pages" in evaluation.subject
        assert shares(evaluation)["default"] > 0.7 > 0.5 > shares(evaluation)["most active users"]


@pytest.mark.parametrize(
    ("converters", "start", "message"),
    [
        (["stranger"], None, "same user ids"),
        (FARMERS, "2020-01-01", "no visit with a time before 2020-01-01"),
    ],
)
def test_nothing_to_measure_is_an_error(built, landing, converters, start, message):
    with pytest.raises(ClickworthError, match=message):
        built.evaluate(landing, converters, start=start)


def test_the_figures_follow_the_filters(built, landing):
    def captured(**filters):
        return shares(built.evaluate(landing, FARMERS, size=25, **filters))["default"]

    assert (captured(), captured(opt_out=FARMERS[:4])) == (1, 0.6)


def test_held_out_pages_are_judged_by_later_visits_alone(tmp_path):
    """Everyone leaves their first topic for the next, so past likeness foresees nothing."""
    topics, random = ["tractor", "espresso", "guitar", "marathon"], np.random.default_rng(0)
    pages = [{"url": f"{t}.example/{n}", "text": f"{t} w{t}{n}"} for t in topics for n in range(10)]
    visits = [
        {"user_id": f"u{user}", "url": f"{topics[(user + step) % 4]}.example/{n}", "time": time}
        for user in range(400)
        for step, count, time in ((0, 4, datetime(2025, 1, 1, user % 24)), (1, 1, LATER))
        for n in random.permutation(10)[:count]
    ]
    index = AudienceIndex(tmp_path)
    index.add(pages, visits)
    evaluation = index.evaluate(size="25%")
    assert "visits before" in str(evaluation.notes)
    assert shares(evaluation)["default"] < 0.4


def test_a_notebook_shows_the_chart_and_gets_a_pandas_frame(built, landing):
    evaluation = built.evaluate(landing, FARMERS, size=25)
    assert "svg" in evaluation._repr_html_()
    assert evaluation.to_pandas()["share"].tolist() == evaluation.table["share"].to_list()
