"""What keeps an edited plan from being imported, each by name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from clickworth.campaign.budget.recalculation import terms_of
from clickworth.campaign.offers.final_url import checked_final_url
from clickworth.campaign.plan import (
    BLOCKED,
    EXCLUDED,
    IN_ACCOUNT,
    UNTICKED,
    Ad,
    AdGroup,
    Plan,
    PlannedKeyword,
)
from clickworth.campaign.targeting.negatives import blocked_keywords
from clickworth.errors import ClickworthError
from clickworth.platforms import limits
from clickworth.platforms.limits import keyword_problem, width
from clickworth.platforms.money import written
from clickworth.text.phrases import normal

_SHOWN = 10
_TIMES_THE_CAP = 10
# In {KeyWord:Standing Desks}, the platforms count only the default text.
_INSERTION = re.compile(r"(?i)\{keyword:([^{}]*)\}")


def check(plan: Plan) -> None:
    groups = plan.all_groups
    problems = [
        *_on_campaign(plan, groups),
        *(f"Ad group {g.name[:60]!r}: {problem}" for g in groups for problem in _on_group(g, plan)),
        *_on_repeats(plan, groups),
        *_on_negatives(plan),
    ]
    if problems:
        more = [f"And {len(problems) - _SHOWN:,} more."] if len(problems) > _SHOWN else []
        raise ClickworthError("\n".join([*problems[:_SHOWN], *more]))


def _on_campaign(plan: Plan, groups: Sequence[AdGroup]) -> Iterator[str]:
    if problem := _name_problem(plan.name, limits.CAMPAIGN_NAME_LENGTH):
        yield f"The campaign's name {problem}."
    is_joined = plan.running and normal(plan.running.name) == normal(plan.name)
    if not is_joined and normal(plan.name) in map(normal, plan.basis.campaigns):
        yield (
            f"The account has a campaign {plan.name!r}, which an import would overwrite. "
            "To add to it, give --existing again."
        )
    if plan.currency != plan.basis.currency:
        yield (
            f"The amounts are in {plan.basis.currency}, not {plan.currency}. "
            "To change that, plan again with --currency and --exchange-rate."
        )
    for name in ("budget", "max_cpc", "bid_scale", "break_even"):
        if (amount := getattr(plan, name)) is not None and not 0 < amount < limits.LARGEST_AMOUNT:
            yield f"{name} must be a number above 0, not {amount:g}."
    if (count := sum(k.left_out is None for group in groups for k in group.keywords)) > limits.MAX_KEYWORDS:
        yield f"The plan has {count:,} keywords. Keep at most {limits.MAX_KEYWORDS:,}."
    names = Counter(group.name.lower() for group in groups)
    yield from (f"Several ad groups are named {name!r}. Rename one." for name in names if names[name] > 1)


def _name_problem(name: str, length: int) -> str | None:
    if not name.strip() or len(name) > length:
        return f"must have 1 to {length} characters"
    return "holds a line break or a control character" if _has_controls(name) else None


def _has_controls(text: str) -> bool:
    return not text.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") for c in text)


def _on_group(group: AdGroup, plan: Plan) -> Iterator[str]:
    if problem := _name_problem(group.name, limits.GROUP_NAME_LENGTH):
        yield f"its name {problem}."
    for keyword in group.keywords:
        if problem := keyword_problem(keyword.text) or _money_problem(keyword, plan):
            yield f"keyword {keyword.text[:100]!r}: {problem}."
        if keyword.left_out is not None and not keyword.left_out.startswith((UNTICKED, IN_ACCOUNT, BLOCKED)):
            yield f'keyword {keyword.text[:100]!r}: set left_out to "{UNTICKED}" or null.'
    yield from _on_ad(group.ad)


def _money_problem(keyword: PlannedKeyword, plan: Plan) -> str | None:
    if keyword.is_priced and not 0 < keyword.low <= keyword.cpc <= keyword.high < limits.LARGEST_AMOUNT:
        return "its cpc must lie between low and high, above 0. Delete cpc to have it priced again"
    if not 0 <= (keyword.volume or 0) < limits.LARGEST_AMOUNT:
        return f"its volume cannot be {keyword.volume}"
    if "bid" not in keyword.set_by_you:
        return None
    bid, cap = f"your bid of {keyword.bid:g}", terms_of(plan).max_cpc
    if keyword.bid <= 0:
        return f"{bid} is not above 0. To stop bidding, pause it or leave it out"
    if keyword.left_out is None and cap and keyword.bid > cap:
        return f"{bid} is above your --max-cpc of {written(cap, plan.currency)}. Change one of them"
    # Most likely a lost decimal point.
    if keyword.left_out is None and keyword.bid > plan.budget:
        return (
            f"{bid} is above the day's --budget of {written(plan.budget, plan.currency)}. Change one of them"
        )
    if keyword.left_out is None and keyword.bid > _TIMES_THE_CAP * plan.max_cpc:
        usual = written(plan.max_cpc, plan.currency)
        return f"{bid} is far above the plan's cap of {usual}. If you mean it, give a --max-cpc that high"
    return None


def _on_ad(ad: Ad) -> Iterator[str]:
    yield from _on_texts(
        "headline", ad.headlines, limits.MIN_HEADLINES, limits.MAX_HEADLINES, limits.HEADLINE_WIDTH
    )
    yield from _on_texts(
        "description",
        ad.descriptions,
        limits.MIN_DESCRIPTIONS,
        limits.MAX_DESCRIPTIONS,
        limits.DESCRIPTION_WIDTH,
    )
    yield from _on_texts("path", ad.paths, 0, limits.MAX_PATHS, limits.PATH_WIDTH)
    yield from (f"path {path!r} holds a slash. Give two paths." for path in ad.paths if "/" in path)
    try:
        host = urlsplit(checked_final_url(ad.final_url)).hostname or ""
    except ClickworthError as error:
        yield str(error)
    else:
        if ad.paths and width(shown := "/".join([host, *ad.paths])) > limits.DISPLAY_URL_WIDTH:
            yield f"{shown[:100]!r} has over {limits.DISPLAY_URL_WIDTH} characters. Shorten the paths."


def _on_texts(kind: str, texts: Sequence[str], fewest: int, most: int, most_width: int) -> Iterator[str]:
    if not fewest <= len(texts) <= most:
        yield f"an ad takes {fewest} to {most} {kind}s, and this has {len(texts)}."
    seen = set()
    for text in texts:
        if (length := width(_INSERTION.sub(r"\1", text))) > most_width:
            yield f"{kind} {text[:100]!r} has {length} characters. Shorten it to {most_width}."
        elif _has_controls(text):
            yield f"{kind} {text!r} holds a control character. Delete it."
        elif text.lower() in seen and kind != "path":
            yield f"{kind} {text!r} is there twice. Delete one."
        seen.add(text.lower())


def _on_repeats(plan: Plan, groups: Sequence[AdGroup]) -> Iterator[str]:
    first: dict[object, tuple[AdGroup, PlannedKeyword]] = {}
    for group in groups:
        for keyword in (k for k in group.keywords if k.left_out is None):
            home, other = first.setdefault(plan.search_key(keyword.text), (group, keyword))
            # Pages in different languages may each have found the phrase, for their own readers.
            is_translation = len(plan.languages) > 1 and home.page != group.page and keyword.is_priced
            if other is not keyword and not is_translation:
                yield (
                    f"{keyword.text!r} in {group.name!r} and {other.text!r} in {home.name!r} are the same "
                    "search, and would bid against each other. Keep one."
                )


def _on_negatives(plan: Plan) -> Iterator[str]:
    negatives = (*plan.negatives, *plan.lifted_negatives)
    if len(negatives) > limits.MAX_NEGATIVES:
        yield f"The plan has {len(negatives):,} negatives. Keep at most {limits.MAX_NEGATIVES:,}."
    for negative in negatives:
        if problem := keyword_problem(negative.text):
            yield f"Negative {negative.text[:100]!r}: {problem}."
    kept = [k.text for k in plan.all_keywords if k.left_out is None]
    own = [negative for negative in negatives if negative.reason == EXCLUDED]
    for negative, keyword in blocked_keywords(own, kept, plan.languages).items():
        yield f"Your negative {negative.text!r} (--exclude) would block the keyword {keyword!r}. Drop one."
