"""What a keyword, a headline and a visitor are worth. Names load on first use, so importing is instant."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clickworth.audience import AudienceIndex as AudienceIndex
    from clickworth.bidding import Bidder as Bidder
    from clickworth.bidding.replay import replay_auctions as replay_auctions
    from clickworth.campaign.editing.edits import Edit as Edit
    from clickworth.campaign.editing.saved import edit_plan as edit_plan
    from clickworth.campaign.editing.saved import read_plan as read_plan
    from clickworth.campaign.editing.saved import revise_plan as revise_plan
    from clickworth.campaign.export.folder import write_plan as write_plan
    from clickworth.campaign.options import BidderSettings as BidderSettings
    from clickworth.campaign.pipeline import plan_campaign as plan_campaign
    from clickworth.campaign.plan import Ad as Ad
    from clickworth.campaign.plan import Negative as Negative
    from clickworth.campaign.plan import Plan as Plan
    from clickworth.config import read_config as read_config
    from clickworth.errors import ClickworthError as ClickworthError
    from clickworth.headlines import HeadlineModel as HeadlineModel
    from clickworth.headlines import read_out as read_out
    from clickworth.keywords import Keyword as Keyword
    from clickworth.keywords import extract_keywords as extract_keywords
    from clickworth.keywords.batch import keyword_table as keyword_table
    from clickworth.keywords.comparison import evaluate_keywords as evaluate_keywords
    from clickworth.live import VisitorStore as VisitorStore
    from clickworth.model import Model as Model
    from clickworth.pages import Page as Page
    from clickworth.pages import read_page as read_page
    from clickworth.pages import read_pages as read_pages
    from clickworth.prices import PriceModel as PriceModel
    from clickworth.prices import read_prices as read_prices
    from clickworth.review.files import write_review as write_review
    from clickworth.review.pipeline import review_account as review_account
    from clickworth.visitors import VisitorModel as VisitorModel
    from clickworth.visitors.activation.conversions import offline_conversions as offline_conversions
    from clickworth.visitors.activation.lift import measure_lift as measure_lift
    from clickworth.visitors.activation.lists import export_customers as export_customers

    __version__: str
    _MODELS: tuple[type[Model], ...] = (PriceModel, HeadlineModel, VisitorModel)  # mypy checks their verbs

_HOMES = {
    "Ad": "campaign.plan",
    "AudienceIndex": "audience",
    "Bidder": "bidding",
    "BidderSettings": "campaign.options",
    "ClickworthError": "errors",
    "Edit": "campaign.editing.edits",
    "HeadlineModel": "headlines",
    "Model": "model",
    "Keyword": "keywords",
    "Negative": "campaign.plan",
    "Page": "pages",
    "Plan": "campaign.plan",
    "PriceModel": "prices",
    "VisitorModel": "visitors",
    "VisitorStore": "live",
    "edit_plan": "campaign.editing.saved",
    "evaluate_keywords": "keywords.comparison",
    "export_customers": "visitors.activation.lists",
    "extract_keywords": "keywords",
    "keyword_table": "keywords.batch",
    "measure_lift": "visitors.activation.lift",
    "offline_conversions": "visitors.activation.conversions",
    "plan_campaign": "campaign.pipeline",
    "read_config": "config",
    "read_out": "headlines",
    "read_page": "pages",
    "read_pages": "pages",
    "read_plan": "campaign.editing.saved",
    "read_prices": "prices",
    "review_account": "review.pipeline",
    "revise_plan": "campaign.editing.saved",
    "replay_auctions": "bidding.replay",
    "write_plan": "campaign.export.folder",
    "write_review": "review.files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("clickworth")
    if name not in _HOMES:
        raise AttributeError(f"module 'clickworth' has no attribute {name!r}")
    return getattr(import_module(f"clickworth.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
