"""All that follows from the advertiser's choices: bids, forecast, negatives and notes.

A new plan and an edited one take this one way, so nothing in either is stale.
"""

from collections.abc import Iterator
from dataclasses import replace

from clickworth.campaign.budget.bids import Terms, set_bids
from clickworth.campaign.notes import notes_on
from clickworth.campaign.plan import IN_ACCOUNT, AdGroup, Forecast, Plan, PlannedKeyword
from clickworth.campaign.targeting.negatives import usable_negatives
from clickworth.errors import ClickworthError
from clickworth.text.phrases import normal


def terms_of(plan: Plan) -> Terms:
    """An amount is the advertiser's own as soon as it is not the one that the plan assumed."""
    basis = plan.basis
    return Terms(
        plan.currency,
        budget=None if plan.budget == basis.assumed_budget else plan.budget,
        max_cpc=None if plan.max_cpc == basis.assumed_max_cpc else plan.max_cpc,
        bid_scale=plan.bid_scale,
        break_even=plan.break_even,
        assumed_budget=basis.assumed_budget,
    )


def settled(plan: Plan) -> Plan:
    plan = _with_bids(_sorted_out(plan))
    negatives, lifted = usable_negatives(plan)
    plan = replace(plan, negatives=negatives, lifted_negatives=lifted)
    return replace(plan, notes=notes_on(plan))


def _sorted_out(plan: Plan) -> Plan:
    """`groups` gets what the import files hold, and `left_out` the rest."""
    if plan.running and normal(plan.running.name) != normal(plan.name):
        plan = replace(plan, running=None)
    # Importing a keyword that the campaign has would overwrite its bid and status.
    had = set(map(plan.search_key, plan.running.keywords if plan.running else ()))
    groups = plan.with_keywords(
        lambda k: (
            replace(k, left_out=IN_ACCOUNT)
            if not k.left_out and had and plan.search_key(k.text) in had
            else k
        )
    ).all_groups
    if not any(group.keywords for group in groups):
        raise ClickworthError("No keyword is left to bid on. Keep or add at least one.")

    def part(group: AdGroup, is_in: bool) -> AdGroup:
        return replace(group, keywords=tuple(k for k in group.keywords if (k.left_out is None) == is_in))

    kept = (part(group, True) for group in groups)
    # An empty group stays here with its ad, ready for keywords.
    rest = (aside for group in groups if (aside := part(group, False)).keywords or not group.keywords)
    return replace(
        plan,
        groups=tuple(group for group in kept if group.keywords),
        left_out=tuple(sorted(rest, key=lambda group: group.name)),
    )


def _with_bids(plan: Plan) -> Plan:
    terms, is_empty = terms_of(plan), not plan.groups
    # With nothing to import, the budget and the cap are still those of the keywords that were found.
    bidding = set_bids(plan.keywords or [k for group in plan.left_out for k in group.keywords], terms)
    bidden = iter(bidding.keywords)
    return replace(
        plan,
        groups=tuple(_refilled(group, bidden) for group in plan.groups),
        budget=bidding.budget,
        max_cpc=bidding.max_cpc,
        forecast=Forecast.of_nothing(bidding.budget) if is_empty else bidding.forecast,
        basis=replace(
            plan.basis,
            assumed_budget=None if terms.budget else bidding.budget,
            assumed_max_cpc=None if terms.max_cpc else bidding.max_cpc,
        ),
    )


def _refilled(group: AdGroup, keywords: Iterator[PlannedKeyword]) -> AdGroup:
    return replace(group, keywords=tuple(next(keywords) for _ in group.keywords))
