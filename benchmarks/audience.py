"""Audiences, quality and speed: python benchmarks/audience.py DATA [quality] [subject] [scale]

DATA holds audience/citeulike, audience/wikispeedia, visitors/ga4_winter.parquet and visitors/tmall.parquet,
and for `subject` pages/landing_pages.parquet.
The peer needs: pip install implicit. Times are CPU time on one thread. `scale` runs only when named:
it writes 6 GB of synthetic pages, visits and index to a temporary folder.
"""

import argparse
import logging
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

os.environ.update(
    dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"], "1")
)

import numpy as np
import polars as pl

from clickworth import AudienceIndex
from clickworth.audience.classic import keyword_source
from clickworth.pages import Page, read_pages

SHARE = 0.05
SHOP_CAMPAIGNS, SHOP_CONVERTERS = 40, 15
LARGE_PAGES, LARGE_VISITS, LARGE_USERS, LARGE_SITES = 1_000_000, 20_000_000, 2_000_000, 20_000


@dataclass
class Set:
    pages: pl.DataFrame
    visits: pl.DataFrame
    campaigns: pl.DataFrame
    """`id, title, text, converters, seeds`"""


def published(folder: Path) -> Set:
    pages, visits = (pl.read_parquet(folder / f"{name}.parquet") for name in ("pages", "visits"))
    return Set(pages, visits, pl.read_ndjson(folder / "campaigns.jsonl"))


