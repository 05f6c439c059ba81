"""Headlines as readers saw them."""

import html
import re
import unicodedata

from clickworth.errors import ClickworthError
from clickworth.text.phrases import words

MAX_CHARACTERS = 1000
_BREAK = re.compile(r"</?(?:br|p|div|li|h[1-6])\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]*=[^<>]*)?\s*/?>")
# Google Ads fills "{KeyWord:Oak Desks}" in from the search, and shows the text after the colon otherwise.
_INSERTION = re.compile(r"\{(?:keyword|location\(\w+\)|customizer\.[^:{}]+):([^{}]*)\}", re.IGNORECASE)
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "\u200b": None, "\ufeff": None, "\xad": None})


def clean(headline: str) -> str:
    """Take out HTML tags and entities, and make quotes and spaces plain.

    >>> clean("<b>Saunas</b> &amp;  hot tubs")
    'Saunas & hot tubs'
    """
    text = html.unescape(html.unescape(headline))  # feeds often escape twice
    return _plain(_INSERTION.sub(r"\1", _TAG.sub("", _BREAK.sub(" ", text))))


def unescaped(headline: str) -> str:
    """Clean a headline, but keep its tags and placeholders."""
    return _plain(html.unescape(html.unescape(headline)))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).split())


def checked(headline: str) -> str:
    """Refuse an empty or overlong headline, and give any other as written, but for broken characters."""
    if not isinstance(headline, str):
        raise ClickworthError(f"A headline must be text, not {headline!r}.")
    if len(headline) > MAX_CHARACTERS:
        raise ClickworthError(
            f"{headline[:40]!r}... is longer than {MAX_CHARACTERS:,} characters. Shorten it."
        )
    if not clean(headline):
        raise ClickworthError(f"{headline!r} is an empty headline. Leave it out.")
    return headline.encode(errors="replace").decode()


def identity(headline: str) -> str:
    """Give a key that is equal for cleaned headlines that differ only in case and punctuation."""
    return " ".join(words(headline)) or headline
