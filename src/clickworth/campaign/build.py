"""The last stage, from an outline to a plan: bids, budgets, the forecast and the negatives that are safe.

A new plan and an edited one both come from `build_plan`, so nothing in either is stale.
"""

from dataclasses import fields, replace

from clickworth.campaign.budget.bids import BidTerms, set_bids
from clickworth.campaign.plan import AdGroup, Outline, Plan, PlannedKeyword
from clickworth.campaign.targeting.negatives import vet_negatives
from clickworth.errors import ClickworthError


def build_plan(outline: Outline) -> Plan:
    """Set the bids of an outline whose keywords all have prices."""
    groups, left_out = _split(outline)
    own = outline.overrides
    # With nothing to import, the budget and the cap are still those of the keywords that were found.
    rows = [(group, _with_overrides(k, outline)) for group in groups or left_out for k in group.keywords]
    has_brand_campaign = _has_brand_campaign(outline, groups)
    bids = set_bids(
        [keyword for _, keyword in rows],
        BidTerms(
            outline.currency,
            budget=own.budget,
            assumed_budget=outline.assumed_budget,
            brand_budget=own.brand_budget,
            max_cpc=own.max_cpc,
            bid_scale=outline.bid_scale,
            break_even=outline.break_even,
        ),
        in_brand_campaign=[group.is_brand and has_brand_campaign for group, _ in rows],
        is_out_of_area=[group.page in outline.area.held_pages or not groups for group, _ in rows],
    )
    bidden = iter(bids.keywords)
    negatives = vet_negatives(outline, [keyword.text for group in groups for keyword in group.keywords])
    decided = replace(
        outline,
        groups=tuple(replace(g, keywords=tuple(next(bidden) for _ in g.keywords)) for g in groups),
        negatives=negatives.usable,
        suggested_negatives=negatives.suggested,
        assumed_budget=None if own.budget else bids.budget,
    )
    return Plan(
        **{field.name: getattr(decided, field.name) for field in fields(Outline)},
        budget=bids.budget,
        brand_budget=bids.brand_budget,
        max_cpc=bids.max_cpc,
        forecast=bids.forecast,
        left_out=tuple(
            replace(group, keywords=tuple(_with_overrides(k, outline) for k in group.keywords))
            for group in sorted(left_out, key=lambda group: group.name)
        ),
        lifted_negatives=negatives.lifted,
        conflicts=negatives.conflicts,
    )


def _split(outline: Outline) -> tuple[list[AdGroup], list[AdGroup]]:
    """Part what the import files will hold from the rest. An empty group keeps its ad, among the rest."""
    if not outline.keywords:
        raise ClickworthError("No keyword is left to bid on. Keep or add at least one.")
    # Importing a keyword that the campaign has would overwrite its bid and status.
    running = filter(None, map(outline.running, (outline.name, outline.brand_campaign_name)))
    had = {outline.search_key(text): text for campaign in running for text in campaign.keywords}

    def marked(keyword: PlannedKeyword) -> PlannedKeyword:
        same = had.get(outline.search_key(keyword.text)) if had and not keyword.left_out else None
        return replace(keyword, left_out="in_account", left_out_by=same) if same else keyword

    imported, rest = [], []
    for group in outline.groups:
        keywords = list(map(marked, group.keywords))
        if kept := tuple(k for k in keywords if k.left_out is None):
            imported.append(replace(group, keywords=kept))
        if (aside := tuple(k for k in keywords if k.left_out)) or not keywords:
            rest.append(replace(group, keywords=aside))
    return imported, rest


def _has_brand_campaign(outline: Outline, groups: list[AdGroup]) -> bool:
    """Additions to a running campaign must not start a second one, with a budget of its own."""
    if outline.running(outline.brand_campaign_name):
        return True
    return not outline.running(outline.name) and not all(group.is_brand for group in groups)


def _with_overrides(keyword: PlannedKeyword, outline: Outline) -> PlannedKeyword:
    bid, paused = outline.overrides.bids.get(keyword.text), outline.overrides.paused.get(keyword.text)
    if bid is None and paused is None and not keyword.set_by_you:
        return keyword
    return replace(
        keyword,
        bid=keyword.bid if bid is None else bid,
        paused=keyword.paused if paused is None else paused,
        set_by_you=(*(() if bid is None else ("bid",)), *(() if paused is None else ("paused",))),
    )
