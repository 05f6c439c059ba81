"""Changes to a plan. Making the same one twice does no harm."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from clickworth.campaign.ads.assets import Assets
from clickworth.campaign.options import PlanOptions, phrases
from clickworth.campaign.plan import SETTINGS, Ad, AdGroup, Negative, Outline, PlannedKeyword
from clickworth.campaign.targeting.area import with_locations
from clickworth.errors import ClickworthError, Message
from clickworth.options import several
from clickworth.platforms.limits import keyword_text, negative_text

_TARGETS = {"target_cpa": "conversions", "target_roas": "value"}


@dataclass(frozen=True, kw_only=True)
class Edit:
    """Changes for `edit_plan`. Keywords are named by their text, and groups by their name after `rename`.

    >>> Edit(add={"Oak": ["oak desk"]}, add_negatives=["ikea"], settings={"target_cpa": 30}).budget is None
    True
    """

    rename: Mapping[str, str] = field(default_factory=dict)
    """From a group's old name to its new one."""
    add: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each group, new keywords. Here and in `move`, a new name makes a new group."""
    move: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each group, the keywords that move to it."""
    untick: Sequence[str] = ()
    """Keywords to leave out of the import files. The plan keeps them, to be ticked again."""
    tick: Sequence[str] = ()
    delete: Sequence[str] = ()
    """Keywords to drop from the plan."""
    delete_groups: Sequence[str] = ()
    """Groups to drop, with their ads and keywords."""
    bids: Mapping[str, float | None] = field(default_factory=dict)
    """None leaves a keyword's bid to the plan again."""
    paused: Mapping[str, bool | None] = field(default_factory=dict)
    ads: Mapping[str, Ad] = field(default_factory=dict)
    negatives: Sequence[Negative] | None = None
    """Replaces the negatives that are imported."""
    add_negatives: Sequence[str] = ()
    """As typed: `ikea`, or `[ikea desk]` for exact match. Adding a suggestion accepts it."""
    delete_negatives: Sequence[str] = ()
    """Negatives or suggestions."""
    block_anyway: Sequence[str] = ()
    """Negatives to import although they block a search of the account."""
    assets: Assets | None = None
    name: str | None = None
    location: str | Sequence[str] | None = None
    budget: float | None = None
    max_cpc: float | None = None
    settings: Mapping[str, float | str | None] = field(default_factory=dict)
    """Any of `plan.SETTINGS`, such as `target_cpa`. None leaves one to the plan again."""


def apply_edit(outline: Outline, edit: Edit) -> Outline:
    """Make the changes. The outline is yet to be checked and priced."""
    editor = GroupEditor(outline)
    for old, new in edit.rename.items():
        editor.rename(old, new)
    for name, texts in edit.add.items():
        for text in texts:
            editor.add(text, name)
    for name, texts in edit.move.items():
        for text in texts:
            editor.move(text, name)
    for text in edit.untick:
        editor.untick(text)
    for text in edit.tick:
        editor.tick(text)
    for name, ad in edit.ads.items():
        editor.set_ad(name, ad)
    own = replace(
        outline.overrides,
        bids=_updated(outline.overrides.bids, {editor.keyword(t).text: v for t, v in edit.bids.items()}),
        paused=_updated(
            outline.overrides.paused, {editor.keyword(t).text: v for t, v in edit.paused.items()}
        ),
    )
    editor.delete(edit.delete, edit.delete_groups)
    outline = replace(
        outline,
        name=outline.name if edit.name is None else edit.name,
        area=outline.area if edit.location is None else with_locations(outline.area, several(edit.location)),
        groups=editor.groups(),
        assets=outline.assets if edit.assets is None else edit.assets,
        overrides=own,
    )
    money = {name: value for name in ("budget", "max_cpc") if (value := getattr(edit, name)) is not None}
    return with_settings(
        _blocking_anyway(_with_negatives(outline, edit), edit.block_anyway), {**edit.settings, **money}
    )


def with_options(outline: Outline, options: PlanOptions) -> Outline:
    """Put the advertiser's options on record as overrides."""
    names = (*SETTINGS, "currency", "brand", "max_keywords")
    given = {name: getattr(options, name) for name in names if getattr(options, name, None) is not None}
    own = replace(outline.overrides, **{name: given.pop(name) for name in given.keys() - SETTINGS})
    return with_settings(
        _blocking_anyway(replace(outline, overrides=own), phrases(options.block_anyway)), given
    )


