"""Opening a saved plan, and changing one."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from clickworth.campaign.budget.account import Account, read_account
from clickworth.campaign.budget.conversions import with_conversions
from clickworth.campaign.budget.price_sources import PlanPrices, load_prices
from clickworth.campaign.budget.pricing import OTHER_KEYWORDS, Pricing
from clickworth.campaign.budget.recalculation import settled
from clickworth.campaign.chain import Chain, ExistingSource, IndexSource, VisitorSource
from clickworth.campaign.editing.document import parse_plan
from clickworth.campaign.editing.edits import Edit, edited, with_money
from clickworth.campaign.editing.revise import revised
from clickworth.campaign.options import check_amounts
from clickworth.campaign.plan import UNTICKED, BidderSettings, Plan
from clickworth.errors import ClickworthError
from clickworth.platforms.display import USERS_FILE
from clickworth.prices import PriceModel
from clickworth.prices.exports import PriceSources
from clickworth.tables.files import decode, read_bytes

if TYPE_CHECKING:
    from clickworth.audience.lists import Listed

_log = logging.getLogger(__name__)
PlanSource: TypeAlias = str | os.PathLike[str] | bytes
MAX_PLAN_BYTES = 50_000_000


def read_plan(source: PlanSource) -> Plan:
    """Open a `plan.json`, its folder or its content. Whatever follows from edits made in it is redone."""
    plan, is_current = _opened(source)
    return plan if is_current else _revised(plan, _remembered(plan, source))


def revise_plan(
    source: PlanSource,
    *,
    prices: PriceSources | PriceModel | PlanPrices | None = None,
    budget: float | None = None,
    max_cpc: float | None = None,
    bid_scale: float | None = None,
    conversion_value: float | None = None,
    conversion_rate: float | None = None,
    columns: Mapping[str, str] | None = None,
    existing: ExistingSource | None = None,
    visitor_model: "VisitorSource | None" = None,
    audience: "IndexSource | None" = None,
    audience_size: int | str | None = None,
    opt_out: "Listed" = None,
    bidder: BidderSettings | None = None,
) -> Plan:
    """`plan --from`: `read_plan`, with those options of `plan_campaign` that need no page."""
    check_amounts(
        budget=budget,
        max_cpc=max_cpc,
        bid_scale=bid_scale,
        conversion_value=conversion_value,
        conversion_rate=conversion_rate,
    )
    saved, is_current = _opened(source)
    chain = Chain(existing, visitor_model, audience, audience_size, opt_out, bidder)
    plan = with_conversions(
        with_money(saved, budget, max_cpc), chain.visitors, conversion_value, conversion_rate
    )
    plan = replace(plan, bid_scale=bid_scale or plan.bid_scale)
    if chain.existing is not None:
        chain.existing.check_currency(plan.currency)
        plan = replace(plan, basis=replace(plan.basis, campaigns=()))
    if plan != saved or prices is not None or not is_current:
        plan = _revised(
            plan, _remembered(plan, source) if prices is None else _for_plan(plan, prices, columns)
        )
    if all(keyword.left_out == UNTICKED for keyword in plan.all_keywords):
        raise ClickworthError("No keyword is left to bid on. Tick or add at least one.")
    if chain.existing is not None:
        plan = revised(chain.existing.compared(plan))
    extended = chain.with_display(plan, None)
    return plan if extended == plan else settled(extended)


def plan_file(source: str | os.PathLike[str]) -> Path:
    return Path(source) / "plan.json" if Path(source).is_dir() else Path(source)


def _opened(source: PlanSource) -> tuple[Plan, bool]:
    if isinstance(source, bytes):
        return parse_plan(decode(source, "The plan"), "The plan")
    path = plan_file(source)
    plan, is_current = parse_plan(decode(read_bytes(path, MAX_PLAN_BYTES), str(path)), str(path))
    if plan.audience and (users := path.with_name(USERS_FILE)).is_file():
        plan = replace(plan, audience=replace(plan.audience, users_csv=read_bytes(users)))
    elif plan.audience:
        _log.warning("%s is not beside the plan, so the audience has no users. Give --audience.", USERS_FILE)
    return plan, is_current


def edit_plan(
    plan: Plan, edit: Edit, *, prices: PriceSources | PriceModel | PlanPrices | None = None
) -> Plan:
    """The plan with these changes, checked, and with bids, forecast, negatives and notes redone."""
    return _revised(edited(plan, edit), None if prices is None else _for_plan(plan, prices))


def _for_plan(
    plan: Plan, prices: PriceSources | PriceModel | PlanPrices, columns: Mapping[str, str] | None = None
) -> PlanPrices:
    return load_prices(prices, currency=plan.basis.price_currency, columns=columns)


def _pricing(plan: Plan, prices: PlanPrices) -> Pricing:
    currency = prices.model.currency
    if currency not in (plan.currency, plan.basis.price_currency):
        raise ClickworthError(f"The prices are in {currency}, and the plan in {plan.currency}. Plan again.")
    return Pricing(
        prices.model, plan.currency, 1.0 if currency == plan.currency else plan.basis.exchange_rate
    )


def _remembered(plan: Plan, source: PlanSource) -> PlanPrices | None:
    """For new keywords, the files that priced the plan, if they are near it and still say the same.

    A plan that is not itself a file may come from anyone, and opens none.
    """
    if isinstance(source, bytes) or all(k.is_priced for k in plan.all_keywords):
        return None
    files, path = plan.basis.price_files, plan_file(source)
    for folder in (Path(), path.resolve().parent.parent, path.parent) if files else ():
        if all((folder / file).exists() for file in files):
            try:
                prices = _for_plan(plan, [folder / file for file in files])
                if _pricing(plan, prices).describe() == plan.price_basis:
                    return prices
            except ClickworthError as error:
                _log.warning("The plan's own prices cannot be used: %s", error)
    return None


def _revised(plan: Plan, prices: PlanPrices | None) -> Plan:
    if prices is None:
        return revised(plan)
    pricing = _pricing(plan, prices)
    if pricing.describe() != plan.price_basis:
        _log.info("These are not the prices that the plan was made with, so every keyword is priced again.")
        plan = plan.with_keywords(lambda keyword: replace(keyword, cpc=0.0))
        plan = replace(
            plan,
            price_basis=pricing.describe(),
            basis=replace(
                plan.basis,
                price_files=prices.files,
                price_currency=pricing.model.currency,
                exchange_rate=pricing.rate,
                currency_stated=pricing.model.currency_stated,
            ),
        )
    is_priced = all(k.is_priced and k.source != OTHER_KEYWORDS for k in plan.all_keywords)
    account = Account() if is_priced else read_account(prices.export, pricing, None, plan.languages[0])
    return revised(plan, pricing, account)
