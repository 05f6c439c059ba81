"""Opening a saved plan, and changing one."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from clickworth.campaign.budget.account import read_account
from clickworth.campaign.budget.pricing import (
    PlanPrices,
    Pricing,
    is_priced_by_shipped_model,
    load_prices,
    price_new_keywords,
)
from clickworth.campaign.build import build_plan
from clickworth.campaign.editing.checks import check, check_own_bids, tidy
from clickworth.campaign.editing.document import MAX_PLAN_BYTES, load_document, read_document
from clickworth.campaign.editing.edits import Edit, apply_edit, with_options
from clickworth.campaign.editing.snapshot import Snapshot, with_edits_recorded
from clickworth.campaign.editing.workbook import EditedWorkbook
from clickworth.campaign.export.bidder import check_bidder
from clickworth.campaign.inputs import open_inputs
from clickworth.campaign.options import NEED_PAGES, RevisionOptions
from clickworth.campaign.pipeline import plan_pages, with_inputs
from clickworth.campaign.plan import Outline, Plan, map_keywords
from clickworth.campaign.targeting.area import with_locations
from clickworth.campaign.targeting.places import ASKED
from clickworth.errors import ClickworthError, Message
from clickworth.options import given_options, several, with_keywords_of
from clickworth.platforms.currencies import currency_code
from clickworth.platforms.display import USERS_FILE
from clickworth.prices import PriceModel
from clickworth.prices.exports import PriceSources
from clickworth.tables.files import decode, read_bytes
from clickworth.tables.workbooks import WORKBOOK_MAGIC

_log = logging.getLogger(__name__)
PlanSource: TypeAlias = str | os.PathLike[str] | bytes
_AMOUNTS = ("budget", "brand_budget", "max_cpc", "conversion_value", "break_even", "target_cpa")


def read_plan(source: PlanSource) -> Plan:
    """Open a `plan.json` or `plan.xlsx`, its folder or its content. What follows from edits in it is redone.

    >>> from clickworth import plan_campaign
    >>> plan = plan_campaign("examples/standing-desks.html")
    >>> read_plan(plan.to_json().encode()) == plan
    True
    """
    with _opened(source) as (plan, edited):
        return plan if edited is None else _rebuilt(_priced(edited, _remembered_pricing(edited, source)))


def edit_plan(
    plan: Plan, edit: Edit, *, prices: PriceSources | PriceModel | PlanPrices | None = None
) -> Plan:
    """Make and check the changes, and work out the bids, the forecast and the negatives again.

    >>> from clickworth import plan_campaign
    >>> plan = edit_plan(plan_campaign("examples/standing-desks.html"), Edit(budget=25, location="Canada"))
    >>> plan.budget, plan.location.name
    (25.0, 'Canada')
    """
    outline = _checked(apply_edit(plan.outline(), edit), Snapshot.of(plan))
    return _rebuilt(_priced(outline, None if prices is None else _pricing(outline, prices)))


@with_keywords_of(RevisionOptions)
def revise_plan(source: PlanSource, options: RevisionOptions) -> Plan:
    """Open a saved plan as `read_plan` does, and apply any options of `plan_campaign`. Its edits are kept.

    With `pages`, they are planned afresh. Without, the options that need pages are refused.

    >>> from clickworth import plan_campaign
    >>> saved = edit_plan(plan_campaign("examples/standing-desks.html"), Edit(add={"Mats": ["desk mat"]}))
    >>> plan = revise_plan(saved.to_json().encode(), pages="examples/standing-desks.html", brand="Fern")
    >>> plan.pages.brand, plan.groups[-1].name
    ('Fern', 'Mats')
    """
    given = given_options(options)
    if options.pages is None and (unusable := [name for name in NEED_PAGES if name in given]):
        raise ClickworthError(
            Message(f"{{@{unusable[0]}}} needs the pages. Give them with the {{@saved_plan}}.")
        )
    if options.pages is None and not given and options.bidder is None:
        plan = read_plan(source)
    else:
        with _opened(source, options) as (saved, edited):
            revise = _revised if options.pages is None else _planned_again
            plan = revise(edited or saved.outline(), options, source)
            check_own_bids(plan)
    if all(keyword.left_out == "unticked" for keyword in plan.all_keywords):
        raise ClickworthError("No keyword is left to bid on. Tick or add at least one.")
    return plan


def plan_file(source: str | os.PathLike[str]) -> Path:
    """Give the file that a plan is read from."""
    return Path(source) / "plan.json" if Path(source).is_dir() else Path(source)


@contextmanager
def _opened(
    source: PlanSource, options: RevisionOptions | None = None
) -> Iterator[tuple[Plan, Outline | None]]:
    """Give the plan as it stands in the file and, if it has been edited there, its checked outline.

    If the file is a workbook, problems that are found within the block are told with their cells.
    """
    path = None if isinstance(source, bytes) else plan_file(source)
    content = source if isinstance(source, bytes) else read_bytes(plan_file(source), MAX_PLAN_BYTES)
    name = str(path or "The plan")
    workbook = EditedWorkbook(content, name) if content.startswith(WORKBOOK_MAGIC) else None
    with workbook.naming_cells() if workbook else nullcontext():
        document = workbook.document() if workbook else load_document(decode(content, name), name)
        plan, written, edited = read_document(document, name)
        if path and plan.audience:
            audience = replace(plan.audience, users_csv=_users_beside(path))
            plan, edited = replace(plan, audience=audience), edited and replace(edited, audience=audience)
        yield plan, edited and _checked(_with_repairs(edited, options) if options else edited, written)


def _with_repairs(outline: Outline, options: RevisionOptions) -> Outline:
    """Apply the options that can put an edit right before it is checked."""
    return with_options(outline if options.existing is None else replace(outline, account=None), options)


def _users_beside(path: Path) -> bytes:
    if (users := path.with_name(USERS_FILE)).is_file():
        return read_bytes(users)
    _log.warning(
        Message(
            "{file} is not beside the plan, so the audience has no users. Give {@audience}.", file=USERS_FILE
        )
    )
    return b""


def _checked(outline: Outline, before: Snapshot) -> Outline:
    outline = with_edits_recorded(tidy(outline), before)
    check(outline)
    return outline


def _rebuilt(outline: Outline) -> Plan:
    if outline.bidder:
        check_bidder(outline)
    plan = build_plan(outline)
    check_own_bids(plan)
    return plan


def _revised(outline: Outline, options: RevisionOptions, source: PlanSource) -> Plan:
    if options.currency and currency_code(options.currency) != outline.currency:
        template = "The plan is in {own}. For another {@currency}, give its pages too."
        raise ClickworthError(Message(template, own=outline.currency))
    if options.location:
        outline = replace(outline, area=with_locations(outline.area, several(options.location)))
    if options.microsoft_location_id is not None:
        if len(outline.area.locations) > 1:
            raise ClickworthError(Message("{@microsoft_location_id} is for a campaign with one {@location}."))
        place = replace(outline.location, microsoft_id=options.microsoft_location_id)
        outline = replace(outline, area=replace(outline.area, locations=(place,)))
    if options.prices is None:
        pricing = _remembered_pricing(outline, source)
    else:
        pricing = _pricing(outline, options.prices, options.columns)
    return build_plan(with_inputs(_priced(outline, pricing), options, open_inputs(options, outline.currency)))


def _planned_again(earlier: Outline, options: RevisionOptions, source: PlanSource) -> Plan:
    """What the earlier plan was given is given again, unless the options replace it."""
    pages = options.pages
    assert pages is not None
    if earlier.account and options.existing is None:
        raise ClickworthError(Message("The plan was compared with your account. Give {@existing} again."))
    own, rate = earlier.overrides, earlier.prices.exchange_rate
    currency = currency_code(options.currency or earlier.currency)
    if currency != earlier.currency:
        amounts = [name for name in _AMOUNTS if getattr(own, name) and getattr(options, name, None) is None]
        if amounts or own.bids:
            what = Message(f"{{@{amounts[0]}}} anew" if amounts else "your bids back to the plan")
            template = "The plan's own amounts are in {own}. For another {@currency}, give {what}."
            raise ClickworthError(Message(template, own=earlier.currency, what=what))
    prices = options.prices if options.prices is not None else _remembered_prices(earlier, source)
    if prices is None and not is_priced_by_shipped_model(earlier):
        raise ClickworthError(Message("The plan was priced by your export. Give {@prices} again."))
    is_converted = currency == earlier.currency and rate != 1
    loaded = load_prices(
        prices,
        currency=currency,
        exchange_rate=options.exchange_rate or (rate if is_converted else None),
        columns=options.columns,
    )
    is_converted = is_converted and loaded.model.currency == earlier.prices.currency
    pricing = Pricing.of(loaded, currency, options.exchange_rate or (rate if is_converted else None))
    chosen = [place.name for place in earlier.area.locations] if earlier.location.reason == ASKED else None
    options = replace(
        options,
        location=options.location or chosen,
        brand=own.brand if options.brand is None else options.brand,
        max_keywords=options.max_keywords or own.max_keywords,
    )
    return plan_pages(pages, options, pricing, earlier)


def _pricing(
    outline: Outline, prices: PriceSources | PriceModel | PlanPrices, columns: Mapping[str, str] | None = None
) -> Pricing:
    return Pricing.for_plan(load_prices(prices, currency=outline.prices.currency, columns=columns), outline)


def _remembered_pricing(outline: Outline, source: PlanSource) -> Pricing | None:
    if all(keyword.is_priced for keyword in outline.keywords):
        return None
    prices = _remembered_prices(outline, source)
    return Pricing.for_plan(prices, outline) if prices else None


def _remembered_prices(outline: Outline, source: PlanSource) -> PlanPrices | None:
    """Find the files that priced the plan, if they are near it and still say the same.

    A plan that is not itself a file may come from anyone, and opens none.
    """
    if isinstance(source, bytes) or not (files := outline.prices.files):
        return None
    path = plan_file(source)
    for folder in (Path(), path.resolve().parent.parent, path.parent):
        if all((folder / file).exists() for file in files):
            try:
                pricing = _pricing(outline, [folder / file for file in files])
                if pricing.source.is_same(outline.prices):
                    return pricing.prices
            except ClickworthError as error:
                _log.warning(Message("The plan's own prices cannot be used: {error}", error=error))
    return None


def _priced(outline: Outline, pricing: Pricing | None) -> Outline:
    """Price the new keywords, or all of them if these are not the prices that the plan was made with."""
    if pricing and not pricing.source.is_same(outline.prices):
        _log.info("These are not the prices that the plan was made with, so every keyword is priced again.")
        protected = read_account(pricing, None, outline.languages[0]).protected
        outline = replace(
            map_keywords(outline, lambda keyword: replace(keyword, cpc=0.0, volume=None)),
            prices=pricing.source,
            assumed_budget=None,
            protected=tuple(dict.fromkeys(outline.protected + protected)),
        )
    return price_new_keywords(outline, pricing)
