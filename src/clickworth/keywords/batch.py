"""The keywords of many pages, and how much of those pages the word vectors know."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from clickworth.cluster import PartResult, job, joined
from clickworth.errors import ClickworthError, Message
from clickworth.keywords import Keyword
from clickworth.keywords.extract import (
    Extractor,
    VectorSource,
    check_options,
    read_corpus,
    read_vectors,
)
from clickworth.pages import Page, PageInput, map_pages, page_sources, read_pages
from clickworth.pages.parts import PagePart, input_files, page_frames, part_sources, reported, short_parts
from clickworth.pages.sources import page_inputs

if TYPE_CHECKING:
    from clickworth.keywords.coverage import Coverage

_SCHEMA: dict[str, pl.DataType | type[pl.DataType]] = {
    "page": pl.String,
    "keyword": pl.String,
    "score": pl.Float64,
    "found_in": pl.List(pl.String),
    "expanded": pl.Boolean,
}
T = TypeVar("T")
_log = logging.getLogger(__name__)


def keyword_table(
    sources: PageInput,
    *,
    top: int = 20,
    method: str = "default",
    exclude: str | Iterable[str] = (),
    expand: bool = False,
    corpus: "PageInput | None" = None,
    vectors: "VectorSource | None" = None,
    columns: Mapping[str, str] | None = None,
    cluster: str | None = None,
) -> pl.DataFrame:
    """`extract_keywords` for many pages: a row for each keyword, each page's best first.

    It uses every core, or the Dask cluster at the address `cluster`.
    """
    extractor = Extractor.of(method, top, exclude, expand)
    return pl.concat(keyword_frames(sources, extractor, corpus, vectors, columns, cluster), rechunk=True)


def keyword_frames(
    sources: PageInput,
    extractor: Extractor,
    corpus: "PageInput | None",
    vectors: "VectorSource | None",
    columns: Mapping[str, str] | None,
    cluster: str | None,
) -> Iterator[pl.DataFrame]:
    """The rows of `keyword_table`, as they come."""
    check_options([extractor.method], corpus, vectors)
    if extractor.method == "tfidf" and corpus is None:
        if cluster is not None:
            raise ClickworthError(
                Message(
                    "{@method} tfidf counts words over all the pages, which {@cluster} never gathers. "
                    "Name a sample of them with {@corpus}."
                )
            )
        sources = corpus = read_pages(sources, columns)
    inputs = page_inputs(sources, columns)
    extractor = extractor.using(read_corpus(corpus, columns), read_vectors(vectors))
    covered = []
    with job(input_files(inputs), (inputs, extractor, columns), cluster) as run:
        parts = short_parts(inputs, columns, run)
        for result in reported(run.map(partial(_extract_part, extractor, columns), parts, spread=False)):
            yield from (piece.load() for piece in result["keywords"])
            covered += result["coverage"]
        if covered:
            _note_coverage(joined(covered))


def coverage_table(
    sources: PageInput,
    *,
    top: int = 20,
    vectors: "VectorSource | None" = None,
    columns: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """For each page, the percent of its words and of its default keywords that the vectors know."""
    extractor, pages = Extractor(top=top), page_sources(sources, columns)
    results = list(each_page(_cover, replace(extractor, vectors=read_vectors(vectors)), pages))
    _note_coverage(_coverage_sums([covered for _, covered in results]))
    rows = [
        (id, c.words, _percent(c.known_words, c.words), _percent(c.known_keywords, c.keywords), c.unknown)
        for id, c in results
    ]
    schema = {"page": pl.String, "words": pl.Int64, "words_known": pl.Float64, "keywords_known": pl.Float64}
    return pl.DataFrame(rows, schema | {"unknown": pl.List(pl.String)}, orient="row")


def each_page(
    function: Callable[[Extractor, Page], T], extractor: Extractor, pages: PageInput
) -> Iterator[T]:
    # A user's vectors are too large to copy to every core.
    return map_pages(partial(function, extractor), pages, parallel=extractor.vectors is None)


def _extract_part(extractor: Extractor, columns: Mapping[str, str] | None, part: PagePart) -> PartResult:
    sources = part_sources(part, columns)
    return page_frames(partial(_extract, extractor), _frames, sources, parallel=extractor.vectors is None)


def _frames(pages: list[tuple[str, list[Keyword], "Coverage | None"]]) -> PartResult:
    rows = [(id, k.text, k.score, list(k.found_in), k.expanded) for id, found, _ in pages for k in found]
    yield "keywords", pl.DataFrame(rows, _SCHEMA, orient="row")
    if coverages := [covered for *_, covered in pages if covered]:
        yield "coverage", _coverage_sums(coverages)


def _extract(extractor: Extractor, page: Page) -> tuple[str, list[Keyword], "Coverage | None"]:
    found = extractor(page)
    if extractor.vectors is None:
        return page.id, found, None
    return page.id, found, _cover(replace(extractor, method="default", exclude=()), page)[1]


def _cover(extractor: Extractor, page: Page) -> tuple[str, "Coverage"]:
    from clickworth.keywords.coverage import coverage

    return page.id, coverage(page, extractor(page), extractor.vectors)


def _percent(part: int, whole: int) -> float:
    return round(100 * part / max(whole, 1), 1)


def _coverage_sums(pages: Sequence["Coverage"]) -> pl.DataFrame:
    return pl.DataFrame(pages).drop("unknown").sum()


def _note_coverage(sums: pl.DataFrame) -> None:
    _log.info(
        "The vectors know %.0f%% of the words and %.0f%% of the keywords.",
        *(
            _percent(int(sums[f"known_{name}"].sum()), int(sums[name].sum()))
            for name in ("words", "keywords")
        ),
    )
