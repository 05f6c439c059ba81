import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.pages.crawl import reasons
from clickworth.pages.crawl.kinds import kind_of
from clickworth.pages.crawl.reasons import Skip
from clickworth.pages.crawl.scope import Scope, plain_address

NAMES = ["".join(letters) + "a" for letters in itertools.product("bdklmnprst", "aeiou", "lmnrs")]
STORY = "It is built from solid boards, sanded three times and oiled by hand in our workshop by the river."
CASES = {
    reasons.LEGAL: """/privacy /privacy-policy.html /pages/terms-and-conditions /policies/refund-policy
        /legal/dpa /en/Terms_of_Use /impressum /datenschutzerklärung /agb /mentions-legales
        /politique-de-confidentialité /aviso-legal /política-de-privacidad /termini-e-condizioni
        /algemene-voorwaarden /termos-de-uso /cookies /us/en/terms /acme-privacy-policy""",
    reasons.CART: "/cart /shop/basket /checkout/step-1 /panier /carrito /carrello /winkelwagen /kasse",
    reasons.ACCOUNT: "/login /my-account/orders /customer/account /mein-konto /mon-compte /sign-in /register",
    reasons.COMPANY: "/about-us /contact /über-uns /qui-sommes-nous /careers/perks /pages/faq",
    reasons.ARCHIVE: "/tag/oak /search?q=a /?s=oak /blog/page/2 /blog/category/tips /author/ann /calendar/7",
    reasons.TRAP: "/events/2031/05 /events/2031-05-17 /book?date=7 /e?d=2031-05 /a/b/a/b/a/b /x?a&b&c&d&e",
}


@pytest.mark.parametrize(("reason", "path"), [(r, p) for r, paths in CASES.items() for p in paths.split()])
def test_addresses_that_are_skipped(reason, path):
    with pytest.raises(Skip) as skip:
        kind_of(f"https://acme.example{path}")
    assert skip.value.reason == reason


@pytest.mark.parametrize(
    "path",
    """/golf-carts /golf/carts /privacy-screens /legal-services /services/legal /practice-areas/privacy
    /baskets /products/basket /collections/shopping-cart /shop/cookies /cash-registers /accounting
    /contact-lenses
    /fences/privacy /products/2027-calendar /calendars /dog-tags /products/tags
    /term-life-insurance /features/checkout
    /index.php?route=product/product&product_id=4 /parts/2019/12-volt
    /cartridges /compare/us-vs-them /about/services /vs/community""".split(),
)
def test_real_offers_are_not(path):
    assert kind_of(f"https://acme.example{path}") in ("category", "product", "service", "other")


def test_a_word_that_the_site_leads_with_is_judged_by_its_page(site):
    site.page("/", "Cookies baked to order, with privacy", "/cookies", "/privacy", "/node/7", "/node/8")
    site.page("/cookies", "Cookies")
    site.page("/privacy", "Privacy", text="We collect personal data, and keep it as this policy says.")
    site.page("/node/7", "Terms & Conditions")
    site.page("/node/8", "Your shopping cart")
    assert site.crawl() == ["/", "/cookies"]
    assert site.skipped == {"/privacy": reasons.LEGAL, "/node/7": reasons.LEGAL, "/node/8": reasons.CART}
    assert site.found.notes[1] == "Skipped: legal page (2), cart or action (1)."


def test_www_and_tls_are_the_same_site_and_subdomains_are_not():
    scope = Scope("https://www.acme.example/")
    assert scope.local("http://ACME.example:80/a?b") == "https://www.acme.example/a?b"
    for other in ("blog.acme.example", "acme.example:8443", "acme.example.evil.example"):
        assert not scope.local(f"https://{other}/")


@given(
    st.lists(st.sampled_from(["sort=price", "utm_source=x", "PHPSESSID=a1", "filter.v=2", "sid=9f8e7d6c"]))
)
def test_sessions_and_views_leave_an_address(extras):
    url = f"https://acme.example/p;jsessionid=A1?{'&'.join([*extras, 'id=7', 'ref=A12', *extras])}#top"
    assert plain_address(url) == "https://acme.example/p?id=7&ref=A12"


def test_copies_are_skipped_and_products_of_one_template_are_not(site):
    site.home("/oak", "/ash", "/oak-red", "/same", "/print", "/oak/", "/oak?sort=a", "/index.html", "/moved")
    site.page("/oak", "Oak desk", text=STORY)
    site.page("/ash", "Ash desk", text=STORY)
    site.page("/oak-red", "Oak desk, red", text=f"{STORY} Now in red.")
    site.page("/same", "Oak desk", text=STORY, title="Offer")
    site.page("/print", "For printing", head="<link rel=canonical href=/ash>")
    site.file("/moved", status=301, Location="/oak")
    assert site.crawl() == ["/", "/oak", "/ash"]
    assert site.skipped == dict.fromkeys(["/oak-red", "/same", "/print", "/moved"], reasons.DUPLICATE)


