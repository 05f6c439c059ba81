"""`audience find` with its exports, `audience pages` and `audience evaluate`."""

from dataclasses import replace
from typing import Any

import polars as pl

from clickworth.audience import AudienceIndex
from clickworth.audience.evaluation.report import write_evaluation
from clickworth.audience.export import export_files
from clickworth.audience.index import SIZES
from clickworth.audience.indexing.store import open_snapshot
from clickworth.audience.lists import read_ids
from clickworth.errors import ClickworthError, Message, worded
from clickworth.pages import page_sources
from clickworth.storage import write_atomically
from clickworth.tables.columns import MissingColumns
from clickworth.web.forms import AudienceForm
from clickworth.web.records import CUSTOMER_LIST
from clickworth.web.tasks.context import JobContext
from clickworth.web.tasks.events import withdrawn_people
from clickworth.web.tasks.pages import landing_pages


def run(form: AudienceForm, context: JobContext) -> None:
    index = AudienceIndex.load(context.store.index_folder(form.index, "index"))
    context.step("Reading the landing page")
    if len(sources := page_sources(list(landing_pages(form, context)))) != 1:
        template = "An audience is for one landing page, not {count:,}. Give its {@urls}, or one {@pages}."
        raise ClickworthError(Message(template, count=len(sources)))
    page = sources[0].read()
    context.title = page.title or None
    # As frames: in a plain list, a word such as "notes.txt" would name a file on the server.
    blocked: dict[str, Any] = {
        "block_sites": pl.DataFrame({"site": form.block_sites}) if form.block_sites else (),
        "block_words": pl.DataFrame({"word": form.block_words}) if form.block_words else (),
    }
    context.step("Ranking the people")
    seeds, opt_out = (_ids(uploads, form, context) for uploads in (form.seeds, form.opt_out))
    users = index.find(page, size=form.size, seeds=seeds, opt_out=opt_out, **blocked)
    with withdrawn_people(context) as withdrawn:
        users = users.filter(~pl.col("user_id").is_in(list(withdrawn(users["user_id"].to_list()))))
    context.table("audience", _with_titles(users, index))
    context.table("pages", index.similar(page, warn=False, **blocked))
    context.facts(users=users.height, contents=index.describe())
    for name, content in export_files(index, [page], users, holdout=form.holdout, **blocked).items():
        write_atomically(context.file(name), content)
    if form.customers:
        _export(form, context, index, users, opt_out)
    context.step("Checking how many converters it would reach")
    with context.checking():
        found = index.evaluate(
            page,
            context.paths(form.converters) or None,
            start=form.start,
            size=[*SIZES, form.size],
            opt_out=opt_out,
            columns=form.columns,
            **blocked,
        )
        context.table("evaluation", found.table)
        notes = [worded(note, _label) for note in found.notes]
        write_evaluation(replace(found, notes=list(notes)), context.file("report.html"), size=form.size)


def _ids(uploads: list[str], form: AudienceForm, context: JobContext) -> pl.DataFrame | None:
    """Read only the ids: there is one landing page, whatever campaign a row names."""
    lists = []
    for path in context.paths(uploads):
        try:
            lists.append(read_ids(path, form.columns))
        except MissingColumns:  # the header that was typed may be another list's
            lists.append(read_ids(path))
    return pl.concat(lists).to_frame() if lists else None


def _with_titles(users: pl.DataFrame, index: AudienceIndex) -> pl.DataFrame:
    """Add `read`: the titles of the pages in `visited`."""
    pages = open_snapshot(index.folder).contents.pages.filter(pl.col("title") != "")
    titles = pages.select(pl.coalesce("url", "key"), "title").unique("url")
    return users.with_columns(read=pl.col("visited").list.eval(pl.element().replace(*titles)))


def _export(
    form: AudienceForm,
    context: JobContext,
    index: AudienceIndex,
    users: pl.DataFrame,
    opt_out: pl.DataFrame | None,
) -> None:
    context.step("Matching your customers, and hashing their details")
    with withdrawn_people(context) as withdrawn:
        found = index.export(
            users,
            context.paths(form.customers)[0],
            form.platform,
            holdout=form.holdout,
            opt_out=opt_out,
            withdrawn=withdrawn,
            country=form.country,
            customer_columns=form.customer_columns,
        )
    found.save(context.file(CUSTOMER_LIST))
    context.facts(summary=found.summary)


def _label(field: str) -> str:
    """A report has no links, so it names a field by its label."""
    return f"“{AudienceForm.model_fields[field].title}”"
