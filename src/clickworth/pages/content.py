"""What is checked before anything is parsed: that it is text, and of a size that a page can have."""

import re
from collections import Counter

from clickworth.errors import ClickworthError

MAX_PAGE_BYTES = 20_000_000
MAX_TAGS = 400_000
MAX_NESTING = 5_000
MAX_ATTRIBUTES = 50_000
MAX_REOPENED = 10_000_000
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a ZIP archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"{\\rtf": "an RTF document",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"bplist": "a Safari web archive",
    b"From: <Saved by": "a single-file web archive (MHTML)",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SNIFFED = 2000
_MOST_CONTROL_SHARE = 0.03
# Markup quoted in a script closes its tags as "<\/div>".
_TAG = re.compile(r"<\\?(/?)([a-z][\w-]*)(?=[\s/>])", re.IGNORECASE)
_LONG_TAG = re.compile(rf"<[a-zA-Z][^<>]{{{2 * MAX_ATTRIBUTES},}}")
_QUOTED = re.compile("\"[^\"]*\"|'[^']*'")
_FORMATTING = re.compile(r"(?i)<(/?)(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?:\s[^<>]*)?>")
_NEED_NO_END = frozenset(
    "area base br col embed hr img input link meta param source track wbr "
    "p li dt dd tr td th option path circle rect line polygon polyline ellipse stop use".split()
)


def too_large(name: str) -> ClickworthError:
    """Make the error for a page over the size limit."""
    return ClickworthError(f"{name} is larger than the limit of {MAX_PAGE_BYTES // 10**6} MB for a page.")


def not_a_page(name: str, kind: str) -> ClickworthError:
    """Make the error for a file of another kind, such as a PDF."""
    return ClickworthError(
        f"{name} is {kind}, not a web page. Give a page as HTML, or copy the text into a .txt file."
    )


def check_bytes(content: bytes, name: str) -> None:
    """Refuse content that is too large, or that starts like a PDF, an image or an archive."""
    if len(content) > MAX_PAGE_BYTES:
        raise too_large(name)
    start = content[:_SNIFFED].lstrip()
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise not_a_page(name, kind)


def check_text(text: str, name: str) -> None:
    """Refuse text that is too large, or that is binary data."""
    if len(text) > MAX_PAGE_BYTES:
        raise too_large(name)
    start = text[:_SNIFFED]
    if len(_CONTROL.findall(start)) > max(2, _MOST_CONTROL_SHARE * len(start)):
        raise not_a_page(name, "binary data")


def check_markup(html: str, name: str) -> None:
    """Parsing HTML takes time in proportion to its tags times their depth, so both have a limit."""
    tags = html.count("<")
    if tags > MAX_TAGS:
        raise ClickworthError(f"{name} has more than the limit of {MAX_TAGS:,} tags for a page.")
    if any(len(_QUOTED.sub("", tag).split()) > MAX_ATTRIBUTES for tag in _long_tags(html)):
        raise ClickworthError(f"{name} has a tag with more than the limit of {MAX_ATTRIBUTES:,} attributes.")
    if tags**2 > 4 * MAX_REOPENED and _unclosed_formats(html) * tags > MAX_REOPENED:
        raise ClickworthError(f"{name} leaves too many tags such as <b> or <font> open to be read.")
    if tags >= 4 * MAX_NESTING:
        _check_nesting(html, name)


def _long_tags(html: str) -> list[str]:
    """Each one lies across one of a few evenly spaced places, so the rest need not be searched."""
    starts = {html.rfind("<", 0, place) for place in range(0, len(html), 2 * MAX_ATTRIBUTES)}
    return [tag[0] for start in starts if (tag := _LONG_TAG.match(html, start))]


def _unclosed_formats(html: str) -> int:
    """A parser opens each different one again in every paragraph that follows."""
    tags = list(_FORMATTING.finditer(html))
    opened = [tag[0] for tag in tags if not tag[1]]
    return min(len(set(opened)), 2 * len(opened) - len(tags))


def _check_nesting(html: str, name: str) -> None:
    open_tags: Counter[str] = Counter()
    depth = 0
    for closes, tag in _TAG.findall(html):
        tag = tag.lower()
        if tag not in _NEED_NO_END and (open_tags[tag] or not closes):
            step = -1 if closes else 1
            open_tags[tag] += step
            depth += step
            if depth > MAX_NESTING:
                raise ClickworthError(f"{name} nests its elements deeper than the limit of {MAX_NESTING:,}.")
