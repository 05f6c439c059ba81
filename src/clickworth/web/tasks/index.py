"""`audience index`."""

from clickworth.audience import AudienceIndex
from clickworth.errors import ClickworthError
from clickworth.web.forms import IndexForm
from clickworth.web.tasks.work import Work


def run(form: IndexForm, work: Work) -> None:
    if not (form.pages and form.visits):
        raise ClickworthError("An index needs both `pages` and `visits`.")
    work.step("Indexing the pages and visits")
    index = AudienceIndex(work.job.folder / "index")
    added = index.add(work.paths(form.pages), work.paths(form.visits), columns=form.columns)
    work.facts(contents=index.describe(), unmatched_visits=added.unmatched_visits)
