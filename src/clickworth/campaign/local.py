"""The town of a business that serves only its own area."""

import re

from clickworth.campaign.locations import is_country
from clickworth.campaign.offer import Offer
from clickworth.text.phrases import words
from clickworth.text.tagging import is_english_word

_NAME = r"(?:(?:San|Santa|Los|Las|New|Fort|St\.?) )?[A-Z][a-z]+"
_STATES = "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|"
_STATES += "N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]"
_WITH_STATE = re.compile(rf"({_NAME}), (?:{_STATES})\b")
_AFTER_IN = re.compile(rf"(?<![Mm]ade )\b(?:[Ii]n|[Nn]ear|[Ss]erving) ({_NAME})\b")
_CALLS_AT_THE_DOOR = re.compile(
    r"(?i)\b(?:local(?:ly)?|serving|areas?|near(?:by)?|call|visit us)\b|\d{3}[ .-]\d{4}"
)
_SELLS_FROM_AFAR = re.compile(r"(?i)\b(?:shipping|add to (?:cart|bag)|nationwide|worldwide)\b")
_LEADING = 10
_FEWEST_MENTIONS = 2


def town_of(offer: Offer) -> str | None:
    """A place that the page leads with, and that its best keywords name."""
    page = offer.page
    if page.language != "en" or _SELLS_FROM_AFAR.search(page.text):
        named = []
    else:
        summary = "\n".join([*offer.titles, page.description])
        after_in = _AFTER_IN.findall(summary) if _CALLS_AT_THE_DOOR.search(f"{summary}\n{page.text}") else []
        named = _WITH_STATE.findall(summary) + [
            name for name in after_in if not all(map(is_english_word, words(name)))
        ]
    leading = [offer.variant(k.text) for k in offer.keywords[:_LEADING] if not offer.names_brand(k.text)]
    for place in (*named, *page.places):
        stems = offer.variant(place)
        if (
            stems
            and sum(stems <= keyword for keyword in leading) >= _FEWEST_MENTIONS
            and not is_country(place)
        ):
            return str(place)
    return None
