"""Times as logs and spreadsheets write them, as UTC. A time without a zone is taken to be UTC."""

from datetime import date, datetime
from zoneinfo import available_timezones

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.tables.numbers import is_unknown
from clickworth.tables.table import ROW, BadCell, Table

UTC_TIME = pl.Datetime("us", "UTC")
_YEARS = (1971, 2199)  # outside these, a number is a counter, or a zero that stands for "unknown"
_ISO = "Write it like 2024-01-31 14:30:00"
_ISO_FORMATS = [
    "%+",  # RFC 3339, which is read twice as fast as a format that is spelled out
    *(f"%Y-%m-%d{gap}%H:%M:%S%.f{zone}" for gap in "T " for zone in ("%#z", " UTC", "")),
    "%Y-%m-%d",
]

_NUMBER = r"^[0-9]+(?:[.,][0-9]+)?(?:[eE]\+?[0-9]+)?$"
_ROUNDED = r"^[0-9](?:[.,][0-9]{1,6})?[eE]"
_EXCEL_DAYS, _EXCEL_DAYS_TO_1970 = (25_934, 109_574), 25_569
# The smallest epoch time in each unit (March 1973), and the microseconds in that unit.
_EPOCH_UNITS = ((1e17, 1e-3), (1e14, 1), (1e11, 1e3), (1e8, 1e6))

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# CST, IST and BST are left out: each names more than one zone.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONE_HOURS |= {"msk": 3, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
_WEEKDAY = r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_SPELLED = (
    f"(?ix)^{_WEEKDAY}"
    r"(?<a>[0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?<mark>[-/.\s年])\s*"
    r"(?<b>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.,\s月]+(?<c>[0-9]{4}|[0-9]{1,2})[.日]?"
    r"(?:(?:[T:_]|,?\s+(?:at\s+)?)(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?\s*(?:(?<half>[ap])\.?m\b\.?)?)?\s*"
    r"(?:(?:utc|gmt)?\s*(?<sign>[-+])(?<hours>1[0-4]|0?[0-9]):?(?<minutes>[0-5][0-9])?(?:\s*[(\[].*|\s+[a-z]+)?"
    r"|\[?(?<zone>[a-z][a-z_/-]*)\]?)?$"
)
_DAY_ONLY, _MONTH, _GAP = "(?:1[3-9]|2[0-9]|3[01])", "(?:0?[1-9]|1[0-2])", r"(?:st|nd|rd|th)?[-/.,\s]+"
_PROVES_FIRST = {
    "day": f"^{_WEEKDAY}{_DAY_ONLY}{_GAP}{_MONTH}{_GAP}[0-9]",
    "month": f"^{_WEEKDAY}{_MONTH}{_GAP}{_DAY_ONLY}{_GAP}[0-9]",
}
_COMPACT = r"^((?:19|20)[0-9]{2})(0[1-9]|1[0-2])([0-3][0-9])"
_YEAR_LAST = r"^((?:[A-Za-z]{3} )?[A-Za-z]{3} +[0-9]{1,2}) ([0-9]{2}:[0-9:]+(?: \S+)?) ([0-9]{4})$"  # ctime's


def utc_times(table: Table, name: str) -> pl.Series:
    """The column as UTC datetimes; null where a cell is empty.

    Reads ISO 8601, dates with English month names, day/month/year in the order that the column proves,
    epoch seconds to nanoseconds, 20240131 and Excel's day numbers. A date alone is its midnight.
    """
    cells = table.frame[name]
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        times, known = cells.cast(UTC_TIME), cells.is_not_null()
    else:
        text = table.text(name)
        times = _iso(text)
        if (rest := times.is_null() & text.is_not_null()).any():
            times.scatter(rest.arg_true(), _other(table.filter(rest), name))
        known = times.is_not_null()
    plausible = times.dt.year().is_between(*_YEARS)
    table.reject(known & ~plausible, name, f"is not between the years {_YEARS[0]} and {_YEARS[1]}")
    return times.alias(name)


