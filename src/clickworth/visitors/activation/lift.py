"""What the ads added: the people who could see them, against the control group."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.holdout import Holdout
from clickworth.platforms.customer_lists import Customers, read_customer_ids
from clickworth.rendering.charts import Axis, Line, line_chart
from clickworth.rendering.notebook import Shown
from clickworth.tables import TableSource
from clickworth.text.counts import Size, counted, parse_size
from clickworth.visitors.activation.identity import Identities
from clickworth.visitors.activation.inputs import Inputs, read_inputs
from clickworth.visitors.durations import DAY, read_time, spell_time, to_datetime
from clickworth.visitors.events.reading import EventSource
from clickworth.visitors.model import Columns, Time, VisitorModel
from clickworth.visitors.network.vocabulary import Array

log = logging.getLogger(__name__)

_Z, _Z_POWER = 1.96, 0.84
_STRATA = (0.01, 0.03, 0.1, 0.25, 0.5)  # shares of the people, the most promising first
_SMALLEST_STRATUM = 50
_FEWEST_IN_CONTROL = 5  # buyers expected there
_SMALL_LIFT = 0.1
_LONGEST_WAIT = 365
_PAST_SPEND_HALF_LIFE = 90 * DAY


class Effect(NamedTuple):
    """Each group's total, what the ads added, and that as a share of the rest, with 95% intervals."""

    exposed: float
    control: float
    extra: float | None = None
    extra_low: float | None = None
    extra_high: float | None = None
    lift: float | None = None
    lift_low: float | None = None
    lift_high: float | None = None


@dataclass(frozen=True)
class Lift(Shown):
    """The ads' effect on conversions and revenue, or how much longer to wait for it."""

    conversions: Effect
    revenue: Effect | None
    """None if the orders have no values."""
    exposed_people: int
    control_people: int
    period: tuple[datetime, datetime]
    days_to_wait: int | None
    """Until `sought` would show four times in five. None if the result is clear, or nobody has converted."""
    sought: float
    """The lift that is waited for: the one seen so far, or 10% if that is larger or unknown."""
    curves: dict[str, list[tuple[float, float]]]
    """Each group's conversions per thousand people, by day."""

    @property
    def verdict(self) -> Literal["helped", "hurt", "wait"]:
        low, high = self.conversions.extra_low, self.conversions.extra_high
        return "helped" if (low or 0) > 0 else "hurt" if (high or 0) < 0 else "wait"

    @property
    def rows(self) -> pl.DataFrame:
        effects = {"conversions": self.conversions, "revenue": self.revenue}
        rows = [(measure, *effect) for measure, effect in effects.items() if effect]
        schema = {"measure": pl.String} | dict.fromkeys(Effect._fields, pl.Float64)
        return pl.DataFrame(rows, schema, orient="row").with_columns(
            verdict=pl.lit(self.verdict), days_to_wait=pl.lit(self.days_to_wait, pl.Int64)
        )

    @property
    def table(self) -> pl.DataFrame:
        def ranged(row: dict[str, float | None], key: str, form: str) -> str:
            figures = (row[key], row[f"{key}_low"], row[f"{key}_high"])
            return "{} ({} to {})".format(*("?" if one is None else format(one, form) for one in figures))

        return pl.DataFrame(
            {
                "": row["measure"].capitalize(),
                "Could see ads": f"{row['exposed']:,.0f}",
                "Control group": f"{row['control']:,.0f}",
                "Added by the ads (95%)": "too few yet"
                if row["extra"] is None
                else ranged(row, "extra", "+,.0f"),
                "Lift": "" if row["extra"] is None else ranged(row, "lift", "+.0%"),
            }
            for row in self.rows.iter_rows(named=True)
        )

    @property
    def summary(self) -> str:
        setting = (
            f"From {self.period[0]:%Y-%m-%d} to {self.period[1]:%Y-%m-%d}: {self.exposed_people:,} people "
            f"could see the ads, and {self.control_people:,} were in the control group."
        )
        return f"{self._finding()}\n{setting}"

    def charts(self) -> list[str]:
        lines = [
            Line(name, curve, is_reference=bool(place))
            for place, (name, curve) in enumerate(self.curves.items())
        ]
        return [line_chart(lines, Axis("Days", "{:g}"), Axis("Conversions per 1,000 people", "{:g}"))]

    def _finding(self) -> str:
        found = self.conversions
        if found.extra is not None and self.verdict != "wait":
            return (
                f"The ads {'added' if found.extra > 0 else 'cost'} about {abs(found.extra):,.0f} conversions."
            )
        if self.days_to_wait is None:
            return "Nobody has converted yet. Wait."
        if self.days_to_wait > _LONGEST_WAIT:
            wait = "over a year more. A larger control group or audience would be quicker"
        else:
            wait = f"about {counted(self.days_to_wait, 'more day')}"
        finding = f"It is too early to tell. To show a lift of {self.sought:.0%} would take {wait}."
        if self.revenue and (self.revenue.extra_low or 0) * (self.revenue.extra_high or 0) > 0:
            finding += " Revenue looks clearer, but a few large orders can sway it: go by conversions."
        return finding


