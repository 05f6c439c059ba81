"""The resolver and the transport are stubs: no test here opens a connection."""

import socket
import subprocess
import sys
from ipaddress import IPv4Address, IPv6Address

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth import ClickworthError
from clickworth.campaign.offers.site import read_site
from clickworth.pages import read_page, read_pages
from clickworth.pages.guard import is_guarded, is_public, public_only

PUBLIC, OTHER = "93.184.216.34", "93.184.216.35"


class Internet:
    def __init__(self, page):
        self.names = {"shop.example": [PUBLIC], "intranet.example": ["10.0.0.7"]}
        self.routes, self.page, self.sent, self.down = {}, page, [], set()

    def resolve(self, host, *_, **__):
        if host not in self.names:
            raise socket.gaierror("Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 0)) for address in self.names[host]]

    def answer(self, request):
        self.sent.append(request)
        if request.url.host in self.down:
            raise httpx.ConnectError("no route")
        status, headers, body = self.routes.get(request.url.path, (200, {}, self.page))
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(body.encode()))


@pytest.fixture
def internet(monkeypatch, html):
    stub = Internet(html())

    async def send(transport, request):
        assert type(transport._pool).__name__ == "AsyncConnectionPool", "a proxy would be used"
        return stub.answer(request)

    monkeypatch.setattr(socket, "getaddrinfo", stub.resolve)
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", send)
    with public_only():
        yield stub


@pytest.mark.parametrize(
    "host",
    """127.0.0.1 localhost LOCALHOST. app.localhost 0.0.0.0 0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254
    100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 192.0.0.192 168.63.129.16 2130706433 0x7f000001 0x7f.1
    127.1 017700000001 127.0.0.1. [::1] [::] [fe80::1] [fd00:ec2::254] [fec0::1] [ff02::1] [::ffff:10.0.0.1]
    [::ffff:7f00:1] [::10.0.0.1] [64:ff9b::a00:1] [64:ff9b:1::1] [2002:a00:1::] [2001::1] intranet.example
    shop.example@10.0.0.1 10.0.0.1:8080""".split(),
)
def test_a_private_address_is_refused_also_behind_a_redirect(internet, host):
    with pytest.raises(ClickworthError, match=r"private address.*allow_private_urls"):
        read_page(f"http://{host}/")
    assert not internet.sent
    internet.routes["/away"] = 302, {"location": f"http://{host}/"}, ""
    with pytest.raises(ClickworthError, match="private address"):
        read_page("http://shop.example/away")
    assert [request.url.host for request in internet.sent] == [PUBLIC]


def test_one_private_address_among_public_ones_is_enough(internet):
    internet.names["shop.example"] = [PUBLIC, "192.168.0.2"]
    with pytest.raises(ClickworthError, match="private address"):
        read_page("https://shop.example/")
    assert not internet.sent


def test_the_checked_address_is_the_one_connected_to(internet, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://intranet.example:3128")
    monkeypatch.delenv("no_proxy", raising=False)
    assert read_page("https://shop.example:8443/desks").url == "https://shop.example:8443/desks"
    (request,) = internet.sent
    assert str(request.url) == f"https://{PUBLIC}:8443/desks"
    assert request.headers["host"] == "shop.example:8443"
    assert request.extensions["sni_hostname"] == "shop.example"


def test_the_next_address_is_tried_when_one_is_down(internet):
    internet.names["shop.example"], internet.down = [PUBLIC, OTHER], {PUBLIC}
    assert read_page("https://shop.example/").title == "Oak desks"
    assert [request.url.host for request in internet.sent] == [PUBLIC, OTHER]


def test_an_unknown_name_is_not_called_private(internet):
    with pytest.raises(ClickworthError, match="could not be reached"):
        read_page("https://nowhere.example/")


def test_a_meta_refresh_is_not_followed_inside(internet, html):
    internet.page = html("Moved", "<meta http-equiv=refresh content='0; url=http://10.0.0.1/'>")
    with pytest.raises(ClickworthError, match="only forwards"):
        read_page("https://shop.example/")
    assert len(internet.sent) == 1


def test_a_batch_is_guarded_in_its_threads(internet):
    pages = read_pages(["https://intranet.example/", "https://shop.example/"])
    assert [page.url for page in pages] == ["https://shop.example/"]
    assert {request.url.host for request in internet.sent} == {PUBLIC}


def test_the_guard_reaches_new_processes_and_ends_with_its_last_holder():
    child = "from clickworth.pages.guard import *\nwith public_only(): pass\nprint(is_guarded())"
    with public_only():
        with public_only():
            pass
        assert subprocess.check_output([sys.executable, "-c", child], text=True).strip() == "True"
    assert not is_guarded()


@given(st.ip_addresses(v=4) | st.ip_addresses(network="10.0.0.0/8"))
def test_wrapping_in_ipv6_changes_nothing(address: IPv4Address):
    sixtofour = IPv6Address(b"\x20\x02" + address.packed + bytes(10))
    for wrapped in (IPv6Address(f"::ffff:{address}"), IPv6Address(f"64:ff9b::{address}"), sixtofour):
        assert is_public(wrapped) == is_public(address)


@pytest.mark.parametrize("path", ["/robots.txt", "/"])
def test_a_crawl_is_not_redirected_inside(internet, path):
    internet.routes[path] = 302, {"location": "http://intranet.example/"}, ""
    with pytest.raises(ClickworthError, match="private address"):
        read_site("https://shop.example/", 5)
    assert {request.url.host for request in internet.sent} == {PUBLIC}


def test_a_crawl_is_not_forwarded_inside(internet, html):
    internet.page = html("Moved", "<meta http-equiv=refresh content='0; url=http://10.0.0.1/'>")
    with pytest.raises(ClickworthError, match="private address"):
        read_site("https://shop.example/", 5)
    assert {request.url.host for request in internet.sent} == {PUBLIC}


def test_neither_sitemaps_nor_links_nor_a_changed_name_lead_a_crawl_inside(internet, html, offer):
    links = "<a href=http://10.0.0.1/>A</a> <a href=/away>B</a> <a href=/other>C</a>"
    internet.names["www.shop.example"] = ["10.0.0.8"]
    internet.page = html(f"<h1>Desks</h1><p>{offer}</p>{links}")
    internet.routes = {
        "/robots.txt": (200, {}, "Sitemap: http://intranet.example/sitemap.xml"),
        "/sitemap.xml": (200, {}, "<urlset><url><loc>http://10.0.0.2/</loc></url></urlset>"),
        "/away": (302, {"location": "https://www.shop.example/desks"}, ""),
    }
    site = read_site(
        "https://shop.example/", 5, lambda *_: internet.names.update({"shop.example": ["10.0.0.9"]})
    )
    assert {request.url.host for request in internet.sent} == {PUBLIC}
    assert "/other" in {request.url.path for request in internet.sent}
    assert "private address" in site.skipped[0].detail
