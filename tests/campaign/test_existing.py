import json
from dataclasses import replace

import pytest

from clickworth import Edit, edit_plan, plan_campaign, revise_plan, write_plan
from clickworth.campaign.build import build_plan
from clickworth.campaign.export.explanations import left_out_reason
from clickworth.campaign.export.google import google_ads_csv
from clickworth.campaign.export.microsoft import microsoft_ads_csv
from clickworth.campaign.plan import Negative, map_keywords
from clickworth.errors import ClickworthError

# One synthetic account in each layout. It bids on wood desks, excludes bamboo, and has removed the rest.
EDITOR = """\
Campaign\tBudget\tAd Group\tKeyword\tCriterion Type\tCampaign Status\tAd Group Status\tStatus
Desks\t30.00\t\t\t\tEnabled\t\t
Desks\t\tWood\t\t\tEnabled\tEnabled\t
Desks\t\tWood\tWood Standing Desks\tExact\tEnabled\tEnabled\tPaused
Desks\t\tWood\tcorner standing desk\tPhrase\tEnabled\tEnabled\tRemoved
Desks\t\t\tbamboo\tCampaign Negative Phrase\tEnabled\t\tEnabled
Desks\t\t\tsmall\tCampaign Negative Broad\tEnabled\t\tRemoved
Old\t\t\t\t\tRemoved\t\t
Old\t\tAll\telectric standing desk\tBroad\t\t\tEnabled
"""
REPORT = '''\
Search keyword report
All time
Keyword status,Keyword,Match type,Campaign,Ad group,Status,Campaign status,Clicks
Paused,[Wood Standing Desks],Exact match,Desks,Wood,Paused,Enabled,"1,200"
Removed,"""corner standing desk""",Phrase match,Desks,Wood,Removed,Enabled,3
Enabled,+electric +standing +desk,Broad match,Old,All,Not eligible,Removed,0
,Total: Account,,,,,,"1,203"
'''
NEGATIVE_REPORT = """\
Negative keyword report
All time
Negative keyword,Keyword or list,Campaign,Ad group,Level,Match type
bamboo,Keyword,Desks, --,Campaign,Phrase match
small,List,Desks, --,Campaign, --
"""
BULK = """\
Type,Status,Id,Parent Id,Campaign,Ad Group,Keyword,Match Type,Name
Format Version,,,,,,,,6.0
Campaign,Active,1,9,Desks,,,,
Campaign,Deleted,2,9,Old,,,,
Ad Group,Active,11,1,,Wood,,,
Ad Group,Active,21,2,,All,,,
Keyword,Paused,111,11,,,Wood Standing Desks,Exact,
Keyword,Deleted,112,11,,,corner standing desk,Phrase,
Keyword,Active,211,21,,,electric standing desk,Broad,
Shared Negative Keyword,Active,5,77,,,bamboo,Phrase,
Campaign Negative Keyword,Deleted,6,1,,,small,Phrase,
"""
ACCOUNT = ("campaign", "ad group", "keyword", "criterion type")


@pytest.fixture(scope="module")
def desk_plan(desks):
    """With one keyword for each word that the accounts name, whatever the keyword model would choose."""
    words = ("wood", "bamboo", "corner")
    wanted = [f"{word} standing desk" for word in words]
    plan = plan_campaign(desks, budget=40, include=wanted)
    others = [k.text for k in plan.keywords if k.text not in wanted and any(word in k.text for word in words)]
    outline = edit_plan(plan, Edit(delete=others)).outline()
    return build_plan(map_keywords(outline, lambda keyword: replace(keyword, origin="page")))


@pytest.fixture
def against(desk_plan):
    def run(*account, plan=desk_plan):
        table = [dict(zip(ACCOUNT, row, strict=True)) for row in account]
        return revise_plan(plan.to_json().encode(), existing=table)

    return run


def left_out(plan):
    return {keyword.text: left_out_reason(keyword) for group in plan.left_out for keyword in group.keywords}


@pytest.mark.parametrize("texts", [[EDITOR], [REPORT, NEGATIVE_REPORT], [BULK]])
def test_each_layout_leaves_out_the_same(desk_plan, tmp_path, texts):
    files = [tmp_path / f"{number}.csv" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text, "utf-16" if "\t" in text else "utf-8-sig")
    plan = revise_plan(desk_plan.to_json().encode(), existing=files)
    assert left_out(plan) == {
        "wood standing desk": "Already in the account as “wood standing desks”",
        "bamboo standing desk": "Blocked by the account's negative “bamboo”",
    }
    assert [(k.text, k.limited_by) for k in plan.keywords if k.paused] == [
        ("corner standing desk", "removed")
    ]
    assert ("bamboo", "excluded in your account") in [(n.text, n.reason) for n in plan.negatives]
    assert "'wood standing desk'" in plan.notes[0]