def measure_lift(
    events: EventSource,
    *,
    since: Time = None,
    at: Time = None,
    holdout: Holdout | str | float = "10%",
    model: VisitorModel | str | Path | None = None,
    customers: TableSource | None = None,
    top: Size | None = None,
    conversion: str | Sequence[str] | None = None,
    columns: Columns = None,
    customer_columns: Columns = None,
) -> Lift:
    """Compare the control group with everyone else, from the start of the ads (`since`) until `at`.

    Give the `holdout`, and any `model`, `customers` and `top`, as the export had them. Events before `since`
    narrow the interval. Without `since`, the whole log counts as the test.

    >>> orders = [{"customer": f"c{n}", "date": f"2025-03-{n % 28 + 1:02}", "total": 40} for n in range(900)]
    >>> measure_lift(orders).verdict
    'wait'
    """
    control, start = Holdout.of(holdout), read_time(since, "since")
    if not control.share:
        raise ClickworthError(Message("Lift needs a control group, so {@holdout} must be above 0."))
    if top is not None and (model is None or start is None):
        raise ClickworthError(
            Message("To choose the {@top} as the export did, give its {@model} and {@since}.")
        )
    table = None if customers is None else read_customer_ids(customers, customer_columns)
    given = read_inputs(events, model, conversion, columns, at)
    end = min(given.time, given.people.log.end)
    if start is None:
        log.warning(Message("The whole log counts as the test. If the ads began later, give {@since}."))
    who = Identities.of(given.people)
    table = table.keyed_like(who.written) if table else None
    if start is not None:
        who = who.known_by(start - 1, table.frame["user_id"] if table else pl.Series(dtype=pl.String))
    start = max(start or 0, given.people.log.start)
    if start >= end:
        raise ClickworthError(f"The log ends at {spell_time(end)}, so it shows nothing after the ads began.")
    people = _people(given, who, start, table, top)
    orders = who.named(given.orders.filter(pl.col("time") >= start)).join(people, "user_id", "semi")
    worth = pl.col("value").cast(float)
    outcomes = (
        orders.with_columns(worth.fill_null(worth.mean()))
        .group_by("user_id")
        .agg(conversions=pl.len().cast(float), revenue=pl.sum("value"))
    )
    people = people.join(outcomes, "user_id", "left", maintain_order="left").fill_null(0)
    held = np.fromiter(map(control.holds, people["user_id"]), bool, people.height)
    strata, conversions, revenue = (people[name].to_numpy() for name in ("stratum", "conversions", "revenue"))
    effect, cases = effect_of(conversions, held, strata, control.share)
    sought = max(effect.lift or 0, _SMALL_LIFT)
    days = (end - start) / DAY
    in_control = orders["user_id"].is_in(people["user_id"].filter(held).implode())
    return Lift(
        effect,
        effect_of(revenue, held, strata, control.share)[0] if revenue.any() else None,
        int((~held).sum()),
        int(held.sum()),
        (to_datetime(start), to_datetime(end)),
        _days_to_wait(effect, cases, control.share, sought, days),
        sought,
        {
            "Could see ads": _curve(orders.filter(~in_control), start, days, int((~held).sum())),
            "Control group": _curve(orders.filter(in_control), start, days, int(held.sum())),
        },
    )


