"""A file for an ad platform to import. Its text runs as it stands, so nothing in it may be escaped."""

import csv
import io
import re
from collections.abc import Iterable, Mapping

from clickworth.errors import ClickworthError

Row = Mapping[str, str | int | float | None]
# After a sign, a spreadsheet could run a function, a command for another program or a link to another file.
_FORMULA = re.compile(r"[\s\x00]*(?:[=＝]|[+\-@＋－＠].*(?:\w\s?[(（]|[|\\\]].*!))", re.DOTALL)


def is_formula(text: str) -> bool:
    """Say whether a spreadsheet would run the text.

    >>> [is_formula(text) for text in ("-20% This Week", "=1+1", "-2+cmd|' /C calc'!A0", "@SUM(A1)")]
    [False, True, True, True]
    """
    return bool(_FORMULA.match(text))


def import_csv(rows: Iterable[Row], headers: Iterable[str] = ()) -> bytes:
    """Write the rows exactly, under `headers` and then their other columns. A formula is refused."""
    rows = list(rows)
    for cell in (cell for row in rows for cell in row.values()):
        if isinstance(cell, str) and is_formula(cell):
            raise ClickworthError(
                f"A spreadsheet would run {cell[:100]!r} as a formula. Start it with a word."
            )
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in (headers, *rows) for name in row))
    writer = csv.DictWriter(text, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")
