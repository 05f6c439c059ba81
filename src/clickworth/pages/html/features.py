"""A layout as numbers: what each block says, what it is marked up as, and which blocks surround it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clickworth.pages.html.layout import Block, Layout

Array: TypeAlias = NDArray[Any]

_NAME_TOKEN = re.compile(r"<[a-z]+\d?|[A-Za-z][a-z]+|\0")
_WORD = re.compile(r"\w+")
# For `bytes.translate`: what _WORD matches in lower case, and a space for all else.
_ASCII_SPELLING = bytes(ord(chr(code).lower() if _WORD.match(chr(code)) else " ") for code in range(256))
_PRICE = re.compile(r"[$€£¥₹]")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_SHORT_WORD = 3
_LEADING_WORDS = 24
_ANCESTORS = 3
_SECTION_SHARE = 0.15
# The names of a box that holds nearly everything ("has-sidebar") say nothing of the blocks in it.
_WRAPPER_SHARE = 0.85
_NEIGHBOURS = (1, 6)


@dataclass(frozen=True)
class About:
    """What the page says of itself outside its body."""

    title: str
    description: str
    products: int


class Bags(NamedTuple):
    """Bag `i` is `items[bounds[i]:bounds[i + 1]]`. Its scale keeps a large bag from drowning the rest."""

    items: Array
    bounds: Array
    scales: Array


class Features(NamedTuple):
    """A row per block, unless said otherwise."""

    measures: Array
    weights: Array
    words: Bags
    names: Bags
    """The tokens of each distinct element name."""
    markup: Bags
    """The names of each box, then those of each block's inline elements."""
    own_box: Array
    parent_box: Array
    box_order: Array
    """The boxes by where they start; they already are in order of where they end."""
    opened: Array
    closed: Array
    """How many boxes start at or before the block, and how many end before it."""
    range_order: Array
    """All blocks in the page's order, then all again by kind of markup."""
    range_starts: Array
    range_ends: Array
    """The runs of `range_order` that are the block's surroundings."""
    headers: Array


class Vocabulary:
    """The words and the parts of element names that the network knows."""

    def __init__(self, words: Sequence[str], names: Sequence[str]) -> None:
        self.words = {word: number for number, word in enumerate(words)}
        self.names = {name: number for number, name in enumerate(names)}


def name_tokens(names: Iterable[str]) -> list[list[str]]:
    """Of "<div productTitle h-4": "<div", "product", "title". All in one pass, as pages have hundreds."""
    tokens = " ".join(_NAME_TOKEN.findall("\0".join(names))).lower()
    return list(map(str.split, tokens.split("\0")))


def block_words(text: str) -> list[str]:
    """Split a block of text into lower-case words."""
    if text.isascii():  # the same, several times as fast
        return text.encode().translate(_ASCII_SPELLING).decode().split()
    return _WORD.findall(text.lower())


def describe(layout: Layout, about: About, vocabulary: Vocabulary) -> Features:
    """Turn a layout into the features that the main-text model reads."""
    blocks, boxes = layout.blocks, layout.boxes
    words, here = [block_words(block.text) for block in blocks], np.arange(len(blocks))
    sizes = _sizes(blocks, words)
    starts, ends = np.array([box.start for box in boxes]), np.array([box.end for box in boxes])
    before = np.concatenate([[0], sizes.cumsum()])
    shares = (before[ends] - before[starts]) / before[-1]
    lineage = _lineage(layout, shares)
    box_counts = np.array([ends - starts, [box.images for box in boxes], [box.controls for box in boxes]])
    per_box = np.column_stack([shares, np.log1p(box_counts).T / 3])
    kin_order, kin_starts, kin_ends = _kin(layout, lineage)
    measures = [
        *_own_measures(blocks, sizes),
        *_relevance(words, sizes, about),
        *_positions(blocks, before),
        *_landmarks(layout),
        np.log(kin_ends - kin_starts) / 3,
    ]
    is_wrapper = (shares > _WRAPPER_SHARE).tolist()
    markup = [[] if wrapper else box.names for box, wrapper in zip(boxes, is_wrapper, strict=True)]
    markup += [block.inline for block in blocks]
    names = {name: number for number, name in enumerate(dict.fromkeys(chain.from_iterable(markup)))}
    order = starts.argsort(kind="stable")
    range_starts, range_ends = _ranges(starts[lineage[:, 1:]], ends[lineage[:, 1:]])
    return Features(
        measures=np.hstack([np.array(measures).T, per_box[lineage].reshape(len(blocks), -1)], dtype="f4"),
        weights=np.sqrt(sizes, dtype=np.float32)[:, None, None],
        words=_bags([its_words[:_LEADING_WORDS] for its_words in words], vocabulary.words),
        names=_bags(name_tokens(names), vocabulary.names),
        markup=_bags(markup, names),
        own_box=lineage[:, 0],
        parent_box=lineage[:, 1],
        box_order=order,
        opened=starts[order].searchsorted(here, "right"),
        closed=ends.searchsorted(here, "right"),
        range_order=np.concatenate([here, kin_order]),
        range_starts=np.column_stack([range_starts, kin_starts + len(blocks)]),
        range_ends=np.column_stack([range_ends, kin_ends + len(blocks)]),
        headers=_headers(blocks, starts[lineage[:, 2:]]),
    )


def _column(values: Iterable[Any]) -> Array:
    return np.fromiter(values, np.float32)


