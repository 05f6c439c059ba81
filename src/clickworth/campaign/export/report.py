"""A plan as a report for a client, and in a few lines for a terminal."""

import math
from collections import Counter
from collections.abc import Container
from functools import partial
from urllib.parse import urlsplit

from clickworth.campaign.budget.market import CLICK_RATE, PAID_SHARE
from clickworth.campaign.budget.pricing import OTHER_KEYWORDS
from clickworth.campaign.export import explanations
from clickworth.campaign.notes import notes_on
from clickworth.campaign.plan import AdGroup, ClickEstimate, Plan
from clickworth.platforms.money import written
from clickworth.prices import SOURCES
from clickworth.rendering.charts import Axis, Line, line_chart
from clickworth.rendering.html import render
from clickworth.text.counts import counted

_UNFOLDED_GROUPS = _SHOWN_GROUPS = 12
_SOURCES = SOURCES | {
    OTHER_KEYWORDS: "Predicted from this plan's other keywords, without your export. Rough."
}


def plan_report(plan: Plan) -> str:
    """Write the report. It is for a client, so it names no option."""
    lowest = min((min(keyword.low, keyword.bid) for keyword in plan.keywords), default=1)
    highest = max((max(keyword.high, keyword.bid) for keyword in plan.keywords), default=1)
    pages: dict[str, list[AdGroup]] = {}
    for group in plan.groups:
        pages.setdefault(group.ad.final_url, []).append(group)

    def position(amount: float) -> float:
        """In percent, on one logarithmic scale for all bars: a price's error is a ratio."""
        return round(3 + 94 * math.log(amount / lowest) / (math.log(highest / lowest) or 1), 1)

    return render(
        "campaign/export/templates/plan.html",
        plan=plan,
        notes=[note.text for note in notes_on(plan)],
        explain=explanations,
        campaign_of={group.name: campaign for campaign in plan.campaigns for group in campaign.groups},
        backing={line.text: line.backing for line in plan.pages.lines},
        role_of=partial(_role_of, plan, {plan.search_key(keyword.text) for keyword in plan.keywords}),
        pages=pages,
        is_folded=len(pages) > 1 and len(plan.groups) > _UNFOLDED_GROUPS,
        left_out=[keyword for group in plan.left_out for keyword in group.keywords],
        money=partial(written, currency=plan.currency),
        clicks=rough_count,
        position=position,
        host=lambda url: urlsplit(url).hostname,
        sources=[
            (s, n, _SOURCES.get(s, "")) for s, n in Counter(k.source for k in plan.keywords).most_common()
        ],
        click_rate=CLICK_RATE,
        paid_share=PAID_SHARE,
        proviso=proviso(plan),
        budget_chart=partial(_budget_chart, plan),
    )


def text_summary(plan: Plan) -> str:
    """Sum a plan up for a terminal."""
    if not plan.groups:
        return f"{plan.name}\n\nNothing new: the account has or excludes every keyword.\n"
    shown, outcome = plan.groups[:_SHOWN_GROUPS], plan.forecast.outcome
    name_width = max(len(group.name) for group in shown)
    lines = [plan.name, "", f"  {'Ad group':<{name_width}}  Keywords  Bids"]
    for group in shown:
        bids = sorted(keyword.bid for keyword in group.keywords)
        span = " to ".join(written(bid, plan.currency) for bid in dict.fromkeys([bids[0], bids[-1]]))
        lines.append(f"  {group.name:<{name_width}}  {len(bids):>8}  {span}")
    if len(plan.groups) > len(shown):
        lines.append(f"  and {len(plan.groups) - len(shown)} more")
    budget = f"{written(plan.budget, plan.currency)} {plan.currency}"
    clicks = f"{rough_count(outcome.low)} to {rough_count(outcome.high)} clicks"
    lines += ["", f"{explanations.strategy_name(plan)}. {_assets_summary(plan)}"]
    lines += [f"Budget {budget} a day: {clicks}, {proviso(plan)}."]
    if plan.brand_budget:
        lines += [f"Of that, {written(plan.brand_budget, plan.currency)} is for the brand's own campaign."]
    return "\n".join([*lines, ""])


def _assets_summary(plan: Plan) -> str:
    assets = plan.assets
    counts = {
        "sitelink": len(assets.sitelinks),
        "callout": len(assets.callouts),
        "negative": len(plan.negatives),
    }
    return f"{', '.join(counted(count, name) for name, count in counts.items())}."


def _role_of(plan: Plan, keys: Container[object], search: str) -> str:
    if plan.search_key(search) in keys:
        return "keyword"
    return "negative" if any(negative.text == search for negative in plan.negatives) else "no"


def _budget_chart(plan: Plan) -> str:
    curve = (ClickEstimate(0), *plan.forecast.curve)
    edges = [(p.budget, p.high) for p in reversed(curve)] + [(p.budget, p.low) for p in curve]
    lines = [
        Line("Likely clicks", [(p.budget, p.clicks) for p in curve]),
        Line("This budget", [(plan.budget, 0), (plan.budget, plan.forecast.outcome.high)]),
        Line("80% range", edges, is_reference=True),
    ]
    return line_chart(
        lines, Axis(f"Daily budget, {plan.currency}", "{:,.10g}"), Axis("Clicks a day", "{:,.10g}")
    )


def proviso(plan: Plan) -> str:
    """Say what the forecast of clicks rests on, in words that follow the figure."""
    forecast = plan.forecast
    if all(keyword.paused for keyword in plan.keywords):
        return "as every keyword is paused"
    if not forecast.curve:
        return "if enough people search"
    spend = f"{written(forecast.outcome.spend, plan.currency)} {plan.currency}"
    return f"for about {spend}, on the keywords with known volumes ({forecast.keywords_with_volume})"


def rough_count(count: float) -> str:
    """Write a count with no more digits than a forecast deserves."""
    return f"{count:.1f}" if count < 3 else f"{float(f'{count:.2g}'):,.0f}"
