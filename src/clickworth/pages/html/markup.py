"""HTML as a Page."""

from dataclasses import dataclass, replace

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from clickworth.pages.addresses import absolute_address
from clickworth.pages.content import check_markup, check_text
from clickworth.pages.html.banners import find_banners, find_buttons, read_header
from clickworth.pages.html.features import About
from clickworth.pages.html.head import Head, read_head
from clickworth.pages.html.layout import Layout, lay_out
from clickworth.pages.html.main_text import MainTextModel, shipped_model
from clickworth.pages.html.obstacles import check_obstacles, no_text
from clickworth.pages.html.structured import Facts, read_facts
from clickworth.pages.page import Heading, Page
from clickworth.pages.saved import saved_html
from clickworth.runtime import collector_paused, one_blas_thread
from clickworth.text.language import detect_language


def parse_html(html: str | bytes, id: str = "", url: str = "") -> Page:
    """The page in this HTML. Without `url`, the page's own canonical link stands in."""
    with collector_paused(), one_blas_thread():
        return Document.parse(html, id or url).page(shipped_model(), url)


@dataclass(frozen=True)
class Document:
    """A parsed page whose main text has yet to be chosen."""

    id: str
    head: Head
    facts: Facts
    layout: Layout
    header: list[str]
    html: str

    @classmethod
    def parse(cls, html: str | bytes, id: str) -> "Document":
        name = id or "The page"
        html, address = saved_html(html, name) if isinstance(html, bytes) else (html, "")
        check_text(html, name)
        check_markup(html, name)
        tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
        head, layout = read_head(tree), lay_out(tree)
        check_obstacles(tree, layout, head.title, name)
        head = replace(head, url=head.url or absolute_address(address))
        facts = read_facts(script.text() for script in tree.css("script[type*='ld+json' i]"))
        return cls(id, head, facts, layout, read_header(tree), html)

    @property
    def about(self) -> About:
        return About(self.head.title, self.head.description, len(self.facts.products))

    def page(self, model: MainTextModel, url: str = "") -> Page:
        head, facts = self.head, self.facts
        blocks = model.select(self.layout, self.about)
        if not blocks:
            raise no_text(self.id or "The page")
        text = "\n".join(block.text for block in blocks)
        return Page(
            id=self.id,
            text=text,
            language=detect_language(f"{head.title}\n{text}", head.locale),
            url=absolute_address(url) or head.url,
            title=head.title,
            description=head.description,
            site_name=head.site_name or facts.site_name,
            # Templates say "en-US" wherever they are used; an address was written for this site.
            region=(facts.country or head.region) if head.region in ("", "US") else head.region,
            places=facts.places,
            headings=tuple(Heading(block.heading, block.text) for block in blocks if block.heading),
            products=facts.products,
            banners=find_banners(self.header, self.layout, blocks),
            buttons=find_buttons(self.layout),
            rating=facts.rating,
            html=self.html,
        )
