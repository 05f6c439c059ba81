"""Which page to ask for next, when a site has more than can be read."""

import heapq
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from clickworth.pages.crawl.kinds import Kind, segments
from clickworth.pages.crawl.scope import page_key

# The lowest cost goes first. A family's cost grows with the logarithm of the pages that it has supplied, so
# a difference of 0.7 gives one family twice the pages of another.
_KIND_COST: dict[Kind, float] = {
    "category": 0,
    "service": 0,
    "product": 0.3,
    "other": 0.5,
    "list": 8,
    "article": 100,
}
_LAST_RESORTS = ("list", "article")
_COST_OF_DEPTH = 0.3
_COST_OF_QUERY = 1.0
_COST_OF_MISS = 0.3
_COST_OF_OTHER_SECTION = 20
_FAMILIES = 500
MISSES_OF_A_TRAP = 15
_MISSES_EARNED = 3
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Lead:
    """An address that waits to be fetched."""

    url: str
    kind: Kind
    family: str
    may_be_trap: bool


@dataclass
class _Family:
    """Addresses of one pattern, such as /products/*."""

    waiting: list[tuple[float, int, str]] = field(default_factory=list)
    found: int = 0
    taken: int = 0
    hits: int = 0
    misses: int = 0
    """Requests in a row that brought nothing new."""

    @property
    def cost(self) -> float:
        return self.waiting[0][0] + math.log1p(self.taken) + _COST_OF_MISS * self.misses


class Frontier:
    """The addresses that a crawl has found, handed out in order of promise."""

    def __init__(self, start: str) -> None:
        self._section = segments(start)
        self._families: defaultdict[str, _Family] = defaultdict(_Family)
        self._leads: dict[str, tuple[Lead, float]] = {}
        self._taken: set[str] = set()
        self._order = count()
        self.offers = 0
        """How many wait that may be worth advertising."""

    def add(self, url: str, kind: Kind, obscurity: float, is_listed: bool) -> None:
        """`obscurity` is 0 for the start page's links, and about 1 for others."""
        key = page_key(url)
        known, known_obscurity = self._leads.get(key, (None, math.inf))
        if key in self._taken or obscurity >= known_obscurity:
            return
        parts = segments(url)
        lead = known or self._lead(url, kind, parts, is_listed)
        cost = _KIND_COST[lead.kind] + obscurity + _COST_OF_DEPTH * len(parts) + _COST_OF_QUERY * ("?" in url)
        cost += _COST_OF_OTHER_SECTION * (parts[: len(self._section)] != self._section and obscurity > 0)
        heapq.heappush(self._families[lead.family].waiting, (cost, next(self._order), key))
        self._leads[key] = lead, obscurity
        if known is None and kind not in _LAST_RESORTS:
            self.offers += 1
            self._families[lead.family].found += 1

    def take(self) -> Lead | None:
        while families := [family for family in self._families.values() if family.waiting]:
            family = min(families, key=lambda family: family.cost)
            if lead := self.withdraw(heapq.heappop(family.waiting)[2]):
                family.taken += 1
                return lead
        return None

    def withdraw(self, key: str) -> Lead | None:
        """The page will not be asked for, or not again."""
        self._taken.add(key)
        lead, _ = self._leads.pop(key, (None, 0))
        self.offers -= lead is not None and lead.kind not in _LAST_RESORTS
        return lead

    def __contains__(self, url: str) -> bool:
        return page_key(url) in self._leads

    def found_beyond(self, lead: Lead) -> int:
        """A trap leads only to more of itself."""
        return sum(family.found for name, family in self._families.items() if name != lead.family)

    def report(self, lead: Lead, was_useful: bool) -> None:
        family = self._families[lead.family]
        family.hits += was_useful
        family.misses = 0 if was_useful else family.misses + 1

    def is_trap(self, lead: Lead) -> bool:
        family = self._families[lead.family]
        return lead.may_be_trap and family.misses >= MISSES_OF_A_TRAP + _MISSES_EARNED * family.hits

    def _lead(self, url: str, kind: Kind, parts: list[str], is_listed: bool) -> Lead:
        has_query = "?" in url
        folder = parts[0] if len(parts) > 1 or (parts and has_query) else ""
        name = f"{kind} {_DIGITS.sub('0', folder)} {min(len(parts), 3)} {has_query} {is_listed}"
        family = name if name in self._families or len(self._families) < _FAMILIES else kind
        # A sitemap has an end, and a long run of one product's colours is no trap.
        return Lead(url, kind, family, may_be_trap=not is_listed and (has_query or kind != "product"))
