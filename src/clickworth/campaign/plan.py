"""A search campaign, as plain data: an `Outline` before it has bids, and a `Plan` after."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, Literal

import polars as pl

from clickworth.campaign.ads.assets import Assets
from clickworth.campaign.drafts.draft import Dropped, Line
from clickworth.campaign.options import Answer, BidderSettings, Strategy
from clickworth.campaign.targeting.area import Area
from clickworth.campaign.targeting.places import Location
from clickworth.platforms.limits import CAMPAIGN_NAME_LENGTH
from clickworth.platforms.money import rounded, rounded_down
from clickworth.text.phrases import close_variant, normal

MATCH_TYPES = ("Phrase", "Exact")
EXCLUDED, INHERITED = "excluded by you", "excluded in your account"

Intent = Literal["buy", "compare", "learn", "brand"]
Origin = Literal["page", "included", "export", "local", "draft"]
LeftOut = Literal["unticked", "in_account", "blocked"]
BidLimit = Literal["max_cpc", "break_even", "budget", "brand", "location", "removed"]

_TEXT, _AMOUNT = pl.String(), pl.Float64()
_COLUMNS: dict[str, pl.DataType] = {
    "keyword": _TEXT, "ad_group": _TEXT, "intent": _TEXT, "bid": _AMOUNT, "cpc": _AMOUNT, "low": _AMOUNT,
    "high": _AMOUNT, "currency": _TEXT, "source": _TEXT, "volume": pl.Int64(), "status": _TEXT,
    "cannot_pay": pl.Boolean(), "limited_by": _TEXT, "origin": _TEXT, "score": _AMOUNT,
    "found_in": pl.List(_TEXT), "page": _TEXT, "final_url": _TEXT, "campaign": _TEXT,
}  # fmt: skip
_NAME_ENDING = re.compile(r"(.*?)( \(Search, [A-Z]{3}\).*)?", re.DOTALL)


@dataclass(frozen=True)
class PlannedKeyword:
    """A keyword with its price and its bid, in the plan's currency."""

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
    """What pauses it, or holds its bid below the likely price as scaled."""
    cannot_pay: bool = False
    """The likely price is above break-even."""
    paused: bool = False
    set_by_you: tuple[Literal["bid", "paused"], ...] = ()
    """The fields that come from the plan's overrides."""
    was_removed: bool = False
    """The account once had it and removed it, so it is proposed paused."""
    left_out: LeftOut | None = None
    """Why the import files do not hold it."""
    left_out_by: str | None = None
    """The account's keyword or negative that keeps it out."""

    @property
    def is_priced(self) -> bool:
        return self.cpc != 0

    def priced(self, price: Mapping[str, Any], currency: str) -> "PlannedKeyword":
        """Give the keyword the `cpc`, `low`, `high` and `source` of a price model's row."""
        cpc, low, high = (rounded(price[name], currency) for name in ("cpc", "low", "high"))
        return replace(self, cpc=cpc, low=low, high=high, source=price["source"])


@dataclass(frozen=True)
class Ad:
    """A responsive search ad. The platform shows a few of its headlines and descriptions at a time.

    >>> ad = Ad(("Oak Desks", "Free Returns", "Shop Now"), ("Solid oak.", "Made here."), (), "https://a.example")
    >>> len(ad.headlines)
    3
    """

    headlines: tuple[str, ...]
    descriptions: tuple[str, ...]
    paths: tuple[str, ...]
    final_url: str


@dataclass(frozen=True)
class AdGroup:
    """Keywords that share one ad and one landing page."""

    name: str
    page: str
    keywords: tuple[PlannedKeyword, ...]
    ad: Ad
    is_brand: bool = False
    """It belongs to the brand campaign, if the plan has one."""

    @property
    def default_bid(self) -> float:
        """What a keyword that is added later, without a bid of its own, will bid."""
        return min(keyword.bid for keyword in self.keywords)


