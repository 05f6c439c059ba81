"""`headlines readout`."""

import json
from dataclasses import asdict
from pathlib import Path

from clickworth.errors import ClickworthError, Message
from clickworth.headlines import HeadlineModel, read_out
from clickworth.headlines.report import write_chart
from clickworth.web.forms import Arm, ReadoutForm
from clickworth.web.limits import SHOWN_ROWS
from clickworth.web.tasks.context import JobContext


def run(form: ReadoutForm, context: JobContext) -> None:
    if bool(form.arms) == bool(form.table):
        raise ClickworthError(Message("Either fill in the {@arms} or add a {@table}, but not both."))
    context.step("Comparing the headlines")
    readout = read_out(
        _as_file(form.arms) if form.arms else context.paths(form.table)[0],
        model=HeadlineModel.load(context.store.model_folder(form.model)) if form.model else None,
        prior=form.prior,
        final=form.final,
        metric=form.metric,
        cumulative=form.cumulative,
        columns=None if form.arms else form.columns,
    )
    context.table("arms", readout.arms)
    context.facts(
        tests=[asdict(test) for test in readout.tests[:SHOWN_ROWS]],
        can_go_on=bool(form.arms) and not (form.final or readout.tests[0].stop),
    )
    write_chart(readout, context.file("report.html"))


def _as_file(arms: list[Arm]) -> Path:
    """The library's messages name a table by its file, and read its cells as a spreadsheet's."""
    rows = ({name: str(cell) for name, cell in arm if cell is not None} for arm in arms)
    (path := Path("What you typed")).write_text("\n".join(map(json.dumps, rows)), encoding="ascii")
    return path
