"""What is stored of a job, and what the API shows of it."""

import re
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from clickworth.web.forms import FORMS, ID_PATTERN, Form, Kind
from clickworth.web.uploads import Upload

VERSION = 1
CUSTOMER_LIST = "customer-list.csv"
_SETTING_LENGTH, _ABOUT_LENGTH = 60, 300

Level = Literal["step", "progress", "info", "warning"]
FinalState = Literal["done", "failed", "cancelled", "interrupted"]


class Versioned(BaseModel):
    format: Literal["clickworth/job"] = "clickworth/job"
    version: int = VERSION


class Record(Versioned):
    kind: Kind
    title: str
    created: datetime
    request: dict[str, Any]
    uploads: list[Upload]

    def form(self) -> Form:
        return FORMS[self.kind].model_validate(self.request)

    def about(self) -> str:
        """Say what tells this job from others of its kind: its addresses, files and short settings."""
        fields = FORMS[self.kind].model_fields
        parts = [*self.request.get("urls", ()), *(upload.name for upload in self.uploads)]
        for name, value in self.request.items():
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value).removesuffix(".0")
            is_setting = (
                value and name not in ("title", "urls", "arms") and not isinstance(value, bool | dict)
            )
            if is_setting and len(text) <= _SETTING_LENGTH and not re.match(ID_PATTERN[:-1], text):
                parts.append(f"{fields[name].title} {text}")
        return " · ".join(parts)[:_ABOUT_LENGTH]


class Completion(Versioned):
    state: FinalState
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
    about: str = Field(description="What it was made from, in a line.")
    created: datetime
    state: Literal["waiting", "running"] | FinalState


class Status(Summary):
    error: str | None = Field(description="What went wrong and what to do. A `field` is in backticks.")
    notes: list[Note]
    request: dict[str, Any]
    uploads: list[Upload]


class Rows(BaseModel):
    total: int = Field(description="How many there are. The table's CSV file has them all.")
    rows: list[dict[str, Any]]


class Result(Versioned):
    facts: dict[str, Any] = {}
    tables: dict[str, Rows] = {}
    files: list[str] = []
