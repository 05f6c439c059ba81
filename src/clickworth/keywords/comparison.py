"""Comparing keyword methods on pages whose right keywords are known."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.keywords.batch import each_page
from clickworth.keywords.evaluation import Marks, frequent_phrases, mark, summarise
from clickworth.keywords.extract import (
    CLASSIC_METHODS,
    Extractor,
    VectorSource,
    check_options,
    read_corpus,
    read_vectors,
)
from clickworth.keywords.labels import COLUMNS, Labels, read_labels
from clickworth.pages import Page, PageInput, read_pages
from clickworth.tables import TableSource, is_table
from clickworth.text.phrases import close_variant
from clickworth.text.urls import url_key

_log = logging.getLogger(__name__)

BASELINE = "baseline (commonest pairs)"
# Close variants are merged before the cut, so a method is asked for more than is marked.
_SPARE = 3


def evaluate_keywords(
    sources: PageInput,
    labels: "TableSource | None" = None,
    *,
    methods: str | Sequence[str] = (),
    top: int = 10,
    corpus: "PageInput | None" = None,
    vectors: "VectorSource | None" = None,
    columns: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """A row of percentages for each method and for the trivial baseline, on the pages that have labels.

    Without `labels`, they are read from the table of pages. Without `methods`: the default and all classic.
    """
    methods = [methods] if isinstance(methods, str) else methods or ("default", *CLASSIC_METHODS)
    extractors = [Extractor(method, top) for method in dict.fromkeys(methods)]
    check_options(methods, corpus, vectors)
    label_columns = {n: h for n, h in (columns or {}).items() if n in (column.name for column in COLUMNS)}
    page_columns = {n: h for n, h in (columns or {}).items() if n not in label_columns}
    if labels is None:
        labels = _own_table(sources)
        if header := page_columns.get("id", page_columns.get("url")):
            label_columns["page"] = header
    wanted = read_labels(labels, label_columns)
    pages, truths = _labelled(read_pages(sources, page_columns), wanted)
    documents = read_corpus(pages if corpus is None and "tfidf" in methods else corpus, page_columns)
    table = read_vectors(vectors)
    rows = []
    for extractor in extractors:
        roomy = replace(extractor.using(documents, table), top=top * _SPARE)
        rows.append(_row(extractor.method, each_page(_attempt, roomy, pages), pages, truths, top))
    rows.append(_row(BASELINE, (frequent_phrases(page, top * _SPARE) for page in pages), pages, truths, top))
    frame = pl.DataFrame(rows, schema_overrides={"low": pl.Float64, "high": pl.Float64})
    frame = frame.with_columns(pl.col(pl.Float64).round(1))
    return frame if any(truth.bad for truth in truths) else frame.drop("wasteful")


def _attempt(extractor: Extractor, page: Page) -> list[str]:
    """A page on which a method fails counts against it."""
    try:
        return [keyword.text for keyword in extractor(page)]
    except ClickworthError as error:
        _log.warning("%s scores zero: %s", extractor.method, error)
        return []


def _own_table(sources: PageInput) -> TableSource:
    match sources:
        case [str() | Path() as path] | (str() | Path() as path) if is_table(Path(path)):
            return path
        case [Mapping(), *_]:
            return cast(TableSource, sources)
        case _ if hasattr(sources, "columns"):
            return cast(TableSource, sources)
    raise ClickworthError(Message("Name the table of each page's right keywords with {@labels}."))


def _labelled(pages: Sequence[Page], labels: Mapping[str, Labels]) -> tuple[list[Page], list[Labels]]:
    """The pages that the labels name, and their labels."""
    spellings = {url_key(name): name for name in labels} | {name: name for name in labels}
    names = [_names(page) for page in pages]
    bearers = Counter(name for own in names for name in set(own))
    named = []
    for page, own in zip(pages, names, strict=True):
        name = next((name for name in own if name in spellings), None)
        if name and name != page.id and bearers[name] > 1:
            raise ClickworthError(
                f"{spellings[name]!r} in the labels fits {bearers[name]} pages, such as {page.id}. "
                "Name each by its id or its whole path."
            )
        if name:
            named.append((page, spellings[name]))
    if not named:
        raise ClickworthError(
            f"The labels name none of the pages: they have {next(iter(labels))!r}, and the pages are called "
            f"{pages[0].id!r} and so on. Use each page's id, URL or file name."
        )
    if unlabelled := len(pages) - len(named):
        _log.warning("Left out %d of %d pages, which have no labels.", unlabelled, len(pages))
    if absent := len(labels.keys() - {name for _, name in named}):
        _log.warning(
            "Left out %d of %d labelled pages, which were not among those read.", absent, len(labels)
        )
    return [page for page, _ in named], [labels[name] for _, name in named]


def _names(page: Page) -> list[str]:
    """What labels may call the page, surest first: its id, its address, the ends of its path, its stem."""
    path = Path(page.id)
    ends = ["/".join(path.parts[first:]) for first in range(len(path.parts))]
    stem = Path(path.name.removesuffix(".gz")).stem
    return [name for name in (page.id, url_key(page.id), url_key(page.url), *ends, stem) if name]


def _row(
    method: str, found: Iterable[list[str]], pages: Sequence[Page], truths: Sequence[Labels], top: int
) -> dict[str, object]:
    marks: list[Marks] = [
        mark(phrases, truth, top, partial(close_variant, language=page.language))
        for phrases, page, truth in zip(found, pages, truths, strict=True)
    ]
    return {"method": method, "pages": len(marks)} | summarise(marks)
