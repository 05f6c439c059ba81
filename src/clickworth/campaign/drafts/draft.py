"""A page's keywords and ad lines, as they were written and as the checker left them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from clickworth.campaign.offers.offer import Offer

Kind = Literal["keyword", "headline", "description", "callout"]
Writer = Literal["built-in", "file", "chat"]
LISTS = ("keywords", "headlines", "descriptions", "callouts")


@dataclass(frozen=True)
class Draft:
    """What a writer proposes for one page, best first. Nothing in it has been checked.

    >>> Draft(headlines=("Solid Oak Desks",)).keywords
    ()
    """

    keywords: tuple[str, ...] = ()
    headlines: tuple[str, ...] = ()
    descriptions: tuple[str, ...] = ()
    callouts: tuple[str, ...] = ()
    writer: Writer = "file"
    fallback: "Draft | None" = None
    """The built-in writer's draft, which fills what this one lacks."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Line:
    """A line that may run, and the page's own text that backs it."""

    text: str
    backing: tuple[str, ...] = ()
    writer: Writer = "built-in"


@dataclass(frozen=True)
class Dropped:
    """A keyword or a line that may not run, and why."""

    page: str
    kind: Kind
    text: str
    reason: str
    writer: Writer


@dataclass(frozen=True)
class CheckedDraft:
    """What may run of a page's draft, best first."""

    offer: "Offer"
    """The offer, with only the keywords that passed."""
    headlines: tuple[Line, ...] = ()
    descriptions: tuple[Line, ...] = ()
    callouts: tuple[Line, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    notes: tuple[str, ...] = ()
