"""The `audience` commands."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from clickworth.cli.common import (
    ClusterOption,
    ColumnOption,
    CountryOption,
    CustomerColumnOption,
    CustomersOption,
    Format,
    FormatOption,
    HoldoutOption,
    OutputOption,
    PlatformOption,
    StoreOption,
    column_overrides,
    emit,
    flag,
    note,
    withdrawn_in_store,
)
from clickworth.errors import ClickworthError, worded

app = typer.Typer(no_args_is_help=True, help="Find the people for a campaign that has no pixel yet.")

_Landing = Annotated[
    list[str], typer.Argument(metavar="PAGE...", help="Landing pages: URLs, files, folders or tables.")
]
_Index = Annotated[Path, typer.Option("--index", help="The folder that `audience index` wrote.")]
_Size = Annotated[str, typer.Option(help="A share of the users, such as 5%, or a count, such as 20000.")]
_Seeds = Annotated[
    list[Path] | None,
    typer.Option(
        help="Known converters, to find more like them: `user_id`, and `page` if there are several."
    ),
]
_OptOut = Annotated[
    list[Path] | None, typer.Option(help="Users to leave out: `user_id`, or an id to a line. Repeatable.")
]
_Method = Annotated[str, typer.Option(help="default, or search: the classic search for the page's keywords.")]
_Keywords = Annotated[
    str | None,
    typer.Option(metavar="METHOD", help="For --method search: any method of `clickworth keywords`."),
]
_BlockSite = Annotated[list[str] | None, typer.Option(help="Use no page of this site. Repeatable.")]
_BlockWord = Annotated[
    list[str] | None, typer.Option(help="Use no page with this word or phrase. Repeatable.")
]
_BlockSites = Annotated[list[Path] | None, typer.Option(help="A file of sites, one to a line. Repeatable.")]
_BlockWords = Annotated[
    list[Path] | None, typer.Option(help="A file of words or phrases, one to a line. Repeatable.")
]


@app.command("index")
def add(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The index: a new folder, or one to add to.")
    ],
    pages: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PAGE...",
            help="Folders, files, URLs, WARC files, or tables with `url` and `text` or `html`.",
        ),
    ] = None,
    visits: Annotated[
        list[Path] | None,
        typer.Option(
            help="A table of `user_id`, `url` and perhaps `timestamp`, or a folder of them. Repeatable."
        ),
    ] = None,
    cluster: ClusterOption = None,
    column: ColumnOption = None,
) -> None:
    """Index pages and who visited them, or add more to an index."""
    from clickworth.audience import AudienceIndex

    index = AudienceIndex(output)
    added = index.add(pages or None, visits or None, columns=column_overrides(column), cluster=cluster)
    note(f"Added {added.pages:,} pages and {added.visits:,} visits. {output} holds {index.describe()}.")


@app.command()
def remove(
    index: _Index,
    user: Annotated[list[str] | None, typer.Option(help="A user's id. Repeatable.")] = None,
    users: Annotated[
        list[Path] | None, typer.Option(help="A table with `user_id`, or an id to a line. Repeatable.")
    ] = None,
    site: Annotated[list[str] | None, typer.Option(help="A site, with its subdomains. Repeatable.")] = None,
    column: ColumnOption = None,
) -> None:
    """Erase users or sites from an index, and keep them out of it."""
    from clickworth.audience import AudienceIndex

    named = [*(user or ()), *(users or ())]
    gone = AudienceIndex.load(index).remove(users=named, sites=site, columns=column_overrides(column))
    note(f"Removed. Users: {gone.users:,}. Pages: {gone.pages:,}. Visits: {gone.visits:,}.")


@app.command()
def find(
    pages: _Landing,
    index: _Index,
    size: _Size = "5%",
    seeds: _Seeds = None,
    opt_out: _OptOut = None,
    block_site: _BlockSite = None,
    block_sites: _BlockSites = None,
    block_word: _BlockWord = None,
    block_words: _BlockWords = None,
    method: _Method = "default",
    keywords: _Keywords = None,
    export: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Write user ids, placements and a custom segment for one page here."
        ),
    ] = None,
    customers: CustomersOption = None,
    platform: PlatformOption = None,
    holdout: HoldoutOption = "10%",
    country: CountryOption = None,
    config: StoreOption = None,
    customer_column: CustomerColumnOption = None,
    cluster: ClusterOption = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Rank the users most likely to convert, each with the pages that put them there."""
    import polars as pl

    from clickworth.audience import AudienceIndex
    from clickworth.audience.classic import keyword_source
    from clickworth.audience.export import export_files
    from clickworth.audience.indexing.reading import page_overrides
    from clickworth.pages import read_pages
    from clickworth.storage.folders import write_folder

    if (customers or platform) and not (customers and platform and output):
        raise ClickworthError("A customer list takes --customers TABLE, --for google or meta, and -o FILE.")
    opened, columns = AudienceIndex.load(index), column_overrides(column)
    query = _blocked(block_site, block_sites, block_word, block_words)
    query["keywords"] = keyword_source(method, keywords)
    landing = read_pages(pages, page_overrides(columns))
    users = opened.find_frames(
        landing, size, seeds or None, opt_out, columns=columns, cluster=cluster, **query
    )
    if export is not None:
        users = iter(found := list(users))
        files = export_files(opened, landing, found[0], holdout=holdout, cluster=cluster, **query)
        write_folder(export, files)
        note(f"Wrote {', '.join(files)} to {export}")
    if customers and platform and output:
        options: dict[str, Any] = {"holdout": holdout, "opt_out": opt_out, "country": country}
        options["customer_columns"] = column_overrides(customer_column)
        with withdrawn_in_store(config) as withdrawn:
            opened.export(pl.concat(users), customers, platform, withdrawn=withdrawn, **options).save(output)
        note(f"Wrote the list to {output}")
    elif export is None or output is not None or form is not Format.table:
        emit(users, form, output)


