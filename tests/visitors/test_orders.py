import json
import random
import shutil
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickworth.cluster import job
from clickworth.errors import ClickworthError
from clickworth.visitors.events import buckets
from clickworth.visitors.events.reading import read_events, read_people

CASES = Path(__file__).parent / "cases"
NAMES = ["purchase", "Order Completed", "Kauf"]


def at(day, minute=0):
    return f"2024-03-{day:02} 10:{minute:02}:07"


def row(day, value=None, order=None, event="purchase", user="ann", minute=0, **more):
    return {
        "user_id": user,
        "timestamp": at(day, minute),
        "event": event,
        "order_id": order,
        "value": value,
        **more,
    }


def orders(source, *fields, **options):
    found = read_events(source, **options).orders(NAMES)
    return found.select(fields).rows() if fields else found["value"].to_list()


def saved(path, records):
    path.write_text(
        records if isinstance(records, str) else "".join(json.dumps(one) + "\n" for one in records)
    )
    return path


@pytest.mark.parametrize(
    ("name", "count", "mean", "buyers"),
    [
        ("cancelled-orders.csv", 16, 40, 8),
        ("guest-id-zero.csv", 24, 40, 24),
        ("na-user-id.csv", 16, 19, 16),
        ("purchase-sent-twice.csv", 24, 50, 12),
        ("shopify-two-lines.csv", 24, 60, 12),
        ("shopify-three-lines.csv", 24, 60, 12),
        ("woocommerce-headers.csv", 24, 35, 12),
        ("mixpanel.jsonl", 24, 30, 12),
        ("amplitude.jsonl", 24, 30, 12),
    ],
)
def test_exports_as_they_come(name, count, mean, buyers):
    found = read_events(CASES / name).orders(NAMES)
    assert (found.height, found["value"].mean(), found["user_id"].n_unique()) == (count, mean, buyers)


@pytest.mark.parametrize(
    "headers",
    [
        "Order ID,Customer ID,Order Date,Order Total (inc tax),Order Status",
        "ID,Customer Email,Purchase Date,Grand Total (Base),Status",
        "id,Customer ID,Created date (UTC),Amount,Status",
        "order_id,customer_id,created_at,total_price,order_state",
        "Bestellnummer,Kundennummer,Bestelldatum,Gesamtbetrag,Status",
    ],
)
def test_other_shops_headers(tmp_path, headers):
    text = f"{headers}\n1,7,{at(1)},40,complete\n2,8,{at(2)},50,canceled\n"
    assert orders(saved(tmp_path / "orders.csv", text)) == [40]


def test_amounts_under_an_unknown_header_are_asked_for():
    rows = [{"order_id": "A", "customer": "ann", "date": at(1), "Total items": 2, "Basket total": 40}]
    with pytest.raises(ClickworthError, match="amounts under 'Basket total'\\."):
        read_events(rows)
    assert orders(rows, columns={"value": "Basket total"}) == [40]


def test_a_status_may_be_a_phrase():
    undone = [
        "Cancelled by customer",
        "CANCELED_BY_SELLER",
        "Payment declined",
        "Refunded (full)",
        "wc-pending",
    ]
    kept = ["Partially refunded", "Cancellation requested", "Refund denied", "Paid by card", "Not cancelled"]
    rows = [row(day, day, f"o{day}", status=status) for day, status in enumerate(undone + kept, 1)]
    assert orders(rows) == [6, 7, 8, 9, 10]


def test_a_servers_access_log_is_named():
    with pytest.raises(ClickworthError, match="web server's access log"):
        read_events(CASES / "access-log.txt")


@pytest.mark.parametrize("header", ["value", "revenue", "amount", "total"])
@pytest.mark.parametrize("has_ids", [True, False])
def test_the_rows_show_whether_an_amount_is_a_total_or_a_line(header, has_ids):
    def table(amounts):
        lines = [
            (day, f"sku{n}", amount) for day, own in enumerate(amounts, 1) for n, amount in enumerate(own)
        ]
        ids = [{"order_id": day} if has_ids else {} for day, *_ in lines]
        return [
            {"customer": "ann", "date": at(day), "sku": sku, header: amount} | id
            for (day, sku, amount), id in zip(lines, ids, strict=True)
        ]

    assert orders(table([[90] * 3, [40] * 2, [25] * 2, [7]])) == [90, 40, 25, 7]
    assert orders(table([[10, 20, 20], [15, 15], [5, 6], [7]])) == [50, 30, 11, 7]


