"""From requests to the bids that they deserve: who may bid, what it is worth, the price, and who goes."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from random import Random

from clickworth.bidding import eligibility
from clickworth.bidding.auctions import Auction, Offer, Price, Worth
from clickworth.bidding.campaigns import ActiveCampaign
from clickworth.bidding.eligibility import Pricing, Terms
from clickworth.bidding.ledger.days import Day
from clickworth.bidding.ledger.reservations import Account, Ledger
from clickworth.bidding.money import at_least, at_most, rates_of
from clickworth.bidding.openrtb import profiles
from clickworth.bidding.openrtb.request import Imp
from clickworth.bidding.pricing.clickrates import Spot, site_number, slot_name
from clickworth.bidding.pricing.pacing import Pacer
from clickworth.bidding.pricing.shading import Shader
from clickworth.bidding.pricing.traffic import Forecast
from clickworth.bidding.pricing.valuation import Appraiser
from clickworth.bidding.reasons import Reason
from clickworth.bidding.store import Store
from clickworth.config import Config

LEAST_CPM = 0.001
# The first of the day's money is not paced, so that a handful of bids cannot move the prices: this share of
# the budget or, if that is more, this many impressions at max_cpm.
_UNPACED_PERCENT, _UNPACED_IMPRESSIONS = 1, 25
# The pace while this much is spent is the next day's first. Before, it is still being found, and after, it
# follows the last of the money.
_STEADY_PERCENT = range(20, 60)
# From here on, a bid that does not fit is put down to the budget and not to the holds.
_SPENT_PERCENT = 95


class Decider:
    """Turns each auction's offers into prices or reasons for no bid. It writes nothing to the store."""

    def __init__(
        self,
        config: Config,
        campaigns: Sequence[ActiveCampaign],
        appraiser: Appraiser,
        ledger: Ledger,
        store: Store,
    ) -> None:
        self._store, self._pacing = store, dict[ActiveCampaign, tuple[Forecast, Pacer]]()
        self._campaigns, self._appraiser, self._ledger = campaigns, appraiser, ledger
        self._currency, self._rates = config.currency.upper(), rates_of(config)
        self._random = Random(0)
        self.paces: dict[tuple[str, int], float] = {}
        """Steady paces by campaign and day, for the bidder to save."""
        self.shaders: defaultdict[str, Shader] = defaultdict(Shader)

    def admit(self, auction: Auction, timer: float) -> bool:
        """Give it an offer for each slot and campaign. False if none of them stands."""
        request, refusal, stands = auction.request, self._refusal(auction, timer), False
        for campaign in self._campaigns:
            reason = refusal or eligibility.campaign_refusal(request, campaign)
            for imp in request.imp:
                offer = Offer(imp, campaign, reason) if reason else self._offer(auction, imp, campaign)
                auction.offers.append(offer)
                stands |= offer.reason is None
        return stands

    def decide(self, auctions: Sequence[Auction], day: Day, now: float, timer: float) -> dict[str, Account]:
        """Leave one priced offer standing at most for each slot. Returns the accounts of their campaigns."""
        campaigns = {offer.campaign for auction in auctions for offer in auction.offers if offer.worth}
        self._appraiser.appraise(auctions, day.number, now, timer)
        accounts, paces, room = {}, {}, {}
        for campaign in campaigns:
            forecast, pacer = self._pacing_of(campaign, day)
            account = self._ledger.account(campaign.id, day.number, campaign.budget)
            accounts[campaign.id], room[campaign], account.is_short = account, account.free, False
            paces[campaign] = _pace(campaign, account, pacer, forecast, now)
            if 100 * account.standing.expected // (account.budget or 1) in _STEADY_PERCENT:
                self.paces[campaign.id, day.number] = pacer.multiplier
        for auction in auctions:
            for offer in auction.offers:
                if offer.worth and not offer.reason:
                    self._price(auction, offer, offer.worth, paces[offer.campaign])
                    if offer.reason is Reason.PACE and _is_spent(accounts[offer.campaign.id]):
                        offer.reason = Reason.BUDGET
            _choose(auction, accounts, room, timer)
        return accounts

    def _pacing_of(self, campaign: ActiveCampaign, day: Day) -> tuple[Forecast, Pacer]:
        if campaign not in self._pacing or self._pacing[campaign][0].day != day:
            forecast = Forecast.read(self._store, campaign.id, day, campaign.budget)
            pacer = Pacer(forecast.last_pace or 1.0, trusted=forecast.last_pace is not None)
            self._pacing[campaign] = forecast, pacer
        return self._pacing[campaign]

    def _refusal(self, auction: Auction, timer: float) -> Reason | None:
        request = auction.request
        if auction.parsed.unread_terms:
            return Reason.UNREADABLE
        if auction.is_late(timer):
            return Reason.LATE
        if request.ext.clktrkrq:  # we send clicks only to addresses in the configuration
            return Reason.CLICK_TRACKER
        if request.dooh:
            return Reason.MEDIA
        if (currency := eligibility.bid_currency(request, self._rates, self._currency)) is None:
            return Reason.CURRENCY
        auction.currency = currency
        return None if eligibility.has_seat(request, auction.exchange) else Reason.SEAT

    def _offer(self, auction: Auction, imp: Imp, campaign: ActiveCampaign) -> Offer:
        request = auction.request
        if isinstance(ads := eligibility.fitting_ads(imp, campaign), Reason):
            return Offer(imp, campaign, ads)
        if not profiles.can_bill(imp, auction.exchange):
            return Offer(imp, campaign, Reason.BILLING)
        ways = eligibility.open_terms(request, imp, campaign, auction.exchange, self._rates)
        if isinstance(ways, Reason):
            return Offer(imp, campaign, ways)
        ad = ads[0] if len(ads) == 1 else self._random.choice(ads)
        spot = Spot(campaign.id, slot_name(ad.size, imp), site_number(request.place))
        return Offer(imp, campaign, None, Worth(ad, spot, ways))

    def _price(self, auction: Auction, offer: Offer, worth: Worth, pace: float) -> None:
        offer.pace, most = pace, offer.campaign.settings.max_cpm
        for terms in worth.ways:
            # A guaranteed deal was agreed beforehand, and obliges a bid whatever the slot is worth.
            limit = min(terms.floor if terms.is_guaranteed and terms.floor else worth.value * pace, most)
            if limit >= terms.floor and limit / self._rates[auction.currency] >= LEAST_CPM:
                offer.price = self._quote(auction, terms, limit)
                return
        lowest = max(min(terms.floor for terms in worth.ways), LEAST_CPM)
        is_worth_it = min(worth.value, most) >= lowest
        offer.reason = Reason.PACE if is_worth_it else Reason.FLOOR

    def _quote(self, auction: Auction, terms: Terms, limit: float) -> Price:
        cpm, shading = limit, None
        if terms.pricing is Pricing.FIRST:
            cpm, shading = self.shaders[auction.exchange.id].shade(limit, terms.floor)
        elif terms.pricing is Pricing.FIXED:
            cpm = terms.floor
        rate = self._rates[auction.currency]
        floor = at_least(terms.floor / rate)
        quoted = max(at_most(cpm / rate), floor)
        least = floor if terms.pricing is Pricing.SECOND else quoted
        return Price(terms, shading, quoted, least, ceil(quoted * rate))


