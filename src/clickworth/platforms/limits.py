"""What both Google Ads and Microsoft Advertising accept."""

import re
import unicodedata

from clickworth.text.phrases import normal, words

KEYWORD_LENGTH, KEYWORD_WORDS = 80, 10
HEADLINE_WIDTH, MIN_HEADLINES, MAX_HEADLINES = 30, 3, 15
DESCRIPTION_WIDTH, MIN_DESCRIPTIONS, MAX_DESCRIPTIONS = 90, 2, 4
CALLOUT_WIDTH = 25
PATH_WIDTH, MAX_PATHS, DISPLAY_URL_WIDTH = 15, 2, 67
CAMPAIGN_NAME_LENGTH, GROUP_NAME_LENGTH = 128, 255
NAME_LENGTH = 100
"""Of the names that a plan makes up, which leaves room for a suffix."""
LARGEST_AMOUNT = 1e12
URL_LENGTH = 2048
MAX_NEGATIVES = 10_000
MAX_KEYWORDS = 2000
"""In one plan. This limit is ours."""

_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}\b)")
_KEYWORD_SIGNS = frozenset(" #$&_-'+./:")


def width(text: str) -> int:
    """The length as the platforms count it: Chinese, Japanese and Korean characters count twice."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def keyword_text(phrase: str) -> str:
    """In lower case, without the marks of a match type, which have a column of their own."""
    plain = _THOUSANDS_MARK.sub("", normal(phrase))
    return " ".join(word.lstrip("+") for word in plain.strip('"[]“” ').split()).lstrip("- ")


def negative_text(phrase: str) -> str:
    """Platforms ignore the signs that they refuse, so "what is cpr" blocks "what is cpr?"."""
    return keyword_text("".join(" " if _is_refused(c) else c for c in keyword_text(phrase)))


def _is_refused(character: str) -> bool:
    return character not in _KEYWORD_SIGNS and unicodedata.category(character)[0] not in "LMN"


def keyword_problem(phrase: str) -> str | None:
    """Why the platforms would refuse this keyword, if they would."""
    text = keyword_text(phrase)
    refused = list(filter(_is_refused, text))
    if refused:
        return f"ad platforms refuse {refused[0]!r} in a keyword"
    if not words(text):
        return "it holds no word"
    if width(text) > KEYWORD_LENGTH or len(words(text)) > KEYWORD_WORDS:
        return f"a keyword has at most {KEYWORD_LENGTH} characters and {KEYWORD_WORDS} words"
    return None
