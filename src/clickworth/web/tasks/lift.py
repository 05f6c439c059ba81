"""`visitors lift`."""

from clickworth.visitors.activation.lift import measure_lift
from clickworth.web.forms import LiftForm
from clickworth.web.tasks.context import JobContext
from clickworth.web.tasks.events import shared_options


def run(form: LiftForm, context: JobContext) -> None:
    context.step("Comparing the control group with everyone else")
    found = measure_lift(
        since=form.since,
        customers=next(iter(context.paths(form.customers)), None),
        top=form.top,
        customer_columns=form.customer_columns,
        **shared_options(form, context),
    )
    context.table("lift", found.rows)
    context.facts(summary=found.summary, verdict=found.verdict)
    found.write_page(context.file("report.html"), "What did the ads add?")
