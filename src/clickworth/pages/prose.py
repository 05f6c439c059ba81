"""Plain text and Markdown as a Page."""

import re
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from clickworth.pages.content import check_markup, check_text
from clickworth.pages.html.layout import clean, lay_out
from clickworth.pages.html.obstacles import no_text
from clickworth.pages.page import Heading, Page
from clickworth.text.language import detect_language

# A long line that ends without punctuation, and goes on in lower case, was wrapped by an editor.
_WRAPPED = re.compile(r"(?<=[^\n]{49}[^\n.!?:])\n(?=[a-zß-ÿ])")
_FRONT_MATTER = re.compile(r"\A\ufeff?---\r?\n(?=\w+:)(.*?)\n---\s", re.DOTALL)
# Shops and content systems export their copy with its markup.
_MARKUP = re.compile(
    r"\s*<(?:!doctype|html|meta|div|p|h[1-6]|ul|ol|table|section|span|strong|b)[\s>]", re.IGNORECASE
)


def parse_text(text: str, id: str = "") -> Page:
    """Read prose as a page, a paragraph to a line. Text that opens with an HTML tag loses its markup.

    >>> parse_text("<p>Oak <b>desks</b></p><p>Pine beds</p>").text.splitlines()
    ['Oak desks', 'Pine beds']
    """
    check_text(text, id or "The page")
    if _MARKUP.match(text):
        return _from_markup(text, id)
    lines = _WRAPPED.sub(" ", "\n".join(map(clean, text.splitlines()))).split("\n")
    return _page(id, "\n".join(filter(None, lines)))


def parse_markdown(text: str, id: str = "") -> Page:
    """Read Markdown without its marks and links. The title is the front matter's, or the first heading."""
    from markdown_it import MarkdownIt

    check_text(text, id or "The page")
    front = match[1] if (match := _FRONT_MATTER.match(text)) else ""
    html = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .render(text[match.end() if match else 0 :])
    )
    page = _from_markup(html, id)
    return replace(page, title=_field(front, "title") or page.title, description=_field(front, "description"))


def _from_markup(html: str, id: str) -> Page:
    check_markup(html, id or "The page")
    blocks = lay_out(LexborHTMLParser(html)).blocks
    headings = tuple(Heading(block.heading, block.text) for block in blocks if block.heading)
    title = next((heading.text for heading in headings if heading.level == 1), "")
    return replace(_page(id, "\n".join(block.text for block in blocks)), title=title, headings=headings)


def _field(front_matter: str, name: str) -> str:
    match = re.search(rf"^{name}:(.*)", front_matter, re.MULTILINE)
    return clean(match[1]).strip("\"'>|") if match else ""


def _page(id: str, text: str) -> Page:
    if not any(map(str.isalnum, text)):
        raise no_text(id or "The page")
    return Page(id, text, detect_language(text), is_html=False)
