import random

import polars as pl
import pytest

from clickworth.headlines import HeadlineModel

THINGS = ["desks", "lamps", "chairs", "rugs", "sofas", "beds", "mugs", "tents", "boots", "bikes"]
KINDS = ["Oak", "Steel", "Red", "Small", "Large", "Modern", "Classic", "Soft", "Green", "Plain"]


@pytest.fixture(scope="session")
def arms():
    """Forty synthetic tests of a shop whose readers love "Sale" and dislike "Guide"."""
    luck, rows = random.Random(0), []
    for test, name in enumerate(luck.sample([f"{kind} {thing}" for kind in KINDS for thing in THINGS], 40)):
        for word, rate in (("Sale", 0.03), ("Range", 0.02), ("Guide", 0.012)):
            clicks = round(luck.gauss(4000 * rate, (4000 * rate) ** 0.5))
            rows.append((f"t{test}", f"{name} {word}", 4000, clicks))
    return pl.DataFrame(rows, ["test_id", "headline", "impressions", "clicks"], orient="row")


@pytest.fixture(scope="session")
def fitted(arms):
    return HeadlineModel.fit(arms, method="small")


@pytest.fixture
def write(tmp_path):
    def save(text, name="tests.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save
