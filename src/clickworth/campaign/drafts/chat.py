"""Drafts from a chat model, on any server that speaks OpenAI's chat completions.

The model gets no tools, and nothing but the four lists is read from its reply. So a page that gives it orders
can change only its own draft, which the checker then holds against that page.
"""

import hashlib
import json
import logging
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from platformdirs import user_cache_path

from clickworth.campaign.drafts.draft import LISTS, Draft
from clickworth.campaign.drafts.evidence import money
from clickworth.campaign.drafts.files import MAX_BYTES, parse_json, to_draft
from clickworth.campaign.offers.offer import Offer
from clickworth.errors import ClickworthError, Message
from clickworth.pages.guard import BlockingPublicTransport, PrivateAddress, is_guarded
from clickworth.storage.writes import write_atomically
from clickworth.text.counts import counted
from clickworth.text.hosts import is_loopback, is_web_address

KEY_VARIABLE = "CLICKWORTH_CHAT_KEY"
URL_VARIABLE = "CLICKWORTH_CHAT_URL"
"""The operator's own chat server, which may be private even where other addresses must be public."""
ATTEMPTS = 3
AT_ONCE = 4
TIMEOUT_SECONDS = 180.0
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 2.0, 60.0
PAGE_CHARACTERS = 6000
_CACHE_VERSION = 1
_PAGES_PER_LINE = 10
_BUSY = (408, 409, 425, 429)
_INSTRUCTIONS = Path(__file__).with_name("chat_instructions.txt")
_TEXTS = {"type": "array", "items": {"type": "string"}, "maxItems": 40}
_SCHEMA = {
    "type": "object",
    "properties": dict.fromkeys(LISTS, _TEXTS),
    "required": list(LISTS),
    "additionalProperties": False,
}
# Servers that refuse these get the request again without them.
_OPTIONAL = {
    "temperature": 0,
    "max_tokens": 2000,
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "draft", "strict": True, "schema": _SCHEMA},
    },
}
_THINKING = re.compile(r"\A.*</think>", re.DOTALL)
_log = logging.getLogger(__name__)


class NoDraft(ClickworthError):
    """One page got no draft. Others still may."""

    def __init__(self, cause: str, wait: float | None = 0) -> None:
        super().__init__(cause)
        self.wait = wait
        """Seconds until it is worth asking again. None leaves that to the caller."""


