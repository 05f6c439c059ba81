"""Plain text and Markdown as a Page."""

import re
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from clickworth.pages.content import check_markup, check_text
from clickworth.pages.layout import clean, lay_out
from clickworth.pages.obstacles import no_text
from clickworth.pages.page import Heading, Page
from clickworth.text.language import detect_language

# A long line that ends without punctuation, and goes on in lower case, was wrapped by an editor.
_WRAPPED = re.compile(r"(?<=[^\n]{49}[^\n.!?:])\n(?=[a-zß-ÿ])")
_FRONT_MATTER = re.compile(r"\A\ufeff?---\r?\n(?=\w+:)(.*?)\n---\s", re.DOTALL)


def parse_text(text: str, id: str = "") -> Page:
    """Prose, a paragraph to a line."""
    check_text(text, id or "The page")
    lines = _WRAPPED.sub(" ", "\n".join(map(clean, text.splitlines()))).split("\n")
    return _page(id, "\n".join(filter(None, lines)))


def parse_markdown(text: str, id: str = "") -> Page:
    """Prose without its marks and link targets. The title is the front matter's, or the first top heading."""
    from markdown_it import MarkdownIt

    check_text(text, id or "The page")
    front = match[1] if (match := _FRONT_MATTER.match(text)) else ""
    html = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .render(text[match.end() if match else 0 :])
    )
    check_markup(html, id or "The page")
    blocks = lay_out(LexborHTMLParser(html)).blocks
    headings = tuple(Heading(block.heading, block.text) for block in blocks if block.heading)
    title = _field(front, "title") or next((heading.text for heading in headings if heading.level == 1), "")
    page = _page(id, "\n".join(block.text for block in blocks))
    return replace(page, title=title, description=_field(front, "description"), headings=headings)


def _field(front_matter: str, name: str) -> str:
    match = re.search(rf"^{name}:(.*)", front_matter, re.MULTILINE)
    return clean(match[1]).strip("\"'>|") if match else ""


def _page(id: str, text: str) -> Page:
    if not any(map(str.isalnum, text)):
        raise no_text(id or "The page")
    return Page(id, text, detect_language(text), is_html=False)
