"""The `plan` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from clickworth.campaign.options import BIDDER_OPTIONS, OPTIONS, BidderSettings
from clickworth.cli.common import ColumnOption, column_overrides, note, printable
from clickworth.cli.options import with_flags
from clickworth.errors import ClickworthError, Message

app = typer.Typer()


@app.command()
@with_flags(OPTIONS | BIDDER_OPTIONS)
def plan(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the plan's files.")
    ],
    pages: Annotated[
        list[str] | None, typer.Argument(metavar="PAGE...", help="URLs, saved pages, folders or tables.")
    ] = None,
    saved: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="PLAN",
            help="Go on from a plan.json or plan.xlsx, and keep its edits. With pages, plan those afresh.",
            rich_help_panel="Sources",
        ),
    ] = None,
    column: ColumnOption = None,
    **flags: Any,
) -> None:
    """From landing pages to a priced search campaign: a report, and files to import."""
    from clickworth.campaign.export.folder import check_plan_folder, write_plan
    from clickworth.campaign.export.report import text_summary
    from clickworth.campaign.notes import notes_on

    options = {name: flags[name] for name in OPTIONS if flags[name] not in (None, [])}
    options |= {"columns": column_overrides(column), "bidder": _bidder(*map(flags.get, BIDDER_OPTIONS))}
    inputs = [Path(file) for name in ("existing", "prices") for file in options.get(name, ())]
    if saved is None:
        from clickworth.campaign.pipeline import plan_campaign

        if not pages:
            raise ClickworthError("Give the pages to plan, or a saved plan with --from.")
        check_plan_folder(output, inputs=inputs)
        planned = plan_campaign(pages, **options)
    else:
        from clickworth.campaign.editing.saved import plan_file, revise_plan

        saved = plan_file(saved)
        check_plan_folder(output, saved, inputs)
        planned = revise_plan(saved, pages=pages or None, **options)
    write_plan(planned, output, read_from=saved)
    print(printable(text_summary(planned)), flush=True)
    for each in notes_on(planned):
        note(Message("Note: {message}", message=each.message))
    if saved and "existing" not in options:
        note(
            "Imported it before? These files would pause it and reset its bids. To only add, give --existing."
        )
    note(f"Open {output / 'report.html'}. The files to import are beside it.")


def _bidder(budget: Any, creatives: Any, public_url: Any, max_cpm: Any) -> BidderSettings | None:
    if budget is None and max_cpm is None and not (creatives or public_url):
        return None
    return BidderSettings(budget or 0, tuple(creatives or ()), public_url or "", max_cpm)
