"""Elements that are never main text: what a visitor does not see, old prices, menus and cookie notices."""

import re
from collections.abc import Mapping
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

_FURNITURE = frozenset({"nav", "footer", "navigation", "contentinfo", "menu", "menubar"})
# Not "menu", which is a restaurant's main text.
_FURNITURE_NAMES = frozenset(
    "footer site-footer page-footer navbar main-nav site-nav main-menu mega-menu megamenu mobile-menu "
    "breadcrumb breadcrumbs".split()
)
_DIALOGS = frozenset({"dialog", "alertdialog"})
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "u-hidden", "w-condition-invisible"})
_UNSEEN = (
    r"sr-only|visually-?hidden|screen-?reader|skip-?links?$|material-(?:icons|symbols)"
    r"|line-through|strike(?:-?through|-?out|(?<![a-z]strike)\b)|price[-_]*(?:was|old|compare)"
    r"|was[-_]*price|old(?<![a-z]old)[-_]*price|original[-_]*price|compare[-_]*(?:at[-_]*)?price"
)
# "Cookie" alone is not enough: bakeries advertise too.
_CONSENT = (
    r"cookies?[-_]*(?:bar\b|banner|bot|consent|law|noti|policy|popup|modal|message|warning|setting|hinweis)"
    r"|consent[-_]*(?:banner|manager|modal|popup)|gdpr-(?:banner|popup)"
    r"|onetrust|usercentrics|didomi|cmplz|borlabs|cky-(?:consent|modal)"
)
_UNWANTED_NAME = re.compile(f"{_UNSEEN}|{_CONSENT}")
_SUSPECT_TAGS = ("<nav ", "<footer ", "<menu ", "<dialog ", "<header ")
SUSPECT_ATTRIBUTES = frozenset({"style", "role", "hidden"})
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl|tablet|desktop)[:-](?:block|flex|grid|inline|table)")
_PANEL_NAME = re.compile(r"accordi|collaps|\btab(?!le)|faq|answer|panel|toggle|more|expand|description|slide")
_HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display:\s*none|visibility:\s*hidden)", re.IGNORECASE)
# React streams parts of a page into hidden elements and moves them into place on arrival.
_STREAMED_ID = re.compile(r"S:[0-9a-f]+")
_WRAPPER_ELEMENTS = 30
_MENU_LINKS = 15


@lru_cache(maxsize=20_000)
def is_suspect(name: str) -> bool:
    """A quick test of an element's tag, classes and id, which clears nearly all that stay."""
    return name.startswith(_SUSPECT_TAGS) or _is_unwanted(name) or _is_hidden(name)


def is_left_out(node: LexborNode, tag: str, attributes: Mapping[str, str | None], name: str) -> bool:
    """Say whether an element is navigation, a dialog, struck out or hidden."""
    style, role, by_name = attributes.get("style") or "", attributes.get("role"), is_suspect(name)
    if tag in _FURNITURE or role in _FURNITURE or "line-through" in style or (by_name and _is_unwanted(name)):
        return True
    if tag in _DIALOGS or role in _DIALOGS:
        return not _is_panel(node, name)
    if "hidden" in attributes or (style and _HIDING_STYLE.search(style)) or (by_name and _is_hidden(name)):
        return not (_opens(node, attributes, name) or (tag == "div" and _is_veiled(node)))
    return (tag == "header" or role == "banner") and len(node.css("a")) > _MENU_LINKS


def wrappers(tree: LexborHTMLParser) -> set[int]:
    """The `mem_id` of each element around the page's content. These stay, as tags do get left open."""
    found = set()
    for node in (tree.css_first("main"), tree.css_first("h1")):
        holds_content = node is not None and node.tag == "main"
        while node is not None:
            # A heading alone may be a logo in a menu, or meant for screen readers.
            holds_content = holds_content or node.css_first("p, h2") is not None
            if holds_content:
                found.add(node.mem_id)
            node = node.parent
    return found


def _is_unwanted(name: str) -> bool:
    return any(map(_is_unwanted_part, name.split()))


@lru_cache(maxsize=50_000)
def _is_unwanted_part(part: str) -> bool:
    part = part.lower()
    # After a colon, a utility class holds only in some state, as in "hover:line-through".
    return part in _FURNITURE_NAMES or (":" not in part and _UNWANTED_NAME.search(part) is not None)


def _is_hidden(name: str) -> bool:
    return not (_HIDING_CLASSES.isdisjoint(name.split()) or _SHOWN_WHEN_WIDE.search(name))


def _opens(node: LexborNode, attributes: Mapping[str, str | None], name: str) -> bool:
    """Whether this is a closed tab or answer, which a visitor can open and read."""
    if "aria-labelledby" in attributes or attributes.get("hidden") == "until-found":
        return True
    if _STREAMED_ID.fullmatch(attributes.get("id") or ""):
        return True
    return node.tag not in ("span", "a") and (_is_panel(node, name) or _follows_question(node))


def _is_panel(node: LexborNode, name: str) -> bool:
    around = (node.parent.attributes.get("class") or "") if node.parent else ""
    return bool(_PANEL_NAME.search(f"{name} {around}".lower()))


def _follows_question(node: LexborNode) -> bool:
    before = node.prev
    if before is not None and before.is_text_node:
        before = before.prev
    return before is not None and before.is_element_node and before.text(strip=True).endswith("?")


def _is_veiled(node: LexborNode) -> bool:
    """Whether this is the bulk of the page, hidden until a script has loaded."""
    size = len(node.css("*"))
    if size <= _WRAPPER_ELEMENTS or node.css_first("img, h2, h3") is None:
        return False
    whole = node.parent if node.parent and node.parent.tag == "main" else node.parser.body
    return whole is not None and 2 * size > len(whole.css("*"))
