"""Offers and calls to action that stand outside a page's main text."""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from clickworth.pages.html.layout import Block, Layout, clean

# This only has to find candidates quickly. The ad writer and the checker judge them.
_OFFER = re.compile(
    r"free|[\d ]% ?off|\d off|save |guarant|warrant|returns|trial|financ|24/7|since \d|same.day|next.day"
    r"|grat[iu]|kosten(?:los|frei)|garant|rabatt|offerte?\b|korting|descuento|desconto|sconto"
)
_LONGEST_BANNER, _MOST_BANNERS = 160, 20
_LONGEST_BUTTON, _MOST_BUTTONS = 40, 30
_BUTTON = re.compile(r"(?i)btn|button|cta")
_MENU = re.compile(r"(?i)sub-?(?:menu|nav)|mega|dropdown|drawer|cart|modal")
_DEEPEST = 16


def read_header(tree: LexborHTMLParser) -> list[str]:
    """Find the offers in the page's header, which the layout leaves out when it is mostly a menu."""
    header = tree.css_first("header")
    return list(_offers_in(header, _DEEPEST)) if header else []


def find_banners(header: Sequence[str], layout: Layout, main: Sequence[Block]) -> tuple[str, ...]:
    """List the lines that may state an offer, each with the small print that follows it."""
    said, blocks = {block.text for block in main}, layout.blocks
    found = list(header)
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        text = block.text
        if len(text) <= _LONGEST_BANNER and text not in said and " " in text and _OFFER.search(text.lower()):
            goes_on = following is not None and (following.text[0].islower() or following.text[0] in "*(")
            found.append(f"{text} {following.text}" if following and goes_on else text)
    return tuple(dict.fromkeys(text.replace("\n", " ") for text in found))[:_MOST_BANNERS]


def find_buttons(layout: Layout) -> tuple[str, ...]:
    """List the texts of buttons, and of links that are styled as buttons."""
    short = (block for block in layout.blocks if block.linked and len(block.text) <= _LONGEST_BUTTON)
    texts = (block.text for block in short if not block.heading and _is_button(block))
    return tuple(dict.fromkeys(text for text in texts if " " in text and "\n" not in text))[:_MOST_BUTTONS]


def _is_button(block: Block) -> bool:
    links = [name for name in block.inline if name.startswith("<a ")]
    return block.linked > 0.8 * len(block.text) and (not links or any(map(_BUTTON.search, links)))


def _offers_in(node: LexborNode, depth: int) -> Iterator[str]:
    """Yield the largest elements that are one line long, so that an offer keeps its condition."""
    if node.tag in ("nav", "script", "style", "svg") or _MENU.search(node.attributes.get("class") or ""):
        return
    text = node.text(separator=" ", strip=True)
    if not _OFFER.search(text.lower()):
        return
    line = clean(text)
    if len(line) <= _LONGEST_BANNER and len(node.css("a, li, p, script, style")) <= 2:
        yield line
    elif depth:
        for child in node.iter():
            if child.is_element_node:
                yield from _offers_in(child, depth - 1)
