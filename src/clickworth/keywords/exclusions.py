"""Phrases that the user wants no keyword to contain."""

from collections.abc import Callable, Iterable

from clickworth.errors import ClickworthError
from clickworth.text.phrases import close_variant, stemmer, words


def excluder(exclusions: str | Iterable[str], language: str = "en") -> Callable[[str], bool]:
    """A test for phrases that hold every word of any one exclusion, in any order and inflection.

    "free shipping" rules out "desks with free shipping", and leaves "shipping boxes".
    """
    stem = stemmer(language)
    banned = []
    for exclusion in [exclusions] if isinstance(exclusions, str) else exclusions:
        if not words(exclusion):
            raise ClickworthError(f"Cannot exclude {exclusion!r}: it holds no word.")
        banned.append(close_variant(exclusion, language) or frozenset(map(stem, words(exclusion))))

    def is_excluded(phrase: str) -> bool:
        stems = set(map(stem, words(phrase)))
        return any(ban <= stems for ban in banned)

    return is_excluded
