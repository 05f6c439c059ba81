from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from clickworth import (
    AudienceIndex,
    BidderSettings,
    Edit,
    VisitorModel,
    edit_plan,
    plan_campaign,
    revise_plan,
    write_plan,
)
from clickworth.bidding import Bidder
from clickworth.config import read_config
from clickworth.errors import ClickworthError
from clickworth.pages import Page
from clickworth.visitors.durations import DAY, MINUTE
from clickworth.visitors.events.reading import EventLog
from clickworth.visitors.value.visits import visit_rate

OLD_MODEL = Path(__file__).parents[1] / "visitors/saved/format-1"
BIDDER = BidderSettings(10, ("300x250=https://fernwright.example/a.png",), "https://ads.fernwright.example")
WORTH = {"conversion_value": 300, "conversion_rate": 0.02}


@pytest.fixture(scope="module")
def model():
    return VisitorModel.load(OLD_MODEL)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    texts = {
        "office": "A standing desk with a solid wood top and dual motors",
        "soup": "Leek soup with cream",
    }
    pages = [
        {"url": f"https://{site}.example/{n}", "title": f"<b>{site}</b>", "text": f"{text}, part {n}."}
        for site, text in texts.items()
        for n in range(3)
    ]
    visits = [{"user_id": f"{p['title'][3:7]}-00{n}", "url": p["url"]} for p in pages for n in range(5)]
    index = AudienceIndex(tmp_path_factory.mktemp("chain") / "index")
    index.add(pages, visits)
    return index


@pytest.fixture
def revised(desk_plan):
    return lambda plan=desk_plan, **options: revise_plan(plan.to_json().encode(), **options)


def test_the_rate_is_per_visit_and_no_higher_than_a_strangers():
    def rate(*events):
        frame = pl.DataFrame(events, ["user_id", "time", "event"], orient="row")
        return visit_rate(EventLog(frame, None), ["Purchase"])

    bounces = [(name, 0, "view") for name in "bcde"]
    buys = [("a", 0, "view"), ("a", MINUTE, "purchase")]
    assert rate(*bounces, *buys, *[("a", day * DAY, "view") for day in range(1, 6)]) == 1 / 10
    assert rate(*bounces, *buys, ("a", DAY, "purchase")) == 1 / 5
    assert rate(("a", 0, "purchase"), ("b", 0, "purchase")) is None


def test_a_model_supplies_what_you_do_not(revised, model, tmp_path):
    replace(model, visit_rate=0.01).save(tmp_path)
    plan = revised(visitor_model=tmp_path)
    assert plan.break_even == pytest.approx(0.5036)
    assert max(keyword.bid for keyword in plan.keywords) == 0.5
    assert all(fact in " ".join(plan.notes) for fact in ("1% of clicks", "50.36 USD"))
    assert revised(visitor_model=tmp_path, conversion_value=20).break_even == 0.2
    assert revised(visitor_model=tmp_path, conversion_rate=0.1).break_even == 5.036


def test_a_saved_plan_keeps_your_figures_and_takes_one_at_a_time(revised, model):
    model = replace(model, visit_rate=0.01)
    own = revised(conversion_value=20, conversion_rate=0.03)
    assert revised(own, visitor_model=model).break_even == 0.6
    assert revised(own, conversion_rate=0.05).break_even == 1
    mixed = revised(visitor_model=model, conversion_value=20)
    assert revised(mixed, visitor_model=replace(model, visit_rate=0.02)).break_even == 0.4
    known = revised(revised(visitor_model=model), conversion_rate=0.1)
    notes = " ".join(known.notes)
    assert (known.break_even, "50.36 USD" in notes, "1% of clicks" in notes) == (5.036, True, False)
    typed = revised(edit_plan(mixed, Edit(settings={"break_even": 0.1})), visitor_model=model)
    assert (typed.break_even, "1% of clicks" in " ".join(typed.notes)) == (0.1, False)
    with pytest.raises(ClickworthError, match="needs both"):
        revised(conversion_rate=0.1)


def test_a_saved_bidder_gains_a_model_and_keeps_it(revised):
    plan = revised(revised(bidder=BIDDER, **WORTH), visitor_model=OLD_MODEL)
    later = revised(plan, bidder=replace(BIDDER, budget=5))
    assert (later.bidder.budget, later.bidder.visitor_model) == (5, str(OLD_MODEL.resolve()))


def test_an_old_models_chance_over_days_does_not_pass_for_a_clicks(revised, model):
    plan = revised(visitor_model=OLD_MODEL)
    assert (model.average_probability > 0.04, plan.break_even) == (True, pytest.approx(0.02 * 50.36))
    assert any("Fit the model again" in note for note in plan.notes)


def test_a_models_currency_is_converted_or_refused(desks, revised, model):
    euros = plan_campaign(desks, currency="EUR", exchange_rate=0.5)
    assert revised(euros, visitor_model=replace(model, currency="USD")).conversion_value == 25.18
    with pytest.raises(ClickworthError, match=r"in JPY.*conversion_value"):
        revised(visitor_model=replace(model, currency="JPY"))


