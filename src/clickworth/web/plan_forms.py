"""What the API takes to edit a plan, and what it shows of one."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from clickworth.web.forms import Amount, Lines, Strict, Text
from clickworth.web.limits import MOST_LINES

_Capped = Field(max_length=MOST_LINES)


class AdText(Strict):
    headlines: Lines
    descriptions: Lines
    paths: Lines
    final_url: Text


class AdEdit(Strict):
    ad: AdText
    was: AdText | None = Field(None, description="The ad that you edited. If it has changed since: 409.")


class PlanEdit(Strict):
    """Keywords go by their text and groups by their name. Making the same edit twice does no harm."""

    untick: Lines = Field([])
    tick: Lines = Field([])
    add: Annotated[dict[Text, Lines], _Capped] = Field({}, description="By group. A new name makes one.")
    move: Annotated[dict[Text, Lines], _Capped] = Field({}, description="By the group that they move to.")
    rename: Annotated[dict[Text, Text], _Capped] = Field({})
    bids: Annotated[dict[Text, Amount | None], _Capped] = Field({}, description="null: the plan decides.")
    ads: Annotated[dict[Text, AdEdit], _Capped] = Field({})
    budget: Amount | None = None
    max_cpc: Amount | None = None


class Group(BaseModel):
    name: str
    keywords: list[dict[str, Any]] = Field(description="As in plan.json, those that are left out included.")
    ad: dict[str, Any]


class TextLimit(BaseModel):
    fewest: int
    most: int
    width: int


class PlanView(BaseModel):
    revision: int = Field(description="It grows with each edit.")
    name: str
    currency: str
    decimals: int
    budget: float
    groups: list[Group]
    clicks: str = Field(description="A day, as an 80% range.")
    proviso: str
    notes: list[str]
    ad_limits: dict[str, TextLimit]
    files: list[str]
