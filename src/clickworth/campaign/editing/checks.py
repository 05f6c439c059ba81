"""Tidying what was typed into a plan, and naming what still keeps it from being imported."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from clickworth.campaign.ads.assets import Assets, asset_problems
from clickworth.campaign.budget.conversions import NEEDS_BOTH
from clickworth.campaign.editing.edits import strategy_problem, typed_keyword, typed_negative
from clickworth.campaign.offers.final_url import checked_final_url
from clickworth.campaign.options import OPTIONS, check_target_roas
from clickworth.campaign.plan import EXCLUDED, SETTINGS, Ad, AdGroup, Negative, Outline, Plan, PlannedKeyword
from clickworth.campaign.targeting.negatives import blocked_keywords
from clickworth.campaign.targeting.places import location_problem
from clickworth.errors import ClickworthError, Message
from clickworth.platforms import limits
from clickworth.platforms.import_csv import is_formula
from clickworth.platforms.limits import keyword_problem, keyword_text, width
from clickworth.platforms.money import rounded, written
from clickworth.text.phrases import normal

_SHOWN = 10
_TIMES_THE_CAP = 10
# In {KeyWord:Standing Desks}, the platforms count only the default text.
_INSERTION = re.compile(r"(?i)\{keyword:([^{}]*)\}")
_FORMULA = "would run as a formula in a spreadsheet. Start it with a word"


@dataclass(frozen=True)
class Problem:
    """What is wrong, and with which part of the plan."""

    message: Message | str
    part: tuple[str, ...]
    """Such as ("keyword", text), ("bid", text), ("headline", group, text) or ("setting", name)."""


class InvalidPlan(ClickworthError):
    """A plan that cannot be imported. The message lists the first few `problems`."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = problems
        lines = {f"line{number}": problem.message for number, problem in enumerate(problems[:_SHOWN])}
        more = [f"And {len(problems) - _SHOWN:,} more."] if len(problems) > _SHOWN else []
        super().__init__(Message("\n".join([*(f"{{{name}}}" for name in lines), *more]), **lines))

    def __reduce__(self) -> tuple[type, tuple[Sequence[Problem]]]:
        return InvalidPlan, (self.problems,)


def tidy(outline: Outline) -> Outline:
    """Take what was typed as the platforms would: stray spaces, capitals and empty lines are no mistakes."""
    groups = tuple(
        replace(
            group,
            name=" ".join(group.name.split()),
            keywords=tuple(replace(keyword, text=typed_keyword(keyword.text)) for keyword in group.keywords),
            ad=_tidy_ad(group.ad),
        )
        for group in outline.groups
    )
    own = outline.overrides
    bids = {
        keyword_text(t): rounded(bid, outline.currency) if bid > 0 else bid for t, bid in own.bids.items()
    }
    return replace(
        outline,
        name=" ".join(outline.name.split()),
        groups=groups,
        negatives=tuple(map(_tidy_negative, outline.negatives)),
        overrides=replace(own, bids=bids, paused={keyword_text(t): value for t, value in own.paused.items()}),
    )


def check(outline: Outline) -> None:
    """Refuse an outline that the platforms would refuse, or that works against itself."""
    problems = [
        *_on_campaign(outline),
        *_on_settings(outline),
        *(problem for group in outline.groups for problem in _on_group(group)),
        *_on_repeats(outline),
        *_on_negatives(outline),
        *_on_assets(outline.assets),
    ]
    if problems:
        raise InvalidPlan(problems)


def check_own_bids(plan: Plan) -> None:
    """Refuse a bid of the advertiser's that breaks their limits, or seems to have lost its decimal point."""
    problems = [
        Problem(
            Message(
                "The keyword {text!r}: your bid of {bid:g} {problem}.",
                text=k.text,
                bid=k.bid,
                problem=problem,
            ),
            ("bid", k.text),
        )
        for k in plan.keywords
        if "bid" in k.set_by_you and (problem := _bid_problem(k.bid, plan))
    ]
    if problems:
        raise InvalidPlan(problems)


def _bid_problem(bid: float, plan: Plan) -> Message | None:
    cap, budget = (written(amount, plan.currency) for amount in (plan.max_cpc, plan.budget))
    if plan.overrides.max_cpc and bid > plan.max_cpc:
        return Message("is above your {@max_cpc} of {cap}. Change one of them", cap=cap)
    if bid > plan.budget:
        return Message("is above the day's {@budget} of {budget}. Change one of them", budget=budget)
    if bid > _TIMES_THE_CAP * plan.max_cpc:
        return Message(
            "is far above the plan's cap of {cap}. If you mean it, give a {@max_cpc} that high", cap=cap
        )
    return None


