import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from clickworth import plan_campaign, write_plan
from clickworth.campaign.export.google import google_ads_csv
from clickworth.campaign.export.microsoft import microsoft_ads_csv
from clickworth.campaign.export.report import plan_report
from clickworth.errors import ClickworthError
from clickworth.storage.folders import write_folder


def test_googles_campaign_is_safe_to_import(desk_plan, rows):
    campaign, location, *rest = rows(google_ads_csv(desk_plan))
    assert campaign == {
        "Campaign": desk_plan.name,
        "Campaign Type": "Search",
        "Campaign Status": "Paused",
        "Networks": "Google Search",
        "Budget": "36.00",
        "Budget type": "Daily",
        "Bid Strategy Type": "Manual CPC",
        "Languages": "en",
        "Targeting method": "Location of presence",
        "EU political ads": "Doesn't have EU political ads",
        "Broad match keywords": "Off",
        "AI Max": "Disabled",
        "Text customization": "Disabled",
        "Final URL expansion": "Disabled",
    }
    assert (location["Location"], location["Location ID"]) == ("United States", "2840")
    bids = {
        (r["Keyword"], r["Criterion Type"]): float(r["Max CPC"])
        for r in rest
        if {"Keyword", "Ad Group"} <= set(r)
    }
    assert bids == {(k.text, match): k.bid for k in desk_plan.keywords for match in ("Phrase", "Exact")}
    assert [r["Ad Group"] for r in rest if "Headline 3" in r] == [group.name for group in desk_plan.groups]


def test_microsofts_records_follow_their_parents(desk_plan, rows):
    version, campaign, *rest = rows(microsoft_ads_csv(desk_plan))
    assert version == {"Type": "Format Version", "Name": "6.0"}
    assert (campaign["Status"], campaign["Language"], campaign["Budget"]) == ("Paused", "English", "36.00")
    assert [row["Target"] for row in rest[:2]] == ["190", "PeopleIn"]
    kinds = {campaign["Id"]: "Campaign"}
    for row in rest:
        if row["Type"] == "Campaign" or "Extension" in row["Type"]:
            kinds[row["Id"]] = row["Type"]
            continue
        is_campaigns = row["Type"].startswith("Campaign") or row["Type"] == "Ad Group"
        assert kinds[row["Parent Id"]] == ("Campaign" if is_campaigns else "Ad Group")
        kinds[row.get("Id")] = row["Type"]
    ads = [json.loads(row["Headline"]) for row in rest if row["Type"] == "Responsive Search Ad"]
    assert ads == [[{"text": text} for text in group.ad.headlines] for group in desk_plan.groups]


def test_the_report_is_offline_and_text_stays_text(desk_plan):
    report = plan_report(replace(desk_plan, name="<script>alert(1)</script>"))
    assert "&lt;script&gt;alert(1)" in report
    assert not re.search(r"<script|<link|<img|src=|url\(", report)
    assert report.count('class="bar"') == len(desk_plan.keywords)


def test_a_plan_replaces_an_earlier_one_and_leaves_other_files(desk_plan, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_plan(desk_plan, tmp_path)
    write_plan(replace(desk_plan, budget=99), tmp_path)
    saved = json.loads((tmp_path / "plan.json").read_bytes())
    assert (saved["format"], saved["version"], saved["budget"]) == ("clickworth/plan", 2, 99)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("after_a_plan", [False, True])
def test_the_users_own_or_edited_file_is_never_overwritten(desk_plan, tmp_path, after_a_plan):
    if after_a_plan:
        write_plan(desk_plan, tmp_path)
    (tmp_path / "keywords.csv").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ClickworthError, match=r"keywords\.csv is not clickworth's"):
        write_plan(replace(desk_plan, budget=99), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_folder_that_cannot_be_looked_into_is_named(desk_plan, tmp_path):
    with pytest.raises(ClickworthError, match="Cannot"):
        write_plan(desk_plan, tmp_path / ("x" * 300))


def test_simultaneous_writers_leave_one_whole_set_of_files(tmp_path):
    names = ["plan.json", *(f"{number}.csv" for number in range(6))]

    def write(number):
        write_folder(tmp_path, {name: f"{number}".encode() for name in names})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(8)))
    assert len({(tmp_path / name).read_bytes() for name in names}) == 1


def test_the_report_explains_each_row_and_names_no_option(desks):
    plan = plan_campaign(desks, max_cpc=1.5, include="desk mat")
    report = html.unescape(plan_report(plan))
    capped = [keyword for keyword in plan.keywords if keyword.limited_by == "max_cpc"]
    assert report.count("Held to the highest bid, 1.50") == len(capped) > 0
    assert report.count("Added by you") == 1
    assert report.count(f"Leads to {plan.landing_page}") == len(plan.groups)
    assert not re.search(r"--[a-z]|`", report.partition("</style>")[2].replace("var(--", ""))


def test_a_page_that_got_no_group_is_named(desks, heating):
    plan = plan_campaign([desks, heating], max_keywords=1, location="Oregon")
    (skipped,) = plan.pages.without_group
    assert f"No ad group leads to {skipped.url!r}" in html.unescape(plan_report(plan))
