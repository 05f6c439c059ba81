"""How large an audience is to be."""

import math
import re
from fractions import Fraction

from clickworth.errors import ClickworthError

Size = str | int | float


def audience_size(size: Size, users: int) -> int:
    """A count, such as 5000, or a share of the users, such as "5%" or 0.05, rounded up."""
    text = f"{size:.12f}" if isinstance(size, float) and size < 1 else str(size).strip()
    if re.fullmatch(r"[0-9]{1,15}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}", text):
        count = int(text.replace(",", ""))
    elif match := re.fullmatch(r"([0-9]{0,3}\.?[0-9]{1,12})\s*%|(0?\.[0-9]{1,12})", text):
        share = Fraction(match[1]) / 100 if match[1] else Fraction(match[2])
        count = math.ceil(share * users) if share <= 1 else 0
    else:
        count = 0
    if not count:
        raise ClickworthError(
            f"The size {str(size)[:40]!r} is not a count, such as 5000, or a share up to 100%, such as 5%."
        )
    return min(count, users)
