"""The import files: Microsoft's as its own SDK reads it, and Google's beside Ads Editor's exports."""

from collections import defaultdict
from dataclasses import replace

import pytest

from clickworth import Edit, edit_plan, plan_campaign
from clickworth.campaign.export.google import google_ads_csv
from clickworth.campaign.export.microsoft import microsoft_ads_csv
from clickworth.errors import ClickworthError

EDITOR_COLUMNS = {
    "Campaign", "Campaign Type", "Campaign Status", "Networks", "Budget", "Budget type", "Languages",
    "Bid Strategy Type", "Target CPA", "Target ROAS", "Maximum CPC bid limit", "Targeting method",
    "EU political ads", "Broad match keywords", "AI Max", "Text customization", "Final URL expansion",
    "Location", "Radius", "Unit", "Ad Group", "Ad Group Status", "Max CPC", "Keyword", "Criterion Type",
    "Status", "Ad type", "Final URL", "Path 1", "Path 2", "Link Text", "Description Line 1",
    "Description Line 2", "Callout text", "Header", "Snippet Values", "Phone Number", "Country of Phone",
    *(f"Headline {number}" for number in range(1, 16)), *(f"Description {number}" for number in range(1, 5)),
}  # fmt: skip


@pytest.fixture
def microsoft(tmp_path):
    from bingads.v13.bulk import BulkFileReader, ResultFileType

    def read(plan):
        (path := tmp_path / "bulk.csv").write_bytes(microsoft_ads_csv(plan))
        entities = defaultdict(list)
        with BulkFileReader(path, "Csv", ResultFileType.upload) as reader:
            for entity in reader:
                entities[type(entity).__name__.removeprefix("Bulk")].append(entity)
        assert "UnknownEntity" not in "".join(entities)
        return entities

    return read


def test_the_assets_are_the_sites_useful_links_and_its_phone(local_plan):
    assets = local_plan.assets
    paths = {link.url.removeprefix("https://fernwright.example/") for link in assets.sitelinks}
    services = {"furnace-repair", "heat-pump-repair", "ac-installation", "duct-cleaning"}
    assert len(paths) >= 4
    assert "contact" in paths
    assert paths <= {*services, "contact", "reviews"}
    assert len(assets.callouts) >= 3
    assert assets.snippet.header == "Service catalog"
    assert {"Furnace Repair", "AC Installation"} <= set(assets.snippet.values)
    assert (assets.call.number, assets.call.country) == ("(541) 555-0142", "US")


def test_googles_file_has_editors_columns_and_values(local_plan, rows):
    exported, assets = rows(google_ads_csv(local_plan)), local_plan.assets
    assert {column for row in exported for column in row} <= EDITOR_COLUMNS
    own = [
        {column: cell for column, cell in row.items() if column != "Campaign"}
        for row in exported
        if row["Campaign"] == local_plan.name
    ]
    for row in (
        {"Location": "(15mi:44.046000:-123.022000)", "Radius": "15.0", "Unit": "mi"},
        {"Link Text": "Contact Us", "Final URL": "https://fernwright.example/contact"},
        {"Callout text": assets.callouts[0]},
        {"Header": "Service catalog", "Snippet Values": "\n".join(assets.snippet.values)},
        {"Phone Number": "(541) 555-0142", "Country of Phone": "US"},
        {"Keyword": "jobs", "Criterion Type": "Campaign Negative Phrase"},
    ):
        assert row in own


def test_microsofts_sdk_reads_the_whole_plan(local_plan, microsoft):
    read, assets = microsoft(local_plan), local_plan.assets
    campaigns = [
        (own.campaign.Name, own.campaign.DailyBudget, own.campaign.Status) for own in read["Campaign"]
    ]
    assert campaigns == [(own.name, own.budget, "Paused") for own in local_plan.campaigns]
    circle = read["CampaignRadiusCriterion"][0].biddable_campaign_criterion.Criterion
    assert (circle.LatitudeDegrees, circle.Radius, circle.RadiusUnit) == (44.046, 15, "Miles")
    bids = {own.keyword.Text: own.keyword.Bid.Amount for own in read["Keyword"]}
    assert bids == {keyword.text: keyword.bid for keyword in local_plan.keywords}
    ad = read["ResponsiveSearchAd"][0].ad
    assert tuple(link.Asset.Text for link in ad.Headlines.AssetLink) == local_plan.groups[0].ad.headlines
    links = [own.sitelink_ad_extension for own in read["SitelinkAdExtension"]]
    assert [(own.DisplayText, *own.FinalUrls.string) for own in links] == [
        (link.text, link.url) for link in assets.sitelinks
    ]
    assert tuple(own.callout_ad_extension.Text for own in read["CalloutAdExtension"]) == assets.callouts
    snippet = read["StructuredSnippetAdExtension"][0].structured_snippet_ad_extension
    assert tuple(snippet.Values.string) == assets.snippet.values
    assert read["CallAdExtension"][0].call_ad_extension.PhoneNumber == "(541) 555-0142"
    assert len(read["CampaignSitelinkAdExtension"]) == len(links) * len(campaigns)


