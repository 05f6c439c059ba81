import asyncio
import gzip
import socket
import threading
import time
import zlib

import pytest

from clickworth import ClickworthError
from clickworth.pages import fetch, read_page, read_pages
from clickworth.pages.addresses import absolute_address, typed_address
from clickworth.pages.content import MAX_PAGE_BYTES


def test_redirects_end_at_the_address_that_answered(site, html, offer):
    final = site.add("/desks", html(head="<link rel=canonical href='https://elsewhere.example/'>"))
    start = site.add("/old", status=301, location="/desks")
    page = read_page(start)
    assert (page.id, page.url) == (start, final)
    assert offer in page.text


def test_an_address_typed_without_a_scheme_is_fetched(site, html):
    url = site.add("/desks?a=1", html())
    assert read_page(url.removeprefix("http://")).url == url


def test_a_login_in_the_address_stays_out_of_the_page(site, html):
    url = site.add("/desks", html())
    assert read_page(url.replace("//", "//ann:secret@")).url == url


def test_fetching_works_inside_an_event_loop(site, html):
    async def notebook():
        return read_page(site.add("/", html()))

    assert asyncio.run(notebook()).title == "Oak desks"


@pytest.mark.parametrize(("packing", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_compression(site, html, offer, packing, pack):
    assert offer in read_page(site.add("/", pack(html().encode()), content_encoding=packing)).text


@pytest.mark.parametrize(
    ("text", "encoding", "header", "meta"),
    [
        ("Größere Tische für das Büro, ab 99 €.", "cp1252", "; charset=ISO-8859-1", ""),
        ("Größere Tische für das Büro, ab 99 €.", "cp1252", "", ""),
        ("Größere Tische für das Büro, ab 99 €.", "utf-16", "", ""),
        ("Купить письменный стол в Москве недорого.", "cp1251", "", "<meta charset=windows-1251>"),
        ("東京の家具店で机を買いましょう。", "shift_jis", "", ""),
    ],
)
def test_declared_and_undeclared_encodings(site, html, text, encoding, header, meta):
    url = site.add("/", html(f"<p>{text}</p>", meta).encode(encoding), content_type=f"text/html{header}")
    assert read_page(url).text == text


def test_plain_text_is_prose(site, offer):
    page = read_page(site.add("/a", offer, content_type="text/plain"))
    assert (page.text, page.is_html) == (offer, False)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"status": 404}, "404 Not Found"),
        ({"status": 401}, "needs a login"),
        ({"status": 403}, "bot walls.*browser"),
        ({"status": 503, "cf_mitigated": "challenge"}, "bot walls"),
        ({"status": 500}, "500.*down"),
        ({"body": b"%PDF-1.7", "content_type": "application/pdf"}, "is a PDF"),
        ({"body": b"%PDF-1.7 and so on"}, "is a PDF"),
        ({"body": b"{}", "content_type": "application/json"}, "application/json"),
        ({"body": b""}, "no text"),
        ({"status": 302, "location": "/page"}, "loop"),
        ({"status": 302, "location": "file:///page"}, "not a valid web address"),
        ({"body": b"<p>Cut", "content_length": "500"}, "incomplete"),
        ({"body": b"<p>Plain", "content_encoding": "gzip"}, "broken"),
        ({"body": gzip.compress(b"<p>Desks</p>" * 99)[:-12], "content_encoding": "gzip"}, "incomplete"),
        ({"content_length": str(MAX_PAGE_BYTES + 1)}, "limit of 20 MB"),
    ],
)
def test_a_bad_answer_names_its_cause(site, answer, cause):
    url = site.add("/page", **answer)
    with pytest.raises(ClickworthError, match=f"{url}.*{cause}"):
        read_page(url)


def test_the_size_limit_holds_after_unpacking(site):
    bomb = gzip.compress(b" " * (MAX_PAGE_BYTES + 1), 1)
    with pytest.raises(ClickworthError, match="limit of 20 MB"):
        read_page(site.add("/", bomb, content_encoding="gzip"))


def test_an_endless_answer_is_cut_off(site):
    def endless(stream):
        while True:
            stream.write(b"x" * 2**20)

    with pytest.raises(ClickworthError, match="limit of 20 MB"):
        read_page(site.add("/", endless))


def test_a_slow_drip_times_out(site, monkeypatch):
    def drip(stream):
        while True:
            stream.write(b"x")
            time.sleep(0.02)

    monkeypatch.setattr(fetch, "TIME_LIMIT", 0.3)
    with pytest.raises(ClickworthError, match="timed out"):
        read_page(site.add("/", drip))


def test_a_port_that_does_not_listen(site):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ClickworthError, match="could not be reached"):
            read_page(f"http://127.0.0.1:{ours.getsockname()[1]}/")


@pytest.mark.parametrize(
    "url", ["http://", "http://[::1", "http://127.0.0.1:port/", "http://127.0.0.1:99999/"]
)
def test_a_malformed_address(site, url):
    with pytest.raises(ClickworthError, match="not a valid web address"):
        read_page(url)


def test_addresses_are_fetched_side_by_side_and_come_back_in_order(site, html):
    together = threading.Barrier(3, timeout=20)

    def once_all_have_asked(stream):
        together.wait()
        stream.write(html().encode())

    urls = [site.add(f"/{number}", once_all_have_asked) for number in range(3)]
    assert [page.id for page in read_pages([{"url": url} for url in urls])] == urls


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.com/x", "https://example.com/x"),
        ("www.example.co.uk", "https://www.example.co.uk"),
        ("example.com/desks.html", "https://example.com/desks.html"),
        ("localhost:8123/", "http://localhost:8123/"),
        ("desks.html", ""),
        ("notes.md", ""),
        ("pages.html.gz", ""),
        ("saved/desks", ""),
        ("./example.com", ""),
    ],
)
def test_typed_addresses(typed, url):
    assert typed_address(typed) == url


@pytest.mark.parametrize("link", ["", "/desks", "javascript:alert(1)", "file:///a", "http://", "http://a b/"])
def test_a_link_that_is_no_web_address_is_dropped(link):
    assert absolute_address(link) == ""
