"""`visitors fit`, `score` and `evaluate`, on one reading of the log."""

import shutil

from clickworth.visitors import VisitorModel
from clickworth.visitors.evaluation.report import write_report
from clickworth.visitors.events.reading import read_events
from clickworth.web.forms import VisitorsForm
from clickworth.web.tasks.context import JobContext
from clickworth.web.tasks.events import event_files


def run(form: VisitorsForm, context: JobContext) -> None:
    conversion = form.conversion or None
    context.step("Reading the events")
    log = read_events(event_files(form.events, context), form.columns, conversions=conversion)
    log = log.without_strays()
    context.step("Learning who converts")
    model = VisitorModel.fit(log, horizon=form.horizon, conversion=conversion)
    model.save(context.job.folder / "model")
    shutil.make_archive(str(context.file("model")), "zip", context.job.folder, "model")
    context.step("Scoring each visitor")
    scores = model.score_log(log)
    totals = model.totals(scores)
    context.table("visitors", scores)
    context.facts(
        visitors=totals.visitors,
        converters=totals.buyers.expected,
        value=totals.spend.expected,
        currency=totals.currency,
        horizon=totals.horizon,
        summary=totals.summary,
        choice=model.choice,
    )
    context.step("Checking the predictions against later events")
    with context.checking():
        found = VisitorModel.cross_validate(log, horizon=form.horizon, conversion=conversion)
        context.table("evaluation", found.scores)
        write_report(found, context.file("report.html"))
        context.facts(is_checked=True)
