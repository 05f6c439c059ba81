"""When in the day a campaign's auctions come, and at what pace it bid, learned from the days before."""

from collections.abc import Sequence
from itertools import accumulate

from clickworth.bidding.ledger import tallies as t
from clickworth.bidding.ledger.days import Day
from clickworth.bidding.store import Store
from clickworth.bidding.store.base import Tally

_HOURS, _DAYS, _WEEK = 24, 14, 7
_SAME_WEEKDAY_WEIGHT = 4
_ENOUGH_AUCTIONS = 200
PACE_UNIT = 1_000_000
"""A pace is stored in millionths."""


def traffic_field(day: Day, now: float) -> str:
    """Name the field of the day's tally that counts an auction at this time."""
    return f"{t.TRAFFIC} {int(_hours_passed(day, now))}"


class Forecast:
    """One campaign's expected day. With too few earlier auctions, traffic is taken to be even."""

    def __init__(self, day: Day, earlier: Sequence[Tally], last_pace: float | None = None) -> None:
        """`earlier` holds the tallies of the days before, yesterday's first."""
        self.day, self.last_pace = day, last_pace
        weights = [1 if back % _WEEK else _SAME_WEEKDAY_WEIGHT for back in range(1, len(earlier) + 1)]
        counts = [
            sum(n * tally.get(f"{t.TRAFFIC} {hour}", 0) for n, tally in zip(weights, earlier, strict=True))
            for hour in range(_HOURS)
        ]
        if sum(counts) < _ENOUGH_AUCTIONS:
            counts = [1] * _HOURS
        self._shares = [count / sum(counts) for count in counts]
        self._after = [*reversed([0.0, *accumulate(self._shares[:0:-1])])]
        self._usual_share = sum(share**2 for share in self._shares)

    @classmethod
    def read(cls, store: Store, campaign: str, day: Day, budget: int) -> "Forecast":
        """Learn from the store. The last pace is today's, or else yesterday's, at the same budget."""
        earlier = store.tallies([t.day_key(campaign, day.number - back) for back in range(1, _DAYS + 1)])
        keys = [(t.budget_key(campaign, n), t.pace_key(campaign, n)) for n in (day.number, day.number - 1)]
        stored = store.numbers([key for pair in keys for key in pair])
        paces = (
            stored[pace] / PACE_UNIT for own, pace in keys if stored.get(own) == budget and stored.get(pace)
        )
        return cls(day, earlier, next(paces, None))

    def share_passed(self, now: float) -> float:
        """Give the share of the day's traffic that should have come by now."""
        hour, part = divmod(_hours_passed(self.day, now), 1)
        return max(1 - self._after[int(hour)] - (1 - part) * self._shares[int(hour)], 0.0)

    def share_left(self, now: float) -> float:
        """Give the share that is still to come, when an auction has come now.

        An hour without any earlier auctions may be one in which the server was off, so it counts as usual.
        """
        hour, part = divmod(_hours_passed(self.day, now), 1)
        return self._after[int(hour)] + (1 - part) * (self._shares[int(hour)] or self._usual_share)


def _hours_passed(day: Day, now: float) -> float:
    return _HOURS * (now - day.start) / (day.end - day.start)
