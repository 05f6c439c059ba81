"""What of a plan is new to an account."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

import polars as pl

from clickworth.campaign.plan import (
    EXCLUDED,
    INHERITED,
    AccountFacts,
    AdGroup,
    Negative,
    Outline,
    PlannedKeyword,
    RunningCampaign,
)
from clickworth.campaign.targeting.markets import countries_of, pays_in
from clickworth.campaign.targeting.negatives import is_guess
from clickworth.campaign.targeting.places import country_name
from clickworth.errors import ClickworthError, Message
from clickworth.platforms.account import Account, read_account
from clickworth.platforms.limits import CAMPAIGN_NAME_LENGTH, MAX_NEGATIVES, keyword_problem, negative_text
from clickworth.platforms.matching import NegativeIndex
from clickworth.tables import TableSource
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
    """An account's keywords and negatives, arranged for comparing a plan with them."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._keywords: defaultdict[str, list[_Place]] = defaultdict(list)
        self._negatives: defaultdict[Negative, list[_Place]] = defaultdict(list)
        self._texts_in: defaultdict[_Place, list[str]] = defaultdict(list)
        is_removed = pl.col("status") == "removed"
        for text, *place in account.keywords.filter(~is_removed)[
            "keyword", "campaign", "ad_group"
        ].iter_rows():
            self._keywords[text].append(_Place(*place))
            self._texts_in[_Place(*place)].append(text)
        negatives = account.negatives.filter(~pl.col("removed"))["text", "match", "campaign", "ad_group"]
        for text, match, *place in negatives.iter_rows():
            self._negatives[Negative(negative_text(text), match or "Phrase", INHERITED)].append(
                _Place(*place)
            )
        self._index = NegativeIndex(self._negatives)
        self._removed = set(account.keywords.filter(is_removed)["keyword"])
        self._withdrawn = set(account.negatives.filter("removed")["text"])
        self._places = {_Place(*row) for row in account.places["campaign", "ad_group"].iter_rows()}

    @classmethod
    def read(cls, sources: TableSource | Sequence[TableSource], currency: str) -> "Existing":
        """Read an account's exports, for a plan in this currency."""
        account = read_account(sources)
        if not account.lists_keywords:
            template = (
                "{source} is a search-term report, which shows only some of the account's keywords. Give the "
                "keyword report or an Editor export as {@existing}, and this file as {@prices}."
            )
            raise ClickworthError(Message(template, source=account.sources[0]))
        # An account reads the amounts as its own, and would take a bid of 300 yen for 300 dollars.
        if account.currency not in (None, currency):
            template = (
                "The account is in {own}, and the plan in {plan}. Plan the pages with {@currency} {own}, and "
                "{@exchange_rate} if the prices are in {plan}."
            )
            raise ClickworthError(Message(template, own=account.currency, plan=currency))
        return cls(account)

    def __len__(self) -> int:
        return len(self._keywords)

    def compared(self, outline: Outline) -> Outline:
        """Mark what the account has or excludes as left out, and take over its negatives."""
        outline = self._joined(outline)
        known = {key: text for text in reversed(self._keywords) for key in _keys(outline, text)}
        removed = set(map(outline.search_key, self._removed))
        routing = self._routing(outline)

        def marked(keyword: PlannedKeyword, group: AdGroup) -> PlannedKeyword:
            keyword = replace(keyword, was_removed=outline.search_key(keyword.text) in removed)
            if same := next((known[key] for key in _keys(outline, keyword.text) if key in known), None):
                return replace(keyword, left_out="in_account", left_out_by=same)
            if keyword.left_out == "unticked":
                return keyword
            here = _Place(outline.name, group.name)
            against = (
                n
                for n in self._index.blocking(keyword.text)
                if self._counts(n, keyword, here, routing, outline)
            )
            negative = next(against, None)
            return replace(
                keyword,
                left_out="blocked" if negative else None,
                left_out_by=negative.text if negative else None,
            )

        groups = tuple(replace(g, keywords=tuple(marked(k, g) for k in g.keywords)) for g in outline.groups)
        is_running = outline.running(outline.name) is not None
        own = [negative for negative in outline.negatives if self._is_welcome(negative, is_running)]
        inherited = [] if is_running else list(self._inherited(routing))[: MAX_NEGATIVES - len(own)]
        return replace(
            outline,
            groups=groups,
            negatives=(*own, *inherited),
            protected=tuple(dict.fromkeys([*outline.protected, *self._account.protected()])),
        )

    def _is_welcome(self, negative: Negative, is_running: bool) -> bool:
        """A negative that the account has removed is not brought back, unless the advertiser asks for it.

        Most exports omit what was removed, and a negative cannot arrive paused, so a running campaign
        gets none that is only a guess.
        """
        if is_running and is_guess(negative):
            return False
        return negative.reason == EXCLUDED or not (
            negative.reason == INHERITED or negative.text in self._withdrawn
        )

    def _joined(self, outline: Outline) -> Outline:
        """Rows that name what exists would overwrite it, so the plan learns what its campaigns have."""
        own_names = {normal(outline.name), normal(outline.brand_campaign_name)}
        if any(
            p.campaign is None or (p.group is None and normal(p.campaign) in own_names)
            for p in self._texts_in
        ):
            # The export does not say where its keywords are. Only a name that is new each time is safe.
            ending = f"{_APART} {sha256(repr(sorted(self._keywords)).encode()).hexdigest()[:4]}"
            outline = replace(
                outline, name=outline.name.partition(_APART)[0][: CAMPAIGN_NAME_LENGTH - len(ending)] + ending
            )
        campaigns = sorted({place.campaign for place in self._places if place.campaign})
        own_names = {normal(outline.name), normal(outline.brand_campaign_name)}
        running = tuple(self._running(name) for name in campaigns if normal(name) in own_names)
        unread = self._account.unread_lists
        users = Counter(
            self._account.lists.drop_nulls("campaign").unique(["list_name", "campaign"])["list_name"]
        )
        facts = AccountFacts(
            tuple(campaigns),
            running,
            unread,
            tuple(name for name in unread if 2 * users[name] >= len(campaigns)),
            self._is_currency_known(outline, campaigns),
        )
        names = {normal(name): name for campaign in running for name in (campaign.name, *campaign.groups)}
        groups = tuple(
            replace(group, name=names.get(normal(group.name), group.name)) for group in outline.groups
        )
        return replace(
            outline, name=names.get(normal(outline.name), outline.name), groups=groups, account=facts
        )

    def _running(self, name: str) -> RunningCampaign:
        whole = _Place(name, None)
        groups = sorted(place.group for place in self._places if place.campaign == name and place.group)
        keywords = tuple(text for text, at in self._keywords.items() if any(map(whole.holds, at)))
        if not keywords and any(whole.holds(place) for at in self._negatives.values() for place in at):
            template = (
                "The account has the campaign {name!r}, but the export lists only its negatives, "
                "so an import "
                "could overwrite its ad groups. Add its keyword report to {@existing}."
            )
            raise ClickworthError(Message(template, name=name))
        return RunningCampaign(
            name, tuple(groups), keywords, tuple(n for n, at in self._negatives.items() if whole in at)
        )

    def _is_currency_known(self, outline: Outline, campaigns: Sequence[str]) -> bool:
        """An export that states none is refused if the ads are for a country that uses another."""
        is_named = any(f"(Search, {outline.currency})" in name for name in campaigns)
        if self._account.currency or outline.overrides.currency or is_named:
            return True
        countries = countries_of(self._account.locations) or [
            place.country for place in outline.area.locations
        ]
        ((country, _),) = Counter(countries).most_common(1)
        if not pays_in(country, outline.currency):
            template = (
                "The plan is in {own}, but the account's export states no currency, and the ads "
                "are for {country}. "
                "Give the account's {@currency}, with {@exchange_rate} if it is not that of the prices."
            )
            raise ClickworthError(Message(template, own=outline.currency, country=country_name(country)))
        return False

    def _routing(self, outline: Outline) -> set[Negative]:
        """Negatives that only steer searches to the right campaign, as "-brand" does in the general ones.

        The account bids elsewhere on what they block, or they block most of this plan: it is the right one.
        """
        keywords = [keyword.text for keyword in outline.keywords]
        counts = Counter(negative for text in keywords for negative in self._index.blocking(text))
        routing = {
            negative
            for negative, count in counts.items()
            if 2 * count > len(keywords) > 2 and all(place.campaign for place in self._negatives[negative])
        }
        for text, homes in self._keywords.items():
            for negative in self._index.blocking(text):
                if not all(any(p.holds(home) for p in self._negatives[negative]) for home in homes):
                    routing.add(negative)
        return routing

    def _counts(
        self,
        negative: Negative,
        keyword: PlannedKeyword,
        here: _Place,
        routing: set[Negative],
        outline: Outline,
    ) -> bool:
        places = self._negatives[negative]
        if any(place.holds(here) for place in places):
            return True
        if negative in routing or keyword.origin == "included" or keyword.text in outline.overrides.placed:
            return False
        # A group's negative speaks only of that group's subject.
        subject = outline.search_key(keyword.text)[0] - outline.search_key(negative.text)[0]
        return any(
            place.group is None
            or any(subject & outline.search_key(text)[0] for text in self._texts_in.get(place, ()))
            for place in places
        )

    def _inherited(self, routing: set[Negative]) -> Iterator[Negative]:
        """A new campaign would otherwise buy the searches that the old ones have learned to avoid."""
        for negative, places in self._negatives.items():
            is_wide = any(place.group is None for place in places)
            if is_wide and negative not in routing and not keyword_problem(negative.text):
                yield negative


def _keys(outline: Outline, text: str) -> tuple[object, object]:
    """Close variants share one, and so do "e-bike" and "ebike"."""
    return outline.search_key(text), outline.search_key("".join(words(text)))


def with_room_for(outline: Outline, most: int) -> Outline:
    """Keep the advertiser's own keywords, and the best of the other new ones up to `most` in all."""
    own = {*outline.overrides.placed, *outline.overrides.bids}
    new = [keyword for keyword in outline.keywords if keyword.left_out is None and keyword.text not in own]
    ranked = sorted(new, key=lambda keyword: (keyword.origin != "included", -keyword.score))
    beyond = {keyword for keyword in ranked[most:] if keyword.origin != "included"}
    groups = (replace(g, keywords=tuple(k for k in g.keywords if k not in beyond)) for g in outline.groups)
    return replace(outline, groups=tuple(g for g in groups if g.keywords or g.name in outline.overrides.ads))
