"""The files and models that the options name, opened first so that a mistake shows before a long crawl."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from clickworth.campaign.ads.composer import HeadlineScorer
from clickworth.campaign.editing.existing import Existing
from clickworth.campaign.export.bidder import check_bidder_settings
from clickworth.campaign.options import PlanOptions
from clickworth.errors import ClickworthError

if TYPE_CHECKING:
    from clickworth.audience import AudienceIndex
    from clickworth.headlines import HeadlineModel
    from clickworth.visitors import VisitorModel


@dataclass(frozen=True)
class Inputs:
    """Each is None unless its option was given."""

    existing: Existing | None
    visitors: "VisitorModel | None"
    index: "AudienceIndex | None"
    headline_scorer: HeadlineScorer | None


def open_inputs(options: PlanOptions, currency: str) -> Inputs:
    """Open what the options name, for a plan in this currency."""
    if options.bidder is not None:
        check_bidder_settings(options.bidder)
    return Inputs(
        None if options.existing is None else Existing.read(options.existing, currency),
        None if options.visitor_model is None else _visitor_model(options.visitor_model),
        None if options.audience is None else _index(options.audience),
        None if options.headline_model is None else _headline_scorer(options.headline_model),
    )


def _visitor_model(source: "str | os.PathLike[str] | VisitorModel") -> "VisitorModel":
    from clickworth.visitors import VisitorModel

    return source if isinstance(source, VisitorModel) else VisitorModel.load(Path(source))


def _index(source: "str | os.PathLike[str] | AudienceIndex") -> "AudienceIndex":
    from clickworth.audience import AudienceIndex

    return source if isinstance(source, AudienceIndex) else AudienceIndex.load(source)


def _headline_scorer(source: "str | os.PathLike[str] | HeadlineModel") -> HeadlineScorer:
    from clickworth.headlines import HeadlineModel

    model = source if isinstance(source, HeadlineModel) else HeadlineModel.load(Path(source))
    if model.is_shipped:
        raise ClickworthError(
            "The shipped headline model knows viral news, not ads. Fit one to your own tests."
        )
    return lambda headlines: model.calibration.sharpness * model.score(headlines)
