"""All exports here are synthetic."""
# ruff: noqa: E501

import logging
import unicodedata
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from clickworth.errors import ClickworthError
from clickworth.prices import read_prices

PLANNER = """Keyword Stats 2026-03-01 at 10_00_00
"March 1, 2025 - February 28, 2026"
Keyword\tCurrency\tAvg. monthly searches\tYoY change\tTop of page bid (low range)\tTop of page bid (high range)
Oak Desk\tGBP\t500\t∞\t1.00\t9.00
pine desk\tGBP\t\t --\t\t
tall desk\tGBP\t50\t0%\t\t6.00
"""
KEYWORD_REPORT = '''Search keyword report
All time
Keyword status,Keyword,Match type,Currency code,Max. CPC,Clicks,Impr.,Avg. CPC,Cost,Avg. CPC (Converted currency)
Enabled,[oak desk],Exact match,CAD,9.00,"1,000","20,000",2.00,"2,000.00",1.50
Enabled,"""oak desk""",Phrase match,CAD,9.00,"3,000","50,000",1.00,"3,000.00",0.75
Paused,+total +gym,Broad match,CAD,9.00,0,10,0,0.00,0
Enabled,free,Negative phrase,CAD, --,0,0,0,0.00,0
,Total: Account,,CAD,,"4,000","70,010",1.25,"5,000.00",0.94
Total: Search, --,,CAD,,"4,000","70,010",1.25,"5,000.00",0.94
'''
GERMAN_TERMS = """Bericht zu Suchbegriffen
Gesamte Zeit
Suchbegriff\tKeyword\tHinzugefügt/Ausgeschlossen\tKlicks\tImpressionen\tWährungscode\tDurchschn. CPC\tKosten\tConversions
eichentisch\ttisch\tHinzugefügt\t3.280\t12.400\tEUR\t"1,24"\t"4067,20"\t"12,50"
tisch gratis\ttisch\tAusgeschlossen\t2\t30\tEUR\t"0,50"\t"1,00"\t"0,00"
Gesamt: Konto\t\t\t3.282\t12.430\tEUR\t"1,24"\t"4068,20"\t"12,50"
"""


def rows(table, *names):
    return table.frame.select("keyword", *names).rows()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_planner_gives_the_middle_of_its_bids(save, encoding):
    table = read_prices(save(PLANNER, encoding=encoding))
    assert rows(table, "cpc", "low", "high", "volume", "kind") == [
        ("oak desk", 3.0, 1.0, 9.0, 500, "planner_bid"),
        ("pine desk", None, None, None, None, "planner_bid"),
        ("tall desk", 2.0, None, 6.0, 50, "planner_bid"),
    ]
    assert (table.currency, table.currency_stated, table.is_search_terms) == ("GBP", True, False)


def test_report_merges_repeats_and_drops_totals_and_negatives(save, caplog):
    with caplog.at_level(logging.INFO):
        table = read_prices(save(KEYWORD_REPORT))
    assert rows(table, "cpc", "kind", "clicks", "cost", "impressions", "volume") == [
        ("oak desk", 1.25, "paid", 4000, 5000.0, 70000, None),
        ("total gym", None, "paid", 0, 0.0, 10, None),
    ]
    assert "the price is 'Avg. CPC', in CAD" in caplog.text


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_german_search_terms(save, form):
    table = read_prices(save(unicodedata.normalize(form, GERMAN_TERMS), encoding="utf-16"))
    assert rows(table, "cpc", "clicks", "conversions", "added", "excluded") == [
        ("eichentisch", 1.24, 3280, 12.5, True, False),
        ("tisch gratis", 0.5, 2, 0.0, False, True),
    ]
    assert (table.currency, table.is_search_terms) == ("EUR", True)


