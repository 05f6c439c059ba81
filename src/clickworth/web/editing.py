"""A kept plan: shown, edited and exported. This runs in the background process."""

from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import msgspec

from clickworth.campaign.ads.assets import Assets
from clickworth.campaign.budget.pricing import PlanPrices
from clickworth.campaign.editing.edits import Edit
from clickworth.campaign.editing.saved import edit_plan, read_plan
from clickworth.campaign.export.explanations import bid_reason, keyword_origin, left_out_reason, strategy_name
from clickworth.campaign.export.folder import plan_files
from clickworth.campaign.export.report import proviso, rough_count
from clickworth.campaign.plan import SETTINGS, Ad, AdGroup, Plan
from clickworth.campaign.targeting.places import ASKED
from clickworth.errors import ClickworthError
from clickworth.platforms import limits
from clickworth.platforms.display import USERS_FILE
from clickworth.platforms.money import decimals
from clickworth.prices import PriceModel, read_prices
from clickworth.storage import write_atomically
from clickworth.web.choices import standing_lists, with_place_reason
from clickworth.web.errors import Conflict, NotFound
from clickworth.web.forms import PlanForm
from clickworth.web.jobs import Job
from clickworth.web.limits import SHOWN_ROWS
from clickworth.web.pasted import first_text_column
from clickworth.web.plan_forms import AdText, Group, PlanEdit, PlanView, ShownNegative, TextLimit
from clickworth.web.store import JobStore

_AD_LIMITS = {
    "headlines": TextLimit(
        fewest=limits.MIN_HEADLINES, most=limits.MAX_HEADLINES, width=limits.HEADLINE_WIDTH
    ),
    "descriptions": TextLimit(
        fewest=limits.MIN_DESCRIPTIONS, most=limits.MAX_DESCRIPTIONS, width=limits.DESCRIPTION_WIDTH
    ),
    "paths": TextLimit(fewest=0, most=limits.MAX_PATHS, width=limits.PATH_WIDTH),
}


def view(job: Job) -> bytes:
    with job.lock("edit"):
        return _view(job, *_load(job))


def edit(job: Job, change: PlanEdit) -> bytes:
    with job.lock("edit"):
        plan, revision = _load(job)
        plan = with_place_reason(plan, ASKED) if change.location else plan
        ads = {name: _ad(new.ad) for name, new in change.ads.items()}
        assets = msgspec.convert(change.assets.model_dump(), Assets) if change.assets else None
        add = {name: first_text_column(texts) for name, texts in change.add.items()}
        edit = Edit(**change.model_dump(exclude={"ads", "assets", "add"}), ads=ads, assets=assets, add=add)
        edited = edit_plan(plan, edit, prices=_prices(job, plan.prices.currency) if change.add else None)
        _refuse_clashes(plan, edited, change)
        save(job, edited, revision + 1)
        return _view(job, edited, revision + 1)


def export(job: Job, name: str) -> bytes:
    plan = current_plan(job)
    if not plan.keywords and name.endswith("-ads.csv"):
        raise ClickworthError("No keyword is ticked, so there is nothing to import. Tick or add some.")
    if name not in (files := plan_files(plan)):
        raise NotFound(f"A plan has no such file. It has: {', '.join(files)}.")
    return files[name]()


def save(job: Job, plan: Plan, revision: int) -> None:
    # The number first: if the plan then fails to follow, no two plans share one.
    write_atomically(job.folder / "revision", b"%d" % revision)
    write_atomically(job.folder / "plan.json", plan.to_json().encode())


def current_plan(job: Job) -> Plan:
    """Give the plan with every edit so far."""
    with job.lock("edit"):
        return _load(job)[0]


def plan_form(job: Job) -> PlanForm:
    """Give the form that the plan was made from."""
    return PlanForm.model_validate(job.record().request)


