"""Names of sites, firms and pages, as titles write them and as addresses spell them."""

import re
import unicodedata

TITLE_BREAK = re.compile(r"\s*[|｜•·»›–—]\s*|\s+[-/~]+(?:\s+|$)|\s*::\s*|:(?:\s+|$)")
"""What stands between the parts of a title."""
_LEGAL_FORM = re.compile(
    r"(?i)[ ,]+(?:inc|llc|llp|pllc|(?:pty )?ltd|pty|limited|corp|plc|gmbh|ag|s\.?[al]|b\.?v"
    r"|(?<![&+] )(?<!and )co)\.?$"
)
_NO_LETTER = re.compile(r"[\W_]+")


def title_parts(title: str) -> list[str]:
    """Split a title or a heading where it sets its parts off from each other.

    >>> title_parts("Standing Desks: Free Shipping | Fernwright")
    ['Standing Desks', 'Free Shipping', 'Fernwright']
    """
    return [part for part in TITLE_BREAK.split(title.strip()) if part]


def without_legal_form(name: str) -> str:
    """Take the company suffix off a firm's name.

    >>> without_legal_form("Fernwright Pty Ltd."), without_legal_form("Ash & Co.")
    ('Fernwright', 'Ash & Co.')
    """
    return _LEGAL_FORM.sub("", name)


def squashed(name: str) -> str:
    """Spell a name as a domain would: in lower case, without accents, spaces or signs.

    >>> squashed("Café & Rösterei No. 5")
    'cafeandrostereino5'
    """
    return _NO_LETTER.sub("", unicodedata.normalize("NFKD", name.casefold().replace("&", "and")))
