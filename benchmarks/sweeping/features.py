"""Each feature: its inputs, and how the library, the command, the API and the peer are given them.

Every way runs in an empty folder, and is given `x`, the folder that a function of inputs.py filled.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import clickworth as cw


@dataclass(frozen=True)
class Peer:
    name: str
    function: str
    """Of peers.py."""
    arguments: Callable[[Path], list]


@dataclass(frozen=True)
class Feature:
    name: str
    inputs: str
    unit: str
    sizes: tuple[int, int]
    """Small and usual. The large input is ten times the usual one."""
    library: Callable[[Path], object]
    command: Callable[[Path], list] | None = None
    request: Callable[[Path], tuple[str, dict]] | None = None
    """The API's path and body. A path in the body is uploaded first."""
    peer: Peer | None = None


def site():
    return os.environ["SWEEP_SITE"]


def pages_wanted(x):
    return int((x / "count").read_text())


def addresses(x):
    return [site(), *(f"{site()}/products/{number}" for number in range(1, pages_wanted(x)))]


def budget(x):
    return float((x / "budget").read_text())


def load_events(x):
    with cw.VisitorStore.open(cw.read_config(settings(x))) as store:
        store.load(x / "events.csv")


def settings(x):
    """With a store of its own."""
    path = Path(f"{x.name}.toml").resolve()
    path.write_text(f"visitor_model = '{x.parent / 'model'}'\ndata = '{x.name}'")
    return path


def answer_requests(x):
    path = Path(f"{x.name}.toml")
    path.write_text(f"data = '{x.name}'\n{(x / 'bidder.toml').read_text()}")
    with cw.Bidder.open(cw.read_config(path)) as bidder, (x / "requests.jsonl").open() as requests:
        bids = sum(bidder.bid(request) is not None for request in requests)
    assert bids, "no request got a bid"


