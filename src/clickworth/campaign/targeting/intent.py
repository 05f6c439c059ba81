"""What the searcher is after, from the words that give it away."""

import re

from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.plan import Intent

_CUES: dict[Intent, dict[str, str]] = {
    "learn": {
        "en": r"^(?:how(?! much)|what|why|when|can|does|is|are|should)|how to|tutorials?|tips|ideas|examples"
        r"|meaning|definition|explained|benefits of|types of|(?:buying|beginners?|size|study) guide|guide to",
        "de": r"^(?:wie|was(?! kostet)|warum|wann)|anleitung|tipps|ideen|bedeutung|ratgeber",
        "es": r"^(?:c[oó]mo|qu[eé]|por qu[eé])|consejos|ideas|significado|tutorial",
        "fr": r"^(?:comment|pourquoi|qu'est)|conseils|idées|définition|tuto(?:riel)?",
        "it": r"^(?:come|cosa|perché)|consigli|idee|significato",
        "nl": r"^(?:hoe|wat(?! kost)|waarom)|tips|betekenis|uitleg",
        "pt": r"^(?:como|o que|por que)|dicas|ideias|significado|tutorial",
    },
    "compare": {
        "en": r"best|^top|top \d+|top rated|reviews?|vs|versus|compare|comparison|alternatives?|ratings?",
        "de": r"beste[nrs]?|test|testsieger|vergleich|erfahrungen|bewertungen|alternativen?|vs",
        "es": r"mejor(?:es)?|opiniones|comparar|comparativa|reseñas|alternativas?|vs",
        "fr": r"meilleure?s?|avis|comparatif|comparer|comparateur|alternatives?|vs",
        "it": r"miglior[ei]?|recensioni|opinioni|confronto|alternativ[ae]|vs",
        "nl": r"beste|reviews?|ervaringen|vergelijken|alternatief|vs",
        "pt": r"melhor(?:es)?|avaliações|comparar|comparação|alternativas?|vs",
    },
}


def intent_of(phrase: str, offer: Offer) -> Intent:
    """A search that names the offer and shows no other aim counts as one to buy."""
    if offer.names_brand(phrase):
        return "brand"
    for intent, cues in _CUES.items():
        if (cue := cues.get(offer.page.language)) and re.search(rf"\b(?:{cue})\b", phrase):
            return intent
    return "buy"
