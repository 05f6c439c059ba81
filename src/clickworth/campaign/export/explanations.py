"""A plan's choices in plain words, for the report, the workbook and the web page."""

from clickworth.campaign.plan import Plan, PlannedKeyword
from clickworth.platforms.money import written

_ZONES = {
    "title": "title", "headings": "headings", "description": "summary", "url": "address",
    "product": "products", "body": "text",
}  # fmt: skip
_ORIGINS = {
    "included": "Added by you",
    "export": "From your export",
    "local": "A search for this nearby",
    "draft": "From the draft",
}


def keyword_origin(keyword: PlannedKeyword) -> str:
    """Say where a keyword came from.

    >>> keyword_origin(PlannedKeyword("oak desk", origin="page", found_in=("title", "url", "body")))
    "In the page's title and address"
    """
    if keyword.origin != "page":
        return _ORIGINS[keyword.origin]
    zones = [name for zone, name in _ZONES.items() if zone in keyword.found_in]
    return f"In the page's {' and '.join(zones[:2])}" if zones else "Made from the page's words"


def bid_reason(keyword: PlannedKeyword, plan: Plan) -> str:
    """Say why a keyword is paused or its bid is not the likely price, or else nothing."""
    worth = written(plan.break_even or 0, plan.currency)
    if keyword.paused:
        if "paused" in keyword.set_by_you:
            return "Paused by you"
        return {
            "location": "Paused until the area served is known",
            "removed": "Paused, as the account once removed it",
            "budget": "Paused, as the budget buys more elsewhere",
        }.get(keyword.limited_by or "", f"Paused: a click is worth {worth}, and will very likely cost more")
    if "bid" in keyword.set_by_you:
        return "Your own bid"
    return {
        "max_cpc": f"Held to the highest bid, {written(plan.max_cpc, plan.currency)}",
        "break_even": f"Held to what a click is worth, {worth}",
        "budget": "Lowered for the most profit" if plan.break_even else "Lowered to stretch the budget",
        "brand": "Held low: people who search for the brand need little winning",
    }.get(keyword.limited_by or "", "")


def left_out_reason(keyword: PlannedKeyword) -> str:
    """Say why a keyword is not in the import files, or else nothing."""
    if keyword.left_out == "in_account":
        return "Already in the account" + (
            "" if keyword.left_out_by == keyword.text else f" as “{keyword.left_out_by}”"
        )
    if keyword.left_out == "blocked":
        return f"Blocked by the account's negative “{keyword.left_out_by}”"
    return "Left out by you" if keyword.left_out else ""


def strategy_name(plan: Plan) -> str:
    """Name the main campaign's bid strategy, with its target."""
    if plan.target_cpa:
        return (
            f"Maximise conversions, at about {written(plan.target_cpa, plan.currency)} {plan.currency} each"
        )
    if plan.target_roas:
        return f"Maximise conversion value, at a return of {plan.target_roas:.0%}"
    return {
        "manual": "Manual bids",
        "clicks": "Maximise clicks",
        "conversions": "Maximise conversions",
        "value": "Maximise conversion value",
    }[plan.bidding]


def strategy_advice(plan: Plan) -> str:
    """Say when to change the bid strategy. The counts are common rules of thumb."""
    if plan.target_cpa or plan.target_roas:
        return (
            "A target works best with 30 or more conversions a month. Leave it for two weeks while the "
            "platform learns, then move it by at most a fifth at a time. If ads hardly show, it is too "
            "strict."
        )
    if plan.bidding in ("conversions", "value"):
        return (
            "The platform will spend the whole budget. Once there are about 30 conversions a month, set a "
            "target near what they have cost."
        )
    monthly = 30.4 * plan.forecast.outcome.clicks * (plan.conversion_rate or 0)
    expected = f" This budget should bring about {monthly:.0f}." if monthly >= 1 else ""
    return (
        "Track conversions from the first day. Switch to maximising conversions once there are about 15 a "
        f"month, and add a target cost at about 30.{expected}"
    )
