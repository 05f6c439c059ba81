"""What of a plan is new to an account."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from clickworth.campaign.editing.checksums import checksum
from clickworth.campaign.plan import (
    BLOCKED,
    EXCLUDED,
    IN_ACCOUNT,
    INHERITED,
    UNTICKED,
    AdGroup,
    Hold,
    Negative,
    Plan,
    PlannedKeyword,
    Running,
)
from clickworth.campaign.targeting.negatives import blocking_test, is_usual
from clickworth.errors import ClickworthError
from clickworth.platforms.limits import CAMPAIGN_NAME_LENGTH, MAX_NEGATIVES, keyword_problem, negative_text
from clickworth.text.phrases import normal, words

_APART = " - new keywords"


@dataclass(frozen=True)
class _Place:
    """A negative list, or an export without these columns, has neither campaign nor group."""

    campaign: str | None
    group: str | None

    def holds(self, other: "_Place") -> bool:
        return self.campaign is not None and self == _Place(
            other.campaign, other.group if self.group else None
        )


class Existing:
    """An account's keywords and negatives, from the rows of `read_existing`."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self._places = {
            _Place(*row) for row in rows.filter(~pl.col("is_removed"))["campaign", "group"].rows()
        }
        self._listed = {normal(name) for name in rows.filter(~pl.col("is_negative"))["campaign"].drop_nulls()}
        self._currencies = sorted(rows["currency"].drop_nulls().unique())
        self._keywords: defaultdict[str, list[_Place]] = defaultdict(list)
        self._negatives: defaultdict[Negative, list[_Place]] = defaultdict(list)
        self._texts_in: defaultdict[_Place, list[str]] = defaultdict(list)
        self._removed: set[str] = set()
        self._withdrawn: set[str] = set()
        keywords = rows.drop_nulls("text").drop("currency")
        for campaign, group, text, is_negative, is_exact, is_removed in keywords.iter_rows():
            if is_negative and not is_removed:
                negative = Negative(negative_text(text), "Exact" if is_exact else "Phrase", INHERITED)
                self._negatives[negative].append(_Place(campaign, group))
            elif not is_removed:
                self._keywords[text].append(_Place(campaign, group))
                self._texts_in[_Place(campaign, group)].append(text)
            else:
                (self._withdrawn if is_negative else self._removed).add(text)

    def __len__(self) -> int:
        return len(self._keywords)

    def check_currency(self, currency: str) -> None:
        """An account reads the amounts as its own, and would take a bid of 300 yen for 300 dollars."""
        if self._currencies and currency not in self._currencies:
            raise ClickworthError(
                f"The account is in {self._currencies[0]}, and the plan in {currency}. Plan the pages with "
                f"--currency {self._currencies[0]}, and --exchange-rate if the prices are in {currency}."
            )

    def compared(self, plan: Plan) -> Plan:
        """With what the account has or excludes marked as left out. It is yet to be settled."""
        campaigns = tuple(sorted({place.campaign for place in self._places if place.campaign}))
        plan = self._joined(replace(plan, basis=replace(plan.basis, campaigns=campaigns)))
        known = {key: text for text in reversed(self._keywords) for key in _keys(plan, text)}
        removed = set(map(plan.search_key, self._removed))
        routing = self._routing(plan)
        blockers = blocking_test(self._negatives, plan.languages)

        def marked(keyword: PlannedKeyword, group: AdGroup) -> PlannedKeyword:
            held: Hold | None = "removed" if plan.search_key(keyword.text) in removed else None
            keyword = replace(keyword, held_by="location" if keyword.held_by == "location" else held)
            if same := next((known[key] for key in _keys(plan, keyword.text) if key in known), None):
                wording = "" if keyword.text in self._keywords else f" as {same!r}"
                return replace(keyword, left_out=IN_ACCOUNT + wording)
            if keyword.left_out == UNTICKED:
                return keyword
            here = _Place(plan.name, group.name)
            against = (n for n in blockers(keyword.text) if self._counts(n, keyword, here, routing, plan))
            negative = next(against, None)
            return replace(keyword, left_out=f"{BLOCKED} {negative.text!r}" if negative else None)

        groups = tuple(replace(g, keywords=tuple(marked(k, g) for k in g.keywords)) for g in plan.all_groups)
        own = [n for n in (*plan.negatives, *plan.lifted_negatives) if self._is_welcome(n, plan)]
        inherited = [] if plan.running else list(self._inherited(routing))[: MAX_NEGATIVES - len(own)]
        return replace(plan, groups=groups, left_out=(), negatives=(*own, *inherited), lifted_negatives=())

    def _is_welcome(self, negative: Negative, plan: Plan) -> bool:
        """A negative that the account has removed is not brought back, unless the advertiser asks for it.

        Most exports omit what was removed, and a negative cannot arrive paused, so a running campaign
        gets none of the usual ones.
        """
        if plan.running and is_usual(negative):
            return False
        return negative.reason == EXCLUDED or not (
            negative.reason == INHERITED or negative.text in self._withdrawn
        )

    def _joined(self, plan: Plan) -> Plan:
        """Rows that name what exists would overwrite it, so the plan learns what its campaign has."""
        places = [p for p in self._places if p.campaign and normal(p.campaign) == normal(plan.name)]
        if any(p.campaign is None or (p.group is None and p in places) for p in self._texts_in):
            # The export does not say where its keywords are. Only a name that is new each time is safe.
            ending = f"{_APART} {checksum(sorted(self._keywords))[:4]}"
            name = plan.name.partition(_APART)[0][: CAMPAIGN_NAME_LENGTH - len(ending)]
            return replace(plan, name=name + ending, running=None)
        if not places:
            return replace(plan, running=None)
        if normal(plan.name) not in self._listed:
            raise ClickworthError(
                f"The account has the campaign {plan.name!r}, but the export lists only its negatives, so an "
                "import could overwrite its ad groups. Give its keyword report too, with another --existing."
            )
        whole = _Place(places[0].campaign, None)
        running = Running(
            name=whole.campaign or plan.name,
            groups=tuple(sorted(place.group for place in places if place.group)),
            keywords=tuple(text for text, at in self._keywords.items() if any(map(whole.holds, at))),
            negatives=tuple(negative for negative, at in self._negatives.items() if whole in at),
        )
        names = {normal(name): name for name in running.groups}
        groups = tuple(
            replace(group, name=names.get(normal(group.name), group.name)) for group in plan.all_groups
        )
        return replace(plan, name=running.name, groups=groups, left_out=(), running=running)

    def _routing(self, plan: Plan) -> set[Negative]:
        """Negatives that only steer searches to the right campaign, as "-brand" does in the general ones.

        The account bids elsewhere on what they block, or they block most of this plan: it is the right one.
        """
        blockers = blocking_test(self._negatives, plan.languages)
        keywords = [keyword.text for keyword in plan.all_keywords]
        counts = Counter(negative for text in keywords for negative in blockers(text))
        routing = {
            negative
            for negative, count in counts.items()
            if 2 * count > len(keywords) > 2 and all(place.campaign for place in self._negatives[negative])
        }
        for text, homes in self._keywords.items():
            for negative in blockers(text):
                if not all(any(p.holds(home) for p in self._negatives[negative]) for home in homes):
                    routing.add(negative)
        return routing

    def _counts(
        self, negative: Negative, keyword: PlannedKeyword, here: _Place, routing: set[Negative], plan: Plan
    ) -> bool:
        places = self._negatives[negative]
        if any(place.holds(here) for place in places):
            return True
        if negative in routing or keyword.origin == "included":
            return False
        # A group's negative speaks only of that group's subject.
        subject = plan.search_key(keyword.text)[0] - plan.search_key(negative.text)[0]
        return any(
            place.group is None
            or any(subject & plan.search_key(text)[0] for text in self._texts_in.get(place, ()))
            for place in places
        )

    def _inherited(self, routing: set[Negative]) -> Iterator[Negative]:
        """A new campaign would otherwise buy the searches that the old ones have learned to avoid."""
        for negative, places in self._negatives.items():
            is_wide = any(place.group is None for place in places)
            if is_wide and negative not in routing and not keyword_problem(negative.text):
                yield negative


def _keys(plan: Plan, text: str) -> tuple[object, object]:
    """Close variants share one, and so do "e-bike" and "ebike"."""
    return plan.search_key(text), plan.search_key("".join(words(text)))


def with_room_for(plan: Plan, most: int) -> Plan:
    """With only the best `most` of the new keywords."""
    new = [k for k in plan.keywords if k.left_out is None]
    beyond = set(sorted(new, key=lambda k: (k.origin != "included", -k.score))[most:])
    groups = (replace(g, keywords=tuple(k for k in g.keywords if k not in beyond)) for g in plan.groups)
    return replace(plan, groups=tuple(group for group in groups if group.keywords))
