"""`audience find --export`, `audience pages` and `audience evaluate`."""

from dataclasses import replace
from typing import Any

import polars as pl

from clickworth.audience import AudienceIndex
from clickworth.audience.evaluation.report import write_evaluation
from clickworth.audience.export import export_files
from clickworth.audience.index import SIZES
from clickworth.errors import ClickworthError
from clickworth.pages import read_page
from clickworth.storage import write_atomically
from clickworth.web.forms import AudienceForm
from clickworth.web.tasks.work import Work
from clickworth.web.wording import in_labels


def run(form: AudienceForm, work: Work) -> None:
    if bool(form.urls) == bool(form.pages):
        raise ClickworthError("Give the landing page in one way: `urls` or `pages`.")
    index = AudienceIndex.load(work.store.index_folder(form.index))
    work.step("Reading the landing page")
    page = read_page(work.pages(form.urls, form.pages))
    work.title = page.title or None
    # As frames: in a plain list, a word such as "notes.txt" would name a file on the server.
    blocked: dict[str, Any] = {
        "block_sites": pl.DataFrame({"site": form.block_sites}) if form.block_sites else (),
        "block_words": pl.DataFrame({"word": form.block_words}) if form.block_words else (),
    }
    work.step("Ranking the people")
    seeds, opt_out = work.paths(form.seeds) or None, work.paths(form.opt_out)
    users = index.find(page, size=form.size, seeds=seeds, opt_out=opt_out, columns=form.columns, **blocked)
    work.table("audience", users)
    work.table("pages", index.similar(page, warn=False, **blocked))
    work.facts(users=users.height, contents=index.describe())
    for name, content in export_files(index, [page], users, **blocked).items():
        write_atomically(work.file(name), content)
    work.step("Checking how many converters it would reach")
    with work.checking():
        found = index.evaluate(
            page,
            work.paths(form.converters) or None,
            start=form.start,
            size=[*SIZES, form.size],
            opt_out=opt_out,
            columns=form.columns,
            **blocked,
        )
        work.table("evaluation", found.table)
        write_evaluation(
            replace(found, notes=list(in_labels(map(str, found.notes), AudienceForm))),
            work.file("report.html"),
            size=form.size,
        )
