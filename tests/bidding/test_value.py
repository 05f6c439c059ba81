import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from exchange import bid_request, bids_in, campaign, click_url, filled, only_bid, outcome, today
from servers import wait_for

from clickworth.bidding import Bidder
from clickworth.bidding.identity import sync_ids
from clickworth.errors import ClickworthError
from clickworth.holdout import Holdout
from clickworth.live import VisitorStore
from clickworth.live.intake import Sender
from clickworth.pages.fetch import Answer
from clickworth.visitors.events.stages import OPT_OUT

MODEL = Path(__file__).parents[1] / "visitors" / "saved" / "format-1"
LANDING = Path(__file__).parents[2] / "examples" / "standing-desks.html"
PLAIN, ON_TOPIC = 0.576, 1.92
DESKS = {"page": "https://blog.example/2026/06/best-standing-desks-tested.html?utm_source=football"}
EXCHANGE = {"id": "x", "sync_url": "https://x.example/match?buyer={visitor}&next={return}$UID"}
RESTRICTIONS = [
    {"regs": {"coppa": 1}},
    {"regs": {"gdpr": 1}, "user": {"consent": "CPXxRfAPXxRfAAfKABENB"}},
    {"regs": {"gdpr": 0, "ext": {"gdpr": "1"}}},
    {"regs": {"gdpr": "unknown"}},
    {"regs": "gdpr"},
    {"ext": {"gdpr": True}},
    {"user": {"ext": {"consent": "CPXxRfAPXxRfAAfKABENB"}}},
    {"regs": {"us_privacy": "1YYN"}},
    {"regs": {"ext": {"us_privacy": "garbage"}}},
    {"regs": {"gpp": "DBABMA~CPXxRfAP"}},
    {"regs": {"gpp_sid": "7"}},
    {"regs": {"gpp": "DBABLA~BVQVAAAAAgA.QA", "gpp_sid": [7]}},
    {"regs": {"ext": {"gpc": "1"}}},
    {"device": {"dnt": 1}},
    {"device": {"lmt": "yes"}},
    {"device": {"geo": {"country": "DEU"}}},
]


@pytest.fixture
def visitors(configure, store):
    with VisitorStore.open(configure(store=store, visitor_model=str(MODEL))) as opened:
        now = datetime.now(UTC).timestamp()
        steps = ["session_start", "page_view", "view_item", "add_to_cart"]
        visits = [(day, step) for day in (2, 1, 0) for step in range(4)]
        opened.record(
            [
                {"user_id": "hot", "event": steps[s], "timestamp": now - d * 86400 - 99 + 20 * s}
                for d, s in visits
            ]
            + [{"user_id": "cold", "event": "page_view", "timestamp": now - 20 * 86400}]
        )
        yield opened


def win(bidder, bid, *, click=False):
    bidder.notify(filled(bid["burl"], 0.001))
    if click:
        bidder.notify(click_url(bid))


def test_pages_like_the_campaigns_are_worth_more(bidder):
    assert outcome(bidder, site=DESKS) == ON_TOPIC
    assert outcome(bidder, site={"content": {"title": "A standing desk for small rooms"}}) == ON_TOPIC
    assert PLAIN < outcome(bidder, site={"keywords": "office furniture,chairs"}) < ON_TOPIC
    assert outcome(bidder, site={"page": "https://x.example/football-scores"}) == PLAIN
    assert outcome(bidder, site=None) == PLAIN


def test_the_factors_of_an_explanation_make_its_value_and_cost_nothing(bidder):
    factors = dict(bidder.explain(bid_request(site=DESKS)).select("factor", "value").rows())
    product = 1000
    for name in ("click rate", "conversion rate", "lift", "conversion value", "1 - margin"):
        product *= factors[name]
    assert product == pytest.approx(factors["value"]) == factors["bid"]
    assert (today(bidder)["held"], today(bidder)["offers"]) == (0, 0)


def test_a_known_visitor_is_worth_a_shrunk_and_capped_lift(open_bidder, visitors, store):
    bidder = open_bidder(campaign(max_cpm=1000), visitors=visitors, store=store)
    hot, cold = (only_bid(bidder, user={"buyeruid": name})["price"] for name in ("hot", "cold"))
    ratio = visitors.worth(["hot"])[0].probability / visitors.average_probability
    assert hot == pytest.approx(0.96 * min(ratio**0.5, 5), rel=1e-3)
    assert 0.48 <= cold < hot
    assert outcome(bidder, user={"buyeruid": "stranger"}) == PLAIN
    assert outcome(bidder, user={"id": "hot"}) == PLAIN


