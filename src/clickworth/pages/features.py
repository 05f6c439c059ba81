"""A layout as numbers: what each block says, what it is marked up as, and which blocks surround it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clickworth.pages.layout import Block, Layout

Array: TypeAlias = NDArray[Any]

_NAME_TOKEN = re.compile(r"<[a-z]+\d?|[A-Z]?[a-z]{2,}")
_WORD = re.compile(r"\w+")
_PRICE = re.compile(r"[$€£¥₹]")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_LEADING_WORDS = 24
_SHORT_WORD = 3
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


@dataclass(frozen=True)
class Features:
    """A bag is `tokens[bounds[i]:bounds[i + 1]]`. Ranges are runs of blocks, a row per block."""

    measures: Array
    weights: Array
    words: Array
    word_bounds: Array
    word_scales: Array
    names: Array
    name_bounds: Array
    name_scales: Array
    """A bag per box, then one per block for its inline elements."""
    own_box: Array
    parent_box: Array
    box_order: Array
    """The boxes by where they start; they already are in order of where they end."""
    opened: Array
    closed: Array
    """How many boxes start at or before each block, and how many end before it."""
    range_starts: Array
    range_ends: Array
    headers: Array
    range_order: Array
    """Ranges point into this: all blocks in the page's order, then all again by kind of markup."""


def name_tokens(name: str) -> list[str]:
    return " ".join(_NAME_TOKEN.findall(name)).lower().split()


def block_words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class Vocabulary:
    """The words and the parts of element names that the network knows."""

    def __init__(self, words: Sequence[str], names: Sequence[str]) -> None:
        self.words = {word: number for number, word in enumerate(words)}
        self.names = {name: number for number, name in enumerate(names)}
        self._of_part = lru_cache(maxsize=50_000)(self._look_up_part)
        self._of_name = lru_cache(maxsize=20_000)(self._look_up_name)

    def _look_up_part(self, part: str) -> list[int]:
        return [self.names[token] for token in name_tokens(part) if token in self.names]

    def _look_up_name(self, name: str) -> set[int]:
        return set().union(*map(self._of_part, name.split()))

    def of_names(self, names: list[str]) -> Iterable[int]:
        return sorted(set().union(*map(self._of_name, names))) if names else ()

    def of_words(self, words: list[str]) -> list[int]:
        return [self.words[word] for word in words[:_LEADING_WORDS] if word in self.words]


def describe(layout: Layout, about: About, vocabulary: Vocabulary) -> Features:
    blocks, boxes = layout.blocks, layout.boxes
    words = [block_words(block.text) for block in blocks]
    own = _own_measures(blocks, words, about)
    sizes = own[:, 0]
    starts, ends, images, controls = np.array([(b.start, b.end, b.images, b.controls) for b in boxes]).T
    before = np.concatenate([[0], sizes.cumsum()])
    shares = (before[ends] - before[starts]) / before[-1]
    lineage = _lineage(layout, shares)
    range_starts, range_ends = _ranges(starts[lineage[:, 1:]], ends[lineage[:, 1:]])
    kin_order, kin_starts, kin_ends = _kin(layout, lineage)
    per_box = np.column_stack([shares, np.log1p([ends - starts, images, controls]).T / 3])
    measures = [
        np.log1p(own) / 2,
        per_box[lineage].reshape(len(blocks), -1),
        _positions(blocks, before),
        _landmarks(layout),
        np.log(kin_ends - kin_starts)[:, None] / 3,
    ]
    is_wrapper = (shares > _WRAPPER_SHARE).tolist()
    names = [[] if wrapper else box.names for box, wrapper in zip(boxes, is_wrapper, strict=True)]
    order, here = starts.argsort(kind="stable"), np.arange(len(blocks))
    return Features(
        np.hstack(measures, dtype=np.float32),
        np.sqrt(sizes, dtype=np.float32)[:, None],
        *_bags(map(vocabulary.of_words, words)),
        *_bags(map(vocabulary.of_names, names + [block.inline for block in blocks])),
        lineage[:, 0],
        lineage[:, 1],
        order,
        np.searchsorted(starts[order], here, side="right"),
        np.searchsorted(ends, here, side="right"),
        np.column_stack([range_starts, kin_starts + len(blocks)]),
        np.column_stack([range_ends, kin_ends + len(blocks)]),
        _headers(blocks, starts[lineage[:, 2:]]),
        np.concatenate([here, kin_order]),
    )