def utc_time(value: str | float | date, field: str) -> datetime:
    """Read one time, which the user gave for `field`."""
    table = Table(pl.DataFrame({ROW: [1], field: [value]}), {field: field}, (), "", ".")
    try:
        time = utc_times(table, field).item()
        problem = f"{value!r} is not a time. {_ISO}."
    except BadCell as error:
        time, problem = None, error.problem
    if not isinstance(time, datetime):
        raise ClickworthError(Message(f"{{@{field}}} {{problem}}", problem=problem))
    return time


def _iso(text: pl.Series) -> pl.Series:
    """Read a column quickly, if it is written throughout like its first cell and that is ISO 8601."""
    first = text.drop_nulls().head(1)
    if first.str.contains("^[0-9]{4}-").any():
        for form in _ISO_FORMATS:
            if first.str.to_datetime(form, strict=False).count():
                return text.str.to_datetime(form, time_unit="us", strict=False, cache=False).cast(UTC_TIME)
    return pl.Series(dtype=UTC_TIME).extend_constant(None, len(text))


def _other(table: Table, name: str) -> pl.Series:
    text = table.text(name)
    compact = text.str.contains(rf"{_COMPACT}(?:(?:\.0)?$|[0-9]{{4}}(?:[0-9]{{2}})?$|[T ][0-9]{{2}})")
    # Google Analytics' date and hour. One such number might be epoch seconds, but not a whole column.
    compact |= bool(text.str.contains(rf"{_COMPACT}(?:[01][0-9]|2[0-3])$").all())
    number = text.str.contains(_NUMBER) & ~compact
    times = pl.Series(dtype=UTC_TIME).extend_constant(None, len(text))
    for rows, parse in ((number, _numbers), (~number, _spelled)):
        if rows.any():
            times.scatter(rows.arg_true(), parse(table.filter(rows), name))
    if (unread := times.is_null()).any():
        table.reject(unread & ~is_unknown(text), name, f"is not a date or a time. {_ISO}")
    return times


def _numbers(table: Table, name: str) -> pl.Series:
    text = table.text(name)
    if table.frame[name].dtype == pl.String:
        remedy = "Export the column again, without opening it in a spreadsheet"
        table.reject(text.str.contains(_ROUNDED), name, f"has lost its last digits. {remedy}")
    cell = pl.col(name)
    number, whole = cell.str.replace(",", ".").cast(pl.Float64), cell.cast(pl.Int64, strict=False)
    # Excel keeps about a millisecond; nanoseconds have more digits than a float.
    excel = ((number - _EXCEL_DAYS_TO_1970) * 864e5).round() * 1e3
    readings = [(whole >= _EPOCH_UNITS[0][0], whole // 1000), (number.is_between(*_EXCEL_DAYS), excel)]
    readings += [(number >= smallest, (number * unit).round()) for smallest, unit in _EPOCH_UNITS]
    micros = pl.coalesce(pl.when(fits).then(n.clip(0, 1e16).cast(pl.Int64)) for fits, n in readings)
    return text.to_frame().select(micros.cast(UTC_TIME)).to_series()


def _spelled(table: Table, name: str) -> pl.Series:
    text = (
        table.text(name)
        .str.replace(rf"{_COMPACT}(?:\.0)?$", "${1}-${2}-${3}")
        .str.replace(rf"{_COMPACT}([0-9]{{2}})$", "${1}-${2}-${3} ${4}:00")
        .str.replace(_YEAR_LAST, "${1} ${3} ${2}")
        .str.replace(rf"{_COMPACT}[T ]?([0-9]{{2}}):?([0-9]{{2}})", "${1}-${2}-${3} ${4}:${5}")
        .str.replace(r"( [0-9]{2}:[0-9]{2})([0-9]{2})", "${1}:${2}")
    )
    parts = text.str.extract_groups(_SPELLED).struct.unnest()
    hour = _whole("hour").fill_null(0)
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    micros = pl.col("fraction").fill_null("").str.pad_end(6, "0").str.head(6)
    clock = (hour, _whole("minute").fill_null(0), _whole("second").fill_null(0), micros)
    written = pl.format("{}-{}-{} {}:{}:{}.{}", *_year_month_day(parts, table, name), *clock)
    local = parts.select(written.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False))
    return _to_utc(local.to_series(), parts, table, name)


def _whole(part: str) -> pl.Expr:
    return pl.col(part).cast(pl.Int32, strict=False)


def _named_month(part: str) -> pl.Expr:
    numbers = range(1, len(_MONTHS) + 1)
    return pl.col(part).str.head(3).str.to_lowercase().replace_strict(_MONTHS, numbers, default=None)


def _year_month_day(parts: pl.DataFrame, table: Table, name: str) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    a, b, c = map(_whole, "abc")
    year_first = (a > 31).fill_null(False)
    in_figures = ~year_first & a.is_not_null() & b.is_not_null()
    dates = parts.select(a=a, b=b, c=c, mark="mark", open=in_figures)
    short = dates["open"] & (dates["c"] < 100)
    first, middle, last = dates.filter(short).select("a", "b", "c")
    if (middle <= 12).all() and last.n_unique() > first.n_unique():  # more years than days
        table.reject(short, name, f"could have the year first or last. {_ISO}")
    day_first = _is_day_first(dates, table, name)
    month_first = a.is_null() | (in_figures & (not day_first))
    year = pl.when(year_first).then(a).otherwise(c)
    month = (
        pl.when(month_first).then(a.fill_null(_named_month("a"))).otherwise(b.fill_null(_named_month("b")))
    )
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    return pl.when(year < 70).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year), month, day


