"""What a plan's editable parts were before an edit, and the overrides that follow from the difference.

An `Edit`, a changed `plan.json` and a changed workbook are all put on record here, in the same way.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, astuple, dataclass, fields, replace
from typing import Any, NamedTuple

from clickworth.campaign.plan import SETTINGS, Ad, AdGroup, Outline, Plan, PlannedKeyword


class KeywordRow(NamedTuple):
    """The fields of a keyword that can be edited."""

    text: str
    group: str
    bid: float
    paused: bool
    left_out: str | None
    price: tuple[float, float, float, int | None]

    @classmethod
    def of(cls, k: PlannedKeyword, group: AdGroup) -> "KeywordRow":
        return cls(k.text, group.name, k.bid, k.paused, k.left_out, (k.cpc, k.low, k.high, k.volume))


class AdRow(NamedTuple):
    """An ad's lines, joined, and its address."""

    text: str
    final_url: str

    @classmethod
    def of(cls, ad: Ad) -> "AdRow":
        return cls(" || ".join(" | ".join(lines) for lines in astuple(ad)[:3]), ad.final_url)


@dataclass(frozen=True)
class Snapshot:
    """The editable parts of a plan, as plain values."""

    settings: dict[str, float | str | None]
    """Each of `SETTINGS`, as it was in force."""
    currency: str
    parts: dict[str, str]
    """The name, the languages and each kind of asset, as JSON."""
    locations: list[str]
    keywords: list[KeywordRow]
    ads: dict[str, AdRow]
    negatives: list[str]
    suggestions: list[str]
    overrides: dict[str, Any]

    @classmethod
    def of(cls, plan: Plan) -> "Snapshot":
        return cls(
            {name: getattr(plan, name) for name in SETTINGS},
            plan.currency,
            _parts(plan),
            [_json(location) for location in plan.area.locations],
            [KeywordRow.of(keyword, group) for group in plan.all_groups for keyword in group.keywords],
            {group.name: AdRow.of(group.ad) for group in plan.all_groups},
            [negative.typed for negative in (*plan.negatives, *plan.lifted_negatives)],
            [negative.typed for negative in plan.suggested_negatives],
            json.loads(_json(plan.overrides)),
        )


def with_edits_recorded(outline: Outline, before: Snapshot) -> Outline:
    """State in the overrides how the outline differs from the snapshot."""
    own, renames = outline.overrides, _renames(before, outline)
    was = {row.text: row for row in before.keywords}
    homes = {keyword.text: group.name for group in outline.groups for keyword in group.keywords}
    old_ads = {renames.get(name, name): ad for name, ad in before.ads.items()}
    ads = {group.name: AdRow.of(group.ad) for group in outline.groups}
    negatives = [negative.typed for negative in outline.negatives]
    all_negatives = {*negatives, *(negative.typed for negative in outline.suggested_negatives)}
    originals = {present: original for original, present in own.renamed.items()}

    def is_placed(keyword: PlannedKeyword) -> bool:
        row = was.get(keyword.text)
        if row is None or (row.left_out == "blocked" and keyword.left_out is None):
            return True
        return renames.get(row.group, row.group) != homes[keyword.text]

    def edited_ads(recorded: Iterable[str], part: int) -> tuple[str, ...]:
        copies = {ad[part] for ad in old_ads.values()}  # a new group starts with another's ad
        changed = (
            n for n, ad in ads.items() if ad[part] not in ({old_ads[n][part]} if n in old_ads else copies)
        )
        return _merged((renames.get(name, name) for name in recorded), changed, within=ads)

    overrides = replace(
        own,
        settings=_merged(
            own.settings, (n for n, part in _parts(outline).items() if part != before.parts.get(n))
        ),
        placed=_merged(own.placed, (k.text for k in outline.keywords if is_placed(k)), within=homes),
        deleted=tuple(text for text in _merged(own.deleted, was) if text not in homes),
        renamed=own.renamed | {originals.get(old, old): new for old, new in renames.items()},
        ads=edited_ads(own.ads, 0),
        final_urls=edited_ads(own.final_urls, 1),
        added_negatives=_merged(
            own.added_negatives, set(negatives) - set(before.negatives), within=set(negatives)
        ),
        deleted_negatives=tuple(
            n
            for n in _merged(own.deleted_negatives, before.negatives + before.suggestions)
            if n not in all_negatives
        ),
    )
    return replace(outline, overrides=overrides)


def _renames(before: Snapshot, outline: Outline) -> dict[str, str]:
    """A new group takes the place of a vanished one if it has most of its keywords, or else its ad."""
    gone = before.ads.keys() - {group.name for group in outline.groups}
    homes, renames = {row.text: row.group for row in before.keywords}, dict[str, str]()
    for group in outline.groups:
        if group.name not in before.ads:
            sources = Counter(homes[k.text] for k in group.keywords if homes.get(k.text) in gone)
            same_ad = [name for name in sorted(gone) if before.ads[name] == AdRow.of(group.ad)]
            if old := next(iter([name for name, _ in sources.most_common(1)] + same_ad), None):
                renames[old] = group.name
                gone.remove(old)
    return renames


def _parts(outline: Outline) -> dict[str, str]:
    assets = {kind.name: getattr(outline.assets, kind.name) for kind in fields(outline.assets)}
    return {
        name: _json(v) for name, v in {"name": outline.name, "languages": outline.languages, **assets}.items()
    }


def _json(value: object) -> str:
    return json.dumps(value, default=asdict, ensure_ascii=False)


def _merged(
    recorded: Iterable[str], new: Iterable[str], within: Mapping[str, object] | set[str] | None = None
) -> tuple[str, ...]:
    return tuple(sorted(text for text in {*recorded, *new} if within is None or text in within))
