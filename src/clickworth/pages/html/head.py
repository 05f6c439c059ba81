"""What a page declares about itself in its title, meta tags and links."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from clickworth.pages.addresses import absolute_address
from clickworth.pages.html.layout import clean, plain
from clickworth.pages.html.structured import country_code

_LOCALE = re.compile(r"[a-z]{2,3}(?:[-_][a-z]{4})?[-_]([a-z]{2})", re.IGNORECASE)


@dataclass(frozen=True)
class Head:
    """What a page's head says of it."""

    title: str
    description: str
    site_name: str
    url: str
    locale: str
    region: str


def read_head(tree: LexborHTMLParser) -> Head:
    """Read the title and the meta tags."""
    meta: dict[str, str] = {}
    for node in tree.tags("meta"):
        attributes = node.attributes
        key = attributes.get("property") or attributes.get("name") or attributes.get("http-equiv")
        if key and (content := attributes.get("content")):
            meta.setdefault(key.lower(), content)

    def first(*keys: str) -> str:
        return next(filter(None, (plain(meta[key]) for key in keys if key in meta)), "")

    title = tree.css_first("title:not(svg title)")
    shared_url = absolute_address(meta.get("og:url", ""))
    base = absolute_address(_attribute(tree, "base", "href")) or shared_url
    locale = _attribute(tree, "html", "lang") or first("content-language", "og:locale")
    regions = (_LOCALE.fullmatch(tag) for tag in (locale, first("og:locale")) if tag[:2] == locale[:2])
    return Head(
        title=(clean(title.text()) if title else "") or first("og:title"),
        description=first("description", "og:description", "twitter:description"),
        site_name=first("og:site_name"),
        url=absolute_address(_attribute(tree, "link[rel~=canonical i]", "href"), base) or shared_url,
        locale=locale,
        region=next((country_code(match[1]) for match in regions if match), ""),
    )


def _attribute(tree: LexborHTMLParser, selector: str, name: str) -> str:
    node = tree.css_first(selector)
    return (node.attributes.get(name) or "").strip() if node else ""
