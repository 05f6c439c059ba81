"""The tools as an assistant meets them: through the SDK's client, over standard input and output."""

import json
import shutil
import sys
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from websites import Website

from clickworth.campaign.options import OPTIONS
from clickworth.synthetic.account import search_terms_report

EXAMPLES = Path(__file__).parents[2] / "examples"
DRAFT = {
    "keywords": ["oak standing desk", "car insurance"],
    "headlines": ["10-Year Warranty", "25-Year Warranty", "Quiet Dual Motors"],
}


class Assistant:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def result(self, tool, **arguments):
        found = self.portal.call(self.client.call_tool, tool, arguments)
        assert not found.is_error, found.content
        assert json.loads(found.content[0].text) == found.structured_content
        return found.structured_content

    def error(self, tool, **arguments):
        found = self.portal.call(self.client.call_tool, tool, arguments)
        assert found.is_error
        return found.content[0].text


@contextmanager
def connected(*arguments):
    command = ["-m", "clickworth", "mcp", *map(str, arguments)]
    client = Client(StdioServerParameters(command=sys.executable, args=command))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Assistant(portal, client)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    outside = tmp_path_factory.mktemp("home")
    (outside / "diary.txt").write_text("Nobody else may read about these oak desks.")
    inside = shutil.copytree(EXAMPLES, outside / "ads")
    (inside / "shortcut").symlink_to(outside)
    (inside / "terms.csv").write_bytes(search_terms_report(date(2026, 3, 1)))
    return inside


@pytest.fixture(scope="module")
def assistant(folder):
    with connected(folder) as connection:
        yield connection


def test_the_tools_describe_themselves_with_the_commands_options(assistant):
    tools = {tool.name: tool for tool in assistant.portal.call(assistant.client.list_tools).tools}
    writers = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert (len(tools), writers) == (6, {"plan_campaign", "review_account"})
    offered = tools["plan_campaign"].input_schema["properties"]
    assert offered["max_cpc"]["description"] == OPTIONS["max_cpc"].help
    assert not {"chat_url", "folder"} & offered.keys()


def test_a_page_is_read_without_its_furniture(assistant):
    page = assistant.result("read_page", page="standing-desks.html")
    assert "solid wood top" in page["text"]
    assert "cookies" not in page["text"]


def test_a_draft_is_checked_and_then_planned(assistant, folder):
    checked = assistant.result("check_draft", page="standing-desks.html", draft=DRAFT)
    assert checked["passed"]["headlines"] == ["10-Year Warranty", "Quiet Dual Motors"]
    assert [each["text"] for each in checked["dropped"]] == ["car insurance", "25-Year Warranty"]

    planned = assistant.result(
        "plan_campaign", pages=["standing-desks.html"], output="desks", draft=DRAFT, budget=40, max_cpc=0.5
    )
    assert [(k["keyword"], k["bid"]) for k in planned["first_keywords"]] == [("oak standing desk", 0.5)]
    assert planned["dropped"] == checked["dropped"]
    imported = (folder / "desks/google-ads.csv").read_text("utf-8-sig")
    assert "Quiet Dual Motors" in imported
    assert "25-Year" not in imported


def test_phrases_are_priced_from_the_users_export(assistant):
    priced = assistant.result("price_phrases", phrases=["standing desk"], prices="desk-prices.csv")
    [row] = priced["prices"]
    assert row["low"] <= row["cpc"] <= row["high"]
    assert row["source"] == "planner_bid"


def test_an_account_is_reviewed(assistant, folder):
    reviewed = assistant.result("review_account", reports=["terms.csv"], output="week-9", target_cpa=40)
    assert "chance" in reviewed["summary"]
    assert "exclude" in {change["kind"] for change in reviewed["largest_changes"]}
    assert (folder / "week-9/report.html").is_file()


def test_a_test_is_read_out(assistant):
    arms = [
        {"headline": "Oak desks", "impressions": 10_000, "clicks": 300},
        {"headline": "Desks in oak", "impressions": 10_000, "clicks": 150},
    ]
    readout = assistant.result("read_test", arms=arms, final=True)
    assert readout["arms"][0]["headline"] == "Oak desks"
    assert "Oak desks" in readout["advice"]
    assert "`arms` or `table`" in assistant.error("read_test")


def test_a_mistake_is_told_by_the_tools_own_names(assistant):
    arguments = {"pages": ["standing-desks.html"], "output": "desks"}
    assert "`budget` must be a number above 0" in assistant.error("plan_campaign", **arguments, budget=-1)
    assert "standing-desks.html" in assistant.error("read_page", page="standing-desk.html")


def test_a_misnamed_budget_is_refused_and_a_lone_text_is_a_list(assistant, folder):
    arguments = {"pages": "standing-desks.html", "output": "small", "location": "Canada"}
    assert "no argument `daily_budget`" in assistant.error("plan_campaign", **arguments, daily_budget=5)
    assert not (folder / "small").exists()
    assert assistant.result("plan_campaign", **arguments, budget=5)["budget"] == 5
    assert "Canada" in (folder / "small/google-ads.csv").read_text("utf-8-sig")


def test_what_a_message_advises_can_be_done(assistant, folder):
    assert "with `prices`" in assistant.error("price_phrases", phrases=["desk"], currency="EUR")
    (folder / "test.csv").write_text(
        "Text,Seen,clicks\nShe Opened The Door And Couldn't Believe It,1000,20\nAnnual Report,1000,21\n"
    )
    assert "`columns`" in assistant.error("read_test", table="test.csv")
    arguments = {"table": "test.csv", "columns": {"headline": "Text", "impressions": "Seen"}}
    assert "turn `prior` off" in assistant.result("read_test", **arguments)["notes"][0]
    assert assistant.result("read_test", **arguments, prior=False)["arms"][0]["headline"] == "Annual Report"


@pytest.mark.parametrize("way", ["..", "shortcut", "{home}"])
def test_nothing_outside_the_folder_is_read_or_written(assistant, folder, way):
    way, page = way.format(home=folder.parent), ["standing-desks.html"]
    for refusal in (
        assistant.error("read_page", page=f"{way}/diary.txt"),
        assistant.error("plan_campaign", pages=page, output="desks", prices=[f"{way}/diary.txt"]),
        assistant.error("plan_campaign", pages=page, output=f"{way}/out"),
    ):
        assert "is not inside" in refusal
    assert {path.name for path in folder.parent.iterdir()} == {"ads", "diary.txt"}


def test_a_private_address_is_fetched_only_when_allowed(assistant, folder, monkeypatch):
    with Website.served(monkeypatch) as site:
        url = site.add("/", "<title>Oak desks</title><p>Our oak desks are made to order.</p>")
        assert "private address" in assistant.error("read_page", page=url)
        assert not site.asked
        with connected(folder, "--allow-private-urls") as trusted:
            assert trusted.result("read_page", page=url)["title"] == "Oak desks"
