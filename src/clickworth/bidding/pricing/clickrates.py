"""A slot's click rate: a modest prior by size and position, corrected by its impressions and clicks."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple
from zlib import crc32

from clickworth.bidding.openrtb.request import Imp, Place
from clickworth.bidding.store import Kind

_USUAL_RATE, _USUAL_AREA = 0.001, 300 * 250
_POSITIONS = {1: "above", 3: "below", 4: "above", 5: "below", 7: "full"}
_POSITION_FACTORS = {"above": 1.25, "below": 0.6, "full": 2.0, "unknown": 1.0}
# Each level starts from the one above it, which weighs as much as this many clicks.
_PRIOR_CLICKS = 3
# A site whose robots click on everything gains no more than this.
_MOST_TIMES_PRIOR = 10
_REMEMBERED, _REMEMBERED_SECONDS = 50_000, 30.0
CLICK = 1 << 36
"""A stored count is impressions + clicks × CLICK."""


class Spot(NamedTuple):
    campaign: str
    slot: str
    site: int

    def levels(self) -> tuple[str, str, str]:
        """The counts of the campaign, of this kind of slot in it, and of such slots on this site."""
        campaign = f"{Kind.RATE} {self.campaign}"
        return campaign, f"{campaign} {self.slot}", f"{campaign} {self.slot} {self.site}"


def slot_name(size: tuple[int, int], imp: Imp) -> str:
    position = "full" if imp.instl else _POSITIONS.get(imp.banner.pos if imp.banner else 0, "unknown")
    return f"{size[0]}x{size[1]}:{position}"


def site_number(place: Place) -> int:
    name = (place.bundle or place.domain or place.page).lower()
    return crc32((name.partition("://")[2] or name).partition("/")[0].removeprefix("www.").encode())


def prior_rate(slot: str) -> float:
    size, _, position = slot.partition(":")
    width, height = map(int, size.split("x"))
    by_size: float = min((width * height / _USUAL_AREA) ** 0.25, 1.25)
    return _USUAL_RATE * by_size * _POSITION_FACTORS[position]


def click_rate(spot: Spot, counts: Mapping[str, int]) -> float:
    """Count an impression at one level: the campaign's other slots, the slot's other sites, or this site."""
    campaign, slot, site = (counts.get(key, 0) for key in spot.levels())
    prior = prior_rate(spot.slot)
    rate = _learned(_USUAL_RATE, campaign - slot) * prior / _USUAL_RATE
    return min(_learned(_learned(rate, slot - site), site), prior * _MOST_TIMES_PRIOR)


def _learned(prior: float, count: int) -> float:
    clicks, impressions = divmod(max(count, 0), CLICK)
    return (clicks + _PRIOR_CLICKS) / (impressions + _PRIOR_CLICKS / prior)


class RecentRates(dict[Spot, float]):
    """Spares the store a read for each auction. It is emptied when it is old or full."""

    _since = 0.0

    def missing(self, spots: Iterable[Spot], now: float) -> set[Spot]:
        if len(self) > _REMEMBERED or now - self._since > _REMEMBERED_SECONDS:
            self.clear()
            self._since = now
        return {spot for spot in spots if spot not in self}
