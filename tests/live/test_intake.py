from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.live.intake import MAX_EVENTS_WITHOUT_TOKEN, NEEDS_TOKEN, Posted, Sender
from clickworth.live.rows import now
from clickworth.live.times import quick_time
from clickworth.tables.times import utc_time
from clickworth.visitors.durations import MINUTE, to_micros
from clickworth.visitors.events.reading import read_rows

NOON = 1_709_294_400_000_000
GOOD = {"user_id": "a", "event": "page_view", "timestamp": "2024-03-01T12:00:00Z"}
PAGE = Sender(trusted=False, is_browser=True)
SERVER = Sender()


def checked(content, sender=SERVER):
    entries, receipt = Posted(content, sender, "USD").checked()
    return [entry.row for entry in entries], receipt


@pytest.mark.parametrize(
    "written",
    [
        *(NOON, NOON // 1000, NOON // 10**6, NOON / 1e6, NOON * 1000, str(NOON // 10**6), "2024-03-01 12:00"),
        *("2024-03-01 12:00:00 UTC", "2024-03-01T13:00:00.000+01:00", "Fri, 01 Mar 2024 12:00:00 GMT"),
    ],
)
def test_times_in_any_usual_spelling(written):
    assert checked(GOOD | {"timestamp": written})[0][0].time == NOON


@given(st.datetimes(datetime(2000, 1, 2), datetime(2031, 1, 1)), st.sampled_from(["", "Z", "-07:30"]))
def test_the_quick_way_reads_a_time_as_the_table_reader_does(time, zone):
    micros = to_micros(time.replace(tzinfo=UTC))
    for written in (time.isoformat() + zone, str(time.date()), micros, micros // 1000, micros / 1e6):
        assert quick_time(written) in (None, to_micros(utc_time(written, "time")))
    assert quick_time(time.isoformat() + zone)


def test_one_date_shows_the_order_of_the_others_and_a_bad_one_spoils_none():
    rows, _ = checked([GOOD | {"timestamp": day} for day in ("01/03/2024 12:00", "13/03/2024 12:00")])
    assert rows[0].time == NOON
    times = [f"March {day}, 2024" for day in range(1, 30)]
    times[11] = "soon"
    _, receipt = checked([GOOD | {"timestamp": time} for time in times])
    assert (receipt.kept, [one.index for one in receipt.refused]) == (28, [11])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"user_id": None}, "user_id is missing"),
        ({"user_id": "undefined"}, "user_id is missing"),
        ({"user_id": {"a": 1}}, "user_id must be text"),
        ({"user_id": "a" * 300}, "user_id is longer"),
        ({"user_id": "a\0"}, "control character"),
        ({"user_id": 1.2e22}, "lost its last digits"),
        ({"event": " "}, "event is missing"),
        ({"event": None, "type": "track", "userId": "a"}, "must name its event"),
        ({"timestamp": "yesterday"}, "timestamp 'yesterday' is not"),
        ({"timestamp": "2024-02-30"}, "timestamp '2024-02-30' is not"),
        ({"timestamp": 0}, "timestamp '0' is not"),
        ({"timestamp": True}, "timestamp must be"),
        ({"timestamp": "2099-01-01"}, "in the future"),
        ({"value": "lots"}, "value 'lots' is not an amount"),
        ({"value": "NaN"}, "not an amount"),
        ({"value": 1e300}, "not an amount"),
        ({"event": "purchase", "price": 1e15, "quantity": 1e15}, "not an amount"),
        ({"value": 5, "currency": "eur"}, "currency is EUR"),
    ],
)
def test_a_bad_event_is_refused_by_name_and_its_neighbours_are_kept(change, reason):
    rows, receipt = checked([GOOD, GOOD | change, GOOD])
    [refused] = receipt.refused
    assert (len(rows), receipt.kept, refused.index) == (2, 2, 1)
    assert reason in refused.reason


@pytest.mark.parametrize(
    "money",
    [
        *({"value": 0}, {"Revenue": "5"}, {"event": "purchase", "price": 5}),
        {"event": "Order Completed", "userId": "a", "properties": {"total": 5}},
    ],
)
def test_money_under_any_name_needs_the_token(money):
    assert checked(GOOD | money, PAGE)[1].refused[0].reason == NEEDS_TOKEN
    assert checked(GOOD | money)[0][0].value in (0, 5)