def _own_measures(blocks: list[Block], words: list[list[str]], about: About) -> Array:
    """A row per block; the first column is its length in words."""
    title, description = _telling_words(about.title), _telling_words(about.description)
    copies, seen = Counter(block.text for block in blocks), set()
    rows = []
    for block, its_words in zip(blocks, words, strict=True):
        text, length = block.text, len(block.text)
        size = len(its_words) + (0 if text.isascii() else len(_UNSPACED.findall(text)) // 2)
        in_title, in_description = (
            len(title.intersection(its_words)),
            len(description.intersection(its_words)),
        )
        rows.append(
            (
                size,
                length / size,
                4 * min(block.linked / length, 1),
                4 * (size <= 2),
                4 * (text[-1] in ".!。”"),
                4 * (text[-1] == "?"),
                4 * (text[-1] == ":"),
                4 * text.isupper(),
                4 * text.istitle(),
                4 * text[0].islower(),
                4 * text[0].isdigit(),
                4 * ("©" in text),
                4 * (_PRICE.search(text) is not None),
                4 * (block.heading == 1),
                4 * (block.heading == 2),
                4 * (block.heading > 2),
                4 * (text in seen),
                copies[text] - 1,
                text.count(", "),
                text.count(". "),
                text.count("\n"),
                len(block.inline),
                8 * in_title / (len(title) + 1),
                8 * in_title / size,
                8 * in_description / (len(description) + 1),
                8 * in_description / size,
                4 * (about.products == 1),
                4 * (about.products > 1),
            )
        )
        seen.add(text)
    return np.array(rows, dtype=np.float32)


def _telling_words(text: str) -> set[str]:
    return {word for word in block_words(text) if len(word) > _SHORT_WORD}


def _headers(blocks: list[Block], box_starts: Array) -> Array:
    """For each block, those that may say what it is: the last heading, and the first of each box around it."""
    is_heading = np.array([block.heading > 0 for block in blocks])
    last_heading = np.maximum.accumulate(np.arange(len(blocks)) * is_heading)
    return np.column_stack([last_heading, box_starts])


def _kin(layout: Layout, lineage: Array) -> tuple[Array, Array, Array]:
    """Blocks marked up alike, as in a grid of tiles: an order that brings them together, and each one's run."""
    marks = [box.names[0] if box.names else "" for box in layout.boxes]
    kinds: dict[tuple[str, str], int] = {}
    pairs = lineage[:, :2].tolist()
    kind = np.array([kinds.setdefault((marks[own], marks[parent]), len(kinds)) for own, parent in pairs])
    order = kind.argsort(kind="stable")
    return order, kind[order].searchsorted(kind, "left"), kind[order].searchsorted(kind, "right")


def _lineage(layout: Layout, shares: Array) -> Array:
    """For each block: its own box, the nearest boxes around it, and its section of the page."""
    boxes, root = layout.boxes, len(layout.boxes) - 1
    parents, sections, own, around = (
        [root] * len(boxes),
        [root] * len(boxes),
        [root] * len(layout.blocks),
        [root],
    )
    is_section = (shares >= _SECTION_SHARE).tolist()
    for number in range(root - 1, -1, -1):
        box = boxes[number]
        while boxes[around[-1]].start > box.start:
            around.pop()
        parents[number] = around[-1]
        if box.end - box.start == 1:
            own[box.start], sections[number] = number, sections[around[-1]]
        else:
            sections[number] = number if is_section[number] else sections[around[-1]]
            around.append(number)
    levels, parent_of = [np.array(own)], np.array(parents)
    for _ in range(_ANCESTORS):
        levels.append(parent_of[levels[-1]])
    return np.column_stack([*levels, np.array(sections)[levels[0]]])


def _ranges(box_starts: Array, box_ends: Array) -> tuple[Array, Array]:
    """The boxes around each block, then its neighbours before and after, near and far."""
    count = len(box_starts)
    here, reaches = np.arange(count), (*_NEIGHBOURS, count)
    starts = [box_starts, *(here - reach for reach in reaches), *(here + 1 for _ in reaches)]
    ends = [box_ends, *(here for _ in reaches), *(here + 1 + reach for reach in reaches)]
    return np.column_stack(starts).clip(0, count), np.column_stack(ends).clip(0, count)


def _positions(blocks: list[Block], words_before: Array) -> Array:
    count = len(blocks)
    here = np.arange(count)
    first_h1 = next((number for number, block in enumerate(blocks) if block.heading == 1), None)
    since = np.zeros(count) if first_h1 is None else here - first_h1
    counts = [here, count - 1 - here, np.abs(since), np.full(count, words_before[-1])]
    return np.column_stack(
        [here / count, words_before[:-1] / words_before[-1], np.sign(since), *np.log1p(counts) / 4]
    )


def _landmarks(layout: Layout) -> Array:
    """Whether each block is in the main element or an article, and whether the page has one."""
    inside = np.zeros((len(layout.blocks), 2))
    for box in layout.boxes:
        for name in box.names:
            if name.startswith("<main ") or " main " in name:
                inside[box.start : box.end, 0] = 1
            elif name.startswith("<article "):
                inside[box.start : box.end, 1] = 1
    return np.hstack([inside, inside.max(axis=0) - inside])


def _bags(bags: Iterable[Iterable[int]]) -> tuple[Array, Array, Array]:
    tokens: list[int] = []
    bounds = [0]
    for bag in bags:
        tokens += bag
        bounds.append(len(tokens))
    scales = 1 / np.sqrt(np.diff(bounds).clip(1), dtype=np.float32)
    return np.array(tokens, dtype=np.intp), np.array(bounds), scales[:, None]
