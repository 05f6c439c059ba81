"""`plan`."""

from typing import Any

from clickworth.campaign.budget.pricing import PlanPrices, load_prices
from clickworth.campaign.editing.document import MAX_PLAN_BYTES
from clickworth.campaign.editing.saved import revise_plan
from clickworth.campaign.options import OPTIONS
from clickworth.campaign.pipeline import plan_campaign
from clickworth.campaign.plan import SETTINGS
from clickworth.errors import ClickworthError, Message
from clickworth.platforms.display import USERS_FILE
from clickworth.storage import write_atomically
from clickworth.tables.files import read_bytes
from clickworth.web.editing import save, saved_json
from clickworth.web.forms import PlanForm
from clickworth.web.tasks.work import Work


def run(form: PlanForm, work: Work) -> None:
    has_pages = bool(form.urls or form.pages)
    if not (has_pages or form.saved_plan or form.earlier_plan):
        raise ClickworthError(
            Message("There is nothing to plan. Fill in {@urls}, or add a file to {@pages}.")
        )
    options = _options(form, work)
    if has_pages:
        work.step("Reading the site" if form.crawl else "Finding keywords, and writing ads")
        options |= {"pages": work.pages(form.urls, form.pages), "progress": work.pages_read}
    else:
        work.step("Opening the plan")
    # As bytes: given a path, the library would also open the price files that the plan names.
    if form.earlier_plan:
        earlier = work.store.job(form.earlier_plan)
        plan = revise_plan(saved_json(earlier), **_without_repeats(options, form, earlier.record().form()))
    elif form.saved_plan:
        plan = revise_plan(read_bytes(work.paths(form.saved_plan)[0], MAX_PLAN_BYTES), **options)
    else:
        plan = plan_campaign(**options)
    if plan.audience and plan.audience.users_csv:
        write_atomically(work.job.folder / USERS_FILE, plan.audience.users_csv)
    save(work.job, plan, 1)
    work.title = plan.name


def _options(form: PlanForm, work: Work) -> dict[str, Any]:
    options = {name: value for name, value in form if name in OPTIONS and value not in (None, [])}
    options |= {name: work.paths(ids) for name, ids in options.items() if OPTIONS[name].kind == "files"}
    options |= {name: work.paths(ids)[0] for name, ids in options.items() if OPTIONS[name].kind == "file"}
    if form.visitor_model:
        options["visitor_model"] = work.store.model_folder(form.visitor_model)
    if form.audience:
        options["audience"] = work.store.index_folder(form.audience)
    if form.prices:
        options["prices"] = _prices(form, work)
    return options


def _without_repeats(options: dict[str, Any], form: PlanForm, earlier: Any) -> dict[str, Any]:
    """A field that still says what it said for the earlier plan must not undo an edit made since."""
    editable = (*SETTINGS, "location", "include", "exclude")
    repeated = {name for name in editable if getattr(form, name, None) == getattr(earlier, name, None)}
    return {name: value for name, value in options.items() if name not in repeated}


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
