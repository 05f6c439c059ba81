"""The `review` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from clickworth.cli.common import ColumnOption, column_overrides, note, printable
from clickworth.cli.options import with_flags
from clickworth.review.options import OPTIONS

app = typer.Typer()


@app.command()
@with_flags(OPTIONS)
def review(
    reports: Annotated[
        list[Path],
        typer.Argument(
            metavar="REPORT...", help="Search-term, keyword and negative reports, or Editor exports."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the review's files.")
    ],
    column: ColumnOption = None,
    **options: Any,
) -> None:
    """From a running account's reports to what to cut, add and bid: a report, and files to import."""
    from clickworth.review.files import check_review_folder, write_review
    from clickworth.review.pipeline import review_account

    check_review_folder(output, reports)
    reviewed = review_account(reports, columns=column_overrides(column), **options)
    write_review(reviewed, output)
    print(printable(reviewed.summary), flush=True)
    for text in reviewed.notes:
        note(f"Note: {text}")
    note(f"Open {output / 'report.html'}. The files to import are beside it.")
