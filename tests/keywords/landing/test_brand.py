import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.keywords.landing import find_brand
from clickworth.keywords.landing.brand import domain_label
from clickworth.pages import Page, Product


@pytest.mark.parametrize(
    ("url", "site_name", "title", "text", "brand"),
    [
        ("https://oakline.example/desks", "", "Standing Desks | Oakline", "", "Oakline"),
        ("https://shop.oakline.co.uk/", "", "Oakline: standing desks", "", "Oakline"),
        ("https://oakline.example/", "Oakline® UK", "Desks", "", "Oakline"),
        ("https://oakline.example/", "Oakline, Inc.", "Desks", "", "Oakline"),
        ("https://oakline.example/", "Oakline -", "Desks", "", "Oakline"),
        ("https://getoakline.example/", "", "Desks", "Oakline makes desks.", "Oakline"),
        ("https://oakline.myshopify.com/", "", "Desks – Oakline", "", "Oakline"),
        ("https://oakandash.example/", "", "Desks", "Why Oak & Ash? We care.", "Oak & Ash"),
        ("https://nordmobel.example/", "", "Tische | Nord Möbel", "", "Nord Möbel"),
        ("https://nvu.example/", "", "Courses - North Valley University", "", "North Valley University"),
        ("https://quiverpowered.example/", "", "Moon Miner 2 on Quiver", "", "Quiver"),
        ("https://kettles.com/", "", "Shop at Kettles.com", "We sell kettles. Good kettles.", "Kettles.com"),
        ("", "Oakline", "Desks", "", "Oakline"),
        ("", "", "Standing Desks | Oakline", "Oakline makes desks.", "Oakline"),
        ("http://127.0.0.1:8123/", "", "Standing Desks | Oakline", "Oakline makes desks.", "Oakline"),
        ("", "", "Standing Desks | Free Delivery", "Free Delivery on desks. Ask for free delivery.", ""),
        ("", "", "Standing Desks", "Oakline makes desks.", ""),
        ("https://standingdesks.example/", "", "Desks", "Our standing desks. More standing desks.", ""),
        ("https://kettlestore.example/", "", "Steel Kettle", "", ""),
    ],
)
def test_the_brand_is_the_name_that_the_site_gives_itself(url, site_name, title, text, brand):
    assert find_brand(Page("page", text, url=url, site_name=site_name, title=title)) == brand


def test_a_shop_is_the_brand_of_its_page_and_the_maker_is_not():
    page = Page(
        "page",
        "The Zephyr Glide 4 by Zephyr.",
        url="https://runbarn.example/glide-4",
        title="Zephyr Glide 4 | Zephyr | Run Barn",
        products=(Product("Glide 4", brand="Zephyr"),),
    )
    assert find_brand(page) == "Run Barn"


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("https://www.oak-line.com.au/x", "oakline"),
        ("https://marion.in.gov/", "marion"),
        ("https://www.hp.com/", "hp"),
        ("http://localhost/", ""),
        ("http://[broken", ""),
    ],
)
def test_the_domain_label_is_the_part_that_the_owner_chose(url, label):
    assert domain_label(url) == label


@given(st.text(max_size=40), st.text(max_size=20), st.sampled_from(["", "https://a.example/", "https://-./"]))
def test_any_title_gives_a_short_name_or_none(title, site_name, url):
    assert len(find_brand(Page("page", "", url=url, title=title, site_name=site_name)).split()) <= 5
