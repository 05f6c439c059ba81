"""The verdicts on a test, and the sentence that tells its owner what to do."""

import re
from dataclasses import dataclass

MARGIN = 0.05
"""Rates within this share of each other are no real difference."""
WINNER, LOSER, KEEP_GOING, NO_DIFFERENCE = "winner", "loser", "keep going", "no real difference"
TOO_EARLY, CHECK_SPLIT, ALONE = "too early", "check the split", "nothing to compare"
INCONCLUSIVE, NEEDS_PERIODS, CHECK_TOTALS = "inconclusive", "needs periods", "check the totals"

_ADVICE = {
    WINNER: "Stop the test and use “{leader}”: it gets about {lift:.0%} more {metric} than the {others}.",
    NO_DIFFERENCE: "Stop the test and use “{leader}”, or another that has not lost: "
    f"they are within {MARGIN:.0%} of each other.",
    INCONCLUSIVE: "The test shows no winner; if you must choose, “{leader}” is the best bet, "
    "with {chance} of being best.",
    KEEP_GOING: "Keep the test running{more}: “{leader}” leads, with {chance} of being best.",
    TOO_EARLY: "It is too early to choose: there are too few {metric} so far.",
    CHECK_SPLIT: "Do not choose yet: traffic was not split as planned, so the counts cannot be trusted.",
    NEEDS_PERIODS: "Do not choose yet: the headlines had uneven traffic, so totals may favour the one that "
    "ran at better times; give a row for each day, or a planned_share if the split never changed.",
    CHECK_TOTALS: "Do not choose yet: the rows only ever rise, and if they are running totals the test is "
    "not decided; say whether they are.",
    ALONE: "There is nothing to compare “{leader}” with; give headlines that competed the same test_id.",
}
LIKELY = 0.9
_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


@dataclass(frozen=True)
class Summary:
    """Where one test stands, in a form for a page or a report to show."""

    test_id: str
    image_id: str | None
    verdict: str
    stop: bool
    """Whether the test has its answer."""
    use: str | None
    """The headline to use from now on, if the test can stop."""
    leader: str
    """The headline that is likeliest to be best."""
    prior_overrules: bool
    """Whether the counts alone favour another headline than `leader`."""
    more_impressions: int | None
    """The further impressions, over all arms evenly, that give an even chance of a verdict."""
    advice: str
    """One sentence on whether to stop, and which headline to use."""
    warnings: tuple[str, ...]


def chance(value: float) -> str:
    """Write a chance, never as 0% or 100%: nothing here is certain."""
    return "<1%" if value < 0.01 else ">99%" if value > 0.99 else f"{value:.0%}"


def advice(
    verdict: str, leader: str, *, chance_best: float, lift: float, arms: int, metric: str, more: int | None
) -> str:
    """Say in one sentence whether to stop, and which headline to use."""
    return _ADVICE[verdict].format(
        leader=_one_line(leader),
        lift=lift,
        metric=metric,
        others="other" if arms == 2 else "others",
        chance=f"a chance of {chance(chance_best)}",
        more=f" for roughly {more:,} more impressions" if more else "",
    )


def prior_warning(leader: str, by_counts: str) -> str:
    """Say that the model's opinion outweighs the counts."""
    leader, by_counts = _one_line(leader), _one_line(by_counts)
    return f"The counts alone favour “{by_counts}”; “{leader}” leads on the model's opinion of its wording."


def sales_warning(leader: str, rival: str, metric: str, shortfall: float, sureness: float | None) -> str:
    """Say that the headline to use brings less of `metric` for each impression than a rival does."""
    leader, rival = _one_line(leader), _one_line(rival)
    luck = "" if sureness is None or sureness >= LIKELY else ", though that may be luck"
    return (
        f"“{leader}” loses on {metric}: {shortfall:.0%} less for each impression than “{rival}”{luck}. "
        f"Decide on {metric} if that is what you are after."
    )


def _one_line(headline: str) -> str:
    return _BREAKS.sub(" ", headline)
