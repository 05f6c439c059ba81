import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.headlines import read_out
from clickworth.headlines.cleaning import clean, identity
from clickworth.headlines.history import History
from clickworth.headlines.ranking import read_headlines

ASSET_REPORT = """Asset details report
"1 May 2026 - 31 May 2026"
Asset status,Asset,Asset type,Campaign,Ad group,Performance,Impr.,Clicks
Enabled,{KeyWord:Oak Desks},Headline,Shop,Desks,Best,"1,200",60
Enabled,Desk Guide,Headline,Shop,Desks,Low,"1,000",10
Enabled,New Desks,Headline,Shop,Desks,Learning,0,0
Enabled,Solid oak delivered free.,Description,Shop,Desks,Good,900,80
Enabled,Desk Hire,Headline,Hire,Desks,Good,500,40
Total: Account, --, --, --, --, --,"3,600",190
"""


def orders(history):
    return {
        (history.headlines[a], history.headlines[b]) for a, b in history.decided["better", "worse"].rows()
    }


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("<b>Cats</b> &amp; <a href='x'>dogs</a>", "Cats & dogs"),
        ("It&amp;#39;s&nbsp;here<br/>now", "It's here now"),
        ("Why 3 < 5 and I <3 you > all", "Why 3 < 5 and I <3 you > all"),
        ("“Don’t”\u200b  go", '"Don\'t" go'),
    ],
)
def test_cleaning(raw, cleaned):
    assert clean(raw) == cleaned


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "test_id,headline,impressions,clicks\n1,Good,900,30\n1,<i>Bad</i>,1000,10\n"),
        ("a.csv", "Test;Title;Views;Clicks\n1;Good;1.000;30\n1;Bad;900;20\n"),
        ("a.csv", "winner,loser\nGood,Bad\n"),
        ("a.csv", "headline,won\nGood,TRUE\nBad,FALSE\n"),
        ("a.csv", "test,headline,result\n1,Good,Won\n1,Bad,Lost\n1,Open,\n"),
        ("a.csv", "headline,winner\nGood,1\nBad,0\n"),
        ("a.txt", "\ufeff__label__won Good\r\n\r\nBad __label__lost\r\n"),
        ("a.csv", "headline,winner,loser\nGood,1,0\nBad,0,1\n"),
        ("a.csv", "title,winner,loser\nThe story,Good,Bad\n"),
        ("a.txt", "__label__1 , Good\n__label__0 , Bad\n"),
        ("a.train", "__label__5 Good\n__label__2 Bad\n"),
    ],
)
def test_every_form_gives_the_same_comparison(write, name, text):
    assert orders(History.read(write(text, name))) == {("Good", "Bad")}


def test_asset_report_compares_only_headlines_of_one_ad_group(write):
    assert orders(History.read(write(ASSET_REPORT, encoding="utf-16"))) == {("Oak Desks", "Desk Guide")}


def test_ranking_and_readout_read_an_asset_report_as_fit_does(write):
    report = write(ASSET_REPORT)
    for frame in (read_headlines(report, None), read_out(report, prior=False).arms):
        assert frame["test_id"].to_list() == ["Shop / Desks"] * 3 + ["Hire / Desks"]


def test_assets_without_an_ad_group_are_compared_within_their_campaign(write):
    rows = "".join(f"{name}{n},Headline,{name},{' --' * (n % 2)},99,{n}\n" for name in "XY" for n in range(3))
    history = History.read(write(f"Asset,Asset type,Campaign,Ad group,Impr.,Clicks\n{rows}"))
    assert orders(history) == {(f"{c}{a}", f"{c}{b}") for c in "XY" for a, b in ((1, 0), (2, 0), (2, 1))}


def test_asset_report_without_clicks_uses_the_labels(write):
    report = "Asset,Performance,Impr.\nGood,Best,9\nBad,Low,99\nNew,Learning,1\n"
    assert orders(History.read(write(report))) == {("Good", "Bad")}


