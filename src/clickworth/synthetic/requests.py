"""Synthetic OpenRTB requests: the demo's people reading its articles."""

from random import Random
from typing import Any

from clickworth.synthetic.people import Article, Person, pick_article

BANNER = (300, 250)
_OTHER_SIZE = (160, 600)


def plain_request(person: Person, article: Article) -> dict[str, Any]:
    """One that the demo's campaign can bid on."""
    return {
        "id": "synthetic",
        "at": 2,
        "imp": [{"id": "1", "bidfloor": 0.2, "banner": {"w": BANNER[0], "h": BANNER[1], "pos": 1}}],
        "site": {"page": article.url, "content": {"title": article.title}},
        "device": {"geo": {"country": "USA"}},
        "user": {"buyeruid": person.id},
    }


def varied_request(person: Person, random: Random) -> dict[str, Any]:
    """As an exchange sends them: some from abroad, untracked, of another size or with a high floor."""
    request = plain_request(person, pick_article(person, random))
    width, height = BANNER if random.random() < 0.88 else _OTHER_SIZE
    banner = {"w": width, "h": height, "pos": random.choice((1, 3))}
    request["imp"] = [{"id": "1", "bidfloor": random.choice((0, 0, 0.2, 0.5, 2)), "banner": banner}]
    request["at"] = random.choice((1, 2))
    country = "USA" if random.random() < 0.93 else "CAN"
    request["device"] = {"geo": {"country": country}, "dnt": int(random.random() < 0.1)}
    return request
