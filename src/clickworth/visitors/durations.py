"""Times are whole microseconds since 1970, so that batch scoring and stepping agree on every tie."""

import re
from datetime import UTC, date, datetime, timedelta

from clickworth.errors import ClickworthError, Message
from clickworth.tables.times import utc_time

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
VISIT_GAP = 30 * MINUTE
NEVER = 2**62

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY}
_LONGEST_HORIZON = 3650 * DAY


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def to_datetime(micros: int) -> datetime:
    return _EPOCH + int(micros) * _MICROSECOND


def read_time(time: str | date | None, field: str) -> int | None:
    """Read the time that the user gave for `field`, if any."""
    return None if time is None else to_micros(utc_time(time, field))


def parse_horizon(horizon: str | timedelta, field: str = "horizon") -> int:
    """Read a length of time, such as "30d", that the user gave for `field`."""
    if isinstance(horizon, timedelta):
        length = horizon // _MICROSECOND
    elif match := re.fullmatch(
        r"\s*(\d{1,6}(?:\.\d+)?)\s*(h|hours?|d|days?|w|weeks?|)\s*", str(horizon).lower()
    ):
        length = round(float(match[1]) * _UNITS[match[2][:1] or "d"])
    else:
        problem = f"{{@{field}}} takes a length of time like 12h, 30d or 4w, not {{given!r}}."
        raise ClickworthError(Message(problem, given=horizon))
    if not HOUR <= length <= _LONGEST_HORIZON:
        problem = f"{{@{field}}} must lie between an hour and ten years, not {{given}}."
        raise ClickworthError(Message(problem, given=horizon))
    return length


def spell(length: int) -> str:
    """Write a length of time in days or hours."""
    unit, name = (DAY, "day") if length >= DAY else (HOUR, "hour")
    count = f"{round(length / unit, 1):g}"
    return f"{count} {name}{'' if count == '1' else 's'}"


def spell_time(micros: int) -> str:
    """Write a time to the minute."""
    return f"{to_datetime(micros):%Y-%m-%d %H:%M} UTC"
