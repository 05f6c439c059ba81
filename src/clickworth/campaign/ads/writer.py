"""A responsive search ad for a group of keywords, in the page's own words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clickworth.campaign.ads.casing import Casing
from clickworth.campaign.ads.mentions import Mentions
from clickworth.campaign.ads.phrasing import PITCH, SELLING_POINT, is_whole, tidy
from clickworth.campaign.ads.snippets import Snippet, Snippets
from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.plan import Ad
from clickworth.errors import ClickworthError
from clickworth.keywords.keyword import zones
from clickworth.platforms import limits
from clickworth.platforms.limits import width
from clickworth.text.phrases import linking_words, words
from clickworth.text.vectors import embed

HeadlineScorer: TypeAlias = Callable[[Sequence[str]], ArrayLike]
"""Higher is better, in units of a test's luck: a model that has proved little gives small differences."""

_KEYWORD_HEADLINES = 4
_LEADING_KEYWORDS = 8
_WANTED_HEADLINES = 8
_NAMES_THE_THEME = 0.3
_MIN_FITNESS = 0.4
# Texts this alike would repeat each other when shown side by side.
_TOO_ALIKE = 0.92
# What a lead of one in the user's headline model counts against relevance.
_TASTE = 0.3
# Ways to ask for the click that promise nothing: a headline, and two sentences about the site.
_INVITATIONS = {
    "en": ("Learn More", "Find out more at {}.", "See the details at {}."),
    "de": ("Mehr erfahren", "Mehr dazu auf {}.", "Alle Details auf {}."),
    "es": ("Más información", "Más información en {}.", "Consulta los detalles en {}."),
    "fr": ("En savoir plus", "En savoir plus sur {}.", "Tous les détails sur {}."),
    "it": ("Scopri di più", "Scopri di più su {}.", "Tutti i dettagli su {}."),
    "nl": ("Meer informatie", "Lees meer op {}.", "Bekijk de details op {}."),
    "pt": ("Saiba mais", "Saiba mais em {}.", "Veja os detalhes em {}."),
}
_SHOP_SIGNS = re.compile(r"(?i)/(?:collections?|shop|c|p|dp|cat)/|\badd to (?:cart|bag)|\bfree shipping")


class _Quotable:
    """A page's snippets, embedded and scored once for all its ad groups."""

    def __init__(self, snippets: Sequence[Snippet], offer: Offer, scorer: HeadlineScorer | None) -> None:
        self._offer = offer
        self._texts = [snippet.text for snippet in snippets]
        self._weights = np.array([snippet.weight for snippet in snippets])
        self._variants = [offer.variant(text) for text in self._texts]
        self._vectors = embed([text.lower() for text in self._texts])
        self._taste = _taste(self._texts, scorer)

    def fittest(self, theme: str) -> list[str]:
        """Those near enough to the theme, given where on the page they stand, best first."""
        stems = self._offer.variant(theme)
        weights = self._weights + [_NAMES_THE_THEME * (stems <= variant) for variant in self._variants]
        fitness = (self._vectors @ embed([theme])[0]).clip(min=0) + weights
        order = np.argsort(-fitness - _TASTE * self._taste, kind="stable")
        return [self._texts[i] for i in order if fitness[i] >= _MIN_FITNESS]


