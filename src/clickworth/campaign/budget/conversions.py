"""What a conversion is worth and how often it happens, as far as a visitor model knows."""

from typing import TYPE_CHECKING

from clickworth.campaign.plan import ModelledConversions, Outline
from clickworth.errors import ClickworthError, Message

if TYPE_CHECKING:
    from clickworth.visitors import VisitorModel

# A visitor's chance over days counts many visits, so on a site of regulars it is far above one click's.
HIGHEST_STAND_IN = 0.02
NEEDS_BOTH = Message(
    "Break-even needs both {@conversion_value} and {@conversion_rate}, or a {@visitor_model}."
)


def modelled_conversions(model: "VisitorModel", outline: Outline) -> ModelledConversions:
    """Take the model's conversion rate, and its value unless the advertiser has given one."""
    rate = min(model.average_probability, HIGHEST_STAND_IN) if model.visit_rate is None else model.visit_rate
    value = None if outline.overrides.conversion_value else _value(model, outline)
    return ModelledConversions(float(f"{rate:.3g}"), model.visit_rate is not None, value, model.currency)


def _value(model: "VisitorModel", outline: Outline) -> float:
    is_converted = model.currency not in (None, outline.currency)
    value = round((model.order_value or 0) * (outline.prices.exchange_rate if is_converted else 1), 2)
    if model.order_value is None:
        cause = "log had no values"
    elif is_converted and model.currency != outline.prices.currency:
        cause = f"values are in {model.currency}"
    elif value <= 0:
        cause = "conversions are worth nothing on average"
    else:
        return value
    template = (
        "The visitor model's {cause}. Give what a conversion earns you, in {currency}, with "
        "{@conversion_value}."
    )
    raise ClickworthError(Message(template, cause=cause, currency=outline.currency))
