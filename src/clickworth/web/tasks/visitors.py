"""`visitors fit`, `score` and `evaluate`."""

import shutil

from clickworth.errors import ClickworthError
from clickworth.visitors import VisitorModel
from clickworth.visitors.durations import spell
from clickworth.visitors.evaluation.report import write_report
from clickworth.web.forms import VisitorsForm
from clickworth.web.tasks.work import Work


def run(form: VisitorsForm, work: Work) -> None:
    if not form.events:
        raise ClickworthError("There is nothing to learn from. Add your `events`.")
    events, conversion, columns = work.paths(form.events), form.conversion or None, form.columns
    work.step("Learning who converts")
    model = VisitorModel.fit(events, horizon=form.horizon, conversion=conversion, columns=columns)
    model.save(work.job.folder / "model")
    shutil.make_archive(str(work.file("model")), "zip", work.job.folder, "model")
    work.step("Scoring each visitor")
    scores = model.score(events, columns=columns)
    work.table("visitors", scores)
    work.facts(
        visitors=scores.height,
        converters=scores["probability"].sum(),
        value=scores["value"].sum(),
        currency=model.currency,
        horizon=spell(round(model.horizon.total_seconds() * 1e6)),
        choice=model.choice,
    )
    work.step("Checking the predictions against later events")
    with work.checking():
        found = VisitorModel.cross_validate(
            events, horizon=form.horizon, conversion=conversion, columns=columns
        )
        work.table("evaluation", found.scores)
        write_report(found, work.file("report.html"))
        work.facts(is_checked=True)
