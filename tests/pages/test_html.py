import contextlib
import gc
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from clickworth import ClickworthError
from clickworth.pages import Heading, Product, parse_html
from clickworth.pages.html import network
from clickworth.pages.html.features import describe
from clickworth.pages.html.layout import lay_out
from clickworth.pages.html.main_text import shipped_model
from clickworth.pages.html.markup import Document

MENU = "".join(f"<li><a href='/{name}'>{name}</a></li>" for name in ("Home", "About", "Blog", "Careers"))
COOKIES = "We use cookies to improve your experience on our website and to show you relevant advertising."
SECTIONS = {
    "Boiler repair": "We mend gas boilers of every make on the day you call.",
    "Drain clearing": "Blocked drains are cleared with a camera and a water jet.",
    "Bathroom fitting": "From a new tap to a whole wet room, at a fixed price.",
}


def lines(body):
    return [line for block in lay_out(LexborHTMLParser(body)).blocks for line in block.text.split("\n")]


def json_ld(value):
    return f"<script type='application/ld+json'>{json.dumps(value)}</script>"


@pytest.mark.parametrize(
    "section",
    [
        "<div><h2>{}</h2><p>{}</p></div>",
        "<h2>{}</h2><div>{}</div>",
        "<article class='teaser'><h2><a href='/more'>{}</a></h2><p>{}</p></article>",
    ],
)
@pytest.mark.parametrize("top", ["<h1>Plumbers in Leeds</h1>", ""])
def test_every_section_and_heading_is_read(html, section, top):
    body = top + "".join(section.format(*pair) for pair in SECTIONS.items())
    page = parse_html(html(f"<nav><ul>{MENU}</ul></nav>{body}<footer>Registered in England</footer>"))
    assert page.text.split("\n")[bool(top) :] == [line for pair in SECTIONS.items() for line in pair]
    assert page.headings[bool(top) :] == tuple(Heading(2, heading) for heading in SECTIONS)


def test_teasers_that_are_only_headings_are_read(html, offer):
    teasers = "".join(f"<div class='teaser'><h2><a href='/more'>{name}</a></h2></div>" for name in SECTIONS)
    page = parse_html(html(f"<h1>Plumbers</h1>{teasers}<p>{offer}</p>"))
    assert [heading.text for heading in page.headings] == ["Plumbers", *SECTIONS]


def test_menus_and_notices_go_even_without_telling_markup(html, offer):
    body = f"<ul>{MENU}</ul><div>{COOKIES}</div><h1>Desks</h1><p>{offer}</p><p>© 2025 Oak Ltd</p>"
    body += '<div>{"stock": 3, "note": "The desk is made of oak and is ready to ship."}</div>'
    assert parse_html(html(body)).text == f"Desks\n{offer}"


def test_a_grid_keeps_its_products_and_loses_its_furniture(html):
    names = [f"{maker} {kind} Tent" for maker in ("Alder", "Birch", "Cedar") for kind in ("Dome", "Tunnel")]
    tile = "<li><a href='/p'><img><h3>{}</h3></a><div>4.5</div><div>5 lbs</div><button>Add to cart</button>"
    grid = "".join(map(tile.format, names))
    body = f"<div class='cookie-banner'>We value your privacy</div><h1>Tents</h1><ul>{grid}</ul>"
    found = parse_html(html(body)).text.split("\n")
    assert [line for line in found if line.endswith(" Tent")] == names
    assert found.count("5 lbs") <= 1
    assert not {"Add to cart", "We value your privacy"} & set(found)


def test_a_bakery_keeps_its_cookies(html):
    text = "Our chocolate chip cookies are baked every morning and delivered warm."
    assert text in parse_html(html(f"<h1>Cookies</h1><div class='cookie-box'><p>{text}</p></div>")).text


