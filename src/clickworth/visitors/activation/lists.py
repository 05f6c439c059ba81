"""Customer lists from a site's events: the most valuable people, or recent buyers to exclude."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.holdout import Holdout
from clickworth.platforms.customer_lists import (
    CustomerList,
    Withdrawn,
    check_platform,
    customer_list,
    read_customers,
)
from clickworth.tables import TableSource
from clickworth.text.counts import Size
from clickworth.visitors.activation.identity import Identities
from clickworth.visitors.activation.inputs import read_inputs
from clickworth.visitors.durations import parse_horizon, spell, spell_time
from clickworth.visitors.events.reading import EventSource
from clickworth.visitors.model import Columns, Time, VisitorModel


def export_customers(
    events: EventSource,
    *,
    customers: TableSource,
    platform: str,
    model: VisitorModel | str | Path | None = None,
    top: Size | None = None,
    recent_buyers: str | timedelta | None = None,
    holdout: Holdout | str | float = "10%",
    at: Time = None,
    conversion: str | Sequence[str] | None = None,
    country: str | None = None,
    columns: Columns = None,
    customer_columns: Columns = None,
    withdrawn: Withdrawn | None = None,
) -> CustomerList:
    """Make a hashed list for google or meta: the `top` customers by the `model`, without the control group.

    With `recent_buyers`, such as "30d", list those who bought in that time instead. That list is for keeping
    ads away, so the control group stays on it. `withdrawn` is usually a `VisitorStore`'s `withdrawn`.

    >>> orders = [{"customer": "7", "date": "2025-03-01", "total": 40}]
    >>> table = [{"id": "7", "email": "ann@example.com", "consent": "yes"}]
    >>> export_customers(orders, customers=table, platform="google", recent_buyers="30d").summary
    'The list for Google has 1 row, from 1 customer.'
    """
    check_platform(platform)
    control, since = (
        Holdout.of(holdout),
        parse_horizon(recent_buyers, "recent_buyers") if recent_buyers else None,
    )
    if since and top is not None:
        raise ClickworthError(Message("{@recent_buyers} lists them all. Leave out {@top}."))
    if not since and model is None:
        raise ClickworthError(Message("Give a {@model} to rank your customers by, or list {@recent_buyers}."))
    table = read_customers(customers, columns=customer_columns, country=country)
    given = read_inputs(events, model, conversion, columns, at)
    who = Identities.of(given.people)
    if since:
        bought = given.orders.filter(pl.col("time") > given.time - since)
        if bought.is_empty():
            raise ClickworthError(f"Nobody bought in the {spell(since)} until {spell_time(given.time)}.")
        people, control = who.ranked(bought).select("user_id"), Holdout(0)
    else:
        people = who.ranked(given.worth_at(given.time))
    barred = who.withdrawn(withdrawn, table.frame["user_id"].drop_nulls())
    return customer_list(
        people, who.customers(table), platform, top=top, holdout=control, withdrawn=barred.intersection
    )
