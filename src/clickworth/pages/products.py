"""A shop's products as pages: from an XML feed, or from a table such as WooCommerce or Shopify exports."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.pages.html.layout import plain
from clickworth.pages.page import Heading, Page, Product
from clickworth.pages.prose import parse_text
from clickworth.tables import Column, Table, read_table
from clickworth.tables.files import byte_blocks, text_blocks
from clickworth.tables.numbers import bare_numbers, is_ambiguous, to_floats
from clickworth.tables.table import ROW
from clickworth.text.language import detect_language

PRODUCT_COLUMNS = (
    Column("description", ("product description", "long description")),
    Column("summary", ("short description",)),
    Column("sku", ("handle", "url handle")),
    Column("price", ("regular price", "variant price")),
    Column("sale_price"),
    Column("brand", ("brands", "vendor")),
    Column("category", ("product type", "categories")),
    Column("type"),
)
_PROLOGUE = r"\ufeff?(?:\s|<\?[^>]*>|<!--(?:(?!-->).)*-->|<!DOCTYPE[^>\[]*(?:\[[^\]]*\])?\s*>)*+"
_FEED_ROOT = re.compile(rf"{_PROLOGUE}<(?:\w+:)?(?:rss|feed|RDF|products|catalog)[\s>]", re.DOTALL)
_ITEMS = ("item", "entry", "product")
_CHUNK = 1 << 16
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]*)?/?>|&#?\w+;")
# WordPress fills these in when it shows the page.
_SHORTCODE = re.compile(r"\[/[a-z][\w-]*\]|\[[a-z]\w*(?:_\w+|\s+\w+=[^\[\]]*)\]")


def is_feed(start: str) -> bool:
    """Say whether a file that starts with this text is an RSS, Atom or product feed."""
    return _FEED_ROOT.match(start) is not None


def feed_table(path: Path, columns: tuple[Column, ...]) -> Table:
    """Read an XML feed as a table with a row for each item."""
    try:
        items = list(_items(path))
    except ParseError as error:
        raise ClickworthError(f"{path} is not a whole XML feed ({error}). Export it again.") from error
    if not items:
        raise ClickworthError(f"{path} is a feed without any items.")
    # An item is a page by its own words, so it has these cells even where they are empty.
    table = read_table([{"description": "", "price": "", **item} for item in items], columns)
    return replace(table, source=str(path))


def _items(path: Path) -> Iterator[dict[str, str]]:
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    open_items, is_started = 0, False
    for text in text_blocks(byte_blocks(path), str(path)):
        text, is_started = text if is_started else text.lstrip(), True
        for start in range(0, len(text), _CHUNK):
            parser.feed(text[start : start + _CHUNK])
            for event, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                if _name(element) in _ITEMS:
                    open_items += 1 if event == "start" else -1
                    if not open_items:
                        yield _fields(element)
                        element.clear()
    parser.close()


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _fields(item: Element) -> dict[str, str]:
    """Only direct children count: `shipping` has a price of its own."""
    fields: dict[str, str] = {}
    for child in item:
        is_own_link = child.get("rel", "alternate") == "alternate"
        if value := " ".join(child.itertext()).strip() or (is_own_link and child.get("href")):
            name = _name(child)
            fields.setdefault("description" if name == "summary" else name, value)
    return fields


def is_catalogue(table: Table) -> bool:
    """Say whether the rows are products. Beside a mere address, a description is a crawler's note."""
    if "html" in table or not any(name in table for name in ("text", "description", "summary")):
        return False
    return "price" in table or "sku" in table or not ("url" in table or "text" in table)


def product_rows(table: Table) -> Iterator[tuple[int, str, str, str, str, Product]]:
    """Give each product's row number, id, address, copy, summary and facts. Its variants are passed over."""

    def cells(name: str) -> pl.Series:
        is_plain = name not in table or not table.frame[name].dtype.is_nested()
        return (table.text(name) if is_plain else pl.Series(name, [""] * table.frame.height)).fill_null("")

    prices = bare_numbers(cells("price"))
    # A sale may not have begun, or be over. An ad must not quote the wrong one of two prices.
    is_sure = ~is_ambiguous(prices) & (cells("sale_price") == "")
    names = ("id", "sku", "url", "title", "text", "description", "summary", "brand", "category", "type")
    frame = pl.DataFrame([table.frame[ROW], *map(cells, names)]).with_columns(
        price=pl.when(is_sure).then(to_floats(prices, None)),
        currency=cells("price").str.extract(r"\b([A-Z]{3})\b").fill_null(""),
    )
    for row in frame.iter_rows(named=True):
        copy = row["text"] or row["description"] or row["summary"] or row["title"]
        if "variation" not in row["type"].split(", ") and (copy or not row["sku"]):
            category = plain(row["category"]).rpartition(">")[2].strip()
            product = Product(
                plain(row["title"]), plain(row["brand"]), category, row["price"], row["currency"]
            )
            yield row[ROW], row["id"] or row["url"] or row["sku"], row["url"], copy, row["summary"], product


def product_page(id: str, url: str, copy: str, summary: str, product: Product) -> Page:
    """Build the page that a product's row describes."""
    page = parse_text(_as_markup(copy), id)
    name = product.name or page.title
    return replace(
        page,
        language=detect_language(f"{name}\n{page.text}"),
        url=url,
        title=name,
        description=plain(_as_markup(summary)),
        headings=(Heading(1, name), *page.headings) if name != page.title else page.headings,
        products=(product,) if product.name else (),
    )


def _as_markup(copy: str) -> str:
    """Shops mix tags with plain line breaks, which WooCommerce exports as a backslash and an n."""
    copy = _SHORTCODE.sub(" ", copy.replace("\\n", "\n"))
    markup = copy if _TAG.search(copy) else html.escape(copy)
    return "<div>" + markup.replace("\n", "<br>" if "<p" not in markup else "\n") + "</div>"
