"""From offers and a price model to a plan."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count

from clickworth.campaign.ads.phrasing import tidy
from clickworth.campaign.ads.writer import AdWriter, HeadlineScorer
from clickworth.campaign.budget.account import Account
from clickworth.campaign.budget.pricing import Pricing
from clickworth.campaign.notes import notes_on_pages
from clickworth.campaign.offers.offer import Candidate, Offer
from clickworth.campaign.options import Settings
from clickworth.campaign.plan import AdGroup, Basis, Forecast, Plan, PlannedKeyword
from clickworth.campaign.targeting.groups import group_keywords, theme
from clickworth.campaign.targeting.intent import intent_of
from clickworth.campaign.targeting.local import town_of
from clickworth.campaign.targeting.locations import choose_location
from clickworth.campaign.targeting.negatives import choose_negatives
from clickworth.campaign.targeting.selection import select
from clickworth.errors import ClickworthError
from clickworth.platforms.limits import NAME_LENGTH
from clickworth.text.counts import counted


def assemble(
    offers: Sequence[Offer],
    pricing: Pricing,
    settings: Settings,
    account: Account,
    scorer: HeadlineScorer | None = None,
    site_wide: str | None = None,
) -> Plan:
    """A plan yet to be settled. With `site_wide`, the text that they share, the pages are one site."""
    first = offers[0]
    location = choose_location(offers, settings.location, settings.microsoft_location_id)
    chosen = select(offers, settings, account)
    towns = {offer.page.id: town for offer in offers if not settings.location and (town := town_of(offer))}
    if site_wide is not None and first.page.id in towns:
        towns = dict.fromkeys((offer.page.id for offer in offers), towns[first.page.id]) | towns
    keywords: defaultdict[int, list[PlannedKeyword]] = defaultdict(list)
    for candidate, price in zip(chosen, pricing.prices(chosen).iter_rows(named=True), strict=True):
        keyword = _keyword(candidate, towns.get(candidate.offer.page.id))
        keywords[id(candidate.offer)].append(keyword.priced(price, pricing.currency))
    groups, notes = _written([(offer, keywords[id(offer)]) for offer in offers], scorer)
    # The import files have no column for the currency, so the campaign's name carries it.
    topic = [] if groups[0].keywords[0].intent == "brand" else [groups[0].name]
    # A site's name stays the same from crawl to crawl, so that --existing finds its campaign again.
    topic = topic if site_wide is None else ["Whole Site"]
    subject = " - ".join([tidy(first.brand) or first.host, *topic])
    return Plan(
        name=f"{subject[:NAME_LENGTH]} (Search, {pricing.currency})",
        currency=pricing.currency,
        budget=settings.budget or 0.0,
        max_cpc=settings.max_cpc or 0.0,
        bid_scale=settings.bid_scale,
        break_even=None,
        languages=tuple(dict.fromkeys(candidate.offer.page.language for candidate in chosen)),
        location=location,
        groups=tuple(_named_apart(groups, offers)),
        negatives=tuple(choose_negatives(offers, chosen, settings.exclude, account, site_wide or "")),
        forecast=Forecast.of_nothing(0),
        search_terms=account.advice,
        price_basis=pricing.describe(),
        notes=(),
        basis=Basis(
            currency=pricing.currency,
            price_currency=pricing.model.currency,
            exchange_rate=pricing.rate,
            currency_stated=pricing.model.currency_stated,
            brand=first.brand,
            first_url=first.final_url,
            town=next(iter(towns.values()), None),
            assumed_budget=None if settings.budget else 0.0,
            assumed_max_cpc=None if settings.max_cpc else 0.0,
            notes=(*notes, *notes_on_pages(offers)),
        ),
    )


def _keyword(candidate: Candidate, town: str | None) -> PlannedKeyword:
    return PlannedKeyword(
        text=candidate.text,
        intent=intent_of(candidate.text, candidate.offer),
        origin=candidate.origin,
        score=round(candidate.keyword.score, 3),
        found_in=candidate.keyword.found_in,
        volume=candidate.volume,
        held_by="location" if _is_out_of_area(candidate, town) else None,
    )


def _is_out_of_area(candidate: Candidate, town: str | None) -> bool:
    """Across a whole country, a local business can use only the searches that name it or its town."""
    offer, text = candidate.offer, candidate.text
    if town is None or candidate.origin == "included":
        return False
    return not (offer.names_brand(text) or offer.variant(town) <= offer.variant(text))


def _written(
    pages: Sequence[tuple[Offer, Sequence[PlannedKeyword]]], scorer: HeadlineScorer | None
) -> tuple[list[AdGroup], list[str]]:
    """And a note on the pages that give no ad. One of those does not stop the rest of a site."""
    groups: list[AdGroup] = []
    failures: list[ClickworthError] = []
    for offer, keywords in pages:
        try:
            groups += list(_ad_groups(offer, keywords, scorer))
        except ClickworthError as error:
            if any(keyword.origin == "included" for keyword in keywords):
                raise
            failures.append(error)
    if not groups:
        raise failures[0]
    others = (
        f", and so are those of {counted(len(failures) - 1, 'more such page')}" if len(failures) > 1 else ""
    )
    return groups, [f"{failure} Its keywords are dropped{others}." for failure in failures[:1]]


def _ad_groups(
    offer: Offer, keywords: Sequence[PlannedKeyword], scorer: HeadlineScorer | None
) -> Iterator[AdGroup]:
    if not keywords:
        return
    writer = AdWriter(offer, scorer)
    for group in group_keywords(keywords, offer):
        is_brand = group[0].intent == "brand"
        subject = group[0].text if is_brand else theme(group, offer)
        name = "Brand" if is_brand else writer.name(subject)
        yield AdGroup(name, offer.page.id, tuple(group), writer.write(subject, [k.text for k in group]))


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
