from collections import Counter

import pytest

from clickworth import plan_campaign
from clickworth.pages import Heading, Page
from clickworth.pages.crawl.repeats import Repeats
from clickworth.text.phrases import close_variant

RANGE = {
    "Standing Desks": ["Bamboo Standing Desk", "Corner Standing Desk", "Walnut Standing Desk"],
    "Office Chairs": ["Mesh Office Chair", "Leather Office Chair", "Kneeling Chair"],
    "Golf Carts": ["Electric Golf Cart", "Folding Golf Cart"],
}
PROMOTION = "Join our loyalty rewards club for gift cards. Loyalty rewards members get free gift cards."


def slug(name):
    return f"/{name.lower().replace(' ', '-')}"


@pytest.fixture
def shop(site):
    """Its addresses do not tell categories from products."""
    site.home(*map(slug, RANGE), text=f"Acme sells standing desks, office chairs and golf carts. {PROMOTION}")
    for category, products in RANGE.items():
        listing = f"Compare our {category.lower()}: {', '.join(products)}. {PROMOTION}"
        site.page(slug(category), category, *map(slug, products), text=listing)
        for product in products:
            text = (
                f"The {product} is the best of our {category.lower()}. Buy {category.lower()} like it here."
            )
            site.page(slug(product), product, text=f"{text} {PROMOTION}")
    return site


def landings(plan, site):
    return {
        close_variant(k.text): g.ad.final_url.removeprefix(site.url) for g in plan.groups for k in g.keywords
    }


def test_each_search_has_one_page_and_the_best(shop):
    plan = plan_campaign(shop.url, crawl=30)
    assert max(Counter(close_variant(keyword.text) for keyword in plan.keywords).values()) == 1
    pages = landings(plan, shop)
    for name in (*RANGE, *(product for products in RANGE.values() for product in products)):
        assert pages[close_variant(name)] == slug(name)
    assert pages[close_variant("buy standing desks")] == "/standing-desks"
    assert not {"loyalty", "rewards", "gift"} & {w for keyword in plan.keywords for w in keyword.text.split()}
    assert "The crawl read 12 distinct pages." in plan.notes


def test_included_phrases_find_their_page_too(shop):
    plan = plan_campaign(shop.url, crawl=30, include=["acme", "cheap golf cart", "kneeling office chair"])
    pages = landings(plan, shop)
    found = [pages[close_variant(text)] for text in ("acme", "cheap golf cart", "kneeling office chair")]
    assert found == ["/", "/golf-carts", "/kneeling-chair"]


def test_the_command(shop, cli, tmp_path):
    outcome = cli("plan", shop.url, "--crawl", 4, "-o", tmp_path / "out")
    assert outcome.code == 0, outcome.err
    assert f"{shop.url}/golf-carts" in (tmp_path / "out/google-ads.csv").read_text(encoding="utf-8-sig")


def test_repeats_go_and_a_page_keeps_its_own_subject():
    def page(name, title):
        text = f"{name}\nStanding desks\nMade of {name.lower()} boards. Ships in a week."
        headings = Heading(1, name), Heading(2, "Standing desks")
        return Page(name, text, title=title, description="Acme makes furniture.", headings=headings)

    products = [page(wood, f"{wood} | Standing desks | Acme | Since 1950") for wood in ("Oak", "Ash", "Elm")]
    pages = [
        page("Home", "Acme | Since 1950"),
        page("Standing desks", "Acme"),
        *products,
        page("Lamps", "Acme"),
    ]
    home, category, oak, *_, lamps = map(Repeats(pages).for_keywords, pages)
    assert (home.title, home.description) == ("Acme | Since 1950", "Acme makes furniture.")
    assert (lamps.title, lamps.description, lamps.text) == ("Lamps", "", "Lamps")
    assert lamps.headings == (Heading(1, "Lamps"),)
    assert category.text.startswith("Standing desks\n")
    assert (oak.title, oak.text) == ("Oak | Standing desks", "Oak\nStanding desks")
    assert Repeats(pages).for_ads(pages[2], lambda _: False).text.endswith("\nMade of oak boards.")


