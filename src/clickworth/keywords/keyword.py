"""A keyword, and where on its page its words stand."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlsplit

from clickworth.pages.page import Page
from clickworth.text.phrases import close_variant, stemmer, words

PADDING = 0.02
"""A search that the writer scores under this is one that no specialist would think of."""


@dataclass(frozen=True)
class Keyword:
    """A search that suits a page.

    >>> Keyword("standing desk", 0.9, found_in=("title",)).text
    'standing desk'
    """

    text: str
    score: float
    """Higher is better. Scores compare within one page and one method."""
    found_in: tuple[str, ...] = ()
    """The parts of the page that hold its words: title, description, url, headings, product, body."""
    expanded: bool = False
    """True for a related query with words that the page does not use."""
    keep_chance: float | None = None
    """The chance that a specialist would keep it in a plan. Only the writer gives one, in English."""


def zones(page: Page) -> dict[str, str]:
    """The text of each part of the page, a block to a line."""
    return {
        "title": page.title,
        "description": page.description,
        "url": unquote(urlsplit(page.url).path),
        "headings": "\n".join(heading.text for heading in page.headings),
        "product": "\n".join(f"{p.name}\n{p.brand}\n{p.category}" for p in page.products),
        "body": page.text,
    }


def locate(keywords: Iterable[Keyword], page: Page) -> list[Keyword]:
    """The keywords with `found_in` filled: the zones that hold all their words, else those that hold any."""
    stem = stemmer(page.language)
    stems = {
        name: set(map(stem, words(" ".join(set(text.split()))))) for name, text in zones(page).items() if text
    }
    located = []
    for keyword in keywords:
        wanted = close_variant(keyword.text, page.language)
        whole = tuple(name for name, held in stems.items() if wanted <= held)
        partial = tuple(name for name, held in stems.items() if not wanted.isdisjoint(held))
        located.append(replace(keyword, found_in=whole or partial))
    return located
