"""What an order is. Logs, the live store and the bidder all get their orders from `build_orders`.

1. A visitor's rows with one order id are one order, and so are those without an id at one moment.
2. An amount that stands on every line is the order's total. Amounts of single lines are added up.
3. A row that is sent again adds nothing.
4. A refund comes off the order that it names, else off an earlier one of that amount, else off the latest.
5. An order that is cancelled, or refunded in full, is no order.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import polars as pl

from clickworth.visitors.durations import DAY, SECOND
from clickworth.visitors.events.stages import REFUND, name_key, order_kind, usual_conversions

LINE = pl.Schema(
    {
        "user_id": pl.String(),
        "time": pl.Int64(),
        "event": pl.String(),
        "item_id": pl.String(),
        "category": pl.String(),
        "value": pl.Float64(),
        "order_id": pl.String(),
        "is_line": pl.Boolean(),  # the value is of this line alone; by default, if there is no order id
        "cancelled": pl.Boolean(),  # null where no status is stated
        "refunded_amount": pl.Float64(),
        "kind": pl.Int8(),  # as `order_kind` gives it
    }
)
CANCELLED_ORDER = "cancelled order"
"""The event that keeps a customer known when none of their orders stands."""
IS_REFUND = (pl.col("kind") == REFUND) | (pl.col("value") < 0).fill_null(False)
_SAME_SENDING = 10 * SECOND
_HALF_CENT, _ROUNDING = 0.005, 1e-6


class Orders(NamedTuple):
    """What came of some rows of orders and refunds."""

    events: pl.DataFrame
    """Those that replace them: `row`, the place of the first line among the rows, `event` and `value`."""
    joined: int
    """The number of rows that were a further line or a repeat."""
    undone: int
    """The number of orders that were cancelled or refunded in full."""
    refunds: int


def build_orders(rows: pl.DataFrame) -> Orders:
    """Make one event of each order that stands. `rows` has the columns of `LINE`, and whole visitors.

    >>> sent = [("purchase", "A", 90), ("purchase", "A", 90), ("purchase", "B", 40), ("refund", "A", 30)]
    >>> rows = [
    ...     dict(user_id="ann", time=1, event=event, order_id=id, value=value, kind=order_kind(event))
    ...     for event, id, value in sent
    ... ]
    >>> sorted(build_orders(pl.DataFrame(rows, LINE)).events["value"])
    [40.0, 60.0]
    """
    whole = _joined(rows.lazy().with_row_index("row")).collect()
    orders, refunds = whole.filter(~pl.col("is_refund")), whole.filter("is_refund")
    if refunds.height or orders["refunded"].sum():
        orders = _net_of_refunds(orders, refunds)
    kept = orders.filter(~pl.col("is_undone"))
    events = kept.select("row", event=rows["event"].gather(kept["row"]), value="amount")
    if kept.height < whole.height:
        events = pl.concat([events, _traces(rows, whole, kept)])
    return Orders(events, rows.height - whole.height, orders.height - kept.height, refunds.height)


def names_order(rows: pl.DataFrame) -> pl.Expr:
    """Whether each row is an order or a refund with an id, and did not come without the token."""
    if "order_id" not in rows:
        return pl.lit(False)
    is_believed = pl.col("has_token").fill_null(True) if "has_token" in rows else True
    return pl.all_horizontal(pl.col("kind", "order_id").is_not_null()) & is_believed


def with_buyers(rows: pl.DataFrame) -> pl.DataFrame:
    """Needs all rows of an order id. Give a later refund or repeat to the visitor who placed the order.

    Ids are not always unique: credit notes, or each customer's orders, may be numbered from 1. So a row
    under another account stays there, and an id that several customers used moves nothing.
    """
    if "order_id" not in rows:
        return rows
    placed = rows.filter(names_order(rows), ~IS_REFUND, pl.col("user_id").is_not_null())
    buyers = (
        placed.sort("time", "user_id", nulls_last=True)
        .group_by("order_id")
        .agg(
            pl.first("user_id", "account", "time").name.suffix("_of_order"),
            is_known=(pl.n_unique("user_id") == 1) | (pl.coalesce("account", "user_id").n_unique() == 1),
        )
    )
    is_own = pl.col("account").is_null() | (pl.col("account") == pl.col("account_of_order"))
    moves = names_order(rows) & pl.col("is_known") & is_own & (pl.col("time") >= pl.col("time_of_order"))
    moves &= pl.col("user_id").ne_missing(pl.col("user_id_of_order"))
    moved = {name: pl.when(moves).then(f"{name}_of_order").otherwise(name) for name in ("user_id", "account")}
    joined = rows.join(buyers, on="order_id", how="left", maintain_order="left")
    return joined.with_columns(**moved).select(rows.columns)


def orders_among(
    histories: Sequence[Sequence[Any]], conversions: tuple[str, ...]
) -> list[list[tuple[Any, str, float | None]]]:
    """Run `build_orders` on each visitor's events, which are objects with some of the fields of `LINE`.

    Each order is given as its first line, its event's name and its value. Other events are passed over.
    """
    found: list[list[tuple[Any, str, float | None]]] = [[] for _ in histories]
    lines, fields = [], LINE.names()[1:-1]
    for visitor, history in enumerate(histories):
        own = [event for event in history if order_kind(event.event, conversions) is not None]
        if len(own) == 1 and _is_whole_order(own[0]):  # the usual buyer needs no query
            found[visitor].append((own[0], own[0].event, own[0].value))
        else:
            lines += [(visitor, event) for event in own]
    if lines:
        columns = {name: [getattr(event, name, None) for _, event in lines] for name in fields}
        columns["user_id"] = [str(visitor) for visitor, _ in lines]
        columns["kind"] = [order_kind(event.event, conversions) for _, event in lines]
        rows = pl.DataFrame({name: columns[name] for name in LINE}, LINE, strict=False)
        rows = rows.with_columns(pl.col("value").fill_nan(None))
        for row, name, value in build_orders(rows).events.iter_rows():
            found[lines[row][0]].append((lines[row][1], name, value))
    return found


def _is_whole_order(event: Any) -> bool:
    is_reduced = getattr(event, "cancelled", None) or getattr(event, "refunded_amount", None)
    return not is_reduced and order_kind(event.event) != REFUND


def distrusted(
    names: Iterable[str], with_token: Collection[str], loaded: Collection[str], conversions: tuple[str, ...]
) -> list[str]:
    """Choose the names, among those of events without the token, that must not count as they stand.

    Anyone can send such an event. So it is no conversion where the site sends those `with_token`, it does
    not outrank the conversions that were `loaded` from the site's own logs, and it is never a refund.

    >>> distrusted(["purchase", "lead", "sign_up", "page_view"], ["lead"], [], ())
    ['purchase', 'lead']
    """
    counted = conversions or usual_conversions({*with_token, *loaded})
    keys = set(map(name_key, counted))
    needs_token = not keys.isdisjoint(map(name_key, with_token))
    rank = order_kind(counted[0]) if counted and not conversions else None

    def is_distrusted(name: str) -> bool:
        if (kind := order_kind(name, conversions)) is None:
            return False
        if kind == REFUND or (needs_token and name_key(name) in keys):
            return True
        return rank is not None and kind < rank + needs_token

    return list(filter(is_distrusted, names))


def _joined(rows: pl.LazyFrame) -> pl.LazyFrame:
    """A row for each order and each refund, in order of time.

    A line that comes again later adds nothing, nor does a later total for the same item. Equal lines at one
    moment are all real, unless every line of an order with an id stands equally often.
    """
    amount, time, order_id = pl.col("amount"), pl.col("time"), pl.col("order_id")
    is_refund, has_id = pl.col("is_refund"), order_id.is_not_null()
    rows = rows.with_columns(
        is_refund=IS_REFUND,
        amount=pl.col("value").abs(),
        is_line=pl.col("is_line").fill_null(~has_id),
    )
    kind = pl.when(is_refund).then(REFUND).otherwise("kind").alias("kind")
    # An order can be refunded in several parts. And with no id, a failed payment is no line of the next try.
    moment = pl.when(~has_id).then(time).when(is_refund).then(time // DAY).alias("moment")
    attempt = (~has_id & pl.col("cancelled").fill_null(False)).alias("attempt")
    # A copy without the id, from a page or an older import, adds nothing to an order at the very same time.
    is_copy = ~has_id & has_id.any().over(pl.struct("user_id", kind, "time").hash())
    sendings = (
        rows.filter(~is_copy)
        .with_columns(order=pl.struct("user_id", kind, "order_id", moment, attempt).hash())
        .sort("time", "item_id", "value", "event", "category", "order_id", nulls_last=True)
        .with_row_index("place")
        .group_by("order", "item_id", "amount", "time")
        .agg(
            pl.first("place", "row", "user_id", "order_id", "is_refund"),
            pl.any("is_line"),
            pl.max("cancelled", "refunded_amount"),
            copies=pl.len(),
        )
    )
    lines = (
        sendings.sort("place")
        .group_by("order", "item_id", "amount", maintain_order=True)
        .agg(
            pl.first("time", "place", "row", "user_id", "order_id", "is_refund"),
            pl.any("is_line"),
            pl.max("copies", "refunded_amount"),
            pl.col("cancelled").drop_nulls().last(),
        )
    )
    priced_first = pl.when(amount.is_not_null()).then(time).min().over("order", "item_id")
    is_revision = ~pl.col("is_line") & ~is_refund & (time > priced_first + _SAME_SENDING)
    cancelled, copies = pl.col("cancelled"), pl.col("copies")
    lines = lines.with_columns(
        amount=pl.when(~is_revision).then(amount),
        cancels_all=cancelled & pl.col("item_id").is_null() & (amount.is_null() | ~pl.col("is_line")),
        stands=~cancelled.fill_null(False),
    )
    orders = lines.group_by("order", maintain_order=True).agg(
        pl.first("time", "row", "user_id", "order_id", "is_refund"),
        pl.any("is_line", "cancels_all"),
        amounts=amount.count(),
        lowest=amount.min(),
        highest=amount.max(),
        once=(amount * pl.col("stands")).sum(),
        every_copy=(amount * pl.col("stands") * copies).sum(),
        fewest=copies.min(),
        most=copies.max(),
        items=pl.col("item_id").count(),
        stated=cancelled.count(),
        cancelled=cancelled.sum(),
        refunded=pl.max("refunded_amount"),
        refunded_lines=pl.sum("refunded_amount"),
    )
    is_total = ~pl.col("is_line") & (pl.col("lowest") == pl.col("highest"))
    is_doubled = has_id & (pl.col("fewest") == pl.col("most")) & (pl.col("items") + pl.col("amounts") > 1)
    total = pl.when(is_total).then("highest").when(is_doubled).then("once").otherwise("every_copy")
    return orders.select(
        "row",
        "user_id",
        "time",
        "order_id",
        "is_refund",
        amount=pl.when(pl.col("amounts") > 0).then(total),
        refunded=pl.when("is_line").then("refunded_lines").otherwise("refunded").fill_null(0),
        is_undone=pl.col("cancels_all") | ((cancelled > 0) & (cancelled == pl.col("stated"))),
    ).with_columns(refunded=pl.col("refunded").cast(pl.Float64))


def _net_of_refunds(orders: pl.DataFrame, refunds: pl.DataFrame) -> pl.DataFrame:
    amount, keys = pl.col("amount"), ["user_id", "order_id"]
    named = refunds.group_by(keys).agg(back=amount.fill_null(float("inf")).sum())
    # A table may state a refund twice: on the order's row, and on a row of its own.
    back = pl.max_horizontal("refunded", "back")
    orders = _reduced(orders.join(named, on=keys, how="left"), back).drop("back")
    # Without an amount, a refund of an order that the log lacks says nothing of the others.
    others = refunds.join(orders, on=keys, how="anti").filter(
        amount.is_not_null() | pl.col("order_id").is_null()
    )
    if others.is_empty():
        return orders
    both = pl.concat([orders, others.with_columns(is_undone=False)]).sort(
        "time", "is_refund", "order_id", "amount"
    )
    is_open, is_refund = ~pl.col("is_undone"), pl.col("is_refund")
    for size, by in (
        (is_open & amount.is_not_null(), ["user_id", amount.round(2)]),
        (is_open * amount.fill_null(0), ["user_id"]),
        (is_open & (~is_refund | amount.is_null()), ["user_id"]),
    ):
        both = both.with_columns(size=size.cast(pl.Float64))
        share = (_matched(pl.col("size"), is_refund).over(by) / pl.col("size")).fill_nan(0)
        both = _reduced(both.with_columns(share=share), pl.col("share") * amount.fill_null(float("inf")))
    return both.filter(~is_refund).select(orders.columns)


def _matched(size: pl.Expr, is_refund: pl.Expr) -> pl.Expr:
    """How much of each row is matched, when each refund comes off the latest orders before it."""
    balance = pl.when(is_refund).then(-size).otherwise(size).cum_sum()
    of_order = balance - balance.cum_min(reverse=True)
    of_refund = balance + size - balance.cum_min().shift(fill_value=0).clip(upper_bound=0)
    return pl.when(is_refund).then(of_refund).otherwise(of_order).clip(0, size)


def _reduced(orders: pl.DataFrame, back: pl.Expr) -> pl.DataFrame:
    amount, back = pl.col("amount"), back.fill_nan(0)
    is_spent = (back > _HALF_CENT) & (back >= amount.fill_null(float("inf")) * (1 - _ROUNDING) - _HALF_CENT)
    return orders.with_columns(amount=amount - back, is_undone=pl.col("is_undone") | is_spent)


def _traces(rows: pl.DataFrame, whole: pl.DataFrame, kept: pl.DataFrame) -> pl.DataFrame:
    """For each customer with no order left, one event that is no conversion. A lone refund stays as it is."""
    first = whole.join(kept, on="user_id", how="anti", maintain_order="left").sort(
        "is_refund", maintain_order=True
    )
    first = first.unique("user_id", keep="first")
    return first.select(
        "row",
        event=pl.when("is_refund")
        .then(rows["event"].gather(first["row"]))
        .otherwise(pl.lit(CANCELLED_ORDER)),
        value=pl.when("is_refund").then(-pl.col("amount")),
    )