def _pace(campaign: ActiveCampaign, account: Account, pacer: Pacer, forecast: Forecast, now: float) -> float:
    few = _UNPACED_IMPRESSIONS * at_most(campaign.settings.max_cpm)
    unpaced = max(account.budget * _UNPACED_PERCENT // 100, few)
    if unpaced >= account.budget:
        return 1.0
    left = account.budget - max(account.standing.expected, 0 if forecast.last_pace else unpaced)
    return pacer.pace(max(left, 1), forecast.share_left(now), max(left - account.free, 0))


def _is_spent(account: Account) -> bool:
    return 100 * account.standing.spent >= _SPENT_PERCENT * account.budget


def _choose(
    auction: Auction, accounts: dict[str, Account], room: dict[ActiveCampaign, int], timer: float
) -> None:
    """The highest bid that its campaign can afford takes each slot: we never bid against ourselves."""
    priced = [(offer, offer.worth, offer.price) for offer in auction.offers if offer.worth and offer.price]
    if len(priced) > 1:
        priced.sort(key=lambda item: (not item[2].terms.is_guaranteed, -item[2].amount))
    taken: dict[str, ActiveCampaign] = {}
    exchange = auction.exchange.id
    for offer, worth, price in priced:
        campaign, account = offer.campaign, accounts[offer.campaign.id]
        if offer.imp.id in taken:
            offer.reason = Reason.OUTBID
        elif worth.shown + list(taken.values()).count(campaign) >= campaign.settings.frequency_cap:
            offer.reason = Reason.FREQUENCY
        elif account.is_waiting_for(exchange, timer):
            offer.reason = Reason.SILENCE
        elif price.amount > room[campaign]:
            offer.reason, account.is_short = Reason.BUDGET if _is_spent(account) else Reason.UNANSWERED, True
        else:
            taken[offer.imp.id] = campaign
            if not auction.request.test:
                room[campaign] -= price.amount
