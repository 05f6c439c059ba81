"""Negatives for a page's trade: the searches that its keywords would also attract, and that do not buy.

Each language has a stock list. For English, `weights/companions.parquet` adds which words real searchers put
beside a trade's words, and what advertisers pay for those searches (`training/negatives.py`).
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import polars as pl

from clickworth.platforms.matching import NegativeIndex
from clickworth.text.languages import entries, pattern
from clickworth.text.phrases import close_variant, linking_words, stemmer, words
from clickworth.text.tagging import is_english_word

if TYPE_CHECKING:
    from clickworth.campaign.offers.offer import Offer

COMPANIONS = Path(__file__).parent / "weights" / "companions.parquet"
# A language's file lists each kind's stock negatives as `not_KIND`, further ones that need evidence from
# searches as `maybe_KIND`, and as `wants_KIND` the words of a page that is for these people after all.
SEARCHERS = {
    "jobs": "job seekers",
    "free": "people who will not pay",
    "diy": "people who do it themselves",
    "used": "second-hand buyers",
    "lookup": "people looking up a word",
    "study": "people learning the trade",
    "media": "people after pictures, games or shows",
    "stores": "people set on another shop",
}
# What a product or a repair can be for. Each is listed as `about_SUBJECT`.
SUBJECTS = {"homes": "homes", "vehicles": "vehicles", "pets": "pets", "devices": "phones and computers"}
CHEAP = 0.2
"""A search counts as unwanted by advertisers if they pay under this share of the trade's usual price."""
# On a large site, one page or another has any word.
_SOME_PAGES = 0.05
_LEADING_KEYWORDS, _MOST_SUGGESTIONS, _BOTH_SUBJECTS = 60, 15, 3


@dataclass(frozen=True)
class ProposedNegative:
    """A negative keyword and why. One that is not sure is only suggested."""

    text: str
    reason: str
    is_sure: bool
    match: Literal["Phrase"] = "Phrase"


def propose_negatives(
    offers: Sequence["Offer"], keywords: Sequence[str], site_wide: str = ""
) -> list[ProposedNegative]:
    """Propose negatives, the sure ones first. None blocks one of the keywords or a close variant of it.

    `site_wide` is the text that was taken out of the pages because they all have it.
    """
    languages = list(dict.fromkeys(offer.page.language for offer in offers))
    proposed: list[ProposedNegative] = []
    for language in languages:
        announced = (text for offer in offers[:1] for text in (*offer.page.banners, *offer.page.buttons))
        pages = _Pages(offers, language, close_variant(" ".join([site_wide, *announced]), language))
        proposed += _stock(pages)
        proposed += _from_searches(pages, keywords) if language == "en" else ()
    distinct: dict[str, ProposedNegative] = {}
    for negative in sorted(proposed, key=lambda negative: not negative.is_sure):
        distinct.setdefault(negative.text, negative)
    indexes = [NegativeIndex(distinct.values(), variants=language) for language in languages]
    blocking = {negative for index in indexes for keyword in keywords for negative in index.blocking(keyword)}
    safe = [negative for negative in distinct.values() if negative not in blocking]
    return safe[: sum(negative.is_sure for negative in safe) + _MOST_SUGGESTIONS]


def trade_terms(phrase: str) -> list[tuple[str, str]]:
    """List the words of an English search and its pairs of neighbours, each as its key and as written.

    >>> trade_terms("repair of boilers")
    [('repair', 'repair'), ('boiler', 'boilers'), ('boiler repair', 'repair boilers')]
    """
    stem = stemmer("en")
    single = [(stem(word), word) for word in words(phrase) if word not in linking_words("en")]
    return single + [(" ".join(sorted((a, b))), f"{one} {two}") for (a, one), (b, two) in pairwise(single)]


@dataclass(frozen=True)
class _Pages:
    offers: Sequence["Offer"]
    language: str
    site_wide: frozenset[str]

    def listed(self, name: str) -> tuple[str, ...]:
        return entries(name, self.language)

    def lead_with(self, *phrases: str) -> bool:
        return any(o.variant(phrase) <= o.prominent_stems for o in self.offers for phrase in phrases)

    def say(self, *phrases: str) -> bool:
        return self.lead_with(*phrases) or any(
            stems <= self.site_wide
            or sum(stems <= o.stems for o in self.offers) >= _SOME_PAGES * len(self.offers)
            for stems in (close_variant(phrase, self.language) for phrase in phrases)
        )

    def are_for(self, kind: str) -> bool:
        return self.lead_with(*self.listed(f"wants_{kind}"))


