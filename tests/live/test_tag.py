import polars as pl
import pytest
from servers import Server, wait_for
from websites import served_folder

from clickworth.config import read_config
from clickworth.live import VisitorStore

PAGE = """<title>Desks</title><link rel="icon" href="data:,">
<script>window.clickworth = [["track", "view_item", {{item_id: "sku1"}}]]</script>
<script async src="{server}/tag.js" data-sync="one, two"></script>"""
ID = "localStorage.getItem('clickworth.id')"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A shop's address, and the server that its page reports to."""
    pages = tmp_path_factory.mktemp("pages")
    with (
        served_folder(pages) as address,
        Server(tmp_path_factory.mktemp("server"), f'origins = ["{address}"]') as server,
    ):
        (pages / "index.html").write_text(PAGE.format(server=server.url))
        yield address, server


@pytest.fixture
def context(browser):
    with browser.new_context() as opened:
        yield opened


def visit(context, address):
    """A page that notes what it sends, in `sent`."""
    page = context.new_page()
    page.add_init_script(
        """window.sent = []; const real = fetch;
        window.fetch = (to, options) => (sent.push(...JSON.parse(options.body)), real(to, options))"""
    )
    page.goto(address)
    return page


def push(page, *command):
    page.evaluate("command => clickworth.push(command)", list(command))


def names(page):
    return page.evaluate("sent.map(one => one.event)")


def count(server, visitor):
    return server.admin.get(f"/visitors/{visitor}").json().get("events")


def test_nothing_is_sent_or_stored_before_consent_and_the_id_lasts_after_it(site, context):
    address, server = site
    requests = []
    context.on("request", lambda request: requests.append(request.url))
    page = visit(context, address)
    push(page, "consent", "false")
    page.reload()
    assert {url.rpartition("/")[2] for url in requests} == {"", "tag.js"}
    assert context.storage_state() == {"cookies": [], "origins": []}

    push(page, "consent", True)
    visitor = page.evaluate("new Promise(tell => clickworth.push(['visitor', tell]))")
    assert page.evaluate("sent.map(one => [one.event, one.item_id, one.category])") == [
        ["page_view", None, "Desks"],
        ["view_item", "sku1", "Desks"],
    ]
    wait_for(lambda: count(server, visitor) == 2)
    page.reload()
    push(page, "consent", True)
    push(page, "identify", "ann")
    wait_for(lambda: count(server, visitor) == 5)
    assert server.admin.get("/visitors/ann").json()["user_id"] == visitor
    assert [url for url in requests if "/sync" in url] == [
        f"{server.url}/sync?exchange={name}&visitor={visitor}&consent=1" for name in ("one", "two")
    ]
    assert context.cookies() == []


def test_withdrawal_stops_every_tab_and_forgets_the_id(site, context):
    page, other = visit(context, site[0]), visit(context, site[0])
    push(page, "consent", True)
    first = page.evaluate(ID)
    other.wait_for_function(ID)
    push(other, "consent", True)
    push(page, "consent", False)
    other.wait_for_function(f"!{ID}")
    for tab in (page, other):
        push(tab, "track", "add_to_cart")
        assert names(tab) == ["page_view", "view_item"]
    assert page.evaluate("localStorage.length") == 0
    push(page, "consent", True)
    assert names(page)[2:] == ["page_view"]
    assert page.evaluate(ID) not in (None, first)


def test_a_click_id_is_kept_under_consent_and_withdrawal_keeps_it_out_of_exports(site, context):
    address, server = site
    page = visit(context, f"{address}/?utm_source=x&gclid=Cj0-K")
    push(page, "consent", True)
    visitor = page.evaluate(ID)
    wait_for(lambda: count(server, visitor) == 2)
    with VisitorStore.open(read_config(server.folder / "clickworth.toml")) as store:

        def clicks():
            return pl.concat(store.export()).filter(anonymous_id=visitor)["gclid"].drop_nulls().to_list()

        assert clicks() == ["Cj0-K"]
        push(page, "consent", False)
        wait_for(lambda: store.withdrawn([visitor]))
        assert clicks() == []


def test_a_lost_reply_is_retried_and_counts_once_whatever_the_clock(site, context):
    address, server = site
    page = visit(context, address)
    page.clock.install(time="2040-01-01")
    page.evaluate(
        """() => { const real = fetch;
        window.fetch = async (...given) => {
            window.fetch = real; await real(...given); window.lost = true; throw new TypeError()
        } }"""
    )
    push(page, "consent", True)
    page.wait_for_function("window.lost")
    with page.expect_response("**/events") as retry:
        page.clock.run_for(1500)
    assert retry.value.ok
    assert (len(names(page)), count(server, page.evaluate(ID))) == (4, 2)


def test_a_page_of_another_site_is_not_heard(site, context):
    address, server = site
    page = visit(context, address.replace("127.0.0.1", "localhost"))
    with context.expect_event("console", lambda message: "/events" in message.text):
        push(page, "consent", True)
    assert count(server, page.evaluate(ID)) is None