@dataclass(frozen=True)
class Negative:
    """A phrase that keeps the ads from showing.

    >>> Negative("ikea")
    Negative(text='ikea', match='Phrase', reason='excluded by you')
    """

    text: str
    match: Literal["Phrase", "Exact", "Broad"] = "Phrase"
    reason: str = EXCLUDED

    @property
    def typed(self) -> str:
        """The negative as it is typed in a plan: `ikea`, `[ikea desk]` if exact, `ikea desk (broad)`."""
        return {"Phrase": "{}", "Exact": "[{}]", "Broad": "{} (broad)"}[self.match].format(self.text)


@dataclass(frozen=True)
class ClickEstimate:
    """Clicks a day for a daily budget, with an 80% range."""

    budget: float
    spend: float = 0
    clicks: float = 0
    low: float = 0
    high: float = 0


@dataclass(frozen=True)
class Forecast:
    """What the plan's budget buys, and what other budgets would."""

    outcome: ClickEstimate
    keywords_with_volume: int = 0
    curve: tuple[ClickEstimate, ...] = ()
    """Empty if too few volumes are known: `outcome` then assumes that enough people search."""


@dataclass(frozen=True)
class TermResult:
    """How a search term, or all the terms with one word, did in the user's account."""

    text: str
    clicks: int
    cost: float
    conversions: float


@dataclass(frozen=True)
class SearchTermAdvice:
    """What a search-term report shows to waste money, or to deserve a keyword."""

    wasteful_terms: tuple[TermResult, ...] = ()
    wasteful_words: tuple[TermResult, ...] = ()
    new_converting_terms: tuple[TermResult, ...] = ()


@dataclass(frozen=True)
class SkippedPage:
    """A page that has no ad group, and why."""

    url: str
    reason: str
    detail: str = ""


@dataclass(frozen=True)
class PageFacts:
    """What was learnt from the pages, which no edit changes."""

    brand: str = ""
    first_url: str = ""
    notes: tuple[str, ...] = ()
    skipped: tuple[SkippedPage, ...] = ()
    """Those that a crawl did not use."""
    without_group: tuple[SkippedPage, ...] = ()
    lines: tuple[Line, ...] = ()
    """The page text that backs each line of the ads."""
    dropped: tuple[Dropped, ...] = ()


@dataclass(frozen=True)
class PriceSource:
    """Where a plan's prices came from."""

    description: str
    currency: str
    """The prices' own, before `exchange_rate` converted them."""
    exchange_rate: float = 1.0
    currency_stated: bool = True
    files: tuple[str, ...] = ()
    fingerprint: str = ""
    """Equal for models that were fitted to the same prices. Empty in a plan of format 1."""

    def is_same(self, other: "PriceSource") -> bool:
        """Say whether two sources give the same prices."""
        if self.fingerprint and other.fingerprint:
            return (self.fingerprint, self.exchange_rate) == (other.fingerprint, other.exchange_rate)
        return self.description == other.description or (bool(self.files) and self.files == other.files)


@dataclass(frozen=True)
class ModelledConversions:
    """What a visitor model says of conversions. The advertiser's own figures win over it."""

    rate: float | None
    is_visit_rate: bool
    """Otherwise it stands in for one, from the visitors' chances over days."""
    value: float | None
    log_currency: str | None


@dataclass(frozen=True)
class RunningCampaign:
    """One of the plan's campaigns as the account already has it. The import files only add to it."""

    name: str
    groups: tuple[str, ...]
    keywords: tuple[str, ...]
    negatives: tuple[Negative, ...]


@dataclass(frozen=True)
class AccountFacts:
    """What a plan must remember of the account that it was compared with."""

    campaigns: tuple[str, ...] = ()
    """All their names, which an import must not overwrite."""
    running: tuple[RunningCampaign, ...] = ()
    unread_lists: dict[str, int | None] = field(default_factory=dict)
    """Shared negative lists that the export names without their keywords, each with its size if stated."""
    linked_lists: tuple[str, ...] = ()
    """Those of them that most campaigns use, and so a new one does too."""
    is_currency_known: bool = True