def test_unit_prices_show_that_equal_amounts_are_lines():
    line = {"customer": "ann", "date": at(1), "order": 1, "amount": 20, "price": 10, "qty": 2}
    assert orders([line | {"sku": "a"}, line | {"sku": "b"}]) == [40]


def test_an_order_that_is_sent_again_counts_once():
    lines = [row(1, 10, "A", sku="a"), row(1, 20, "A", sku="b")]
    again = [one | {"timestamp": at(1, 5)} for one in lines]
    assert orders(lines + again) == orders(lines * 2) == [30]
    assert orders([row(1, 50, "A"), row(2, None, "A"), row(3, 55, "A"), row(1, 50, "B")]) == [50, 50]
    assert orders([row(1, 50, "1"), row(1, 60, "1", user="bob")]) == [50, 60]


def test_a_copied_file_and_overlapping_exports_count_once(tmp_path):
    log = [row(day, 10 * day, event=event) for day in (1, 2, 3) for event in ("view", "purchase")]
    first = saved(tmp_path / "a.jsonl", log)
    assert read_events([first, shutil.copy(first, tmp_path / "a (1).jsonl")]).frame.height == 6
    assert orders([first, saved(tmp_path / "b.jsonl", [*log[2:], row(4, 40)])]) == [10, 20, 30, 40]


@pytest.mark.parametrize(
    ("refunds", "left"),
    [
        ([row(9, 30, "A", "refund")], [70, 30, 45]),
        ([row(9, None, "A", "Order Refunded")], [30, 45]),
        ([row(9, -100, "A")], [30, 45]),
        (
            [row(8, 20, "A", "refund"), row(9, 20, "A", "refund"), row(9, 20, "A", "refund", minute=1)],
            [60, 30, 45],
        ),
        ([row(9, -100, "credit note 1")], [30, 45]),
        ([row(9, -50)], [100, 25]),
        ([row(9, None, None, "refund")], [100, 30]),
        ([row(9, None, "of last year", "refund")], [100, 30, 45]),
        ([row(2, -500, minute=5)], [45]),
        ([row(9, -50, user="bob")], [100, 30, 45]),
        ([row(9, None, "B", status="Cancelled")], [100, 45]),
        ([row(1, 100, "A", refunded_amount=40), row(9, 40, "A", "refund")], [60, 30, 45]),
    ],
)
def test_refunds_come_off_the_right_order(refunds, left):
    log = [row(1, 100, "A"), row(2, 30, "B"), row(3, 45, "C"), *refunds]
    assert orders(log) == orders(log[::-1]) == left


def test_a_later_refund_changes_nothing_before_it():
    log = [row(1, 100, "A"), row(9, 100, "A", "refund")]
    assert orders(log, until=read_events(log).start) == [100]


def test_a_payment_that_failed_and_then_went_through_and_a_cancelled_line():
    assert orders([row(1, 50, "A", status="failed"), row(1, 50, "A", minute=2, status="paid")]) == [50]
    assert orders([row(1, 50, status="failed"), row(1, 50, status="paid")]) == [50]
    assert orders([row(1, 5, "A", sku="a", status="cancelled"), row(1, 9, "A", sku="b", status="sent")]) == [
        9
    ]
    assert read_events([row(1, event="page_view", status="failed")]).frame["event"].to_list() == ["page_view"]


def test_whoever_returns_everything_is_worth_less_than_whoever_keeps_it(model):
    bought = [row(day, 80, str(day), user=user) for day in range(1, 11, 2) for user in ("keeps", "returns")]
    returned = [row(day + 1, -80, user="returns") for day in range(1, 11, 2)]
    assert model.score(bought + returned)["user_id"].to_list() == ["keeps", "returns"]


def test_a_conversion_of_any_name_is_an_order():
    lines = [row(1, 90, "A", "Kauf", sku=sku) for sku in "abc"]
    assert orders(lines, conversions="kauf") == [90]


