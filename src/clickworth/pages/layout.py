"""A document as the blocks of text that a browser would show, and the boxes that group them."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from clickworth.pages.visibility import is_left_out

_FORMATTING = frozenset("b strong i em u font mark sub sup wbr abbr nobr".split())
_INLINE = _FORMATTING | frozenset(
    "a span small big bdi bdo cite code data dfn ins kbd q samp time tt var ruby picture img input".split()
)
_SKIPPED = frozenset(
    "script style noscript template svg iframe object video audio canvas select textarea datalist title "
    "del s strike rt meta link source".split()
)
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
# Browsers also stop nesting at some depth. This one keeps well inside Python's recursion limit.
_MAX_DEPTH = 200
# Marks among a block's pieces: the edge of a formatting element, of another inline element, and a <br>.
_SOFT, _EDGE, _BREAK = "\x01", "\x02", "\x03"
_MARKS = re.compile(r"[\x01\x02]+")
_LINE_GOES_ON = re.compile(r"(?:(?<=[,&])\s*\x03\s*|\x03\s*(?=[a-zß-ÿ&]))")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\uf8ff]")
_HAS_WORD = re.compile(r"[^\W_]")
_PRICE_SO_FAR = re.compile(r"[$€£]\s*[\d,]+$")
_LENGTH_UNIT = re.compile(r"(?<![a-zA-Z])(?:[mck]?m|ft|in)$")


@dataclass(slots=True)
class Block:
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
    blocks: list[Block] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    """Inner boxes come before those around them. The last is the whole page."""


def lay_out(tree: LexborHTMLParser) -> Layout:
    reader = _Reader()
    if tree.body is not None:  # a frameset has none
        reader.read_children(tree.body, depth=0, heading=0, linked=False)
    reader.end_block(0)
    reader.layout.boxes.append(Box(0, len(reader.layout.blocks), [], reader.images, reader.controls))
    return reader.layout


def clean(text: str) -> str:
    """One line, without the characters that take no room."""
    return " ".join((text if text.isprintable() else _INVISIBLE.sub("", text)).split())


class _Reader:
    def __init__(self) -> None:
        self.layout = Layout()
        self.pieces: list[str] = []
        self.inline: list[str] = []
        self.linked = self.images = self.controls = 0

    def read_children(self, parent: LexborNode, depth: int, heading: int, linked: bool) -> None:
        pieces = self.pieces
        for node in parent.iter(include_text=True):
            tag = node.tag
            if tag == "-text":
                text = node.text_content
                if text and (pieces or not text.isspace()):
                    pieces.append(text)
                    if linked:
                        self.linked += len(text.strip())
            elif tag == "img":
                self.images += 1
            elif tag == "br":
                if pieces:
                    pieces.append(" " if heading else _BREAK)
            elif tag == "input" or tag == "select":
                self.controls += 1
            elif tag and tag not in _SKIPPED and tag != "-comment":
                self._read_element(node, tag, depth + 1, heading, linked)

    def _read_element(self, node: LexborNode, tag: str, depth: int, heading: int, linked: bool) -> None:
        attributes = node.attributes
        name = ""
        if attributes:
            get = attributes.get
            name = f"{get('class') or ''} {get('id') or ''} {get('role') or ''} {get('itemprop') or ''}"
        if is_left_out(node, tag, attributes, name):
            self.pieces += [_EDGE] if self.pieces else []
            return
        name = f"<{tag} {name}{' <unspoken' if attributes.get('aria-hidden') == 'true' else ''}"
        if depth > _MAX_DEPTH:
            self._read_flat(node, heading)
        elif tag == "sup":
            self.pieces.append(_raised(node.text().strip(), _MARKS.sub("", "".join(self.pieces[-6:]))))
        elif tag in _INLINE:
            self._read_inline(node, tag, name, depth, heading, linked or tag == "a")
        else:
            self._read_box(node, tag, name, depth, heading, linked or tag == "button")

    def _read_inline(
        self, node: LexborNode, tag: str, name: str, depth: int, heading: int, linked: bool
    ) -> None:
        pieces, mark = self.pieces, _SOFT if tag in _FORMATTING else _EDGE
        if pieces:
            pieces.append(mark)
        start, before = len(self.layout.blocks), len(pieces)
        self.read_children(node, depth, heading, linked)
        if len(self.layout.blocks) > start:  # a link around a whole tile
            self._add_box(start, name, self.images, self.controls)
        elif len(pieces) > before:
            self.inline.append(name)
        if pieces:
            pieces.append(mark)

    def _read_box(
        self, node: LexborNode, tag: str, name: str, depth: int, heading: int, linked: bool
    ) -> None:
        if self.pieces:
            self.end_block(heading)
        heading = _HEADING_LEVELS.get(tag, heading)
        start, images, controls = len(self.layout.blocks), self.images, self.controls
        self.read_children(node, depth, heading, linked)
        if self.pieces:
            self.end_block(heading)
        if len(self.layout.blocks) > start:
            self._add_box(start, name, images, controls)

    def _read_flat(self, node: LexborNode, heading: int) -> None:
        for inner in node.traverse(include_text=True):
            if inner.is_text_node:
                if inner.parent and inner.parent.tag not in _SKIPPED:
                    self.pieces.append(inner.text_content or "")
            elif inner.tag not in _INLINE:
                self.end_block(heading)

    def _add_box(self, start: int, name: str, images_before: int, controls_before: int) -> None:
        boxes, end = self.layout.boxes, len(self.layout.blocks)
        if not boxes or boxes[-1].start != start or boxes[-1].end != end:
            boxes.append(Box(start, end, [], 0, 0))
        box = boxes[-1]
        box.names.append(name)
        box.images, box.controls = self.images - images_before, self.controls - controls_before

    def end_block(self, heading: int) -> None:
        text = "".join(self.pieces).rstrip(_SOFT + _EDGE)
        if _EDGE in text or _SOFT in text:
            text = _MARKS.sub(_gap, text)
        if _BREAK in text:
            lines = map(clean, _LINE_GOES_ON.sub(" ", text).split(_BREAK))
            text = "\n".join(filter(_HAS_WORD.search, lines))
        else:
            text = clean(text)
        if _HAS_WORD.search(text):
            start = len(self.layout.blocks)
            self.layout.blocks.append(Block(text, heading, self.linked, self.inline))
            self.layout.boxes.append(Box(start, start + 1, [], 0, 0))
        self.pieces.clear()
        self.inline, self.linked = [], 0


def _gap(marks: re.Match[str]) -> str:
    """A space where the elements on either side hold different words: style sheets usually part them."""
    start, end = marks.span()
    left, right = marks.string[max(start - 2, 0) : start], marks.string[end : end + 2]
    last, first = left[-1:], right[:1]
    if not (first.isalnum() or first in "$€£(") or not (last.isalnum() or last in ".,:;!?%)®™"):
        return ""
    if first.isdigit() and last in ".," and left[:1].isdigit():  # the cents of a price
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
