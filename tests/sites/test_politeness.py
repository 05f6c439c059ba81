import asyncio
import gzip
import threading
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from clickworth import ClickworthError
from clickworth.campaign.offers.site import read_site
from clickworth.pages.crawl import politeness, reasons, sitemaps

WOODS = "oak ash elm pine teak birch maple beech cedar larch alder yew".split()


@pytest.fixture
def pauses(monkeypatch):
    """The crawl's clock moves only when it sleeps."""
    slept = []

    async def sleep(seconds):
        slept.append(seconds)

    monkeypatch.setattr(
        politeness, "time", SimpleNamespace(monotonic=lambda: 1000 + sum(slept), time=lambda: 0)
    )
    monkeypatch.setattr(politeness, "asyncio", SimpleNamespace(Lock=asyncio.Lock, sleep=sleep))
    return slept


@pytest.fixture
def shop(site):
    site.home(*(f"/{wood}" for wood in WOODS))
    for wood in WOODS:
        site.page(f"/{wood}", f"{wood} desk")
    return site


def test_robots_rules_hold_for_links_sitemaps_and_redirects(site):
    site.file("/robots.txt", "\ufeffUser-agent: *\nDisallow: /secret\nAllow: /secret/open\nDisallow: /*.php$")
    site.file("/sitemap.xml", site.sitemap("/secret/listed"))
    site.home("/secret/a", "/secret/open", "/old", "/x.php")
    site.page("/secret/open", "Oak desk")
    site.file("/old", status=301, Location="/secret/moved")
    assert site.crawl() == ["/", "/secret/open"]
    assert sorted(site.asked) == ["/", "/old", "/robots.txt", "/secret/open", "/sitemap.xml"]
    assert set(site.skipped.values()) == {reasons.ROBOTS}
    assert site.agents == {"Mozilla/5.0 (compatible; clickworth)"}


def test_our_own_group_in_robots_wins(shop):
    shop.file("/robots.txt", "User-agent: *\nDisallow: /\n\nUser-agent: Clickworth\nDisallow: /oak")
    assert len(shop.crawl()) == len(WOODS)
    shop.file("/robots.txt", "User-agent: *\nDisallow: /")
    with pytest.raises(ClickworthError, match=r"robots\.txt forbids.*without `crawl`"):
        shop.crawl()


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_robots_file_that_is_not_there_allows_all(shop, status):
    shop.file("/robots.txt", "User-agent: *\nDisallow: /", status)
    assert len(shop.crawl()) == len(WOODS) + 1


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_robots_file_that_cannot_be_had_allows_nothing(shop, pauses, status):
    shop.file("/robots.txt", status=status)
    with pytest.raises(ClickworthError, match=f"HTTP {status}.*must not be crawled"):
        shop.crawl()
    assert set(shop.asked) == {"/robots.txt"}


def test_crawl_delay_parts_all_requests(shop, pauses):
    shop.file("/robots.txt", "User-agent: *\nCrawl-delay: 2")
    shop.crawl()
    assert pauses == [2] * (len(shop.asked) - 1)


def test_a_long_delay_ends_the_crawl_with_what_it_has(shop, pauses):
    shop.file("/robots.txt", "User-agent: *\nCrawl-delay: 200")
    assert shop.crawl() == ["/", "/oak", "/ash"]
    assert "ended early" in shop.found.notes[0]


@pytest.mark.parametrize(("said", "pause"), [("7", 7), (formatdate(9, usegmt=True), 9), ("soon", 1)])
def test_a_busy_site_is_given_its_pause(shop, pauses, said, pause):
    answers = [shop.routes["/oak"], (429, {"Retry-After": said}, "")]
    shop.routes["/oak"] = answers.pop
    assert shop.crawl(2) == ["/", "/oak"]
    assert pauses == [pause]


def test_a_site_that_asks_for_an_hour_is_left_alone(shop, pauses):
    shop.file("/oak", status=503, **{"Retry-After": "3600"})
    assert shop.crawl(2) == ["/"]
    assert shop.asked.count("/oak") == 1
    assert "long pause" in shop.found.notes[0]


def test_a_site_that_keeps_refusing_is_left_alone(site):
    site.home(*(f"/products/{number}" for number in range(100)))
    site.otherwise = lambda path: (403, {}, "")
    assert site.crawl() == ["/"]
    assert len(site.asked) < 20
    assert "in a row were refused" in site.found.notes[0]


def test_requests_go_four_at_a_time_and_no_more_than_needed(shop):
    together, waiting, most = threading.Barrier(4, timeout=20), [], []

    def slow(page):
        waiting.append(page)
        most.append(len(waiting))
        together.wait()
        waiting.remove(page)
        return page

    for wood in WOODS:
        shop.routes[f"/{wood}"] = lambda page=shop.routes[f"/{wood}"]: slow(page)
    assert len(shop.crawl(9)) == 9
    assert (max(most), len(most)) == (4, 8)