@dataclass(frozen=True)
class Placement:
    """A page on another site that is about the same thing."""

    url: str
    title: str
    visitors: int
    terms: tuple[str, ...]


@dataclass(frozen=True)
class Audience:
    """The people and pages that a display campaign should aim at."""

    index: str
    users: int
    placements: tuple[Placement, ...]
    segment_keywords: tuple[str, ...]
    segment_urls: tuple[str, ...]
    users_csv: bytes = field(default=b"", repr=False)
    """Personal data, which `plan.json` never holds."""
    off_subject: bool = False
    """Nothing in the index is about the landing page, so there are no placements, and no bid is raised."""


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """The advertiser's own choices. They outlast other edits, and new pages, places and prices.

    Whatever is None or empty is left to the plan. Keywords go by their text, and groups by their name.
    """

    budget: float | None = None
    brand_budget: float | None = None
    max_cpc: float | None = None
    bid_scale: float | None = None
    conversion_value: float | None = None
    conversion_rate: float | None = None
    break_even: float | None = None
    """Given directly, in place of a value and a rate."""
    bidding: Strategy | None = None
    target_cpa: float | None = None
    target_roas: float | None = None
    political_ads: Answer | None = None
    bids: dict[str, float] = field(default_factory=dict)
    paused: dict[str, bool] = field(default_factory=dict)
    block_anyway: tuple[str, ...] = ()
    """Negatives to import although they block a search of the account."""

    # The plan itself already shows the rest. They are on record so that they can be applied to new pages.
    currency: str | None = None
    brand: str | None = None
    max_keywords: int | None = None
    settings: tuple[str, ...] = ()
    """Which of `name`, `languages` and the kinds of asset were edited."""
    placed: tuple[str, ...] = ()
    """Keywords that were added, moved, or ticked against the account's negatives."""
    deleted: tuple[str, ...] = ()
    renamed: dict[str, str] = field(default_factory=dict)
    """From the name that the plan gave a group to its present one."""
    ads: tuple[str, ...] = ()
    """The groups whose ad text was edited."""
    final_urls: tuple[str, ...] = ()
    """The groups whose ad was given another address."""
    added_negatives: tuple[str, ...] = ()
    deleted_negatives: tuple[str, ...] = ()


SETTINGS = (
    "budget", "brand_budget", "max_cpc", "bid_scale", "conversion_value", "conversion_rate", "break_even",
    "bidding", "target_cpa", "target_roas", "political_ads",
)  # fmt: skip
"""The overrides that are a single value. A plan has the value that is in force under the same name."""


