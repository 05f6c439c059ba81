import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

OFFER = "Our standing desks are made of solid oak and rise at the touch of a button."


@pytest.fixture(scope="session")
def offer():
    return OFFER


@pytest.fixture(scope="session")
def html():
    """A small page around the given body."""

    def build(body=f"<h1>Standing desks</h1><p>{OFFER}</p>", head="<title>Oak desks</title>", lang="en"):
        return f"<!doctype html><html lang='{lang}'><head>{head}</head><body>{body}</body></html>"

    return build


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.routes.get(self.path, (404, {}, b"Nothing here"))
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        body(self.wfile) if callable(body) else self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class _Site(ThreadingHTTPServer):
    request_queue_size = 32

    def add(self, path, body=b"", status=200, **headers):
        """Serve bytes, text, or what a function writes. Returns the URL."""
        headers = {name.replace("_", "-").title(): value for name, value in headers.items()}
        self.routes[path] = status, headers, body.encode() if isinstance(body, str) else body
        return f"http://127.0.0.1:{self.server_port}{path}"

    def handle_error(self, request, address):
        """The client hangs up on purpose in several tests."""


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with _Site(("127.0.0.1", 0), _Handler) as server:
        server.routes = {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
