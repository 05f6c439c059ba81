"""HTML as a Page."""

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from clickworth.errors import ClickworthError
from clickworth.pages.page import Heading, Page
from clickworth.text.language import detect_language


def parse_html(html: str | bytes, id: str = "", url: str = "") -> Page:
    tree = LexborHTMLParser(html if isinstance(html, str) else html_to_unicode(None, html)[1])

    def attribute(selector: str, name: str) -> str:
        node = tree.css_first(selector)
        return " ".join((node.attributes.get(name) or "").split()) if node else ""

    title = " ".join(node.text().split()) if (node := tree.css_first("title")) else ""
    description = attribute("meta[name=description]", "content")
    url = url or attribute("link[rel=canonical]", "href")
    site_name = attribute("meta[property='og:site_name']", "content")
    tree.strip_tags(["script", "style", "nav", "footer", "noscript", "svg", "select", "button", "del", "s"])
    root = tree.css_first("main") or tree.body or tree.root
    assert root is not None
    headings = [Heading(int(str(h.tag)[1]), " ".join(h.text().split())) for h in root.css("h1,h2,h3,h4")]
    for node in root.css("p,div,li,h1,h2,h3,h4,h5,h6,br,td,th,section,dt,dd"):
        node.insert_before("\x1e")
        node.insert_after("\x1e")
    text = "\n".join(filter(None, (" ".join(line.split()) for line in root.text().split("\x1e"))))
    if not text:
        raise ClickworthError(f"{id or 'The page'} has no text.")
    language = detect_language(text, attribute("html", "lang"))
    return Page(id, text, language, url, title, description, site_name, headings=tuple(headings))
