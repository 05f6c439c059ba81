"""Tables of tests as ad platforms, email tools and people write them."""

import pytest

from clickworth.headlines import HeadlineModel, read_out
from clickworth.headlines.history import History
from clickworth.headlines.ranking import read_headlines

HEADER = "headline,impressions,clicks\n"
ARMS = "Warm up,20000,600\nA sauna,20000,380\n"


def read(path, *columns):
    return read_out(path, prior=False).arms.select(columns).rows()


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}{ARMS}Exported on 3 March\n",
        f"{HEADER}{ARMS}\nSource: our ad account, all devices\n",
        f"{HEADER}Figures are provisional,,\n{ARMS}",
        f"{HEADER},40000,980\n{ARMS}",
        f"{HEADER}Results from 2 ads,40000,980\n{ARMS}",
        f"{HEADER}{ARMS}Source: GA4,-,-\nGrand Total,40000,980\n",
        f"{HEADER}{ARMS}Average,20000,490\n",
        f"{HEADER}{ARMS}Gesamt,40000,980\n",
        f"{HEADER}{ARMS} --,41000,990\n --,0,0\n",
        f"test,{HEADER}1,Warm up,20000,600\n1,A sauna,20000,380\nExported on 3 March\n",
        "headline;impressions;clicks\nWarm up;20.000;600\nA sauna;20.000;380\n",
    ],
)
def test_notes_and_sums_are_no_arms(write, text):
    expected = [("Warm up", 20_000, "winner"), ("A sauna", 20_000, "loser")]
    assert read(write(text), "headline", "impressions", "verdict") == expected
    assert sorted(History.read(write(text)).headlines) == ["A sauna", "Warm up"]


def test_typed_counts_may_have_a_point_between_thousands():
    typed = [{"headline": name, "impressions": "10.000", "clicks": 5} for name in "AB"]
    assert read(typed, "impressions") == [(10_000,), (10_000,)]


@pytest.mark.parametrize("place", ["Ad set name", "Campaign", "Campaign name", "Ad group"])
def test_campaigns_and_ad_sets_are_separate_tests(write, place):
    rows = "Warm,A,9000,600\nWarm,B,9000,610\nCold,A,9000,100\nCold,C,9000,95\n"
    path = write(f"{place},Headline,Impressions,Link clicks\n{rows}")
    assert read(path, "test_id", "headline") == [("Warm", "B"), ("Warm", "A"), ("Cold", "A"), ("Cold", "C")]
    assert History.read(path).tests == 2


def test_an_ad_report_compares_whole_ads_and_ranks_single_headlines(write):
    path = write(
        "Ad report\nAd state,Headline 1,Headline 2,Headline 3,Campaign,Ad group,Clicks,Impr.\n"
        "enabled,Cedar Saunas,Built In A Day, --,C,G,40,1000\n"
        "enabled,Cedar Saunas,Free Delivery, --,C,G,25,1200\n"
        "Total: Account, --, --, --, --, --,70,2500\n"
    )
    assert read(path, "test_id", "headline", "split") == [
        ("C / G", "Cedar Saunas | Built In A Day", "not checked"),
        ("C / G", "Cedar Saunas | Free Delivery", "not checked"),
    ]
    assert set(read_headlines(path, None)["headline"]) == {"Cedar Saunas", "Built In A Day", "Free Delivery"}


def test_an_asset_reports_uneven_traffic_raises_no_alarm(write, caplog):
    path = write('Asset,Asset type,Impr.,Clicks\nA,Headline,"1,483",59\nB,Headline,"1,197",53\n')
    assert set(read(path, "verdict", "split")) == {("keep going", "not checked")}
    assert "broken" not in caplog.text


@pytest.mark.parametrize("spelling", ["Saunas &amp; tubs", "<b>Saunas</b> &#38; tubs", "Saunas &\u200b tubs"])
def test_a_headline_that_is_spelled_anew_on_another_day_is_one_arm(write, spelling):
    rows = f"{spelling},1,5200,130\nB,1,5200,81\nSaunas & tubs,2,4100,99\nB,2,4100,70\n"
    path = write(f"headline,day,impressions,clicks\n{rows}")
    assert read(path, "headline", "clicks") == [("Saunas & tubs", 229), ("B", 151)]


def test_an_email_list_is_ranked_by_subject_as_one_contest(write):
    path = write("Title,Subject,Campaign ID\nBatch 1,Your garden,a1\nBatch 2,Price list,b2\n")
    assert read_headlines(path, None).rows() == [("Your garden", None), ("Price list", None)]


@pytest.mark.parametrize("form", ["csv", "txt", "dicts"])
def test_rank_returns_each_text_exactly(write, form):
    texts = ["Oak desks", "Oak desks\xa0", "\u200eOak\u200b desks\ufeff", " Oak &amp; ash "]
    source = {
        "csv": write("headline,test\n" + "".join(f"{text},1\r\n" for text in texts)),
        "txt": write("\r\n".join(texts), "list.txt"),
        "dicts": [{"headline": text} for text in texts],
    }[form]
    assert sorted(HeadlineModel.shipped(small=True).rank(source, explain=False)["headline"]) == sorted(texts)


def test_a_fitted_model_knows_whether_it_beats_a_coin(fitted, arms, tmp_path):
    fitted.save(tmp_path / "model")
    assert HeadlineModel.load(tmp_path / "model").accuracy.beats_coin
    assert not HeadlineModel.fit(arms.head(9), method="small").accuracy.beats_coin


def test_a_campaign_that_is_spelled_two_ways_is_one_test(write):
    path = write(f"campaign,{HEADER}Café,A,900,60\nCAFE\u0301,B,900,61\n")
    assert read(path, "test_id") == [("Café",), ("Café",)]


def test_advice_is_one_plain_line(write):
    path = write(f'{HEADER}"Warm\n\x1bup",20000,600\nA sauna,20000,380\n')
    assert read_out(path, prior=False).summary.startswith("Stop the test and use “Warm up”")
