"""What each kind of job takes. A field has the name of the command's option, and a file is an upload's id.

A field's title and description are its label and hint on the page.
"""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from clickworth.campaign.options import OPTIONS as PLAN_OPTIONS
from clickworth.options import Option
from clickworth.review.options import OPTIONS as REVIEW_OPTIONS
from clickworth.web.limits import MOST_FILES, MOST_LINES

Kind = Literal[
    "plan", "review", "prices", "headlines", "readout", "visitors", "customers", "conversions", "lift",
    "check", "index", "audience",
]  # fmt: skip
ExampleKind = Literal["plan", "review", "prices", "headlines", "readout", "visitors", "index", "audience"]
ID_PATTERN = "^[0-9a-f]{16}$"
INDEX_PATTERN = "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$"


class _Uploaded:
    """Marks the fields that name uploads."""


Id = Annotated[str, Field(pattern=ID_PATTERN)]
Files = Annotated[list[Id], Field(max_length=MOST_FILES), _Uploaded]
File = Annotated[Files, Field(max_length=1)]
Text = Annotated[str, Field(min_length=1, max_length=2048)]
Lines = Annotated[list[Text], Field(max_length=MOST_LINES)]
Url = Annotated[str, Field(pattern="^https?://[^ /]", max_length=2048)]
Urls = Annotated[list[Url], Field(max_length=MOST_FILES)]
Amount = Annotated[float, Field(gt=0, lt=1e12)]
# In JSON, 5.0 is a whole number.
Count = Annotated[
    int,
    Field(ge=0, le=10**12),
    BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value),
]
IndexName = Annotated[str, Field(pattern=INDEX_PATTERN)]
Headers = Annotated[dict[Text, Text], Field(max_length=20)]


def labelled(default: Any, label: str, hint: str = "") -> Any:
    """Declare a field with its default, and the words that the page shows for it."""
    return Field(default, title=label, description=hint or None)


def _headers(label: str) -> Any:
    return labelled({}, label, "The usual headers are recognised. If yours is not, give it as it stands.")


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Form(Strict):
    kind: ClassVar[Kind]
    title: Text | None = labelled(None, "Name", "What to list the result as.")
    columns: Headers = _headers("Column headers")

    def uploads(self) -> dict[str, str]:
        """Give the uploads that are kept with the result, each with the field that holds it."""
        fields = [name for name, field in type(self).model_fields.items() if _Uploaded in field.metadata]
        return {upload: name for name in fields for upload in getattr(self, name)}

    def contact_uploads(self) -> list[str]:
        """Give the uploads that hold contact details, and so are never kept."""
        return []

    def is_long(self) -> bool:
        """Long jobs wait for each other, and never hold up the short ones."""
        return False


_Phrases = Annotated[Lines | Text, AfterValidator(lambda texts: [texts] if isinstance(texts, str) else texts)]
_TYPES: dict[str, tuple[Any, Any]] = {
    "amount": (Amount | None, None),
    "share": (Amount | None, None),
    "count": (Count | None, None),
    "text": (Text | None, None),
    "texts": (Annotated[_Phrases | None, AfterValidator(lambda texts: texts or [])], []),
    "file": (File, []),
    "files": (Files, []),
    "model": (IndexName | None, None),
}


def form_of(options: Mapping[str, Option]) -> type[Form]:
    """Make a form with a field for each declared option that the web page offers."""

    def field(option: Option) -> tuple[Any, Any]:
        kind, default = (Literal[option.choices] | None, None) if option.choices else _TYPES[option.kind]
        kind = Annotated[float, Field(ge=0, lt=1e12)] | None if option.may_be_zero else kind
        return kind, labelled(default, option.label, option.help)

    fields: dict[str, Any] = {name: field(option) for name, option in options.items() if option.on_web}
    return create_model("Options", __base__=Form, **fields)


class _WithPages(Form):
    urls: Urls = labelled([], "Landing page address")
    pages: Files = labelled(
        [], "Saved page", "Read in place of the address, if the page needs a log-in or blocks robots."
    )
    page_addresses: Annotated[dict[Id, Url], Field(max_length=MOST_FILES)] = labelled(
        {}, "Addresses of saved pages", "Where a saved page is on the web, by its upload's id."
    )


