"""What the other parts add to a plan: an account, a visitor model, an audience and the bidder."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from clickworth.campaign.editing.existing import Existing
from clickworth.campaign.export.bidder import check_bidder, check_bidder_options
from clickworth.campaign.plan import Audience, BidderSettings, Placement, Plan
from clickworth.errors import ClickworthError
from clickworth.pages import Page
from clickworth.platforms.account_file import read_existing
from clickworth.platforms.display import users_csv
from clickworth.tables import TableSource

if TYPE_CHECKING:
    from clickworth.audience import AudienceIndex
    from clickworth.audience.lists import Listed
    from clickworth.visitors import VisitorModel

ExistingSource: TypeAlias = TableSource | Sequence[TableSource]
IndexSource: TypeAlias = "str | os.PathLike[str] | AudienceIndex"
VisitorSource: TypeAlias = "str | os.PathLike[str] | VisitorModel"
_SIMILAR_PAGES = 1000


class Chain:
    """Everything is opened at once, so that a mistake shows before a long crawl and not after it."""

    def __init__(
        self,
        existing: ExistingSource | None,
        visitor_model: "VisitorSource | None",
        audience: "IndexSource | None",
        audience_size: int | str | None,
        opt_out: "Listed",
        bidder: BidderSettings | None,
    ) -> None:
        if audience is None and (audience_size is not None or opt_out is not None):
            raise ClickworthError("--audience-size and --opt-out need an index, given with --audience.")
        if bidder is not None:
            check_bidder_options(bidder)
        self._model_path = (
            str(Path(visitor_model).resolve()) if isinstance(visitor_model, str | os.PathLike) else None
        )
        self.existing = None if existing is None else Existing(read_existing(_tables(existing)))
        self.visitors = None if visitor_model is None else _visitor_model(visitor_model)
        self._index = None if audience is None else _index(audience)
        self._bidder = bidder
        self._size, self._opt_out = "5%" if audience_size is None else audience_size, opt_out

    def with_display(self, plan: Plan, page: Page | None) -> Plan:
        """With the audience and the bidder. Without one landing `page`, the plan's own words stand for it."""
        if self._index is not None:
            plan = replace(plan, audience=self._audience(self._index, page or _as_a_page(plan)))
        bidder = replace(self._bidder, saved_page=_saved_page(plan)) if self._bidder else plan.bidder
        if bidder:
            model = self._model_path or bidder.visitor_model or (plan.bidder or bidder).visitor_model
            plan = replace(plan, bidder=replace(bidder, visitor_model=model))
            check_bidder(plan)
        return plan

    def _audience(self, index: "AudienceIndex", page: Page) -> Audience:
        from clickworth.audience.export import targets_for

        users = index.find(page, size=self._size, opt_out=() if self._opt_out is None else self._opt_out)
        targets, listed = targets_for(index, page), users_csv(users)
        if not index.covers(page):
            return Audience(index.describe(), users.height, (), targets.keywords, (), listed, True)
        similar = index.similar(page, top=_SIMILAR_PAGES, warn=False).drop_nulls("url")
        about = {row["url"].replace(" ", "%20"): row for row in similar.iter_rows(named=True)}
        return Audience(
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
        )


def _tables(existing: ExistingSource) -> Sequence[TableSource]:
    is_several = isinstance(existing, list | tuple) and existing and not isinstance(existing[0], Mapping)
    return existing if is_several else [existing]  # type: ignore[return-value, list-item]


def _visitor_model(source: "VisitorSource") -> "VisitorModel":
    from clickworth.visitors import VisitorModel

    return source if isinstance(source, VisitorModel) else VisitorModel.load(Path(source))


def _index(source: "IndexSource") -> "AudienceIndex":
    from clickworth.audience import AudienceIndex

    return source if isinstance(source, AudienceIndex) else AudienceIndex.load(source)


def _saved_page(plan: Plan) -> str | None:
    page = next(group.page for group in plan.all_groups if group.ad.final_url == plan.landing_page)
    return str(Path(page).resolve()) if os.path.isfile(page) else None  # noqa: PTH113 - pathlib's can raise


def _as_a_page(plan: Plan) -> Page:
    title = next(group.name for group in plan.all_groups if group.keywords)
    url, text = plan.landing_page, ".\n".join(keyword.text for keyword in plan.wanted_keywords)
    return Page(url, text, plan.languages[0], url, title=title)