@settings(max_examples=25, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 9), st.integers(-60, 60).filter(bool)), min_size=1, max_size=12))
def test_refunds_without_ids_leave_the_running_balance(amounts):
    log = [row(day, value, minute=n) for n, (day, value) in enumerate(amounts)]
    left = orders(log)
    assert all(value > 0 for value in left)
    assert sum(v for _, v in amounts) <= sum(left) + 1e-3 <= sum(v for _, v in amounts if v > 0) + 2e-3
    assert orders(random.Random(0).sample(log, len(log))) == left
    late = [one | {"timestamp": at(20, n)} if one["value"] < 0 else one for n, one in enumerate(log)]
    assert sum(orders(late)) == pytest.approx(max(0, sum(v for _, v in amounts)), abs=1e-3)


@pytest.mark.parametrize(
    "nobody", ["Walk-in Customer", "NA", "<NA>", "0", "Guest", "guest", "ANONYMOUS", "-1", "NULL"]
)
def test_a_placeholder_is_no_visitor(nobody):
    log = [row(day, 5, user=nobody) for day in range(1, 9)] + [row(1, 5, user=user) for user in "12"]
    assert orders(log, "user_id") == [("1",), ("2",)]


def test_visitors_may_be_numbered_from_zero():
    assert orders([row(1, 5, user=user) for user in range(3)], "user_id") == [("0",), ("1",), ("2",)]


def test_shopifys_till_refunds_and_cancellations(tmp_path):
    text = f"""Name,Email,Financial Status,Total,Created at,Lineitem quantity,Lineitem price,Cancelled at,Refunded Amount,Device ID
#1,ann@example.com,partially_refunded,60,{at(1)},1,30,,20,7
#1,,,,,1,30,,,
#2,bob@example.com,paid,15,{at(2)},1,15,,0.00,7
#3,,paid,15,{at(3)},1,15,,0.00,7
#4,cy@example.com,paid,15,{at(4)},1,15,{at(5)},0.00,
#5,cy@example.com,voided,15,{at(6)},1,15,,0.00,
#5,cy@example.com,,,{at(6)},1,5,,,
"""  # noqa: E501
    found = orders(saved(tmp_path / "orders.csv", text), "user_id", "order_id", "value")
    assert found == [("ann@example.com", "#1", 40), ("bob@example.com", "#2", 15)]


@pytest.mark.parametrize(
    ("header", "total"), [("Order Total Amount", 50), ("Order Total Amount (- Refund)", 40)]
)
def test_woocommerces_refunds_come_off_once(tmp_path, header, total):
    text = f"Order Number,Order Date,Email (Billing),Order Refund Amount,{header},Item #,SKU\n"
    text += "".join(f"1,{at(1)},ann@example.com,10,{total},{n},sku{n}\n" for n in (1, 2))
    assert read_events(saved(tmp_path / "a.csv", text)).frame.select("item_id", "value").rows() == [
        ("sku1", 40)
    ]


def posthog(event, person, minute, **properties):
    own = {"$device_id": "d1", "$current_url": "https://example.com/?gclid=Cj0-K", **properties}
    return {
        "uuid": str(minute),
        "event": event,
        "distinct_id": person,
        "timestamp": at(1, minute),
        "properties": own,
    }


@pytest.mark.parametrize("form", ["lines", "text", "parquet", "csv"])
def test_posthog(tmp_path, form):
    records = [posthog("$pageview", "d1", 0), posthog("purchase", "ann", 1, revenue=30, cart={"net": 25})]
    if form != "lines":
        records = [one | {"properties": json.dumps(one["properties"])} for one in records]
    path = saved(tmp_path / "events", records)
    if form in ("parquet", "csv"):
        getattr(pl.DataFrame(records), f"write_{form}")(path)
    people = read_people(path)
    assert people.log.frame.sort("time").select("user_id", "value").rows() == [("d1", None), ("d1", 30)]
    assert people.clicks.drop("time").rows() == [("d1", "gclid", "Cj0-K")]
    assert people.links.drop("time").rows() == [("d1", "ann", True)]
    assert orders(path, columns={"value": "properties.cart.net"}) == [25]


