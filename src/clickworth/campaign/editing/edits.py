"""Changes to a plan. Making the same one twice does no harm."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from clickworth.campaign.plan import (
    UNTICKED,
    Ad,
    AdGroup,
    Negative,
    OwnField,
    Plan,
    PlannedKeyword,
)
from clickworth.errors import ClickworthError
from clickworth.platforms.limits import keyword_text


@dataclass(frozen=True, kw_only=True)
class Edit:
    """Keywords are named by their text, and groups by their name after `rename`."""

    rename: Mapping[str, str] = field(default_factory=dict)
    """From a group's old name to its new one."""
    add: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each group, new keywords. Here and in `move`, a new name makes a new group."""
    move: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each group, the keywords that move to it."""
    untick: Sequence[str] = ()
    """Keywords to leave out of the import files. The plan keeps them, to be ticked again."""
    tick: Sequence[str] = ()
    bids: Mapping[str, float | None] = field(default_factory=dict)
    """None leaves a keyword's bid to the plan again."""
    paused: Mapping[str, bool | None] = field(default_factory=dict)
    ads: Mapping[str, Ad] = field(default_factory=dict)
    negatives: Sequence[Negative] | None = None
    """Replaces the campaign's negatives."""
    budget: float | None = None
    max_cpc: float | None = None


def edited(plan: Plan, edit: Edit) -> Plan:
    """With the changes made, but not yet checked, priced or settled."""
    draft = _Draft(plan)
    for old, new in edit.rename.items():
        draft.rename(old, new)
    for name, texts in edit.add.items():
        for text in texts:
            draft.add(text, name)
    for name, texts in edit.move.items():
        for text in texts:
            draft.move(text, name)
    for text in edit.untick:
        draft.change(text, lambda k: replace(k, left_out=k.left_out or UNTICKED))
    for text in edit.tick:
        draft.change(text, _ticked)
    for text, bid in edit.bids.items():
        draft.decide(text, "bid", bid)
    for text, paused in edit.paused.items():
        draft.decide(text, "paused", paused)
    for name, ad in edit.ads.items():
        draft.set_ad(name, ad)
    plan = replace(plan, groups=draft.groups(), left_out=())
    if edit.negatives is not None:
        plan = replace(plan, negatives=tuple(edit.negatives))
    return with_money(plan, edit.budget, edit.max_cpc)


def with_money(plan: Plan, budget: float | None, max_cpc: float | None) -> Plan:
    if budget is not None:
        plan = replace(plan, budget=float(budget), basis=replace(plan.basis, assumed_budget=None))
    if max_cpc is not None:
        plan = replace(plan, max_cpc=float(max_cpc), basis=replace(plan.basis, assumed_max_cpc=None))
    return plan


def typed_keyword(text: str) -> str:
    if text.lstrip().startswith("-"):
        raise ClickworthError(
            f"{text[:100]!r} is written as a negative, but as a keyword it would be bid on. "
            "Add it to the negatives, or drop the minus."
        )
    return keyword_text(text)


def nearest_group(plan: Plan, groups: Iterable[AdGroup], text: str) -> AdGroup:
    """The one with the keyword that shares most words with the text. A new group borrows its ad."""
    stems = plan.search_key(text)[0]

    def likeness(group: AdGroup) -> float:
        others = (plan.search_key(keyword.text)[0] for keyword in group.keywords)
        return max((len(stems & other) / (len(stems | other) or 1) for other in others), default=0)

    return max(groups, key=likeness)


def _ticked(keyword: PlannedKeyword) -> PlannedKeyword:
    if keyword.is_in_account:
        raise ClickworthError(f"{keyword.text!r} is left out: it is {keyword.left_out}. Change it there.")
    return replace(keyword, left_out=None)


class _Draft:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._groups = plan, list(plan.all_groups)
        self._places = {group.name.lower(): place for place, group in enumerate(self._groups)}
        self._keywords = [(place, k) for place, group in enumerate(self._groups) for k in group.keywords]
        # Of two keywords with one key, the one that is in the plan is meant.
        rows = sorted(enumerate(k for _, k in self._keywords), key=lambda row: row[1].left_out is None)
        self._rows = {plan.search_key(keyword.text): row for row, keyword in rows}

    def groups(self) -> tuple[AdGroup, ...]:
        members: list[list[PlannedKeyword]] = [[] for _ in self._groups]
        for place, keyword in self._keywords:
            members[place].append(keyword)
        return tuple(replace(g, keywords=tuple(own)) for g, own in zip(self._groups, members, strict=True))

    def rename(self, old: str, new: str) -> None:
        if self._find(old) is None and self._find(new) is not None:
            return
        place = self._place(old)
        if self._find(new) not in (None, place):
            raise ClickworthError(f"There is an ad group {new!r} already. Move the keywords to it instead.")
        del self._places[self._groups[place].name.lower()]
        self._groups[place] = replace(self._groups[place], name=" ".join(new.split()))
        self._places[self._groups[place].name.lower()] = place

    def add(self, text: str, name: str) -> None:
        row = self._rows.get(self._plan.search_key(typed_keyword(text)))
        if row is None:
            self._rows[self._plan.search_key(keyword_text(text))] = len(self._keywords)
            like = self._find(name)
            model = nearest_group(self._plan, self._groups, text) if like is None else self._groups[like]
            self._keywords.append((self._place_or_new(name, model), PlannedKeyword(keyword_text(text))))
            return
        place, known = self._keywords[row]
        if known.left_out is None and place != self._find(name):
            raise ClickworthError(
                f"{text!r} is in the plan already, as {known.text!r} in {self._groups[place].name!r}. "
                "Move that instead."
            )
        self.change(text, _ticked)
        self.move(text, name)

    def move(self, text: str, name: str) -> None:
        row = self._row(text)
        place, keyword = self._keywords[row]
        self._keywords[row] = self._place_or_new(name, self._groups[place]), keyword

    def change(self, text: str, change: Callable[[PlannedKeyword], PlannedKeyword]) -> None:
        row = self._row(text)
        place, keyword = self._keywords[row]
        self._keywords[row] = place, change(keyword)

    def decide(self, text: str, name: OwnField, value: float | None) -> None:
        self.change(text, lambda keyword: keyword.decided(name, value))

    def set_ad(self, name: str, ad: Ad) -> None:
        place = self._place(name)
        self._groups[place] = replace(self._groups[place], ad=ad)

    def _row(self, text: str) -> int:
        if (row := self._rows.get(self._plan.search_key(keyword_text(text)))) is None:
            raise ClickworthError(f"The plan has no keyword {text[:100]!r}. Add it first.")
        return row

    def _find(self, name: str) -> int | None:
        return self._places.get(" ".join(name.lower().split()))

    def _place(self, name: str) -> int:
        if (place := self._find(name)) is None:
            raise ClickworthError(f"The plan has no ad group {name[:100]!r}. Add a keyword to it first.")
        return place

    def _place_or_new(self, name: str, model: AdGroup) -> int:
        if self._find(name) is None:
            self._places[" ".join(name.lower().split())] = len(self._groups)
            self._groups.append(replace(model, name=" ".join(name.split()), keywords=()))
        return self._place(name)
