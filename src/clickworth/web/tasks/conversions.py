"""`visitors conversions`."""

from clickworth.visitors.activation.conversions import offline_conversions
from clickworth.web.forms import ConversionsForm
from clickworth.web.tasks.context import JobContext
from clickworth.web.tasks.events import shared_options, withdrawn_people


def run(form: ConversionsForm, context: JobContext) -> None:
    context.step("Finding what each click was worth")
    with withdrawn_people(context) as withdrawn:
        found = offline_conversions(
            platform=form.platform,
            name=form.name,
            currency=form.currency,
            withdrawn=withdrawn,
            **shared_options(form, context),
        )
    found.save(context.file("conversions.csv"))
    context.facts(summary=found.summary)
    context.title = f"Conversions for {form.platform.title()}"
