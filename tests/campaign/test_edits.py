import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth import Edit, edit_plan, plan_campaign, read_plan, revise_plan, write_plan
from clickworth.campaign.plan import Ad
from clickworth.campaign.targeting.negatives import blocked_keywords
from clickworth.errors import ClickworthError

HERE = Path(__file__).parent
SAVED = ["format-1/prices", "format-1/euros", "format-1/account", "format-1/local"]


def by_text(plan):
    return {keyword.text: keyword for keyword in plan.keywords}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def by_hand(plan, change):
    document = json.loads(plan if isinstance(plan, bytes) else plan.to_json())
    change(document)
    return json.dumps(document).encode()


def first(document):
    return document["groups"][0]["keywords"][0]


def test_an_unedited_plan_is_exported_byte_for_byte(cli, priced_plan, tmp_path):
    write_plan(priced_plan, tmp_path / "a")
    assert cli("plan", "--from", tmp_path / "a", "-o", tmp_path / "b").code == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert edit_plan(priced_plan, Edit()) == priced_plan


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_plan_edited_in_notepad_is_exported_in_place(cli, desk_plan, tmp_path, encoding):
    write_plan(desk_plan, tmp_path)
    old, new = desk_plan.groups[0].ad.headlines[0], "Café-Ready Desks – €499"
    text = desk_plan.to_json().replace(f'"{old}",', f'"{new}",').replace("\n", "\r\n")
    (tmp_path / "plan.json").write_bytes(text.encode(encoding))
    assert cli("plan", "--from", tmp_path / "plan.json", "-o", tmp_path).code == 0
    assert new in (tmp_path / "google-ads.csv").read_text("utf-8")
    assert new in read_plan(tmp_path).groups[0].ad.headlines


def test_an_edited_file_that_was_not_read_is_not_replaced(cli, desk_plan, tmp_path):
    for name, budget in (("a", 77), ("b", 88)):
        write_plan(desk_plan, tmp_path / name)
        (tmp_path / name / "plan.json").write_bytes(
            by_hand(desk_plan, lambda d, b=budget: d.update(budget=b))
        )
    done = cli("plan", "--from", tmp_path / "a", "-o", tmp_path / "b")
    assert (done.code, read_plan(tmp_path / "b").budget) == (2, 88)


def test_a_new_budget_gives_what_planning_with_it_would(priced_plan, desks, desk_prices):
    fresh = plan_campaign(desks, prices=desk_prices, budget=15)
    assert edit_plan(priced_plan, Edit(budget=15)) == fresh
    assert read_plan(by_hand(priced_plan, lambda document: document.update(budget=15))) == fresh
    assert revise_plan(priced_plan.to_json().encode(), budget=15) == fresh


def test_your_bid_and_status_outlast_other_edits_until_you_give_them_back(priced_plan):
    def change(document):
        first(document)["bid"] = 9
        document["groups"][0]["keywords"][1]["paused"] = True

    plan = edit_plan(read_plan(by_hand(priced_plan, change)), Edit(budget=12))
    own, paused = plan.groups[0].keywords[:2]
    assert (own.bid, own.paused, paused.paused) == (9, False, True)
    back = Edit(bids={own.text: None}, paused={paused.text: None}, budget=40)
    assert edit_plan(plan, back) == priced_plan


def test_an_unticked_keyword_leaves_the_files_and_the_forecast_but_not_the_plan(priced_plan):
    plan = read_plan(edit_plan(priced_plan, Edit(untick=["Standing Desks"])).to_json().encode())
    assert "standing desk" not in by_text(plan)
    assert plan.forecast.keywords_with_volume == priced_plan.forecast.keywords_with_volume - 1
    assert by_text(edit_plan(plan, Edit(tick=["standing desk"]))) == by_text(priced_plan)


def test_a_plan_with_nothing_ticked_is_not_exported(desk_plan):
    empty = edit_plan(desk_plan, Edit(untick=list(by_text(desk_plan))))
    with pytest.raises(ClickworthError, match="No keyword is left"):
        revise_plan(empty.to_json().encode())


def test_a_keyword_is_priced_by_the_plans_own_export_or_marked(priced_plan, desk_prices, tmp_path):
    typed = by_hand(priced_plan, lambda document: document["groups"][0]["keywords"].append("Gaming Desk"))
    (tmp_path / "plan.json").write_bytes(typed)
    own, guessed = (by_text(read_plan(source))["gaming desk"] for source in (tmp_path, typed))
    assert (own.source, own.volume > 0) == ("planner_bid", True)
    assert (guessed.source, guessed.volume) == ("other_keywords", None)
    assert any("'gaming desk'" in note for note in read_plan(typed).notes)
    assert by_text(revise_plan(read_plan(typed).to_json().encode(), prices=desk_prices))["gaming desk"] == own


