"""The ways in which searchers spell a brand."""

import re
from collections.abc import Iterable

from clickworth.pages import Page
from clickworth.text.frequencies import word_frequencies
from clickworth.text.names import squashed, without_legal_form
from clickworth.text.phrases import words
from clickworth.text.tagging import is_english_word

_EVERYDAY_USES = 3


def distinct_brand(brand: str, host: str, page: Page) -> str:
    """A shop that is named for what it sells goes by its domain: "headphones" is no search for a brand."""
    label, _, ending = host.removeprefix("www.").partition(".")
    is_everyday = len(re.findall(rf"(?<= ){re.escape(label)}\b(?!\.\w)", page.text)) >= _EVERYDAY_USES
    return f"{brand}.{ending}" if brand == label.capitalize() and is_everyday else brand


def brand_spellings(brand: str, host: str, page: Page) -> frozenset[str]:
    parts = words(re.sub(r"(?i)^the ", "", without_legal_form(brand)))
    if not parts:
        return frozenset()
    names = {_spelling(parts)}
    labels = set(map(_spelling, host.split(".")[:-1]))
    # Those who type "hotels" are not looking for Hotels.com.
    is_a_domain = brand.lower() == host and parts[0] in word_frequencies(page.language)
    for length in range(1, len(parts)):
        short = _spelling(parts[:length])
        # "Lodge Cast Iron" at lodge.example also goes by "lodge"; "United Way of Kent" by "united way".
        if (short in labels and not is_a_domain) or (length > 1 and parts[length] == "of"):
            names.add(short)
    if len(parts) > 1 and not is_a_domain and _is_coined(parts[0], parts[1], page):
        names.add(_spelling(parts[0]))
    return frozenset(names - {""})


def spells(phrase: str, spellings: frozenset[str]) -> bool:
    parts = words(phrase)
    runs = (_spelling(parts[i:j]) for i in range(len(parts)) for j in range(i + 1, len(parts) + 1))
    return not spellings.isdisjoint(runs)


def _is_coined(word: str, following: str, page: Page) -> bool:
    """Neither an ordinary word nor a place, so whoever types it means this brand."""
    if page.language != "en" or not word.isalpha() or len(word) < 4 or is_english_word(word):
        return False
    as_a_place = rf"(?i)\b(?:in|near|around) {word}\b(?! {re.escape(following)})"
    return not re.search(as_a_place, f"{page.title}\n{page.description}\n{page.text}")


def _spelling(parts: Iterable[str]) -> str:
    """Without spaces, accents and a last s, so that "hire a helper" and "hireahelpers" are one."""
    return squashed("".join(parts)).removesuffix("s")