class PlanForm(form_of(PLAN_OPTIONS), _WithPages):  # type: ignore[misc]
    kind = "plan"
    chat_url: Text | None = labelled(
        None,
        "Chat server",
        "An OpenAI-compatible address. No key is sent to it. Leave it empty to use the chat server, and "
        "the key, that were set up with clickworth.",
    )
    saved_plan: File = labelled([], "Saved plan", "A plan.json or plan.xlsx to go on from, with its edits.")
    earlier_plan: Id | None = labelled(
        None, "Keep my edits", "Your changes to the keywords, bids, ads, negatives and assets carry over."
    )

    def is_long(self) -> bool:
        return self.crawl is not None


class ReviewForm(form_of(REVIEW_OPTIONS)):  # type: ignore[misc]
    kind = "review"
    reports: Files = labelled(
        [], "Reports", "Search-term, keyword and negative reports or Editor exports, as downloaded."
    )
    urls: Urls = labelled([], "Landing page address", "Optional: it shows which searches are off your offer.")


class PricesForm(Form):
    kind = "prices"
    phrases: Lines = labelled([], "Phrases", "One to a line.")
    table: Files = labelled([], "File of phrases", "A plain list, or a table with a keyword column.")
    prices: Files = labelled(
        [],
        "Price export",
        "Optional, and far more accurate: an export from Google Ads, Keyword Planner, Semrush or Ahrefs.",
    )
    currency: Text | None = labelled(
        None, "Currency", "Of an export that does not say. Nothing is converted."
    )
    table_columns: Headers = _headers("Headers in the file of phrases")


class HeadlinesForm(Form):
    kind = "headlines"
    headlines: Lines = labelled([], "Headlines", "Drafts for the same story or offer, one to a line.")
    table: File = labelled([], "File of headlines", "In place of typing: a plain list, or a table.")
    model: Literal["small", "shipped"] = labelled(
        "small", "Model", "The large, shipped one is right a little more often, and downloads 440 MB once."
    )
    tests: Files = labelled(
        [],
        "Past tests",
        "Optional: to learn what your own readers click. A table of test, headline, impressions and "
        "clicks, or a Google Ads asset report.",
    )
    table_columns: Headers = _headers("Headers in the file of headlines")

    def is_long(self) -> bool:
        return bool(self.tests)


class Arm(Strict):
    """A headline's counts. Text is read as a spreadsheet's cell would be: "10.000" is ten thousand."""

    headline: Text
    impressions: Count | Text
    clicks: Count | Text
    period: Text | None = None
    planned_share: Amount | Text | None = None


class ReadoutForm(Form):
    kind = "readout"
    arms: Annotated[list[Arm], Field(max_length=MOST_LINES)] = labelled(
        [],
        "Counts so far",
        "If traffic was split unevenly, give the planned shares. If the split changed, give each period's "
        "own counts.",
    )
    table: File = labelled(
        [],
        "File of tests",
        "In place of typing: a table of headline, impressions and clicks, and perhaps test_id, period, "
        "planned_share, conversions and revenue.",
    )
    final: bool = labelled(
        False, "The test is over", "For the one look at a test that has run for as long as you planned."
    )
    prior: bool = labelled(
        True, "Start from a model's opinion", "Without it, the counts alone decide. For ads, that is safer."
    )
    model: Id | None = labelled(None, "Headline model", "One that a ranking learned from your past tests.")
    metric: Literal["clicks", "conversions", "revenue"] = labelled(
        "clicks", "Decide on", "Conversions and revenue need a file with those columns."
    )
    cumulative: bool | None = labelled(
        None, "Running totals", "Whether a period's counts include those of the periods before."
    )


class _WithEvents(Form):
    events: Files = labelled(
        [], "Events", "A GA4 or Segment export, or any table with a visitor, a time and an event on each row."
    )

    def is_long(self) -> bool:
        return True


class _WithCustomers(Form):
    customers: Annotated[list[Id], Field(max_length=1)] = labelled(
        [],
        "Customer table",
        "An id, email, phone and perhaps consent on each row. It is deleted as soon as the work ends, so add "
        "it again for each run.",
    )
    customer_columns: Headers = _headers("Headers in the customer table")

    def contact_uploads(self) -> list[str]:
        return self.customers


