"""What the searcher is after, from the words that give it away."""

from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.plan import Intent
from clickworth.text.languages import pattern


def intent_of(phrase: str, offer: Offer) -> Intent:
    """A search that names the offer and shows no other aim counts as one to buy."""
    if offer.names_brand(phrase):
        return "brand"
    if pattern("to_learn", offer.page.language).search(phrase):
        return "learn"
    return "compare" if pattern("to_compare", offer.page.language).search(phrase) else "buy"
