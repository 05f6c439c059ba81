"""The ways in which searchers spell a brand."""

import re
import unicodedata
from collections.abc import Iterable

from clickworth.pages import Page
from clickworth.text.phrases import words
from clickworth.text.tagging import is_english_word

_COMPANY_FORM = re.compile(r"(?i)[ ,]+(?:inc|llc|llp|ltd|limited|corp|gmbh|ag|plc|pty|s\.?[al]|co)\.?$")


def brand_spellings(brand: str, host: str, page: Page) -> frozenset[str]:
    parts = words(re.sub(r"(?i)^the ", "", _COMPANY_FORM.sub("", brand)))
    names = {_squashed(parts)}
    for length in range(1, len(parts)):
        short = _squashed(parts[:length])
        # "Lodge Cast Iron" at lodge.example also goes by "lodge"; "United Way of Kent" by "united way".
        if short in map(_squashed, host.split(".")[:-1]) or (length > 1 and parts[length] == "of"):
            names.add(short)
    if len(parts) > 1 and _is_coined(parts[0], parts[1], page):
        names.add(_squashed(parts[0]))
    return frozenset(names - {""})


def spells(phrase: str, spellings: frozenset[str]) -> bool:
    parts = words(phrase)
    runs = (_squashed(parts[i:j]) for i in range(len(parts)) for j in range(i + 1, len(parts) + 1))
    return not spellings.isdisjoint(runs)


def _is_coined(word: str, following: str, page: Page) -> bool:
    """Neither an ordinary word nor a place, so whoever types it means this brand."""
    if page.language != "en" or not word.isalpha() or len(word) < 4 or is_english_word(word):
        return False
    as_a_place = rf"(?i)\b(?:in|near|around) {word}\b(?! {re.escape(following)})"
    return not re.search(as_a_place, f"{page.title}\n{page.description}\n{page.text}")


def _squashed(parts: Iterable[str]) -> str:
    """Without spaces, accents and a last s, so that "hire a helper" and "hireahelpers" are one."""
    letters = unicodedata.normalize("NFKD", "".join(parts))
    if not letters.isascii():
        letters = "".join(c for c in letters if not unicodedata.combining(c))
    return letters.removesuffix("s")
