"""A document as the blocks of text that a browser would show, and the boxes that group them."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from clickworth.pages.html.shadow import attach_shadow_roots
from clickworth.pages.html.visibility import SUSPECT_ATTRIBUTES, is_left_out, is_suspect, wrappers

_FORMATTING = frozenset("b strong i em u font mark sub sup wbr abbr nobr".split())
_INLINE = _FORMATTING | frozenset(
    "a span small big bdi bdo cite code data dfn ins kbd q samp time tt var ruby picture img input".split()
)
_SKIPPED = frozenset(
    "script style noscript template svg iframe object video audio canvas select textarea datalist title "
    "del s strike rt meta link source".split()
)
_GAPS = frozenset({"br", "img", "input"})
_TEXTLESS = _SKIPPED | _GAPS | {"-comment"}
_LANDMARKS = ("main", "article")
_TELLING_ATTRIBUTES = SUSPECT_ATTRIBUTES | {"id", "itemprop", "aria-hidden"}
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
# Browsers also stop nesting at some depth. This one keeps well inside Python's recursion limit.
_MAX_DEPTH = 200
# Marks among a block's pieces: the edge of a formatting element, of another inline element, and a <br>.
_SOFT, _EDGE, _BREAK = "\x01", "\x02", "\x03"
_TRAILING = f"{_SOFT}{_EDGE}{_BREAK} \n\t\r"
_MARKS = re.compile(r"[\x01\x02]+")
_LINE_GOES_ON = re.compile(r"(?:(?<=[,&])\s*\x03\s*|\x03\s*(?=[a-zß-ÿ&]))")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\uf8ff]")
_TAGS = re.compile(r"</?[a-z][^<>]*>")
_HAS_WORD = re.compile(r"[^\W_]")
_PRICE_SO_FAR = re.compile(r"[$€£]\s*[\d,]+$")
_BEFORE_CENTS = re.compile(r"\d[\x01\x02]*[.,]$")
_LENGTH_UNIT = re.compile(r"(?<![a-zA-Z])(?:[mck]?m|ft|in)$")


@dataclass(slots=True)
class Block:
    """A paragraph, heading or other run of text that stands by itself."""

    text: str
    """One line, or several where the page breaks them."""
    heading: int
    """The level, or 0."""
    linked: int
    """How many of its characters are inside links or buttons."""
    inline: list[str]
    """The names of the inline elements in it."""


@dataclass(slots=True)
class Box:
    """Nested elements that hold the same run of blocks. A name is a tag with its classes, id and role."""

    start: int
    end: int
    names: list[str]
    images: int
    controls: int


@dataclass
class Layout:
    """A page's visible text as blocks, and the elements around them."""

    blocks: list[Block] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    """Inner boxes come before those around them. The last is the whole page."""
    landmarks: list[tuple[str, int, int]] = field(default_factory=list)
    """Each "main" and "article", with its run of blocks."""


def lay_out(tree: LexborHTMLParser) -> Layout:
    """Read a document's visible text as blocks. Shadow roots are attached to `tree` on the way."""
    attach_shadow_roots(tree)
    reader = _Reader(wrappers(tree))
    if tree.body is not None:  # a frameset has none
        reader.read_siblings(tree.body.first_child, depth=0, heading=0, linked=False)
    reader.end_block(0)
    reader.layout.boxes.append(Box(0, len(reader.layout.blocks), [], reader.images, reader.controls))
    return reader.layout


def clean(text: str) -> str:
    """One line, without the characters that take no room."""
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", text).split())


def plain(value: str) -> str:
    """A meta tag's or JSON-LD's text. Site builders often escape these twice, or leave tags in them."""
    return clean(_TAGS.sub(" ", html.unescape(value)))


