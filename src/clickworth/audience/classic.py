"""The keywords that the classic search looks for, by any keyword method or from the user's function."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from clickworth.errors import ClickworthError, Message
from clickworth.pages import Page

if TYPE_CHECKING:
    from clickworth.keywords.extract import Extractor

KeywordSource = Callable[[Page], Sequence[str]]
_SEARCH_KEYWORDS = 10


def keyword_source(method: str | None, keywords: str | KeywordSource | None) -> KeywordSource | None:
    """Give the classic search's keywords, or None for the default method. Keywords alone mean the search."""
    if method not in (None, "default", "search"):
        raise ClickworthError(f"There is no method {method!r}. Use default or search.")
    if keywords is not None and method == "default":
        raise ClickworthError(Message("{@keywords} works with {@method} search only."))
    if callable(keywords) or (keywords is None and method != "search"):
        return keywords
    return _extractor(keywords or "default")


def keyword_sources(methods: Sequence[str]) -> dict[str, KeywordSource]:
    """Give a classic search for each of these keyword methods, by default for all."""
    from clickworth.keywords.extract import CLASSIC_METHODS

    return {f"search: {method}": _extractor(method) for method in methods or ("default", *CLASSIC_METHODS)}


def _extractor(method: str) -> KeywordSource:
    from clickworth.keywords.extract import Extractor

    return partial(_keywords, Extractor(method, _SEARCH_KEYWORDS))


def _keywords(extract: "Extractor", page: Page) -> list[str]:
    return [keyword.text for keyword in extract(page)]
