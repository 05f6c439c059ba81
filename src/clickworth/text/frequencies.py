"""How common words are in general text, from wordfreq's lists."""

from functools import cache

RAREST = 3e-7
"""The share of running text that is assumed for a word that is not listed. The lists end at 1e-6."""
_LIBRARY_CODES = {"no": "nb", "nn": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}


@cache
def word_frequencies(language: str) -> dict[str, float]:
    """Each common word's share of running text. Empty for a language without a list."""
    import wordfreq

    code = _LIBRARY_CODES.get(language, language)
    return wordfreq.get_frequency_dict(code, "small") if code in wordfreq.available_languages("small") else {}