def test_an_export_that_has_changed_since_is_not_passed_off_as_the_plans(desks, desk_prices, tmp_path):
    export = Path(shutil.copy(desk_prices, tmp_path))
    plan = plan_campaign(desks, prices=export)
    export.write_text("keyword,cpc\ngaming desk,99\n")
    (tmp_path / "plan.json").write_bytes(by_hand(plan, lambda d: first(d).update(text="gaming desk")))
    renamed = read_plan(tmp_path).keywords[0]
    assert (renamed.source, renamed.volume, renamed.cpc < 5) == ("other_keywords", None, True)


def test_a_keyword_added_to_a_converted_plan_is_converted_too(desk_plan):
    add = Edit(add={"Mats": ["anti fatigue mat", "fernwright mat"]})
    euros, dollars = (by_text(edit_plan(plan, add)) for plan in (read_plan(HERE / SAVED[1]), desk_plan))
    assert euros["anti fatigue mat"].cpc == pytest.approx(0.9 * dollars["anti fatigue mat"].cpc, abs=0.011)
    assert euros["fernwright mat"].intent == "brand"


def test_a_negative_makes_way_for_a_keyword_and_returns(desk_plan):
    plan = edit_plan(desk_plan, Edit(add={"Kits": ["DIY standing desk"]}))
    assert set(desk_plan.negatives) - set(plan.negatives) == set(plan.lifted_negatives) != set()
    assert set(edit_plan(plan, Edit(untick=["diy standing desk"])).negatives) == set(desk_plan.negatives)


def test_groups_are_renamed_made_and_emptied(desk_plan):
    brand = desk_plan.groups[-1]
    edit = Edit(rename={desk_plan.groups[0].name: "Core"}, move={"Ours": [k.text for k in brand.keywords]})
    plan = edit_plan(desk_plan, edit)
    assert (plan.groups[0].name, plan.groups[-1]) == ("Core", replace(brand, name="Ours"))
    assert [(group.name, group.keywords) for group in plan.left_out] == [("Brand", ())]
    assert edit_plan(plan, edit) == plan


def test_a_group_typed_in_short_borrows_the_nearest_ad(desk_plan):
    group = {"name": "Oak", "keywords": [{"text": "solid oak wood standing desk", "bid": 1.234}]}
    added = read_plan(by_hand(desk_plan, lambda document: document["groups"].append(group))).groups[-1]
    assert (added.keywords[0].bid, added.keywords[0].source) == (1.23, "shipped_model")
    assert "Wood" in added.ad.headlines[0]


@pytest.mark.parametrize(
    ("typed", "ids"),
    [
        ({"name": "Canada"}, (2124, 32)),
        ({"name": "Canada", "country": "CA"}, (2124, 32)),
        ({"name": "Austin, Texas, United States"}, (None, None)),
        ({"name": "Austin, Texas, United States", "google_id": 1026201}, (1026201, None)),
        ({"name": "Toronto, Ontario, Canada", "country": "CA"}, (None, None)),
        ({"name": "Austin, Texas, United States", "google_id": 1026201, "microsoft_id": 7}, (1026201, 7)),
    ],
)
def test_a_renamed_location_does_not_keep_the_old_numbers(desk_plan, typed, ids):
    location = read_plan(
        by_hand(desk_plan, lambda document: document["area"]["locations"][0].update(typed))
    ).location
    assert (location.name, location.google_id, location.microsoft_id) == (typed["name"], *ids)