def test_under_a_restriction_nobody_is_looked_up_or_remembered(
    open_bidder, visitors, store, tmp_path, monkeypatch
):
    (tmp_path / "audience.csv").write_text("user_id\nhot\n")
    settings = campaign(countries=["*"], frequency_cap=1, audience="audience.csv")
    bidder = open_bidder(settings, visitors=visitors, store=store)
    with monkeypatch.context() as patch:
        for name in ("prospects", "describe", "resolve"):
            patch.setattr(visitors, name, lambda _: pytest.fail("A restricted visitor was looked up."))
        for fields in RESTRICTIONS:
            bid = only_bid(
                bidder, **fields | {"user": {"buyeruid": "hot", "id": "t"} | fields.get("user", {})}
            )
            assert bid["price"] == PLAIN, fields
            win(bidder, bid)
    allowed = {"regs": {"gdpr": 0, "us_privacy": "1YNN"}, "device": {"geo": {"country": "DEU"}, "dnt": 0}}
    assert only_bid(bidder, user={"buyeruid": "hot"}, **allowed)["price"] > PLAIN


@pytest.mark.parametrize(
    "regs", [{"gpp": "DBABLA~BVQqAAAAAgA.QA", "gpp_sid": [7]}, {"gpp": "DBAA", "gpp_sid": [-1]}]
)
def test_a_privacy_string_without_an_opt_out_keeps_the_visitors_value_and_cap(
    open_bidder, visitors, store, regs
):
    bidder = open_bidder(campaign(frequency_cap=1), visitors=visitors, store=store)
    win(bidder, bid := only_bid(bidder, user={"buyeruid": "hot"}, regs=regs))
    assert bid["price"] > PLAIN and outcome(bidder, user={"buyeruid": "hot"}, regs=regs) == "frequency"


def test_a_visitor_who_opted_out_on_the_site_is_valued_by_the_page_alone(open_bidder, visitors, store):
    bidder = open_bidder(campaign(frequency_cap=1), visitors=visitors, store=store)
    visitors.record({"user_id": "hot", "event": OPT_OUT})
    win(bidder, only_bid(bidder, user={"buyeruid": "hot"}))
    assert outcome(bidder, user={"buyeruid": "hot"}) == pytest.approx(PLAIN, rel=0.001)


def test_a_buyer_gets_no_bids_for_a_week(open_bidder, visitors, store, clock):
    clock.jump = datetime.now(UTC).timestamp() - clock.now()
    bidder = open_bidder(visitors=visitors, store=store)
    visitors.record({"user_id": "hot", "event": "purchase", "value": 20})
    assert outcome(bidder, user={"buyeruid": "hot"}) == "buyer"
    assert only_bid(
        open_bidder(campaign(skip_buyers_days=0), visitors=visitors, store=store), user={"buyeruid": "hot"}
    )
    clock.elapsed += 7.1 * 86400
    assert only_bid(bidder, user={"buyeruid": "hot"})


def test_one_event_without_the_token_cannot_lift_a_bid_to_max_cpm(open_bidder, visitors, store):
    bidder = open_bidder(campaign(max_cpm=1.26), visitors=visitors, store=store)
    assert only_bid(bidder, user={"buyeruid": "hot"})["price"] == 1.26
    entries, _ = visitors.posted(
        {"anonymous_id": "hot", "event": "add_to_cart"}, Sender(trusted=False)
    ).checked()
    visitors.keep(entries)
    assert only_bid(bidder, user={"buyeruid": "hot"})["price"] == pytest.approx(0.96 + 0.3 / 3)


def test_the_control_group_is_that_of_the_exports(open_bidder, visitors, store, tmp_path):
    names = [f"user{n}" for n in range(40)]
    held, free = ([name for name in names if Holdout().holds(name) is side] for side in (True, False))
    browsers = {free[0]: [held[0]], held[1]: [free[1]], free[2]: [held[2], free[3]]}
    visitors.record(
        [
            {"anonymous_id": browser, "user_id": account, "event": "page_view"}
            for browser, accounts in browsers.items()
            for account in accounts
        ]
    )
    (tmp_path / "audience.csv").write_text(f"user_id\n{held[0]}\n")
    bidder = open_bidder(campaign(audience="audience.csv"), visitors=visitors, store=store)
    skipped = {name for name in names if not bidder.bid(bid_request(user={"buyeruid": name}))}
    assert skipped == {*held, free[0], free[2]} - {held[1]}
    assert (outcome(bidder, user={"id": held[0]}), outcome(bidder, user={"id": held[2]})) == (
        "holdout",
        PLAIN,
    )
    assert only_bid(open_bidder(visitors=visitors, store=store, holdout=0), user={"buyeruid": held[0]})


