"""Fit the model that tells a local business's page from a national one's: python training/local_pages.py DATA

It is a logistic regression over `Evidence.signs`, fitted to the tuning half of `benchmarks/places.py`.
"""

import runpy
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from clickworth.campaign.targeting.area import page_country
from clickworth.campaign.targeting.service_area import KIND, SCOPE_WEIGHTS, Evidence
from clickworth.storage.models import Stored, save_model


def main(pages):
    rows, signs = [], []
    for row, offer in pages:
        home, is_sure = page_country(offer)
        rows.append(row)
        signs.append(Evidence.of(offer, home.country if home else "", is_sure).signs())
    features = np.array([list(own.values()) for own in signs], float)
    is_local, sites = np.array([row["scope"] == "local" for row in rows]), [row["site"] for row in rows]
    pages_of = Counter(sites)
    weighted = {"sample_weight": np.array([pages_of[site] ** -0.5 for site in sites])}
    model = LogisticRegression(C=3)
    guessed = cross_val_predict(model, features, is_local, groups=sites, cv=GroupKFold(10), params=weighted)
    print(
        f"Called local: {guessed[is_local].mean():.1%} of local, {guessed[~is_local].mean():.1%} of national"
    )
    model.fit(features, is_local, **weighted)
    weights = np.append(model.coef_[0], model.intercept_).astype(np.float32)
    print(
        *(f"{weight:+.1f} {name}" for name, weight in zip([*signs[0], "intercept"], weights, strict=True)),
        sep="\n",
    )
    save_model(SCOPE_WEIGHTS, KIND, Stored(1, {"signs": list(signs[0])}, {"weights": weights}))


if __name__ == "__main__":
    benchmark = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "places.py"))
    main(benchmark["labelled_pages"](Path(sys.argv[1]), tuning=True))
