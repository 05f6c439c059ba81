"""What a click is worth, as far as a visitor model knows."""

from dataclasses import replace
from typing import TYPE_CHECKING

from clickworth.campaign.plan import Basis, Plan
from clickworth.errors import ClickworthError
from clickworth.platforms.money import written

if TYPE_CHECKING:
    from clickworth.visitors import VisitorModel

# A visitor's chance over days counts many visits, so on a site of regulars it is far above one click's.
_HIGHEST_STAND_IN = 0.02
NEEDS_BOTH = "Break-even needs both --conversion-value and --conversion-rate, or a --visitor-model."


def with_conversions(
    plan: Plan, model: "VisitorModel | None", value: float | None, rate: float | None
) -> Plan:
    """The advertiser's own figures, given now or before, win over the model's. Bids are yet to be settled."""
    if model is None and value is None and rate is None:
        return plan
    basis, on_value, on_rate = plan.basis, "", ""
    if not value and model and (basis.conversion_note or not basis.conversion_value):
        value, on_value = _value(model, basis)
    elif not value:
        value, on_value = basis.conversion_value, basis.conversion_note
    # Where only their product is known, it stays.
    earlier_value = basis.conversion_value or (value if on_value else None)
    if not rate and plan.break_even and earlier_value:
        rate, on_rate = plan.break_even / earlier_value, rate_note(plan)
    if model and (on_rate or not rate):
        rate, on_rate = _rate(model)
    if not (value and rate):
        raise ClickworthError(NEEDS_BOTH)
    break_even = round(value * rate, 9)
    basis = replace(
        basis,
        conversion_value=value,
        conversion_note=on_value,
        rate_note=on_rate,
        assumed_break_even=break_even if on_rate else None,
    )
    return replace(plan, break_even=break_even, basis=basis)


def rate_note(plan: Plan) -> str:
    """Empty if the rate is the advertiser's, as it is once they have changed break-even."""
    return plan.basis.rate_note if plan.break_even == plan.basis.assumed_break_even else ""


def _rate(model: "VisitorModel") -> tuple[float, str]:
    if model.visit_rate is not None:
        rate = float(f"{model.visit_rate:.3g}")
        return rate, (
            f"Break-even takes {100 * rate:g}% of clicks to convert, as visits did in the visitor model's "
            "log. Paid clicks may differ: give --conversion-rate once you know."
        )
    rate = float(f"{min(model.average_probability, _HIGHEST_STAND_IN):.3g}")
    return rate, (
        f"The visitor model has no rate for a visit, so break-even takes {100 * rate:g}% of clicks to "
        f"convert: its average visitor's chance within the horizon, or {_HIGHEST_STAND_IN:.0%} if less. "
        "This may be far off. Fit the model again on all events, or give --conversion-rate."
    )


def _value(model: "VisitorModel", basis: Basis) -> tuple[float, str]:
    remedy = f"Give what a conversion earns you, in {basis.currency}, with --conversion-value."
    if model.order_value is None:
        raise ClickworthError(f"The visitor model's log had no values. {remedy}")
    if model.currency not in (None, basis.currency, basis.price_currency):
        raise ClickworthError(f"The visitor model's values are in {model.currency}. {remedy}")
    is_converted = model.currency not in (None, basis.currency)
    value = round(model.order_value * (basis.exchange_rate if is_converted else 1), 2)
    if value <= 0:
        raise ClickworthError(f"The visitor model's conversions are worth nothing on average. {remedy}")
    currency = f", converted from {model.currency}" if is_converted else ""
    currency = currency if model.currency else f", taken to be in {basis.currency}"
    return value, (
        f"A conversion counts as {written(value, basis.currency)} {basis.currency}: the mean order in the "
        f"visitor model's log{currency}. If that is revenue, bids at break-even lose your costs: give your "
        "profit with --conversion-value."
    )
