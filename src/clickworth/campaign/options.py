"""The options of `plan`, declared once.

The command's flags, the keyword arguments of `plan_campaign`, the web form and the JSON API are all made from
`PlanOptions`. This module imports nothing heavy, as every command loads it on start-up.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from clickworth.errors import ClickworthError, Message
from clickworth.options import Option, check_options, option, options_of, several

if TYPE_CHECKING:
    from clickworth.audience import AudienceIndex
    from clickworth.audience.lists import Listed
    from clickworth.campaign.budget.pricing import PlanPrices
    from clickworth.campaign.drafts.draft import Draft
    from clickworth.headlines import HeadlineModel
    from clickworth.pages import PageInput
    from clickworth.prices import PriceModel
    from clickworth.prices.exports import PriceSources
    from clickworth.tables import TableSource
    from clickworth.visitors import VisitorModel

Strategy = Literal["manual", "clicks", "conversions", "value"]
Answer = Literal["no", "yes"]
_HIGHEST_ROAS = 50


@dataclass(frozen=True)
class BidderSettings:
    """What the bidder's configuration needs and no plan can know.

    >>> BidderSettings(10, ("300x250=https://example.com/banner.png",), "https://ads.example.com").budget
    10
    """

    budget: float
    """A day, as well as the search campaign's."""
    creatives: tuple[str, ...]
    public_url: str
    max_cpm: float | None = None
    visitor_model: str | None = None
    saved_page: str | None = None
    """The landing page as a file, if it was planned from one. Then the bidder need not fetch it."""


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """What the advertiser asks of a plan. An option that is None or empty is left to the plan.

    >>> PlanOptions(budget=-5)
    Traceback (most recent call last):
    clickworth.errors.ClickworthError: `budget` must be a number above 0, not -5.
    """

    # fmt: off
    crawl: int | None = option(
        "Sources", "count", "N", "Pages to plan", "Plan up to this many pages of the site.")
    prices: "PriceSources | PriceModel | PlanPrices | None" = option(
        "Sources", "files", "TABLE", "Price export",
        "Your keyword or search-term export, or a price model. Far more accurate than the shipped prices.")
    existing: "TableSource | Sequence[TableSource] | None" = option(
        "Sources", "files", "TABLE", "Your account",
        "An export of the keywords that you already run. The plan then proposes only what is new.")

    final_url: str | None = option(
        "Campaign", "text", "URL", "Ad address",
        "Where the ads lead, if not to the page's own address, or the live address of a crawled copy.")
    location: str | Sequence[str] | None = option(
        "Campaign", "texts", "PLACE", "Locations",
        "A town, region, postcode, country, or '15 miles around Norman, Oklahoma'. Default: from the page.")
    microsoft_location_id: int | None = option(
        "Campaign", "count", "N", "Microsoft location number", "Microsoft's own number for that one place.")
    brand: str | None = option(
        "Campaign", "text", "NAME", "Brand", "Your brand, if not the one on the page.")
    political_ads: Answer | None = option(
        "Campaign", "choice", "no|yes", "EU political ads",
        "Whether the campaign has political ads in the EU. Default: no.", choices=get_args(Answer))

    include: str | Sequence[str] | None = option(
        "Keywords", "texts", "PHRASE", "Always bid on", "A phrase to bid on.")
    exclude: str | Sequence[str] | None = option(
        "Keywords", "texts", "PHRASE", "Never bid on", "A phrase to rule out. It also becomes a negative.")
    block_anyway: str | Sequence[str] | None = option(
        "Keywords", "texts", "NEGATIVE", "Block anyway",
        "A negative to import although it blocks a keyword or a converting search of your account.")
    max_keywords: int | None = option(
        "Keywords", "count", "N", "Most keywords", "In the whole plan. Default: 50, or 8 a crawled page.")

    draft: "str | os.PathLike[str] | Draft | None" = option(
        "Ads", "file", "FILE", "Your draft",
        "JSON with lists of keywords, headlines, descriptions and callouts, to be checked against the page.")
    chat_model: str | None = option(
        "Ads", "text", "NAME", "Chat model",
        "Ask this model for the draft. The page's text is sent to it.")
    chat_url: str | None = option(
        "Ads", "text", "URL", "Chat server",
        "Its OpenAI-compatible server. A key is read from CLICKWORTH_CHAT_KEY.")
    headline_model: "str | os.PathLike[str] | HeadlineModel | None" = option(
        "Ads", "model", "MODEL", "Headline model", "Your own model, to help pick headlines.", on_web=False)

    budget: float | None = option(
        "Money", "amount", "N", "Daily budget", "A day, in all. Default: about ten clicks.")
    brand_budget: float | None = option(
        "Money", "amount", "N", "Brand budget",
        "The brand campaign's part of the budget. Default: a tenth. With 0, there is only one campaign.",
        may_be_zero=True)
    conversion_value: float | None = option(
        "Money", "amount", "N", "Conversion value",
        "What you earn on a sale or a lead.")
    conversion_rate: float | None = option(
        "Money", "share", "N", "Conversion rate",
        "The share of clicks that convert. With the value, it keeps bids below break-even.")
    visitor_model: "str | os.PathLike[str] | VisitorModel | None" = option(
        "Money", "model", "MODEL", "Visitor scores",
        "Supplies the conversion rate and value that you do not.")
    currency: str | None = option(
        "Money", "text", "CODE", "Currency", "Your ad account's, such as EUR. Needs your prices or a rate.")
    exchange_rate: float | None = option(
        "Money", "amount", "N", "Exchange rate",
        "Units of that currency to one of the prices'.")

    bidding: Strategy | None = option(
        "Bidding", "choice", "STRATEGY", "Bid strategy",
        "manual (the default), or let the platform maximise clicks, conversions or their value.",
        choices=get_args(Strategy))
    target_cpa: float | None = option(
        "Bidding", "amount", "N", "Target CPA", "Maximise conversions, at about this cost each.")
    target_roas: float | None = option(
        "Bidding", "amount", "N", "Target ROAS", "Maximise their value, at this return on spend: 4 is 400%.")
    max_cpc: float | None = option(
        "Bidding", "amount", "N", "Highest bid",
        "Default: 3 times the median, at most 1/4 of the budget.")
    bid_scale: float | None = option(
        "Bidding", "amount", "N", "Bid multiplier", "Bid this many times the likely price. Default: 1.")

    audience: "str | os.PathLike[str] | AudienceIndex | None" = option(
        "Display", "model", "INDEX", "Audience index", "Adds placements and an audience.")
    audience_size: int | str | None = option(
        "Display", "text", "N", "Audience size", "A count, or a share. Default: 5%.")
    opt_out: "Listed" = option("Display", "files", "TABLE", "Opt-outs", "Users to leave out of the audience.")
    # fmt: on

    bidder: BidderSettings | None = None
    """Write the bidder's configuration too. The command makes this from `BIDDER_OPTIONS`."""
    columns: Mapping[str, str] | None = None
    """The headers of the price export's columns, by the columns' names."""
    progress: Callable[[int, int], None] | None = None
    """A crawl tells it how many pages are read, and the limit."""

    def __post_init__(self) -> None:
        check_options(self, OPTIONS)
        check_target_roas(self.target_roas)
        if problem := next(self._problems(), None):
            raise ClickworthError(problem)

    def _problems(self) -> Iterator[Message]:
        from clickworth.platforms.limits import MAX_KEYWORDS, keyword_problem

        if self.exchange_rate is not None and self.currency is None:
            yield Message("{@exchange_rate} needs {@currency}, to say what it converts to.")
        if self.max_keywords is not None and not 1 <= self.max_keywords <= MAX_KEYWORDS:
            yield Message("{@max_keywords} must be between 1 and {most:,}.", most=MAX_KEYWORDS)
        if len(included := phrases(self.include)) > (most := self.max_keywords or MAX_KEYWORDS):
            yield Message("{@include} names more than {@max_keywords} ({most}) allows.", most=most)
        for phrase in included:
            if problem := keyword_problem(phrase):
                yield Message("Cannot include {phrase!r}: {problem}.", phrase=phrase, problem=problem)
        if self.audience is None and (self.audience_size is not None or self.opt_out is not None):
            yield Message("{@audience_size} and {@opt_out} need an index, given with {@audience}.")


