import itertools

import numpy as np
import polars as pl
import pytest

THINGS = {"socks": 0.5, "boots": 1.5, "tents": 4.0, "kayaks": 9.0}
KINDS = ["red", "blue", "green", "black", "small", "large", "light", "warm", "mens", "kids"]
WISHES = {"buy": 2.0, "cheap": 1.0, "repair": 0.4}


@pytest.fixture(scope="session")
def market():
    """120 synthetic keywords whose price is the thing's times the wish's, with 15% noise."""
    rows = list(itertools.product(WISHES, KINDS, THINGS))
    noise = np.exp(np.random.default_rng(0).normal(0, 0.15, len(rows)))
    prices = (noise * [WISHES[wish] * THINGS[thing] for wish, _, thing in rows]).round(3)
    return pl.DataFrame({"keyword": [" ".join(row) for row in rows], "cpc": prices, "volume": 100})


@pytest.fixture
def save(tmp_path):
    def write(text, name="export.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return write
