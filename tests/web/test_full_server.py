"""A server with every route: live visitors and a campaign beside the page."""

import json
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect
from schemathesis import checks
from servers import TOKEN, Server

from clickworth.web.limits import LONG_JOBS_AT_ONCE, SHORT_JOBS_AT_ONCE
from clickworth.web.recording import record
from clickworth.web.store import JobStore

CONFIG = """
visitor_model = {model}
public_url = "http://127.0.0.1"

[[campaign]]
id = "desks"
landing_page = {page}
daily_budget = 50
max_cpm = 4
conversion_value = 600
conversion_rate = 0.2
creatives = [{{ id = "a", width = 300, height = 250, image = "https://shop.example/a.png" }}]
"""


@pytest.fixture(scope="module")
def full(tmp_path_factory, inputs):
    """No job gets a turn here, so no made-up address is ever fetched."""
    folder, model = (
        tmp_path_factory.mktemp("full"),
        Path(__file__).parents[1] / "visitors" / "saved" / "format-1",
    )
    store = JobStore(folder / "clickworth-data")
    plan = record(store.data, "plan", pages=[inputs.landing_page])
    config = CONFIG.format(model=json.dumps(str(model)), page=json.dumps(str(inputs.landing_page)))
    with ExitStack() as held:
        for lane, places in (("long", LONG_JOBS_AT_ONCE), ("short", SHORT_JOBS_AT_ONCE)):
            for place in range(places):
                held.enter_context(store.lock(f"{lane}-{place}"))
        server = held.enter_context(Server(folder, config))
        server.plan = plan.id
        yield server


def test_the_page_shows_the_bidder_and_live_visitors(full, browser):
    def offer(id, width):
        request = {"id": id, "at": 1, "imp": [{"id": "1", "banner": {"w": width, "h": 250}}]}
        request |= {
            "site": {"page": "https://news.example/standing-desks"},
            "device": {"geo": {"country": "USA"}},
        }
        return full.admin.post("/openrtb", json=request)

    notice = offer("a", 300).json()["seatbid"][0]["bid"][0]["burl"].replace("${AUCTION_PRICE}", "0.01")
    assert full.client.get(notice.removeprefix("http://127.0.0.1")).is_success
    assert [offer(id, width).status_code for id, width in (("b", 300), ("c", 1), ("d", 1))] == [200, 204, 204]
    event = {"user_id": "<i>ann</i>", "event": "add_to_cart", "timestamp": datetime.now(UTC).isoformat()}
    assert full.admin.post("/events", json=event).is_success

    with browser.new_page(base_url=full.url) as page:
        page.goto(f"/app/bidder#token={TOKEN}")
        expect(page.locator("[data-show=win_rate]")).to_have_text("50%", timeout=120_000)
        expect(page.locator(".reasons")).to_contain_text("no creative has the slot's size2 · 50%")
        page.get_by_role("link", name="Visitors").click()
        expect(page.locator("#live")).to_contain_text("<i>ann</i>", timeout=120_000)


def test_every_route_answers_as_its_schema_says(full):
    document = full.admin.get("/openapi.json").json()
    for form in document["components"]["schemas"].values():
        for name in ("urls", "chat_url"):
            form.get("properties", {}).pop(name, None)
    schema = schemathesis.openapi.from_dict(document)
    schema.config.generation.update(with_security_parameters=False)  # every call carries the real token
    checks.load_all_checks()
    wanted = [checks.not_a_server_error, checks.status_code_conformance, checks.content_type_conformance]
    wanted.append(checks.response_schema_conformance)
    operations = [found.ok() for found in schema.get_all_operations()]
    assert {"POST /api/plans", "POST /events", "POST /openrtb"} <= {
        operation.label for operation in operations
    }

    (session := requests.Session()).trust_env = False

    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    @given(data=st.data())
    def conforms(operation, data):
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
        case = data.draw(st.one_of(modes))
        if "{id}" in case.path and case.method != "DELETE" and data.draw(st.booleans()):
            case.path_parameters["id"] = full.plan
        answer = case.call_and_validate(full.url, session, {"authorization": f"Bearer {TOKEN}"}, wanted)
        if answer.status_code == 202 and case.path.startswith("/api/"):
            assert full.admin.delete(f"/api/jobs/{answer.json()['id']}").status_code == 204

    # The page's tests make each example.
    for operation in operations:
        if operation.path != "/api/examples/{kind}":
            conforms(operation)
    assert "Traceback" not in full.log