def shop(visits: pl.DataFrame, later: bool) -> Set:
    """Products are taken out of a log of `user_id, url, timestamp`, in which `url` is the product's name.

    With `later`, the log ends after 70% of the visits, and only later visitors convert.
    """
    cut = visits["timestamp"].sort()[int(0.7 * visits.height)]
    history = visits.filter(pl.col("timestamp") < cut) if later else visits
    outcomes = visits.filter(pl.col("timestamp") >= cut) if later else visits

    def converters(log: pl.DataFrame) -> pl.DataFrame:
        known = outcomes.filter(pl.col("user_id").is_in(log["user_id"].implode()))
        return known.group_by("url").agg(converters=pl.col("user_id").unique().sort()).sort("url")

    enough = pl.col("converters").list.len() >= (SHOP_CONVERTERS // 2 if later else SHOP_CONVERTERS)
    eligible = converters(history).filter(enough)["url"]
    is_held = pl.col("url").is_in(eligible.sample(min(SHOP_CAMPAIGNS, len(eligible)), seed=0).implode())
    history = history.filter(~is_held)
    campaigns = converters(history).filter(is_held)
    campaigns = campaigns.select("converters", id="url", title=pl.lit(""), text="url").with_columns(
        seeds=pl.col("converters").list.sample(fraction=0.2, seed=0)
    )
    return Set(history.select(pl.col("url").unique().sort()).with_columns(text="url"), history, campaigns)


def merchandise(data: Path) -> pl.DataFrame:
    """Views of product pages. Listings, and a product that was a campaign of its own, are left out."""
    events = pl.read_parquet(data / "visitors/ga4_winter.parquet")
    name = pl.col("category")
    views = events.filter(
        pl.col("event").is_in(["view_item", "page_view"]),
        name.is_in(name.filter(pl.col("event") == "view_item").implode()),
        name.str.contains("Google|Android|YouTube") & ~name.str.contains(r"\||Online Store|Dino Game Tee"),
    )
    return views.select(pl.col("user_id").cast(pl.String), "timestamp", url=name)


def meaningless(data: Path) -> pl.DataFrame:
    """Real visits to brands, under synthetic names that say nothing: the hardest case for any use of text."""
    events = pl.read_parquet(data / "visitors/tmall.parquet")
    brands, random = events["item_id"].unique().sort(), np.random.default_rng(0)
    names = [" ".join([*(f"w{word}x" for word in random.integers(300, size=4)), brand]) for brand in brands]
    url = pl.col("item_id").replace_strict(brands, names)
    return events.select(pl.col("user_id").cast(pl.String), "timestamp", url=url)


def captured(data: Set, ranked: Callable[[dict], list[str]], seeded: bool = False) -> str:
    """The mean percentage of a campaign's converters in the audience, and its standard error."""
    size, shares = math.ceil(SHARE * data.visits["user_id"].n_unique()), []
    for campaign in data.campaigns.to_dicts():
        seeds = set(campaign["seeds"] if seeded else ())
        audience = [user for user in ranked(campaign) if user not in seeds][:size]
        converters = set(campaign["converters"]) - seeds
        shares.append(100 * len(converters.intersection(audience)) / len(converters))
    return f"{np.mean(shares):.1f} ± {np.std(shares) / math.sqrt(len(shares)):.1f}"


def by_campaign(found: pl.DataFrame) -> Callable[[dict], list[str]]:
    return lambda campaign: found.filter(page=campaign["id"])["user_id"].to_list()


def alternating_least_squares(data: Set) -> Callable[[dict], list[str]]:
    """The campaign is a new page that its seeds have visited."""
    from implicit.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    pairs = data.visits.select("user_id", "url").unique()
    users, user = np.unique(pairs["user_id"].to_numpy(), return_inverse=True)
    page = np.unique(pairs["url"].to_numpy(), return_inverse=True)[1]
    model = AlternatingLeastSquares(factors=64, regularization=10, alpha=10, num_threads=1, random_state=0)
    model.fit(csr_matrix((np.ones(len(user)), (page, user))), show_progress=False)

    def ranked(campaign: dict) -> list[str]:
        seeds = csr_matrix(np.isin(users, campaign["seeds"])[None].astype(float))
        return users[model.recommend(0, seeds, N=len(users) // 10, recalculate_user=True)[0]].tolist()

    return ranked


def quality_of(data: Set, folder: Path) -> dict[str, str]:
    index = AudienceIndex(folder)
    index.add(data.pages, data.visits)
    pages = read_pages(data.campaigns.select("id", "title", "text"))
    seeds = data.campaigns.select(page="id", user_id="seeds").explode("user_id")
    active = data.visits.group_by("user_id").agg(pl.col("url").n_unique()).sort("user_id")
    active = active.sample(fraction=1, shuffle=True, seed=0).sort("url", descending=True, maintain_order=True)
    search = keyword_source("search", "tfidf")
    return {
        "most active": captured(data, lambda _: active["user_id"].to_list()),
        "search": captured(data, by_campaign(index.find(pages, size=SHARE, keywords=search))),
        "default": captured(data, by_campaign(index.find(pages, size=SHARE))),
        "seeds: ALS": captured(data, alternating_least_squares(data), seeded=True),
        "seeds: default": captured(
            data, by_campaign(index.find(pages, size=SHARE, seeds=seeds)), seeded=True
        ),
    }


def sets(data: Path) -> dict[str, Set]:
    found = {name: published(data / "audience" / name) for name in ("citeulike", "wikispeedia")}
    for name, log in {"shop": merchandise(data), "meaningless names": meaningless(data)}.items():
        found |= {name: shop(log, later=False), f"{name}, later": shop(log, later=True)}
    return found


def quality(data: Path, scratch: Path) -> list[dict]:
    return [
        {"set": name, "campaigns": one.campaigns.height} | quality_of(one, scratch / name)
        for name, one in sets(data).items()
    ]


def subject(data: Path, scratch: Path) -> list[dict]:
    """How often an index is said to have nothing on a page's subject."""
    rows = []
    for name in ("citeulike", "wikispeedia"):
        one, index = published(data / "audience" / name), AudienceIndex(scratch / name)
        index.add(one.pages)
        tried = {
            "campaigns": one.campaigns.select("id", "title", "text"),
            "its own": one.pages.filter(pl.col("text").str.len_chars() > 0).sample(400, seed=1),
            "landing pages": pl.read_parquet(data / "pages/landing_pages.parquet", columns=["url", "html"]),
        }
        for kind, pages in tried.items():
            warned = sum(not index.covers(page) for page in read_pages(pages))
            rows.append({"index": name, "pages": kind, "tried": pages.height, "warned": warned})
    return rows


def synthetic_pages(data: Path, count: int, start: int = 0, per_article: int = 1) -> pl.DataFrame:
    """Each page is three passages of 600 characters from a real article."""
    articles = pl.read_parquet(data / "audience/wikispeedia/pages.parquet", columns=["title", "text"])
    random = np.random.default_rng(start)
    offsets = [pl.Series(random.integers(3400, size=count)) for _ in range(3)]
    number = pl.int_range(start, start + count)
    chosen = np.arange(start, start + count) // per_article % articles.height
    return articles[chosen].select(
        "title",
        url=address(number),
        text=pl.concat_str([pl.col("text").str.slice(offset, 600) for offset in offsets], separator=" "),
    )


def address(number: pl.Expr) -> pl.Expr:
    return pl.format("https://site{}.example/articles/{}", number // (LARGE_PAGES // LARGE_SITES), number)


def seconds(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def process(*arguments: object) -> tuple[float, float]:
    """CPU seconds and peak gigabytes of a Python process."""
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {arguments}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def write_large(data: Path, scratch: Path) -> None:
    """A few pages and users take most visits. Users keep partly to one site, which has one subject."""
    parts = range(0, LARGE_PAGES, 100_000)
    for start in parts:
        pages = synthetic_pages(data, 100_000, start, per_article=LARGE_PAGES // LARGE_SITES)
        pages.write_parquet(scratch / f"part-{start}.parquet")
    pl.scan_parquet(scratch / "part-*.parquet").sink_parquet(scratch / "pages.parquet")
    random = np.random.default_rng(0)
    shuffled = random.permutation(LARGE_PAGES)
    with (scratch / "visits.csv").open("wb") as file:
        for part in range(20):
            count = LARGE_VISITS // 20
            user = (LARGE_USERS * random.random(count) ** 2).astype(np.int64)
            popular = shuffled[(LARGE_PAGES * random.random(count) ** 4).astype(np.int64)]
            page = np.where(random.random(count) < 0.7, popular, (user * 50 + popular % 50) % LARGE_PAGES)
            pl.DataFrame(
                {"user": user, "page": page, "second": random.integers(90 * 86_400, size=count)}
            ).select(
                user_id=pl.format("GA1.2.{}", pl.col("user").hash()),
                url=address(pl.col("page"))
                + pl.when(pl.col("second") % 20 == 0)
                .then(pl.format("?gclid={}", "second"))
                .otherwise(pl.lit("")),
                timestamp=pl.from_epoch(pl.col("second") + 1_700_000_000).dt.to_string("%F %T"),
            ).write_csv(file, include_header=not part)


def scale(data: Path, scratch: Path) -> list[dict]:
    # In a process of its own: a child's peak memory starts from that of its parent.
    process(__file__, data, "--write-large", scratch)
    folder, landing = scratch / "index", scratch / "landing.txt"
    texts = pl.read_ndjson(data / "audience/wikispeedia/campaigns.jsonl")["text"][:6]
    landing.write_text(texts[0], "utf-8")
    commands = {
        "index": ("index", scratch / "pages.parquet", "--visits", scratch / "visits.csv", "-o", folder),
        "find 5%": ("find", landing, "--index", folder, "-o", scratch / "users.csv"),
        "remove a site": ("remove", "--site", "site77.example", "--index", folder),
    }
    rows = []
    for name, command in commands.items():
        spent, memory = process("-m", "clickworth", "audience", *command)
        rows.append({"job": f"{name}, command", "seconds": round(spent, 2), "GB": round(memory, 2)})
    index = AudienceIndex.load(folder)
    seeds = index.find(landing, size=1000)["user_id"]
    for name, options in {"find 5%": {}, "find 5% with 1,000 seeds": {"seeds": seeds}}.items():
        times = [seconds(lambda: index.find(Page("p", text), **options)) for text in texts[1:]]  # noqa: B023
        rows.append({"job": f"{name}, library", "seconds": round(float(np.median(times)), 2), "GB": None})
    return rows


def main() -> None:
    parts = {"quality": quality, "subject": subject, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--write-large", type=Path, metavar="DIR", help="only write the inputs of `scale`")
    arguments = parser.parse_args()
    logging.getLogger("clickworth").setLevel(logging.ERROR)
    if arguments.write_large:
        write_large(arguments.data, arguments.write_large)
        return
    pl.Config(tbl_formatting="MARKDOWN", tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True)
    pl.Config(tbl_cols=-1, tbl_width_chars=200, fmt_str_lengths=60)
    for name in arguments.parts or ("quality",):
        with tempfile.TemporaryDirectory() as scratch:
            print(pl.DataFrame(parts[name](arguments.data, Path(scratch))), flush=True)


if __name__ == "__main__":
    main()
