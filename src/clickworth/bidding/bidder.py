"""The bidder as a library: requests in, bids out, notices back."""

import json
import logging
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import parse_qsl

import polars as pl

from clickworth.bidding.auctions import Auction, Offer, Price
from clickworth.bidding.campaigns import ActiveCampaign
from clickworth.bidding.decision import Decider
from clickworth.bidding.explanation import explain_auction
from clickworth.bidding.ledger.booking import Notice, book
from clickworth.bidding.ledger.conversions import Sale, credit
from clickworth.bidding.ledger.days import Calendar, Day
from clickworth.bidding.ledger.habits import HabitBook
from clickworth.bidding.ledger.reservations import Account, Claim, Ledger
from clickworth.bidding.ledger.tallies import NO_BID, budget_key, day_key, pace_key
from clickworth.bidding.ledger.tickets import KEY_BYTES, BadTicket, NoticeType, Signer
from clickworth.bidding.openrtb.parsing import parse_request
from clickworth.bidding.openrtb.response import DETAIL, TICKET, Responder
from clickworth.bidding.pricing.landing import wait_for_pages
from clickworth.bidding.pricing.traffic import PACE_UNIT, traffic_field
from clickworth.bidding.pricing.valuation import Appraiser
from clickworth.bidding.reasons import Reason
from clickworth.bidding.report import read_report, require_campaigns
from clickworth.bidding.store import Changes, open_store
from clickworth.config import Config
from clickworth.config.bidding import Exchange
from clickworth.errors import ClickworthError, StoreDown
from clickworth.holdout import Holdout

if TYPE_CHECKING:
    from clickworth.live import Conversion, VisitorStore

log = logging.getLogger(__name__)

UPKEEP_SECONDS = 1.0
_DEFAULT_EXCHANGE = Exchange(id="default")
_Clock = Callable[[], float]
Request = bytes | str | Mapping[str, Any]


