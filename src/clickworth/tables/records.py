"""JSON Lines and JSON arrays as lists of records, a block at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from clickworth.errors import ClickworthError
from clickworth.runtime import collector_paused
from clickworth.tables.files import check_row_length

# Numbers stay as written, so that long ids keep every digit. Python and pandas write NaN for a gap.
_JSON = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda word: None if word == "NaN" else word
)
_NEXT_ITEM = re.compile(r"[\s,]*")
# First the escapes that stay: a backslash, a pair, and a first half whose second may be in the next block.
_HALF_CHARACTER = re.compile(r"(?i)\\(?:(\\|ud[89ab]..(?:\\ud[c-f]..|(?=(?:\\\w{0,4})?\Z)))|ud[89a-f]..)")


def whole_characters(text: str) -> str:
    """Replace the escape of half an emoji, which JavaScript leaves when it cuts a title."""
    return _HALF_CHARACTER.sub(lambda escape: escape[0] if escape[1] else "\ufffd", text)


@collector_paused()
def line_records(text: str, first_line: int, source: str) -> list[Any]:
    """One record for each line. A blank line gives an empty one, so that rows are numbered as lines are."""
    # As one array, the lines are read faster and share their keys. A null after each shows that it was whole.
    with suppress(ValueError, RecursionError):
        items = _JSON.decode("[{}]".format(text.replace("\n", ",null,")[:-1]))
        if len(items) == 2 * text.count("\n") and not any(items[1::2]):
            return list(items[::2])
    records: list[Any] = []
    try:
        for line in text[:-1].split("\n"):
            records.append(_JSON.decode(line) if line.strip() else {})
    except (ValueError, RecursionError) as error:
        raise ClickworthError(
            f"{source}, line {first_line + len(records)}: not valid JSON. "
            "Give one row on each line, or one array of rows."
        ) from error
    return records


def array_records(blocks: Iterator[str], source: str) -> Iterator[list[Any]]:
    """The items of one array, which may all be on one line."""
    above, _, text = next(blocks).partition("[")
    line = 1 + above.count("\n")
    for block in filter(None, blocks):
        records, end = _items(text := whole_characters(text))
        if records:
            yield records
        line += text.count("\n", 0, end)
        check_row_length(text := text[end:], f"{source}, line {line}, is not valid JSON or")
        text += block
    records, end = _items(text := whole_characters(text))
    if text[end:].strip() != "]":
        line += text.count("\n", 0, end)
        raise ClickworthError(f"{source}, line {line}: not valid JSON.")
    yield records


def _items(text: str) -> tuple[list[Any], int]:
    """The whole items that the text starts with, and where the rest begins."""
    records: list[Any] = []
    end = 0
    while gap := _NEXT_ITEM.match(text, end):
        try:
            record, end = _JSON.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            return records, gap.end()
        records.append(record)
    return records, end
