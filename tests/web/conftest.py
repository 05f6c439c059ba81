import os
import shutil
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import token_hex

import pytest
from servers import TOKEN, Server, wait_for

from clickworth.synthetic.inputs import write_inputs
from clickworth.web.recording import record

_WITHOUT_TORCH = """
import importlib.util
find_spec = importlib.util.find_spec
importlib.util.find_spec = lambda name, *rest: None if name == "torch" else find_spec(name, *rest)
"""


class Api:
    def __init__(self, client):
        self.client = client

    def upload(self, name, content):
        answer = self.client.post("/uploads", params={"name": name}, content=content)
        assert answer.status_code == 201, answer.text
        return answer.json()["id"]

    def files(self, *paths):
        return [self.upload(path.name, path.read_bytes()) for path in paths]

    def start(self, path, **request):
        answer = self.client.post(f"/api/{path}", json=request)
        assert answer.status_code == 202, answer.text
        return answer.json()["id"]

    def ended(self, id):
        while (job := self.client.get(f"/api/jobs/{id}?wait=30").json())["state"] in ("waiting", "running"):
            pass
        return job

    def run(self, path, **request):
        job = self.ended(self.start(path, **request))
        assert job["state"] == "done", job["error"]
        return job["id"]

    def error(self, path, **request):
        job = self.ended(self.start(path, **request))
        assert job["state"] == "failed"
        return job["error"]

    def result(self, id):
        return self.client.get(f"/api/jobs/{id}/result").json()


@pytest.fixture(scope="session")
def api_of():
    return Api


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """With two workers, so that a job is often asked about in another process than the one that runs it.

    It lacks the train extra, as a new user's does. Jobs that are recorded in the tests' process have it.
    """
    (site := tmp_path_factory.mktemp("site")).joinpath("sitecustomize.py").write_text(_WITHOUT_TORCH)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        running = Server(tmp_path_factory.mktemp("web"), "allow_private_urls = true\nworkers = 2")
    with running:
        yield running


@pytest.fixture(scope="package")
def api(server):
    return Api(server.admin)


@pytest.fixture(scope="package")
def inputs(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="package")
def data(server):
    return server.folder / "clickworth-data"


@pytest.fixture(scope="package")
def _planned(data, inputs):
    return record(data, "plan", pages=[inputs.landing_page], budget=40.0)


@pytest.fixture
def plan_id(_planned):
    """A plan of the test's own. Copying one is quicker than making one."""
    return shutil.copytree(_planned.folder, _planned.folder.with_name(token_hex(8))).name


@pytest.fixture(scope="package")
def index(data, inputs):
    return record(data, "index", title="Readers", pages=[inputs.articles], visits=[inputs.visits])


@pytest.fixture
def context(browser, server):
    """Any script error, breach of the page's policy or request to another host fails the test."""
    context, faults = browser.new_context(base_url=server.url, viewport={"width": 375, "height": 740}), []
    context.set_default_timeout(120_000)
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda call: server.url in call.url or faults.append(call.url))
    yield context
    context.close()
    assert faults == []


@pytest.fixture
def page(context):
    page = context.new_page()
    page.goto(f"/app/bidder#token={TOKEN}")
    wait_for(context.cookies)
    return page


@pytest.fixture
def stand_in():
    """`stand_in(answer)` serves on 127.0.0.1. `answer(request)` gives a status, headers and a body."""

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.rfile.read(int(self.headers.get("content-length", 0)))
                site.asked.append(self)
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in ({"content-length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)

            do_HEAD = do_POST = do_GET

            def log_message(self, *_):
                pass

        site = sites.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        site.asked, site.url = [], f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        sites.callback(site.shutdown)
        return site

    with ExitStack() as sites:
        yield start


@pytest.fixture
def shop(inputs, stand_in):
    """The synthetic shop. `/old` leads to its landing page, and `/slow` hangs."""
    links = "".join(f'<a href="/{path.name}">More</a>' for path in inputs.shop).encode()
    pages = {
        f"/{path.name}": path.read_bytes().replace(b"</body>", links + b"</body>") for path in inputs.shop
    }
    moved = {"/old": "/older", "/older": f"/{inputs.landing_page.name}"}
    is_over = threading.Event()

    def answer(request):
        if request.path == "/slow":
            is_over.wait()
        if request.path in moved:
            return 301, {"location": moved[request.path]}, b""
        page = pages.get(request.path, b"").replace(b'rel="canonical"', b'rel="alternate"')
        return 200 if page else 404, {"content-type": "text/html; charset=utf-8"}, page

    site = stand_in(answer)
    site.landing = f"{site.url}/{inputs.landing_page.name}"
    yield site
    is_over.set()
