"""Whether a search phrase, which is too short for a language detector, is evidently not English."""

import math
import re
from collections.abc import Sequence

from clickworth.prices.network import shipped_network
from clickworth.text.frequencies import RAREST, word_frequencies
from clickworth.text.phrases import words

_OTHER_SCRIPT = re.compile(r"[^\W\d_a-z\u00c0-\u024f\u1e00-\u1eff]")
_LATIN_LANGUAGES = "de es fr it nl pt pl da sv fi cs tr id ro hu vi"
# Shorter words mislead: "il", "ca" and "la" are also places in the US.
_SHORTEST_WORD = 3
# How much likelier the words must be in another language. Names and brands lean a little every way, so
# it takes more if US searchers type all of the words.
_ODDS, _ODDS_IF_TYPED_IN_US = 20, 2000
_SAMPLE, _MIN_ENGLISH_SHARE = 200, 0.6


def is_foreign(phrase: str) -> bool:
    """Say whether a phrase is evidently not English."""
    if _OTHER_SCRIPT.search(phrase.lower()):
        return True
    found = [word for word in words(phrase) if word.isalpha() and len(word) >= _SHORTEST_WORD]
    uncommon = [word for word in found if word not in word_frequencies("en")]
    if not uncommon:
        return False
    unknown = [word for word in uncommon if not shipped_network().knows(word)]
    if len(unknown) == len(found) and not "".join(unknown).isascii():
        return True
    likeliest = max(_log_likelihood(found, language) for language in _LATIN_LANGUAGES.split())
    return likeliest - _log_likelihood(found, "en") > math.log(_ODDS if unknown else _ODDS_IF_TYPED_IN_US)


def mostly_english(phrases: Sequence[str]) -> bool:
    """Say whether a table is in English. Its many words also reveal a language that has no word list."""
    sample = phrases[:: len(phrases) // _SAMPLE + 1]
    english = word_frequencies("en")
    plain = [not is_foreign(p) and any(word in english for word in words(p)) for p in sample]
    return sum(plain) >= _MIN_ENGLISH_SHARE * len(plain)


def _log_likelihood(found: Sequence[str], language: str) -> float:
    frequencies = word_frequencies(language)
    return sum(math.log(frequencies.get(word, RAREST)) for word in found)
