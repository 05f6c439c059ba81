"""Reading back a workbook that a client has edited.

Its rows are put into the plan that it holds, which is then read as if `plan.json` had been edited by hand.
"""

import base64
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from clickworth.campaign.editing.checks import InvalidPlan, Problem
from clickworth.campaign.editing.document import (
    MAX_PLAN_BYTES,
    Document,
    load_document,
    plan_document,
    read_document,
)
from clickworth.campaign.editing.edits import typed_keyword, typed_negative
from clickworth.campaign.export.workbook import CHOICES, DATA_SHEET, SETTING_NAMES, SHEETS
from clickworth.campaign.options import OPTIONS
from clickworth.campaign.plan import Negative, Plan
from clickworth.campaign.targeting.area import with_locations
from clickworth.errors import ClickworthError, Message
from clickworth.storage.unpacking import unpacked
from clickworth.tables.workbooks import read_sheets

_AD_PARTS = {"Headline": "headlines", "Description": "descriptions", "Path": "paths"}


@dataclass(frozen=True)
class _Cell:
    text: str
    address: str


_Row = dict[str, _Cell]


class EditedWorkbook:
    """A `plan.xlsx`, with the cell of each part of its plan."""

    def __init__(self, content: bytes, source: str) -> None:
        self._source = source
        self._sheets = {sheet.name.strip().lower(): sheet.cells for sheet in read_sheets(content, source)}
        self._addresses: dict[tuple[str, ...], str] = {}
        self._problems: list[Problem] = []

    def document(self) -> Document:
        """Give the contents of `plan.json`, with the sheets' rows in place of the plan's own."""
        plan = self._plan()
        document = plan_document(plan) | self._settings(plan) | self._groups(plan) | self._negatives(plan)
        document["assets"] = self._assets()
        if self._problems:
            raise InvalidPlan(self._problems)
        return document

    @contextmanager
    def naming_cells(self) -> Iterator[None]:
        """Put the sheet and the cell before each problem that is found within the block."""
        try:
            yield
        except InvalidPlan as error:
            raise InvalidPlan([self._addressed(problem) for problem in error.problems]) from error

    def _addressed(self, problem: Problem) -> Problem:
        address = self._addresses.get(problem.part) or problem.part[0].capitalize()
        return Problem(
            Message("{address}: {problem}", address=address, problem=problem.message), problem.part
        )

    def _refuse(self, cell: _Cell, message: Message | str) -> None:
        self._addresses["cell", cell.address] = cell.address
        self._problems.append(Problem(message, ("cell", cell.address)))

    def _plan(self) -> Plan:
        try:
            packed = "".join(self._sheets[DATA_SHEET.lower()].to_series().drop_nulls())
            text = unpacked(base64.b32decode(packed + "=" * (-len(packed) % 8)), MAX_PLAN_BYTES).decode()
        except (KeyError, ValueError, zlib.error) as error:
            raise ClickworthError(
                f"{self._source} is not a plan's workbook, or has lost its hidden sheet {DATA_SHEET!r}. "
                "Make the changes in the plan.xlsx that clickworth wrote."
            ) from error
        return read_document(load_document(text, self._source), self._source)[0]

    def _rows(self, name: str) -> Iterator[_Row]:
        """Columns are found by their headers, which may have rows above them."""
        from xlsxwriter.utility import xl_rowcol_to_cell

        headers = list(SHEETS[name][0])
        cells = self._sheets.get(name.lower())
        rows = [
            [" ".join((cell or "").split()) for cell in row]
            for row in ([] if cells is None else cells.rows())
        ]
        titles = ([cell.lower() for cell in row] for row in rows)
        top, found = next(
            ((n, r) for n, r in enumerate(titles) if {h.lower() for h in headers} <= set(r)), (0, [])
        )
        if not found:
            raise ClickworthError(
                f"{self._source} needs a sheet {name!r} with the columns {', '.join(headers)}."
            )
        places = {header: found.index(header.lower()) for header in headers}
        for number, row in enumerate(rows[top + 1 :], top + 1):
            if any(row[place] for place in places.values()):
                yield {
                    h: _Cell(row[at], f"{name}!{xl_rowcol_to_cell(number, at)}") for h, at in places.items()
                }

    def _choice(self, cell: _Cell, choices: tuple[str, ...], default: str = "") -> str:
        chosen = next((c for c in choices if c.lower() == cell.text.lower()), "" if cell.text else default)
        if not chosen:
            self._refuse(cell, f"{cell.text[:100]!r} is not one of: {', '.join(choices)}.")
        return chosen

    def _number(self, cell: _Cell, was: float | None) -> float | None:
        """A number that the spreadsheet has only rounded counts as unchanged."""
        try:
            number = float(cell.text) if cell.text else None
        except ValueError:
            number = math.nan
        if number is not None and not math.isfinite(number):
            self._refuse(cell, f"{cell.text[:100]!r} is not a number. Type one like 1.50, with no currency.")
        return (
            was
            if number is not None and was is not None and math.isclose(number, was, abs_tol=1e-9)
            else number
        )

    def _settings(self, plan: Plan) -> Document:
        changes: Document = {}
        for row in self._rows("Campaign"):
            cell, name = row["Value"], SETTING_NAMES.get(self._choice(row["Setting"], tuple(SETTING_NAMES)))
            self._addresses["setting", name or ""] = cell.address
            if name == "name":
                changes[name] = cell.text
            elif name == "location":
                changes |= self._area(cell, plan)
            elif name and (choices := OPTIONS[name].choices):
                changes[name] = self._choice(cell, choices) if cell.text else None
            elif name:
                changes[name] = self._number(cell, getattr(plan, name))
        return changes

    def _area(self, cell: _Cell, plan: Plan) -> Document:
        names = [name.strip() for name in cell.text.split(";") if name.strip()]
        if names == [location.name for location in plan.area.locations]:
            return {}
        try:
            return {
                "area": {"locations": [place.name for place in with_locations(plan.area, names).locations]}
            }
        except ClickworthError as error:
            self._refuse(cell, error.message)
            return {}

    def _groups(self, plan: Plan) -> Document:
        """A group without rows on the Ads sheet takes the ad of the group that its keywords came from."""
        old = {group.name.lower(): group for group in plan.all_groups}
        names, keywords, sources = self._keywords(plan)
        ads = self._ads()
        groups = []
        for key, cell in names.items():
            source = key if key in old else next(iter(Counter(sources[key]).most_common(1)), ("",))[0]
            group: Document = {"name": cell.text, "keywords": keywords[key]}
            if source in old:
                group |= {"page": old[source].page, "is_brand": old[source].is_brand}
            if found := ads.get(key) or (None if key in old else ads.get(source)):
                group["ad"] = found[1]
            elif key in old:
                self._refuse(cell, f"The Ads sheet has no ad for {cell.text!r}.")
            groups.append(group)
            self._addresses.setdefault(("group", key), cell.address)
        for key in ads.keys() - names.keys():
            cell, ad = ads[key]
            if key not in old:
                self._refuse(cell, f"The Keywords sheet has no keyword in the ad group {cell.text!r}.")
            elif not old[key].keywords:
                groups.append(asdict(old[key]) | {"keywords": [], "ad": ad})
        return _as_in_a_plan(groups)

    def _keywords(
        self, plan: Plan
    ) -> tuple[dict[str, _Cell], dict[str, list[Document]], dict[str, list[str]]]:
        """By a group's lower-case name: its first cell, its keywords, and the groups that they were in."""
        old = {
            (k.text, key): (k, group)
            for group in plan.all_groups
            for k in group.keywords
            for key in ("", group.name.lower())
        }
        names: dict[str, _Cell] = {}
        keywords, sources = defaultdict[str, list[Document]](list), defaultdict[str, list[str]](list)
        for row in self._rows("Keywords"):
            key, text = row["Ad group"].text.lower(), self._keyword_text(row)
            names.setdefault(key, row["Ad group"])
            self._addresses |= {("keyword", text): row["Keyword"].address, ("bid", text): row["Bid"].address}
            was, home = old.get((text, key)) or old.get((text, "")) or (None, None)
            sources[key] += [home.name.lower()] if home else []
            status = self._choice(row["Status"], CHOICES["Keywords", "Status"], "Enabled")
            keyword: Document = asdict(was) if was else {"text": text}
            keyword["bid"] = self._number(row["Bid"], was.bid if was else None)
            if was and not was.bid and keyword["bid"] is None:  # it was left out before it had one
                keyword["bid"] = was.bid
            if status == "Left out":
                keyword["left_out"] = keyword.get("left_out") or "unticked"
            else:
                if was and was.left_out == "in_account":
                    self._refuse(
                        row["Status"], f"{text!r} is left out, as the account has it. Change it there."
                    )
                is_choice = status == "Paused" or (was is not None and not was.left_out)
                keyword |= {
                    "left_out": None,
                    "left_out_by": None,
                    "paused": status == "Paused" if is_choice else None,
                }
            keywords[key].append(keyword)
        return names, keywords, sources

    def _keyword_text(self, row: _Row) -> str:
        if not row["Ad group"].text:
            self._refuse(row["Ad group"], "The keyword needs an ad group.")
        try:
            return typed_keyword(row["Keyword"].text)
        except ClickworthError as error:
            self._refuse(row["Keyword"], error.message)
            return ""

    def _ads(self) -> dict[str, tuple[_Cell, Document]]:
        ads: dict[str, tuple[_Cell, Document]] = {}
        for row in self._rows("Ads"):
            group, cell = row["Ad group"], row["Text"]
            blank: Document = {"headlines": [], "descriptions": [], "paths": [], "final_url": ""}
            _, ad = ads.setdefault(group.text.lower(), (group, blank))
            kind = self._choice(row["Type"], CHOICES["Ads", "Type"])
            self._addresses.setdefault(("group", group.text.lower()), group.address)
            self._addresses[kind.lower(), group.text, cell.text] = cell.address
            if kind in _AD_PARTS:
                ad[_AD_PARTS[kind]].append(cell.text)
            elif kind and ad["final_url"]:
                self._refuse(cell, "An ad has one final URL.")
            elif kind:
                ad["final_url"] = cell.text
        return ads

    def _assets(self) -> Document:
        assets: Document = {"sitelinks": [], "callouts": [], "snippet": None, "call": None}
        for row in self._rows("Assets"):
            kind = self._choice(row["Type"], CHOICES["Assets", "Type"]).lower()
            text, detail = row["Text"].text, row["Detail"].text
            values = [value.strip() for value in detail.split(";") if value.strip()]
            lines = [cell for name in ("Description 1", "Description 2") if (cell := row[name]).text]
            self._addresses |= {("asset", value): row["Detail"].address for value in values}
            self._addresses |= {("asset", cell.text): cell.address for cell in (*lines, row["Text"])}
            if kind == "sitelink":
                assets["sitelinks"].append(
                    {"text": text, "url": detail, "lines": [cell.text for cell in lines]}
                )
            elif kind == "callout":
                assets["callouts"].append(text)
            elif assets.get(kind):
                self._refuse(row["Type"], f"A campaign has one {kind}.")
            elif kind == "snippet":
                assets[kind] = {"header": text, "values": values}
            elif kind == "call":
                assets[kind] = {"number": text, "country": detail.upper()}
        return assets

    def _negatives(self, plan: Plan) -> Document:
        """Give the negatives to use and the suggestions. One that is switched off becomes a suggestion."""
        known = {n.typed: n for n in (*plan.suggested_negatives, *plan.lifted_negatives, *plan.negatives)}
        rows: dict[str, list[Negative]] = {"Yes": [], "No": [], "": []}
        for row in self._rows("Negatives"):
            typed = typed_negative(row["Negative"].text)
            match: Any = self._choice(row["Match"], CHOICES["Negatives", "Match"], typed.match) or typed.match
            negative = Negative(typed.text, match)
            self._addresses["negative", negative.text] = row["Negative"].address
            use = self._choice(row["Use"], CHOICES["Negatives", "Use"], "Yes")
            rows[use].append(known.get(negative.typed, negative))
        return {
            "negatives": [asdict(n) for n in rows["Yes"] if n not in plan.lifted_negatives],
            "lifted_negatives": [asdict(n) for n in rows["Yes"] if n in plan.lifted_negatives],
            "suggested_negatives": list(map(asdict, rows["No"])),
        }


def _as_in_a_plan(groups: list[Document]) -> Document:
    """Part the keywords that are left out from the others, so that an unedited workbook gives its plan."""

    def part(group: Document, is_left_out: bool) -> Document:
        return group | {"keywords": [k for k in group["keywords"] if bool(k.get("left_out")) == is_left_out]}

    aside = (rest for group in groups if (rest := part(group, True))["keywords"] or not group["keywords"])
    return {
        "groups": [kept for group in groups if (kept := part(group, False))["keywords"]],
        "left_out": sorted(aside, key=lambda group: group["name"]),
    }
