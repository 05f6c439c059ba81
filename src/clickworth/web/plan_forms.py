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


class SitelinkText(Strict):
    text: Text
    url: Text
    lines: Lines = Field([], description="Two lines of description, or none.")


class SnippetText(Strict):
    header: Text
    values: Lines


class CallText(Strict):
    number: Text
    country: Text


class AssetsText(Strict):
    sitelinks: Annotated[list[SitelinkText], _Capped] = Field([])
    callouts: Lines = Field([])
    snippet: SnippetText | None = None
    call: CallText | None = None


class PlanEdit(Strict):
    """Keywords go by their text and groups by their name. Making the same edit twice does no harm."""

    untick: Lines = Field([])
    tick: Lines = Field([])
    add: Annotated[dict[Text, Lines], _Capped] = Field({}, description="By group. A new name makes one.")
    move: Annotated[dict[Text, Lines], _Capped] = Field({}, description="By the group that they move to.")
    rename: Annotated[dict[Text, Text], _Capped] = Field({})
    bids: Annotated[dict[Text, Amount | None], _Capped] = Field({}, description="null: the plan decides.")
    ads: Annotated[dict[Text, AdEdit], _Capped] = Field({})
    paused: Annotated[dict[Text, bool | None], _Capped] = Field({}, description="null: the plan decides.")
    delete: Lines = Field([], description="Keywords to drop.")
    delete_groups: Lines = Field([])
    add_negatives: Lines = Field([], description="`ikea`, or `[ikea desk]`. Adding a suggestion accepts it.")
    delete_negatives: Lines = Field([])
    block_anyway: Lines = Field(
        [], description="Negatives to import although they block a search of the account."
    )
    assets: AssetsText | None = Field(None, description="Replaces them all.")
    name: Text | None = None
    location: Lines | None = None
    budget: Amount | None = None
    max_cpc: Amount | None = None
    settings: Annotated[dict[Text, float | Text | None], _Capped] = Field(
        {}, description="Any of the plan's `settings`. null: the plan decides."
    )


class Group(BaseModel):
    name: str
    keywords: list[dict[str, Any]] = Field(description="As in plan.json, those that are left out included.")
    ad: dict[str, Any]
    is_brand: bool


class ShownNegative(BaseModel):
    text: str = Field(description="As it is typed in an edit.")
    reason: str
    state: str = Field(description="`imported`, `held back` or `suggested`.")
    blocks: str | None = Field(description="A keyword or a converting search that it blocks.")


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
    settings: dict[str, float | str | None] = Field(description="As they are in force.")
    own_settings: list[str] = Field(description="Those that you have set.")
    lists: dict[str, list[str]] = Field(description="`include` and `exclude`, less what you have deleted.")
    strategy: str
    locations: list[str]
    own_locations: bool = Field(description="Whether you chose them.")
    backing: dict[str, list[str]] = Field(description="For a line of an ad, the page's text that backs it.")
    dropped: list[dict[str, str]] = Field(description="What the checker took out of the draft, and why.")
    negatives: list[ShownNegative]
    assets: dict[str, Any]
    clicks: str = Field(description="A day, as an 80% range.")
    proviso: str
    notes: list[str]
    ad_limits: dict[str, TextLimit]
    files: list[str]
