import gzip
import json
import os

import pytest
from fastapi import APIRouter
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from clickworth.config import Config
from clickworth.errors import ClickworthError, StoreDown
from clickworth.server.app import App
from clickworth.server.gate import Access
from clickworth.server.http import Refusal, Reply
from clickworth.server.rates import BURST, PER_SECOND, RateLimit
from clickworth.server.sessions import Sessions

BEARER = {"authorization": "Bearer secret"}
LIMIT = 600_000


class Note(BaseModel):
    text: str


def client(*, open_locally=False, address="127.0.0.1", **settings):
    app = App(Config(**settings), "secret", open_locally=open_locally)
    app.site.gate.rates = RateLimit(clock=lambda: 1.0)

    async def echo(request):
        return Reply(200, await request.body(LIMIT))

    app.site.plain("POST", "/echo", echo, Access.PUBLIC)
    app.site.plain("POST", "/beacon", echo, Access.PUBLIC, cross_site=True)
    app.site.plain("POST", "/auction", echo, Access.OWN)
    desk = APIRouter()

    @desk.post("/desk")
    def write(note: Note) -> Note:
        if note.text.startswith("mistake"):
            raise ClickworthError(note.text)
        if note.text == "down":
            raise StoreDown("/secret/path is full")
        return note

    app.site.include(desk, Access.OWNER, body_limit=LIMIT)
    return TestClient(app, "http://127.0.0.1:8000", client=(address, 1))


def post(test, headers=None, path="/desk", text="hello"):
    body = json.dumps({"text": text})
    return test.post(path, content=body, headers={"content-type": "application/json", **(headers or {})})


@pytest.mark.parametrize("given", ["", "Bearer", "Bearer secre", "Bearer secrets", "Basic secret", "secret"])
def test_only_the_token_opens_private_routes(given):
    test = client(open_locally=True)
    assert test.get("/metrics", headers={"authorization": given}).status_code == 401
    assert test.get("/metrics", headers={"authorization": "bearer secret"}).status_code == 200


def test_the_desk_is_open_only_to_direct_callers_on_this_machine():
    assert post(client(open_locally=True)).status_code == 200
    assert post(client()).status_code == 401
    assert post(client(open_locally=True, address="192.0.2.1")).status_code == 401
    assert post(client(open_locally=True, host="0.0.0.0")).status_code == 401
    assert post(client(open_locally=True), {"x-forwarded-for": "192.0.2.1"}).status_code == 401


def test_the_cookie_stands_for_the_token_on_our_own_page_alone(tmp_path):
    test = client(data=tmp_path)
    assert test.post("/session").status_code == 401
    cookie = test.post("/session", headers=BEARER).headers["set-cookie"]
    assert "secret" not in cookie and "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert post(test, {"origin": "http://127.0.0.1:8000"}).status_code == 200
    assert post(test, {"origin": "http://127.0.0.1:9000"}).status_code == 403
    test.delete("/session")
    assert post(test, {"cookie": cookie.partition(";")[0]}).status_code == 401


def test_a_session_ends_with_its_time_and_with_its_token(tmp_path):
    sessions = Sessions(tmp_path, b"secret")
    value = sessions.begin()
    assert Sessions(tmp_path, b"secret").is_open(value)
    assert not Sessions(tmp_path, b"another").is_open(value)
    os.utime(next(tmp_path.iterdir()), (0, 0))
    assert not sessions.is_open(value)


@pytest.mark.parametrize("path", ["/desk", "/echo", "/auction"])
@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.test"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_sites_cannot_post(path, headers):
    test = client(open_locally=True)
    assert post(test, headers, path).status_code == 403
    assert post(test, headers, "/beacon").status_code == 200
    assert test.get("/docs", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("host", "settings", "status"),
    [
        ("LOCALHOST:8000", {}, 200),
        ("[::1]:8000", {}, 200),
        ("other.test", {}, 403),
        ("127.0.0.1.other.test", {}, 403),
        ("[::1", {}, 403),
        ("192.0.2.1", {}, 403),
        ("192.0.2.1", {"host": "0.0.0.0"}, 200),
        ("other.test", {"host": "0.0.0.0"}, 403),
        ("bid.shop.test:443", {"public_url": "https://bid.shop.test"}, 200),
        ("inner:8000", {"host_names": ("Inner",)}, 200),
    ],
)
def test_only_our_own_host_names_are_served(host, settings, status):
    test = client(**settings)
    assert test.get("/health", headers={"host": host}).status_code == status
    assert post(test, {"host": host}, "/auction").status_code == status


def test_public_routes_are_rate_limited_and_the_token_is_exempt():
    test = client()
    test.app.site.gate.rates.charge("127.0.0.1", BURST - 2)
    replies = [post(test, path="/echo") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert replies[-1].headers["retry-after"] == "1"
    assert post(test, BEARER, "/echo").status_code == post(test, path="/auction").status_code == 200


def test_the_rate_recovers_and_is_kept_by_subscriber():
    now = [1.0]
    rates = RateLimit(clock=lambda: now[0])
    rates.charge("2001:db8::1", BURST)
    rates.charge("2001:db8:0:1::1")
    with pytest.raises(Refusal):
        rates.charge("2001:db8::2")
    now[0] += 1
    rates.charge("2001:db8::2", PER_SECOND)
    with pytest.raises(Refusal):
        rates.charge("2001:db8::2")


@pytest.mark.parametrize("path", ["/echo", "/desk"])
@pytest.mark.parametrize("form", ["plain", "chunked", "gzip"])
def test_bodies_are_limited_as_sent_and_as_unpacked(path, form):
    test = client()
    for size, status in ((LIMIT, 200), (LIMIT + 1, 413)):
        body = b'{"text":"%s"}' % (b"a" * (size - 11))
        content = {"plain": body, "chunked": iter([body[:9], body[9:]]), "gzip": gzip.compress(body)}[form]
        headers = {"content-type": "application/json", "content-encoding": "gzip" * (form == "gzip")}
        reply = test.post(path, content=content, headers=BEARER | headers)
        assert reply.status_code == status
        assert reply.content == body if status == 200 else "600 kB" in reply.json()["detail"]


@given(st.binary(min_size=1), st.integers(1, 40))
def test_a_gzip_body_arrives_whole_or_is_refused(body, cut):
    test, packed, headers = client(), gzip.compress(body), {"content-encoding": "gzip"}
    assert test.post("/echo", content=packed, headers=headers).content == body
    for broken in (packed[:-cut], packed + packed):
        assert test.post("/echo", content=broken, headers=headers).status_code == 400


def test_errors_share_one_shape_and_keep_the_operators_details_in(caplog):
    test = client(open_locally=True)
    mistake, down, invalid = (post(test, text=text) for text in ("mistake here", "down", None))
    assert (mistake.status_code, mistake.json()) == (400, {"detail": "mistake here"})
    assert down.status_code == 503 and "/secret/path" not in down.text and "/secret/path" in caplog.text
    assert invalid.status_code == 422 and invalid.json()["detail"] == "`text` must be text."
    assert post(test, text="mistake \ud800").status_code in (400, 422)
    assert (test.get("/echo").status_code, test.get("/nothing").status_code) == (405, 404)


def test_metrics_name_our_routes_and_never_a_callers_path():
    test = client()
    test.get("/desk/someone@shop.test", headers=BEARER)
    test.get("/someone@shop.test")
    metrics = test.get("/metrics", headers=BEARER).text
    assert 'clickworth_request_seconds_count{route="/desk",status="404"}' in metrics
    assert "someone" not in metrics
