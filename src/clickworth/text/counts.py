"""Counts as users write them, and as sentences give them."""

import math
import re
from fractions import Fraction

from clickworth.errors import ClickworthError

Size = str | int | float


def parse_size(size: Size, total: int) -> int:
    """Turn a count or a share of `total` into a number of people. A share is rounded up.

    >>> [parse_size(size, 10_000) for size in ("5,000", "5%", 0.05)]
    [5000, 500, 500]
    """
    text = f"{size:.12f}" if isinstance(size, float) and size < 1 else str(size).strip()
    if re.fullmatch(r"[0-9]{1,15}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}", text):
        count = int(text.replace(",", "")) or -1
    elif match := re.fullmatch(r"([0-9]{0,3}\.?[0-9]{1,12})\s*%|(0?\.[0-9]{1,12})", text):
        share = Fraction(match[1]) / 100 if match[1] else Fraction(match[2])
        count = math.ceil(share * total) if 0 < share <= 1 else -1
    else:
        count = -1
    if count < 0:
        raise ClickworthError(
            f"The size {str(size)[:40]!r} is not a count, such as 5000, or a share up to 100%, such as 5%."
        )
    return min(count, total)


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, such as "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
