"""The rules that look beyond one row. Each names the rows it must see together, so a log can be split."""

import logging
from collections import Counter
from collections.abc import Iterable

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.text.counts import counted
from clickworth.visitors.durations import HOUR, spell_time

log = logging.getLogger(__name__)

LeftOut = Counter[str]
"""How many rows were left out, for each reason."""
_FIELDS = ("user_id", "time", "event", "item_id", "category", "value")
_REPEATED, STRAY = "that repeat an earlier message id", "dated far from all the others"
_LACKING = {"user_id": "with no user id", "time": "with no time", "event": "with no event name"}
_STRAY_SHARE = 0.001


def until(frame: pl.DataFrame, time: int | None) -> pl.DataFrame:
    """Rows without a time stay, to be counted."""
    if time is None or not (later := frame["time"] > time).any():
        return frame
    return frame.filter(~later.fill_null(False))


def check_start(starts: pl.Series, time: int | None) -> None:
    if time is not None and isinstance(start := starts.min(), int) and start > time:
        raise ClickworthError(
            f"There are no events until {spell_time(time)}: the log starts at {spell_time(start)}."
        )


def without_repeats(frame: pl.DataFrame, left: LeftOut) -> pl.DataFrame:
    """Needs all rows of a message id. Only that proves a repeat: in a log of dates, equal rows are real."""
    if "message_id" not in frame:
        return frame
    first = pl.col("message_id").is_first_distinct() | pl.col("message_id").is_null()
    return keep(frame.sort("time", nulls_last=True, maintain_order=True), first, _REPEATED, left)


def id_kinds(frame: pl.DataFrame) -> pl.DataFrame:
    """Whether any row has an `account`, and whether any has only one of its two ids."""
    account = pl.col("user_id").is_not_null()
    browser = pl.col("anonymous_id").is_not_null() if "anonymous_id" in frame else pl.lit(False)
    return frame.select(
        account=account.any(),
        account_alone=(account & ~browser).any(),
        browser_alone=(browser & ~account).any(),
    )


def goes_by_browser(kinds: pl.DataFrame) -> bool:
    """Where some have not logged in, visitors are known by their browser, so a log-in splits no history."""
    if (by_browser := kinds["browser_alone"].any()) and kinds["account"].any():
        log.info(
            "Some rows have no user_id, so visitors are named by their anonymous_id. "
            "To use accounts alone, give --column user_id=Header."
        )
    return by_browser


def named_by_browser(frame: pl.DataFrame) -> pl.DataFrame:
    """Needs all rows of an account: one with no browser, as servers send them, joins the last one seen."""
    if "anonymous_id" not in frame:
        return frame
    browser, account = pl.col("anonymous_id"), pl.col("user_id")
    if frame["anonymous_id"].has_nulls():
        frame = frame.sort("time", "anonymous_id", nulls_last=True)
        browser = browser.fill_null(pl.when(account.is_not_null()).then(browser.forward_fill().over(account)))
    return frame.with_columns(user_id=browser.fill_null(account))


def with_totals_shared(frame: pl.DataFrame) -> pl.DataFrame:
    """Needs all lines of an order. Its total may be on every line, or on the first alone, and counts once."""
    if "order" not in frame:
        return frame
    value = pl.col("value")
    shared = pl.when("is_total").then((value.max() / pl.len()).over("order"))
    amount = pl.coalesce(shared, value, value.max().over("order") * 0).cast(pl.Float32)
    amount = pl.when(pl.col("order").is_null()).then(value).otherwise(amount)
    return frame.with_columns(value=amount).drop("order", "is_total")


def finished(frame: pl.DataFrame, left: LeftOut) -> tuple[pl.DataFrame, list[str]]:
    """Needs all rows of a visitor. The whole events, and the currencies of their values."""
    frame = with_totals_shared(frame)
    for column, reason in _LACKING.items():
        if frame[column].has_nulls():
            frame = keep(frame, pl.col(column).is_not_null(), reason, left)
    if "currency" not in frame:
        return frame.select(_FIELDS), []
    currencies = frame["currency"].filter(frame["value"] != 0).drop_nulls().unique()
    return frame.select(_FIELDS), currencies.to_list()


def conclude(hours: pl.DataFrame, currencies: Iterable[str], left: LeftOut) -> str | None:
    """Say what the whole log came to, and give its currency."""
    report(left)
    if hours.is_empty():
        raise ClickworthError("There are no events: no row has a user id, a time and an event name.")
    if len(used := sorted(set(currencies))) > 1:
        raise ClickworthError(f"The log has values in {', '.join(used[:10])}. Convert them to one currency.")
    count, start, end = hours.select(pl.sum("events"), pl.min("first"), pl.max("last")).row(0)
    log.info(f"Read {count:,} events from {spell_time(start)} to {spell_time(end)}.")
    return used[0] if used else None


def by_hour(frame: pl.DataFrame) -> pl.DataFrame:
    """For each `hour`, its number of `events` and the times of the `first` and `last`. Parts add up."""
    return frame.group_by(hour=pl.col("time") // HOUR).agg(
        events=pl.len().cast(pl.Int64), first=pl.min("time"), last=pl.max("time")
    )


def usual_period(hours: pl.DataFrame) -> tuple[int, int]:
    """In whole hours. One wrong clock must not stretch a log over years in which nobody converts."""
    hours = hours.sort("hour")
    passed = hours["events"].cum_sum()
    ranks = (round(share * (passed[-1] - 1)) for share in (_STRAY_SHARE, 1 - _STRAY_SHARE))
    early, late = (hours["hour"][passed.search_sorted(rank, "right")] for rank in ranks)
    margin = (late - early) // 2 + 7 * 24
    return (early - margin) * HOUR, (late + margin + 1) * HOUR - 1


def usual_end(hours: pl.DataFrame) -> int:
    """The time of the last event that is no stray."""
    is_stray = hours["first"] > usual_period(hours)[1]
    report(LeftOut({STRAY: int(hours["events"].filter(is_stray).sum())}))
    return int(hours.filter(~is_stray).select(pl.max("last")).item())


def keep(frame: pl.DataFrame, rows: pl.Expr, others: str, left: LeftOut) -> pl.DataFrame:
    kept = frame.filter(rows)
    left[others] += frame.height - kept.height
    return kept


def report(left: LeftOut) -> None:
    for reason in (_REPEATED, *_LACKING.values(), STRAY):
        if count := left[reason]:
            log.warning("Left out %s %s.", counted(count, "row"), reason)