@app.command("pages")
def similar(
    pages: _Landing,
    index: _Index,
    top: Annotated[int, typer.Option(help="How many rows a landing page.")] = 20,
    by_site: Annotated[
        bool, typer.Option("--by-site", "--sites", help="A row for each site instead of each page.")
    ] = False,
    block_site: _BlockSite = None,
    block_sites: _BlockSites = None,
    block_word: _BlockWord = None,
    block_words: _BlockWords = None,
    method: _Method = "default",
    keywords: _Keywords = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """List the most similar pages or sites, with their scores and the terms that matched."""
    from clickworth.audience import AudienceIndex
    from clickworth.audience.classic import keyword_source

    query = _blocked(block_site, block_sites, block_word, block_words)
    query["keywords"] = keyword_source(method, keywords)
    found = AudienceIndex.load(index).similar(
        pages, top=top, by_site=by_site, columns=column_overrides(column), **query
    )
    emit(found, form, output)


def _blocked(
    sites: list[str] | None,
    site_files: list[Path] | None,
    words: list[str] | None,
    word_files: list[Path] | None,
) -> dict[str, Any]:
    return {
        "block_sites": [*(sites or ()), *(site_files or ())],
        "block_words": [*(words or ()), *(word_files or ())],
    }


@app.command()
def evaluate(
    index: _Index,
    pages: Annotated[
        list[str] | None, typer.Argument(metavar="PAGE...", help="The campaigns' landing pages.")
    ] = None,
    converters: Annotated[
        Path | None,
        typer.Option(help="`user_id`, and `page` if there are several. Default: visitors of held-out pages."),
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME", help="When the campaign started.")] = None,
    size: Annotated[
        list[str] | None, typer.Option(help="An audience size. Repeatable; by default 1, 5, 10 and 20%.")
    ] = None,
    keywords: Annotated[
        list[str] | None,
        typer.Option(metavar="METHOD", help="A keyword method to try. Repeatable; default all."),
    ] = None,
    opt_out: _OptOut = None,
    block_site: _BlockSite = None,
    block_sites: _BlockSites = None,
    block_word: _BlockWord = None,
    block_words: _BlockWords = None,
    chart: Annotated[Path | None, typer.Option(help="Write the gains chart to this .html file.")] = None,
    column: ColumnOption = None,
    form: FormatOption = Format.table,
    output: OutputOption = None,
) -> None:
    """Show how many converters each method captures, beside random and the most active users."""
    from clickworth.audience.classic import keyword_sources
    from clickworth.audience.evaluation.report import check_chart_target, in_percent, write_evaluation
    from clickworth.audience.index import SIZES, AudienceIndex

    if chart is not None:
        check_chart_target(chart)
    evaluation = AudienceIndex.load(index).evaluate(
        pages or None,
        converters,
        start=start,
        size=size or SIZES,
        opt_out=opt_out,
        **_blocked(block_site, block_sites, block_word, block_words),
        keywords=keyword_sources(keywords or ()),
        columns=column_overrides(column),
    )
    for line in (f"Measured on {evaluation.subject}.", *evaluation.notes):
        note(line)
    is_printed = form is Format.table and output is None
    emit(in_percent(evaluation.table) if is_printed else evaluation.table, form, output)
    if chart is not None:
        write_evaluation(replace(evaluation, notes=[worded(line, flag) for line in evaluation.notes]), chart)
    note(f"Wrote the gains chart to {chart}" if chart else "For a gains chart, add --chart gains.html")
