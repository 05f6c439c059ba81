"""From a URL or a file to a Page."""

from clickworth.pages.batch import map_pages, read_pages
from clickworth.pages.html.markup import parse_html
from clickworth.pages.page import Heading, Page, Product
from clickworth.pages.prose import parse_text
from clickworth.pages.sources import PageInput, PageSource, page_sources, read_page

__all__ = [
    "Heading",
    "Page",
    "PageInput",
    "PageSource",
    "Product",
    "map_pages",
    "page_sources",
    "parse_html",
    "parse_text",
    "read_page",
    "read_pages",
]
