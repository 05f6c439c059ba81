"""The other brands that a page compares itself with."""

import re

from clickworth.pages import Page
from clickworth.text.tagging import is_english_word

_NAME = r"(?P<name>[A-Za-z][\w.&-]*\w(?: [A-Z][a-z]+)??)"
_AS_A_RIVAL = [
    re.compile(rf"\b{_NAME}®? (?i:alternatives?|competitors?|replacement for|vs\b)"),
    re.compile(
        r"\b(?i:alternatives? (?:to|zu|a|à)|(?:switch|migrat|convert|mov)(?:e|ed|ing)? (?:over )?from|unlike"
        rf"|compar(?:e[ds]?|ing) (?:to|with)|(?:better|cheaper|faster|easier) than|instead of|vs\.?|versus)"
        rf" {_NAME}\b"
    ),
]


def rival_names(page: Page) -> frozenset[str]:
    """Find the names in "QuickBooks alternative" or "switch from Mailchimp", in lower case.

    The page's own brand may be among them.

    >>> sorted(rival_names(Page("", "A QuickBooks alternative. Unlike Spreadsheets, it adds up.")))
    ['quickbooks']
    """
    text = "\n".join([page.title, page.description, page.text, *page.buttons])
    names = {match["name"].split()[0] for cue in _AS_A_RIVAL for match in cue.finditer(text)}
    return frozenset(name.lower() for name in names - set(page.places) if _is_a_name(name, text))


def _is_a_name(word: str, text: str) -> bool:
    lower = word.lower()
    if word[1:] != lower[1:] and not word.isupper():
        return "-" not in word
    is_ordinary = any(
        is_english_word(part) or is_english_word(part.removesuffix("s")) for part in lower.split("-")
    )
    return word.istitle() and not is_ordinary and not re.search(rf"\b{re.escape(lower)}\b(?!\.\w)", text)
