"""The `plan` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clickworth.cli.common import ColumnOption, column_overrides, note, printable

if TYPE_CHECKING:
    from clickworth.campaign.plan import Plan

app = typer.Typer()
_SHOWN_GROUPS = 12


def _option(panel: str, text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel)


@app.command()
def plan(
    pages: Annotated[
        list[str], typer.Argument(metavar="PAGE...", help="URLs, saved pages, folders or tables.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the plan's files.")
    ],
    final_url: Annotated[
        str | None, _option("Campaign", "Where the ads lead, if not the page's own address.", "URL")
    ] = None,
    location: Annotated[
        str | None, _option("Campaign", "A country, or 'Town, State, Country'.", "PLACE")
    ] = None,
    microsoft_location_id: Annotated[
        int | None, _option("Campaign", "Microsoft's number for that place.", "N")
    ] = None,
    brand: Annotated[
        str | None, _option("Campaign", "Your brand, if not the one found on the page.", "NAME")
    ] = None,
    headline_model: Annotated[
        Path | None, _option("Campaign", "Your own model, to help pick headlines.", "MODEL")
    ] = None,
    include: Annotated[
        list[str] | None, _option("Keywords", "Always bid on this. Repeatable.", "PHRASE")
    ] = None,
    exclude: Annotated[
        list[str] | None, _option("Keywords", "Never bid on this. Repeatable.", "PHRASE")
    ] = None,
    max_keywords: Annotated[int, _option("Keywords", "The most keywords in the plan.", "N")] = 50,
    prices: Annotated[
        list[str] | None, _option("Money", "Your keyword export or price model. Repeatable.", "TABLE")
    ] = None,
    budget: Annotated[float | None, _option("Money", "A day. Default: about ten clicks.", "N")] = None,
    max_cpc: Annotated[
        float | None,
        _option("Money", "The highest bid. Default: 3 times the median, at most 1/4 of the budget.", "N"),
    ] = None,
    bid_scale: Annotated[float, _option("Money", "Bid this many times the likely price.", "N")] = 1.0,
    conversion_value: Annotated[float | None, _option("Money", "What you earn on a conversion.", "N")] = None,
    conversion_rate: Annotated[
        float | None, _option("Money", "The share of clicks that convert, such as 0.02.", "N")
    ] = None,
    currency: Annotated[
        str | None, _option("Money", "Your account's currency. Needs your prices or a rate.", "CODE")
    ] = None,
    exchange_rate: Annotated[
        float | None, _option("Money", "Units of that currency to one of the prices'.", "N")
    ] = None,
    column: ColumnOption = None,
) -> None:
    """From landing pages to a priced search campaign: a report, and files to import."""
    from clickworth.report.folder import check_folder
    from clickworth.report.plan import PLAN_FILES, write_plan
    from clickworth.workflows.plan import plan_campaign

    check_folder(output, PLAN_FILES)
    planned = plan_campaign(
        pages,
        prices=prices or None,
        budget=budget,
        final_url=final_url,
        location=location,
        microsoft_location_id=microsoft_location_id,
        brand=brand,
        include=include or (),
        exclude=exclude or (),
        max_keywords=max_keywords,
        max_cpc=max_cpc,
        bid_scale=bid_scale,
        conversion_value=conversion_value,
        conversion_rate=conversion_rate,
        currency=currency,
        exchange_rate=exchange_rate,
        headline_model=headline_model,
        columns=column_overrides(column),
    )
    write_plan(planned, output)
    print(printable(_summary(planned)), flush=True)
    for text in planned.notes:
        note(f"Note: {text}")
    note(f"Open {output / 'report.html'}. The files to import are beside it.")


def _summary(plan: "Plan") -> str:
    from clickworth.campaign.money import written
    from clickworth.report.plan import proviso, rough_count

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
    return "\n".join([*lines, "", f"Budget {budget} a day: {clicks}, {proviso(plan)}.", ""])
