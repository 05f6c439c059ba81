"""What the advertiser should know before enabling a plan."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from clickworth.campaign.bids import DEFAULT_CLICKS_A_DAY
from clickworth.campaign.imports import MICROSOFT_LANGUAGES
from clickworth.campaign.money import written
from clickworth.campaign.offer import Offer
from clickworth.campaign.plan import Plan
from clickworth.campaign.pricing import Pricing
from clickworth.campaign.settings import Settings
from clickworth.prices.sources import GENERIC_GUESS, SHIPPED_MODEL

_THIN_PAGE_WORDS = 40
_PRIVATE_HOST = re.compile(r"[\d.]+|.*:.*|(?:.*\.)?(?:localhost|local|test|internal)")


def notes_on(
    plan: Plan, offers: Sequence[Offer], settings: Settings, pricing: Pricing, towns: Sequence[str]
) -> tuple[str, ...]:
    return (
        *_on_targeting(plan, settings, towns),
        *_on_pages(offers),
        *_on_prices(plan, pricing),
        *_on_bids(plan, settings),
    )


def _on_pages(offers: Sequence[Offer]) -> Iterator[str]:
    if thin := [offer for offer in offers if len(offer.page.text.split()) < _THIN_PAGE_WORDS]:
        yield f"{thin[0].final_url} has little text, so read its keywords and ads with care."
    if private := [offer for offer in offers if _PRIVATE_HOST.fullmatch(offer.host)]:
        yield f"Ads lead to {private[0].host}, not a public address. Give that with --final-url."


def _on_prices(plan: Plan, pricing: Pricing) -> Iterator[str]:
    sources = {keyword.source for keyword in plan.keywords}
    remedy = "An export of your own keyword prices (--prices) gives far better ones."
    if GENERIC_GUESS in sources:
        yield f"Only English keywords can be priced, so the others all have one generic guess. {remedy}"
    elif SHIPPED_MODEL in sources:
        yield f"Prices are rough estimates from US data of 2020. {remedy}"
    if not pricing.model.currency_stated and pricing.rate != 1:
        yield f"Your export names no currency, and was converted as if it were in {pricing.model.currency}."
    elif not pricing.model.currency_stated:
        yield f"Your export names no currency. If it is not {pricing.model.currency}, give --currency."
    elif plan.currency == "USD" and plan.location.country != "US":
        yield (
            "Amounts are in USD, but an account reads the import files in its own currency. "
            "If that is another, plan again with --currency and --exchange-rate."
        )


def _on_bids(plan: Plan, settings: Settings) -> Iterator[str]:
    def share(count: int) -> str:
        return f"{count} of {len(plan.keywords)} keywords"

    if settings.budget is None:
        yield f"No --budget was given, so it is set to about {DEFAULT_CLICKS_A_DAY} typical click prices."
    if capped := sum(keyword.limited_by == "max_cpc" for keyword in plan.keywords):
        cap = f"{written(plan.max_cpc, plan.currency)} {plan.currency}"
        yield f"The cap of {cap} (--max-cpc) holds down the bid on {share(capped)}. They win less often."
    if plan.break_even is not None and (losing := sum(keyword.cannot_pay for keyword in plan.keywords)):
        worth = f"{written(plan.break_even, plan.currency)} {plan.currency}"
        yield f"A click is worth {worth} to you, and is likely to cost more on {share(losing)}."
    if lowered := sum(keyword.limited_by == "budget" for keyword in plan.keywords):
        aim = "clicks from the budget" if plan.break_even is None else "profit"
        yield f"To get the most {aim}, the bid is lowered or paused on {share(lowered)}."
    if all(keyword.paused and keyword.cannot_pay for keyword in plan.keywords):
        yield "Every keyword is paused: at these prices the campaign would lose money."
    elif 2 * plan.max_cpc < median(keyword.cpc for keyword in plan.keywords):
        yield "Most clicks cost over twice the cap, so ads will rarely show. Raise --budget or --max-cpc."


def _on_targeting(plan: Plan, settings: Settings, towns: Sequence[str]) -> Iterator[str]:
    location = plan.location
    if towns:
        yield (
            f"The business seems to serve {towns[0]}, but the campaign targets all of {location.name}, "
            "so keywords without the place are paused. To run them, give --location, such as "
            f"'{towns[0]}, Region, {location.name}'."
        )
    elif settings.location is None:
        yield f"It targets all of {location.name}, {location.reason}. To change that, give --location."
    if not plan.negatives:
        yield "The plan has no negative keywords. Add your own with --exclude."
    if location.microsoft_id is None:
        yield (
            f"Microsoft's number for {location.name} is not known, so its upload will refuse the location. "
            "Set it there before enabling the campaign, or give --microsoft-location-id."
        )
    if any(language not in MICROSOFT_LANGUAGES for language in plan.languages):
        yield "Microsoft Advertising does not list the page's language, so its file targets all languages."
