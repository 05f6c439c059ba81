"""Text as clauses of words."""

import re
import unicodedata
from functools import lru_cache

# `\w` leaves out combining accents, and the vowel signs of Hebrew, Arabic and the Indic scripts.
VOWEL_SIGNS = r"\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
JOINERS = "\u200c\u200d"
"""The half-space of Persian and the joiner of Indic scripts, which stand inside words and belong to them."""
LETTERS = rf"[\w{VOWEL_SIGNS}{JOINERS}]+"
"""A pattern for a run of letters and digits, in text that `plain_spelling` has seen."""
LEADING_DOT = r"(?<![^\s(\[/\"“|\0])\.(?=(?:[A-Z]{2,}|[a-z]{2,}|Net)\d*\b|\d)"
"""A pattern for the dot that opens ".NET", ".com" and ".308"."""
ELIDING_LANGUAGES = ("ca", "fr", "it")

_JOINT = r"(?:[-'&]|(?<=\d)[.,/](?=\d)|\.(?=(?:js|net|NET|Net|io|ai|com)\b))"
_INITIALS = r"(?:[A-Za-z]\.){2,6}(?!\w)"
_WORD = rf"{_INITIALS}|(?:{LEADING_DOT})?{LETTERS}(?:{_JOINT}{LETTERS})*(?:\+\+|(?<=\b[CcFf])#)?"
# Words of one clause are apart by spaces only; anything else between two words ends the clause.
_TOKEN = re.compile(rf"({_WORD})|[^\w ]")
_ADDRESS = re.compile(r"(?<!\S)(?:\S{0,2}(?:https?://|www\.)|[^\s@]{1,64}@(?=[\w-]+\.\w))\S+")
_UNSPOKEN = "™®℠\xad\u200b\u200e\u200f\u2060\ufeff"
_SPELLINGS = {"’": "'", "‐": "-", "‑": "-", "\t": " ", "_": " "} | dict.fromkeys(_UNSPOKEN, "")
# Arabic letters, and the Indic scripts. Elsewhere a joiner only keeps a font from drawing a ligature.
_JOINED = r"[\u0620-\u06d3\u0900-\u0963\u0970-\u0dff]"
_IDLE_JOINER = re.compile(rf"[{JOINERS}](?:(?!{_JOINED})|(?<!(?:{_JOINED}|[{JOINERS}]).))")
_ELISION = re.compile(r"(?i)\b([cdjlmnst]|qu|jusqu|lorsqu|puisqu|un|all|dall|dell|nell|sull|quest)'")
_LONGEST_WORD = 64
"""Longer runs of letters are codes or encoded data."""
DOTLESS_LANGUAGES = ("tr", "az")
_TURKISH_LETTERS = frozenset("İıĞğ")
_WORD_WITH_I = re.compile(r"\b(?=\w*I)\w+")
# Turkish has no q, w or x, and its vowel harmony keeps ı away from e.
_NOT_BESIDE_DOTLESS_I = frozenset("eqwx")


def lower_case(text: str, language: str = "") -> str:
    """Put text in lower case, with Turkish I and İ as their writer meant them.

    Without a language, only a word that holds another Turkish letter gets the dotless ı.

    >>> lower_case("İZMİR HALI YIKAMA, IKEA WIFI", "tr")
    'izmir halı yıkama, ikea wifi'
    """
    is_turkish = language in DOTLESS_LANGUAGES
    if text.isascii() and not is_turkish:
        return text.lower()
    if "I" in text and (is_turkish or not _TURKISH_LETTERS.isdisjoint(text)):
        text = _WORD_WITH_I.sub(lambda word: _with_its_own_i(word[0], is_turkish), text)
    return text.lower().replace("i\u0307", "i")


@lru_cache(10_000)
def _with_its_own_i(word: str, is_turkish: bool) -> str:
    """Turkish pages also hold foreign names, and words typed on a keyboard that has no İ."""
    dotless = word.replace("I", "ı")
    if not _TURKISH_LETTERS.isdisjoint(word):
        return dotless
    if not is_turkish:
        return word
    from simplemma import is_known

    if is_known(dotless.lower(), "tr", low_memory=True):
        return dotless
    dotted = word.lower()
    if _NOT_BESIDE_DOTLESS_I.isdisjoint(dotted) and not is_known(dotted, ("tr", "en"), low_memory=True):
        return dotless
    return word


def plain_spelling(text: str) -> str:
    """Remove the typography that makes one word look like two: ligatures, curly marks, unseen characters.

    >>> plain_spelling("Acme™ men’s ﬁt\\xadted")
    "Acme men's fitted"
    """
    for written, plain in _SPELLINGS.items():
        text = text.replace(written, plain)
    return without_idle_joiners(unicodedata.normalize("NFKC", text))


def without_idle_joiners(text: str) -> str:
    """Keep only the joiners that stand between two letters of a script that needs them."""
    return _IDLE_JOINER.sub("", text) if any(map(text.__contains__, JOINERS)) else text


def clauses(text: str, language: str = "en") -> list[list[str]]:
    """Split text into the runs of words between punctuation marks and line breaks, in its own case.

    "USB-C", "4K", "2.5", "AT&T" and "men's" are one word each; "l'hôtel" is two. Addresses are left out.

    >>> clauses("Learn .NET and C#, online")
    [['Learn', '.NET', 'and', 'C#'], ['online']]
    """
    text = plain_spelling(text)
    if "@" in text or "://" in text or "www." in text:
        text = _ADDRESS.sub("\n", text)
    if language in ELIDING_LANGUAGES:
        text = _ELISION.sub(r"\1 ", text)
    marked = " ".join([word if 0 < len(word) <= _LONGEST_WORD else "\n" for word in _TOKEN.findall(text)])
    return [words for line in marked.split("\n") if (words := line.split())]
