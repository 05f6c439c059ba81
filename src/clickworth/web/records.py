"""What is stored of a job, and what the API shows of it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from clickworth.web.forms import FORMS, Form, Kind
from clickworth.web.uploads import Upload

VERSION = 1

Level = Literal["step", "progress", "info", "warning"]
Ending = Literal["done", "failed", "cancelled", "interrupted"]


class Stamped(BaseModel):
    format: Literal["clickworth/job"] = "clickworth/job"
    version: int = VERSION


class Record(Stamped):
    kind: Kind
    title: str
    created: datetime
    request: dict[str, Any]
    uploads: list[Upload]

    def form(self) -> Form:
        return FORMS[self.kind].model_validate(self.request)


class Outcome(Stamped):
    state: Ending
    error: str | None = None
    title: str | None = None


class Note(BaseModel):
    level: Level
    text: str
    share: float | None = Field(None, description="How much of the step is done, where that is known.")


class Summary(BaseModel):
    id: str
    kind: Kind
    title: str
    created: datetime
    state: Literal["waiting", "running"] | Ending


class Status(Summary):
    error: str | None = Field(description="What went wrong and what to do. A `field` is in backticks.")
    notes: list[Note]
    request: dict[str, Any]
    uploads: list[Upload]


class Rows(BaseModel):
    total: int = Field(description="How many there are. The table's CSV file has them all.")
    rows: list[dict[str, Any]]


class Result(Stamped):
    facts: dict[str, Any] = {}
    tables: dict[str, Rows] = {}
    files: list[str] = []
