"""Elements that are never main text: what a visitor does not see, old prices, menus and cookie notices."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode

_FURNITURE = frozenset({"nav", "footer", "navigation", "contentinfo", "menu", "menubar"})
_DIALOGS = frozenset({"dialog", "alertdialog"})
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "u-hidden", "w-condition-invisible"})
_UNSEEN = (
    r"sr-only|visually-?hidden|screen-?reader|skip-?link|material-(?:icons|symbols)"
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
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl|tablet|desktop)[:-](?:block|flex|grid|inline|table)")
_PANEL_NAME = re.compile(r"accordi|collaps|\btab(?!le)|faq|answer|panel|toggle|more|expand|description|slide")
_HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display:\s*none|visibility:\s*hidden)", re.IGNORECASE)
# React streams parts of a page into hidden elements and moves them into place on arrival.
_STREAMED_ID = re.compile(r"S:[0-9a-f]+")
_WRAPPER_ELEMENTS = 30


class _Named(Enum):
    PLAIN = auto()
    HIDDEN = auto()
    UNWANTED = auto()


def is_left_out(node: LexborNode, tag: str, attributes: Mapping[str, str | None], name: str) -> bool:
    """`name` is the element's classes, id and role. An element that wraps the whole page always stays."""
    if not attributes and tag not in _FURNITURE and tag not in _DIALOGS:
        return False
    named, style, role = _by_name(name), attributes.get("style") or "", attributes.get("role")
    if tag in _FURNITURE or role in _FURNITURE or named is _Named.UNWANTED or "line-through" in style:
        return not _wraps(node)
    if tag in _DIALOGS or role in _DIALOGS:
        return not (_is_panel(node, name) or _wraps(node))
    if named is _Named.HIDDEN or "hidden" in attributes or (style and _HIDING_STYLE.search(style)):
        return not (_opens(node, attributes, name) or _wraps(node) or _is_veiled(node))
    return False


@lru_cache(maxsize=20_000)
def _by_name(name: str) -> _Named:
    parts = name.split()
    if any(map(_is_unwanted, parts)):
        return _Named.UNWANTED
    if _HIDING_CLASSES.isdisjoint(parts) or _SHOWN_WHEN_WIDE.search(name):
        return _Named.PLAIN
    return _Named.HIDDEN


@lru_cache(maxsize=50_000)
def _is_unwanted(part: str) -> bool:
    # After a colon, a utility class holds only in some state, as in "hover:line-through".
    return ":" not in part and _UNWANTED_NAME.search(part.lower()) is not None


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


def _wraps(node: LexborNode) -> bool:
    """Whether the page's content is inside, as happens when a tag is left open."""
    inside = node.css_first("main, h1")
    if inside is None or inside.tag == "main":
        return inside is not None
    return inside == node.parser.css_first("h1") and (
        node.css_first("p") is not None or len(node.css("*")) > _WRAPPER_ELEMENTS
    )


def _is_veiled(node: LexborNode) -> bool:
    """Whether this is the bulk of the page, hidden until a script has loaded."""
    size = len(node.css("*"))
    if size <= _WRAPPER_ELEMENTS or node.css_first("img, h2, h3") is None:
        return False
    whole = node.parser.css_first("main") or node.parser.body
    return whole is not None and 2 * size > len(whole.css("*"))
