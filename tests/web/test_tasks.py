"""Jobs give what the library gives, and keep no more than they should. These run in the tests' process."""

import hashlib
import json
from datetime import timedelta

import polars as pl
import pytest

from clickworth.config import Config
from clickworth.errors import ClickworthError
from clickworth.live import VisitorStore
from clickworth.visitors import VisitorModel
from clickworth.visitors.activation.lift import measure_lift
from clickworth.visitors.events import buckets, reading
from clickworth.web.erasure import erase_everywhere
from clickworth.web.recording import record


def facts(job):
    return json.loads(job.result_path.read_text("utf-8"))["facts"]


@pytest.fixture
def write(tmp_path):
    def written(name, rows):
        pl.DataFrame(rows).write_csv(tmp_path / name)
        return [tmp_path / name]

    return written


@pytest.fixture
def orders():
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 10, 26), eager=True)
    return pl.DataFrame({"date": days}).with_columns(
        customer=pl.format("c{}", pl.int_range(pl.len()) ** 2 % 97), total=40
    )


def test_the_log_is_read_once_and_the_model_is_checked_on_later_events(tmp_path, write, orders, monkeypatch):
    reads, read = [], reading.event_parts
    for module in (reading, buckets):
        monkeypatch.setattr(module, "event_parts", lambda *given: reads.append(given) or read(*given))
    scores = record(tmp_path, "visitors", events=write("early.csv", orders.head(200)), horizon="30d")
    assert len(reads) == 1
    notes = [note.text for note in scores.status().notes]
    assert len(notes) < 25
    assert not [note for note in notes if "epoch" in note.lower()]
    events = write("all.csv", orders)
    expected = VisitorModel.load(scores.folder / "model").evaluate(events)
    assert facts(record(tmp_path, "check", events=events, model=scores.id))["summary"] == expected.summary


def test_lift_is_the_librarys(tmp_path, write, orders):
    events = write("orders.csv", orders)
    job = record(tmp_path, "lift", events=events, since="2024-06-01", holdout="20%")
    assert facts(job)["summary"] == measure_lift(events, since="2024-06-01", holdout="20%").summary


def test_offline_conversions_leave_out_the_erased_and_go_with_a_later_erasure(tmp_path, write):
    start = pl.select(pl.datetime(2025, 3, 1, 9)).item()
    rows = [
        {"user_id": name, "timestamp": start + timedelta(hours=hours), "event": event} | more
        for name in ("ann", "bob")
        for hours, event, more in [
            (0, "page_view", {"gclid": f"click-of-{name}"}),
            (5, "purchase", {"value": 80}),
        ]
    ]
    with VisitorStore.open(Config(data=(data := tmp_path / "data"))) as visitors:
        visitors.erase("bob")
        job = record(data, "conversions", events=write("events.csv", rows), currency="EUR", holdout="0")
        listed = (job.files / "conversions.csv").read_text()
        assert ("click-of-ann" in listed, "click-of-bob" in listed) == (True, False)
        erase_everywhere(visitors, data, ["ann"])
    assert not job.folder.exists()


def test_an_audience_is_exported_hashed_and_erasure_reaches_its_list(tmp_path, write, inputs):
    data, ids = tmp_path / "data", pl.read_csv(inputs.visits)["user_id"].unique()
    index = record(data, "index", pages=[inputs.articles], visits=[inputs.visits])
    customers = write("customers.csv", {"id": ids, "email": ids + "@mail.example"})
    job = record(data, "audience", index=index.id, pages=[inputs.landing_page], customers=customers)
    users = pl.read_csv(job.files / "users.csv")["user_id"]
    assert pl.read_csv(job.files / "customer-list.csv").height == len(users)
    assert not [path for path in data.rglob("*") if path.is_file() and b"@mail.example" in path.read_bytes()]
    with VisitorStore.open(Config(data=data)) as visitors:
        erase_everywhere(visitors, data, [users[0]])
    assert not (job.files / "customer-list.csv").exists()


def test_an_opt_out_on_the_site_reaches_an_audience_and_whoever_shares_the_email(
    data, server, write, inputs, index
):
    request = {"index": index.id, "pages": [inputs.landing_page], "holdout": "0"}
    first, second, third, *_ = pl.read_csv(record(data, "audience", **request).files / "users.csv")["user_id"]
    for id in (first, "old-account"):
        assert server.admin.post("/events", json={"user_id": id, "event": "ads_opt_out"}).is_success
    emails = {first: "ann", second: "bob", "old-account": "bob", third: "cy"}
    customers = write("c.csv", [{"id": id, "email": f"{name}@post.example"} for id, name in emails.items()])
    job = record(data, "audience", **request, customers=customers)
    assert first not in (job.files / "users.csv").read_text() + (job.files / "audience.csv").read_text()
    hashed = hashlib.sha256(b"cy@post.example").hexdigest()
    assert pl.read_csv(job.files / "customer-list.csv")["Email"].to_list() == [hashed]


def test_a_customer_table_without_headers_is_not_quoted_in_the_error(tmp_path, write, orders):
    customers = write("customers.csv", {"c1": ["c2"], "ann@mail.example": ["bob@mail.example"]})
    with pytest.raises(ClickworthError, match="`customer_columns`") as refusal:
        record(tmp_path, "customers", events=write("o.csv", orders), customers=customers, recent_buyers="9d")
    assert "@" not in str(refusal.value)


def test_an_index_needs_visits_to_its_pages_and_takes_headers_for_each_file(tmp_path, write):
    pages = write("pages.csv", {"Seite": ["https://a.example/desks"], "text": ["Standing desks"]})
    headers = {"columns": {"url": "Seite"}, "visit_columns": {"user_id": "Wer", "url": "Wo"}}

    def indexed(url):
        return record(
            tmp_path, "index", pages=pages, visits=write("v.csv", {"Wer": ["ann"], "Wo": [url]}), **headers
        )

    assert facts(indexed("https://a.example/desks"))["unmatched_visits"] == 0
    with pytest.raises(ClickworthError, match="None of the 1 `visits` is to one of the `pages`"):
        indexed("https://b.example/tea")


def test_a_typed_row_is_named_as_such(tmp_path):
    arms = [
        {"headline": "A", "impressions": 9, "clicks": 1},
        {"headline": "B", "impressions": 9, "clicks": 10},
    ]
    with pytest.raises(ClickworthError, match=r"^What you typed, row 2"):
        record(tmp_path, "readout", arms=arms, prior=False)