def with_settings(outline: Outline, settings: Mapping[str, Any]) -> Outline:
    """Change overrides, and drop those that the new ones take the place of."""
    if unknown := settings.keys() - SETTINGS:
        raise ClickworthError(f"A plan has no setting {min(unknown)!r}. It has: {', '.join(SETTINGS)}.")
    own, implied = outline.overrides, dict[str, Any]()
    chosen = [name for name in _TARGETS if settings.get(name) is not None]
    if chosen or "bidding" in settings:
        strategy = settings.get("bidding") or (_TARGETS[chosen[0]] if chosen else "manual")
        implied = {"bidding": None} | {name: None for name in _TARGETS if _TARGETS[name] != strategy}
    if own.break_even and settings.get("conversion_rate"):
        implied["break_even"] = None
    elif own.break_even and settings.get("conversion_value") and outline.conversion_value:
        implied |= {"break_even": None, "conversion_rate": outline.conversion_rate}
    changes: dict[str, Any] = {
        name: float(value) if type(value) is int else value
        for name, value in (implied | dict(settings)).items()
    }
    return replace(outline, overrides=replace(own, **changes))


def strategy_problem(outline: Outline) -> Message | None:
    """Say why a target does not go with the bid strategy, if it does not."""
    for name, strategy in _TARGETS.items():
        if getattr(outline, name) and outline.bidding != strategy:
            other = "{@bidding}" if outline.overrides.bidding else "{@target_cpa}"
            return Message(f"{{@{name}}} and {other} ask for different bid strategies. Keep one.")
    return None


def typed_keyword(text: str) -> str:
    """Read a keyword as it was typed."""
    if text.lstrip().startswith("-"):
        raise ClickworthError(
            f"{text[:100]!r} is written as a negative, but as a keyword it would be bid on. "
            "Add it to the negatives, or drop the minus."
        )
    return keyword_text(text)


def typed_negative(text: str) -> Negative:
    """Read a negative as it was typed.

    >>> [typed_negative(text).typed for text in ("-IKEA", "[ikea desk]", "ikea desk (broad)")]
    ['ikea', '[ikea desk]', 'ikea desk (broad)']
    """
    text = text.strip().lstrip("- ")
    if text.lower().endswith("(broad)"):
        return Negative(keyword_text(text[: -len("(broad)")]), "Broad")
    return Negative(keyword_text(text), "Exact" if text.startswith("[") else "Phrase")


def nearest_group(outline: Outline, groups: Iterable[AdGroup], text: str) -> AdGroup:
    """Find the group with the keyword that shares most words with the text. A new group copies its ad."""
    stems = outline.search_key(text)[0]

    def likeness(group: AdGroup) -> float:
        others = (outline.search_key(keyword.text)[0] for keyword in group.keywords)
        return max((len(stems & other) / (len(stems | other) or 1) for other in others), default=0)

    return max(groups, key=likeness)


