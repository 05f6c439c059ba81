"""Searches to stay out of. No negative blocks a keyword of the plan, nor a search that the account wants."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from clickworth.campaign.budget.account import Account
from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.options import KeywordSettings
from clickworth.campaign.plan import EXCLUDED, INHERITED, AdGroup, Negative, Outline, SearchTermAdvice
from clickworth.campaign.targeting.trade_negatives import propose_negatives
from clickworth.platforms.limits import keyword_problem, negative_text
from clickworth.platforms.matching import NegativeIndex

_WASTED, _ALREADY_EXCLUDED = "wasted money", "already excluded"


def choose_negatives(
    offers: Sequence[Offer],
    groups: Sequence[AdGroup],
    settings: KeywordSettings,
    account: Account,
    repeated: str,
) -> tuple[tuple[Negative, ...], tuple[Negative, ...]]:
    """Give the negatives to import, and the doubtful ones to suggest. `repeated` is a site's shared text."""
    proposed = propose_negatives(offers, [k.text for group in groups for k in group.keywords], repeated)
    sure, doubtful = (
        [Negative(p.text, p.match, p.reason) for p in proposed if p.is_sure == is_sure]
        for is_sure in (True, False)
    )
    own = (Negative(negative_text(phrase)) for phrase in settings.exclude)
    usable = (n for n in (*own, *_from_results(account), *sure) if not keyword_problem(n.text))
    return tuple(_distinct(usable)), tuple(doubtful)


def is_guess(negative: Negative) -> bool:
    """Say whether a negative rests on neither the advertiser's word nor the account's results."""
    return negative.reason not in (EXCLUDED, INHERITED, _WASTED, _ALREADY_EXCLUDED)


def unwanted_test(account: Account, language: str) -> Callable[[str], bool]:
    """Make a test of whether the account has excluded a phrase, or its results speak against it."""
    index = NegativeIndex(_from_results(account), variants=language)
    return lambda phrase: bool(index.blocking(phrase))


@dataclass(frozen=True)
class VettedNegatives:
    """A plan's negatives, sorted by whether they are safe to import."""

    usable: tuple[Negative, ...]
    lifted: tuple[Negative, ...]
    suggested: tuple[Negative, ...]
    conflicts: dict[str, str]
    """For each negative that blocks a wanted search, as it is typed, one such search."""


def vet_negatives(outline: Outline, keywords: Sequence[str]) -> VettedNegatives:
    """Hold back what blocks one of the `keywords`, or the account's searches without the user's consent."""
    running = outline.running(outline.name)
    had = {negative.typed for negative in running.negatives} if running else set()
    negatives = [negative for negative in _distinct(outline.negatives) if negative.typed not in had]
    had.update(negative.typed for negative in negatives)
    suggested = [negative for negative in outline.suggested_negatives if negative.typed not in had]
    in_plan = blocked_keywords(negatives + suggested, keywords, outline.languages)
    in_account = blocked_keywords(negatives + suggested, outline.protected, outline.languages)

    def is_usable(negative: Negative) -> bool:
        is_chosen = negative.text in outline.overrides.block_anyway
        return negative not in in_plan and (negative not in in_account or is_chosen)

    return VettedNegatives(
        tuple(filter(is_usable, negatives)),
        tuple(negative for negative in negatives if not is_usable(negative)),
        tuple(filter(is_usable, suggested)),
        {n.typed: in_plan.get(n) or in_account[n] for n in negatives if n in in_plan or n in in_account},
    )


def blocked_keywords(
    negatives: Collection[Negative], keywords: Sequence[str], languages: Sequence[str]
) -> dict[Negative, str]:
    """Find, for each negative that blocks a keyword, the first that it blocks.

    The account's own negatives are judged as the platforms do. New ones must spare close variants too.
    """
    inherited = NegativeIndex(negative for negative in negatives if negative.reason == INHERITED)
    new = [negative for negative in negatives if negative.reason != INHERITED]
    first, *others = (NegativeIndex(new, variants=language) for language in languages)
    blocked: dict[Negative, str] = {}
    for keyword in keywords:
        widely = (n for n in first.blocking(keyword) if all(n in index.blocking(keyword) for index in others))
        for negative in (*inherited.blocking(keyword), *widely):
            blocked.setdefault(negative, keyword)
    return blocked


def _distinct(negatives: Iterable[Negative]) -> list[Negative]:
    first: dict[str, Negative] = {}
    for negative in negatives:
        first.setdefault(negative.typed, negative)
    return list(first.values())


def _from_results(account: Account) -> Iterator[Negative]:
    advice = account.advice or SearchTermAdvice()
    yield from (Negative(negative_text(word.text), "Phrase", _WASTED) for word in advice.wasteful_words)
    yield from (Negative(negative_text(term.text), "Exact", _WASTED) for term in advice.wasteful_terms)
    yield from (Negative(negative_text(term), "Exact", _ALREADY_EXCLUDED) for term in account.excluded)
