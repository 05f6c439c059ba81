"""Related searches with a word that the page does not use.

New words come from closed lists of everyday words, so no rival's brand can appear, and people must have
searched for each together with the keyword's own words. No new adjective describes the offer: a page that
never says "wired" or "outdoor" does not sell that kind.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, zip_longest

import numpy as np

from clickworth.keywords.keyword import Keyword
from clickworth.keywords.landing.lexicon import DIMENSIONS, Lexicon
from clickworth.keywords.landing.network import Floats, Ints
from clickworth.keywords.landing.reading import Reading
from clickworth.text.phrases import close_variant, linking_words, words
from clickworth.text.vectors import embed

SEEDS = 8
PER_SEED = 4
MAX_EXPANSIONS = 15
_MIN_SEED_SCORE = 0.05
_SEED_WORDS = range(2, 5)
# An expansion is a guess: at best it is worth this much of the keyword that it comes from.
_GUESS = 0.5
_SYNONYM = 0.5
_SHARED_START = 4
_MIN_AFFINITY = 0.2
_MIN_FLUENCY = 0.0
_TRIED = 4
_SEARCHES = 830_000
"""About how many the lexicon counted."""
_BEFORE = ("best", "buy", "affordable")
_AFTER = ("near me", "for sale", "price", "cost", "deals", "reviews", "quote")
_INTENT_WORDS = frozenset(words(" ".join(_BEFORE + _AFTER))) - {"for"} | {"hire", "pricing", "review", "shop"}
# The lexicon cannot tell a quote for a job from the sayings that people look up.
_QUOTED_FOR = close_variant("insurance service repair installation rental removal movers cleaning contractor")
# Whoever types these with the brand wants the site itself.
_WAYFINDING = frozenset(["site", "website", "homepage"])
UNWANTED = frozenset(
    words(
        "adult adults bra cannabis casino erotic escort fetish gay hot lingerie mature naked nude porn sex "
        "sexual sexy strip teen teens underwear xxx career careers cheap diy fake free job jobs login old "
        "salary used worst"
    )
)
"""Adult terms, and the words of searchers who will not buy."""


def expand_keywords(
    reading: Reading, keywords: Sequence[Keyword], lexicon: Lexicon, everyday: tuple[str, ...]
) -> list[Keyword]:
    """Best first."""
    on_page, brand = close_variant(" ".join(reading.words)), close_variant(reading.brand)
    seeds = [
        keyword
        for keyword in keywords
        if keyword.score >= _MIN_SEED_SCORE
        and len(words(keyword.text)) in _SEED_WORDS
        and (UNWANTED | _INTENT_WORDS | linking_words("en")).isdisjoint(words(keyword.text))
        and not _names_the_site(keyword.text, brand)
    ]
    found: dict[frozenset[str], Keyword] = {}
    for seed in seeds[:SEEDS]:
        parts = seed.text.split()
        kinds = (
            _with_intent(parts, lexicon),
            _with_synonym(parts, lexicon, everyday, brand),
        )
        new = (_new_and_fluent(drafts, on_page, lexicon) for drafts in kinds)
        in_turn = [text for text in chain.from_iterable(zip_longest(*new)) if text]
        for place, text in enumerate(in_turn[:PER_SEED]):
            score = seed.score * _GUESS / (1 + place / 2)
            found.setdefault(close_variant(text), Keyword(text, score, expanded=True))
    if not found and seeds:
        # Too rare an offer for the lexicon: people look for the price and the reviews of anything.
        texts = [f"{seeds[0].text} {intent}" for intent in ("price", "reviews")]
        new_texts = [text for text in texts if not close_variant(text) <= on_page]
        return [Keyword(text, seeds[0].score * _GUESS / 2, expanded=True) for text in new_texts]
    return sorted(found.values(), key=lambda keyword: -keyword.score)[:MAX_EXPANSIONS]


def _names_the_site(text: str, brand: frozenset[str]) -> bool:
    stems, parts = close_variant(text), words(text)
    is_way_in = not (stems.isdisjoint(brand) or _WAYFINDING.isdisjoint(parts))
    return stems <= brand or is_way_in or "official" in parts


def _new_and_fluent(drafts: Iterator[list[str]], on_page: frozenset[str], lexicon: Lexicon) -> list[str]:
    texts = (" ".join(draft) for draft in drafts)
    new = [text for text in texts if not close_variant(text) <= on_page and not _repeats(text)]
    return [text for text in new[:_TRIED] if _fluency(words(text), lexicon) >= _MIN_FLUENCY]


def _repeats(text: str) -> bool:
    return len(close_variant(text)) < len(set(words(text)) - linking_words("en"))


def _affinity(seed: list[str], others: Ints, lexicon: Lexicon) -> Floats:
    """By other word and word of the seed: the log of how far searches with both are above chance."""
    own = lexicon.find(words(" ".join(seed)))
    expected = np.exp(2 * (lexicon.frequency(others)[:, None] + lexicon.frequency(own))) / _SEARCHES
    first, second = lexicon.singular[others, None].astype(np.intp), lexicon.singular[own].astype(np.intp)
    seen = np.expm1(2 * lexicon.together.get(np.minimum(first, second), np.maximum(first, second))[..., 0])
    lifts: Floats = np.log((seen + 1) / (expected + 1))
    return lifts


def _with_intent(seed: list[str], lexicon: Lexicon) -> Iterator[list[str]]:
    """With the words of someone about to buy: "near me" for a trade, "for sale" for a thing."""
    is_quoted_for = close_variant(seed[-1]) <= _QUOTED_FOR
    intents = [intent for intent in _BEFORE + _AFTER if is_quoted_for or intent != "quote"]
    lifts = _affinity(seed, lexicon.find([max(intent.split(), key=len) for intent in intents]), lexicon)
    # The last word is what is sold, and counts for as much as all the others.
    affinity = (lifts[:, -1] + lifts.mean(1)) / 2 + lifts.min(1).clip(max=0) / 2
    for i in np.argsort(-affinity, kind="stable"):
        if affinity[i] >= _MIN_AFFINITY:
            yield [intents[i], *seed] if intents[i] in _BEFORE else [*seed, intents[i]]


@lru_cache(2)
def _vectors(everyday: tuple[str, ...]) -> Floats:
    return embed(everyday, DIMENSIONS)


def _with_synonym(
    seed: list[str], lexicon: Lexicon, everyday: tuple[str, ...], brand: frozenset[str]
) -> Iterator[list[str]]:
    """With the last word swapped for one that people put after the same word.

    The words before it say which kind is sold, and their near neighbours name other kinds.
    """
    *start, last = seed
    if not (start and last.isalpha() and brand.isdisjoint(close_variant(last))):
        return
    alike = _vectors(everyday) @ embed([last], DIMENSIONS)[0]
    alike *= lexicon.adjacent.get(lexicon.find(start[-1:]), lexicon.find(everyday))[:, 0] > 0
    for other in np.argsort(-alike, kind="stable")[: (alike >= _SYNONYM).sum()]:
        if not _spelt_alike(last, everyday[other]):
            yield [*start, everyday[other]]


def _spelt_alike(word: str, other: str) -> bool:
    """Vectors are means of word pieces, so "mat" is near "mattress" whatever the two mean."""
    return word in other or other in word or word[:_SHARED_START] == other[:_SHARED_START]


def _fluency(parts: list[str], lexicon: Lexicon) -> float:
    """The language model's mean log lift from word to word, less any doubt about ending there."""
    codes = lexicon.grammar.word(lexicon.grammar_inputs(lexicon.find(parts), embed(parts, DIMENSIONS)))
    places = np.arange(len(parts))[None]
    *steps, ending = (lexicon.grammar.after(codes, places[:, :n])[0, n] for n in range(1, len(parts) + 1))
    return float(np.mean(steps) + min(*steps, ending, 0))
