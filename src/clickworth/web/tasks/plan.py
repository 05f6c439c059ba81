"""`plan`."""

from inspect import signature
from typing import Any

from clickworth.campaign.budget.price_sources import PlanPrices, load_prices
from clickworth.campaign.editing.saved import MAX_PLAN_BYTES, revise_plan
from clickworth.campaign.pipeline import plan_campaign
from clickworth.campaign.plan import Plan
from clickworth.errors import ClickworthError
from clickworth.platforms.display import USERS_FILE
from clickworth.storage import write_atomically
from clickworth.tables.files import read_bytes
from clickworth.web.editing import save
from clickworth.web.forms import PlanForm
from clickworth.web.tasks.work import Work

_NOT_OPTIONS = {"title", "columns", "urls", "pages", "saved_plan"}
_FOR_SAVED_PLANS = set(signature(revise_plan).parameters)


def run(form: PlanForm, work: Work) -> None:
    if not (form.urls or form.pages or form.saved_plan):
        raise ClickworthError("There is nothing to plan. Fill in `urls`, or add a file to `pages`.")
    options = {name: value for name, value in form if name not in _NOT_OPTIONS and value not in (None, [])}
    options |= {name: work.paths(options[name]) for name in ("existing", "opt_out") if name in options}
    if form.visitor_model:
        options["visitor_model"] = work.store.model_folder(form.visitor_model)
    if form.audience:
        options["audience"] = work.store.index_folder(form.audience)
    if form.prices:
        options["prices"] = _prices(form, work)
    if form.saved_plan:
        plan = _reopened(form, work, options)
    else:
        work.step("Reading the site" if form.crawl else "Finding keywords, and writing ads")
        plan = plan_campaign(work.pages(form.urls, form.pages), progress=work.pages_read, **options)
    if plan.audience and plan.audience.users_csv:
        write_atomically(work.job.folder / USERS_FILE, plan.audience.users_csv)
    save(work.job, plan, 1)
    work.title = plan.name


def _reopened(form: PlanForm, work: Work, options: dict[str, Any]) -> Plan:
    unused = [
        *(name for name in ("urls", "pages") if getattr(form, name)),
        *options.keys() - _FOR_SAVED_PLANS,
    ]
    if unused:
        raise ClickworthError(f"A `saved_plan` has made its choice of `{unused[0]}`. Clear one of the two.")
    work.step("Opening the plan")
    # As bytes: given a path, the library would also open the price files that the plan names.
    return revise_plan(read_bytes(work.paths(form.saved_plan)[0], MAX_PLAN_BYTES), **options)


def _prices(form: PlanForm, work: Work) -> PlanPrices:
    work.step("Learning from your prices")
    prices = load_prices(
        work.paths(form.prices),
        currency=form.currency,
        exchange_rate=form.exchange_rate,
        columns=form.columns,
    )
    if not prices.model.known.is_empty():  # kept, so that adding a keyword need not fit it again
        prices.model.save(work.job.folder / "prices")
    return prices
