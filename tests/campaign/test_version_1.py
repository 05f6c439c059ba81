"""The folders in format-1 were written by release 0.2.0."""

import json
from pathlib import Path

import pytest

from clickworth import Edit, edit_plan, read_plan, revise_plan
from clickworth.campaign.export.microsoft import microsoft_ads_csv
from clickworth.errors import ClickworthError

SAVED = Path(__file__).with_name("format-1")


def by_hand(name, change):
    document = json.loads((SAVED / name / "plan.json").read_bytes())
    change(document)
    return json.dumps(document).encode()


def first(document):
    return document["groups"][0]["keywords"][0]


@pytest.mark.parametrize("name", ["prices", "euros", "account", "local"])
def test_a_plan_opens_whole_and_imports_as_it_did(cli, rows, name, tmp_path):
    assert cli("plan", "--from", SAVED / name, "-o", tmp_path / "a").code == 0
    assert cli("plan", "--from", tmp_path / "a", "-o", tmp_path / "b").code == 0
    before, after = (
        rows((folder / "google-ads.csv").read_bytes()) for folder in (SAVED / name, tmp_path / "b")
    )
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=True))
    for kept in {"users.csv", "placements.csv"} & {path.name for path in (SAVED / name).iterdir()}:
        assert (tmp_path / "b" / kept).read_bytes() == (SAVED / name / kept).read_bytes()
    old, new = json.loads((SAVED / name / "plan.json").read_bytes()), read_plan(tmp_path / "b")
    assert (new.budget, new.max_cpc, new.break_even) == (old["budget"], old["max_cpc"], old["break_even"])
    assert new.forecast.outcome.clicks == old["forecast"]["outcome"]["clicks"]
    texts = [keyword["text"] for group in old["groups"] + old["left_out"] for keyword in group["keywords"]]
    assert sorted(keyword.text for keyword in new.all_keywords) == sorted(texts)
    assert "seal" not in new.to_json()


def test_the_advertisers_choices_become_overrides():
    plan = read_plan(SAVED / "euros")
    own = plan.overrides
    assert (list(own.bids.values()), list(own.paused.values()), own.budget) == ([1.23], [True], None)
    assert (plan.conversion_value, plan.conversion_rate) == (300, 0.02)
    assert [keyword.left_out for group in plan.left_out for keyword in group.keywords] == ["unticked"]
    assert len(edit_plan(plan, Edit(budget=99)).campaigns) == 1


def test_hand_edits_made_before_the_upgrade_are_taken_in():
    def change(document):
        first(document)["bid"], document["budget"] = 2.17, 4000
        document["groups"][0]["keywords"][1]["text"] = "gaming desk"
        document["groups"].append({"name": "Oak", "keywords": ["oak desk", {"text": "pine desk", "bid": 1}]})
        document["negatives"].append("[ikea desk]")
        document["location"]["name"] = "Canada"

    plan = read_plan(by_hand("prices", change))
    own, renamed, *others = plan.keywords
    assert plan.overrides.bids == {own.text: 2.17, "pine desk": 1}
    assert (renamed.text, renamed.volume, renamed.source) == ("gaming desk", None, "other_keywords")
    assert not any(keyword.paused or keyword.limited_by == "budget" for keyword in others)
    assert (plan.budget, plan.location.google_id, plan.negatives[-1].typed) == (4000, 2124, "[ikea desk]")


def test_a_deleted_keyword_changes_the_forecast():
    plan = read_plan(by_hand("prices", lambda document: document["groups"][0]["keywords"].pop()))
    assert plan.forecast.outcome != read_plan(SAVED / "prices").forecast.outcome


def test_a_town_gains_the_radius_that_microsoft_needs(rows):
    records = rows(microsoft_ads_csv(read_plan(SAVED / "euros")))
    (radius,) = (record for record in records if record["Type"] == "Campaign Radius Criterion")
    assert float(radius["Latitude"]) == pytest.approx(30.27, abs=0.1)


def test_a_local_business_no_longer_runs_nationwide_once_it_is_edited():
    plan = edit_plan(read_plan(SAVED / "local"), Edit(add={"New": ["furnace repair"]}))
    assert all(keyword.paused for keyword in plan.keywords)
    assert not any(k.paused for k in revise_plan(SAVED / "local", location="Springfield, OR").keywords)


def test_a_models_figures_still_give_way_to_your_own():
    plan = revise_plan(SAVED / "account", conversion_rate=0.1)
    assert (plan.break_even, plan.running(plan.name) is not None) == (pytest.approx(5.036), True)


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda d: d.pop("basis"), "lacks 'basis'"), (lambda d: d.update(budjet=5), "Is it 'budget'")],
)
def test_damage_is_named(change, message):
    with pytest.raises(ClickworthError, match=message):
        read_plan(by_hand("prices", change))
