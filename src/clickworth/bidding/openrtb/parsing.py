"""A request as the exchange meant it. What cannot be read never turns into permission."""

import re
from collections.abc import Mapping
from math import isfinite
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect

from clickworth.bidding.openrtb.request import BidRequest
from clickworth.errors import ClickworthError

MAX_IMPS = 1000
# A field that cannot be read is left out. These only describe or identify, so nothing more follows.
_DESCRIPTIVE = frozenset(
    "name search keywords kwarray content title pos instl w h wratio hratio wmin format banner tmax "
    "id buyeruid ifa eids source uids lat lon".split()
)
# These may hold a privacy signal, so the person counts as restricted. Any other field rules out a bid.
_PERSONAL = frozenset("regs user ext consent dnt lmt coppa gdpr us_privacy gpp gpp_sid gpc".split())
_SEPARATORS = re.compile(r"[,;|]")
_FLAGS = {"true": 1, "false": 0}
_SHAPE = inspect.type_info(BidRequest)
_decode_strictly = msgspec.json.Decoder(BidRequest).decode
# Numbers stay as written: as an id, 1.10 is not 1.1.
_decode_loosely = msgspec.json.Decoder(float_hook=str).decode


class Malformed(ClickworthError):
    """Not a bid request at all."""


class Parsed(NamedTuple):
    request: BidRequest
    unread_terms: tuple[str, ...] = ()
    unread_signals: tuple[str, ...] = ()


def parse_request(source: bytes | str | Mapping[str, Any]) -> Parsed:
    try:
        body = source if isinstance(source, bytes | str) else msgspec.json.encode(source)
        try:
            parsed = Parsed(_decode_strictly(body))
        except msgspec.ValidationError:
            parsed = _mended(_decode_loosely(body))
    except (ValueError, TypeError, RecursionError, msgspec.DecodeError) as error:
        raise Malformed(f"This is not an OpenRTB bid request: {error}.") from None
    ids = {imp.id for imp in parsed.request.imp}
    if not parsed.request.id or "" in ids or not 0 < len(ids) == len(parsed.request.imp) <= MAX_IMPS:
        raise Malformed(f"A bid request needs an id, and 1 to {MAX_IMPS:,} imps, each with an id of its own.")
    return parsed


def _mended(document: object) -> Parsed:
    unread: list[str] = []
    request = msgspec.convert(_mend(document, _SHAPE, unread), BidRequest)
    terms = tuple(name for name in unread if name not in _PERSONAL and name not in _DESCRIPTIVE)
    return Parsed(request, terms, tuple(name for name in unread if name in _PERSONAL))


def _mend(value: Any, shape: inspect.Type, unread: list[str]) -> Any:
    """`value` in the form that `shape` asks for, or a ValueError."""
    match shape:
        case inspect.UnionType(types=(first, _)):
            return _mend(value, first, unread)
        case inspect.StructType():
            return _mend_object(value, shape, unread)
        case inspect.VarTupleType(item_type=item):
            if not isinstance(value, list):
                value = _SEPARATORS.split(value) if isinstance(value, str) else [value]
            items = (part.strip() if isinstance(part, str) else part for part in value)
            return [_mend(part, item, unread) for part in items if part not in (None, "")]
        case inspect.StrType():
            return ",".join(map(_text, value)) if isinstance(value, list) else _text(value)
    number = _number(value)
    if isinstance(shape, inspect.IntType):
        if not number.is_integer():
            raise ValueError("not a whole number")
        return int(number)
    return number


def _mend_object(value: Any, shape: inspect.StructType, unread: list[str]) -> dict[str, Any]:
    if isinstance(value, list) and len(value) <= 1:  # PHP writes an empty object as []
        value = value[0] if value else {}
    if not isinstance(value, dict):
        raise ValueError("expected an object")
    mended = {}
    for field in shape.fields:
        if value.get(field.name) not in (None, ""):
            try:
                mended[field.name] = _mend(value[field.name], field.type, unread)
            except ValueError:
                unread.append(field.name)
    return mended


def _text(value: object) -> str:
    if type(value) not in (str, int):
        raise ValueError("expected text")
    return str(value)


def _number(value: Any) -> float:
    try:
        number = float(_FLAGS.get(value.strip().lower(), value) if isinstance(value, str) else value)
    except (TypeError, OverflowError):
        raise ValueError("expected a number") from None
    if not isfinite(number):
        raise ValueError("expected a finite number")
    return number