class ChatWriter:
    """Asks one model on one server. The key comes from the environment, and replies are cached on disk."""

    def __init__(self, model: str, url: str) -> None:
        try:
            parts = urlsplit(url.strip())
            httpx.URL(url.strip())
        except (ValueError, httpx.InvalidURL):
            parts = urlsplit("")
        if not is_web_address(parts) or parts.username is not None:
            advice = "{@chat_url} must be like https://api.example.com/v1. A key belongs in {variable}."
            raise ClickworthError(Message(advice, variable=KEY_VARIABLE))
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._model, self._endpoint = model, parts._replace(path=path, fragment="").geturl()
        self._shown = f"{parts.scheme}://{parts.netloc}{path}"  # a query may hold a secret
        self._is_local = is_loopback(parts.hostname or "")
        self._is_guarded = is_guarded() and url != os.environ.get(URL_VARIABLE)
        # OpenAI's key goes to OpenAI alone.
        own = os.environ.get("OPENAI_API_KEY", "") if parts.hostname == "api.openai.com" else ""
        self._key = (os.environ.get(KEY_VARIABLE) or own).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ClickworthError(f"{KEY_VARIABLE} holds a character that no key has.")
        if self._key and parts.scheme == "http" and not self._is_local:
            advice = "The key would travel unencrypted. Give {@chat_url} with https, or unset {variable}."
            raise ClickworthError(Message(advice, variable=KEY_VARIABLE))
        self._stopped = threading.Event()

    def write(
        self, offers: Sequence[Offer], progress: Callable[[int, int], None] | None = None
    ) -> list[Draft | NoDraft]:
        """Get a draft for each offer, or the reason why there is none. `progress` may raise to stop."""
        requests = list(map(self._request, offers))
        drafts: dict[int, Draft | NoDraft] = {n: d for n, r in enumerate(requests) if (d := self._cached(r))}
        if drafts:
            _log.info("Using the saved reply of %s for %s.", self._model, counted(len(drafts), "page"))
        if wanted := [number for number in range(len(offers)) if number not in drafts]:
            pages, key = counted(len(wanted), "page"), ", with your key" if self._key else ""
            _log.warning(
                "Sending the address and text of %s to %s at %s%s.", pages, self._model, self._shown, key
            )
            headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
            # A proxy from the environment must not see what is meant for this machine.
            client = httpx.Client(
                headers=headers,
                timeout=TIMEOUT_SECONDS,
                transport=BlockingPublicTransport() if self._is_guarded else None,
                trust_env=not (self._is_local or self._is_guarded),
            )
            pool = ThreadPoolExecutor(AT_ONCE)
            try:
                asked = {pool.submit(self._draft, client, requests[number]): number for number in wanted}
                for count, future in enumerate(as_completed(asked), 1):
                    drafts[asked[future]] = future.result()
                    if count == 2 * AT_ONCE and not any(isinstance(d, Draft) for d in drafts.values()):
                        return [drafts.get(number, future.result()) for number in range(len(offers))]
                    if count % _PAGES_PER_LINE == 0:
                        _log.info("%s has answered for %d of %d pages.", self._model, count, len(wanted))
                    if progress:
                        progress(len(drafts), len(offers))
            finally:
                self._stopped.set()
                pool.shutdown(wait=False, cancel_futures=True)
                client.close()
        return [drafts[number] for number in range(len(offers))]

    def _request(self, offer: Offer) -> dict[str, Any]:
        page = offer.ad_page or offer.page
        priced = [product for product in page.products[:10] if product.price]
        described = {
            "address": offer.final_url.partition("?")[0],
            "brand": offer.brand,
            "language": page.language,
            "title": page.title[:300],
            "description": page.description[:600],
            "banners": page.banners,
            "buttons": page.buttons[:10],
            "prices": {
                p.name[:200]: "from " * p.has_dearer_variants + money(p.price or 0, p.currency)
                for p in priced
            },
            "rating": page.rating and vars(page.rating),
            "text": page.text[:PAGE_CHARACTERS],
        }
        said = json.dumps({name: value for name, value in described.items() if value}, ensure_ascii=False)
        instructions = _INSTRUCTIONS.read_text("utf-8")
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": said}]
        return {"model": self._model, "messages": messages}

    def _cache_file(self, request: dict[str, Any]) -> Path:
        name = hashlib.sha256(json.dumps([self._endpoint, request]).encode()).hexdigest()
        return user_cache_path("clickworth") / f"chat-{_CACHE_VERSION}" / f"{name}.json"

    def _cached(self, request: dict[str, Any]) -> Draft | None:
        with suppress(OSError, ValueError, ClickworthError):  # a damaged entry is asked for again
            return to_draft(json.loads(self._cache_file(request).read_bytes()), "The cache", "chat")
        return None

    def _draft(self, client: httpx.Client, request: dict[str, Any]) -> Draft | NoDraft:
        body, failure = request | _OPTIONAL, NoDraft("It was stopped.")
        for attempt in range(ATTEMPTS):
            wait = FIRST_WAIT_SECONDS * attempt**2 if failure.wait is None else failure.wait
            if self._stopped.wait(min(wait, LONGEST_WAIT_SECONDS)):
                break
            try:
                response, content = self._post(client, body)
                if response.status_code in (400, 422) and body.keys() >= _OPTIONAL.keys():
                    body = {name: body[name] for name in request}
                    response, content = self._post(client, body)
                draft = self._read(response, content)
            except NoDraft as error:
                failure = error
                if error.wait == 0:  # asked the same way, it would answer the same
                    reminder = {
                        "role": "user",
                        "content": "Reply with the JSON object alone, and keep it short.",
                    }
                    body = body | {"messages": [*request["messages"], reminder]}
                    body |= {"temperature": 0.7} if "temperature" in body else {}
                continue
            saved = json.dumps({name: getattr(draft, name) for name in LISTS})
            try:
                write_atomically(self._cache_file(request), saved.encode())
            except ClickworthError as error:
                _log.warning("The reply is not saved for the next run. %s", error)
            return draft
        return failure

    def _post(self, client: httpx.Client, body: dict[str, Any]) -> tuple[httpx.Response, str]:
        deadline, content = time.monotonic() + TIMEOUT_SECONDS, b""
        try:
            with client.stream("POST", self._endpoint, json=body) as response:
                for block in response.iter_bytes():
                    content += block
                    if len(content) > MAX_BYTES:
                        raise NoDraft("The reply is far too long.")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except PrivateAddress as error:
            advice = (
                "{@chat_url} is a private address, which this server does not call. "
                "Ask its operator to set {variable} to it, or to set allow_private_urls."
            )
            raise PrivateAddress(Message(advice, variable=URL_VARIABLE)) from error
        except httpx.ConnectError as error:
            advice = "Cannot reach {url}: {cause}. Check {@chat_url}, and that the server is running."
            raise ClickworthError(Message(advice, url=self._shown, cause=error)) from error
        except httpx.TimeoutException as error:
            raise NoDraft(f"No reply came within {TIMEOUT_SECONDS:g} seconds.", None) from error
        except httpx.HTTPError as error:
            raise NoDraft("The connection broke.", None) from error
        return response, content.decode(errors="replace")

    def _read(self, response: httpx.Response, content: str) -> Draft:
        if response.status_code != 200:
            raise self._refusal(response, content)
        try:
            message = json.loads(content)["choices"][0]["message"]
            text = _THINKING.sub("", message.get("content") or "")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise NoDraft("The answer is no chat completion.") from error
        if "{" not in text:
            raise NoDraft(f"It declined: {self._quoted(message.get('refusal') or text)}")
        try:
            found = parse_json(text[text.index("{") : text.rfind("}") + 1] or text, "The reply")
            return to_draft(found, "The reply", "chat")
        except ClickworthError as error:
            raise NoDraft(str(error)) from error

    def _refusal(self, response: httpx.Response, content: str) -> ClickworthError:
        """A fault that another attempt or another page may escape is a `NoDraft`; others end the run."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            content = json.loads(content)["error"]["message"]
        status = response.status_code
        said = f"{self._shown} answered {status}: {self._quoted(content)}"
        if status in (401, 403):
            return ClickworthError(f"{said} Set {KEY_VARIABLE} to a key that this server accepts.")
        if status in _BUSY or status >= 500:
            asked = response.headers.get("Retry-After", "")
            return NoDraft(said, (float(asked) or None) if asked.isdecimal() else None)
        if status in (400, 413, 422):
            return NoDraft(said)
        return ClickworthError(Message("{said} Check {@chat_url} and {@chat_model}.", said=said))

    def _quoted(self, text: object) -> str:
        """A server's words, shortened, and without the key or anything that a terminal would obey."""
        plain = " ".join(str(text).replace(self._key or "\0", "…").split())
        return repr(plain[:200]) + "."
