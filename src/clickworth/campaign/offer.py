"""A page that is to be advertised, and the phrases that may become its keywords."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from clickworth.campaign.plan import Origin
from clickworth.keywords.keyword import Keyword, zones
from clickworth.pages import Page
from clickworth.text.phrases import close_variant, words
from clickworth.text.tagging import is_english_word

_COMPANY_FORM = re.compile(r"(?i)[ ,]+(?:inc|llc|llp|ltd|limited|corp|gmbh|ag|plc|pty|s\.?[al]|co)\.?$")


@dataclass(frozen=True)
class Offer:
    page: Page
    final_url: str
    brand: str
    keywords: tuple[Keyword, ...]
    """The ranker's phrases, best first."""

    @property
    def host(self) -> str:
        return (urlsplit(self.final_url).hostname or "").removeprefix("www.")

    @cached_property
    def stems(self) -> frozenset[str]:
        """Of every word on the page."""
        distinct = {word for text in (*zones(self.page).values(), self.brand) for word in text.split()}
        return self.variant(" ".join(distinct))

    @cached_property
    def prominent_stems(self) -> frozenset[str]:
        """Of the words by which the page says what it is about."""
        page = self.page
        main_headings = [heading.text for heading in page.headings if heading.level == 1]
        return self.variant(" ".join([page.title, page.description, self.brand, *main_headings]))

    @cached_property
    def _brand_spellings(self) -> set[str]:
        parts = words(re.sub(r"(?i)^the ", "", _COMPANY_FORM.sub("", self.brand)))
        names = {_squashed(parts)}
        for length in range(1, len(parts)):
            short = _squashed(parts[:length])
            # "Lodge Cast Iron" at lodge.example also goes by "lodge"; "United Way of Kent" by "united way".
            if short in map(_squashed, self.host.split(".")[:-1]) or (length > 1 and parts[length] == "of"):
                names.add(short)
        if len(parts) > 1 and self._is_coined(parts[0]):
            names.add(_squashed(parts[0]))
        return names - {""}

    def _is_coined(self, word: str) -> bool:
        """Neither an ordinary word nor a place, so whoever types it means this brand."""
        is_place = re.search(
            rf"(?i)\b(?:in|near|around) {re.escape(word)}\b(?! {re.escape(words(self.brand)[1])})",
            self.page.text,
        )
        return (
            self.page.language == "en"
            and word.isalpha()
            and len(word) > 3
            and not (is_english_word(word) or is_place)
        )

    def variant(self, phrase: str) -> frozenset[str]:
        return close_variant(phrase, self.page.language)

    def names_brand(self, phrase: str) -> bool:
        parts = words(phrase)
        runs = (_squashed(parts[i:j]) for i in range(len(parts)) for j in range(i + 1, len(parts) + 1))
        return not self._brand_spellings.isdisjoint(runs)


def _squashed(parts: Iterable[str]) -> str:
    """Without spaces, accents and a last s, so that "hire a helper" and "hireahelpers" are one."""
    letters = unicodedata.normalize("NFKD", "".join(parts))
    return "".join(c for c in letters if not unicodedata.combining(c)).removesuffix("s")


@dataclass(frozen=True)
class Candidate:
    keyword: Keyword
    origin: Origin
    offer: Offer
    volume: int | None = None

    @property
    def text(self) -> str:
        return self.keyword.text
