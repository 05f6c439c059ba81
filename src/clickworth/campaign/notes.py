"""What the advertiser should know before enabling a plan."""

import re
from collections.abc import Iterator, Sequence
from statistics import median
from urllib.parse import urlsplit

from clickworth.campaign.budget.bids import DEFAULT_CLICKS_A_DAY
from clickworth.campaign.budget.conversions import rate_note
from clickworth.campaign.budget.pricing import OTHER_KEYWORDS
from clickworth.campaign.export.import_files import MICROSOFT_LANGUAGES
from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.plan import Plan
from clickworth.campaign.targeting.locations import ASKED
from clickworth.platforms.money import written
from clickworth.prices.sources import GENERIC_GUESS, SHIPPED_MODEL
from clickworth.text.counts import counted

_THIN_PAGE_WORDS = 40
_NAMED = 3
_FEW_GROUPS, _DAYS_A_WEEK = 20, 7
_PRIVATE_HOST = re.compile(r"[\d.]+|.*:.*|(?:.*\.)?(?:localhost|local|test|internal)")


def notes_on(plan: Plan) -> tuple[str, ...]:
    if not plan.groups:
        return (*_on_account(plan), "There is no keyword to import.", *plan.basis.notes, *_on_bidder(plan))
    return (
        *_on_account(plan),
        *_on_targeting(plan),
        *plan.basis.notes,
        *_on_prices(plan),
        *_on_bids(plan),
        *_on_bidder(plan),
    )


def notes_on_pages(offers: Sequence[Offer]) -> Iterator[str]:
    if thin := [offer for offer in offers if len(offer.page.text.split()) < _THIN_PAGE_WORDS]:
        others = f" The same goes for {counted(len(thin) - 1, 'other page')}." if len(thin) > 1 else ""
        yield f"{thin[0].final_url} has little text, so read its keywords and ads with care.{others}"


def _some(texts: Sequence[str]) -> str:
    more = f" and {len(texts) - _NAMED:,} more" if len(texts) > _NAMED else ""
    return ", ".join(map(repr, texts[:_NAMED])) + more


def _on_account(plan: Plan) -> Iterator[str]:
    aside = [keyword for group in plan.left_out for keyword in group.keywords]
    if known := [k.text for k in aside if k.is_in_account]:
        yield f"Left out, as the account has them or a close variant: {_some(known)}."
    if blocked := [keyword.text for keyword in aside if keyword.is_blocked]:
        yield f"Left out, as the account's negatives block them: {_some(blocked)}."
    if removed := [keyword.text for keyword in plan.keywords if keyword.limited_by == "removed"]:
        yield f"Paused, as they were once removed from the account: {_some(removed)}."
    if plan.running and plan.groups:
        yield (
            "The account has this campaign, so the files only add to it: keywords and groups arrive paused, "
            "and negatives work at once. It keeps its own budget and settings. The forecast is for the new "
            "keywords alone, as if they had this plan's budget."
        )
    elif known and plan.groups:
        yield "The new keywords form a campaign of their own, whose budget comes on top of the account's."


def _on_bidder(plan: Plan) -> Iterator[str]:
    if plan.bidder:
        own, both = (
            written(b, plan.currency) for b in (plan.bidder.budget, plan.bidder.budget + plan.budget)
        )
        yield (
            f"The bidder may spend {own} {plan.currency} a day as well, which makes {both} in all. It "
            "starts from the search campaign's conversion rate, and banners usually convert less often."
        )
    if plan.bidder and "," in plan.location.name and plan.location.google_id is None:
        yield f"The bidder knows only countries, so it bids in all of {plan.location.country}."


def _on_prices(plan: Plan) -> Iterator[str]:
    sources, basis = {keyword.source for keyword in plan.keywords}, plan.basis
    remedy = "An export of your own keyword prices (--prices) gives far better ones."
    if GENERIC_GUESS in sources:
        yield f"Only English keywords can be priced, so the others all have one generic guess. {remedy}"
    elif SHIPPED_MODEL in sources:
        yield f"Prices are rough estimates from US data of 2020. {remedy}"
    if guessed := [keyword.text for keyword in plan.keywords if keyword.source == OTHER_KEYWORDS]:
        yield (
            f"Your export was not at hand, so the plan's other keywords priced {_some(guessed)}. "
            "For its own prices and volumes, give it again with --prices."
        )
    if not basis.currency_stated and basis.exchange_rate != 1:
        yield f"Your export names no currency, and was converted as if it were in {basis.price_currency}."
    elif not basis.currency_stated:
        yield f"Your export names no currency. If it is not {basis.price_currency}, give --currency."
    elif plan.currency == "USD" and plan.location.country != "US":
        yield (
            "Amounts are in USD, but an account reads the import files in its own currency. "
            "If that is another, plan again with --currency and --exchange-rate."
        )


def _on_bids(plan: Plan) -> Iterator[str]:
    def share(count: int) -> str:
        return f"{count:,} of {len(plan.keywords):,} keywords"

    if plan.basis.assumed_budget is not None:
        yield f"No --budget was given, so it is set to about {DEFAULT_CLICKS_A_DAY} typical click prices."
    if not plan.running and len(plan.groups) > max(_FEW_GROUPS, _DAYS_A_WEEK * plan.forecast.outcome.clicks):
        yield (
            f"The {len(plan.groups):,} ad groups would get less than a click a week each, too few to learn "
            "from. Raise --budget, or start with fewer keywords (--max-keywords)."
        )
    if plan.break_even and (modelled := f"{rate_note(plan)} {plan.basis.conversion_note}".strip()):
        yield modelled
    if plan.break_even and (dear := [k.text for k in plan.keywords if k.bid > plan.break_even]):
        yield f"Your own bid is above break-even on {_some(dear)}, so a click there may lose money."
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


def _on_targeting(plan: Plan) -> Iterator[str]:
    location, town = plan.location, plan.basis.town
    is_site = len({group.page for group in plan.groups}) > 1
    if town:
        subject, whose = ("A page seems", "its ") if is_site else ("The business seems", "")
        yield (
            f"{subject} to serve {town}, but the campaign targets all of {location.name}, "
            f"so {whose}keywords without the place are paused. To run them, give --location, such as "
            f"'{town}, Region, {location.name}'."
        )
    elif location.reason != ASKED and not plan.running:
        yield f"It targets all of {location.name}, {location.reason}. To change that, give --location."
    hosts = (urlsplit(group.ad.final_url).hostname or "" for group in plan.groups)
    if private := next(filter(_PRIVATE_HOST.fullmatch, hosts), None):
        yield f"Ads lead to {private}, not a public address. Give that with --final-url."
    if lifted := [negative.text for negative in plan.lifted_negatives]:
        yield f"These negatives are not imported, as they would block a keyword: {_some(lifted)}."
    if not (plan.negatives or plan.running):
        yield "The plan has no negative keywords. Add your own with --exclude."
    if location.microsoft_id is None:
        yield (
            f"Microsoft's number for {location.name} is not known, so its upload will refuse the location. "
            "Set it there before enabling the campaign, or give --microsoft-location-id."
        )
    if any(language not in MICROSOFT_LANGUAGES for language in plan.languages):
        yield "Microsoft Advertising does not list the page's language, so its file targets all languages."
