"""Which blocks of IAB's Content Taxonomy 1.0 leave a campaign free. Any code that is not known to, blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from clickworth.text.vectors import Vectors, embed

# Words for each top category, with those of its parts that publishers block most.
_TOPICS = {
    1: "entertainment books celebrity art humor movies music television",
    2: "automotive cars trucks motorcycles tires vehicle",
    3: "business advertising marketing agriculture construction logistics software consulting manufacturing",
    4: "careers jobs resume recruiting employment",
    5: "education school college courses learning tutoring",
    6: "family parenting baby pregnancy kids adoption eldercare",
    7: "health fitness medical drugs pharmacy supplements diet dental therapy sexual condoms cannabis cbd",
    8: "food drink recipes restaurant coffee tea beer wine whiskey vodka cocktails liquor cooking",
    9: "hobbies crafts games casino poker betting lottery cigars tobacco vape photography guitar collecting",
    10: "home garden furniture appliances decor kitchen plumbing roofing remodeling mattress desk",
    11: "law lawyer government politics election immigration",
    12: "news newspaper journalism",
    13: "finance investing credit loans debt insurance tax banking stocks crypto mortgage",
    14: "society dating divorce marriage weddings lgbt",
    15: "science astrology biology chemistry physics space weather",
    16: "pets dogs cats aquarium veterinary",
    17: "sports football golf cycling running hunting guns ammo fishing hiking camping boxing sportsbook",
    18: "fashion beauty clothing jewelry shoes skincare accessories lingerie",
    19: "technology computer software phones electronics internet antivirus hosting",
    20: "travel hotels flights cruises vacation tours",
    21: "realestate property apartments homes realtor architects",
    22: "shopping coupons deals contests sweepstakes",
    23: "religion church spirituality bible islam",
}
_OFFENSIVE = {25: "porn pornography erotic xxx escort", 26: "warez pirated spyware malware torrent"}
_UNCATEGORISED, _MOST_PARTS = 24, 60
# Without settings, a campaign may be in any category that is this near, or over half as near as its nearest.
_NEAR, _SHARE_OF_NEAREST, _NEAR_IF_OFFENSIVE = 0.22, 0.6, 0.35


@dataclass(frozen=True)
class Categories:
    declared: tuple[str, ...]
    """What bids say."""
    harmless: frozenset[str]
    is_guess: bool

    def pass_lists(self, blocked: Sequence[str], allowed: Sequence[str]) -> bool:
        if not (self.harmless.issuperset(blocked) or self.harmless.issuperset(_tidied(blocked))):
            return False
        if not allowed:
            return True
        codes = _tidied(allowed)
        return not self.is_guess and all(code in codes or _top(code) in codes for code in self.declared)


def stated_categories(codes: Sequence[str]) -> Categories:
    """A block covers the parts of its category, and a campaign that names no part may be in any."""
    harmless = (code for top in range(1, max(_OFFENSIVE) + 1) for code in _family(top))
    blocking = {*codes, *map(_top, codes)}
    free = frozenset(code for code in harmless if code not in blocking and _top(code) not in codes)
    return Categories(tuple(codes), free, is_guess=False)


def guessed_categories(keywords: Vectors | None) -> Categories:
    """From a vector for each keyword. With none, only blocks of offensive content are passed."""
    declared: tuple[str, ...] = ()
    free = list(_OFFENSIVE)
    if keywords is not None:
        topic = keywords.mean(axis=0) / np.linalg.norm(keywords.mean(axis=0))
        nearness = {top: float((words @ topic).max()) for top, words in _word_vectors().items()}
        nearest = max(_TOPICS, key=nearness.__getitem__)
        declared, near = (f"IAB{nearest}",), min(_NEAR, _SHARE_OF_NEAREST * nearness[nearest])
        free = [top for top in free if nearness[top] < _NEAR_IF_OFFENSIVE]
        free += [_UNCATEGORISED, *(top for top in _TOPICS if nearness[top] < near)]
    return Categories(declared, frozenset(code for top in free for code in _family(top)), is_guess=True)


@cache
def _word_vectors() -> dict[int, Vectors]:
    return {top: embed(words.split()) for top, words in (_TOPICS | _OFFENSIVE).items()}


def _family(top: int) -> list[str]:
    return [f"IAB{top}", *(f"IAB{top}-{part}" for part in range(1, _MOST_PARTS))]


def _top(code: str) -> str:
    return code.partition("-")[0]


def _tidied(codes: Sequence[str]) -> list[str]:
    return " ".join(codes).upper().replace(",", " ").split()