def test_arms_are_compared_within_one_test_and_image_and_days_add_up(write):
    rows = "1,a,A,100,9\n1,a,B,200,12\n1,a,A,100,1\n1,b,C,100,50\n2,a,D,100,0\n"
    assert orders(History.read(write(f"test_id,image_id,headline,impressions,clicks\n{rows}"))) == {
        ("B", "A")
    }


def test_two_files_that_number_their_tests_alike_stay_apart(write):
    first = write("test,headline,won\n1,A,1\n1,B,0\n", "a.csv")
    second = write("test,headline,won\n1,C,1\n1,D,0\n", "b.csv")
    assert orders(History.read([first, second])) == {("A", "B"), ("C", "D")}


def test_more_evidence_gives_a_firmer_belief(write):
    rows = "1,A,100,2\n1,B,100,1\n2,C,100000,2000\n2,D,100000,1000\n"
    weak, strong = History.read(write(f"test_id,headline,impressions,clicks\n{rows}")).comparisons["belief"]
    assert 0.5 < weak < 0.6 and strong > 0.99


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "headline,impressions,clicks\nA,100,1\nB,10,12\n", "row 3, column 'clicks'.*more clicks"),
        ("a.csv", "headline,impressions,clicks\nA,100,-1\n", "row 2.*not a count"),
        ("a.csv", "headline,impressions,clicks\nA,100,2%\n", "row 2.*not a count"),
        ("a.csv", "headline,impressions,clicks\nA,100,\nB,9,1\n", "row 2.*Write 0"),
        ("a.csv", "headline,impressions,clicks\n<br>,100,1\n", "row 2.*no headline"),
        ("a.csv", "headline,impressions,clicks\nA,100,1\n,100,2\n", "row 3.*no headline"),
        ("a.csv", "headline,impressions,clicks\nA,100,0\nB,100,0\n", "No two headlines"),
        ("a.csv", "test,headline,won\n1,A,won\n,B,lost\n", "row 3.*names no test"),
        ("a.csv", "headline,won\nA,perhaps\n", "row 2.*not a result"),
        ("a.csv", f"winner,loser\nA,{'b' * 1001}\n", "row 2, column 'loser'.*longer than"),
        ("a.csv", "headline,ctr\nA,0.1\n", "no column for"),
        ("a.txt", "__label__won A\nB\n", "line 2"),
    ],
)
def test_faults_are_named(write, name, text, message):
    with pytest.raises(ClickworthError, match=message):
        History.read(write(text, name))


@pytest.mark.parametrize("closing", ["", "Total,300,11", "Total: Filtered assets,300,11"])
def test_a_headline_that_starts_with_total_is_kept(write, closing):
    text = f"headline,impressions,clicks\nA,100,1\nB,100,1\nTotal: 5 Ways To Add Up,100,9\n{closing}"
    assert sorted(History.read(write(text)).headlines) == ["A", "B", "Total: 5 Ways To Add Up"]


def test_row_order_changes_nothing(arms):
    assert History.read(arms).entries.equals(History.read(arms.reverse()).entries)


def test_headlines_without_tests_cost_comparisons_in_proportion():
    frame = pl.DataFrame({"headline": [f"h{n}" for n in range(4000)], "won": [1, 0, 0, 0] * 1000})
    history = History.read(frame)
    assert history.decided.height == 500 * 2 * 6
    assert len({winner for winner, _ in orders(history)}) == 1000


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(41, 80), st.booleans()), min_size=3, max_size=30))
def test_splits_share_no_test_and_no_headline(pairs):
    rows = [{"winner": f"HEAD {a}!" if loud else f"head {a}", "loser": f"head {b}"} for a, b, loud in pairs]
    history, times_held = History.read(rows), 0
    for train, held in history.splits():
        learned, checked = history.where(train), history.where(held)
        assert not set(learned.entries["test"]) & set(checked.entries["test"])
        assert not set(map(identity, learned.headlines)) & set(map(identity, checked.headlines))
        times_held += held
    assert (times_held == 1).all()