def _updated(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return {text: value for text, value in {**values, **changes}.items() if value is not None}


def _blocking_anyway(outline: Outline, texts: Sequence[str]) -> Outline:
    chosen = tuple(dict.fromkeys([*outline.overrides.block_anyway, *map(negative_text, texts)]))
    return replace(outline, overrides=replace(outline.overrides, block_anyway=chosen))


def _with_negatives(outline: Outline, edit: Edit) -> Outline:
    deleted = {typed_negative(text).typed for text in edit.delete_negatives}
    negatives = outline.negatives if edit.negatives is None else edit.negatives
    suggested = {negative.typed: negative for negative in outline.suggested_negatives}
    added = (suggested.get(negative.typed, negative) for negative in map(typed_negative, edit.add_negatives))
    return replace(
        outline,
        negatives=(*(negative for negative in negatives if negative.typed not in deleted), *added),
        suggested_negatives=tuple(negative for typed, negative in suggested.items() if typed not in deleted),
    )


class GroupEditor:
    """An outline's groups while they are being changed. Close variants of a keyword all find it."""

    def __init__(self, outline: Outline) -> None:
        self._outline, self._groups = outline, list(outline.groups)
        self._places = {_name_key(group.name): place for place, group in enumerate(self._groups)}
        self._rows = dict(enumerate((place, k) for place, g in enumerate(self._groups) for k in g.keywords))
        # Of two keywords with one key, the one that is in the import files is meant.
        ordered = sorted(self._rows, key=lambda row: self._rows[row][1].left_out is None)
        self._row_of = {outline.search_key(self._rows[row][1].text): row for row in ordered}
        self._next_row = len(self._rows)

    def groups(self) -> tuple[AdGroup, ...]:
        """Give the groups as they now stand."""
        members: dict[int, list[PlannedKeyword]] = {place: [] for place in sorted(self._places.values())}
        for place, keyword in self._rows.values():
            members.get(place, []).append(keyword)
        return tuple(replace(self._groups[place], keywords=tuple(own)) for place, own in members.items())

    def has_keyword(self, text: str) -> bool:
        return self._key(text) in self._row_of

    def has_group(self, name: str) -> bool:
        return _name_key(name) in self._places

    def keyword(self, text: str) -> PlannedKeyword:
        return self._rows[self._row(text)][1]

    def group(self, name: str) -> AdGroup:
        return self._groups[self._place(name)]

    def rename(self, old: str, new: str) -> None:
        if not self.has_group(old) and self.has_group(new):
            return
        place = self._place(old)
        if self._places.get(_name_key(new), place) != place:
            raise ClickworthError(f"There is an ad group {new!r} already. Move the keywords to it instead.")
        del self._places[_name_key(old)]
        self._places[_name_key(new)] = place
        self._groups[place] = replace(self._groups[place], name=" ".join(new.split()))

    def add_group(self, name: str, model: AdGroup) -> int:
        """Make a group with the model's ad and page, unless there is one of that name."""
        if not self.has_group(name):
            self._places[_name_key(name)] = len(self._groups)
            self._groups.append(replace(model, name=" ".join(name.split()), keywords=()))
        return self._place(name)

    def add(self, text: str, name: str) -> None:
        """Add a keyword. One that the plan has is ticked, and stays in its group if it was in the files."""
        text = typed_keyword(text)
        if not self.has_keyword(text):
            model = (
                self.group(name) if self.has_group(name) else nearest_group(self._outline, self._groups, text)
            )
            self._rows[self._next_row] = (
                self.add_group(name, replace(model, is_brand=False)),
                PlannedKeyword(text),
            )
            self._row_of[self._key(text)] = self._next_row
            self._next_row += 1
        elif self.keyword(text).left_out in ("unticked", "blocked"):
            self.tick(text)
            self.move(text, name)

    def move(self, text: str, name: str) -> None:
        place, keyword = self._rows[self._row(text)]
        self._rows[self._row(text)] = self.add_group(name, self._groups[place]), keyword

    def untick(self, text: str) -> None:
        self._change(text, left_out=self.keyword(text).left_out or "unticked")

    def tick(self, text: str) -> None:
        if (keyword := self.keyword(text)).left_out == "in_account":
            raise ClickworthError(f"{keyword.text!r} is left out, as the account has it. Change it there.")
        self._change(text, left_out=None, left_out_by=None)

    def set_ad(self, name: str, ad: Ad) -> None:
        self._groups[self._place(name)] = replace(self.group(name), ad=ad)

    def delete(self, texts: Iterable[str], group_names: Iterable[str] = ()) -> None:
        """Drop keywords and groups. Those that are already gone are passed over."""
        for text in filter(self.has_keyword, texts):
            del self._rows[self._row_of.pop(self._key(text))]
        for name in group_names:
            self._places.pop(_name_key(name), None)

    def _change(self, text: str, **changes: Any) -> None:
        place, keyword = self._rows[self._row(text)]
        self._rows[self._row(text)] = place, replace(keyword, **changes)

    def _key(self, text: str) -> tuple[frozenset[str], ...]:
        return self._outline.search_key(keyword_text(text))

    def _row(self, text: str) -> int:
        if not self.has_keyword(text):
            raise ClickworthError(f"The plan has no keyword {text[:100]!r}. Add it first.")
        return self._row_of[self._key(text)]

    def _place(self, name: str) -> int:
        if not self.has_group(name):
            raise ClickworthError(f"The plan has no ad group {name[:100]!r}. Add a keyword to it first.")
        return self._places[_name_key(name)]


def _name_key(name: str) -> str:
    return " ".join(name.lower().split())
