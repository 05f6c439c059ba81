"""Orders, trust and erasure in the live store."""

import itertools
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clickworth.config import Config
from clickworth.live import VisitorStore
from clickworth.live.intake import Sender
from clickworth.visitors.events.reading import read_events, read_people

START = datetime(2024, 3, 1, 9, 0, 7, tzinfo=UTC)
END = "2024-03-03"
ROUNDS = itertools.count()


def event(user, minute=0, name="purchase", **more):
    return {
        "user_id": user,
        "event": name,
        "timestamp": (START + timedelta(minutes=minute)).isoformat(),
        **more,
    }


def without_token(visitors, events):
    entries, receipt = visitors.posted(events, Sender(trusted=False)).checked()
    assert receipt.refused == []
    visitors.keep(entries)
    visitors.announce(entries)


def kept(visitors):
    return pl.concat(visitors.export())


def orders(visitors, name="purchase"):
    return read_events(kept(visitors)).orders([name]).select("order_id", "value").rows()


@pytest.fixture
def heard(visitors):
    conversions = []
    visitors.on_conversions.append(conversions.extend)
    return conversions


@pytest.mark.parametrize("way", ["together", "singly", "loaded"])
def test_three_lines_are_worth_and_credited_as_one_order(visitors, heard, way):
    lines = [event("lines", order_id="A", value=90, item_id=item) for item in "abc"]
    for part in ([line] for line in lines) if way == "singly" else [lines]:
        (visitors.load if way == "loaded" else visitors.record)(part)
        list(visitors.catch_up())
    assert len({one.id for one in heard}) == (way != "loaded")
    visitors.record(event("whole", order_id="B", value=90, item_id="a"))
    assert visitors.visitor("lines", END).value == pytest.approx(visitors.visitor("whole", END).value)
    assert visitors.worth(["lines"]) == [pytest.approx(visitors.worth(["whole"])[0], rel=1e-3)]
    assert orders(visitors) == [("A", 90), ("B", 90)]
    assert visitors.load(kept(visitors)) == 0


def test_two_orders_in_one_second_are_two(visitors, heard):
    for order in "ABA":
        visitors.record(event("ann", order_id=order, value=20))
    assert orders(visitors) == [("A", 20), ("B", 20)]
    assert len({one.id for one in heard}) == 2


def test_a_retry_without_a_time_is_the_same_order(visitors, heard):
    for _ in range(2):
        visitors.record({"user_id": "ann", "event": "purchase", "message_id": "m"})
    assert len(heard) == 2
    assert heard[0] == heard[1]


@pytest.mark.parametrize("undoing", [{"name": "refund"}, {"value": -20}, {"status": "cancelled"}])
def test_an_order_that_is_undone_stops_counting(visitors, heard, undoing):
    visitors.record(event("ann", order_id="A", value=20))
    list(visitors.catch_up())
    assert visitors.prospects(["ann"])[0].converted == heard[0].time
    visitors.record(event("ann", 5, order_id="A", **undoing))
    assert heard[1:] == [heard[0]._replace(undone=True)]
    assert visitors.prospects(["ann"])[0].converted is None


ROWS = st.tuples(
    st.sampled_from(["page_view", "purchase", "purchase", "refund"]),
    st.integers(0, 3),
    st.sampled_from([None, "A", "B"]),
    st.sampled_from([None, 10, 25, -10]),
    st.sampled_from([None, "x", "y"]),
    st.sampled_from([None, None, "failed", "paid"]),
    st.booleans(),
)


@settings(max_examples=12, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rows=st.lists(ROWS, min_size=1, max_size=8))
def test_the_server_agrees_with_score_on_its_export(visitors, model, rows):
    user = f"u{next(ROUNDS)}"
    visitors.record(event(user, name="page_view"))
    for name, minute, order, value, item, status, has_token in rows:
        one = event(user, minute, name, order_id=order, item_id=item, status=status)
        visitors.record(one | {"value": value}) if has_token else without_token(visitors, one)
        list(visitors.catch_up())
    scored = model.score(kept(visitors), at=END).filter(user_id=user)["value"].item()
    assert visitors.visitor(user, END).value == pytest.approx(scored, rel=1e-3)


def test_an_event_without_the_token_cannot_take_an_orders_message_id(visitors):
    without_token(visitors, event("ann", name="page_view", message_id="m"))
    list(visitors.catch_up())
    for _ in range(2):
        visitors.record(event("ann", 1, order_id="A", value=20, message_id="m"))
        without_token(visitors, event("ann", name="page_view", message_id="m"))
    assert orders(visitors) == [("A", 20)]
    assert visitors.prospects(["ann"])[0][3:] == (1, 0, "ann")


def test_once_orders_come_with_the_token_those_without_it_do_not_count(visitors, heard):
    without_token(
        visitors, [event("eve", name="page_view"), event("eve", 1), event("idle", name="page_view")]
    )
    list(visitors.catch_up())
    assert ([one.visitor for one in heard], visitors.prospects(["eve"])[0].without_token) == (["eve"], 2)
    visitors.record(event("ann", order_id="A", value=20))
    without_token(visitors, [event("eve", 2), event("ann", 3, "refund", order_id="A")])
    assert [one.visitor for one in heard] == ["eve", "ann"]
    assert visitors.worth(["eve"]) == [pytest.approx(visitors.worth(["idle"])[0], rel=1e-3)]
    assert orders(visitors) == [("A", 20)]


def test_a_strangers_purchase_does_not_become_a_lead_sites_conversion(tmp_path):
    with VisitorStore.open(Config(data=tmp_path)) as visitors:
        visitors.record([event(f"u{n}", n, "lead") for n in range(50)])
        without_token(visitors, event("eve"))
        assert read_events(kept(visitors)).frame["event"].to_list() == ["lead"] * 50