def search_and_sum(x):
    """The part of `audience find` that its peer does too."""
    from clickworth.audience.indexing.store import open_snapshot
    from clickworth.audience.search import NONE
    from clickworth.audience.visits import linked

    index = open_snapshot(x / "index")
    hits = index.search.search(index.search.terms((x / "landing.txt").read_text("utf-8"), "en"), NONE)
    scores = linked(index.graph.by_page[hits.pages]).T @ hits.scores
    return (-scores).argsort()[: len(scores) // 20]


def saved(x):
    return [x / "pages"]


MARKET = "United States"
OUT = ("-o", "out.csv")
SCORE = Feature(
    "visitors score",
    "modelled_events",
    "events",
    (1000, 150_000),
    lambda x: cw.VisitorModel.load(x.parent / "model").score(x / "events.csv"),
    lambda x: ["visitors", "score", x / "events.csv", "--model", x.parent / "model", *OUT],
    peer=Peer("pandas and a torch LSTM", "packed_lstm", lambda x: [x / "events.csv", "out.csv"]),
)
FEATURES = (
    Feature(
        "page",
        "pages",
        "pages",
        (1, 20),
        lambda x: cw.read_pages(x / "pages"),
        lambda x: ["page", x / "pages", *OUT],
        peer=Peer("trafilatura", "main_texts", saved),
    ),
    Feature(
        "page, one long",
        "tiles",
        "tiles",
        (100, 2000),
        lambda x: cw.read_pages(x / "pages"),
        lambda x: ["page", x / "pages", *OUT],
        peer=Peer("trafilatura", "main_texts", saved),
    ),
    Feature(
        "keywords",
        "pages",
        "pages",
        (1, 20),
        lambda x: cw.keyword_table(x / "pages"),
        lambda x: ["keywords", x / "pages", *OUT],
        peer=Peer("trafilatura and yake-rust", "page_keywords", saved),
    ),
    Feature(
        "keywords --method landing",
        "pages",
        "pages",
        (1, 30),
        lambda x: cw.keyword_table(x / "pages", method="landing"),
        lambda x: ["keywords", x / "pages", "--method", "landing", *OUT],
        peer=Peer("trafilatura and yake-rust", "page_keywords", saved),
    ),
    Feature(
        "keywords, one text",
        "text",
        "words",
        (500, 20_000),
        lambda x: cw.keyword_table(x / "text.txt"),
        lambda x: ["keywords", x / "text.txt", *OUT],
        peer=Peer("yake-rust", "text_keywords", lambda x: [x / "text.txt"]),
    ),
    Feature(
        "plan",
        "pages",
        "pages",
        (1, 2),
        lambda x: cw.write_plan(cw.plan_campaign(x / "pages", location=MARKET), x.name),
        lambda x: ["plan", x / "pages", "--location", MARKET, "-o", "out"],
        lambda x: ("plans", {"pages": sorted((x / "pages").iterdir()), "location": MARKET}),
        Peer("trafilatura and KeyBERT: keywords only", "keybert_script", saved),
    ),
    Feature(
        "plan --crawl",
        "count",
        "pages",
        (3, 20),
        lambda x: cw.write_plan(cw.plan_campaign(site(), crawl=pages_wanted(x)), x.name),
        lambda x: ["plan", site(), "--crawl", pages_wanted(x), "-o", "out"],
        lambda x: ("plans", {"urls": [site()], "crawl": pages_wanted(x)}),
        Peer("trafilatura and YAKE: no crawl, keywords only", "site_keywords", addresses),
    ),
    Feature(
        "review",
        "search_terms",
        "search terms",
        (1000, 30_000),
        lambda x: cw.write_review(cw.review_account(x / "report.csv"), x.name),
        lambda x: ["review", x / "report.csv", "-o", "out"],
        lambda x: ("reviews", {"reports": [x / "report.csv"]}),
    ),
    Feature(
        "prices read",
        "prices",
        "rows",
        (50, 20_000),
        lambda x: cw.read_prices(x / "prices.csv").overview(),
        lambda x: ["prices", "read", x / "prices.csv", *OUT],
    ),
    Feature(
        "prices fit",
        "prices",
        "rows",
        (50, 400),
        lambda x: cw.PriceModel.fit(x / "prices.csv").save(x.name),
        lambda x: ["prices", "fit", x / "prices.csv", "-o", "out"],
        lambda x: ("prices", {"prices": [x / "prices.csv"], "phrases": ["standing desk"]}),
        Peer("sentence-transformers and one SVR: no ranges", "price_fit", lambda x: [x / "prices.csv"]),
    ),
    Feature(
        "prices predict",
        "prices",
        "rows",
        (10, 400),
        lambda x: list(cw.PriceModel.shipped().predict_frames([], x / "prices.csv", {}, None, None)),
        lambda x: ["prices", "predict", "--from", x / "prices.csv", *OUT],
        lambda x: ("prices", {"table": [x / "prices.csv"]}),
        Peer("sentence-transformers: vectors only", "price_vectors", lambda x: [x / "prices.csv"]),
    ),
    Feature(
        "headlines rank",
        "headlines",
        "headlines",
        (4, 32),
        lambda x: cw.HeadlineModel.shipped().rank(x / "headlines.csv", explain=False),
        lambda x: ["headlines", "rank", "--from", x / "headlines.csv", "--no-explain", *OUT],
        lambda x: ("headlines", {"table": [x / "headlines.csv"], "model": "shipped"}),
        Peer("sentence-transformers: vectors only", "headline_vectors", lambda x: [x / "headlines.csv"]),
    ),
    Feature(
        "headlines fit",
        "tests",
        "tests",
        (30, 60),
        lambda x: cw.HeadlineModel.fit(x / "tests.csv", method="small").save(x.name),
        lambda x: ["headlines", "fit", x / "tests.csv", "--method", "small", "-o", "out"],
        lambda x: ("headlines", {"tests": [x / "tests.csv"], "headlines": ["Oak desks", "Pine desks"]}),
        Peer("sentence-transformers and one regression", "headline_fit", lambda x: [x / "tests.csv"]),
    ),
    Feature(
        "headlines readout",
        "tests",
        "tests",
        (1, 10),
        lambda x: cw.read_out(x / "tests.csv"),
        lambda x: ["headlines", "readout", x / "tests.csv", *OUT],
        lambda x: ("readouts", {"table": [x / "tests.csv"]}),
    ),
    Feature(
        "audience index",
        "articles",
        "pages",
        (200, 5000),
        lambda x: cw.AudienceIndex(x.name).add(x / "pages.parquet"),
        lambda x: ["audience", "index", x / "pages.parquet", "-o", "out"],
        peer=Peer("bm25s", "bm25s_index", lambda x: [x / "pages.parquet", "out"]),
    ),
    Feature(
        "audience index --visits",
        "visits",
        "visits",
        (5000, 100_000),
        lambda x: cw.AudienceIndex(x.name).add(x / "pages.parquet", x / "visits.csv"),
        lambda x: ["audience", "index", x / "pages.parquet", "--visits", x / "visits.csv", "-o", "out"],
        lambda x: ("indexes", {"pages": [x / "pages.parquet"], "visits": [x / "visits.csv"]}),
    ),
    Feature(
        "audience find",
        "indexes",
        "visits",
        (5000, 100_000),
        lambda x: cw.AudienceIndex.load(x / "index").find(x / "landing.txt"),
        lambda x: ["audience", "find", x / "landing.txt", "--index", x / "index", *OUT],
        lambda x: ("audiences", {"index": "index", "pages": [x / "landing.txt"]}),
        Peer("bm25s and a sum: no reasons", "bm25s_audience", lambda x: [x / "landing.txt", x / "bm25s"]),
    ),
    Feature(
        "audience find, the like part",
        "indexes",
        "visits",
        (5000, 100_000),
        search_and_sum,
        peer=Peer("bm25s and a sum", "bm25s_audience", lambda x: [x / "landing.txt", x / "bm25s"]),
    ),
    Feature(
        "visitors fit",
        "events",
        "events",
        (10_000, 100_000),
        lambda x: cw.VisitorModel.fit(x / "events.csv", horizon="7d").save(x.name),
        lambda x: ["visitors", "fit", x / "events.csv", "--horizon", "7d", "-o", "out"],
        lambda x: ("visitors", {"events": [x / "events.csv"], "horizon": "7d"}),
    ),
    SCORE,
    replace(SCORE, name="visitors score, names and times alone", inputs="bare_events"),
    Feature(
        "visitors export",
        "customers",
        "events",
        (1000, 150_000),
        lambda x: cw.export_customers(
            x / "events.csv",
            customers=x / "customers.csv",
            platform="google",
            model=x.parent / "model",
            top="20%",
        ).save(f"{x.name}.csv"),
        lambda x: [
            *("visitors", "export", x / "events.csv", "--model", x.parent / "model", "--top", "20%"),
            *("--customers", x / "customers.csv", "--for", "google", *OUT),
        ],
    ),
    Feature(
        "bids replay",
        "auctions",
        "auctions",
        (1000, 100_000),
        lambda x: cw.replay_auctions(x / "auctions.csv", budget(x)),
        lambda x: ["bids", "replay", x / "auctions.csv", "--budget", budget(x), *OUT],
    ),
    Feature("bids, one by one", "bid_requests", "requests", (10, 500), answer_requests),
    Feature(
        "events load",
        "modelled_events",
        "events",
        (1000, 10_000),
        load_events,
        lambda x: ["events", "load", x / "events.csv", "--config", settings(x)],
    ),
)
