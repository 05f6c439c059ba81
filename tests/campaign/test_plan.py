import json
import subprocess
import sys
from dataclasses import replace

import pytest

from clickworth import HeadlineModel, PriceModel, plan_campaign, read_page
from clickworth.errors import ClickworthError
from clickworth.text.phrases import close_variant


def test_the_example_becomes_a_campaign_for_its_offer(desk_plan):
    assert close_variant("electric standing desk") in {close_variant(k.text) for k in desk_plan.keywords}
    assert desk_plan.groups[-1].name == "Brand"
    assert all(
        k.low < k.cpc < k.high and k.source == "shipped_model" and k.volume is None
        for k in desk_plan.keywords
    )
    assert {group.ad.final_url for group in desk_plan.groups} == {
        "https://fernwright.example/collections/standing-desks"
    }


def test_the_command_is_light_and_gives_the_librarys_plan(desks, desk_plan, tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "clickworth",
        "plan",
        desks,
        "--budget",
        "40",
        "-o",
        tmp_path,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"torch", "sklearn", "scipy", "lightgbm", "httpx"}
    assert (tmp_path / "plan.json").read_text("utf-8") == desk_plan.to_json()
    assert "Budget 40.00 USD a day" in done.stdout


def test_known_prices_and_volumes_win_from_an_export_or_its_model(desks, desk_prices, tmp_path):
    plan = plan_campaign(desks, prices=desk_prices, budget=900)
    (corner,) = (keyword for keyword in plan.keywords if keyword.text == "corner standing desk")
    assert (corner.cpc, corner.bid, corner.volume, corner.source) == (1.57, 1.57, 3600, "planner_bid")
    assert not {"gaming desk", "office chair", "standing desk mat"} & {
        keyword.text for keyword in plan.keywords
    }
    PriceModel.fit(desk_prices).save(tmp_path / "model")
    assert plan_campaign(desks, prices=tmp_path / "model", budget=900).groups == plan.groups


def test_dollars_become_euros_only_at_a_rate(desks, desk_plan):
    plan = plan_campaign(desks, currency="eur", exchange_rate=0.5)
    assert plan.name.endswith("EUR)")
    assert [k.cpc for k in plan.keywords] == pytest.approx([k.cpc / 2 for k in desk_plan.keywords], abs=0.011)


def test_the_final_url_loses_passwords_and_an_old_visits_tracking(desks):
    page = replace(read_page(desks), url="https://me:secret@shop.example/bürö?size=2&gclid=abc&utm_source=x")
    assert plan_campaign(page).groups[0].ad.final_url == "https://shop.example/b%C3%BCr%C3%B6?size=2"


def test_a_page_without_an_address_needs_a_final_url(desks):
    page = replace(read_page(desks), url="")
    with pytest.raises(ClickworthError, match=r"final.url"):
        plan_campaign(page)
    assert plan_campaign(page, final_url="shop.example/a").groups[0].ad.final_url == "https://shop.example/a"


def test_a_final_url_keeps_the_platforms_placeholders(desks):
    url = "https://shop.example/a?kw={keyword}"
    assert plan_campaign(desks, final_url=url).groups[0].ad.final_url == url


def test_an_export_without_prices_still_gives_volumes(desks):
    plan = plan_campaign(desks, prices=[{"keyword": "electric standing desk", "cpc": None, "volume": 900}])
    assert {(k.volume, k.source) for k in plan.keywords} == {(900, "shipped_model"), (None, "shipped_model")}


def test_an_exports_currency_holds_even_without_prices(desks):
    with pytest.raises(ClickworthError, match="not JPY"):
        plan_campaign(desks, prices=[{"keyword": "desk", "cpc": None, "volume": 900, "currency": "JPY"}])


def test_lists_are_split_between_phrases_and_not_inside_numbers(desks):
    plan = plan_campaign(desks, include="desk under 1,000", exclude=["walnut; oak", "10,000 btu"])
    assert [k.text for k in plan.keywords if k.origin == "included"] == ["desk under 1000"]
    assert [negative.text for negative in plan.negatives[:3]] == ["walnut", "oak", "10000 btu"]


def test_one_final_url_is_not_shared_by_different_pages(desks):
    pages = [replace(read_page(desks), id=name, url="") for name in "ab"]
    with pytest.raises(ClickworthError, match="several pages"):
        plan_campaign(pages, final_url="https://shop.example/a")


def test_a_placeholder_page_is_refused(desks):
    with pytest.raises(ClickworthError, match="placeholder"):
        plan_campaign(replace(read_page(desks), text="Welcome\nComing soon"))


def test_the_users_headline_model_decides_which_promise_leads(desks):
    promises = ["10-Year Warranty", "60-Day Home Trial"]
    for liked, other in (promises, promises[::-1]):
        tests = [
            {"test_id": n, "winner": f"{liked} on item {n}", "loser": f"{other} on item {n}"}
            for n in range(40)
        ]
        plan = plan_campaign(desks, headline_model=HeadlineModel.fit(tests, method="small"))
        headlines = plan.groups[0].ad.headlines
        assert headlines.index(liked) < headlines.index(other)


def test_the_shipped_headline_model_is_not_used_for_ads(desks):
    with pytest.raises(ClickworthError, match="viral news"):
        plan_campaign(desks, headline_model=HeadlineModel.shipped())


def test_a_bad_page_is_reported_and_the_rest_are_planned(cli, desks, tmp_path):
    (tmp_path / "brochure.html").write_bytes(b"%PDF-1.7 binary")
    done = cli("plan", tmp_path / "brochure.html", desks, "-o", tmp_path / "out", "--exclude", "oak, walnut")
    assert (done.code, "PDF" in done.err) == (0, True)
    saved = json.loads((tmp_path / "out/plan.json").read_bytes())
    assert [negative["text"] for negative in saved["negatives"][:2]] == ["oak", "walnut"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--currency EUR", "--exchange-rate"),
        ("--budget -5", "above 0"),
        ("--budget nan", "above 0"),
        ("--conversion-value 60", "both"),
        ("--conversion-value 60 --conversion-rate 2", "give 0.02"),
        ("--include 50%", "refuse '%'"),
        ("--final-url javascript:alert(1)", "final URL"),
        ("--final-url desks", "final URL"),
        ("--max-keywords 0", "between 1 and"),
        ("--prices missing.csv", "missing.csv"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(cli, desks, tmp_path, options, message):
    done = cli("plan", desks, "-o", tmp_path / "out", *options.split())
    assert (done.code, message in done.err, (tmp_path / "out").exists()) == (2, True, False)