@dataclass(frozen=True, kw_only=True)
class Outline:
    """A campaign before its bids are set: what the pages gave, as the advertiser has edited it."""

    name: str
    currency: str
    languages: tuple[str, ...]
    area: Area
    groups: tuple[AdGroup, ...]
    negatives: tuple[Negative, ...]
    suggested_negatives: tuple[Negative, ...] = ()
    """Doubtful ones, which are shown and not imported."""
    assets: Assets = field(default_factory=Assets)
    overrides: Overrides = field(default_factory=Overrides)
    assumed_budget: float | None = None
    """The budget that was assumed before, which an edit of the keywords leaves alone."""
    prices: PriceSource
    pages: PageFacts = field(default_factory=PageFacts)
    conversions: ModelledConversions | None = None
    search_terms: SearchTermAdvice | None = None
    account: AccountFacts | None = None
    protected: tuple[str, ...] = ()
    """The account's live keywords and converting searches, which no negative may block."""
    audience: Audience | None = None
    bidder: BidderSettings | None = None

    @property
    def keywords(self) -> list[PlannedKeyword]:
        return [keyword for group in self.groups for keyword in group.keywords]

    @property
    def all_groups(self) -> list[AdGroup]:
        return list(self.groups)

    @property
    def all_keywords(self) -> list[PlannedKeyword]:
        return [keyword for group in self.all_groups for keyword in group.keywords]

    @property
    def wanted_keywords(self) -> list[PlannedKeyword]:
        """What the campaign is about: also those that the account already has."""
        return [keyword for keyword in self.all_keywords if keyword.left_out in (None, "in_account")]

    @property
    def location(self) -> Location:
        """The first of the places that the campaign targets."""
        return self.area.locations[0]

    @property
    def landing_page(self) -> str:
        """Where an ad for the whole campaign leads: the first page's address, unless that has been edited."""
        urls = [group.ad.final_url for group in self.all_groups]
        return self.pages.first_url if self.pages.first_url in urls else urls[0]

    @property
    def brand_campaign_name(self) -> str:
        parts = _NAME_ENDING.fullmatch(self.name)
        assert parts
        ending = f" - Brand{parts[2] or ''}"
        return parts[1][: max(CAMPAIGN_NAME_LENGTH - len(ending), 0)] + ending

    @property
    def conversion_value(self) -> float | None:
        return self.overrides.conversion_value or (self.conversions.value if self.conversions else None)

    @property
    def conversion_rate(self) -> float | None:
        if self.overrides.break_even and self.conversion_value:
            return self.overrides.break_even / self.conversion_value
        return self.overrides.conversion_rate or (self.conversions.rate if self.conversions else None)

    @property
    def break_even(self) -> float | None:
        """What a click is worth, if that is known."""
        value, rate = self.conversion_value, self.conversion_rate
        return self.overrides.break_even or (round(value * rate, 9) if value and rate else None)

    @property
    def bid_scale(self) -> float:
        return self.overrides.bid_scale or 1.0

    @property
    def bidding(self) -> Strategy:
        """The main campaign's strategy. A brand campaign always has manual bids."""
        own = self.overrides
        return own.bidding or ("conversions" if own.target_cpa else "value" if own.target_roas else "manual")

    @property
    def target_cpa(self) -> float | None:
        return self.overrides.target_cpa

    @property
    def target_roas(self) -> float | None:
        return self.overrides.target_roas

    @property
    def political_ads(self) -> Answer:
        return self.overrides.political_ads or "no"

    def running(self, name: str) -> RunningCampaign | None:
        """Find the campaign of this name, if the account has it already."""
        known = self.account.running if self.account else ()
        return next((campaign for campaign in known if normal(campaign.name) == normal(name)), None)

    def search_key(self, phrase: str) -> tuple[frozenset[str], ...]:
        """Give a key that is equal for close variants."""
        return _search_key(phrase, self.languages)


@dataclass(frozen=True)
class Campaign:
    """One campaign of the import files: the main one, or the brand's."""

    name: str
    budget: float
    bidding: Strategy
    groups: tuple[AdGroup, ...]
    running: RunningCampaign | None
    is_brand: bool = False

    def has(self, group: AdGroup) -> bool:
        """Say whether the account has this group already, so that a row for it would overwrite it."""
        return self.running is not None and normal(group.name) in map(normal, self.running.groups)


