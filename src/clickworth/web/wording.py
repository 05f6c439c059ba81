"""The library's messages name the commands' options. Here they come to name the form's fields."""

import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path

from clickworth.web.forms import Form

_REPHRASED = {
    r"--column \w+=(?:Header|\.\.\.)": "`columns`",
    r"give their folder without --crawl": "set `crawl` to a single page",
    r"use: headlines fit": "add `tests`",
    r"use --model or --no-prior": "switch off `prior`",
    r"use --model small, or --method small": "choose the small `model`",
    r"fit: --method small": "fit, choose the small `model`",
    r"Add some with: clickworth audience index .*": "Build an index that has visits.",
    r"In the clickworth folder, run: (pip install \S+)": r"Ask whoever installed clickworth to run: \1",
    r"Without the 'train' extra there is no network, .* (pip install \S+)": (
        r"These scores come from the simpler of two models. For the fuller one, ask whoever installed "
        r"clickworth to run: \1"
    ),
    r"^[Tt]he table(?=, row)": "What you typed",
    r"without --crawl": "and set `crawl` to a single page",
}
_OPTION = re.compile(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)")
_LABELLED = re.compile(r'field\.\w+\("(\w+)", "([^"]+)"')
_FIELDS = {
    "column": "columns",
    "from": "saved_plan",
    "block_site": "block_sites",
    "block_word": "block_words",
}
_MISREAD = re.compile(r"(.+?) (?:has no column for|is HTML or XML)")
_EXPECTED = {
    "pages": "a saved web page, or a table of pages",
    "prices": "an export of keywords with their prices",
    "events": "a log with a visitor, a time and an event on each row",
    "visits": "a log with a person and a page's address on each row",
    "tests": "a table of headlines with their impressions and clicks",
}


def with_likely_cause(message: str, form: Form, names: Mapping[str, Path]) -> str:
    """A file that lacks the usual columns is more often in the wrong field than in need of new headers."""
    if misread := _MISREAD.match(message):
        for field, expected in _EXPECTED.items():
            if any(names[upload].name == misread[1] for upload in getattr(form, field, [])):
                cause = f"{misread[1]} is in `{field}`, but does not look like {expected}."
                return f"{cause} Remove it there, and add the right file.\n\n{message}"
    return message


def in_fields(message: str, form: type[Form]) -> str:
    """`--final-url` becomes `final_url`, in backticks, which the page shows as a link to that field."""

    def field(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        name = _FIELDS.get(name, name)
        return f"`{name}`" if name in form.model_fields else option[0]

    for pattern, replacement in _REPHRASED.items():
        message = re.sub(pattern, replacement, message)
    return _OPTION.sub(field, message)


def in_labels(messages: Iterable[str], form: type[Form]) -> tuple[str, ...]:
    """For a report, which has no links: `--final-url` becomes “Ad address”, as the form labels it."""
    template = files("clickworth.web") / "templates" / f"{form.kind}.html"
    labels = dict(_LABELLED.findall(template.read_text(encoding="utf-8"))) | {"columns": "Column headers"}

    def label(field: re.Match[str]) -> str:
        return f"“{labels[field[1]]}”" if field[1] in labels else field[0]

    return tuple(re.sub(r"`(\w+)`", label, in_fields(message, form)) for message in messages)