def test_negatives_are_typed_as_on_the_platforms(desk_plan):
    plan = read_plan(by_hand(desk_plan, lambda document: document["negatives"].extend(["-IKEA", "[desk]"])))
    assert [(n.text, n.match) for n in plan.negatives[-2:]] == [("ikea", "Phrase"), ("desk", "Exact")]
    with pytest.raises(ClickworthError, match="written as a negative"):
        edit_plan(desk_plan, Edit(add={"Brand": ["-ikea"]}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d["groups"][0]["ad"]["headlines"].insert(0, "x" * 31), "headline 'x+' has 31 characters"),
        (lambda d: d["groups"][0]["ad"]["headlines"].insert(0, "机" * 16), "has 32 characters"),
        (
            lambda d: d["groups"][0]["ad"].update(descriptions=["One.", " "]),
            "2 to 4 descriptions, and this has 1",
        ),
        (lambda d: d["groups"][0]["ad"].update(paths=["a/b"]), "slash"),
        (lambda d: d["groups"][0]["ad"].update(final_url="javascript:alert(1)"), "final URL"),
        (lambda d: d["groups"][1].update(name=d["groups"][0]["name"].upper()), "Several ad groups"),
        (lambda d: d["groups"][1]["keywords"].append(first(d)["text"] + "s"), "the same search"),
        (lambda d: d["groups"][1]["keywords"].append(first(d)), "the same search"),
        (lambda d: first(d).update(text="50% off"), "'50% off': ad platforms refuse '%'"),
        (lambda d: first(d).update(bid=109), "above the day's `budget`"),
        (lambda d: (first(d).update(bid=369), d.update(budget=500)), "far above the plan's cap"),
        (lambda d: d["groups"][0]["keywords"].append("-ikea"), "written as a negative"),
        (lambda d: first(d).update(left_out="too dear"), r"keywords\[0\].left_out"),
        (lambda d: d["area"]["locations"][0].update(country="CA"), "another place's"),
        (lambda d: d["area"]["locations"][0].update(google_id=1026201), "another place's"),
        (lambda d: d.update(languages=["English"]), "codes such as"),
        (lambda d: first(d).update(bid=0), "not above 0"),
        (lambda d: first(d).update(bid="1,50"), r"keywords\[0\].bid"),
        (lambda d: (first(d).update(bid=3), d.update(max_cpc=2)), "above your `max_cpc`"),
        (lambda d: d["negatives"].append({"text": "Electric"}), "'electric'.* would block"),
        (lambda d: d.update(budget=-1), "above 0"),
        (lambda d: d.update(budget=float("nan")), "no plan can"),
        (lambda d: d.update(budjet=5), "Is it 'budget'"),
        (lambda d: d.update(currency="EUR"), "plan again with `currency`"),
        (lambda d: d.update(status="enabled"), "always"),
        (lambda d: d.update(version=3), "Upgrade"),
        (lambda d: d.update(groups=[]), "no ad group"),
        (lambda d: d.clear(), "not a clickworth plan"),
    ],
)
def test_a_bad_edit_is_refused_by_name(desk_plan, change, message):
    with pytest.raises(ClickworthError, match=message):
        read_plan(by_hand(desk_plan, change))


def test_a_lost_comma_is_found_by_its_line(desk_plan):
    with pytest.raises(ClickworthError, match="line 4, column 2"):
        read_plan(desk_plan.to_json().replace('"version": 2,', '"version": 2').encode())


def test_keyword_insertion_counts_as_its_default(desk_plan):
    group = desk_plan.groups[0]
    ad = Ad(("{KeyWord:Electric Standing Desks}", "B", "C"), ("D.", "E."), (), group.ad.final_url)
    assert edit_plan(desk_plan, Edit(ads={group.name: ad})).groups[0].ad == ad


@pytest.mark.parametrize("options", ["--include desk", "--crawl 5"])
def test_options_that_need_pages_are_not_ignored(cli, tmp_path, options):
    done = cli("plan", "--from", HERE / SAVED[0], "-o", tmp_path, *options.split())
    assert (done.code, "needs the pages" in done.err) == (2, True)


def places(value):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, inner in items for place in [(value, key), *places(inner)]]


@settings(max_examples=60, deadline=None)
@given(
    st.sampled_from([None, *SAVED]),
    st.integers(0, 2999),
    st.sampled_from([None, "", "é", -1, 0, 1e300, 10**400, [], {}, [1], ...]),
)
def test_any_damage_gives_a_plan_or_a_message(tmp_path_factory, priced_plan, name, number, value):
    def damage(document):
        found = places(document)
        parent, key = found[number % len(found)]
        parent.pop(key) if value is ... else parent.__setitem__(key, value)

    with suppress(ClickworthError):
        plan = read_plan(by_hand((HERE / name / "plan.json").read_bytes() if name else priced_plan, damage))
        write_plan(plan, tmp_path_factory.mktemp("damaged"))
        assert all(keyword.bid > 0 for keyword in plan.keywords)


PHRASES = st.lists(
    st.sampled_from(["standing desks", "diy desk", "desk jobs", "wood standing desk"]), max_size=2
)
GROUPS = st.dictionaries(st.sampled_from(["Brand", "New"]), PHRASES, max_size=1)
EDITS = st.builds(
    Edit, add=GROUPS, move=GROUPS, untick=PHRASES, tick=PHRASES, budget=st.none() | st.integers(1, 99)
)


@settings(max_examples=25, deadline=None)
@given(st.lists(EDITS, max_size=4))
def test_any_edits_leave_a_plan_that_is_whole_and_saved_exactly(desk_plan, edits):
    plan = desk_plan
    for edit in edits:
        with suppress(ClickworthError):
            plan = edit_plan(plan, edit)
    texts = [keyword.text for keyword in plan.keywords]
    assert len(set(map(plan.search_key, texts))) == len(texts)
    assert not blocked_keywords(plan.negatives, texts, ["en"])
    assert plan.forecast.outcome.budget == plan.budget
    assert read_plan(plan.to_json().encode()) == plan == edit_plan(plan, Edit())
