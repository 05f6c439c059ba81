"""Finding the wanted columns among a user's headers."""

import re
import unicodedata
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

from clickworth.errors import ClickworthError, Message

HEADER_SEARCH_ROWS = 100
_UNIT = re.compile(r"[(\[]\s*(?:in\s+)?(?:[A-Za-z]{3}|[A-Z]{0,2}[^\w\s])\s*[)\]]\s*$")


class MissingColumns(ClickworthError):
    """A table lacks a required column. It keeps the table's name and headers, for a better remedy."""

    def __init__(self, message: Message | str, source: str = "", headers: str = "") -> None:
        super().__init__(message)
        self.source, self.headers = source, headers


@dataclass(frozen=True)
class Column:
    """A wanted column. Its name, then its aliases in order, are tried against the headers.

    Case, spacing, punctuation and a closing unit such as "(USD)" are ignored.
    """

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = False
    verbatim: bool = False
    """Keep the spaces and unseen marks around its text, for a result that is joined on it."""
    layouts: tuple[tuple[frozenset[str], tuple[str, ...]], ...] = ()
    """For known exports: the header keys that give one away, and the only keys to try there."""

    @cached_property
    def keys(self) -> list[str]:
        """The name and the aliases, as they are compared."""
        return [header_key(alias) for alias in (self.name, *self.aliases)]

    def keys_among(self, present: Set[str]) -> Sequence[str]:
        """The keys to try in a table whose headers have these keys."""
        return next((keys for marks, keys in self.layouts if marks <= present), self.keys)


def header_key(header: str) -> str:
    """Reduce a header to its letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


@dataclass(frozen=True)
class Wanted:
    """The columns that a caller asks for. `one_of` lists sets of names of which one must be whole."""

    columns: Sequence[Column]
    overrides: Mapping[str, str] = field(default_factory=dict)
    one_of: Sequence[Sequence[str]] = ()

    def __post_init__(self) -> None:
        names = [column.name for column in self.columns]
        for name in self.overrides:
            if name not in names:
                problem = "{@columns} names {name}, which is no column here. Use one of: {names}."
                raise ClickworthError(Message(problem, name=name, names=", ".join(names)))

    @cached_property
    def _keys(self) -> set[str]:
        return {*map(header_key, self.overrides.values()), *(key for c in self.columns for key in c.keys)}

    @cached_property
    def verbatim(self) -> list[str]:
        return [column.name for column in self.columns if column.verbatim]

    def locate(self, headers: Sequence[str]) -> dict[str, int]:
        """The position of each wanted column that is there."""
        places: dict[str, int] = {}
        for spellings in (headers, [_UNIT.sub("", header) for header in headers]):
            for place, header in enumerate(spellings):
                places.setdefault(header_key(header), place)
        places.pop("", None)
        if self._keys.isdisjoint(places):  # as in the hundreds of rows that are tried and are no header
            return {}
        found = {n: places[header_key(h)] for n, h in self.overrides.items() if header_key(h) in places}
        for column in self.columns:
            if column.name not in self.overrides:
                hits = map(places.get, column.keys_among(places.keys()))
                free = [place for place in hits if place is not None and place not in found.values()]
                if free:
                    found[column.name] = free[0]
        return found

    def missing(self, found: Mapping[str, int]) -> list[str]:
        """Descriptions of what a header still lacks."""
        lacking = [repr(header) for name, header in self.overrides.items() if name not in found]
        lacking += [
            c.name
            for c in self.columns
            if c.required and c.name not in found and c.name not in self.overrides
        ]
        if self.one_of and not any(all(name in found for name in names) for names in self.one_of):
            lacking.append(", or ".join(" with ".join(names) for names in self.one_of))
        return lacking or ([] if found else [self.columns[0].name])

    def not_found(self, headers: Sequence[str], source: str) -> MissingColumns:
        """Make the error for headers that lack a required column."""
        shown = ", ".join(repr(header[:40]) for header in headers[:20] if header) or "none"
        message = Message(
            "{source} has no column for {missing}. Its headers: {shown}. "
            "Rename a header, or point to it with {@columns}, as name=Header.",
            source=source,
            missing="; ".join(self.missing(self.locate(headers))),
            shown=shown,
        )
        return MissingColumns(message, source, shown)