def test_progress_can_cancel(shop):
    def progress(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_site(shop.url, 50, progress)
    assert len(shop.asked) <= 3 + 1 + politeness.CONNECTIONS


def test_a_crawl_works_inside_an_event_loop(shop):
    async def notebook():
        return shop.crawl(2)

    assert asyncio.run(notebook()) == ["/", "/oak"]


def test_actions_are_never_asked_for(site):
    links = """/cart /logout /account/sign-out /?add-to-cart=7 /index.php?route=checkout/cart /de/warenkorb
    /products/desk/add-to-cart /shop.php?action=delete&id=1 /wp-login.php
    /checkout/cart/add/product/5""".split()
    labelled = (
        "<a href=/u/9>Log out</a>",
        "<a href=/x/1>In den Warenkorb</a>",
        "<a href=/y data-method=post>Go</a>",
    )
    site.home(*links, *labelled, "<a href=/u/9><img></a>", "/bye")
    site.file("/bye", status=302, Location="/logout")
    site.crawl()
    assert site.asked == ["/robots.txt", "/", "/sitemap.xml", "/bye"]


def test_noindex_and_nofollow(site):
    site.home("/oak", "/ash", "/elm", "/teak", "<a rel='ugc nofollow' href=/pine>Pine</a>")
    site.page("/oak", "Oak desk", "/yew", head="<meta name=ROBOTS content='NOINDEX, follow'>")
    site.page("/ash", "Ash desk", "/birch", head="<meta name=robots content=nofollow>")
    site.page("/elm", "Elm desk", headers={"X-Robots-Tag": "clickworth: none"})
    preview = "<meta name=robots content='max-image-preview:none'>"
    site.page("/teak", "Teak desk", head=preview, headers={"X-Robots-Tag": "otherbot: noindex, nofollow"})
    site.page("/yew", "Yew desk")
    assert site.crawl() == ["/", "/ash", "/teak", "/yew"]
    assert site.skipped == {"/oak": reasons.NOINDEX, "/elm": reasons.NOINDEX}


def test_a_preview_hides_every_page_and_names_the_live_host(site):
    marks = "<meta name=robots content='noindex,nofollow'><link rel=canonical href='https://acme.example{}'>"
    site.home("https://www.acme.example/oak", head=marks.format("/"))
    site.page("/oak", "Oak desk", head=marks.format("/oak"))
    assert site.crawl() == ["/", "/oak"]


def test_sitemaps_indexed_packed_plain_and_broken(shop, other_site):
    shop.home()
    declared = (f"{shop.url}/index.xml", f"{other_site.url}/map.xml", "/list.txt", "/broken.gz")
    shop.file("/robots.txt", "".join(f"Sitemap: {url}\n" for url in declared))
    shop.file("/index.xml", shop.sitemap("/a.xml.gz", "/index.xml", "/gone.xml", tag="sitemapindex"))
    shop.file("/a.xml.gz", gzip.compress(shop.sitemap("/oak", "/p?a=1&amp;copy=2").encode()))
    shop.page("/p?a=1&copy=2", "Yew desk")
    shop.file("/list.txt", f"{shop.url}/ash\r\n{other_site.url}/x\r\n")
    shop.file("/broken.gz", b"\x1f\x8bnonsense")
    image = f"<image:loc>{shop.url}/pine</image:loc>"
    shop.file("/sitemap.xml", f"\n <urlset><loc> <![CDATA[{shop.url}/elm]]></loc>{image}")
    assert sorted(shop.crawl()) == ["/", "/ash", "/elm", "/oak", "/p?a=1&copy=2"]
    assert not other_site.asked


def test_endless_sitemaps_are_cut_off(site):
    site.home()
    site.otherwise = lambda path: (200, {}, site.sitemap(f"{path}a", f"{path}b", tag="sitemapindex"))
    site.crawl()
    assert sum(path.startswith("/sitemap") for path in site.asked) == sitemaps.MAX_SITEMAPS


def test_another_port_is_another_site(site, other_site):
    site.home(f"{other_site.url}/a", "/away", "/forward", "mailto:a@acme.example", "/desk.pdf", "http://[")
    site.file("/away", status=302, Location=f"{other_site.url}/b")
    site.page("/forward", "Moved", head=f"<meta http-equiv=refresh content='0;url={other_site.url}/c'>")
    assert site.crawl() == ["/"]
    assert site.skipped == {"/away": reasons.OFF_SITE, "/forward": reasons.OFF_SITE}
    assert not other_site.asked


def test_the_site_is_where_the_start_leads(shop, other_site):
    other_site.file("/", status=301, Location=f"{shop.url}/go")
    shop.page("/go", "Moved", head="<meta http-equiv=refresh content='0; url=/'>")
    assert [page.url for page in read_site(other_site.url, 2).pages] == [f"{shop.url}/", f"{shop.url}/oak"]


def test_mistakes_are_named(shop, other_site, tmp_path):
    other_site.home()
    (tmp_path / "page.html").write_text("<p>Desks</p>")
    for start, limit, message in [
        ("http://[::1", 5, "not a valid web address"),
        (shop.url, 0, "from 1 to 1,000"),
        (shop.url, 1001, "from 1 to 1,000"),
        (tmp_path, 5, "starts from a web address"),
        ([shop.url, other_site.url], 5, "one site at a time"),
        (f"{shop.url}/nothing", 5, "404"),
    ]:
        with pytest.raises(ClickworthError, match=message):
            read_site(start, limit)
    other_site.file("/", "<div id=root></div><script src=a.js></script>")
    with pytest.raises(ClickworthError, match=r"No page.*scripts"):
        other_site.crawl()