def test_mixpanel_keeps_one_history_through_a_log_in_and_amplitude_multiplies_prices():
    ids = {"$device_id": "d", "time": 1709287200}
    mixpanel = [
        {"event": "View", "properties": ids | {"distinct_id": "$device:d"}},
        {"event": "Purchase", "properties": ids | {"distinct_id": "ann", "$user_id": "ann", "Amount": 9}},
    ]
    assert set(read_events(mixpanel).frame["user_id"]) == {"d"}
    amplitude = {"event_type": "Purchase", "event_time": at(1), "device_id": "d", "user_id": None}
    assert orders([amplitude | {"event_properties": {"$price": 4, "$quantity": 3}}]) == [12]


def test_a_named_field_may_be_nested_anywhere(tmp_path):
    view = {"who": {"id": "ann"}, "timestamp": at(1), "event": "view", "properties": {}}
    records = [view, view | {"event": "purchase", "properties": {"paid": 12, "total": 15}}]
    path = saved(tmp_path / "a.jsonl", records)
    for source in (path, records, pl.DataFrame(records[1:])):
        assert orders(source, columns={"user_id": "who.id"}) == [15]
        assert orders(source, columns={"user_id": "who.id", "value": "properties.paid"}) == [12]
    assert orders(path, columns={"user_id": "who.id", "value": "paid"}) == [12]
    with pytest.raises(ClickworthError, match=r"has 'properties\.payed'"):
        read_events(path, {"user_id": "who.id", "value": "properties.payed"})


def test_a_records_own_field_comes_before_its_properties():
    view = {"user": "ann", "timestamp": at(1), "event": "view", "properties": {"value": 1}}
    assert orders([view, view | {"event": "purchase", "revenue": 30}]) == [30]


def test_ga4_without_a_visitor_on_its_first_row_with_a_repeat_and_a_refund(tmp_path):
    def event(name, second, **more):
        parameters = [{"key": "margin", "value": {"int_value": "7"}}]
        return {
            "event_name": name,
            "event_timestamp": str(1709287200 + second) + "000000",
            "event_params": parameters,
            **more,
        }

    sale = {"user_pseudo_id": "1.2", "items": [{"item_id": "tent"}]}
    bought = sale | {"ecommerce": {"transaction_id": "T", "purchase_revenue_in_usd": 50}}
    refunded = sale | {"ecommerce": {"transaction_id": "T", "refund_value_in_usd": 20}}
    records = [event("page_view", 0), event("purchase", 1, **bought), event("purchase", 60, **bought)]
    path = saved(tmp_path / "a.json", [*records, event("refund", 99, **refunded)])
    assert read_events(path).frame.select("item_id", "value").rows() == [("tent", 30)]
    assert orders(records, columns={"value": "event_params.margin"}) == [7]


@pytest.mark.parametrize(
    ("own", "counted"), [(True, ["lead", "sign_up"]), (None, ["lead", "lead", "sign_up"])]
)
def test_conversions_without_the_token_do_not_displace_the_sites_own(own, counted):
    log = [
        row(day, event=name, has_token=False) for day, name in enumerate(["purchase", "lead", "sign_up"], 2)
    ]
    assert sorted(read_events([row(1, event="lead", has_token=own), *log]).frame["event"]) == counted
    assert read_events(log).frame.height == 3


def test_two_parts_of_an_order_are_refunded_on_one_day():
    assert orders([row(1, 100, "A"), row(3, 30, "A", "refund"), row(3, 20, "A", "refund", minute=50)]) == [50]


TWO_DEVICES = [
    row(1, event="page_view", user=None, anonymous_id="laptop"),
    row(2, 100, "A", anonymous_id="laptop"),
    row(3, event="page_view", anonymous_id="phone"),
]


