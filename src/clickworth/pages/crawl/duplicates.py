"""Pages that say what another has said."""

import re
from collections import defaultdict
from itertools import dropwhile

from clickworth.pages.crawl.kinds import guessed_kind, headline, segments
from clickworth.pages.crawl.names import MONTHS, VARIANTS
from clickworth.pages.page import Page
from clickworth.text.names import TITLE_BREAK
from clickworth.text.phrases import words

_SHINGLE = 3
_ALIKE = 0.6
# Of two views of one list, such as a filtered one, the shorter is mostly found in the longer.
_CONTAINED = 0.5
_NUMBER = re.compile(r"\d+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NAME_PARTS = re.compile(rf"{TITLE_BREAK.pattern}|[,(:]")


class Originals:
    """Only pages of one name are compared: products and towns share a template, but not their searches."""

    def __init__(self) -> None:
        self._by_text: dict[str, str] = {}
        self._by_name: defaultdict[frozenset[str], list[tuple[Page, set[int]]]] = defaultdict(list)
        self._successors: dict[str, str] = {}
        self._logo: str | None = None

    def replace(self, original: Page, plainer: Page) -> None:
        self._successors[original.url] = plainer.url

    def original_of(self, page: Page, is_chained: bool = False) -> str:
        """The address of the page that this one repeats. If there is none, it becomes an original itself.

        A chained page was found on one whose address differs only in its numbers.
        """
        original = self._first_like(page, is_chained)
        while original in self._successors:
            original = self._successors[original]
        return original

    def _first_like(self, page: Page, is_chained: bool) -> str:
        if self._logo is None:
            self._logo = headline(page)
        # Some sites make their logo the main heading of every page.
        name = page.title if headline(page) in ("", self._logo) else headline(page)
        key = _without_variants(name)
        text = words(page.text)
        shingles = {hash(tuple(text[i : i + _SHINGLE])) for i in range(max(1, len(text) - _SHINGLE + 1))}
        for other, others in self._by_name[key]:
            shared = len(shingles & others)
            is_view = _is_view(page, other) and shared >= _CONTAINED * min(len(shingles), len(others))
            if is_view or shared >= _ALIKE * (len(shingles) + len(others) - shared):
                return other.url
        # A number tells "iPhone 15 case" from the next. Elsewhere it counts days, or the pages of a list.
        is_model = _NUMBER.search(name) and not is_chained and MONTHS.isdisjoint(words(name))
        is_product = is_model or page.products or guessed_kind(page.url) == "product"
        unnumbered = without_numbers(page.text)
        if original := self._by_text.get(page.text if is_product else unnumbered):
            return original
        self._by_text[page.text] = self._by_text[unnumbered] = page.url
        self._by_name[key].append((page, shingles))
        return ""


def without_numbers(text: str) -> str:
    """Write every number as 0."""
    return _NUMBER.sub("0", text)


def is_plainer(page: Page, copy: Page) -> bool:
    """Whether it is the product itself, and the copy one of its colours or filtered views."""

    def extras(page: Page) -> tuple[int, bool]:
        return sum(map(_is_variant, words(headline(page)))), "?" in page.url

    return extras(page) < extras(copy)


def _without_variants(name: str) -> frozenset[str]:
    """Only last words go: "Oak desk, red" is an oak desk, but organic green tea is not organic black tea."""
    kept = set(words(name)[:1])
    for part in map(words, _NAME_PARTS.split(name)):
        kept.update(dropwhile(_is_variant, reversed(part)))
    return frozenset(kept)


def _is_variant(word: str) -> bool:
    return word in VARIANTS or word in MONTHS or _YEAR.fullmatch(word) is not None


def _is_view(page: Page, other: Page) -> bool:
    path = segments(other.url)
    return bool(path) and segments(page.url)[: len(path)] == path and headline(page) == headline(other)
