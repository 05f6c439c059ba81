"""The sweep's inputs. Each function fills a folder with `size` of something, drawn with `seed`."""

import json

import bidder
import numpy as np
import peers
import polars as pl
import review
from audience import address, synthetic_pages
from scipy.sparse import csr_matrix, save_npz

from clickworth import AudienceIndex, VisitorModel
from clickworth.text.language import detect_language

TILE = "<div class='tile'><h2>Desk {0}</h2><p>Solid oak, {0} cm wide, with a quiet motor.</p></div>"
MODEL_EVENTS = 100_000
VISITS_A_PAGE, VISITS_A_USER = 50, 10


def _drawn(frame, size, seed):
    return frame.sample(size, shuffle=True, seed=seed)


def _whole_groups(frame, key, seed):
    """The same rows, with the groups in a random order."""
    return frame.sort(pl.col(key).hash(seed), maintain_order=True)


def count(data, folder, size, seed):
    (folder / "count").write_text(str(size))


def pages(data, folder, size, seed):
    (folder / "pages").mkdir()
    saved = pl.read_parquet(data / "pages/landing_pages.parquet")
    if size <= 2:  # or one foreign page, which the writer does not read, could halve the time
        saved = saved.filter(pl.Series([detect_language(text or "") == "en" for text in saved["main_text"]]))
    for number, (url, html) in enumerate(_drawn(saved, size, seed).select("url", "html").rows()):
        html = html.replace("</head>", f'<link rel="canonical" href="{url}"></head>', 1)  # a plan needs it
        (folder / "pages" / f"{number}.html").write_text(html, "utf-8")


def tiles(data, folder, size, seed):
    (folder / "pages").mkdir()
    body = "".join(map(TILE.format, range(size)))
    (folder / "pages" / "tiles.html").write_text(f"<html><body>{body}</body></html>")


def text(data, folder, size, seed):
    articles = _drawn(pl.read_parquet(data / "audience/wikispeedia/pages.parquet"), 2000, seed)["text"]
    (folder / "text.txt").write_text(" ".join("\n\n".join(articles).split(" ")[:size]), "utf-8")


def prices(data, folder, size, seed):
    priced = pl.read_parquet(data / "prices/broad.parquet").filter(pl.col("cpc") > 0)
    _drawn(priced, size, seed).with_columns(currency=pl.lit("USD")).write_csv(folder / "prices.csv")


def search_terms(data, folder, size, seed):
    review.large_report(data, size, seed).write_csv(folder / "report.csv")


def _arms(data):
    arms = pl.read_csv(data / "headlines/train_arms.csv.gz").filter(risk=0)
    arms = arms.filter(pl.col("image_id") == pl.col("image_id").first().over("test_id"))
    return arms.filter(pl.col("headline").n_unique().over("test_id") > 1).drop("image_id", "date", "risk")


def headlines(data, folder, size, seed):
    _drawn(_arms(data).select(pl.col("headline").unique().sort()), size, seed).write_csv(
        folder / "headlines.csv"
    )


def tests(data, folder, size, seed):
    arms = _whole_groups(_arms(data), "test_id", seed)
    arms.filter(pl.col("test_id").rle_id() < size).write_csv(folder / "tests.csv")


def articles(data, folder, size, seed):
    synthetic_pages(data, size, start=seed).write_parquet(folder / "pages.parquet")


def visits(data, folder, size, seed):
    """A few pages and users take most visits."""
    random, page_count = np.random.default_rng(seed), size // VISITS_A_PAGE
    articles(data, folder, page_count, 0)
    user = (size // VISITS_A_USER * random.random(size) ** 2).astype(np.int64)
    page = (page_count * random.random(size) ** 3).astype(np.int64)
    pl.DataFrame({"user": user, "page": page, "second": random.integers(90 * 86_400, size=size)}).select(
        user_id=pl.format("GA1.2.{}", pl.col("user").hash()),
        url=address(pl.col("page")),
        timestamp=pl.from_epoch(pl.col("second") + 1_700_000_000).dt.to_string("%F %T"),
    ).write_csv(folder / "visits.csv")
    return csr_matrix((np.ones(size, np.float32), (user, page)), (size // VISITS_A_USER, page_count))


def indexes(data, folder, size, seed):
    matrix = visits(data, folder, size, seed)
    AudienceIndex(folder / "index").add(folder / "pages.parquet", folder / "visits.csv")
    peers.bm25s_index()(folder / "pages.parquet", folder / "bm25s")
    save_npz(folder / "bm25s" / "visits.npz", matrix, compressed=False)
    campaigns = pl.read_ndjson(data / "audience/wikispeedia/campaigns.jsonl")
    (folder / "landing.txt").write_text(campaigns["text"][seed], "utf-8")


def _log(data, size, seed):
    log = pl.read_parquet(data / "visitors/ga4_winter.parquet")
    return _whole_groups(log, "user_id", seed).head(size).sort("timestamp", maintain_order=True)


def events(data, folder, size, seed):
    _log(data, size, seed).write_csv(folder / "events.csv")


def modelled_events(data, folder, size, seed):
    if not (folder.parent / "model").exists():
        VisitorModel.fit(_log(data, MODEL_EVENTS, 7), horizon="7d").save(folder.parent / "model")
    events(data, folder, size, seed)


def bare_events(data, folder, size, seed):
    modelled_events(data, folder, size, seed)
    _log(data, size, seed).select("user_id", "timestamp", "event").write_csv(folder / "events.csv")


def customers(data, folder, size, seed):
    """Every visitor is a customer, with synthetic contact details."""
    modelled_events(data, folder, size, seed)
    people = _log(data, size, seed).select(pl.col("user_id").unique().sort()).with_row_index()
    people.select(
        "user_id",
        email=pl.format("person{}@mail.example", "index"),
        phone=pl.format("+1212{}", pl.col("index") + 2_000_000),
        consent=pl.lit("yes"),
    ).write_csv(folder / "customers.csv")


def auctions(data, folder, size, seed):
    log = pl.read_parquet(data / "auctions/ipinyou_2997.parquet").sample(
        size, with_replacement=True, seed=seed
    )
    log.write_csv(folder / "auctions.csv")
    (folder / "budget").write_text(str(log["pay_price"].sum() / 8000))


def bid_requests(data, folder, size, seed):
    exchange = bidder.Exchange(None, None, None)
    (folder / "requests.jsonl").write_text(
        "".join(f"{json.dumps(exchange.request())}\n" for _ in range(size))
    )
    campaign = bidder.campaign(landing_page=str(bidder.LANDING), daily_budget=1e6)
    (folder / "bidder.toml").write_text(bidder.settings_text([campaign]))
