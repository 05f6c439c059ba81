import pytest

from clickworth import Edit, edit_plan, plan_campaign
from clickworth.campaign.export.google import google_ads_csv, negatives_csv
from clickworth.campaign.export.microsoft import microsoft_ads_csv
from clickworth.campaign.targeting.trade_negatives import propose_negatives

ACCOUNT = [
    {"Campaign": "Old", "Ad Group": "HVAC", "Keyword": "free hvac estimate", "Criterion Type": "Phrase"},
]
TERMS = [
    {"Search term": "ac repair", "Clicks": 80, "Cost": 1600, "Conversions": 9},
    {"Search term": "diy ac repair gone wrong", "Clicks": 12, "Cost": 140, "Conversions": 3},
]


def written(plan, rows):
    files = (google_ads_csv(plan), microsoft_ads_csv(plan), negatives_csv(plan))
    return [
        {row["Keyword"] for row in rows(file) if "Negative" in row.get("Criterion Type", row.get("Type", ""))}
        for file in files
    ]


def test_home_repair_rules_out_cars_and_job_seekers_each_with_a_reason(local_plan):
    reasons = {negative.text: negative.reason for negative in local_plan.negatives}
    assert reasons["jobs"] == "job seekers"
    assert reasons["car"].startswith("about vehicles")
    assert not any("near" in n.reason for n in (*local_plan.negatives, *local_plan.suggested_negatives))


def test_a_garage_keeps_cars_and_a_mover_who_mentions_jobs_still_rules_them_out(make_offer):
    def sure(keywords, title, text):
        offer = make_offer(keywords, text, title=title)
        return {negative.text for negative in propose_negatives([offer], keywords) if negative.is_sure}

    assert "car" not in sure(["ac repair"], "AC Repair", "We fix the air conditioning of your car.")
    assert "jobs" in sure(["movers"], "Local Movers", "No job is too small for our movers.")


@pytest.fixture(scope="module")
def compared(heating):
    return plan_campaign(heating, prices=TERMS, existing=ACCOUNT)


def test_no_file_blocks_a_live_keyword_or_a_converting_search(compared, local_plan, rows):
    assert all({"free", "diy"} <= negatives for negatives in written(local_plan, rows))
    for negatives in written(compared, rows):
        assert "jobs" in negatives
        assert not {"free", "diy"} & negatives
    assert compared.conflicts["free"] == "free hvac estimate"


def test_your_own_negative_is_shown_its_conflict_and_imported_only_if_you_insist(compared, rows):
    plan = edit_plan(compared, Edit(add_negatives=["estimate"]))
    assert not any("estimate" in negatives for negatives in written(plan, rows))
    assert any("'estimate' (blocks 'free hvac estimate')" in note for note in plan.notes)
    plan = edit_plan(plan, Edit(block_anyway=["estimate"]))
    assert all("estimate" in negatives for negatives in written(plan, rows))
