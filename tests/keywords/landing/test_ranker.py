"""The shipped ranker on synthetic pages."""

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.keywords.landing import Ranker, rank_landing
from clickworth.keywords.landing.ranker import shipped_ranker
from clickworth.pages import Heading, Page, parse_html
from clickworth.text.phrases import close_variant, words

DESKS = Page(
    "desks",
    """Electric Standing Desks
Oakline builds electric standing desks from solid oak, with quiet dual motors and a steel frame.
Every standing desk is height-adjustable and comes with free shipping. Get a free quote for your office.
Corner Standing Desks
Our L-shaped desk fits a small home office. Add a monitor arm, a cable tray or a USB-C dock.
Bamboo Desk Tops
Choose an eco-friendly bamboo top or a walnut top. Buy online, with a 10 year warranty.""",
    url="https://oakline.example/standing-desks/37v7jznik1zy7ok",
    title="Electric Standing Desks in Solid Oak | Oakline",
    description="Shop height-adjustable standing desks for the home office, with free shipping.",
    headings=(Heading(1, "Electric Standing Desks"), Heading(2, "Corner Standing Desks")),
)
PLUMBER = Page(
    "plumber",
    """Plumbers in San Diego
Harbor Pipes is a licensed plumbing company in San Diego. We offer drain cleaning, water heater repair
and leak detection across San Diego. Call an emergency plumber today for a free estimate.""",
    url="https://harborpipes.example/san-diego",
    title="San Diego Plumber | Drain Cleaning | Harbor Pipes",
    headings=(Heading(1, "Plumbers in San Diego"),),
)


def texts(page, top=100):
    return [keyword.text for keyword in rank_landing(page, top)]


def variants(page, top):
    return [close_variant(text, page.language) for text in texts(page, top)]


def test_the_offer_comes_first():
    assert close_variant("electric standing desks") in variants(DESKS, 3)
    assert close_variant("san diego plumber") in variants(PLUMBER, 3)


def test_phrases_combine_words_that_the_page_has_apart():
    assert close_variant("oakline standing desk") in variants(DESKS, 10)
    assert close_variant("drain cleaning san diego") in variants(PLUMBER, 10)


def test_words_are_in_the_order_of_a_search():
    assert not any("desks standing" in text or "desk electric" in text for text in texts(DESKS, 20))
    assert all("san diego" in text for text in texts(PLUMBER, 20) if {"san", "diego"} & set(text.split()))


def test_a_place_alone_is_no_keyword():
    assert "san diego" not in texts(PLUMBER, 15)


def test_compounds_stay_whole():
    found = texts(DESKS)
    assert any("height-adjustable" in text for text in found)
    assert {"c", "l", "friendly", "shaped", "adjustable"}.isdisjoint(" ".join(found).split())


def test_a_code_in_the_address_is_no_word():
    assert not any("37v7" in text for text in texts(DESKS))


def test_nothing_is_called_free_that_is_not():
    for page, truly in ((DESKS, {"shipping", "quote"}), (PLUMBER, {"estimate"})):
        assert all(truly & set(words(text)) for text in texts(page) if "free" in words(text))


def test_an_offer_that_is_free_is_called_so():
    page = Page("app", "Invoice software for freelancers. Start on the free plan.", title="Invoice Software")
    assert any({"free", "invoice"} <= set(words(text)) for text in texts(page))


def test_products_of_a_grid_rank_and_its_furniture_does_not():
    names = ["Ridgeline Hiking Backpack", "Summit Daypack", "Canyon Travel Backpack", "Delta Hydration Pack"]
    tiles = "".join(
        f"<li><h3><a href='/p/{i}'>{name}</a></h3><p>Average rating 4.{i} out of 5 stars (12 reviews)</p>"
        f"<p>Weight: {i + 1} lbs</p><p>${80 + i}.00</p><button>Add to cart</button></li>"
        for i, name in enumerate(names * 3)
    )
    html = (
        "<title>Hiking Backpacks | Trailhut</title><div class='cookie-banner'>We use cookies.</div>"
        f"<main><h1>Hiking Backpacks</h1><ul>{tiles}</ul></main>"
    )
    found = texts(parse_html(html, "grid", "https://trailhut.example/backpacks"), 15)
    assert close_variant("hiking backpacks") in map(close_variant, found[:3])
    assert any("ridgeline" in text for text in found)
    assert {"lbs", "rating", "stars", "cart", "cookies", "weight"}.isdisjoint(words(" ".join(found)))


