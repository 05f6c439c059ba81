"""A plan as a workbook for a client to edit. `editing.workbook` reads it back.

A hidden sheet holds the whole plan, so the workbook needs no other file beside it.
"""

import base64
import gzip
import io
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, get_args

from clickworth.campaign.export.explanations import bid_reason, keyword_origin, left_out_reason
from clickworth.campaign.options import OPTIONS, Answer, Strategy
from clickworth.campaign.plan import Plan
from clickworth.platforms import limits
from clickworth.platforms.money import decimals

Cells = Sequence[str | float | None]
DATA_SHEET = "Plan data"
# For each sheet, the columns that are read back with their widths, and then those that only inform.
SHEETS: dict[str, tuple[dict[str, int], dict[str, int]]] = {
    "Campaign": ({"Setting": 20, "Value": 52}, {"About": 100}),
    "Keywords": (
        {"Ad group": 30, "Keyword": 42, "Bid": 9, "Status": 10},
        {"Likely price": 13, "Searches a month": 18, "About": 90},
    ),
    "Ads": ({"Ad group": 30, "Type": 13, "Text": 90}, {"Most characters": 17}),
    "Assets": ({"Type": 10, "Text": 28, "Detail": 60, "Description 1": 36, "Description 2": 36}, {}),
    "Negatives": ({"Negative": 36, "Match": 9, "Use": 7}, {"About": 90}),
}
CHOICES = {
    ("Keywords", "Status"): ("Enabled", "Paused", "Left out"),
    ("Ads", "Type"): ("Headline", "Description", "Path", "Final URL"),
    ("Assets", "Type"): ("Sitelink", "Callout", "Snippet", "Call"),
    ("Negatives", "Match"): ("Phrase", "Exact", "Broad"),
    ("Negatives", "Use"): ("Yes", "No"),
}
SETTING_NAMES = {"Name": "name", "Locations": "location"} | {
    OPTIONS[name].label: name
    for name in (
        "budget", "brand_budget", "max_cpc", "bid_scale", "conversion_value", "conversion_rate", "bidding",
        "target_cpa", "target_roas", "political_ads",
    )
}  # fmt: skip
_CELL_LENGTH, _SPARE_ROWS = 30_000, 500
_HOW_TO_EDIT = "Change, add or delete rows on any sheet. Grey columns only inform. Amounts are in {}."


def plan_workbook(plan: Plan) -> bytes:
    """Write the workbook. The same plan always gives the same bytes."""
    import xlsxwriter

    buffer = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(buffer, options) as book:
        book.set_properties({"title": plan.name, "created": datetime(2000, 1, 1)})
        rows = (_campaign, _keywords, _ads, _assets, _negatives)
        for name, make in zip(SHEETS, rows, strict=True):
            _write_sheet(book, name, list(make(plan)), plan)
        packed = base64.b32encode(gzip.compress(plan.to_json().encode(), mtime=0)).decode().rstrip("=")
        data = book.add_worksheet(DATA_SHEET)
        data.write_column(
            0, 0, [packed[at : at + _CELL_LENGTH] for at in range(0, len(packed), _CELL_LENGTH)]
        )
        data.very_hidden()
    return buffer.getvalue()


def _write_sheet(book: Any, name: str, rows: Sequence[Cells], plan: Plan) -> None:
    sheet, (editable, informing) = book.add_worksheet(name), SHEETS[name]
    amount = f"{0:.{decimals(plan.currency)}f}"
    for place, (header, width) in enumerate((editable | informing).items()):
        # As text, "-20% This Week" can be typed without the spreadsheet taking it for a formula.
        form = amount if header in ("Bid", "Likely price") else "@" if header in editable else "General"
        style = {"num_format": "General" if header == "Value" else form, "align": "left"}
        colour = {} if header in editable else {"font_color": "#6b7280"}
        sheet.set_column(place, place, width, book.add_format(style | colour))
        sheet.write(0, place, header, book.add_format({"bold": True, "bottom": 1} | colour))
        if choices := CHOICES.get((name, header)):
            sheet.data_validation(
                1, place, len(rows) + _SPARE_ROWS, place, {"validate": "list", "source": list(choices)}
            )
    for number, row in enumerate(rows, 1):
        for place, cell in enumerate(row):
            if isinstance(cell, str):
                sheet.write_string(number, place, cell)
            elif cell is not None:
                sheet.write_number(number, place, cell)
    sheet.freeze_panes(1, 0)


def _campaign(plan: Plan) -> Iterator[Cells]:
    yield "Name", plan.name, _HOW_TO_EDIT.format(plan.currency)
    places = "; ".join(location.name for location in plan.area.locations)
    yield (
        "Locations",
        places,
        "Towns, regions, postcodes, countries or '15 miles around Norman, OK', with ; between.",
    )
    choices = {"bidding": get_args(Strategy), "political_ads": get_args(Answer)}
    for label, name in list(SETTING_NAMES.items())[2:]:
        about = f"One of: {', '.join(choices[name])}." if name in choices else OPTIONS[name].help
        yield label, getattr(plan, name), about


def _keywords(plan: Plan) -> Iterator[Cells]:
    for group in plan.all_groups:
        for k in group.keywords:
            status = "Left out" if k.left_out else "Paused" if k.paused else "Enabled"
            about = ". ".join(filter(None, [keyword_origin(k), left_out_reason(k) or bid_reason(k, plan)]))
            yield group.name, k.text, k.bid or None, status, k.cpc, k.volume, about


def _ads(plan: Plan) -> Iterator[Cells]:
    for group in plan.all_groups:
        yield from ((group.name, "Headline", text, limits.HEADLINE_WIDTH) for text in group.ad.headlines)
        yield from (
            (group.name, "Description", text, limits.DESCRIPTION_WIDTH) for text in group.ad.descriptions
        )
        yield from ((group.name, "Path", text, limits.PATH_WIDTH) for text in group.ad.paths)
        yield group.name, "Final URL", group.ad.final_url


def _assets(plan: Plan) -> Iterator[Cells]:
    assets = plan.assets
    yield from (("Sitelink", link.text, link.url, *link.lines) for link in assets.sitelinks)
    yield from (("Callout", text) for text in assets.callouts)
    if assets.snippet:
        yield "Snippet", assets.snippet.header, "; ".join(assets.snippet.values)
    if assets.call:
        yield "Call", assets.call.number, assets.call.country


def _negatives(plan: Plan) -> Iterator[Cells]:
    yield from ((n.text, n.match, "Yes", n.reason) for n in plan.negatives)
    for n in plan.lifted_negatives:
        yield (
            n.text,
            n.match,
            "Yes",
            f"Held back for as long as it blocks “{plan.conflicts.get(n.typed, 'a keyword')}”",
        )
    yield from ((n.text, n.match, "No", f"Suggested: {n.reason}") for n in plan.suggested_negatives)
