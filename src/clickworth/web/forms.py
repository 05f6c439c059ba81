"""What each kind of job takes. A field has the name of the command's option, and a file is an upload's id."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from clickworth.campaign.options import OPTIONS as PLAN_OPTIONS
from clickworth.options import Option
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


_Phrases = Annotated[Lines | Text, AfterValidator(lambda texts: [texts] if isinstance(texts, str) else texts)]
_TYPES: dict[str, tuple[Any, Any]] = {
    "amount": (Amount | None, None),
    "share": (Amount | None, None),
    "count": (Count | None, None),
    "text": (Text | None, None),
    "texts": (Annotated[_Phrases | None, AfterValidator(lambda texts: texts or [])], []),
    "file": (Annotated[Files, Field(max_length=1)], []),
    "files": (Files, []),
}
_MODELS = {
    "visitor_model": (
        Id | None,
        Field(None, description="A visitors job, for the conversion rate and value."),
    ),
    "audience": (IndexName | None, None),
}


def form_of(options: Mapping[str, Option]) -> type[Form]:
    """Make a form with a field for each declared option that the web page offers."""

    def field(name: str, option: Option) -> tuple[Any, Any]:
        if option.kind == "model":
            return _MODELS[name]
        kind, default = (Literal[option.choices] | None, None) if option.choices else _TYPES[option.kind]
        kind = Annotated[float, Field(ge=0, lt=1e12)] | None if option.may_be_zero else kind
        return kind, Field(default, title=option.label, description=option.help)

    fields: dict[str, Any] = {name: field(name, option) for name, option in options.items() if option.on_web}
    return create_model("Options", __base__=Form, **fields)


class PlanForm(form_of(PLAN_OPTIONS)):  # type: ignore[misc]
    kind = "plan"
    urls: Urls = []  # noqa: RUF012
    pages: Files = Field([], description="Saved pages or tables of pages.")
    saved_plan: Annotated[Files, Field(max_length=1)] = Field(
        [], description="A plan.json or plan.xlsx to go on from. With pages, they are planned afresh."
    )
    earlier_plan: Id | None = Field(None, description="Likewise, a plan job whose edits are to be kept.")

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


FORMS: dict[str, type[Form]] = {
    form.kind: form for form in (PlanForm, *Form.__subclasses__()) if hasattr(form, "kind")
}
