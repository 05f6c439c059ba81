"""From the chosen phrases of all the pages to priced keywords, and from those to named ad groups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice

from clickworth.campaign.ads.casing import tidy
from clickworth.campaign.ads.composer import HeadlineScorer, write_ad_groups
from clickworth.campaign.budget.pricing import Pricing
from clickworth.campaign.drafts.draft import CheckedDraft, Line
from clickworth.campaign.offers.offer import Candidate, Offer
from clickworth.campaign.options import KeywordSettings
from clickworth.campaign.plan import AdGroup, PlannedKeyword, SkippedPage
from clickworth.campaign.targeting.area import Area, local_keywords
from clickworth.campaign.targeting.intent import intent_of
from clickworth.errors import ClickworthError
from clickworth.keywords.exclusions import excluder
from clickworth.keywords.keyword import Keyword
from clickworth.platforms.limits import NAME_LENGTH

KeywordsByPage = Mapping[str, Sequence[PlannedKeyword]]


@dataclass(frozen=True)
class Grouped:
    """What the group stage gives."""

    groups: tuple[AdGroup, ...]
    lines: tuple[Line, ...]
    without_group: tuple[SkippedPage, ...]


def price_keywords(
    chosen: Sequence[Candidate], area: Area, settings: KeywordSettings, pricing: Pricing
) -> KeywordsByPage:
    """Price the chosen phrases and, in a local campaign, their "near me" and town forms."""
    most, included = settings.max_keywords, sum(candidate.origin == "included" for candidate in chosen)
    # In a full plan they take the places of the last phrases, up to a third of all.
    local = list(islice(_local(chosen, area, settings), max(most - len(chosen), (most - included) // 3)))
    candidates = [*chosen[: most - len(local)], *local]
    unpriced = [
        PlannedKeyword(
            text=candidate.text,
            intent=intent_of(candidate.text, candidate.offer),
            origin=candidate.origin,
            score=round(candidate.keyword.score, 3),
            found_in=candidate.keyword.found_in,
            volume=candidate.volume,
        )
        for candidate in candidates
    ]
    priced = pricing.price(unpriced, [candidate.offer.page.language for candidate in candidates])
    by_page: defaultdict[str, list[PlannedKeyword]] = defaultdict(list)
    for candidate, keyword in zip(candidates, priced, strict=True):
        by_page[candidate.offer.page.id].append(keyword)
    return by_page


def _local(chosen: Sequence[Candidate], area: Area, settings: KeywordSettings) -> Iterator[Candidate]:
    taken = {candidate.offer.variant(candidate.text) for candidate in chosen}
    by_page: defaultdict[str, list[Candidate]] = defaultdict(list)
    for candidate in chosen:
        by_page[candidate.offer.page.id].append(candidate)
    for own in by_page.values():
        offer, best = own[0].offer, max(candidate.keyword.score for candidate in own)
        is_excluded = excluder(settings.exclude, offer.page.language)
        for text in local_keywords(offer, area, [candidate.text for candidate in own]):
            if offer.variant(text) not in taken and not is_excluded(text):
                taken.add(offer.variant(text))
                yield Candidate(Keyword(text, best), "local", offer)


def group_by_page(
    drafts: Sequence[CheckedDraft], keywords: KeywordsByPage, scorer: HeadlineScorer | None
) -> Grouped:
    """Group each page's keywords under ads. A page that gives no ad does not stop the others."""
    groups: list[AdGroup] = []
    lines: list[Line] = []
    without_group: list[SkippedPage] = []
    failures: list[ClickworthError] = []
    for draft in {draft.offer.page.id: draft for draft in drafts}.values():
        url, own = draft.offer.final_url, keywords.get(draft.offer.page.id)
        if not own:
            without_group.append(
                SkippedPage(url, "its searches suit another page better, or did not make the cut")
            )
            continue
        try:
            written, used = write_ad_groups(draft, own, scorer)
        except ClickworthError as error:
            if any(keyword.origin == "included" for keyword in own):
                raise
            failures.append(error)
            without_group.append(SkippedPage(url, "it says too little to write an ad from"))
            continue
        groups += (replace(g, is_brand=all(k.intent == "brand" for k in g.keywords)) for g in written)
        lines += used
    if not groups:
        raise failures[0]
    named = _named_apart(groups, [draft.offer for draft in drafts])
    return Grouped(tuple(named), tuple(dict.fromkeys(lines)), tuple(without_group))


def _named_apart(groups: Sequence[AdGroup], offers: Sequence[Offer]) -> Iterator[AdGroup]:
    """An import would merge groups of one name, such as several pages' brand groups."""
    labels = {offer.page.id: tidy(offer.titles[-1])[:NAME_LENGTH].strip() for offer in offers}
    taken: set[str] = set()
    for group in groups:
        label = labels[group.page] if len(offers) > 1 else ""
        named = [f"{group.name} - {label}"] if label and label.lower() != group.name.lower() else []
        numbered = (f"{group.name} ({number})" for number in count(2))
        name = next(name for name in chain([group.name], named, numbered) if name.lower() not in taken)
        taken.add(name.lower())
        yield replace(group, name=name)


def campaign_name(offer: Offer, groups: Sequence[AdGroup], is_site: bool, currency: str) -> str:
    """Name the campaign. The import files have no column for the currency, so the name carries it.

    A site's name stays the same from crawl to crawl, so that its campaign is found in the account again.
    """
    topic = ["Whole Site"] if is_site else [] if groups[0].is_brand else [groups[0].name]
    subject = " - ".join([tidy(offer.brand).lstrip("=+-@ ") or offer.host, *topic])
    return f"{subject[:NAME_LENGTH]} (Search, {currency})"
