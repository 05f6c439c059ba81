"""Reading `plan.json`, and telling what was edited in it by hand."""

import json
import re
from dataclasses import asdict, replace
from difflib import get_close_matches
from typing import Any

import msgspec

from clickworth.campaign.editing.checksums import checksum, edited_fields
from clickworth.campaign.editing.edits import nearest_group
from clickworth.campaign.editing.first_plans import first_basis, with_edits_found
from clickworth.campaign.plan import (
    FIXED,
    FORMAT,
    FORMAT_VERSION,
    UNTICKED,
    Ad,
    AdGroup,
    Plan,
    PlannedKeyword,
)
from clickworth.campaign.targeting.locations import relocated
from clickworth.errors import ClickworthError
from clickworth.platforms.limits import keyword_text

Document = dict[str, Any]
_NO_AD = Ad((), (), (), "")


def parse_plan(text: str, source: str) -> tuple[Plan, bool]:
    """The plan as it stands in the file, and whether all that follows from it is up to date."""
    document = _document(text, source)
    # Of the file's own fields, so that one added to the format later breaks no seal.
    is_unedited = document.pop("seal", None) == checksum(
        json.loads(json.dumps(document), object_hook=_unsealed)
    )
    is_first = "basis" not in document
    marks = [mark for name in ("groups", "left_out") for mark in _fill_in(document.get(name))]
    if isinstance(negatives := document.get("negatives"), list):
        negatives[:] = ({"text": typed} if isinstance(typed, str) else typed for typed in negatives)
    try:
        if is_first:
            document["basis"] = first_basis(document)
        plan = msgspec.convert(document, Plan, strict=False)
    except msgspec.ValidationError as error:
        raise ClickworthError(f"{source}: {error}. Put it right in the file.") from error
    contents = plan.contents()
    _refuse_unknown(document, contents, source, "$")
    if not plan.languages or not all(re.fullmatch("[a-z]{2,3}", code) for code in plan.languages):
        raise ClickworthError(f'{source}: languages must list codes such as "en".')
    if is_unedited:
        return plan, True
    typed = iter(marks)
    groups, left_out = (
        tuple(replace(g, keywords=tuple(_as_edited(k, *next(typed)) for k in g.keywords)) for g in part)
        for part in (plan.groups, plan.left_out)
    )
    plan = _with_ads(
        replace(plan, groups=groups, left_out=left_out, location=relocated(plan.location)), source
    )
    if not is_first:
        return plan, False
    plan, is_current = with_edits_found(plan)
    return plan, is_current and asdict(plan.location) == contents["location"]


def _document(text: str, source: str) -> Document:
    try:
        document = json.loads(text)
        json.dumps(document, allow_nan=False, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise ClickworthError(
            f"{source}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
            "Look there for a missing or extra comma, quote or bracket."
        ) from error
    except (ValueError, RecursionError) as error:
        raise ClickworthError(f"{source} holds a value that no plan can: {error}. Correct it.") from error
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise ClickworthError(f"{source} is not a clickworth plan. Give the plan.json that `plan` wrote.")
    if (version := document.pop("version", None)) != FORMAT_VERSION:
        raise ClickworthError(f"{source} has format version {version!r}. Upgrade clickworth to open it.")
    for name, value in FIXED.items():
        if document.pop(name, value) != value:
            raise ClickworthError(
                f"{source}: {name} is always {json.dumps(value)}. Change it on the platform after importing."
            )
    return document


def _unsealed(fields: Document) -> Document:
    return {name: value for name, value in fields.items() if name != "seal"}


def _fill_in(groups: Any) -> list[tuple[str, set[str]]]:
    """Complete what may be typed in short. Gives each keyword's seal and the fields that it had."""
    marks = []
    for group in groups if isinstance(groups, list) else ():
        if isinstance(group, dict) and isinstance(keywords := group.setdefault("keywords", []), list):
            group.setdefault("page", "")
            if isinstance(ad := group.setdefault("ad", asdict(_NO_AD)), dict):
                ad.setdefault("paths", [])
            for place, typed in enumerate(keywords):
                fields = typed if isinstance(typed, dict) else {"text": typed}
                keywords[place] = {name: v for name, v in fields.items() if v is not None and name != "seal"}
                marks.append((str(fields.get("seal") or ""), set(keywords[place])))
    return marks


def _refuse_unknown(given: Any, understood: Any, source: str, path: str) -> None:
    """A misspelt name would be an edit that silently does nothing."""
    if isinstance(given, list):
        for place, pair in enumerate(zip(given, understood, strict=True)):
            _refuse_unknown(*pair, source, f"{path}[{place}]")
    elif isinstance(given, dict):
        for name, value in given.items():
            if name not in understood:
                remedy = "".join(f" Is it {n!r}?" for n in get_close_matches(name, understood, 1))
                raise ClickworthError(f"{source}: {path} has no field {name!r}.{remedy or ' Delete it.'}")
            if isinstance(value, list | dict):
                _refuse_unknown(value, understood[name], source, f"{path}.{name}")


def _as_edited(keyword: PlannedKeyword, seal: str, given: set[str]) -> PlannedKeyword:
    if seal:
        edited = edited_fields(asdict(keyword), seal)
    else:  # typed anew, unless it is priced in full
        edited = set() if {"cpc", "low", "high", "source"} <= given else given
    if "bid" in edited or "bid" not in given:
        keyword = keyword.decided("bid", keyword.bid if "bid" in given else None)
    if "paused" in edited or "paused" not in given:
        keyword = keyword.decided("paused", keyword.paused if "paused" in given else None)
    if "text" not in edited or (seal and checksum(keyword_text(keyword.text)) in seal):
        return keyword
    # Another keyword's price and volume say nothing about this one.
    return PlannedKeyword(
        keyword.text,
        bid=keyword.bid,
        paused=keyword.paused,
        set_by_you=keyword.set_by_you,
        left_out=UNTICKED if keyword.left_out == UNTICKED else None,
    )


def _with_ads(plan: Plan, source: str) -> Plan:
    written = [group for group in (*plan.groups, *plan.left_out) if group.ad != _NO_AD]
    if not written:
        raise ClickworthError(f"{source} has no ad group with an ad. Restore one, or plan again.")

    def completed(group: AdGroup) -> AdGroup:
        if group.ad != _NO_AD:
            return group
        model = nearest_group(plan, written, " ".join(keyword.text for keyword in group.keywords))
        return replace(group, ad=model.ad, page=group.page or model.page)

    return replace(
        plan, groups=tuple(map(completed, plan.groups)), left_out=tuple(map(completed, plan.left_out))
    )
