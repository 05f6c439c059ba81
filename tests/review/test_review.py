import csv
import io
import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth import ClickworthError, review_account, write_review
from clickworth.cli.main import main
from clickworth.platforms.matching import blocks
from clickworth.review.files import import_files
from clickworth.review.report import review_report
from clickworth.synthetic.account import editor_export, search_terms_report

TERM = ["Search term", "Clicks", "Cost", "Conversions"]
KEYWORD = ["Keyword", "Max. CPC", "Clicks", "Cost", "Conversions", "Conv. value"]
GOOD = [(f"{wood} desk", 300, 300.0, 15.0) for wood in ("oak", "pine", "walnut", "ash")]
JOBS = [(f"desk jobs {town}", 60, 60.0, 0.0) for town in ("leeds", "york", "hull", "bath", "derby")]
STEADY = [(f"{wood} desk", 1.2, 1000, 1000.0, 50.0, None) for wood in ("oak", "pine", "walnut", "ash")]


def frame(rows, headers=TERM, **same):
    place = {"Campaign": "Desks", "Ad group": "Wood"} | same
    table = pl.DataFrame(rows, schema=headers, orient="row")
    return table.with_columns(
        pl.lit(value).alias(name) for name, value in place.items() if name not in headers
    )


def keywords(rows, **same):
    return frame(rows, KEYWORD, **{"Match type": "Phrase match"} | same)


def export(*rows):
    return frame(rows, ["Campaign", "Ad group", "Keyword", "Criterion Type"])


def texts(review, *kinds):
    return [change.text for change in review.of_kind(*kinds)]


def lines(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))[1:]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("account")
    (folder / "terms.csv").write_bytes(search_terms_report(date(2026, 8, 30)))
    (folder / "editor.csv").write_bytes(editor_export())
    return [folder / "terms.csv", folder / "editor.csv"]


@pytest.fixture(scope="module")
def shop(files):
    return review_account(files)


def test_the_synthetic_accounts_faults_are_found(shop):
    assert {c.text for c in shop.of_kind("exclude") if c.match == "Phrase"} == {"used", "diy", "repair"}
    assert {"help desk jobs", "office chair yoga", "blood pressure monitor arm"} <= set(texts(shop, "check"))
    assert [(c.text, c.bid, c.new_bid) for c in shop.of_kind("lower")] == [("corner desk", 2.6, 1.82)]
    assert texts(shop, "raise") == ["wood standing desk"]
    assert texts(shop, "pause", "conflict", "duplicate") == ["gaming chair", "free", "standing desks"]


def test_the_backtest_learns_on_the_earlier_weeks(shop):
    assert shop.backtest.first_day == date(2026, 8, 3)
    trial = shop.backtest.negatives
    assert trial.low <= trial.lost <= trial.high < trial.saved


def test_totals_are_the_reports_own(shop, files):
    stated = {row[0]: row for row in csv.reader(files[0].read_text().splitlines()) if "Total" in row[0]}
    overview = shop.overview
    assert overview.total.cost == float(stated["Total: Account"][-3])
    assert overview.hidden.cost == float(stated["Total: Other search terms"][-3])
    assert shop.terms["cost"].sum() == pytest.approx(float(stated["Total: Search terms"][-3]))
    assert [period.label for period in overview.comparison] == [
        "17 Aug to 23 Aug 2026",
        "24 Aug to 30 Aug 2026",
    ]


def test_a_report_cut_short_is_noticed(files, tmp_path):
    rows = files[0].read_text().splitlines()
    (tmp_path / "cut.csv").write_text("\n".join(rows[:200] + rows[-3:]))
    assert "none of the report's totals" in review_account(tmp_path / "cut.csv").notes[0]


def test_each_report_is_held_to_its_own_total(files):
    other = frame([("teak table", 5, 9.0, 0.0), ("Total", 5, 9.0, 0.0)], Campaign=None)
    assert review_account([*files, other]).overview.cut_short == ()


def test_a_search_that_converted_in_an_overlapping_report_is_spared():
    def period(rows, first, last):
        return frame(rows, **{"Start date": date(2026, first, 1), "End date": date(2026, last, 28)})

    earlier, later = period([GOOD[0], ("desk for jobs", 9, 9.0, 2.0)], 5, 6), period(GOOD + JOBS, 6, 7)
    assert texts(review_account(later), "exclude") == ["jobs"]
    review = review_account([earlier, later])
    assert review.overview.total.cost == 1500
    assert "jobs" not in texts(review, "exclude", "check")


