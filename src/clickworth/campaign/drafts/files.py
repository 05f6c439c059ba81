"""Drafts as JSON, from a file or from a chat model's reply."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from clickworth.campaign.drafts.draft import LISTS, Draft, Writer
from clickworth.campaign.offers.offer import Offer
from clickworth.errors import ClickworthError
from clickworth.tables.files import decode, read_bytes

MAX_BYTES = 5_000_000
MAX_ENTRIES = 500
_NAMES = ", ".join(LISTS)
# What a chat window puts around JSON.
_FENCED = re.compile(r"```(?:json)?\s*([\[{].*?)```", re.DOTALL | re.IGNORECASE)
_log = logging.getLogger(__name__)


def read_drafts(path: Path, offers: Sequence[Offer]) -> list[Draft | None]:
    """Read a draft for each offer that the file covers.

    The file holds one object for one page, or a list of objects that each name their `page`.
    """
    source = str(path)
    found = parse_json(decode(read_bytes(path, MAX_BYTES), source), source)
    rows: list[Any] = found if isinstance(found, list) and found else [found]
    drafts = [to_draft(row, source, "file") for row in rows]
    if unknown := {key for row in rows for key in row if key.strip().lower() not in (*LISTS, "page", "id")}:
        _log.warning("%s: only %s are read, and not %s.", source, _NAMES, ", ".join(sorted(unknown)))
    if len(rows) == len(offers) == 1 and "page" not in rows[0]:
        return list(drafts)
    places = {name: n for n, o in enumerate(offers) for name in (o.final_url, o.page.url, o.page.id) if name}
    placed: list[Draft | None] = [None] * len(offers)
    for row, draft in zip(rows, drafts, strict=True):
        if not isinstance(page := row.get("page"), str):
            raise ClickworthError(
                f'{source}: for several pages, give a list of drafts that each name a "page".'
            )
        if page not in places:
            raise ClickworthError(f"{source} has a draft for {page!r}, which is not a page of this plan.")
        if placed[places[page]]:
            raise ClickworthError(f"{source} has two drafts for {page!r}. Join them.")
        placed[places[page]] = draft
    return placed


def parse_json(text: str, source: str) -> object:
    """Parse JSON, which may stand in a Markdown code block."""
    fenced = None if text.lstrip().startswith(("{", "[")) else _FENCED.search(text)
    try:
        return json.loads(fenced[1] if fenced else text)
    except json.JSONDecodeError as error:
        raise ClickworthError(f"{source} is not JSON: {error.msg} in line {error.lineno}.") from error
    except (ValueError, RecursionError) as error:
        raise ClickworthError(f"{source} is not JSON that can be read.") from error


def to_draft(row: object, source: str, writer: Writer) -> Draft:
    """Take the four lists from a JSON object. One that is missing or null is empty.

    >>> to_draft({"Headlines": [" Oak  Desks "]}, "draft.json", "file").headlines
    ('Oak Desks',)
    """
    given = (
        {str(key).strip().lower(): value for key, value in row.items()} if isinstance(row, Mapping) else {}
    )
    keywords, headlines, descriptions, callouts = (_texts(given.get(name), name, source) for name in LISTS)
    if not (keywords or headlines or descriptions or callouts):
        raise ClickworthError(f"{source} holds no draft: an object with at least one of the lists {_NAMES}.")
    return Draft(keywords, headlines, descriptions, callouts, writer)


def _texts(value: object, name: str, source: str) -> tuple[str, ...]:
    if value is None:
        return ()
    if not isinstance(value, list | tuple) or not all(isinstance(text, str) for text in value):
        raise ClickworthError(f'{source}: "{name}" must be a list of texts, such as ["one", "two"].')
    if len(value) > MAX_ENTRIES:
        raise ClickworthError(f'{source}: "{name}" has more than the limit of {MAX_ENTRIES} entries.')
    # JSON can spell half a character, which no file can hold.
    texts = (" ".join(text.encode(errors="replace").decode().split()) for text in value)
    return tuple(dict.fromkeys(filter(None, texts)))
