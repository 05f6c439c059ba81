"""`plan`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from clickworth.campaign.budget.pricing import PlanPrices, load_prices
from clickworth.campaign.drafts.chat import URL_VARIABLE
from clickworth.campaign.editing.document import MAX_PLAN_BYTES
from clickworth.campaign.editing.saved import revise_plan
from clickworth.campaign.options import OPTIONS
from clickworth.campaign.pipeline import plan_campaign
from clickworth.errors import ClickworthError, Message
from clickworth.pages import PageInput, read_page
from clickworth.pages.sources import is_warc
from clickworth.platforms.display import USERS_FILE
from clickworth.prices import PriceModel
from clickworth.storage import write_atomically
from clickworth.tables import is_table
from clickworth.tables.files import read_bytes
from clickworth.web.choices import emptied, without_withdrawn
from clickworth.web.editing import current_plan, plan_form, save
from clickworth.web.forms import PlanForm
from clickworth.web.tasks.context import JobContext
from clickworth.web.tasks.options import library_options
from clickworth.web.tasks.pages import landing_pages


def run(form: PlanForm, context: JobContext) -> None:
    has_pages = bool(form.urls or form.pages)
    if not (has_pages or form.saved_plan or form.earlier_plan):
        raise ClickworthError(
            Message("There is nothing to plan. Fill in {@urls}, or add a file to {@pages}.")
        )
    options = _options(form, context)
    if has_pages:
        context.step("Reading the site" if form.crawl else "Finding keywords, and writing ads")
        options |= {"pages": _pages(form, context), "progress": context.pages_read}
    else:
        context.step("Opening the plan")
    # As bytes: given a path, the library would also open the price files that the plan names.
    if form.earlier_plan:
        job = context.store.job(form.earlier_plan)
        earlier = without_withdrawn(current_plan(job), plan_form(job), form)
        options |= {"prices": PriceModel.shipped()} if "prices" in emptied(form) else {}
        plan = revise_plan(earlier.to_json().encode(), **options)
        plan = plan if form.audience else replace(plan, audience=earlier.audience)
    elif form.saved_plan:
        plan = revise_plan(read_bytes(context.paths(form.saved_plan)[0], MAX_PLAN_BYTES), **options)
    else:
        plan = plan_campaign(options.pop("pages"), **options)
    if plan.audience and plan.audience.users_csv:
        write_atomically(context.job.folder / USERS_FILE, plan.audience.users_csv)
    save(context.job, plan, 1)
    context.title = plan.name


def _options(form: PlanForm, context: JobContext) -> dict[str, Any]:
    options = library_options(form, OPTIONS, context)
    if form.visitor_model:
        options["visitor_model"] = context.store.model_folder(form.visitor_model, "visitor_model")
    if form.audience:
        options["audience"] = context.store.index_folder(form.audience, "audience")
    if form.chat_model and not form.chat_url and os.environ.get(URL_VARIABLE):
        options["chat_url"] = os.environ[URL_VARIABLE]
    if form.prices:
        options["prices"] = _prices(form, context)
    return options


def _pages(form: PlanForm, context: JobContext) -> list[PageInput]:
    """Among several pages, the library would pass over one that has no address. Here the user is asked."""
    pages = list(landing_pages(form, context))
    if len(pages) == 1 or form.crawl:
        return pages
    for place, path in enumerate(pages):
        if isinstance(path, Path) and not (is_table(path) or is_warc(path)):
            pages[place] = page = read_page(path)
            if not page.url:
                template = "{name} does not say its own address. Type that beside the file, in {@pages}."
                raise ClickworthError(Message(template, name=path.name))
    return pages


def _prices(form: PlanForm, context: JobContext) -> PlanPrices:
    context.step("Learning from your prices")
    prices = load_prices(
        context.paths(form.prices),
        currency=form.currency,
        exchange_rate=form.exchange_rate,
        columns=form.columns,
    )
    if not prices.model.known.is_empty():  # kept, so that adding a keyword need not fit it again
        prices.model.save(context.job.folder / "prices")
    return prices