_CONVERSION = labelled([], "Conversion event", "What counts as success. Usual names are found without it.")
_HOLDOUT = labelled("10%", "Control group", "The share of people kept from ads, to measure lift. 0 for none.")
_COUNTRY = labelled(None, "Country", "Of phone numbers that state none, such as US.")
_AT = labelled(None, "As of", "Later events are ignored. By default, the time of the last event.")


class VisitorsForm(_WithEvents):
    kind = "visitors"
    horizon: Text | None = labelled(
        None, "Time ahead", "How far to look: 12h, 7d or 4w. By default 30 days, or less on a short log."
    )
    conversion: Lines = _CONVERSION


class CustomersForm(_WithEvents, _WithCustomers):
    kind = "customers"
    platform: Literal["google", "meta"] = labelled("google", "Platform")
    model: Id | None = labelled(None, "Visitor scores", "To put the most valuable customers first.")
    top: Text | None = labelled(None, "Most valuable", "Only this many customers, or a share such as 20%.")
    recent_buyers: Text | None = labelled(
        None, "Recent buyers", "List who bought in this time instead, such as 30d, to keep ads from them."
    )
    holdout: Text = _HOLDOUT
    country: Text | None = _COUNTRY
    at: Text | None = _AT
    conversion: Lines = _CONVERSION


class ConversionsForm(_WithEvents):
    kind = "conversions"
    platform: Literal["google", "microsoft"] = labelled("google", "Platform")
    model: Id | None = labelled(
        None, "Visitor scores", "To give each click its predicted value. Without, actual orders are listed."
    )
    name: Text | None = labelled(None, "Conversion name", "As it stands in your ad account.")
    currency: Text | None = labelled(None, "Currency", "Of the values, if the events do not say.")
    holdout: Text = _HOLDOUT
    at: Text | None = _AT
    conversion: Lines = _CONVERSION


class LiftForm(_WithEvents, _WithCustomers):
    kind = "lift"
    since: Text | None = labelled(None, "Ads began", "Events from before that day narrow the interval.")
    holdout: Text = labelled("10%", "Control group", "Its share, as in the export.")
    model: Id | None = labelled(None, "Visitor scores", "Those that the export used.")
    top: Text | None = labelled(None, "Most valuable", "As in the export.")
    at: Text | None = _AT
    conversion: Lines = _CONVERSION


class CheckForm(_WithEvents):
    kind = "check"
    model: Id | None = labelled(None, "Visitor scores", "Their model is what is checked.")
    at: Text | None = labelled(None, "Score on", "By default, as late as the events allow.")


class IndexForm(Form):
    kind = "index"
    pages: Files = labelled([], "Pages", "A table with each page's address and its text, or saved pages.")
    visits: Files = labelled(
        [], "Visits", "A table with a person's id and a page's address on each row, and perhaps a time."
    )
    visit_columns: Headers = _headers("Headers in the visits")

    def is_long(self) -> bool:
        return True


class AudienceForm(_WithPages, _WithCustomers):
    kind = "audience"
    index: IndexName = labelled(..., "Index", "Pages, and who visited them.")
    size: Text = labelled("5%", "Audience size", "A share of the index's people, such as 5%, or a count.")
    seeds: Files = labelled(
        [], "Known customers", "A list of ids. The audience will resemble them, and leave them out."
    )
    opt_out: Files = labelled([], "Opt-outs", "A list of ids to leave out.")
    block_sites: Lines = labelled([], "Blocked sites", "One to a line.")
    block_words: Lines = labelled([], "Blocked words", "Pages with these are not used.")
    converters: Files = labelled(
        [], "Converters", "Of a campaign that has run, to measure how many this audience would have reached."
    )
    start: Text | None = labelled(
        None, "Campaign start", "With converters: visits from this day on are left out of the measurement."
    )
    platform: Literal["google", "meta"] = labelled("google", "Platform")
    holdout: Text = _HOLDOUT
    country: Text | None = _COUNTRY


FORMS: dict[str, type[Form]] = {
    form.kind: form
    for form in (
        PlanForm, ReviewForm, PricesForm, HeadlinesForm, ReadoutForm, VisitorsForm, CustomersForm,
        ConversionsForm, LiftForm, CheckForm, IndexForm, AudienceForm,
    )
}  # fmt: skip
