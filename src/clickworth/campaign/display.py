"""What a plan adds for display ads: an audience with its placements, and the bidder's settings."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from clickworth.campaign.export.bidder import check_bidder
from clickworth.campaign.options import PlanOptions
from clickworth.campaign.plan import Audience, Outline, Placement
from clickworth.pages import Page
from clickworth.platforms.display import users_csv

if TYPE_CHECKING:
    from clickworth.audience import AudienceIndex

_SIMILAR_PAGES = 1000


def with_audience(
    outline: Outline, index: "AudienceIndex", options: PlanOptions, page: Page | None
) -> Outline:
    """Find the landing page's audience. Without one `page`, the plan's own words stand for it."""
    from clickworth.audience.export import targets_for

    page = page or _as_a_page(outline)
    size = "5%" if options.audience_size is None else options.audience_size
    users = index.find(page, size=size, opt_out=() if options.opt_out is None else options.opt_out)
    targets, listed = targets_for(index, page), users_csv(users)
    similar = index.similar(page, top=_SIMILAR_PAGES, warn=False).drop_nulls("url")
    about = {row["url"].replace(" ", "%20"): row for row in similar.iter_rows(named=True)}
    audience = Audience(
        index=index.describe(),
        users=users.height,
        placements=tuple(
            Placement(url, about[url]["title"] or "", about[url]["visitors"], tuple(about[url]["terms"]))
            for url in targets.placements
            if url in about
        ),
        segment_keywords=targets.keywords,
        segment_urls=targets.urls,
        users_csv=listed,
        off_subject=not index.covers(page),
    )
    return replace(outline, audience=audience)


def with_bidder(outline: Outline, options: PlanOptions) -> Outline:
    """Take the bidder's settings and visitor model from the options, or else keep the plan's."""
    bidder = replace(options.bidder, saved_page=_saved_page(outline)) if options.bidder else outline.bidder
    if bidder is None:
        return outline
    given = options.visitor_model
    path = str(Path(given).resolve()) if isinstance(given, str | os.PathLike) else None
    model = path or bidder.visitor_model or (outline.bidder or bidder).visitor_model
    outline = replace(outline, bidder=replace(bidder, visitor_model=model))
    check_bidder(outline)
    return outline


def _saved_page(outline: Outline) -> str | None:
    page = next(group.page for group in outline.groups if group.ad.final_url == outline.landing_page)
    return str(Path(page).resolve()) if os.path.isfile(page) else None  # noqa: PTH113 - pathlib's can raise


def _as_a_page(outline: Outline) -> Page:
    title = next((group.name for group in outline.groups if group.keywords), outline.name)
    url, text = outline.landing_page, ".\n".join(keyword.text for keyword in outline.wanted_keywords)
    return Page(url, text, outline.languages[0], url, title=title)
