"""A report that is easy to misread means the same to `prices read`, `plan` and `review`."""

import pytest

from clickworth import ClickworthError, plan_campaign, read_prices, review_account

PAGE = [
    {
        "url": "https://example.com/",
        "text": "Cedar sauna kits. Every cedar sauna is built by hand. Buy a cedar sauna.",
    }
]
MICROS = "keyword,clicks,cost_micros,average_cpc\ncedar sauna,10,12000000,1200000"
PORTUGUESE = (
    "Relatório de termos de pesquisa\n1 de março de 2026 - 31 de março de 2026\n"
    "Termo de pesquisa,Adicionada/excluída,Campanha,Código da moeda,Cliques,Impr.,CPC méd.,Custo\n"
    'cedar sauna,Adicionada,C,BRL,10,1.106,"1,20","12,00"\nsauna zebra,Excluída,C,BRL,0,3,"0,00","0,00"'
)
FRENCH = (
    "Terme de recherche,Ajoutée/Exclue,Campagne,Clics,Code de la devise,CPC moy.,Coût\n"
    'cedar sauna,Ajouté,C,10,EUR,"1,20","12,00"\nsauna zebra,Exclu,C,0,EUR,"0,00","0,00"'
)
AMAZON = (
    "Currency,Campaign Name,Targeting,Customer Search Term,Clicks,Spend,7 Day Total Orders (#)\n"
    "USD,C,*,cedar sauna,10,$12.00,13\nUSD,C,*,b0zzzz1111,20,$10.00,13"
)


@pytest.fixture
def save(tmp_path):
    def saved(text, name="report.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return saved


def keywords_of(plan):
    return {keyword.text: keyword for group in plan.groups for keyword in group.keywords}


@pytest.mark.parametrize(
    ("report", "currency", "cost"),
    [(MICROS, None, 12), (PORTUGUESE, "BRL", 12), (FRENCH, "EUR", 12), (AMAZON, "USD", 22)],
    ids=["micros", "Portuguese", "French", "Amazon"],
)
def test_money(save, report, currency, cost):
    path = save(report)
    prices, plan, review = read_prices(path), plan_campaign(PAGE, prices=path), review_account(path)
    assert prices.frame.filter(keyword="cedar sauna")["cpc"].item() == 1.2
    assert keywords_of(plan)["cedar sauna"].cpc == 1.2
    assert review.overview.total.cost == cost
    assert (prices.currency, plan.currency, review.currency) == (currency or "USD",) * 2 + (currency,)


@pytest.mark.parametrize("report", [PORTUGUESE, FRENCH], ids=["Portuguese", "French"])
def test_excluded_marks(save, report):
    path = save(report)
    assert read_prices(path).frame["added", "excluded"].rows() == [(True, False), (False, True)]
    assert "sauna zebra" in [negative.text for negative in plan_campaign(PAGE, prices=path).negatives]
    assert review_account(path).terms["reason"][1] == "Already excluded."


def test_a_converting_product_code_is_no_keyword(save):
    path = save(AMAZON)
    plan = plan_campaign(PAGE, prices=path)
    assert read_prices(path).frame["keyword", "conversions"].rows() == [("cedar sauna", 13)]
    assert "b0zzzz1111" not in keywords_of(plan)
    assert [term.text for term in plan.search_terms.new_converting_terms] == ["cedar sauna"]
    review = review_account(path)
    assert "b0zzzz1111" not in [change.text for change in review.changes]
    assert any("Amazon cannot import" in note for note in review.notes)


@pytest.mark.parametrize("header", ["Top queries", "query"])
def test_search_consoles_clicks_are_no_ads(save, header):
    path = save(f"{header},Clicks,Impressions,CTR,Position\ncedar sauna,25,700,3.57%,4.1")
    with pytest.raises(ClickworthError, match="no column for the price"):
        read_prices(path)
    with pytest.raises(ClickworthError, match="no column for the price"):
        plan_campaign(PAGE, prices=path)
    with pytest.raises(ClickworthError, match="from Search Console"):
        review_account(path)


def test_a_column_named_term_holds_the_searches(save):
    report = "term,keyword,status,clicks,cost,conversions,value\noak sauna,sauna,excluded,4,8,1,90"
    terms = review_account(save(report)).terms
    assert terms["term", "value", "reason"].rows() == [("oak sauna", 90, "Already excluded.")]


def test_dollars_are_not_added_to_euros_but_may_be_canadian(save):
    dollars = save("Search term,Clicks,Cost\nsauna,4,$8.00", "dollars.csv")
    other = "Search term,Clicks,Cost,Currency code\nsteam room,4,8.00,"
    with pytest.raises(ClickworthError, match="different currencies"):
        review_account([dollars, save(other + "EUR")])
    assert review_account([dollars, save(other + "CAD")]).currency == "CAD"
    assert review_account(dollars).currency is None
