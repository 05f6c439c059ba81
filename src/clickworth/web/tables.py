"""The tables of results, as the page shows them: their columns, and the words for the library's codes."""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from clickworth.web.limits import SHOWN_ROWS

NUMBER_FORMATS = ("count", "money", "rate", "share", "lift", "times", "chance", "range")


class Column(NamedTuple):
    key: str
    label: str
    format: str = "text"
    """How the page's script writes a cell. With `none`, the column is in the download alone."""


TableName = Literal["prices", "headlines", "visitors", "audience", "pages"]
TABLES: dict[TableName, tuple[Column, ...]] = {
    "prices": (
        Column("keyword", "Phrase"),
        Column("cpc", "Likely price", "money"),
        Column("low", "80% range", "range"),
        Column("high", "80% range, to", "none"),
        Column("currency", "Currency", "none"),
        Column("source", "Source", "source"),
        Column("shipped_cpc", "Without your export", "money"),
        Column("nearest", "Nearest in your export", "list"),
    ),
    "headlines": (
        Column("test_id", "Test"),
        Column("headline", "Headline"),
        Column("verdict", "Verdict", "verdict"),
        Column("chance_best", "Chance of winning", "chance"),
        Column("expected_lift", "Expected lift", "lift"),
        Column("helps", "Words that help", "list"),
        Column("hurts", "Words that hurt", "list"),
    ),
    "visitors": (
        Column("user_id", "Visitor"),
        Column("segment", "Segment", "segment"),
        Column("probability", "Chance to convert", "rate"),
        Column("value", "Expected value", "money"),
        Column("last_seen", "Last seen", "time"),
    ),
    "audience": (
        Column("user_id", "Person"),
        Column("score", "Odds, × average", "times"),
        Column("read", "Why: they read", "addresses"),
        Column("visited", "Addresses that they visited", "none"),
    ),
    "pages": (
        Column("title", "Page"),
        Column("url", "Address", "address"),
        Column("score", "Likeness", "share"),
        Column("visitors", "Visitors", "count"),
        Column("terms", "Words that matched", "list"),
    ),
}
SOURCE_WORDS = {
    "paid": "you paid",
    "planner_bid": "Keyword Planner",
    "estimate": "in your export",
    "own_model": "from similar ones",
    "other_keywords": "from the other keywords",
    "shipped_model": "rough estimate",
    "generic_guess": "only a guess",
}


class RowQuery(BaseModel):
    """Which rows of a whole table, and in which order."""

    filter: str = Field("", max_length=200, description="Text that some cell holds, in any case.")
    sort: str = Field("", max_length=50, description="A column's key.")
    descending: bool = False
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(SHOWN_ROWS, ge=1, le=SHOWN_ROWS)


class RowPage(BaseModel):
    total: int = Field(description="How many rows match.")
    rows: list[dict[str, Any]]
