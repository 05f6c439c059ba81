"""`visitors export`."""

from clickworth.errors import ClickworthError, Message
from clickworth.holdout import Holdout
from clickworth.visitors.activation.lists import export_customers
from clickworth.web.forms import CustomersForm
from clickworth.web.records import CUSTOMER_LIST
from clickworth.web.tasks.context import JobContext
from clickworth.web.tasks.events import shared_options, withdrawn_people


def run(form: CustomersForm, context: JobContext) -> None:
    if not form.customers:
        raise ClickworthError(Message("Add your {@customers}. It is not kept from one run to the next."))
    context.step("Matching your customers, and hashing their details")
    with withdrawn_people(context) as withdrawn:
        found = export_customers(
            customers=context.paths(form.customers)[0],
            platform=form.platform,
            top=form.top,
            recent_buyers=form.recent_buyers,
            country=form.country,
            customer_columns=form.customer_columns,
            withdrawn=withdrawn,
            **shared_options(form, context),
        )
    found.save(context.file(CUSTOMER_LIST))
    has_control_group = not form.recent_buyers and Holdout.of(form.holdout).share > 0
    context.facts(summary=found.summary, has_control_group=has_control_group)
    context.title = f"{'Recent buyers' if form.recent_buyers else 'Customers'} for {form.platform.title()}"