@dataclass(frozen=True, kw_only=True)
class Plan(Outline):
    """A campaign with its bids, ready to import. `groups` and `negatives` hold what the import files hold.

    >>> from clickworth import plan_campaign
    >>> plan = plan_campaign("examples/standing-desks.html", budget=40)
    >>> plan.currency, [campaign.budget for campaign in plan.campaigns]
    ('USD', [36.0, 4.0])
    >>> plan.to_frame().columns[:4]
    ['keyword', 'ad_group', 'intent', 'bid']
    """

    budget: float
    """A day, for all its campaigns together."""
    brand_budget: float = 0.0
    """The brand campaign's part of that, or 0 if there is only one campaign."""
    max_cpc: float
    forecast: Forecast
    left_out: tuple[AdGroup, ...] = ()
    """Keywords that the import files do not hold, each in its group, and groups without keywords."""
    lifted_negatives: tuple[Negative, ...] = ()
    """Those that are not imported, as they would block a wanted search. They return if it goes."""
    conflicts: dict[str, str] = field(default_factory=dict)
    """For each negative that blocks a wanted search, one such search."""

    @property
    def all_groups(self) -> list[AdGroup]:
        """The groups, with the keywords that are left out back in them."""
        aside = {group.name: group.keywords for group in self.left_out}
        groups = [
            replace(group, keywords=group.keywords + aside.pop(group.name, ())) for group in self.groups
        ]
        return groups + [group for group in self.left_out if group.name in aside]

    @property
    def campaigns(self) -> list[Campaign]:
        """The main campaign and the brand's, as far as the import files hold anything of them."""
        brand = tuple(group for group in self.groups if group.is_brand and self.brand_budget)
        main = tuple(group for group in self.groups if not (group.is_brand and self.brand_budget))
        main_budget, brand_name = round(self.budget - self.brand_budget, 6), self.brand_campaign_name
        both = (
            Campaign(self.name, main_budget, self.bidding, main, self.running(self.name)),
            Campaign(brand_name, self.brand_budget, "manual", brand, self.running(brand_name), is_brand=True),
        )
        return [
            campaign for campaign in both if campaign.groups or (campaign.running and not campaign.is_brand)
        ]

    @property
    def click_limit(self) -> float:
        """The most that a platform may bid while it maximises clicks."""
        return min(self.max_cpc, rounded_down(self.break_even or self.max_cpc, self.currency))

    @property
    def notes(self) -> tuple[str, ...]:
        """What to check before the campaign is enabled."""
        from clickworth.campaign.notes import notes_on

        return tuple(str(note.message) for note in notes_on(self))

    def outline(self) -> Outline:
        """Give the plan without what follows from its bids, to be edited and built again."""
        shared = {field.name: getattr(self, field.name) for field in fields(Outline)}
        negatives = self.negatives + self.lifted_negatives
        return replace(Outline(**shared), groups=tuple(self.all_groups), negatives=negatives)

    def to_frame(self) -> pl.DataFrame:
        """Make a table with a row per keyword."""
        campaigns = {group.name: campaign.name for campaign in self.campaigns for group in campaign.groups}
        rows = [
            {"keyword": k.text, "ad_group": group.name, "intent": k.intent, "bid": k.bid, "cpc": k.cpc}
            | {"low": k.low, "high": k.high, "currency": self.currency, "source": k.source}
            | {"volume": k.volume, "status": "paused" if k.paused else "enabled", "cannot_pay": k.cannot_pay}
            | {"limited_by": k.limited_by, "origin": k.origin, "score": k.score, "found_in": list(k.found_in)}
            | {"page": group.page, "final_url": group.ad.final_url, "campaign": campaigns[group.name]}
            for group in self.groups
            for k in group.keywords
        ]
        return pl.DataFrame(rows, schema=_COLUMNS)

    def to_json(self) -> str:
        """Write the plan out as the text of `plan.json`."""
        from clickworth.campaign.editing.document import plan_json

        return plan_json(self)


def map_keywords(outline: Outline, change: Callable[[PlannedKeyword], PlannedKeyword]) -> Outline:
    """Apply a change to every keyword of an outline."""
    groups = tuple(replace(group, keywords=tuple(map(change, group.keywords))) for group in outline.groups)
    return replace(outline, groups=groups)


@lru_cache(maxsize=50_000)
def _search_key(phrase: str, languages: tuple[str, ...]) -> tuple[frozenset[str], ...]:
    return tuple(close_variant(phrase, language) for language in languages)
