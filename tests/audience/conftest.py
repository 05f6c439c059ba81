"""A small synthetic web: four topics on sites of their own, and users who mostly keep to one."""

import shutil
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from clickworth import AudienceIndex

TOPICS = {
    "tractors": "tractor mower harvester plough farm field diesel baler seeder acre",
    "coffee": "espresso grinder roast bean latte barista brew kettle filter crema",
    "running": "marathon trail shoe pace stride cushion race runner interval tempo",
    "guitars": "guitar amplifier fret chord pedal pickup string tuning solo riff",
}


@pytest.fixture(scope="session")
def pages():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "url": f"https://{topic}{number % 2}.example/{number}",
            "title": f"Notes {number}",
            "text": "A guide to the " + " and the ".join(random.choice(words.split(), 4, replace=False)),
        }
        for topic, words in TOPICS.items()
        for number in range(8)
    )


@pytest.fixture(scope="session")
def visits(pages):
    """25 users a topic, with three visits within it. Five busy users roam over the other topics."""
    random, rows = np.random.default_rng(1), []
    for topic in TOPICS:
        own = pages.filter(pl.col("url").str.contains(topic))["url"].to_list()
        rows += [(f"{topic}-{n:02}", url) for n in range(25) for url in random.choice(own, 3, replace=False)]
    others = pages.filter(~pl.col("url").str.contains("tractors"))["url"].to_list()
    rows += [(f"busy-{n}", url) for n in range(5) for url in random.choice(others, 12, replace=False)]
    times = [datetime(2025, 1, 1) + timedelta(hours=int(hour)) for hour in random.permutation(len(rows))]
    return pl.DataFrame(rows, ["user_id", "url"], orient="row").with_columns(timestamp=pl.Series(times))


@pytest.fixture(scope="session")
def built(tmp_path_factory, pages, visits):
    """Shared, so never changed."""
    index = AudienceIndex(tmp_path_factory.mktemp("audience") / "index")
    index.add(pages, visits)
    return index


@pytest.fixture
def index(built, tmp_path):
    return AudienceIndex.load(shutil.copytree(built.folder, tmp_path / "index"))


@pytest.fixture
def landing(tmp_path):
    path = tmp_path / "landing.html"
    path.write_text(
        '<html lang="en"><head><title>Compact tractors for sale</title>'
        '<link rel="canonical" href="https://dealer.example/tractors"></head><body><main>'
        "<h1>Compact tractors</h1><p>Buy diesel tractors, mowers and balers for a small farm. "
        "Every tractor comes with a plough, and we deliver to your field.</p></main></body></html>"
    )
    return path