@pytest.mark.parametrize("name", ["google-ads.csv", "microsoft-ads.csv"])
def test_against_its_own_import_file_a_plan_proposes_nothing(cli, desks, rows, tmp_path, name):
    desk_plan = plan_campaign(desks, budget=40)
    write_plan(desk_plan, tmp_path / "old")
    done = cli("plan", desks, "--existing", tmp_path / "old" / name, "-o", tmp_path / "new")
    assert (done.code, "Nothing new" in done.out) == (0, True)
    assert rows((tmp_path / "new/google-ads.csv").read_bytes()) == []
    assert len(rows((tmp_path / "new/microsoft-ads.csv").read_bytes())) == 1
    assert "Already in the account" in (tmp_path / "new/report.html").read_text("utf-8")
    assert cli("plan", desks, "--existing", tmp_path / "old" / name, "-o", tmp_path / "old").code == 2


def test_additions_to_a_running_campaign_overwrite_nothing_and_arrive_paused(desk_plan, rows, tmp_path):
    write_plan(desk_plan, tmp_path)
    group = desk_plan.groups[0].name
    longer = edit_plan(desk_plan, Edit(add={group: ["oak desk"], "Mats": ["desk mat"]}, budget=500))
    plan = revise_plan(longer.to_json().encode(), existing=tmp_path / "google-ads.csv")
    assert [
        (r["Ad Group"], r.get("Keyword"), r.get("Ad Group Status") or r["Status"])
        for r in rows(google_ads_csv(plan))
    ] == [
        *[(group, "oak desk", "Paused")] * 2,
        ("Mats", None, "Paused"),
        *[("Mats", "desk mat", "Enabled")] * 2,
        ("Mats", None, "Enabled"),
    ]
    assert [(r["Type"], r["Status"], r.get("Parent Id")) for r in rows(microsoft_ads_csv(plan))[1:]] == [
        *[("Keyword", "Paused", None)] * 2,
        ("Ad Group", "Paused", None),
        *[("Keyword", "Active", "-1")] * 2,
        ("Responsive Search Ad", "Active", "-1"),
    ]
    assert revise_plan(plan.to_json().encode()) == plan == edit_plan(plan, Edit())


def test_a_running_campaigns_own_keywords_are_neither_blocked_nor_added_later(against, desk_plan):
    own = edit_plan(desk_plan, Edit(negatives=[Negative("diy", reason="wasted money")]))
    plan = against((desk_plan.name.upper(), "Kits", "diy desk", "Exact"), plan=own)
    assert (plan.name, [n.text for n in plan.lifted_negatives]) == (desk_plan.name.upper(), ["diy"])
    assert left_out(edit_plan(plan, Edit(add={"Kits": ["diy desks"]}))) == {
        "diy desks": "Already in the account as “diy desk”"
    }


def test_an_export_without_campaigns_cannot_lead_to_overwriting_one(against, desk_plan):
    plan = against((None, None, "standing desk", "Exact"))
    later = against((None, None, "standing desk", "Exact"), (None, None, "oak desk", "Exact"), plan=plan)
    assert (len({desk_plan.name, plan.name, later.name}), later.account.running) == (3, ())
    assert later.name[:-4] == f"{desk_plan.name} - new keywords "


@pytest.mark.parametrize(
    ("account", "blocked"),
    [
        ([("A", None, "[bamboo]", "Campaign negative")], False),
        ([("A", None, '"bamboo"', "Campaign negative")], True),
        ([("A", None, "bamboo", "Campaign negative"), ("B", "Eco", "bamboo table", "Exact")], False),
        ([("Chairs", None, "desk", "Campaign Negative Broad"), ("Chairs", "All", "stool", "Exact")], False),
        ([("A", "Floors", "bamboo", "Negative Phrase"), ("A", "Floors", "oak flooring", "Exact")], False),
        ([("A", "Desks", "bamboo", "Negative Phrase"), ("A", "Desks", "office desk", "Exact")], True),
    ],
)
def test_a_negative_that_only_steers_searches_leaves_nothing_out(against, account, blocked):
    assert list(left_out(against(*account))) == ["bamboo standing desk"] * blocked


def test_what_the_account_has_takes_no_new_keywords_place(desks):
    had = [keyword.text for keyword in plan_campaign(desks, max_keywords=3).keywords]
    existing = [{"campaign": "Old", "ad group": "All", "keyword": text} for text in [*had, "sofa"]]
    plan = plan_campaign(desks, max_keywords=3, existing=existing)
    assert (len(plan.keywords), set(left_out(plan))) == (3, set(had))


def test_a_price_export_is_not_taken_for_an_account(desks, desk_prices):
    with pytest.raises(ClickworthError, match=r"no export of an account.*'Keyword'"):
        plan_campaign(desks, existing=desk_prices)


