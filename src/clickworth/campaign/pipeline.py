"""The main job: from landing pages to a search campaign, stage by stage.

read -> draft -> check -> price -> group -> bid. The last stage, export, is `export.folder.write_plan`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clickworth.campaign.ads.assets import choose_assets
from clickworth.campaign.budget.account import read_account
from clickworth.campaign.budget.conversions import modelled_conversions
from clickworth.campaign.budget.pricing import Pricing, load_prices, price_new_keywords
from clickworth.campaign.build import build_plan
from clickworth.campaign.display import with_audience, with_bidder
from clickworth.campaign.drafts.checker import check_draft
from clickworth.campaign.drafts.writing import write_drafts
from clickworth.campaign.editing.checks import check, tidy
from clickworth.campaign.editing.edits import with_options
from clickworth.campaign.editing.existing import with_room_for
from clickworth.campaign.editing.replay import with_edits_of
from clickworth.campaign.grouping import campaign_name, group_by_page, price_keywords
from clickworth.campaign.inputs import Inputs, open_inputs
from clickworth.campaign.notes import notes_on_pages
from clickworth.campaign.offers.final_url import checked_final_url
from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.offers.reading import find_offers
from clickworth.campaign.options import KeywordSettings, PlanOptions, phrases
from clickworth.campaign.plan import Outline, PageFacts, Plan, SkippedPage
from clickworth.campaign.targeting.area import choose_area
from clickworth.campaign.targeting.negatives import choose_negatives
from clickworth.campaign.targeting.selection import select
from clickworth.options import several, with_keywords_of
from clickworth.pages import Page, PageInput
from clickworth.platforms.limits import MAX_KEYWORDS
from clickworth.runtime import one_blas_thread

# By default a plan has this many keywords, or with a crawl this many for each page.
_KEYWORDS, _KEYWORDS_A_PAGE = 50, 8
_SKIPPED_KEPT = 1000


@with_keywords_of(PlanOptions)
def plan_campaign(pages: PageInput, options: PlanOptions) -> Plan:
    """Plan a search campaign for the pages. Each field of `PlanOptions` is a keyword argument.

    >>> plan = plan_campaign("examples/standing-desks.html", budget=40, location="Canada", target_cpa=25)
    >>> plan.location.name, plan.bidding
    ('Canada', 'conversions')
    """
    prices = load_prices(
        options.prices,
        currency=options.currency,
        exchange_rate=options.exchange_rate,
        columns=options.columns,
    )
    return plan_pages(pages, options, Pricing.of(prices, options.currency, options.exchange_rate))


@one_blas_thread()
def plan_pages(
    pages: PageInput, options: PlanOptions, pricing: Pricing, earlier: Outline | None = None
) -> Plan:
    """Run every stage. The edits of an `earlier` plan are made again before the bids are set."""
    inputs = open_inputs(options, pricing.currency)

    # Read
    landing = _read(pages, options, spare=len(inputs.existing or ()))
    area = choose_area(
        landing.offers, several(options.location), options.microsoft_location_id, landing.is_site
    )

    # Draft
    drafts = write_drafts(
        landing.offers,
        draft=options.draft,
        chat_model=options.chat_model,
        chat_url=options.chat_url,
        progress=options.progress,
    )

    # Check
    checked = [check_draft(draft, offer) for draft, offer in zip(drafts, landing.offers, strict=True)]
    offers = [draft.offer for draft in checked]

    # Price
    account = read_account(pricing, options.conversion_value, offers[0].page.language)
    chosen = select(offers, landing.settings, account)
    keywords = price_keywords(chosen, area, landing.settings, pricing)

    # Group
    grouped = group_by_page(checked, keywords, inputs.headline_scorer)
    negatives, suggested = choose_negatives(
        offers, grouped.groups, landing.settings, account, landing.repeated
    )
    callouts = [line.text for line in checked[0].callouts]
    outline = Outline(
        name=campaign_name(offers[0], grouped.groups, landing.is_site, pricing.currency),
        currency=pricing.currency,
        languages=tuple(dict.fromkeys(candidate.offer.page.language for candidate in chosen)),
        area=area,
        groups=grouped.groups,
        negatives=negatives,
        suggested_negatives=suggested,
        assets=choose_assets(offers, area.locations[0].country, callouts),
        prices=pricing.source,
        pages=PageFacts(
            brand=offers[0].brand,
            first_url=offers[0].final_url,
            notes=(*landing.notes, *notes_on_pages(checked)),
            skipped=landing.skipped,
            without_group=grouped.without_group,
            lines=grouped.lines + checked[0].callouts,
            dropped=tuple(dropped for draft in checked for dropped in draft.dropped),
        ),
        search_terms=account.advice,
        protected=account.protected,
    )
    if earlier:
        outline = price_new_keywords(with_edits_of(earlier, outline), pricing)

    # Bid
    outline = with_inputs(outline, options, inputs, landing.only_page)
    return build_plan(with_room_for(outline, landing.max_keywords))


def with_inputs(outline: Outline, options: PlanOptions, inputs: Inputs, page: Page | None = None) -> Outline:
    """Apply what needs no pages: the advertiser's settings, account, visitor model, audience and bidder."""
    outline = with_options(outline, options)
    if inputs.visitors:
        outline = replace(outline, conversions=modelled_conversions(inputs.visitors, outline))
    if inputs.existing is not None:
        outline = inputs.existing.compared(outline)
    outline = tidy(outline)
    check(outline)
    if inputs.index:
        outline = with_audience(outline, inputs.index, options, page)
    return with_bidder(outline, options)


@dataclass(frozen=True)
class _LandingPages:
    """What the read stage gives."""

    offers: Sequence[Offer]
    max_keywords: int
    settings: KeywordSettings
    """With room for the keywords that the account has as well, which take no new keyword's place."""
    notes: Sequence[str]
    is_site: bool = False
    repeated: str = ""
    """The text that was taken out of a site's pages, as they all have it."""
    skipped: tuple[SkippedPage, ...] = ()

    @property
    def only_page(self) -> Page | None:
        first, *others = self.offers
        return None if others else replace(first.page, url=first.final_url)


def _read(pages: PageInput, options: PlanOptions, spare: int) -> _LandingPages:
    address = None if options.final_url is None else checked_final_url(options.final_url)

    def settings(most: int) -> KeywordSettings:
        return KeywordSettings(
            phrases(options.include), phrases(options.exclude), min(most + spare, MAX_KEYWORDS)
        )

    if options.crawl is None:
        most = options.max_keywords or _KEYWORDS
        offers, notes = find_offers(pages, address, options.brand, settings(most))
        return _LandingPages(offers, most, settings(most), notes)

    from clickworth.campaign.offers.site import read_site

    site = read_site(pages, options.crawl, options.progress, address)
    most = options.max_keywords or min(max(_KEYWORDS, _KEYWORDS_A_PAGE * len(site.pages)), MAX_KEYWORDS)
    brand = site.brand if options.brand is None else options.brand
    offers, notes = find_offers(site.pages, None, brand, settings(most))
    skipped = tuple(SkippedPage(page.url, page.reason, page.detail) for page in site.skipped[:_SKIPPED_KEPT])
    placed = list(map(site.placed, offers))
    return _LandingPages(placed, most, settings(most), (*site.notes, *notes), True, site.repeated, skipped)