def test_a_zero_that_googles_api_leaves_out_is_a_zero(tmp_path):
    rows = [
        {"searchTermView": {"searchTerm": term}, "metrics": {"clicks": "9", "costMicros": "9000000", **won}}
        for term, won in (("oak desk", {"conversions": 2}), ("pine desk", {}))
    ]
    (tmp_path / "dump.json").write_text(json.dumps([{"results": rows}]))
    assert review_account(tmp_path / "dump.json").terms["conversions"].to_list() == [2, 0]


def test_a_report_without_rows_is_refused():
    with pytest.raises(ClickworthError, match="no search terms or keywords"):
        review_account(frame(GOOD).clear())


def test_under_ten_conversions_a_plain_loss_is_shown_but_not_imported():
    rows = [("desk", 3.0, 4000, 9597.0, 3.0, 871.0), ("oak desk", 1.5, 300, 400.0, 5.0, 2000.0)]
    review = review_account(keywords(rows))
    assert [(c.text, c.new_bid) for c in review.of_kind("lower")] == [("desk", 2.1)]
    assert review.chosen() == []


def test_ids_are_distinct_and_outlast_another_goal(shop, files):
    assert len({change.id for change in shop.changes}) == len(shop.changes)
    again = {change.id: change.text for change in review_account(files, target_cpa=40).changes}
    assert again[shop.of_kind("exclude")[0].id] == "used"
    assert again[shop.of_kind("lower")[0].id] == "corner desk"


def test_import_files_hold_only_what_is_chosen(shop):
    ids = [shop.of_kind(kind)[0].id for kind in ("lower", "check", "duplicate")]
    written = import_files(shop, ids)
    assert lines(written["negatives.csv"]) == [
        ["Desks", "", texts(shop, "check")[0], "Campaign Negative Exact"]
    ]
    assert lines(written["changes.csv"]) == [
        ["Desks", "Corner desks", "corner desk", "Phrase", "1.82", ""],
        ["Desks", "Solid wood", "standing desks", "Phrase", "", "Paused"],
    ]
    assert {row[2] for row in lines(import_files(shop)["negatives.csv"])} == set(texts(shop, "exclude"))
    with pytest.raises(ClickworthError, match="no change 'x'"):
        import_files(shop, ["x"])


def test_the_command_writes_the_files_and_spares_its_input(files, tmp_path, capsys):
    main_args = ["review", *map(str, files), "--target-roas", "4", "-o"]
    with pytest.raises(SystemExit, match="0"):
        main([*main_args, str(tmp_path)])
    assert "Other search terms" in capsys.readouterr().out
    contract = "term clicks cost conversions expected_conversions action reason".split()
    assert pl.read_csv(tmp_path / "terms.csv").columns[:7] == contract
    assert (tmp_path / "report.html").read_text().count("<svg") >= 5
    with pytest.raises(SystemExit, match="2"):
        main([*main_args, str(files[0].parent)])
    assert "would be replaced" in capsys.readouterr().err


def test_a_word_groups_small_searches_in_the_campaign():
    (change,) = review_account(frame(GOOD + JOBS)).of_kind("exclude")
    assert (change.text, change.match, change.cost, change.search_count) == ("jobs", "Phrase", 300, 5)
    assert change.places == (("google", "Desks", None),)


@pytest.mark.parametrize(
    "other",
    [
        frame([("job site desk", 10, 10.0, 1.0)]),
        export(("Other", "Site", "desk for job sites", "Phrase")),
        export(("Desks", None, "jobs", "Campaign Negative Broad")),
    ],
    ids=["a converting search", "a keyword elsewhere", "the same negative"],
)
def test_a_word_is_not_proposed_against(other):
    assert "jobs" not in texts(review_account([frame(GOOD + JOBS), other]), "exclude", "check")


def test_colours_and_a_few_dear_clicks_get_no_negative():
    black = [(term.replace("jobs", "black"), *rest) for term, *rest in JOBS]
    review = review_account(frame([*GOOD, *black, ("birch desk", 2, 200.0, 0.0)]))
    assert not {"black", "birch desk"} & set(texts(review, "exclude"))


