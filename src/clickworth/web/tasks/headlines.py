"""`headlines rank`, after `headlines fit` if there are past tests."""

from clickworth.errors import ClickworthError
from clickworth.headlines import HeadlineModel
from clickworth.web.forms import HeadlinesForm
from clickworth.web.tasks.work import Work


def run(form: HeadlinesForm, work: Work) -> None:
    if bool(form.headlines) == bool(form.table):
        raise ClickworthError("Either type `headlines`, one to a line, or add a `table`, but not both.")
    is_small = form.model == "small"
    if form.tests:
        work.step("Learning from your past tests")
        method = "small" if is_small else "linear"
        model = HeadlineModel.fit(work.paths(form.tests), method=method, columns=form.columns)
    else:
        model = HeadlineModel.shipped(small=is_small)
    work.facts(is_shipped=model.is_shipped)
    work.step("Ranking the headlines")
    given = form.headlines or work.paths(form.table)[0]
    work.table("headlines", model.rank(given, columns={} if form.tests else form.columns))
