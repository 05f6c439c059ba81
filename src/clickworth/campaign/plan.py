"""A search campaign, as plain data."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

import polars as pl

from clickworth.text.phrases import close_variant

FORMAT_VERSION = 1
MATCH_TYPES = ("Phrase", "Exact")

Intent = Literal["buy", "compare", "learn", "brand"]
Origin = Literal["page", "included", "export"]
BidLimit = Literal["max_cpc", "break_even", "budget", "location"]


@dataclass(frozen=True)
class PlannedKeyword:
    """Every amount is in the plan's currency."""

    text: str
    intent: Intent
    origin: Origin
    score: float
    found_in: tuple[str, ...]
    cpc: float
    """The likely price of a click; `low` and `high` bound its 80% range."""
    low: float
    high: float
    source: str
    volume: int | None
    """Searches a month, only where the user's export gives them."""
    bid: float
    limited_by: BidLimit | None
    """What holds the bid below the likely price, as scaled."""
    cannot_pay: bool
    """The likely price is above break-even."""
    paused: bool


@dataclass(frozen=True)
class Ad:
    headlines: tuple[str, ...]
    descriptions: tuple[str, ...]
    paths: tuple[str, ...]
    final_url: str


@dataclass(frozen=True)
class AdGroup:
    name: str
    page: str
    keywords: tuple[PlannedKeyword, ...]
    ad: Ad

    @property
    def default_bid(self) -> float:
        """What a keyword that is added later, without a bid of its own, will bid."""
        return min(keyword.bid for keyword in self.keywords)


@dataclass(frozen=True)
class Negative:
    text: str
    match: Literal["Phrase", "Exact"]
    reason: str


@dataclass(frozen=True)
class Location:
    name: str
    country: str
    google_id: int | None
    microsoft_id: int | None
    reason: str


@dataclass(frozen=True)
class Outcome:
    """Clicks a day for a daily budget, with an 80% range."""

    budget: float
    spend: float
    clicks: float
    low: float
    high: float


@dataclass(frozen=True)
class Forecast:
    outcome: Outcome
    keywords_with_volume: int
    curve: tuple[Outcome, ...]
    """Outcomes of other budgets. Empty if too few volumes are known: `outcome` then assumes them."""


@dataclass(frozen=True)
class TermResult:
    """How a search term, or all the terms with one word, did in the user's account."""

    text: str
    clicks: int
    cost: float
    conversions: float


@dataclass(frozen=True)
class SearchTermAdvice:
    wasteful_terms: tuple[TermResult, ...] = ()
    wasteful_words: tuple[TermResult, ...] = ()
    new_converting_terms: tuple[TermResult, ...] = ()


@dataclass(frozen=True)
class Plan:
    name: str
    currency: str
    budget: float
    """A day."""
    max_cpc: float
    bid_scale: float
    break_even: float | None
    languages: tuple[str, ...]
    location: Location
    groups: tuple[AdGroup, ...]
    negatives: tuple[Negative, ...]
    forecast: Forecast
    search_terms: SearchTermAdvice | None
    price_basis: str
    notes: tuple[str, ...]
    """What to check before the campaign is enabled."""

    @property
    def keywords(self) -> list[PlannedKeyword]:
        return [keyword for group in self.groups for keyword in group.keywords]

    def role_of(self, search: str) -> Literal["keyword", "negative"] | None:
        variant = close_variant(search, self.languages[0])
        if any(close_variant(keyword.text, self.languages[0]) == variant for keyword in self.keywords):
            return "keyword"
        return "negative" if any(negative.text == search for negative in self.negatives) else None

    def to_frame(self) -> pl.DataFrame:
        """A row per keyword."""
        rows = [
            {"keyword": k.text, "ad_group": group.name, "intent": k.intent, "bid": k.bid, "cpc": k.cpc}
            | {"low": k.low, "high": k.high, "currency": self.currency, "source": k.source}
            | {"volume": k.volume, "status": "paused" if k.paused else "enabled", "cannot_pay": k.cannot_pay}
            | {"limited_by": k.limited_by, "origin": k.origin, "score": k.score, "found_in": list(k.found_in)}
            | {"page": group.page, "final_url": group.ad.final_url}
            for group in self.groups
            for k in group.keywords
        ]
        types = {"volume": pl.Int64(), "limited_by": pl.String(), "found_in": pl.List(pl.String)}
        return pl.DataFrame(rows, schema_overrides=types)

    def to_json(self) -> str:
        stamp = {"format": "clickworth/plan", "version": FORMAT_VERSION}
        fixed = {"status": "paused", "bidding": "manual_cpc", "match_types": MATCH_TYPES}
        return json.dumps(stamp | fixed | asdict(self), indent=1, ensure_ascii=False, allow_nan=False) + "\n"
