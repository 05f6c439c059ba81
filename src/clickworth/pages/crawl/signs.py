"""What a page tells a crawler: where it leads, and whether it wants to be listed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from clickworth.pages.addresses import absolute_address
from clickworth.pages.crawl.kinds import is_action
from clickworth.pages.fetch import AGENT
from clickworth.pages.html.obstacles import forward_target

MAX_LINKS = 3_000
# How WordPress marks posts and their lists, whose addresses look like any other.
_BLOG_PAGES = "body.single-post, body.archive.category, body.blog"
_LONGEST_ACTION = 30
_FOR_ANOTHER_AGENT = re.compile(rf"\s*(?!{AGENT}|max-|unavailable_after)[\w-]+\s*:")


@dataclass(frozen=True)
class Signs:
    """A page's links, and what it asks of crawlers."""

    base: str
    links: tuple[str, ...]
    """As written, in the page's order, without those marked nofollow."""
    actions: tuple[str, ...]
    """Links whose words say that they change something, whatever their address."""
    translations: tuple[str, ...]
    canonical: str
    forward: str
    noindex: bool
    nofollow: bool
    is_article: bool


def read_signs(html: str, url: str, headers: Iterable[str]) -> Signs:
    """Read a page's links and robots directives. `headers` are its X-Robots-Tag values."""
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)

    def values(selector: str, name: str) -> list[str]:
        return [_value(node, name) for node in tree.css(selector)]

    def first_address(links: Iterable[str], base: str) -> str:
        return next((absolute_address(link, base) for link in links), "")

    base = first_address(values("base[href]", "href"), url) or url
    said = values(f"meta[name=robots i], meta[name={AGENT} i]", "content")
    said += [header for header in headers if not _FOR_ANOTHER_AGENT.match(header.lower())]
    # "none" means both, but not in "max-image-preview:none".
    directives = set(re.findall(r"[\w-]+(?::\s*[\w-]+)?", ",".join(said).lower().replace(f"{AGENT}:", "")))
    links, actions = _links(tree)
    own_language = "".join(values("html", "lang")).lower()
    versions = tree.css("link[rel~=alternate i][hreflang]")
    others = (
        node for node in versions if _value(node, "hreflang").lower() not in (own_language, "x-default")
    )
    return Signs(
        base=base,
        links=links,
        actions=actions,
        translations=tuple(absolute_address(_value(node, "href"), base) for node in others),
        canonical=first_address(values("link[rel~=canonical i]", "href"), base),
        forward=absolute_address(forward_target(tree), base),
        noindex=not directives.isdisjoint(("noindex", "none")),
        nofollow=not directives.isdisjoint(("nofollow", "none")),
        is_article=tree.css_first(_BLOG_PAGES) is not None,
    )


def _links(tree: LexborHTMLParser) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those to follow, and actions. "Add to cart" on a tile may lead where the product's name does."""
    links: dict[str, None] = {}
    actions: set[str] = set()
    named: set[str] = set()
    for node in tree.css("a[href]:not([rel~=nofollow i], [download]), area[href], link[rel~=next i]"):
        link = _value(node, "href").partition("#")[0]
        if link and link not in named and len(links) < MAX_LINKS:
            links[link] = None
            label = node.text().strip() or _value(node, "aria-label") or _value(node, "title")
            if "data-method" in node.attrs or (len(label) <= _LONGEST_ACTION and is_action(label)):
                actions.add(link)
            elif label:
                named.add(link)
    actions -= named
    return tuple(link for link in links if link not in actions), tuple(sorted(actions))


def _value(node: LexborNode, name: str) -> str:
    return (node.attrs.get(name) or "").strip()