def _stock(pages: _Pages) -> Iterator[ProposedNegative]:
    for kind, searchers in SEARCHERS.items():
        for phrase in () if pages.are_for(kind) else pages.listed(f"not_{kind}"):
            # "Free shipping" makes "free" a word that buyers may type. "No job too small" hires nobody.
            if not pages.say(phrase) or phrase in pages.listed("never_buyers"):
                yield ProposedNegative(phrase, searchers, is_sure=True)
            elif kind not in ("free", "lookup") and " " not in phrase and not pages.lead_with(phrase):
                yield ProposedNegative(phrase, f"{searchers}, but the page uses the word", is_sure=False)


def _from_searches(pages: _Pages, keywords: Sequence[str]) -> Iterator[ProposedNegative]:
    terms = _leading_terms(pages, keywords)
    parts = [*terms, *(part for term in terms for part in term.split())]
    rows = pl.scan_parquet(COMPANIONS, glob=False).filter(pl.col("term").is_in(parts)).collect()
    rows = rows.sort(~pl.col("term").str.contains(" "), -pl.col("searches"), "term", "word")
    subject_of = {word: subject for subject in SUBJECTS for word in pages.listed(f"about_{subject}")}
    kind_of = {word: kind for kind in SEARCHERS for word in pages.listed(f"maybe_{kind}")}
    own = {s for s in SUBJECTS if pages.say(*pages.listed(f"about_{s}"), *pages.listed(f"wants_{s}"))}
    own.add("homes")  # the one subject that a trade leaves unsaid
    uses: Counter[tuple[str, str | None]] = Counter()
    for term, word, searches in rows.select("term", "word", "searches").iter_rows():
        uses[term, subject_of.get(word)] += searches
    for term, word, price in rows.select("term", "word", "price").iter_rows():
        if term not in terms or pages.say(word):
            continue
        beside, is_pair = f'searched with "{terms[term]}"', " " in term
        if subject := subject_of.get(word):
            if subject not in own:
                # "AC" is said of homes and of cars, so the page has chosen. "Lawyer" is said of cars alone.
                is_sure = is_pair and any(
                    0 < uses[part, subject] <= _BOTH_SUBJECTS * uses[part, other]
                    for part in (term, *term.split())
                    for other in own
                )
                reason = f"about {SUBJECTS[subject]}, unlike the page: {beside}"
                usual = pages.listed(f"about_{subject}")[:2] if is_sure and subject == "vehicles" else ()
                yield from (ProposedNegative(text, reason, is_sure) for text in (*usual, word))
        elif kind := kind_of.get(word):
            if not pages.are_for(kind):
                is_sure = kind == "jobs" or (kind == "media" and is_pair)
                yield ProposedNegative(word, f"{SEARCHERS[kind]}: {beside}", is_sure)
        elif price < CHEAP and is_pair:
            yield ProposedNegative(word, f"advertisers pay little for it when {beside}", is_sure=False)


def _leading_terms(pages: _Pages, keywords: Sequence[str]) -> dict[str, str]:
    """Find the word pairs that the pages lead with or the keywords repeat, and keywords of one word."""
    generic = (k for k in keywords[:_LEADING_KEYWORDS] if not pages.offers[0].names_brand(k))
    found = [trade_terms(pattern("near_me", "en").sub("", keyword)) for keyword in generic]
    uses, vague = (
        Counter(key for own in found for key, _ in own),
        close_variant(" ".join(pages.listed("any_trade"))),
    )
    terms: dict[str, str] = {}
    for own in found:
        telling = [(key, text) for key, text in own if not vague.issuperset(key.split())]
        is_one_word = sum(" " not in key for key, _ in telling) == 1
        for key, text in telling:
            if (" " in key or (is_one_word and is_english_word(text))) and (
                uses[key] > 2 or pages.lead_with(text)
            ):
                terms.setdefault(key, text)
    return terms
