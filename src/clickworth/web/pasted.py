"""Lists that were pasted from a spreadsheet."""

from collections.abc import Sequence


def first_text_column(lines: Sequence[str]) -> list[str]:
    r"""Keep each line's first cell that has a letter, and drop a row of headers above numbers.

    >>> first_text_column(["Keyword\tVolume", "oak desk\t1,200", "pine desk\t90"])
    ['oak desk', 'pine desk']
    """
    rows = [[cell.strip() for cell in line.split("\t") if cell.strip()] for line in lines if line.strip()]
    first, *others = rows or [[]]
    has_numbers = [len(row) > 1 and not all(map(_has_letter, row)) for row in others]
    if len(first) > 1 and all(map(_has_letter, first)) and any(has_numbers):
        rows = others
    return [next(filter(_has_letter, row), row[0]) for row in rows]


def _has_letter(cell: str) -> bool:
    return any(map(str.isalpha, cell))
