"""Which of an export's keywords fit a page, and the volumes that it has for the page's own."""

from dataclasses import replace

import numpy as np

from clickworth.campaign.budget.account import Account
from clickworth.campaign.offers.offer import Candidate, Offer
from clickworth.keywords.keyword import Keyword, locate
from clickworth.platforms.limits import keyword_problem, keyword_text
from clickworth.text.phrases import close_variant, words
from clickworth.text.tagging import is_english_word
from clickworth.text.vectors import embed

_LEADING = 10
# How like one of the page's leading phrases a keyword must be: on that evidence alone, and when the page
# also announces it or it has converted.
_ALIKE, _RELATED = 0.8, 0.45
_FREE = "free kostenlos gratis gratuit"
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


class ExportKeywords:
    """An account's keywords, for the pages of one language."""

    def __init__(self, account: Account, language: str) -> None:
        self._account = account
        by_volume = sorted(account.volumes, key=lambda text: account.volumes[text] or 0)
        self._variants = {text: close_variant(text, language) for text in by_volume}
        self._most_searched = {variant: text for text, variant in self._variants.items()}

    def fitting(self, offer: Offer) -> list[Candidate]:
        """Those that ask for what the page offers, and for nothing that it lacks, such as a rival's brand."""
        buying = offer.variant(_BUYING_WORDS.get(offer.page.language, ""))
        # A free trial or free shipping does not make the offer free.
        misleading = offer.variant(_FREE) - offer.variant(" ".join(offer.titles))
        allowed, leading = (offer.stems | buying) - misleading, offer.keywords[:_LEADING]
        texts = [text for text, stems in self._variants.items() if stems <= allowed and _is_usable(text)]
        texts = [text for text in texts if not _has_strange_name(text, offer)]
        if not texts or not leading:
            return []
        cores = [offer.variant(keyword.text) for keyword in leading]
        announced = [
            offer.prominent_stems,
            *(offer.variant(h.text) for h in offer.page.headings if h.level == 2),
        ]
        likeness = embed(texts) @ embed([keyword.text for keyword in leading]).T
        scores = (likeness * [keyword.score for keyword in leading]).max(axis=1)

        def fits(text: str, nearest: float) -> bool:
            stems = self._variants[text]
            asked = stems - buying
            if any(core <= stems for core in cores) or (asked and offer.names_brand(text)):
                return True
            if text in self._account.conversions:
                return nearest >= _RELATED
            # One word ("socks" for wool hiking socks) mostly wants something else.
            needed = _RELATED if any(asked <= said for said in announced) else _ALIKE
            return len(asked) > 1 and nearest >= needed

        rows = zip(texts, np.maximum(scores, 0.01).tolist(), likeness.max(axis=1).tolist(), strict=True)
        keywords = [Keyword(text, score) for text, score, nearest in rows if fits(text, nearest)]
        return [Candidate(keyword, "export", offer) for keyword in locate(keywords, offer.page)]

    def with_volume(self, candidate: Candidate) -> Candidate:
        """A phrase that the export has only in other wordings takes the volume of the most searched.

        A page's phrase takes that wording too; the user's own stays as it was typed.
        """
        text = candidate.text
        wording = (
            text if text in self._variants else self._most_searched.get(candidate.offer.variant(text), text)
        )
        volume = self._account.volumes.get(wording)
        is_reworded = candidate.origin == "page" and _is_usable(wording)
        keyword = replace(candidate.keyword, text=wording if is_reworded else text)
        return replace(candidate, keyword=keyword, volume=None if volume is None else round(volume))


def _has_strange_name(text: str, offer: Offer) -> bool:
    """A rival's name can share its stem with a word of the page: "speakly" and "speaking"."""
    strange = (word for word in words(text) if not {word, word.removesuffix("s"), f"{word}s"} & offer.words)
    return offer.page.language == "en" and any(
        word != "online" and not is_english_word(word) for word in strange
    )


def _is_usable(text: str) -> bool:
    return not keyword_problem(text) and keyword_text(text) == text
