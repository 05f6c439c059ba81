"""The US sections of the IAB's Global Privacy Platform string, and the older US Privacy string."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits

MAX_CHARACTERS = 4096
_US_PRIVACY, _NO_SECTION, _MOST_SECTIONS = 6, (-1, 0), 64
# The third letter says whether the person has opted out; a dash, that the law does not apply.
_NOT_OPTED_OUT = re.compile(r"1[YN-][N-][YN-]", re.IGNORECASE)
_BITS = {char: f"{n:06b}" for n, char in enumerate(f"{ascii_uppercase}{ascii_lowercase}{digits}-_")}
_HEADER, _GPC_OFF = "000011000001", "010"
_VERSION_BITS = 6

# After its version, a section is a row of two-bit fields. For each kind of field, the values that leave the
# person free to be recognised. 0 always means "does not apply".
_ALLOWED = {
    "n": (0, 1),  # a notice: 2 is "not given"
    "o": (0, 2),  # an opt-out of sale, sharing or targeted advertising: 1 is "opted out"
    "k": (0,),  # a consent that is asked only of a known minor
    "c": (0, 2),  # consent to further processing: 1 is "no consent"
    "p": (0, 2),  # service provider mode: 1 forbids the sale of data
    ".": (0, 1, 2),  # sensitive data, which the bidder never keeps, and the terms of the contract
}


def _layout(choices: str, sensitive: int, minors: int, consent: str = "c") -> str:
    return f"{choices}{'.' * sensitive}{'k' * minors}{consent}..p"


_NATIONAL, _STATE = "nnnn..ooo", "nnnoo"
_FIRST_NATIONAL, _SECOND_NATIONAL = _layout(_NATIONAL, 12, 2), _layout(_NATIONAL, 16, 3)
# By section id and version, the shortest first: the IAB's own encoder has written version 2's fields as 1.
_LAYOUTS = {
    (7, 1): (_FIRST_NATIONAL, _SECOND_NATIONAL),
    (7, 2): (_SECOND_NATIONAL,),
    (8, 1): (_layout("nn.oo", 9, 2),),  # California
    (9, 1): (_layout(_STATE, 8, 1, ""),),  # Virginia
    (10, 1): (_layout(_STATE, 7, 1, ""),),  # Colorado
    (11, 1): (_layout("nnn.oo", 8, 1, ""),),  # Utah
    (12, 1): (_layout(_STATE, 8, 3, ""),),  # Connecticut
    (13, 1): (_layout(_STATE, 8, 3),),  # Florida
    (14, 1): (_layout(_STATE, 8, 3),),  # Montana
    (15, 1): (_layout(_STATE, 11, 3),),  # Oregon
    (16, 1): (_layout(_STATE, 8, 1),),  # Texas
    (17, 1): (_layout(_STATE, 9, 5),),  # Delaware
    (18, 1): (_layout("nnn.oo", 8, 1, ""),),  # Iowa
    (19, 1): (_layout(_STATE, 8, 1),),  # Nebraska
    (20, 1): (_layout(_STATE, 8, 3),),  # New Hampshire
    (21, 1): (_layout(_STATE, 10, 5),),  # New Jersey
    (22, 1): (_layout(_STATE, 8, 1),),  # Tennessee
    (23, 1): (_layout(_STATE, 8, 1),),  # Minnesota
}


def us_privacy_allows(text: str) -> bool:
    return bool(_NOT_OPTED_OUT.fullmatch(text))


def allows(text: str, section_ids: Sequence[int] = ()) -> bool:
    """Say whether a person may be recognised under the sections that apply, which are by default all.

    >>> allows("DBABLA~BVQqAAAAAgA.QA", [7]), allows("DBABTA~1YYN", [6]), allows("DBABTA~1YYN", [-1])
    (True, False, True)
    """
    applying = frozenset(section_ids).difference(_NO_SECTION)
    if not applying and (not text or -1 in section_ids):
        return True
    return len(text) <= MAX_CHARACTERS and len(applying) <= _MOST_SECTIONS and _allows(text, applying)


@lru_cache(maxsize=256)
def _allows(text: str, applying: frozenset[int]) -> bool:
    header, *bodies = text.strip().split("~")
    try:
        sections = dict(zip(_section_ids(_bits(header)), bodies, strict=True))
        return all(_section_allows(number, sections[number]) for number in applying or sections)
    except (KeyError, ValueError):
        return False


def _section_allows(number: int, body: str) -> bool:
    if number == _US_PRIVACY:
        return us_privacy_allows(body)
    core, *others = map(_bits, body.split("."))
    version, fields = int(core[:_VERSION_BITS], 2), core[_VERSION_BITS:]
    values = [int(fields[place : place + 2], 2) for place in range(0, len(fields), 2)]
    for layout in _LAYOUTS[number, version]:
        if len(values) >= len(layout) and not any(values[len(layout) :]):
            is_free = all(value in _ALLOWED[kind] for kind, value in zip(layout, values, strict=False))
            return is_free and all(other.startswith(_GPC_OFF) for other in others)
    return False


def _section_ids(bits: str) -> Iterator[int]:
    """Read the header: a count of entries, each an id or a range, as steps from the one before."""
    if not bits.startswith(_HEADER):
        raise ValueError("not a GPP header")
    count, rest, last = int(bits[12:24], 2), bits[24:], 0
    for _ in range(count):
        is_range, (step, rest) = rest[:1] == "1", _fibonacci(rest[1:])
        length, rest = _fibonacci(rest) if is_range else (0, rest)
        yield from range(last + step, last + step + length + 1)
        last += step + length


def _fibonacci(bits: str) -> tuple[int, str]:
    """Read a number that ends at the first two ones, and give the bits after it."""
    end, total, (weight, following) = bits.index("11") + 1, 0, (1, 2)
    for bit in bits[:end]:
        total, weight, following = total + weight * (bit == "1"), following, weight + following
    return total, bits[end + 1 :]


def _bits(text: str) -> str:
    return "".join(map(_BITS.__getitem__, text.rstrip("=")))
