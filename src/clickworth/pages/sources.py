"""What users name as pages, as items that can be read one by one."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from clickworth.pages.markup import parse_html
from clickworth.pages.page import Page
from clickworth.pages.prose import parse_text
from clickworth.tables import Column, is_table, read_table
from clickworth.tables.files import decode, read_bytes, suffix_of

PageInput: TypeAlias = Any


@dataclass(frozen=True)
class PageSource:
    id: str
    content: Path | Page | str
    url: str = ""
    is_html: bool = True

    def read(self) -> Page:
        if isinstance(self.content, Page):
            return self.content
        if isinstance(self.content, str):
            return (
                parse_html(self.content, self.id, self.url)
                if self.is_html
                else parse_text(self.content, self.id)
            )
        if suffix_of(self.content) in (".txt", ".md"):
            return parse_text(decode(read_bytes(self.content), self.id), self.id)
        return parse_html(read_bytes(self.content), self.id)


def page_sources(sources: PageInput, overrides: Mapping[str, str] | None = None) -> list[PageSource]:
    if isinstance(sources, PageSource):
        return [sources]
    if isinstance(sources, Page):
        return [PageSource(sources.id, sources)]
    if isinstance(sources, str | os.PathLike):
        path = Path(sources)
        if path.is_dir():
            return [PageSource(str(p), p) for p in sorted(path.iterdir())]
        if not is_table(path):
            return [PageSource(str(sources), path)]
    elif isinstance(sources, Iterable) and not hasattr(sources, "columns"):
        return [item for source in sources for item in page_sources(source, overrides)]
    names = ("id", "url", "html", "text")
    table = read_table(sources, [Column(name) for name in names], overrides=overrides)
    rows = zip(*map(table.text, names), strict=True)
    return [PageSource(i or u or "", h or t or "", u or "", bool(h)) for i, u, h, t in rows]


def read_page(source: PageInput) -> Page:
    return page_sources(source)[0].read()
