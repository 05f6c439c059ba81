"""The `plan` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from clickworth.cli.common import ColumnOption, column_overrides, note, printable
from clickworth.errors import ClickworthError

app = typer.Typer()
_OF_PAGES = (
    "crawl final_url location microsoft_location_id brand headline_model include exclude max_keywords "
    "currency exchange_rate"
).split()
"""The options that shape a plan as it is made from pages, and mean nothing to a saved one."""


def _option(panel: str, text: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


@app.command()
def plan(
    context: typer.Context,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the plan's files.")
    ],
    pages: Annotated[
        list[str] | None, typer.Argument(metavar="PAGE...", help="URLs, saved pages, folders or tables.")
    ] = None,
    crawl: Annotated[int | None, _option("Sources", "Plan up to this many pages of the site.", "N")] = None,
    saved: Annotated[
        Path | None,
        _option("Sources", "Export a saved or edited plan again, instead of pages.", "PLAN.json", "--from"),
    ] = None,
    existing: Annotated[
        list[Path] | None,
        _option("Sources", "Your account's export: propose only what is new. Repeatable.", "TABLE"),
    ] = None,
    final_url: Annotated[
        str | None, _option("Campaign", "Where the ads lead, or the live address of a crawled copy.", "URL")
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
    max_keywords: Annotated[
        int | None, _option("Keywords", "The most in the plan. Default: 50, or 8 a crawled page.", "N")
    ] = None,
    prices: Annotated[
        list[str] | None, _option("Money", "Your keyword export or price model. Repeatable.", "TABLE")
    ] = None,
    budget: Annotated[float | None, _option("Money", "A day. Default: about ten clicks.", "N")] = None,
    max_cpc: Annotated[
        float | None,
        _option("Money", "The highest bid. Default: 3 times the median, at most 1/4 of the budget.", "N"),
    ] = None,
    bid_scale: Annotated[
        float | None, _option("Money", "Bid this many times the likely price. Default: 1.", "N")
    ] = None,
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
    visitor_model: Annotated[
        Path | None, _option("Money", "Supplies the conversion rate and value that you do not.", "MODEL")
    ] = None,
    audience: Annotated[Path | None, _option("Display", "Add placements and an audience.", "INDEX")] = None,
    audience_size: Annotated[str | None, _option("Display", "A count, or a share. Default: 5%.", "N")] = None,
    opt_out: Annotated[
        list[Path] | None, _option("Display", "Users to leave out of it. Repeatable.", "TABLE")
    ] = None,
    bidder_budget: Annotated[
        float | None, _option("Display", "Write bidder.toml, to spend this a day as well as --budget.", "N")
    ] = None,
    creative: Annotated[list[str] | None, _option("Display", "Your banner. Repeatable.", "WxH=URL")] = None,
    public_url: Annotated[str | None, _option("Display", "Where exchanges reach your server.", "URL")] = None,
    max_cpm: Annotated[
        float | None, _option("Display", "The most for 1,000 impressions. Default: one click's worth.", "N")
    ] = None,
    column: ColumnOption = None,
) -> None:
    """From landing pages to a priced search campaign: a report, and files to import."""
    from clickworth.campaign.export.folder import check_plan_folder, write_plan
    from clickworth.campaign.export.report import text_summary
    from clickworth.campaign.plan import BidderSettings

    bidder = None
    if bidder_budget is not None or creative or public_url or max_cpm is not None:
        bidder = BidderSettings(bidder_budget or 0, tuple(creative or ()), public_url or "", max_cpm)
    options: dict[str, Any] = {
        "prices": prices or None,
        "budget": budget,
        "max_cpc": max_cpc,
        "conversion_value": conversion_value,
        "conversion_rate": conversion_rate,
        "columns": column_overrides(column),
        "existing": existing or None,
        "visitor_model": visitor_model,
        "audience": audience,
        "audience_size": audience_size,
        "opt_out": opt_out or None,
        "bidder": bidder,
    } | ({} if bid_scale is None else {"bid_scale": bid_scale})
    of_pages = {name: value for name in _OF_PAGES if (value := context.params[name]) not in (None, (), [])}
    if saved is None:
        from clickworth.campaign.pipeline import plan_campaign

        if not pages:
            raise ClickworthError("Give the pages to plan, or a saved plan with --from.")
        check_plan_folder(output, inputs=existing or ())
        planned = plan_campaign(pages, **options, **of_pages)
    else:
        from clickworth.campaign.editing.saved import plan_file, revise_plan

        if pages or of_pages:
            given = "pages" if pages else f"--{next(iter(of_pages)).replace('_', '-')}"
            raise ClickworthError(f"--from takes no {given}. Edit the plan's file, or plan the pages again.")
        saved = plan_file(saved)
        check_plan_folder(output, saved, existing or ())
        planned = revise_plan(saved, **options)
    write_plan(planned, output, read_from=saved)
    print(printable(text_summary(planned)), flush=True)
    for text in planned.notes:
        note(f"Note: {text}")
    if saved and not existing:
        note(
            "Imported it before? These files would pause it and reset its bids. To only add, give --existing."
        )
    note(f"Open {output / 'report.html'}. The files to import are beside it.")
