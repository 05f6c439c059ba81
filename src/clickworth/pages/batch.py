"""Many pages at once."""

import logging
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from clickworth.errors import ClickworthError
from clickworth.pages.page import Page
from clickworth.pages.sources import PageInput, page_sources

T = TypeVar("T")


def map_pages(
    function: Callable[[Page], T], sources: PageInput, overrides: Mapping[str, str] | None = None
) -> Iterator[T]:
    items = page_sources(sources, overrides)
    for item in items:
        try:
            yield function(item.read())
        except ClickworthError as error:
            if len(items) == 1:
                raise
            logging.getLogger(__name__).warning("Skipped %s", error)


def read_pages(sources: PageInput, overrides: Mapping[str, str] | None = None) -> list[Page]:
    return list(map_pages(lambda page: page, sources, overrides))
