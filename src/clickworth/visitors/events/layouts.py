"""The columns of an event log, and the layouts of known sources, as `layouts.toml` gives them."""

import re
from importlib.resources import files

import msgspec

from clickworth.tables import Column
from clickworth.tables.columns import header_key

Names = dict[str, tuple[str, ...]]


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How one source is recognised, and where it keeps each field."""

    name: str
    marks: tuple[frozenset[str], ...]
    fields: Names
    properties: str = ""
    types: tuple[str, ...] = ()
    otherwise: Names = {}


class _Known(msgspec.Struct, forbid_unknown_fields=True):
    columns: Names
    amounts: Names
    statuses: Names
    properties: Names
    table: list[Layout]
    record: list[Layout]
    ga4: Layout


def _keys(names: tuple[str, ...] | frozenset[str]) -> tuple[str, ...]:
    return tuple(map(header_key, names))


def _column(name: str, aliases: tuple[str, ...]) -> Column:
    """A flattened export has headers such as `properties.revenue`."""
    own = _KNOWN.properties.get(name, ())
    flattened = (f"{holder}.{key}" for holder in PROPERTY_HOLDERS for key in own)
    layouts = tuple(
        (frozenset(_keys(marks)), _keys(layout.fields[name]))
        for layout in _KNOWN.table
        if name in layout.fields
        for marks in layout.marks
    )
    return Column(name, (*aliases, *flattened), name == "timestamp", layouts=layouts)


_KNOWN = msgspec.toml.decode((files(__package__) / "layouts.toml").read_bytes(), type=_Known)

PROPERTY_HOLDERS = ("properties", "event_properties")
PROPERTIES = {name: _keys(names) for name, names in _KNOWN.properties.items()}
RECORD_LAYOUTS, GA4 = _KNOWN.record, _KNOWN.ga4
COLUMNS = [_column(name, aliases) for name, aliases in _KNOWN.columns.items()]
CLICK_IDS = ("gclid", "msclkid", "fbclid")
CLICK_ID = "[A-Za-z0-9_.-]{1,500}"
UNIT_PRICES, LINE_AMOUNTS, ORDER_TOTALS = (
    _keys(_KNOWN.amounts[of]) for of in ("unit_price", "line", "order")
)
_CANCELLED = frozenset(_keys(_KNOWN.statuses["cancelled"]))
_FILLERS = re.compile(rf"\b(?:{'|'.join(_KNOWN.statuses['fillers'])}|by\b.*)\b")


def is_cancelled(status: str) -> bool:
    """Tell whether an order with this status brought in no money.

    >>> is_cancelled("wc-failed"), is_cancelled("Voided by admin"), is_cancelled("partially_refunded")
    (True, True, False)
    """
    words = status.lower().replace("_", " ")
    return not _CANCELLED.isdisjoint(map(header_key, (words, _FILLERS.sub("", words))))


def is_set(cell: str) -> bool:
    """Read a flag, or a column such as `Cancelled at`, where any time means yes."""
    return header_key(cell) not in ("", "false", "f", "0", "00", "no", "n")