def test_a_keyword_report_beside_search_terms_adds_no_clicks(save):
    terms = save("Search term,Clicks,Cost\noak desk,10,20\nash desk,1,3\n", "terms.csv")
    keywords = save("Keyword,Clicks,Cost\noak desk,10,20\n", "keywords.csv")
    table = read_prices([terms, keywords])
    assert rows(table, "cpc", "clicks", "added") == [("oak desk", 2.0, 10, True), ("ash desk", 3.0, 1, False)]


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Keyword,Volume,CPC (USD),Competitive Density", "desk,90,2.5,0.9", (2.5, "estimate", 90, "USD")),
        ("Keyword,Search Volume,CPC,Traffic Cost", "desk,90,2.5,700", (2.5, "estimate", 90, "USD")),
        (
            "#,Parent Keyword,Keyword,Volume,CPS,CPC,Clicks",
            "1,x,desk,90,0.8,2.5,70",
            (2.5, "estimate", 90, "USD"),
        ),
        ("keyword,volume,cpc,cpc_dollars", "desk,90,2410.85,2.5", (2.5, "estimate", 90, "USD")),
        ("Keyword,Search Engine Bid,Clicks,Avg. Cost per Click", "desk,9,4,2.5", (2.5, "paid", None, "USD")),
        ("Keyword,Max. CPC,Clicks,Cost,Impr.", "desk,9,4,10,500", (2.5, "paid", None, "USD")),
        ("Keyword,Currency,Suggested bid", "desk,sek,2.5", (2.5, "planner_bid", None, "SEK")),
        (
            "Keyword,Min search volume,Max search volume,CPC",
            'desk,100,"10,000",2',
            (2, "estimate", 1000, "USD"),
        ),
        ("Keyword;Volume;Klickpreis", "desk;100 – 10K;2,50 €", (2.5, "estimate", 1000, "EUR")),
        ("Keyword,Vol,CPC GBP,Max CPC", "desk,1.2K,2.5,9", (2.5, "estimate", 1200, "GBP")),
        ("Keyword,Price,Google CPC", "desk,499,2.5", (2.5, "estimate", None, "USD")),
        ("Target keyword,Keyword Difficulty,CPC", "desk,40,2.5", (2.5, "estimate", None, "USD")),
        ("Keyword (by relevance),Volume,CPC", "desk,1000+,2.5", (2.5, "estimate", 1000, "USD")),
        ("Keyword;Suchvolumen;CPC", "desk;10 Tsd. – 1 Mio.;2,5", (2.5, "estimate", 100_000, "USD")),
        ("Suchbegriff,Klicks,Kosten", "desk,1.640,3.280", (2.0, "paid", None, "USD")),
        ("Search term,Keyword,Clicks,Cost", ",desk,2,5", (2.5, "paid", None, "USD")),
        ("Keyword,Price (£)", "desk,2.5", (2.5, "estimate", None, "GBP")),
        ("Keyword,Price", "desk,R$2.50", (2.5, "estimate", None, "BRL")),
    ],
)
def test_layouts(save, header, row, expected):
    table = read_prices(save(f"{header}\n{row}\n"))
    assert rows(table, "cpc", "kind", "volume", "currency") == [("desk", *expected)]


@pytest.mark.parametrize("cell", ["0", "0.00", " --", "N/A", "", " $-  ", "- €", "#DIV/0!", "#NV"])
def test_an_unknown_price_is_never_free(save, cell):
    assert rows(read_prices(save(f"Keyword,CPC\na,{cell}\nb,1\n")), "cpc") == [("a", None), ("b", 1.0)]


def test_only_a_closing_total_is_dropped(save):
    table = read_prices(save("Keyword,CPC\nTotal,1\nshell,2\nTotal,3\n"))
    assert rows(table, "cpc") == [("total", 1.0), ("shell", 2.0)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "Total - Search,3,6\nTotal - all,3,6\n"),
        ("", "Gesamt – Konto,3,6\n"),
        ("", "Other search terms,4,1\nTotal,7,7\nAverage,1,2\n"),
        ("", "total,3,6\n"),
        ("Total,3,6\n", ""),
        ("Total: Filtered,9,9\n", "[ ],0,0\n"),
    ],
)
def test_totals_go_and_keywords_like_them_stay(save, before, after):
    table = read_prices(save(f"Keyword,Clicks,Cost\n{before}Total - Gym,1,2\ntotal: war,2,4\n{after}"))
    assert rows(table, "clicks") == [("total - gym", 1), ("total: war", 2)]


