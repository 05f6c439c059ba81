from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from clickworth.visitors import VisitorModel

START = datetime(2024, 3, 1, tzinfo=UTC)
DAYS = 40


def synthetic_shop(visitors, seed):
    """Keen visitors fill carts, come back within days and buy. The rest browse as much, and seldom buy."""
    rng, rows = np.random.default_rng(seed), []
    for user in range(visitors):
        keen, time = rng.random() < 0.3, START + timedelta(days=rng.uniform(0, DAYS))
        for visit in range(rng.geometric(0.35)):
            item = f"sku{rng.integers(8)}"
            steps = [
                ("session_start", 0, None, None),
                ("page_view", 0, None, None),
                ("view_item", 20, item, None),
            ]
            if rng.random() < (0.9 if keen else 0.05):
                steps.append(("add_to_cart", 30, item, None))
                if visit and rng.random() < 0.7:
                    steps.append(("purchase", 60, item, round(rng.uniform(30, 70), 2)))
            for event, wait, item_id, value in steps:
                time += timedelta(seconds=wait)
                rows.append((f"u{user}", time, event, item_id, value))
            time += timedelta(hours=1, days=rng.exponential(2))
    schema = {
        "user_id": str,
        "timestamp": pl.Datetime("us", "UTC"),
        "event": str,
        "item_id": str,
        "value": float,
    }
    return pl.DataFrame(rows, schema, orient="row").filter(pl.col("timestamp") < START + timedelta(days=DAYS))


@pytest.fixture(scope="session")
def shop():
    return synthetic_shop(800, seed=0)


@pytest.fixture(scope="session")
def other_shoppers():
    return synthetic_shop(2000, seed=1)


@pytest.fixture(scope="session")
def model(shop):
    return VisitorModel.fit(shop, horizon="5d")


@pytest.fixture(scope="session")
def classic(shop):
    return VisitorModel.fit(shop, horizon="5d", method="user2vec")


@pytest.fixture
def without_torch(monkeypatch):
    monkeypatch.setattr("clickworth.visitors.value.fitting.find_spec", lambda name: None)
    monkeypatch.setattr("clickworth.errors.find_spec", lambda name: None)


@pytest.fixture(scope="session")
def fit_on_counts():
    """`VisitorModel.fit` as the default install has it, which is also much quicker."""

    def fit(events, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("clickworth.visitors.value.fitting.find_spec", lambda name: None)
            return VisitorModel.fit(events, **options)

    return fit


@pytest.fixture(scope="session")
def regulars():
    """Two years of orders. Each customer has a steady rate and a usual amount, and joins at some time."""
    rng, customers = np.random.default_rng(0), 1500
    joins = np.maximum(rng.uniform(-700, 730, customers), 0)
    owner = np.arange(customers).repeat(rng.poisson(rng.gamma(1, 1 / 40, customers) * (730 - joins)))
    seconds = (rng.uniform(joins[owner], 730) * 86_400).astype(int) + int(START.timestamp())
    value = rng.lognormal(4, 0.7, customers)[owner] * rng.gamma(4, 1 / 4, len(owner))
    orders = pl.DataFrame({"user_id": owner.astype(str), "timestamp": seconds, "value": value.round(2)})
    return orders.with_columns(
        pl.from_epoch("timestamp").dt.replace_time_zone("UTC"), event=pl.lit("purchase")
    )