@dataclass(frozen=True, kw_only=True)
class RevisionOptions(PlanOptions):
    """What may be asked of a saved plan."""

    pages: "PageInput | None" = None
    """Plan these pages afresh, and make the saved plan's edits again."""


OPTIONS = options_of(PlanOptions)
NEED_PAGES = (
    "crawl", "final_url", "brand", "include", "exclude", "max_keywords", "draft", "chat_model", "chat_url",
    "headline_model", "exchange_rate",
)  # fmt: skip
"""The options that shape a plan as it is made from pages, and so cannot be applied to a saved plan alone."""
BIDDER_OPTIONS = {
    "bidder_budget": Option("Display", "amount", "N", "", "Write bidder.toml, to spend this a day as well."),
    "creative": Option("Display", "texts", "WxH=URL", "", "Your banner."),
    "public_url": Option("Display", "text", "URL", "", "Where exchanges reach your server."),
    "max_cpm": Option(
        "Display", "amount", "N", "", "The most for 1,000 impressions. Default: a click's worth."
    ),
}
"""The first four fields of `BidderSettings`, as the command names them."""


@dataclass(frozen=True)
class KeywordSettings:
    """Which keywords to choose, and how many."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    max_keywords: int = 50


def phrases(texts: str | Sequence[str] | None) -> list[str]:
    """Give the phrases of an option that may be repeated, or list them with commas."""
    from clickworth.keywords.exclusions import listed

    return [phrase for text in several(texts) for phrase in listed(text)]


def check_target_roas(target: float | None) -> None:
    """Refuse a percentage, which would stop the campaign from bidding at all."""
    if target is not None and target >= _HIGHEST_ROAS:
        template = "{@target_roas} is a multiple of the spend. For {value:g}%, give {share:g}."
        raise ClickworthError(Message(template, value=target, share=target / 100))