def test_a_late_product_is_not_cut(html):
    filler = "".join(
        f"<p>Workshop note {n} tells how we dry, cut and oil the oak for a top.</p>" for n in range(300)
    )
    late = "The Heron drafting table tilts to any angle and folds flat."
    assert late in parse_html(html(f"<h1>Desks</h1>{filler}<p>{late}</p>")).text


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<div>Oak</div><div>Ash</div>tail", ["Oak", "Ash", "tail"]),
        ("<td>Width</td><span>Free</span><span>delivery</span>", ["Width Free delivery"]),
        ("<table><tr><td>Width<td>120 cm</table>", ["Width", "120 cm"]),
        ("<a>Desks</a><a>Chairs</a>", ["Desks", "Chairs"]),
        ("<a>Dome Tent</a><span>4.5 stars</span>", ["Dome Tent", "4.5 stars"]),
        ("<a>Heron</a> Desks are <a>oak</a>", ["Heron Desks are oak"]),
        ("<b>Comfor</b><b>table</b> <span>S</span>eats, <a>today</a>.", ["Comfortable Seats, today."]),
        ("<b>Material:</b>Oak", ["Material: Oak"]),
        ("<h1>Desks that<br>Rise</h1>", ["Desks that Rise"]),
        (
            "<p>Free delivery<br>on orders over $50<br>Easy returns",
            ["Free delivery on orders over $50", "Easy returns"],
        ),
        ("<span>$</span><span>19</span><span>.</span><span>99</span>", ["$19.99"]),
        ("$19<sup>99</sup> for 2 m<sup>2</sup>, fitted<sup>1</sup>", ["$19.99 for 2 m², fitted"]),
        ("Schreib&shy;tisch&nbsp;&amp;\n  Stuhl\u200b", ["Schreibtisch & Stuhl"]),
        ("Now <del>$99</del><s>$89</s><span class='price--old'>$85</span> $79", ["Now $79"]),
        ("Now<span style='text-decoration: line-through'>$99</span>$79", ["Now $79"]),
        ("Now<del>$99</del>only $79", ["Now only $79"]),
        ("<p class='bold-price crowdstrike hover:line-through'>$79", ["$79"]),
        (
            "Oak<p hidden>a</p><p style='display: none'>b</p><p class='d-none'>c</p><i class='sr-only'>d</i>",
            ["Oak"],
        ),
        ("<p class='hidden md:block'>On wide screens", ["On wide screens"]),
        ("<button>Is it oak?</button><div hidden>Solid oak.</div>", ["Is it oak?", "Solid oak."]),
        ("<div style='display:none'><main>Shown once loaded</main></div>", ["Shown once loaded"]),
        ("<nav>Never closed<main>The offer</main>", ["Never closed", "The offer"]),
        ("<h1>Desks</h1><footer><h1>Terms</h1><p>Long</p></footer>", ["Desks"]),
        ("<p>Oak<script>a()</script><style>p{}</style><svg><text>b</text></svg><!-- c -->", ["Oak"]),
    ],
)
def test_lines_are_what_a_visitor_sees(body, expected):
    assert lines(body) == expected


def test_the_parts_are_kept_apart(html, offer):
    head = (
        "<title> Oak &amp; Ash\n Desks </title><meta name='Description' content='Made &amp;amp; oiled'>"
        "<meta property='og:site_name' content='Heron'><link rel='canonical' href='https://heron.example/d'>"
    )
    page = parse_html(html(head=head, lang="en-GB"), "saved")
    assert (page.id, page.title, page.description) == ("saved", "Oak & Ash Desks", "Made & oiled")
    assert (page.site_name, page.url, page.region) == ("Heron", "https://heron.example/d", "GB")
    assert (page.text, page.headings) == (f"Standing desks\n{offer}", (Heading(1, "Standing desks"),))


@pytest.mark.parametrize(
    ("canonical", "shared", "url"),
    [
        ("/desks", "", ""),
        ("/desks", "https://heron.example/?from=share", "https://heron.example/desks"),
        ("//heron.example/desks", "", "https://heron.example/desks"),
        ("javascript:void(0)", "https://heron.example/", "https://heron.example/"),
    ],
)
def test_a_saved_page_has_an_absolute_address_or_none(html, canonical, shared, url):
    head = f"<link rel='canonical' href='{canonical}'><meta property='og:url' content='{shared}'>"
    assert parse_html(html(head=head)).url == url


