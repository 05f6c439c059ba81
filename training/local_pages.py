"""Fit the model that tells a local business's page from a national one's: python training/local_pages.py DATA

It is a logistic regression over `Evidence.features`, fitted to the tuning pages of `benchmarks/places.py`.
Those pages are all long, so synthetic short ones add titles that name a town for a trade or for a product.
"""

import runpy
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.targeting.area import page_country
from clickworth.campaign.targeting.service_area import KIND, SCOPE_WEIGHTS, Evidence
from clickworth.keywords import extract_keywords
from clickworth.pages import Page
from clickworth.storage.models import Stored, save_model

TOWNS = ["Tucson, AZ", "Savannah, GA", "Madison, WI", "Omaha, NE", "Boise, ID", "Tacoma, WA", "Memphis, TN"]
TRADES = {
    "Electrician": "Wiring, panel upgrades and lighting.", "House Cleaning": "Weekly and deep cleans.",
    "Chiropractor": "Relief from back and neck pain.", "Divorce Lawyer": "Custody and support cases.",
    "Tree Removal": "Pruning and stump grinding.", "Auto Repair": "Brakes, tires and oil changes.",
    "Piano Lessons": "For children and adults.", "Water Heater Repair": "Gas and electric tanks.",
    "Hair Salon": "Cuts, color and styling.", "Catering": "Menus for weddings and parties.",
}  # fmt: skip
GOODS = {
    "Dining Table": "Solid oak, seats six.", "Tote Bag": "Canvas with leather handles.",
    "Chelsea Boots": "Suede with a rubber sole.", "Wool Rug": "Woven in four sizes.",
    "Sunglasses": "Polarized lenses.", "Pendant Light": "Brass with a glass shade.",
    "Armchair": "Deep seat in linen or velvet.", "Hoodie": "Heavy cotton fleece.",
    "Hot Sauce": "A five ounce bottle.", "Map Print": "On matte paper, framed.",
}  # fmt: skip
PROGRAMS = ["Invoicing Software", "CRM Platform", "Scheduling App", "Email Marketing Software"]


def synthetic_pages():
    for number, town in enumerate(TOWNS):
        name = town.partition(",")[0]
        forms = ["{trade} in {town}", "{name} {trade}", "{trade} in {name}"]
        texts = [
            ("local", forms[number % 3].format(trade=t, town=town, name=name), x) for t, x in TRADES.items()
        ]
        texts += [("national", f"{name} {thing}", text) for thing, text in GOODS.items()]
        texts += [("national", own, f"12 Oak St, {town} 55501. Call (608) 555-0142.") for own in PROGRAMS]
        texts += [
            ("national", f"{name} {own}, Delivered Nationwide", "To your door.")
            for own in ("Barbecue", "Bakery")
        ]
        for scope, title, text in texts:
            page = Page(title, text, title=title)
            keywords = tuple(extract_keywords(page, top=20, method="landing"))
            yield {"scope": scope, "site": text}, Offer(page, "https://example.com/", "", keywords)


def main(pages):
    rows, found = [], []
    for row, offer in (*pages, *synthetic_pages()):
        home, is_sure = page_country(offer)
        rows.append(row)
        found.append(Evidence.of(offer, home.country if home else "", is_sure))
    features, signs = np.array([evidence.features() for evidence in found]), list(found[0].signs())
    is_local, sites = np.array([row["scope"] == "local" for row in rows]), [row["site"] for row in rows]
    pages_of = Counter(sites)
    weighted = {"sample_weight": np.array([pages_of[site] ** -0.5 for site in sites])}
    model = LogisticRegression(C=3, max_iter=500)
    guessed = cross_val_predict(model, features, is_local, groups=sites, cv=GroupKFold(10), params=weighted)
    print(
        f"Called local: {guessed[is_local].mean():.1%} of local, {guessed[~is_local].mean():.1%} of national"
    )
    model.fit(features, is_local, **weighted)
    weights = np.append(model.coef_[0], model.intercept_).astype(np.float32)
    print(
        *(f"{weight:+.1f} {name}" for name, weight in zip(signs, weights, strict=False)),
        sep="\n",
    )
    save_model(SCOPE_WEIGHTS, KIND, Stored(1, {"signs": signs}, {"weights": weights}))


if __name__ == "__main__":
    benchmark = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "places.py"))
    main(benchmark["labelled_pages"](Path(sys.argv[1]), tuning=True))