def _sizes(blocks: list[Block], words: list[list[str]]) -> Array:
    """In words. A script without spaces has about one to two signs."""
    unspaced = _column(0 if block.text.isascii() else len(_UNSPACED.findall(block.text)) for block in blocks)
    return np.asarray((_column(map(len, words)) + unspaced // 2).clip(1))


def _own_measures(blocks: list[Block], sizes: Array) -> list[Array]:
    texts = [block.text for block in blocks]
    lengths, levels = _column(map(len, texts)), _column([block.heading for block in blocks])
    firsts, lasts = np.array(texts, dtype="U1"), np.array([text[-1] for text in texts])
    copies = Counter(texts)
    last_copy = dict(zip(texts, range(len(texts)), strict=True))
    counts = [
        sizes,
        lengths / sizes,
        _column(map(copies.__getitem__, texts)) - 1,
        _column([len(block.inline) for block in blocks]),
        *(_column(map(str.count, texts, repeat(mark))) for mark in (", ", ". ")),
    ]
    return [
        *np.log1p(counts) / 2,
        (_column([block.linked for block in blocks]) / lengths).clip(0, 1),
        sizes <= 2,
        (lasts == ".") | (lasts == "!") | (lasts == "。") | (lasts == "”"),
        lasts == "?",
        lasts == ":",
        np.strings.islower(firsts),
        np.strings.isdigit(firsts),
        _column(map(str.isupper, texts)),
        _column(map(str.istitle, texts)),
        _column(map(bool, map(_PRICE.search, texts))),
        _column(map(last_copy.__getitem__, texts)) > np.arange(len(texts)),
        levels == 1,
        levels == 2,
        levels > 2,
    ]


def _relevance(words: list[list[str]], sizes: Array, about: About) -> list[Array]:
    measures = [np.full(len(words), about.products == 1), np.full(len(words), about.products > 1)]
    for text in (about.title, about.description):
        telling = {word for word in block_words(text) if len(word) > _SHORT_WORD}
        shared = _column(map(len, map(telling.intersection, words)))
        measures += [np.sqrt(shared / (len(telling) + 1)), np.sqrt(shared / sizes)]
    return measures


def _positions(blocks: list[Block], words_before: Array) -> list[Array]:
    count = len(blocks)
    here = np.arange(count)
    first_h1 = next((number for number, block in enumerate(blocks) if block.heading == 1), None)
    since = np.zeros(count) if first_h1 is None else here - first_h1
    counts = [here, count - 1 - here, np.abs(since), np.full(count, words_before[-1])]
    return [here / count, words_before[:-1] / words_before[-1], np.sign(since), *np.log1p(counts) / 4]


def _landmarks(layout: Layout) -> list[Array]:
    """For the main element and for articles: whether the block is inside, and whether it is left outside."""
    inside = np.zeros((2, len(layout.blocks)))
    for tag, start, end in layout.landmarks:
        inside[int(tag == "article"), start:end] = 1
    return [*inside, *(inside.max(axis=1, keepdims=True) - inside)]


def _lineage(layout: Layout, shares: Array) -> Array:
    """For each block: its own box, the nearest boxes around it, and its section of the page."""
    boxes, root = layout.boxes, len(layout.boxes) - 1
    parents, sections, own = [root] * len(boxes), [root] * len(boxes), [root] * len(layout.blocks)
    is_section, around = (shares >= _SECTION_SHARE).tolist(), [root]
    for number in range(root - 1, -1, -1):
        start = boxes[number].start
        while boxes[around[-1]].start > start:
            around.pop()
        parents[number], sections[number] = around[-1], sections[around[-1]]
        if boxes[number].end == start + 1:
            own[start] = number
        else:
            around.append(number)
            if is_section[number]:
                sections[number] = number
    levels, parent_of = [np.array(own)], np.array(parents)
    for _ in range(_ANCESTORS):
        levels.append(parent_of[levels[-1]])
    return np.column_stack([*levels, np.array(sections)[levels[0]]])


def _kin(layout: Layout, lineage: Array) -> tuple[Array, Array, Array]:
    """Blocks marked up alike, as in a grid of tiles: an order that groups them, and each one's run in it."""
    numbers: dict[str, int] = {}
    marks = np.array([numbers.setdefault(b.names[0] if b.names else "", len(numbers)) for b in layout.boxes])
    kinds = marks[lineage[:, 0]] * len(numbers) + marks[lineage[:, 1]]
    order = kinds.argsort(kind="stable")
    return order, kinds[order].searchsorted(kinds, "left"), kinds[order].searchsorted(kinds, "right")


def _ranges(box_starts: Array, box_ends: Array) -> tuple[Array, Array]:
    """The boxes around each block, then its neighbours before and after, near and far."""
    count = len(box_starts)
    here, reach = np.arange(count)[:, None], np.array([*_NEIGHBOURS, count])
    starts = [box_starts, here - reach, here + 1 + 0 * reach]
    ends = [box_ends, here + 0 * reach, here + 1 + reach]
    return np.hstack(starts).clip(0, count), np.hstack(ends).clip(0, count)


def _headers(blocks: list[Block], box_starts: Array) -> Array:
    """The blocks that may say what a block is: the last heading, and the first of each box around it."""
    is_heading = np.array([block.heading > 0 for block in blocks])
    return np.column_stack([np.maximum.accumulate(np.arange(len(blocks)) * is_heading), box_starts])


def _bags(bags: Sequence[list[str]], numbers: Mapping[str, int]) -> Bags:
    """Unknown items are dropped."""
    items = np.fromiter(map(numbers.get, chain.from_iterable(bags), repeat(-1)), np.intp)
    ends = np.fromiter(chain([0], map(len, bags)), np.intp).cumsum()
    bounds = np.flatnonzero(items >= 0).searchsorted(ends)
    return Bags(items[items >= 0], bounds, 1 / np.sqrt(np.diff(bounds).clip(1), dtype="f4")[:, None, None])
