"""What the API takes to choose a review's changes, and what it shows of them."""

from pydantic import BaseModel, Field

from clickworth.web.forms import Lines, Strict


class ReviewEdit(Strict):
    """Changes go by their `id`. Making the same edit twice does no harm."""

    tick: Lines = Field([])
    untick: Lines = Field([])


class ShownChange(BaseModel):
    id: str
    ticked: bool = Field(description="Whether the import files hold it.")
    kind: str
    text: str
    match: str | None
    places: list[str]
    reason: str
    recommended: bool
    cost: float
    conversions: float
    searches: list[str] = Field(description="The costliest that a negative blocks.")
    search_count: int
    bid: float | None
    new_bid: float | None
    by_hand: str | None = Field(description="Why no import file can make it, if none can.")


class ReviewView(BaseModel):
    revision: int = Field(description="It grows with each edit.")
    currency: str | None
    changes: list[ShownChange]
    files: list[str]
