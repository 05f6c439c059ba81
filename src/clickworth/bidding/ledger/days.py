"""The campaigns' day: midnight to midnight in their time zone, so 23 or 25 hours when the clocks change."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo


class Day(NamedTuple):
    number: int
    """The date's ordinal."""
    start: float
    end: float


class Calendar:
    def __init__(self, time_zone: str) -> None:
        self._zone, self._last = ZoneInfo(time_zone), Day(0, 0, 0)

    def day(self, now: float) -> Day:
        day = self._last
        if not day.start <= now < day.end:
            today = datetime.fromtimestamp(now, self._zone).date()
            day = Day(today.toordinal(), self._midnight(today), self._midnight(today + timedelta(1)))
            self._last = day
        return day

    def _midnight(self, day: date) -> float:
        return datetime.combine(day, time(), self._zone).timestamp()
