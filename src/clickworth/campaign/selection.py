"""Which phrases the campaign bids on."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from clickworth.campaign.limits import keyword_problem, keyword_text
from clickworth.campaign.offer import Candidate, Offer
from clickworth.campaign.settings import Settings
from clickworth.errors import ClickworthError
from clickworth.keywords.exclusions import excluder
from clickworth.keywords.keyword import Keyword, locate
from clickworth.text.phrases import close_variant, words
from clickworth.text.vectors import embed

# A page keeps its best few phrases whatever they score, and further ones while they are likely enough.
_ALWAYS_KEPT = 10
_MIN_SCORE = 0.1
# A phrase that shares no word with the best few must be likelier.
_SUBJECT = 4
_MIN_ASIDE_SCORE = 0.2
# An export's keyword must hold one of the page's leading phrases, or be this like one.
_LEADING = 10
_MIN_LIKENESS = 0.8
# Words that a buyer adds to a search without asking for anything else.
_BUYING_WORDS = {
    "en": "buy order shop online price cost quote best top near me local sale company service",
    "de": "kaufen bestellen shop online preis kosten angebot beste",
    "es": "comprar tienda online precio mejor",
    "fr": "acheter achat boutique ligne prix tarif devis meilleur",
    "it": "comprare acquistare negozio online prezzo migliore",
    "nl": "kopen bestellen online prijs kosten beste",
    "pt": "comprar loja online preço melhor",
}


def select(
    offers: Sequence[Offer],
    settings: Settings,
    volumes: Mapping[str, float | None],
    converting: Sequence[str],
    is_wasteful: Callable[[str], bool],
) -> list[Candidate]:
    """The user's own phrases, then the best from the pages and from the export, one of each close variant.

    `volumes` has every keyword of the export, and `converting` those that have led to a conversion.
    """
    excluded = {o.page.language: excluder(settings.exclude, o.page.language) for o in offers}
    included = [_included(phrase, offers) for phrase in settings.include]
    for candidate in included:
        if excluded[candidate.offer.page.language](candidate.text):
            raise ClickworthError(
                f"--include {candidate.text!r} is ruled out by --exclude. Drop one of them."
            )
    exported = {language: {text: close_variant(text, language) for text in volumes} for language in excluded}
    from_pages = [c for offer in offers for c in _from_page(offer, excluded[offer.page.language])]
    from_export = [c for offer in offers for c in _from_export(offer, exported[offer.page.language])]
    from_pages.sort(key=lambda c: -c.keyword.score)
    from_export.sort(key=lambda c: -c.keyword.score * math.log(10 + (volumes[c.text] or 0)))
    proven = set(converting)
    ranked = [c for c in from_export if c.text in proven]
    ranked += [c for pair in zip_longest(from_pages, from_export) for c in pair if c]
    allowed = (c for c in ranked if not excluded[c.offer.page.language](c.text) and not is_wasteful(c.text))
    chosen = _distinct([*included, *allowed])[: settings.max_keywords]
    if not chosen:
        raise ClickworthError("No keyword is left to bid on. Exclude less, or name some with --include.")
    return _with_volumes(chosen, volumes, exported)


def _included(phrase: str, offers: Sequence[Offer]) -> Candidate:
    """On the page that says most of its words, and says them most prominently."""

    def fit(offer: Offer) -> tuple[int, int]:
        return len(offer.variant(phrase) & offer.stems), len(offer.variant(phrase) & offer.prominent_stems)

    offer = max(offers, key=fit)
    return Candidate(locate([Keyword(keyword_text(phrase), 1.0)], offer.page)[0], "included", offer)


def _from_page(offer: Offer, is_excluded: Callable[[str], bool]) -> list[Candidate]:
    usable = [k for k in offer.keywords if not keyword_problem(k.text) and not is_excluded(k.text)]
    subject = offer.variant(" ".join(keyword.text for keyword in usable[:_SUBJECT]))
    kept = []
    for rank, keyword in enumerate(usable):
        is_aside = subject.isdisjoint(offer.variant(keyword.text)) and not offer.names_brand(keyword.text)
        if keyword.score >= (_MIN_ASIDE_SCORE if is_aside else 0 if rank < _ALWAYS_KEPT else _MIN_SCORE):
            kept.append(Candidate(replace(keyword, text=keyword_text(keyword.text)), "page", offer))
    return kept


def _from_export(offer: Offer, variants: Mapping[str, frozenset[str]]) -> list[Candidate]:
    """Keywords that ask for what the page offers and for nothing that it lacks, such as a rival's brand."""
    allowed = offer.stems | offer.variant(_BUYING_WORDS.get(offer.page.language, ""))
    leading = offer.keywords[:_LEADING]
    texts = [text for text, stems in variants.items() if stems and stems <= allowed]
    texts = [text for text in texts if not keyword_problem(text) and keyword_text(text) == text]
    if not texts or not leading:
        return []
    likeness = embed(texts) @ embed([keyword.text for keyword in leading]).T
    cores = [offer.variant(keyword.text) for keyword in leading]
    holds = np.array([[core <= variants[text] for core in cores] for text in texts])
    # A search that is broader than the offer ("socks" for wool hiking socks) mostly wants something else.
    broader = np.array([[variants[text] < core for core in cores] for text in texts])
    fits = holds | ((likeness >= _MIN_LIKENESS) & ~broader)
    scores = (fits * likeness * [keyword.score for keyword in leading]).max(axis=1)
    keywords = [Keyword(text, float(score)) for text, score in zip(texts, scores, strict=True) if score > 0]
    return [Candidate(keyword, "export", offer) for keyword in locate(keywords, offer.page)]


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


def _with_volumes(
    chosen: Sequence[Candidate],
    volumes: Mapping[str, float | None],
    exported: Mapping[str, Mapping[str, frozenset[str]]],
) -> list[Candidate]:
    """A keyword that the export has in another wording takes its most searched wording, with that volume."""
    by_volume = sorted((text for text in volumes if not keyword_problem(text)), key=lambda t: volumes[t] or 0)
    wordings = {
        language: {variants[text]: text for text in by_volume} for language, variants in exported.items()
    }
    found = []
    for candidate in chosen:
        text = candidate.text
        if text not in volumes and candidate.origin == "page":
            text = keyword_text(
                wordings[candidate.offer.page.language].get(candidate.offer.variant(text), text)
            )
        volume = volumes.get(text)
        keyword = replace(candidate.keyword, text=text)
        found.append(replace(candidate, keyword=keyword, volume=None if volume is None else round(volume)))
    return found
