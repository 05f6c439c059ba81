"""Fit the model that tells whether people look for a thing near them.

    python training/local_trades.py DATA

DATA/prices/broad.parquet holds real searches. What stands beside "near me" or a town and its state is a
local trade, and other searches with bids are not. A logistic regression over the phrases' static vectors
separates the two. It is 257 numbers, and holds no search.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from clickworth.campaign.targeting.trades import KIND, WEIGHTS
from clickworth.storage.models import Stored, save_model
from clickworth.text.places import TABLE
from clickworth.text.vectors import embed

SMALLEST_TOWN, OTHERS = 20_000, 60_000


def main(data):
    searches = (
        pl.read_parquet(data / "prices" / "broad.parquet").filter(pl.col("cpc") > 0)["keyword"].drop_nulls()
    )
    towns = pl.read_parquet(TABLE).filter(pl.col("population") >= SMALLEST_TOWN, kind="town", country="US")
    endings = [*(towns["key"] + " " + towns["region_code"].str.to_lowercase()), "near me", "nearby"]
    padded = " " + searches + " "
    rest = padded.str.replace_many([f" {ending} " for ending in endings], [" "])
    is_local = rest != padded
    local = rest.filter(is_local).str.strip_chars().str.replace(r" (in|near)$", "").unique().sort()
    local = local.filter(local != "")
    others = searches.filter(~is_local & ~searches.is_in(local.implode())).sample(OTHERS, seed=0)
    vectors = embed([*local, *others])
    labels = np.arange(len(vectors)) < len(local)
    held_out = np.random.default_rng(0).random(len(labels)) < 0.2
    model = LogisticRegression(C=3, class_weight="balanced", max_iter=500).fit(
        vectors[~held_out], labels[~held_out]
    )
    auc = roc_auc_score(labels[held_out], model.decision_function(vectors[held_out]))
    print(f"{len(local):,} local phrases and {len(others):,} others. Held-out AUC: {auc:.3f}")
    weights = np.append(model.coef_[0], model.intercept_).astype(np.float32)
    save_model(WEIGHTS, KIND, Stored(1, {}, {"weights": weights}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
