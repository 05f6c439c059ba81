"""A page as arrays of word numbers, with what stands between the words."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from urllib.parse import unquote, urlsplit

import numpy as np

from clickworth.keywords.landing.brand import domain_label, find_brand
from clickworth.keywords.landing.network import Flags, Ints
from clickworth.pages import Page
from clickworth.text.languages import stop_words
from clickworth.text.names import TITLE_BREAK
from clickworth.text.phrases import linking_words, stemmer
from clickworth.text.tokens import ELIDING_LANGUAGES, LEADING_DOT, LETTERS, lower_case, plain_spelling

LEAD_WORDS = 280
TEXT_CHARACTERS = 3500
"""Further down, only headings are read. The text there changes few keywords, and would double the time."""
LONGEST_WORD = 45
"""Anything longer is a code. It is cut to one letter more, and stands in no keyword."""
_LONGEST_TITLE = 200
_WORD = re.compile(
    rf"((?:{LEADING_DOT})?{LETTERS}(?:(?:'|(?<=\d)[.,/](?=\d)|\.(?=N(?:ET|et)\b)){LETTERS})*(?:\+\+|(?<=\b[CF])#)?)"
)
_ELISION = re.compile(r"(?i)\b([cdjlmnst]|qu|dell|all|nell|sull)'")
_ELIDED = "’"
# Addresses, and boasts such as "#1".
_NOT_WORDS = re.compile(r"(?:https?://|www\.|@(?=\w+\.))\S+|#\d+")
_AND = {"en": "and", "de": "und", "es": "y", "fr": "et", "it": "e", "nl": "en", "pt": "e"}
_FILE_ENDING = re.compile(r"\.\w{2,5}$")
_FIGURES, _TILES = re.compile(r"\d+"), 4
_CUT_WORD = re.compile(r"\s\S*\Z")
_NEXT_ZONE = "\n\0"


class Zone(IntEnum):
    TITLE_START = 0
    TITLE_REST = 1
    H1 = 2
    URL = 3
    PRODUCT = 4
    DESCRIPTION = 5
    HEADING = 6
    BRAND = 7
    PLACE = 8
    LEAD = 9
    BODY = 10


class Gap(IntEnum):
    """What stands between two words, tightest first."""

    GLUE = 0
    SPACE = 1
    COMMA = 2
    STOP = 3
    LINE = 4


@dataclass(frozen=True)
class Reading:
    """A token is one occurrence of a word. A word is a spelling in lower case."""

    language: str
    brand: str
    domain: str
    """Its `domain_label`."""
    words: list[str]
    stems: Ints
    """By word: a number that words with one stem share."""
    is_link: Flags
    """By word: "for", "with" and the like, which ad platforms ignore."""
    is_stop: Flags
    is_compound: Flags
    """By word: whether it is ever glued to another, as in "all-in-one"."""
    is_bound: Flags
    """By word: whether it always is."""
    tokens: Ints
    zones: Ints
    capitals: Ints
    """By token: 0 in lower case, 1 with a capital first, 2 with capitals inside."""
    gaps: Ints
    """The Gap before each token, and one after the last."""
    separators: list[str]
    """The same gaps as written."""


def split_words(text: str, language: str) -> list[str]:
    """Separators and words in turn, with a separator at both ends."""
    if "://" in text or "@" in text or "www." in text or "#" in text:
        text = _NOT_WORDS.sub("|", text)
    if language in ELIDING_LANGUAGES:
        text = _ELISION.sub(rf"\1{_ELIDED}", text)
    return _WORD.split(text.replace(" & ", f" {_AND.get(language, '&')} "))


def read(page: Page) -> Reading:
    brand, language = find_brand(page), page.language
    parts = split_words(
        _NEXT_ZONE.join(plain_spelling(text).replace("\0", " ") for text in _zone_texts(page, brand)),
        language,
    )
    written, separators = parts[1::2], parts[::2]
    if max(map(len, written), default=0) > LONGEST_WORD:
        written = [word[: LONGEST_WORD + 1] for word in written]

    numbers: dict[str, int] = {}
    spellings = {spelling: i for i, spelling in enumerate(dict.fromkeys(written))}
    spelt = np.fromiter(map(spellings.__getitem__, written), np.intp, len(written))
    word_of = np.array(
        [numbers.setdefault(lower_case(s, language), len(numbers)) for s in spellings], np.intp
    )
    capitals = np.array([0 if s.islower() or s.isdigit() else 2 - s.istitle() for s in spellings], np.intp)

    kinds = np.fromiter(map(_gap_and_zones, separators), np.intp, len(separators))
    zones_passed, gaps = np.divmod(kinds, len(Gap))
    gaps[[0, -1]] = Gap.LINE
    zones = zones_passed.cumsum()[:-1]
    zones[zones.searchsorted(Zone.LEAD) + LEAD_WORDS :] = Zone.BODY

    words, stem = list(numbers), stemmer(language)
    stems: dict[str, int] = {}
    links, stops = linking_words(language), stop_words(language)
    tokens = word_of[spelt]
    glued = (gaps == Gap.GLUE) & np.fromiter(map(_ELIDED.__ne__, separators), bool, len(gaps))
    compounds = np.bincount(tokens, glued[:-1] | glued[1:])
    return Reading(
        language,
        brand,
        domain_label(page.url),
        words,
        np.array([stems.setdefault(stem(word), len(stems)) for word in words], np.intp),
        np.array([word in links for word in words], bool),
        np.array([word in stops for word in words], bool),
        compounds > 0,
        (compounds > 0) & (compounds == np.bincount(tokens, zones != Zone.URL)),
        tokens,
        zones,
        capitals[spelt],
        gaps,
        separators,
    )


def _zone_texts(page: Page, brand: str) -> list[str]:
    """In the order of Zone."""
    # Copy without a title usually opens with one.
    parts = TITLE_BREAK.split(
        page.title or page.text.lstrip()[:_LONGEST_TITLE].partition("\n")[0].partition(". ")[0]
    )
    offer = next((part for part in parts if part.strip("®™ ").lower() not in ("", "home", brand.lower())), "")
    try:
        path = _FILE_ENDING.sub("", unquote(urlsplit(page.url).path))
    except ValueError:
        path = ""
    return [
        offer,
        " | ".join(part for part in parts if part != offer),
        "\n".join(heading.text for heading in page.headings if heading.level == 1),
        re.sub("[-+]", " ", path).replace("/", "\n"),
        "\n".join(f"{product.name} | {product.brand} | {product.category}" for product in page.products),
        page.description,
        _top("\n".join(heading.text for heading in page.headings if heading.level > 1)),
        brand,
        "\n".join(page.places),
        _without_labels(_top(page.text)),
    ]


def _without_labels(text: str) -> str:
    """Leave out lines that return with other figures, as each tile's "Weight: 2 lbs" does."""
    lines, shapes = text.split("\n"), _FIGURES.sub("0", text).split("\n")
    labels = {shape for shape, count in Counter(shapes).items() if count >= _TILES and "0" in shape}
    return "\n".join(line for line, shape in zip(lines, shapes, strict=True) if shape not in labels)


def _top(text: str) -> str:
    return text if len(text) <= TEXT_CHARACTERS else _CUT_WORD.sub("", text[:TEXT_CHARACTERS])


@lru_cache(4096)
def _gap_and_zones(separator: str) -> int:
    """A Gap, plus len(Gap) for each zone that ends here."""
    if "\n" in separator:
        return Gap.LINE + len(Gap) * separator.count(_NEXT_ZONE)
    if separator in ("-", "&", ".", _ELIDED):
        return Gap.GLUE
    if separator.strip() in ("", "$", "£", "€"):
        return Gap.SPACE
    return Gap.COMMA if separator.strip() in (",", "/", "&", "+") else Gap.STOP
