"""Keeping a plan and the form that makes it again in step, so that no unseen choice beats a visible one."""

from dataclasses import replace
from typing import Any

from clickworth.campaign.options import phrases
from clickworth.campaign.plan import EXCLUDED, SETTINGS, AdGroup, Negative, Plan
from clickworth.platforms.limits import keyword_text, negative_text
from clickworth.web.forms import PlanForm

_PARTS = {"existing": "account", "visitor_model": "conversions", "audience": "audience"}


def standing_lists(made_from: PlanForm, plan: Plan) -> dict[str, list[str]]:
    """Give the form's lists of phrases, without those that have since been deleted from the plan."""
    own = plan.overrides
    return {
        "include": [p for p in phrases(made_from.include) if keyword_text(p) not in own.deleted],
        "exclude": [p for p in phrases(made_from.exclude) if negative_text(p) not in own.deleted_negatives],
    }


def emptied(form: PlanForm) -> set[str]:
    """Name the fields that were sent empty, as opposed to left out."""
    return {name for name, value in form if name in form.model_fields_set and value in (None, [])}


def without_withdrawn(plan: Plan, made_from: PlanForm, form: PlanForm) -> Plan:
    """Forget the choices that the new form takes back, which planning again would otherwise repeat."""

    def taken_out(name: str) -> set[str]:
        is_sent = name in form.model_fields_set
        return {*phrases(getattr(made_from, name))} - {*phrases(getattr(form, name))} if is_sent else set()

    cleared = emptied(form)
    own: dict[str, Any] = dict.fromkeys(cleared & {*SETTINGS, "brand", "max_keywords"})
    unblocked = set(map(negative_text, taken_out("block_anyway")))
    own["block_anyway"] = tuple(text for text in plan.overrides.block_anyway if text not in unblocked)
    changes: dict[str, Any] = dict.fromkeys(_PARTS[name] for name in cleared & _PARTS.keys())
    plan = with_place_reason(plan, "") if "location" in cleared else plan
    allowed = set(map(negative_text, taken_out("exclude")))
    optional = set(map(keyword_text, taken_out("include")))
    return replace(
        plan,
        overrides=replace(plan.overrides, **own),
        negatives=_without(allowed, plan.negatives),
        lifted_negatives=_without(allowed, plan.lifted_negatives),
        groups=tuple(_left_to_the_page(optional, group) for group in plan.groups),
        **changes,
    )


def with_place_reason(plan: Plan, reason: str) -> Plan:
    """Say why the plan has its places. Only those that were asked for are kept when it is made again."""
    places = tuple(replace(place, reason=reason) for place in plan.area.locations)
    return replace(plan, area=replace(plan.area, locations=places))


def _without(texts: set[str], negatives: tuple[Negative, ...]) -> tuple[Negative, ...]:
    return tuple(n for n in negatives if not (n.reason == EXCLUDED and n.typed in texts))


def _left_to_the_page(texts: set[str], group: AdGroup) -> AdGroup:
    keywords = tuple(replace(k, origin="page") if k.text in texts else k for k in group.keywords)
    return replace(group, keywords=keywords)
