"""One thing to do in an account."""

import hashlib
import json
from dataclasses import dataclass
from typing import Literal, NamedTuple

from clickworth.platforms.import_csv import is_formula
from clickworth.platforms.money import written

Kind = Literal["exclude", "check", "add", "raise", "lower", "pause", "conflict", "duplicate"]
SEARCHES_SHOWN = 25
MODIFIED = "It is written with plus signs, which an import file cannot hold."


class Place(NamedTuple):
    """Where in an account something is. What the files do not say is None."""

    platform: str
    campaign: str | None
    ad_group: str | None

    def __str__(self) -> str:
        return " › ".join(filter(None, self[1:]))


@dataclass(frozen=True, kw_only=True)
class Change:
    """A change to one keyword or negative, with the results behind it.

    | `kind` | What importing it does |
    |---|---|
    | `exclude` | Adds a negative against searches that waste money |
    | `check` | Adds a negative against a search that looks off the offer, but lacks the evidence |
    | `add` | Adds a keyword |
    | `raise`, `lower` | Sets a keyword's bid |
    | `pause` | Pauses a keyword that does not convert |
    | `conflict` | Removes a negative that blocks keywords |
    | `duplicate` | Pauses the weaker of two keywords that compete |
    """

    kind: Kind
    text: str
    match: str | None
    places: tuple[Place, ...]
    reason: str
    recommended: bool
    """Whether it is in the import files unless the user says otherwise."""
    clicks: float = 0
    cost: float = 0
    conversions: float = 0
    stake: float = 0
    """The money that it moves in a period like the report's, by which changes are ordered."""
    searches: tuple[str, ...] = ()
    """The costliest of the searches or keywords that the negative blocks."""
    search_count: int = 0
    bid: float | None = None
    new_bid: float | None = None
    by_hand: str | None = None
    """Why no import file can make this change, if none can."""

    def __post_init__(self) -> None:
        names = (self.text, *(name for place in self.places for name in place[1:] if name))
        if self.by_hand is None and any(map(is_formula, names)):
            object.__setattr__(self, "by_hand", "A spreadsheet would run one of its names as a formula.")

    @property
    def id(self) -> str:
        """The same for the same change in every review of the account."""
        where = () if self.kind in ("exclude", "check") else self.places
        digest = hashlib.sha256(json.dumps([self.text, self.match, where]).encode()).hexdigest()
        return f"{self.kind}-{digest[:12]}"


def money(amount: float, currency: str | None) -> str:
    """Write an amount for a sentence.

    >>> money(1234.5, "EUR"), money(0.8, None)
    ('1,234 EUR', '0.80')
    """
    figure = f"{amount:,.0f}" if abs(amount) >= 100 else written(amount, currency or "")
    return f"{figure} {currency}" if currency else figure


def amount(count: float, noun: str = "") -> str:
    """Write a count that may be fractional, as conversions are.

    >>> amount(1, "conversion"), amount(2.54, "conversion"), amount(1200.4)
    ('1 conversion', '2.5 conversions', '1,200')
    """
    figure = f"{count:,.0f}" if count >= 100 else f"{count:.1f}".removesuffix(".0")
    return f"{figure} {noun}{'' if figure == '1' else 's'}" if noun else figure
