import pytest

from clickworth.platforms.keyword_rows import read_keywords
from clickworth.prices import read_prices


@pytest.fixture
def read(tmp_path):
    def rows(text, *names):
        (tmp_path / "export.csv").write_text(text, "utf-8")
        return read_prices(tmp_path / "export.csv").frame.select(names).rows()

    return rows


@pytest.mark.parametrize(
    "export",
    [
        "keyword,clicks,cost_micros,average_cpc\nsauna,10,12000000,1200000",
        "keyword,clicks,cost_micros,average_cpc\nsauna,10,12000000,1.2",
        "keyword,clicks,cost,average_cpc\nsauna,10,12.00,1200000",
        "ad_group_criterion.keyword.text,metrics.clicks,metrics.cost_micros\nsauna,10,12000000",
        "keyword,clicks,average_cpc\nsauna,10,1200000",
        "Keyword,CPC micros\nsauna,1200000",
        "search_term_view.search_term,metrics.average_cpc\nsauna,1200000.0",
        "keyword,low_top_of_page_bid_micros,high_top_of_page_bid_micros\nsauna,600000,2400000",
    ],
)
def test_micros_are_millionths(read, export):
    assert read(export, "keyword", "cpc") == [("sauna", 1.2)]


def test_a_large_price_in_a_small_currency_is_not_micros(read):
    assert read("keyword,clicks,cost,average_cpc\nsauna,10,120000,12000", "cpc") == [(12000,)]
    assert read("keyword,currency,average_cpc\nsauna,VND,62000", "cpc") == [(62000,)]


@pytest.mark.parametrize(
    ("headers", "added", "excluded"),
    [
        ("Terme de recherche,Ajoutée/Exclue,Code de la devise,CPC moy.", "Ajouté", "Exclu"),
        ("Termo de pesquisa,Adicionada/excluída,Código da moeda,CPC méd.", "Adicionada", "Excluída"),
        ("Termo de pesquisa,Adicionada/excluída,Cód. da moeda,CPC méd.", "Adicionado", "Excluído"),
        ("Termine di ricerca,Aggiunto/escluso,Codice valuta,CPC medio", "Aggiunto", "Escluso"),
        ("Zoekterm,Toegevoegd/uitgesloten,Valutacode,Gem. CPC", "Toegevoegd", "Uitgesloten"),
        ("検索語句,追加済み / 除外済み,通貨コード,平均クリック単価", "追加済み", "除外済み"),
    ],
)
def test_marks_and_currency_in_other_languages(read, headers, added, excluded):
    export = f'{headers}\na,{added},BRL,"1,17"\nb,{excluded},BRL,"0,50"'
    assert read(export, "cpc", "currency", "added", "excluded") == [
        (1.17, "BRL", True, False),
        (0.5, "BRL", False, True),
    ]


def test_a_japanese_report(read):
    export = "検索語句レポート\n検索語句,クリック数,表示回数,通貨コード,平均クリック単価,費用\n"
    export += 'サウナ 庭,12,"1,106",JPY,117,1404'
    assert read(export, "keyword", "cpc", "currency", "impressions") == [("サウナ 庭", 117, "JPY", 1106)]


def test_amazons_products_are_no_keywords_and_its_orders_are_conversions(read, caplog):
    caplog.set_level("INFO", "clickworth")
    export = (
        "Customer Search Term,Clicks,Spend,7 Day Total Orders (#)\nbucket,20,$10.00,3\nb0zzzz1111,2,$1.00,1"
    )
    assert read(export, "keyword", "conversions") == [("bucket", 3)]
    assert "ASINs" in caplog.text


def test_a_blank_average_falls_back_on_cost_over_clicks(read):
    export = "Search term,Clicks,Avg. CPC,Cost\ncedar sauna,12,,14.04\nheater,4,2.50,10.00"
    assert read(export, "cpc", "kind") == [(1.17, "paid"), (2.5, "paid")]


def test_search_consoles_queries():
    assert read_keywords([{"Top queries": "cedar sauna", "Clicks": 25}], {}) == ["cedar sauna"]


def test_amazons_targets_are_no_keywords(read):
    terms = ["oak desk", "*", '"asin=""B0ZZZZ1111"""']
    rows = "".join(f"{term},100,10,5.00,1\n" for term in terms)
    header = "Customer Search Term,Impressions,Clicks,Spend,7 Day Total Orders (#)"
    assert read(f"{header}\n{rows}", "keyword") == [("oak desk",)]
