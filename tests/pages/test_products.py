import gzip

import pytest

from clickworth.errors import ClickworthError
from clickworth.pages import Product, parse_html, read_pages

RSS = """<?xml version="1.0" encoding="UTF-8"?>
<!-- synthetic -->
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0"><channel><title>Product feed</title>
<item><g:id>S0</g:id><title>Cedar barrel sauna</title><link>https://example.com/barrel</link>
<description><![CDATA[A cedar sauna for <b>four</b> people.]]></description>
<g:shipping><g:price>5.00 USD</g:price></g:shipping><g:price>3,999.00 USD</g:price>
<g:brand>Löyly</g:brand><g:product_type>Garden &gt; Saunas</g:product_type></item>
<item><g:id>S1</g:id><g:title>Sauna heater</g:title><g:price>99.00 USD</g:price>
<g:sale_price>79.00 USD</g:sale_price></item>
</channel></rss>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("feed.xml", RSS.encode()),
        ("feed", b"\n" + RSS.encode()),
        ("feed.xml.gz", gzip.compress(RSS.encode())),
        ("feed.xml", RSS.replace("UTF-8", "UTF-16").encode("utf-16")),
    ],
    ids=["plain", "no suffix", "gzip", "utf-16"],
)
def test_a_feeds_products_are_pages(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    sauna, heater = read_pages(tmp_path / name)
    assert (sauna.id, sauna.url, sauna.title) == ("S0", "https://example.com/barrel", "Cedar barrel sauna")
    assert sauna.text == "A cedar sauna for four people."
    assert sauna.products == (Product("Cedar barrel sauna", "Löyly", "Saunas", 3999.0, "USD"),)
    assert (heater.text, heater.products[0].price) == ("Sauna heater", None)


def test_an_atom_feed_is_read_too(tmp_path):
    (tmp_path / "feed.atom").write_text(
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>7</id><title>Oak desk</title>'
        '<link rel="enclosure" href="https://example.com/a.png"/><link href="https://example.com/desk"/>'
        "<summary>Made to order.</summary></entry></feed>"
    )
    [page] = read_pages(tmp_path / "feed.atom")
    assert (page.id, page.url, page.text) == ("7", "https://example.com/desk", "Made to order.")


def test_a_feed_that_is_cut_off_is_refused(tmp_path):
    (tmp_path / "feed.xml").write_text(RSS[:-40], "utf-8")
    with pytest.raises(ClickworthError, match="not a whole XML feed"):
        read_pages(tmp_path / "feed.xml")


def test_a_woocommerce_export_is_read_without_its_variations(tmp_path):
    (tmp_path / "products.csv").write_text(
        "ID,Type,SKU,Name,Short description,Description,Regular price\n"
        r"1,variable,S1,Cedar sauna,Seats four.,"
        r"[vc_row]A <b>cedar</b> sauna.\n\nBuilt in a day.[/vc_row],3999"
        "\n2,variation,S1-L,Cedar sauna - Large,,,4999\n"
    )
    [page] = read_pages(tmp_path / "products.csv")
    assert (page.id, page.title, page.description) == ("1", "Cedar sauna", "Seats four.")
    assert page.text == "A cedar sauna.\nBuilt in a day."
    assert page.products[0].price == 3999


def test_a_shopify_export_is_read_without_its_variants(caplog):
    rows = [
        {
            "Handle": "desk",
            "Title": "Oak desk",
            "Body (HTML)": "<p>Solid oak.</p>",
            "Variant Price": "450.00",
        },
        {"Handle": "desk", "Title": "", "Body (HTML)": "", "Variant Price": "520.00"},
    ]
    assert [(page.id, page.text) for page in read_pages(rows)] == [("desk", "Solid oak.")]
    assert not caplog.records


def test_a_feed_in_a_table_is_not_fetched():
    row = {
        "id": "a",
        "title": "Desk",
        "description": "Under < 2 m.",
        "link": "example.invalid/a",
        "price": "9 EUR",
    }
    [page] = read_pages([row])
    assert (page.text, page.url) == ("Under < 2 m.", "https://example.invalid/a")


@pytest.mark.parametrize("name", ["crawl.jl", "crawl.out"])
def test_a_crawl_in_json_lines_is_its_pages_under_any_name(tmp_path, name):
    (tmp_path / name).write_text(
        '{"url": "https://example.com/a", "body_text": "Cedar saunas."}\n'
        '{"url": "https://example.com/b", "body_text": "Sauna heaters."}\n'
    )
    assert [page.text for page in read_pages(tmp_path / name)] == ["Cedar saunas.", "Sauna heaters."]


def test_shadow_trees_are_read_as_a_browser_shows_them():
    page = parse_html(
        """<main><shop-offer><template shadowrootmode="open"><h1>Cedar <slot name="what">things</slot></h1>
        <shop-card><template shadowrootmode="closed"><p>We build each sauna <slot></slot> in a day.</p>
        </template>to order</shop-card>
        <p><slot name="terms">Delivery is free on all orders.</slot></p></template>
        <span slot="what">garden saunas</span><p>No slot shows this sentence.</p></shop-offer>
        <template><p>An ordinary template is never shown.</p></template></main>"""
    )
    assert page.text.splitlines() == [
        "Cedar garden saunas",
        "We build each sauna to order in a day.",
        "Delivery is free on all orders.",
    ]


@pytest.mark.parametrize(("above", "separator"), [("", "\t"), ("Our products\n", ";")])
def test_a_feed_may_be_named_txt(tmp_path, above, separator):
    rows = "".join(f"{n}\tDesk {n}\tSolid oak.\thttps://example.com/{n}\t9 USD\n" for n in (1, 2))
    table = f"{above}id\ttitle\tdescription\tlink\tprice\n{rows}"
    (tmp_path / "feed.txt").write_text(table.replace("\t", separator))
    assert [page.title for page in read_pages(tmp_path / "feed.txt")] == ["Desk 1", "Desk 2"]


def test_a_crawls_error_pages_are_no_pages():
    rows = [{"id": f"p{code}", "text": "Cedar saunas.", "status": code} for code in (200, 404, 500)]
    assert [page.id for page in read_pages(rows)] == ["p200"]


def test_a_status_that_is_an_object_and_front_matter_in_json_do_no_harm(tmp_path):
    (tmp_path / "crawl.jl").write_text('{"id": "a", "text": "Cedar saunas.", "status": {"code": 200}}\n')
    (tmp_path / "post.md").write_text('{\n"title": "Saunas"\n}\n\nCedar saunas.')
    pages = read_pages([tmp_path / "crawl.jl", tmp_path / "post.md"])
    assert [page.text.endswith("Cedar saunas.") for page in pages] == [True, True]