class _Reader:
    def __init__(self, wrappers: set[int]) -> None:
        self.wrappers = wrappers
        self.layout = Layout()
        self.pieces: list[str] = []
        self.inline: list[str] = []
        self.linked = self.images = self.controls = 0

    def read_siblings(self, node: LexborNode | None, depth: int, heading: int, linked: bool) -> None:
        """Most of a page's time goes here, so the commonest cases come first and cost no call."""
        pieces = self.pieces
        while node is not None:
            tag = node.tag
            if tag == "-text":
                text = node.text_content
                if text and (pieces or not text.isspace()):
                    pieces.append(text)
                    if linked:
                        self.linked += len(text.strip())
            elif tag in _TEXTLESS:
                if tag == "img":
                    self.images += 1
                elif tag == "input" or tag == "select":
                    self.controls += 1
                if pieces and tag != "-comment":
                    pieces.append(_BREAK if tag == "br" and not heading else " " if tag in _GAPS else _EDGE)
            elif tag and (pieces or node.first_child is not None):
                self._read_element(node, tag, depth + 1, heading, linked)
            node = node.next

    def _read_element(self, node: LexborNode, tag: str, depth: int, heading: int, linked: bool) -> None:
        attributes, pieces, blocks = node.attributes, self.pieces, self.layout.blocks
        name = f"<{tag} {attributes.get('class') or ''}"
        is_plain = _TELLING_ATTRIBUTES.isdisjoint(attributes)
        if not is_plain:
            name = _full_name(name, attributes)
        may_go = is_suspect(name) or not (is_plain or SUSPECT_ATTRIBUTES.isdisjoint(attributes))
        if may_go and node.mem_id not in self.wrappers and is_left_out(node, tag, attributes, name):
            pieces += [_EDGE] if pieces else []
        elif depth > _MAX_DEPTH:
            self._read_flat(node, heading)
        elif tag in _INLINE:
            self._read_inline(node, tag, name, depth, heading, linked or tag == "a")
        else:
            if pieces:
                self.end_block(heading)
            heading = _HEADING_LEVELS.get(tag, heading)
            start, images, controls = len(blocks), self.images, self.controls
            self.read_siblings(node.first_child, depth, heading, linked or tag == "button")
            if pieces:
                self.end_block(heading)
            if len(blocks) > start:
                self._add_box(start, name, images, controls)
                if tag in _LANDMARKS or (not is_plain and attributes.get("role") == "main"):
                    self.layout.landmarks.append((tag if tag in _LANDMARKS else "main", start, len(blocks)))

    def _read_inline(
        self, node: LexborNode, tag: str, name: str, depth: int, heading: int, linked: bool
    ) -> None:
        pieces, mark = self.pieces, _SOFT if tag in _FORMATTING else _EDGE
        if tag == "sup":
            pieces.append(_raised(node.text().strip(), _MARKS.sub("", "".join(pieces[-6:]))))
            return
        if pieces and not pieces[-1][-1:].isspace():
            pieces.append(mark)
        start, before, images = len(self.layout.blocks), len(pieces), self.images
        self.read_siblings(node.first_child, depth, heading, linked)
        if len(self.layout.blocks) > start:  # a link around a whole tile
            self._add_box(start, name, images, self.controls)
        elif len(pieces) > before:
            self.inline.append(name)
        if pieces:
            is_tile_title = tag == "a" and not before and not heading and _is_beside_element(node)
            pieces.append(_BREAK if is_tile_title else mark)

    def _read_flat(self, node: LexborNode, heading: int) -> None:
        for inner in node.traverse(include_text=True):
            if inner.is_text_node:
                if inner.parent and inner.parent.tag not in _SKIPPED:
                    self.pieces.append(inner.text_content or "")
            elif inner.tag not in _INLINE:
                self.end_block(heading)

    def _add_box(self, start: int, name: str, images_before: int, controls_before: int) -> None:
        boxes, end = self.layout.boxes, len(self.layout.blocks)
        box = boxes[-1]
        if box.start != start or box.end != end:
            boxes.append(box := Box(start, end, [], 0, 0))
        box.names.append(name)
        box.images, box.controls = self.images - images_before, self.controls - controls_before

    def end_block(self, heading: int) -> None:
        text = "".join(self.pieces).rstrip(_TRAILING)
        if _EDGE in text or _SOFT in text:
            text = _MARKS.sub(_gap, text)
        if _BREAK in text:
            lines = map(clean, _LINE_GOES_ON.sub(" ", text).split(_BREAK))
            text = "\n".join(filter(_HAS_WORD.search, lines))
        else:
            text = clean(text)
        if _HAS_WORD.search(text):
            blocks = self.layout.blocks
            self.layout.boxes.append(Box(len(blocks), len(blocks) + 1, [], 0, 0))
            blocks.append(Block(text, heading, self.linked, self.inline))
        self.pieces.clear()
        self.inline, self.linked = [], 0


def _full_name(name: str, attributes: Mapping[str, str | None]) -> str:
    get = attributes.get
    unspoken = "<unspoken" if get("aria-hidden") == "true" else ""
    return f"{name} {get('id') or ''} {get('role') or ''} {get('itemprop') or ''} {unspoken}"


def _is_beside_element(node: LexborNode) -> bool:
    """Whether a label follows, as a rating follows a product's name, and not the rest of a sentence."""
    after = node.next
    if after is not None and after.is_empty_text_node:
        after = after.next
    return after is not None and after.tag in ("span", "a", "small")


def _gap(marks: re.Match[str]) -> str:
    """A space where the elements on either side hold different words: style sheets usually part them."""
    start, end = marks.span()
    left, right = marks.string[max(start - 2, 0) : start], marks.string[end : end + 2]
    last, first = left[-1:], right[:1]
    if not (first.isalnum() or first in "$€£(") or not (last.isalnum() or last in ".,:;!?%)®™"):
        return ""
    if first.isdigit() and _BEFORE_CENTS.search(marks.string[max(start - 5, 0) : start]):
        return ""
    if last.isalpha() and first.isalpha():
        # A drop capital, an animated word with an element per letter, or a script without spaces.
        if not left[:-1].isalpha() or not right[1:].isalpha() or last >= "\u3000":
            return "" if first.islower() or not last.islower() else " "
        if _EDGE not in marks[0] and first.islower() == last.islower():
            return ""
    return " "


def _raised(text: str, before: str) -> str:
    """What a superscript adds to a line: cents, a power or a sign, but no footnote number."""
    if len(text) == 2 and text.isdigit() and _PRICE_SO_FAR.search(before):
        return f".{text}"
    if text in ("2", "3") and _LENGTH_UNIT.search(before):
        return "²" if text == "2" else "³"
    if re.fullmatch(r"[\d\s,\[\]()]+", text):
        return ""
    return {"TM": "™", "SM": "℠"}.get(text, text)