class AdWriter:
    def __init__(self, offer: Offer, scorer: HeadlineScorer | None = None) -> None:
        offer = replace(offer, page=offer.ad_page) if offer.ad_page else offer
        self._offer, self._scorer, self._language = offer, scorer, offer.page.language
        self._casing, self._mentions = Casing(offer), Mentions(offer)
        self._snippets = Snippets(offer, self._casing)
        self._headlines = _Quotable(self._snippets.headlines(), offer, scorer)
        self._descriptions = _Quotable(self._snippets.descriptions(), offer, None)
        self._brand = tidy(offer.brand) if is_whole(tidy(offer.brand), self._language) else ""
        self._leading = self._quotes([keyword.text for keyword in offer.keywords[:_LEADING_KEYWORDS]])
        is_priced = any(product.price for product in offer.page.products)
        self._is_shop = is_priced or any(_SHOP_SIGNS.search(text) for text in zones(offer.page).values())
        self._invitation, *pointers = _INVITATIONS.get(self._language, ("", "{}", ""))
        self._pointers = [pointer.format(offer.host) for pointer in pointers]

    def name(self, keyword: str) -> str:
        """The keyword as a title, worded as the page words it."""
        return tidy(self._casing.title(self._mentions.quoted(keyword) or keyword))

    def write(self, theme: str, keywords: Sequence[str]) -> Ad:
        stated = self._quotes([theme, *keywords])
        # Only English keywords are worded well enough to stand without a quote.
        if self._language == "en" and not self._quotes([theme]):
            composed = (
                k
                for k in (theme, *keywords[:2])
                if self._mentions.supports(k) and is_whole(k, self._language)
            )
            stated = list(dict.fromkeys([*map(self.name, islice(composed, 1)), *stated]))
        quoted = self._headlines.fittest(theme)
        headlines = self._choose_headlines(stated, quoted)
        descriptions = self._choose_descriptions(theme, [*stated, *self._leading, *quoted], quoted)
        if len(headlines) < limits.MIN_HEADLINES or len(descriptions) < limits.MIN_DESCRIPTIONS:
            raise ClickworthError(f"{self._offer.page.id} has too few whole phrases to write an ad from.")
        paths = self._paths(next(iter([*stated, *self._leading]), ""))
        return Ad(tuple(headlines), tuple(descriptions), paths, self._offer.final_url)

    def _quotes(self, keywords: Sequence[str]) -> list[str]:
        found = filter(None, map(self._mentions.quoted, keywords))
        return list(
            dict.fromkeys(self._casing.title(text) for text in found if self._snippets.can_quote(text))
        )

    def _choose_headlines(self, stated: Sequence[str], quoted: Sequence[str]) -> list[str]:
        """What was searched for comes first, then the page's best lines, the brand and a call to act."""
        own = [text for text in stated if width(text) <= limits.HEADLINE_WIDTH]
        others = [own[1 + i] for i in np.argsort(-_taste(own[1:], self._scorer), kind="stable")]
        promises = [text for text in quoted if SELLING_POINT.search(text)]
        wanted = [*own[:1], *promises[:1], self._brand, *quoted[:3], *others[: _KEYWORD_HEADLINES - 1]]
        chosen = self._distinct([*wanted, *promises[:5], *quoted], limits.HEADLINE_WIDTH)
        chosen = self._distinct([*chosen, *self._leading], limits.HEADLINE_WIDTH)[
            : max(len(chosen), _WANTED_HEADLINES)
        ]
        chosen = [*chosen[: limits.MAX_HEADLINES - 1], *filter(None, [self._call(own)])]
        if len(chosen) < limits.MIN_HEADLINES:
            spare = [self.name(k.text) for k in self._offer.keywords if self._mentions.supports(k.text)]
            chosen = self._distinct([*chosen, *spare[:3], self._offer.host], limits.HEADLINE_WIDTH)
        return list({text.lower(): text for text in chosen}.values())

    def _call(self, own: Sequence[str]) -> str:
        if self._language != "en":
            return self._invitation
        verb = "Shop" if self._is_shop else "Explore"
        things = [text for text in own if re.fullmatch(r"\D*[^s']s", text) and not PITCH.match(text)]
        things = [text for text in things if self._is_shop or not self._offer.names_brand(text)]
        calls = (f"{verb} {text}" for text in things if width(f"{verb} {text}") <= limits.HEADLINE_WIDTH)
        return next(calls, "Shop Now" if self._is_shop else self._invitation)

    def _choose_descriptions(self, theme: str, subjects: Sequence[str], quoted: Sequence[str]) -> list[str]:
        """The page's sentences; where it has too few short ones, its whole phrases set in a row."""
        chosen = self._distinct(self._descriptions.fittest(theme), limits.DESCRIPTION_WIDTH)
        # The row is the only place for a promise that fits neither a headline nor a description of its own.
        said = " ".join(chosen[: limits.MAX_DESCRIPTIONS - 1]).lower()
        unsaid = [text for text in self._snippets.long_promises() if text.lower() not in said][:1]
        chosen = chosen[: limits.MAX_DESCRIPTIONS - len(unsaid)]
        promises = [text for text in quoted if SELLING_POINT.search(text)]
        made = [
            _in_a_row([*unsaid, *subjects[:1], *promises[:2], self._brand], self._pointers[0]),
            _in_a_row([self._brand, *subjects[1:2], *promises[2:], *subjects[:1]], self._pointers[1]),
        ]
        needed = max(limits.MIN_DESCRIPTIONS - len(chosen), int(len(chosen) < limits.MAX_DESCRIPTIONS))
        return list(dict.fromkeys([*chosen, *filter(None, made[:needed])]))[: limits.MAX_DESCRIPTIONS]

    def _distinct(self, texts: Sequence[str], most_width: int) -> list[str]:
        """Those that fit and do not repeat an earlier one."""
        texts = [text for text in texts if text and width(text) <= most_width]
        vectors = embed([text.lower() for text in texts])
        variants = [self._offer.variant(text) for text in texts]
        kept: list[int] = []
        for i in range(len(texts)):
            if not any(variants[i] == variants[j] or vectors[i] @ vectors[j] > _TOO_ALIKE for j in kept):
                kept.append(i)
        return [texts[i] for i in kept]

    def _paths(self, phrase: str) -> tuple[str, ...]:
        """The whole phrase in one or two parts, or nothing."""
        parts = [word for word in words(phrase.replace("'", "")) if word not in linking_words(self._language)]
        for cut in range(len(parts) if all(map(str.isalnum, parts)) else 0):
            paths = tuple(path for path in ("-".join(parts[:cut]), "-".join(parts[cut:])) if path)
            shown = "/".join([f"www.{self._offer.host}", *paths])
            if max(map(width, paths)) <= limits.PATH_WIDTH and width(shown) <= limits.DISPLAY_URL_WIDTH:
                return paths
        return ()


def _in_a_row(phrases: Sequence[str], ending: str) -> str:
    """Each phrase that adds a word and still fits, as a sentence of its own."""
    ending = ending if width(ending) <= limits.DESCRIPTION_WIDTH else ""
    text = ""
    for phrase in phrases:
        longer = f"{text}{phrase.rstrip('.')}. "
        if not set(words(phrase)) <= set(words(text)) and width(longer + ending) <= limits.DESCRIPTION_WIDTH:
            text = longer
    return (text + ending).strip()


def _taste(texts: Sequence[str], scorer: HeadlineScorer | None) -> NDArray[np.float64]:
    return np.asarray(scorer(texts), np.float64) if scorer and texts else np.zeros(len(texts))
