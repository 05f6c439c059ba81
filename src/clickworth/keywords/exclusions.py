"""Phrases that the user wants no keyword to contain."""

import re
from collections.abc import Callable, Iterable

from clickworth.errors import ClickworthError
from clickworth.text.phrases import close_variant, stemmer, words

# A comma inside a number is part of the keyword: "10,000 btu".
_SEPARATOR = re.compile(r"[;|\n]|,(?!\d{3}\b)")


def listed(text: str) -> list[str]:
    """The phrases of a list that is typed in one cell or option."""
    return [phrase.strip() for phrase in _SEPARATOR.split(text) if words(phrase)]


def excluder(exclusions: str | Iterable[str], language: str = "en") -> Callable[[str], bool]:
    """A test for phrases that hold every word of any one exclusion, in any order and inflection.

    "free shipping" rules out "desks with free shipping", and leaves "shipping boxes". "used, cheap" is two.
    """
    stem = stemmer(language)
    banned = []
    for exclusion in [exclusions] if isinstance(exclusions, str) else exclusions:
        if not words(exclusion):
            raise ClickworthError(f"Cannot exclude {exclusion!r}: it holds no word.")
        for phrase in listed(exclusion):
            banned.append(close_variant(phrase, language) or frozenset(map(stem, words(phrase))))

    def is_excluded(phrase: str) -> bool:
        stems = set(map(stem, words(phrase)))
        return any(ban <= stems for ban in banned)

    return is_excluded
