"""`visitors evaluate`, of a saved model."""

from clickworth.errors import ClickworthError, Message
from clickworth.visitors import VisitorModel
from clickworth.web.forms import CheckForm
from clickworth.web.tasks.context import JobContext
from clickworth.web.tasks.events import event_files


def run(form: CheckForm, context: JobContext) -> None:
    if not form.model:
        raise ClickworthError(Message("Choose the {@model} to check. If there are none, score some first."))
    model = VisitorModel.load(context.store.model_folder(form.model))
    context.step("Checking the model against later events")
    found = model.evaluate(event_files(form.events, context), at=form.at, columns=form.columns)
    context.table("check", found.rows)
    context.facts(summary=found.summary, verdict=found.verdict)
    found.write_page(context.file("report.html"), "Does the model still hold?")