@pytest.mark.parametrize(
    ("later", "left"),
    [
        (row(4, 30, "A", "refund"), 70),
        (row(4, 30, "A", "refund", user=None), 70),
        (row(4, 30, "A", "refund", user=None, anonymous_id="office"), 70),
        (row(4, 100, "A", anonymous_id="phone"), 100),
    ],
    ids=["by account", "by nobody", "by the back office", "a repeat"],
)
def test_a_row_that_names_an_order_joins_it_whoever_sent_it(later, left, monkeypatch):
    log = [*TWO_DEVICES, later]
    assert orders(log, "user_id", "value") == [("laptop", left)]
    assert read_people(log).links.filter(user_id="laptop")["account"].to_list() == ["ann"]
    monkeypatch.setattr(buckets, "EVENTS_PER_BUCKET", 1)
    with job([], 0, None) as run:
        parts = pl.concat(map(buckets.events_in, buckets.partition_log(run, [log], {}, None).buckets))
    assert parts.filter(event="purchase").select("user_id", "value").rows() == [("laptop", left)]


def test_customers_whose_orders_are_numbered_alike_keep_their_own():
    log = [row(1, 100, "1"), row(2, 60, "1", user="bob"), row(3, 10, "1", "refund", user="bob")]
    assert orders(log, "user_id", "value") == [("ann", 100), ("bob", 50)]


@pytest.mark.parametrize(("event", "left"), [("Order Refunded", [80]), ("Order Cancelled", [])])
def test_segments_refund_may_list_products_alone(event, left):
    call = {"type": "track", "userId": "ann"}
    refunded = {"order_id": "A", "products": [{"price": 5, "quantity": 2}, {"price": "10"}]}
    log = [
        call
        | {"event": "Order Completed", "timestamp": at(1), "properties": {"order_id": "A", "total": 100}},
        call | {"event": event, "timestamp": at(2), "properties": refunded},
    ]
    assert orders(log) == left


def test_two_sizes_of_a_product_are_two_lines_and_one_size_twice_is_a_repeat():
    line = {"customer": "ann", "date": at(1), "product_id": "tee", "price": 20, "quantity": 1}
    assert orders([line | {"order_id": "A", "size": size} for size in ("M", "L", None)]) == [60]
    assert orders([line | {"order_id": "A", "size": size} for size in "MM"]) == [20]


def test_a_total_is_not_summed_where_few_orders_have_several_lines():
    lines = [(1, "a", 90), (1, "b", 90), (1, "c", 90), (2, "a", 70), (2, "d", 70), (3, "a", 40)]
    log = [{"customer": "ann", "date": at(day), "sku": sku, "total": total} for day, sku, total in lines]
    assert orders(log) == [90, 70, 40]


def test_a_guest_may_be_saved_as_zero_point_zero():
    log = [row(day, 10, f"A{day}", user=user) for day, user in enumerate(["101.0", *["0.0"] * 5], 1)]
    assert orders(log, "user_id") == [("101.0",)]


@pytest.mark.parametrize(
    "table",
    [
        "customer,date,order_id,state,total\nann,{0},1,complete,50\nann,{1},2,canceled,70",
        "customer,date,order_id,sku,line_total,state,cancelled_at\n"
        "ann,{0},1,a,50,TX,\nann,{1},2,a,70,TX,{1}\nann,{1},2,b,10,TX,",
    ],
    ids=["of an order", "of an address"],
)
def test_a_column_named_state(tmp_path, table):
    assert orders(saved(tmp_path / "orders.csv", table.format(at(1), at(2)))) == [50]


def test_a_credit_note_with_the_number_of_a_strangers_order_leaves_that_alone():
    log = [row(1, 120, "1"), row(2, 300, "2", user="cat"), row(3, 300, "1", "credit note", user="cat")]
    assert orders(log, "user_id", "value") == [("ann", 120)]


def test_one_basket_of_equal_prices_is_added_up():
    lines = [(1, "a", 20), (1, "b", 20), (1, "c", 20), (1, "d", 20), (2, "e", 35)]
    log = [{"customer": "ann", "date": at(day), "sku": sku, "amount": paid} for day, sku, paid in lines]
    assert orders(log) == [80, 35]


def test_overlapping_exports_of_which_one_has_sizes(tmp_path):
    header, line = "customer,date,order_id,sku,price,quantity", f"ann,{at(1)},A,tee,20,1"
    sized = saved(tmp_path / "a.csv", f"{header},size\n{line},M\n{line},L")
    assert orders([sized, saved(tmp_path / "b.csv", f"{header}\n{line}\n{line}")]) == [40]
