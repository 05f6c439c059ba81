import gzip
import json
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient
from servers import TOKEN, wait_for

from clickworth.config import Config
from clickworth.server.app import App
from clickworth.visitors import VisitorModel

END = "2024-05-01"
SHOP = "https://shop.example.com"
ADMIN = {"authorization": f"Bearer {TOKEN}"}
GOOD = {"user_id": "a", "event": "page_view", "timestamp": "2024-03-01T12:00:07Z"}


@pytest.fixture
def client(tmp_path, model_folder):
    config = Config(visitor_model=model_folder, data=tmp_path, origins=(SHOP,))
    with TestClient(App(config, TOKEN), "http://127.0.0.1") as opened:
        yield opened


def asking(client):
    def ask(user, at):
        reply = client.get(f"/visitors/{quote(user, safe='')}", params={"at": at}, headers=ADMIN)
        return reply.raise_for_status().json()["probability"]

    return ask


def test_a_posted_log_is_scored_listed_and_erased(client, model, events, agrees):
    sent = [one | {"user_id": f"0/é {one['user_id']}"} for one in events]
    body = gzip.compress(json.dumps(sent).encode())
    reply = client.post("/events", content=body, headers=ADMIN | {"content-encoding": "gzip"})
    assert (reply.status_code, reply.json()) == (200, {"kept": len(sent), "refused": []})
    for at in (END, "Apr 2, 2024 10:00 CET"):
        agrees(asking(client), model, sent, at)
    best, second = client.get("/visitors?top=2", headers=ADMIN).json()["visitors"]
    address = f"/visitors/{best['user_id']}"
    assert client.get(address, headers=ADMIN).json()["value"] == pytest.approx(best["value"], rel=1e-3)
    assert client.delete(address, headers=ADMIN).json() == {"erased": [best["user_id"]]}
    assert [client.request(verb, address, headers=ADMIN).status_code for verb in ("GET", "DELETE")] == [
        404
    ] * 2
    assert client.get("/visitors?top=1", headers=ADMIN).json()["visitors"][0]["user_id"] == second["user_id"]


@pytest.mark.parametrize(
    ("at", "status"),
    [("2024-03-01T13:00:07+01:00", 200), ("2024-03-01T13:00:06.9+01:00", 404), ("soon", 400)],
)
def test_the_time_that_is_asked_for(client, at, status):
    client.post("/events", json=GOOD)
    assert client.get(f"/visitors/a?at={at}", headers=ADMIN).status_code == status


def test_without_the_token_nothing_is_learned_of_a_visitor(client):
    first, again = (client.post("/events", json=GOOD) for _ in range(2))
    assert (first.status_code, first.content) == (again.status_code, again.content)
    for verb, address in [
        ("GET", "/visitors/a"),
        ("GET", "/visitors/b"),
        ("GET", "/visitors"),
        ("DELETE", "/visitors/a"),
    ]:
        assert client.request(verb, address).status_code == 401
    assert client.get("/visitors/a", headers=ADMIN).json()["events"] == 1
    assert 'clickworth_events_total{outcome="repeated"}' in client.get("/metrics", headers=ADMIN).text


def test_the_reply_says_which_events_were_kept(client):
    order = GOOD | {"event": "purchase", "value": 30}
    reply = client.post("/events", json=[GOOD, order, {"event": "x"}])
    assert (reply.status_code, reply.json()["kept"]) == (207, 1)
    assert [one["index"] for one in reply.json()["refused"]] == [1, 2]
    assert client.post("/events", json=order).status_code == 401
    assert client.post("/events", json=GOOD, headers={"authorization": "Bearer wrong"}).status_code == 401
    assert client.post("/events", json={"event": "x"}).status_code == 400
    assert client.get("/visitors/a", headers=ADMIN).json()["events"] == 1


def test_conversions_without_the_token_count_as_one_for_each_visitor(client):
    heard = []
    client.app.site.visitors.on_conversions.append(heard.extend)
    orders = [{"user_id": user, "event": "purchase", "order_id": n} for n, user in enumerate("aaab")]
    for headers, distinct in (({}, 2), (ADMIN, 4)):
        client.post("/events", json=orders, headers=headers)
        assert len({one.id for one in heard}) == distinct
        heard.clear()


