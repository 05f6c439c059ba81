"""`plan.json`: writing it, reading it, and taking in what was edited in it by hand.

The file ends with `as_written`, a plain copy of the values that can be edited. A value that differs from its
copy is the advertiser's, and is stated under `overrides` from then on.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from difflib import get_close_matches
from typing import Any, TypeVar

import msgspec

from clickworth.campaign.editing.edits import nearest_group, typed_negative, with_settings
from clickworth.campaign.editing.snapshot import KeywordRow, Snapshot
from clickworth.campaign.plan import (
    MATCH_TYPES,
    SETTINGS,
    Ad,
    AdGroup,
    Outline,
    Overrides,
    Plan,
    PlannedKeyword,
)
from clickworth.campaign.targeting.area import Area, with_locations
from clickworth.campaign.targeting.places import Location
from clickworth.errors import ClickworthError, Message, check_version
from clickworth.platforms.limits import keyword_text

Document = dict[str, Any]
Struct = TypeVar("Struct")
FORMAT, FORMAT_VERSION = "clickworth/plan", 2
MAX_PLAN_BYTES = 50_000_000
_FIXED = {"status": "paused", "match_types": list(MATCH_TYPES)}
_FIRST = ("name", "currency", *SETTINGS, "languages", "area", "groups", "left_out", "negatives")
_STORED_SETTINGS = ("budget", "brand_budget", "max_cpc")
_NO_AD = Ad((), (), (), "")


def plan_json(plan: Plan) -> str:
    """Write a plan out, with what people edit at the top."""
    document = plan_document(plan)
    snapshot = json.dumps(document.pop("as_written"), ensure_ascii=False, separators=(",", ":"))
    body = json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False).removesuffix("\n}")
    return f'{body},\n "as_written": {snapshot}\n}}\n'


def plan_document(plan: Plan) -> Document:
    """Give the contents of `plan.json`."""
    snapshot = Snapshot.of(plan)
    contents = _contents(plan) | snapshot.settings | {"notes": plan.notes, "as_written": snapshot}
    header = {"format": FORMAT, "version": FORMAT_VERSION} | _FIXED
    document: Document = msgspec.json.decode(msgspec.json.encode(header | dict.fromkeys(_FIRST) | contents))
    return document


def load_document(text: str, source: str) -> Document:
    """Parse `plan.json`, and bring an older format up to date."""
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
    if (
        not isinstance(document, dict)
        or document.get("format") != FORMAT
        or type(document.get("version")) is not int
    ):
        raise ClickworthError(f"{source} is not a clickworth plan. Give the plan.json that clickworth wrote.")
    check_version(source, document["version"], FORMAT_VERSION)
    if document["version"] == FORMAT_VERSION:
        return document
    from clickworth.campaign.editing.version_1 import migrated

    return migrated(document, source)


def read_document(document: Document, source: str) -> tuple[Plan, Snapshot, Outline | None]:
    """Give the plan as it stands in the file, how it was written, and its outline if it has been edited."""
    document = {name: v for name, v in document.items() if name not in ("format", "version", "notes")}
    for name, value in _FIXED.items():
        if document.pop(name, value) != value:
            raise ClickworthError(
                f"{source}: {name} is always {json.dumps(value)}. Change it on the platform after importing."
            )
    written = _converted({"as_written": document.pop("as_written", None)}, _Record, source).as_written
    typed = {name: document.pop(name, None) for name in SETTINGS}
    settings = {name: value for name, value in typed.items() if value != written.settings.get(name)}
    document |= {name: written.settings.get(name) for name in _STORED_SETTINGS}
    given = [fields for name in ("groups", "left_out") for fields in _expand_groups(document.get(name))]
    _expand_texts(document)
    plan = _converted(document, Plan, source)
    _refuse_unknown(document, _contents(plan), source, "$")
    _check_basics(plan, written, source)
    if not settings and Snapshot.of(plan) == written and all({"bid", "paused"} <= fields for fields in given):
        return plan, written, None
    outline = _with_typed_keywords(_with_ads(plan, source), written, given)
    outline = replace(outline, area=_typed_area(plan.area, written, source))
    checked = _converted(settings, Overrides, source)
    return plan, written, with_settings(outline, {name: getattr(checked, name) for name in settings})


class _Record(msgspec.Struct):
    as_written: Snapshot


def _converted(value: object, kind: type[Struct], source: str) -> Struct:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ClickworthError(f"{source}: {error}. Put it right in the file.") from error


def _contents(plan: Plan) -> Document:
    contents = asdict(plan)
    if plan.audience:
        del contents["audience"]["users_csv"]
    return contents


def _expand_groups(groups: Any) -> Iterator[set[str]]:
    """Complete groups and keywords that were typed in short. Yields the fields that each keyword had."""
    for group in groups if isinstance(groups, list) else ():
        if isinstance(group, dict) and isinstance(keywords := group.setdefault("keywords", []), list):
            group.setdefault("page", "")
            if isinstance(ad := group.setdefault("ad", asdict(_NO_AD)), dict):
                ad.setdefault("paths", [])
            for place, typed in enumerate(keywords):
                fields = typed if isinstance(typed, dict) else {"text": typed}
                keywords[place] = {name: value for name, value in fields.items() if value is not None}
                yield set(keywords[place])


def _expand_texts(document: Document) -> None:
    """A negative or a place may be typed as plain text."""
    if isinstance(negatives := document.get("negatives"), list):
        negatives[:] = (asdict(typed_negative(n)) if isinstance(n, str) else n for n in negatives)
    if isinstance(area := document.get("area"), dict) and isinstance(places := area.get("locations"), list):
        blank = asdict(Location("", "", None, None, ""))
        places[:] = (
            blank | ({"name": p} if isinstance(p, str) else p) if isinstance(p, str | dict) else p
            for p in places
        )


def _refuse_unknown(given: Any, understood: Any, source: str, path: str) -> None:
    """A misspelt name would be an edit that silently does nothing."""
    if isinstance(given, list | tuple):
        for place, pair in enumerate(zip(given, understood, strict=True)):
            _refuse_unknown(*pair, source, f"{path}[{place}]")
    elif isinstance(given, dict):
        for name, value in given.items():
            if name not in understood:
                names = [*understood, *SETTINGS] if path == "$" else understood
                remedy = "".join(f" Is it {n!r}?" for n in get_close_matches(name, names, 1))
                raise ClickworthError(f"{source}: {path} has no field {name!r}.{remedy or ' Delete it.'}")
            if isinstance(value, list | dict):
                _refuse_unknown(value, understood[name], source, f"{path}.{name}")


def _check_basics(plan: Plan, written: Snapshot, source: str) -> None:
    if not plan.languages or not all(re.fullmatch("[a-z]{2,3}", code) for code in plan.languages):
        raise ClickworthError(f'{source}: languages must list codes such as "en".')
    if plan.currency != written.currency:
        template = (
            "The amounts are in {own}, not {typed}. To change that, plan again with {@currency} and "
            "{@exchange_rate}."
        )
        raise ClickworthError(Message(template, own=written.currency, typed=plan.currency))


def _with_ads(plan: Plan, source: str) -> Plan:
    """A group that was typed without an ad or a page takes those of the group most like it."""
    whole = [group for group in (*plan.groups, *plan.left_out) if group.ad != _NO_AD and group.page]
    if not whole:
        raise ClickworthError(f"{source} has no ad group with an ad. Restore one, or plan again.")

    def completed(group: AdGroup) -> AdGroup:
        if group.ad != _NO_AD and group.page:
            return group
        model = nearest_group(plan, whole, " ".join(keyword.text for keyword in group.keywords))
        return replace(group, ad=model.ad if group.ad == _NO_AD else group.ad, page=group.page or model.page)

    return replace(
        plan, groups=tuple(map(completed, plan.groups)), left_out=tuple(map(completed, plan.left_out))
    )


def _with_typed_keywords(plan: Plan, written: Snapshot, given: list[set[str]]) -> Outline:
    """Make overrides of changed bids and statuses. A keyword whose text has changed loses its price."""
    by_group = {(row.text, row.group): row for row in written.keywords}
    by_text = {row.text: row for row in written.keywords}
    by_price = {row.price: row for row in written.keywords}
    own: dict[str, dict[str, Any]] = {"bid": dict(plan.overrides.bids), "paused": dict(plan.overrides.paused)}
    fields_of_each = iter(given)

    def as_typed(keyword: PlannedKeyword, group: AdGroup) -> PlannedKeyword:
        fields, text = next(fields_of_each), keyword_text(keyword.text)
        same = by_group.get((text, group.name)) or by_text.get(text)
        row = same or by_price.get(KeywordRow.of(keyword, group).price)
        for name, values in own.items():
            if name not in fields:
                values.pop(text, None)
            elif (
                row is None
                or getattr(keyword, name) != getattr(row, name)
                or (not same and row.text in values)
            ):
                values[text] = getattr(keyword, name)
        if same or (row is None and {"cpc", "low", "high", "source"} <= fields):
            return keyword
        return PlannedKeyword(keyword.text, left_out="unticked" if keyword.left_out == "unticked" else None)

    groups, left_out = (
        tuple(replace(group, keywords=tuple(as_typed(k, group) for k in group.keywords)) for group in part)
        for part in (plan.groups, plan.left_out)
    )
    overrides = replace(plan.overrides, bids=own["bid"], paused=own["paused"])
    return replace(plan, groups=groups, left_out=left_out, overrides=overrides).outline()


def _typed_area(area: Area, written: Snapshot, source: str) -> Area:
    """A place with a new name is looked up afresh, since the old place's numbers would target that."""
    try:
        before = [msgspec.json.decode(text, type=Location) for text in written.locations]
        old_ids = {number for place in before for number in (place.google_id, place.microsoft_id)}
        old = replace(area, locations=tuple(before))
        names = [place.name for place in area.locations]
        found = old if names == [place.name for place in before] else with_locations(old, names)
    except (msgspec.DecodeError, IndexError) as error:
        raise ClickworthError(f"{source}: as_written has been changed. Restore it.") from error
    typed, countries = {place.name: place for place in area.locations}, {place.country for place in before}

    def completed(place: Location) -> Location:
        own = typed.get(place.name) or (
            area.locations[0] if len(names) == len(found.locations) == 1 else place
        )
        if place in before and own.country == place.country and own.google_id == place.google_id:
            return own
        google_id, microsoft_id = (None if n in old_ids else n for n in (own.google_id, own.microsoft_id))
        is_other_country = own.country not in ("", place.country) and (
            place in before or own.country not in countries
        )
        if is_other_country or (place.google_id and google_id not in (None, place.google_id)):
            raise ClickworthError(
                f"{source}: the location's name is {place.name!r}, but its country or google_id is another "
                "place's. Change only the name."
            )
        return replace(
            place, google_id=google_id or place.google_id, microsoft_id=microsoft_id or place.microsoft_id
        )

    return replace(found, locations=tuple(map(completed, found.locations)))