def test_not_added_is_not_added(save):
    states = ["Nicht hinzugefügt", "Not added", "Not excluded", "Added/Excluded"]
    lines = "".join(f"term {number},1,{state}\n" for number, state in enumerate(states))
    frame = read_prices(save(f"Search term,CPC,Added/Excluded\n{lines}")).frame
    assert frame["added"].to_list() == frame["excluded"].to_list() == [False, False, False, True]


def test_keywords_that_a_spreadsheet_took_for_formulas(save, caplog):
    table = read_prices(save("Keyword,CPC\n#NAME?,9\n=+oak +desk,2\n#NAME?,1\n"))
    assert rows(table, "cpc") == [("oak desk", 2.0)]
    assert "turned 2 of its keywords into errors" in caplog.text


def test_an_estimate_beside_the_price_paid_serves_where_nobody_clicked(save, caplog):
    with caplog.at_level(logging.INFO):
        table = read_prices(save("Keyword,Volume,CPC,Clicks,Cost\ndesk,90,5,2,3\nchair,70,2.5,0,0\n"))
    assert rows(table, "cpc", "kind") == [("desk", 1.5, "paid"), ("chair", 2.5, "estimate")]
    assert "'Cost' / 'Clicks', or else 'CPC'" in caplog.text


def test_an_old_workbook_with_its_data_on_the_third_sheet():
    table = read_prices(Path(__file__).with_name("synthetic_doubleclick.xls"))
    assert rows(table, "cpc", "kind") == [
        ("fly to rome", 2.125, "paid"),
        ("rome hotel", 1.25, "paid"),
        ("747", None, "paid"),
    ]


def workbook(path, **sheets):
    with Workbook(path) as book:
        for name, lines in sheets.items():
            sheet = book.add_worksheet(name)
            for number, line in enumerate(lines):
                sheet.write_row(number, 0, line)
    return path


def test_a_workbooks_numbers_are_never_taken_for_thousands(tmp_path):
    lines = [["Keyword", "CPC", "Volume"], ["a", 1.234, 33.333], ["b", "2,50", "3.280"]]
    table = read_prices(workbook(tmp_path / "a.xlsx", data=lines))
    assert rows(table, "cpc", "volume") == [("a", 1.234, 33), ("b", 2.5, 3280)]


def test_an_empty_sheet_hides_nothing_and_one_left_out_is_named(tmp_path, caplog):
    header = ["Keyword", "CPC"]
    sheets = {
        "blank": [[*header, "Volume"]],
        "june": [header, ["a", 1]],
        "july": [header, ["b", 2], ["c", 3]],
    }
    assert rows(read_prices(workbook(tmp_path / "a.xlsx", **sheets)), "cpc") == [("b", 2.0), ("c", 3.0)]
    assert "only the sheet 'july' is read, not 'june'." in caplog.text


def test_hand_made_workbook(tmp_path):
    with Workbook(tmp_path / "plan.xlsx") as book:
        book.add_worksheet().write_row(0, 0, ["Clicks", "CPC"])
        sheet = book.add_worksheet()
        sheet.write_row(2, 0, ["Keyword", "Avg. Montly searches", "Low bid", "High bid"])
        sheet.write_row(3, 0, ['"Skrivebord"', 320, "DKK 2.00", "DKK 8.00"])
    table = read_prices(tmp_path / "plan.xlsx")
    assert rows(table, "cpc", "volume", "currency") == [("skrivebord", 4.0, 320, "DKK")]


def test_a_paid_price_beats_an_estimate_and_keeps_its_volume(save):
    files = [
        save("Keyword,Volume,CPC\ndesk,90,5\n", "a.csv"),
        save("Keyword,Clicks,Cost\ndesk,2,3\n", "b.csv"),
    ]
    assert rows(read_prices(files), "cpc", "kind", "volume") == [("desk", 1.5, "paid", 90)]