def test_a_running_campaign_gets_your_negatives_and_not_the_usual_ones(against, desks, rows):
    own = plan_campaign(desks, exclude="ikea")
    plan = against((own.name, "All", "desk", "Broad"), plan=own)
    assert [r["Keyword"] for r in rows(google_ads_csv(plan)) if "Ad Group" not in r] == ["ikea"]
    assert [r["Keyword"] for r in rows(microsoft_ads_csv(plan)) if "Negative" in r["Type"]] == ["ikea"]


def test_a_campaign_known_only_by_its_negatives_is_not_written_over(against, desk_plan):
    with pytest.raises(ClickworthError, match="lists only its negatives"):
        against((desk_plan.name, None, "ikea", "Campaign Negative Phrase"), ("B", "All", "sofa", "Exact"))
    assert (
        against((desk_plan.name, None, None, None), ("B", "All", "sofa", "Exact")).account.running[0].groups
        == ()
    )


def test_a_plan_renamed_to_a_live_campaign_does_not_replace_it(against):
    account = [dict(zip(ACCOUNT, ("Live", "All", "sofa", "Exact"), strict=True))]
    plan = against(account[0].values())
    renamed = json.dumps(json.loads(plan.to_json()) | {"name": "live"}).encode()
    with pytest.raises(ClickworthError, match="an import would overwrite"):
        revise_plan(renamed)
    assert revise_plan(renamed, existing=account).account.running[0].name == "Live"


def test_amounts_are_not_imported_into_an_account_in_another_currency(desks, desk_plan):
    report = [{"Keyword": "sofa", "Campaign": "A", "Ad group": "All", "Currency code": "GBP"}]
    with pytest.raises(ClickworthError, match="`currency` GBP"):
        plan_campaign(desks, existing=report, currency="JPY", exchange_rate=150)
    with pytest.raises(ClickworthError, match="account is in GBP"):
        revise_plan(desk_plan.to_json().encode(), existing=report)
    assert plan_campaign(desks, existing=report, currency="GBP", exchange_rate=0.8).currency == "GBP"


@pytest.mark.parametrize(
    ("other", "blocked"),
    [
        ({"Shared set name": "Materials", "Criterion Type": "Phrase"}, ["bamboo standing desk"]),
        ({"Type": "Keyword First Page Bid"}, []),
        ({"Type": "Feed Item"}, []),
    ],
)
def test_a_row_outside_any_campaign_is_no_keyword(desk_plan, other, blocked):
    own = {"Campaign": desk_plan.name, "Ad Group": "All", "Keyword": "sofa"}
    account = [dict.fromkeys(other) | own, dict.fromkeys(own) | other | {"Keyword": "bamboo"}]
    plan = revise_plan(desk_plan.to_json().encode(), existing=account)
    assert (plan.account.running[0].keywords, list(left_out(plan))) == (("sofa",), blocked)


LISTED = [
    {"Campaign": "Desks", "Ad Group": "Oak", "Keyword": "oak table", "Criterion Type": "Exact"},
    {"Campaign": "Desks", "Keyword": "desk lamp", "Criterion Type": "Campaign Negative Broad"},
    {"Campaign": "Desks", "Shared set name": "Junk", "Shared set type": "Shared negative keyword list"}
    | {"Keyword count": "1475"},
]


def editor_export(*more):
    columns = {column: "" for row in (*LISTED, *more) for column in row}
    return [columns | row for row in (*LISTED, *more)]


def test_a_shared_list_is_attached_and_named_and_a_broad_negative_stays_broad(desk_plan, rows):
    plan = revise_plan(desk_plan.to_json().encode(), existing=editor_export())
    exported = rows(google_ads_csv(plan))
    assert [row["Shared set name"] for row in exported if "Shared set name" in row] == ["Junk"]
    assert any("1,475 negatives of the shared list 'Junk'" in note for note in plan.notes)
    matches = {row["Criterion Type"] for row in exported if row.get("Keyword") == "desk lamp"}
    assert matches == {"Campaign Negative Broad"}


def test_a_search_term_report_is_not_taken_for_the_account(desk_plan):
    terms = [
        {"Search term": "oak desk", "Campaign": "Desks", "Added/Excluded": "Added", "Clicks": 3, "Cost": 4}
    ]
    with pytest.raises(ClickworthError, match="is a search-term report"):
        revise_plan(desk_plan.to_json().encode(), existing=terms)


@pytest.mark.parametrize("place", ["Toronto, Ontario, Canada", "(20mi:43.761538:-79.411079)"])
def test_dollars_are_not_let_into_a_canadian_account_that_states_no_currency(desks, place):
    export = editor_export({"Campaign": "Desks", "Location": place})
    with pytest.raises(ClickworthError, match="states no currency, and the ads are for Canada"):
        plan_campaign(desks, existing=export)
    assert plan_campaign(desks, existing=export, currency="CAD", exchange_rate=1.4).currency == "CAD"
