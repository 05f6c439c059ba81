"""The `keywords` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from clickworth.cli.common import (
    ClusterOption,
    ColumnOption,
    Format,
    FormatOption,
    OutputOption,
    column_overrides,
    emit,
    note,
)


class _ExtractByDefault(TyperGroup):
    """`keywords PAGE...` means `keywords extract PAGE...`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args and args[0] in self.commands else ["extract", *args])


app = typer.Typer()
_group = typer.Typer(cls=_ExtractByDefault, help="Find the keywords of pages, or compare ways to find them.")
app.add_typer(_group, name="keywords")

_METHODS = (
    "default, writer, landing, prose, tfidf, textrank, clusters, clusters-dbscan, "
    "word2vec-textrank, textrank-word2vec"
)
_Pages = Annotated[
    list[str],
    typer.Argument(
        metavar="PAGE...", help="URLs, files (.html, .txt, .md), folders, WARC files or tables of pages."
    ),
]
_Top = Annotated[int, typer.Option(help="How many keywords a page.")]
_Corpus = Annotated[
    list[str] | None,
    typer.Option(metavar="PAGE", help="Pages from which tfidf takes frequencies. Repeatable."),
]
_Vectors = Annotated[Path | None, typer.Option(help="A word2vec or GloVe file, gzipped or not.")]


@_group.command(epilog="See also: clickworth keywords evaluate, coverage and vectors, each with --help.")
def extract(
    pages: _Pages,
    method: Annotated[str, typer.Option(help=f"One of: {_METHODS}.")] = "default",
    top: _Top = 20,
    exclude: Annotated[
        list[str] | None, typer.Option(help="Drop keywords that hold all these words. Repeatable.")
    ] = None,
    expand: Annotated[
        bool, typer.Option("--expand", help="Favour searches whose words are not on the page.")
    ] = False,
    corpus: _Corpus = None,
    vectors: _Vectors = None,
    cluster: ClusterOption = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Find each page's keywords, best first. The word `extract` may be left out."""
    from clickworth.keywords.batch import keyword_frames
    from clickworth.keywords.extract import Extractor

    extractor = Extractor.of(method, top, exclude or (), expand)
    emit(keyword_frames(pages, extractor, corpus, vectors, column_overrides(column), cluster), form, output)


@_group.command()
def evaluate(
    pages: _Pages,
    labels: Annotated[
        Path | None,
        typer.Option(help="A table with `page` and `keywords`, perhaps `bad`. Default: the table of pages."),
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(help=f"Repeatable; by default, default and all classic. {_METHODS}.")
    ] = None,
    top: _Top = 10,
    corpus: _Corpus = None,
    vectors: _Vectors = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Compare methods on pages whose right keywords you know."""
    from clickworth.keywords.comparison import evaluate_keywords

    frame = evaluate_keywords(
        pages,
        labels,
        methods=method or (),
        top=top,
        corpus=corpus,
        vectors=vectors,
        columns=column_overrides(column),
    )
    emit(frame, form, output)


@_group.command()
def coverage(
    pages: _Pages,
    vectors: _Vectors = None,
    top: _Top = 20,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Show what percent of each page's words, and of its keywords, the word vectors know."""
    from clickworth.keywords.batch import coverage_table

    emit(coverage_table(pages, top=top, vectors=vectors, columns=column_overrides(column)), form, output)


@_group.command("vectors")
def train(
    pages: _Pages,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The word2vec file: text if .txt or .vec, else binary.")
    ],
    column: ColumnOption = None,
) -> None:
    """Train word2vec on your own pages, for --vectors."""
    from clickworth.keywords.classic.word2vec import train_vectors

    table = train_vectors(pages, columns=column_overrides(column))
    table.save(output)
    note(f"Wrote vectors for {len(table.rows):,} words to {output}")
