"""The options of `review`, declared once for the command, the library and the web page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from clickworth.errors import ClickworthError, Message
from clickworth.options import check_options, option, options_of

if TYPE_CHECKING:
    from clickworth.pages import PageInput

_HIGHEST_ROAS, _LONGEST_LAG = 50, 90


@dataclass(frozen=True, kw_only=True)
class ReviewOptions:
    """What the advertiser asks of a review. An option that is None is left to the review.

    >>> ReviewOptions(target_roas=400)
    Traceback (most recent call last):
    clickworth.errors.ClickworthError: `target_roas` is a multiple of the spend. For 400%, give 4.
    """

    # fmt: off
    target_cpa: float | None = option(
        "Goal", "amount", "N", "Target CPA", "What a conversion may cost. Default: the account's average.")
    target_roas: float | None = option(
        "Goal", "amount", "N", "Target ROAS", "The return on spend that you need: 4 is 400%.")
    conversion_lag: float | None = option(
        "Goal", "amount", "DAYS", "Conversion lag",
        "The days within which nearly all conversions follow their click. Default: 7.", may_be_zero=True)
    page: "PageInput | None" = option(
        "Account", "files", "PAGE", "Landing pages", "A page of yours, to show what you sell.")
    currency: str | None = option(
        "Account", "text", "CODE", "Currency", "The account's, such as EUR, if the reports do not state it.")
    # fmt: on

    columns: Mapping[str, str] | None = None
    """The reports' own headers, by the columns' names."""

    def __post_init__(self) -> None:
        check_options(self, OPTIONS)
        if self.target_cpa and self.target_roas:
            raise ClickworthError(Message("Give {@target_cpa} or {@target_roas}, not both."))
        if self.target_roas and self.target_roas >= _HIGHEST_ROAS:
            template = "{@target_roas} is a multiple of the spend. For {value:g}%, give {multiple:g}."
            raise ClickworthError(Message(template, value=self.target_roas, multiple=self.target_roas / 100))
        if self.conversion_lag and self.conversion_lag > _LONGEST_LAG:
            raise ClickworthError(Message("{@conversion_lag} is at most {most} days.", most=_LONGEST_LAG))


OPTIONS = options_of(ReviewOptions)
