"""Synthetic people, what they read on the web, and what they do in the shop."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import permutations
from random import Random

import polars as pl

SHOP_TOPIC = "home office"
TOPICS = {
    SHOP_TOPIC: ("standing desk", "adjustable height desk", "office chair", "monitor arm", "desk setup"),
    "posture": ("back stretch", "standing break", "sitting posture", "lumbar cushion", "walking pad"),
    "woodwork": ("solid oak board", "walnut table top", "oil finish", "hand plane", "dovetail joint"),
    "cooking": ("sourdough loaf", "cast iron pan", "weeknight curry", "chef's knife", "tomato sauce"),
    "travel": ("night train", "carry-on bag", "city break", "mountain hut", "ferry pass"),
    "gardening": ("raised bed", "compost bin", "rose hedge", "seed tray", "rain barrel"),
    "cycling": ("gravel bike", "winter tire", "chain lube", "touring saddle", "bike light"),
    "pets": ("puppy crate", "cat tree", "dog harness", "fish tank", "rabbit hutch"),
}
_SITE_NAMES = ("journal", "weekly")
_ARTICLE = (
    "Readers often ask us about the {0}, so we spent a month with one. Here is how to judge any {0}, and "
    "when the {1} matters more. More {2} stories arrive each week. This article is synthetic."
)
_PRODUCTS = {"oak-desk": 240.0, "corner-desk": 310.0, "mesh-chair": 130.0, "dual-arm": 45.0}
"""The profit on each."""
_PEOPLE, _DAYS = 4000, 56


@dataclass(frozen=True)
class Person:
    """A synthetic visitor."""

    id: str
    interests: list[float]
    """The share of their reading that each topic gets."""

    @property
    def keenness(self) -> float:
        """From 0 to 1: how much they want what the shop sells."""
        return min(1.0, 0.03 + 1.2 * self.interests[0] + 0.3 * self.interests[1])


@dataclass(frozen=True)
class Article:
    """A synthetic page of a publisher."""

    url: str
    title: str
    text: str


def make_people(random: Random) -> list[Person]:
    """Draw the population, each with a few strong interests."""
    tastes = ([random.gammavariate(0.2, 1) for _ in TOPICS] for _ in range(_PEOPLE))
    return [Person(f"synthetic-{n:04}", [t / sum(taste) for t in taste]) for n, taste in enumerate(tastes)]


def _articles(topic: str) -> Iterator[Article]:
    for number, (subject, other) in enumerate(permutations(TOPICS[topic], 2)):
        site = f"synthetic-{topic}-{_SITE_NAMES[number % len(_SITE_NAMES)]}.example"
        url = f"https://{site}/{subject}-and-{other}".replace(" ", "-").replace("'", "")
        yield Article(url, f"The {subject} and the {other}", _ARTICLE.format(subject, other, topic))


ARTICLES = [list(_articles(topic)) for topic in TOPICS]


def pick_article(person: Person, random: Random) -> Article:
    """Draw an article by the person's interests."""
    return random.choice(random.choices(ARTICLES, person.interests)[0])


def web_visits(people: list[Person], now: datetime, random: Random) -> pl.DataFrame:
    """Draw a publisher's log of `user_id, url, timestamp`."""
    rows = [
        (person.id, pick_article(person, random).url, now - timedelta(days=random.uniform(0, _DAYS)))
        for person in people
        for _ in range(round(1 + random.expovariate(1 / 5)))
    ]
    return _in_order(pl.DataFrame(rows, ["user_id", "url", "timestamp"], orient="row"))


def shop_events(people: list[Person], now: datetime, random: Random) -> pl.DataFrame:
    """Draw the shop's log of events, from page views to purchases."""
    visitors = [person for person in people if random.random() < 0.4 + person.keenness]
    rows = [(person.id, *event) for person in visitors for event in _journey(person, now, random)]
    names = ["user_id", "timestamp", "event", "item_id", "value"]
    events = pl.DataFrame(rows, names, orient="row", infer_schema_length=None)
    return _in_order(events.filter(pl.col("timestamp") <= now))


def _journey(
    person: Person, now: datetime, random: Random
) -> Iterator[tuple[datetime, str, str | None, float | None]]:
    """Visits days apart. Keen people get further each time, and come back for what is in their cart."""
    time, has_cart = now - timedelta(days=random.uniform(0, _DAYS)), False
    product, keenness = random.choice(list(_PRODUCTS)), person.keenness
    while True:
        funnel = (
            ("page_view", 1),
            ("view_item_list", 0.6 + 0.4 * keenness),
            ("view_item", 0.6 + 0.4 * keenness),
            ("add_to_cart", 0.8 if has_cart else 0.05 + 0.35 * keenness),
            ("begin_checkout", 0.7 if has_cart else 0.5),
            ("purchase", 0.6 if has_cart else 0.45),
        )
        for step, (event, chance) in enumerate(funnel):
            if random.random() > chance:
                break
            time += timedelta(seconds=random.uniform(10, 180))
            has_cart |= event == "add_to_cart"
            if event == "purchase":
                yield time, event, product, _PRODUCTS[product]
                return
            yield time, event, product if step > 1 else None, None
        if random.random() > (0.75 if has_cart else 0.2 + 0.5 * keenness):
            return
        time += timedelta(days=random.expovariate(1 / 3))


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort("timestamp").with_columns(pl.col("timestamp").dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