def effect_of(outcome: Array, held: Array, strata: Array, share: float) -> tuple[Effect, float]:
    """Estimate the effect on an amount. Also give the number of equal, independent cases that it is worth.

    With no effect, the control group would hold its `share` of the total. Its actual share, corrected for the
    luck of the draw within each stratum, gets Wilson's interval, with the spread of both groups together:
    that of the small group alone is too unsteady. Stratum 0 holds newcomers. The ads may have brought them,
    so their number says nothing of luck.
    """
    exposed, control = float(outcome[~held].sum()), float(outcome[held].sum())
    if not (total := exposed + control):
        return Effect(exposed, control), 0
    sizes = np.bincount(strata)
    expected = (np.bincount(strata, outcome) / np.maximum(sizes, 1))[strata] * (strata > 0)
    cases = total**2 / max(float(((outcome - expected) ** 2).sum()), float((outcome**2).sum()) / 100)
    if np.count_nonzero(outcome) * share < _FEWEST_IN_CONTROL or not 0 < held.sum() < len(held):
        return Effect(exposed, control), cases
    found = min(max(float(control - expected[held].sum() + share * expected.sum()) / total, 0), 1 - 1e-9)
    centre = (found + _Z**2 / (2 * cases)) / (1 + _Z**2 / cases)
    margin = _Z * math.sqrt(found * (1 - found) / cases + _Z**2 / (4 * cases**2)) / (1 + _Z**2 / cases)
    # The total stays as it was seen, and only its split is in doubt.
    parts = (found, centre + margin, centre - margin)
    extras = (total * (1 - part / share) for part in parts)
    lifts = ((1 - part) / part * share / (1 - share) - 1 if part > 1e-9 else None for part in parts)
    return Effect(exposed, control, *extras, *lifts), cases


def _people(
    given: Inputs, who: Identities, start: int, table: Customers | None, top: Size | None
) -> pl.DataFrame:
    """Say who is compared, each with a `stratum`. Only the past decides, as ads may sway what follows."""
    frame = given.people.log.frame
    visitors, known = frame.select(pl.col("user_id").unique()), _ranked_before(given, who, start)
    if table:
        table = who.customers(table)
        seen = table.among(known if top is not None else who.named(visitors), top)
        everyone = seen if top is not None else table.frame
        known = known.join(everyone, "user_id", "semi", maintain_order="left")
    elif top is not None:
        everyone = known = known.head(parse_size(top, known.height))
    else:
        everyone = who.named(visitors)
    edges = [share * known.height for share in _STRATA if share * known.height >= _SMALLEST_STRATUM]
    strata = known.select("user_id", stratum=pl.Series(np.searchsorted(edges, np.arange(known.height)) + 2))
    people = everyone.select(pl.col("user_id").drop_nulls().unique().sort())
    # A table's customers are counted whether or not they came.
    return people.join(strata, "user_id", "left", maintain_order="left").fill_null(1 if table else 0)


def _ranked_before(given: Inputs, who: Identities, start: int) -> pl.DataFrame:
    """Rank the people known before `start`: by the model, or else by recent orders and then by activity."""
    earlier = given.people.log.frame.filter(pl.col("time") < start)
    if given.model and earlier.height:
        return who.ranked(given.worth_at(start - 1))
    lately = 0.5 ** ((start - pl.col("time")) / _PAST_SPEND_HALF_LIFE)
    activity = earlier.group_by("user_id").agg(value=lately.sum() / 1e6)
    bought = given.orders.filter(pl.col("time") < start).select("user_id", value=lately)
    return who.ranked(pl.concat([activity, bought]))


def _days_to_wait(effect: Effect, cases: float, share: float, sought: float, days: float) -> int | None:
    if not cases or (effect.extra_low or 0) > 0 or (effect.extra_high or 0) < 0:
        return None
    needed = ((_Z + _Z_POWER) / math.log1p(sought)) ** 2 / (share * (1 - share))
    return max(math.ceil(days * (needed / cases - 1)), 1)


def _curve(orders: pl.DataFrame, start: int, days: float, people: int) -> list[tuple[float, float]]:
    marks = np.linspace(0, days, 61)
    counts = np.searchsorted(np.sort((orders["time"].to_numpy() - start) / DAY), marks, side="right")
    return list(zip(marks.tolist(), (counts * 1000 / max(people, 1)).tolist(), strict=True))