def test_a_product_first_named_in_a_late_heading_is_found():
    filler = "It is what we do here, and it is all there for you as it has always been.\n" * 200
    late = Heading(2, "Bamboo Footrests")
    page = replace(DESKS, text=f"{DESKS.text}\n{filler}\n{late.text}", headings=(*DESKS.headings, late))
    assert any("footrest" in text for text in texts(page))


@pytest.mark.parametrize(
    ("language", "title", "text", "wanted"),
    [
        (
            "de",
            "Höhenverstellbare Schreibtische aus Eiche | Eichwerk",
            "Wir bauen höhenverstellbare Schreibtische für das Büro. Die Motoren sind leise.",
            "höhenverstellbare schreibtische",
        ),
        (
            "es",
            "Zapatillas de running para mujer | Pisada",
            "Compra zapatillas de running con envío gratis. Las zapatillas de running son ligeras.",
            "zapatillas de running",
        ),
        (
            "fr",
            "Chambres d'hôtes à Lyon | Maison Perle",
            "Nos chambres d'hôtes sont au calme, et le petit déjeuner est servi dans le jardin.",
            "chambres d'hôtes",
        ),
        (
            "pt",
            "Seguro de viagem | Rumo",
            "O nosso seguro de viagem cobre as despesas médicas em toda a Europa.",
            "seguro de viagem",
        ),
        ("sv", "Elektriska cyklar | Trampa", "Vi har elektriska cyklar och det är bra.", "elektriska cyklar"),
    ],
)
def test_other_languages_get_their_own_phrases(language, title, text, wanted):
    found = texts(Page("page", text, language, title=title), 10)
    assert wanted in found[:5]
    assert {"aus", "für", "de", "para", "à", "d", "o", "och"}.isdisjoint(text.split()[-1] for text in found)


def test_a_language_without_spaces_is_named():
    with pytest.raises(ClickworthError, match="Japanese"):
        rank_landing(Page("page", "昇降デスクを売っています。", "ja"), 10)


def test_what_sells_nothing_is_no_keyword():
    text = "Almond Thins (Discontinued)\nGet free shipping. Free shipping on almond thins.\nAlmond thins FAQs"
    found = texts(Page("page", text, title="Almond Thins (Discontinued) | Official Site"))
    assert "almond thins" in found
    assert {"discontinued", "faqs"}.isdisjoint(words(" ".join(found)))
    assert {"free shipping", "official site"}.isdisjoint(found)


@pytest.mark.parametrize(
    ("language", "title", "wanted", "unwanted"),
    [
        ("en", ".NET Training Courses", ".net", "net"),
        ("tr", "İZMİR HALI YIKAMA", "halı", "hali"),
        ("fa", "خرید لپ\u200cتاپ دانشجویی", "لپ\u200cتاپ", "تاپ"),
    ],
)
def test_words_keep_their_spelling(language, title, wanted, unwanted):
    found = " ".join(texts(Page("page", title, language, title=title))).split()
    assert wanted in found
    assert unwanted not in found


def test_a_larger_top_only_adds_to_the_end():
    assert rank_landing(DESKS, 7) == rank_landing(DESKS, 500)[:7]


def test_a_saved_ranker_ranks_the_same(tmp_path):
    shipped_ranker().save(tmp_path / "ranker")
    assert rank_landing(DESKS, 30, ranker=Ranker.load(tmp_path / "ranker")) == rank_landing(DESKS, 30)


PIECES = [*DESKS.text.split()[:40], *"\n | - & . , 4K 2.5 l' #1 free İ ½ \0 men's".split(" ")]


@settings(max_examples=80)
@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join),
    st.lists(st.sampled_from(PIECES), max_size=4).map(" ".join),
    st.sampled_from(["en", "en", "fr", "xx"]),
)
def test_any_page_gives_distinct_keywords_in_order_of_chance(text, title, language):
    keywords = rank_landing(Page("page", text, language, title=title), 30)
    assert len({close_variant(keyword.text, language) for keyword in keywords}) == len(keywords)
    assert all(1 >= first.score >= second.score >= 0 for first, second in pairwise(keywords))


def test_half_of_a_brand_is_not_used_alone():
    assert all(
        "harbor pipes" in text for text in texts(PLUMBER, 10) if {"harbor", "pipes"} & set(text.split())
    )


def test_a_game_that_searches_treat_like_a_place_is_still_a_keyword():
    page = Page("game", "Terraria is a sandbox game. Dig and build in Terraria.", title="Terraria")
    assert "terraria" in texts(page, 10)


def test_an_endless_word_is_in_no_keyword():
    page = Page("page", f"Oak desks {'ab' * 50_000} and more oak desks", title=f"Oak desks {'ab' * 50_000}")
    found = texts(page)
    assert "oak desks" in found
    assert not any("abab" in text for text in found)