@pytest.mark.parametrize("place", ["Canada", "Romulus, MI", "Texas", "85250", "Kenya", "SW1A, UK"])
def test_microsoft_gets_a_number_or_a_radius_for_any_place_or_else_nothing_runs(desk_plan, microsoft, place):
    read = microsoft(edit_plan(desk_plan, Edit(location=place)))
    is_placed = bool(read["CampaignLocationCriterion"] or read["CampaignRadiusCriterion"])
    assert is_placed == (place != "SW1A, UK")
    assert {own.ad_group.Status for own in read["AdGroup"]} == {"Active" if is_placed else "Paused"}


def test_a_bid_under_microsofts_minimum_is_raised_to_it_and_paused(desk_plan, microsoft):
    text = desk_plan.keywords[0].text
    read = microsoft(edit_plan(desk_plan, Edit(bids={text: 0.02})))
    low = {(k.keyword.Bid.Amount, k.keyword.Status) for k in read["Keyword"] if k.keyword.Text == text}
    assert low == {(0.05, "Paused")}


def test_a_budget_under_microsofts_minimum_is_raised_to_it_with_a_note(desks, microsoft):
    plan = plan_campaign(desks, currency="TWD", exchange_rate=30, budget=50)
    assert [own.campaign.DailyBudget for own in microsoft(plan)["Campaign"]] == [100]
    assert any("no daily budget below 100 TWD" in note for note in plan.notes)


@pytest.mark.parametrize(
    ("settings", "google", "scheme"),
    [
        ({"target_cpa": 30}, ("Maximize conversions", "Target CPA", "30.00"), ("TargetCpa", "TargetCpa", 30)),
        (
            {"target_roas": 4},
            ("Maximize conversion value", "Target ROAS", "400.00%"),
            ("TargetRoas", "TargetRoas", 4),
        ),
        (
            {"bidding": "clicks", "max_cpc": 2},
            ("Maximize clicks", "Maximum CPC bid limit", "2.00"),
            ("MaxClicks", "Type", "MaxClicks"),
        ),
        (
            {"bidding": "conversions"},
            ("Maximize conversions", "Budget", "36.00"),
            ("MaxConversions", "Type", "MaxConversions"),
        ),
    ],
)
def test_a_strategy_reaches_both_files_and_spares_the_brand(
    desk_plan, rows, microsoft, settings, google, scheme
):
    plan = edit_plan(desk_plan, Edit(settings=settings))
    main, brand = (row for row in rows(google_ads_csv(plan)) if "Budget" in row)
    assert (main["Bid Strategy Type"], google[1], main[google[1]]) == google
    assert (brand["Bid Strategy Type"], brand["Budget"]) == ("Manual CPC", "4.00")
    main, brand = (own.campaign.BiddingScheme for own in microsoft(plan)["Campaign"])
    assert (main.Type, scheme[1], getattr(main, scheme[1])) == scheme
    assert brand.Type == "ManualCpc"


def test_the_brand_is_never_bid_above_the_rest_and_its_budget_buys_a_few_clicks(desk_plan):
    main, brand = ([k.bid for g in own.groups for k in g.keywords] for own in desk_plan.campaigns)
    assert max(brand) <= min(*main, desk_plan.brand_budget / 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"target_roas": 400}, "For 400%, give 4"), ({"target_cpa": 30, "target_roas": 4}, "Keep one")],
)
def test_a_target_that_cannot_be_meant_is_refused(desks, options, message):
    with pytest.raises(ClickworthError, match=message):
        plan_campaign(desks, **options)


def test_political_ads_are_declared_if_you_say_so(desk_plan, rows):
    plan = edit_plan(desk_plan, Edit(settings={"political_ads": "yes"}))
    assert rows(google_ads_csv(plan))[0]["EU political ads"] == "Has EU political ads"


def test_text_is_exported_exactly_and_a_formula_is_refused(desk_plan, rows):
    group = desk_plan.groups[0]

    def with_headline(text):
        ad = replace(group.ad, headlines=(text, *group.ad.headlines[1:]))
        return edit_plan(desk_plan, Edit(ads={group.name: ad}))

    exported = rows(google_ads_csv(with_headline("-20% This Week")))
    assert next(row["Headline 1"] for row in exported if "Headline 1" in row) == "-20% This Week"
    with pytest.raises(ClickworthError, match="formula"):
        with_headline("=HYPERLINK(A1)")
