"""The rules that look beyond one row. Each names the rows it must see together, so a log can be split."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.text.counts import counted
from clickworth.visitors.durations import HOUR, spell_time
from clickworth.visitors.events import orders

log = logging.getLogger(__name__)

LeftOut = Counter[str]
"""How many rows were left out, for each reason."""
_FIELDS = ("user_id", "time", "event", "item_id", "category", "value", "order_id")
_REPEATED, STRAY = "that repeat an earlier message id", "dated far from all the others"
_LACKING = {"user_id": "with no user id", "time": "with no time", "event": "with no event name"}
_DISTRUSTED = "of conversions or refunds that came without the token"
_JOINED, _UNDONE, _REFUNDS = "joined", "undone", "refunds"
_ORDER_NOTES = {
    _JOINED: ("Each order counts once: %s gave a further line or a repeat.", "row"),
    _REFUNDS: ("Took %s off the orders.", "refund"),
    _UNDONE: ("Left out %s: cancelled, failed or refunded in full.", "order"),
}
_STRAY_SHARE = 0.001


def until(frame: pl.DataFrame, time: int | None) -> pl.DataFrame:
    """Rows without a time stay, to be counted."""
    if time is None or not (later := frame["time"] > time).any():
        return frame
    return frame.filter(~later.fill_null(False))


def check_start(starts: pl.Series, time: int | None) -> None:
    """Refuse a time before the log's first event."""
    if time is not None and isinstance(start := starts.min(), int) and start > time:
        raise ClickworthError(
            f"There are no events until {spell_time(time)}: the log starts at {spell_time(start)}."
        )


def senders(frame: pl.DataFrame) -> pl.DataFrame:
    """What `Attribution` must know of some rows. Parts add up."""
    browser = pl.col("anonymous_id").is_not_null() if "anonymous_id" in frame else pl.lit(False)
    token = pl.col("has_token") if "has_token" in frame else pl.lit(None, pl.Boolean)
    order = pl.when(pl.col("kind").is_not_null()).then("event")
    facts = frame.select(
        account=pl.col("user_id").is_not_null(),
        browser=browser,
        has_token=token,
        order=order,
        named=orders.names_order(frame),
        refund=orders.IS_REFUND.fill_null(False),
    )
    return facts.unique().cast({"order": pl.String})


