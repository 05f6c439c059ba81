"""When two phrases are the same search."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import filterfalse

import Stemmer

from clickworth.text.tokens import DOTLESS_LANGUAGES, JOINERS, VOWEL_SIGNS, lower_case, without_idle_joiners

_MARKS = rf"{VOWEL_SIGNS}{JOINERS}\u0e00-\u0e4e"  # and Thai's
_WORD = re.compile(rf"\b(?:c\+\+|[cf]#)|[^\W_]+(?:[{_MARKS}]+[^\W_]*)*")
# For `bytes.translate`: letters in lower case, digits, and a space for all else.
_ASCII_SPELLING = bytes(ord(chr(code).lower() if chr(code).isalnum() else " ") for code in range(256))
# Words that ad platforms add, drop or swap when they match close variants.
_LINKING_WORDS = {
    "en": "a an the of for to in on at and with by from s",
    "da": "en et i til af og med på for",
    "de": "der die das den dem des ein eine einen für in im am an auf und mit von vom zu zum zur bei aus",
    "es": "el la los las un una de del para por en y con a al",
    "fr": "le la les l un une de du des d pour en et avec à au aux sur dans",
    "it": "il lo la i gli le l un una di del della per in e con a da",
    "nl": "de het een van voor in op en met te bij",
    "pt": "o a os as um uma de do da dos das para por em no na e com",
    "sv": "en ett i till av och med på för",
}


def normal(phrase: str, language: str = "") -> str:
    """Write a phrase in lower case, in one Unicode spelling and with single spaces.

    >>> normal(" Men’s  SHOES"), normal("HALI YIKAMA", "tr")
    ("men's shoes", 'halı yıkama')
    """
    plain = without_idle_joiners(unicodedata.normalize("NFKC", phrase))
    return " ".join(lower_case(plain, language).replace("’", "'").split())


def words(phrase: str) -> list[str]:
    """Split a phrase into runs of letters and digits, as ad platforms do to compare searches.

    >>> words("USB-C hub")
    ['usb', 'c', 'hub']
    """
    # Most text needs no regular expression, which takes several times as long.
    if phrase.isascii() and "#" not in phrase and "++" not in phrase:
        return phrase.encode().translate(_ASCII_SPELLING).decode().split()
    found = []
    for part in normal(phrase).split():
        if part.isalnum():
            found.append(part)
        else:
            found += _WORD.findall(part)
    return found


@cache
def linking_words(language: str) -> frozenset[str]:
    """Give the articles, prepositions and conjunctions that may stand inside a phrase."""
    return frozenset(_LINKING_WORDS.get(language, "").split())


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """Give Snowball's stemmer for an ISO 639-1 code; words stay whole in a language that it lacks."""
    try:
        return lru_cache(maxsize=200_000)(Stemmer.Stemmer(language, 0).stemWord)
    except KeyError:
        return str


def close_variant(phrase: str, language: str = "en") -> frozenset[str]:
    """Give a key that phrases share if they have the same stems in any order, linking words aside.

    >>> close_variant("Shoes for running") == close_variant("running shoe")
    True
    """
    if language in DOTLESS_LANGUAGES:
        phrase = lower_case(phrase, language)
    return frozenset(map(stemmer(language), filterfalse(linking_words(language).__contains__, words(phrase))))