class Bidder:
    """Answers OpenRTB auctions for a configuration's campaigns, and keeps their books.

    Threads may share one. Bidders on one store share their budgets and take each other's notices.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from clickworth.config.bidding import Campaign, Creative
    >>> ad = Creative(id="a", width=300, height=250, image="https://example.com/a.png")
    >>> request = {"id": "1", "imp": [{"id": "1", "banner": {"w": 300, "h": 250}}]}
    >>> with TemporaryDirectory() as folder:
    ...     (page := Path(folder, "desks.txt")).write_text("Standing desks for the home office.") and None
    ...     desks = Campaign(
    ...         id="desks", landing_page=str(page), final_url="https://example.com/desks", creatives=(ad,),
    ...         daily_budget=50, max_cpm=4, conversion_value=60, conversion_rate=0.02,
    ...     )
    ...     config = Config(data=Path(folder), public_url="https://bid.example.com", campaign=(desks,))
    ...     with Bidder.open(config) as bidder:
    ...         bidder.bid(request)["seatbid"][0]["bid"][0]["price"]
    0.576
    """

    @classmethod
    def open(
        cls,
        config: Config,
        visitors: "VisitorStore | None" = None,
        *,
        clock: _Clock = time.time,
        timer: _Clock = time.monotonic,
    ) -> Self:
        """Start a bidder. `clock` tells the time of day and `timer` measures waits, as for a simulation."""
        require_campaigns(config)
        with ExitStack() as parts:
            bidder = cls(config, visitors, clock, timer, parts)
            bidder._parts = parts.pop_all()
        return bidder

    def __init__(
        self, config: Config, visitors: "VisitorStore | None", clock: _Clock, timer: _Clock, parts: ExitStack
    ) -> None:
        self._config, self._clock, self._timer, self._parts = config, clock, timer, parts
        self.exchanges = {exchange.id: exchange for exchange in config.exchange or (_DEFAULT_EXCHANGE,)}
        self._calendar, self._lock = Calendar(config.time_zone), threading.RLock()
        self._campaigns: dict[str, ActiveCampaign] = {}
        for number, settings in enumerate(config.campaign):
            campaign = self._campaigns[settings.id] = ActiveCampaign(number, settings, config)
            parts.callback(campaign.landing.close)
        campaigns = list(self._campaigns.values())
        self._store = open_store(config, clock)
        parts.callback(self._store.close)
        self._store.check_durability()
        if visitors is None and config.visitor_model:
            from clickworth.live import VisitorStore

            visitors = parts.enter_context(VisitorStore.open(config))
        if visitors:
            visitors.on_conversions.append(self._credit_visitors)
            parts.callback(visitors.on_conversions.remove, self._credit_visitors)
        wait_for_pages([campaign.landing for campaign in campaigns])
        self._key = self._store.secret(secrets.token_bytes(KEY_BYTES))
        self._signer = Signer(self._key)
        self._habits = HabitBook(self._store, config.exchange, clock)
        self._ledger = Ledger(self._store, self._habits, clock, timer)
        self._appraiser = Appraiser(
            campaigns, self._store, visitors, self._signer, Holdout.of(config.holdout)
        )
        self._decider = Decider(config, campaigns, self._appraiser, self._ledger, self._store)
        self._responder = Responder(config.public_url, self._signer)
        self._counts = Counter[tuple[str, int, str]]()
        """Auctions and no-bids by campaign, day and field, until the next upkeep saves them."""
        self._is_down, self._last_upkeep = False, timer()

    def bid(self, request: Request, exchange: str | None = None) -> dict[str, Any] | None:
        """Give an OpenRTB response, whose bids are held against the budget, or None for no bid."""
        (response,) = self.answer([self.auction(request, exchange)])
        return None if response is None else dict(json.loads(response))

    def notify(self, url: str) -> str | None:
        """Take a win, billing, loss or click address, macros filled in. A click returns where to go."""
        path, _, query = url.partition("?")
        if (kind := path.rpartition("/")[2]) not in list(NoticeType):
            raise BadTicket("This is not the address of a win, a bill, a loss or a click.")
        notice = self.notice(NoticeType(kind), dict(parse_qsl(query)))
        self.book([notice])
        return self.destination(notice) if notice.kind is NoticeType.CLICK else None

    def convert(self, click_ids: Iterable[str]) -> int:
        """Count a conversion for each click, once. Returns how many were new."""
        ids = [click_ids] if isinstance(click_ids, str) else click_ids
        return self._credit([Sale(name, name, self._clock()) for name in ids if name.isalnum()])

    def explain(self, request: Request, exchange: str | None = None) -> pl.DataFrame:
        """Say what each campaign would do with each slot now, and why. Nothing is held or counted."""
        with self._lock:
            auction = self.auction(request, exchange)
            if self._decider.admit(auction, auction.arrived):
                now = self._clock()
                self._decider.decide([auction], self._calendar.day(now), now, self._timer())
            return explain_auction(auction, self._appraiser.likeness, self._config.currency.upper())

    def report(self, days: int = 7, *, reasons: bool = False) -> pl.DataFrame:
        """Give a row for each campaign and day, newest first; with `reasons`, one for each reason."""
        self.upkeep()
        return read_report(self._store, self._config, self._clock(), days, reasons=reasons)

    def close(self) -> None:
        with self._parts:
            self.upkeep()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The steps below let a server join the work of concurrent requests.

    def auction(self, request: Request, exchange: str | None = None) -> Auction:
        """Parse a request. Its `tmax` runs from this call."""
        source = self.exchanges.get(exchange) if exchange else next(iter(self.exchanges.values()))
        if source is None:
            raise ClickworthError(f"There is no exchange {exchange!r}. Use: {', '.join(self.exchanges)}.")
        return Auction(parse_request(request), source, self._timer())

    def answer(self, auctions: Sequence[Auction]) -> list[bytes | None]:
        """Give each auction's response as JSON, or None for no bid."""
        with self._lock:
            now, timer = self._clock(), self._timer()
            if timer - self._last_upkeep >= UPKEEP_SECONDS:
                self.upkeep()
            day = self._calendar.day(now)
            if admitted := [auction for auction in auctions if self._decider.admit(auction, timer)]:
                self._bid_or_withdraw(admitted, day, now, timer)
            self._count(auctions, day, now)
        return [self._responder.respond(auction, int(now), day.number) for auction in auctions]

    def notice(self, kind: NoticeType, query: Mapping[str, str]) -> Notice:
        """Check a notice's signature, and read it."""
        return Notice(kind, self._signer.open(kind, query.get(TICKET, "")), query.get(DETAIL, ""))

    def book(self, notices: Sequence[Notice]) -> None:
        """Enter notices in the ledger, each once."""
        with self._lock:
            try:
                won = book(self._store, notices, self._clock(), self._habits)
            except StoreDown as error:
                self._note_down(error)
                raise
            for ticket in won:
                if ticket.shading is not None:
                    self._decider.shaders[ticket.exchange].won(ticket.shading)
            for notice in notices:
                self._ledger.heard_of(notice.ticket.campaign)
                habits = self._habits.get(notice.ticket.exchange)
                if notice.kind is NoticeType.BILL and habits and not habits.sends_bills:
                    self._habits.clear()

    def destination(self, click: Notice) -> str:
        """Give the page that a click leads to. It comes from the configuration, never from the address."""
        if (campaign := self._campaigns.get(click.ticket.campaign)) is None:
            raise BadTicket("This ad's campaign has ended.")
        return campaign.destination(click.ticket.id)

    def upkeep(self) -> None:
        """Save the counts and the budgets, drop what has expired, and see whether the store is back."""
        with self._lock:  # only for a moment: auctions do not wait for the store's work below
            counts, self._counts, self._last_upkeep = self._counts, Counter(), self._timer()
            paces, self._decider.paces = self._decider.paces, {}
            self._habits.clear()
        changes = Changes({pace_key(*key): round(pace * PACE_UNIT) for key, pace in paces.items()})
        for (campaign, day, field), count in counts.items():
            changes.tallied[day_key(campaign, day)][field] = count
            changes.put[budget_key(campaign, day)] = self._campaigns[campaign].budget
        try:
            self._store.check_durability()
            self._store.secret(self._key)  # a store that lost its data gets the key back
            self._store.sweep()
            if counts:
                self._store.change([], lambda _: changes)
        except StoreDown as error:
            with self._lock:
                self._counts.update(counts)
                return self._note_down(error)
        if self._is_down:
            log.warning("The store is back, and bidding goes on.")
            self._is_down = False
        return None

    def check(self) -> None:
        """Raise `StoreDown` if the store is."""
        self._store.tallies([day_key("", 0)])

    def _count(self, auctions: Sequence[Auction], day: Day, now: float) -> None:
        offers = [offer for auction in auctions if not auction.request.test for offer in auction.offers]
        hour = traffic_field(day, now)
        self._counts.update((offer.campaign.id, day.number, hour) for offer in offers if offer.worth)
        self._counts.update(
            (offer.campaign.id, day.number, f"{NO_BID} {offer.reason.name}")
            for offer in offers
            if offer.reason
        )

    def _bid_or_withdraw(self, auctions: Sequence[Auction], day: Day, now: float, timer: float) -> None:
        if not self._is_down:
            try:
                return self._reserve(auctions, self._decider.decide(auctions, day, now, timer), int(now))
            except StoreDown as error:
                self._note_down(error)
        for auction in auctions:
            for offer in auction.offers:
                offer.reason = offer.reason or Reason.STORE
        return None

    def _reserve(self, auctions: Sequence[Auction], accounts: Mapping[str, Account], made: int) -> None:
        claims: list[tuple[Auction, Offer, Claim]] = [
            (auction, offer, _claim(accounts[offer.campaign.id], auction, offer, offer.price))
            for auction in auctions
            for offer in auction.offers
            if offer.price and not offer.reason and not auction.request.test
        ]
        if not claims:
            return
        places = self._ledger.reserve([claim for _, _, claim in claims], made)
        timer, late = self._timer(), []
        for (auction, offer, claim), place in zip(claims, places, strict=True):
            if place is None:
                offer.reason = Reason.BUDGET
            elif auction.is_late(timer):
                offer.reason = Reason.LATE
                late.append(claim)
            else:
                offer.place = place
                claim.account.sent_to(claim.exchange, claim.amount, timer)
                if offer.price and offer.price.shading is not None:
                    self._decider.shaders[claim.exchange].sent(offer.price.shading)
        if late:
            self._ledger.release(late, made)

    def _note_down(self, error: StoreDown) -> None:
        """Until the next upkeep, no request waits for the store."""
        if not self._is_down:
            log.error("No bids until the store is back. %s", error)
        self._is_down, self._last_upkeep = True, self._timer()
        self._ledger.restart_expiry()

    def _credit_visitors(self, conversions: "list[Conversion]") -> None:
        pseudonym = self._signer.pseudonym
        self._credit(
            [Sale(pseudonym(c.id), pseudonym(c.visitor), c.time / 1e6, c.undone) for c in conversions]
        )

    def _credit(self, sales: Sequence[Sale]) -> int:
        return credit(self._store, sales, list(self._campaigns), self._calendar)


def _claim(account: Account, auction: Auction, offer: Offer, price: Price) -> Claim:
    return Claim(account, auction.exchange.id, offer.exp, price.amount)
