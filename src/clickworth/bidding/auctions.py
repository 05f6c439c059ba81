"""A request on its way to an answer: each step of the decision fills in its part."""

from dataclasses import dataclass, field

from clickworth.bidding.campaigns import ActiveCampaign, Ad
from clickworth.bidding.eligibility import Terms
from clickworth.bidding.ledger.tallies import USUAL_EXP
from clickworth.bidding.openrtb.parsing import Parsed
from clickworth.bidding.openrtb.request import BidRequest, Imp
from clickworth.bidding.pricing.clickrates import Spot
from clickworth.bidding.reasons import Reason
from clickworth.bidding.store.base import DAY_SECONDS
from clickworth.config.bidding import Exchange

NETWORK_SECONDS = 0.010
"""The part of `tmax` that is left for the way there and back."""


@dataclass(slots=True)
class Worth:
    """What one campaign makes of one slot, factor by factor."""

    ad: Ad
    spot: Spot
    ways: list[Terms]
    click_rate: float = 0.0
    likeness: float | None = None
    """None for a known visitor, who is valued without the page."""
    in_audience: bool = False
    lift: float = 1.0
    value: float = 0.0
    """Per thousand impressions, in our currency."""
    shown: int = 0
    """How often this person has seen the campaign today."""


@dataclass(slots=True)
class Price:
    terms: Terms
    shading: int | None
    quoted: int
    least: int
    amount: int


@dataclass(slots=True)
class Offer:
    """It stands for as long as it has no `reason` not to."""

    imp: Imp
    campaign: ActiveCampaign
    reason: Reason | None = None
    worth: Worth | None = None
    pace: float | None = None
    price: Price | None = None
    place: int = 0
    """Its bid's place in the ledger's period."""

    @property
    def exp(self) -> int:
        """The seconds for which its bid stands: as long as the exchange may take to show the ad."""
        return min(self.imp.exp, DAY_SECONDS) if self.imp.exp > 0 else USUAL_EXP


@dataclass(slots=True, eq=False)
class Auction:
    parsed: Parsed
    exchange: Exchange
    arrived: float
    """On the steady timer."""
    currency: str = ""
    offers: list[Offer] = field(default_factory=list)
    restriction: str = ""
    ids: tuple[str, ...] = ()
    person: str = ""
    """A pseudonym; empty under a restriction or without any id."""
    visitor: str = ""
    """Our own id for the person, if the request leads to one."""
    is_held_out: bool = False
    bought: float | None = None
    """The time of the visitor's latest order."""
    unverified_events: int = 0
    """How many of the visitor's events came without the token."""
    visitor_ratio: float | None = None
    """A known visitor's chance of buying, over the average visitor's."""
    words: list[str] = field(default_factory=list)

    @property
    def request(self) -> BidRequest:
        return self.parsed.request

    def is_late(self, now: float) -> bool:
        return 0 < self.parsed.request.tmax / 1000 < now - self.arrived + NETWORK_SECONDS
