import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from servers import Server

from clickworth.synthetic.inputs import write_inputs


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
    """With two workers, so that a job is often asked about in another process than the one that runs it."""
    with Server(tmp_path_factory.mktemp("web"), "allow_private_urls = true\nworkers = 2") as running:
        yield running


@pytest.fixture(scope="package")
def api(server):
    return Api(server.admin)


@pytest.fixture(scope="package")
def inputs(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture
def shop(inputs):
    """The synthetic shop on 127.0.0.1. `/slow` does not answer while the test lasts."""
    links = "".join(f'<a href="/{path.name}">More</a>' for path in inputs.shop).encode()
    pages = {
        f"/{path.name}": path.read_bytes().replace(b"</body>", links + b"</body>") for path in inputs.shop
    }
    is_over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            if self.path == "/slow":
                is_over.wait()
                return
            page = pages.get(self.path, b"").replace(b'rel="canonical"', b'rel="alternate"')
            self.send_response(200 if page else 404)
            self.send_header("content-type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(page)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.asked, site.url = [], f"http://127.0.0.1:{site.server_port}"
        site.landing = f"{site.url}/{inputs.landing_page.name}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        is_over.set()
        site.shutdown()
