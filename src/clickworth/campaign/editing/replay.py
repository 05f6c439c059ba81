"""Making an earlier plan's edits again, on a fresh outline of the same or other pages."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from clickworth.campaign.editing.edits import GroupEditor, nearest_group
from clickworth.campaign.plan import EXCLUDED, AdGroup, Negative, Outline
from clickworth.campaign.targeting.negatives import blocked_keywords

Value = TypeVar("Value")


def with_edits_of(earlier: Outline, fresh: Outline) -> Outline:
    """Give the fresh outline the earlier one's overrides. Keywords that return are yet to be priced."""
    own = earlier.overrides
    negatives = _negatives(earlier, fresh)
    editor = GroupEditor(fresh)
    for original, present in own.renamed.items():
        if editor.has_group(original) and not editor.has_group(present):
            editor.rename(original, present)
    excluded = [negative for negative in negatives if negative.reason == EXCLUDED]
    unwanted = (k.text for k in fresh.keywords if blocked_keywords(excluded, [k.text], fresh.languages))
    editor.delete([*own.deleted, *unwanted])
    for group in earlier.groups:
        _restore_keywords(group, earlier, fresh, editor)
        if group.name in own.ads or group.name in own.final_urls:
            _restore_ad(group, earlier, fresh, editor)

    def reworded(values: Mapping[str, Value]) -> dict[str, Value]:
        return {editor.keyword(t).text if editor.has_keyword(t) else t: value for t, value in values.items()}

    edited = {name: getattr(earlier, name) for name in ("name", "languages") if name in own.settings}
    assets = {name: getattr(earlier.assets, name) for name in own.settings if hasattr(earlier.assets, name)}
    return replace(
        fresh,
        **edited,
        groups=tuple(group for group in editor.groups() if group.keywords or group.name in own.ads),
        negatives=negatives,
        suggested_negatives=tuple(
            n for n in fresh.suggested_negatives if n.typed not in own.deleted_negatives
        ),
        assets=replace(fresh.assets, **assets),
        overrides=replace(own, bids=reworded(own.bids), paused=reworded(own.paused)),
        conversions=earlier.conversions,
        protected=tuple(dict.fromkeys(fresh.protected + earlier.protected)),
        audience=earlier.audience,
        bidder=earlier.bidder,
    )


def _negatives(earlier: Outline, fresh: Outline) -> tuple[Negative, ...]:
    own = earlier.overrides
    added = (n for n in earlier.negatives if n.reason == EXCLUDED or n.typed in own.added_negatives)
    kept = (n for n in fresh.negatives if n.reason == EXCLUDED or n.typed not in own.deleted_negatives)
    return (*added, *kept)


def _restore_keywords(group: AdGroup, earlier: Outline, fresh: Outline, editor: GroupEditor) -> None:
    """The advertiser's own keywords always return. Others that were edited do while their page is planned."""
    own = earlier.overrides
    has_page = any(other.page == group.page for other in fresh.groups)
    for keyword in group.keywords:
        text = keyword.text
        is_edited = text in own.placed or text in own.bids or text in own.paused
        if not editor.has_keyword(text) and (keyword.origin == "included" or (is_edited and has_page)):
            editor.add(text, group.name)
        if not editor.has_keyword(text):
            continue
        if text in own.placed:
            editor.move(text, group.name)
        if keyword.left_out == "unticked":
            editor.untick(text)


def _restore_ad(group: AdGroup, earlier: Outline, fresh: Outline, editor: GroupEditor) -> None:
    """Edited text returns with its group's keywords. It leads to the new page, unless that was edited."""
    own, texts = earlier.overrides, [keyword.text for keyword in group.keywords]
    if not editor.has_group(group.name):
        editor.add_group(group.name, nearest_group(fresh, fresh.groups, " ".join(texts)))
        for text in filter(editor.has_keyword, texts):
            editor.move(text, group.name)
    new = editor.group(group.name).ad
    address = group.ad.final_url if group.name in own.final_urls else new.final_url
    editor.set_ad(group.name, replace(group.ad if group.name in own.ads else new, final_url=address))
