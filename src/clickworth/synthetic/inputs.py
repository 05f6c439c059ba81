"""The files that the synthetic shop's marketer starts with."""

import json
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from random import Random

import numpy as np
import polars as pl

from clickworth.storage import write_atomically
from clickworth.synthetic.account import editor_export, search_terms_report
from clickworth.synthetic.people import ARTICLES, Person, make_people, shop_events, web_visits
from clickworth.synthetic.requests import plain_request
from clickworth.tables import write_table

SHOP_PAGES = ("standing-desks.html", "office-chairs.html", "monitor-arms.html")
PHRASES = ("standing desk", "bamboo standing desk", "kneeling chair", "triple monitor arm", "desk lamp")
HEADLINES = (
    "Electric Standing Desks",
    "I Stood at My Desk for 60 Days. Here Is What Happened",
    "Why Your Back Hurts by Three O'Clock",
    "Fernwright Announces New Desk Range",
)
_SEED, _AUCTIONS = 1, 30_000


class Inputs:
    """Where each file lies. The price export is short enough to be fitted without a download."""

    def __init__(self, folder: Path) -> None:
        self.shop = [folder / "synthetic-shop" / name for name in SHOP_PAGES]
        self.landing_page = self.shop[0]
        self.prices = folder / "synthetic-prices.csv"
        self.headline_tests = folder / "synthetic-headline-tests.csv"
        self.search_terms = folder / "synthetic-search-terms.csv"
        self.account = folder / "synthetic-editor-export.csv"
        self.articles = folder / "synthetic-articles.csv"
        self.visits = folder / "synthetic-visits.csv"
        self.events = folder / "synthetic-events.csv"
        self.converters = folder / "synthetic-converters.csv"
        self.auctions = folder / "synthetic-auctions.csv"
        self.bid_request = folder / "synthetic-bid-request.json"


def population() -> list[Person]:
    """Give the same synthetic people every time."""
    return make_people(Random(_SEED))


def write_inputs(folder: Path) -> Inputs:
    """Write all input files. They are the same every time, but for their dates: the logs end now."""
    inputs, now = Inputs(folder), datetime.now(UTC)
    for path in (*inputs.shop, inputs.prices, inputs.headline_tests):
        write_atomically(path, (files("clickworth.synthetic") / "shop" / path.name).read_bytes())
    write_atomically(inputs.search_terms, search_terms_report(now.date() - timedelta(1)))
    write_atomically(inputs.account, editor_export())
    people, random = population(), Random(_SEED + 1)
    events = shop_events(people, now, random)
    write_table(events, inputs.events)
    write_table(events.filter(event="purchase").select("user_id"), inputs.converters)
    write_table(pl.DataFrame([asdict(article) for topic in ARTICLES for article in topic]), inputs.articles)
    write_table(web_visits(people, now, random), inputs.visits)
    write_table(_auctions(np.random.default_rng(_SEED)), inputs.auctions)
    request = plain_request(_last_to_leave_a_cart(people, events), ARTICLES[0][0])
    write_atomically(inputs.bid_request, json.dumps(request, indent=2).encode())
    return inputs


def _last_to_leave_a_cart(people: list[Person], events: pl.DataFrame) -> Person:
    last_events = events.unique("user_id", keep="last", maintain_order=True)
    name = last_events.filter(event="add_to_cart")["user_id"][-1]
    return next(person for person in people if person.id == name)


def _auctions(random: np.random.Generator) -> pl.DataFrame:
    """Draw auctions in which better slots cost a little more, and prices rise towards the evening."""
    quality = random.lognormal(0, 0.8, _AUCTIONS)
    price = quality**0.3 * random.lognormal(0.7, 0.6, _AUCTIONS) * np.linspace(0.8, 1.2, _AUCTIONS)
    pctr = 0.003 * quality
    clicks = (random.random(_AUCTIONS) < pctr).astype(int)
    return pl.DataFrame({"pay_price": price.round(2), "pctr": pctr.round(6), "click": clicks})