def test_unknown_conversions_are_predicted_from_like_searches_and_are_no_waste():
    unknown = [("desk jobs ripon", 500, 500.0, None), ("beech desk", 500, 500.0, None)]
    rows = review_account(frame(GOOD + JOBS + unknown)).terms.rows_by_key("term", named=True, unique=True)
    job, beech = rows["desk jobs ripon"], rows["beech desk"]
    assert job["expected_conversions"] < 0.75 * beech["expected_conversions"]
    assert beech["action"] != "exclude" and beech["conversions"] is None
    assert beech["rate_low"] < 0.05 < beech["rate_high"]


@pytest.mark.parametrize(("first", "excluded"), [(0, ["teak desk"]), (50, [])])
def test_recent_days_without_conversions_are_no_waste(first, excluded):
    days = [date(2026, 6, 1) + timedelta(day) for day in range(60)]
    rows = [(term, 20, 20.0, float(day < days[50]), day) for day in days for term, *_ in GOOD]
    rows += [("teak desk", 40, 40.0, 0.0, day) for day in days[first : first + (10 if first else 50)]]
    assert texts(review_account(frame(rows, [*TERM, "Day"])), "exclude") == excluded


def test_under_ten_conversions_nothing_is_recommended():
    review = review_account(frame([("oak desk", 100, 100.0, 9.0), ("desk plans", 900, 900.0, 0.0)]))
    assert review.chosen() == []
    assert "fewer than 10" in review.verdict
    assert texts(review, "check") == ["desk plans"]


def test_searches_that_all_convert_alike_get_no_negatives():
    random = np.random.default_rng(0)
    clicks = random.integers(1, 120, 600).tolist()
    rows = [
        (f"w{i % 30} desk v{i // 30}", n, 2.0 * n, float(random.binomial(n, 0.04)))
        for i, n in enumerate(clicks)
    ]
    review = review_account(frame(rows))
    assert not review.backtest.beats_chance
    assert texts(review, "exclude") == []
    assert review.terms["expected_conversions"].sum() == pytest.approx(sum(row[3] for row in rows), rel=1e-3)


def test_off_offer_searches_come_by_cost_and_a_page_widens_the_offer():
    searches = ["car ac repair", "ac repair jobs", "furnace repair", "best ac repair prices"]
    rows = [(term, 3, 40.0 - at, 0.0) for at, term in enumerate(searches)]
    account = [
        frame(rows),
        export(*(("Desks", "Wood", f"ac {w}", "Phrase") for w in ("repair", "fix", "unit"))),
    ]
    assert texts(review_account(account), "check") == searches[:3]
    page = [{"id": "home", "text": "We repair every furnace and heat pump."}]
    assert texts(review_account(account, page=page), "check") == searches[:2]


def test_a_converting_search_joins_the_group_that_fits_it():
    searches = frame([*GOOD, ("office chair mesh", 100, 100.0, 9.0), ("desks oak", 90, 90.0, 9.0)])
    listed = [("Desks", "Wood", term, "Phrase") for term, *_ in GOOD] + [
        ("Desks", "Seats", "office chair", "Phrase")
    ]
    (change,) = review_account([searches, export(*listed)]).of_kind("add")
    assert (change.text, change.places[0].ad_group) == ("office chair mesh", "Seats")


@pytest.mark.parametrize(("target", "bid"), [(40, 1.5), (22, 1.1)])
def test_a_new_keyword_keeps_the_bid_that_won_its_clicks_if_it_is_worth_it(target, bid):
    listed = export(("Desks", "Wood", "desk", "Phrase")).with_columns(pl.lit(1.5).alias("Max CPC"))
    review = review_account([frame(GOOD, Keyword="desk"), listed], target_cpa=target)
    assert [change.new_bid for change in review.of_kind("add")] == pytest.approx([bid] * 4, abs=0.03)


def test_a_new_word_is_listed_only_if_its_searches_cost_enough_to_look_at():
    small = [
        ("zebra desk", 1, 0.2, 0.0),
        *((f"{wood} coffin", 1, 0.3, 0.0) for wood in ("oak", "pine", "ash")),
    ]
    assert texts(review_account(frame(GOOD + small)), "check") == ["coffin"]


def test_without_a_sign_of_the_offer_a_page_is_asked_for():
    assert any("Add a landing page" in note for note in review_account(frame(JOBS)).notes)


def test_a_conflict_is_among_the_ten_actions(shop):
    top = review_report(shop).partition("What matters most")[2].partition("Where the money went")[0]
    assert (top.count('class="tag '), top.count('class="tag conflict')) == (10, 1)