def test_an_audience_doubles_the_lift(open_bidder, tmp_path):
    (tmp_path / "audience.csv").write_text("page,user_id,score\np,007,1\n")
    bidder = open_bidder(campaign(audience="audience.csv"))
    assert outcome(bidder, user={"id": "007"}) == outcome(bidder, user={"buyeruid": "007"}) == 2 * PLAIN
    assert outcome(bidder, user={"id": "7"}) == PLAIN


def test_the_frequency_cap_counts_impressions_per_person_and_day(open_bidder, store, clock):
    bidder, person = open_bidder(campaign(frequency_cap=2), store=store), {"id": "a-person"}
    for _ in range(3):
        bidder.notify(filled(only_bid(bidder, user=person)["lurl"]))
    win(bidder, only_bid(bidder, user=person))
    slots = [{"id": name, "banner": {"w": 300, "h": 250}} for name in "abc"]
    (bid,) = bids_in(bidder.bid({"id": "r", "imp": slots, "user": person}))
    win(bidder, bid)
    assert outcome(bidder, user=person) == "frequency"
    for _ in range(3):  # an id of zeros is what a phone sends to withhold its own
        win(bidder, only_bid(bidder, device={"ifa": "00000000-0000-0000-0000-000000000000"}))
    clock.elapsed += 86400
    assert outcome(bidder, user=person) > 0


def test_the_store_holds_no_id_and_forgets_people(configure, open_bidder, clock):
    config, bidder = configure(), open_bidder(holdout=0)
    win(bidder, only_bid(bidder, user={"buyeruid": "a-person"}), click=True)
    assert b"a-person" not in b"".join(path.read_bytes() for path in config.data.iterdir())
    clock.elapsed += 31 * 86400
    bidder.upkeep()
    with closing(sqlite3.connect(config.data / "bids.sqlite")) as file:
        assert {key.split()[0] for (key,) in file.execute("SELECT key FROM numbers")} == {"rate", "budget"}


def test_click_rates_are_learned_by_site_and_shared_by_workers(open_bidder, store, clock):
    bidder = open_bidder(campaign(daily_budget=1000), store=store)
    for number in range(300):
        site = {"domain": ("good.example", "dull.example")[number % 2]}
        win(bidder, only_bid(bidder, site=site), click=number % 100 == 0)
    other = open_bidder(campaign(daily_budget=1000), store=store)
    good, dull = (outcome(other, site={"page": f"https://www.{name}.example/"}) for name in ("good", "dull"))
    assert good > dull and 1.5 * PLAIN < good < 2.5 * PLAIN


def test_a_click_teaches_only_with_a_win_and_only_once(bidder, clock):
    def rate_after(*urls):
        for url in urls:
            bidder.notify(url)
        clock.elapsed += 60
        return bidder.explain(bid_request())["value"][0]

    bid = only_bid(bidder)
    assert rate_after(click_url(bid), click_url(bid)) == 0.001
    assert rate_after(bid["burl"]) == rate_after(click_url(bid)) == pytest.approx(4 / 3001, abs=1e-6)


def test_an_id_sync_ties_an_exchanges_id_to_ours(open_bidder, configure, visitors, store):
    config = configure(store=store, exchange=[EXCHANGE])
    bidder = open_bidder(visitors=visitors, store=store, exchange=[EXCHANGE])
    start = {"exchange": "x", "visitor": "hot", "consent": "1", "next": "https://elsewhere.example"}
    onward = sync_ids(start, config, visitors)
    assert onward.startswith("https://x.example/match?buyer=hot&next=") and "elsewhere" not in onward
    back = dict(parse_qsl(urlsplit(dict(parse_qsl(urlsplit(onward).query))["next"]).query))
    for refusal in (
        {"consent": ""},
        {"gdpr": "1"},
        {"gdpr": "${GDPR}"},
        {"us_privacy": "1YYN"},
        {"gpp": "x"},
    ):
        assert sync_ids(start | refusal, config, visitors) is None
        sync_ids(back | {"uid": "theirs"} | refusal, config, visitors)
    assert outcome(bidder, user={"id": "theirs"}) == PLAIN
    assert sync_ids(back | {"uid": "theirs"}, config, visitors) is None
    sync_ids({"source": "ids.example", "uid": "e1", "visitor": "hot", "consent": "1"}, config, visitors)

    def eid(source):
        return {"eids": [{"source": source, "uids": [{"id": "e1"}]}]}

    assert only_bid(bidder, user={"id": "theirs"})["price"] > PLAIN
    assert only_bid(bidder, user={"ext": eid("ids.example")})["price"] > PLAIN
    assert outcome(bidder, user=eid("other.example")) == PLAIN