@dataclass(frozen=True)
class Attribution:
    """What the whole log decides for each row: whose it is, and whether it is believed."""

    by_browser: bool
    """Where some have not logged in, visitors are known by their browser, so a log-in splits no history."""
    joins_accounts: bool
    """Whether `apply` needs all rows of an account."""
    joins_orders: bool
    """Whether a refund or a repeat may stand under another visitor than its order, for `with_buyers`."""
    distrusted: tuple[str, ...]

    @classmethod
    def of(cls, seen: pl.DataFrame, conversions: tuple[str, ...]) -> "Attribution":
        """Decide from what `senders` gave for the log's parts."""
        by_browser = (seen["browser"] & ~seen["account"]).any()
        if by_browser and seen["account"].any():
            note = (
                "Some rows have no user_id, so visitors are named by their anonymous_id. "
                "To use accounts alone, give {@columns} user_id=Header."
            )
            log.info(Message(note))
        without, with_token, loaded = (
            sorted(set(seen["order"].filter(seen["has_token"].eq_missing(how)).drop_nulls()))
            for how in (False, True, None)
        )
        names = orders.distrusted(without, with_token, loaded, conversions)
        joins_accounts = by_browser and (seen["account"] & ~seen["browser"]).any()
        joins_orders = (seen["named"] & (seen["refund"] | (seen["account"] & by_browser))).any()
        return cls(by_browser, joins_accounts, joins_orders, tuple(names))

    def apply(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Name each row's visitor in `user_id`, and mark the rows that are `distrusted`."""
        if self.joins_orders:
            frame = frame.with_columns(account="user_id")
        if self.distrusted and "has_token" in frame:
            frame = frame.with_columns(
                distrusted=~pl.col("has_token") & pl.col("event").is_in(self.distrusted)
            )
        if not self.by_browser or "anonymous_id" not in frame:
            return frame
        browser, account = pl.col("anonymous_id"), pl.col("user_id")
        if frame[
            "anonymous_id"
        ].has_nulls():  # a row with no browser, as servers send them, joins the last seen
            frame = frame.sort("time", "anonymous_id", nulls_last=True)
            browser = browser.fill_null(
                pl.when(account.is_not_null()).then(browser.forward_fill().over(account))
            )
        return frame.with_columns(user_id=browser.fill_null(account))


def finished(frame: pl.DataFrame, left: LeftOut) -> tuple[pl.DataFrame, list[str]]:
    """Needs all rows of a visitor. The whole events, and the currencies of their values."""
    for column, reason in _LACKING.items():
        if frame[column].has_nulls():
            frame = keep(frame, pl.col(column).is_not_null(), reason, left)
    if "distrusted" in frame:
        frame = keep(frame, ~pl.col("distrusted").fill_null(False), _DISTRUSTED, left)
    if "message_id" in frame:  # only that proves a repeat: in a log of dates, equal rows are real
        first = pl.struct("user_id", "message_id").hash().is_first_distinct() | pl.col("message_id").is_null()
        frame = keep(frame.sort("time", maintain_order=True), first, _REPEATED, left)
    currencies: Iterable[str] = (
        frame["currency"].filter(frame["value"] != 0).drop_nulls().unique() if "currency" in frame else []
    )
    return _with_orders(with_columns_of(frame, {"order_id": pl.String()}), left), list(currencies)


def with_columns_of(frame: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """Add, empty, those columns of a schema that the frame lacks."""
    return frame.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in schema.items() if name not in frame
    )


def without_overlap(lines: pl.DataFrame) -> pl.DataFrame:
    """Needs all rows of a visitor. Exports of overlapping periods hold some lines of orders twice."""
    if lines["source"].n_unique() < 2:
        return lines
    names = [name for name in (*orders.LINE, "anonymous_id") if name in lines and name != "is_line"]
    item = pl.col("item_id").cast(pl.String).str.replace(r" \(.*\)$", "")  # one export may lack the variants
    lines = lines.with_columns(content=pl.struct(item if n == "item_id" else n for n in names).hash())
    copy = pl.int_range(pl.len()).over("content", "source").alias("copy")
    return lines.filter(pl.struct("content", copy).is_first_distinct()).drop("content")


def _with_orders(frame: pl.DataFrame, left: LeftOut) -> pl.DataFrame:
    if not (count := frame["kind"].count()):
        return frame.select(_FIELDS)
    is_order = frame["kind"].is_not_null()
    lines = with_columns_of(without_overlap(frame.filter(is_order)), orders.LINE)
    built = orders.build_orders(lines.select(orders.LINE.names()).cast(orders.LINE))
    left.update(
        {_JOINED: built.joined + count - lines.height, _UNDONE: built.undone, _REFUNDS: built.refunds}
    )
    events = lines.select(_FIELDS)[built.events["row"]].with_columns(
        event=built.events["event"].cast(pl.Categorical), value=built.events["value"].cast(pl.Float32)
    )
    return pl.concat([frame.select(_FIELDS).filter(~is_order), events])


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
    """Keep these rows, and count the others under their reason."""
    kept = frame.filter(rows)
    left[others] += frame.height - kept.height
    return kept


def report(left: LeftOut) -> None:
    """Tell the user what was left out or joined."""
    for reason in (_REPEATED, *_LACKING.values(), _DISTRUSTED, STRAY):
        if count := left[reason]:
            log.warning("Left out %s %s.", counted(count, "row"), reason)
    for reason, (note, noun) in _ORDER_NOTES.items():
        if count := left[reason]:
            log.info(note, counted(count, noun))
