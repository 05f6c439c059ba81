"""Drafts from a chat model, against a stand-in server on 127.0.0.1."""

import json
import threading

import pytest
from websites import Website

from clickworth import ClickworthError, plan_campaign
from clickworth.campaign.drafts import chat
from clickworth.campaign.drafts.draft import Draft
from clickworth.campaign.drafts.writing import write_drafts

DRAFT = {"keywords": ["oak standing desk"], "headlines": ["Desks Built to Order", "Half Price This Week"]}
PATH = "/v1/chat/completions"


def completion(content, **more):
    text = content if isinstance(content, str | None) else json.dumps(content)
    return 200, {}, json.dumps({"choices": [{"message": {"content": text, **more}}]})


@pytest.fixture
def server(monkeypatch, tmp_path):
    """It gives its `replies` in turn, and the last one from then on."""
    monkeypatch.setattr(chat, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(chat, "FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setenv(chat.KEY_VARIABLE, "secret-key")
    with Website.served(monkeypatch) as site:
        site.replies = [completion(DRAFT)]
        site.routes[PATH] = lambda: site.replies.pop(0) if site.replies[1:] else site.replies[0]
        yield site


@pytest.fixture
def write(server, make_offer):
    def drafts(count=1, **options):
        offers = [make_offer(["oak desks"], f"We sell {n} oak desks.") for n in range(count)]
        return write_drafts(offers, chat_model="writer", chat_url=f"{server.url}/v1", **options)

    return drafts


def test_the_reply_is_checked_and_the_command_says_what_it_sends(cli, server, desks, tmp_path):
    command = ["plan", desks, "--chat-model", "writer", "--chat-url", f"{server.url}/v1"]
    first = cli(*command, "-o", tmp_path / "first")
    assert f"text of 1 page to writer at {server.url}{PATH}, with your key" in first.err
    imported = (tmp_path / "first/google-ads.csv").read_text("utf-8-sig")
    assert "Desks Built to Order" in imported
    assert "Half Price" not in imported
    [(headers, body)] = server.posted
    assert headers["Authorization"] == "Bearer secret-key"
    assert not any(b"secret-key" in file.read_bytes() for file in tmp_path.rglob("*.*"))

    again = cli(*command, "-o", tmp_path / "again")
    assert "saved reply" in again.err
    assert len(server.posted) == 1
    assert (tmp_path / "again/google-ads.csv").read_text("utf-8-sig") == imported

    instructions, page = (message["content"] for message in json.loads(body)["messages"])
    assert "solid wood top" in json.loads(page)["text"]
    assert "solid wood top" not in instructions


def test_a_page_that_gives_orders_changes_only_its_draft(server, desks):
    server.replies = [completion(DRAFT | {"budget": 9999, "final_url": "https://other.example"})]
    plan = plan_campaign(desks, budget=40, chat_model="writer", chat_url=f"{server.url}/v1")
    assert plan.budget == 40
    assert all(group.ad.final_url.startswith("https://fernwright.example/") for group in plan.groups)


@pytest.mark.parametrize(
    "failure",
    [
        (429, {"Retry-After": "0"}, "slow down"),
        (503, {}, "busy"),
        (400, {}, "response_format is not supported"),
        completion('{"keywords": ["oak'),
        completion(None, refusal="I cannot help"),
    ],
    ids=["rate limit", "busy", "plain server", "broken JSON", "refusal"],
)
def test_a_failure_is_tried_again(server, write, failure):
    server.replies = [failure, completion(f"<think>{{hm}}</think>```json\n{json.dumps(DRAFT)}\n```")]
    assert write()[0].keywords == ("oak standing desk",)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {}, "bad key secret-key"), r"401: 'bad key …'\. Set CLICKWORTH_CHAT_KEY"),
        ((404, {}, "no such model"), "Check `chat_url` and `chat_model`"),
        (completion("I cannot help."), "It declined"),
        ((200, {}, "<html>"), "no chat completion"),
    ],
)
def test_a_lasting_failure_names_its_cause(server, write, reply, message):
    server.replies = [reply]
    with pytest.raises(ClickworthError, match=message):
        write()


def test_a_silent_server_is_given_up(server, write, monkeypatch):
    monkeypatch.setattr(chat, "TIMEOUT_SECONDS", 0.05)
    done = threading.Event()
    server.replies = [(200, {}, lambda stream: done.wait(30))]
    with pytest.raises(ClickworthError, match="No reply came"):
        write()
    done.set()


def test_pages_are_asked_for_side_by_side(server, write):
    together, seen = threading.Barrier(chat.AT_ONCE, timeout=30), []
    server.routes[PATH] = lambda: (together.wait(), completion(DRAFT))[1]
    drafts = write(chat.AT_ONCE, progress=lambda done, total: seen.append(done))
    assert [draft.writer for draft in drafts] == ["chat"] * chat.AT_ONCE
    assert seen == list(range(1, chat.AT_ONCE + 1))


def test_one_pages_failure_leaves_it_to_the_built_in_writer(server, write):
    write(1)
    server.replies = [completion("No.")]
    kept, failed = write(2)
    assert kept.headlines == tuple(DRAFT["headlines"])
    assert isinstance(failed.fallback, Draft)
    assert "so the built-in writer did" in failed.notes[0]
