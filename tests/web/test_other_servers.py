"""Jobs that call a chat model or download a model, against stand-ins on 127.0.0.1."""

import hashlib
import json

import httpx
import pytest

from clickworth.pages import guard
from clickworth.text import minilm
from clickworth.text.downloads import fetch


@pytest.fixture
def chat(stand_in, tmp_path, monkeypatch):
    """Makes a chat server. The first is the one that the operator has set up, with a key."""
    reply = {"choices": [{"message": {"content": json.dumps({"headlines": ["Solid Wood Desk Tops"]})}}]}

    def start():
        return stand_in(lambda _: (200, {}, json.dumps(reply).encode()))

    own = start()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CLICKWORTH_CHAT_URL", own.url)
    monkeypatch.setenv("CLICKWORTH_CHAT_KEY", "the-servers-key")
    return own, start()


def test_the_operators_chat_server_gets_the_key_and_a_typed_private_one_is_refused(
    chat, serve, api_of, inputs
):
    (own, typed), api = chat, api_of(serve().admin)
    request = {"pages": api.files(inputs.landing_page), "chat_model": "any"}
    assert "`chat_url` is a private address" in api.error("plans", **request, chat_url=typed.url)
    assert typed.asked == []
    assert "Solid Wood Desk Tops" in api.client.get(f"/api/plans/{api.run('plans', **request)}").text
    assert [asked.headers["authorization"] for asked in own.asked] == ["Bearer the-servers-key"]


def test_a_typed_chat_server_never_gets_the_key(chat, serve, api_of, inputs):
    (_, typed), api = chat, api_of(serve("allow_private_urls = true").admin)
    api.run("plans", pages=api.files(inputs.landing_page), chat_model="any", chat_url=typed.url)
    assert [asked.headers["authorization"] for asked in typed.asked] == [None]


def test_a_guarded_call_goes_to_the_address_that_was_checked(stand_in, monkeypatch):
    async def checked(_):
        return ["127.0.0.1"]

    monkeypatch.setattr(guard, "_public_addresses", checked)
    site = stand_in(lambda _: (200, {}, b"a draft"))
    with httpx.Client(transport=guard.BlockingPublicTransport()) as client:
        assert client.post(f"http://chat.example:{site.server_port}/v1", json={}).text == "a draft"
    assert site.asked[0].headers["host"].startswith("chat.example")


def test_a_model_is_downloaded_once_and_a_failed_download_says_what_to_do(
    stand_in, serve, api_of, tmp_path, monkeypatch
):
    repository, revision = minilm._REPOSITORY, minilm._REVISION
    files = {
        f"/{repository}/resolve/{revision}/{name}": fetch(repository, revision, name).read_bytes()
        for name in ("tokenizer.json", "onnx/model_quantized.onnx")
    }

    def answer(request):
        if (content := files.get(request.path)) is None:
            return 404, {}, b""
        return 200, {"etag": hashlib.sha256(content).hexdigest(), "x-repo-commit": revision}, content

    hub = stand_in(answer)
    for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    api = api_of(serve().admin)
    words = "oak pine steel glass white small large cheap".split()
    rows = [
        f"{a} {b} desk,{1 + len(a) / 2}"
        for a in words
        for b in "kids office corner gaming wall art tall".split()
    ]
    export = api.upload("export.csv", "\n".join(["keyword,cpc", *rows]).encode())
    for _ in range(2):
        api.run("prices", phrases=["teak desk"], prices=[export])
    fetched = [asked.path for asked in hub.asked if asked.command == "GET" and asked.path in files]
    assert sorted(fetched) == sorted(files)
    error = api.error("headlines", headlines=["Oak desks", "Pine desks"], model="shipped")
    assert error.startswith("Cannot download")
    assert "`model`" in error