def test_the_whole_chain_writes_a_configuration_that_loads(cli, desks, index, tmp_path):
    (tmp_path / "no.txt").write_text("offi-000\n")
    out = tmp_path / "out"
    done = cli(
        *("plan", desks, "-o", out, "--budget", 40, "--visitor-model", OLD_MODEL, "--audience", index.folder),
        *("--audience-size", 4, "--opt-out", tmp_path / "no.txt", "--bidder-budget", 10),
        *("--creative", BIDDER.creatives[0], "--public-url", BIDDER.public_url),
    )
    assert (done.code, "50.00 in all" in done.err) == (0, True)
    assert sorted((out / "users.csv").read_text().split()[1:]) == [f"offi-00{n}" for n in range(1, 5)]
    assert sorted((out / "placements.csv").read_text().split()[1:]) == [
        f"https://office.example/{n}" for n in range(3)
    ]
    report = (out / "report.html").read_text("utf-8")
    assert "&lt;b&gt;office" in report
    assert "offi-00" not in report + (out / "plan.json").read_text("utf-8")
    config = read_config(out / "bidder.toml")
    (campaign,) = config.campaign
    assert (campaign.daily_budget, campaign.conversion_rate, campaign.max_cpm) == (10, 0.02, 1.01)
    assert (campaign.audience, config.visitor_model) == (out / "users.csv", OLD_MODEL.resolve())
    assert (campaign.countries, "electric standing desk" in campaign.keywords) == (("US",), True)

    (out / "users.csv").write_text("user_id\noffi-001\n")
    before = {path.name: path.read_bytes() for path in out.glob("[!.]*")}
    for target in (out, tmp_path / "copy"):
        assert cli("plan", "--from", out / "plan.json", "-o", target).code == 0
        assert {path.name: path.read_bytes() for path in target.glob("[!.]*")} == before


def test_a_saved_plan_gains_an_audience_and_a_later_plan_leaves_its_files(
    revised, desk_plan, index, tmp_path
):
    plan = revised(audience=index, audience_size=5)
    assert {placement.url[:14] for placement in plan.audience.placements} == {"https://office"}
    for each in (plan, desk_plan, plan):
        write_plan(each, tmp_path)
        assert (tmp_path / "users.csv").read_text().count("offi") == 5


def test_an_index_with_nothing_on_the_subject_gives_no_placements(revised, tmp_path):
    text = "The locomotive hauled coal on steel rails. Its boiler and tender gave way to electric trains."
    index = AudienceIndex(tmp_path / "index")
    index.add([{"url": "https://rail.example/1", "text": text}], [{"user_id": "a", "url": "rail.example/1"}])
    plan = revised(audience=index, bidder=BIDDER, **WORTH)
    assert index.similar(Page("p", " ".join(k.text for k in plan.keywords))).height == 1
    assert (plan.audience.placements, plan.audience.segment_urls) == ((), ())
    write_plan(revised(plan), tmp_path / "out")
    assert "Nothing in the index seems to be about" in (tmp_path / "out/report.html").read_text("utf-8")
    write_plan(plan, tmp_path / "out")
    assert read_config(tmp_path / "out/bidder.toml").campaign[0].audience is None


def test_a_local_plans_banners_stay_in_its_area(revised, tmp_path):
    places = ["15 miles around Norman, Oklahoma", "Canada"]
    write_plan(revised(location=places, bidder=BIDDER, **WORTH), tmp_path)
    (campaign,) = read_config(tmp_path / "bidder.toml").campaign
    (circle,) = campaign.circles
    assert (campaign.countries, round(circle.latitude, 1), circle.km) == (("CA",), 35.2, 24.1)


def test_the_bidder_is_paused_while_a_local_area_is_unclear(revised, tmp_path):
    plan = revised(bidder=BIDDER, **WORTH)
    write_plan(replace(plan, area=replace(plan.area, held_pages=(plan.groups[0].page,))), tmp_path)
    assert read_config(tmp_path / "bidder.toml").campaign == ()
    assert "The bidder is paused" in (tmp_path / "report.html").read_text("utf-8")


def test_text_stays_text_in_the_configuration(revised, desk_plan, tmp_path):
    group, headline = desk_plan.groups[0], 'A "desk" \\n 🪑 """ [[x]] # é'
    ad = replace(group.ad, headlines=(headline, "B", "C"), final_url="https://a.example/?k={keyword}&size=2")
    group = replace(group, ad=ad)
    pages = replace(desk_plan.pages, brand='"\n[evil]')
    write_plan(revised(replace(desk_plan, groups=(group,), pages=pages), bidder=BIDDER, **WORTH), tmp_path)
    (campaign,) = read_config(tmp_path / "bidder.toml").campaign
    assert (campaign.id, campaign.creatives[0].alt) == ("evil", headline)
    assert campaign.final_url == "https://a.example/?size=2"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bidder": BIDDER}, "what a click is worth"),
        ({"bidder": replace(BIDDER, creatives=()), **WORTH}, "`creative`"),
        ({"bidder": replace(BIDDER, budget=0), **WORTH}, "`bidder_budget`"),
        ({"bidder": replace(BIDDER, creatives=("a.png",)), **WORTH}, "300x250="),
        ({"bidder": replace(BIDDER, public_url="localhost"), **WORTH}, "public_url"),
        ({"bidder": replace(BIDDER, max_cpm=-1), **WORTH}, "`max_cpm` must be"),
        ({"audience_size": 5}, "`audience`"),
    ],
)
def test_nothing_is_made_up_for_the_bidder(revised, options, message):
    with pytest.raises(ClickworthError, match=message):
        revised(**options)


def test_the_bidder_bids_from_the_configuration_within_its_cap(desks, tmp_path):
    write_plan(plan_campaign(desks, bidder=BIDDER, **WORTH), tmp_path)
    request = {
        "id": "1",
        "imp": [{"id": "1", "banner": {"w": 300, "h": 250}}],
        "site": {"page": "https://office.example/best-standing-desks"},
        "device": {"geo": {"country": "USA"}},
    }
    with Bidder.open(read_config(tmp_path / "bidder.toml")) as bidder:
        (bid,) = bidder.bid(request)["seatbid"][0]["bid"]
    assert (0 < bid["price"] <= 6, bid["adomain"]) == (True, ["fernwright.example"])