def _tidy_negative(negative: Negative) -> Negative:
    typed = typed_negative(negative.text)
    return Negative(typed.text, negative.match if typed.match == "Phrase" else typed.match, negative.reason)


def _tidy_ad(ad: Ad) -> Ad:
    headlines, descriptions, paths = (
        tuple(" ".join(text.split()) for text in texts if text.strip())
        for texts in (ad.headlines, ad.descriptions, ad.paths)
    )
    url = ad.final_url
    with suppress(ClickworthError):  # `check` names the group
        url = checked_final_url(url)
    return Ad(headlines, descriptions, paths, url)


def _on_campaign(outline: Outline) -> Iterator[Problem]:
    if problem := _name_problem(outline.name, limits.CAMPAIGN_NAME_LENGTH):
        yield Problem(f"The campaign's name {problem}.", ("setting", "name"))
    taken = set(map(normal, outline.account.campaigns if outline.account else ()))
    for name in (outline.name, outline.brand_campaign_name):
        if normal(name) in taken and not outline.running(name):
            template = (
                "The account has a campaign {name!r}, which an import would overwrite. To add to it, "
                "give {@existing} again."
            )
            yield Problem(Message(template, name=name), ("setting", "name"))
    for location in outline.area.locations:
        if problem := location_problem(location):
            yield Problem(f"The location {location.name[:100]!r}: {problem}.", ("setting", "location"))
    if (count := sum(keyword.left_out is None for keyword in outline.keywords)) > limits.MAX_KEYWORDS:
        yield Problem(
            f"The plan has {count:,} keywords. Keep at most {limits.MAX_KEYWORDS:,}.", ("keywords",)
        )
    names = Counter(group.name.lower() for group in outline.groups)
    for name in (name for name in names if names[name] > 1):
        yield Problem(f"Several ad groups are named {name!r}. Rename one.", ("group", name))


def _on_settings(outline: Outline) -> Iterator[Problem]:
    own = outline.overrides
    for name in SETTINGS:
        try:
            OPTIONS.get(name, OPTIONS["max_cpc"]).check(name, getattr(own, name))
            check_target_roas(own.target_roas if name == "target_roas" else None)
        except ClickworthError as error:
            yield Problem(error.message, ("setting", name))
            return
    if problem := strategy_problem(outline):
        yield Problem(problem, ("setting", "bidding"))
    if outline.break_even is None and (outline.conversion_value or outline.conversion_rate):
        yield Problem(NEEDS_BOTH, ("setting", "conversion_value"))
    for text, bid in own.bids.items():
        if not 0 < bid < limits.LARGEST_AMOUNT:
            advice = "To stop bidding, pause it or leave it out"
            yield Problem(
                f"The keyword {text[:100]!r}: your bid of {bid:g} is not above 0. {advice}.", ("bid", text)
            )


def _name_problem(name: str, length: int) -> str | None:
    if not name.strip() or len(name) > length:
        return f"must have 1 to {length} characters"
    if is_formula(name):
        return _FORMULA
    return "holds a line break or a control character" if _has_controls(name) else None


def _has_controls(text: str) -> bool:
    return not text.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") for c in text)


def _on_group(group: AdGroup) -> Iterator[Problem]:
    where = f"Ad group {group.name[:60]!r}:"
    if problem := _name_problem(group.name, limits.GROUP_NAME_LENGTH):
        yield Problem(f"{where} its name {problem}.", ("group", group.name.lower()))
    for keyword in group.keywords:
        if problem := keyword_problem(keyword.text) or _price_problem(keyword):
            yield Problem(f"{where} keyword {keyword.text[:100]!r}: {problem}.", ("keyword", keyword.text))
    for kind, text, problem in _on_ad(group.ad):
        yield Problem(
            f"{where} {problem}", (kind, group.name, text) if text else ("group", group.name.lower())
        )


def _price_problem(keyword: PlannedKeyword) -> str | None:
    if keyword.is_priced and not 0 < keyword.low <= keyword.cpc <= keyword.high < limits.LARGEST_AMOUNT:
        return "its cpc must lie between low and high, above 0. Delete cpc to have it priced again"
    if not 0 <= (keyword.volume or 0) < limits.LARGEST_AMOUNT:
        return f"its volume cannot be {keyword.volume}"
    return None