def test_facts_come_from_json_ld(html):
    desk = {
        "@type": "Product",
        "name": "Heron Desk",
        "brand": {"@type": "Brand", "name": "Heron"},
        "offers": [{"price": "1,299.00", "priceCurrency": "gbp"}, {"price": 0}],
        "isSimilarTo": {"@type": "Product", "name": "Another Desk"},
    }
    shop = {
        "@type": "FurnitureStore",
        "name": "Heron & Co",
        "address": {"addressLocality": "Leeds", "addressCountry": "UK"},
        "areaServed": ["York, North Yorkshire", {"@type": "Country", "name": "Wales"}, "Worldwide"],
    }
    broken = "<script type='application/ld+json'>{oops</script>"
    page = parse_html(html(head=broken + json_ld({"@graph": [desk, shop]}), lang="en-US"))
    assert page.products == (Product("Heron Desk", "Heron", "", 1299.0, "GBP"),)
    assert (page.site_name, page.region, page.places) == ("Heron & Co", "GB", ("Leeds", "York"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<title>Just a moment...</title><p>This may take a few seconds.", "bot wall.*browser"),
        ("<title>Heron</title><h2>Verify you are human by completing the action below.", "bot wall"),
        ("<title>Page not found | Heron</title><p>Try our search.", "not found"),
        (
            "<div id='root'></div><noscript>Enable JavaScript</noscript><script src=a.js></script>",
            "scripts.*browser",
        ),
        ("<nav>Home</nav><div>Loading...</div><script src=a.js></script>", "scripts.*browser"),
        ("<title>Heron</title><h1>Oops! That page can’t be found.</h1><p>Try a search.", "not found"),
        ("<title>Heron</title><h1>We couldn't find that page</h1><p>Try a search.", "not found"),
        ("<title>502 Bad Gateway</title><h1>502 Bad Gateway</h1><hr>nginx", "site is down"),
        ("<title>Heron</title><h1>Site under maintenance</h1><p>Back soon.", "site is down"),
        ("<title>Sign in - Heron</title><p>Email<input><p>Password<input type=password>", "login form"),
        ("<meta http-equiv=Refresh content='0; URL=/desks'><p>Redirecting", "forwards to /desks"),
        ("<title>Desks</title><img src=desk.png>", "no text to read"),
        ("", "no text to read"),
        (b"%PDF-1.4\n", "is a PDF"),
        (b"\x89PNG\r\n", "is an image"),
        (bytes(range(256)) * 4, "binary"),
        pytest.param(b"x" * 20_000_001, "limit of 20 MB", id="bytes"),
        pytest.param("<p>" * 400_001, "limit of 400,000 tags", id="tags"),
        pytest.param("<div>" * 50_000, "nests", id="depth"),
    ],
)
def test_what_is_not_a_page_is_named(content, cause):
    with pytest.raises(ClickworthError, match=f"^mine .*{cause}"):
        parse_html(content, "mine")


def test_a_short_page_about_captchas_is_no_wall(html):
    page = parse_html(
        html("<h1>Captcha plugin</h1><p>Stop form spam today.</p>", "<title>Captcha plugin</title>")
    )
    assert page.text == "Captcha plugin\nStop form spam today."


@pytest.mark.parametrize(
    "head",
    [
        "<title>Boiler maintenance | Heron</title>",
        "<title>Desks</title><input type=password>",
        "<title>Desks</title><meta http-equiv=refresh content=300>",
        "<title>Desks</title><noscript><meta http-equiv=refresh content='0; url=/plain'></noscript>",
    ],
)
def test_a_short_page_is_no_stand_in_for_one_sign_alone(html, offer, head):
    assert offer in parse_html(html(head=head)).text


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_the_garbage_collector_is_left_as_it_was(html, switch):
    switch()
    was_on = gc.isenabled()
    try:
        parse_html(html())
        with pytest.raises(ClickworthError):
            parse_html("")
        assert gc.isenabled() == was_on
    finally:
        gc.enable()


def test_a_page_scores_the_same_in_stretches(monkeypatch):
    document = Document.parse("".join(f"<div><h2>Desk {n}</h2><p>Solid oak.</div>" for n in range(20)), "")
    model = shipped_model()
    features = describe(document.layout, document.about, model.vocabulary)
    whole = network.log_odds(model.weights, features, np)
    monkeypatch.setattr(network, "_SUMMED_AT_ONCE", 7)
    monkeypatch.setattr(network, "_UPDATED_AT_ONCE", 3)
    assert network.log_odds(model.weights, features, np) == pytest.approx(whole, abs=1e-4)


def test_markup_quoted_in_a_script_is_no_nesting(html, offer):
    script = r"<div>Oak<\/div>" * 12_000
    assert offer in parse_html(html(head=f"<script>tiles = '{script}'</script>")).text


def test_deep_nesting_is_read(offer):
    assert parse_html(f"{'<div>' * 3000}<p>{offer}</p><script>a()</script>").text == offer


TAGS = "<div> </div> <p> <h1> </h1> <a> </a> <b> <br> <sup> <nav> <table> <li> <img> <frameset> <main>"
PIECES = f"{TAGS} oak İ 7 . \x01 \ud800 &#1; 机"


@given(st.lists(st.sampled_from([*PIECES.split(), " "]), max_size=40).map("".join))
def test_any_markup_gives_clean_lines_or_a_message(markup):
    with contextlib.suppress(ClickworthError):
        page = parse_html(markup)
        assert all(line and line == line.strip() and line.isprintable() for line in page.text.split("\n"))
        assert all(heading.text in page.text for heading in page.headings)


KEYS = st.sampled_from(["@type", "name", "offers", "price", "brand", "address", "areaServed", "hasVariant"])
VALUES = st.none() | st.floats() | st.integers() | st.sampled_from(["Product", "WebSite", "9,99", ""])


@given(st.recursive(VALUES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12))
def test_any_json_ld_leaves_the_page_readable(html, offer, value):
    page = parse_html(
        html(head=json_ld({"@type": "Product", "name": "Desk", "offers": value, "brand": value}))
    )
    assert offer in page.text
    assert page.products[0].price is None or page.products[0].price > 0
