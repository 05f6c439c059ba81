"""The days that a report's rows cover, from a column or from the line above its header."""

import re
from contextlib import suppress
from datetime import date, timedelta

import polars as pl

from clickworth.platforms.layouts import MONTHS
from clickworth.tables import Table
from clickworth.tables.times import utc_times

Period = tuple[date, date]
_NAME = r"[^\W\d_]{3,}"
_DATE = re.compile(
    r"(?P<y1>\d{4})\s*[-/.年년]\s*(?P<m1>\d{1,2})\s*[-/.月월]\s*(?P<d1>\d{1,2})"
    rf"|(?P<d2>\d{{1,2}})\.?[\s-]*(?:de )?(?P<m2>{_NAME})\.?,?[\s-]*(?:de )?(?P<y2>\d{{4}})"
    rf"|(?P<m3>{_NAME})\.? (?P<d3>\d{{1,2}}),? (?P<y3>\d{{4}})"
    r"|(?P<m4>\d{1,2})/(?P<d4>\d{1,2})/(?P<y4>\d{4})"
    r"|(?P<d5>\d{1,2})[.-](?P<m5>\d{1,2})[.-](?P<y5>\d{4})"
)
_MONTH = re.compile(
    rf"(?P<name>{_NAME})\.?[\s-]*(?:de )?(?P<year>\d{{4}})|(?P<y>\d{{4}})[-/年](?P<number>\d{{1,2}})"
)


def row_periods(table: Table) -> tuple[pl.Series, pl.Series]:
    """Give each row's first and last day. Both are null where the file does not say."""
    whole = stated_period(table.title)
    if "start_date" in table and "end_date" in table:
        start, end = _days(table, "start_date"), _days(table, "end_date")
    elif "day" in table:
        start = end = _days(table, "day")
    elif "week" in table:
        start = _days(table, "week")
        end = start + timedelta(days=6)
    else:
        months = {text: _month(text) for text in table.text("month").drop_nulls().unique()}
        table.reject(
            table.text("month").is_in([t for t, m in months.items() if not m]), "month", "is not a month"
        )
        start = table.text("month").replace_strict(months, default=None, return_dtype=pl.Date)
        end = start.dt.month_end()
    if whole:
        start, end = start.fill_null(whole[0]).clip(*whole), end.fill_null(whole[1]).clip(*whole)
    return start.alias("start"), end.alias("end")


def stated_period(title: tuple[str, ...]) -> Period | None:
    """Find the range of dates in the lines above a report's header.

    >>> [str(day) for day in stated_period(("Relatório", "1 de março de 2026 - 31 de março de 2026"))]
    ['2026-03-01', '2026-03-31']
    """
    for line in title:
        found = [
            {name[0]: part for name, part in m.groupdict().items() if part} for m in _DATE.finditer(line)
        ]
        if len(found) != 2:
            continue
        # Microsoft writes 7/1/2026 for July, unless the numbers show that the day comes first.
        for month, day in ("md", "dm"):
            with suppress(ValueError):
                start, end = (date(int(d["y"]), _month_number(d[month]), int(d[day])) for d in found)
                if start <= end:
                    return start, end
    return None


def _days(table: Table, name: str) -> pl.Series:
    """Each distinct cell is parsed once."""
    cells = table.text(name)
    distinct = table.filter(cells.is_first_distinct() & cells.is_not_null())
    days = utc_times(distinct, name).dt.date()
    return cells.replace_strict(distinct.text(name), days, default=None, return_dtype=pl.Date)


def _month(text: str) -> date | None:
    with suppress(ValueError):
        if found := _MONTH.search(text):
            return date(int(found["year"] or found["y"]), _month_number(found["name"] or found["number"]), 1)
    return None


def _month_number(text: str) -> int:
    starts = [start for start in MONTHS if text.lower().startswith(start)]
    return MONTHS[max(starts, key=len)] if starts else int(text)