def _is_day_first(dates: pl.DataFrame, table: Table, name: str) -> bool:
    """Whether 01/02/2024 is in February. With points between the figures, it is everywhere."""
    is_open, a, b = dates["open"], dates["a"], dates["b"]
    orders = table.shown(_date_orders, name) if is_open.any() else set()
    if len(orders) > 1:
        for first, other, rows in (("month", "day", b > 12), ("day", "month", a > 12)):
            table.reject(
                is_open & rows, name, f"has the {first} first, but other rows have the {other} first. {_ISO}"
            )
    elif not orders:
        doubtful = is_open & (a != b) & (a <= 12) & (dates["mark"] != ".")
        table.reject(
            doubtful, name, f"could have the day or the month first, and no other row shows which. {_ISO}"
        )
    return "month" not in orders


def _date_orders(table: Table, name: str) -> set[str]:
    """Which of day and month some date proves to be first."""
    text = table.text(name)
    return {first for first, proof in _PROVES_FIRST.items() if text.str.contains(proof).any()}


def _to_utc(local: pl.Series, parts: pl.DataFrame, table: Table, name: str) -> pl.Series:
    stated = (_whole("hours") * 60 + _whole("minutes").fill_null(0)) * (1 - 2 * (pl.col("sign") == "-"))
    named = pl.col("zone").str.to_lowercase().replace_strict(_ZONE_HOURS, default=None) * 60
    minutes = parts.select(stated.fill_null(named)).to_series()
    times = local.cast(UTC_TIME) - (minutes.fill_null(0).cast(pl.Int64) * 60_000_000).cast(pl.Duration("us"))
    places = parts["zone"].zip_with(
        minutes.is_null() & local.is_not_null(), pl.Series([None], dtype=pl.String)
    )
    if places.count():
        unknown = ~places.is_in([zone for zone in available_timezones() if "/" in zone])
        table.reject(
            unknown, name, "has a zone that is unknown or names several. Write an offset such as -06:00"
        )
    for place in places.drop_nulls().unique():
        rows = (places == place).arg_true()
        there = local.gather(rows).dt.replace_time_zone(place, ambiguous="earliest", non_existent="null")
        times.scatter(rows, there.cast(UTC_TIME))
    return times