def _on_ad(ad: Ad) -> Iterator[tuple[str, str, str]]:
    """Yield the kind of line, the line if one is at fault, and the problem."""
    yield from _on_lines(
        "headline", ad.headlines, limits.MIN_HEADLINES, limits.MAX_HEADLINES, limits.HEADLINE_WIDTH
    )
    yield from _on_lines(
        "description",
        ad.descriptions,
        limits.MIN_DESCRIPTIONS,
        limits.MAX_DESCRIPTIONS,
        limits.DESCRIPTION_WIDTH,
    )
    yield from _on_lines("path", ad.paths, 0, limits.MAX_PATHS, limits.PATH_WIDTH)
    yield from (("path", p, f"path {p!r} holds a slash. Give two paths.") for p in ad.paths if "/" in p)
    try:
        host = urlsplit(checked_final_url(ad.final_url)).hostname or ""
    except ClickworthError as error:
        yield "final url", ad.final_url, str(error)
    else:
        if ad.paths and width(shown := "/".join([host, *ad.paths])) > limits.DISPLAY_URL_WIDTH:
            yield (
                "path",
                ad.paths[0],
                f"{shown[:100]!r} has over {limits.DISPLAY_URL_WIDTH} characters. Shorten the paths.",
            )


def _on_lines(
    kind: str, texts: Sequence[str], fewest: int, most: int, widest: int
) -> Iterator[tuple[str, str, str]]:
    if not fewest <= len(texts) <= most:
        yield kind, "", f"an ad takes {fewest} to {most} {kind}s, and this has {len(texts)}."
    seen = set()
    for text in texts:
        if (length := width(_INSERTION.sub(r"\1", text))) > widest:
            yield kind, text, f"{kind} {text[:100]!r} has {length} characters. Shorten it to {widest}."
        elif _has_controls(text):
            yield kind, text, f"{kind} {text!r} holds a control character. Delete it."
        elif is_formula(text):
            yield kind, text, f"{kind} {text!r} {_FORMULA}."
        elif text.lower() in seen and kind != "path":
            yield kind, text, f"{kind} {text!r} is there twice. Delete one."
        seen.add(text.lower())


def _on_repeats(outline: Outline) -> Iterator[Problem]:
    first: dict[object, tuple[AdGroup, int]] = {}
    for group in outline.groups:
        for place, keyword in enumerate(group.keywords):
            if keyword.left_out is not None:
                continue
            home, other = first.setdefault(outline.search_key(keyword.text), (group, place))
            # Pages in different languages may each have found the phrase, for their own readers.
            is_translation = len(outline.languages) > 1 and home.page != group.page and keyword.is_priced
            if not (home is group and other == place) and not is_translation:
                yield Problem(
                    f"{keyword.text!r} in {group.name!r} and {home.keywords[other].text!r} in "
                    f"{home.name!r} are "
                    "the same search, and would bid against each other. Keep one.",
                    ("keyword", keyword.text),
                )


def _on_negatives(outline: Outline) -> Iterator[Problem]:
    negatives = outline.negatives
    if len(negatives) > limits.MAX_NEGATIVES:
        text = f"The plan has {len(negatives):,} negatives. Keep at most {limits.MAX_NEGATIVES:,}."
        yield Problem(text, ("negatives",))
    for negative in negatives:
        if problem := keyword_problem(negative.text):
            yield Problem(f"Negative {negative.text[:100]!r}: {problem}.", ("negative", negative.text))
    kept = [keyword.text for keyword in outline.keywords if keyword.left_out is None]
    own = [negative for negative in negatives if negative.reason == EXCLUDED]
    for negative, keyword in blocked_keywords(own, kept, outline.languages).items():
        text = f"Your negative {negative.text!r} would block the keyword {keyword!r}. Drop one."
        yield Problem(text, ("negative", negative.text))


def _on_assets(assets: Assets) -> Iterator[Problem]:
    """Each asset is checked alone first, so that its problem can be shown beside it."""
    singles = [(link.text, Assets(sitelinks=(link,))) for link in assets.sitelinks]
    singles += [(text, Assets(callouts=(text,))) for text in assets.callouts]
    singles += [(assets.snippet.header, Assets(snippet=assets.snippet))] if assets.snippet else []
    singles += [(assets.call.number, Assets(call=assets.call))] if assets.call else []
    parts = {problem: ("asset", text) for text, single in singles for problem in asset_problems(single)}
    return (Problem(problem, parts.get(problem, ("assets",))) for problem in asset_problems(assets))