@pytest.mark.parametrize("has_token", [True, False])
def test_erasing_a_browser_that_many_used_erases_none_of_them(visitors, has_token):
    visitors.record([event(f"c{n}", value=5) for n in range(40)])
    visits = [event(f"c{n}", n, "identify", anonymous_id="till") for n in range(40)]
    visitors.record(visits) if has_token else without_token(visitors, visits)
    assert visitors.erase("till") == ["till"]
    assert kept(visitors).height == 40


def test_a_link_without_the_token_leads_from_the_account_but_not_to_it(visitors):
    visitors.record(event("ann", value=5))
    without_token(
        visitors, [event("ann", 1, "identify", anonymous_id=one) for one in ("laptop", "strangers")]
    )
    assert visitors.accounts(["laptop"]) == {}
    assert visitors.erase("strangers") == ["strangers"]
    assert visitors.erase("ann") == ["ann", "laptop"]


def test_on_a_shared_browser_only_the_persons_own_events_go(visitors):
    visitors.record(
        [event(user, n, "page_view", anonymous_id="family") for n, user in enumerate(["ann", "bob", None])]
    )
    list(visitors.catch_up())
    assert visitors.accounts(["family", "other"]) == {"family": ["ann", "bob"]}
    assert visitors.erase("ann") == ["ann"]
    assert kept(visitors)["user_id"].to_list() == ["bob", None]
    assert visitors.visitor("family").events == 2


@pytest.mark.parametrize(("name", "erased"), [("guest", []), ("webshop", ["webshop"])])
def test_erasing_a_placeholder_erases_no_one(visitors, name, erased):
    visitors.record([event(name, 0, "page_view", anonymous_id=f"b{n}") for n in range(300)])
    assert visitors.erase(name) == erased
    assert kept(visitors)["user_id"].to_list() == [None] * 300


def test_no_file_holds_an_erased_person(config, visitors, redis_server):
    visitors.record(
        [event(user, anonymous_id=f"{user}-browser", gclid=f"{user}-click") for user in ("annika", "robert")]
    )
    list(visitors.catch_up())
    folder = config.data
    if not config.uses_sqlite:
        redis_server.client.config_set("rdbcompression", "no")
        redis_server.client.save()
        folder = Path(redis_server.client.config_get("dir")["dir"])
    visitors.erase("annika")
    content = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert (b"annika" in content, b"robert" in content) == (False, True)
    assert visitors.withdrawn(["annika", "annika-browser", "robert"]) == {"annika", "annika-browser"}


def test_an_opt_out_covers_the_person_and_travels_with_an_export(visitors, tmp_path):
    visitors.record([event(user, anonymous_id=f"{user}-b", gclid=f"{user}-click") for user in ("ann", "bob")])
    without_token(visitors, {"anonymous_id": "ann-b", "event": "ads_opt_out"})
    assert visitors.withdrawn(["ann", "ann-b", "bob", "bob-b"]) == {"ann", "ann-b"}
    people = read_people(exported := kept(visitors))
    assert (people.clicks["click_id"].to_list(), people.opted_out) == (["bob-click"], {"ann"})
    with VisitorStore.open(Config(data=tmp_path / "moved")) as moved:
        moved.load(exported)
        assert moved.withdrawn(["ann", "bob"]) == {"ann"}
    visitors.record({"anonymous_id": "ann-b", "event": "ads_opt_in"})
    assert visitors.withdrawn(["ann", "ann-b"]) == set()


def test_a_redis_store_of_format_1_opens_and_knows_its_repeats(redis_server, model_folder):
    client = redis_server.client
    for command in json.loads((Path(__file__).parent / "saved" / "format-1-redis.json").read_text()):
        client.execute_command(*(part.encode("latin-1") for part in command))
    sent = [
        event("ann", 0, "page_view", anonymous_id="laptop", message_id="m1"),
        event("ann", 2, value=19.99),
    ]
    with VisitorStore.open(Config(visitor_model=model_folder, store=redis_server.url)) as visitors:
        assert visitors.keep(visitors.posted(sent, Sender()).checked()[0]) == 0
        assert [one.user_id for one in visitors.top(9).visitors] == ["laptop"]
        assert visitors.visitor("laptop")[:3] == ("laptop", 2, 1709283727000000)
        assert visitors.resolve([("exchange", "theirs")]) == ["laptop"]
        assert visitors.erase("laptop") == ["ann", "laptop"]
    assert client.get("clickworth:visitors:version") == b"2"


def test_a_refund_by_account_finds_the_browser_that_bought(visitors, heard):
    visitors.record(event("ann", order_id="A", value=100, anonymous_id="laptop"))
    visitors.record(event("ann", 5, "page_view", anonymous_id="phone"))
    assert visitors.prospects(["laptop"])[0].converted is not None
    visitors.record(event("ann", 9, "refund", order_id="A", value=100))
    assert visitors.prospects(["laptop"])[0].converted is None
    assert [(one.visitor, one.undone) for one in heard] == [("laptop", False), ("laptop", True)]
    assert visitors.visitor("phone").events == 1


def test_a_list_among_a_calls_properties_does_not_cost_the_event(visitors):
    properties = {"price": 5, "product_id": ["a", "b"], "title": {"en": "Desks"}}
    call = {"type": "track", "userId": "ann", "event": "Product Viewed", "properties": properties}
    assert visitors.record(call).kept == 1
    [refused] = visitors.record(call | {"properties": {"title": "x" * 4001}}).refused
    assert "longer than 4,000" in refused.reason
