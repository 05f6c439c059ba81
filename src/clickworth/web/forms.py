"""What each kind of job takes. A field has the name of the command's option, and a file is an upload's id."""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from clickworth.web.limits import MOST_FILES, MOST_LINES

Kind = Literal["plan", "prices", "headlines", "readout", "visitors", "index", "audience"]
ID_PATTERN = "^[0-9a-f]{16}$"
INDEX_PATTERN = "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$"


class _Uploaded:
    """Marks the fields that name uploads."""


Id = Annotated[str, Field(pattern=ID_PATTERN)]
Files = Annotated[list[Id], Field(max_length=MOST_FILES), _Uploaded]
Text = Annotated[str, Field(min_length=1, max_length=2048)]
Lines = Annotated[list[Text], Field(max_length=MOST_LINES)]
Urls = Annotated[
    list[Annotated[str, Field(pattern="^https?://[^ /]", max_length=2048)]], Field(max_length=MOST_FILES)
]
Amount = Annotated[float, Field(gt=0, lt=1e12)]
# In JSON, 5.0 is a whole number.
Count = Annotated[
    int,
    Field(ge=0, le=10**12),
    BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value),
]
IndexName = Annotated[str, Field(pattern=INDEX_PATTERN, description="An `id` from `GET /api/indexes`.")]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Form(Strict):
    kind: ClassVar[Kind]
    title: Text | None = Field(None, description="What the result is listed as.")
    columns: dict[Text, Text] = Field({}, max_length=20, description="Your header for a column, by its name.")

    def uploads(self) -> list[str]:
        fields = [name for name, field in type(self).model_fields.items() if _Uploaded in field.metadata]
        return list(dict.fromkeys(upload for name in fields for upload in getattr(self, name)))

    def is_long(self) -> bool:
        """Long jobs wait for each other, and never hold up the short ones."""
        return False


class PlanForm(Form):
    kind = "plan"
    urls: Urls = []
    pages: Files = Field([], description="Saved pages or tables of pages.")
    crawl: Count | None = Field(None, description="Plan up to this many of the site's pages.")
    prices: Files = []
    budget: Amount | None = None
    final_url: Text | None = None
    location: Text | None = None
    microsoft_location_id: Count | None = None
    brand: Text | None = None
    include: Lines = []
    exclude: Lines = []
    max_keywords: Count | None = None
    max_cpc: Amount | None = None
    bid_scale: Amount | None = None
    conversion_value: Amount | None = None
    conversion_rate: Amount | None = None
    currency: Text | None = None
    exchange_rate: Amount | None = None
    existing: Files = Field([], description="Exports of your account. Only what is new is proposed.")
    visitor_model: Id | None = Field(None, description="A visitors job, for the conversion rate and value.")
    audience: IndexName | None = None
    audience_size: Text | None = None
    opt_out: Files = []
    saved_plan: Annotated[Files, Field(max_length=1)] = Field(
        [], description="A plan.json, in place of pages."
    )

    def is_long(self) -> bool:
        return self.crawl is not None


class PricesForm(Form):
    kind = "prices"
    phrases: Lines = []
    table: Files = Field([], description="Lists or tables of more phrases.")
    prices: Files = Field([], description="Your own exports, to learn from.")
    currency: Text | None = None


class HeadlinesForm(Form):
    kind = "headlines"
    headlines: Lines = []
    table: Annotated[Files, Field(max_length=1)] = Field([], description="A list or a table, instead.")
    model: Literal["small", "shipped"] = Field("small", description="`shipped` downloads 440 MB once.")
    tests: Files = Field([], description="Past tests, to learn your readers' taste from first.")

    def is_long(self) -> bool:
        return bool(self.tests)


class Arm(Strict):
    headline: Text
    impressions: Count
    clicks: Count


class ReadoutForm(Form):
    kind = "readout"
    arms: Annotated[list[Arm], Field(max_length=MOST_LINES)] = []
    table: Annotated[Files, Field(max_length=1)] = Field([], description="A table of tests, instead.")
    prior: bool = Field(True, description="Start from the model's opinion of the headlines.")


class VisitorsForm(Form):
    kind = "visitors"
    events: Files = []
    horizon: Text | None = None
    conversion: Lines = []

    def is_long(self) -> bool:
        return True


class IndexForm(Form):
    kind = "index"
    pages: Files = []
    visits: Files = []

    def is_long(self) -> bool:
        return True


class AudienceForm(Form):
    kind = "audience"
    index: IndexName
    urls: Annotated[Urls, Field(max_length=1)] = []
    pages: Annotated[Files, Field(max_length=1)] = []
    size: Text = "5%"
    seeds: Files = []
    opt_out: Files = []
    block_sites: Lines = []
    block_words: Lines = []
    converters: Files = Field([], description="Who converted, to measure the audience against.")
    start: Text | None = None


FORMS: dict[str, type[Form]] = {form.kind: form for form in Form.__subclasses__()}
