"""A web site on 127.0.0.1, for tests that fetch pages."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.agents.add(self.headers["User-Agent"])
        route = self.server.routes.get(self.path) or self.server.otherwise(self.path) or (404, {}, "")
        status, headers, body = route() if callable(route) else route
        self.send_response(status)
        for name, value in ({"Content-Type": self.server.content_type} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if callable(body):
            body(self.wfile)
        else:
            self.wfile.write(body.encode() if isinstance(body, str) else body)

    def do_POST(self):
        self.server.posted.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.do_GET()

    def log_message(self, *arguments):
        pass


class Website(ThreadingHTTPServer):
    """`routes` gives each path a status, headers and a body: bytes, text, or a function that writes it."""

    request_queue_size = 32
    content_type = "text/html"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.asked, self.posted, self.agents = {}, [], [], set()
        self.otherwise = lambda path: None

    def add(self, path, body=b"", status=200, **headers):
        """Returns the URL."""
        headers = {name.replace("_", "-").title(): value for name, value in headers.items()}
        self.routes[path] = status, headers, body
        return self.url + path

    def handle_error(self, request, address):
        """Clients hang up on purpose."""

    @classmethod
    @contextmanager
    def served(cls, monkeypatch):
        monkeypatch.setenv("no_proxy", "*")
        with _running(cls()) as server:
            yield server


@contextmanager
def served_folder(folder):
    """The address at which its files are served."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with _running(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as server:
        yield f"http://127.0.0.1:{server.server_port}"


@contextmanager
def _running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
