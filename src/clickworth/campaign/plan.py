"""A search campaign, as plain data."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import polars as pl

from clickworth.campaign.editing.checksums import checksum, keyword_seal
from clickworth.platforms.money import rounded
from clickworth.text.phrases import close_variant

FORMAT, FORMAT_VERSION = "clickworth/plan", 1
MATCH_TYPES = ("Phrase", "Exact")
FIXED = {"status": "paused", "bidding": "manual_cpc", "match_types": list(MATCH_TYPES)}
UNTICKED = "unticked"
IN_ACCOUNT, BLOCKED = "already in the account", "blocked by the account's negative"
EXCLUDED, INHERITED = "excluded by you", "excluded in your account"

Intent = Literal["buy", "compare", "learn", "brand"]
Origin = Literal["page", "included", "export"]
Hold = Literal["location", "removed"]
BidLimit = Literal["max_cpc", "break_even", "budget", "location", "removed"]
OwnField = Literal["bid", "paused"]

_TEXT, _AMOUNT = pl.String(), pl.Float64()
_COLUMNS: dict[str, pl.DataType] = {
    "keyword": _TEXT, "ad_group": _TEXT, "intent": _TEXT, "bid": _AMOUNT, "cpc": _AMOUNT, "low": _AMOUNT,
    "high": _AMOUNT, "currency": _TEXT, "source": _TEXT, "volume": pl.Int64(), "status": _TEXT,
    "cannot_pay": pl.Boolean(), "limited_by": _TEXT, "origin": _TEXT, "score": _AMOUNT,
    "found_in": pl.List(_TEXT), "page": _TEXT, "final_url": _TEXT,
}  # fmt: skip


@dataclass(frozen=True)
class PlannedKeyword:
    """Every amount is in the plan's currency."""

    text: str
    intent: Intent = "buy"
    origin: Origin = "included"
    score: float = 1.0
    found_in: tuple[str, ...] = ()
    cpc: float = 0.0
    """The likely price of a click; `low` and `high` bound its 80% range."""
    low: float = 0.0
    high: float = 0.0
    source: str = ""
    volume: int | None = None
    """Searches a month, only where the user's export gives them."""
    bid: float = 0.0
    limited_by: BidLimit | None = None
    """What holds the bid below the likely price, as scaled."""
    cannot_pay: bool = False
    """The likely price is above break-even."""
    paused: bool = False
    set_by_you: tuple[OwnField, ...] = ()
    """The fields that no edit of anything else changes."""
    held_by: Hold | None = None
    """Why it is paused whatever the budget: it would run nationwide, or the account once removed it."""
    left_out: str | None = None
    """Why the import files do not hold it."""

    @property
    def is_priced(self) -> bool:
        return self.cpc != 0

    @property
    def is_in_account(self) -> bool:
        return (self.left_out or "").startswith(IN_ACCOUNT)

    @property
    def is_blocked(self) -> bool:
        return (self.left_out or "").startswith(BLOCKED)

    def priced(self, price: Mapping[str, Any], currency: str) -> "PlannedKeyword":
        cpc, low, high = (rounded(price[name], currency) for name in ("cpc", "low", "high"))
        return replace(self, cpc=cpc, low=low, high=high, source=price["source"])

    def decided(self, name: OwnField, value: float | None) -> "PlannedKeyword":
        """With the advertiser's own bid or status. None leaves it to the plan."""
        others = tuple(own for own in self.set_by_you if own != name)
        if value is None:
            return replace(self, set_by_you=others)
        own = replace(self, bid=float(value)) if name == "bid" else replace(self, paused=bool(value))
        return replace(own, set_by_you=tuple(sorted((*others, name))))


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
    match: Literal["Phrase", "Exact"] = "Phrase"
    reason: str = EXCLUDED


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

    @classmethod
    def of_nothing(cls, budget: float) -> "Forecast":
        return cls(Outcome(budget, 0, 0, 0, 0), 0, ())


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
class SkippedPage:
    url: str
    reason: str
    detail: str


@dataclass(frozen=True)
class Running:
    """The plan's campaign as the account already has it. The import files only add to it."""

    name: str
    groups: tuple[str, ...]
    keywords: tuple[str, ...]
    negatives: tuple[Negative, ...]


@dataclass(frozen=True)
class Placement:
    url: str
    title: str
    visitors: int
    terms: tuple[str, ...]


@dataclass(frozen=True)
class Audience:
    index: str
    users: int
    placements: tuple[Placement, ...]
    segment_keywords: tuple[str, ...]
    segment_urls: tuple[str, ...]
    users_csv: bytes = field(default=b"", repr=False)
    """Personal data, which `plan.json` never holds."""
    off_subject: bool = False
    """Nothing in the index is about the landing page, so there are no placements, and no bid is raised."""


