"""What each click on an ad was worth, or is expected to be, for the platform's own bidding to learn from."""

import logging
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.holdout import Holdout
from clickworth.platforms.customer_lists import Withdrawn, person_key, read_customers
from clickworth.platforms.offline_conversions import OLDEST_CLICK, OfflineConversions, layout_of, upload_rows
from clickworth.tables import TableSource
from clickworth.visitors.activation.identity import Identities
from clickworth.visitors.activation.inputs import Inputs, read_inputs
from clickworth.visitors.durations import DAY, SECOND, spell_time, to_micros
from clickworth.visitors.events.reading import EventSource
from clickworth.visitors.model import Columns, Time, VisitorModel

log = logging.getLogger(__name__)

_MICROSECOND = timedelta(microseconds=1)
_OLDEST = OLDEST_CLICK // _MICROSECOND
_WAIT = DAY  # by then the visit has shown what it will, and the platform knows the click
_SMALLEST_VALUE = 0.005


def offline_conversions(
    events: EventSource,
    *,
    platform: str,
    model: VisitorModel | str | Path | None = None,
    name: str | None = None,
    currency: str | None = None,
    customers: TableSource | None = None,
    holdout: Holdout | str | float = "10%",
    at: Time = None,
    conversion: str | Sequence[str] | None = None,
    columns: Columns = None,
    customer_columns: Columns = None,
    withdrawn: Withdrawn | None = None,
) -> OfflineConversions:
    """Make the upload for google or microsoft: each order, under its buyer's last click on that platform.

    With a `model`, each click gets one conversion a day later instead, worth what was spent by then plus what
    is expected within the horizon. A later run repeats the same rows, which the platforms count once.
    People whom the `customers` table shows not to have agreed are left out.

    >>> events = [
    ...     {"user_id": "ann", "timestamp": "2025-03-01 09:00", "event": "page_view", "gclid": "Cj0KCQiA1"},
    ...     {"user_id": "ann", "timestamp": "2025-03-02 18:30", "event": "purchase", "value": 80},
    ... ]
    >>> offline_conversions(events, platform="google", currency="EUR", holdout=0).rows.row(0)
    ('Cj0KCQiA1', 'clickworth order', '2025-03-02 18:30:00', 80.0, 'EUR')
    """
    layout, control = layout_of(platform), Holdout.of(holdout)
    given = read_inputs(events, model, conversion, columns, at)
    who, currency = Identities.of(given.people), _currency(given, currency)
    clicks = given.people.clicks.filter(kind=layout.parameter).select("user_id", "click_id", clicked="time")
    _check_clicks(given, clicks, layout.parameter)
    visitors = clicks["user_id"].unique().to_list()
    refused: set[str] = set()
    if customers is not None:
        table = who.customers(read_customers(customers, columns=customer_columns))
        table.among(who.named(who.written.unique().to_frame()))  # refuses a table of other ids
        refused = who.with_browsers(table.refusing())
    rules = {
        "over 90 days old": pl.col("clicked") < given.time - _OLDEST,
        "erased or opted out": person_key("user_id").is_in(who.withdrawn(withdrawn)),
        "without consent": person_key("user_id").is_in(refused),
        "in the control group": pl.col("user_id").is_in(who.held(visitors, control)),
    }
    if given.model:
        rules["under a day old"] = pl.col("clicked") + _WAIT > given.time
    kept, left_out = clicks, {}
    for reason, rule in rules.items():
        before, kept = kept.height, kept.filter(~rule)
        left_out[reason] = before - kept.height
    found = _predicted(given, who, clicks) if given.model else _actual(given, who, clicks)
    name = name or ("clickworth predicted value" if given.model else "clickworth order")
    rows = upload_rows(found.join(kept, "click_id", "semi"), layout, name, currency)
    result = OfflineConversions(rows, layout, name, clicks.height, left_out)
    log.info("%s", result.summary)
    return result


def _actual(given: Inputs, who: Identities, clicks: pl.DataFrame) -> pl.DataFrame:
    credited = (
        who.named(given.orders)
        .sort("time")
        .join_asof(
            who.named(clicks).sort("clicked", "click_id"),
            left_on="time",
            right_on="clicked",
            by="user_id",
            check_sortedness=False,
        )
    )
    # The platforms refuse a conversion that is not later than its click.
    return credited.drop_nulls("click_id").select(
        "click_id", "value", time=pl.max_horizontal("time", pl.col("clicked") + SECOND)
    )


def _predicted(given: Inputs, who: Identities, clicks: pl.DataFrame) -> pl.DataFrame:
    """Value each click. Further clicks within the horizon get only what they add to the person's forecast."""
    assert given.model
    horizon, usual = given.model.horizon // _MICROSECOND, given.model.order_value or 1
    due = clicks.with_columns(time=pl.col("clicked") + _WAIT).filter(pl.col("time") <= given.time)
    valued = who.named(given.worth(due)).sort("user_id", "clicked", "click_id")
    running = (
        who.named(given.orders)
        .sort("time")
        .select(
            "user_id",
            ordered="time",
            total=pl.col("value").cast(float).fill_null(usual).cum_sum().over("user_id"),
        )
    )

    def spent_by(time: pl.Expr) -> pl.Series:
        asked = valued.select("user_id", ordered=time).with_row_index().sort("ordered")
        found = asked.join_asof(running, on="ordered", by="user_id", check_sortedness=False)
        return found.sort("index")["total"].fill_null(0)

    steps = valued.select(
        "clicked",
        is_first=pl.col("user_id").ne_missing(pl.col("user_id").shift()),
        before=spent_by(pl.col("clicked") - 1),
        forecast=spent_by(pl.col("time")) + pl.col("value"),
    )
    values, credited, covered_until = [], 0.0, 0
    for clicked, is_first, before, forecast in steps.iter_rows():
        if is_first or clicked > covered_until:
            credited = before
        values.append(max(forecast - credited, 0))
        credited, covered_until = max(forecast, credited), clicked + _WAIT + horizon
    found = valued.select("click_id", "time", value=pl.Series(values, dtype=pl.Float64))
    return found.filter(pl.col("value") >= _SMALLEST_VALUE)


def _currency(given: Inputs, wanted: str | None) -> str | None:
    stated = given.people.log.currency or (given.model.currency if given.model else None)
    if wanted is None:
        if not stated:
            log.warning(
                Message("The log states no {@currency}, so the platform will take the account's own.")
            )
        return stated
    if not re.fullmatch("[A-Za-z]{3}", wanted) or stated not in (None, wanted.upper()):
        expected = f"the log's own, {stated}" if stated else "a code such as USD"
        raise ClickworthError(
            Message("{@currency} must be {expected}, not {given!r}.", expected=expected, given=wanted)
        )
    return wanted.upper()


def _check_clicks(given: Inputs, clicks: pl.DataFrame, parameter: str) -> None:
    if clicks.is_empty():
        raise ClickworthError(
            f"No event has a {parameter}. Turn on auto-tagging in the ad account, and give a log that has it "
            "in a column of that name or in its pages' addresses."
        )
    if given.people.log.has_dates_only and given.people.log.frame["time"].n_unique() > 2:
        raise ClickworthError("The log has no times of day, so a conversion could seem to precede its click.")
    if given.time < to_micros(datetime.now(UTC)) - _OLDEST:
        log.warning(
            "The log ends on %s. The platforms refuse clicks over 90 days old.", spell_time(given.time)
        )