def test_conflicts_and_duplicates_respect_levels_and_match_types():
    review = review_account(
        export(
            ("A", "One", "free oak desk", "Phrase"),
            ("A", "Two", "oak desks free", "Phrase"),
            ("B", "One", "free oak desk", "Phrase"),
            ("A", "Two", "desks", "Negative Phrase"),
            ("A", "One", "free oak desk", "Negative Exact"),
            ("C", None, "oak", "Campaign Negative Broad"),
        )
    )
    assert [(c.kind, c.text, str(c.places[0])) for c in review.changes] == [
        ("conflict", "desks", "A › Two"),
        ("duplicate", "oak desks free", "A › Two"),
    ]
    assert review.chosen() == []


def test_a_keyword_that_earns_a_tenth_of_its_cost_is_lowered_by_the_largest_step():
    rows = [(*row[:5], 4000.0) for row in STEADY] + [("desk", 3.0, 4000, 9597.0, 12.0, 871.0)]
    assert [(c.text, c.new_bid) for c in review_account(keywords(rows)).of_kind("lower")] == [("desk", 2.1)]


@pytest.mark.parametrize(("target", "bids"), [(None, []), (10, [0.84] * 4), (40, [1.44] * 4)])
def test_bids_follow_the_target(target, bids):
    assert [change.new_bid for change in review_account(keywords(STEADY), target_cpa=target).changes] == bids


@pytest.mark.parametrize("state", [{"Bid strategy type": "Target CPA"}, {"Keyword status": "Paused"}])
def test_automatic_or_paused_keywords_get_no_bid(state):
    assert review_account(keywords(STEADY, **state), target_cpa=10).changes == ()


def test_a_bid_that_no_file_shows_is_not_written():
    review = review_account(keywords(STEADY).drop("Max. CPC"), target_cpa=10)
    assert len(review.of_kind("lower")) == 4
    assert lines(import_files(review)["changes.csv"]) == []
    assert "No import file can make 4 of these" in review.summary


def test_placeholder_values_are_no_revenue():
    assert review_account(keywords([(*row[:5], row[4]) for row in STEADY])).goal.cpa == 20


def test_users_text_stays_text(tmp_path):
    hostile = [("<script>alert(1)</script> desk", 300, 300.0, 0.0), ("=cmd()", 1, 1.0, 0.0)]
    review = review_account(frame(GOOD + JOBS + hostile, Campaign="=<i>Desks"))
    assert "<script" not in review_report(review) and "<i>" not in review_report(review)
    write_review(review, tmp_path)
    assert "'=cmd()" in (tmp_path / "terms.csv").read_text()
    assert lines((tmp_path / "negatives.csv").read_bytes()) == []


def test_amazons_products_stay_in_the_totals_and_get_no_change():
    products = [("b0zzzz1111", 500, 500.0, 0.0), ("b0zzzz2222", 50, 50.0, 9.0)]
    amazon = frame(GOOD + JOBS + products).rename({"Search term": "Customer Search Term"})
    review = review_account(amazon)
    assert review.overview.total.cost == 2050
    assert not any(change.text.startswith("b0") for change in review.changes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_cpa": 5, "target_roas": 2}, "not both"),
        ({"target_cpa": -1}, "above 0"),
        ({"target_roas": 3}, "needs the conversions' value"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ClickworthError, match=message):
        review_account(frame(GOOD), **options)


WORDS = st.sampled_from(["oak", "desk", "desks", "free", "job", "jobs", "for", "c++", "?", "机"])
SEARCH = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)
RESULT = st.tuples(
    st.sampled_from([None, 0, 1, 80, 400]),
    st.sampled_from([None, 0.0, 90.0, 500.0]),
    st.sampled_from([None, 0.0, 0.0, 0.4, 30.0]),
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(SEARCH, RESULT), min_size=1, max_size=25), SEARCH)
def test_no_negative_blocks_a_keyword_or_a_converting_search(searches, keyword):
    schema = dict(zip(TERM, [pl.String, pl.Int64, pl.Float64, pl.Float64], strict=True))
    report = frame([(term, *result) for term, result in searches], schema)
    review = review_account([report, export(("Desks", "Wood", keyword, "Phrase"))])
    protected = [keyword, *(term for term, result in searches if result[2])]
    for change in review.of_kind("exclude", "check"):
        assert not any(blocks(change.text, change.match, text) for text in protected)
    assert review.terms["cost"].sum() == pytest.approx(report["Cost"].sum())
    assert "Account review" in review_report(review)
