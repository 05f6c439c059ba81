"""A page cut into the windows of tokens that the encoder reads."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from clickworth.pages import Page

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]

WINDOW_TOKENS = 384
_HEADING_TOKENS = 70
"""The first window keeps this much room for headings from further down the page."""
_START, _LINE_END = 101, 102
_LONGEST_SENTENCE = 400
_MOST_SENTENCES = 400
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|No|vs|Ft|Mt)\.)(?<!\bMrs\.)\s+(?![a-z])"
)
_URL_NOISE = re.compile(r"^www\d?\.|\.(?:s?html?|php|aspx?|jsp)$|\b\w*\d{5}\w*")


class Zone(IntEnum):
    """The part of a page that a line comes from."""

    URL = 0
    NAME = 1
    TITLE = 2
    DESCRIPTION = 3
    PRODUCT = 4
    MAIN_HEADING = 5
    HEADING = 6
    BODY = 7


_HEAD_TOKENS = {Zone.URL: 24, Zone.NAME: 20, Zone.TITLE: 40, Zone.DESCRIPTION: 70, Zone.PRODUCT: 30}


class Line(NamedTuple):
    text: str
    zone: Zone


@dataclass(frozen=True)
class Sentence:
    """A sentence with the line that holds it, and its tokens' ids and character offsets."""

    text: str
    line: Line
    ends_line: bool
    ids: list[int]
    offsets: list[tuple[int, int]]


@dataclass(frozen=True)
class Window:
    """Sentences that the encoder reads together."""

    sentences: list[Sentence]
    starts: list[int]
    """Where each sentence's tokens start."""
    tokens: Ints
    """Three rows: each token's id, its zone, and its case (lower, capitalised or capitals)."""

    @classmethod
    def of(cls, sentences: list[Sentence]) -> "Window":
        tokens, starts = [(_START, 0, 0)], []
        for sentence in sentences:
            starts.append(len(tokens))
            zone = int(sentence.line.zone)
            for token, (start, end) in zip(sentence.ids, sentence.offsets, strict=True):
                piece = sentence.text[start:end]
                tokens.append((token, zone, piece[:1].isupper() + (len(piece) > 1 and piece.isupper())))
            if sentence.ends_line:
                tokens.append((_LINE_END, zone, 0))
        return cls(sentences, starts, np.ascontiguousarray(np.array(tokens, np.int64).T))


def head_lines(page: Page) -> list[Line]:
    """The page's address, names, title, description and product."""
    address = urlsplit(page.url)
    url = _URL_NOISE.sub("", f"{address.hostname or ''} {unquote(address.path)}")
    product = page.products[0] if len(page.products) == 1 else None
    lines = [
        Line(re.sub(r"[-_/\s]+", " ", url), Zone.URL),
        Line(", ".join(filter(None, [page.site_name, *page.places[:3]])), Zone.NAME),
        Line(page.title, Zone.TITLE),
        Line(page.description, Zone.DESCRIPTION),
        Line(
            ", ".join(filter(None, [product.brand, product.category, product.name])) if product else "",
            Zone.PRODUCT,
        ),
    ]
    return [Line(" ".join(line.text.split()), line.zone) for line in lines if line.text.strip()]


def body_lines(page: Page) -> list[Line]:
    """The lines of the main text, each once, and then the headings that it leaves out."""
    zones = {h.text: Zone.MAIN_HEADING if h.level == 1 else Zone.HEADING for h in reversed(page.headings)}
    main = [heading.text for heading in page.headings if heading.level == 1][:1]
    texts = dict.fromkeys(map(str.strip, chain(main, page.text.splitlines(), reversed(zones))))
    return [Line(text, zones.get(text, Zone.BODY)) for text in texts if text]


def windows(page: Page, tokenizer: Tokenizer, size: int = WINDOW_TOKENS) -> Iterator[Window]:
    """The first window holds the top of the page and later headings; each other, the title and more text."""
    head = [
        sentence
        for line in head_lines(page)
        for sentence in _fitting(_sentences([line], tokenizer), _HEAD_TOKENS[line.zone])
    ]
    lines = body_lines(page)
    body = _sentences(lines, tokenizer)
    top = _fitting(body, size - _HEADING_TOKENS * size // WINDOW_TOKENS - _length(head))
    read = {sentence.line for sentence in top}
    headings = _sentences((line for line in lines if line.zone != Zone.BODY and line not in read), tokenizer)
    yield Window.of(head + top + _fitting(headings, size - _length(head + top), at_least_one=False))
    title = [sentence for sentence in head if sentence.line.zone == Zone.TITLE]
    while body := body[len(top) :]:
        top = _fitting(body, size - _length(title))
        yield Window.of(title + top)


def _sentences(lines: Iterable[Line], tokenizer: Tokenizer) -> list[Sentence]:
    def parts() -> Iterator[tuple[str, Line, bool]]:
        for line in lines:
            texts = _SENTENCE_END.split(line.text)
            for number, text in enumerate(texts, 1):
                yield text[:_LONGEST_SENTENCE], line, number == len(texts)

    found = []
    for text, line, ends_line in islice(parts(), _MOST_SENTENCES):
        encoding = tokenizer.encode(text, add_special_tokens=False)
        if encoding.ids:
            found.append(Sentence(text, line, ends_line, encoding.ids, encoding.offsets))
    return found


def _length(sentences: Iterable[Sentence]) -> int:
    return sum(len(sentence.ids) + sentence.ends_line for sentence in sentences)


def _fitting(sentences: list[Sentence], room: int, *, at_least_one: bool = True) -> list[Sentence]:
    """As many of the first sentences as fit. If none does, the first loses its last tokens."""
    left = room
    for count, sentence in enumerate(sentences):
        if (left := left - _length([sentence])) < 0:
            if count or not at_least_one:
                return sentences[:count]
            kept = max(room - 1, 1)
            return [
                Sentence(sentence.text, sentence.line, True, sentence.ids[:kept], sentence.offsets[:kept])
            ]
    return sentences
