import json
from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.platforms.account import read_account
from clickworth.platforms.periods import stated_period

JULY, AUGUST = "July 1, 2026 - July 31, 2026", "August 1, 2026 - August 31, 2026"
TERMS = """Search terms report
"{dates}"
Search term,Match type,Added/Excluded,Campaign,Ad group,Keyword,Clicks,Impr.,Currency code,Cost,Conversions
oak desk,Phrase match (close variant),Added,Desks,Oak,[oak desk],100,"1,472",{currency},"1,200.50",3.50
total: war desk,Broad match,Excluded,Desks,Oak,desk,10,40,{currency},9.50,0.00
Total: Search terms, --, --, --, --, --,110,"1,512",{currency},"1,210.00",3.50
Total: Other search terms, --, --, --, --, --,50,900,{currency},600.00,1.00
Total: Account, --, --, --, --, --,160,"2,412",{currency},"1,810.00",4.50
"""
EDITOR = """Campaign|Bid Strategy Type|Ad Group|Max CPC|Keyword|Criterion Type|Location|Shared set name|\
Shared set type|Keyword count|Start Date|End Date|Campaign Status|Ad Group Status|Status
Desks|Manual CPC|||||||||2024-01-01|[]|Enabled||
Desks||Oak|0.80|||||||||Enabled|Enabled|
Desks||Oak|1.20|oak desk|Exact|||||||Enabled|Enabled|Enabled
Desks||Oak||pine desk|Phrase|||||||Enabled|Enabled|Paused
Desks||Oak||ikea|Negative Phrase|||||||Enabled|Enabled|Enabled
Desks||||desk jobs|Campaign Negative Broad|||||||Enabled||Enabled
Desks||||||Toronto, Ontario, Canada||||||Enabled||Enabled
Desks|||||Campaign Negative|Ohio, United States||||||Enabled||Enabled
Desks|||||||Junk|Shared negative keyword list|1475|||Enabled||
Total: War|Maximize conversions|||||||||||Paused||
Old|Manual CPC|Gone|1|fax desk|Exact|||||||Removed|Enabled|Enabled
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text(text, encoding)
        return path

    return save


def terms(dates=JULY, currency="CAD"):
    return TERMS.format(dates=dates, currency=currency)


def test_a_search_term_report_keeps_its_totals_apart(saved):
    account = read_account(saved(terms()))
    assert account.terms["term", "keyword", "match", "cost", "added", "excluded"].rows() == [
        ("oak desk", "oak desk", "Exact", 1200.5, True, False),
        ("total: war desk", "desk", "Broad", 9.5, False, True),
    ]
    assert account.terms["start", "end"].row(0) == (date(2026, 7, 1), date(2026, 7, 31))
    assert account.totals["cost"].to_list() == [1210, 600, 1810]
    assert (account.currency, account.lists_keywords) == ("CAD", False)
    assert account.protected() == ["oak desk", "desk"]


def test_an_editor_export_gives_levels_match_types_bidding_and_unread_lists(saved, caplog):
    account = read_account(saved(EDITOR.replace("|", "\t"), "utf-16"))
    assert account.keywords["keyword", "match", "status", "bid"].rows() == [
        ("oak desk", "Exact", "enabled", 1.2),
        ("pine desk", "Phrase", "paused", None),
    ]
    assert account.negatives["text", "match", "ad_group"].rows() == [
        ("ikea", "Phrase", "Oak"),
        ("desk jobs", "Broad", None),
    ]
    assert account.places["campaign", "ad_group", "bid", "automatic", "status"].rows() == [
        ("Desks", None, None, False, "enabled"),
        ("Desks", "Oak", 0.8, False, "enabled"),
        ("Total: War", None, None, True, "paused"),
    ]
    assert (account.currency, account.locations) == (None, ("Toronto, Ontario, Canada",))
    assert account.unread_lists == {"Junk": 1475}
    assert "1,475 negatives" in caplog.text


def test_a_list_is_read_once_its_keywords_are_given(saved):
    report = (
        "Negative keyword,Keyword or list,Campaign,Match type\nJunk,List,Desks, --\n[a b],Keyword,Desks,\n"
    )
    assert read_account(saved(report)).unread_lists == {"Junk": None}
    account = read_account([saved(report), saved("Shared set name,Keyword\nJunk,free\n")])
    assert account.unread_lists == {}
    assert sorted(account.negatives["text", "match"].rows()) == [("a b", "Exact"), ("free", "Broad")]


def test_a_microsoft_report_and_bulk_file(saved):
    report = saved(
        '"Report Name: Search terms"\n"Report Time: 7/1/2026,7/31/2026"\n\n'
        "Campaign name,Ad group,Search term,Keyword,Delivered match type,Clicks,Spend,Conversions,Revenue\n"
        "Desks,Oak,oak desk,desk,Broad,4,5.00,1,90\nTotal,-,-,-,-,4,5.00,1,90\n\n"
        '"©2026 Microsoft Corporation. All rights reserved. "\n'
    )
    bulk = saved(
        "Type,Status,Id,Parent Id,Campaign,Ad Group,Name,Keyword,Match Type,Bid,Bid Strategy Type\n"
        "Campaign,Active,1,9,Desks,,,,,,EnhancedCpc\nAd Group,Active,2,1,,Oak,,,,,InheritFromParent\n"
        "Keyword,Active,3,2,,,,desk,Broad,0.5,\nNegative Keyword List,Active,4,,,,Junk,,,,\n"
        "Shared Negative Keyword,Active,5,4,,,,free,Phrase,,\n"
        "Campaign Negative Keyword List Association,Active,4,1,,,,,,,\n"
    )
    account = read_account([report, bulk])
    assert account.terms["platform", "cost", "value", "end"].rows() == [
        ("microsoft", 5, 90, date(2026, 7, 31))
    ]
    assert account.totals["cost"].to_list() == [5]
    assert account.keywords["campaign", "ad_group", "bid", "id"].rows() == [("Desks", "Oak", 0.5, "3")]
    assert account.negatives["text", "list_name"].rows() == [("free", "Junk")]
    assert ("Junk", "Desks", None) in account.lists.rows()
    assert not account.places["automatic"].any()


def test_an_amazon_report_marks_products_and_reads_orders(saved):
    account = read_account(
        saved(
            "Date,Currency,Campaign Name,Ad Group Name,Targeting,Match Type,Customer Search Term,Clicks,"
            "Spend,7 Day Total Sales ,7 Day Total Orders (#)\n"
            '"Jul 02, 2026",GBP,C,G,*,-,b0zzzz1111,2,£1.00,£9.99,1\n'
            '"Jul 03, 2026",GBP,C,G,sheets,BROAD,dust sheets,3,£2.00,£0.00,0\n'
        )
    )
    assert account.terms["platform", "is_product", "match", "conversions", "value", "end"].rows() == [
        ("amazon", True, None, 1, 9.99, date(2026, 7, 2)),
        ("amazon", False, "Broad", 0, 0, date(2026, 7, 3)),
    ]


def test_a_nested_dump_of_googles_api(saved):
    row = {
        "campaign": {"name": "Desks", "biddingStrategyType": "TARGET_SPEND"},
        "searchTermView": {"searchTerm": "oak desk", "status": "ADDED_EXCLUDED"},
        "metrics": {"clicks": "4", "costMicros": "5100000", "conversions": 0.125},
        "segments": {"month": "2026-02-01"},
    }
    account = read_account(saved(json.dumps([{"results": [row]}])))
    found = account.terms["term", "cost", "conversions", "added", "excluded", "end"]
    assert found.rows() == [("oak desk", 5.1, 0.125, True, True, date(2026, 2, 28))]
    assert account.places["automatic"].to_list() == [True]


def test_bids_that_google_annotates(saved):
    report = (
        "Keyword status,Keyword,Campaign,Max. CPC,Clicks,Cost\nEnabled,a,One,1.20 (enhanced),1,1\n"
        "Enabled,b,Two,auto: 0.90,1,1\nTotal: Keywords, --, --, --,2,2\n"
    )
    account = read_account(saved(report))
    assert account.keywords["bid"].to_list() == [1.2, None]
    assert account.places["automatic"].to_list() == [None, True]
    assert account.totals["label", "cost"].rows() == [("Total: Keywords", 2)]


@pytest.mark.parametrize(
    ("other", "cost"),
    [(JULY, 1210), ("July 15, 2026 - August 14, 2026", 1210), (AUGUST, 2420)],
)
def test_reports_are_added_up_only_for_different_days(saved, other, cost):
    account = read_account([saved(terms()), saved(terms(other))])
    assert account.terms["cost"].sum() == cost
    assert account.totals.filter(label="Total: Search terms")["cost"].sum() == cost


def test_reports_of_different_campaigns_are_added_up(saved):
    assert (
        read_account([saved(terms()), saved(terms().replace("Desks", "Brand"))]).terms["cost"].sum() == 2420
    )


def test_undated_reports_of_the_same_searches_are_refused_unless_they_are_one(saved):
    undated = saved(terms("All time"))
    assert read_account([undated, undated]).terms.height == 2
    with pytest.raises(ClickworthError, match="which days"):
        read_account([undated, saved(terms().replace("9.50", "8.50"))])


def test_two_currencies_are_refused(saved):
    with pytest.raises(ClickworthError, match="different currencies"):
        read_account([saved(terms()), saved(terms(AUGUST, "USD"))])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(1, 28), min_size=2, max_size=2).map(sorted), min_size=1, max_size=3))
def test_each_day_of_daily_reports_counts_at_most_once(spans):
    def daily(first, last):
        days = [date(2026, 7, day) for day in range(first, last + 1)]
        return pl.DataFrame({"Search term": "desk", "Day": days, "Clicks": 1, "Cost": 1.0})

    days = read_account([daily(*span) for span in spans]).terms["start"].dt.day()
    assert sorted(days) == sorted({day for first, last in spans for day in range(first, last + 1)})


@pytest.mark.parametrize(
    "line",
    [
        "March 1, 2026 - March 31, 2026",
        "1 March 2026 - 31 March 2026",
        "1. März 2026 - 31. März 2026",
        "1 mars 2026 - 31 mars 2026",
        "2026年3月1日 - 2026年3月31日",
        "1 марта 2026 г. - 31 марта 2026 г.",
        "Report Time: 3/1/2026 3/31/2026",
        "Report Time: 01/03/2026,31/03/2026",
        "01.03.2026 - 31.03.2026",
    ],
)
def test_the_dates_above_the_header(line):
    assert stated_period(("Search terms report", line)) == (date(2026, 3, 1), date(2026, 3, 31))