def test_currency_is_assumed_unless_given(save):
    path = save("Keyword,CPC\ndesk,$2\n")
    assumed, given_ = read_prices(path), read_prices(path, currency="cad")
    assert (assumed.currency, assumed.currency_stated) == ("USD", False)
    assert (given_.currency, given_.currency_stated) == ("CAD", True)


@pytest.mark.parametrize(
    ("text", "currency", "message"),
    [
        ("Keyword,CPC,Currency\na,1,EUR\nb,1,USD\n", None, r"mixes currencies \(EUR, USD\)"),
        ("Keyword,CPC\na,€1\nb,$1\n", None, "keep to one currency"),
        ("Keyword,CPC\na,9 kr\n", None, "DKK, NOK"),
        ("Keyword,CPC,Currency\na,1,Shells\n", None, "row 2, column 'Currency'"),
        ("Keyword,CPC,Parent Keyword\na,1,a\n", "GBP", "is in USD, not GBP"),
        ("Keyword,CPC\na,1\nb,-1\n", None, "row 3, column 'CPC': '-1' is below zero"),
        ("Keyword,CPC\na,dear\n", None, "row 2, column 'CPC': 'dear' is not a number"),
        ("Keyword,Max. CPC,Cost\na,1,9\n", None, "no column for the price of a click"),
        ("Keyword,CPC 2025,CPC 2026\na,1,2\n", None, "several columns"),
        ("Keyword,CPC (cents)\na,150\n", None, "no column for the price of a click"),
        ("Keyword,CPC\na,12%\n", None, "is a share"),
        ("Parent Keyword,Seed keyword,CPC\na,b,1\n", None, "several columns for the keyword"),
        ("Name,CPC\na,1\n", None, "no column for the keyword"),
        ("Name,Amount\na,1\n", None, "no column for keyword, or search_term\\."),
        ("Keyword,CPC\n", None, "no keywords"),
    ],
)
def test_refusals(save, text, currency, message):
    with pytest.raises(ClickworthError, match=message):
        read_prices(save(text), currency=currency)


def test_files_in_two_currencies_are_never_mixed(save):
    with pytest.raises(ClickworthError, match="cannot be mixed"):
        read_prices([save(PLANNER, "a.csv"), save("Keyword,CPC\ndesk,1\n", "b.csv")])


def test_the_users_choice_of_column_wins(save):
    table = read_prices(save(KEYWORD_REPORT), columns={"cpc": "Max. CPC"})
    assert table.frame.select("cpc", "kind").rows() == [(9.0, "estimate")] * 2


@pytest.mark.parametrize("text", [PLANNER, KEYWORD_REPORT])
def test_what_was_read_reads_back_the_same(save, text):
    first = read_prices(save(text)).overview()
    assert read_prices(save(first.write_csv(), "again.csv")).overview().equals(first)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 999_999), st.integers(1, 99_999)), min_size=1, max_size=6))
def test_repeats_cost_what_was_paid_in_any_locale(tmp_path_factory, repeats):
    path = tmp_path_factory.mktemp("locale") / "report.csv"
    lines = [f"desk;{clicks:,};{cents / 100:,.2f}" for cents, clicks in repeats]
    english = "\n".join(["Keyword;Clicks;Cost", *lines])
    paid = sum(cents for cents, _ in repeats) / 100 / sum(clicks for _, clicks in repeats)
    for text in (english, english.translate(str.maketrans(".,", ",."))):
        path.write_text(text)
        assert read_prices(path).frame.select(pl.col("cpc").fill_null(0)).item() == pytest.approx(
            paid, abs=1e-6
        )


def test_yen_as_written_in_japan():
    table = read_prices([{"キーワード": "机", "平均クリック単価": "１２０円"}])
    assert (table.currency, table.frame["cpc"].to_list()) == ("JPY", [120])
