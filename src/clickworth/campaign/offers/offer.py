"""A page that is to be advertised, and the phrases that may become its keywords."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from clickworth.campaign.offers.brand import brand_spellings, spells
from clickworth.campaign.offers.rivals import rival_names
from clickworth.campaign.plan import Origin
from clickworth.keywords.keyword import Keyword, zones
from clickworth.pages import Page
from clickworth.text.languages import pattern
from clickworth.text.names import title_parts, without_legal_form
from clickworth.text.phrases import close_variant, words
from clickworth.writer import PickedLine

_NAMING_KEYWORDS = 10
_NOT_OFFERED = re.compile(
    r"(?i)(?:\bnot|n['’]t|\bcannot|\bnever|\bno longer) (?:\w+ly )?"
    r"(?:sell|offer|carry|stock|provide|do|handle|serve|make|repair|install|teach|take on)\b"
    r"((?:(?! but )[^.!?;\n])*)"
)
_THE_OLD_WAY = re.compile(
    r"(?i)\b(?:vs\.?|versus|unlike|than) (?:traditional|conventional|ordinary|typical) ([\w-]+ [\w-]+)"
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
    picks: tuple[PickedLine, ...] = ()
    """The lines that the writer's model picked from the page."""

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
        offered = self.prominent_stems | self.variant(_NOT_OFFERED.sub("", "\n".join(stated)))
        return (refused - offered) | self.opposed_stems

    @cached_property
    def opposed_stems(self) -> frozenset[str]:
        """Of what the page compares itself with: "office" in "vs. traditional in-office therapy"."""
        return self.variant(" ".join(_THE_OLD_WAY.findall(self.page.text))) - self.prominent_stems

    @cached_property
    def _brand_spellings(self) -> frozenset[str]:
        return brand_spellings(self.brand, self.host, self.page)

    def variant(self, phrase: str) -> frozenset[str]:
        return close_variant(phrase, self.page.language)

    def names_brand(self, phrase: str) -> bool:
        """Whether the brand stands anywhere in a phrase."""
        return spells(phrase, self._brand_spellings)

    def is_brand(self, phrase: str) -> bool:
        """Whether a phrase is the brand and nothing else."""
        return self.names_brand(phrase) and self.variant(phrase) <= self.variant(self.brand) | self.variant(
            "".join(words(self.brand))
        )

    def is_a_name(self, line: str) -> bool:
        """Whether a line only names the brand or what it sells, and gives no reason to buy."""
        stems = self.variant(line)
        return stems <= self._naming_stems and not any(map(str.isdigit, line))

    @cached_property
    def _naming_stems(self) -> frozenset[str]:
        return self.variant(
            " ".join([self.brand, *(keyword.text for keyword in self.keywords[:_NAMING_KEYWORDS])])
        )

    @cached_property
    def shown_brand(self) -> str:
        """The brand as an ad names it."""
        return without_legal_form(re.sub("[®™©]", "", self.brand)).strip()

    @cached_property
    def _rivals(self) -> frozenset[str]:
        """A page that names a brand in its title without comparing itself to it sells that brand."""
        plain = (part for title in self.titles for part in title_parts(title))
        sold = " ".join(part for part in plain if not pattern("comparing", self.page.language).search(part))
        is_comparison = any(map(pattern("comparing", self.page.language).search, self.titles))
        own = {*words(self.brand), *([] if is_comparison else words(sold))}
        return frozenset(name for name in rival_names(self.page) - own if not self.names_brand(name))

    def rival_in(self, phrase: str) -> str | None:
        """Find the name of a brand that the page competes with."""
        return next(
            (word for word in re.findall(r"\w[\w.&-]*\w", phrase) if word.lower() in self._rivals), None
        )


@dataclass(frozen=True)
class Candidate:
    keyword: Keyword
    origin: Origin
    offer: Offer
    volume: int | None = None

    @property
    def text(self) -> str:
        return self.keyword.text