def _load(job: Job) -> tuple[Plan, int]:
    try:
        plan, revision = ((job.folder / name).read_bytes() for name in ("plan.json", "revision"))
    except FileNotFoundError as error:
        raise NotFound("There is no such plan. It may have been deleted: make a new one.") from error
    return _with_users(read_plan(plan), job.folder / USERS_FILE), int(revision)


def _with_users(plan: Plan, users: Path) -> Plan:
    """plan.json holds no personal data, so an audience's ids lie beside it."""
    if plan.audience and users.exists():
        return replace(plan, audience=replace(plan.audience, users_csv=users.read_bytes()))
    return plan


def _ad(text: AdText) -> Ad:
    return Ad(tuple(text.headlines), tuple(text.descriptions), tuple(text.paths), text.final_url)


def _refuse_clashes(plan: Plan, edited: Plan, change: PlanEdit) -> None:
    """Other edits merge, but an ad is replaced whole, and that must not undo another tab's work unseen."""
    after = {group.name: group.ad for group in edited.all_groups}
    for group in plan.all_groups:
        was = change.ads[group.name].was if group.name in change.ads else None
        if was and group.ad not in (_ad(was), after.get(group.name)):
            raise Conflict(f"The ad of {group.name!r} was changed elsewhere while you were editing it.")


@lru_cache(maxsize=2)
def _prices(job: Job, currency: str) -> PlanPrices | None:
    """The model that the plan's job fitted, with the export's search volumes."""
    form, saved = plan_form(job), job.folder / "prices"
    if not form.prices:
        return None
    files = [JobStore(job.data).uploads.path(id) for id in form.prices]
    export = read_prices(files, columns=form.columns, currency=currency)
    return PlanPrices(PriceModel.load(saved) if saved.exists() else PriceModel.shipped(), export)


def _group(group: AdGroup, plan: Plan) -> Group:
    keywords = [
        asdict(k)
        | {"is_in_account": k.left_out == "in_account", "came_from": keyword_origin(k)}
        | {"reason": left_out_reason(k) or bid_reason(k, plan)}
        for k in group.keywords
    ]
    return Group(name=group.name, keywords=keywords, ad=asdict(group.ad), is_brand=group.is_brand)


def _negatives(plan: Plan) -> list[ShownNegative]:
    states = {
        "imported": plan.negatives,
        "held back": plan.lifted_negatives,
        "suggested": plan.suggested_negatives,
    }
    return [
        ShownNegative(text=n.typed, reason=n.reason, state=state, blocks=plan.conflicts.get(n.typed))
        for state, negatives in states.items()
        for n in negatives
    ]


def _view(job: Job, plan: Plan, revision: int) -> bytes:
    clicks = plan.forecast.outcome
    in_use = {text for group in plan.all_groups for text in (*group.ad.headlines, *group.ad.descriptions)}
    shown = PlanView(
        revision=revision,
        name=plan.name,
        currency=plan.currency,
        decimals=decimals(plan.currency),
        budget=plan.budget,
        groups=[_group(group, plan) for group in plan.all_groups],
        settings={name: getattr(plan, name) for name in SETTINGS},
        own_settings=[name for name in SETTINGS if getattr(plan.overrides, name) is not None],
        lists=standing_lists(plan_form(job), plan),
        strategy=strategy_name(plan),
        locations=[location.name for location in plan.area.locations],
        own_locations=plan.location.reason == ASKED,
        backing={line.text: list(line.backing) for line in plan.pages.lines if line.text in in_use},
        dropped=[asdict(each) for each in plan.pages.dropped[:SHOWN_ROWS]],
        negatives=_negatives(plan),
        assets=asdict(plan.assets),
        clicks=f"{rough_count(clicks.low)}–{rough_count(clicks.high)}",
        proviso=proviso(plan),
        notes=list(plan.notes),
        ad_limits=_AD_LIMITS,
        files=list(plan_files(plan)),
    )
    return shown.model_dump_json().encode()
