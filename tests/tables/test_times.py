from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.errors import ClickworthError
from clickworth.tables import Column, read_table
from clickworth.tables.times import utc_time, utc_times

MOMENT = datetime(2024, 1, 31, 14, 30, 5, tzinfo=UTC)


def times(*cells):
    frame = pl.DataFrame({"When": cells, "id": range(len(cells))})
    return utc_times(read_table(frame, [Column("when"), Column("id")]), "when").to_list()


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T14:30:05Z",
        "2024-01-31 14:30:05",
        "2024-01-31 14:30:05.000000 UTC",
        "2024-01-31T15:30:05+01:00",
        "2024-01-31 09:30:05-05",
        "2024-01-31 20:00:05 +0530",
        "2024-01-31 06:30:05 PST",
        "2024-01-31 15:30:05 Europe/Berlin",
        "2024/1/31 14:30:05",
        "31/01/2024 14:30:05",
        "1/31/24 2:30:05 PM",
        "31.01.2024 14:30:05",
        "31-Jan-2024 14:30:05",
        "31/Jan/2024:14:30:05 +0000",
        "January 31st, 2024 at 2:30:05 p.m.",
        "Wed, 31 Jan 2024 14:30:05 GMT",
        "Wed Jan 31 2024 15:30:05 GMT+0100 (Central European Standard Time)",
        "Wed Jan 31 14:30:05 2024",
        "Wed Jan 31 15:30:05 CET 2024",
        "20240131143005",
        "20240131T143005Z",
        "1706711405",
        "1706711405000.0",
        1706711405,
        1706711405.0,
        1706711405000,
        1706711405000000,
        1706711405000000000,
        1.706711405e18,
        "45322.6042245370",
        MOMENT.replace(tzinfo=None),
        MOMENT.astimezone(timezone(timedelta(hours=3))),
    ],
)
def test_spellings(cell):
    assert times(cell) == [MOMENT]


@pytest.mark.parametrize(
    "cell", ["2024-01-31", "20240131", 20240131, 45322, "31 Jan 2024", date(2024, 1, 31)]
)
def test_a_date_is_its_midnight(cell):
    assert times(cell) == [datetime(2024, 1, 31, tzinfo=UTC)]


def test_spellings_may_be_mixed_and_blanks_are_null():
    cells = ("2024-01-31 14:30:05", "2024-01-31 15:30:05+01:00", None, "N/A", "1706711405")
    assert times(*cells) == [MOMENT, MOMENT, None, None, MOMENT]


def test_dates_with_hours_are_not_epoch_seconds():
    assert times(2024013114, 2024013100) == [datetime(2024, 1, 31, hour, tzinfo=UTC) for hour in (14, 0)]
    assert times(2024013114, 2024013199)[0].year == 2034


def test_noon_and_midnight():
    assert [t.hour for t in times("1/31/2024 12:05 AM", "1/31/2024 12:05 PM")] == [0, 12]


def test_the_column_settles_day_and_month():
    assert times("01/02/2024", "13/02/2024")[0].month == 2
    assert times("01/02/2024", "02/13/2024")[0].month == 1
    assert [time.year for time in times("1/31/24", "1/2/25")] == [2024, 2025]
    assert times("01.02.2024")[0].month == 2


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("02/02/2024", "01/02/2024"), "row 2, column 'When': '01/02/2024' could have the day or the month"),
        (("13/02/2024", "02/13/2024"), "row 2.*other rows have the day first"),
        (("2024-01-31", "2024-02-30"), "row 2.*not a date"),
        (("2024-01-31 25:00:00",), "not a date"),
        (("24-03-01", "24-03-02", "24-03-15"), "year first or last"),
        (("2024/01/31 10:00 +99:00",), "not a date"),
        (("soon",), "not a date"),
        ((17,), "not a date"),
        (("1e300",), "lost its last digits"),
        ((1e300,), "not between the years"),
        (("1.70671E+12",), "lost its last digits"),
        (("2024-01-31 10:00 IST",), "Write an offset"),
        (("1970-01-01 00:00:00",), "not between the years"),
    ],
)
def test_refusals_name_the_row(cells, message):
    with pytest.raises(ClickworthError, match=message):
        times(*cells)


def test_one_time():
    assert utc_time("2024-01-31T15:30:05+01:00", "at") == utc_time(MOMENT, "--at") == MOMENT
    with pytest.raises(ClickworthError, match=r"^`at` 'soon' is not a date"):
        utc_time("soon", "at")


@given(st.datetimes(datetime(1980, 1, 1), datetime(2100, 1, 1)), st.integers(-12 * 60, 14 * 60))
def test_round_trip(naive, offset):
    moment = naive.replace(tzinfo=UTC)
    local = moment.astimezone(timezone(timedelta(minutes=offset)))
    micros = (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
    cells = (local.isoformat(), local.strftime("%d %B %Y %I:%M:%S.%f %p %z"), f"{micros}", f"{micros}999")
    assert times(*cells) == [moment] * 4
