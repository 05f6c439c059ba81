"""Taking out the text that a site puts on page after page."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from clickworth.pages.crawl.kinds import headline
from clickworth.pages.page import Heading, Page
from clickworth.text.names import TITLE_BREAK
from clickworth.text.phrases import close_variant

_FEWEST_PAGES = 3
_SHARE, _MOST = 0.3, 0.6
# However large the site, what stands on this many pages describes none of them.
_MANY_PAGES = 20
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z\d])")
_FIGURE = re.compile(r"\d+")
_PRICE = re.compile(r" (?:[$€£] ?\d[\d.,]*|\d[\d.,]* ?[$€£])$")


def repeated(pages: Sequence[Page], parts: Callable[[Page], Iterable[str]], share: float = 0) -> list[str]:
    """Those of the pages' parts that stand on many, commonest first."""
    needed = max(_FEWEST_PAGES, share * len(pages) or min(_SHARE * len(pages), _MANY_PAGES))
    counts = Counter(part for page in pages for part in dict.fromkeys(parts(page)) if part)
    return [part for part, count in counts.most_common() if count >= needed]


def sentences(page: Page) -> list[str]:
    """Split a page's description and text into sentences."""
    return [
        part for line in (page.description, *page.text.splitlines()) for part in _SENTENCE_END.split(line)
    ]


def signatures(pages: Sequence[Page]) -> list[str]:
    """What most titles end or begin with: the site's name, and perhaps a slogan."""
    return repeated(pages, _title_parts, _MOST)


def _title_parts(page: Page) -> list[str]:
    return TITLE_BREAK.split(page.title)


class Repeats:
    """Whole sentences go, never words, and a page keeps what names its own subject.

    The first page keeps its title and summary, which are the site's.
    """

    def __init__(self, pages: Sequence[Page]) -> None:
        self._first = pages[0]
        self.sentences = dict.fromkeys(repeated(pages, sentences))
        """Those that stand on many pages word for word."""
        self._templates = set(repeated(pages, lambda page: map(_blanker(page), sentences(page))))
        self._logos = set(repeated(pages, lambda page: [headline(page)]))
        self._subjects = {headline(page) for page in pages[1:]} - self._logos
        # A category's name in its products' titles says what they are.
        self._slogans = set(signatures(pages)) - self._subjects
        self._products = set(repeated(pages, lambda page: (product.name for product in page.products)))

    def for_keywords(self, page: Page) -> Page:
        blanked = _blanker(page)
        return self._without(page, lambda s: s in self.sentences or blanked(s) in self._templates)

    def for_ads(self, page: Page, is_wanted: Callable[[str], bool]) -> Page:
        """A sentence with the page's name filled in says nothing about a search, but is true of the page."""
        return self._without(page, lambda s: s in self.sentences and not is_wanted(s))

    def _without(self, page: Page, is_repeated: Callable[[str], bool]) -> Page:
        is_first = page is self._first
        name = "" if headline(page) in self._logos and not is_first else headline(page)
        parts = [part for part in _title_parts(page) if is_first or part not in self._slogans]
        if name and not parts:
            parts = [name]
        title = page.title if parts in ([], _title_parts(page)) else " | ".join(parts)
        subject = close_variant(f"{name} {title}", page.language)

        def is_own(text: str) -> bool:
            return bool(stems := close_variant(text, page.language)) and stems <= subject

        def own(line: str) -> str:
            # The tile of another page, as under "You may also like".
            if _PRICE.sub("", line) in self._subjects and not (is_first or is_own(_PRICE.sub("", line))):
                return ""
            return " ".join(
                part for part in _SENTENCE_END.split(line) if not is_repeated(part) or is_own(part)
            )

        return replace(
            page,
            title=title,
            description=page.description if is_first else own(page.description),
            text="\n".join(filter(None, map(own, page.text.splitlines()))),
            headings=tuple(Heading(h.level, text) for h in page.headings if (text := own(h.text))),
            products=tuple(p for p in page.products if p.name not in self._products or is_own(p.name)),
        )


def _blanker(page: Page) -> Callable[[str], str]:
    """Takes out of a whole sentence what a template fills in: figures and the page's name."""
    name = headline(page).lower() or "\n"
    return lambda text: (
        _FIGURE.sub("0", text.lower().replace(name, "\n")) if text.endswith((".", "!")) else ""
    )