def test_segments_own_library(serve):
    from segment.analytics import Client

    server, errors = serve(""), []

    def client(key, **options):
        return Client(
            key, host=server.url, on_error=lambda error, _: errors.append(error), max_retries=0, **options
        )

    ours, strangers = client(TOKEN, gzip=True, upload_interval=0.05), client("wrong", upload_interval=0.05)
    strangers.page(anonymous_id="laptop", name="Home")
    strangers.track(anonymous_id="laptop", event="Product Viewed", properties={"product_id": "t", "price": 9})
    strangers.shutdown()
    ours.alias("laptop", "ann")
    ours.track("ann", "Order Completed", {"order_id": "A", "total": 42})
    ours.shutdown()
    assert errors == []
    found = server.admin.get("/visitors/ann").json()
    assert (found["user_id"], found["events"]) == ("laptop", 4)


def test_a_write_key_is_the_token_on_the_event_routes_alone(client):
    order = {"batch": [GOOD | {"event": "purchase", "value": 30}]}
    assert client.post("/v1/batch", json=order, auth=("wrong", "")).status_code == 401
    assert client.post("/v1/batch", json=order, auth=(TOKEN, "")).status_code == 200
    assert client.post("/v1/batch", json=order | {"writeKey": TOKEN}).status_code == 200
    assert client.get("/visitors/a", auth=(TOKEN, "")).status_code == 401


def test_a_full_disk_shows_in_health_and_loses_nothing_that_was_acknowledged(serve):
    def post():
        return server.admin.post("/events", json=[{"user_id": "a", "event": "x"}] * 5).status_code

    server = serve("")
    assert post() == 200
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    assert (post(), server.client.get("/health").status_code) == (503, 503)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)
    assert (post(), server.client.get("/health").status_code) == (200, 200)
    assert server.admin.get("/visitors/a").json()["events"] == 10


def test_bodies_that_are_not_events(client):
    for body in (b"", b"{", b'"\xff"', b"[" * 100_000, b"7", b'{"user_id": "\\ud800"}', b"[1e999]"):
        assert client.post("/events", content=body).status_code == 400
    packed = gzip.compress(b" " * 2_000_000)
    assert client.post("/events", content=packed, headers={"content-encoding": "gzip"}).status_code == 413
    assert client.post("/events", content=b'{"user_id": 12345678901234567890123, "event": "x"}').is_success
    assert client.get("/visitors/12345678901234567890123", headers=ADMIN).is_success


def test_only_the_listed_sites_pages_may_post(client):
    for origin in ("https://other.example.com", "null", "http://shop.example.com"):
        assert client.post("/events", json=GOOD, headers={"origin": origin}).status_code == 403
    assert client.get("/visitors/a", headers=ADMIN).status_code == 404
    for verb in ("OPTIONS", "POST"):
        reply = client.request(verb, "/events", json=GOOD, headers={"origin": SHOP})
        assert reply.is_success
        assert reply.headers["access-control-allow-origin"] == SHOP


def test_the_routes_are_documented(client):
    assert {"/events", "/visitors", "/visitors/{user_id}"} <= client.get("/openapi.json").json()[
        "paths"
    ].keys()
    assert "Segment" in client.get("/docs").text


def test_a_server_loses_nothing_to_a_kill_or_a_change_of_model(
    serve, store, tmp_path, model_folder, model, refitted, events, agrees
):
    shutil.copytree(model_folder, tmp_path / "model")
    server = serve(f'visitor_model = "model"\nstore = "{store}"')
    with ThreadPoolExecutor(8) as pool:
        assert all(
            reply.is_success for reply in pool.map(lambda one: server.admin.post("/events", json=one), events)
        )
    server.kill()
    server.start()
    ask, user = asking(server.admin), events[0]["user_id"]
    agrees(ask, model, events, END)

    before = ask(user, END)
    (tmp_path / "model" / "model.json").write_text("{")
    wait_for(lambda: "stays in use" in server.log)
    assert ask(user, END) == pytest.approx(before, rel=1e-3)
    shutil.copytree(refitted, tmp_path / "model", dirs_exist_ok=True)
    wait_for(lambda: ask(user, END) and "Now using" in server.log)
    agrees(ask, VisitorModel.load(refitted), events, END)
    assert server.stop() == 0
    assert "Traceback" not in server.log
