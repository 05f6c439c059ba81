"""Keywords by any method, for one page or many."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

from clickworth.errors import ClickworthError, Message
from clickworth.keywords.exclusions import excluder
from clickworth.keywords.keyword import Keyword, locate
from clickworth.keywords.scripts import require_spaces
from clickworth.pages import Page, PageInput, map_pages, read_page

if TYPE_CHECKING:
    from clickworth.keywords.classic.tfidf import Corpus
    from clickworth.text.wordvectors import WordVectors

VECTOR_METHODS = ("clusters", "clusters-dbscan", "word2vec-textrank", "textrank-word2vec")
CLASSIC_METHODS = ("tfidf", "textrank", *VECTOR_METHODS)
METHODS = ("default", "writer", "landing", "prose", *CLASSIC_METHODS)

VectorSource: TypeAlias = "str | os.PathLike[str] | WordVectors"
_log = logging.getLogger(__name__)


def extract_keywords(
    source: PageInput,
    *,
    top: int = 20,
    method: str = "default",
    exclude: str | Iterable[str] = (),
    expand: bool = False,
    corpus: "PageInput | None" = None,
    vectors: "VectorSource | None" = None,
) -> list[Keyword]:
    """Find one page's best keywords, best first. docs/keywords.md has the methods and their options.

    >>> page = Page("shop", "Our standing desks are made of solid oak.", title="Standing Desks")
    >>> "standing desk" in extract_keywords(page, top=1)[0].text
    True
    """
    extractor = Extractor.of(method, top, exclude, expand)
    check_options([method], corpus, vectors)
    return extractor.using(read_corpus(corpus), read_vectors(vectors))(read_page(source))


@dataclass(frozen=True)
class Extractor:
    """A method with its settings, to call on page after page."""

    method: str = "default"
    top: int = 20
    exclude: tuple[str, ...] = ()
    expand: bool = False
    corpus: "Corpus | None" = None
    vectors: "WordVectors | None" = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ClickworthError(f"There is no method {self.method!r}. Use one of: {', '.join(METHODS)}.")
        if self.top < 1:
            raise ClickworthError(Message("{@top} must be at least 1, not {top}.", top=self.top))
        if self.expand and self.method not in ("default", "writer", "landing"):
            raise ClickworthError(
                Message(
                    "{@expand} works with the methods default, writer and landing, not {name}.",
                    name=self.method,
                )
            )
        excluder(self.exclude)

    @classmethod
    def of(cls, method: str, top: int, exclude: str | Iterable[str], expand: bool) -> "Extractor":
        return cls(method, top, (exclude,) if isinstance(exclude, str) else tuple(exclude), expand)

    def using(self, corpus: "Corpus | None", vectors: "WordVectors | None") -> "Extractor":
        """With whichever of the two its method needs."""
        return replace(
            self,
            corpus=corpus if self.method == "tfidf" else None,
            vectors=vectors if self.method in VECTOR_METHODS else None,
        )

    def __call__(self, page: Page) -> list[Keyword]:
        require_spaces(page)
        is_excluded = excluder(self.exclude, page.language)
        kept, found = [], 0
        for keyword in self._ranked(page):
            found += 1
            if not (self.exclude and is_excluded(keyword.text)):
                kept.append(keyword)
                if len(kept) == self.top:
                    break
        if not kept:
            cause = (
                "all of its keywords are excluded" if found else "it has too little text to name a subject"
            )
            raise ClickworthError(f"{page.id or 'The page'} gives no keywords: {cause}.")
        return locate(kept, page)

    def _ranked(self, page: Page) -> Iterable[Keyword]:
        # Each method is imported when it is asked for, so that none pays for another's libraries.
        if self.method in CLASSIC_METHODS:
            from clickworth.keywords.classic.methods import rank_classic

            return rank_classic(page, self.method, self.corpus, self.vectors)
        if self.method == "prose" or (self.method == "default" and not (page.is_html or page.products)):
            from clickworth.keywords.prose import rank_prose

            if self.expand:
                note = "{page} is prose, which {@expand} leaves as it is. Set {@method} to writer."
                _log.warning(Message(note, page=page.id))
            return rank_prose(page)
        if page.language == "en" and (self.method != "landing" or self.expand):
            from clickworth.keywords.writing import write_keywords

            return write_keywords(page, expand=self.expand)
        from clickworth.keywords.landing import rank_landing

        if self.expand:
            note = "{page} is not in English, and {@expand} knows only English searches."
            _log.warning(Message(note, page=page.id))
        return rank_landing(page, None if self.exclude else self.top)


def check_options(methods: Sequence[str], corpus: object, vectors: object) -> None:
    """Refuse an option that no chosen method would use."""
    if corpus is not None and "tfidf" not in methods:
        raise ClickworthError(Message("{@corpus} works with {@method} tfidf only."))
    if vectors is not None and set(VECTOR_METHODS).isdisjoint(methods):
        raise ClickworthError(
            Message("{@vectors} works with these methods only: {names}.", names=", ".join(VECTOR_METHODS))
        )


def read_corpus(sources: "PageInput | None", columns: Mapping[str, str] | None = None) -> "Corpus | None":
    if sources is None:
        return None
    from clickworth.keywords.classic.tfidf import Corpus, page_document

    return Corpus(map_pages(page_document, sources, columns))


def read_vectors(source: "VectorSource | None") -> "WordVectors | None":
    if isinstance(source, str | os.PathLike):
        from clickworth.text.wordvectors import load_vectors

        return load_vectors(os.fspath(source))
    if source is not None and not hasattr(source, "lookup"):
        raise ClickworthError(f"Give vectors as a word2vec or GloVe file, not as {type(source).__name__}.")
    return source
