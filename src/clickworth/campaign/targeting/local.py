"""The town of a business that serves only its own area."""

import re

from clickworth.campaign.offers.offer import Offer
from clickworth.campaign.targeting.locations import is_country
from clickworth.keywords.landing.lexicon import shipped_lexicon
from clickworth.text.phrases import words
from clickworth.text.tagging import is_english_word

_NAME = r"(?:(?:San|Santa|Los|Las|New|Fort|St\.?) )?[A-Z][a-z]+(?: (?:Beach|City|Creek|Harbor|Park|Springs))?"
_STATES = "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|"
_STATES += "N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]"
_WITH_STATE = re.compile(rf"\b({_NAME}), (?:{_STATES})\b")
_NAMED = re.compile(rf"(?<![Mm]ade in )\b{_NAME}\b")
_SELLS_FROM_AFAR = re.compile(r"(?i)\b(?:free shipping|add to (?:cart|bag))\b")
_SERVES_FROM_AFAR = re.compile(r"(?i)\b(?:nationwide|worldwide|hotels?|flights?|tours?|shipping)\b")
# Also found after "in".
_NO_TOWNS = frozenset(
    """africa america asia europe arabic chinese english french german greek hebrew hindi italian japanese
    korean russian spanish urdu ableton ansys autocad evernote excel firefox gimp gmail html imovie java
    javascript jira linux magento matlab minecraft mysql outlook perl photoshop php postgresql powerpoint
    python quickbooks revit salesforce shopify solidworks spss sql unix wordpress""".split()
)
# What is said of a program, and of no town.
_A_PROGRAM = (
    r"(?i)\b{0} (?:plug-?ins?|add-?ons?|integrations?|templates?|api|workspaces?)\b"
    r"|\b(?:(?:plug-?in|add-?on|template)s? for|(?:integrate|sync)s? with) {0}\b"
)
_LEADING = 10
_FEWEST_MENTIONS = 2


def town_of(offer: Offer) -> str | None:
    """A place that the page leads with, and that its best keywords name."""
    page, named = offer.page, []
    is_remote = _SELLS_FROM_AFAR.search(page.text) or any(map(_SERVES_FROM_AFAR.search, offer.titles))
    if page.language == "en" and not is_remote:
        summary = "\n".join([*offer.titles, page.description])
        named = _WITH_STATE.findall(summary)
        named += [name for name in _NAMED.findall(summary) if _is_place(name, summary, page.text)]
    leading = [offer.variant(k.text) for k in offer.keywords[:_LEADING] if not offer.names_brand(k.text)]
    for place in (*named, *page.places):
        mentions = sum(offer.variant(place) <= keyword for keyword in leading)
        if words(place) and mentions >= _FEWEST_MENTIONS and not is_country(place):
            return str(place)
    return None


def _is_place(name: str, summary: str, text: str) -> bool:
    """A proper name that this page, or searchers at large, put after "in"."""
    parts, lexicon = words(name), shipped_lexicon()
    if all(map(is_english_word, parts)) or not _NO_TOWNS.isdisjoint(parts):
        return False
    if re.search(_A_PROGRAM.format(re.escape(name)), f"{summary}\n{text}"):
        return False
    after_in = re.search(rf"(?i)\b(?:in|near|serving) {re.escape(name)}\b(?! \w)", summary)
    return bool(after_in or parts[0] == "new" or lexicon.is_place(lexicon.find(parts[:1])).any())
