"""Value = click rate × conversion rate × lift × conversion value × (1 − margin), for a batch of auctions."""

from collections.abc import Sequence
from math import sqrt
from typing import TYPE_CHECKING

from clickworth.bidding.auctions import Auction, Worth
from clickworth.bidding.campaigns import ActiveCampaign
from clickworth.bidding.identity import identify
from clickworth.bidding.ledger.tickets import Signer
from clickworth.bidding.pricing.clickrates import RecentRates, click_rate
from clickworth.bidding.pricing.landing import Subject
from clickworth.bidding.pricing.likeness import Likeness, page_words
from clickworth.bidding.reasons import Reason
from clickworth.bidding.store import Kind, Store
from clickworth.bidding.store.base import DAY_SECONDS
from clickworth.holdout import Holdout

if TYPE_CHECKING:
    from clickworth.live import VisitorStore

LEAST_LIFT, MOST_LIFT = 0.5, 5.0
AUDIENCE_LIFT = 2.0
CONVINCING_EVENTS = 3
"""Anyone can send an event without the token. With fewer of them than this, a lift is cut in proportion."""
# Between these likenesses, a page's lift rises in a straight line.
_UNRELATED, _ON_TOPIC = 0.1, 0.55
_UNRELATED_LIFT, _ON_TOPIC_LIFT, _GUESSED_TOPIC_LIFT = 0.6, 2.0, 1.0


def shown_key(campaign: str, day: int, person: str) -> str:
    return f"{Kind.SHOWN} {campaign} {day} {person}"


def visitor_lift(ratio: float) -> float:
    """Much of a keen visitor's chance of buying owes nothing to an ad, so only its root counts."""
    return min(max(sqrt(ratio), LEAST_LIFT), MOST_LIFT)


def page_lift(likeness: float, subject: Subject) -> float:
    share = min(max((likeness - _UNRELATED) / (_ON_TOPIC - _UNRELATED), 0.0), 1.0)
    most = _ON_TOPIC_LIFT if subject.is_known else _GUESSED_TOPIC_LIFT
    return _UNRELATED_LIFT + share * (most - _UNRELATED_LIFT)


class Appraiser:
    """Asks each store and model once for a whole batch."""

    def __init__(
        self,
        campaigns: Sequence[ActiveCampaign],
        store: Store,
        visitors: "VisitorStore | None",
        signer: Signer,
        holdout: Holdout,
    ) -> None:
        self._campaigns, self._store, self._visitors, self._signer = campaigns, store, visitors, signer
        self._rates, self._holdout = RecentRates(), holdout
        self._follow_subjects()

    def appraise(self, auctions: Sequence[Auction], day: int, now: float, timer: float) -> None:
        """Fill in the `worth` of each offer that has one, and rule out the people who get no ads."""
        items = [(a, offer.campaign, offer.worth) for a in auctions for offer in a.offers if offer.worth]
        identify(auctions, self._visitors, self._signer, self._holdout)
        shown = self._count(items, day, timer)
        self._read_pages([auction for auction in auctions if auction.visitor_ratio is None])
        for (auction, campaign, worth), count in zip(items, shown, strict=True):
            settings = campaign.settings
            worth.shown, worth.click_rate = count, self._rates[worth.spot]
            per_click = settings.conversion_rate * settings.conversion_value * (1 - settings.margin)
            plain = 1000 * worth.click_rate * per_click
            worth.lift = min(self._lift(auction, campaign, worth), 1 / settings.conversion_rate)
            if 0 < auction.unverified_events < CONVINCING_EVENTS:
                room = max(min(settings.max_cpm / plain, MOST_LIFT) - 1, 0)
                worth.lift = min(worth.lift, 1 + room * auction.unverified_events / CONVINCING_EVENTS)
            worth.value = plain * worth.lift
        for auction in auctions:
            for offer in auction.offers:
                offer.reason = offer.reason or self._exclusion(auction, offer.campaign, now)

    def _exclusion(self, auction: Auction, campaign: ActiveCampaign, now: float) -> Reason | None:
        # Someone known only from the audience's list is in the control group by the id that stands there.
        listed = () if auction.visitor else campaign.audience.intersection(auction.ids)
        if auction.is_held_out or any(map(self._holdout.holds, listed)):
            return Reason.HOLDOUT
        days = campaign.settings.skip_buyers_days
        return Reason.BUYER if auction.bought and days and now - auction.bought < days * DAY_SECONDS else None

    def _count(
        self, items: Sequence[tuple[Auction, ActiveCampaign, Worth]], day: int, now: float
    ) -> list[int]:
        """Bring the click rates up to date, and return how often each item's person has seen its campaign."""
        spots = self._rates.missing((worth.spot for _, _, worth in items), now)
        shown = [a.person and shown_key(campaign.id, day, a.person) for a, campaign, _ in items]
        keys = {key for spot in spots for key in spot.levels()}.union(filter(None, shown))
        counts = self._store.numbers(list(keys)) if keys else {}
        for spot in spots:
            self._rates[spot] = click_rate(spot, counts)
        return [counts.get(key, 0) for key in shown]

    def _read_pages(self, auctions: Sequence[Auction]) -> None:
        if self._subjects != [campaign.landing.subject for campaign in self._campaigns]:
            self._follow_subjects()
        for auction in auctions:
            auction.words = page_words(auction.request.place)
        self.likeness.prepare({word for auction in auctions for word in auction.words})

    def _follow_subjects(self) -> None:
        self._subjects = [campaign.landing.subject for campaign in self._campaigns]
        self.likeness = Likeness([subject.vector for subject in self._subjects])

    def _lift(self, auction: Auction, campaign: ActiveCampaign, worth: Worth) -> float:
        if auction.visitor_ratio is not None:
            return visitor_lift(auction.visitor_ratio)
        worth.likeness = self.likeness.score(auction.words, campaign.number)
        worth.in_audience = not campaign.audience.isdisjoint(auction.ids)
        lift = page_lift(worth.likeness, self._subjects[campaign.number])
        return lift * AUDIENCE_LIFT if worth.in_audience else lift