@pytest.mark.parametrize("price", [19.5, "$19.50", {"amount": 19}])
def test_a_products_price_never_costs_the_event(price):
    call = {"type": "track", "anonymousId": "b", "event": "Product Viewed"}
    call["properties"] = {"product_id": "tent", "price": price, "status": {"in": "stock"}}
    assert [(row.item_id, row.value) for row in checked(call, PAGE)[0]] == [("tent", None)]
    assert [row.value for row in checked(call)[0]] == [19.5 if price == 19.5 else None]


@pytest.mark.parametrize(
    ("fields", "holder"),
    [
        ({"user_id": "Guest", "anonymous_id": "b"}, ("b", None)),
        ({"user_id": 0, "anonymous_id": "b"}, ("b", None)),
        ({"user_id": 0, "order_id": 5, "billing_email": "a@example.com"}, ("a@example.com", "a@example.com")),
        ({"user_id": 0}, ("0", "0")),
    ],
)
def test_a_placeholder_names_no_account(fields, holder):
    [row], _ = checked(GOOD | fields)
    assert (row.holder, row.user_id) == holder


def test_click_ids_come_from_their_fields_or_the_address():
    page = {
        "type": "page",
        "anonymousId": "b",
        "context": {"page": {"url": "https://a.example/?x=1&msclkid=5e"}},
    }
    rows, _ = checked([GOOD | {"gclid": "Cj0-K_a", "fbclid": "=cmd()"}, page], PAGE)
    assert [(row.gclid, row.msclkid, row.fbclid) for row in rows] == [
        ("Cj0-K_a", None, None),
        (None, "5e", None),
    ]


def test_segment_calls_and_other_names_mean_what_they_do_in_a_file():
    ids = {"anonymousId": "b", "timestamp": "2024-03-01T12:00:00.000Z"}
    order = {"total": 42.5, "currency": "usd", "products": [{"product_id": "sku1"}]}
    calls = [
        ids | {"type": "page", "name": "Home", "properties": {"title": "Your cart"}, "messageId": "m"},
        ids | {"type": "identify", "userId": 17, "traits": {"email": "ann@example.com"}},
        ids | {"type": "track", "userId": "17", "event": "Order Completed", "properties": order},
    ]
    other = [{"Customer ID": "007", "action": "buy", "time": NOON, "sku": 5, "price": 2.5, "qty": 4}]
    for sent, records in (({"batch": calls}, calls), (other, other)):
        expected = read_rows(records).drop("is_line").to_dicts()
        rows, _ = checked(sent)
        assert [{name: getattr(row, name) for name in expected[0]} for row in rows] == expected


@pytest.mark.parametrize("wrong_by", [timedelta(days=900), timedelta(hours=-5)])
def test_a_browsers_clock_is_corrected_and_its_retry_still_known(wrong_by):
    clock = datetime.now(UTC) + wrong_by
    call = GOOD | {"timestamp": (clock - timedelta(minutes=3)).isoformat()}
    first, retry = (
        Posted(
            {"batch": [call], "sentAt": (clock + timedelta(seconds=wait)).isoformat()}, PAGE, None
        ).checked()[0][0]
        for wait in (0, 9)
    )
    assert first.row.time == pytest.approx(now() - 3 * MINUTE, abs=MINUTE)
    assert first.key == retry.key


def test_a_clock_that_was_never_set_gives_the_time_of_arrival():
    [row], _ = checked(GOOD | dict.fromkeys(("timestamp", "sentAt"), "1970-01-01T00:10:00Z"), PAGE)
    assert row.time == pytest.approx(now(), abs=MINUTE)


@pytest.mark.parametrize("content", ["text", None, {"batch": 3}, [GOOD] * (MAX_EVENTS_WITHOUT_TOKEN + 1)])
def test_what_is_no_batch_is_refused_whole(content):
    with pytest.raises(ClickworthError, match="batch"):
        checked(content, PAGE)


FIELDS = st.sampled_from([*GOOD, "value", "item_id", "userId", "type", "properties", "context", "sentAt"])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=3),
)


@given(st.lists(st.dictionaries(FIELDS, ANYTHING, max_size=3), max_size=4), st.sampled_from([SERVER, PAGE]))
def test_any_event_is_either_kept_or_refused(changes, sender):
    rows, receipt = checked([GOOD | change for change in changes], sender)
    assert len(rows) + len(receipt.refused) == len(changes)
    assert all(row.holder and row.event and 0 < row.time < now() + 11 * MINUTE for row in rows)
