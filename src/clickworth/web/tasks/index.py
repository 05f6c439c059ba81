"""`audience index`."""

from clickworth.audience import AudienceIndex
from clickworth.errors import ClickworthError, Message
from clickworth.web.forms import IndexForm
from clickworth.web.tasks.context import JobContext


def run(form: IndexForm, context: JobContext) -> None:
    if not (form.pages and form.visits):
        raise ClickworthError(Message("An index needs both {@pages} and {@visits}."))
    context.step("Indexing the pages and visits")
    index = AudienceIndex(context.job.folder / "index")
    pages, visits = context.paths(form.pages), context.paths(form.visits)
    if form.visit_columns:
        index.add(pages, columns=form.columns)
        added = index.add(visits=visits, columns=form.visit_columns)
    else:
        added = index.add(pages, visits, columns=form.columns)
    if added.unmatched_visits == added.visits:
        template = (
            "None of the {count:,} {@visits} is to one of the {@pages}, so no audience could be found. "
            "Both files must name pages in the same way: by address, or by the same id."
        )
        raise ClickworthError(Message(template, count=added.visits))
    context.facts(contents=index.describe(), unmatched_visits=added.unmatched_visits)
