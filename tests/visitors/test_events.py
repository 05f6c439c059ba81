import gzip
import json
import logging

import numpy as np
import pandas as pd
import polars as pl
import pytest

from clickworth.errors import ClickworthError
from clickworth.tables import files
from clickworth.visitors.events.reading import read_events
from clickworth.visitors.events.stages import Stage, stage_of, usual_conversions

NOON = 1_709_294_400_000_000  # 2024-03-01 12:00 UTC
SECOND = 1_000_000


def rows(source, *columns, **overrides):
    return read_events(source, overrides).frame.sort("time", "user_id").select(columns).rows()


def write(path, text):
    path.write_text(text)
    return path


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_usual_headers_and_what_was_understood(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    log = write(
        tmp_path / "a.csv", "Visitor ID;Event time;Action;SKU;Revenue\n7;2024-03-01 13:00+01:00;Buy;a;12,50\n"
    )
    assert rows(log, "user_id", "time", "event", "item_id", "value") == [("7", NOON, "Buy", "a", 12.5)]
    assert "user_id from 'Visitor ID'" in caplog.text


def test_ids_stay_as_written_and_missing_ones_are_counted(tmp_path, caplog):
    ids = ["007", "7", "12345678901234567890", "", "(not set)"]
    log = write(
        tmp_path / "a.csv", "user_id,timestamp,event\n" + "".join(f"{i},2024-03-01,view\n" for i in ids)
    )
    assert rows(log, "user_id") == [("007",), ("12345678901234567890",), ("7",)]
    assert "Left out 2 rows with no user id" in caplog.text


def test_long_ids_in_json_and_ids_with_gaps_in_pandas(tmp_path):
    log = write(
        tmp_path / "a.jsonl", lines([{"user_id": 12345678901234567890, "timestamp": NOON, "event": "view"}])
    )
    assert rows(log, "user_id", "time") == [("12345678901234567890", NOON)]
    frame = pd.DataFrame({"user_id": [17, None], "timestamp": ["2024-03-01"] * 2, "event": ["view"] * 2})
    assert rows(frame, "user_id") == rows(frame.to_dict("records"), "user_id") == [("17",)]


def test_date_and_time_in_two_columns():
    log = [{"user": "a", "Date": "2024-03-01", "Time": "12:00:01", "event": "view"}]
    assert rows(log, "time") == [(NOON + SECOND,)]
    assert rows([{"user": "a", "timestamp": NOON, "time": 35, "event": "view"}], "time") == [(NOON,)]
    on_page = [{"user": "a", "date": "2024-03-01", "time": 35, "event": "view"}]
    assert rows(on_page, "time") == [(NOON - 12 * 3600 * SECOND,)]


@pytest.mark.parametrize(
    ("header", "first", "second", "total"),
    [
        ("Order Total", 90, 90, 90),
        ("Order Total", 90, "", 90),
        ("Total", 90, "", 90),
        ("Amount", 90, 90, 90),
        ("Amount", 90, 30, 120),
        ("Line total", 90, 90, 180),
    ],
)
def test_the_lines_of_an_order_add_up_to_its_total(tmp_path, header, first, second, total):
    text = (
        f"Order ID,Email,Date,{header}\n1,a,2024-03-01,{first}\n1,a,2024-03-01,{second}\n2,a,2024-03-01,5\n"
    )
    assert sum(value for (value,) in rows(write(tmp_path / "a.csv", text), "value")) == total + 5


def test_orders_alone_with_unit_prices():
    log = [{"CustomerID": 1, "InvoiceDate": "2024-03-01", "UnitPrice": 2.5, "Quantity": 4}]
    assert rows(log, "event", "value") == [("purchase", 10.0)]


def test_an_unrecognised_event_column_does_not_make_everything_a_purchase():
    log = [{"user": "a", "date": "2024-03-01", "Was": "view"}]
    with pytest.raises(ClickworthError, match="event=Header"):
        read_events(log)
    assert rows(log, "event", event="Was") == [("view",)]


@pytest.mark.parametrize(("header", "values"), [("price", [5, 5, 5]), ("revenue", [None, None, 5])])
def test_nor_does_it_beside_prices_or_the_odd_revenue(header, values):
    log = pl.DataFrame({"user": "a", "date": "2024-03-01", "Was": ["sah", "sah", "Kauf"], header: values})
    with pytest.raises(ClickworthError, match="event=Header"):
        read_events(log)
    assert rows(log, "event", value=header) == [("purchase",)]


def test_a_row_without_any_id_does_not_rename_the_others(tmp_path):
    text = "user_id,device_id,time,event\n007,a,2024-03-01,view\n007,b,2024-03-02,view\n,,2024-03-02,view"
    assert rows(write(tmp_path / "a.csv", text), "user_id") == [("007",), ("007",)]


def test_later_events_do_not_decide_who_is_who(caplog):
    caplog.set_level(logging.INFO)
    log = pl.DataFrame(
        {"user_id": ["42", None], "anonymous_id": ["a", "b"], "time": [NOON, NOON + SECOND], "event": "view"}
    )
    assert read_events(log, until=NOON).frame["user_id"].to_list() == ["42"]
    assert "named by their anonymous_id" not in caplog.text
    assert rows(log, "user_id") == [("a",), ("b",)]
    assert "named by their anonymous_id" in caplog.text


def test_a_list_that_is_not_all_dicts():
    with pytest.raises(ClickworthError, match="Event 2 of the list"):
        read_events([{"user": "a", "time": NOON, "event": "view"}, 5])


def test_many_files_and_folders_and_a_file_named_twice(tmp_path):
    first = write(tmp_path / "a.csv", "user,time,event\na,2024-03-01,view\n")
    pl.DataFrame({"user_id": [5], "timestamp": [NOON], "event": ["buy"]}).write_parquet(
        tmp_path / "b.parquet"
    )
    assert rows([tmp_path, first], "user_id", "event") == [("a", "view"), ("5", "buy")]


def ga4(name, second, title, items=(), revenue=None):
    parameters = [
        {"key": "ga_session_id", "value": {"string_value": None, "int_value": 5}},
        {"key": "page_title", "value": {"string_value": title, "int_value": None}},
    ]
    return {
        "event_date": "20240301",
        "event_timestamp": NOON + second * SECOND,
        "event_name": name,
        "event_params": parameters,
        "user_id": None,
        "user_pseudo_id": "1001.50",
        "ecommerce": {"purchase_revenue_in_usd": revenue},
        "items": [{"item_id": item, "price": 1.5} for item in items],
    }


@pytest.mark.parametrize("form", ["parquet", "lines", "bigquery", "list", "dicts", "pandas"])
def test_ga4_export(tmp_path, form):
    records = [ga4("page_view", 0, "Home"), ga4("view_promotion", 1, "Home", ["(not set)"])]
    records.append(ga4("purchase", 2, "Thanks", ["a", "b"], 22.5))
    path = tmp_path / "events_000000000000"
    if form == "parquet":
        pl.DataFrame(records).write_parquet(path)
    elif form == "dicts":
        path = records
    elif form == "pandas":  # as it reads Parquet: lists become arrays
        path = pd.DataFrame(records)
        for nested in ("event_params", "items"):
            path[nested] = path[nested].map(np.array)
    elif form == "bigquery":  # whole numbers in quotes, empty fields left out
        quoted = [record | {"event_timestamp": str(record["event_timestamp"])} for record in records]
        write(path, lines({key: value for key, value in record.items() if value} for record in quoted))
    else:
        write(path, lines(records) if form == "lines" else json.dumps(records, indent=1))
    assert rows(path, "user_id", "time", "event", "item_id", "category", "value") == [
        ("1001.50", NOON, "page_view", None, "Home", None),
        ("1001.50", NOON + SECOND, "view_promotion", None, "Home", None),
        ("1001.50", NOON + 2 * SECOND, "purchase", "a", "Thanks", 22.5),
    ]
    assert read_events(path).currency == "USD"


def test_segment_calls_keep_one_history_through_a_log_in(tmp_path):
    order = {"revenue": 25, "total": 27.5, "currency": "eur", "products": [{"product_id": "p1"}]}
    calls = [
        {"type": "page", "anonymousId": "anon", "userId": None, "properties": {"title": "Home"}},
        {"type": "identify", "anonymousId": "anon", "userId": "42", "traits": {"plan": "pro"}},
        {"type": "track", "userId": "42", "event": "Order Completed", "properties": order},
        {"type": "track", "userId": "43", "event": "Product Viewed", "properties": {"sku": "p2"}},
    ]
    calls = [
        call | {"timestamp": f"2024-03-01T12:00:0{n}.000Z", "messageId": f"m{n}"}
        for n, call in enumerate(calls)
    ]
    (tmp_path / "1709251200000").mkdir()
    (tmp_path / "1709251200000" / "1709.4a.gz").write_bytes(gzip.compress(lines([*calls, calls[2]]).encode()))
    assert rows(tmp_path, "user_id", "event", "item_id", "category", "value") == [
        ("anon", "page", None, "Home", None),
        ("anon", "identify", None, None, None),
        ("anon", "Order Completed", "p1", None, 25),
        ("43", "Product Viewed", "p2", None, None),
    ]


def test_segment_warehouse_tables(tmp_path):
    write(tmp_path / "pages.csv", "id,anonymous_id,user_id,timestamp,title\n1,anon,,2024-03-01 10:00,Home\n")
    write(
        tmp_path / "order_completed.csv",
        "id,anonymous_id,user_id,received_at,timestamp,event,event_text,total\n"
        "2,anon,42,2024-03-02 09:00,2024-03-01 12:00,order_completed,Order Completed,9\n",
    )
    assert rows(tmp_path, "user_id", "time", "event", "value") == [
        ("anon", NOON - 7200 * SECOND, "page", None),
        ("anon", NOON, "order_completed", 9),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "user,time,event\n", "no events"),
        ("a.csv", "user,event\na,view\n", "no column for timestamp"),
        ("a.csv", "user,time,event\na,2024-03-01,view\na,soon,view\n", r"a\.csv, row 3, column 'time'"),
        ("a.csv", "user,time,event\n1.23457E+19,2024-03-01,view\n", "lost its last digits"),
        ("a.csv", "user,time,value,currency\na,2024-03-01,1,EUR\na,2024-03-01,1,USD\n", "EUR, USD"),
        ("a.jsonl", '{"user": "a", "time": "2024-03-01", "event": "view"}\n{"user": \n', "line 2"),
        ("a.csv", "user,time,value\na,2024-03-01,1e300\n", "too large"),
        ("a.jsonl", '{"who": "a"}\n', r"a\.jsonl has no column"),
        ("a.parquet", "PAR1 and no more", "not a whole Parquet file"),
    ],
)
def test_bad_files(tmp_path, name, text, message):
    with pytest.raises(ClickworthError, match=message):
        read_events(write(tmp_path / name, text))


