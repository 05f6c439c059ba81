import io

import openpyxl
import pytest

from clickworth import read_plan, write_plan
from clickworth.campaign.export.workbook import plan_workbook
from clickworth.errors import ClickworthError


def edited(plan, change):
    book = openpyxl.load_workbook(io.BytesIO(plan_workbook(plan)))
    change(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_workbook_that_was_only_saved_again_gives_its_plan(local_plan):
    assert read_plan(edited(local_plan, lambda book: None)).to_json() == local_plan.to_json()


def test_a_clients_edits_reach_the_import_files(cli, local_plan, rows, tmp_path):
    group = local_plan.groups[0]
    first, second, third, *_ = (keyword.text for keyword in local_plan.keywords)

    def change(book):
        book["Campaign"]["B3"] = "Eugene, OR; Salem, OR"
        book["Keywords"]["C2"], book["Keywords"]["D3"] = 4.5, "paused"
        book["Keywords"].delete_rows(4)
        book["Keywords"].append([group.name, " Swamp Cooler Repair "])
        book["Ads"]["C2"] = "-20% This Week"
        book["Assets"].append(["Callout", "-10% on Sundays"])
        book["Negatives"].append(["window"])

    write_plan(local_plan, tmp_path)
    (tmp_path / "plan.xlsx").write_bytes(edited(local_plan, change))
    assert cli("plan", "--from", tmp_path / "plan.xlsx", "-o", tmp_path).code == 0
    exported = rows((tmp_path / "google-ads.csv").read_bytes())
    keywords = {row["Keyword"]: row for row in exported if "Keyword" in row}
    assert (keywords[first]["Max CPC"], keywords[second]["Status"]) == ("4.50", "Paused")
    assert third not in keywords
    assert float(keywords["swamp cooler repair"]["Max CPC"]) > 1
    assert keywords["window"]["Criterion Type"] == "Campaign Negative Phrase"
    cells = {cell for row in exported for cell in row.values()}
    assert {"-20% This Week", "-10% on Sundays", "Salem, Oregon, United States"} <= cells


@pytest.mark.parametrize(
    ("sheet", "cell", "value", "message"),
    [
        ("Keywords", "C2", "lots", "is not a number"),
        ("Keywords", "C2", 450, "above the day's"),
        ("Keywords", "D2", "maybe", "not one of: Enabled, Paused, Left out"),
        ("Keywords", "B2", "ac repair!", "keyword 'ac repair!'"),
        ("Ads", "C2", "A Headline That Is Far Too Long to Run", "Shorten it to 30"),
        ("Ads", "C2", "@SUM(A1)", "formula"),
        ("Assets", "B2", "A Sitelink That Is Far Too Long", "1 to 25 characters"),
        ("Negatives", "A2", "repair", "would block the keyword"),
        ("Campaign", "B3", "Springfield", "could be several places"),
        ("Campaign", "B4", -5, "above 0"),
    ],
)
def test_a_mistake_is_named_by_its_sheet_and_cell(local_plan, sheet, cell, value, message):
    content = edited(local_plan, lambda book: book[sheet].__setitem__(cell, value))
    with pytest.raises(ClickworthError, match=f"{sheet}!{cell}: .*{message}"):
        read_plan(content)


@pytest.mark.parametrize(
    ("sheet", "message"), [("Plan data", "hidden sheet"), ("Ads", "needs a sheet 'Ads'")]
)
def test_a_deleted_sheet_is_named(local_plan, sheet, message):
    with pytest.raises(ClickworthError, match=message):
        read_plan(edited(local_plan, lambda book: book.remove(book[sheet])))