def test_conversions_are_credited_once_to_the_last_click(open_bidder, visitors, store, clock):
    settings = campaign(final_url="https://fernwright.example/?c={click_id}")
    bidder = open_bidder(settings, visitors=visitors, store=store)
    click_id = bidder.notify(click_url(only_bid(bidder))).partition("=")[2]
    assert [bidder.convert([click_id, click_id, "unknown"]) for _ in range(2)] == [1, 0]
    bidder.notify(click_url(only_bid(bidder, user={"buyeruid": "cold"})))
    sale = {"user_id": "cold", "event": "purchase", "timestamp": clock.now() + 60}
    visitors.record([sale, sale | {"user_id": "hot"}, sale | {"timestamp": clock.now() - 60}])
    visitors.record([sale])
    assert (today(bidder)["clicks"], today(bidder)["conversions"]) == (2, 2)


def test_a_page_that_cannot_be_fetched_is_valued_cautiously_until_it_arrives(
    open_bidder, monkeypatch, caplog
):
    is_up = threading.Event()

    def fetch(url, name):
        if not is_up.is_set():
            raise ClickworthError(f"{name} could not be reached.")
        return Answer(url, "text/html", LANDING.read_bytes())

    monkeypatch.setattr("clickworth.pages.fetch.fetch", fetch)
    monkeypatch.setattr("clickworth.bidding.pricing.landing._FIRST_RETRY_SECONDS", 0.01)
    bidder = open_bidder(campaign(landing_page="https://shop.example/desks"))
    assert "bids cautiously" in caplog.text
    assert outcome(bidder) == PLAIN < outcome(bidder, site=DESKS) <= 0.96
    assert outcome(bidder, bcat=["IAB8"]) == "category"
    assert bidder.notify(click_url(only_bid(bidder))) == "https://shop.example/desks"
    is_up.set()
    wait_for(lambda: only_bid(bidder, site=DESKS, test=1)["price"] == ON_TOPIC)


def test_a_page_that_never_answers_does_not_hold_up_the_start(open_bidder, monkeypatch, caplog):
    over = threading.Event()
    answer = Answer("https://shop.example/", "text/html", LANDING.read_bytes())
    monkeypatch.setattr("clickworth.pages.fetch.fetch", lambda *_: over.wait() and answer)
    monkeypatch.setattr("clickworth.bidding.pricing.landing._START_SECONDS", 0.01)
    assert outcome(open_bidder(campaign(landing_page="https://shop.example/desks"))) == PLAIN
    assert "slow to answer" in caplog.text
    over.set()


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"conversion_rate": 2}, {}, "write 2% as 0.02"),
        ({"daily_budget": 0}, {}, "daily_budget"),
        ({"daily_budget": "inf"}, {}, "daily_budget"),
        ({"countries": ["UK"]}, {}, "'UK'"),
        ({"id": "two words"}, {}, "may have up to 64"),
        ({"final_url": "javascript:alert(1)"}, {}, "final_url must be a whole address"),
        ({"landing_page": "https://me:secret@shop.example/"}, {}, "no password"),
        ({"landing_page": "shop.example/desks"}, {}, "there is no file"),
        ({"landing_page": "bare.html"}, {}, "Add final_url"),
        ({}, {"public_url": ""}, "public_url"),
        ({}, {"time_zone": "EST+5"}, "Europe/London"),
        ({}, {"holdout": "80%"}, "0 to 50%"),
        ({}, {"currency": "$"}, "not a currency"),
        ({}, {"exchange": [{"id": "a"}, {"id": "b"}]}, "a secret of its own"),
        ({}, {"campaign": []}, "no \\[\\[campaign"),
    ],
)
def test_a_mistake_in_the_settings_is_named(configure, tmp_path, changes, settings, message):
    (tmp_path / "bare.html").write_text(LANDING.read_text().replace("canonical", "help"))
    with pytest.raises(ClickworthError, match=message):
        Bidder.open(configure(campaign(**changes), **settings))
