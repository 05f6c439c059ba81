import itertools
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from clickworth.config import Config
from clickworth.errors import ClickworthError, StoreDown
from clickworth.live import VisitorStore, histories, ranking
from clickworth.live import store as store_module
from clickworth.visitors import Event, VisitorModel

END = "2024-05-01"
START = datetime(2024, 3, 1, 9, 0, 7, tzinfo=UTC)
NAMES = ("page_view", "view_item", "add_to_cart", "purchase")
DAY = 86_400_000_000


def event(user, minute=0, name="page_view", **more):
    return {
        "user_id": user,
        "event": name,
        "timestamp": (START + timedelta(minutes=minute)).isoformat(),
        **more,
    }


def asking(visitors):
    return lambda user, at: visitors.visitor(user, at).probability


def kept(visitors):
    return pl.concat(visitors.export())


def done(batches):
    return list(batches)


@pytest.fixture
def clock(monkeypatch):
    """`clock(days)` moves the store's time to so many days after the events' start."""

    def move(days):
        for module in (store_module, ranking):
            monkeypatch.setattr(module, "now", lambda: int(START.timestamp() * 1e6 + days * DAY))

    return move


@pytest.mark.parametrize("shuffled", [False, True])
def test_events_give_the_scores_of_the_log_at_any_time(visitors, model, events, agrees, shuffled):
    ordered = sorted(events, key=lambda one: one["timestamp"])
    if shuffled:
        random.Random(0).shuffle(ordered)
    for start in range(0, len(ordered), 7):
        visitors.record(ordered[start : start + 7])
        if start % 3:
            done(visitors.catch_up())
    times = sorted(one["timestamp"] for one in events)
    for at in (times[len(times) // 2], times[-1], END):
        agrees(asking(visitors), model, events, at)
    assert visitors.visitor(events[0]["user_id"], "2020-01-01") is None


def test_a_saved_state_is_stepped_without_reading_its_history(visitors, monkeypatch):
    visitors.record([event("a", minute) for minute in range(5)])
    done(visitors.catch_up())
    visitors.record(event("a", 9))
    monkeypatch.setattr("clickworth.live.histories.whole_histories", None)
    assert visitors.visitor("a").events == 6
    assert done(visitors.catch_up()) == [True]
    assert done(visitors.catch_up()) == []


def test_vector_and_value_are_those_of_the_commands(visitors, model, events):
    visitors.record(events)
    user, *vector = model.vectors(events, at=END).row(0)
    found = visitors.visitor(user, END)
    assert found.vector == pytest.approx(vector, abs=1e-4)
    assert found.value == pytest.approx(
        model.score(events, at=END).filter(user_id=user)["value"][0], rel=1e-3
    )
    assert len(found.answers) == 6
    assert found.answers["converts"]["yes"] == pytest.approx(found.probability)
    now = visitors.visitor(user)
    assert visitors.worth(["nobody", user]) == [None, pytest.approx((now.probability, now.value), rel=1e-3)]


CALLS = st.tuples(
    st.sampled_from([None, "b1", "b2", "b3"]), st.sampled_from([None, "ann", "bob"]), st.integers(0, 6)
).filter(lambda call: call[0] or call[1])
ROUNDS = itertools.count()


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(calls=st.lists(st.tuples(CALLS, st.sampled_from(NAMES), st.booleans()), min_size=1, max_size=14))
def test_log_ins_mean_what_they_do_to_score_in_any_order(visitors, model, agrees, calls):
    tag = str(next(ROUNDS))
    sent = [{"anonymous_id": f"stranger{tag}", **event(None)}]
    visitors.record(sent)
    for number, ((browser, account, minute), name, pause) in enumerate(calls):
        ids = {"anonymous_id": browser and browser + tag, "message_id": str(number)}
        sent.append(event(account and account + tag, minute, name, **ids))
        visitors.record(sent[-1])
        if pause:
            done(visitors.catch_up())
    for minute in (3, 7):
        agrees(asking(visitors), model, sent, START + timedelta(minutes=minute))
    named = set(model.score(sent)["user_id"])
    ids = [name + tag for name in ("b1", "b2", "b3", "ann", "bob", "stranger")]
    assert {one for one, worth in zip(ids, visitors.worth(ids), strict=True) if worth} == named


def test_an_account_finds_its_last_browser_and_a_placeholder_joins_nothing(visitors, monkeypatch):
    visitors.record(
        [event("ann", 0, anonymous_id="old"), event("ann", 5, anonymous_id="new"), event("ann", 6)]
    )
    assert visitors.visitor("ann")[:2] == ("new", 2)
    assert visitors.visitor("ann", START)[:2] == ("old", 1)
    monkeypatch.setattr(histories, "MAX_TIES", 1)
    assert visitors.visitor("ann")[:2] == ("ann", 1)
    assert visitors.erase("old") == ["old"]


def test_ids_stay_as_written(visitors):
    ids = ["007", "7", "a/b", "Zoë 🙂", 'q"\\', " 7", "12345678901234567890123", "%", "a:b"]
    visitors.record([event(one, minute) for number, one in enumerate(ids) for minute in range(number + 1)])
    done(visitors.catch_up())
    assert [visitors.visitor(one).events for one in ids] == list(range(1, len(ids) + 1))
    assert {one.user_id for one in visitors.top(99).visitors} == set(ids) == set(kept(visitors)["user_id"])
    assert visitors.visitor("7\0") is None
    assert visitors.erase("7\0") == []
    assert visitors.visitor(7 * "7") is None


def test_a_retry_counts_once_in_any_grouping_and_equal_rows_of_one_request_all_count(visitors):
    batch = [event("a", 0), event("a", 1), event("a", 1), event("a", 2, "purchase", value=19.99)]
    for sent in (batch, batch[::-1], batch[1], batch[2:]):
        assert visitors.record(sent).refused == []
    assert visitors.load(batch) == 0
    assert visitors.visitor("a").events == 4


def test_a_message_id_decides_what_is_a_repeat(visitors):
    visitors.record([event("a", 0, message_id=1), event("a", 1, message_id="1"), event("a", 0, message_id=2)])
    for _ in range(2):
        visitors.record([{"user_id": "a", "event": "x", "message_id": 3}, {"user_id": "b", "event": "x"}])
    visitors.record(event("c", message_id=1))
    assert [visitors.visitor(one).events for one in "abc"] == [3, 2, 1]


def test_equal_rows_of_a_log_with_dates_alone_count_across_requests(visitors):
    log = [
        {"user_id": "a", "event": "view", "timestamp": f"2024-03-0{day}"} for day in (1, 1, 1, 2, 2, 2, 2, 3)
    ]
    for _ in range(2):
        for part in (log[:2], log[2:6], log[6:]):
            visitors.record(part)
    assert visitors.visitor("a").events == len(log)


def test_two_stores_that_get_one_visitor_at_once_lose_nothing(config, visitors, model, agrees):
    sent = [event("a", minute, NAMES[minute % 3]) for minute in range(120)]

    def work(part):
        with VisitorStore.open(config) as own:
            for one in part:
                own.record(one)
                done(own.catch_up())

    with ThreadPoolExecutor() as pool:
        done(pool.map(work, (sent[::2], sent[1::2], sent[::3])))
    assert visitors.visitor("a").events == len(sent)
    agrees(asking(visitors), model, sent, END)


def test_a_new_model_replays_everyone(visitors, refitted, events, agrees):
    visitors.load(events)
    visitors.use(model := VisitorModel.load(refitted))
    agrees(asking(visitors), model, events, END)
    assert visitors.visitor(events[0]["user_id"]).vector is None
    best = model.score(events, at=datetime.now(UTC), top=3)
    assert [one.value for one in visitors.top(3).visitors] == pytest.approx(best["value"].to_list(), rel=1e-3)
    assert done(visitors.catch_up()) == []


def test_without_a_model_events_are_collected_for_a_later_one(config, model, events, agrees):
    with VisitorStore.open(replace(config, visitor_model=None)) as collecting:
        collecting.record(events)
        user = events[0]["user_id"]
        assert collecting.visitor(user).probability is None
        assert collecting.worth([user]) == [None]
        with pytest.raises(ClickworthError, match="visitor_model"):
            collecting.top(1)
        exported = kept(collecting)
    assert model.score(exported).equals(model.score(events))
    with VisitorStore.open(config) as visitors:
        agrees(asking(visitors), model, events, END)
        assert len(visitors.top(1000).visitors) == exported["user_id"].n_unique()


def test_the_most_valuable_stay_right_as_time_passes(visitors, model, clock):
    rng = random.Random(1)
    sent = [
        event(f"u{user}", start + step, rng.choice(NAMES))
        for user, start in enumerate(rng.sample(range(14_000), 400))
        for step in range(rng.randint(1, 5))
    ]
    clock(9.75)
    visitors.load(sent)
    for days in (9.75, 9.8, 11, 40, 170):
        clock(days)
        best, found = model.score(sent, at=START + timedelta(days), top=5), visitors.top(5)
        assert found.complete
        assert [one.user_id for one in found.visitors] == best["user_id"].to_list()
        assert [one.value for one in found.visitors] == pytest.approx(best["value"].to_list(), rel=1e-3)


def test_a_value_that_rises_as_a_visit_ends_stays_under_its_ceiling(visitors, model, clock, monkeypatch):
    def outlook(live, states, times):
        """One visitor's value doubles after a quarter of an hour's silence. The others' stay at 1.5."""
        idle = np.array(times) - live._from_bytes(states)["last"]
        value = np.where([state == riser for state in states], 1 + (abs(idle / 6e7 - 25) < 10), 1.5)
        return SimpleNamespace(value=value, probability=value / 10)

    [riser] = model.live.replay([[Event(int(START.timestamp() * 1e6), "add_to_cart")]])
    monkeypatch.setattr(type(model.live), "outlook", outlook)
    clock(0)
    visitors.load([event("riser", 0, "add_to_cart"), *map(event, range(600))])
    clock(25 / 1440)
    assert visitors.top(1).visitors[0].user_id == "riser"
    assert len(visitors.top(1000).visitors) == 601


def test_a_long_history_is_not_replayed_by_a_quick_look_up(visitors, model, agrees, monkeypatch):
    monkeypatch.setattr(ranking, "LONG_HISTORY", 300)
    sent = [event("bot", minute / 60) for minute in range(1500)]
    visitors.load(sent)
    before = visitors.worth(["bot"])
    sent.append(event("bot", -1, "purchase"))
    visitors.record([sent[-1], event("other")])
    assert visitors.worth(["bot"])[0] == pytest.approx(before[0], rel=1e-5)
    assert visitors.at_once("bot", None) is None
    agrees(asking(visitors), model, sent, END)
    monkeypatch.setattr(ranking, "monotonic", lambda: 0)  # too soon after the last long replay
    assert done(visitors.catch_up()) == [False]
    assert not visitors.top(1).complete
    monkeypatch.setattr(ranking, "monotonic", lambda: 1e12)
    assert done(visitors.catch_up()) == [True]
    assert visitors.at_once("bot", None).events == len(sent)


def test_extreme_values_leave_every_answer_finite(visitors):
    values = (1e15, -1e15, 1e-300, 0)
    visitors.record([event(f"{n}{v}", m, n, value=v) for v in values for n in NAMES for m in range(3)])
    found = visitors.top(99).visitors
    assert len(found) == 16
    assert all(0 <= one.probability <= 1 and 0 <= one.value < 1e30 for one in found)


def test_events_expire_by_their_arrival_not_their_date(config, visitors, model, agrees, clock, redis_server):
    clock(1000)
    visitors.record([event("ann", 0, "purchase", anonymous_id="a"), event("gone")])
    visitors.link("x", "theirs", "gone")
    clock(1100)
    visitors.record(later := [event("a", 5), event("a", 6)])
    done(visitors.catch_up())
    assert kept(visitors).height == 4
    clock(1181)
    done(visitors.expire())
    agrees(asking(visitors), model, later, END)
    assert [one.user_id for one in visitors.top(9).visitors] == ["a"]
    assert (visitors.visitor("ann"), visitors.resolve([("x", "theirs")])) == (None, [None])
    clock(1281)
    assert kept(visitors).is_empty()
    done(visitors.catch_up())
    assert stored(config, redis_server) == 0


def stored(config, redis_server):
    if not config.uses_sqlite:
        return len(
            set(redis_server.client.keys())
            - {b"clickworth:visitors:version", b"clickworth:visitors:withdrawn"}
        )
    with closing(sqlite3.connect(config.data / "visitors.sqlite")) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        tables.remove(("withdrawn",))
        return sum(connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for (name,) in tables)


@pytest.mark.parametrize("asked", ["laptop", "ann"])
def test_erasing_takes_the_whole_person(config, visitors, redis_server, asked):
    visitors.record([event("ann", 0, anonymous_id="laptop"), event("ann", 1, anonymous_id="phone")])
    visitors.record(event("ann", 2, "add_to_cart"))
    visitors.link("x", "theirs", "phone")
    done(visitors.catch_up())
    assert visitors.resolve([("x", "theirs"), ("y", "theirs")]) == ["phone", None]
    assert visitors.erase(asked) == ["ann", "laptop", "phone"]
    done(visitors.catch_up())
    assert stored(config, redis_server) == 0


def test_a_state_worked_out_before_an_erasure_is_not_saved_after_it(
    config, visitors, redis_server, monkeypatch
):
    def erase_first(state, encode=ranking.encode_state):
        visitors.erase("a")
        return encode(state)

    visitors.record(event("a"))
    monkeypatch.setattr(ranking, "encode_state", erase_first)
    done(visitors.catch_up())
    visitors.top(1)
    assert stored(config, redis_server) == 0


def test_erased_visitors_leave_no_bytes_in_the_files(tmp_path, model_folder):
    rng = random.Random(0)
    ids = [f"visitor-{rng.getrandbits(64):016x}" for _ in range(2000)]
    with VisitorStore.open(Config(visitor_model=model_folder, data=tmp_path)) as visitors:
        visitors.record([event(one, n, item_id=one) for n, one in enumerate(rng.choices(ids, k=12_000))])
        visitors.link("x", ids[0], ids[0])
        done(visitors.catch_up())
        visitors.erase(*ids[:1000])
        content = b"".join(file.read_bytes() for file in tmp_path.iterdir())
        left = {part[:16].decode("latin-1") for part in content.split(b"visitor-")}
        assert left.isdisjoint(one[-16:] for one in ids[:1000])
        assert sum(one[-16:] in left for one in ids[1000:]) > 950


def test_erasing_while_events_stream_in(visitors):
    with ThreadPoolExecutor() as pool:
        stream = pool.submit(lambda: [visitors.record(event("stays", minute)) for minute in range(300)])
        for user in map(str, range(10)):
            visitors.record(event(user))
            assert visitors.erase(user) == [user]
        stream.result()
    assert kept(visitors)["user_id"].to_list() == ["stays"] * 300


def test_listeners_hear_of_conversions_under_the_browser_and_again_on_a_retry(visitors):
    heard = []
    visitors.on_conversions.append(heard.extend)
    visitors.record([event("ann", 0, anonymous_id="laptop"), event("ann", 1, "purchase", value=-5)])
    for _ in range(2):
        visitors.record(event("ann", 2, "Purchase", value=30))
    assert [one.visitor for one in heard] == ["laptop"] * 2
    assert heard[0].id == heard[1].id


def test_a_load_says_what_it_leaves_out(visitors, caplog):
    log = [event("a"), event(None), event("a\0b"), event("a", 10**7), event("a", 1, None)]
    assert visitors.load(log) == 1
    assert sum("Left out 1 row" in message for message in caplog.messages) == 4
    with pytest.raises(ClickworthError, match="EUR, USD"):
        visitors.load([event("b", value=1, currency=name) for name in ("USD", "EUR")])


def test_redis_keeps_what_it_acknowledged_through_a_kill(redis_server, model_folder):
    with VisitorStore.open(Config(visitor_model=model_folder, store=redis_server.url)) as visitors:
        visitors.record(event("a"))
        redis_server.stop()
        with pytest.raises(StoreDown):
            visitors.record(event("a", 1))
        redis_server.start()
        assert visitors.visitor("a").events == 1


def test_a_full_redis_is_not_healthy(redis_server):
    with VisitorStore.open(Config(store=redis_server.url)) as visitors:
        redis_server.client.config_set("maxmemory", 1)
        try:
            for call in (visitors.ping, lambda: visitors.record(event("a"))):
                with pytest.raises(StoreDown):
                    call()
        finally:
            redis_server.client.config_set("maxmemory", 0)
        visitors.ping()


def test_a_store_of_format_1_opens_and_knows_its_repeats(tmp_path, model_folder):
    shutil.copy(Path(__file__).parent / "saved" / "format-1.sqlite", tmp_path / "visitors.sqlite")
    sent = [event("ann", 0, anonymous_id="laptop", message_id="m1"), event("ann", 2, "purchase", value=19.99)]
    with VisitorStore.open(Config(visitor_model=model_folder, data=tmp_path)) as visitors:
        assert visitors.keep(visitors.posted(sent, store_module.Sender()).checked()[0]) == 0
        assert visitors.at_once("laptop", None)[:3] == ("laptop", 2, 1709283727000000)
        assert visitors.resolve([("exchange", "theirs")]) == ["laptop"]


def test_batches_of_every_size_share_a_few_statements(tmp_path):
    with (
        VisitorStore.open(Config(data=tmp_path)) as visitors,
        visitors._backend._database.read() as connection,
    ):
        inserts = set()
        connection.set_trace_callback(lambda sql: "INTO events" in sql and inserts.add(sql.count("),(") + 1))
        for size in range(1, 40):
            assert visitors.load([event(f"u{size}", minute) for minute in range(size)]) == size
    assert inserts == {1, 2, 4, 8, 16, 32, 64}