@dataclass(frozen=True)
class BidderSettings:
    """What the bidder's configuration needs and no plan can know."""

    budget: float
    """A day, as well as the search campaign's."""
    creatives: tuple[str, ...]
    """Each like "300x250=https://example.com/banner.png"."""
    public_url: str
    max_cpm: float | None = None
    visitor_model: str | None = None
    saved_page: str | None = None
    """The landing page as a file, if it was planned from one. Then the bidder need not fetch it."""


@dataclass(frozen=True)
class Basis:
    """What an edit needs to know of how the plan was made."""

    currency: str
    price_currency: str
    exchange_rate: float = 1.0
    currency_stated: bool = True
    price_files: tuple[str, ...] = ()
    brand: str = ""
    first_url: str = ""
    conversion_value: float | None = None
    conversion_note: str = ""
    """Where the value comes from, if not from the advertiser."""
    rate_note: str = ""
    """Likewise the rate, for as long as break-even is the assumed one."""
    assumed_break_even: float | None = None
    town: str | None = None
    """Where a local business is, if the campaign targets its whole country."""
    assumed_budget: float | None = None
    """The budget, for as long as the advertiser has given none. Likewise the cap."""
    assumed_max_cpc: float | None = None
    notes: tuple[str, ...] = ()
    """Those on the pages, which no edit changes."""
    skipped: tuple[SkippedPage, ...] = ()
    campaigns: tuple[str, ...] = ()
    """Those of the account that the plan was compared with, which an import must not overwrite."""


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
    basis: Basis
    left_out: tuple[AdGroup, ...] = ()
    """Keywords that the import files do not hold, each in its group, and groups without keywords."""
    lifted_negatives: tuple[Negative, ...] = ()
    """Those that are not imported, as they would block a keyword. They return if it goes."""
    running: Running | None = None
    audience: Audience | None = None
    bidder: BidderSettings | None = None

    @property
    def keywords(self) -> list[PlannedKeyword]:
        return [keyword for group in self.groups for keyword in group.keywords]

    @property
    def all_groups(self) -> list[AdGroup]:
        """With the keywords that are left out back in their groups."""
        aside = {group.name: group.keywords for group in self.left_out}
        groups = [
            replace(group, keywords=group.keywords + aside.pop(group.name, ())) for group in self.groups
        ]
        return groups + [group for group in self.left_out if group.name in aside]

    @property
    def all_keywords(self) -> list[PlannedKeyword]:
        return [keyword for group in self.all_groups for keyword in group.keywords]

    @property
    def wanted_keywords(self) -> list[PlannedKeyword]:
        """What the campaign is about: also those that the account already has."""
        return [k for k in self.all_keywords if k.left_out != UNTICKED and not k.is_blocked]

    @property
    def landing_page(self) -> str:
        """Where an ad for the whole campaign leads: the first page's address, unless that has been edited."""
        urls = [group.ad.final_url for group in self.all_groups]
        return self.basis.first_url if self.basis.first_url in urls else urls[0]

    def with_keywords(self, change: Callable[[PlannedKeyword], PlannedKeyword]) -> "Plan":
        groups, left_out = (
            tuple(replace(group, keywords=tuple(map(change, group.keywords))) for group in part)
            for part in (self.groups, self.left_out)
        )
        return replace(self, groups=groups, left_out=left_out)

    def search_key(self, phrase: str) -> tuple[frozenset[str], ...]:
        """Equal for close variants."""
        return _search_key(phrase, self.languages)

    def role_of(self, search: str) -> Literal["keyword", "negative"] | None:
        key = self.search_key(search)
        if any(self.search_key(keyword.text) == key for keyword in self.keywords):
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
        return pl.DataFrame(rows, schema=_COLUMNS)

    def contents(self) -> dict[str, Any]:
        """What is saved."""
        contents = asdict(self)
        if self.audience:
            del contents["audience"]["users_csv"]
        return contents

    def to_json(self) -> str:
        contents = self.contents()
        seal = checksum(contents)
        for group in (*contents["groups"], *contents["left_out"]):
            for keyword in group["keywords"]:
                keyword["seal"] = keyword_seal(keyword)
        document = {"format": FORMAT, "version": FORMAT_VERSION} | FIXED | contents | {"seal": seal}
        return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


@lru_cache(maxsize=50_000)
def _search_key(phrase: str, languages: tuple[str, ...]) -> tuple[frozenset[str], ...]:
    return tuple(close_variant(phrase, language) for language in languages)
