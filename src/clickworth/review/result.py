"""A finished review."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from clickworth.errors import ClickworthError
from clickworth.rendering.notebook import Shown
from clickworth.review.backtest import Backtest
from clickworth.review.changes import Change, Kind, amount, money
from clickworth.review.goal import Goal
from clickworth.review.model import FEWEST_CONVERSIONS
from clickworth.review.overview import Overview
from clickworth.text.counts import counted

_NOTABLE = 0.02


@dataclass(frozen=True)
class Review(Shown):
    """What an account spent, what to change in it, and how that advice did on the account's own results."""

    terms: pl.DataFrame
    """A row for each search term, as in `terms.csv`."""
    changes: tuple[Change, ...]
    """Those that move most money first."""
    overview: Overview
    goal: Goal | None
    """None without a conversion to judge by."""
    bid_goal: Goal | None
    """Unless the goal is stated, keywords are held to their own average, which has the hidden searches."""
    backtest: Backtest | None
    """Of the search terms. None if there are none, or too few conversions."""
    bid_backtest: Backtest | None
    """Of the keywords."""
    currency: str | None
    platforms: frozenset[str]
    sources: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def rows(self) -> pl.DataFrame:
        """The changes as a table."""
        text, numbers = ("id", "kind", "text", "match", "reason"), ("cost", "conversions", "bid", "new_bid")
        schema = (
            dict.fromkeys(text, pl.String) | dict.fromkeys(numbers, pl.Float64) | {"recommended": pl.Boolean}
        )
        return pl.DataFrame(
            {name: [getattr(change, name) for change in self.changes] for name in schema}, schema
        )

    def of_kind(self, *kinds: Kind) -> list[Change]:
        return [change for change in self.changes if change.kind in kinds]

    def chosen(self, ids: Collection[str] | None = None) -> list[Change]:
        """List the changes with these ids, or else the recommended ones that a file can make."""
        if ids is None:
            return [change for change in self.changes if change.recommended and not change.by_hand]
        wanted = set(ids)
        found = [change for change in self.changes if change.id in wanted]
        if unknown := wanted - {change.id for change in found}:
            raise ClickworthError(f"This review has no change {min(unknown)!r}.")
        if manual := next((change for change in found if change.by_hand), None):
            raise ClickworthError(f"Make the change to {manual.text!r} by hand. {manual.by_hand}")
        return found

    @property
    def verdict(self) -> str:
        """Say whether the advice beat chance."""
        tested = self.backtest or self.bid_backtest
        if tested is None:
            conversions = self.overview.listed.conversions
            found = "show no conversions" if not conversions else f"list {amount(conversions, 'conversion')}"
            return (
                f"The reports {found}. With fewer than {FEWEST_CONVERSIONS} to learn from, no advice "
                "beats chance, so no negative or bid is recommended."
            )
        what, trial = "searches" if self.backtest else "keywords", tested.ranking
        action = f"cutting the {what} that it values least"
        if tested.negatives and (tested.negatives.saved >= _NOTABLE or not trial.beats_chance):
            action, trial = "its negatives", tested.negatives
        result = (
            f"On results that it had not seen, {action} would have saved {trial.saved:.1%} of the cost "
            f"and lost {trial.lost:.1%} of the conversions ({trial.low:.1%} to {trial.high:.1%}), where "
            f"chance loses {trial.saved:.1%}."
        )
        if not tested.beats_chance:
            finding = f"The advice on {what} does not clearly beat chance, so none that rests on it is given."
        elif self.backtest and not tested.supports_negatives:
            finding = (
                "The ranking of searches beats chance, but its negatives did not, so none is recommended."
            )
        elif not trial.beats_chance:
            finding = "The ranking of searches beats chance, and its negatives did no clear harm."
        else:
            finding = "The advice beats chance on this account."
        return f"{finding} {result}"

    @property
    def summary(self) -> str:
        total, hidden = self.overview.total, self.overview.hidden
        lines = []
        if total.cost is not None:
            line = f"{money(total.cost, self.currency)} spent on {amount(total.clicks or 0, 'click')}"
            if total.cpa and total.conversions:
                line += (
                    f": {amount(total.conversions, 'conversion')} at {money(total.cpa, self.currency)} each"
                )
            lines.append(f"{line}.")
        if hidden and hidden.cost and total.cost:
            share = f"{money(hidden.cost, self.currency)} ({hidden.cost / total.cost:.0%})"
            lines.append(f"The platform hides {share} under “Other search terms”.")
        advised = [change.kind for change in self.changes if change.recommended]
        others = [change.kind for change in self.changes if not change.recommended]
        counts = {
            "negative": advised.count("exclude"),
            "new keyword": advised.count("add"),
            "bid change": advised.count("raise") + advised.count("lower"),
            "paused keyword": advised.count("pause"),
        }
        open_counts = {
            "possible negative": others.count("check"),
            "possible keyword": others.count("add"),
            "possible bid change": others.count("raise") + others.count("lower") + others.count("pause"),
            "conflict": others.count("conflict"),
            "duplicate": others.count("duplicate"),
        }
        lines += [self.verdict, f"Recommended: {_listed(counts) or 'no change'}."]
        if by_hand := len(advised) - len(self.chosen()):
            lines[-1] += f" No import file can make {by_hand:,} of these: the report says why."
        return "\n".join(lines + ([f"To check: {listed}."] if (listed := _listed(open_counts)) else []))


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)