STOVES = {
    "Canister Stove": "A light canister stove that boils a litre in three minutes.",
    "Wood Stove": "A folding titanium wood stove that runs on twigs.",
    "Propane Stove": "A two burner propane stove with wind shields.",
    "Alcohol Stove": "A brass alcohol stove with a screw lid.",
}


def stoves(site, everywhere):
    site.home(*map(slug, STOVES), text=f"Acme sells camping stoves.</p>{everywhere}<p>")
    for name, text in STOVES.items():
        others = "".join(f"<h3>{other}</h3>" for other in list(STOVES)[:2] if other != name)
        template = f"This {name.lower()} is tested in our laboratory."
        site.page(slug(name), name, text=f"{text} {template}</p>{everywhere}{others}<p>")
    return plan_campaign(site.url, crawl=10)


def test_a_product_has_one_group_that_speaks_of_it_alone(site):
    plan = stoves(site, "")
    for name in STOVES:
        (group,) = (g for g in plan.groups if g.ad.final_url.endswith(slug(name)) and "Brand" not in g.name)
        keywords = [keyword.text for keyword in group.keywords]
        said = " ".join([*keywords, *group.ad.headlines]).lower()
        assert name.lower() in keywords
        assert [other for other in STOVES if other.lower() in said] == [name]
    assert not any("laboratory" in keyword.text for keyword in plan.keywords)
    assert landings(plan, site)[close_variant("acme")] == "/"


def test_a_site_wide_promise_is_in_the_ads_and_not_the_keywords(site):
    plan = stoves(
        site, "<p>Free shipping on all orders.</p><p>Get our camping stove calendar as a present.</p>"
    )
    assert all("Free Shipping" in " ".join(group.ad.headlines) for group in plan.groups)
    assert not any("calendar" in text for group in plan.groups for text in group.ad.descriptions)
    assert not any("shipping" in keyword.text for keyword in plan.keywords)


@pytest.mark.parametrize(
    "promise", ["<p>Free shipping</p><p>on orders over $90</p>", "<h2>For members</h2><p>Free shipping</p>"]
)
def test_a_site_wide_promise_is_not_cut_from_its_condition(site, promise):
    plan = stoves(site, promise)
    assert not any("Free Shipping" in group.ad.headlines for group in plan.groups)


def test_a_page_that_every_site_has_is_not_bid_on_by_its_name(shop):
    shop.home(*map(slug, RANGE), "/pricing")
    shop.page(
        "/pricing", "Simple pricing", text="See our business pricing, and golf cart pricing by the day."
    )
    priced = [k.text for k in plan_campaign(shop.url, crawl=30).keywords if "pricing" in k.text]
    assert "golf cart pricing" in priced
    assert all("cart" in text or "golf" in text or "acme" in text for text in priced)


@pytest.mark.parametrize(
    ("start", "live", "expected"),
    [
        ("/", "acme.example", "https://acme.example/golf-carts"),
        ("/standing-desks", "https://acme.example/", "https://acme.example/golf-carts"),
        ("/standing-desks", "https://acme.example/standing-desks", "https://acme.example/golf-carts"),
        ("/", "https://acme.example/shop/?k={keyword}", "https://acme.example/shop/golf-carts?k={keyword}"),
    ],
)
def test_a_copy_is_planned_for_the_live_site(shop, start, live, expected):
    shop.home(text="Acme sells standing desks and golf carts.")
    shop.file("/sitemap.xml", "https://acme.example/golf-carts")
    plan = plan_campaign(shop.url + start, crawl=30, final_url=live)
    assert landings(plan, shop)[close_variant("golf carts")] == expected
    assert "127.0.0.1" not in str([*plan.notes, *(group.ad for group in plan.groups)])
