"""The main job: from landing pages to a priced search campaign."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from clickworth.campaign.ads.writer import HeadlineScorer
from clickworth.campaign.assemble import assemble
from clickworth.campaign.budget.account import read_account
from clickworth.campaign.budget.conversions import NEEDS_BOTH, with_conversions
from clickworth.campaign.budget.price_sources import PlanPrices, load_prices
from clickworth.campaign.budget.pricing import Pricing
from clickworth.campaign.budget.recalculation import settled
from clickworth.campaign.chain import Chain, ExistingSource, IndexSource, VisitorSource
from clickworth.campaign.editing.existing import with_room_for
from clickworth.campaign.offers.final_url import checked_final_url
from clickworth.campaign.offers.reading import find_offers
from clickworth.campaign.options import Settings
from clickworth.campaign.plan import Basis, BidderSettings, Plan, SkippedPage
from clickworth.errors import ClickworthError
from clickworth.keywords.exclusions import listed
from clickworth.pages import PageInput
from clickworth.platforms.limits import MAX_KEYWORDS
from clickworth.prices import PriceModel
from clickworth.prices.exports import PriceSources
from clickworth.runtime import one_blas_thread

if TYPE_CHECKING:
    from clickworth.audience.lists import Listed
    from clickworth.campaign.offers.site import Site
    from clickworth.headlines import HeadlineModel

# By default a plan has this many keywords, or with a crawl this many for each page.
_KEYWORDS, _A_PAGE = 50, 8
_SKIPPED_KEPT = 1000


def plan_campaign(
    pages: PageInput,
    *,
    prices: PriceSources | PriceModel | PlanPrices | None = None,
    budget: float | None = None,
    final_url: str | None = None,
    location: str | None = None,
    microsoft_location_id: int | None = None,
    brand: str | None = None,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    max_keywords: int | None = None,
    max_cpc: float | None = None,
    bid_scale: float = 1.0,
    conversion_value: float | None = None,
    conversion_rate: float | None = None,
    currency: str | None = None,
    exchange_rate: float | None = None,
    headline_model: "str | os.PathLike[str] | HeadlineModel | None" = None,
    columns: Mapping[str, str] | None = None,
    crawl: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    existing: ExistingSource | None = None,
    visitor_model: "VisitorSource | None" = None,
    audience: "IndexSource | None" = None,
    audience_size: int | str | None = None,
    opt_out: "Listed" = None,
    bidder: BidderSettings | None = None,
) -> Plan:
    """Plan one campaign for the pages. Each argument is the `plan` command's option of the same name.

    `columns` names the headers of the price export's columns. A crawl tells `progress` the pages read and
    its limit.
    """
    settings = Settings(
        budget=budget,
        max_cpc=max_cpc,
        bid_scale=bid_scale,
        conversion_value=conversion_value,
        conversion_rate=conversion_rate,
        currency=currency,
        exchange_rate=exchange_rate,
        location=location,
        microsoft_location_id=microsoft_location_id,
        include=_phrases(include),
        exclude=_phrases(exclude),
        max_keywords=_KEYWORDS if max_keywords is None else max_keywords,
    )
    if visitor_model is None and (conversion_value is None) != (conversion_rate is None):
        raise ClickworthError(NEEDS_BOTH)
    address = None if final_url is None else checked_final_url(final_url)
    chain = Chain(existing, visitor_model, audience, audience_size, opt_out, bidder)
    loaded = load_prices(prices, currency=currency, exchange_rate=exchange_rate, columns=columns)
    if loaded.export is not None and loaded.export.currency_stated and currency is None:
        settings = replace(settings, currency=loaded.export.currency)  # even if it has no prices in it
    pricing = Pricing.of(loaded.model, settings)
    if chain.existing is not None:
        chain.existing.check_currency(pricing.currency)
    scorer = None if headline_model is None else _headline_scorer(headline_model)
    with one_blas_thread():
        site = None if crawl is None else _site(pages, crawl, progress, address)
        if site and max_keywords is None:
            settings = replace(
                settings, max_keywords=min(max(_KEYWORDS, _A_PAGE * len(site.pages)), MAX_KEYWORDS)
            )
        # What the account has is found as well, and takes no new keyword's place.
        roomy = replace(
            settings, max_keywords=min(settings.max_keywords + len(chain.existing or ()), MAX_KEYWORDS)
        )
        if site:
            offers, notes = find_offers(site.pages, None, site.brand if brand is None else brand, roomy)
            offers = list(map(site.placed, offers))
        else:
            offers, notes = find_offers(pages, address, brand, roomy)
        account = read_account(loaded.export, pricing, conversion_value, offers[0].page.language)
        plan = assemble(offers, pricing, roomy, account, scorer, site.repeated if site else None)
    basis = replace(plan.basis, price_files=loaded.files, notes=(*notes, *plan.basis.notes))
    plan = replace(plan, basis=_with_site(basis, site) if site else basis)
    plan = with_conversions(plan, chain.visitors, conversion_value, conversion_rate)
    if chain.existing is not None:
        plan = with_room_for(chain.existing.compared(plan), settings.max_keywords)
    only = replace(offers[0].page, url=offers[0].final_url) if len(offers) == 1 else None
    return settled(chain.with_display(plan, only))


def _site(
    pages: PageInput, limit: int, progress: Callable[[int, int], None] | None, live: str | None
) -> "Site":
    from clickworth.campaign.offers.site import read_site

    return read_site(pages, limit, progress, live)


def _with_site(basis: Basis, site: "Site") -> Basis:
    skipped = tuple(SkippedPage(page.url, page.reason, page.detail) for page in site.skipped[:_SKIPPED_KEPT])
    return replace(basis, notes=site.notes + basis.notes, skipped=skipped)


def _phrases(options: str | Sequence[str]) -> list[str]:
    return [
        phrase for text in ([options] if isinstance(options, str) else options) for phrase in listed(text)
    ]


def _headline_scorer(model: "str | os.PathLike[str] | HeadlineModel") -> HeadlineScorer:
    from clickworth.headlines import HeadlineModel

    loaded = model if isinstance(model, HeadlineModel) else HeadlineModel.load(Path(model))
    if loaded.is_shipped:
        raise ClickworthError(
            "The shipped headline model knows viral news, not ads. Make your own with `headlines fit`."
        )
    return lambda headlines: loaded.calibration.sharpness * loaded.score(headlines)
