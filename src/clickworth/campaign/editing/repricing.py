"""Prices for keywords that join a finished plan."""

from dataclasses import replace

import polars as pl

from clickworth.campaign.budget.account import Account
from clickworth.campaign.budget.pricing import OTHER_KEYWORDS, Pricing
from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.plan import AdGroup, Plan, PlannedKeyword
from clickworth.campaign.targeting.intent import intent_of
from clickworth.errors import ClickworthError
from clickworth.pages import Page
from clickworth.prices import PriceModel
from clickworth.prices.sources import GENERIC_GUESS, SHIPPED_MODEL


def with_prices(plan: Plan, pricing: Pricing | None, account: Account) -> Plan:
    """Price the keywords that have no price. With `pricing`, those too that were priced for want of it."""
    texts = [k.text for k in plan.keywords if not k.is_priced or (pricing and k.source == OTHER_KEYWORDS)]
    if not texts:
        return plan
    pricing = pricing or _own_pricing(plan)
    language = plan.languages[0] if len(plan.languages) == 1 else None
    frame = pricing.of_phrases(texts, language) if pricing else _from_others(plan, texts, language)
    prices = dict(zip(texts, frame.iter_rows(named=True), strict=True))
    # Of close variants the most searched speaks for the others.
    known = sorted((volume, text) for text, volume in account.volumes.items() if volume is not None)
    volumes = {plan.search_key(text): volume for volume, text in known}

    def priced(keyword: PlannedKeyword, group: AdGroup) -> PlannedKeyword:
        if keyword.text not in prices:
            return keyword
        volume = account.volumes.get(keyword.text) or volumes.get(plan.search_key(keyword.text))
        keyword = keyword.priced(prices[keyword.text], plan.currency)
        if keyword.origin == "included":
            offer = Offer(Page(group.page, "", plan.languages[0]), group.ad.final_url, plan.basis.brand, ())
            keyword = replace(keyword, intent=intent_of(keyword.text, offer))
        return keyword if volume is None else replace(keyword, volume=round(volume))

    groups = (replace(g, keywords=tuple(priced(keyword, g) for keyword in g.keywords)) for g in plan.groups)
    return replace(plan, groups=tuple(groups))


def _own_pricing(plan: Plan) -> Pricing | None:
    """The shipped model, if it priced the plan. An export is not at hand."""
    sources = {keyword.source for keyword in plan.keywords if keyword.is_priced}
    shipped = Pricing(PriceModel.shipped(), plan.currency, plan.basis.exchange_rate)
    is_shipped = sources & {SHIPPED_MODEL, GENERIC_GUESS} or plan.price_basis == shipped.describe()
    return shipped if is_shipped else None


def _from_others(plan: Plan, texts: list[str], language: str | None) -> pl.DataFrame:
    """The plan's own prices tell the advertiser's market and currency, which the shipped model cannot."""
    priced = (k for k in plan.keywords if k.is_priced and k.source != OTHER_KEYWORDS)
    rows = [{"keyword": k.text, "cpc": k.cpc} for k in priced]
    if not rows:
        raise ClickworthError(f"Nothing is left in the plan to price {texts[0]!r} by. Give --prices.")
    model = PriceModel.fit(pl.DataFrame(rows).with_columns(currency=pl.lit(plan.currency)))
    prices = Pricing(model, plan.currency, 1.0).of_phrases(texts, language)
    return prices.with_columns(source=pl.lit(OTHER_KEYWORDS))
