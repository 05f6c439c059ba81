"""Which phrases the campaign bids on."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse, zip_longest

from clickworth.campaign.budget.account import Account
from clickworth.campaign.offers.offer import Candidate, Offer
from clickworth.campaign.options import KeywordSettings
from clickworth.campaign.targeting.best_page import signpost_test, to_best_pages
from clickworth.campaign.targeting.export_keywords import ExportKeywords
from clickworth.campaign.targeting.negatives import unwanted_test
from clickworth.errors import ClickworthError, Message
from clickworth.keywords.exclusions import excluder
from clickworth.keywords.keyword import PADDING, Keyword, locate
from clickworth.platforms.limits import keyword_problem, keyword_text
from clickworth.text.phrases import words

# A page keeps those of the writer's keywords that a specialist probably would, and its best few in any case.
# One that a specialist might well think of may be less sure.
_LIKELY_KEPT, _MOST_CREDIT = 0.75, 0.2
_FEWEST_JUDGED, _MOST_JUDGED = 5, 40
# Other languages have no such chances. Their best few phrases stay, and further ones while they score enough.
_ALWAYS_KEPT = 10
_MIN_SCORE = 0.07
# A phrase that shares no word with the best few must score more.
_SUBJECT = 4
_MIN_ASIDE_SCORE = 0.14
# Among this many pages, each keeps fewer for certain: its unlikely phrases are mostly another page's subject.
_SITE = 5
_ALWAYS_KEPT_ON_A_SITE = 2
_FEW = 3


def select(offers: Sequence[Offer], settings: KeywordSettings, account: Account) -> list[Candidate]:
    """The user's phrases, those that have converted, then the best of the pages and the export by turns."""
    languages = {offer.page.language for offer in offers}
    excluded = {language: excluder(settings.exclude, language) for language in languages}
    unwanted = {language: unwanted_test(account, language) for language in languages}
    exports = {language: ExportKeywords(account, language) for language in languages}

    def is_allowed(candidate: Candidate) -> bool:
        offer, text = candidate.offer, candidate.text
        is_ruled_out = excluded[offer.page.language](text) or unwanted[offer.page.language](text)
        return not is_ruled_out and offer.refused_stems.isdisjoint(offer.variant(text))

    included = [_included(phrase, offers) for phrase in settings.include]
    for candidate in included:
        if excluded[candidate.offer.page.language](candidate.text):
            conflict = "{@include} {phrase!r} is ruled out by {@exclude}. Drop one of them."
            raise ClickworthError(Message(conflict, phrase=candidate.text))
    from_pages = [c for offer in offers for c in _from_page(offer, is_allowed, len(offers) >= _SITE)]
    from_export = [
        c for offer in offers for c in exports[offer.page.language].fitting(offer) if is_allowed(c)
    ]
    if len(offers) >= _SITE:
        from_pages = list(filterfalse(signpost_test(offers), from_pages))
    if len(offers) > 1:
        included = to_best_pages(included, offers, lambda _: True)
        from_pages = to_best_pages(from_pages, offers, is_allowed)
        from_export = to_best_pages(from_export, offers, is_allowed)
    from_pages = _best_first(from_pages, settings.max_keywords)
    from_export.sort(key=lambda c: -c.keyword.score * math.log(10 + (account.volumes[c.text] or 0)))
    proven = [c for c in from_export if c.text in account.conversions]
    proven.sort(key=lambda c: -account.conversions[c.text])
    by_turns = (c for pair in zip_longest(from_pages, from_export) for c in pair if c)
    chosen = _distinct([*included, *proven, *by_turns])[: settings.max_keywords]
    if not chosen:
        raise ClickworthError(
            Message("No keyword is left to bid on. Exclude less, or name some with {@include}.")
        )
    return [exports[c.offer.page.language].with_volume(c) for c in _located(chosen)]


def _included(phrase: str, offers: Sequence[Offer]) -> Candidate:
    """On the page that says most of its words, and says them most prominently."""

    def fit(offer: Offer) -> tuple[int, int]:
        return len(offer.variant(phrase) & offer.stems), len(offer.variant(phrase) & offer.prominent_stems)

    offer = max(offers, key=fit)
    return Candidate(Keyword(keyword_text(phrase), 1.0), "included", offer)


def _from_page(offer: Offer, is_allowed: Callable[[Candidate], bool], is_of_site: bool) -> list[Candidate]:
    candidates = (Candidate(replace(k, text=keyword_text(k.text)), "page", offer) for k in offer.keywords)
    usable = [c for c in candidates if not keyword_problem(c.text) and is_allowed(c)]
    subject = offer.variant(" ".join(candidate.text for candidate in usable[:_SUBJECT]))

    def is_kept(rank: int, keyword: Keyword) -> bool:
        if is_of_site and (rank < _ALWAYS_KEPT_ON_A_SITE or offer.is_brand(keyword.text)):
            return True
        if is_of_site and keyword.score < _MIN_ASIDE_SCORE:
            return False
        if keyword.keep_chance is not None:
            is_likely = keyword.keep_chance + min(keyword.score, _MOST_CREDIT) >= _LIKELY_KEPT
            return rank < _FEWEST_JUDGED or (is_likely and keyword.score >= PADDING)
        if subject.isdisjoint(offer.variant(keyword.text)) and not offer.names_brand(keyword.text):
            return keyword.score >= _MIN_ASIDE_SCORE
        return rank < _ALWAYS_KEPT or keyword.score >= _MIN_SCORE

    kept = [c for rank, c in enumerate(usable) if is_kept(rank, c.keyword)]
    return [c for rank, c in enumerate(kept) if rank < _MOST_JUDGED or c.keyword.keep_chance is None]


def _best_first(candidates: Sequence[Candidate], room: int) -> list[Candidate]:
    """Where there is room for a few keywords on every page, each page's best come before any page's rest."""
    ranked = sorted(candidates, key=lambda c: -c.keyword.score)
    if _FEW * len({id(c.offer) for c in ranked}) > room:
        return ranked
    counts: Counter[int] = Counter()
    best: list[Candidate] = []
    rest: list[Candidate] = []
    for candidate in ranked:
        counts[id(candidate.offer)] += 1
        (best if counts[id(candidate.offer)] <= _FEW else rest).append(candidate)
    return best + rest


def _located(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Where each keyword stands on the page that it ended up on. A page is read once for all of its own."""
    by_page: defaultdict[int, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_page[id(candidate.offer)].append(candidate)
    found = {key: iter(locate([c.keyword for c in own], own[0].offer.page)) for key, own in by_page.items()}
    return [replace(candidate, keyword=next(found[id(candidate.offer)])) for candidate in candidates]


def _distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Close variants would bid against each other. So would "e-bike" and "ebike"."""
    seen: set[frozenset[str]] = set()
    kept = []
    for candidate in candidates:
        keys = {
            candidate.offer.variant(candidate.text),
            candidate.offer.variant("".join(words(candidate.text))),
        }
        if seen.isdisjoint(keys):
            kept.append(candidate)
            seen |= keys
    return kept
