"""Whether a search phrase, which is too short for a language detector, is evidently not English."""

import math
import re
from collections.abc import Sequence

from clickworth.text.frequencies import RAREST, word_frequencies
from clickworth.text.phrases import words

_OTHER_SCRIPT = re.compile(r"[^\W\d_a-z\u00c0-\u024f\u1e00-\u1eff]")
_LATIN_LANGUAGES = (
    "de",
    "es",
    "fr",
    "it",
    "nl",
    "pt",
    "pl",
    "da",
    "sv",
    "fi",
    "cs",
    "tr",
    "id",
    "ro",
    "hu",
    "vi",
)
# How much likelier the words must be in another language. Names and brands lean a little every way.
_MIN_LOG_ODDS = math.log(2000)


def is_foreign(phrase: str) -> bool:
    found = [word for word in words(phrase) if word.isalpha()]
    if any(map(_OTHER_SCRIPT.search, found)):
        return True
    if all(word in word_frequencies("en") for word in found):
        return False
    likeliest = max(_log_likelihood(found, language) for language in _LATIN_LANGUAGES)
    return likeliest - _log_likelihood(found, "en") > _MIN_LOG_ODDS


def _log_likelihood(found: Sequence[str], language: str) -> float:
    frequencies = word_frequencies(language)
    return sum(math.log(frequencies.get(word, RAREST)) for word in found)