def test_a_wrong_clock_does_not_stretch_the_log(shop):
    log = read_events([shop, [{"user_id": "x", "timestamp": "2099-01-01", "event": "page_view"}]])
    assert log.without_strays().end == read_events(shop).end
    old = read_events([shop, [{"user_id": "x", "timestamp": "2001-01-01", "event": "page_view"}]])
    assert old.without_strays().frame.height == shop.height


@pytest.mark.parametrize(
    ("name", "page", "stage"),
    [
        ("pageview", "Welcome", Stage.home),
        ("pageview", "Tents | Outdoor shop", Stage.listing),
        ("pageview", "Shopping Cart", Stage.cart),
        ("pageview", "Cartoon mugs", Stage.home),
        ("productlistviewed", None, Stage.listing),
        ("productviewed", None, Stage.product),
        ("productadded", None, Stage.cart),
        ("removefromcart", None, Stage.other),
        ("addpaymentinfo", None, Stage.checkout),
        ("userengagement", None, Stage.other),
        ("kauf", None, Stage.conversion),
    ],
)
def test_stages(name, page, stage):
    assert stage_of(name, page, False, ["kauf"]) == stage


def test_an_order_outranks_a_sign_up_as_the_conversion():
    assert usual_conversions(["Signed Up", "Order Completed", "Order Refunded"]) == ["Order Completed"]
    assert usual_conversions(["page", "sign_up"]) == ["sign_up"]


def test_an_order_counts_once_wherever_a_large_file_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PART_BYTES", 200)
    text = "Order ID,Email,Date,Order Total\n" + "".join(f"{n % 7},a,2024-03-01,90\n" for n in range(70))
    assert sum(value for (value,) in rows(write(tmp_path / "a.csv", text), "value")) == 7 * 90