@pytest.mark.parametrize(
    "names",
    [("Red wine", "White wine"), ("Fine green tea", "Fine black tea"), ("iPhone 15 case", "iPhone 16 case")],
)
def test_a_colour_or_number_within_a_name_makes_another_product(site, names):
    site.home("/a1", "/a2")
    site.page("/a1", names[0], text=STORY)
    site.page("/a2", names[1], text=STORY)
    assert site.crawl() == ["/", "/a1", "/a2"]


def test_the_product_itself_is_kept_though_its_colours_come_first(site):
    names = {
        "/red-xl": "Oak desk - red, XL",
        "/red": "Oak desk (red)",
        "/oak": "Oak desk",
        "/blue": "Oak desk blue",
    }
    site.home(*names)
    for path, name in names.items():
        site.page(path, name, text=STORY)
    assert site.crawl() == ["/", "/oak"]
    assert site.skipped == dict.fromkeys(["/red-xl", "/red", "/blue"], reasons.DUPLICATE)
    assert site.crawl(start="/red")[0] == "/red"


def test_help_pages_of_software_and_of_german_shops_are_not_requested(site):
    paths = """/changelog /status /documentation/limits /kb/timers /developers/api /book-a-demo /customers
    /versand-und-zahlung /widerrufsformular /retouren /batterieentsorgung /barrierefreiheit""".split()
    site.home(*paths)
    site.crawl()
    assert set(site.skipped) == set(paths)
    assert set(site.asked).isdisjoint(paths)


def test_a_wrong_canonical_link_loses_no_page(site):
    site.home("/oak", "/ash", "/elm", "/yew")
    for wood, canonical in {"oak": "/", "ash": "/gone", "elm": "/yew", "yew": "/elm"}.items():
        site.page(f"/{wood}", f"{wood} desk", head=f"<link rel=canonical href='{canonical}'>")
    assert site.crawl() == ["/", "/oak", "/ash", "/elm"]


def test_one_language_is_planned(site):
    site.home(
        "/fr/bureaux", "/it/support-plans", "/tische", head="<link rel=alternate hreflang=fr href=/fr/>"
    )
    site.page("/it/support-plans", "IT support plans")
    german = "Wir bauen die Tische von Hand, und jeder ist aus dem Holz, das wir in der Region kaufen."
    site.page("/tische", "Tische", text=german, lang="de")
    assert site.crawl() == ["/", "/it/support-plans"]
    assert site.skipped == {"/fr/bureaux": reasons.FOREIGN, "/tische": reasons.FOREIGN}
    assert "/fr/bureaux" not in site.asked


@pytest.mark.parametrize("pattern", ["/slots/{}", "/slots?n={}", "/desks?wood=w{}"])
def test_an_endless_run_of_pages_is_given_up(site, pattern):
    def endless(path):
        number = int("".join(re.findall(r"\d", path)) or 0)
        links = (pattern.format(2 * number + step) for step in (1, 2))
        return 200, {}, site.html(f"Slot {number}", *links)

    site.home(pattern.format(1))
    site.otherwise = lambda path: None if "." in path else endless(path)
    assert len(site.crawl(200)) == 2
    assert len(site.asked) < 30


def test_a_big_site_gives_categories_and_products_before_its_blog(site):
    posts = [f"/blog/{name}" for name in NAMES[:100]] + [f"/2024/05/{name}" for name in NAMES[:50]]
    kinds = {"desks": NAMES[100:150], "chairs": NAMES[150:200], "lamps": NAMES[200:250]}
    products = [f"/products/{name}" for name in NAMES[100:250]]
    site.file("/sitemap.xml", site.sitemap(*posts, *products, *(f"/collections/{kind}" for kind in kinds)))
    site.home(*posts[:5])
    for kind, names in kinds.items():
        site.page(f"/collections/{kind}", kind, *(f"/products/{name}" for name in names))
    site.otherwise = lambda path: None if "." in path else (200, {}, site.html(path.rpartition("/")[2]))
    kept = site.crawl(16)
    assert {f"/collections/{kind}" for kind in kinds} <= set(kept)
    assert all(f"/products/{name}" in kept for names in kinds.values() for name in names[:3])
    assert "138 more, which a larger crawl" in site.found.notes[0]
    assert len(site.crawl(300)) == 154
    assert not set(posts) & set(site.asked)


def test_a_site_of_articles_is_planned_from_them(site):
    site.home(*(f"/blog/{name}" for name in NAMES[:8]))
    site.otherwise = lambda path: None if "." in path else (200, {}, site.html(path.rpartition("/")[2]))
    assert len(site.crawl()) == 9


def test_further_pages_of_a_list_give_only_their_links(site):
    site.home("/desks")
    site.page("/desks", "Desks", "/desks?page=2", "/desks?page=1")
    site.page("/desks?page=2", "Desks, page 2", "/oak")
    site.page("/oak", "Oak desk")
    assert site.crawl() == ["/", "/desks", "/oak"]


def test_the_section_of_the_start_page_comes_first(site):
    site.file("/sitemap.xml", site.sitemap("/a", "/b", "/garden/sheds/big", "/garden/tools"))
    site.otherwise = lambda path: None if "." in path else (200, {}, site.html(path.replace("/", " x")))
    assert site.crawl(3, "/garden") == ["/garden", "/garden/tools", "/garden/sheds/big"]
