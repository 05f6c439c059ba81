"""From a plan as someone has left it to one that can be imported."""

from contextlib import suppress
from dataclasses import replace

from clickworth.campaign.budget.account import Account
from clickworth.campaign.budget.pricing import Pricing
from clickworth.campaign.budget.recalculation import settled
from clickworth.campaign.editing.checks import check
from clickworth.campaign.editing.edits import typed_keyword
from clickworth.campaign.editing.repricing import with_prices
from clickworth.campaign.export.bidder import check_bidder
from clickworth.campaign.offers.final_url import checked_final_url
from clickworth.campaign.plan import Ad, AdGroup, Negative, Plan, PlannedKeyword
from clickworth.campaign.targeting.locations import ASKED
from clickworth.errors import ClickworthError
from clickworth.platforms.limits import keyword_text
from clickworth.platforms.money import rounded


def revised(plan: Plan, pricing: Pricing | None = None, account: Account | None = None) -> Plan:
    plan = tidied(plan)
    check(plan)
    if plan.bidder:
        check_bidder(plan)
    return settled(with_prices(plan, pricing, account or Account()))


def tidied(plan: Plan) -> Plan:
    """As the platforms would take what was typed: stray spaces, capitals and empty lines are no mistakes."""
    groups = tuple(
        AdGroup(
            " ".join(group.name.split()),
            group.page,
            tuple(_tidy_keyword(keyword, plan.currency) for keyword in group.keywords),
            _tidy_ad(group.ad),
        )
        for group in plan.all_groups
    )
    plan = replace(plan, groups=groups, left_out=(), negatives=tuple(map(_tidy_negative, plan.negatives)))
    if plan.basis.town is None or plan.location.reason != ASKED:
        return plan
    # Once the advertiser has named the place, no keyword runs nationwide by accident.
    plan = plan.with_keywords(lambda k: replace(k, held_by=None) if k.held_by == "location" else k)
    return replace(plan, basis=replace(plan.basis, town=None))


def _tidy_keyword(keyword: PlannedKeyword, currency: str) -> PlannedKeyword:
    bid = rounded(keyword.bid, currency) if keyword.bid > 0 else keyword.bid
    return replace(keyword, text=typed_keyword(keyword.text), bid=bid)


def _tidy_negative(negative: Negative) -> Negative:
    text = negative.text.lstrip("- ")
    return Negative(keyword_text(text), "Exact" if text.startswith("[") else negative.match, negative.reason)


def _tidy_ad(ad: Ad) -> Ad:
    headlines, descriptions, paths = (
        tuple(" ".join(text.split()) for text in texts if text.strip())
        for texts in (ad.headlines, ad.descriptions, ad.paths)
    )
    url = ad.final_url
    with suppress(ClickworthError):  # `check` names the group
        url = checked_final_url(url)
    return Ad(headlines, descriptions, paths, url)
