"""A page that is to be advertised, and the phrases that may become its keywords."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from clickworth.campaign.offers.brand import brand_spellings, spells
from clickworth.campaign.plan import Origin
from clickworth.keywords.keyword import Keyword, zones
from clickworth.pages import Page
from clickworth.text.phrases import close_variant, words

_NOT_OFFERED = re.compile(
    r"(?i)(?:\bnot|n['’]t|\bcannot|\bnever|\bno longer) (?:\w+ly )?"
    r"(?:sell|offer|carry|stock|provide|do|handle|serve|make|repair|install|teach|take on)\b"
    r"((?:(?! but )[^.!?;\n])*)"
)


@dataclass(frozen=True)
class Offer:
    page: Page
    final_url: str
    brand: str
    keywords: tuple[Keyword, ...]
    """The ranker's phrases, best first."""
    ad_page: Page | None = None
    """On a crawled site, the page with the site's promises left in."""

    @property
    def host(self) -> str:
        return (urlsplit(self.final_url).hostname or "").removeprefix("www.")

    @property
    def titles(self) -> list[str]:
        return [self.page.title, *(heading.text for heading in self.page.headings if heading.level == 1)]

    @cached_property
    def words(self) -> frozenset[str]:
        distinct = {word for text in (*zones(self.page).values(), self.brand) for word in text.split()}
        return frozenset(words(" ".join(distinct)))

    @cached_property
    def stems(self) -> frozenset[str]:
        return self.variant(" ".join(self.words))

    @cached_property
    def prominent_stems(self) -> frozenset[str]:
        """Of the words by which the page says what it is about."""
        return self.variant(" ".join([*self.titles, self.page.description, self.brand]))

    @cached_property
    def refused_stems(self) -> frozenset[str]:
        """Of what the page turns away: "diabetic" in "We do not sell diabetic socks"."""
        refused = self.variant(" ".join(_NOT_OFFERED.findall(self.page.text)))
        stated = (heading.text for heading in self.page.headings if "?" not in heading.text)
        return refused - self.prominent_stems - self.variant(_NOT_OFFERED.sub("", "\n".join(stated)))

    @cached_property
    def _brand_spellings(self) -> frozenset[str]:
        return brand_spellings(self.brand, self.host, self.page)

    def variant(self, phrase: str) -> frozenset[str]:
        return close_variant(phrase, self.page.language)

    def names_brand(self, phrase: str) -> bool:
        return spells(phrase, self._brand_spellings)


@dataclass(frozen=True)
class Candidate:
    keyword: Keyword
    origin: Origin
    offer: Offer
    volume: int | None = None

    @property
    def text(self) -> str:
        return self.keyword.text
