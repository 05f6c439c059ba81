"""Times as requests write them. They mean what they would in a table, but the usual ones are read faster."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime

import polars as pl

from clickworth.errors import ClickworthError, worded
from clickworth.tables import Table
from clickworth.tables.table import ROW
from clickworth.tables.times import utc_time, utc_times
from clickworth.visitors.durations import to_micros

_ISO = re.compile(
    r"20\d\d-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,9})?(?:Z|[-+]\d\d:\d\d)?)?", re.ASCII
)
# Epoch seconds from 2001 to 2030. Later ones could also be a date and hour such as 2024013114.
_FIRST_SECOND, _LAST_SECOND = 1_000_000_000, 1_900_000_000
_MOST_READINGS = 40  # each takes milliseconds


def quick_time(written: object) -> int | None:
    """Microseconds since 1970, or None if this spelling needs the table reader."""
    if isinstance(written, str) and _ISO.fullmatch(written):
        with suppress(ValueError):
            time = datetime.fromisoformat(written)
            return to_micros(time if time.tzinfo else time.replace(tzinfo=UTC))
    elif isinstance(written, int | float):
        for per_second in (1, 1000, 1_000_000):
            if _FIRST_SECOND * per_second <= written < _LAST_SECOND * per_second:
                return round(written * (1_000_000 // per_second))
    return None


def read_time(written: str | float | date, what: str) -> int:
    """Read a time in any usual spelling, as microseconds since 1970."""
    return quick_time(written) or to_micros(utc_time(written, what))


def unusual_times(texts: Sequence[str]) -> dict[str, int | str]:
    """For each text its time, or what is wrong with it.

    They are read together, as one date can show whether the others have the day first. A bad one fails the
    whole reading, so the list is then halved until it stands alone.
    """
    found: dict[str, int | str] = {}
    parts = [list(dict.fromkeys(texts))]
    for _ in range(_MOST_READINGS):
        if not parts:
            break
        part = parts.pop()
        try:
            found |= {part[0]: read_time(part[0], "timestamp")} if len(part) == 1 else _together(part)
        except ClickworthError as error:
            if len(part) == 1:
                found[part[0]] = worded(error, str)
            else:
                parts += part[len(part) // 2 :], part[: len(part) // 2]
    unread = "timestamp was not read, as many others in this batch are not times. Send the event again."
    return found | {text: unread for part in parts for text in part}


def _together(texts: list[str]) -> dict[str, int | str]:
    table = Table(pl.DataFrame({"time": texts}).with_row_index(ROW), {"time": "time"}, (), "", ".")
    times = utc_times(table, "time").dt.epoch("us")
    table.reject(times.is_null(), "time", "is not a time")
    return dict(zip(texts, times, strict=True))
