"""The review as one HTML file for the client."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

from markupsafe import Markup

from clickworth.platforms.matching import EXACT, PHRASE
from clickworth.platforms.money import written
from clickworth.rendering.charts import Axis, Line, column_chart, line_chart
from clickworth.rendering.html import render
from clickworth.review.backtest import LEVEL, Backtest
from clickworth.review.changes import Change, amount, money
from clickworth.review.overview import Results, period_label
from clickworth.review.result import Review

_ACTIONS = {
    "exclude": "Exclude",
    "check": "Check",
    "add": "Add",
    "raise": "Raise",
    "lower": "Lower",
    "pause": "Pause",
    "conflict": "Conflict",
    "duplicate": "Duplicate",
}
_TOP, _TOP_CONFLICTS, _PLACES_SHOWN = 10, 2, 12


def review_report(review: Review) -> str:
    """Write the report, which opens offline."""
    overview, currency = review.overview, review.currency
    tested = review.backtest or review.bid_backtest
    measures = _measures(review)
    return render(
        "review/templates/review.html",
        review=review,
        overview=overview,
        period=period_label(overview.start, overview.end) if overview.start and overview.end else None,
        sources=[PurePath(source).name for source in review.sources],
        measures=measures,
        charts=[_over_time(overview.over_time, *measure) for measure in measures]
        if overview.over_time
        else [],
        places=overview.by_place[:_PLACES_SHOWN],
        outcomes=_outcomes(review),
        top=_top(review),
        tested=tested,
        curve=tested and _curve(tested),
        level=LEVEL,
        actions=_ACTIONS,
        marked=_marked,
        amount=amount,
        money=partial(money, currency=currency),
        figure=partial(money, currency=None),
        exact=partial(written, currency=currency or ""),
    )


def _measures(review: Review) -> list[tuple[str, str, Callable[[float], str]]]:
    """Give the title, the attribute of `Results` and the wording of each measure that the reports have."""
    in_money = partial(money, currency=review.currency)
    measures: list[tuple[str, str, Callable[[float], str]]] = [
        ("Spend", "cost", in_money),
        ("Conversions", "conversions", amount),
        ("Cost per conversion", "cpa", in_money),
        ("Return on spend", "roas", "{:,.0%}".format),
    ]
    return [measure for measure in measures if getattr(review.overview.total, measure[1]) is not None]


def _over_time(periods: tuple[Results, ...], title: str, name: str, write: Callable[[float], str]) -> Markup:
    axis = Axis(title, "{:.0%}" if name == "roas" else "{:,.10g}")
    return column_chart([(period.label, getattr(period, name)) for period in periods], axis, write)


def _curve(tested: Backtest) -> Markup:
    lines = [Line("This review", tested.curve), Line("Chance", [(0, 0), (1, 1)], is_reference=True)]
    return line_chart(lines, Axis("Cost cut, the least valued first"), Axis("Conversions lost"))


def _outcomes(review: Review) -> list[tuple[str, str, float]]:
    """Split the spend by what became of it: a style, a label and a cost for each part."""
    terms, hidden = review.terms, review.overview.hidden
    converted, is_open = terms["conversions"].fill_null(0) > 0, terms["action"].is_in(["keep", "add"])
    parts = [
        ("good", "Searches that converted", converted),
        ("plain", "Searches with no conversion so far", ~converted & is_open),
        ("doubt", "Searches to check", terms["action"] == "check"),
        ("bad", "Searches to exclude", terms["action"] == "exclude"),
    ]
    costs = [(style, label, float(terms["cost"].filter(rows).sum())) for style, label, rows in parts]
    costs.append(("hidden", "Hidden under “Other search terms”", (hidden and hidden.cost) or 0))
    return [part for part in costs if part[2] > 0]


def _top(review: Review) -> list[Change]:
    """What is recommended comes before what is only to be checked.

    A blocked keyword has no results to show what it is worth, so places are kept for conflicts.
    """
    conflicts = review.of_kind("conflict")[:_TOP_CONFLICTS]
    others = sorted((c for c in review.changes if c not in conflicts), key=lambda c: not c.recommended)
    return others[: _TOP - len(conflicts)] + conflicts


def _marked(change: Change) -> str:
    return {EXACT: "[{}]", PHRASE: '"{}"'}.get(change.match or "", "{}").format(change.text)
